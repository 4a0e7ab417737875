"""Leaves only the atomic operations that the device has, and none on memory that no other thread can reach."""

from __future__ import annotations

from functools import partial

from pumice.ir import ops
from pumice.ir.attributes import Access, Update
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region
from pumice.ir.program import Program
from pumice.ir.rewrite import lower, lower_once
from pumice.ir.target import ATOMIC_SUM, Target
from pumice.ir.terms import Term, terms
from pumice.ir.types import I32, I64, Space
from pumice.library.atomics import INTEGER_UPDATES, retry, update_under_lock, updated
from pumice.library.softfloat import magnitude
from pumice.passes import compiler_pass

_ATOMIC_OPS = frozenset({ops.ATOMIC, ops.CAS})
# Every device has these updates, and compare-and-swap, on words. Most have them on 64 bits too.
_NATIVE_UPDATES = frozenset({*INTEGER_UPDATES, Update.EXCHANGE})
# A subnormal is less than a quarter of an ulp of a number whose exponent field is this much over its fraction's bits.
_SPARE_POWERS = 3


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
    """Turns each atomic operation that the device lacks into a loop around a compare-and-swap, or around a lock.

    %old: f32 = atomic[global, fadd] %p, %x    =>    loop { ... %seen: i32 = cas[global] %p, %expected, %sum ... }
    """
    target = program.target

    def expand(builder: Builder, instr: Instr) -> Term | None:
        address = Term(builder, instr.args[0])
        access = Access(instr.attr.space, volatile=True, scope=instr.attr.scope)

        def in_loop() -> Term:
            if instr.type.bits == I64.bits and not target.has_wide_atomics(access.space):
                return update_under_lock(address, instr.type, access, partial(_new_value, instr))
            return retry(address, instr.type, access, partial(_new_value, instr))

        if instr.op is ops.CAS or instr.attr.update in _NATIVE_UPDATES:
            is_native = instr.type is I32 or (instr.type is I64 and target.has_wide_atomics(access.space))
            return None if is_native else in_loop()
        if not _adds_floats_natively(target, instr):
            return in_loop()
        if not target.exact:
            return None
        # Vulkan does not say what an atomic addition makes of subnormals, but none can matter beside a large operand.
        operand = Term(builder, instr.args[1])
        large = operand.format.smallest_normal * (operand.format.fraction_bits + _SPARE_POWERS)
        return (magnitude(operand) >= large).choose(lambda: Term(builder, builder.like(instr, *instr.args)), in_loop)

    lower_once(program.region, _ATOMIC_OPS, expand)


def _adds_floats_natively(target: Target, instr: Instr) -> bool:
    # Shared memory is an array of words, and a view of it as floats needs an explicit layout.
    if instr.attr.space is Space.SHARED and "workgroupMemoryExplicitLayout" not in target.features:
        return False
    memory = "Shared" if instr.attr.space is Space.SHARED else "Buffer"
    is_offered = f"shader{memory}Float{instr.type.bits}AtomicAdd" in target.features
    is_accurate = ATOMIC_SUM in target.accurate or not target.exact
    return instr.attr.update is Update.FADD and instr.type.name in target.floats and is_offered and is_accurate


def _new_value(instr: Instr, old: Term) -> Term:
    """Builds what an atomic operation stores if it finds `old` in memory."""
    _, *operands = terms(old.builder, instr.args)
    if instr.op is ops.CAS:
        expected, desired = operands
        return old.eq(expected).select(desired, old)
    return updated(instr.attr, old, operands[0])
