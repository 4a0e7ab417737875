"""Keeps a volatile global access of 16 bytes in one piece, so that no thread sees half of another's store.

PTX promises that only for each element. GPUs do it for the whole vector, and CUB's scans rely on that to pass a value
together with its flag. The CPU has an aligned access of 128 bits, which each lane performs in turn:

    store[global, volatile] %p, %vector    =>    if (each_lane) { store[global, volatile] %p, %bits } { }

Vulkan has no such access, so there the two halves are moved under a lock that the address selects from a table. A
device with no 64-bit atomics moves a volatile value of 8 bytes that way too.
"""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.attributes import Access
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import Term, join, terms
from pumice.ir.types import I64, I128, Space, Vector
from pumice.library.atomics import load_words, store_words, under_lock
from pumice.passes import compiler_pass


@compiler_pass(takes=Form.PLACED)
def lower_wide_volatiles(program: Program) -> None:
    target = program.target
    # Each of these stores the halves that it is given. If it is given none, it loads and returns `count` of them.
    access_halves = _access_at_once if target.cpu else _access_under_lock

    def expand(builder: Builder, instr: Instr) -> Replacement:
        type = accessed_type(instr)
        if not (instr.attr.volatile and instr.attr.space is Space.GLOBAL):
            return None
        address = Term(builder, instr.args[0])
        if not isinstance(type, Vector):
            if type.size != I64.size or target.has_wide_atomics(Space.GLOBAL):
                return None
            stored = terms(builder, instr.args[1:])
            return [half.bitcast(type).value for half in _access_under_lock(address, stored, instr.attr, count=1)]
        half_length = type.length // 2
        if instr.op is ops.STORE:
            parts = Term(builder, instr.args[1]).parts(type.length)
            access_halves(address, [join(parts[:half_length]), join(parts[half_length:])], instr.attr, count=2)
            return ()
        halves = access_halves(address, [], instr.attr, count=2)
        elements = [part.bitcast(type.element).value for half in halves for part in half.split(half_length)]
        return builder.emit(ops.CONSTRUCT, *elements, type=type)

    lower(program.region, (ops.LOAD, ops.STORE), expand)


def _access_at_once(address: Term, stored: Sequence[Term], access: Access, count: int) -> list[Term]:
    builder = address.builder
    # The processor's instruction would crash the host at a misaligned address.
    aligned = address & -I128.size

    def perform() -> list[Value]:
        if stored:
            aligned.store(join(stored), access)
            return []
        return [half.value for half in aligned.load(I128, access).split(count)]

    return terms(builder, builder.for_each_lane(perform))


def _access_under_lock(address: Term, stored: Sequence[Term], access: Access, count: int) -> list[Term]:
    places = [address + index * I64.size for index in range(count)]

    def move() -> list[Term]:
        if not stored:
            return [join(load_words(place, I64, access)) for place in places]
        for place, half in zip(places, stored, strict=True):
            store_words(place, half, access)
        return []

    return under_lock(address, move)
