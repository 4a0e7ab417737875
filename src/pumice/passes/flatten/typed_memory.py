"""Loads and stores composites one scalar at a time, at the offsets that their types' layouts give."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pumice.ir.attributes import Access, Manner, Scope
from pumice.ir.layout import size_of
from pumice.ir.nodes import Undef
from pumice.ir.terms import Term
from pumice.ir.types import BOOL, Array, Matrix, Space, Struct, Type, part_of, parts_of
from pumice.library.shading.use import leaf_types


class Place(NamedTuple):
    """An object in memory, or a part of one. Its type has a layout, in which a bool is a 32-bit integer."""

    address: Term
    space: Space
    type: Type
    # In a column of a row-major matrix, this many bytes part the elements. It is 0 where they are adjacent.
    element_stride: int = 0

    def part(self, index: Term | int) -> Place:
        type = self.type
        index = self.address.like(index)
        if isinstance(type, Struct):
            assert index.known is not None, "a member's index is a constant"
            member = type.members[index.known]
            return Place(self.address + member.offset, self.space, member.type)

        element_stride = 0
        if isinstance(type, Matrix) and type.row_major:
            stride = type.scalar.size
            element_stride = type.stride
        elif isinstance(type, Matrix | Array):
            stride = type.stride
        else:
            stride = self.element_stride or type.scalar.size
        # The index is widened before it is scaled, so that an offset in a buffer may pass 4 GB.
        offset = index.resize(self.address.type, signed=True) * stride
        return Place(self.address + offset, self.space, part_of(type, 0), element_stride)

    def leaves(self) -> Iterator[Place]:
        """Yields the place of each scalar."""
        count = len(parts_of(self.type))
        if not count:
            yield self
        for index in range(count):
            yield from self.part(index).leaves()

    def load(self, type: Type, manner: Manner) -> list[Term]:
        """Returns the scalars of a value of `type`, which has this place's shape but may have bools."""
        access = self._access(manner)
        stored = [leaf.address.load(leaf._stored_type(), access) for leaf in self.leaves()]
        return [
            scalar.ne(0) if wanted is BOOL else scalar for scalar, wanted in zip(stored, leaf_types(type), strict=True)
        ]

    def store(self, scalars: Sequence[Term], manner: Manner) -> None:
        access = self._access(manner)
        for leaf, scalar in zip(self.leaves(), scalars, strict=True):
            if not isinstance(scalar.value, Undef):
                leaf.address.store(scalar.resize(leaf._stored_type()), access)

    def encode(self, scalars: Sequence[Term]) -> bytes:
        """Returns the bytes that storing some constants would leave. The place's address must be the constant 0."""
        data = bytearray(size_of(self.type))
        for leaf, scalar in zip(self.leaves(), scalars, strict=True):
            offset = leaf.address.known or 0
            size = leaf.type.size
            data[offset : offset + size] = (scalar.known or 0).to_bytes(size, "little")
        return bytes(data)

    def _stored_type(self) -> Type:
        """Returns the kernel's type for a scalar place: an integer has no sign there, and a reference is an address."""
        return leaf_types(self.type)[0]

    def _access(self, manner: Manner) -> Access:
        # A coherent access to a buffer must reach memory. Barriers alone keep shared memory coherent.
        is_coherent = manner.scope > 0 and self.space is Space.GLOBAL
        is_volatile = (manner.volatile or is_coherent) and self.space is not Space.PARAM
        return Access(self.space, is_volatile, Scope.DEVICE)
