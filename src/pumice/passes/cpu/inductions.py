"""Splits each induction variable that varies by lane into its start, plus an offset that the whole warp shares.

    loop %lane (%i: i32) {                  loop i32 0 (%offset: i32) {
      ...                           =>        %moved: i32 = add %offset, %step
      %next: i32 = add %i, %step              %i: i32 = add %lane, %offset
      yield %again, %next                     ...
    }                                         yield %again, %moved
                                            }

The loop then carries a scalar in place of a vector. More importantly, an address made from `%i` is now plainly the
lane plus a uniform value, so `plan_accesses` can make a vector access of it with no test at run time.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import per_lane_instrs
from pumice.ir.nodes import Instr, Region, Value, const
from pumice.ir.program import Program
from pumice.ir.rewrite import substitute
from pumice.ir.terms import Term
from pumice.passes import compiler_pass
from pumice.passes.analysis.linear_forms import LinearForms
from pumice.passes.analysis.loops import Inductions
from pumice.passes.analysis.uniformity import Level, Uniformity


@compiler_pass(takes=Form.PLACED)
def split_inductions(program: Program) -> bool:
    region = program.region
    run_per_lane = per_lane_instrs(region)
    loops = [instr for instr in region.walk() if instr.op is ops.LOOP and instr not in run_per_lane]
    if not loops:
        return False
    uniformity = Uniformity(region)
    forms = LinearForms(region)
    replacements: dict[Value, Value] = {}
    for loop in loops:
        replacements |= _split_in(loop, Inductions(loop, forms), uniformity)
    if not replacements:
        return False
    substitute(region, replacements)
    return True


def _split_in(loop: Instr, inductions: Inductions, uniformity: Uniformity) -> dict[Value, Value]:
    """Makes a loop carry the offsets. Returns the sum that stands for each parameter that has gone."""
    (body,) = loop.regions
    header = Region()
    builder = Builder(header)
    sums = {}
    for param, step in inductions.steps.items():
        if uniformity[param] <= Level.WARP or uniformity.widest(list(step.terms)) > Level.WARP:
            continue
        index = body.params.index(param)
        start = Term(builder, loop.args[index])
        offset = Term(builder, Value(param.type))
        loop.args[index] = const(param.type, 0)
        body.params[index] = offset.value
        body.yields[1 + index] = (offset + step.build(builder, param.type)).value
        sums[param] = (start + offset).value
    body.body = header.body + body.body
    return sums
