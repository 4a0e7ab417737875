"""Drops the lane from quotients and comparisons that it cannot change, such as `thread_id < 64`."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.terms import Term, query
from pumice.ir.types import I32
from pumice.passes import compiler_pass
from pumice.passes.analysis.linear_forms import Linear, LinearForms
from pumice.passes.threads.thread_ids import derive_thread_ids


@compiler_pass(takes=Form.KERNEL | Form.PLACED, after=[derive_thread_ids])
def simplify_lane_arithmetic(program: Program) -> None:
    target = program.target
    forms, columns = LinearForms(program.region), target.columns
    comparisons = {ops.ULT, ops.SLT, ops.ULE, ops.SLE}

    def row_start(value: Value) -> Linear | None:
        """What is left of a value that is an aligned number plus the lane's column."""
        form = forms[value]
        rest = {v: m for v, m in form.terms.items() if m != 1 or getattr(v, "op", None) is not ops.LANE_COLUMN}
        start = Linear(form.constant, rest)
        return start if len(rest) < len(form.terms) and start.alignment >= columns else None

    def drop(builder: Builder, instr: Instr) -> Value | Term | None:
        side = isinstance(instr.args[0], Const)
        value, other = instr.args[side], instr.args[not side]
        if not isinstance(other, Const) or (side and instr.op not in comparisons):
            return None
        if value.type is not I32 or (start := row_start(value)) is None:
            return None
        if instr.op is ops.AND and other.bits == columns - 1:
            return query(builder, ops.LANE_COLUMN)
        boundary = 1 << other.bits % 32 if instr.op in (ops.LSHR, ops.ASHR) else other.bits
        if instr.op in comparisons and side != (instr.op in (ops.ULE, ops.SLE)):
            boundary += 1
        if boundary % columns:
            return None
        args = [start.build(builder, I32).value, other]
        return builder.like(instr, *(args[::-1] if side else args))

    lower(program.region, {*comparisons, ops.LSHR, ops.ASHR, ops.UDIV, ops.AND}, drop)
