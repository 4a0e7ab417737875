"""The general clean-up, which runs between most other passes.

One walk folds constants, applies the rules of `algebra`, merges equal computations (value numbering), prunes branches
whose outcome is known, and turns small branches into selects. Dead code is removed before and after the walk.

    %a: i32 = add %x, i32 0
    %r: i32 = if %c {
      %b: i32 = mul %a, %y                 %b: i32 = mul %x, %y
      yield %b                       =>    %r: i32 = select %c, %b, %x
    } {
      yield %x
    }

The compiler spends more time here than in any other pass, so the paths for plain instructions make few calls.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from pumice.ir import ops
from pumice.ir.builder import Evaluator, evaluate
from pumice.ir.constants import fold
from pumice.ir.forms import STRUCTURED
from pumice.ir.matching import is_op, match, negated
from pumice.ir.nodes import FALSE, TRUE, Const, Instr, Region, Undef, Value, undef
from pumice.ir.ops import Effect, Op
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter
from pumice.ir.types import I64, Space, Type
from pumice.passes import compiler_pass
from pumice.passes.optimize.algebra import RULES
from pumice.passes.optimize.dead_code import remove_dead_code

# An `if` of at most this many pure instructions becomes selects. Every thread then does the work of both arms, but the
# code needs neither a branch nor masks.
_MOST_SPECULATED = 8
# A rule's output is simplified in turn. This limit keeps a long chain of sums from exhausting Python's stack.
_DEEPEST_RULE = 16


@compiler_pass(takes=STRUCTURED)
def simplify(program: Program) -> None:
    simplify_region(program.region, fold if program.is_shader else evaluate)


def simplify_region(region: Region, evaluate: Evaluator = evaluate) -> None:
    remove_dead_code(region)
    _Simplifier(evaluate).run(region)
    remove_dead_code(region)


class _Simplifier(Rewriter):
    def __init__(self, evaluate: Evaluator) -> None:
        super().__init__()
        self.evaluate = evaluate
        # These are the computations that dominate the current point, each under its operation and operands.
        self.available: dict[Hashable, Value] = {}
        # The condition of each enclosing `if` is known to be true or false in the current arm.
        self.known_conditions: dict[Value, Value] = {}
        self.rule_depth = 0
        # This counts the points at which memory may have changed. Like loads in one version give the same value.
        self.memory_version = 0

    def run(self, region: Region) -> None:
        """Simplifies a region, and then forgets what it computed, which the code after it cannot see."""
        available = self.available
        count = len(available)
        super().run(region)
        while len(available) > count:
            available.popitem()

    def rewrite(self, instr: Instr) -> Replacement:
        op = instr.op
        if op.pure:
            return self.pure(instr)
        if op is ops.LOAD:
            return self.load(instr)
        if op is ops.REQUIRE or op is ops.VERIFY:
            return self.check(instr)
        if op is ops.LOOP:
            # From the second trip on, the loop's loads follow its own stores.
            self.memory_version += 1
            return self.loop(instr)
        if op.effect is Effect.WRITES or op in ops.SYNCING_WARP_OPS:
            self.memory_version += 1
        if op is ops.IF:
            return self.if_(instr)
        if op is ops.SWITCH:
            return self.switch(instr)
        return None

    # Plain instructions

    def make(self, op: Op, type: Type, *args: Value, attr: Any = None) -> Value:
        return self.pure(Instr(op, type, list(args), attr, self.builder.location))

    def pure(self, instr: Instr) -> Value:
        op = instr.op
        args = instr.args
        if op.commutes and isinstance(args[0], Const):
            args.reverse()
        key = (op, instr.type, instr.attr, *args)
        value = self.available.get(key)
        if value is not None:
            return value
        value = self.evaluate(op, instr.type, args, instr.attr) or self.apply_rules(instr)
        if value is None:
            value = instr
            self.builder.body.append(instr)
        self.available[key] = value
        return value

    def apply_rules(self, instr: Instr) -> Value | None:
        op = instr.op
        if op is ops.EXTRACT:
            return self.extract(instr)
        if op not in RULES or self.rule_depth >= _DEEPEST_RULE:
            return None
        value = None
        self.rule_depth += 1
        arguments = self.make, op, instr.type, *instr.args
        for rule in RULES[op]:
            value = rule(*arguments)
            if value:
                break
        self.rule_depth -= 1
        return value

    def extract(self, instr: Instr) -> Value | None:
        """Looks for a composite's part in the instructions that put the composite together."""
        (whole,) = instr.args
        index: int = instr.attr
        while isinstance(whole, Instr) and whole.op is ops.INSERT:
            if whole.attr == index:
                return whole.args[1]
            whole = whole.args[0]
        if isinstance(whole, Undef):
            return undef(instr.type)
        if parts := match(whole, ops.CONSTRUCT) or match(whole, ops.SPLAT):
            # A single operand stands for every part.
            return parts[index % len(parts)]
        if isinstance(whole, Instr) and whole.op is ops.SWIZZLE and len(whole.args) == 1:
            index = whole.attr[index]
            whole = whole.args[0]
        if whole is instr.args[0]:
            return None
        return self.make(ops.EXTRACT, instr.type, whole, attr=index)

    def load(self, instr: Instr) -> Value | None:
        (address,) = instr.args
        if instr.attr.space is Space.PARAM and isinstance(address, Const):
            return self.make(ops.ARGUMENT, instr.type, attr=address.bits)
        if instr.attr.volatile:
            # The load may have seen another thread's flag, and the loads that follow must then see its data.
            self.memory_version += 1
            return None
        earlier = self.available.setdefault((self.memory_version, instr.type, instr.attr, address), instr)
        return None if earlier is instr else earlier

    def check(self, instr: Instr) -> Replacement:
        """Drops a check that cannot fail, or that has been made already."""
        condition = instr.args[0]
        earlier = self.available.setdefault((instr.op, condition), instr)
        if condition is TRUE or earlier is not instr:
            return ()
        return None

    # Branches

    def switch(self, switch: Instr) -> Sequence[Value]:
        arms = switch.regions
        if isinstance(switch.selector, Const):
            return self.splice(arms[min(switch.selector.bits, len(arms) - 1)])
        for arm in arms:
            self.run(arm)
        return self.keep_branch(switch)

    def if_(self, branch: Instr) -> Sequence[Value]:
        (condition,) = branch.args
        then, otherwise = branch.regions
        if opposite := negated(condition):
            branch.args = [opposite]
            branch.regions = [otherwise, then]
            return self.if_(branch)
        known = self.known_conditions.get(condition, condition)
        if isinstance(known, Const):
            return self.splice(otherwise if known is FALSE else then)

        self.known_conditions[condition] = TRUE
        self.run(then)
        self.known_conditions[condition] = FALSE
        self.run(otherwise)
        del self.known_conditions[condition]

        if not _is_worth_speculating(branch):
            return self.keep_branch(branch)
        pairs = zip(self.splice(then), self.splice(otherwise), strict=True)
        return [self.make(ops.SELECT, first.type, condition, first, second) for first, second in pairs]

    def keep_branch(self, branch: Instr) -> Sequence[Value]:
        """Emits a branch whose arms have been simplified, and returns the values that stand for its results."""
        results = list(branch.results)
        if results:
            inside = set().union(*map(_top_level_values, branch.regions))
            for index, result in enumerate(branch.results):
                choices = [arm.yields[index] for arm in branch.regions]
                if inside.isdisjoint(choices):
                    results[index] = self.choose_outside(branch, choices) or result
        self.builder.body.append(branch)
        return results

    def choose_outside(self, branch: Instr, choices: list[Value]) -> Value | None:
        """Returns a result without running the branch, given that all its choices exist before the branch."""
        if branch.op is ops.IF:
            return self.make(ops.SELECT, choices[0].type, branch.selector, *choices)
        defined = {choice for choice in choices if not isinstance(choice, Undef)}
        if len(defined) > 1:
            return None
        return defined.pop() if defined else choices[0]

    # Loops

    def loop(self, loop: Instr) -> Sequence[Value]:
        (body,) = loop.regions
        if loop.selector is FALSE:
            self.replaced.update(zip(body.params, loop.args, strict=True))
            self.feed(body.body)
            return self.current(body.exits)

        for param, start, following in zip(body.params, loop.args, self.current(body.nexts), strict=True):
            if following is param or following is start:
                self.replaced[param] = start
        self.run(body)
        branches = _branches_by_result(body)
        nexts = [_when_continuing(loop.selector, value, branches) for value in body.nexts]
        body.yields = [loop.selector, *nexts, *body.exits]
        self.builder.body.append(loop)

        inside = _top_level_values(body)
        return [result if value in inside else value for result, value in zip(loop.results, body.exits, strict=True)]


def _is_worth_speculating(branch: Instr) -> bool:
    then, otherwise = branch.regions
    instrs = then.body + otherwise.body
    if len(instrs) > _MOST_SPECULATED or not all(map(_is_cheap, instrs)):
        return False
    # A hint from the source, or an arm that is known to be rare, asks for a real branch.
    return not branch.attr and not is_op(branch.selector, ops.EXPECT)


def _is_cheap(instr: Instr) -> bool:
    """Compilers put a branch around each division of 64 bits, so that small operands can take one of 32."""
    is_long_division = instr.op in ops.DIVISIONS and instr.type is I64 and not isinstance(instr.args[1], Const)
    return instr.op.pure and not is_long_division


def _top_level_values(region: Region) -> set[Value]:
    """Returns the values that a region's yields can name, but that the code after the region cannot."""
    values = {*region.params, *region.body}
    for instr in region.body:
        if instr.results:
            values.update(instr.results)
    return values


def _branches_by_result(region: Region) -> dict[Value, Instr]:
    return {result: instr for instr in region.body if instr.op is ops.IF for result in instr.results}


def _when_continuing(again: Value, value: Value, branches: dict[Value, Instr]) -> Value:
    """Returns a value that equals `value` whenever the loop's condition `again` holds, and may be undefined otherwise.

    An arm that ends the loop says nothing about the next trip. With its value left out, the counter of a loop that has
    an early exit is still seen to be the same in all the threads that go on.
    """
    if again is FALSE:
        return undef(value.type)
    branch = branches.get(again)
    if branch is None or branches.get(value) is not branch:
        return value
    again_index = branch.results.index(again)
    value_index = branch.results.index(value)
    choices = [
        _when_continuing(arm.yields[again_index], arm.yields[value_index], _branches_by_result(arm))
        for arm in branch.regions
    ]
    if choices == [arm.yields[value_index] for arm in branch.regions]:
        return value
    # The old result may have other uses, so the branch gains a new one.
    for arm, choice in zip(branch.regions, choices, strict=True):
        arm.yields.append(choice)
    result = Value(value.type)
    branch.results = [*branch.results, result]
    return result
