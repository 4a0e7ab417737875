"""Finds the line of an instruction from LLVM's debug information."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pumice.frontends.air.bitcode_codes import MetadataCode
from pumice.source import Location

# This takes a file's name and a line. It gives None for a file that is not the user's.
Locate = Callable[[str, int], Location | None]

# The record of each kind of scope has its file in this field.
_FILE_FIELDS = {MetadataCode.SUBPROGRAM: 4, MetadataCode.LEXICAL_BLOCK: 2, MetadataCode.LEXICAL_BLOCK_FILE: 2}


def find_line(table: list[Any], locate: Locate, fields: list[int]) -> Location | None:
    """Takes the fields of an instruction's location. Code of the library stands where the user's code calls it.

    `table` has the entries of the metadata. Most fields count them from 1, so that 0 can be null.
    """
    line, _column, scope, caller, *_ = fields
    while True:
        record = table[scope - 1]
        file = table[record.fields[_FILE_FIELDS[record.code]] - 1]
        _is_distinct, name, *_ = file.fields
        location = locate(table[name - 1], line)
        if location or not caller:
            return location
        _is_distinct, line, _column, scope_from_zero, caller, *_ = table[caller - 1].fields
        scope = scope_from_zero + 1
