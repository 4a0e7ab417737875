"""Finds the files of a project whose functions and variables a kernel's own file only declares."""

from __future__ import annotations

import re
from collections.abc import Iterable

# An intrinsic has a full stop in its name, and so is none of these.
_DECLARED = re.compile(r"^declare [^@]*@(\w+)\(|^@(\w+) = external ", re.M)
_LOCAL = "(?!internal|private|linkonce|external)"
_EXPORTED = re.compile(rf"^define {_LOCAL}[^@]*@(\w+)\(|^@(\w+) = {_LOCAL}", re.M)
_LIBRARY_PREFIX = "_ZN7__metal"


def _names(pattern: re.Pattern[str], llvm: str) -> set[str]:
    names = (function or variable for function, variable in pattern.findall(llvm))
    return {name for name in names if not name.startswith(_LIBRARY_PREFIX)}


def needed_by(llvm: str, others: Iterable[str]) -> list[str]:
    """Returns those of some modules that a module needs, directly or not. `others` is not read if it needs none."""
    missing = _names(_DECLARED, llvm)
    if not missing:
        return []
    exports = {other: _names(_EXPORTED, other) for other in others}
    defined = _names(_EXPORTED, llvm)
    needed = []
    while other := next((other for other, names in exports.items() if names & missing), None):
        needed.append(other)
        defined |= exports.pop(other)
        missing = (missing | _names(_DECLARED, other)) - defined
    return needed
