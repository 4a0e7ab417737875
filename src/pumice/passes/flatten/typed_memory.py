"""Finds the address of a typed pointer, and reads and writes scalars there. It is a part of `flatten`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE, Access, Manner, Scope
from pumice.ir.builder import Builder
from pumice.ir.nodes import Undef
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import BOOL, I32, Array, Matrix, Space, Struct, Type, part_of, parts_of
from pumice.library.shading.use import leaf_types


class Place(NamedTuple):
    """`type` has a layout. `step` parts a vector's elements if they are not adjacent, as in a row-major matrix."""

    address: Term
    space: Space
    type: Type
    step: int = 0

    def part(self, index: Term | int) -> Place:
        type, index = self.type, self.address.like(index)
        if isinstance(type, Struct):
            member = type.members[index.known or 0]
            return Place(self.address + member.offset, self.space, member.type)
        if isinstance(type, Matrix):
            stride, step = (type.scalar.size, type.stride) if type.row_major else (type.stride, 0)
        else:
            stride, step = type.stride if isinstance(type, Array) else self.step or type.scalar.size, 0
        return Place(
            self.address + index.resize(self.address.type, signed=True) * stride, self.space, part_of(type, 0), step
        )

    def leaves(self) -> Iterator[Place]:
        if not (count := len(parts_of(self.type))):
            yield self
        for index in range(count):
            yield from self.part(index).leaves()

    def access(self, manner: Manner) -> Access:
        """Barriers alone keep shared memory coherent."""
        is_watched = manner.volatile or (manner.scope > 0 and self.space is Space.GLOBAL)
        return Access(self.space, is_watched and self.space is not Space.PARAM, Scope.DEVICE)

    def load(self, type: Type, manner: Manner) -> list[Term]:
        scalars = [leaf.address.load(leaf_types(leaf.type)[0], self.access(manner)) for leaf in self.leaves()]
        return [x.ne(0) if own is BOOL else x for x, own in zip(scalars, leaf_types(type), strict=True)]

    def store(self, scalars: Sequence[Term], manner: Manner) -> None:
        for leaf, x in zip(self.leaves(), scalars, strict=True):
            if not isinstance(x.value, Undef):
                leaf.address.store(x.resize(leaf_types(leaf.type)[0]), self.access(manner))

    def image(self, scalars: Sequence[Term], size: int) -> bytes:
        """Memory that holds these constants, for a place whose address is 0."""
        data = bytearray(size)
        for leaf, x in zip(self.leaves(), scalars, strict=True):
            start = leaf.address.known or 0
            data[start : start + leaf.type.size] = (x.known or 0).to_bytes(leaf.type.size, "little")
        return bytes(data)


def linear_id(builder: Builder) -> Term:
    x, y, z = (query(builder, ops.THREAD_ID, axis) for axis in range(3))
    return (z * query(builder, ops.BLOCK_SIZE, 1) + y) * query(builder, ops.BLOCK_SIZE, 0) + x


def threads(builder: Builder) -> Term:
    x, y, z = (query(builder, ops.BLOCK_SIZE, axis) for axis in range(3))
    return x * y * z


def builtin_input(builder: Builder, name: object) -> list[Term]:
    axes = {"LocalInvocationId": ops.THREAD_ID, "WorkgroupId": ops.BLOCK_ID, "NumWorkgroups": ops.GRID_SIZE}
    if name in axes:
        return [query(builder, axes[str(name)], axis) for axis in range(3)]
    if name == "GlobalInvocationId":
        starts = (query(builder, ops.BLOCK_ID, axis) * query(builder, ops.BLOCK_SIZE, axis) for axis in range(3))
        return [start + query(builder, ops.THREAD_ID, axis) for axis, start in enumerate(starts)]
    zero, lane = constant(builder, I32, 0), query(builder, ops.LANE_ID)
    own = zero.like(1) << lane
    masks = {"Eq": own, "Ge": -own, "Gt": -own << 1, "Le": own * 2 - 1, "Lt": own - 1}
    found = {
        "LocalInvocationIndex": [linear_id(builder)],
        "SubgroupSize": [zero.like(WARP_SIZE)],
        "SubgroupLocalInvocationId": [lane],
        "SubgroupId": [query(builder, ops.WARP_ID)],
        "NumSubgroups": [(threads(builder) + (WARP_SIZE - 1)) // WARP_SIZE],
        "DeviceIndex": [zero],
        **{f"Subgroup{order}Mask": [mask, zero, zero, zero] for order, mask in masks.items()},
    }.get(str(name))
    if found is None:
        raise UnsupportedError(f"the devices have no built-in {name}", builder.location)
    return found
