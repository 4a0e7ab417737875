"""Replaces variables with SSA values: a branch yields what it assigns, and a loop carries it.

    set[@x] i32 1
    if %c {                          %x: i32 = if %c {
      set[@x] %y                       yield %y
    } {                        =>    } {
    }                                  yield i32 1
    %x: i32 = get[@x]                }

The code is structured, so one walk in the order of the text is enough, and no dominance frontiers are needed. A
construct yields every variable that it assigns and that is read anywhere. `simplify` then removes the needless ones.
"""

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
        self.ever_read = {instr.attr for instr in region.walk() if instr.op is ops.GET}
        # This is each variable's value at the point that the walk has reached.
        self.values: dict[Variable, Value] = {}

    def value_of(self, variable: Variable) -> Value:
        return self.values.get(variable) or undef(variable.type)

    def rewrite(self, instr: Instr) -> Replacement:
        if instr.op is ops.GET:
            return self.value_of(instr.attr)
        if instr.op is ops.SET:
            self.values[instr.attr] = instr.args[0]
            return ()
        if not instr.regions:
            return None
        assigned = self.assigned_in(instr)
        if instr.op is ops.LOOP:
            self.carry_through_loop(instr, assigned)
        else:
            self.yield_from_arms(instr, assigned)
        instr.results = [*instr.results, *self.give_new_values(assigned)]
        self.builder.body.append(instr)
        return instr.results

    def assigned_in(self, construct: Instr) -> list[Variable]:
        variables = {instr.attr: None for instr in construct.walk() if instr.op is ops.SET}
        return [variable for variable in variables if variable in self.ever_read]

    def give_new_values(self, variables: list[Variable]) -> list[Value]:
        """Returns a new value for each variable, which the caller makes a parameter or a result."""
        values = [Value(variable.type) for variable in variables]
        self.values.update(zip(variables, values, strict=True))
        return values

    def yield_from_arms(self, branch: Instr, assigned: list[Variable]) -> None:
        on_entry = {variable: self.value_of(variable) for variable in assigned}
        for arm in branch.regions:
            self.values.update(on_entry)
            self.run(arm)
            arm.yields += map(self.value_of, assigned)

    def carry_through_loop(self, loop: Instr, assigned: list[Variable]) -> None:
        (body,) = loop.regions
        loop.args += map(self.value_of, assigned)
        params = self.give_new_values(assigned)
        self.run(body)
        at_end = [self.value_of(variable) for variable in assigned]
        body.yields = [loop.selector, *body.nexts, *at_end, *body.exits, *at_end]
        body.params += params
