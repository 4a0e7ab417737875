"""`cvt`."""

from __future__ import annotations

from pumice.frontends.ptx.forms import INTEGERS, Site, form
from pumice.frontends.ptx.instructions.floating import clamped, flushed, unpack
from pumice.frontends.ptx.instructions.integer import clamp
from pumice.frontends.ptx.types import PtxType
from pumice.ir import ops
from pumice.ir.attributes import FloatMode
from pumice.ir.terms import Term, join
from pumice.ir.types import F32, F64
from pumice.library import softfloat
from pumice.library.floats import convert, to_integer_saturating
from pumice.library.matrices import TF32_MASK

_INTEGERS = f"u8 s8 {INTEGERS}"
_FLOATS = "f16 bf16 f32 f64"
_EIGHTS = "e4m3x2 e5m2x2"
_TF32_DROPPED_BITS = 13


def _flushed_f32(i: Site, x: Term) -> Term:
    return flushed(i, x) if x.type is F32 else x


def _rounding(i: Site) -> FloatMode:
    return FloatMode(i.mode.rounding)


def _range(type: PtxType) -> tuple[int, int]:
    lowest = -(1 << (type.bits - 1)) if type.signed else 0
    return lowest, lowest + (1 << type.bits) - 1


@form("cvt{.sat}.type.atype d, a:atype", type=_INTEGERS, atype=_INTEGERS)
def between_integers(i: Site, a: Term) -> Term:
    source = i.type_of("atype")
    if i["sat"]:
        low, high = _range(i.type)
        source_low, source_high = _range(source)
        if source.signed:
            a = a.smax(max(low, source_low))
        if high < source_high:
            a = a.smin(high) if source.signed else a.umin(high)
    return a.resize(i.type.ir, source.signed)


@form("cvt.rnd{.ftz}{.sat}.type.atype d, a:atype", type=_FLOATS, atype=_INTEGERS)
def from_integer(i: Site, a: Term) -> Term:
    return clamped(i, a.apply(ops.STOF if i.type_of("atype").signed else ops.UTOF, attr=_rounding(i), type=i.type.ir))


@form("cvt.irnd{.ftz}{.sat}.type.atype d, a:atype", type=_INTEGERS, atype=_FLOATS)
def to_integer(i: Site, a: Term) -> Term:
    x = _flushed_f32(i, a) if a.width >= 32 else convert(a, F32)
    # The conversion truncates by itself, and makes 0 of a subnormal on any device.
    whole = x if i["irnd"] == "rzi" else x.apply(ops.FROUND, attr=_rounding(i))
    result = to_integer_saturating(whole, i.type.ir, i.type.signed)
    if x.type is F64 or i.type.bits == 64:  # NaN then gives the sign bit alone, and not 0
        return softfloat.is_nan(x).select(1 << (i.type.bits - 1), result)
    return result


@form("cvt.irnd{.ftz}{.sat}.type.atype d, a:atype", type=_FLOATS, atype=_FLOATS)
def to_integral(i: Site, a: Term) -> Term:
    if a.type is not i.type.ir:
        i.fail("rounds to an integer, so its types must be the same")
    return clamped(i, _flushed_f32(i, a).apply(ops.FROUND, attr=_rounding(i)))


@form("cvt{.rnd}{.ftz}{.sat}.type.atype d, a:atype", type=_FLOATS, atype=_FLOATS)
@form("cvt.rnd{.relu}{.satfinite}.type.atype d, a:atype", rnd="rn rz", type="f16 bf16", atype="f32")
def between_floats(i: Site, a: Term) -> Term:
    format = i.type.format
    assert format
    if format.bits < a.width and not i["rnd"]:
        i.fail("loses precision, so it needs a rounding mode")
    result = _flushed_f32(i, a)
    if format is not a.type:
        result = _flushed_f32(i, convert(result, format, _rounding(i)))
    if i["satfinite"]:
        finite = softfloat.with_sign(
            format, softfloat.is_negative(a), softfloat.magnitude(result).umin(format.infinity - 1)
        )
        result = softfloat.is_nan(a).select(result, finite)
    return clamped(i, result)


@form("cvt.rnd{.relu}{.satfinite}.type.atype d, a:atype, b:atype", rnd="rn rz", type="f16x2 bf16x2", atype="f32")
@form("cvt.rnd{.relu}.satfinite.type.atype d, a:atype, b:atype", rnd="rn", type=_EIGHTS, atype="f32")
def to_pair(i: Site, high: Term, low: Term) -> Term:
    return join([between_floats(i, low), between_floats(i, high)])


@form("cvt.rnd{.relu}.satfinite.type.atype d, a:atype", rnd="rn", type=_EIGHTS, atype="f16x2 bf16x2")
@form("cvt.rnd{.relu}.type.atype d, a:atype", rnd="rn", type="f16x2", atype=_EIGHTS)
def between_pairs(i: Site, a: Term) -> Term:
    return to_pair(i, *reversed(unpack(a, i.type_of("atype"))))


@form("cvt.mode{.satfinite}{.relu}.type.atype d, a:atype", mode="rna rn rz", type="tf32", atype="f32")
def to_tf32(i: Site, a: Term) -> Term:
    """A tf32 is an f32 whose lowest bits are zero."""
    bits = softfloat.magnitude(a)
    half = 1 << (_TF32_DROPPED_BITS - 1)
    is_odd = (bits >> _TF32_DROPPED_BITS) & 1
    rounded = {"rna": bits + half, "rn": bits + is_odd + (half - 1), "rz": bits}[i["mode"]]
    if i["satfinite"]:
        rounded = rounded.umin(F32.infinity - 1)
    result = clamped(i, softfloat.with_sign(F32, softfloat.is_negative(a), rounded & TF32_MASK))
    return softfloat.is_nan(a).select(a.with_bits(F32.nan & TF32_MASK), result)


@form("cvt.pack.sat.to.type d, a, b", to="u16 s16", type="s32")
@form("cvt.pack.sat.to.type.ctype d, a, b, c", to="u2 s2 u4 s4 u8 s8", type="s32", ctype="b32")
def pack(i: Site, high: Term, low: Term, rest: Term | None = None) -> Term:
    to = i.type_of("to")
    mask = (1 << to.bits) - 1
    high = clamp(high, to.bits, to.signed) & mask
    low = clamp(low, to.bits, to.signed) & mask
    packed = (high << to.bits) | low
    return packed if rest is None else (rest << (2 * to.bits)) | packed
