"""Arithmetic and conversions."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial, reduce

from pumice.frontends.air.arithmetic import mode_for, narrowed, to_float, to_integer, widened
from pumice.frontends.air.intrinsics.call import Call, Each, Whole
from pumice.ir import ops
from pumice.ir.attributes import EXACT, LOOSE, Access, Rounding
from pumice.ir.terms import Term
from pumice.ir.types import Float
from pumice.library import accurate, floats
from pumice.library.softfloat import is_negative, magnitude, with_sign


def extremum(kind: str, call: Call, a: Term, b: Term, signed: bool = False) -> Term:
    if isinstance(a.type, Float):
        return a.apply(ops.OPS[f"f{kind}"], b, attr=mode_for(a))
    signed |= call.signed
    a, b = (widened(x, call.result, signed) for x in (a, b))
    return narrowed(a.apply(ops.OPS["us"[signed] + kind], b), call.result)


def _convert(call: Call, x: Term) -> Term:
    """The name gives the result's kind and type, then the operand's."""
    to, source = call.words[0], call.words[2]
    if source == "f":
        return floats.convert(x, call.result.ir) if to == "f" else to_integer(x, call.result, to == "s")
    if to == "f":
        return to_float(x, call.parameters[0].scalar, call.result, source == "s")
    if call.result.number == 1:
        return x.ne(0)
    return widened(x, call.parameters[0].scalar, source == "s").resize(call.result.ir, source == "s")


def _of_three(kind: str, call: Call, a: Term, b: Term, c: Term) -> Term:
    if kind != "median":
        return extremum(kind, call, extremum(kind, call, a, b), c)
    return extremum("max", call, extremum("min", call, a, b), extremum("min", call, extremum("max", call, a, b), c))


def _fraction(x: Term) -> Term:
    """Never 1, even for a tiny negative number."""
    rest = x - x.apply(ops.FROUND, attr=mode_for(x)._replace(rounding=Rounding.DOWN))
    return (rest >= 1).select(rest.with_bits(x.format.encode(1) - 1), rest)


def _sine_and_cosine(call: Call, x: list[Term], cosine: list[Term]) -> list[Term]:
    for at, part in enumerate(x):
        (cosine[0] + at * part.type.size).store(accurate.in_f32(accurate.cos, part), Access(call.parameters[1].space))
    return [accurate.in_f32(accurate.sin, part) for part in x]


def _dot(call: Call, a: list[Term], b: list[Term]) -> list[Term]:
    mode = mode_for(a[0])
    products = [x.apply(ops.FMUL, y, attr=mode) for x, y in zip(a, b, strict=True)]
    return [reduce(lambda total, product: total.apply(ops.FADD, product, attr=mode), products)]


def _rounding(direction: Rounding) -> Callable[[Call, Term], Term]:
    return lambda call, x: x.apply(ops.FROUND, attr=mode_for(x)._replace(rounding=direction))


def through_f32(function: Callable[..., Term]) -> Callable[..., Term]:
    return lambda call, *operands: accurate.in_f32(function, *operands)


_PRECISE = "exp exp10 log log10 pow sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh fmod ldexp round"
_ROUNDINGS = {"floor": Rounding.DOWN, "ceil": Rounding.UP, "trunc": Rounding.ZERO, "rint": Rounding.NEAREST}
EACH: Each = {
    **{f"air.{name}": through_f32(getattr(accurate, name)) for name in _PRECISE.split()},
    **{f"{home}.{name}": _rounding(way) for name, way in _ROUNDINGS.items() for home in ("air", "llvm")},
    **{f"air.{f}{kind}": partial(extremum, kind) for f in ("", "f") for kind in ("min", "max")},
    **{f"llvm.{s}{kind}": partial(extremum, kind, signed=s == "s") for s in "su" for kind in ("min", "max")},
    "air.clamp": lambda call, x, low, high: extremum("min", call, extremum("max", call, x, low), high),
    "air.saturate": lambda call, x: floats.saturate(x),
    "air.abs": lambda call, x: abs(x) if call.signed else x,
    "llvm.abs": lambda call, x, _: narrowed(abs(widened(x, call.result, signed=True)), call.result),
    **dict.fromkeys(["air.fabs", "llvm.fabs"], lambda call, x: abs(x)),
    **dict.fromkeys(["air.fma", "llvm.fma"], lambda call, a, b, c: a.apply(ops.FMA, b, c, attr=EXACT)),
    "llvm.fmuladd": through_f32(Term.fma),
    **{f"air.{f}{kind}3": partial(_of_three, kind) for f in ("", "f") for kind in ("min", "max", "median")},
    **{f"llvm.{kind}num": partial(extremum, kind) for kind in ("min", "max")},
    **dict.fromkeys(
        ["air.copysign", "llvm.copysign"], lambda call, x, y: with_sign(x.format, is_negative(y), magnitude(x))
    ),
    "air.powr": through_f32(lambda x, y: (x < 0).select(math.nan, accurate.pow(x, y))),
    "air.mix": lambda call, a, b, t: (b - a) * t + a,
    "air.sign": lambda call, x: (x > 0).select(1, (x < 0).select(-1, x.eq(x).select(x, 0))),
    "air.fract": lambda call, x: _fraction(x),
    "air.fdim": lambda call, a, b: (a <= b).select(0, a - b),
    "air.sqrt": lambda call, x: x.apply(ops.SQRT, attr=EXACT),
    "air.rsqrt": lambda call, x: x.apply(ops.RSQRT, attr=EXACT),
    "air.exp2": lambda call, x: x.apply(ops.EXP2, attr=EXACT),
    "air.log2": through_f32(accurate.log2),
    "air.fast_sqrt": lambda call, x: x.apply(ops.SQRT, attr=LOOSE),
    "air.fast_rsqrt": lambda call, x: x.apply(ops.RSQRT),
    "air.fast_exp2": lambda call, x: x.apply(ops.EXP2),
    "air.fast_log2": lambda call, x: x.apply(ops.LOG2),
    "air.fast_exp": through_f32(lambda x: (x * math.log2(math.e)).apply(ops.EXP2)),
    "air.fast_log": through_f32(lambda x: x.apply(ops.LOG2) * math.log(2)),
    "air.convert": _convert,
    "air.normalize_function_constant_predicate": lambda call, x: x.ne(0).resize(x.type),
}
WHOLE: Whole = {"air.dot": _dot, "air.sincos": _sine_and_cosine, "air.fast_sincos": _sine_and_cosine}
