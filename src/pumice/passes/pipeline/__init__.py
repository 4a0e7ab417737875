"""Runs passes. `shaders` and `kernels` list them, in order, for each kind of program and each target."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from pumice.errors import UnsupportedError
from pumice.ir.program import Program

# A pipeline yields the name of each stage that it has finished.
Stages = Iterator[str]

# Called after every stage. The tests put the verifier here.
observers: list[Callable[[str, Program], None]] = []


def run(stages: Stages, program: Program, until: str | None = None) -> list[str]:
    """Returns the stages that were finished."""
    done = []
    try:
        for name in stages:
            done.append(name)
            for observer in observers:
                observer(name, program)
            if name == until:
                break
    except RecursionError:
        raise UnsupportedError(f"{program.entry.name} nests its loops and calls too deeply") from None
    return done
