"""Floating-point arithmetic, in every format."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps

from pumice.frontends.ptx.forms import HALVES, Site, form
from pumice.frontends.ptx.types import PtxType
from pumice.ir import ops
from pumice.ir.terms import Term, join
from pumice.library import softfloat
from pumice.library.floats import saturate

_ARITHMETIC = {"add": ops.FADD, "sub": ops.FSUB, "mul": ops.FMUL, "fma": ops.FMA, "mad": ops.FMA}
_FUNCTIONS = {"rsqrt": ops.RSQRT, "sin": ops.SIN, "cos": ops.COS, "lg2": ops.LOG2, "ex2": ops.EXP2, "tanh": ops.TANH}


def unpack(x: Term, type: PtxType) -> list[Term]:
    assert type.format
    return [x] if type.lanes == 1 else [part.bitcast(type.format) for part in x.split(type.lanes)]


def lanewise(handler: Callable[..., Term]) -> Callable[..., Term]:
    """Lets a handler of scalars serve the packed types too."""

    @wraps(handler)
    def each_lane(i: Site, *operands: Term) -> Term:
        lanes = zip(*(unpack(operand, i.type) for operand in operands), strict=True)
        results = [handler(i, *lane) for lane in lanes]
        return results[0] if len(results) == 1 else join(results)

    return each_lane


def flushed(i: Site, x: Term) -> Term:
    return softfloat.flush(x) if i["ftz"] else x


def clamped(i: Site, x: Term) -> Term:
    """Apply .sat or .relu."""
    if i["relu"]:
        return softfloat.is_nan(x).select(x.with_bits(x.format.nan), softfloat.is_negative(x).select(0, x))
    return saturate(x) if i["sat"] else x


@form("add/sub/mul{.rnd}{.ftz}{.sat}.type d, a, b", type="f32")
@form("add/sub/mul{.rnd}.type d, a, b", type="f64")
@form("add/sub/mul{.rnd}{.ftz}{.sat}.type d, a, b", rnd="rn", type=HALVES)
@form("fma/mad.rnd{.ftz}{.sat}.type d, a, b, c", type="f32")
@form("fma/mad.rnd.type d, a, b, c", type="f64")
@form("fma.rnd{.ftz}{.sat}{.relu}.type d, a, b, c", rnd="rn", type=HALVES)
@lanewise
def arithmetic(i: Site, a: Term, *others: Term) -> Term:
    return clamped(i, a.apply(_ARITHMETIC[i.mnemonic], *others, attr=i.mode))


@form("div.rnd{.ftz}.type d, a, b", type="f32 f64")
@form("div.full{.ftz}.type d, a, b", type="f32")
def div(i: Site, a: Term, b: Term) -> Term:
    return a.apply(ops.FDIV, b, attr=i.mode)


@form("div.approx{.ftz}.type d, a, b", type="f32")
def div_approx(i: Site, a: Term, b: Term) -> Term:
    """The ISA defines this as a * (1 / b), where 1 / b is 0 if |b| > 2**126. Such a b times 4 is infinite."""
    return div(i, a, (abs(b) > 2.0**126).select(b * 4, b))


@form("rcp/sqrt.rnd{.ftz}.type d, a", type="f32 f64")
@form("rcp/sqrt.approx{.ftz}.type d, a", type="f32")
@form("rcp.approx.ftz.type d, a", type="f64")
def rcp_or_sqrt(i: Site, a: Term) -> Term:
    return div(i, a.like(1), a) if i.mnemonic == "rcp" else a.apply(ops.SQRT, attr=i.mode)


@form("rsqrt.approx{.ftz}.type d, a", type="f32 f64")
@form("sin/cos/lg2.approx{.ftz}.type d, a", type="f32")
@form("ex2.approx{.ftz}.type d, a", type=f"f32 {HALVES}")
@form("tanh.approx.type d, a", type=f"f32 {HALVES}")
@lanewise
def function(i: Site, a: Term) -> Term:
    return a.apply(_FUNCTIONS[i.mnemonic], attr=i.mode)


@form("abs/neg{.ftz}.type d, a", type=f"f32 f64 {HALVES}")
@lanewise
def sign(i: Site, a: Term) -> Term:
    return abs(flushed(i, a)) if i.mnemonic == "abs" else -flushed(i, a)


@form("min/max{.ftz}{.NaN}{.xorsign}{.abs}.type d, a, b", type=f"f32 f64 {HALVES}")
@form("min/max{.ftz}{.NaN}{.abs}.type d, a, b, c", type="f32")
@lanewise
def extremum(i: Site, *operands: Term) -> Term:
    result, *others = map(abs, operands) if i["abs"] else operands
    for other in others:
        chosen = result.apply(ops.FMIN if i.mnemonic == "min" else ops.FMAX, other, attr=i.mode)
        if i["NaN"]:
            either_is_nan = softfloat.is_nan(result) | softfloat.is_nan(other)
            chosen = either_is_nan.select(chosen.with_bits(chosen.format.nan), chosen)
        result = chosen
    if i["xorsign"]:
        negative = softfloat.is_negative(operands[0]) ^ softfloat.is_negative(operands[1])
        result = (negative & ~softfloat.is_nan(result)).select(-result, result)
    return result


@form("copysign.type d, a, b", type="f32 f64")
def copysign(i: Site, a: Term, b: Term) -> Term:
    return softfloat.with_sign(b.format, softfloat.is_negative(a), softfloat.magnitude(b))


@form("testp.op.type d:pred, a", op="finite infinite number notanumber normal subnormal", type="f32 f64")
def testp(i: Site, a: Term) -> Term:
    finite = softfloat.magnitude(a) < a.format.infinity
    subnormal = softfloat.is_tiny(a) & ~softfloat.is_zero(a)
    return {
        "finite": finite,
        "infinite": softfloat.is_infinite(a),
        "number": ~softfloat.is_nan(a),
        "notanumber": softfloat.is_nan(a),
        "normal": finite & ~subnormal,  # PTX counts zeros as normal
        "subnormal": subnormal,
    }[i["op"]]
