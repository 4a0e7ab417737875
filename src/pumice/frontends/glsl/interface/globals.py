"""Checks a variable or a block that is part of the shader's interface, and gives it a root."""

from __future__ import annotations

from pumice.frontends.glsl.interface import execution_modes
from pumice.frontends.glsl.interface.qualifiers import FORMATS, STENCIL_LAYOUTS, check_stage, forbid
from pumice.frontends.glsl.syntax.extensions import OPENGL, need
from pumice.frontends.glsl.syntax.keywords import HIT_OBJECT_STORAGE, MEMORY, NEVER, PRECISIONS, VARYING
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import ATOMIC_COUNTER, LOCAL_HANDLES, require_arithmetic, spelled
from pumice.frontends.glsl.values.fields import SPACES, Field, Qualifiers
from pumice.frontends.glsl.values.places import Place, mark_precise
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.grammar import Decoration
from pumice.ir.shader import STORAGE_CLASS, CooperativeVector, Root, SpirvType, is_declared_by, is_long_vector
from pumice.ir.types import (
    BF16,
    BOOL,
    F16,
    F32,
    F64,
    I32,
    I64,
    S32,
    S64,
    Array,
    CooperativeMatrix,
    Float,
    Handle,
    Image,
    Matrix,
    Reference,
    Space,
    Struct,
    Type,
    array,
    innermost,
    leaves_in,
    parts_of,
    scalar_count,
)

_BLOCK_ONLY = {*"std140 std430 scalar row_major column_major offset align push_constant shaderrecordext".split()}
_BLOCK_ONLY |= {"buffer_reference", "buffer_reference_align"}
_BUILTIN_ONLY = {"origin_upper_left", "depth_any", "depth_greater", "depth_less", "depth_unchanged"}
_BUILTIN_ONLY |= {"pixel_center_integer", "override_coverage", "viewport_relative", "secondary_view_offset"}
_BUILTIN_ONLY |= {*STENCIL_LAYOUTS}
MAX_VIEWS = 4  # gl_MaxMeshViewCountNV
_BUILTIN_DECORATION = f"{Decoration.BuiltIn} "
# A shader may have only one variable in each of these spaces.
_SINGLE = {Space.PARAM: "push_constant block", Space.RECORD: "shaderRecordEXT block", Space.TASK: "task payload"}
_SINGLE |= {Space.PAYLOAD_IN: "rayPayloadInEXT", Space.HIT: "hitAttributeEXT", Space.CALLABLE_IN: "callableDataInEXT"}


def check_precision(unit: Unit, name: Token, found: Qualifiers, type: Type) -> str:
    """Returns the precision that holds, if any."""
    inner = innermost(type).scalar
    explicit = next(iter(found.traits & PRECISIONS), "")
    if inner not in (F32, S32, I32) and not isinstance(inner, Handle):
        if explicit and (inner.bits < 8 or inner is F16):
            name.fail(f"{spelled(type)} has no precision")
        return ""
    if explicit or not unit.has_precisions:
        unit.has_precisions |= bool(explicit)
        return explicit
    spelling = "int" if inner is I32 else spelled(inner)
    default = str(unit.find(f"precision {spelling}") or "")
    if default or not unit.es:
        return default
    if spelling in ("sampler2D", "samplerCube") or (spelling == "int" and unit.stage == "frag"):
        return "mediump"
    if (spelling == "float" and unit.stage == "frag") or (isinstance(inner, Image) and inner.use != "texture"):
        name.fail(f"{spelling} has no default precision: write `precision highp {spelling};`")
    return ""


def with_views(name: Token, type: Type) -> Type:
    """Gives its length to an array that has an element for each view."""
    if not isinstance(type, Array) or type.length not in (0, MAX_VIEWS):
        name.fail(f"`{name.text}` is perviewNV, so it needs a dimension of the size gl_MaxMeshViewCountNV")
    return array(type.element, MAX_VIEWS, 0)


def _space_of(field: Field) -> Space:
    if "push_constant" in field.layout:
        return Space.PARAM
    if "shaderrecordext" in field.layout:
        return Space.RECORD
    if field.storage == "uniform" and not field.members:
        return Space.HANDLES
    return SPACES.get(field.storage, Space.PRIVATE)


def _check_variable(unit: Unit, field: Field, found: Qualifiers) -> None:
    """Checks a global that is not a block."""
    is_counter = innermost(field.type) is ATOMIC_COUNTER
    forbid(found, _BLOCK_ONLY - {"offset"} if is_counter else _BLOCK_ONLY, "anything but a block or its members")
    if precision := check_precision(unit, field.token, found, field.type):
        field.traits |= {precision}
    if field.storage == "uniform" and field.token.has(OPENGL) and not isinstance(innermost(field.type), Image):
        _check_opengl_uniform(unit, field)
    elif field.storage in ("uniform", "tileImageEXT"):
        _check_opaque(unit, field, found)
    else:
        check_contents(unit, field, found)
        if not isinstance(innermost(field.type), Reference):
            forbid(found, MEMORY - {"volatile"}, "this variable")
    if field.storage in ("buffer", "resourceheap", "samplerheap"):
        field.token.fail(f"a {field.storage} must be a block")


def _check_opengl_uniform(unit: Unit, field: Field) -> None:
    """Checks an atomic counter, or a uniform that is in no block (GL_ARB_gl_spirv)."""
    layout = field.layout
    if innermost(field.type) is not ATOMIC_COUNTER:
        field.traits |= {"loose"}
        if "location" not in layout and not unit.options.map_locations:
            field.token.fail(
                f"`{field.name}` needs `layout(location = ...)`, unless locations are mapped automatically"
            )
        return
    earlier = [
        f for f in unit.interface if "Offset" in f.decorations and f.layout.get("binding") == layout.get("binding")
    ]
    end = max((f.layout["offset"] + I32.size * scalar_count(f.type) for f in earlier), default=0)
    if layout.setdefault("offset", end) % I32.size:
        field.token.fail("the offset of an atomic counter must be a multiple of 4")
    field.decorations |= {STORAGE_CLASS: "AtomicCounter", "Offset": layout["offset"]}


def add_global(unit: Unit, field: Field, found: Qualifiers) -> Place:
    check_stage(unit, found)
    forbidden = _BUILTIN_ONLY if field.storage in ("in", "") else _BUILTIN_ONLY | {"nonuniformEXT"}
    forbid(found, forbidden, f"`{field.name}`")
    if not field.members:
        _check_variable(unit, field, found)
    if field.storage in HIT_OBJECT_STORAGE:
        field.decorations[STORAGE_CLASS] = f"H{field.storage[1:]}"
    for text in [text for text in field.decorations if text.startswith(_BUILTIN_DECORATION)]:
        del field.decorations[text]
        field.builtin = text.removeprefix(_BUILTIN_DECORATION)
    if field.storage in ("in", "out") and not field.builtin:
        _check_varying(unit, field, found)
    elif field.storage not in ("in", "out"):
        forbid(found, VARYING, "anything but an input or an output")
    space = _space_of(field)
    _check_numbers(unit, field, found, space)
    field.root = Root(field.name, field.type, space)
    unit.interface.append(field)
    place = Place(field.type, field.root, field.traits, field)
    if any("precise" in f.traits or innermost(f.type) in unit.precise_types for f in (field, *field.members)):
        mark_precise(unit, place)
    return place


def check_contents(unit: Unit, field: Field, found: Qualifiers) -> None:
    """Checks that a variable or a member holds only the types that its storage allows."""
    name = field.token
    storage = field.storage
    is_varying = storage in ("in", "out")
    is_flat = not found.traits.isdisjoint({"flat", "pervertexEXT", "perprimitiveEXT", "__explicitInterpAMD"})
    is_flat |= bool(found.decorations)
    is_interpolated = storage == "in" and unit.stage == "frag" and not is_flat
    for leaf in leaves_in(field.type):
        scalar = leaf.scalar
        is_narrow_float = isinstance(scalar, Float) and scalar.bits < (16 if is_varying else 8)
        if storage and (isinstance(leaf, Handle | CooperativeMatrix | CooperativeVector) or is_narrow_float):
            name.fail(f"what is `{storage}` cannot hold {spelled(leaf)}")
        if is_varying and (scalar in (BOOL, BF16) or is_long_vector(leaf)):
            name.fail(f"what is `{storage}` cannot hold {spelled(leaf)}")
        if is_varying and isinstance(leaf, Reference):
            name.fail(f"what is `{storage}` cannot hold a reference")
        if storage not in ("uniform", "buffer") and (scalar.bits == 8 or not is_varying):
            require_arithmetic(name, leaf)
        if is_interpolated and (scalar.bits == 64 or not isinstance(scalar, Float)):
            name.fail(f"the input `{field.name}` holds {spelled(leaf)}, so it must be `flat`")


def _check_opaque(unit: Unit, field: Field, found: Qualifiers) -> None:
    name = field.token
    inner = innermost(field.type)
    if not isinstance(inner, Handle | SpirvType) or inner in LOCAL_HANDLES:
        name.fail(
            f"a uniform {spelled(inner)} must be in a block"
            if not isinstance(inner, Struct)
            else "a uniform struct must be in a block, and cannot be opaque"
        )
    dim = inner.dim if isinstance(inner, Image) else ""
    if (dim == "TileImageDataEXT") != (field.storage == "tileImageEXT"):
        name.fail("an attachmentEXT, and nothing else, goes with tileImageEXT")
    if dim == "SubpassData":
        if unit.stage != "frag" or name.has("EXT_shader_tile_image"):
            name.fail("a subpassInput is for fragment shaders that do not use GL_EXT_shader_tile_image")
        if "input_attachment_index" not in field.layout and (
            inner is not field.type or not name.has("EXT_optional_input_attachment_index")
        ):
            name.fail("a subpassInput needs `layout(input_attachment_index = ...)`")
    else:
        forbid(found, {"input_attachment_index"}, "anything but a subpassInput")
    if "descriptor_heap" in field.layout and getattr(inner, "use", "") == "sampled" and dim != "Buffer":
        name.fail("a descriptor heap cannot hold images that are combined with samplers")
    if isinstance(inner, Image) and inner.use == "storage" and dim not in ("SubpassData", "TileImageDataEXT"):
        field.type = with_declared_format(unit, field)
    elif is_declared_by(inner, "TypeTensorARM"):
        forbid(found, {"format"}, spelled(inner))
    else:
        forbid(found, MEMORY - {"nonprivate"} | {"format"}, spelled(inner))
    if "tile_attachmentqcom" in field.layout:
        if dim != "2D":
            name.fail("a tile attachment must be an image, a texture or a sampler of two dimensions")
        field.decorations[STORAGE_CLASS] = "TileAttachmentQCOM"


def with_declared_format(unit: Unit, field: Field) -> Type:
    image = innermost(field.type)
    if not isinstance(image, Image) or image.use != "storage":
        field.token.fail(f"{spelled(image)} has no format")
    return _with_format(field.type, _format(unit, field, image))


def _format(unit: Unit, field: Field, image: Image) -> str:
    name = field.token
    if "format" not in field.layout:
        if "writeonly" not in field.traits and not name.has("EXT_shader_image_load_formatted"):
            name.fail("an image needs a format, unless it is `writeonly` or GL_EXT_shader_image_load_formatted is on")
        return "Unknown"
    format = list(FORMATS.values())[field.layout["format"]]
    ending = {"64ui": I64, "64i": S64, "ui": I32, "i": S32, "": F32}
    if next(type for end, type in ending.items() if format.endswith(end)) is not image.element:
        name.fail(f"the format {format.lower()} does not fit {spelled(image)}")
    if unit.es and not format.startswith(("Rgba32", "Rgba16f", "Rgba16i", "Rgba16ui", "Rgba8", "R32", "R64")):
        name.fail(f"ES lacks the format {format.lower()}")
    if unit.es and format not in ("R32f", "R32i", "R32ui") and field.traits.isdisjoint({"readonly", "writeonly"}):
        name.fail(f"in ES, an image of the format {format.lower()} must be `readonly` or `writeonly`")
    return format


def _with_format(type: Type, format: str) -> Type:
    if isinstance(type, Array):
        return array(_with_format(type.element, format), type.length, 0)
    assert isinstance(type, Image)
    return type.but(format=format)


def _check_shape_in_es(field: Field, is_attribute: bool) -> None:
    """GLSL ES 3.20, sections 4.3.4 and 4.3.6."""
    type = field.type
    parts = parts_of(type)[:1] if isinstance(type, Array) else parts_of(type)
    if any(isinstance(part, Array | Struct) for part in parts) or (is_attribute and isinstance(type, Array)):
        field.token.fail(
            f"in ES, what is `{field.storage}` in this stage cannot be {spelled(type)}, or nest arrays and structs"
        )


def _check_varying(unit: Unit, field: Field, found: Qualifiers) -> None:
    name = field.token
    inner = innermost(field.type)
    way = (field.storage, unit.stage)
    if way in (("in", "vert"), ("out", "frag")):
        forbid(
            found, VARYING - ({"invariant"} if way[0] == "out" else set()), "a vertex's input or a fragment's output"
        )
        if isinstance(inner, Struct) or (way[0] == "out" and (isinstance(inner, Matrix) or inner.scalar.bits == 64)):
            name.fail(f"{'an input' if way[0] == 'in' else 'an output'} of this stage cannot be {spelled(inner)}")
    if way == ("in", "vert") and inner.scalar is F64:
        unit.require(name, 410, NEVER, "ARB_vertex_attrib_64bit NV_gpu_shader5", "an input of doubles")
    if field.storage == "in" and unit.since(420, 0):
        forbid(found, {"invariant"}, "an input")
    if "location" in field.layout and way not in (("in", "vert"), ("out", "frag")):
        unit.require(found.tokens["location"], 410, 0, "ARB_separate_shader_objects", "a location between stages")
    if "xfb_offset" in field.layout and isinstance(field.type, Array) and not field.type.length:
        name.fail("an array that has no size cannot have an xfb_offset")
    if unit.es and unit.stage in ("vert", "frag") and not field.members and "pervertexEXT" not in field.traits:
        _check_shape_in_es(field, is_attribute=way == ("in", "vert"))
    is_for_tasks = way in (("in", "mesh"), ("out", "task"))
    if is_for_tasks != ("taskNV" in field.traits) or (
        "patch" in field.traits and way not in (("out", "tesc"), ("in", "tese"))
    ):
        name.fail(f"this stage has no such `{field.storage}`")
    if field.members and unit.es and unit.version < 320:
        need(name, "EXT_shader_io_blocks", "EXT_geometry_shader", "EXT_tessellation_shader", what="this block")
    by_members = frozenset().union(*(member.traits for member in field.members)) & {"patch", "perprimitiveEXT"}
    field.traits |= by_members
    field.arrayed = execution_modes.is_arrayed(unit, field.storage, field.traits)
    if "passthrough" in field.layout and not isinstance(field.type, Array):
        field.arrayed = False
    if field.arrayed and not isinstance(field.type, Array):
        name.fail(f"`{field.name or name.text}` must be an array, with an element for each vertex or primitive")
    if field.storage == "out":
        field.layout = unit.defaults["out"].layout | field.layout


def _check_numbers(unit: Unit, field: Field, found: Qualifiers, space: Space) -> None:
    name = field.token
    layout = field.layout
    if space in _SINGLE:
        forbid(found, {"set", "binding"}, f"a {_SINGLE[space]}")
        bank = layout.get("bank", 0)
        if any(other.root.type.space is space and other.layout.get("bank", 0) == bank for other in unit.interface):
            name.fail(f"a shader can have only one {_SINGLE[space]}")
    if space is not Space.PARAM:
        forbid(found, {"bank", "member_offset"}, "anything but a push_constant block")
    if space is Space.PARAM and isinstance(field.type, Array):
        name.fail("a push_constant block cannot be an array")
    is_tensor = is_declared_by(innermost(field.type), "TypeTensorARM")  # As in glslang, it needs no binding.
    if field.builtin or is_tensor or not field.traits.isdisjoint(["loose", "taskNV"]):
        return
    if "descriptor_stride" in layout and "descriptor_heap" not in layout:
        name.fail("descriptor_stride needs descriptor_heap")
    if "descriptor_heap" in layout and not (isinstance(field.type, Array) and not field.type.length):
        name.fail("a view of a descriptor heap must be an array with no size")
    is_descriptor = space in (Space.UNIFORM, Space.STORAGE, Space.HANDLES) and "descriptor_heap" not in layout
    if is_descriptor and "binding" not in layout and not (unit.options.map_bindings or name.has("EXT_descriptor_heap")):
        name.fail(f"`{name.text}` needs `layout(binding = ...)`, unless bindings are mapped automatically")
    if field.members and is_descriptor:
        forbid(found, {"location"}, "a uniform block")
    if field.storage == "hitAttributeEXT":
        forbid(found, {"location"}, "a hit attribute")
    has_location = "location" in layout or (field.members and all("location" in m.layout for m in field.members))
    if field.storage in ("in", "out", "tileImageEXT") and not has_location:
        if any("location" in member.layout for member in field.members):
            name.fail("either the block or all of its members need a location")
        if not unit.options.map_locations:
            name.fail(f"`{name.text}` needs `layout(location = ...)`, unless locations are mapped automatically")
        forbid(found, {"component", "index"}, "what has no location")
