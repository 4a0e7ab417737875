"""Describes a shader's functions, variables and lines in NonSemantic.Shader.DebugInfo.100, which RenderDoc reads."""

from __future__ import annotations

import os
from collections.abc import Mapping

from pumice.backends.spirv.entry_point import EntryPoint
from pumice.backends.spirv.function import FunctionWriter, Rematerializer, Rule, result_type
from pumice.backends.spirv.module import Module
from pumice.backends.spirv.roots import variable_of
from pumice.backends.spirv.sections import Section, in_pieces, number_of
from pumice.ir import ops
from pumice.ir.grammar import Opcode
from pumice.ir.nodes import Function, Instr
from pumice.ir.ops import Op
from pumice.ir.program import Program
from pumice.ir.shader import HEAP, STORAGE_CLASS, Root, is_long_vector, pointer_type
from pumice.ir.types import BOOL, I32, VOID, Array, Float, Matrix, Reference, Series, Space, Struct, Type, innermost
from pumice.source import Location, Source

_SET = "NonSemantic.Shader.DebugInfo.100"
_VERSION = 1
_DWARF_VERSION = 4
_LANGUAGES = {".hlsl": "HLSL", ".slang": "Slang"}
# These are values of the set's own enumerations.
_BOOLEAN = 2
_FLOAT = 3
_SIGNED = 4
_UNSIGNED = 6
_STRUCTURE = 1
_IS_PUBLIC = 3
_IS_LOCAL = 4
_IS_DEFINITION = 8
_SCALAR_NAMES = {"bool": "bool", "s32": "int", "i32": "uint", "f32": "float", "f64": "double"}
_FAMILIES = {"s": "int", "i": "uint", "f": "float"}


class DebugInfo:
    """The descriptions that an entry point's functions share."""

    def __init__(self, module: Module, program: Program) -> None:
        self.module = module
        self.program = program
        self.sources: dict[tuple[str, bool], int] = {}
        self.types: dict[Type, int] = {}
        self.start = start_of(program.entry) or Location(Source(program.entry.name, ""), 1, 1)
        language = _LANGUAGES.get(os.path.splitext(self.start.source.name)[1], "GLSL")
        source = self.source(self.start.source)
        versions = self.numbers(_VERSION, _DWARF_VERSION)
        self.unit = self.declare(
            "CompilationUnit", *versions, source, *self.numbers(number_of("SourceLanguage", language))
        )

    def words(self, name: str, *operands: int) -> list[int]:
        return [self.module.imported(_SET), number_of(_SET, f"Debug{name}"), *operands]

    def declare(self, name: str, *operands: int) -> int:
        return self.module.shared_value(Opcode.ExtInst, self.module.type(VOID), *self.words(name, *operands))

    def numbers(self, *numbers: int) -> list[int]:
        return [self.module.constant(I32, number) for number in numbers]

    def source(self, source: Source) -> int:
        # A stretch that `#line` has renumbered would not match the text.
        has_text = self.module.debug and not source.shift
        key = source.name, has_text
        if key not in self.sources:
            # Slang leaves only the names of its files.
            text = source.text or (Source.read(source.name).text if os.path.isfile(source.name) else "")
            pieces = [*map(self.module.text, in_pieces(text))] if has_text and text else []
            self.sources[key] = self.declare("Source", self.module.text(source.name), *pieces[:1])
            for piece in pieces[1:]:
                self.module.new_value(Opcode.ExtInst, self.module.type(VOID), *self.words("SourceContinued", piece))
        return self.sources[key]

    def position(self, location: Location | None) -> list[int]:
        """Returns a source, a line and a column. A statement is described as its whole line, which is column 0."""
        location = location or self.start
        return [self.source(location.source), *self.numbers(location.line, 0)]

    def type(self, type: Type) -> int:
        if type not in self.types:
            self.types[type] = self.module.type(VOID) if type is VOID else self.new_type(type)
        return self.types[type]

    def new_type(self, type: Type) -> int:
        text = self.module.text
        if isinstance(type, Matrix):
            return self.declare(
                "TypeMatrix", self.type(type.element), *self.numbers(type.length), self.module.constant(BOOL, 1)
            )
        if isinstance(type, Series):
            kind = "TypeArray" if isinstance(type, Array) or is_long_vector(type) else "TypeVector"
            return self.declare(kind, self.type(type.element), *self.numbers(int(type.length)))
        if type.bits:
            by_family = f"{_FAMILIES.get(type.name[0])}{type.bits}_t" if type.name[1:].isdigit() else type.name
            name = type.tag if isinstance(type, Reference) else _SCALAR_NAMES.get(type.name, by_family)
            encoding = _FLOAT if isinstance(type, Float) else _SIGNED if type.signed else _UNSIGNED
            size_and_encoding = (I32.bits, _BOOLEAN) if type is BOOL else (type.bits, encoding)
            return self.declare("TypeBasic", text(name), *self.numbers(*size_and_encoding, 0))
        position = self.position(None)
        if isinstance(type, Struct):
            name = type.tag
            size = self.module.constant(I32, 0)
            details = self.numbers(0, 0, _IS_PUBLIC)  # The offset and the size are left to SPIR-V's own decorations.
            members = [
                self.declare("TypeMember", text(m.name), self.type(m.type), *position, *details) for m in type.members
            ]
        else:
            name = f"@{type.name}"  # This marks an opaque type.
            size = self.declare("InfoNone")
            members = []
        tag, flags = self.numbers(_STRUCTURE, _IS_PUBLIC)
        return self.declare("TypeComposite", text(name), tag, *position, self.unit, text(name), size, flags, *members)

    def function(self, function: Function) -> int:
        region = function.region
        name = self.module.text(function.name)
        (flags,) = self.numbers(_IS_PUBLIC)
        types = map(self.type, [result_type(region.yields), *(param.type for param in region.params)])
        source, line, column = self.position(start_of(function))
        signature = self.declare("TypeFunction", flags, *types)
        return self.declare("Function", name, signature, source, line, column, self.unit, name, flags, line)

    def finish(self, entry: EntryPoint) -> None:
        """Describes the entry point, and the global variables that it has turned out to have."""
        text = self.module.text
        for root, id in [*entry.variables.items()]:
            if isinstance(root, Root) and HEAP not in root.decorations and not _is_in_function(root):
                type = root.type.pointee
                name = text(root.name or getattr(innermost(type), "tag", ""))
                flags = self.numbers(_IS_DEFINITION)
                self.declare("GlobalVariable", name, self.type(type), *self.position(None), self.unit, name, id, *flags)
        self.declare("EntryPoint", self.function(self.program.entry), self.unit, text("Pumice"), text(""))


def _is_in_function(root: Root) -> bool:
    return root.type.space is Space.PRIVATE and STORAGE_CLASS not in root.decorations


def start_of(function: Function) -> Location | None:
    """Returns the first line that has code of a function, in the file where the function ends."""
    locations = [instr.location for instr in function.region.walk() if instr.location]
    in_file = [location for location in locations if location.source.name == locations[-1].source.name]
    return min(in_file, key=lambda location: location.line, default=None)


class DescribingWriter(FunctionWriter):
    """Writes a function with its description. A scope and a line hold only to the end of a block."""

    def __init__(
        self, info: DebugInfo, entry: EntryPoint, rules: Mapping[Op, Rule], rematerialize: Rematerializer
    ) -> None:
        super().__init__(entry, rules, rematerialize)
        self.info = info
        self.marks_lines = True
        self.scope = 0
        self.marked = (0, "", 0)  # the block, the file and the line of the last mark

    def write(self, function: Function) -> int:
        self.scope = self.info.function(function)
        self.add(self.opening, "Scope", self.scope)
        self.add(self.opening, "FunctionDefinition", self.scope, self.module.function_ids[function])
        for instr in function.region.walk():
            if instr.op is ops.LOCAL:
                self.declare_local(instr)
        return super().write(function)

    def add(self, section: Section, name: str, *operands: int) -> None:
        section.add(Opcode.ExtInst, self.module.type(VOID), self.module.new_id(), *self.info.words(name, *operands))

    def declare_local(self, local: Instr) -> None:
        info = self.info
        type = info.type(pointer_type(local).pointee)
        position = info.position(local.location)
        flags = info.numbers(_IS_LOCAL)
        description = info.declare("LocalVariable", self.module.text(local.attr), type, *position, self.scope, *flags)
        self.add(self.opening, "Declare", description, variable_of(self.entry, local), info.declare("Expression"))

    def mark_line(self, location: Location) -> None:
        last_block, _, _ = self.marked
        if self.block != last_block:
            self.add(self.code, "Scope", self.scope)
        mark = self.block, location.source.name, location.line
        if mark != self.marked:
            source, line, column = self.info.position(location)
            self.add(self.code, "Line", source, line, line, column, column)
        self.marked = mark
