"""What a shader says of its stage as a whole, as in `layout(triangles) in;`, and the execution modes that follow."""

from __future__ import annotations

from pumice.frontends.glsl.interface.qualifiers import STENCIL_LAYOUTS, WORKGROUPS, merge_layout
from pumice.frontends.glsl.syntax.extensions import OPENGL, need
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.values.fields import Field, Qualifiers
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.nodes import Value, const
from pumice.ir.shader import TILE_SHADING_RATE, Specialized
from pumice.ir.types import I32

MAX_PATCH_VERTICES = 32
_MOST_EMITTED_VERTICES = 256
_INDEXED_PRIMITIVES = {
    f"Primitive{shape}IndicesEXT": f"out {shape.lower()}s" for shape in ("Point", "Line", "Triangle")
}
_VERTICES = {"in points": 1, "in lines": 2, "in lines_adjacency": 4, "in triangles": 3, "in triangles_adjacency": 6}
# Groups of settings with their execution modes. A shader may have one of each, and must if the group has a name.
_GROUPS: dict[str, list[tuple[str, dict[str, str]]]] = {
    "tesc": [("vertices", {"out vertices": "OutputVertices"})],
    "tese": [
        ("a kind of primitive", {"in triangles": "Triangles", "in quads": "Quads", "in isolines": "Isolines"}),
        (
            "",
            {
                "in equal_spacing": "SpacingEqual",
                "in fractional_even_spacing": "SpacingFractionalEven",
                "in fractional_odd_spacing": "SpacingFractionalOdd",
            },
        ),
        ("", {"in ccw": "VertexOrderCcw", "in cw": "VertexOrderCw"}),
        ("", {"in point_mode": "PointMode"}),
    ],
    "geom": [
        (
            "a kind of input",
            dict(
                zip(
                    _VERTICES,
                    "InputPoints InputLines InputLinesAdjacency Triangles InputTrianglesAdjacency".split(),
                    strict=True,
                )
            ),
        ),
        (
            "a kind of output",
            {
                "out points": "OutputPoints",
                "out line_strip": "OutputLineStrip",
                "out triangle_strip": "OutputTriangleStrip",
            },
        ),
        ("max_vertices", {"out max_vertices": "OutputVertices"}),
        ("", {"in invocations": "Invocations"}),
    ],
    "mesh": [
        (
            "a kind of output",
            {"out points": "OutputPoints", "out lines": "OutputLinesEXT", "out triangles": "OutputTrianglesEXT"},
        ),
        ("max_vertices", {"out max_vertices": "OutputVertices"}),
        ("max_primitives", {"out max_primitives": "OutputPrimitivesEXT"}),
    ],
    "frag": [
        ("", {"in early_fragment_tests": "EarlyFragmentTests"}),
        ("", {"in post_depth_coverage": "PostDepthCoverage"}),
        ("", {"in full_quads": "RequireFullQuadsKHR"}),
        ("", {"in early_and_late_fragment_tests_amd": "EarlyAndLateFragmentTestsAMD"}),
        ("", {"in non_coherent_attachment_readqcom": "NonCoherentTileAttachmentReadQCOM"}),
        ("", {"in pixel_center_integer": "PixelCenterInteger"}),
        *(
            (
                "",
                {
                    f"out {name}": name.title().replace("_", "").replace("Amd", "AMD")
                    for name in STENCIL_LAYOUTS
                    if face in name
                },
            )
            for face in ("front", "back")
        ),
        (
            "",
            {
                "out depth_any": "",
                **{f"out depth_{way}": f"Depth{way.title()}" for way in ("greater", "less", "unchanged")},
            },
        ),
        (
            "",
            {
                f"in {what}_interlock_{order}": f"{what.title()}Interlock{order.title()}EXT"
                for what in ("pixel", "sample")
                for order in ("ordered", "unordered")
            },
        ),
        *(
            ("", {f"in non_coherent_{what}_attachment_readext": f"NonCoherent{what.title()}AttachmentReadEXT"})
            for what in ("color", "depth", "stencil")
        ),
    ],
}
_DERIVATIVES = {f"in derivative_group_{kind}khr": f"DerivativeGroup{kind.title()}KHR" for kind in ("quads", "linear")}
_EVERYWHERE = [("", _DERIVATIVES), ("", {"in quad_derivatives": "QuadDerivativesKHR"})]
_IMPLIED = {"tese": ["in equal_spacing", "in ccw"], "geom": ["in invocations"]}
_COUNTS = ("OutputVertices", "OutputPrimitivesEXT", "Invocations")
_LIMITS = {"out vertices": MAX_PATCH_VERTICES, "in invocations": 127}
_INHERITED = {"std140", "std430", "scalar", "row_major", "column_major", "xfb_buffer", "stream"}


def settle(unit: Unit, storage: str, found: Qualifiers) -> None:
    """Records a layout that stands alone, as in `layout(std430) buffer;`: a default, or a setting of the stage."""
    inherited = {name: value for name, value in found.layout.items() if name in _INHERITED}
    if inherited:
        merge_layout(unit.defaults[storage].layout, inherited)
    for name, value in found.layout.items():
        if name in ("binding", "offset"):
            need(found.tokens[name], OPENGL, what=f"a default `{name}`")
        elif name == "xfb_stride":
            buffer = unit.defaults["out"].layout.get("xfb_buffer", 0)
            set_once(unit, f"xfb_stride {buffer}", value, found.tokens[name])
        elif name not in inherited:
            set_once(unit, f"{storage} {name}", value, found.tokens[name])


def set_once(unit: Unit, key: str, value: int, token: Token) -> None:
    rivals = [other for _, group in _groups(unit) if key in group for other in group if other != key]
    first_value, _ = unit.settings.setdefault(key, (value, token))
    if first_value != value or not unit.settings.keys().isdisjoint(rivals):
        token.fail(f"`{token.text}` contradicts what was declared before")
    if (unit.stage, key) == ("geom", "out max_vertices") and value > _MOST_EMITTED_VERTICES:
        token.fail(f"`{token.text}` is more than gl_MaxGeometryOutputVertices")
    is_count = key in _LIMITS or key in ("in local_size_x", "in local_size_y", "in local_size_z")
    if is_count and not 0 < value <= _LIMITS.get(key, value):
        token.fail(f"`{token.text}` is out of range")


def _groups(unit: Unit) -> list[tuple[str, dict[str, str]]]:
    return _GROUPS.get(unit.stage, []) + _EVERYWHERE


def setting(unit: Unit, key: str, default: int = 0) -> int:
    return unit.settings[key][0] if key in unit.settings else default


def has_derivatives(unit: Unit) -> bool:
    return unit.stage == "frag" or not unit.settings.keys().isdisjoint(_DERIVATIVES)


def is_arrayed(unit: Unit, storage: str, traits: frozenset[str]) -> bool:
    stages = {"in": ("tesc", "tese", "geom"), "out": ("tesc", "mesh")}.get(storage, ())
    return (unit.stage in stages and traits.isdisjoint(["patch", "taskNV"])) or "pervertexEXT" in traits


def arrayed_length(unit: Unit, field: Field) -> int:
    """How many vertices or primitives an arrayed input or output has, or 0 if the shader has not said yet."""
    if unit.stage == "geom":
        return next((count for key, count in _VERTICES.items() if key in unit.settings), 0)
    if field.builtin == "PrimitiveIndicesNV":
        corners = next((count for key, count in _VERTICES.items() if key.replace("in ", "out ") in unit.settings), 0)
        return corners * setting(unit, "out max_primitives")
    if unit.stage == "mesh":
        is_per_primitive = not field.traits.isdisjoint(["perprimitiveEXT", "indices"])
        return setting(unit, "out max_primitives" if is_per_primitive else "out max_vertices")
    if unit.stage == "frag":
        return _VERTICES["in triangles"]
    return MAX_PATCH_VERTICES if field.storage == "in" else setting(unit, "out vertices")


def workgroup_size(unit: Unit) -> list[Value]:
    sizes: list[Value] = []
    for axis in "xyz":
        size = const(I32, setting(unit, f"in local_size_{axis}", 1))
        number = setting(unit, f"in local_size_{axis}_id", -1)
        if number < 0:
            sizes.append(size)
            continue
        constant = unit.workgroup_constants.setdefault(number, Specialized(size, f"local_size_{axis}", number))
        constant.default = size
        sizes.append(constant)
    return sizes


def finish_stage(unit: Unit, end: Token) -> None:
    declared = unit.declared
    settings = unit.settings
    if any("passthrough" in field.layout for field in unit.interface):
        _imply_passed_primitive(unit, end)
    for name, group in _groups(unit):
        chosen = [key for key in group if key in settings] or [k for k in _IMPLIED.get(unit.stage, []) if k in group]
        if name and not chosen:
            end.fail(f"this stage must declare {name}, with `layout(...) {next(iter(group)).split()[0]};`")
        for key in chosen:
            if group[key]:
                declared.modes[group[key]] = [setting(unit, key, 1)] if group[key] in _COUNTS else []
    for field in unit.interface:
        if field.used and field.builtin in _INDEXED_PRIMITIVES and _INDEXED_PRIMITIVES[field.builtin] not in settings:
            end.fail(f"`{field.name}` does not fit the primitive that the shader gives out")
    if unit.stage == "frag":
        is_lower = end.has(OPENGL) and "in origin_upper_left" not in settings
        declared.modes["OriginLowerLeft" if is_lower else "OriginUpperLeft"] = []
    if "shader_64bit_indexing" in unit.pragmas:
        need(end, "EXT_shader_64bit_indexing", what="#pragma shader_64bit_indexing")
        declared.modes["Shader64BitIndexingEXT"] = []
    rates = [f"in shading_rate_{axis}qcom" for axis in "xyz"]
    if not settings.keys().isdisjoint(rates):
        declared.modes[TILE_SHADING_RATE] = [setting(unit, rate, 1) for rate in rates]
    if "in post_depth_coverage" in settings and "EarlyFragmentTests" not in declared.modes:
        _, token = settings["in post_depth_coverage"]
        if not token.has("ARB_post_depth_coverage"):
            token.fail("post_depth_coverage needs early_fragment_tests")
        declared.modes["EarlyFragmentTests"] = []
    if " primitive_culling" in settings:
        declared.capabilities.add("RayTraversalPrimitiveCullingKHR")
    if unit.stage in WORKGROUPS.split():
        declared.block = workgroup_size(unit)
        declared.constants += [size for size in declared.block if isinstance(size, Specialized)]
        _check_derivative_groups(unit, end)


def _imply_passed_primitive(unit: Unit, end: Token) -> None:
    """A geometry shader of GL_NV_geometry_shader_passthrough gives out the one primitive that it takes."""
    outputs = {"in points": "out points", "in lines": "out line_strip", "in triangles": "out triangle_strip"}
    for taken, given in outputs.items():
        if taken in unit.settings:
            set_once(unit, given, 0, end)
            set_once(unit, "out max_vertices", _VERTICES[taken], end)


def _check_derivative_groups(unit: Unit, end: Token) -> None:
    if unit.stage == "comp" and end.has("KHR_compute_shader_derivatives") and not has_derivatives(unit):
        end.fail("GL_KHR_compute_shader_derivatives needs derivative_group_quadsKHR or derivative_group_linearKHR")
    if any(isinstance(size, Specialized) for size in unit.declared.block):
        return
    x, y, z = (setting(unit, f"in local_size_{axis}", 1) for axis in "xyz")
    if "DerivativeGroupQuadsKHR" in unit.declared.modes and (x % 2 or y % 2):
        end.fail("derivative_group_quadsKHR needs a local_size_x and a local_size_y that are even")
    if "DerivativeGroupLinearKHR" in unit.declared.modes and x * y * z % 4:
        end.fail("derivative_group_linearKHR needs a workgroup whose size is a multiple of four")
