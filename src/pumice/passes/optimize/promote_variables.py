"""Replaces variables with SSA values: constructs yield what they assign, and loops carry it."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import Variable
from pumice.ir.forms import SOURCES, Form
from pumice.ir.nodes import Instr, Region, Value, undef
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter
from pumice.passes import compiler_pass


@compiler_pass(takes=SOURCES, gives={Form.SHADER_SOURCE: Form.SHADER})
def promote_variables(program: Program) -> None:
    for function in program.functions():
        promote(function.region)


def promote(region: Region) -> None:
    _Promoter(region).run(region)


class _Promoter(Rewriter):
    def __init__(self, region: Region) -> None:
        super().__init__()
        self.read = {instr.attr for instr in region.walk() if instr.op is ops.GET}
        self.values: dict[Variable, Value] = {}

    def value(self, variable: Variable) -> Value:
        return self.values.get(variable) or undef(variable.type)

    def rewrite(self, instr: Instr) -> Replacement:
        if instr.op is ops.GET:
            return self.value(instr.attr)
        if instr.op is ops.SET:
            self.values[instr.attr] = instr.args[0]
            return ()
        if not instr.regions:
            return None
        assigned = list({i.attr: None for i in instr.walk() if i.op is ops.SET and i.attr in self.read})
        before = [self.value(variable) for variable in assigned]
        if instr.op is ops.LOOP:
            self.carry(instr, assigned, before)
        else:
            for arm in instr.regions:
                self.values.update(zip(assigned, before, strict=True))
                self.run(arm)
                arm.yields += map(self.value, assigned)
        kept, after = instr.results, [Value(variable.type) for variable in assigned]
        instr.results = [*kept, *after]
        self.values.update(zip(assigned, after, strict=True))
        self.builder.body.append(instr)
        return [*kept, *after]

    def carry(self, loop: Instr, assigned: list[Variable], before: list[Value]) -> None:
        (body,) = loop.regions
        params = [Value(variable.type) for variable in assigned]
        self.values.update(zip(assigned, params, strict=True))
        self.run(body)
        last = [self.value(variable) for variable in assigned]
        body.yields = [body.yields[0], *body.nexts, *last, *body.exits, *last]
        body.params += params
        loop.args += before
