"""Checks the flags and enumerators that a program passes against those that `abi` lists."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from pumice.cuda.status import require, unsupported


@cache
def names_in(enum: type) -> dict[int, str]:
    """Each enumerator's name, by its value. The markers that only count an enum's members are left out."""
    markers = ("_MAX", "_NUM_OPTIONS", "_NUM_INPUT_TYPES")
    members = [(name, value) for name, value in vars(enum).items() if isinstance(value, int)]
    return {value: name for name, value in reversed(members) if name[0] != "_" and not name.endswith(markers)}


def require_member(value: int, enum: type) -> None:
    require(value in names_in(enum))


def require_flags(flags: int, served: int, refused: Mapping[int, str] = {}) -> None:
    """A flag is served, or refused by the name that is given for it. Any other bit is an invalid value."""
    require(not flags & ~(served | sum(refused)))
    for flag, name in refused.items():
        if flags & flag:
            raise unsupported(name)
