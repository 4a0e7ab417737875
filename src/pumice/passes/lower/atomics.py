"""Leaves only the atomic operations that every device has, and none on memory that one thread owns."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import Access, Update
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.terms import Term, terms
from pumice.ir.types import Space
from pumice.library.atomics import INTEGER_UPDATES, retry, updated
from pumice.passes import compiler_pass


def _changed(instr: Instr, old: Term, operands: list[Term]) -> Term:
    if instr.op is ops.CAS:
        return old.eq(operands[0]).select(operands[1], old)
    return updated(instr.attr, old, operands[0])


@compiler_pass(takes=Form.GENERIC | Form.KERNEL)
def drop_private_atomicity(program: Program) -> None:
    _drop_atomicity(program.region, Space.PRIVATE)


@compiler_pass(takes=Form.VECTOR)
def drop_shared_atomicity(program: Program) -> None:
    _drop_atomicity(program.region, Space.SHARED)


def _drop_atomicity(region: Region, space: Space) -> None:
    def plain(builder: Builder, instr: Instr) -> Term | None:
        if instr.attr.space is not space:
            return None
        address, *operands = terms(builder, instr.args)
        old = address.load(instr.type, Access(space))
        address.store(_changed(instr, old, operands), Access(space))
        return old

    lower(region, (ops.ATOMIC, ops.CAS), plain)


@compiler_pass(takes=Form.PLACED | Form.VECTOR)
def lower_atomics(program: Program) -> None:
    region = program.region

    def expand(builder: Builder, instr: Instr) -> Term | None:
        native = instr.op is ops.CAS or instr.attr.update in (*INTEGER_UPDATES, Update.EXCHANGE)
        if native and instr.type.bits >= 32:
            return None
        address, *operands = terms(builder, instr.args)
        access = Access(instr.attr.space, volatile=True, scope=instr.attr.scope)
        return retry(address, instr.type, access, lambda old: _changed(instr, old, operands))

    lower(region, (ops.ATOMIC, ops.CAS), expand)
