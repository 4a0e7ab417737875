"""Functions of integers, and packing."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Signs
from pumice.ir.terms import Term, join
from pumice.ir.types import F16, F32, I32, integer
from pumice.library import floats, integers, softfloat
from pumice.library.shading.use import Each, Operand, Use, Whole, leaf_types

Scalars = list[Term]


def _signed_modulo(a: Term, b: Term) -> Term:
    remainder = a.apply(ops.SREM, b)
    return (remainder.ne(0) & (remainder ^ b).slt(0)).select(remainder + b, remainder)


def _mask(like: Term, count: Term) -> Term:
    """Returns `count` low ones. A count of 0 is a case of its own, since a shift by the whole width wraps."""
    return count.eq(0).select(0, like.like(-1) >> (like.width - count))


def _extract_signed(x: Term, offset: Term, count: Term) -> Term:
    is_empty = count.eq(0)
    at_the_top = x << (x.width - offset - count.resize(offset.type))
    return is_empty.select(0, at_the_top.sar(x.width - count))


def _insert(x: Term, field: Term, offset: Term, count: Term) -> Term:
    mask = _mask(x, count) << offset
    return (x & ~mask) | ((field << offset) & mask)


def _highest_bit(x: Term) -> Term:
    """Returns the index of the highest set bit, or -1 for 0."""
    return x.width - 1 - x.clz()


def _resized(function: Callable[[Term], Term], use: Use, v: Operand) -> Scalars:
    """Applies a function whose result may have another width than its operand."""
    return [function(x).resize(leaf_types(use.type)[0], signed=True) for x in v]


def _pairs(first: Callable[[Term, Term], Term], second: Callable[[Term, Term], Term]) -> Callable[..., Scalars]:
    """Makes an instruction whose result is a struct of two members."""
    return lambda use, a, b: [*map(first, a, b), *map(second, a, b)]


class _Normalized(NamedTuple):
    """An integer format that stands for [0, 1], or for [-1, 1] if it is signed."""

    largest: int
    signed: bool


def _pack(format: _Normalized, use: Use, v: Operand) -> Scalars:
    lowest = -1 if format.signed else 0
    fields = []
    for x in v:
        scaled = x.apply(ops.FMAX, lowest).apply(ops.FMIN, 1) * format.largest
        fields.append(scaled.apply(ops.FROUND).apply(ops.FTOS, type=I32).resize(integer(32 // len(v))))
    return [join(fields)]


def _unpack(format: _Normalized, use: Use, word: Operand) -> Scalars:
    fields = (field.resize(I32, format.signed) for field in word[0].split(use.type.length))
    # The least signed integer has no positive counterpart, and stands for -1 as its neighbour does.
    return [field.smax(-format.largest).apply(ops.STOF, type=F32) / format.largest for field in fields]


def _integer_dot(a_signed: bool, b_signed: bool, use: Use, a: Operand, b: Operand, packing: int = 0) -> Scalars:
    """A factor that is a scalar holds four bytes, which is the only `packing` that SPIR-V has."""
    (result_type,) = leaf_types(use.type)
    if len(a) == 1 and result_type is I32 and None in (a[0].known, b[0].known):
        return [a[0].apply(ops.DOT_BYTES, b[0], 0, attr=Signs(a_signed, b_signed))]

    def elements(factor: Operand, signed: bool) -> Scalars:
        parts = factor if len(factor) > 1 else factor[0].split(4)
        return [part.resize(result_type, signed) for part in parts]

    total, *products = map(Term.__mul__, elements(a, a_signed), elements(b, b_signed))
    return [sum(products, total)]


def _accumulate_dot(
    a_signed: bool, b_signed: bool, use: Use, a: Operand, b: Operand, accumulator: Operand, packing: int = 0
) -> Scalars:
    """Only the last addition saturates. SPIR-V leaves the result undefined if the dot product itself overflows."""
    (product,) = _integer_dot(a_signed, b_signed, use, a, b, packing)
    return [integers.add_saturating(accumulator[0], product, a_signed)]


def _quantize_to_f16(x: Term) -> Term:
    """SPIR-V's OpQuantizeToF16 gives a zero for what is too small to be a normal f16."""
    return floats.convert(softfloat.flush(floats.convert(x, F16)), F32)


_NORMALIZED = {
    "Unorm4x8": _Normalized(255, signed=False),
    "Snorm4x8": _Normalized(127, signed=True),
    "Unorm2x16": _Normalized(65535, signed=False),
    "Snorm2x16": _Normalized(32767, signed=True),
}
# Each dot product's name says whether its first and its second factor are signed.
_DOT_PRODUCTS = {"SDot": (True, True), "UDot": (False, False), "SUDot": (True, False)}
EACH: Each = {
    "SAbs": abs,
    "SSign": lambda x: x.smax(-1).smin(1),
    "SMod": _signed_modulo,
    "SClamp": lambda x, low, high: x.smax(low).smin(high),
    "UClamp": lambda x, low, high: x.umax(low).umin(high),
    "BitReverse": lambda x: x.apply(ops.REVERSE),
    "BitFieldUExtract": lambda x, offset, count: (x >> offset) & _mask(x, count),
    "BitFieldSExtract": _extract_signed,
    "BitFieldInsert": _insert,
    "ExpectKHR": lambda x, _: x,
    "QuantizeToF16": _quantize_to_f16,
}
WHOLE: Whole = {
    "BitCount": partial(_resized, Term.popcount),
    "FindILsb": partial(_resized, lambda x: _highest_bit(x & -x)),
    "FindUMsb": partial(_resized, _highest_bit),
    "FindSMsb": partial(_resized, lambda x: _highest_bit(x ^ x.sar(x.width - 1))),
    "IAddCarry": _pairs(Term.__add__, lambda a, b: ((a + b) < a).resize(a.type)),
    "ISubBorrow": _pairs(Term.__sub__, lambda a, b: (a < b).resize(a.type)),
    "UMulExtended": _pairs(Term.__mul__, lambda a, b: a.apply(ops.UMULHI, b)),
    "SMulExtended": _pairs(Term.__mul__, lambda a, b: a.apply(ops.SMULHI, b)),
    **{f"Pack{name}": partial(_pack, format) for name, format in _NORMALIZED.items()},
    **{f"Unpack{name}": partial(_unpack, format) for name, format in _NORMALIZED.items()},
    "PackHalf2x16": lambda use, v: [join([floats.convert(x, F16) for x in v])],
    "UnpackHalf2x16": lambda use, word: [floats.convert(half.bitcast(F16), F32) for half in word[0].split(2)],
    **{name: partial(_integer_dot, *signs) for name, signs in _DOT_PRODUCTS.items()},
    **{f"{name}AccSat": partial(_accumulate_dot, *signs) for name, signs in _DOT_PRODUCTS.items()},
    "AssumeTrueKHR": lambda use, holds: None,
}
