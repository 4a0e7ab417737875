"""Builds the tests that keep a kernel's accesses inside the device's memory, so that none can harm the process.

Every range of memory has `MARGIN` accessible bytes on either side, which is four times `NEAR`. So the tests need not be
exact: a whole row or pattern needs only one, and accesses that differ by a small constant can share theirs.
Finding every stray access is the checker's job.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.abi import NEAR, LaunchValue
from pumice.ir.attributes import Fault
from pumice.ir.builder import Builder
from pumice.ir.nodes import Value
from pumice.ir.program import Program
from pumice.ir.terms import Term, constant, launch_value
from pumice.ir.types import I32, Space
from pumice.passes.analysis.linear_forms import LinearForms
from pumice.passes.cpu.accesses.ranges import Ranges

_FAULTS = {
    Space.GLOBAL: Fault.GLOBAL_ACCESS,
    Space.SHARED: Fault.SHARED_ACCESS,
    Space.PRIVATE: Fault.PRIVATE_ACCESS,
    Space.PARAM: Fault.PRIVATE_ACCESS,
}


class Bounds:
    def __init__(self, program: Program, forms: LinearForms, builder: Builder) -> None:
        plan = program.plan
        target = program.target
        self.builder = builder
        self.forms = forms
        self.ranges = Ranges(program.region, forms, target)
        self.sizes = {
            Space.SHARED: plan.shared_bytes + (target.dynamic_shared or 0) + plan.shadow_bytes,
            Space.PRIVATE: plan.private_bytes * target.lanes * target.warps,
            Space.PARAM: program.signature.declared_bytes,
        }

    def start(self, space: Space) -> Term:
        if space is Space.GLOBAL:
            return launch_value(self.builder, LaunchValue.MEMORY_START)
        return constant(self.builder, I32, 0)

    def size(self, space: Space) -> Term:
        if space is Space.GLOBAL:
            return launch_value(self.builder, LaunchValue.MEMORY_SIZE)
        return constant(self.builder, I32, self.sizes[space])

    def is_proven(self, address: Value, space: Space) -> bool:
        """Returns whether the address of every lane, active or not, is known to be in the range or near it."""
        if space in (Space.GLOBAL, Space.PARAM):
            return False
        low, high = self.ranges[address]
        return low >= -NEAR and high < self.sizes[space] + NEAR

    def require(self, is_inside: Term, space: Space) -> None:
        """Makes the launch fail unless a condition holds in each active lane."""
        is_inside.apply(ops.REQUIRE, attr=_FAULTS[space])

    def check_lanes(self, address: Term, space: Space) -> None:
        if not self.is_proven(address.value, space):
            self.require(address - self.start(space) < self.size(space), space)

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
