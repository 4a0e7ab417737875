"""Derivatives and discarding."""

from __future__ import annotations

from functools import partial

from pumice.frontends.air.intrinsics.call import Call, Each, Whole
from pumice.frontends.air.intrinsics.maths import through_f32
from pumice.ir.shader import native
from pumice.ir.terms import Term
from pumice.ir.types import VOID


def _discard(call: Call) -> None:
    """The fragment runs on, for its neighbours' derivatives."""
    native(call.builder, "DemoteToHelperInvocation", VOID)


def _derivative(name: str, x: Term) -> Term:
    return Term(x.builder, native(x.builder, name, x.type, x.value))


WHOLE: Whole = {"air.discard_fragment": _discard}
EACH: Each = {
    "air.dfdx": through_f32(partial(_derivative, "DPdx")),
    "air.dfdy": through_f32(partial(_derivative, "DPdy")),
    "air.fwidth": through_f32(partial(_derivative, "Fwidth")),
}
