"""A shadow byte for each byte of memory says whether it may be used, and whether it has been written.

Global memory's shadow is the upper half of the device's range, and the host keeps it. That of shared and of
private memory follows the memory itself, and each block starts by filling it.
"""

from __future__ import annotations

from math import prod

from pumice.ir import ops
from pumice.ir.abi import USABLE, LaunchValue
from pumice.ir.attributes import Access
from pumice.ir.builder import Builder
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr
from pumice.ir.program import Program
from pumice.ir.target import Target
from pumice.ir.terms import Term, constant, iterate, launch_value, query
from pumice.ir.types import I32, I64, Space, align_up, integer
from pumice.passes.checks.sites import described, report


def in_each_byte(bits: int, size: int) -> int:
    return int.from_bytes(bytes([bits]) * size)


class Shadows:
    def __init__(self, program: Program, prologue: Builder) -> None:
        target = program.target
        self.parameter_bytes = program.signature.declared_bytes
        self.plan, self.target, self.prologue = program.plan, target, prologue
        plan, dynamic = self.plan, (target.dynamic_shared or 0) * program.plan.has_dynamic_shared
        self.sizes = {Space.SHARED: plan.shared_bytes + dynamic, Space.PRIVATE: plan.private_bytes}
        self.taken = plan.shared_bytes + (target.dynamic_shared or 0)
        self.starts = {Space.SHARED: self.reserve(self.sizes[Space.SHARED]), Space.PRIVATE: plan.private_bytes}
        plan.private_bytes *= 2
        self.fill(Space.PRIVATE, plan.private_bytes // 2, plan.private_bytes, 0)
        for space, start, size in plan.objects:
            size = size or dynamic
            first, whole = self.starts[space] + start, size & ~3
            self.fill(space, first, first + whole, in_each_byte(USABLE, 4))
            self.fill(space, first + whole, first + align_up(size, 4), in_each_byte(USABLE, size - whole))

    def reserve(self, size: int) -> int:
        """Zeros in shared memory."""
        start = align_up(self.taken, 64)
        if size:
            self.taken = start + align_up(size, 8)
            self.plan.shadow_bytes = self.taken - self.plan.shared_bytes - (self.target.dynamic_shared or 0)
            self.fill(Space.SHARED, start, self.taken, 0)
            self.prologue.emit(ops.BARRIER)
        return start

    def fill(self, space: Space, start: int, end: int, word: int) -> None:
        builder, is_shared = self.prologue, space is Space.SHARED

        def step(offset: Term) -> list[Term]:
            address = offset + thread_number(builder, self.target) * 4 if is_shared else offset
            with builder.when((address < end).value):
                address.store(address.like(word), Access(space))
            following = offset + 4 * (prod(self.target.block or ()) if is_shared else 1)
            return [following < end, following]

        if start < end:
            iterate([constant(builder, I32, start)], step)

    def look_up(self, builder: Builder, access: Instr) -> tuple[Term, Term]:
        """Checks that an access is in bounds. Returns its shadow's address, and its shadow."""
        space, address, size = access.attr.space, Term(builder, access.args[0]), accessed_type(access).size
        fault = report(self.plan, access, f"{described(access)} is out of bounds", address)
        if space is Space.GLOBAL:
            half = launch_value(builder, LaunchValue.MEMORY_SIZE) >> 1
            (address - launch_value(builder, LaunchValue.MEMORY_START) < half).apply(ops.VERIFY, fault)
            place = address + half
        else:
            limit = self.sizes.get(space, self.parameter_bytes)
            (address < max(limit - size + 1, 0)).apply(ops.VERIFY, fault)
            place = address + self.starts.get(space, 0)
        if space is Space.PARAM:
            return place, address.like(-1, I64)
        shadow, usable = place.load(integer(8 * min(size, 8)), Access(space)), in_each_byte(USABLE, min(size, 8))
        (shadow & usable).eq(usable).apply(ops.VERIFY, fault)
        return place, shadow


def thread_number(builder: Builder, target: Target) -> Term:
    return query(builder, ops.WARP_ID) * target.lanes + query(builder, ops.LANE_ID)
