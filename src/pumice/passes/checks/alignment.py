"""Checks that each access is aligned to its size. It runs while vectors are still whole.

Only the terms of an address that may be misaligned are tested. So an object whose address is never looked at can
still become registers, and most accesses get no test at all.

    %a: i64 = add %base, (%index * 16)              verify (%base & 15 is 0), (the report of this site and %a)
    %v: vector<f32, 4> = load[global] %a     =>     %v: vector<f32, 4> = load[global] %a
"""

from __future__ import annotations

from pumice.findings.finding import Kind
from pumice.ir import ops
from pumice.ir.abi import FATAL
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter
from pumice.ir.terms import Term
from pumice.ir.types import I32, Space
from pumice.passes.analysis.linear_forms import Linear, LinearForms
from pumice.passes.checks.sites import report, verify

_KEEP_LOW_BITS = (ops.ZEXT, ops.TRUNC, ops.TO_GENERIC)


def check_addresses(program: Program) -> None:
    _AlignmentChecker(program).run(program.region)


class _AlignmentChecker(Rewriter):
    wanted = ops.ACCESSES

    def __init__(self, program: Program) -> None:
        super().__init__()
        self.plan = program.plan
        self.forms = LinearForms(program.region)

    def rewrite(self, access: Instr) -> Replacement:
        builder = self.builder
        size = accessed_type(access).size
        if size.bit_count() != 1 or access.attr.space is Space.PARAM:
            return None
        address = Term(builder, access.args[0])
        doubtful = _misaligned_part(self.forms, address.value, size)
        if not doubtful:
            return None
        is_aligned = (doubtful.build(builder, address.type).resize(I32) & (size - 1)).eq(0)
        verify(is_aligned, report(self.plan, access, Kind.MISALIGNED, "is misaligned", address) | FATAL)
        if access.op is not ops.STORE:
            # A branch around an atomic operation would hide the shape of its loop, so `taint` skips those, later.
            return None
        with builder.when(is_aligned.value):
            builder.body.append(access)
        return ()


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
