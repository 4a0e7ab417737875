"""Has each loop that may never end look whether the launch was stopped, by Ctrl-C or by a fault in another block."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import is_per_lane
from pumice.ir.nodes import Instr
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter
from pumice.ir.terms import Term, query
from pumice.passes import compiler_pass
from pumice.passes.analysis.loops import trip_count

_SHORT = 256


@compiler_pass(takes=Form.LOCKSTEP)
def add_stop_points(program: Program) -> None:
    # These step through memory, so they end with it at the latest.
    walks = {inner for instr in program.region.walk() if is_per_lane(instr) for inner in instr.regions[0].body}

    class Adder(Rewriter):
        def rewrite(self, instr: Instr) -> Replacement:
            if instr.op is not ops.LOOP or instr in walks or trip_count(instr, _SHORT):
                return None
            (body,), program.plan.may_run_long = instr.regions, True
            self.run(body)
            # The test joins the loop's own, so that its body stays in one piece.
            inside = Builder(body)
            body.yields[0] = (Term(inside, body.yields[0]) & query(inside, ops.STOPPED).eq(0)).value
            self.builder.body.append(instr)
            cause = query(self.builder, ops.STOPPED)
            with self.builder.unless(cause.eq(0).apply(ops.EXPECT).value):
                cause.apply(ops.STOP)
            return instr.results

    Adder().run(program.region)
