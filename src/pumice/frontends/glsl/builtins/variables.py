"""Built-in variables. Each comes into being when a shader first names it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pumice.frontends.glsl.interface import execution_modes
from pumice.frontends.glsl.interface.qualifiers import GRAPHICS, RAYS, WORKGROUPS
from pumice.frontends.glsl.syntax.extensions import OPENGL, need
from pumice.frontends.glsl.syntax.keywords import NEVER
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import TYPES
from pumice.frontends.glsl.values.fields import SPACES, Field, Qualifiers
from pumice.frontends.glsl.values.places import Operand, Place, load
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir import ops
from pumice.ir.nodes import FALSE, Value, const
from pumice.ir.shader import Root
from pumice.ir.types import BOOL, I32, I64, Member, Type, array, block, vector

_ALL = f"{GRAPHICS} {WORKGROUPS} {RAYS}"
_HITS = "rint rahit rchit"
_VERTICES = "vert tesc tese geom"
_TRACING = "EXT_ray_tracing"
_BASIC = "KHR_shader_subgroup_basic"
_MASKS = "Eq Ge Gt Le Lt".split()
# Names without `gl_`, each with SPIR-V's if that differs; the type; the stages that read and that write; extensions.
_VARIABLES = [
    ("VertexIndex InstanceIndex", "int", "vert", "", ""),
    ("VertexID=VertexId InstanceID=InstanceId", "int", "vert", "", OPENGL),
    ("BaseVertex BaseInstance", "int", "vert", "", "460"),
    ("BaseVertexARB=BaseVertex BaseInstanceARB=BaseInstance", "int", "vert", "", "ARB_shader_draw_parameters"),
    ("DrawID=DrawIndex", "int", "vert task mesh", "", "460 EXT_mesh_shader NV_mesh_shader"),
    ("DrawIDARB=DrawIndex", "int", "vert task mesh", "", "ARB_shader_draw_parameters"),
    ("PatchVerticesIn=PatchVertices", "int", "tesc tese", "", ""),
    ("InvocationID=InvocationId", "int", "tesc geom", "", ""),
    ("PrimitiveID=PrimitiveId", "int", f"tesc tese frag {_HITS}", "geom", ""),
    ("PrimitiveIDIn=PrimitiveId", "int", "geom", "", ""),
    ("TessLevelOuter", "float[4]", "tese", "tesc", ""),
    ("TessLevelInner", "float[2]", "tese", "tesc", ""),
    ("TessCoord", "vec3", "tese", "", ""),
    ("Layer ViewportIndex", "int", "frag", "geom", ""),
    ("Layer ViewportIndex", "int", "", "vert tese", "ARB_shader_viewport_layer_array NV_viewport_array2"),
    ("Layer ViewportIndex", "int", "", "tesc", "NV_viewport_array2"),
    ("FragCoord", "vec4", "frag", "", ""),
    ("FrontFacing HelperInvocation", "bool", "frag", "", ""),
    ("PointCoord SamplePosition", "vec2", "frag", "", ""),
    ("ClipDistance CullDistance", "float[]", "frag", "", ""),
    ("SampleID=SampleId", "int", "frag", "", ""),
    ("SampleMaskIn=SampleMask", "int[]", "frag", "", ""),
    ("SampleMask", "int[]", "", "frag", ""),
    ("FragDepth", "float", "", "frag", ""),
    ("FragStencilRefARB=FragStencilRefEXT", "int", "", "frag", "ARB_shader_stencil_export"),
    ("FragSizeEXT", "ivec2", "frag", "", "EXT_fragment_invocation_density"),
    ("FragInvocationCountEXT", "int", "frag", "", "EXT_fragment_invocation_density"),
    ("ShadingRateEXT=ShadingRateKHR", "int", "frag", "", "EXT_fragment_shading_rate"),
    ("PrimitiveShadingRateEXT=PrimitiveShadingRateKHR", "int", "", "vert geom", "EXT_fragment_shading_rate"),
    (
        "BaryCoordEXT=BaryCoordKHR BaryCoordNoPerspEXT=BaryCoordNoPerspKHR",
        "vec3",
        "frag",
        "",
        "EXT_fragment_shader_barycentric",
    ),
    ("ViewIndex", "int", f"{GRAPHICS} mesh", "", "EXT_multiview"),
    ("DeviceIndex", "int", _ALL, "", "EXT_device_group"),
    ("NumWorkGroups=NumWorkgroups WorkGroupID=WorkgroupId", "uvec3", WORKGROUPS, "", ""),
    ("LocalInvocationID=LocalInvocationId GlobalInvocationID=GlobalInvocationId", "uvec3", WORKGROUPS, "", ""),
    ("LocalInvocationIndex", "uint", WORKGROUPS, "", ""),
    ("NumSubgroups SubgroupID=SubgroupId", "uint", WORKGROUPS, "", _BASIC),
    ("SubgroupSize SubgroupInvocationID=SubgroupLocalInvocationId", "uint", _ALL, "", _BASIC),
    (" ".join(f"Subgroup{order}Mask" for order in _MASKS), "uvec4", _ALL, "", "KHR_shader_subgroup_ballot"),
    (
        "SubGroupSizeARB=SubgroupSize SubGroupInvocationARB=SubgroupLocalInvocationId",
        "uint",
        _ALL,
        "",
        "ARB_shader_ballot",
    ),
    (
        " ".join(f"SubGroup{order}MaskARB=Subgroup{order}Mask" for order in _MASKS),
        "uvec4",
        _ALL,
        "",
        "ARB_shader_ballot",
    ),
    ("PrimitivePointIndicesEXT", "uint[]", "", "mesh", ""),
    ("PrimitiveLineIndicesEXT", "uvec2[]", "", "mesh", ""),
    ("PrimitiveTriangleIndicesEXT", "uvec3[]", "", "mesh", ""),
    ("LaunchIDEXT=LaunchIdKHR LaunchSizeEXT=LaunchSizeKHR", "uvec3", RAYS, "", _TRACING),
    ("InstanceID=InstanceId", "int", _HITS, "", f"{_TRACING} NV_ray_tracing"),
    ("InstanceCustomIndexEXT=InstanceCustomIndexKHR", "int", _HITS, "", _TRACING),
    ("GeometryIndexEXT=RayGeometryIndexKHR", "int", _HITS, "", _TRACING),
    (
        "WorldRayOriginEXT=WorldRayOriginKHR WorldRayDirectionEXT=WorldRayDirectionKHR",
        "vec3",
        f"{_HITS} rmiss",
        "",
        _TRACING,
    ),
    ("ObjectRayOriginEXT=ObjectRayOriginKHR ObjectRayDirectionEXT=ObjectRayDirectionKHR", "vec3", _HITS, "", _TRACING),
    ("RayTminEXT=RayTminKHR RayTmaxEXT=RayTmaxKHR", "float", f"{_HITS} rmiss", "", _TRACING),
    ("IncomingRayFlagsEXT=IncomingRayFlagsKHR", "uint", f"{_HITS} rmiss", "", _TRACING),
    ("HitTEXT=RayTmaxKHR", "float", "rahit rchit", "", _TRACING),
    ("HitKindEXT=HitKindKHR", "uint", "rahit rchit", "", _TRACING),
    ("ObjectToWorldEXT=ObjectToWorldKHR WorldToObjectEXT=WorldToObjectKHR", "mat4x3", _HITS, "", _TRACING),
    ("ObjectToWorld3x4EXT=ObjectToWorldKHR WorldToObject3x4EXT=WorldToObjectKHR", "mat4x3", _HITS, "", _TRACING),
    ("CullMaskEXT=CullMaskKHR", "uint", f"{_HITS} rmiss", "", "EXT_ray_cull_mask"),
    (
        "HitTriangleVertexPositionsEXT=HitTriangleVertexPositionsKHR",
        "vec3[3]",
        "rahit rchit",
        "",
        "EXT_ray_tracing_position_fetch",
    ),
]
_PER_VERTEX = "Position:vec4 PointSize:float ClipDistance:float[] CullDistance:float[]"
_PER_VIEW = "PositionPerViewNV:vec4[4] ClipDistancePerViewNV:float[4][4] CullDistancePerViewNV:float[4][4]"
_NV_PER_PRIMITIVE = """PrimitiveID:int Layer:int ViewportIndex:int ViewportMask:int[]
    LayerPerViewNV:int[4] ViewportMaskPerViewNV:int[4][1]"""
# Extensions add these members to gl_PerVertex. An input has only the positions.
_ADDED_PER_VERTEX = {
    "ViewportMask:int[]": "NV_viewport_array2",
    **dict.fromkeys(["SecondaryPositionNV:vec4", "SecondaryViewportMaskNV:int[]"], "NV_stereo_view_rendering"),
    **dict.fromkeys(["PositionPerViewNV:vec4[]", "ViewportMaskPerViewNV:int[]"], "NVX_multiview_per_view_attributes"),
}
_PER_PRIMITIVE = "PrimitiveID:int Layer:int ViewportIndex:int CullPrimitiveEXT:bool PrimitiveShadingRateEXT:int"


class _Block(NamedTuple):
    tag: str
    storage: str
    stages: str
    members: str


# The built-in blocks, by the name of their instance.
BLOCKS = {
    "": _Block("gl_PerVertex", "out", "vert tese geom", _PER_VERTEX),
    "gl_in": _Block("gl_PerVertex", "in", "tesc tese geom", _PER_VERTEX),
    "gl_out": _Block("gl_PerVertex", "out", "tesc", _PER_VERTEX),
    "gl_MeshVerticesEXT": _Block("gl_MeshPerVertexEXT", "out", "mesh", _PER_VERTEX),
    "gl_MeshPrimitivesEXT": _Block("gl_MeshPerPrimitiveEXT", "out", "mesh", _PER_PRIMITIVE),
    "gl_MeshVerticesNV": _Block("gl_MeshPerVertexNV", "out", "mesh", f"{_PER_VERTEX} {_PER_VIEW}"),
    "gl_MeshPrimitivesNV": _Block("gl_MeshPerPrimitiveNV", "out", "mesh", _NV_PER_PRIMITIVE),
}
_MEMBER_NAMES = {
    "PrimitiveID": "PrimitiveId",
    "ViewportMask": "ViewportMaskNV",
    "PrimitiveShadingRateEXT": "PrimitiveShadingRateKHR",
}
# What using a built-in takes, beyond what the grammar tells: by its name, and the stages.
_CAPABILITIES = [
    ("ClipDistance", _ALL, "ClipDistance"),
    ("CullDistance", _ALL, "CullDistance"),
    ("PointSize", "geom", "GeometryPointSize"),
    ("PointSize", "tesc tese", "TessellationPointSize"),
    ("Layer", "vert tese", "ShaderViewportIndexLayerEXT"),
    ("ViewportIndex", "vert tese", "ShaderViewportIndexLayerEXT"),
    ("ViewportMaskNV", _VERTICES, "ShaderViewportMaskNV"),
    *((f"Secondary{name}NV", _VERTICES, "ShaderStereoViewNV") for name in ("Position", "ViewportMask")),
    *((f"{name}PerViewNV", _VERTICES, "PerViewAttributesNV") for name in ("Position", "ViewportMask")),
    ("Layer", "tesc", "ShaderViewportIndexLayerEXT"),
]
_MODES = {"FragDepth": "DepthReplacing", "FragStencilRefEXT": "StencilRefReplacingEXT"}
# A fragment shader has each of these from a desktop and an ES version on, or with one of some extensions.
_IN_FRAGMENTS_SINCE = {
    **dict.fromkeys(
        ["SampleId", "SamplePosition", "SampleMask"],
        (400, 320, "ARB_sample_shading OES_sample_variables ARB_gpu_shader5"),
    ),
    **dict.fromkeys(["Layer", "PrimitiveId"], (0, 320, "EXT_geometry_shader")),
    **dict.fromkeys(["ClipDistance", "CullDistance"], (0, NEVER, "EXT_clip_cull_distance")),
    "HelperInvocation": (450, 0, ""),
}
# These arrays have no size, but cannot be longer than this.
LONGEST = {"ClipDistance": 8, "CullDistance": 8, "SampleMask": 1}
MICROMAP = "gl_EnableOpacityMicromapEXT"


def _type(text: str) -> Type:
    name, *lengths = text.replace("]", "").split("[")
    type = TYPES[name]
    for length in reversed(lengths):
        type = array(type, int(length or 0), 0)
    return type


def _add(unit: Unit, field: Field) -> Place:
    field.root = Root(field.name, field.type, SPACES[field.storage])
    unit.interface.append(field)
    return Place(field.type, field.root, field.traits, field)


def _has_member(unit: Unit, token: Token, tag: str, name: str) -> bool:
    """Whether the shader's version and extensions give a built-in block this member."""
    if "Distance" in name and unit.es and not token.has("EXT_clip_cull_distance"):
        return False
    if "Rate" in name:
        is_redeclared = token.text == tag
        return is_redeclared or token.has("EXT_fragment_shading_rate")
    return name != "CullDistance" or unit.since(450, 0) or token.has("ARB_cull_distance")


def builtin_block(unit: Unit, token: Token, instance: str) -> Place:
    if instance in unit.builtins:
        return unit.builtins[instance]
    tag, storage, _, entries = BLOCKS[instance]
    found = Qualifiers(storage, frozenset(["perprimitiveEXT"] if "Primitive" in tag else []))
    members = []
    if tag == "gl_PerVertex":
        added = (entry for entry, extension in _ADDED_PER_VERTEX.items() if extension in unit.extensions)
        entries += "".join(f" {entry}" for entry in added if storage == "out" or "Position" in entry)
    elif unit.stage == "mesh":
        need(token, "NV_mesh_shader" if tag.endswith("NV") else "EXT_mesh_shader")
    for entry in entries.split():
        name, type = entry.split(":")
        if _has_member(unit, token, tag, name):
            member = Field(token, _type(type), found, f"gl_{name}")
            member.builtin = _MEMBER_NAMES.get(name, name)
            if unit.stage == "mesh" and "PerView" in name:
                member.traits |= {"perviewNV"}
            members.append(member)
            if "Rate" in name and token.text != tag:
                unit.declared.capabilities.add("FragmentShadingRateKHR")
    field = Field(token.but(tag), BOOL, found, instance)
    field.builtin = tag
    field.arrayed = bool(instance)
    field.layout = dict(unit.defaults["out"].layout) if storage == "out" else {}
    set_members(field, members, 0)
    unit.builtins[instance] = _add(unit, field)
    return unit.builtins[instance]


def set_members(field: Field, members: list[Field], length: int) -> None:
    type = block(field.builtin, *(Member(member.name, member.type) for member in members))
    field.members = members
    field.type = array(type, length, 0) if field.arrayed else type


def _rows(name: str) -> Sequence[tuple[str, str, str, str, str]]:
    if not name.endswith(("NV", "AMD", "ARM", "QCOM", "OVR")):
        return _VARIABLES
    from pumice.frontends.glsl.builtins.vendors.variables import VARIABLES  # Few shaders need it.

    return VARIABLES


def _variable(unit: Unit, token: Token) -> Place | None:
    wanted = token.text.removeprefix("gl_")
    if unit.options.default_block and unit.stage == "vert" and wanted in ("VertexID", "InstanceID"):
        wanted = wanted.replace("ID", "Index")  # as GL_EXT_vulkan_glsl_relaxed says
    if token.has(OPENGL) and wanted in ("VertexIndex", "InstanceIndex"):
        token.fail(f"{token.text} is for Vulkan: write {token.text.replace('Index', 'ID')}")
    for names, type, readers, writers, extensions in _rows(wanted):
        if wanted not in names or unit.stage not in f"{readers} {writers}".split():
            continue
        entry = next((entry for entry in names.split() if entry.partition("=")[0] == wanted), None)
        if not entry:
            continue
        if extensions and not (extensions.startswith("460") and unit.since(460, NEVER)):
            need(token, *extensions.replace("460", "ARB_shader_draw_parameters").split())
        builtin = entry.rpartition("=")[2]
        if unit.stage == "frag" and builtin in _IN_FRAGMENTS_SINCE:
            unit.require(token, *_IN_FRAGMENTS_SINCE[builtin])
        storage = "in" if unit.stage in readers.split() else "out"
        if (builtin, storage) not in unit.builtins:
            declared = "int[1]" if unit.es and builtin == "SampleMask" else type
            field = Field(token, _type(declared), Qualifiers(storage, _traits(unit, token, builtin)))
            field.builtin = builtin
            field.arrayed = "indices" in field.traits
            unit.builtins[builtin, storage] = _add(unit, field)
        if builtin.startswith("Subgroup"):
            capability = "GroupNonUniformBallot" if "Mask" in builtin else "GroupNonUniform"
            unit.declared.capabilities.add("SubgroupBallotKHR" if token.text.endswith("ARB") else capability)
        return unit.builtins[builtin, storage]
    return None


def _traits(unit: Unit, token: Token, builtin: str) -> frozenset[str]:
    may_move = unit.stage in RAYS.split() and (
        builtin.startswith(("Subgroup", "SMID", "WarpID")) or (builtin, unit.stage) == ("RayTmaxKHR", "rint")
    )
    traits = {
        "patch": builtin.startswith("TessLevel"),
        "indices": builtin.endswith("IndicesEXT") or builtin == "PrimitiveIndicesNV",
        "volatile": may_move or builtin == "HelperInvocation",
    }
    return frozenset(trait for trait, holds in traits.items() if holds)


def _constant(unit: Unit, token: Token) -> Value | None:
    from pumice.frontends.glsl.builtins import constants  # few shaders need its tables

    if token.text in constants.CAPABILITIES:
        unit.declared.capabilities.add(constants.CAPABILITIES[token.text])
    return constants.builtin_constant(token)


def builtin_variable(unit: Unit, token: Token) -> Operand | None:
    name = token.text
    if not name.startswith("gl_"):
        return None
    if name in BLOCKS and unit.stage in BLOCKS[name].stages.split():
        return builtin_block(unit, token, name)
    members = (entry.partition(":")[0] for entry in (*_PER_VERTEX.split(), *_ADDED_PER_VERTEX))
    if name.removeprefix("gl_") in members and unit.stage in BLOCKS[""].stages.split():
        whole = builtin_block(unit, token, "")
        assert whole.field
        parts = (whole.part(m.type, const(I32, at), m) for at, m in enumerate(whole.field.members) if m.name == name)
        return next(parts, None)
    if name in _COMPUTED:
        return _COMPUTED[name](unit, token)
    place = _variable(unit, token)
    if not place:
        return _constant(unit, token)
    if "3x4" not in name and not name.endswith("MaskARB"):
        return place
    # These are another view of one of SPIR-V's built-ins: its transpose, or its low 64 bits.
    assert place.field
    place.field.used = True
    value = load(unit, token, place)
    if "3x4" in name:
        return unit.native("Transpose", TYPES["mat3x4"], value)
    return unit.emit(ops.BITCAST, I64, unit.emit(ops.SWIZZLE, vector(I32, 2), value, attr=(0, 1)))


def _workgroup_size(unit: Unit, token: Token) -> Value | None:
    if unit.stage not in WORKGROUPS.split():
        return None
    if not any(key.startswith("in local_size") for key in unit.settings):
        token.fail("gl_WorkGroupSize cannot be read before the size is declared")
    return unit.emit(ops.CONSTRUCT, vector(I32, 3), *execution_modes.workgroup_size(unit))


def _micromap(unit: Unit, token: Token) -> Value:
    need(token, "EXT_opacity_micromap_ray_query_mode")
    (value,) = unit.declared.modes.get("OpacityMicromapIdKHR", [FALSE])
    assert isinstance(value, Value)
    return value


def _old_output(unit: Unit, token: Token) -> Place | None:
    """Before version 420 a fragment shader need not declare its outputs."""
    if unit.stage != "frag" or unit.since(420, 0):
        return None
    if token.text not in unit.builtins:
        field = Field(token, _type("vec4" if token.text == "gl_FragColor" else "vec4[32]"), Qualifiers("out"))
        field.layout["location"] = 0
        unit.builtins[token.text] = _add(unit, field)
    return unit.builtins[token.text]


_COMPUTED: dict[str, Callable[[Unit, Token], Operand | None]] = {
    "gl_FragColor": _old_output,
    "gl_FragData": _old_output,
    "gl_WorkGroupSize": _workgroup_size,
    MICROMAP: _micromap,
}


def note_use(unit: Unit, token: Token, field: Field) -> None:
    if field.builtin and not field.used:
        needs = (need for name, stages, need in _CAPABILITIES if name == field.builtin and unit.stage in stages.split())
        unit.declared.capabilities.update(needs)
        if field.builtin in _MODES:
            unit.declared.modes[_MODES[field.builtin]] = []
    field.used = True
