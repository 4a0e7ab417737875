"""Turns each switch into a balanced tree of ifs."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region, Value, const
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.types import I32
from pumice.passes import compiler_pass


@compiler_pass(takes=Form.KERNEL)
def lower_switches(program: Program) -> None:
    expand_switches(program.region)


def expand_switches(region: Region) -> None:
    """Turn each switch into a balanced tree of ifs."""

    def choose(builder: Builder, index: Value, arms: Sequence[Region], first: int) -> Sequence[Value]:
        if len(arms) == 1:
            builder.body += arms[0].body
            return arms[0].yields
        half = len(arms) // 2
        return builder.if_(
            builder.emit(ops.ULT, index, const(I32, first + half)),
            lambda: choose(builder, index, arms[:half], first),
            lambda: choose(builder, index, arms[half:], first + half),
        )

    def expand(builder: Builder, instr: Instr) -> Sequence[Value]:
        return choose(builder, instr.args[0], instr.regions, 0)

    lower(region, {ops.SWITCH}, expand)
