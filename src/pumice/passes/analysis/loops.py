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
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.builder import evaluate
from pumice.ir.dataflow import defined_values
from pumice.ir.matching import match
from pumice.ir.nodes import FALSE, Const, Instr, Undef, Value, from_bits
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


class _Offset(NamedTuple):
    """A value as a base that the loop does not change, plus a constant. A plain constant has no base."""

    base: Value | None
    amount: Const


def trip_count(loop: Instr, limit: int) -> int | None:
    """Returns how often a loop runs, if constants decide that and it is at most `limit`, by running the loop's test.

    A pointer that walks from the start of an array to its end counts too, wherever the array lies.
    """
    (body,) = loop.regions
    needed = _behind_test(loop)
    if needed is None:
        return None
    instrs = [instr for instr in body.body if instr in needed]
    carried = {param: following for param, following in zip(body.params, body.nexts, strict=True) if param in needed}
    known = {param: _as_offset(start) for param, start in zip(body.params, loop.args, strict=True) if param in needed}

    def current(value: Value) -> _Offset:
        return known.get(value) or _as_offset(value)

    for trips in range(1, limit + 1):
        for instr in instrs:
            result = _evaluate_offsets(instr, [current(operand) for operand in instr.args])
            if result is None:
                return None
            known[instr] = result
        again = current(loop.selector)
        if again.base is not None:
            return None
        if again.amount is FALSE:
            return trips
        known = {param: current(following) for param, following in carried.items()}
    return None


def _as_offset(value: Value) -> _Offset:
    if isinstance(value, Const):
        return _Offset(None, value)
    operands = match(value, ops.ADD)
    if operands and isinstance(operands[1], Const):
        return _Offset(operands[0], operands[1])
    return _Offset(value, from_bits(value.type, 0))


def _evaluate_offsets(instr: Instr, operands: list[_Offset]) -> _Offset | None:
    bases = [operand.base for operand in operands if operand.base is not None]
    if instr.op is ops.ADD and len(bases) == 1:
        (base,) = bases
    elif not bases or (instr.op in (ops.EQ, ops.NE) and bases == [bases[0]] * 2):
        base = None
    else:
        return None
    amount = evaluate(instr.op, instr.type, [operand.amount for operand in operands], instr.attr)
    return _Offset(base, amount) if isinstance(amount, Const) else None


def _behind_test(loop: Instr) -> set[Value] | None:
    """Returns the loop's own values on which its test rests, if they are all parameters or pure instructions."""
    (body,) = loop.regions
    nexts = dict(zip(body.params, body.nexts, strict=True))
    own = {value for instr in body.body for value in instr.outputs}
    found: set[Value] = set()
    pending = [loop.selector]
    while pending:
        value = pending.pop()
        if value in found or not (value in own or value in nexts):
            continue
        found.add(value)
        if value in nexts:
            pending.append(nexts[value])
        elif isinstance(value, Instr) and value.op.pure and value.args:
            pending += value.args
        else:
            return None
    return found
