"""Loads, stores and copies of LLVM's values, as accesses that are aligned to their size."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pumice.errors import UnsupportedError
from pumice.frontends.air.arithmetic import narrowed, pointer_bits, pointer_from, widened
from pumice.frontends.air.types import Type
from pumice.ir.attributes import Access
from pumice.ir.nodes import Undef
from pumice.ir.terms import Term, iterate, join
from pumice.ir.types import BOOL, I32, integer, lowest_set_bit

_UNROLLED = 64  # A copy of up to this many pieces is spelt out, so that its objects can become registers.
_LARGEST_PIECE = 4


def _pieces(leaf: Type, offset: int, alignment: int) -> tuple[int, range]:
    """Cuts a scalar into the largest accesses that are known to be aligned. Returns their size and their offsets."""
    size = (leaf.number + 7) // 8 if leaf.kind == "int" else leaf.size
    piece = lowest_set_bit(size | offset | alignment)
    return piece, range(offset, offset + size, piece)


def _leaves(type: Type) -> Sequence[tuple[int, Type]]:
    if type.kind == "vector" and type.scalar.has_odd_width:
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
        # An integer of an odd width has fewer bytes in memory than the integer that holds it.
        padding = [parts[0].like(0)] * (leaf.size // size - len(parts))
        bits = join(parts + padding)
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
        if leaf.kind == "pointer":
            value = pointer_bits(value)
        elif value.type is BOOL:
            value = widened(value, leaf)
        parts = value.split(leaf.size // size) if size < leaf.size else [value]
        for at, part in zip(offsets, parts, strict=False):
            (address + at).store(part, access)


def fill(target: Term, access: Access, length: Term, alignment: int, source: Callable[[Term, int], Term]) -> None:
    """Stores `length` bytes, piece by piece. `source` takes a piece's offset and size, and gives its bits."""
    size = 1 if length.known is None else lowest_set_bit(length.known | alignment | _LARGEST_PIECE)
    length = length.resize(I32)

    def put(offset: Term) -> list[Term]:
        (target + offset.resize(target.type)).store(source(offset, size), access)
        return [offset + size < length, offset + size]

    if length.known is not None and length.known <= _UNROLLED * size:
        for offset in range(0, length.known, size):
            put(length.like(offset))
    else:
        with target.builder.when(length.ne(0).value):
            iterate([length.like(0)], put)
