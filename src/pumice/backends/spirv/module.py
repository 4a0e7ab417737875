"""A SPIR-V module's sections, with types and constants declared once."""

from __future__ import annotations

import struct
from array import array

from pumice.backends.spirv.grammar import AddressingModel, Capability, Decoration, MemoryModel, Opcode
from pumice.ir.types import BOOL, VOID, Float, Type, Vector, integer

_MAGIC, _VERSION = 0x07230203, 0x00010600
_INTEGER_CAPABILITIES = {8: Capability.Int8, 16: Capability.Int16, 64: Capability.Int64}


def string(text: str) -> tuple[int, ...]:
    data = text.encode() + b"\0"
    words = -(-len(data) // 4)
    return struct.unpack(f"<{words}I", data.ljust(4 * words, b"\0"))


class Section(list[int]):
    def add(self, opcode: int, *operands: int) -> None:
        self.append(len(operands) + 1 << 16 | opcode)
        self.extend(operands)


class Module:
    def __init__(self, floats: tuple[str, ...]) -> None:
        """Other formats than `floats` are only ever moved, as integers."""
        self.floats = floats
        self.bound = 1
        self.capabilities = {
            Capability.Shader,
            Capability.PhysicalStorageBufferAddresses,
            Capability.VulkanMemoryModel,
            Capability.VulkanMemoryModelDeviceScope,
        }
        self.extensions: set[str] = set()
        self.entry_points, self.modes, self.names = Section(), Section(), Section()
        self.decorations, self.declarations, self.functions = Section(), Section(), Section()
        self.declared: dict[tuple[int, ...], int] = {}
        self.types: dict[Type, int] = {}
        self.glsl = self.new_id()

    def new_id(self) -> int:
        self.bound += 1
        return self.bound - 1

    def new_type(self, opcode: int, *operands: int) -> int:
        id = self.new_id()
        self.declarations.add(opcode, id, *operands)
        return id

    def new_value(self, opcode: int, type: int, *operands: int) -> int:
        id = self.new_id()
        self.declarations.add(opcode, type, id, *operands)
        return id

    def shared_type(self, *words: int) -> int:
        if words not in self.declared:
            self.declared[words] = self.new_type(*words)
        return self.declared[words]

    def shared_value(self, *words: int) -> int:
        if words not in self.declared:
            self.declared[words] = self.new_value(*words)
        return self.declared[words]

    def decorate(self, id: int, decoration: int, *operands: int) -> None:
        self.decorations.add(Opcode.Decorate, id, decoration, *operands)

    def type(self, type: Type) -> int:
        if type not in self.types:
            self.types[type] = self.declare_type(type)
        return self.types[type]

    def declare_type(self, type: Type) -> int:
        if type in (VOID, BOOL):
            return self.shared_type(Opcode.TypeVoid if type is VOID else Opcode.TypeBool)
        if isinstance(type, Vector):
            return self.shared_type(Opcode.TypeVector, self.type(type.element), type.length)
        if isinstance(type, Float):
            if type.name not in self.floats:
                return self.type(integer(type.bits))
            if type.bits == 64:
                self.capabilities.add(Capability.Float64)
            return self.shared_type(Opcode.TypeFloat, type.bits)
        if type.bits in _INTEGER_CAPABILITIES:
            self.capabilities.add(_INTEGER_CAPABILITIES[type.bits])
        return self.shared_type(Opcode.TypeInt, type.bits, 0)

    def pointer(self, storage: int, pointee: int) -> int:
        return self.shared_type(Opcode.TypePointer, storage, pointee)

    def constant(self, type: Type, bits: int) -> int:
        id = self.type(type)
        if type is BOOL:
            return self.shared_value(Opcode.ConstantTrue if bits else Opcode.ConstantFalse, id)
        if isinstance(type, Vector):
            return self.shared_value(Opcode.ConstantComposite, id, *[self.constant(type.element, bits)] * type.length)
        return self.shared_value(Opcode.Constant, id, *([bits & 0xFFFFFFFF, bits >> 32] if type.bits > 32 else [bits]))

    def block_of(self, element: Type, length: int, offset: int = 0) -> int:
        """A new block whose one member is a tightly packed array."""
        elements = self.new_type(Opcode.TypeArray, self.type(element), length)
        block = self.new_type(Opcode.TypeStruct, elements)
        self.decorate(elements, Decoration.ArrayStride, element.size)
        self.decorate(block, Decoration.Block)
        self.decorations.add(Opcode.MemberDecorate, block, 0, Decoration.Offset, offset)
        return block

    def assemble(self) -> bytes:
        head = Section([_MAGIC, _VERSION, 0, self.bound, 0])
        for capability in sorted(self.capabilities):
            head.add(Opcode.Capability, capability)
        for extension in sorted(self.extensions):
            head.add(Opcode.Extension, *string(extension))
        head.add(Opcode.ExtInstImport, self.glsl, *string("GLSL.std.450"))
        head.add(Opcode.MemoryModel, AddressingModel.PhysicalStorageBuffer64, MemoryModel.Vulkan)
        sections = (self.entry_points, self.modes, self.names, self.decorations, self.declarations, self.functions)
        return b"".join(array("I", section).tobytes() for section in (head, *sections))


def capabilities_of(spirv: bytes) -> list[int]:
    words = memoryview(spirv).cast("I")
    found: list[int] = []
    while words[5 + 2 * len(found)] & 0xFFFF == Opcode.Capability:
        found.append(words[6 + 2 * len(found)])
    return found
