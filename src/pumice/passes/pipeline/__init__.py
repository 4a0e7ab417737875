"""Runs passes. `shaders` and `kernels` list them, in order, for each kind of program and each target."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pumice.errors import within_depth
from pumice.ir.program import Program

# A pipeline yields the name of each stage that it has finished.
Stages = Iterator[str]

# Called after every stage. The tests put the verifier here.
observers: list[Callable[[str, Program], None]] = []


@contextmanager
def without_collection() -> Iterator[None]:
    """Compiling makes many objects and few cycles, and Python's search for those would take a quarter of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def run(stages: Stages, program: Program, until: str | None = None) -> list[str]:
    """Returns the stages that were finished."""
    done = []
    with within_depth(program.entry.name):
        for name in stages:
            done.append(name)
            for observer in observers:
                observer(name, program)
            if name == until:
                break
    return done
