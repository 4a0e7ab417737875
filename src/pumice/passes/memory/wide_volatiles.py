"""Keeps a volatile access of 16 bytes in one piece.

PTX promises that only for each element, but GPUs do it, and CUB's scans pass a value and its flag that way.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.abi import LOCK_BYTES, LaunchValue
from pumice.ir.attributes import Access, Fence, Scope
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import Term, iterate, join, launch_value, terms
from pumice.ir.types import I32, I64, I128, Space, Vector
from pumice.passes import compiler_pass


@compiler_pass(takes=Form.PLACED)
def lower_wide_volatiles(program: Program) -> None:
    target = program.target
    region = program.region

    def expand(builder: Builder, instr: Instr) -> Replacement:
        type = accessed_type(instr)
        if not (instr.attr.volatile and isinstance(type, Vector) and instr.attr.space is Space.GLOBAL):
            return None
        address, *stored = terms(builder, instr.args)
        half = type.length // 2
        halves = [join(data.parts(type.length)[start : start + half]) for data in stored for start in (0, half)]
        loaded = (_at_once if target.cpu else _under_lock)(address, halves, instr.attr)
        elements = [part.bitcast(type.element).value for word in loaded for part in word.split(half)]
        return () if stored else builder.emit(ops.CONSTRUCT, *elements, type=type)

    lower(region, (ops.LOAD, ops.STORE), expand)


def _at_once(address: Term, halves: list[Term], access: Access) -> list[Term]:
    address &= -16  # a misaligned one would crash the host

    def perform() -> list[Value]:
        if halves:
            address.store(join(halves), access)
        return [] if halves else [half.value for half in address.load(I128, access).split(2)]

    return terms(address.builder, address.builder.for_each_lane(perform))


def _under_lock(address: Term, halves: list[Term], access: Access) -> list[Term]:
    """The lock is let go in the trip that took it, so no thread waits for another of its subgroup."""
    builder, fence, free = address.builder, Fence(Scope.DEVICE, sequential=False), address.like(0, I32)
    lock, places = (launch_value(builder, LaunchValue.LOCKS) + (address >> 2 & LOCK_BYTES - 4), [address, address + 8])

    def perform() -> list[Value]:
        builder.emit(ops.FENCE, attr=fence)
        for place, half in zip(places, halves, strict=False):
            place.store(half, access)
        loaded = [] if halves else [place.load(I64, access).value for place in places]
        builder.emit(ops.FENCE, attr=fence)
        lock.store(free, Access(Space.GLOBAL, volatile=True))
        return loaded

    def attempt(*_: Term) -> list[Term]:
        taken = lock.apply(ops.CAS, free, free + 1, attr=Access(Space.GLOBAL, volatile=True)).eq(0)
        return [~taken, free, *terms(builder, builder.if_(taken.value, perform))]

    return iterate([free, *[address.like(0)] * (0 if halves else 2)], attempt)[1:]
