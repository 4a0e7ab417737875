"""Drops the lane from the quotients and comparisons that it cannot change, so that a row shares their results.

If a value is an aligned number plus the lane's column, all the lanes of a row fall on one side of any aligned boundary.
So `threadIdx.x < 64` and `threadIdx.x / 32` need neither vectors nor masks.

    %start: i32 = mul %warp, i32 32
    %t: i32 = add %start, %column
    %c: bool = ult %t, i32 64          =>      %c: bool = ult %start, i32 64
    %lane: i32 = and %t, i32 31                %lane: i32 = lane_column
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import is_op
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import query
from pumice.ir.types import I32
from pumice.passes import compiler_pass
from pumice.passes.analysis.linear_forms import Linear, LinearForms
from pumice.passes.threads.thread_ids import derive_thread_ids

_STRICT = (ops.ULT, ops.SLT)
_COMPARISONS = (*_STRICT, ops.ULE, ops.SLE)
_SHIFTS = (ops.LSHR, ops.ASHR)


@compiler_pass(takes=Form.KERNEL | Form.PLACED, after=[derive_thread_ids])
def simplify_lane_arithmetic(program: Program) -> None:
    forms = LinearForms(program.region)
    columns = program.target.columns

    def row_start(value: Value) -> Linear | None:
        """Returns the aligned number of a value that is such a number plus the lane's column."""
        form = forms[value]
        rest = {term: factor for term, factor in form.terms.items() if factor != 1 or not is_op(term, ops.LANE_COLUMN)}
        start = Linear(form.constant, rest)
        return start if len(rest) == len(form.terms) - 1 and start.alignment >= columns else None

    def drop_lane(builder: Builder, instr: Instr) -> Replacement:
        is_swapped = instr.op in _COMPARISONS and isinstance(instr.args[0], Const)
        value, limit = reversed(instr.args) if is_swapped else instr.args
        if value.type is not I32 or not isinstance(limit, Const):
            return None
        start = row_start(value)
        if start is None:
            return None
        if instr.op is ops.AND and limit.bits == columns - 1:
            return query(builder, ops.LANE_COLUMN)
        if _boundary(instr.op, limit.bits, is_swapped) % columns:
            return None
        shared = start.build(builder, I32).value
        return builder.like(instr, limit, shared) if is_swapped else builder.like(instr, shared, limit)

    lower(program.region, {*_COMPARISONS, *_SHIFTS, ops.UDIV, ops.AND}, drop_lane)


def _boundary(op: ops.Op, operand: int, is_swapped: bool) -> int:
    """Returns a number that the length of a row must divide, if the result is to be the same along the row."""
    if op in _SHIFTS:
        return 1 << (operand % I32.bits)
    if op in _COMPARISONS:
        # `x < n` and `n <= x` change at n. `x <= n` and `n < x` change at n + 1.
        changes_at_operand = (op in _STRICT) != is_swapped
        return operand if changes_at_operand else operand + 1
    return operand
