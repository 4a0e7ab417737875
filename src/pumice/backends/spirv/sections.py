"""A SPIR-V module's sections and ids, and the capabilities and extensions that its contents need."""

from __future__ import annotations

import struct
from collections.abc import Iterable

from pumice.errors import UnsupportedError
from pumice.ir import grammar
from pumice.ir.grammar import NEEDS, AddressingModel, Capability, MemoryModel, Opcode
from pumice.source import Location, Source

MAGIC = 0x07230203
_LONGEST_SOURCE = 1 << 17  # bytes of text in one instruction
HEADER_WORDS = 5
_GLSL = 2  # as a source language
# Where any of several capabilities will do and the module has none, the first is taken, but for these. A ray-tracing
# stage has declared RayTracingKHR by then, so an acceleration structure is for a ray query.
_PREFERRED = {"TypeAccelerationStructureKHR": "RayQueryKHR"}
# SPV_NV_mesh_shader has stages of its own.
_NV_STAGES = {"TaskEXT": "TaskNV", "MeshEXT": "MeshNV"}


def string(text: str | bytes) -> tuple[int, ...]:
    data = (text if isinstance(text, bytes) else text.encode("utf-8", "replace")) + b"\0"
    words = -(-len(data) // 4)
    return struct.unpack(f"<{words}I", data.ljust(4 * words, b"\0"))


def number_of(kind: str, name: str) -> int:
    number, *_ = _look_up(kind, name)
    return number


def _look_up(kind: str, name: str) -> tuple[int, str, str, int]:
    """Returns an entry's number, and what it needs in the terms of `NEEDS`. A name may itself be the number."""
    if name.isdecimal():
        return int(name), "", "", 0
    number = getattr(getattr(grammar, kind, None), f"_{name}" if name[0].isdigit() else name, None)
    if number is not None:
        return number, *NEEDS.get(f"{kind}.{name}", ("", "", 0))
    from pumice.ir.full_grammar import entries  # Most shaders need none of it.

    entry = entries(kind)[name]
    return entry.number, entry.capabilities, entry.extension, entry.version


class Section(list[int]):
    def add(self, opcode: int, *operands: int) -> None:
        if len(operands) >= 0xFFFF:
            raise UnsupportedError("a constant or a string is too long for SPIR-V, whose limit is 65,535 words")
        self.append((len(operands) + 1) << 16 | opcode)
        self.extend(operands)


class Sections:
    def __init__(self, version: int, debug: bool) -> None:
        """`version` is SPIR-V's minor version."""
        self.version = version
        self.debug = debug
        self.bound = 1
        self.capabilities = {Capability.Shader}
        self.extensions: set[str] = set()
        self.used: dict[tuple[str, str], int] = {}
        self.location: Location | None = None  # of what is being written
        self.imports = Section()
        self.entry_points = Section()
        self.modes = Section()
        self.strings = Section()
        self.names = Section()
        self.decorations = Section()
        self.declarations = Section()
        self.functions = Section()
        self.declared: dict[tuple[int, ...], int] = {}
        self.texts: dict[object, int] = {}
        self.glsl = self.imported("GLSL.std.450")

    def use(self, kind: str, name: str) -> int:
        """The number of one of the grammar's entries. The module gains whatever that needs."""
        if (kind, name) not in self.used:
            is_nv_stage = name in _NV_STAGES and ("Capability", "MeshShadingNV") in self.used
            self.used[kind, name], choices, extension, version = _look_up(
                kind, _NV_STAGES[name] if is_nv_stage else name
            )
            if choices and not any(map(self.has_capability, choices.split())):
                self.use("Capability", _PREFERRED.get(name, choices.split()[0]))
            if version > self.version and extension and not choices:
                self.extensions.add(extension)
            elif not choices:
                self.require_version(name, version)
            if kind == "Capability":
                self.capabilities.add(self.used[kind, name])
        return self.used[kind, name]

    def has_capability(self, name: str) -> bool:
        return ("Capability", name) in self.used or getattr(Capability, name, None) in self.capabilities

    def require(self, capabilities: Iterable[str]) -> None:
        """Declares some capabilities. An extension may stand among them."""
        for name in capabilities:
            if name.startswith("SPV_"):
                self.extensions.add(name)
            else:
                self.use("Capability", name)

    def require_version(self, feature: str, version: int) -> None:
        if version > self.version:
            vulkan = "1.1" if version <= 3 else "1.2" if version <= 5 else "1.3"
            message = f"{feature} needs SPIR-V 1.{version}: target Vulkan {vulkan} or later"
            raise UnsupportedError(message, self.location)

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

    def decoration(self, name: str, operand: int | str | None) -> list[int]:
        """The words of a decoration. An operand that is a string names a built-in."""
        number = self.use("BuiltIn", operand) if isinstance(operand, str) else operand
        return [self.use("Decoration", name), *([] if number is None else [number])]

    def name(self, id: int, name: str) -> None:
        self.names.add(Opcode.Name, id, *string(name))

    def text(self, text: str, section: Section | None = None, opcode: int = Opcode.String) -> int:
        if (opcode, text) not in self.texts:
            id = self.texts[opcode, text] = self.new_id()
            (self.strings if section is None else section).add(opcode, id, *string(text))
        return self.texts[opcode, text]

    def imported(self, name: str) -> int:
        if name.startswith("NonSemantic") and self.version < 6:
            self.extensions.add("SPV_KHR_non_semantic_info")
        if name.startswith("SPV_"):  # A vendor's set has the name of its extension.
            self.extensions.add(name)
        return self.text(name, self.imports, Opcode.ExtInstImport)

    def source(self, source: Source) -> int:
        """The id of a file's name. The first use also adds the file's text, for debuggers."""
        if (Opcode.String, source.name) not in self.texts:
            first, *rest = in_pieces(source.text)
            self.strings.add(Opcode.Source, _GLSL, 450, self.text(source.name), *string(first))
            for piece in rest:
                self.strings.add(Opcode.SourceContinued, *string(piece))
        return self.text(source.name)

    def assemble(self) -> bytes:
        words = Section([MAGIC, 1 << 16 | self.version << 8, 0, self.bound, 0])
        for capability in sorted(self.capabilities):
            words.add(Opcode.Capability, capability)
        for extension in sorted(self.extensions):
            words.add(Opcode.Extension, *string(extension))
        words += self.imports
        physical = Capability.PhysicalStorageBufferAddresses in self.capabilities
        words.add(
            Opcode.MemoryModel,
            AddressingModel.PhysicalStorageBuffer64 if physical else AddressingModel.Logical,
            MemoryModel.Vulkan if Capability.VulkanMemoryModel in self.capabilities else MemoryModel.GLSL450,
        )
        for section in (self.entry_points, self.modes, self.strings, self.names, self.decorations):
            words += section
        words += self.declarations + self.functions
        return struct.pack(f"<{len(words)}I", *words)


def split_instructions(spirv: bytes) -> list[tuple[int, ...]]:
    words = struct.unpack(f"<{len(spirv) // 4}I", spirv)
    found = []
    at = HEADER_WORDS
    while at < len(words):
        found.append(words[at : at + (words[at] >> 16)])
        at += len(found[-1])
    return found


def without_names(spirv: bytes) -> bytes:
    instructions = (
        each for each in split_instructions(spirv) if each[0] & 0xFFFF not in (Opcode.Name, Opcode.MemberName)
    )
    return spirv[: 4 * HEADER_WORDS] + b"".join(struct.pack(f"<{len(each)}I", *each) for each in instructions)


def in_pieces(text: str) -> list[str]:
    """Cuts a source's text into pieces that each fit in an instruction."""
    step = _LONGEST_SOURCE // 4
    return [text[at : at + step] for at in range(0, len(text) + 1, step)]


def capabilities_of(spirv: bytes) -> list[int]:
    words = memoryview(spirv).cast("I")
    found = []
    at = HEADER_WORDS
    while words[at] & 0xFFFF == Opcode.Capability:
        found.append(words[at + 1])
        at += 2
    return found
