"""Reads a declaration's qualifiers, and checks that each may stand where it does."""

from __future__ import annotations

from pumice.frontends.glsl.extensions import need
from pumice.frontends.glsl.fields import SPACES, Qualifiers
from pumice.frontends.glsl.lexer import Token
from pumice.frontends.glsl.specifiers import whole_number
from pumice.frontends.glsl.syntax import COHERENCE, RAY_STORAGE, Node
from pumice.frontends.glsl.unit import Unit
from pumice.ir.grammar import ImageFormat

WORKGROUPS, RAYS = "comp task mesh", "rgen rint rahit rchit rmiss rcall"
GRAPHICS = "vert tesc tese geom frag"
PRECISIONS = frozenset({"highp", "mediump", "lowp"})
INTERPOLATION = frozenset({"smooth", "flat", "noperspective", "pervertexEXT"})
VARYING = INTERPOLATION | {"centroid", "sample", "patch", "perprimitiveEXT", "invariant"}
MEMORY = frozenset({*COHERENCE, "volatile", "restrict", "readonly", "writeonly", "nonprivate", "nontemporal"})
# GLSL's spelling of each is SPIR-V's in lower case, with a few underscores.
FORMATS = {name.lower(): name for name in vars(ImageFormat) if name[0] == "R"}

_EXCLUSIVE = (PRECISIONS, INTERPOLATION, {"centroid", "sample", "patch"}, {*COHERENCE})
_STAGES = {
    "in": f"{GRAPHICS} mesh",
    "out": f"{GRAPHICS} mesh",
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
_BLOCKS, _FEEDBACK = "uniform uniform; buffer buffer; shared shared;", "vert tesc tese geom"
_INTERLOCKS = [f"{what}_interlock_{order}ordered" for what in ("pixel", "sample") for order in ("", "un")]
_ATTACHMENTS = [f"non_coherent_{what}_attachment_readext" for what in ("color", "depth", "stencil")]
# Names (`=` if they take a value), what they may qualify (`;` if it stands alone), the stages, and an extension.
_LAYOUTS = [
    ("location=", f"in out uniform tileImageEXT {' '.join(RAY_STORAGE)}", "", ""),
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
]
_RULES: dict[str, list[tuple[bool, str, str, str]]] = {}
for _names, _places, _stages, _extensions in _LAYOUTS:
    for _name in _names.split():
        _RULES.setdefault(_name.rstrip("="), []).append((_name[-1] == "=", _places, _stages, _extensions))
_FORMAT_RULE = [(False, "uniform", "", "")]
_RIVALS = ({"std140", "std430", "scalar"}, {"row_major", "column_major"})
_POWERS_OF_TWO = ("align", "buffer_reference_align", "descriptor_stride")


def read_qualifiers(unit: Unit, nodes: list[Node]) -> Qualifiers:
    found = Qualifiers()
    for node in nodes:
        if node.kind == "layout":
            _layout(unit, found, node.token, *node.parts)
        else:
            _word(unit, found, node.token)
    return found


def _word(unit: Unit, found: Qualifiers, token: Token) -> None:
    word = token.text
    if word in ("attribute", "varying"):
        if unit.since(420, 0) or (word == "attribute" and unit.stage != "vert"):
            token.fail(f"`{word}` is not allowed here: write `in` or `out`")
        word = "out" if (word, unit.stage) == ("varying", "vert") else "in"
    found.tokens[word] = token
    if word in SPACES or word in ("const", "inout"):
        pair = {found.storage, word}
        if found.storage and pair not in ({"in", "out"}, {"const", "in"}):
            token.fail(f"`{word}` cannot go with `{found.storage}`")
        found.storage = "inout" if pair == {"in", "out"} else "const" if "const" in pair else word
        found.traits |= pair & {"const"}
    elif word in found.traits - MEMORY or any(word in group and found.traits & group for group in _EXCLUSIVE):
        token.fail(f"`{word}` repeats or contradicts another qualifier")
    else:
        found.traits |= {word}


def _layout(unit: Unit, found: Qualifiers, token: Token, node: Node | None) -> None:
    name = token.text.lower()
    is_format = name.replace("_", "") in FORMATS
    rules = _FORMAT_RULE if is_format else _RULES.get(name)
    if not rules:
        token.fail(f"Vulkan has no layout qualifier `{token.text}`")
    if rules[0][0] != bool(node):
        token.fail(f"`{token.text}` takes no value" if node else f"`{token.text}` needs a value")
    if extensions := rules[0][3]:
        need(token, *extensions.split())
    value = whole_number(unit, node, f"the value of `{name}`") if node else 0
    if not 0 <= value < 1 << 32 or (name in _POWERS_OF_TWO and value.bit_count() != 1):
        token.fail(f"`{name}` must be a power of two" if name in _POWERS_OF_TWO else f"`{name}` is out of range")
    if is_format:
        name, value = "format", list(FORMATS).index(name.replace("_", ""))
    merge_layout(found.layout, {name: value})
    found.tokens[name] = token


def merge_layout(layout: dict[str, int], newer: dict[str, int]) -> dict[str, int]:
    for rivals in _RIVALS:
        for name in rivals if not rivals.isdisjoint(newer) else ():
            layout.pop(name, None)
    layout.update(newer)
    return layout


def check_layout(unit: Unit, found: Qualifiers, place: str) -> None:
    """`place` is as in the table above."""
    for name in found.layout:
        rules, token = _RULES.get(name, _FORMAT_RULE), found.tokens[name]
        in_stage = [places for _, places, stages, _ in rules if not stages or unit.stage in stages.split()]
        if not in_stage:
            token.fail(f"`{token.text}` is not for this stage")
        if not any(place in places.split() for places in in_stage):
            choices = [f"`{word}` alone" if word[-1] == ";" else f"`{word}`" for word in " ".join(in_stage).split()]
            token.fail(f"`{token.text}` can only go with {' or '.join(choices).replace(';`', '`')}")


def check_stage(unit: Unit, found: Qualifiers) -> None:
    for word, token in found.tokens.items():
        if word in _STAGES and unit.stage not in _STAGES[word].split():
            token.fail(f"`{word}` is not for this stage")


def forbid(found: Qualifiers, words: frozenset[str] | set[str], cause: str) -> None:
    for word, token in found.tokens.items():
        if word in words:
            token.fail(f"`{token.text}` cannot qualify {cause}")
