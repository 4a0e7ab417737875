"""Checks each access's bounds, and follows what was read from uninitialised memory until it matters.

Libraries read such memory on purpose, and drop what they get. So a value only carries the report of its read,
or zero, and that is made when the value reaches global memory, an address or a branch.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from pumice.ir import ops
from pumice.ir.abi import USABLE, WRITTEN
from pumice.ir.attributes import Access, Variable
from pumice.ir.builder import Builder
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.terms import Term, constant, terms
from pumice.ir.types import BOOL, I64, Space
from pumice.passes.checks.shadows import Shadows, in_each_byte
from pumice.passes.checks.sites import described, report

_ASSEMBLING = (ops.OR, ops.JOIN, ops.CONSTRUCT, ops.INSERT)  # one good part makes the whole worth having


def follow_uninitialised(region: Region, shadows: Shadows, accesses: set[Instr]) -> None:
    _Follower(shadows, accesses).visit(region)


class _Follower:
    def __init__(self, shadows: Shadows, accesses: set[Instr]) -> None:
        self.shadows, self.accesses, self.builder = shadows, accesses, Builder()
        self.taints: dict[Value, Term] = {}
        self.variables: dict[Value, Variable] = {}
        self.clean = constant(self.builder, I64, 0)

    def of(self, value: Value) -> Term:
        return self.taints.get(value, self.clean)

    def use(self, value: Value) -> None:
        if (taint := self.of(value)).known != 0:
            taint.eq(0).apply(ops.VERIFY, taint)

    def send(self, targets: Sequence[Value], values: Sequence[Value]) -> None:
        for target, value in zip(targets, values, strict=True):
            self.builder.set(self.variables.setdefault(target, Variable("taint", I64)), self.of(value).value)

    def receive(self, targets: Sequence[Value]) -> None:
        self.taints |= {target: Term(self.builder, self.builder.get(self.variables[target])) for target in targets}

    def visit(self, region: Region, owner: Instr | None = None) -> None:
        old, region.body = region.body, []
        with self.builder.inside(region):
            self.receive(region.params)
            for instr in old:
                self.instr(instr)
            if owner and owner.op is ops.LOOP:
                self.use(region.yields[0])
                self.send([*region.params, *owner.results], region.yields[1:])
            elif owner:
                self.send(owner.results, region.yields)

    def instr(self, instr: Instr) -> None:
        if instr.op is ops.LOOP:
            self.send(instr.regions[0].params, instr.args)
        elif instr.regions:
            self.use(instr.args[0])
        elif instr in self.accesses:
            self.access(instr)
        for nested in instr.regions:
            self.visit(nested, instr)
        self.builder.body.append(instr)
        self.receive(instr.results)
        if instr.op.pure and not self.taints.keys().isdisjoint(instr.args):
            self.taints[instr] = self.combine(instr)

    def combine(self, instr: Instr) -> Term:
        taints, operands = [*map(self.of, instr.args)], terms(self.builder, instr.args)
        if instr.op is ops.SELECT:
            return taints[0].umax(operands[0].select(taints[1], taints[2]))
        if instr.type is BOOL and instr.op in (ops.AND, ops.OR):
            a, b = (taint.eq(0) & (x if instr.op is ops.OR else ~x) for taint, x in zip(taints, operands, strict=True))
            return (a | b).select(0, taints[0].umax(taints[1]))
        if instr.op in _ASSEMBLING:
            return reduce(Term.umin, (self.of(arg) for arg in instr.args if not isinstance(arg, Const)))
        return reduce(Term.umax, taints)

    def access(self, instr: Instr) -> None:
        space, size = instr.attr.space, min(accessed_type(instr).size, 8)
        self.use(instr.args[0])
        place, shadow = self.shadows.look_up(self.builder, instr)
        if instr.op is not ops.STORE and not (instr.op is ops.LOAD and instr.attr.volatile):
            text, address = f"{described(instr)} finds uninitialised memory", Term(self.builder, instr.args[0])
            fault = report(self.shadows.plan, instr, text, address)
            self.taints[instr] = (shadow & in_each_byte(WRITTEN, size)).eq(0).select(fault, 0)
        if instr.op is ops.LOAD:
            return
        is_update = instr.op is ops.CAS or (instr.op is ops.ATOMIC and instr.attr.update != "exchange")
        for value in [*instr.args[1:] * (space is Space.GLOBAL), *[instr] * is_update]:
            self.use(value)
        if is_update and space is Space.GLOBAL:
            return  # it has just been found written, and the cores would fight over the shadow
        stored = self.clean if space is Space.GLOBAL else self.of(instr.args[-1])
        state = stored.eq(0).select(in_each_byte(USABLE | WRITTEN, size), in_each_byte(USABLE, size), shadow.type)
        for offset in range(0, accessed_type(instr).size, 8):
            (place + offset).store(state, Access(space))
