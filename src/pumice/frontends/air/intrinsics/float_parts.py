"""Functions that take a float apart, or step through the floats."""

from __future__ import annotations

import math
from functools import reduce
from operator import add

from pumice.frontends.air.arithmetic import mode_for
from pumice.frontends.air.intrinsics.call import Call, Each, Whole
from pumice.ir import ops
from pumice.ir.attributes import Access, Rounding
from pumice.ir.terms import Term
from pumice.ir.types import I32
from pumice.library.softfloat import is_infinite, is_nan, is_negative, is_zero, magnitude, with_sign

_LEAST_INT = -(1 << 31)
_MINUS_ZERO_BIT = 5  # in the mask of `llvm.is.fpclass`
_GREATEST_INT = (1 << 31) - 1


def _normalized(x: Term) -> tuple[Term, Term]:
    """Returns the bits of the fraction and the exponent of a finite number other than 0, as if none were subnormal."""
    format = x.format
    bits = magnitude(x).resize(I32)
    shift = (bits.clz() - (I32.bits - 1 - format.fraction_bits)).smax(0)
    bits <<= shift
    return bits & (format.smallest_normal - 1), (bits >> format.fraction_bits) - shift - format.bias


def _ilogb(call: Call, x: Term, *_mode: Term) -> Term:
    _, exponent = _normalized(x)
    return (is_zero(x) | is_nan(x)).select(_LEAST_INT, is_infinite(x).select(_GREATEST_INT, exponent))


def _store_second_result(call: Call, address: Term, results: list[Term]) -> None:
    for index, result in enumerate(results):
        (address + index * result.type.size).store(result, Access(call.parameters[1].space))


def _frexp(call: Call, numbers: list[Term], exponent_address: list[Term]) -> list[Term]:
    significands = []
    exponents = []
    for x in numbers:
        fraction, exponent = _normalized(x)
        is_special = is_zero(x) | is_nan(x) | is_infinite(x)
        scaled = with_sign(x.format, is_negative(x), (fraction | x.format.encode(0.5)).resize(x.bits().type))
        significands.append(is_special.select(x, scaled))
        exponents.append(is_special.select(0, exponent + 1))
    _store_second_result(call, exponent_address[0], exponents)
    return significands


def _modf(call: Call, numbers: list[Term], whole_address: list[Term]) -> list[Term]:
    wholes = [x.apply(ops.FROUND, attr=mode_for(x)._replace(rounding=Rounding.ZERO)) for x in numbers]
    _store_second_result(call, whole_address[0], wholes)
    rests = [is_infinite(x).select(0, x - whole) for x, whole in zip(numbers, wholes, strict=True)]
    return [with_sign(x.format, is_negative(x), magnitude(rest)) for x, rest in zip(numbers, rests, strict=True)]


def _next_after(call: Call, x: Term, goal: Term) -> Term:
    """This works on the bits, since a comparison of floats may take a subnormal for 0."""
    goes_outwards = ~(is_negative(x) ^ is_negative(goal)) & (magnitude(x) < magnitude(goal))
    neighbour = goes_outwards.select(x.bits() + 1, x.bits() - 1).bitcast(x.type)
    neighbour = is_zero(x).select(with_sign(x.format, is_negative(goal), 1), neighbour)
    has_arrived = x.bits().eq(goal.bits()) | (is_zero(x) & is_zero(goal))
    return (is_nan(x) | is_nan(goal)).select(math.nan, has_arrived.select(goal, neighbour))


def _is_of_class(call: Call, x: Term, mask: Term) -> Term:
    """The mask has a bit for each kind of NaN, then one for each class from minus infinity up to plus infinity."""
    format = x.format
    bits = magnitude(x)
    least_of_classes = (1, format.smallest_normal, format.infinity)  # These follow zero.
    size_class = reduce(add, ((bits >= least).resize(I32) for least in least_of_classes))
    position = is_negative(x).select(_MINUS_ZERO_BIT - size_class, _MINUS_ZERO_BIT + 1 + size_class)
    is_quiet = bits.bit(format.fraction_bits - 1)
    return mask.bit(is_nan(x).select(is_quiet.resize(I32), position))


EACH: Each = {"llvm.is.fpclass": _is_of_class, "air.ilogb": _ilogb, "air.nextafter": _next_after}
WHOLE: Whole = {"air.frexp": _frexp, "air.modf": _modf}
