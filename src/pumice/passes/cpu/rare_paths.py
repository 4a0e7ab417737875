"""Moves arithmetic into the rarely taken arms that alone need it, with a copy for each.

The checker's reports and slow paths need each lane's address, where the usual path needs only the row's.

    %addresses: vector<i64, 32> = add %bases, %offsets
    if (expect %is_fine) { } {                           =>    if (expect %is_fine) { } {
      routine[0] %addresses                                      %addresses: vector<i64, 32> = add %bases, %offsets
    }                                                            routine[0] %addresses
                                                               }
"""

from __future__ import annotations

from pumice.ir.dataflow import free_values
from pumice.ir.forms import Form
from pumice.ir.matching import is_rarely_taken
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import copy_instr, substitute
from pumice.passes import compiler_pass

# A longer chain of instructions is moved only in part, so that the code cannot grow by much.
_LONGEST_CHAIN = 8


@compiler_pass(takes=Form.VECTOR)
def sink_into_rare_paths(program: Program) -> None:
    needed: set[Value] = set()
    rare_arms: list[Region] = []
    _survey(program.region, needed, rare_arms)
    for arm in rare_arms:
        copies: dict[Value, Value] = {}
        sunk: list[Instr] = []
        for value in free_values(arm):
            _copy(value, needed, copies, sunk, _LONGEST_CHAIN)
        substitute(arm, copies)
        arm.body[:0] = sunk


def _survey(region: Region, needed: set[Value], rare_arms: list[Region]) -> None:
    """Finds the values that the usual path needs. It goes backwards, so it meets each use before its definition."""
    needed.update(region.yields)
    for instr in reversed(region.body):
        if instr in needed or not instr.op.pure:
            needed.update(instr.args)
        for nested in instr.regions:
            if is_rarely_taken(instr, nested):
                rare_arms.append(nested)
            else:
                _survey(nested, needed, rare_arms)


def _copy(value: Value, needed: set[Value], copies: dict[Value, Value], sunk: list[Instr], depth: int) -> None:
    if depth and isinstance(value, Instr) and value.op.pure and value not in needed and value not in copies:
        for operand in value.args:
            _copy(operand, needed, copies, sunk, depth - 1)
        sunk.append(copy_instr(value, copies))
