"""Proves that a loop around a compare-and-swap only retries, and never waits.

    loop %first (%expected: i32) {
      %new: i32 = mul %expected, %factor
      %seen: i32 = cas[global] %address, %expected, %new
      %failed: bool = ne %seen, %expected
      yield %failed, %seen
    }

Two things must hold. The swap expects just what the thread last found in memory, so it succeeds when the thread is
left alone. And the loop ends once the swap has succeeded. A lock fails the first, since it expects a constant or a
changed value. A semaphore fails the second, since it also goes round while the count is full.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.dataflow import defined_values
from pumice.ir.matching import is_op, match, negated
from pumice.ir.nodes import FALSE, TRUE, Instr, Undef, Value

# This bounds the search through nested choices. Beyond it, nothing is proved.
_DEEPEST = 12
_EQUALITIES = {ops.EQ: True, ops.FEQ: True, ops.NE: False}


def is_retry_loop(loop: Instr, swap: Instr) -> bool:
    proof = _Proof(loop, swap)
    return proof.expects_what_it_found() and proof.after_success(loop.selector) is False


def _without_bitcasts(value: Value) -> Value:
    while operands := match(value, ops.BITCAST):
        (value,) = operands
    return value


class _Proof:
    def __init__(self, loop: Instr, swap: Instr) -> None:
        (self.body,) = loop.regions
        self.swap = swap
        self.address = swap.args[0]
        self.expected = _without_bitcasts(swap.args[1])
        self.inside = defined_values([loop])
        # The condition and the two choices of each select, and of each result of an `if`.
        self.choices: dict[Value, list[Value]] = {}
        for instr in self.body.walk():
            if instr.op is ops.SELECT:
                self.choices[instr] = instr.args
            elif instr.op is ops.IF:
                for index, result in enumerate(instr.results):
                    self.choices[result] = [instr.selector, *(arm.yields[index] for arm in instr.regions)]

    def expects_what_it_found(self) -> bool:
        if self.expected in self.body.params:
            following = self.body.nexts[self.body.params.index(self.expected)]
            return self.has_fixed_address() and self.is_fresh(following)
        return self.expected in self.inside and self.is_fresh(self.expected)

    def has_fixed_address(self) -> bool:
        """Returns whether the address is the same in every trip, though the loop may compute it anew."""
        pending = [self.address]
        for _ in range(_DEEPEST):
            pending = [value for value in pending if value in self.inside]
            computed = [value for value in pending if isinstance(value, Instr) and value.op.pure]
            if len(computed) < len(pending):
                return False
            pending = list({arg for instr in computed for arg in instr.args})
        return self.inside.isdisjoint(pending)

    def is_fresh(self, value: Value, depth: int = 0) -> bool:
        """Returns whether a value is what this trip has found at the address, in any trip whose swap failed."""
        value = _without_bitcasts(value)
        if value is self.swap or isinstance(value, Undef):
            return True
        if isinstance(value, Instr) and value.op is ops.LOAD:
            return value in self.inside and value.args[0] is self.address
        if value not in self.choices or depth == _DEEPEST:
            return False
        condition, then, otherwise = self.choices[value]
        on_success = self.comparison(negated(condition) or condition)
        if on_success is not None:
            takes_then_on_failure = on_success == bool(negated(condition))
            return self.is_fresh(then if takes_then_on_failure else otherwise, depth + 1)
        return self.is_fresh(then, depth + 1) and self.is_fresh(otherwise, depth + 1)

    def comparison(self, value: Value) -> bool | None:
        """If a value compares what the swap found with what it expected, returns its outcome when the two are equal."""
        if not isinstance(value, Instr) or value.op not in _EQUALITIES:
            return None
        return _EQUALITIES[value.op] if {*map(_without_bitcasts, value.args)} == {self.swap, self.expected} else None

    def after_success(self, condition: Value, depth: int = 0) -> bool | None:
        """Returns the outcome of a condition in a trip whose swap did not fail, if that is certain."""
        if condition in (TRUE, FALSE):
            return condition is TRUE
        if depth == _DEEPEST:
            return None
        if opposite := negated(condition):
            outcome = self.after_success(opposite, depth + 1)
            return None if outcome is None else not outcome
        if condition in self.choices:
            chooser, then, otherwise = (self.after_success(part, depth + 1) for part in self.choices[condition])
            if chooser is not None:
                return then if chooser else otherwise
            return then if then == otherwise else None
        if isinstance(condition, Instr) and condition.op in (ops.AND, ops.OR):
            deciding = is_op(condition, ops.OR)
            outcomes = {self.after_success(operand, depth + 1) for operand in condition.args}
            if deciding in outcomes:
                return deciding
            return None if None in outcomes else not deciding
        return self.comparison(condition)
