"""Leaves only the atomic operations that every device has, and none on memory that one thread owns."""

from __future__ import annotations

from collections.abc import Container

from pumice.ir import ops
from pumice.ir.attributes import Access, Update
from pumice.ir.builder import Builder
from pumice.ir.nodes import Instr, Region
from pumice.ir.rewrite import lower
from pumice.ir.terms import Term, terms
from pumice.ir.types import Space
from pumice.library.atomics import INTEGER_UPDATES, retry, updated


def _changed(instr: Instr, old: Term, operands: list[Term]) -> Term:
    if instr.op is ops.CAS:
        return old.eq(operands[0]).select(operands[1], old)
    return updated(instr.attr, old, operands[0])


def drop_atomicity(region: Region, space: Space) -> None:
    def plain(builder: Builder, instr: Instr) -> Term | None:
        if instr.attr.space is not space:
            return None
        address, *operands = terms(builder, instr.args)
        old = address.load(instr.type, Access(space))
        address.store(_changed(instr, old, operands), Access(space))
        return old

    lower(region, (ops.ATOMIC, ops.CAS), plain)


def lower_atomics(region: Region, spaces: Container[Space]) -> None:
    def expand(builder: Builder, instr: Instr) -> Term | None:
        native = instr.op is ops.CAS or instr.attr.update in (*INTEGER_UPDATES, Update.EXCHANGE)
        if instr.attr.space not in spaces or (native and instr.type.bits >= 32):
            return None
        address, *operands = terms(builder, instr.args)
        access = Access(instr.attr.space, volatile=True, scope=instr.attr.scope)
        return retry(address, instr.type, access, lambda old: _changed(instr, old, operands))

    lower(region, (ops.ATOMIC, ops.CAS), expand)
