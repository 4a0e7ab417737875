"""AMD's functions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pumice.frontends.glsl.builtins import images, textures
from pumice.frontends.glsl.builtins.stages import interpolate
from pumice.frontends.glsl.builtins.subgroups import SCANS
from pumice.frontends.glsl.builtins.table import by, compute, define
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.values.operators import kind
from pumice.frontends.glsl.values.overloads import IN, Call, Signature
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.grammar import Scope
from pumice.ir.nodes import Value, const
from pumice.ir.types import I32, S32, Image, Type, vector

_BALLOT = "AMD_shader_ballot"
_VERTEX = "AMD_shader_explicit_vertex_parameter"
# These are the instructions for floats, signed integers and unsigned ones.
_REDUCTIONS = {"add": ("FAdd", "IAdd", "IAdd"), "min": ("FMin", "SMin", "UMin"), "max": ("FMax", "SMax", "UMax")}


def _reduce(names: Sequence[str], scan: int, ending: str, call: Call, x: Value) -> Value:
    call.unit.declared.capabilities |= {"Groups", f"SPV_{_BALLOT}"}
    return call.native(f"Group{names[kind(x.type)]}{ending}", const(I32, Scope.Subgroup), scan, x)


def _fetch_fragment(call: Call, image: Value, *rest: Value) -> Value:
    """A subpass is read where the fragment is, which the instruction counts as the origin."""
    place = [const(vector(S32, 2), 0)] if getattr(image.type, "dim", "") == "SubpassData" else []
    return call.native(f"F{call.token.text[1:]}", textures.without_sampler(call.unit, image), *place, *rest)


def _fragment_fetches(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    image = given[0] if given else None
    if not isinstance(image, Image) or not image.multisampled or (image.use != "sampled" and image.dim == "2D"):
        return []
    types: list[Type] = [image]
    if image.dim == "2D":
        types.append(vector(S32, textures.coordinate_count(image)))
    if "Mask" in token.text:
        return [Signature([IN] * len(types), types, I32, _fetch_fragment)]
    return [Signature([IN] * (len(types) + 1), [*types, I32], vector(image.element, 4), _fetch_fragment)]


for _name, _names in _REDUCTIONS.items():
    for _word, _scan in SCANS.items():
        _start = f"{_name}Invocations{_word}Scan" if _word else f"{_name}Invocations"
        define(f"{_start}AMD", "fhdIU", "T -> T", partial(_reduce, _names, _scan, ""), _BALLOT)
        define(f"{_start}NonUniformAMD", "fhdIU", "T -> T", partial(_reduce, _names, _scan, "NonUniformAMD"), _BALLOT)
for _name, _scalars, _forms, _extension in [
    ("swizzleInvocationsAMD", "fiu", "T #uvec4 -> T", _BALLOT),
    ("swizzleInvocationsMaskedAMD", "fiu", "T #uvec3 -> T", _BALLOT),
    ("writeInvocationAMD", "fiu", "T T uint -> T", _BALLOT),
    ("mbcntAMD", "", "uint64_t -> uint", _BALLOT),
    ("cubeFaceIndexAMD", "", "vec3 -> float", "AMD_gcn_shader"),
    ("cubeFaceCoordAMD", "", "vec3 -> vec2", "AMD_gcn_shader"),
    ("timeAMD", "", "-> uint64_t", "AMD_gcn_shader"),
]:
    define(_name, _scalars, _forms, by(f"SPV_{_extension}.{_name[0].upper()}{_name[1:]}"), _extension)
for _name in ("Min", "Max", "Mid"):
    _choices = [f"SPV_AMD_shader_trinary_minmax.{_kind}{_name}3AMD" for _kind in "FSU"]
    define(f"{_name.lower()}3", "fhIU", "T T T -> T", by(*_choices), "AMD_shader_trinary_minmax")
_AT_VERTEX = partial(interpolate, f"SPV_{_VERTEX}.InterpolateAtVertexAMD")
define("interpolateAtVertexAMD", "fhiu", "&T #uint -> T", _AT_VERTEX, _VERTEX, "frag")
compute("fragmentMaskFetchAMD fragmentFetchAMD", _fragment_fetches, "AMD_shader_fragment_mask")
compute(
    "imageLoadLodAMD imageStoreLodAMD sparseImageLoadLodAMD", images.load_or_store, "AMD_shader_image_load_store_lod"
)
for _start in ("texture", "sparseTexture"):
    for _shift in ("", "Offset", "Offsets"):
        compute(f"{_start}GatherLod{_shift}AMD", textures.sampling, "AMD_texture_gather_bias_lod")
