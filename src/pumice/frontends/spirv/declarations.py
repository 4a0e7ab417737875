"""A module's types, constants and variables, each translated when it is first used."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from pumice.errors import UnsupportedError
from pumice.frontends.spirv.binary import Binary, Instruction
from pumice.ir import microscaling, types
from pumice.ir.constants import CONSTANTS, aggregate, number
from pumice.ir.full_grammar import names_of
from pumice.ir.nodes import FALSE, TRUE, Const, Value, from_bits, undef
from pumice.ir.shader import (
    ENCODINGS,
    STORAGE_CLASS,
    STORAGE_CLASSES,
    Declarations,
    Decorations,
    Root,
    Specialized,
    default_of,
    spirv_handle,
)
from pumice.ir.types import Array, Image, Matrix, Member, Pointer, Reference, Space, Struct, Type, Vector
from pumice.library.specialization import Specializer
from pumice.source import Location, Source

_SIMPLE = {
    "TypeVoid": types.VOID,
    "TypeBool": types.BOOL,
    "TypeSampler": types.SAMPLER,
    "TypeAccelerationStructureKHR": types.ACCELERATOR,
    "TypeRayQueryKHR": types.RAY_QUERY,
    **{name: spirv_handle(name, "") for name in ("TypeHitObjectEXT", "TypeHitObjectNV")},
}
_FLOATS: dict[object, Type] = {16: types.F16, 32: types.F32, 64: types.F64}
_FLOATS |= {ENCODINGS[t.name]: t for t in (types.BF16, types.E4M3, types.E5M2, *microscaling.FORMATS)}
_SPACES = {name: space for space, name in STORAGE_CLASSES.items()} | {"Private": Space.PRIVATE}
# A root in one of these storage classes names it.
_NAMED_CLASSES = ("HitObjectAttributeEXT", "HitObjectAttributeNV")
_SPACES |= dict.fromkeys(_NAMED_CLASSES, Space.PAYLOAD)
_WITHOUT_SAMPLER = 2  # the operand `Sampled` of a storage image's type
# These decorations are part of a type in the IR, or the back end makes them again.
_DROPPED = {"", "Offset", "MatrixStride", "RowMajor", "ColMajor", "AliasedPointer", "RestrictPointer", "NonUniform"}


@cache
def plain(type: Type) -> Type:
    """A value's type, which has neither a layout nor names."""
    if isinstance(type, Struct):
        return types.struct("", *(Member("", plain(member.type)) for member in type.members))
    if isinstance(type, Array):
        return types.array(plain(type.element), type.length, 0)
    if isinstance(type, Pointer) and not isinstance(type, Reference):
        return types.pointer(plain(type.pointee), type.space)
    return type.with_scalar(type.scalar)


def _with_matrix_layout(type: Type, stride: int, row_major: bool) -> Type:
    if isinstance(type, Array):
        return types.array(_with_matrix_layout(type.element, stride, row_major), type.length, type.stride)
    return types.matrix(type.element, type.length, stride, int(row_major)) if isinstance(type, Matrix) else type


class Scope:
    """What one entry point makes of the module. `compute` translates the operation in a specialisation constant."""

    compute: Callable[[Instruction], Value]

    def __init__(self, binary: Binary) -> None:
        self.binary = binary
        self.declared = Declarations()
        self.specializer = Specializer()
        self.types: dict[int, Type] = {}
        self.values: dict[int, Value] = {}
        # A reference may point to a struct that holds it, so its pointee waits until the outermost type is done.
        self.unfinished: list[tuple[Reference, int]] = []
        self.depth = 0

    def type(self, id: int) -> Type:
        """The type as it is declared, with its names and its layout."""
        if id not in self.types:
            i = self.binary.globals[id]
            if i.name not in _SIMPLE and i.name not in _TYPES:
                raise UnsupportedError(f"SPIR-V's Op{i.name} is not supported as a type")
            self.depth += 1
            self.types[id] = _SIMPLE.get(i.name) or _TYPES[i.name](self, id, *i.operands)
            while self.depth == 1 and self.unfinished:
                reference, pointee = self.unfinished.pop()
                reference.pointee = self.referenced_type(pointee)
            self.depth -= 1
        return self.types[id]

    def referenced_type(self, id: int) -> Type:
        """The type that a buffer reference points to."""
        return self.type(id)

    def adjust_root(self, id: int, root: Root) -> None:
        """A front end that knows the module's source may correct a variable here, before any code uses it."""

    def locate(self, file: str, line: int, column: int) -> Location:
        """The place that an `OpLine` stands for."""
        return Location(Source(file, ""), line, column)

    def length(self, id: int) -> int:
        value = self.value(id)
        default: int = number(default_of(value))
        if not isinstance(default, int) or not 0 <= default < 1 << 31:
            raise ValueError(f"a length is {default}")
        return self.specializer.extent(value, default) if isinstance(value, Specialized) else default

    def decoration(self, owner: object, name: str, default: int = 0) -> int:
        return self.binary.decorations[owner].get(name, [default])[0]

    def decorations(self, owner: object) -> Decorations:
        found = self.binary.decorations[owner].items()
        kept: Decorations = {name: words[0] if words else None for name, words in found if name not in _DROPPED}
        if isinstance(builtin := kept.get("BuiltIn"), int):
            kept["BuiltIn"] = self.enumerant("BuiltIn", builtin)
        return kept

    @staticmethod
    def enumerant(kind: str, value: int) -> str:
        if value not in names_of(kind):
            raise UnsupportedError(f"SPIR-V's {kind} {value} is unknown")
        return names_of(kind)[value]

    def struct(self, id: int, *parts: int) -> Type:
        members = []
        own = self.binary.decorations[id]
        for at, part in enumerate(parts):
            type = self.type(part)
            key = (id, at)
            type = _with_matrix_layout(
                type, self.decoration(key, "MatrixStride"), "RowMajor" in self.binary.decorations[key]
            )
            name = self.binary.names.get(key, "")
            offset = self.decoration(key, "Offset", -1)
            members.append(Member(name, type, offset, tuple(self.decorations(key).items())))
        make = types.block if "Block" in own or "BufferBlock" in own else types.struct
        return make(self.binary.names.get(id, ""), *members)

    def pointer(self, id: int, storage: int, pointee: int) -> Type:
        name = self.enumerant("StorageClass", storage)
        if name not in _SPACES:
            raise UnsupportedError(f"SPIR-V's storage class {name} is not supported")
        if _SPACES[name] is not Space.GLOBAL:
            return types.pointer(self.type(pointee), _SPACES[name])
        reference = Reference(f"pointer{id}", alignment=1)
        self.unfinished.append((reference, pointee))
        return reference

    def image(
        self, id: int, element: int, dim: int, depth: int, arrayed: int, ms: int, use: int, format: int, *_: int
    ) -> Type:
        traits = (
            int(depth == 1),
            arrayed,
            ms,
            "storage" if use == _WITHOUT_SAMPLER else "texture",
            self.enumerant("ImageFormat", format),
        )
        return types.image(self.type(element), self.enumerant("Dim", dim), *traits)

    def value(self, id: int) -> Value:
        if id not in self.values:
            i = self.binary.globals[id]
            if i.name not in _VALUES:
                raise UnsupportedError(f"SPIR-V's Op{i.name} is not supported as a constant")
            value = _VALUES[i.name](self, i, plain(self.type(i.type)))
            if isinstance(value, Const) and "SpecId" in self.binary.decorations[id]:
                value = Specialized(value, self.binary.names.get(id, ""), self.decoration(id, "SpecId"))
                self.declared.constants.append(value)
            self.values[id] = value
        return self.values[id]

    def composite(self, i: Instruction, type: Type) -> Value:
        parts = [self.value(id) for id in i.operands]
        if (
            "Replicate" not in i.name
            and not isinstance(type, types.CooperativeMatrix)
            and [p.type for p in parts] != types.parts_of(type)
        ):
            raise ValueError("a constant's parts do not fit its type")
        is_known = all(isinstance(part, CONSTANTS) for part in parts) and len(parts) == len(types.parts_of(type))
        name = "CompositeConstructReplicateEXT" if "Replicate" in i.name else "CompositeConstruct"
        return aggregate(type, parts) if is_known and parts else self.compute(i._replace(name=name))

    def variable(self, i: Instruction, _: Type) -> Value:
        type = self.type(i.type)
        assert isinstance(type, Pointer)
        pointee = type.pointee
        space = type.space
        block = self.binary.globals[i.type].operands[1]
        while self.binary.globals[block].name in ("TypeArray", "TypeRuntimeArray"):
            block = self.binary.globals[block].operands[0]
        space = Space.STORAGE if "BufferBlock" in self.binary.decorations[block] else space
        if space in (Space.PRIVATE, Space.SHARED) and not isinstance(types.innermost(pointee), types.Block):
            pointee = plain(pointee)
        if space in (Space.INPUT, Space.OUTPUT) and _is_slang_matrix(types.innermost(pointee)):
            pointee = plain(pointee)
        root = Root(self.binary.names.get(i.result, ""), pointee, space, self.decorations(i.result))
        storage_class = self.enumerant("StorageClass", i.operands[0])
        if storage_class in _NAMED_CLASSES:
            root.decorations[STORAGE_CLASS] = storage_class
        root.initializer = self.value(i.operands[1]) if i.operands[1:] else None
        self.adjust_root(i.result, root)
        if space is not Space.PRIVATE:
            self.declared.roots.append(root)
        return root


def _is_slang_matrix(type: Type) -> bool:
    """Slang passes a matrix between stages in a struct, and gives that a layout, which Vulkan forbids."""
    return isinstance(type, Struct) and type.tag.startswith("_MatrixStorage")


def _integer(bits: int, is_signed: int) -> Type:
    if bits not in (8, 16, 32, 64) or is_signed not in (0, 1):
        raise ValueError("an integer has a wrong width or sign")
    return types.signed_integer(bits) if is_signed else types.integer(bits)


def _vector(element: Type, length: int) -> Type:
    if not element.bits or isinstance(element, Vector) or not 0 < length <= 1 << 16:
        raise ValueError("a vector has a wrong element or length")
    return types.vector(element, length)


def _matrix(column: Type, length: int) -> Type:
    if not isinstance(column, Vector) or not 2 <= length <= 4:
        raise ValueError("a matrix has a wrong column or length")
    return types.matrix(column, length, 0, 0)


def _sampled(image: Type) -> Type:
    assert isinstance(image, Image)
    return image.but(use="sampled")


_TYPES: dict[str, Callable[..., Type]] = {
    "TypeInt": lambda s, id, bits, sign: _integer(bits, sign),
    "TypeFloat": lambda s, id, bits, *encoding: _FLOATS[s.enumerant("FPEncoding", *encoding) if encoding else bits],
    "TypeVector": lambda s, id, element, length: _vector(s.type(element), length),
    "TypeVectorIdEXT": lambda s, id, element, length: _vector(s.type(element), s.length(length)),
    "TypeMatrix": lambda s, id, column, length: _matrix(s.type(column), length),
    "TypeArray": lambda s, id, element, length: types.array(
        s.type(element), s.length(length), s.decoration(id, "ArrayStride")
    ),
    "TypeRuntimeArray": lambda s, id, element: types.array(s.type(element), 0, s.decoration(id, "ArrayStride")),
    "TypeCooperativeMatrixKHR": lambda s, id, element, *shape: types.cooperative(
        s.type(element), *map(s.length, shape)
    ),
    "TypeSampledImage": lambda s, id, image: _sampled(s.type(image)),
    "TypeStruct": Scope.struct,
    "TypePointer": Scope.pointer,
    "TypeImage": Scope.image,
}
_CONSTANTS: dict[str, Callable[[Scope, Instruction, Any], Value]] = {
    "True": lambda *_: TRUE,
    "False": lambda *_: FALSE,
    "": lambda s, i, type: from_bits(type, sum(word << 32 * at for at, word in enumerate(i.operands))),
    "Composite": Scope.composite,
    "CompositeReplicateEXT": Scope.composite,
}
_VALUES: dict[str, Callable[[Scope, Instruction, Any], Value]] = {
    **{f"{kind}Constant{name}": make for kind in ("", "Spec") for name, make in _CONSTANTS.items()},
    "ConstantNull": lambda s, i, type: from_bits(type, 0),
    "SpecConstantOp": lambda s, i, type: s.compute(
        i._replace(name=s.enumerant("Opcode", i.operands[0]), operands=i.operands[1:])
    ),
    "Undef": lambda s, i, type: undef(type),
    "Variable": Scope.variable,
}
