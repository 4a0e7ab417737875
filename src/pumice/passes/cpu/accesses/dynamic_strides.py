"""Finds the addresses whose step from lane to lane is decided by the kernel's arguments.

Array libraries pass strides and shapes at run time, and compute `base + index * stride` or
`base + (index / width) * pitch + index % width`. Nothing shows at compile time that such an access is dense, but most
arrays are. So it is worth a test, which costs far less than the gather or scatter that it saves.
"""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum

from pumice.ir import ops
from pumice.ir.dataflow import incoming_values
from pumice.ir.nodes import Instr, Region, Static, Value
from pumice.passes.analysis.uniformity import Level, Uniformity

# With an operand that is not a constant, these change the step by an unknown amount.
_SCALING = ops.DIVISIONS | {ops.MUL, ops.SHL, ops.LSHR, ops.ASHR, ops.AND}


class _Step(IntEnum):
    """What decides the difference between a value in one lane and in the next. A later kind overrides an earlier."""

    CODE = 0
    ARGUMENTS = 1
    DATA = 2


class DynamicStrides:
    """`value in dynamic_strides` says whether a value's step depends on what a row shares, and on no lane's data."""

    def __init__(self, region: Region, uniformity: Uniformity) -> None:
        self.uniformity = uniformity
        self.incoming = incoming_values(region)
        self.steps: dict[Value, _Step] = {}
        self.visit(region)

    def __contains__(self, value: Value) -> bool:
        return self.steps.get(value) is _Step.ARGUMENTS

    def visit(self, region: Region) -> None:
        for param in filter(self.varies, region.params):
            # A loop is expected to keep the step with which it starts.
            start, _ = self.incoming[param]
            self.steps[param] = self.combined([start])
        for instr in region.body:
            for nested in instr.regions:
                self.visit(nested)
            for result in filter(self.varies, instr.results):
                self.steps[result] = self.combined(self.incoming[result]) if instr.regions else _Step.DATA
            if self.varies(instr):
                self.steps[instr] = self.step_of(instr)

    def step_of(self, instr: Instr) -> _Step:
        if instr.op is ops.LANE_COLUMN:
            return _Step.CODE
        if instr.op in ops.CHOICES:
            return self.combined(instr.args[-2:])
        if not instr.op.evaluate:
            return _Step.DATA
        step = self.combined(instr.args)
        has_unknown_factor = any(not self.varies(arg) and not isinstance(arg, Static) for arg in instr.args)
        return max(step, _Step.ARGUMENTS) if instr.op in _SCALING and has_unknown_factor else step

    def combined(self, values: Iterable[Value]) -> _Step:
        return max(self.steps.get(value, _Step.CODE) for value in values)

    def varies(self, value: Value) -> bool:
        return self.uniformity[value] is Level.LANE
