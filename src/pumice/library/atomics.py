"""Atomic updates as plain arithmetic, as loops around compare-and-swap, and under locks."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pumice.ir import ops
from pumice.ir.abi import LOCK_BYTES, LaunchValue
from pumice.ir.attributes import Access, Atomic, Fence, FloatMode, Scope, Update
from pumice.ir.builder import Builder
from pumice.ir.nodes import Value
from pumice.ir.terms import Term, constant, iterate, join, launch_value, query, terms
from pumice.ir.types import F32, I32, I64, Space, Type, integer

# The updates that are one integer operation. Devices have these, and exchange, on 32 and 64 bits.
INTEGER_UPDATES = {update: ops.OPS[update] for update in Update if update in ops.OPS and update is not Update.FADD}
_TICKS_PER_READING = 64  # The step is arbitrary. It only has to let a loop that waits on the clock end soon.

_LOCK_ACCESS = Access(Space.GLOBAL, volatile=True)
_LOCK_FENCE = Fence(Scope.DEVICE, sequential=False)
_UNLOCKED = 0
_LOCKED = 1
# Each 16 bytes of memory map to a lock of 4 bytes, so an address is shifted right by this much.
_LOCK_SHIFT = 2
# This is an odd number of locks, in bytes of memory, so that the blocks spread over the whole table.
_BLOCK_STRIDE = 16 * 97


def updated(atomic: Atomic, old: Term, operand: Term) -> Term:
    """Returns the value that an atomic update leaves in memory."""
    if atomic.update is Update.FADD:
        # PTX's `atom.add.f32` flushes subnormals in global memory, and keeps them in shared memory.
        flush = old.type is F32 and atomic.space is Space.GLOBAL
        return old.apply(ops.FADD, operand, attr=FloatMode(flush=flush))
    if atomic.update is Update.INCREMENT:
        return (old >= operand).select(0, old + 1)
    if atomic.update is Update.DECREMENT:
        return (old.eq(0) | (old > operand)).select(operand, old - 1)
    if atomic.update is Update.EXCHANGE:
        return operand
    return old.apply(INTEGER_UPDATES[atomic.update], operand)


def clock(builder: Builder) -> Term:
    """No device has a clock that all can read, so time passes with each reading."""
    counter = launch_value(builder, LaunchValue.CLOCK)
    return counter.apply(ops.ATOMIC, _TICKS_PER_READING, attr=Atomic(Space.GLOBAL, Update.ADD))


def word_and_shift(address: Term) -> tuple[Term, Term]:
    """Returns the address of the word that holds a byte, and the position of the byte's lowest bit in it."""
    return address & ~3, (address.resize(I32) & 3) << 3


def retry(address: Term, type: Type, access: Access, change: Callable[[Term], Term]) -> Term:
    """Applies `change` atomically and returns the old value. A narrow value changes within its word."""
    shift = address.like(0, I32)
    if type.bits < 32:
        address, shift = word_and_shift(address)

    def field(word: Term) -> Term:
        return (word >> shift).resize(integer(type.bits)).bitcast(type)

    def step(expected: Term) -> list[Term]:
        old = field(expected)
        difference = (old.bits() ^ change(old).bits()).resize(expected.type) << shift
        seen = address.apply(ops.CAS, expected, expected ^ difference, attr=access)
        return [seen.ne(expected), seen]

    first_guess = address.load(integer(max(type.bits, 32)), access)
    (replaced,) = iterate([first_guess], step)
    return field(replaced)


def under_lock(address: Term, critical_section: Callable[[], Sequence[Term]]) -> list[Term]:
    """Builds code that holds the lock for the 16 bytes around an address, which selects it from a table.

    The lock is released in the trip that took it, so no thread ever waits for another of its own subgroup.
    """
    builder = address.builder
    unlocked = constant(builder, I32, _UNLOCKED)
    index = address.resize(I64)
    if address.type is I32:
        # All blocks have the same shared addresses, and need not contend for the same locks.
        index += query(builder, ops.BLOCK_ID, 0).resize(I64) * _BLOCK_STRIDE
    lock = launch_value(builder, LaunchValue.LOCKS) + ((index >> _LOCK_SHIFT) & (LOCK_BYTES - I32.size))

    def hold() -> list[Value]:
        builder.emit(ops.FENCE, attr=_LOCK_FENCE)
        results = critical_section()
        builder.emit(ops.FENCE, attr=_LOCK_FENCE)
        lock.store(unlocked, _LOCK_ACCESS)
        return [result.value for result in results]

    def attempt() -> list[Value]:
        has_lock = lock.apply(ops.CAS, unlocked, unlocked.like(_LOCKED), attr=_LOCK_ACCESS).eq(_UNLOCKED)
        return [(~has_lock).value, *builder.if_(has_lock.value, hold)]

    return terms(builder, builder.loop([], attempt))


def update_under_lock(address: Term, type: Type, access: Access, change: Callable[[Term], Term]) -> Term:
    """This is `retry` for a device that has no atomic operation as wide as the type."""

    def update() -> list[Term]:
        old = join(load_words(address, type, access)).bitcast(type)
        store_words(address, change(old), access)
        return [old]

    (old,) = under_lock(address, update)
    return old


def load_words(address: Term, type: Type, access: Access) -> list[Term]:
    return [(address + offset).load(I32, access) for offset in range(0, type.size, I32.size)]


def store_words(address: Term, value: Term, access: Access) -> None:
    for index, word in enumerate(value.split(value.type.size // I32.size)):
        (address + index * I32.size).store(word, access)
