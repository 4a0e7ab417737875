"""Lets a device that may flush subnormals use its own arithmetic, wherever no subnormal is near.

Numbers that are zero or not very small have sums and products that are zero or normal. So a run of arithmetic is done
natively, a few of its values are tested for being very small, and only if one is does the run repeat, exactly:

    %p: f32 = fmul %a, %b                %p0: f32 = fmul[normal] %a, %b
    %s: f32 = fadd %p, %c        =>      %s0: f32 = fadd[normal] %p0, %c
    store[global] %out, %s               %safe: bool = ... each of %a, %b and %c is zero, or large enough
                                         %s: f32 = if %safe { yield %s0 } { ... the first two lines ... }
                                         store[global] %out, %s

What is known of each value decides the tests. Constants, converted integers and most results need none.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from operator import and_
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import KEEP_BRANCH, FloatMode, Rounding
from pumice.ir.forms import Form
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.ops import Op
from pumice.ir.program import Program
from pumice.ir.rewrite import Rewriter, copy_instr
from pumice.ir.target import Target
from pumice.ir.terms import Term
from pumice.ir.types import F32, F64, Float, lowest_set_bit
from pumice.passes import compiler_pass
from pumice.passes.lower.floats import COMPARISONS, rounds_natively

# A run keeps its operands in registers until its test, so it ends after this many operations.
_LONGEST_RUN = 32
# Lowering makes much code of these, which is not worth having twice. So a run ends before any that it cannot guard.
_COSTLY = frozenset({ops.FADD, ops.FSUB, ops.FMUL, ops.FMA, ops.FDIV, ops.SQRT, ops.UDIV, ops.SDIV, ops.UREM, ops.SREM})
# These are native once their operands are known not to be subnormal, but are too cheap to be worth a test.
_CHEAP = frozenset({*COMPARISONS, ops.FMIN, ops.FMAX, ops.FROUND})
# The result of each of these is one of its float operands, but for the sign.
_CHOICES = frozenset({ops.FNEG, ops.FABS, ops.FMIN, ops.FMAX, ops.SELECT})
_INTEGRAL = frozenset({ops.STOF, ops.UTOF, ops.FROUND})


class _Bound(NamedTuple):
    """Unless a value is zero, infinite or a NaN, it is at least 2**least in magnitude, and a multiple of 2**grain."""

    least: int
    grain: int


# This exceeds every exponent, and is the bound of a constant that is zero, infinite or a NaN.
_UNLIMITED = _Bound(1 << 20, 1 << 20)


def _lowest_normal(format: Float) -> int:
    return 1 - format.bias


def _unknown(format: Float) -> _Bound:
    power = _lowest_normal(format) - format.fraction_bits
    return _Bound(power, power)


def _at_least(format: Float, power: int) -> _Bound:
    return _Bound(power, power - format.fraction_bits)


def _of_constant(format: Float, bits: int) -> _Bound:
    field, fraction = divmod(bits & (format.sign - 1), format.smallest_normal)
    if field == 0:
        return _unknown(format) if fraction else _UNLIMITED
    if field == format.infinity >> format.fraction_bits:
        return _UNLIMITED
    trailing_zeros = lowest_set_bit(format.smallest_normal | fraction).bit_length() - 1
    power = field - format.bias
    return _Bound(power, power - format.fraction_bits + trailing_zeros)


@compiler_pass(takes=Form.PLACED | Form.INVOCATION)
def guard_subnormals(program: Program) -> None:
    target = program.target
    if formats := {
        format for format in (F32, F64) if format.name in target.floats and format.name not in target.subnormals
    }:
        _Guard(target, formats).run(program.region)


class _Guard(Rewriter):
    def __init__(self, target: Target, formats: set[Float]) -> None:
        super().__init__()
        self.target = target
        self.formats = formats
        self.proven: dict[Value, _Bound] = {}
        # The current run: the bounds that hold only if its tests pass, the power of two that each tested value must
        # reach, and the instructions whose results may be wrong, each with its original attribute.
        self.assumed: dict[Value, _Bound] = {}
        self.tests: dict[Value, int] = {}
        self.doubtful: dict[Instr, object] = {}
        self.length = 0
        self.rules: dict[Op, Callable[..., _Bound | None]] = {
            ops.FADD: self.sum,
            ops.FSUB: self.sum,
            ops.FMUL: self.product,
            ops.FMA: self.fma,
        }

    def feed(self, instrs: Sequence[Instr]) -> None:
        super().feed(instrs)
        self.end_run()

    def rewrite(self, instr: Instr) -> None:
        op = instr.op
        can_guard = self.can_guard(instr)
        is_in_doubt = any(arg in self.doubtful for arg in instr.args)
        if can_guard:
            must_end = self.length >= _LONGEST_RUN
        elif op.pure and op not in _COSTLY:
            must_end = False
        else:
            must_end = is_in_doubt or not (op.pure or op is ops.LOAD)
        if must_end:
            self.end_run()
            instr.args = self.current(instr.args)
        if not op.pure:
            return

        original = instr.attr
        bound = self.guard(instr) if can_guard else self.follow(instr)
        relies_on_tests = instr.attr is not original and any(arg in self.assumed for arg in instr.args)
        if relies_on_tests or any(arg in self.doubtful for arg in instr.args):
            self.doubtful[instr] = original
        if bound:
            is_assumed = instr in self.doubtful or any(arg in self.assumed for arg in instr.args)
            (self.assumed if is_assumed else self.proven)[instr] = bound

    def can_guard(self, instr: Instr) -> bool:
        if instr.op not in self.rules or instr.type not in self.formats:
            return False
        mode: FloatMode = instr.attr
        if mode.loose or mode.rounding is not Rounding.NEAREST:
            return False
        # No test on the other operands can make up for a very small constant.
        assert isinstance(instr.type, Float)
        lowest = _lowest_normal(instr.type) + instr.type.fraction_bits
        is_hopeless = any(isinstance(arg, Const) and self.bound(arg).least < lowest for arg in instr.args)
        return rounds_natively(self.target, instr.op, instr.type) and not is_hopeless

    def guard(self, instr: Instr) -> _Bound | None:
        instr.attr = instr.attr._replace(flush=False, normal=True)
        self.length += 1
        return self.rules[instr.op](instr.type, *instr.args)

    def follow(self, instr: Instr) -> _Bound | None:
        """Returns what is known of a result that needs no test of its own."""
        op = instr.op
        floats = [arg for arg in instr.args if isinstance(arg.type, Float)]
        if op in _CHEAP and floats[0].type in self.formats and all(map(self.is_never_subnormal, floats)):
            instr.attr = instr.attr._replace(flush=False, normal=True)
        if instr.type not in self.formats:
            return None
        if op in _INTEGRAL:
            return _Bound(0, 0)
        if op in _CHOICES:
            bounds = [self.bound(arg) for arg in floats]
            return _Bound(min(bound.least for bound in bounds), min(bound.grain for bound in bounds))
        if op is ops.FCONVERT and floats[0].type.bits < instr.type.bits:
            assert isinstance(floats[0].type, Float)
            return self.bound(floats[0]) if floats[0].type in self.formats else _unknown(floats[0].type)
        return None

    def bound(self, value: Value) -> _Bound:
        assert isinstance(value.type, Float)
        if isinstance(value, Const):
            return _of_constant(value.type, value.bits)
        return self.assumed.get(value) or self.proven.get(value) or _unknown(value.type)

    def is_never_subnormal(self, value: Value) -> bool:
        assert isinstance(value.type, Float)
        return self.bound(value).least >= _lowest_normal(value.type)

    def require(self, value: Value, power: int) -> None:
        """Tests that a value is zero or at least 2**power, unless that is known."""
        known = self.bound(value)
        if known.least < power:
            assert isinstance(value.type, Float)
            self.tests[value] = power
            self.assumed[value] = _Bound(power, max(known.grain, power - value.type.fraction_bits))

    # Each rule makes sure that no operand and no exact result is subnormal, and returns the bound of the result.

    def require_term(self, format: Float, term: Value) -> int:
        """Returns the grain of a term of a sum. Sums of multiples of the smallest normal number are such multiples."""
        if self.bound(term).grain < _lowest_normal(format):
            self.require(term, _lowest_normal(format) + format.fraction_bits)
        return self.bound(term).grain

    def sum(self, format: Float, a: Value, b: Value) -> _Bound:
        for constant in (a, b):
            # A subnormal is under a quarter of such a constant's ulp. Whatever cancels the constant is over half of it.
            power = self.bound(constant).least - format.fraction_bits - 1
            if isinstance(constant, Const) and _lowest_normal(format) < power <= format.bias:
                return _Bound(power, power)
        grain = min(self.require_term(format, a), self.require_term(format, b))
        return _Bound(grain, grain)

    def require_factors(self, format: Float, a: Value, b: Value, measure: Callable[[_Bound], int]) -> None:
        """Makes sure that the factors' measures, each a `least` or each a `grain`, add up to a normal exponent."""
        lowest = _lowest_normal(format)
        # Two factors of this size have a product whose last bit is normal. For an f32, that is 2**-40.
        usual = lowest // 2 + format.fraction_bits
        # A constant cannot be tested, so it comes last. Otherwise the factor of which less is known is tested first.
        first, second = sorted((a, b), key=lambda factor: (isinstance(factor, Const), self.bound(factor).least))

        def shortfall() -> int:
            return lowest - measure(self.bound(first)) - measure(self.bound(second))

        for factor in (first, second):
            if not isinstance(factor, Const) and (shortfall() > 0 or not self.is_never_subnormal(factor)):
                self.require(factor, usual)
        if shortfall() > 0:
            self.require(first, lowest - measure(self.bound(second)) + format.fraction_bits)

    def product(self, format: Float, a: Value, b: Value) -> _Bound:
        self.require_factors(format, a, b, lambda bound: bound.least)
        least = self.bound(a).least + self.bound(b).least
        return _Bound(least, max(self.bound(a).grain + self.bound(b).grain, _at_least(format, least).grain))

    def fma(self, format: Float, a: Value, b: Value, c: Value) -> _Bound:
        self.require_factors(format, a, b, lambda bound: bound.grain)
        grain = min(self.require_term(format, c), self.bound(a).grain + self.bound(b).grain)
        return _Bound(grain, grain)

    def end_run(self) -> None:
        if self.doubtful:
            native = list(self.doubtful)
            results = self.builder.if_(self.passes_tests().value, lambda: native, self.repeat_exactly, hint=KEEP_BRANCH)
            self.replaced.update(zip(native, results, strict=True))
        self.assumed = {}
        self.tests = {}
        self.doubtful = {}
        self.length = 0

    def passes_tests(self) -> Term:
        """Doubling a float's bits drops the sign, and taking 1 away then makes a zero the largest of all."""
        keys: dict[tuple[Float, int], list[Term]] = {}
        for value, power in self.tests.items():
            number = Term(self.builder, value)
            keys.setdefault((number.format, power), []).append((number.bits() << 1) - 1)
        passed = [
            reduce(Term.umin, alike) >= 2 * format.encode(2.0**power) - 1 for (format, power), alike in keys.items()
        ]
        return reduce(and_, passed)

    def repeat_exactly(self) -> list[Value]:
        copies: dict[Value, Value] = {}
        for instr, original in self.doubtful.items():
            copy = copy_instr(instr, copies)
            copy.attr = original
            self.builder.body.append(copy)
        return [copies[instr] for instr in self.doubtful]
