"""Runs pipelines. A pipeline is a list of passes, and the other modules here hold one for each target.

`shaders.FOR_FILE` is all that a shader needs on its way to a file. To run on a device, any program goes through
`common.TO_KERNEL`, whose result does not depend on the device, and then through `cpu.FOR_CPU` or `vulkan.FOR_VULKAN`.
"""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import NamedTuple, TypeAlias

from pumice.errors import within_depth
from pumice.ir.forms import Form
from pumice.ir.program import Program
from pumice.passes import Pass, PassOrderError


class When:
    """Runs some steps if a condition holds of the program."""

    def __init__(self, condition: Callable[[Program], object], steps: Steps) -> None:
        self.condition = condition
        self.steps = steps


class IfChanged:
    """Runs a pass, and then some steps if the pass changed anything."""

    def __init__(self, first: Pass, then: Steps) -> None:
        self.first = first
        self.then = then


class WhileChanging:
    """Runs some passes and, for as long as any of them changes anything, some steps and those passes again."""

    def __init__(self, passes: Sequence[Pass], then: Steps) -> None:
        self.passes = passes
        self.then = then


class EachRoutine:
    """Runs some steps on each of the program's routines, which have been through the earlier passes as part of it."""

    def __init__(self, steps: Steps) -> None:
        self.steps = steps


Steps: TypeAlias = "Sequence[Pass | When | IfChanged | WhileChanging | EachRoutine]"


class Finished(NamedTuple):
    """What an observer is told after each pass."""

    step: Pass
    program: Program
    seconds: float
    has_changed: bool


Observer = Callable[[Finished], None]

# These are called after every pass of every pipeline. The tests put `verify_result` here.
observers: list[Observer] = []


def in_form(form: Form) -> Callable[[Program], bool]:
    return lambda program: program.form is form


def run(steps: Steps, program: Program, *watching: Observer, is_whole: bool = True) -> None:
    """Run a pipeline, and call the observers and those `watching` after each pass.

    `is_whole` is false for a few passes on IR that was written by hand, where the earlier passes are taken on trust.
    """
    with within_depth(program.entry.name):
        _Runner(program, [*observers, *watching], is_whole).run(steps)


class _Runner:
    def __init__(self, program: Program, watching: Sequence[Observer], checks_order: bool) -> None:
        self.program = program
        self.watching = watching
        self.checks_order = checks_order
        self.done: set[Pass] = set()

    def run(self, steps: Steps) -> None:
        for step in steps:
            match step:
                case Pass():
                    self.step(step)
                case When():
                    if step.condition(self.program):
                        self.run(step.steps)
                case IfChanged():
                    if self.step(step.first):
                        self.run(step.then)
                case WhileChanging():
                    while sum(map(self.step, step.passes)):
                        self.run(step.then)
                case EachRoutine():
                    for routine in self.program.routines:
                        _Runner(routine.program, self.watching, checks_order=False).run(step.steps)

    def step(self, step: Pass) -> bool:
        """Every pass of every pipeline goes through here. Returns whether the program may have changed."""
        for earlier in step.after:
            if self.checks_order and earlier not in self.done:
                raise PassOrderError(f"{step.name} must come after {earlier.name}")
        start = perf_counter()
        has_changed = step(self.program)
        seconds = perf_counter() - start
        self.done.add(step)
        for observer in self.watching:
            observer(Finished(step, self.program, seconds, has_changed))
        return has_changed


def passes_in(steps: Steps) -> Iterator[Pass]:
    """Yields each pass that a pipeline may run, as often as it is listed."""
    for step in steps:
        match step:
            case Pass():
                yield step
            case When() | EachRoutine():
                yield from passes_in(step.steps)
            case IfChanged():
                yield from passes_in([step.first, *step.then])
            case WhileChanging():
                yield from passes_in([*step.passes, *step.then])


def verify_result(finished: Finished) -> None:
    """An observer that holds each pass to the form that it gives, and to what it ensures."""
    from pumice.ir.verifier import InvalidIR, verify

    step = finished.step
    try:
        if finished.has_changed or step.gives:
            verify(finished.program)
        if step.ensures:
            step.ensures(finished.program)
    except InvalidIR as error:
        raise InvalidIR(f"after {step.name}: {error}") from None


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
