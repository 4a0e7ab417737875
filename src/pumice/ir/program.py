"""A kernel or a shader, with all that it calls and all that the passes must know about it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pumice.ir.flow import reachable
from pumice.ir.forms import SHADERS, Form
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.nodes import Function, Region
from pumice.ir.shader import Declarations
from pumice.ir.signature import Signature
from pumice.ir.target import Target
from pumice.ir.types import Type


class DataImage(NamedTuple):
    """A module's variables, which its kernels find through the launch value MODULE_DATA."""

    size: int = 0
    # The initial bytes, each chunk with its offset. The rest of the image is zero.
    chunks: tuple[tuple[int, bytes], ...] = ()
    # The offsets of the 64-bit words to which the image's own address is added.
    pointers: tuple[int, ...] = ()
    # Whether the host reaches into the image.
    managed: bool = False


class Routine(NamedTuple):
    """Code that a kernel on the CPU calls from many places. It shares the kernel's memory, target and launch plan.

    A call passes the `scalars`, which are constants, and then the `varying` arguments. The first of those says whether
    the lane is active.
    """

    program: Program
    scalars: Sequence[Type]
    varying: Sequence[Type]


class Program:
    """A front end makes a program. Its caller then sets `target` and `constant_bits`, and runs a pipeline on it."""

    __slots__ = (
        "constant_bits",
        "declared",
        "entry",
        "form",
        "has_whole_vectors",
        "plan",
        "routines",
        "signature",
        "target",
    )

    def __init__(self, entry: Function, signature: Signature, form: Form, declared: Declarations | None = None) -> None:
        self.entry = entry
        self.signature = signature
        self.form = form
        self.declared = declared or Declarations()
        self.target = Target()
        # The values that the user gave to function or specialisation constants, by their numbers.
        self.constant_bits: Mapping[int, int] = {}
        # Whether each access is one that a GPU would make, as in PTX. Elsewhere a vector is accessed by its elements.
        self.has_whole_vectors = False
        self.plan = LaunchPlan()
        self.routines: list[Routine] = []

    @property
    def region(self) -> Region:
        return self.entry.region

    @property
    def is_shader(self) -> bool:
        return self.form in SHADERS

    def companion(self, entry: Function, form: Form) -> Program:
        """Returns the program for one of this kernel's routines."""
        program = Program(entry, self.signature, form)
        program.target = self.target
        program.plan = self.plan
        return program

    def functions(self) -> list[Function]:
        """Returns the entry, and then every function that it may call."""
        found = [self.entry]
        seen = {self.entry}
        for function in found:
            for callee in callees(function):
                if callee not in seen:
                    seen.add(callee)
                    found.append(callee)
        return found


def callees(function: Function) -> list[Function]:
    regions = [block.region for block in reachable(function.flow)] if function.flow else []
    regions.append(function.region)
    return [instr.attr for region in regions for instr in region.walk() if instr.op.attribute is Function]
