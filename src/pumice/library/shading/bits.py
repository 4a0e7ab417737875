"""Functions of integers, and packing."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from pumice.ir import ops
from pumice.ir.terms import Term, join
from pumice.ir.types import F16, F32, I32, integer
from pumice.library import floats
from pumice.library.shading.use import Each, Operand, Use, Whole, leaf_types

Scalars = list[Term]


def _signed_modulo(a: Term, b: Term) -> Term:
    remainder = a.apply(ops.SREM, b)
    return (remainder.ne(0) & (remainder ^ b).slt(0)).select(remainder + b, remainder)


def _mask(like: Term, count: Term) -> Term:
    return count.eq(0).select(0, like.like(-1) >> like.width - count)


def _extract_signed(x: Term, offset: Term, count: Term) -> Term:
    return count.eq(0).select(0, (x << x.width - offset - count.resize(offset.type)).sar(x.width - count))


def _insert(x: Term, field: Term, offset: Term, count: Term) -> Term:
    mask = _mask(x, count) << offset
    return x & ~mask | field << offset & mask


def _highest(x: Term) -> Term:
    return x.width - 1 - x.clz()


def _resized(function: Callable[[Term], Term], use: Use, v: Operand) -> Scalars:
    return [function(x).resize(leaf_types(use.type)[0], signed=True) for x in v]


def _pairs(first: Callable[[Term, Term], Term], second: Callable[[Term, Term], Term]) -> Callable[..., Scalars]:
    return lambda use, a, b: [*map(first, a, b), *map(second, a, b)]


def _pack(largest: int, use: Use, v: Operand) -> Scalars:
    low, part = -1 if largest in (127, 32767) else 0, integer(32 // len(v))
    scaled = (x.apply(ops.FMAX, low).apply(ops.FMIN, 1) * largest for x in v)
    return [join([x.apply(ops.FROUND).apply(ops.FTOS, type=I32).resize(part) for x in scaled])]


def _unpack(largest: int, use: Use, word: Operand) -> Scalars:
    parts = (part.resize(I32, signed=largest in (127, 32767)) for part in word[0].split(use.type.length))
    return [part.smax(-largest).apply(ops.STOF, type=F32) / largest for part in parts]


def _integer_dot(use: Use, a: Operand, b: Operand, *rest: Operand | int) -> Scalars:
    """A last number says that each factor is four bytes in a word."""
    (result,), signs = leaf_types(use.type), (use.name[0] == "S", use.name[:2] == "SD")
    x, y = (
        [part.resize(result, signed) for part in (v if v[1:] else v[0].split(4))]
        for v, signed in zip((a, b), signs, strict=True)
    )
    total = sum(map(Term.__mul__, x[1:], y[1:]), x[0] * y[0])
    if "AccSat" not in use.name or not isinstance(rest[0], Operand):
        return [total]
    (start,), wrapped = rest[0], rest[0][0] + total
    if not signs[0]:
        return [(wrapped < start).select(-1, wrapped)]
    return [
        ((start ^ wrapped) & (total ^ wrapped))
        .slt(0)
        .select(start.sar(result.bits - 1) ^ (1 << result.bits - 1) - 1, wrapped)
    ]


_RANGES = {"Unorm4x8": 255, "Snorm4x8": 127, "Unorm2x16": 65535, "Snorm2x16": 32767}
EACH: Each = {
    "SAbs": abs,
    "SSign": lambda x: x.smax(-1).smin(1),
    "SMod": _signed_modulo,
    "SClamp": lambda x, low, high: x.smax(low).smin(high),
    "UClamp": lambda x, low, high: x.umax(low).umin(high),
    "BitReverse": lambda x: x.apply(ops.REVERSE),
    "BitFieldUExtract": lambda x, offset, count: x >> offset & _mask(x, count),
    "BitFieldSExtract": _extract_signed,
    "BitFieldInsert": _insert,
    "ExpectKHR": lambda x, _: x,
    "QuantizeToF16": lambda x: floats.convert(floats.convert(x, F16), F32),
}
WHOLE: Whole = {
    "BitCount": partial(_resized, Term.popcount),
    "FindILsb": partial(_resized, lambda x: _highest(x & -x)),
    "FindUMsb": partial(_resized, _highest),
    "FindSMsb": partial(_resized, lambda x: _highest(x ^ x.sar(x.width - 1))),
    "IAddCarry": _pairs(Term.__add__, lambda a, b: (a + b < a).resize(a.type)),
    "ISubBorrow": _pairs(Term.__sub__, lambda a, b: (a < b).resize(a.type)),
    "UMulExtended": _pairs(Term.__mul__, lambda a, b: a.apply(ops.UMULHI, b)),
    "SMulExtended": _pairs(Term.__mul__, lambda a, b: a.apply(ops.SMULHI, b)),
    **{f"Pack{name}": partial(_pack, largest) for name, largest in _RANGES.items()},
    **{f"Unpack{name}": partial(_unpack, largest) for name, largest in _RANGES.items()},
    "PackHalf2x16": lambda use, v: [join([floats.convert(x, F16) for x in v])],
    "UnpackHalf2x16": lambda use, word: [floats.convert(half.bitcast(F16), F32) for half in word[0].split(2)],
    **{f"{sign}Dot{end}": _integer_dot for sign in ("S", "U", "SU") for end in ("", "AccSat")},
    "AssumeTrueKHR": lambda use, holds: None,
}
