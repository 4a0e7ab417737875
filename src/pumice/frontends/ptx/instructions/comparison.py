"""Comparison and selection."""

from __future__ import annotations

from pumice.frontends.ptx.forms import BITS, HALVES, INTEGERS, Site, form
from pumice.frontends.ptx.instructions.floating import unpack
from pumice.ir import ops
from pumice.ir.attributes import FloatMode
from pumice.ir.terms import Term, join
from pumice.ir.types import integer

_SCALARS = f"{BITS} {INTEGERS} f32 f64"
_UNSIGNED = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}
# Each unordered comparison is the negation of an ordered one.
_UNORDERED = {"equ": "ne", "neu": "eq", "ltu": "ge", "leu": "gt", "gtu": "le", "geu": "lt", "nan": "num"}
_CLASSES = {
    "cmp": " ".join(["eq ne lt le gt ge num", *_UNSIGNED, *_UNORDERED]),
    "bool": "and or xor",
    "type": f"{_SCALARS} {HALVES}",
}


def compare_integers(test: str, a: Term, b: Term, signed: bool) -> Term:
    if test in ("eq", "ne"):
        return a.apply(ops.OPS[test], b)
    low, high = (a, b) if test[0] == "l" else (b, a)
    sign = "s" if signed else "u"
    return low.apply(ops.OPS[sign + test.replace("g", "l")], high)


def _compare_floats(test: str, a: Term, b: Term, mode: FloatMode) -> Term:
    if test in _UNORDERED:
        return ~_compare_floats(_UNORDERED[test], a, b, mode)
    if test == "num":
        return a.apply(ops.FEQ, a) & b.apply(ops.FEQ, b)
    if test == "ne":
        return a.apply(ops.FLT, b, attr=mode) | b.apply(ops.FLT, a, attr=mode)
    low, high = (b, a) if test[0] == "g" else (a, b)
    return low.apply(ops.OPS[f"f{test.replace('g', 'l')}"], high, attr=mode)


def _outcomes(i: Site, a: Term, b: Term) -> list[Term]:
    """Returns the comparison's outcome for each lane of the type."""
    test = i["cmp"]
    is_float = i.type.kind == "f"
    if test in (_UNSIGNED if is_float else (*_UNORDERED, "num")):
        i.fail("is not a comparison of that type")
    if is_float:
        return [_compare_floats(test, x, y, i.mode) for x, y in zip(unpack(a, i.type), unpack(b, i.type), strict=True)]
    return [compare_integers(_UNSIGNED.get(test, test), a, b, i.type.signed and test not in _UNSIGNED)]


def _combined(i: Site, outcomes: list[Term], other: Term | None) -> list[Term]:
    return outcomes if other is None else [outcome.apply(ops.OPS[i["bool"]], other) for outcome in outcomes]


@form("setp.cmp{.ftz}.type p:pred|q:pred, a, b", **_CLASSES)
@form("setp.cmp.bool{.ftz}.type p:pred|q:pred, a, b, c:pred", **_CLASSES)
def setp(i: Site, a: Term, b: Term, other: Term | None = None) -> list[Term]:
    outcomes = _outcomes(i, a, b)
    return _combined(i, outcomes if len(outcomes) == 2 else [outcomes[0], ~outcomes[0]], other)


@form("set.cmp{.ftz}.dtype.type d:dtype, a, b", dtype=f"u16 s16 u32 s32 f32 {HALVES}", **_CLASSES)
@form("set.cmp.bool{.ftz}.dtype.type d:dtype, a, b, c:pred", dtype=f"u16 s16 u32 s32 f32 {HALVES}", **_CLASSES)
def set_value(i: Site, a: Term, b: Term, other: Term | None = None) -> Term:
    outcomes = _combined(i, _outcomes(i, a, b), other)
    result = i.type_of("dtype")
    true = result.format.encode(1) if result.format else -1
    return join([outcome.select(true, 0, integer(result.bits // len(outcomes))) for outcome in outcomes])


@form("selp.type d, a, b, c:pred", type=_SCALARS)
def selp(i: Site, a: Term, b: Term, condition: Term) -> Term:
    return condition.select(a, b)


@form("slct{.ftz}.type.ctype d, a, b, c:ctype", type=_SCALARS, ctype="s32 f32")
def slct(i: Site, a: Term, b: Term, c: Term) -> Term:
    is_not_negative = ~c.slt(0) if i["ctype"] == "s32" else _compare_floats("ge", c, c.like(0), i.mode)
    return is_not_negative.select(a, b)
