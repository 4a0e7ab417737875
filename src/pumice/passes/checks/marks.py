"""Marks each byte of global memory that a launch touches, if the runtime asks for its footprint."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import Access
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr
from pumice.ir.slates import PAGE_BYTES, PAGES_START, Mark, marks_start
from pumice.ir.terms import Term, launch_value
from pumice.ir.types import I8, Space, integer
from pumice.passes.checks.shadows import WIDEST_SHADOW, in_each_byte

_SLATE = Access(Space.SLATE)


def _mark_of(access: Instr) -> Mark:
    if access.op is ops.LOAD:
        return Mark.POLLED if access.attr.volatile else Mark.READ
    return Mark.WRITTEN if access.op is ops.STORE and not access.attr.volatile else Mark.UPDATED


def leave_marks(access: Instr, address: Term, is_covered: Term) -> None:
    builder = address.builder
    with builder.when(launch_value(builder, LaunchValue.LEAVES_MARKS).ne(0).value):
        builder.if_(is_covered.value, lambda: _mark(access, address))


def _mark(access: Instr, address: Term) -> None:
    """Marks that are there already are left alone, or the cores would fight over those of the data that all read."""
    builder = address.builder
    slate = launch_value(builder, LaunchValue.SLATE)
    memory_start = launch_value(builder, LaunchValue.MEMORY_START)
    place = address + (slate + marks_start(launch_value(builder, LaunchValue.COVERED)) - memory_start)
    size = accessed_type(access).size
    width = min(size, WIDEST_SHADOW)
    wanted = in_each_byte(_mark_of(access), width)
    for offset in range(0, size, WIDEST_SHADOW):
        marks = (place + offset).load(integer(8 * width), _SLATE)
        with builder.unless((marks & wanted).eq(wanted).apply(ops.EXPECT).value):
            (place + offset).store(marks | wanted, _SLATE)
            page = (address - memory_start) // PAGE_BYTES
            (slate + PAGES_START + page).store(page.like(1, I8), _SLATE)
