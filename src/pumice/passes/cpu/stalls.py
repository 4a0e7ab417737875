"""Makes each loop that may wait on global memory call the scheduler, once the block has spun for a while.

What the loop waits for may be a block that has no thread yet, or a thread that has no core. The scheduler gives up the
core, and starts more threads if the launch has stopped moving.

    loop {                                            loop {
      %seen: i32 = load[global, volatile] %flag         %seen: i32 = load[global, volatile] %flag
      %again: bool = eq %seen, i32 0            =>      %again: bool = eq %seen, i32 0
      yield %again                                      spin i32 64, i32 2048
    }                                                   yield %again
                                                      }
                                                      end_spin

The block has one count of spins, which starts again whenever a thread gets out of such a loop. So a look-back scan or
a hash table, whose threads keep getting out, seldom calls. A count for each thread made a scan 40% slower, because
`state_machine` had to save it.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, const
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter
from pumice.ir.types import I32, Space
from pumice.passes import compiler_pass
from pumice.passes.threads.global_waits import globally_waiting_loops

# This many spins of a block of one warp take about as long as the call does.
_SPINS_PER_CALL = 64
# After this many calls the block may sleep. A barrier across the grid takes fewer, unless a block is late.
_CALLS_BEFORE_SLEEP = 32
# A loop that stores to global memory may be working through a queue of tasks. It calls less often, and never sleeps.
_SPINS_PER_CALL_IF_WORKING = 2048
_NEVER = (1 << 32) - 1


@compiler_pass(takes=Form.PLACED)
def add_stalls(program: Program) -> bool:
    loops = globally_waiting_loops(program)
    for loop in loops:
        _count_spins(loop, program.target.warps)
    # A thread that gets out of an inner loop, such as a lock's, may still be waiting in the outer one.
    nested = {inner for loop in loops for inner in loop.regions[0].walk()}
    _SpinEnder(set(loops) - nested).run(program.region)
    return bool(loops)


def _count_spins(loop: Instr, warps: int) -> None:
    (body,) = loop.regions
    builder = Builder(body)
    builder.location = loop.location
    if any(instr.op is ops.STORE and instr.attr.space is Space.GLOBAL for instr in body.walk()):
        builder.emit(ops.SPIN, const(I32, _SPINS_PER_CALL_IF_WORKING), const(I32, _NEVER))
    else:
        # Each spin is a round of all the block's warps, so a larger block spins more slowly.
        period = max(_SPINS_PER_CALL // warps, 1)
        builder.emit(ops.SPIN, const(I32, period), const(I32, period * _CALLS_BEFORE_SLEEP))


class _SpinEnder(Rewriter):
    wanted = frozenset({ops.LOOP})

    def __init__(self, loops: set[Instr]) -> None:
        super().__init__()
        self.loops = loops

    def rewrite(self, instr: Instr) -> Replacement:
        if instr not in self.loops:
            return None
        self.run(instr.regions[0])
        self.builder.body.append(instr)
        self.builder.emit(ops.END_SPIN)
        return instr.results
