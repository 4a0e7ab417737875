"""Makes each loop that may never end watch whether the launch has been stopped, by Ctrl-C or by another block's fault.

    loop {                          loop {
      ...                             ...
      yield %again          =>        %stopped: i32 = stopped
    }                                 %running: bool = eq %stopped, i32 0
                                      %both: bool = and %again, %running
                                      yield %both
                                    }
                                    %cause: i32 = stopped
                                    ... and `stop %cause`, unless that is 0

The test joins the loop's own condition, so that the loop's body stays in one piece.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import is_per_lane
from pumice.ir.nodes import Instr, Region
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter
from pumice.ir.terms import Term, query
from pumice.passes import compiler_pass
from pumice.passes.analysis.loops import trip_count

# A loop that is known to end within this many trips goes without the test. Counting trips costs compile time.
_MOST_UNWATCHED_TRIPS = 256


@compiler_pass(takes=Form.LOCKSTEP)
def add_stop_points(program: Program) -> bool:
    loops = _possibly_endless_loops(program.region)
    if not loops:
        return False
    program.plan.may_run_long = True
    _StopPointAdder(loops).run(program.region)
    return True


def _possibly_endless_loops(region: Region) -> set[Instr]:
    instrs = region.walk()
    # A loop that each lane runs by itself steps through memory, so it ends where memory does at the latest.
    run_per_lane = {inner for instr in instrs if is_per_lane(instr) for inner in instr.regions[0].body}
    loops = (instr for instr in instrs if instr.op is ops.LOOP and instr not in run_per_lane)
    return {loop for loop in loops if trip_count(loop, _MOST_UNWATCHED_TRIPS) is None}


class _StopPointAdder(Rewriter):
    wanted = frozenset({ops.LOOP})

    def __init__(self, loops: set[Instr]) -> None:
        super().__init__()
        self.loops = loops

    def rewrite(self, instr: Instr) -> Replacement:
        if instr not in self.loops:
            return None
        (body,) = instr.regions
        self.run(body)
        inside = Builder(body)
        is_running = query(inside, ops.STOPPED).eq(0)
        body.yields[0] = (Term(inside, instr.selector) & is_running).value
        self.builder.body.append(instr)

        cause = query(self.builder, ops.STOPPED)
        with self.builder.unless(cause.eq(0).apply(ops.EXPECT).value):
            cause.apply(ops.STOP)
        return instr.results
