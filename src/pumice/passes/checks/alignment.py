"""Checks that each access is aligned to its size. It runs while vectors are still whole.

Only the terms of an address that may be misaligned are tested. So an object whose address is never looked at can
still become registers, and most accesses get no test at all.

    %a: i64 = add %base, (%index * 16)              verify (%base & 15 is 0), (the report of this site and %a)
    %v: vector<f32, 4> = load[global] %a     =>     %v: vector<f32, 4> = load[global] %a
"""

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

_KEEP_LOW_BITS = (ops.ZEXT, ops.TRUNC, ops.TO_GENERIC)


@compiler_pass(takes=Form.GENERIC)
def check_alignment(program: Program) -> None:
    forms = LinearForms(program.region)

    def check(builder: Builder, access: Instr) -> None:
        size = accessed_type(access).size
        if size.bit_count() != 1 or access.attr.space is Space.PARAM:
            return
        address = Term(builder, access.args[0])
        doubtful = _misaligned_part(forms, address.value, size)
        if doubtful:
            fault = report(program.plan, access, f"{described(access)} is misaligned", address)
            low_bits = doubtful.build(builder, address.type).resize(I32) & (size - 1)
            low_bits.eq(0).apply(ops.VERIFY, fault)

    before(program.region, ops.ACCESSES, check)


def _misaligned_part(forms: LinearForms, address: Value, size: int) -> Linear | None:
    """Returns the part of an address that may not be a multiple of `size`, if there is any."""
    form = forms[address]
    terms = {
        term: factor for term, factor in form.terms.items() if factor % size and not _is_aligned(forms, term, size)
    }
    offset = form.constant % size
    return Linear(offset, terms) if offset or terms else None


def _is_aligned(forms: LinearForms, term: Value, size: int) -> bool:
    if not isinstance(term, Instr):
        return False
    if term.op in _KEEP_LOW_BITS:
        return _misaligned_part(forms, term.args[0], size) is None
    return term.op is ops.ADDRESS and term.attr.alignment >= size
