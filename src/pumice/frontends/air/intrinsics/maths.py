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
from pumice.ir.types import BOOL, Float
from pumice.library import accurate, approximate, floats
from pumice.library.softfloat import is_negative, magnitude, with_sign


def extremum(kind: str, call: Call, a: Term, b: Term, signed: bool = False) -> Term:
    """`kind` is "min" or "max"."""
    if isinstance(a.type, Float):
        return a.apply(ops.OPS[f"f{kind}"], b, attr=mode_for(a))
    signed = signed or call.signed
    op = ops.OPS[f"s{kind}" if signed else f"u{kind}"]
    return narrowed(widened(a, call.result, signed).apply(op, widened(b, call.result, signed)), call.result)


def _convert(call: Call, x: Term) -> Term:
    """The name gives the result's kind and type, then the operand's. A kind is `f`, `s` or `u`."""
    target_kind, _, source_kind, *_ = call.type_words
    source = call.parameters[0].scalar
    if source_kind == "f" and target_kind == "f":
        return floats.convert(x, call.result.ir)
    if source_kind == "f":
        return to_integer(x, call.result, signed=target_kind == "s")
    signed = source_kind == "s"
    if target_kind == "f":
        return to_float(x, source, call.result, signed)
    if call.result.ir is BOOL:
        return x.ne(0)
    return widened(x, source, signed).resize(call.result.ir, signed)


def _of_three(kind: str, call: Call, a: Term, b: Term, c: Term) -> Term:
    if kind != "median":
        return extremum(kind, call, extremum(kind, call, a, b), c)
    lower = extremum("min", call, a, b)
    higher = extremum("max", call, a, b)
    return extremum("max", call, lower, extremum("min", call, higher, c))


def _fraction(call: Call, x: Term) -> Term:
    """Metal's `fract` is never 1, which the subtraction alone would give for a tiny negative number."""
    rest = x - x.apply(ops.FROUND, attr=mode_for(x)._replace(rounding=Rounding.DOWN))
    just_below_one = rest.with_bits(x.format.encode(1) - 1)
    return (rest >= 1).select(just_below_one, rest)


def _copy_sign(call: Call, x: Term, sign: Term) -> Term:
    return with_sign(x.format, is_negative(sign), magnitude(x))


def _sine_and_cosine(call: Call, x: list[Term], cosine_address: list[Term]) -> list[Term]:
    access = Access(call.parameters[1].space)
    for index, angle in enumerate(x):
        (cosine_address[0] + index * angle.type.size).store(accurate.in_f32(accurate.cos, angle), access)
    return [accurate.in_f32(accurate.sin, angle) for angle in x]


def _dot(call: Call, a: list[Term], b: list[Term]) -> list[Term]:
    mode = mode_for(a[0])
    products = [x.apply(ops.FMUL, y, attr=mode) for x, y in zip(a, b, strict=True)]
    return [reduce(lambda total, product: total.apply(ops.FADD, product, attr=mode), products)]


def _rounding(direction: Rounding) -> Callable[[Call, Term], Term]:
    return lambda call, x: x.apply(ops.FROUND, attr=mode_for(x)._replace(rounding=direction))


def through_f32(function: Callable[..., Term]) -> Callable[..., Term]:
    return lambda call, *operands: accurate.in_f32(function, *operands)


_ACCURATE = "exp exp10 log log10 pow sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh fmod ldexp round"
_ACCURATE += " sinpi cospi tanpi"
_ROUNDINGS = {"floor": Rounding.DOWN, "ceil": Rounding.UP, "trunc": Rounding.ZERO, "rint": Rounding.NEAREST}
EACH: Each = {
    **{f"air.{name}": through_f32(getattr(accurate, name)) for name in _ACCURATE.split()},
    **{f"air.{name}": _rounding(direction) for name, direction in _ROUNDINGS.items()},
    **{f"llvm.{name}": _rounding(direction) for name, direction in _ROUNDINGS.items()},
    **dict.fromkeys(["air.min", "air.fmin", "llvm.umin", "llvm.minnum"], partial(extremum, "min")),
    **dict.fromkeys(["air.max", "air.fmax", "llvm.umax", "llvm.maxnum"], partial(extremum, "max")),
    "llvm.smin": partial(extremum, "min", signed=True),
    "llvm.smax": partial(extremum, "max", signed=True),
    "air.clamp": lambda call, x, low, high: extremum("min", call, extremum("max", call, x, low), high),
    "air.saturate": lambda call, x: floats.saturate(x),
    "air.abs": lambda call, x: abs(x) if call.signed else x,
    "llvm.abs": lambda call, x, _: narrowed(abs(widened(x, call.result, signed=True)), call.result),
    **dict.fromkeys(["air.fabs", "llvm.fabs"], lambda call, x: abs(x)),
    **dict.fromkeys(["air.fma", "llvm.fma"], lambda call, a, b, c: a.apply(ops.FMA, b, c, attr=EXACT)),
    "llvm.fmuladd": through_f32(Term.fma),
    **dict.fromkeys(["air.min3", "air.fmin3"], partial(_of_three, "min")),
    **dict.fromkeys(["air.max3", "air.fmax3"], partial(_of_three, "max")),
    **dict.fromkeys(["air.median3", "air.fmedian3"], partial(_of_three, "median")),
    **dict.fromkeys(["air.copysign", "llvm.copysign"], _copy_sign),
    "air.powr": through_f32(lambda x, y: (x < 0).select(math.nan, accurate.pow(x, y))),
    "air.mix": lambda call, a, b, t: (b - a) * t + a,
    "air.sign": lambda call, x: (x > 0).select(1, (x < 0).select(-1, x.eq(x).select(x, 0))),
    "air.fract": _fraction,
    "air.fdim": lambda call, a, b: (a <= b).select(0, a - b),
    "air.sqrt": lambda call, x: x.apply(ops.SQRT, attr=EXACT),
    "air.rsqrt": lambda call, x: x.apply(ops.RSQRT, attr=EXACT),
    "air.exp2": lambda call, x: x.apply(ops.EXP2, attr=EXACT),
    "air.log2": through_f32(accurate.log2),
    "air.fast_sqrt": lambda call, x: x.apply(ops.SQRT, attr=LOOSE),
    "air.fast_rsqrt": lambda call, x: x.apply(ops.RSQRT),
    "air.fast_exp2": lambda call, x: x.apply(ops.EXP2),
    "air.fast_log2": lambda call, x: x.apply(ops.LOG2),
    "air.fast_exp": through_f32(approximate.exp),
    "air.fast_log": through_f32(approximate.log),
    "air.convert": _convert,
    "llvm.fptosi.sat": lambda call, x: to_integer(x, call.result, signed=True),
    "llvm.fptoui.sat": lambda call, x: to_integer(x, call.result, signed=False),
    "air.normalize_function_constant_predicate": lambda call, x: x.ne(0).resize(x.type),
}
WHOLE: Whole = {"air.dot": _dot, "air.sincos": _sine_and_cosine}
