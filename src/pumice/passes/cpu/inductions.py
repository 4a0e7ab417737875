"""Splits a loop's varying counters and pointers into their start, plus a count that the warp shares."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.dataflow import incoming_values
from pumice.ir.forms import Form
from pumice.ir.matching import is_per_lane
from pumice.ir.nodes import Instr, Region, Undef, Value, const
from pumice.ir.program import Program
from pumice.ir.rewrite import Rewriter
from pumice.ir.terms import Term
from pumice.ir.types import I32, I64
from pumice.passes import compiler_pass
from pumice.passes.analysis.linear_forms import Linear, LinearForms
from pumice.passes.analysis.uniformity import Level, Uniformity


@compiler_pass(takes=Form.PLACED)
def split_inductions(program: Program) -> None:
    region = program.region
    scalar = {inner for instr in region.walk() if is_per_lane(instr) for inner in instr.walk()}
    loops = [instr for instr in region.walk() if instr.op is ops.LOOP and instr not in scalar]
    if not loops:
        return
    uniformity, forms, flows = Uniformity(region), LinearForms(region), incoming_values(region)
    choices = {result for instr in region.walk() if instr.op is ops.IF for result in instr.results}

    def step_of(param: Value, following: Value, inside: set[Value]) -> Linear | None:
        while following in choices:
            defined = [value for value in flows[following] if not isinstance(value, Undef)]
            if len(defined) != 1:
                return None
            (following,) = defined
        step = forms[following].plus(Linear(0, {param: 1}), -1, param.type.bits)
        return step if inside.isdisjoint(step.terms) and uniformity.widest([*step.terms]) <= Level.WARP else None

    renamer = Rewriter()
    for loop in loops:
        (body,) = loop.regions
        inside, head = _defined_within(loop), Region()
        builder = Builder(head)
        for index, (param, start) in enumerate(zip(body.params, loop.args, strict=True)):
            if param.type not in (I32, I64) or uniformity[param] <= Level.WARP:
                continue
            if step := step_of(param, body.nexts[index], inside):
                count = Term(builder, Value(param.type))
                body.params[index], loop.args[index] = count.value, const(param.type, 0)
                body.yields[1 + index] = (count + step.build(builder, param.type)).value
                renamer.replaced[param] = (Term(builder, start) + count).value
        body.body[:0] = head.body
    renamer.run(region)


def _defined_within(loop: Instr) -> set[Value]:
    instrs = list(loop.walk())
    return {*(v for i in instrs for v in i.outputs), *(p for i in instrs for r in i.regions for p in r.params)}
