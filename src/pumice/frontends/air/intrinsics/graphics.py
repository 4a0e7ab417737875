"""Sampling, derivatives and discarding."""

from __future__ import annotations

from functools import partial
from itertools import chain

from pumice.errors import UnsupportedError
from pumice.frontends.air.intrinsics.call import Call, Each, Whole
from pumice.frontends.air.intrinsics.maths import through_f32
from pumice.ir import ops
from pumice.ir.terms import Term
from pumice.ir.types import F32, I32, Float, vector
from pumice.library import floats


def _sample(
    layered: bool, call: Call, texture: list[Term], sampler: list[Term], place: list[Term], *options: list[Term]
) -> list[Term]:
    """Newer versions add a least level, and give a second result that matters for sparse textures."""
    layer = options[0][0].apply(ops.UTOF, type=F32) if layered else place[0].like(0)
    _, offset, (explicit,), (level,), *rest = options[layered:]
    element = call.instruction.type.leaves[0].type.ir
    if explicit.known is None or any(x.known != 0 for x in chain(offset, *rest)) or not isinstance(element, Float):
        raise UnsupportedError("sampling with an offset, a least level or an integer result is not supported")
    op = ops.SAMPLE_LEVEL if explicit.known else ops.SAMPLE
    texel = (
        texture[0]
        .resize(I32)
        .apply(op, sampler[0].resize(I32), *place, layer, level, attr=int(layered), type=vector(F32, 4))
    )
    residency = [texel.like(0, leaf.type.ir) for leaf in call.instruction.type.leaves[4:]]
    return [floats.convert(x, element) for x in texel.parts(4)] + residency


def _discard(call: Call) -> None:
    call.builder.emit(ops.DISCARD)


def _derivative(axis: int, x: Term) -> Term:
    return x.apply(ops.DERIVATIVE, attr=axis)


WHOLE: Whole = {
    "air.sample_texture_2d": partial(_sample, False),
    "air.sample_texture_2d_array": partial(_sample, True),
    "air.discard_fragment": _discard,
}
EACH: Each = {
    "air.dfdx": through_f32(partial(_derivative, 0)),
    "air.dfdy": through_f32(partial(_derivative, 1)),
    "air.fwidth": through_f32(lambda x: abs(_derivative(0, x)) + abs(_derivative(1, x))),
}
