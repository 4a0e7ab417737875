"""Functions of integers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from operator import and_, or_

from pumice.errors import UnsupportedError
from pumice.frontends.air.arithmetic import narrowed, widened
from pumice.frontends.air.intrinsics.call import Call, Each, Whole
from pumice.ir import ops
from pumice.ir.terms import Term, join
from pumice.ir.types import I32
from pumice.library.integers import add_saturating, subtract_saturating
from pumice.library.shading import bits


def _less(call: Call, a: Term, b: Term) -> Term:
    return a.slt(b) if call.signed else a < b


def _halved(call: Call, x: Term) -> Term:
    return x.sar(1) if call.signed else x >> 1


def _high(call: Call, a: Term, b: Term) -> Term:
    return a.apply(ops.SMULHI if call.signed else ops.UMULHI, b)


def _funnel_left(call: Call, high: Term, low: Term, count: Term) -> Term:
    """A shift takes its count modulo the width, so shifts by 1 and by ~count make one by the width less the count."""
    return (high << count) | ((low >> 1) >> ~count)


def _funnel_right(call: Call, high: Term, low: Term, count: Term) -> Term:
    return ((high << 1) << ~count) | (low >> count)


def _extract_bits(call: Call, x: Term, offset: Term, count: Term) -> Term:
    return bits.EACH["BitFieldSExtract" if call.signed else "BitFieldUExtract"](x, offset, count)


def _whole_width(function: Callable[..., Term], call: Call, x: Term, *rest: Term) -> Term:
    """Refuses an integer of an odd width, for which the function would see the wider one that holds it."""
    if call.result.number != x.width:
        raise UnsupportedError(f"this function of an i{call.result.number} is not supported")
    return function(call, x, *rest)


def _multiply_add_saturating(call: Call, a: Term, b: Term, c: Term) -> Term:
    """The exact result has two halves. It fits if the high half only extends the low one."""
    low = a * b + c
    high = _high(call, a, b) + (low < c).resize(a.type)
    if not call.signed:
        return high.eq(0).select(low, -1)
    sign_shift = a.width - 1
    high += c.sar(sign_shift)
    limit = high.sar(sign_shift) ^ ((1 << sign_shift) - 1)
    return high.eq(low.sar(sign_shift)).select(low, limit)


def _three_way(signed: bool, call: Call, a: Term, b: Term) -> Term:
    a, b = (widened(x, call.parameters[0].scalar, signed) for x in (a, b))
    is_less = a.slt(b) if signed else a < b
    return narrowed(is_less.select(-1, a.ne(b).resize(I32)), call.result)


def _with_overflow(name: str, call: Call, first: list[Term], second: list[Term]) -> list[Term]:
    """LLVM makes these of the ways in which programs test unsigned arithmetic."""
    if call.parameters[0].has_odd_width or len(first) > 1:
        raise UnsupportedError(f"llvm.{name}.with.overflow of this type is not supported")
    (a,), (b,) = first, second
    if name == "umul":
        return [a * b, a.apply(ops.UMULHI, b).ne(0)]
    return [a + b, a + b < a] if name == "uadd" else [a - b, a < b]


# A key lists all the names of a function.
_FUNCTIONS: dict[str, Callable[..., Term]] = {
    "air.popcount llvm.ctpop": lambda call, x: x.popcount(),
    "air.clz llvm.ctlz": lambda call, x, *_: x.clz(),
    "air.ctz llvm.cttz": lambda call, x, *_: x.lowest_bit(),
    "air.reverse_bits llvm.bitreverse": lambda call, x: x.apply(ops.REVERSE),
    "llvm.bswap": lambda call, x: join(x.split(x.type.size)[::-1]),
    "llvm.fshl": _funnel_left,
    "llvm.fshr": _funnel_right,
    "air.rotate": lambda call, x, count: _funnel_left(call, x, x, count),
    "air.mul_hi": _high,
    "air.mad_hi": lambda call, a, b, c: _high(call, a, b) + c,
    "air.mad_sat": _multiply_add_saturating,
    "air.mul24": lambda call, a, b: a * b,
    "air.mad24": lambda call, a, b, c: a * b + c,
    "air.abs_diff": lambda call, a, b: _less(call, a, b).select(b - a, a - b),
    "air.hadd": lambda call, a, b: (a & b) + _halved(call, a ^ b),
    "air.rhadd": lambda call, a, b: (a | b) - _halved(call, a ^ b),
    "air.add_sat llvm.uadd.sat": lambda call, a, b: add_saturating(a, b, call.signed),
    "air.sub_sat llvm.usub.sat": lambda call, a, b: subtract_saturating(a, b, call.signed),
    "llvm.sadd.sat": lambda call, a, b: add_saturating(a, b, signed=True),
    "llvm.ssub.sat": lambda call, a, b: subtract_saturating(a, b, signed=True),
    "air.extract_bits": _extract_bits,
    "air.insert_bits": lambda call, *field: bits.EACH["BitFieldInsert"](*field),
}
EACH: Each = {name: partial(_whole_width, function) for names, function in _FUNCTIONS.items() for name in names.split()}
EACH |= {"llvm.scmp": partial(_three_way, True), "llvm.ucmp": partial(_three_way, False)}
WHOLE: Whole = {
    **{f"llvm.{name}.with.overflow": partial(_with_overflow, name) for name in ("uadd", "usub", "umul")},
    "air.any": lambda call, v: [reduce(or_, v)],
    "air.all": lambda call, v: [reduce(and_, v)],
}
