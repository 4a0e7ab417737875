"""A SPIR-V module's types and constants, each declared once."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pumice.backends.spirv.sections import Sections, number_of, string
from pumice.ir import types
from pumice.ir.grammar import Capability, Decoration, Opcode, StorageClass
from pumice.ir.nodes import Const, Function, Value
from pumice.ir.shader import (
    ARITHMETIC_CAPABILITIES,
    ENCODINGS,
    Aggregate,
    CooperativeVector,
    Specialized,
    SpirvHandle,
    SpirvType,
    is_long_vector,
    is_nv_matrix,
)
from pumice.ir.types import (
    BOOL,
    I32,
    Array,
    Block,
    CooperativeMatrix,
    Extent,
    Float,
    Image,
    Matrix,
    Reference,
    Struct,
    Type,
    Vector,
    innermost,
    integer,
    leaves_in,
    signed,
)

_SIMPLE = {
    types.VOID: "TypeVoid",
    BOOL: "TypeBool",
    types.SAMPLER: "TypeSampler",
    types.ACCELERATOR: "TypeAccelerationStructureKHR",
    types.RAY_QUERY: "TypeRayQueryKHR",
}
_NARROW_STORAGE = {
    StorageClass.PhysicalStorageBuffer: "StorageBuffer{}BitAccess",
    StorageClass.StorageBuffer: "StorageBuffer{}BitAccess",
    StorageClass.Uniform: "UniformAndStorageBuffer{}BitAccess",
    StorageClass.PushConstant: "StoragePushConstant{}",
    StorageClass.Input: "StorageInputOutput{}",
    StorageClass.Output: "StorageInputOutput{}",
}
# A capability of storage is enough for these, and for OpStore.
_MOVES = {Opcode.Load, Opcode.FConvert, Opcode.SConvert, Opcode.UConvert, Opcode.CopyObject}
_REPLICATE = "ConstantCompositeReplicateEXT"
_OPERAND_TYPES: dict[str, Type] = {"u": I32, "s": types.S32, "b": BOOL}


class _NarrowId(int):
    """The id of a value that holds numbers of 8 or 16 bits. The class tells it from a literal of the same number."""

    capabilities: set[str]  # for computing with the value


class Module(Sections):
    specialized: Callable[[Specialized], int]  # writes an expression

    def __init__(self, floats: Sequence[str] | None, version: int = 6, debug: bool = False) -> None:
        """`floats` are the formats that the device computes with. Any other is only moved, as an integer."""
        super().__init__(version, debug)
        self.floats = floats
        self.types: dict[Type, int] = {}
        self.statics: dict[Value, int] = {}
        self.narrow: dict[int, set[str]] = {}  # by a type's id, the capabilities for computing with it
        self.stored: set[str] = set()  # those capabilities for which a capability of storage stands in
        self.nonuniform: set[int] = set()
        self.function_ids: dict[Function, int] = {}
        self.decorated: set[tuple[int, str]] = set()  # the decorations that uses have given to variables
        self.buffer_blocks: set[Type] = set()  # storage buffers in the form of version 1.0
        self.forward: list[Reference] | None = None  # references that are declared, but not yet defined

    def type(self, type: Type) -> int:
        if type in self.types:
            return self.types[type]
        outermost = self.forward is None
        self.forward = self.forward or []
        id = self.types[type] = self.declare_type(type)
        scalars = {self.stored_as(leaf.scalar) for leaf in leaves_in(type)}
        if narrow_scalars := scalars & ARITHMETIC_CAPABILITIES.keys():
            self.narrow[id] = {ARITHMETIC_CAPABILITIES[scalar] for scalar in narrow_scalars}
        if outermost:
            while self.forward:
                reference = self.forward.pop()
                pointee = self.type(reference.pointee)
                self.note_storage(StorageClass.PhysicalStorageBuffer, pointee)
                self.declarations.add(
                    Opcode.TypePointer, self.types[reference], StorageClass.PhysicalStorageBuffer, pointee
                )
            self.forward = None
        return id

    def stored_as(self, type: Type) -> Type:
        is_moved = isinstance(type, Float) and self.floats is not None and type.name not in self.floats
        return integer(type.bits) if is_moved else type

    def declare_type(self, type: Type) -> int:
        if type in _SIMPLE:
            return self.shared_type(self.use("Opcode", _SIMPLE[type]))
        for kind, declare in _DECLARERS.items():
            if isinstance(type, kind):
                return declare(self, type)
        type = self.stored_as(type)
        if type.bits == 64:
            self.require(["Float64" if isinstance(type, Float) else "Int64"])
        if not isinstance(type, Float):
            return self.shared_type(Opcode.TypeInt, type.bits, int(type.signed))
        encoding = [self.use("FPEncoding", ENCODINGS[type.name])] if type.name in ENCODINGS else []
        return self.shared_type(Opcode.TypeFloat, type.bits, *encoding)

    def length(self, length: int) -> int:
        return self.static(length.value) if isinstance(length, Extent) else self.constant(I32, length)

    def vector_type(self, type: Vector) -> int:
        if not is_long_vector(type):
            return self.shared_type(Opcode.TypeVector, self.type(type.element), type.length)
        self.require(["CooperativeVectorNV" if isinstance(type, CooperativeVector) else "LongVectorEXT"])
        return self.shared_type(Opcode.TypeVectorIdEXT, self.type(type.element), self.length(type.length))

    def matrix_type(self, type: Matrix) -> int:
        return self.shared_type(Opcode.TypeMatrix, self.type(type.element), type.length)

    def spirv_type(self, type: SpirvType | SpirvHandle) -> int:
        instruction, kinds, *operands = type.arguments
        return self.shared_type(self.use("Opcode", str(instruction)), *map(self.type_operand, str(kinds), operands))

    def type_operand(self, kind: str, operand: Any) -> int:
        if kind == "t":
            return self.type(operand)
        if isinstance(operand, Extent):
            return self.static(operand.value)
        return int(operand) if kind == "n" else self.constant(_OPERAND_TYPES[kind], operand)

    def cooperative_type(self, type: CooperativeMatrix) -> int:
        if is_nv_matrix(type):
            self.require(["VulkanMemoryModel", *self.narrow.get(self.type(type.element), ())])
            opcode = self.use("Opcode", "TypeCooperativeMatrixNV")
            return self.shared_type(opcode, self.type(type.element), *map(self.length, type.shape))
        special = {
            "bf16": "BFloat16CooperativeMatrixKHR",
            **dict.fromkeys(["e4m3", "e5m2"], "Float8CooperativeMatrixEXT"),
        }
        self.require([special.get(type.element.name, "CooperativeMatrixKHR"), "VulkanMemoryModel"])
        self.require(self.narrow.get(self.type(type.element), ()))
        opcode = self.use("Opcode", "TypeCooperativeMatrixKHR")
        return self.shared_type(opcode, self.type(type.element), *map(self.length, type.shape))

    def array_type(self, type: Array) -> int:
        element = self.type(type.element)
        if type.length:
            id = self.new_type(Opcode.TypeArray, element, self.length(type.length))
        else:
            id = self.new_type(Opcode.TypeRuntimeArray, element)
        if type.stride:
            self.decorate(id, Decoration.ArrayStride, type.stride)
        return id

    def struct_type(self, type: Struct) -> int:
        id = self.new_type(Opcode.TypeStruct, *[self.type(member.type) for member in type.members])
        if type.tag:
            self.name(id, type.tag)
        if isinstance(type, Block):
            self.decorate(id, Decoration.BufferBlock if type in self.buffer_blocks else Decoration.Block)
        for index, (name, part, offset, declared) in enumerate(type.members):
            decorations = [*declared, ("Offset", offset)] if offset >= 0 else [*declared]
            for key, operand in [*decorations, *matrix_decorations(part)]:
                # A built-in member needs its capability only if it is used, which the front end knows.
                number = number_of("BuiltIn", operand) if isinstance(operand, str) else operand
                if key[0].isdigit():
                    self.decorate_as_written([id, index], key, {})
                else:
                    self.decorations.add(Opcode.MemberDecorate, id, index, *self.decoration(key, number))
            if name:
                self.names.add(Opcode.MemberName, id, index, *string(name))
        return id

    def decorate_as_written(self, target: list[int], text: str, variables: Mapping[str, int]) -> None:
        """Writes a decoration that the source gives by its number, on an id or on a struct's id and a member's index.

        Each further word of the text is a literal, `$` and a string in hexadecimal, `#` and a constant, or `@` and the
        name of a variable or a specialisation constant.
        """
        number, *operands = text.split()
        is_member = len(target) > 1
        opcode = Opcode.MemberDecorate if is_member else Opcode.Decorate
        words: list[int] = []
        for operand in operands:
            if operand[0] == "$":
                opcode = Opcode.MemberDecorateString if is_member else Opcode.DecorateString
                words += string(bytes.fromhex(operand[1:]))
            elif operand[0] in "#@":
                opcode = Opcode.DecorateId
                words.append(self.constant(I32, int(operand[1:])) if operand[0] == "#" else variables[operand[1:]])
            else:
                words.append(int(operand))
        self.decorations.add(opcode, *target, int(number), *words)

    def reference_type(self, type: Reference) -> int:
        storage = self.use("StorageClass", "PhysicalStorageBuffer")
        if not isinstance(type.pointee, Struct):
            return self.pointer(storage, self.type(type.pointee))
        assert self.forward is not None
        self.forward.append(type)
        return self.new_type(Opcode.TypeForwardPointer, storage)

    def image_type(self, type: Image) -> int:
        # Version 1.6 has no buffers with samplers.
        if type.use == "sampled" and type.dim != "Buffer":
            return self.shared_type(Opcode.TypeSampledImage, self.type(type.but(use="texture")))
        storage = type.use == "storage"
        needs = {
            "Image1D" if storage else "Sampled1D": type.dim == "1D",
            "ImageRect" if storage else "SampledRect": type.dim == "Rect",
            "ImageBuffer" if storage else "SampledBuffer": type.dim == "Buffer",
            "ImageCubeArray" if storage else "SampledCubeArray": type.dim == "Cube" and type.arrayed,
            "StorageImageMultisample": storage and type.multisampled and type.dim == "2D",
            "ImageMSArray": storage and type.multisampled and type.arrayed,
            "Int64ImageEXT": type.element.bits == 64,
        }
        self.require(name for name, needed in needs.items() if needed)
        sampled = 2 if storage else 1  # the operand `Sampled`: without a sampler, or with one
        traits = self.use("Dim", type.dim), type.shadow, type.arrayed, type.multisampled, sampled
        return self.shared_type(
            Opcode.TypeImage, self.type(type.element), *traits, self.use("ImageFormat", type.format)
        )

    def pointer(self, storage: int, pointee: int) -> int:
        if (Opcode.TypePointer, storage, pointee) not in self.declared:
            self.note_storage(storage, pointee)
        return self.shared_type(Opcode.TypePointer, storage, pointee)

    def note_storage(self, storage: int, pointee: int) -> None:
        for name in self.narrow.get(pointee, ()):
            width = 8 if name == "Int8" else 16
            capability = _NARROW_STORAGE.get(storage, name).format(width)
            if capability == "StorageInputOutput8":  # SPIR-V has no such capability
                capability = name
            if storage == StorageClass.Workgroup and Capability.WorkgroupMemoryExplicitLayoutKHR in self.capabilities:
                capability = f"WorkgroupMemoryExplicitLayout{width}BitAccessKHR"
            self.stored.add(name)
            self.require([capability])

    def note_narrow_use(self, opcode: int, type: int, id: int, operands: Sequence[int]) -> int:
        """Requires what an instruction needs for its narrow operands and result, and returns the result's id."""
        if type in self.narrow:
            id = _NarrowId(id)
            id.capabilities = self.narrow[type]
        if opcode not in _MOVES:
            for word in (id, *operands):
                if isinstance(word, _NarrowId):
                    self.require(word.capabilities)
        return id

    def constant(self, type: Type, bits: int) -> int:
        id = self.type(type)
        if id in self.narrow:
            self.require(self.narrow[id])
        if type is BOOL:
            return self.shared_value(Opcode.ConstantTrue if bits else Opcode.ConstantFalse, id)
        if type.scalar is type and type.bits and not isinstance(type, Reference):
            return self.shared_value(Opcode.Constant, id, *_words(type, bits))
        if not bits and not isinstance(type, Vector):
            lacks_null = any(isinstance(leaf, Reference | SpirvType) for leaf in leaves_in(type))
            return self.shared_value(Opcode.Undef if lacks_null else Opcode.ConstantNull, id)
        element = self.constant(types.part_of(type, 0), bits)
        count = getattr(type, "length", 1)
        if isinstance(count, Extent):
            return self.shared_value(self.use("Opcode", _REPLICATE), id, element)
        return self.shared_value(Opcode.ConstantComposite, id, *[element] * count)

    def static(self, value: Value) -> int:
        """An undefined value is zero: a driver may make anything of a branch on its own."""
        if not isinstance(value, Aggregate | Specialized):
            return self.constant(value.type, value.bits if isinstance(value, Const) else 0)
        if value not in self.statics:
            type = self.type(value.type)
            self.require(self.narrow.get(type, ()))
            if isinstance(value, Aggregate):
                id = self.shared_value(Opcode.ConstantComposite, type, *map(self.static, value.parts))
            else:
                id = self.specialized(value) if value.expression else self.specialization_constant(value)
            self.statics[value] = id
        return self.statics[value]

    def specialization_constant(self, value: Specialized) -> int:
        assert isinstance(value.default, Const)
        type = value.type
        bits = value.default.bits
        if type is BOOL:
            id = self.new_value(Opcode.SpecConstantTrue if bits else Opcode.SpecConstantFalse, self.type(type))
        else:
            id = self.new_value(Opcode.SpecConstant, self.type(type), *_words(type, bits))
        self.decorate(id, Decoration.SpecId, value.number)
        if value.name:
            self.name(id, value.name)
        return id

    def specialize(self, opcode: int, type: int, *operands: int) -> int:
        """Writes an instruction whose operands are all constants or specialisation constants."""
        self.require(self.narrow.get(type, ()))
        if opcode == Opcode.CompositeConstruct:
            return self.shared_value(Opcode.SpecConstantComposite, type, *operands)
        if opcode == Opcode.CompositeConstructReplicateEXT:
            return self.shared_value(self.use("Opcode", f"Spec{_REPLICATE}"), type, *operands)
        return self.shared_value(Opcode.SpecConstantOp, type, opcode, *operands)

    def assemble(self) -> bytes:
        for name in {name for names in self.narrow.values() for name in names} - self.stored:
            self.require([name])
        return super().assemble()

    def block_of(self, element: Type, length: int, offset: int = 0) -> int:
        """A new block whose one member is a tightly packed array."""
        elements = self.new_type(Opcode.TypeArray, self.type(element), length)
        block = self.new_type(Opcode.TypeStruct, elements)
        self.decorate(elements, Decoration.ArrayStride, element.size)
        self.decorate(block, Decoration.Block)
        self.decorations.add(Opcode.MemberDecorate, block, 0, Decoration.Offset, offset)
        return block


def matrix_decorations(type: Type) -> list[tuple[str, int | None]]:
    """Returns the decorations that give the layout of a member that holds matrices."""
    matrix = innermost(type)
    if not isinstance(matrix, Matrix) or not matrix.stride:
        return []
    return [("RowMajor" if matrix.row_major else "ColMajor", None), ("MatrixStride", matrix.stride)]


def _words(type: Type, bits: int) -> list[int]:
    low = (signed(bits, type.bits) if type.signed else bits) & 0xFFFFFFFF
    return [low, bits >> 32] if type.bits > 32 else [low]


_DECLARERS: dict[type, Callable[..., int]] = {
    Vector: Module.vector_type,
    Matrix: Module.matrix_type,
    Array: Module.array_type,
    Struct: Module.struct_type,
    Image: Module.image_type,
    Reference: Module.reference_type,
    CooperativeMatrix: Module.cooperative_type,
    SpirvType: Module.spirv_type,
    SpirvHandle: Module.spirv_type,
}
