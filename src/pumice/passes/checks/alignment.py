"""Checks that each access is aligned to its size, while vectors are still whole."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import before
from pumice.ir.terms import Term
from pumice.ir.types import I32, Space
from pumice.passes import compiler_pass
from pumice.passes.analysis.linear_forms import Linear, LinearForms
from pumice.passes.checks.sites import described, report


@compiler_pass(takes=Form.GENERIC)
def check_alignment(program: Program) -> None:
    forms = LinearForms(program.region)

    def residue(value: Value, size: int) -> Linear:
        """The part that may be misaligned. An object whose address is never looked at can still become registers."""
        offset, terms = forms[value]
        return Linear(
            offset % size, {t: factor for t, factor in terms.items() if factor % size and not starts_at(t, size)}
        )

    def starts_at(term: Value, size: int) -> bool:
        if isinstance(term, Instr) and term.op in (ops.ZEXT, ops.TRUNC, ops.TO_GENERIC):
            return not any(residue(term.args[0], size))
        return isinstance(term, Instr) and term.op is ops.ADDRESS and term.attr.alignment >= size

    def check(builder: Builder, instr: Instr) -> None:
        address, size = Term(builder, instr.args[0]), accessed_type(instr).size
        if size.bit_count() == 1 and instr.attr.space is not Space.PARAM and any(rest := residue(address.value, size)):
            fault = report(program.plan, instr, f"{described(instr)} is misaligned", address)
            (rest.build(builder, address.type).resize(I32) & size - 1).eq(0).apply(ops.VERIFY, fault)

    before(program.region, ops.ACCESSES, check)
