"""Loop-invariant code motion: moves instructions out of the loops that do not change their operands.

    loop i32 0 (%i: i32) {                   %row: i32 = mul %y, %width
      %row: i32 = mul %y, %width       =>    loop i32 0 (%i: i32) {
      %at: i32 = add %row, %i                  %at: i32 = add %row, %i

A pure instruction cannot trap, so it may also leave the branches that guard it. A load moves out of one loop at most,
and only from the top level of that loop, where it would have run at least once.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from pumice.ir import ops
from pumice.ir.forms import Form
from pumice.ir.matching import has_effect, is_rarely_taken
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.ops import Effect
from pumice.ir.program import Program
from pumice.ir.target import CpuModel
from pumice.ir.types import Space
from pumice.passes import compiler_pass

# Hoisted loads may fill this share of the vector registers. The loop's own arithmetic needs the rest.
_SHARE_OF_REGISTERS = 5 / 8
# Nothing leaves a loop of more instructions than this. It would only be spilled, and slow the register allocator.
_LONGEST_LOOP = 5000


@compiler_pass(takes=Form.CPU)
def hoist_invariants(program: Program) -> None:
    """Also moves loads from shared memory, such as the tile that every warp of a matrix product reads."""
    _Hoister(partial(_invariant_shared_loads, program.target.processor)).visit(program.region, [])


@compiler_pass(takes=Form.GENERIC)
def hoist_unchanged_loads(program: Program) -> None:
    """Also moves the loads of loops that have no effect. This is only for shaders: CUDA code polls with plain loads."""
    _Hoister(_loads_of_read_only_loop).visit(program.region, [])


def hoist_from(region: Region, preheader: list[Instr]) -> None:
    """Moves pure instructions to the end of `preheader`, as if the region were the body of a loop that follows it."""
    _Hoister(lambda body: set()).visit(region, [preheader])


class _Hoister:
    def __init__(self, movable_loads: Callable[[Region], set[Instr]]) -> None:
        """`movable_loads` returns the loads of a loop's body whose memory that loop does not change."""
        self.movable_loads = movable_loads
        # This is the number of loops around each value's definition, once that has been moved.
        self.depths: dict[Value, int] = {}

    def visit(self, region: Region, preheaders: list[list[Instr]], least_depth: int = 0) -> None:
        """Rebuilds a region, and moves no instruction further out than `least_depth`.

        `preheaders` has, for each enclosing loop from the outermost, the instructions that come before that loop.
        """
        depth = len(preheaders)
        depths = self.depths
        depths.update(dict.fromkeys(region.params, depth))
        movable_loads = self.movable_loads(region) if region.params else set()
        instrs = region.body
        region.body = []
        destinations = [*preheaders, region.body]
        for instr in instrs:
            if instr.op.pure or instr in movable_loads:
                limit = least_depth if instr.op.pure else max(least_depth, depth - 1)
                new_depth = max([limit, *(depths.get(arg, 0) for arg in instr.args)])
                depths[instr] = new_depth
                destinations[new_depth].append(instr)
                continue
            if instr.op is ops.LOOP:
                (body,) = instr.regions
                is_long = len(body.walk()) > _LONGEST_LOOP
                self.visit(body, destinations, depth + 1 if is_long else least_depth)
            else:
                for arm in instr.regions:
                    self.visit(arm, preheaders, depth if is_rarely_taken(instr, arm) else least_depth)
            depths.update(dict.fromkeys(instr.outputs, depth))
            region.body.append(instr)


def _invariant_shared_loads(cpu: CpuModel, body: Region) -> set[Instr]:
    """Returns the loads at constant shared addresses, if the loop writes no shared memory and registers hold them."""
    accesses = (instr for instr in body.walk() if getattr(instr.attr, "space", None) is Space.SHARED)
    if any(access.op.effect is not Effect.READS for access in accesses):
        return set()
    loads = {
        instr
        for instr in body.body
        if instr.op is ops.LOAD and instr.attr.space is Space.SHARED and isinstance(instr.args[0], Const)
    }
    # Even a scalar takes a whole register, since it will be broadcast.
    registers = sum(max(load.type.size / cpu.vector_bytes, 1) for load in loads)
    return loads if registers <= cpu.vector_registers * _SHARE_OF_REGISTERS else set()


def _loads_of_read_only_loop(body: Region) -> set[Instr]:
    if any(map(has_effect, body.walk())):
        return set()
    return {instr for instr in body.body if instr.op is ops.LOAD}
