"""Has all of a block's warps read a broadcast value before any of them overwrites it.

Reductions often leave a result in shared memory, and reuse its place after a long loop with no barrier between. That is
a race, but a GPU's warps run side by side, so all have read the value long before one ends the loop. Here each warp
runs from one barrier to the next alone, so the first would always overwrite what the others have yet to read.

    barrier                                barrier
    %most: f32 = load[shared] i32 0        %most: f32 = load[shared] i32 0
    loop { ... }                     =>    barrier
    store[shared] %slot, %sum              loop { ... }
                                           store[shared] %slot, %sum
"""

from __future__ import annotations

from itertools import takewhile

from pumice.ir import ops
from pumice.ir.abi import NEAR
from pumice.ir.forms import Form
from pumice.ir.matching import barrier_holders, has_effect
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import copy_instr, substitute
from pumice.ir.types import Space
from pumice.passes import compiler_pass

# A kernel that reads more places than this is working through a tile, and not taking a reduction's results.
_MOST_BROADCASTS = 4


@compiler_pass(takes=Form.PLACED)
def read_broadcasts_first(program: Program) -> bool:
    holders = barrier_holders(program.region)
    # A load may leave a branch only if it cannot fault. That holds near the static part, whatever the dynamic size.
    room = program.plan.shared_bytes + NEAR
    moved: dict[Value, Value] = {}
    for region in (program.region, *(region for holder in holders for region in holder.regions)):
        _split_phases(region, holders, room, moved)
    if moved:
        substitute(program.region, moved)
    return bool(moved)


def _split_phases(region: Region, holders: set[Instr], room: int, moved: dict[Value, Value]) -> None:
    body = []
    for position, instr in enumerate(region.body):
        body.append(instr)
        if instr.op is not ops.BARRIER:
            continue
        following = (region.body[later] for later in range(position + 1, len(region.body)))
        if loads := _endangered_loads(list(takewhile(lambda each: each not in holders, following)), room):
            copies = [copy_instr(load, {}) for load in loads]
            moved.update(zip(loads, copies, strict=True))
            body += [*copies, copy_instr(instr, {})]
    region.body = body


def _endangered_loads(phase: list[Instr], room: int) -> list[Instr]:
    """Returns the loads from fixed places that come before all stores to shared memory, if a loop comes between."""
    start = list(takewhile(_leaves_shared_memory_alone, phase))
    early = [inner for instr in start for inner in instr.walk()]
    late = [inner for instr in phase[len(start) :] for inner in instr.walk()]
    if not any(instr.op is ops.LOOP for instr in early) or not any(_is_shared(instr, ops.STORE) for instr in late):
        return []
    loads = []
    for instr in early:
        if _is_shared(instr, ops.LOAD):
            (address,) = instr.args
            if isinstance(address, Const) and address.bits + instr.type.size <= room:
                loads.append(instr)
    return loads if len(loads) <= _MOST_BROADCASTS else []


def _is_shared(instr: Instr, op: ops.Op) -> bool:
    return instr.op is op and instr.attr.space is Space.SHARED


def _leaves_shared_memory_alone(instr: Instr) -> bool:
    """Returns whether an instruction neither writes shared memory nor could order another thread's write."""
    for inner in instr.walk():
        is_plain_store = inner.op is ops.STORE and inner.attr.space is not Space.SHARED and not inner.attr.volatile
        if has_effect(inner) and not is_plain_store and inner.op not in (ops.REQUIRE, ops.SHUFFLE):
            return False
    return True
