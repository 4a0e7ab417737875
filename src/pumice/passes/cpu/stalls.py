"""Makes each loop that may wait on global memory call the scheduler now and then.

What the loop waits for may be a block that has no thread yet, or a thread that has no core. At a `stall`, the
scheduler gives up the core, and starts more threads if the launch has stopped moving.

    loop {                                  loop i32 1 (%trips: i32) {
      %seen: i32 = load[volatile] %flag       %seen: i32 = load[volatile] %flag
      %again: bool = eq %seen, i32 0    =>    %again: bool = eq %seen, i32 0
      yield %again                            if (%again, and %trips is a multiple of 32) { stall }
    }                                         yield %again, (%trips + 1)
                                            }
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import FALSE, TRUE, Instr, Value, const
from pumice.ir.program import Program
from pumice.ir.terms import Term
from pumice.ir.types import I32, Space
from pumice.passes import compiler_pass
from pumice.passes.threads.global_waits import globally_waiting_loops

# A look-back scan or a probe of a hash table nearly always ends within this many trips, and so never calls.
_TRIPS_PER_STALL = 32
# After this many trips the thread may sleep. A barrier across the grid takes fewer, unless a block is late.
_TRIPS_BEFORE_SLEEP = 32 * _TRIPS_PER_STALL
# A loop that stores to global memory may be working through a queue of tasks. It calls less often, and never sleeps.
_TRIPS_PER_STALL_IF_WORKING = 1024


@compiler_pass(takes=Form.PLACED)
def add_stalls(program: Program) -> bool:
    loops = globally_waiting_loops(program)
    for loop in loops:
        _add_stall(loop)
    return bool(loops)


def _add_stall(loop: Instr) -> None:
    (body,) = loop.regions
    is_working = any(instr.op is ops.STORE and instr.attr.space is Space.GLOBAL for instr in body.walk())
    period = _TRIPS_PER_STALL_IF_WORKING if is_working else _TRIPS_PER_STALL
    builder = Builder(body)
    builder.location = loop.location
    trips = Term(builder, Value(I32))

    def stall(may_sleep: Value) -> list[Value]:
        builder.emit(ops.STALL, may_sleep)
        return []

    with builder.when((Term(builder, loop.selector) & (trips & period - 1).eq(0)).value):
        if is_working:
            stall(FALSE)
        else:
            # The operand must be the same for the whole warp, and the count of trips may differ by lane.
            builder.if_((trips < _TRIPS_BEFORE_SLEEP).value, lambda: stall(FALSE), lambda: stall(TRUE))
    body.yields.insert(1 + len(body.params), (trips + 1).value)
    body.params = [*body.params, trips.value]
    loop.args = [*loop.args, const(I32, 1)]
