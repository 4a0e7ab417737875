"""Builds the tests that keep a kernel's accesses inside the device's memory, so that none can harm the process.

Every range of memory has `MARGIN` accessible bytes on either side, which is four times `NEAR`. So the tests need not be
exact: a whole row or pattern needs only one, and accesses that differ by a small constant can share theirs.
Finding every stray access is the checker's job.

Attached ranges have no margins. A kernel that is compiled for them searches their table, with an access's exact
bytes, when the test of the device's own memory has failed.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.abi import NEAR, LaunchValue
from pumice.ir.attributes import Fault
from pumice.ir.builder import Builder
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import TRUE, Instr, Value
from pumice.ir.program import Program
from pumice.ir.terms import Term, constant, launch_value
from pumice.ir.types import I32, Space
from pumice.passes.analysis.linear_forms import LinearForms
from pumice.passes.analysis.ranges import Ranges
from pumice.passes.memory.attached_ranges import is_attached

_FAULTS = {
    Space.GLOBAL: Fault.GLOBAL_ACCESS,
    Space.SLATE: Fault.GLOBAL_ACCESS,
    Space.SHARED: Fault.SHARED_ACCESS,
    Space.PRIVATE: Fault.PRIVATE_ACCESS,
    Space.PARAM: Fault.PRIVATE_ACCESS,
}
# The runtime says where these spaces start, and how large they are.
_STARTS = {Space.GLOBAL: LaunchValue.MEMORY_START, Space.SLATE: LaunchValue.SLATE}
_SIZES = {Space.GLOBAL: LaunchValue.MEMORY_SIZE, Space.SLATE: LaunchValue.SLATE_SIZE}


class Bounds:
    def __init__(self, program: Program, forms: LinearForms, builder: Builder) -> None:
        plan = program.plan
        target = program.target
        self.builder = builder
        self.forms = forms
        self.plan = plan
        self.target = target
        self.ranges = Ranges(program.region, forms, target)
        self.sizes = {
            Space.SHARED: plan.shared_room(target) + plan.shadow_bytes,
            Space.PRIVATE: plan.private_bytes * target.lanes * target.warps,
            Space.PARAM: program.signature.declared_bytes,
        }
        # The checker has exact tests of its own, and keeps its shadows beyond the largest size.
        self.launch_sizes_shared = plan.has_dynamic_shared and target.dynamic_shared is None and not target.check

    def start(self, space: Space) -> Term:
        if space in _STARTS:
            return launch_value(self.builder, _STARTS[space])
        return constant(self.builder, I32, 0)

    def size(self, space: Space) -> Term:
        if space in _SIZES:
            return launch_value(self.builder, _SIZES[space])
        if space is Space.SHARED and self.launch_sizes_shared:
            return launch_value(self.builder, LaunchValue.DYNAMIC_SHARED).resize(I32) + self.plan.shared_bytes
        return constant(self.builder, I32, self.sizes[space])

    def is_proven(self, address: Value, space: Space) -> bool:
        """Returns whether the address of every lane, active or not, is known to be in the range or near it."""
        if space in _SIZES or space is Space.PARAM:
            return False
        low, high = self.ranges[address]
        if low < -NEAR or high >= self.sizes[space] + NEAR:
            return False
        if space is Space.SHARED and self.launch_sizes_shared:
            return self.assume_dynamic_shared(high + 1 - NEAR - self.plan.shared_bytes)
        return True

    def assume_dynamic_shared(self, size: int) -> bool:
        """Makes the code serve only launches with this much dynamic shared memory, if the target allows that."""
        if size > 0 and self.target.any_dynamic_shared:
            return False
        self.plan.least_dynamic_shared = max(self.plan.least_dynamic_shared, size)
        return True

    def require(self, is_inside: Term, space: Space) -> None:
        """Makes the launch fail unless a condition holds in each active lane."""
        is_inside.apply(ops.REQUIRE, attr=_FAULTS[space])

    def may_be_attached(self, access: Instr) -> bool:
        return self.target.attached_ranges and access.attr.space is Space.GLOBAL

    def is_inside(self, access: Instr, address: Term) -> Term:
        """Builds the test of each lane's address. The first fields of a record may be unwanted, and lie outside."""
        space = access.attr.space
        type = accessed_type(access)
        slack = type.size - type.scalar.size
        return address - (self.start(space) - slack) < self.size(space) + slack

    def check_lanes(self, access: Instr, address: Term, is_per_lane: bool = False) -> None:
        space = access.attr.space
        if self.is_proven(address.value, space):
            return
        is_inside = self.is_inside(access, address)
        if self.may_be_attached(access):
            is_inside = self.or_attached(is_inside, access, address, accessed_type(access).size, is_per_lane)
        self.require(is_inside, space)

    def or_attached(self, is_inside: Term, access: Instr, first: Term, size: int, is_per_lane: bool = False) -> Term:
        """Extends a test to the attached ranges. The whole warp searches them, unless each lane is running alone."""
        needs_no_search = is_inside if is_per_lane else ~(~is_inside).apply(ops.ANY_LANE)
        return needs_no_search.apply(ops.EXPECT).choose(
            lambda: Term(self.builder, TRUE), lambda: is_inside | is_attached(access, first, size)
        )

    def row_is_reachable(self, access: Instr, address: Value, base: Term, stride: int) -> Term:
        """Builds the test that every byte which a row may touch is accessible, whichever of its lanes are active."""
        is_inside = self.row_is_inside(address, base, access.attr.space)
        if not self.may_be_attached(access):
            return is_inside
        size = accessed_type(access).size
        if stride == 0:
            return self.or_attached(is_inside, access, base, size)
        # A row that is not dense is read in whole vectors, which include the gaps.
        reach = stride * self.target.columns
        slack = 0 if stride == size else self.target.processor.vector_bytes + size
        return self.or_attached(is_inside, access, base + (min(reach, 0) - slack), abs(reach) + 2 * slack)

    def check_pattern(self, address: Value, base: Term, offsets: tuple[int, ...], space: Space) -> None:
        """The lowest offset is rounded down so that patterns share tests. Each lane is within 2 * NEAR above that."""
        if not self.is_proven(address, space):
            lowest = base + min(offsets) // NEAR * NEAR
            self.require(lowest - (self.start(space) - 2 * NEAR) < self.size(space) + 2 * NEAR, space)

    def row_is_inside(self, address: Value, base: Term, space: Space) -> Term:
        """Builds the test of a row. It leaves out a small constant term, so that neighbouring rows' tests are equal."""
        half = NEAR // 2
        small_term = (self.forms[address].constant + half) % NEAR - half
        return base - small_term - (self.start(space) - NEAR) < self.size(space) + 2 * NEAR
