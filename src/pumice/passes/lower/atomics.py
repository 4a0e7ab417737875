"""Leaves only the atomic operations that every device has, and none on memory that no other thread can reach."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import Access, Update
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.terms import Term, terms
from pumice.ir.types import I32, Space
from pumice.library.atomics import INTEGER_UPDATES, retry, updated
from pumice.passes import compiler_pass

_ATOMIC_OPS = frozenset({ops.ATOMIC, ops.CAS})
# Every device has these updates, and compare-and-swap, on words and on anything wider.
_NATIVE_UPDATES = frozenset({*INTEGER_UPDATES, Update.EXCHANGE})


@compiler_pass(takes=Form.GENERIC | Form.KERNEL)
def drop_private_atomicity(program: Program) -> None:
    _drop_atomicity(program.region, Space.PRIVATE)


@compiler_pass(takes=Form.VECTOR)
def drop_shared_atomicity(program: Program) -> None:
    """On the CPU, one thread runs a whole block, and its lanes take turns at an atomic operation."""
    _drop_atomicity(program.region, Space.SHARED)


def _drop_atomicity(region: Region, space: Space) -> None:
    """Turns each atomic operation in a space into a load, some arithmetic and a store."""

    def make_plain(builder: Builder, instr: Instr) -> Term | None:
        if instr.attr.space is not space:
            return None
        address = Term(builder, instr.args[0])
        old = address.load(instr.type, Access(space))
        address.store(_new_value(instr, old), Access(space))
        return old

    lower(region, _ATOMIC_OPS, make_plain)


@compiler_pass(takes=Form.PLACED | Form.VECTOR)
def lower_atomics(program: Program) -> None:
    """Turns each atomic operation that some device lacks into a loop around a compare-and-swap.

    %old: f32 = atomic[global, fadd] %p, %x    =>    loop { ... %seen: i32 = cas[global] %p, %expected, %sum ... }
    """

    def expand(builder: Builder, instr: Instr) -> Term | None:
        is_native = instr.op is ops.CAS or instr.attr.update in _NATIVE_UPDATES
        if is_native and instr.type.bits >= I32.bits:
            return None
        access = Access(instr.attr.space, volatile=True, scope=instr.attr.scope)
        return retry(Term(builder, instr.args[0]), instr.type, access, lambda old: _new_value(instr, old))

    lower(program.region, _ATOMIC_OPS, expand)


def _new_value(instr: Instr, old: Term) -> Term:
    """Builds what an atomic operation stores if it finds `old` in memory."""
    _, *operands = terms(old.builder, instr.args)
    if instr.op is ops.CAS:
        expected, desired = operands
        return old.eq(expected).select(desired, old)
    return updated(instr.attr, old, operands[0])
