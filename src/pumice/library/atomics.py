"""Atomic updates as plain arithmetic, and as loops around compare-and-swap."""

from __future__ import annotations

from collections.abc import Callable

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import Access, Atomic, FloatMode, Update
from pumice.ir.builder import Builder
from pumice.ir.terms import Term, iterate, launch_value
from pumice.ir.types import F32, I32, Space, Type, integer

# The updates that are one integer operation. Devices have these, and exchange, on 32 and 64 bits.
INTEGER_UPDATES = {update: ops.OPS[update] for update in Update if update in ops.OPS and update is not Update.FADD}
_TICKS_PER_READING = 64  # The step is arbitrary. It only has to let a loop that waits on the clock end soon.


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
