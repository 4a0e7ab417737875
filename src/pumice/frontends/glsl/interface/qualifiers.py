"""Which qualifiers there are, and where each may stand."""

from __future__ import annotations

from pumice.frontends.glsl.syntax.extensions import OPENGL, need
from pumice.frontends.glsl.syntax.keywords import (
    COHERENCE,
    HIT_OBJECT_STORAGE,
    INTERPOLATION,
    MEMORY,
    NEVER,
    PRECISIONS,
    RAY_STORAGE,
)
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.values.fields import SPACES, Qualifiers
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.grammar import ImageFormat
from pumice.ir.types import I32

# Groups of stages, by their files' suffixes.
GRAPHICS = "vert tesc tese geom frag"
WORKGROUPS = "comp task mesh"
RAYS = "rgen rint rahit rchit rmiss rcall"
# GLSL's spelling of each is SPIR-V's in lower case, with a few underscores.
FORMATS = {name.lower(): name for name in vars(ImageFormat) if name[0] == "R"}

_EXCLUSIVE = (PRECISIONS, INTERPOLATION, {"centroid", "sample", "patch"}, {*INTERPOLATION, "patch"}, {*COHERENCE})
_STAGES = {
    "in": f"{GRAPHICS} mesh",
    "out": f"{GRAPHICS} mesh task",
    "taskNV": "task mesh",
    "perviewNV": "mesh",
    "__explicitInterpAMD": "frag",
    **dict.fromkeys(HIT_OBJECT_STORAGE, "rgen rchit rmiss"),
    "shared": WORKGROUPS,
    "taskPayloadSharedEXT": "task mesh",
    "tileImageEXT": "frag",
    "rayPayloadEXT": "rgen rchit rmiss",
    "rayPayloadInEXT": "rahit rchit rmiss",
    "hitAttributeEXT": "rint rahit rchit",
    "callableDataEXT": "rgen rchit rmiss rcall",
    "callableDataInEXT": "rcall",
    "patch": "tesc tese",
    "perprimitiveEXT": "mesh frag",
    "pervertexEXT": "frag",
}
# An older extension's words for what a newer one has too, each with the capability that the older one declares.
_SYNONYMS = {
    **{word.replace("EXT", "NV"): (word, "") for word in RAY_STORAGE},
    "perprimitiveNV": ("perprimitiveEXT", "MeshShadingNV"),
    "pervertexNV": ("pervertexEXT", "FragmentBarycentricNV"),
    "shaderrecordnv": ("shaderrecordext", ""),
    "derivative_group_quadsnv": ("derivative_group_quadskhr", "ComputeDerivativeGroupQuadsNV"),
    "derivative_group_linearnv": ("derivative_group_linearkhr", "ComputeDerivativeGroupLinearNV"),
}
_HEAPS = "resourceheap samplerheap"
STENCIL_LAYOUTS = [
    f"stencil_ref_{way}_{face}_amd" for face in ("front", "back") for way in ("unchanged", "greater", "less")
]
_BLEND_EQUATIONS = """multiply screen overlay darken lighten colordodge colorburn hardlight softlight difference
    exclusion hsl_hue hsl_saturation hsl_color hsl_luminosity all_equations""".split()
# OpenGL has none of these.
_VULKAN_ONLY = ("push_constant", "input_attachment_index")
_BLOCKS = "uniform uniform; buffer buffer; shared shared;"
_FEEDBACK = "vert tesc tese geom"
_INTERLOCKS = [f"{what}_interlock_{order}ordered" for what in ("pixel", "sample") for order in ("", "un")]
_ATTACHMENTS = [f"non_coherent_{what}_attachment_readext" for what in ("color", "depth", "stencil")]
# Names (`=` if they take a value), what they may qualify (`;` if it stands alone), the stages, and an extension.
_LAYOUTS = [
    (
        "location=",
        f"in out uniform tileImageEXT {' '.join(RAY_STORAGE + HIT_OBJECT_STORAGE)} spirv_storage_class",
        "",
        "",
    ),
    ("component=", "in out", "", ""),
    ("index=", "out", "frag", ""),
    ("set= binding=", "uniform buffer", "", ""),
    ("offset= align=", "uniform buffer shared", "", ""),
    ("std140 std430 row_major column_major", _BLOCKS, "", ""),
    ("scalar", _BLOCKS, "", "EXT_scalar_block_layout"),
    ("push_constant", "uniform", "", ""),
    ("input_attachment_index=", "uniform", "frag", ""),
    ("constant_id=", "const", "", ""),
    ("buffer_reference buffer_reference_align=", "buffer", "", "EXT_buffer_reference"),
    ("shaderrecordext", "buffer", RAYS, "EXT_ray_tracing"),
    ("descriptor_heap descriptor_stride=", "uniform buffer", "", "EXT_descriptor_heap"),
    ("xfb_buffer= xfb_stride=", "out out;", _FEEDBACK, ""),
    ("xfb_offset=", "out", _FEEDBACK, ""),
    ("stream=", "out out;", "geom", ""),
    ("origin_upper_left", "in", "frag", ""),
    ("depth_any depth_greater depth_less depth_unchanged", "out", "frag", ""),
    (" ".join(f"local_size_{axis}= local_size_{axis}_id=" for axis in "xyz"), "in;", WORKGROUPS, ""),
    ("derivative_group_quadskhr derivative_group_linearkhr", "in;", WORKGROUPS, "KHR_compute_shader_derivatives"),
    ("vertices=", "out;", "tesc", ""),
    ("triangles quads isolines equal_spacing fractional_even_spacing fractional_odd_spacing", "in;", "tese", ""),
    ("cw ccw point_mode", "in;", "tese", ""),
    ("points lines lines_adjacency triangles triangles_adjacency invocations=", "in;", "geom", ""),
    ("points line_strip triangle_strip max_vertices=", "out;", "geom", ""),
    ("points lines triangles max_vertices= max_primitives=", "out;", "mesh", ""),
    ("early_fragment_tests", "in;", "frag", ""),
    ("post_depth_coverage", "in;", "frag", "ARB_post_depth_coverage EXT_post_depth_coverage"),
    (" ".join(_INTERLOCKS), "in;", "frag", "ARB_fragment_shader_interlock"),
    (" ".join(_ATTACHMENTS), "in;", "frag", "EXT_shader_tile_image"),
    ("full_quads", "in;", "frag", "EXT_shader_quad_control"),
    ("quad_derivatives", "in;", "", "EXT_shader_quad_control"),
    ("primitive_culling", ";", "", "EXT_ray_flags_primitive_culling"),
    ("pixel_center_integer", "in", "frag", OPENGL),
    ("binding= offset=", "uniform;", "", ""),
    ("offset= row_major column_major", _HEAPS, "", ""),
    ("heap_offset= descriptor_size=", _HEAPS, "", "EXT_structured_descriptor_heap"),
    ("buffer_type", "uniform buffer", "", "EXT_structured_descriptor_heap"),
    ("shaderrecordnv", "buffer", RAYS, "NV_ray_tracing"),
    ("derivative_group_quadsnv derivative_group_linearnv", "in;", "comp", "NV_compute_shader_derivatives"),
    ("bank= member_offset=", "uniform", "", "NV_push_constant_bank"),
    ("override_coverage", "out", "frag", "NV_sample_mask_override_coverage"),
    ("passthrough", "in", "geom", "NV_geometry_shader_passthrough"),
    ("viewport_relative", "out", _FEEDBACK, "NV_viewport_array2"),
    ("secondary_view_offset=", "out", _FEEDBACK, "NV_stereo_view_rendering"),
    ("early_and_late_fragment_tests_amd", "in;", "frag", "AMD_shader_early_and_late_fragment_tests"),
    (" ".join(STENCIL_LAYOUTS), "out", "frag", "AMD_shader_early_and_late_fragment_tests"),
    ("tile_attachmentqcom", "uniform", "frag comp", "QCOM_tile_shading"),
    ("non_coherent_attachment_readqcom", "in;", "frag", "QCOM_tile_shading"),
    (" ".join(f"shading_rate_{axis}qcom=" for axis in "xyz"), "in;", "comp", "QCOM_tile_shading"),
    # SPIR-V has no place for the next two, since the pipeline says the same.
    ("num_views=", "in;", "vert", "OVR_multiview"),
    (" ".join(f"blend_support_{name}" for name in _BLEND_EQUATIONS), "out;", "frag", ""),
]


class _Rule:
    def __init__(self, takes_value: bool, places: str, stages: str, extensions: str) -> None:
        self.takes_value = takes_value
        self.places = places
        self.stages = stages
        self.extensions = extensions


_RULES: dict[str, list[_Rule]] = {}
for _names, _places, _stages, _extensions in _LAYOUTS:
    for _name in _names.split():
        _RULES.setdefault(_name.rstrip("="), []).append(_Rule(_name.endswith("="), _places, _stages, _extensions))
_FORMAT_RULE = [_Rule(False, f"uniform {_HEAPS}", "", "")]
_RIVALS = ({"std140", "std430", "scalar"}, {"row_major", "column_major"})
# Each of these exists from a desktop and an ES version on, or with one of some extensions.
_LAYOUTS_SINCE = {
    **dict.fromkeys(["component", "xfb_buffer", "xfb_offset", "xfb_stride"], (440, NEVER, "ARB_enhanced_layouts")),
    **{f"depth_{way}": (0, NEVER, "EXT_conservative_depth") for way in ("any", "greater", "less", "unchanged")},
    "binding": (420, 0, "ARB_shading_language_420pack"),
    "early_fragment_tests": (420, 0, "ARB_shader_image_load_store"),
}
# These are glslang's values of the built-in constants that limit each.
_LARGEST = {"xfb_buffer": 3, "xfb_stride": 256, "local_size_x": 1024, "local_size_y": 1024}
_POWERS_OF_TWO = ("align", "buffer_reference_align", "descriptor_stride", "shading_rate_xqcom", "shading_rate_yqcom")


def _usual_word(unit: Unit, word: str) -> str:
    usual, capability = _SYNONYMS.get(word, (word, ""))
    if capability:
        unit.declared.capabilities.add(capability)
    return usual


def add_word(unit: Unit, found: Qualifiers, token: Token) -> None:
    word = _usual_word(unit, token.text)
    if word == "noperspective" and unit.es:
        need(token, "NV_shader_noperspective_interpolation")
    if word in ("attribute", "varying"):
        if unit.since(420, 0) or (word == "attribute" and unit.stage != "vert"):
            token.fail(f"`{word}` is not allowed here: write `in` or `out`")
        word = "out" if (word, unit.stage) == ("varying", "vert") else "in"
    found.tokens[word] = token
    if word in SPACES or word in ("const", "inout"):
        pair = {found.storage, word}
        if found.storage and pair not in ({"in", "out"}, {"const", "in"}):
            token.fail(f"`{word}` cannot go with `{found.storage}`")
        if pair == {"in", "out"}:
            found.storage = "inout"
        else:
            found.storage = "const" if "const" in pair else word
        found.traits |= pair & {"const"}
    elif word in found.traits - MEMORY or any(word in group and found.traits & group for group in _EXCLUSIVE):
        token.fail(f"`{word}` repeats or contradicts another qualifier")
    else:
        found.traits |= {word}


def _is_format(name: str) -> bool:
    return name.replace("_", "") in FORMATS


def check_layout_name(token: Token, has_value: bool) -> None:
    name = token.text.lower()
    rules = _FORMAT_RULE if _is_format(name) else _RULES.get(name)
    if not rules or (name in _VULKAN_ONLY and token.has(OPENGL)):
        token.fail(f"{'OpenGL' if token.has(OPENGL) else 'Vulkan'} has no layout qualifier `{token.text}`")
    if rules[0].takes_value != has_value:
        token.fail(f"`{token.text}` takes no value" if has_value else f"`{token.text}` needs a value")
    if rules[0].extensions:
        need(token, *rules[0].extensions.split())


def add_layout(unit: Unit, found: Qualifiers, token: Token, value: int) -> None:
    name = _usual_word(unit, token.text.lower())
    if not 0 <= value <= _LARGEST.get(name, I32.mask) or (name in _POWERS_OF_TWO and value.bit_count() != 1):
        token.fail(f"`{name}` must be a power of two" if name in _POWERS_OF_TWO else f"`{name}` is out of range")
    if _is_format(name):
        value = list(FORMATS).index(name.replace("_", ""))
        name = "format"
    merge_layout(found.layout, {name: value})
    found.tokens[name] = token


def merge_layout(layout: dict[str, int], newer: dict[str, int]) -> dict[str, int]:
    for rivals in _RIVALS:
        if not rivals.isdisjoint(newer):
            for name in rivals:
                layout.pop(name, None)
    layout.update(newer)
    return layout


def check_layout(unit: Unit, found: Qualifiers, place: str) -> None:
    """`place` is a storage qualifier, with a `;` after it if the layout stands alone."""
    for name in found.layout:
        token = found.tokens[name]
        rules = _RULES.get(token.text.lower(), _FORMAT_RULE)
        in_stage = [rule.places for rule in rules if not rule.stages or unit.stage in rule.stages.split()]
        if not in_stage:
            token.fail(f"`{token.text}` is not for this stage")
        if name in _LAYOUTS_SINCE:
            unit.require(token, *_LAYOUTS_SINCE[name], what=f"`{token.text}`")
        if not any(place in places.split() for places in in_stage):
            choices = [f"`{word}` alone" if word[-1] == ";" else f"`{word}`" for word in " ".join(in_stage).split()]
            token.fail(f"`{token.text}` can only go with {' or '.join(choices).replace(';`', '`')}")


def check_stage(unit: Unit, found: Qualifiers) -> None:
    for word, token in found.tokens.items():
        if word in _STAGES and unit.stage not in _STAGES[word].split():
            token.fail(f"`{token.text}` is not for this stage")


def forbid(found: Qualifiers, words: frozenset[str] | set[str], cause: str) -> None:
    for word, token in found.tokens.items():
        if word in words:
            token.fail(f"`{token.text}` cannot qualify {cause}")
