"""Loads, stores and copies of LLVM's values, as accesses that are aligned to their size."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pumice.errors import UnsupportedError
from pumice.frontends.air.arithmetic import narrowed, pointer_bits, pointer_from, widened
from pumice.frontends.air.types import Type
from pumice.ir.attributes import Access
from pumice.ir.nodes import Undef
from pumice.ir.terms import Term, iterate, join
from pumice.ir.types import BOOL, I32, Space, integer

_UNROLLED = 64  # the most pieces of a copy that are spelt out, so that its objects can become registers


def _pieces(leaf: Type, offset: int, alignment: int) -> tuple[int, range]:
    """The size of each access that a scalar takes, and their offsets."""
    size = (leaf.number + 7) // 8 if leaf.kind == "int" else leaf.size
    common = size | offset | alignment
    return common & -common, range(offset, offset + size, common & -common)


def _leaves(type: Type) -> Sequence[tuple[int, Type]]:
    if type.kind == "vector" and type.scalar.kind == "int" and type.scalar.number != 8 * type.scalar.size:
        raise UnsupportedError(f"a vector of i{type.scalar.number} in memory is not supported")
    return type.leaves


def load(address: Term, access: Access, type: Type, alignment: int) -> list[Term]:
    values = []
    for offset, leaf in _leaves(type):
        size, offsets = _pieces(leaf, offset, alignment or type.alignment)
        if leaf.kind not in ("int", "pointer") and len(offsets) == 1:
            values.append((address + offset).load(leaf.ir, access))
            continue
        parts = [(address + at).load(integer(8 * size), access) for at in offsets]
        bits = join(parts + [parts[0].like(0)] * (leaf.size // size - len(parts)))
        if leaf.kind == "pointer":
            values.append(pointer_from(bits, leaf))
        else:
            values.append(narrowed(bits, leaf) if leaf.kind == "int" else bits.bitcast(leaf.ir))
    return values


def store(address: Term, access: Access, type: Type, alignment: int, values: Sequence[Term]) -> None:
    for (offset, leaf), value in zip(_leaves(type), values, strict=True):
        if isinstance(value.value, Undef):
            continue
        size, offsets = _pieces(leaf, offset, alignment or type.alignment)
        bits = pointer_bits(value) if leaf.kind == "pointer" else widened(value, leaf) if value.type is BOOL else value
        for at, part in zip(offsets, bits.split(leaf.size // size) if size < leaf.size else [bits], strict=False):
            (address + at).store(part, access)


def fill(target: Term, space: Space, length: Term, alignment: int, source: Callable[[Term, int], Term]) -> None:
    """`source` gives the integer of a size that goes at an offset."""
    common = (1 if length.known is None else length.known) | alignment | 4
    size, length = common & -common, length.resize(I32)

    def put(offset: Term) -> list[Term]:
        (target + offset.resize(target.type)).store(source(offset, size), Access(space))
        return [offset + size < length, offset + size]

    if length.known is not None and length.known <= _UNROLLED * size:
        for offset in range(0, length.known, size):
            put(length.like(offset))
    else:
        with target.builder.when(length.ne(0).value):
            iterate([length.like(0)], put)
