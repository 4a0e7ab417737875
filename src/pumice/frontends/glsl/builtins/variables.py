"""Built-in variables. Each comes into being when a shader first names it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pumice.frontends.glsl.interface import execution_modes
from pumice.frontends.glsl.interface.qualifiers import GRAPHICS, RAYS, STENCIL_LAYOUTS, WORKGROUPS, forbid
from pumice.frontends.glsl.syntax.extensions import OPENGL, need
from pumice.frontends.glsl.syntax.keywords import MEMORY, NEVER, VARYING
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import TYPES, spelled
from pumice.frontends.glsl.values.fields import SPACES, Field, Qualifiers
from pumice.frontends.glsl.values.places import Operand, Place, load
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir import ops
from pumice.ir.nodes import FALSE, Const, Value, const
from pumice.ir.shader import Root, Specialized
from pumice.ir.types import BOOL, I32, I64, Array, Member, Type, array, block, innermost, vector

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
_BLOCKS = {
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
# Only these variables may be declared again.
_REDECLARABLE = """FragCoord FragDepth FragStencilRefEXT ClipDistance CullDistance SampleMask Layer PrimitiveIndicesNV
    PrimitivePointIndicesEXT PrimitiveLineIndicesEXT PrimitiveTriangleIndicesEXT""".split()
# These arrays have no size, but cannot be longer than this.
LONGEST = {"ClipDistance": 8, "CullDistance": 8, "SampleMask": 1}
# Each of these layout qualifiers goes with one built-in.
_REDECLARED_WITH = {
    **{f"depth_{way}": "FragDepth" for way in ("any", "greater", "less", "unchanged")},
    **dict.fromkeys(STENCIL_LAYOUTS, "FragStencilRefEXT"),
    **dict.fromkeys(["origin_upper_left", "pixel_center_integer"], "FragCoord"),
    **dict.fromkeys(["viewport_relative", "secondary_view_offset"], "Layer"),
    "override_coverage": "SampleMask",
}
_MICROMAP = "gl_EnableOpacityMicromapEXT"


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


def _block(unit: Unit, token: Token, instance: str) -> Place:
    if instance in unit.builtins:
        return unit.builtins[instance]
    tag, storage, _, entries = _BLOCKS[instance]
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
    _set_members(field, members, 0)
    unit.builtins[instance] = _add(unit, field)
    return unit.builtins[instance]


def _set_members(field: Field, members: list[Field], length: int) -> None:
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
    if name in _BLOCKS and unit.stage in _BLOCKS[name].stages.split():
        return _block(unit, token, name)
    members = (entry.partition(":")[0] for entry in (*_PER_VERTEX.split(), *_ADDED_PER_VERTEX))
    if name.removeprefix("gl_") in members and unit.stage in _BLOCKS[""].stages.split():
        whole = _block(unit, token, "")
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
    _MICROMAP: _micromap,
}


def note_use(unit: Unit, token: Token, field: Field) -> None:
    if field.builtin and not field.used:
        needs = (need for name, stages, need in _CAPABILITIES if name == field.builtin and unit.stage in stages.split())
        unit.declared.capabilities.update(needs)
        if field.builtin in _MODES:
            unit.declared.modes[_MODES[field.builtin]] = []
    field.used = True


def requalify(unit: Unit, name: Token, number: int) -> None:
    """Makes a built-in constant a specialisation constant, as `layout(constant_id = 1) name;` asks."""
    default = builtin_variable(unit, name)
    if not isinstance(default, Const) or default.type is not default.type.scalar:
        name.fail(f"`{name.text}` cannot become a specialisation constant")
    constant = Specialized(default, name.text, number)
    unit.declared.constants.append(constant)
    unit.scopes[0][name.text] = constant
    if name.text == _MICROMAP:
        unit.declared.modes["OpacityMicromapIdKHR"] = [constant]


def redeclare(unit: Unit, name: Token, found: Qualifiers, type: Type, value: Value | None) -> None:
    place = builtin_variable(unit, name)
    if (
        name.text == _MICROMAP
        and type is BOOL
        and isinstance(value, Const)
        and found.storage == "const"
        and not found.layout
    ):
        unit.declared.modes["OpacityMicromapIdKHR"] = [value]
        return
    field = place.field if isinstance(place, Place) else None
    if not field or field.members or value or field.storage != found.storage:
        name.fail(f"`{name.text}` cannot be declared in this way: names that start with `gl_` are reserved")
    is_old_style = field.builtin in ("Position", "PointSize") and name.has("ARB_separate_shader_objects")
    if (field.builtin not in _REDECLARABLE and not is_old_style) or (unit.es and field.builtin == "FragCoord"):
        name.fail(f"`{name.text}` cannot be declared again")
    if field.builtin.startswith("Frag"):
        forbid(found, VARYING | MEMORY, f"`{name.text}`")
    if field.used and found.layout:
        name.fail(f"`{name.text}` must be declared again before it is used")
    _update(field, Field(name, type, found))
    for key in field.layout.keys() & _REDECLARED_WITH.keys():
        if field.builtin != _REDECLARED_WITH[key]:
            name.fail(f"`{key}` cannot qualify `{name.text}`")
        execution_modes.set_once(unit, f"{field.storage} {key}", 0, name)
        note_use(unit, name, field)


def _update(field: Field, new: Field) -> None:
    old = field.type
    type = new.type
    is_sized = isinstance(old, Array) and isinstance(type, Array) and not old.length and old.element is type.element
    is_sized |= "perviewNV" in field.traits and innermost(old) is innermost(type)
    if (old is not type and not is_sized) or "location" in new.layout:
        new.token.fail(f"`{field.name}` is {spelled(old)}, and has no location")
    if (
        isinstance(type, Array)
        and type.length
        and (type.length <= field.largest or type.length > LONGEST.get(field.builtin, type.length))
    ):
        new.token.fail(f"this size does not fit `{field.name}`")
    field.type = type
    field.token = new.token
    field.traits = field.traits | new.traits
    field.layout = field.layout | new.layout


def redeclare_block(unit: Unit, new: Field) -> None:
    """A built-in block that is declared again keeps only the members that the new declaration names."""
    if "passthrough" in new.layout and not new.name:
        new.name = "gl_in"
        new.type = array(new.type, 0, 0)
    known = _BLOCKS.get(new.name)
    tag = new.token.text
    if (
        not known
        or (known.tag, known.storage) != (tag, new.storage)
        or unit.stage not in known.stages.split()
        or bool(new.name) != isinstance(new.type, Array)
    ):
        new.token.fail(f"this stage has no such block as `{tag}`")
    field = _block(unit, new.token, new.name).field
    assert field
    if ("redeclared" in field.traits and not unit.linked) or any(member.used for member in field.members):
        new.token.fail(f"`{tag}` may be declared again only once, and before it is used")
    field.traits |= {"redeclared"}
    named = {member.name: member for member in new.members}
    kept = [member for member in field.members if member.name in named]
    for member in kept:
        _update(member, named.pop(member.name))
        if "Rate" in member.name:
            unit.declared.capabilities.add("FragmentShadingRateKHR")
    for member in named.values():
        member.token.fail(f"`{tag}` has no member `{member.name}`")
    field.layout |= new.layout
    _set_members(field, kept, getattr(new.type, "length", 0))
