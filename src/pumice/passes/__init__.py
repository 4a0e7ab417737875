"""Transformations and analyses of the IR. The folders follow the flow, and each imports only from those before it.

    analysis    changes nothing
    optimize    keeps the form
    memory      generic pointers -> offsets in a space
    control     jumps and calls -> one tree of regions
    shader      composites in memory -> fewer copies
    flatten     a shader -> a kernel
    threads     independent threads -> groups that move together
    lower       operations that a device lacks -> those that it has
    checks      the checker
    counting    the profiler's counters
    cpu, vulkan each device's own passes
    pipeline    lists the passes, in order, for each target

This module has what makes a function a pass: `compiler_pass`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from pumice.ir.forms import Form
from pumice.ir.program import Program

# It may return whether it changed anything. None stands for "perhaps".
Transform = Callable[[Program], bool | None]


class PassOrderError(Exception):
    """A pipeline has run a pass in the wrong place. That is a fault in Pumice, and not in its input."""


class Pass:
    """A transformation, with its contract. Calling it checks the program's form, runs it, and sets the new form."""

    def __init__(
        self,
        transform: Transform,
        takes: Form,
        gives: Mapping[Form, Form],
        after: Sequence[Pass],
        ensures: Callable[[Program], None] | None,
    ) -> None:
        self.name = transform.__name__
        self.transform = transform
        self.takes = takes
        self.gives = gives
        self.after = after
        self.ensures = ensures

    def __repr__(self) -> str:
        return self.name

    def __call__(self, program: Program) -> bool:
        """Returns whether the program may have changed."""
        if program.form not in self.takes:
            raise PassOrderError(f"{self.name} takes the form {self.takes}, but was given {program.form}")
        has_changed = self.transform(program) is not False
        program.form = self.gives.get(program.form, program.form)
        return has_changed


def compiler_pass(
    *,
    takes: Form,
    gives: Form | Mapping[Form, Form] | None = None,
    after: Sequence[Pass] = (),
    ensures: Callable[[Program], None] | None = None,
) -> Callable[[Transform], Pass]:
    """Makes a pass of a function, under the function's name.

    `takes` is the forms that the pass accepts. `gives` is the form that it leaves, or a table from the form taken to
    the form left; by default, the form stays. `after` lists passes that must have run, where the form cannot show it.
    `ensures` checks a promise that the verifier does not know, and runs whenever the verifier does.
    """
    table = dict.fromkeys(takes, gives) if isinstance(gives, Form) else gives or {}
    return lambda transform: Pass(transform, takes, table, after, ensures)
