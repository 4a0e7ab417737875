"""The one analysis of loops: their induction variables, and their trip counts where constants decide those.

An induction variable is a parameter of a loop that moves by the same step in every trip. Here `%i` is one, with the
step `2 * %n`, and `%sum` is not:

    loop i32 0, i32 0 (%i: i32, %sum: i32) {
      %half: i32 = add %i, %n
      %next: i32 = add %half, %n
      %more: i32 = add %sum, %i
      ...
      yield %again, %next, %more
    }
"""

from __future__ import annotations

from functools import cached_property

from pumice.ir import ops
from pumice.ir.builder import evaluate
from pumice.ir.dataflow import defined_values
from pumice.ir.matching import match
from pumice.ir.nodes import FALSE, Const, Instr, Undef, Value
from pumice.passes.analysis.linear_forms import LINEAR_TYPES, Linear, LinearForms


class Inductions:
    """`steps` has each induction variable of a loop, with its step. No term of a step changes within the loop."""

    def __init__(self, loop: Instr, forms: LinearForms | None = None) -> None:
        """`forms` may be those of any region that holds the loop."""
        (self.body,) = loop.regions
        self.forms = forms or LinearForms(self.body)
        self.inside = defined_values([loop])
        self.starts = dict(zip(self.body.params, loop.args, strict=True))
        self.steps: dict[Value, Linear] = {}
        for param, following in zip(self.body.params, self.body.nexts, strict=True):
            if param.type in LINEAR_TYPES:
                step = self.forms[self.when_continuing(following)].plus(Linear.of(param), -1, param.type.bits)
                if self.inside.isdisjoint(step.terms):
                    self.steps[param] = step

    @cached_property
    def choices(self) -> dict[Value, list[Value]]:
        """Returns what each result of an `if` in the loop may be, apart from undefined values."""
        return {
            result: [arm.yields[index] for arm in instr.regions if not isinstance(arm.yields[index], Undef)]
            for instr in self.body.walk()
            if instr.op is ops.IF
            for index, result in enumerate(instr.results)
        }

    def when_continuing(self, value: Value) -> Value:
        """Looks through each `if` whose other arm leaves the loop, and so gives the next trip no value."""
        while not isinstance(value, Instr) and len(self.choices.get(value, ())) == 1:
            (value,) = self.choices[value]
        return value

    def constant_step(self, param: Value) -> int | None:
        step = self.steps.get(param)
        return step.constant if step and not step.terms else None

    def factors(self, value: Value) -> list[tuple[Value, int]]:
        """Returns the induction variables in a value, each with its factor.

        This looks through extensions as if they could not wrap, so the answer serves heuristics, and proves nothing.
        """
        found = []
        for term, factor in self.forms[value].terms.items():
            if extended := match(term, ops.SEXT) or match(term, ops.ZEXT):
                found += [(param, factor * inner) for param, inner in self.factors(extended[0])]
            elif term in self.steps:
                found.append((term, factor))
        return found

    def likely_movement(self, value: Value) -> int:
        """Returns how far the constant parts of the steps move a value in each trip, as far as `factors` can tell."""
        return sum(factor * self.steps[param].constant for param, factor in self.factors(value))


def trip_count(loop: Instr, limit: int) -> int | None:
    """Returns how often a loop runs, if constants decide that and it is at most `limit`, by running the loop's test."""
    (body,) = loop.regions
    needed = _behind_test(loop)
    if needed is None:
        return None
    instrs = [instr for instr in body.body if instr in needed]
    known = dict(zip(body.params, loop.args, strict=True))
    for trips in range(1, limit + 1):
        for instr in instrs:
            value = evaluate(instr.op, instr.type, [known.get(arg, arg) for arg in instr.args], instr.attr)
            if value is None:
                return None
            known[instr] = value
        if known.get(loop.selector, loop.selector) is FALSE:
            return trips
        known = {param: known.get(value, value) for param, value in zip(body.params, body.nexts, strict=True)}
    return None


def _behind_test(loop: Instr) -> set[Value] | None:
    """Returns the values on which a loop's test rests, if they are all its own, pure, and start as constants."""
    (body,) = loop.regions
    carried = {param: pair for param, *pair in zip(body.params, loop.args, body.nexts, strict=True)}
    own = set(body.body)
    found: set[Value] = set()
    pending = [loop.selector]
    while pending:
        value = pending.pop()
        if value in found or isinstance(value, Const):
            continue
        found.add(value)
        if value in carried:
            pending += carried[value]
        elif isinstance(value, Instr) and value in own and value.op.pure and value.args:
            pending += value.args
        else:
            return None
    return found
