"""GLSL's names for types, and the versions and extensions that have each."""

from __future__ import annotations

from functools import cache

from pumice.frontends.glsl.syntax.extensions import ARITHMETIC, OPENGL, need
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.ir import microscaling, types
from pumice.ir.nodes import Value
from pumice.ir.shader import CooperativeVector, SpirvHandle, SpirvType, spirv_handle
from pumice.ir.types import (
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
    Handle,
    Image,
    Reference,
    Struct,
    Type,
    Vector,
    image,
    leaves_in,
    matrix,
    vector,
)

STRING = Handle("string")
# The name of a scalar, its type, what the names of its vectors start with, and the extensions that bring it.
_SCALARS: list[tuple[str, Type, str, tuple[str, ...]]] = [
    ("bool", BOOL, "b", ()),
    ("int", S32, "i", ()),
    ("uint", I32, "u", ()),
    ("float", F32, "", ()),
    ("double", F64, "d", ("ARB_gpu_shader_fp64", "ARB_vertex_attrib_64bit")),
    *(
        (f"{u}int{bits}_t", make(bits), f"{u or 'i'}{bits}", (f"{ARITHMETIC}_int{bits}", *others))
        for u, make in (("", types.signed_integer), ("u", types.integer))
        for bits, others in {
            8: ["EXT_shader_8bit_storage"],
            16: ["EXT_shader_16bit_storage"],
            32: [],
            64: ["ARB_gpu_shader_int64"],
        }.items()
    ),
    ("float16_t", F16, "f16", (f"{ARITHMETIC}_float16", "EXT_shader_16bit_storage")),
    ("float32_t", F32, "f32", (f"{ARITHMETIC}_float32",)),
    ("float64_t", F64, "f64", (f"{ARITHMETIC}_float64",)),
    ("bfloat16_t", types.BF16, "bf16", ("EXT_bfloat16",)),
    *(
        (f"float{t.name}_t", t, f"f{t.name}", (f"EXT_float_{t.name}",))
        for t in (types.E4M3, types.E5M2, *microscaling.FORMATS)
    ),
]
_RAYS = ("EXT_ray_tracing", "EXT_ray_query")
_HIT_OBJECTS = {f"hitObject{author}": spirv_handle(f"TypeHitObject{author}", "") for author in ("EXT", "NV")}
# A shader makes these objects itself. Every other opaque object is a uniform.
LOCAL_HANDLES = (types.RAY_QUERY, *_HIT_OBJECTS.values())
ATOMIC_COUNTER = spirv_handle("TypeInt", "nn", I32.bits, 0)
TYPES: dict[str, Type] = {"void": types.VOID, "sampler": types.SAMPLER, "samplerShadow": types.SAMPLER}
TYPES |= {"accelerationStructureEXT": types.ACCELERATOR, "rayQueryEXT": types.RAY_QUERY}
# Names that are only types under one of these extensions.
_BROUGHT_BY: dict[str, tuple[str, ...]] = {"accelerationStructureEXT": _RAYS, "rayQueryEXT": _RAYS[1:]}
TYPES |= {"accelerationStructureNV": types.ACCELERATOR, "atomic_uint": ATOMIC_COUNTER, **_HIT_OBJECTS}
_BROUGHT_BY |= {"accelerationStructureNV": ("NV_ray_tracing",), "atomic_uint": (OPENGL,)}
_BROUGHT_BY |= {name: (f"{name.removeprefix('hitObject')}_shader_invocation_reorder",) for name in _HIT_OBJECTS}
for _axes in (2, 3):
    _name = f"gl_TextureFootprint{_axes}DNV"
    _members = {"anchor": vector(I32, _axes), "offset": vector(I32, _axes), "mask": vector(I32, 2)}
    _members |= {"lod": I32, "granularity": I32}  # type: ignore[dict-item]
    TYPES[_name] = types.struct(_name, *(types.Member(*member) for member in _members.items()))
    _BROUGHT_BY[_name] = ("NV_shader_texture_footprint",)
for _name, _scalar, _prefix, _extensions in _SCALARS:
    _family: dict[str, Type] = {_name: _scalar, **{f"{_prefix}vec{n}": vector(_scalar, n) for n in (2, 3, 4)}}
    if _scalar in (F16, F32, F64):
        for _columns in (2, 3, 4):
            _family[f"{_prefix}mat{_columns}"] = matrix(vector(_scalar, _columns), _columns, 0, 0)
            _family |= {f"{_prefix}mat{_columns}x{n}": matrix(vector(_scalar, n), _columns, 0, 0) for n in (2, 3, 4)}
    TYPES |= _family
    _BROUGHT_BY |= dict.fromkeys(_family if _extensions else (), _extensions)

_ELEMENTS = {"": F32, "i": S32, "u": I32, "i64": S64, "u64": I64}
_USES = {"sampler": "sampled", "texture": "texture", "image": "storage"}
_SHAPES = "1D 2D 3D Cube 2DRect Buffer 1DArray 2DArray CubeArray 2DMS 2DMSArray".split()
_ATTACHMENTS = {"subpassInput": "SubpassData", "subpassInputMS": "SubpassData", "attachmentEXT": "TileImageDataEXT"}
# The last letters that an image type can have. Most names fail this test, which spares them the search.
_IMAGE_ENDINGS = tuple("DetrywST")
_SMALL = {types.S8: "int8", types.I8: "int8", types.S16: "int16", types.I16: "int16", F16: "float16"}


class Text(Value):
    """A string, which only a few built-in functions take."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.type = STRING
        self.text = text


@cache
def image_named(name: str) -> Image | None:
    for prefix, element in _ELEMENTS.items():
        rest = name[len(prefix) :] if name.startswith(prefix) else ""
        if rest in _ATTACHMENTS and element.bits == 32:
            return image(element, _ATTACHMENTS[rest], 0, 0, int(rest.endswith("MS")), "storage", "Unknown")
        word = next(filter(rest.startswith, _USES), "")
        shape = rest[len(word) :].removesuffix("Shadow")
        shadow = rest.endswith("Shadow")
        has_depth = not prefix and word == "sampler" and shape not in ("3D", "Buffer") and "MS" not in shape
        if word and shape in _SHAPES and (has_depth or not shadow) and (element.bits == 32 or word == "image"):
            dim = shape.removesuffix("Array").removesuffix("MS").replace("2DRect", "Rect")
            return image(element, dim, int(shadow), int("Array" in shape), int("MS" in shape), _USES[word], "Unknown")
    return None


def builtin_type(token: Token, version: int, es: bool) -> Type | None:
    name = token.text
    if name in ("sampler", "samplerShadow") and token.has(OPENGL):
        return None
    if name in TYPES:
        return TYPES[name] if name not in _BROUGHT_BY or _has_type(token, name, version, es) else None
    found = image_named(name) if name.endswith(_IMAGE_ENDINGS) else None
    if found and (found.element.bits == 64 or found.dim == "TileImageDataEXT"):
        need(token, "EXT_shader_image_int64" if found.element.bits == 64 else "EXT_shader_tile_image")
    if found and es and found.dim in ("1D", "Rect"):
        token.fail(f"ES has no {name}")
    if found and token.has(OPENGL) and (found.use == "texture" or found.dim == "SubpassData"):
        return None  # These are Vulkan's, and in OpenGL they are ordinary names.
    if found and es and version < 320:
        _require_es_image(token, found)
    return found


def _require_es_image(token: Token, image: Image) -> None:
    """ES has these types from version 320 on, and before that by extensions."""
    if image.dim == "Buffer":
        need(token, "EXT_texture_buffer")
    elif image.dim == "Cube" and image.arrayed:
        need(token, "EXT_texture_cube_map_array")
    elif image.multisampled and image.arrayed:
        need(token, "OES_texture_storage_multisample_2d_array")


def _has_type(token: Token, name: str, version: int, es: bool) -> bool:
    return token.has(*_BROUGHT_BY[name]) or (name[0] == "d" and version >= 400 and not es)


def require_type(token: Token, name: str, version: int, es: bool) -> None:
    """Fails if the name is that of a type which this version and these extensions lack."""
    if name in _BROUGHT_BY and not _has_type(token, name, version, es):
        extensions = list(_BROUGHT_BY[name])
        if name == "double":
            extensions.append(f"{ARITHMETIC}_float64")
        need(token, *extensions, what=name)


def converts_implicitly(token: Token, scalar: Type) -> bool:
    """As in glslang, any one of the extensions for explicit types brings the implicit conversions of all of them."""
    return scalar not in _SMALL or any(name.startswith(ARITHMETIC) for name in token.context.settings)


def require_arithmetic(token: Token, type: Type) -> None:
    """The extensions for storage bring types of 8 and 16 bits that can only be copied and converted."""
    for leaf in leaves_in(type):
        if leaf.scalar in _SMALL:
            need(token, f"{ARITHMETIC}_{_SMALL[leaf.scalar]}", what=f"this use of {spelled(leaf)}")


def spelled(type: Type) -> str:
    """The type as GLSL writes it, for messages."""
    if isinstance(type, Array):
        name, bracket, inner = spelled(type.element).partition("[")
        return f"{name}[{type.length or ''}]{bracket}{inner}"
    if isinstance(type, Struct | Reference):
        return type.tag or "struct"
    if isinstance(type, Image):
        prefix = next(prefix for prefix, element in _ELEMENTS.items() if element is type.element)
        words = [word for word, dim in _ATTACHMENTS.items() if dim == type.dim]
        use = next(word for word, use in _USES.items() if use == type.use)
        base = words[0] if words else use + type.dim.replace("Rect", "2DRect")
        endings = {"MS": type.multisampled, "Array": type.arrayed, "Shadow": type.shadow}
        return prefix + base + "".join(ending for ending, is_present in endings.items() if is_present)
    if isinstance(type, CooperativeVector):
        return f"coopvecNV<{spelled(type.element)}, {type.length}>"
    if isinstance(type, SpirvType | SpirvHandle) and type not in TYPES.values():
        instruction, _, *operands = type.arguments
        name = str(instruction).removeprefix("Type")
        words = [spelled(operand) if isinstance(operand, Type) else str(operand) for operand in operands]
        return f"{'spirv_type' if name.isdecimal() else name[0].lower() + name[1:]}<{', '.join(words)}>"
    if isinstance(type, CooperativeMatrix):
        return f"coopmat<{', '.join([spelled(type.element), *map(str, type.shape)])}>"
    other = f"vector<{spelled(type.element)}, {type.length}>" if isinstance(type, Vector) else type.name
    return next((name for name, known in TYPES.items() if known is type), other)
