"""GL_NV_shader_texture_footprint, which tells which texels a lookup would read."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from pumice.frontends.glsl.builtins.table import compute
from pumice.frontends.glsl.builtins.textures import finish, named_parameters
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import TYPES, spelled
from pumice.frontends.glsl.values.overloads import IN, OUT, Call, Signature
from pumice.frontends.glsl.values.places import extract
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir import ops
from pumice.ir.nodes import Value
from pumice.ir.types import BOOL, F32, S32, Image, Member, Type, struct, vector


def _build(names: list[str], call: Call, *arguments: Any) -> Value:
    unit = call.unit
    named = dict(zip(names, arguments, strict=True))
    footprint = named["footprint"]
    # The instruction's result has one more member at its start, which the function returns.
    type = struct("", Member("", BOOL), *footprint.type.members)
    operands = [named[name] for name in ("image", "place", "granularity", "coarse")]
    both = finish(call, "SampleFootprintNV", type, operands, named)
    is_one_level, *parts = (extract(unit, both, at) for at in range(len(type.members)))
    call.give(footprint, unit.emit(ops.CONSTRUCT, footprint.type, *parts))
    return is_one_level


def _signatures(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    image = given[0] if given else None
    if not isinstance(image, Image) or spelled(image) not in ("sampler2D", "sampler3D"):
        return []
    parameters = {"image": image, "place": vector(F32, image.axes), **named_parameters(token.text, image)}
    parameters |= {"granularity": S32, "coarse": BOOL, "footprint": TYPES[f"gl_TextureFootprint{image.dim}NV"]}
    forms = [parameters]
    if "Lod" not in parameters and "Grad" not in parameters:
        forms.append(parameters | {"Bias": F32})
    return [
        Signature(
            [OUT if name == "footprint" else IN for name in form], [*form.values()], BOOL, partial(_build, [*form])
        )
        for form in forms
    ]


_NAMES = " ".join(f"textureFootprint{kind}NV" for kind in ("", "Clamp", "Lod", "Grad", "GradClamp"))
compute(_NAMES, _signatures, "NV_shader_texture_footprint")
