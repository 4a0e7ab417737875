"""Folds constants, applies `algebra`, merges equal computations and prunes control flow, in one walk."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from pumice.ir import ops
from pumice.ir.builder import Evaluator, evaluate
from pumice.ir.constants import fold
from pumice.ir.forms import STRUCTURED
from pumice.ir.matching import match, negated
from pumice.ir.nodes import FALSE, TRUE, Const, Instr, Region, Undef, Value, undef
from pumice.ir.ops import Effect, Op
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter
from pumice.ir.types import Space, Type
from pumice.passes import compiler_pass
from pumice.passes.optimize.algebra import RULES
from pumice.passes.optimize.dead_code import remove_dead_code

_SPECULATED = 8  # an `if` with no more pure instructions than this becomes selects
_RULE_DEPTH = 16


@compiler_pass(takes=STRUCTURED)
def simplify(program: Program) -> None:
    simplify_region(program.region, fold if program.is_shader else evaluate)


def simplify_region(region: Region, evaluate: Evaluator = evaluate) -> None:
    remove_dead_code(region)
    _Simplifier(evaluate).run(region)
    remove_dead_code(region)


def defined_in(region: Region) -> set[Value]:
    """The values that a region's yields can name, and what follows the region cannot."""
    return {*region.params, *(value for instr in region.body for value in instr.outputs)}


class _Simplifier(Rewriter):
    def __init__(self, evaluate: Evaluator) -> None:
        super().__init__()
        self.evaluate = evaluate
        self.computed: dict[Hashable, Value] = {}
        self.conditions: dict[Value, Value] = {}  # those of the enclosing ifs
        self.depth = 0
        self.epoch = 0  # of memory: two loads in one are the same

    def run(self, region: Region) -> None:
        outer = len(self.computed)
        super().run(region)
        while len(self.computed) > outer:
            self.computed.popitem()

    def rewrite(self, instr: Instr) -> Replacement:
        if instr.op.pure:
            return self.pure(instr)
        if instr.op is ops.LOAD and instr.attr.space is Space.PARAM and isinstance(instr.args[0], Const):
            return self.make(ops.ARGUMENT, instr.type, attr=instr.args[0].bits)
        if instr.op is ops.REQUIRE or instr.op is ops.VERIFY:
            is_new = self.computed.setdefault((instr.op, instr.args[0]), instr) is instr
            return None if is_new and instr.args[0] is not TRUE else ()
        if instr.op is ops.LOAD and not instr.attr.volatile:
            earlier = self.computed.setdefault((self.epoch, instr.type, instr.attr, *instr.args), instr)
            return None if earlier is instr else earlier
        if (
            instr.op is ops.LOOP
            or instr.op.effect is Effect.WRITES
            or instr.op is ops.LOAD
            or instr.op in ops.SYNCING_WARP_OPS
        ):
            self.epoch += 1
        if instr.op is ops.LOOP:
            return self.loop(instr)
        return self.branch(instr) if instr.regions else None

    def make(self, op: Op, type: Type, *args: Value, attr: Any = None) -> Value:
        return self.pure(Instr(op, type, list(args), attr, self.builder.location))

    def pure(self, instr: Instr) -> Value:
        op, args = instr.op, instr.args
        if op.commutes and isinstance(args[0], Const):
            args.reverse()
        key = (op, instr.type, instr.attr, *args)
        value = self.computed.get(key) or self.evaluate(op, instr.type, args, instr.attr) or self.by_rule(instr)
        if value is None:
            value = instr
            self.builder.body.append(instr)
        self.computed[key] = value
        return value

    def by_rule(self, instr: Instr) -> Value | None:
        if instr.op is ops.EXTRACT:
            return self.extract(instr)
        value = None
        if instr.op in RULES and self.depth < _RULE_DEPTH:
            self.depth += 1
            for rule in RULES[instr.op]:
                if value := rule(self.make, instr.op, instr.type, *instr.args):
                    break
            self.depth -= 1
        return value

    def extract(self, instr: Instr) -> Value | None:
        (whole,), index = instr.args, instr.attr
        while isinstance(whole, Instr) and whole.op is ops.INSERT:
            if whole.attr == index:
                return whole.args[1]
            whole = whole.args[0]
        if isinstance(whole, Undef):
            return undef(instr.type)
        if parts := match(whole, ops.CONSTRUCT) or match(whole, ops.SPLAT):
            part: Value = parts[index % len(parts)]
            return part
        if isinstance(whole, Instr) and whole.op is ops.SWIZZLE and len(whole.args) == 1:
            index, whole = whole.attr[index], whole.args[0]
        return None if whole is instr.args[0] else self.make(ops.EXTRACT, instr.type, whole, attr=index)

    def branch(self, instr: Instr) -> Sequence[Value]:
        (selector,), arms = instr.args, instr.regions
        if instr.op is ops.SWITCH:
            if isinstance(selector, Const):
                return self.splice(arms[min(selector.bits, len(arms) - 1)])
            for arm in arms:
                self.run(arm)
        else:
            if opposite := negated(selector):
                instr.args, instr.regions = [opposite], arms[::-1]
                return self.branch(instr)
            known = self.conditions.get(selector, selector)
            if isinstance(known, Const):
                return self.splice(arms[known is FALSE])
            for arm, self.conditions[selector] in zip(arms, (TRUE, FALSE), strict=True):
                self.run(arm)
            del self.conditions[selector]
            inner = arms[0].body + arms[1].body
            if (
                len(inner) <= _SPECULATED
                and all(i.op.pure for i in inner)
                and not (match(selector, ops.EXPECT) or instr.attr)
            ):
                pairs = zip(self.splice(arms[0]), self.splice(arms[1]), strict=True)
                return [self.make(ops.SELECT, a.type, selector, a, b) for a, b in pairs]
        inside = set().union(*map(defined_in, arms)) if instr.results else set()
        results = [
            self.known_result(instr, [arm.yields[index] for arm in arms], inside) or result
            for index, result in enumerate(instr.results)
        ]
        self.builder.body.append(instr)
        return results

    def known_result(self, instr: Instr, choices: list[Value], inside: set[Value]) -> Value | None:
        if not inside.isdisjoint(choices):
            return None
        if instr.op is ops.IF:
            return self.make(ops.SELECT, choices[0].type, instr.args[0], *choices)
        distinct = {choice for choice in choices if not isinstance(choice, Undef)} or {choices[0]}
        return distinct.pop() if len(distinct) == 1 else None

    def loop(self, instr: Instr) -> Sequence[Value]:
        (body,) = instr.regions
        if body.yields[0] is FALSE:
            self.replaced.update(zip(body.params, instr.args, strict=True))
            return self.splice(body)[1 + len(body.params) :]
        for param, start, following in zip(body.params, instr.args, self.current(body.nexts), strict=True):
            if following is param or following is start:
                self.replaced[param] = start
        self.run(body)
        producers = {result: i for i in body.body if i.op is ops.IF for result in i.results}
        body.yields[1 : 1 + len(body.params)] = [_when(body.yields[0], v, producers) for v in body.nexts]
        inside = defined_in(body)
        self.builder.body.append(instr)
        return [result if value in inside else value for result, value in zip(instr.results, body.exits, strict=True)]


def _when(again: Value, value: Value, producers: dict[Value, Instr]) -> Value:
    """A value that equals `value` whenever the loop goes on.

    An arm that ends the loop says nothing about the next iteration. Leaving its value out keeps the
    counter of a loop with an early exit uniform.
    """
    if again is FALSE:
        return undef(value.type)
    branch = producers.get(again)
    if branch is None or producers.get(value) is not branch:
        return value
    at, index = branch.results.index(again), branch.results.index(value)
    choices = [
        _when(arm.yields[at], arm.yields[index], {r: i for i in arm.body if i.op is ops.IF for r in i.results})
        for arm in branch.regions
    ]
    if choices == [arm.yields[index] for arm in branch.regions]:
        return value
    for arm, choice in zip(branch.regions, choices, strict=True):
        arm.yields.append(choice)
    branch.results = [*branch.results, Value(value.type)]
    return branch.results[-1]
