"""Keeps a volatile global access of 16 bytes in one piece, so that no thread sees half of another's store.

PTX promises that only for each element. GPUs do it for the whole vector, and CUB's scans rely on that to pass a value
together with its flag. The CPU has an aligned access of 128 bits, which each lane performs in turn:

    store[global, volatile] %p, %vector    =>    if (each_lane) { store[global, volatile] %p, %bits } { }

Vulkan has no such access, so there the two halves are moved under a lock that the address selects from a table.
"""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.abi import LOCK_BYTES, LaunchValue
from pumice.ir.attributes import Access, Fence, Scope
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import Term, constant, join, launch_value, terms
from pumice.ir.types import I32, I64, I128, Space, Vector
from pumice.passes import compiler_pass

_LOCK_ACCESS = Access(Space.GLOBAL, volatile=True)
_LOCK_FENCE = Fence(Scope.DEVICE, sequential=False)
_UNLOCKED = 0
_LOCKED = 1
# Each 16 bytes of memory map to a lock of 4 bytes, so an address is shifted right by this much.
_LOCK_SHIFT = 2


@compiler_pass(takes=Form.PLACED)
def lower_wide_volatiles(program: Program) -> None:
    # Each of these stores the two halves that it is given. If it is given none, it loads and returns them.
    access_halves = _access_at_once if program.target.cpu else _access_under_lock

    def expand(builder: Builder, instr: Instr) -> Replacement:
        type = accessed_type(instr)
        if not (instr.attr.volatile and instr.attr.space is Space.GLOBAL and isinstance(type, Vector)):
            return None
        address = Term(builder, instr.args[0])
        half_length = type.length // 2
        if instr.op is ops.STORE:
            parts = Term(builder, instr.args[1]).parts(type.length)
            access_halves(address, [join(parts[:half_length]), join(parts[half_length:])], instr.attr)
            return ()
        halves = access_halves(address, [], instr.attr)
        elements = [part.bitcast(type.element).value for half in halves for part in half.split(half_length)]
        return builder.emit(ops.CONSTRUCT, *elements, type=type)

    lower(program.region, (ops.LOAD, ops.STORE), expand)


def _access_at_once(address: Term, stored: Sequence[Term], access: Access) -> list[Term]:
    builder = address.builder
    # The processor's instruction would crash the host at a misaligned address.
    aligned = address & -I128.size

    def perform() -> list[Value]:
        if stored:
            aligned.store(join(stored), access)
            return []
        return [half.value for half in aligned.load(I128, access).split(2)]

    return terms(builder, builder.for_each_lane(perform))


def _access_under_lock(address: Term, stored: Sequence[Term], access: Access) -> list[Term]:
    """The lock is released in the trip that took it, so no thread ever waits for another of its own subgroup."""
    builder = address.builder
    unlocked = constant(builder, I32, _UNLOCKED)
    lock = launch_value(builder, LaunchValue.LOCKS) + ((address >> _LOCK_SHIFT) & (LOCK_BYTES - I32.size))
    half_addresses = [address, address + I64.size]

    def critical_section() -> list[Value]:
        builder.emit(ops.FENCE, attr=_LOCK_FENCE)
        loaded = []
        for index, half_address in enumerate(half_addresses):
            if stored:
                half_address.store(stored[index], access)
            else:
                loaded.append(half_address.load(I64, access).value)
        builder.emit(ops.FENCE, attr=_LOCK_FENCE)
        lock.store(unlocked, _LOCK_ACCESS)
        return loaded

    def attempt() -> list[Value]:
        has_lock = lock.apply(ops.CAS, unlocked, unlocked.like(_LOCKED), attr=_LOCK_ACCESS).eq(_UNLOCKED)
        return [(~has_lock).value, *builder.if_(has_lock.value, critical_section)]

    return terms(builder, builder.loop([], attempt))
