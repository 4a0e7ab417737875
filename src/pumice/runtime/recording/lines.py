"""Records which lines have code, whether or not it ever runs."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from pumice.cache import Entry, cached
from pumice.errors import Error, within_depth
from pumice.frontends.library import Library
from pumice.profiling.coverage import is_covered_file
from pumice.runtime.recording.spans import writer

if TYPE_CHECKING:
    pass


def note_lines(library: Library) -> None:
    """Records the lines of all of a library's kernels, so that those which never run count against the coverage."""
    if library.file_names and not any(map(is_covered_file, library.file_names)):
        return
    (lines, refusals), _ = cached(("lines", library.fingerprint, library.files_fingerprint), lambda: _lines_of(library))
    writer().lines([(whole_path(file), line) for file, line in lines])
    for refusal in refusals:
        print(f"pumice: {refusal}", file=sys.stderr)


def _lines_of(library: Library) -> Entry:
    from pumice.passes.counting.marks import mark_lines, marked_lines

    lines = set()
    refusals = []
    for kernel in library.kernels:
        try:
            with library.compiling(), within_depth(kernel):
                program = library.program(kernel)
        except Error as error:
            refusals.append(f"the coverage leaves out {kernel}: {error.message}")
            continue
        mark_lines(program)
        lines |= {(call.source.name, call.line) for location in marked_lines(program) for call in location.stack()}
    return (sorted(lines), refusals), b""


def whole_path(file: str) -> str:
    """The process that reads the log may be in another directory."""
    return os.path.abspath(file) if os.path.isfile(file) else file
