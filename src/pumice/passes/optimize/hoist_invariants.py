"""Moves pure instructions out of the loops that do not change their operands."""

from __future__ import annotations

from collections.abc import Callable

from pumice.ir import ops
from pumice.ir.forms import Form
from pumice.ir.matching import has_effect, match
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.ops import Effect
from pumice.ir.program import Program
from pumice.ir.types import Space
from pumice.passes import compiler_pass

_REGISTER_BYTES = 20 * 64
_LONGEST = 5000  # what came out of a longer loop would only be spilled, and slow the register allocator


@compiler_pass(takes=Form.CPU)
def hoist_invariants(program: Program) -> None:
    region = program.region
    _Hoister(_shared_vectors).visit(region, [])


@compiler_pass(takes=Form.GENERIC)
def hoist_unchanged_loads(program: Program) -> None:
    """Only for shaders: CUDA code is known to poll with plain loads."""
    region = program.region
    _Hoister(_unchanged).visit(region, [])


def hoist_from(region: Region, before: list[Instr]) -> None:
    """As if the region were the body of a loop that is about to follow `before`."""
    _Hoister(lambda body: set()).visit(region, [before])


class _Hoister:
    """`steady` gives the loads that may move out of a loop."""

    def __init__(self, steady: Callable[[Region], set[Instr]]) -> None:
        self.steady = steady
        self.depths: dict[Value, int] = {}

    def visit(self, region: Region, preheaders: list[list[Instr]], floor: int = 0) -> None:
        """`preheaders` holds, for each enclosing loop, the list that it is about to join."""
        depth, depths = len(preheaders), self.depths
        depths.update(dict.fromkeys(region.params, depth))
        steady = self.steady(region) if region.params else set()
        old, region.body = region.body, []
        for instr in old:
            if instr.op.pure or instr in steady:
                needed = max([floor, (depth - 1) * (instr in steady), *(depths.get(arg, 0) for arg in instr.args)])
                depths[instr] = needed
                (preheaders[needed] if needed < depth else region.body).append(instr)
                continue
            if instr.op is ops.LOOP:
                is_long = len(instr.regions[0].walk()) > _LONGEST
                self.visit(instr.regions[0], [*preheaders, region.body], depth + 1 if is_long else floor)
            else:
                for index, arm in enumerate(instr.regions):
                    rare = index == 1 and match(instr.args[0], ops.EXPECT)
                    self.visit(arm, preheaders, depth if rare else floor)
            depths.update(dict.fromkeys(instr.outputs, depth))
            region.body.append(instr)


def _shared_vectors(body: Region) -> set[Instr]:
    """A loop's vectors from shared memory, if it leaves that alone and the registers can hold them."""
    shared = [i for i in body.walk() if getattr(i.attr, "space", None) is Space.SHARED]
    fixed = [i for i in body.body if i.op is ops.LOAD and i.attr.space is Space.SHARED and isinstance(i.args[0], Const)]
    is_steady = all(instr.op.effect is Effect.READS for instr in shared)
    return set(fixed) if is_steady and sum(max(instr.type.size, 64) for instr in fixed) <= _REGISTER_BYTES else set()


def _unchanged(body: Region) -> set[Instr]:
    return set() if any(map(has_effect, body.walk())) else {instr for instr in body.body if instr.op is ops.LOAD}
