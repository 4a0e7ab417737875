"""Turns each switch into a balanced tree of ifs, which is the only kind of branch that the later passes know.

    switch %i {                      %low: bool = ult %i, i32 1
      (first)                        if %low {
    } {                        =>      (first)
      (second)                       } {
    }                                  (second)
                                     }

An index past the last arm fails every test, and so reaches the last arm, as `switch` requires.
"""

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
    def expand(builder: Builder, switch: Instr) -> Sequence[Value]:
        return _search(builder, switch.selector, switch.regions, first_index=0)

    lower(region, {ops.SWITCH}, expand)


def _search(builder: Builder, index: Value, arms: Sequence[Region], first_index: int) -> Sequence[Value]:
    """Builds a binary search among some consecutive arms, and returns its results."""
    if len(arms) == 1:
        builder.body += arms[0].body
        return arms[0].yields
    half = len(arms) // 2
    return builder.if_(
        builder.emit(ops.ULT, index, const(I32, first_index + half)),
        lambda: _search(builder, index, arms[:half], first_index),
        lambda: _search(builder, index, arms[half:], first_index + half),
    )
