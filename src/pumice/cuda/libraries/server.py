"""Serves the libraries of stubs. A library's handlers, and SciPy with them, are imported at its first call."""

from __future__ import annotations

import re
from importlib import import_module

from pumice.cuda.loader.table import serve
from pumice.signals import signals_blocked


def _module_name(library: str) -> str:
    return library.removeprefix("lib").partition(".")[0].lower()


def names_in(library: str) -> list[str]:
    """A library exports all of NVIDIA's names, served or not, so that every program links."""
    header = import_module(f"{__package__}.headers.{_module_name(library)}")
    return [*re.findall(r"^\w+", header.PROTOTYPES, re.MULTILINE), *header.OTHER_SYMBOLS]


def attach(library: str) -> None:
    with signals_blocked():  # OpenBLAS starts threads, which must not take the program's signals
        table = import_module(f"{__package__}.{_module_name(library)}").LIBRARY
    table.release = table.header.RELEASES[library]
    serve(library, names_in(library), table.handler_of)
