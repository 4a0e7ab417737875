"""An HLSL file as a library of its entry points."""

from __future__ import annotations

from typing import NamedTuple

from pumice.errors import CompileError, within_depth
from pumice.frontends.damage import reading
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.hlsl import instructions
from pumice.frontends.hlsl.bindings import Bindings, check_shifts
from pumice.frontends.hlsl.layout import Layout
from pumice.frontends.hlsl.literals import check_double_constants
from pumice.frontends.hlsl.locations import assign_locations
from pumice.frontends.hlsl.outline import Function, Outline
from pumice.frontends.hlsl.preprocessor import HlslPreprocessor
from pumice.frontends.hlsl.qualifiers import with_attributes
from pumice.frontends.hlsl.respell import Respelling
from pumice.frontends.hlsl.templates import Templates
from pumice.frontends.hlsl.unsupported import check_supported, refuse, types_after
from pumice.frontends.library import Options, PathLike
from pumice.frontends.slang import Entry, SlangLibrary
from pumice.frontends.slang_process import worker
from pumice.frontends.spirv.declarations import Scope
from pumice.frontends.spirv.module import SpirvLibrary
from pumice.frontends.stages import choose_stage
from pumice.ir.nodes import from_bits
from pumice.ir.shader import Root
from pumice.ir.types import Space, Type, pointer
from pumice.source import Location, Source

# Slang warns of these, but in HLSL they are in order or Pumice puts them right: bindings that overlap, globals that
# are uniforms, resources in a cbuffer, inheritance, and a static variable with no initialiser.
_FLAGS = ["-unscoped-enum", "-warnings-disable", "39001,39019,31106,31107,30816,41017"]
_BUFFER_SPACES = (Space.UNIFORM, Space.STORAGE, Space.PARAM, Space.RECORD)


class _Origin(NamedTuple):
    """What Slang's SPIR-V was made from."""

    name: str
    outline: Outline
    respelling: Respelling
    options: Options
    is_precise: bool


class HlslLibrary(SlangLibrary):
    def __init__(self, source: Source, options: Options) -> None:
        check_shifts(options.register_shifts)
        worker.start()
        with within_depth(source.name):
            preprocessor = HlslPreprocessor(source, options)
            if preprocessor.errors:
                first, *rest = preprocessor.errors
                raise CompileError(first.message, first.location, rest)
            self.templates = Templates(with_attributes(preprocessor.tokens))
            self.read(options)
        self.includes = list(preprocessor.files)
        self.warnings = preprocessor.warnings + _ignored_initializers(self.outline)
        self.stage = choose_stage(source.name, options.stage, preprocessor.pragmas)
        super().__init__(source, options)

    def read(self, options: Options) -> None:
        with within_depth("a template"):
            self.tokens = self.templates.expand()
        self.outline = Outline(self.tokens)
        check_supported(self.tokens, self.outline, options.enable_16bit_types)

    def marks_entry_points(self) -> bool:
        wanted = [f for f in self.outline.functions if self.options.entry in (None, f.result.name)]
        return any(name.lower() in ("shader", "numthreads") for f in wanted for name in f.result.annotations)

    def compile_marked(self) -> list[SpirvLibrary]:
        entry = self.outline.definition(self.options.entry or "")
        if entry and "shader" not in entry.result.annotations:
            return []  # Task and mesh shaders have `numthreads` too, so the options must give the stage.
        library = self.compile(None)
        return [library] if library else []

    def preprocessed(self) -> bytes:
        return HlslPreprocessor(self.source, self.options).text().encode(errors="surrogateescape")

    def mentions(self, name: str) -> bool:
        return self.outline.definition(name) is not None

    def compile(self, entry: Entry | None) -> SpirvLibrary | None:
        if not self.tokens:
            return None
        code = self.translate(entry)
        if not code:
            return None
        is_precise = any(token.text == "precise" for token in self.tokens)
        module = _Module(code, _Origin(self.name, self.outline, self.respelling, self.options, is_precise))
        check_double_constants(module.binary, self.tokens)
        return module

    def translate(self, entry: Entry | None) -> bytes:
        """Slang's errors tell the types of the arguments of templates, so a file with those may take several runs."""
        has_16_bits = self.options.enable_16bit_types
        stage = entry.stage if entry else ""
        while True:
            self.respelling = Respelling(self.tokens, self.outline, self.vertex_entries(entry), has_16_bits, stage)
            layout = _layout_for_slang(self.tokens, self.outline)
            try:
                return self.run(Source(self.name, self.respelling.text), entry, layout, _FLAGS, {})
            except CompileError as error:
                if not self.templates.deduce([each.message for each in (error, *error.others)]):
                    raise
            self.read(self.options)

    def vertex_entries(self, entry: Entry | None) -> list[Function]:
        def is_vertex_shader(function: Function) -> bool:
            attribute = function.result.annotations.get("shader")
            return attribute.arguments == ['"vertex"'] if attribute else entry == (function.result.name, "vert")

        return [function for function in self.outline.functions if is_vertex_shader(function)]

    def locate(self, file: str, line: int, column: int) -> Location:
        return self.respelling.locate(line, column) if file == self.name else super().locate(file, line, column)


def _ignored_initializers(outline: Outline) -> list[str]:
    uniforms = [*outline.globals, *(member for buffer in outline.buffers.values() for member in buffer.members)]
    return [
        f"{uniform.token.location}: {uniform.name} is a uniform, so its initialiser has no effect; is it `static`?"
        for uniform in uniforms
        if uniform.has_initializer and "vk::constant_id" not in uniform.annotations
    ]


def _layout_for_slang(tokens: list[Token], outline: Outline) -> str:
    """`Layout` sets the layout of matrices in typed buffers, so Slang's own choice shows in just two places.

    DXC keeps a matrix in a byte buffer by columns, and passes one between stages by rows.
    """
    parts = (outline.parts_of(variable.type) for variable in outline.variables() if variable.semantic)
    if not any(part.matrix_scalar for types in parts for part in types):
        return "column_major"
    for word in ("Load", "Store", "RawBufferLoad", "RawBufferStore", "BufferPointer"):
        for token, type in types_after(tokens, outline, word, "<"):
            if any(part.matrix_scalar for part in outline.parts_of(type)):
                refuse(token, f"{word} of a matrix is not supported in a file that passes matrices between stages")
    return "row_major"


class _Module(SpirvLibrary):
    """Slang's SPIR-V, corrected."""

    def __init__(self, code: bytes, origin: _Origin) -> None:
        super().__init__(origin.name, code)
        self.origin = origin
        self.semantics: dict[int, str] = {}
        self.bindings = Bindings(self.binary, origin.outline, origin.options.register_shifts)
        with reading(self.name):
            scope = self.scope_for_translation()
            for name, (model, _, _, *listed) in self.entries.items():
                if function := origin.outline.definition(name):
                    self.semantics |= assign_locations(scope, origin.outline, function, model, listed)
            instructions.correct_strides(scope)
        instructions.correct_intrinsics(self.binary)
        if origin.is_precise:
            instructions.forbid_contraction(self.binary)

    def __reduce__(self) -> tuple[object, ...]:
        return _Module, (self.content, self.origin)

    def new_scope(self) -> Scope:
        return _Scope(self)


class _Scope(Scope):
    def __init__(self, module: _Module) -> None:
        super().__init__(module.binary)
        self.origin = module.origin
        self.module = module
        self.declarations = {variable.name: variable for variable in module.origin.outline.globals}

    def layout(self, rules: str) -> Layout:
        return Layout(self.origin.outline, rules, self.origin.options.matrix_layout or "column_major")

    def adjust_root(self, id: int, root: Root) -> None:
        declaration = self.declarations.get(root.name.partition(".")[0])
        space = root.type.space
        if space is Space.UNIFORM and declaration and declaration.type.name in ("tbuffer", "TextureBuffer"):
            space = Space.STORAGE
            root.decorations["NonWritable"] = None
        if space in _BUFFER_SPACES:
            layout = self.layout("std140" if space is Space.UNIFORM else "std430")
            root.type = pointer(layout.apply(root.type.pointee, declaration), space)
        if space is Space.PRIVATE and not root.initializer:  # a static variable starts as zero
            root.initializer = from_bits(root.type.pointee, 0)
        bindings = self.module.bindings
        if id in bindings.registers:
            root.decorations["Register"] = bindings.registers[id]
        if id in bindings.unbound:
            self.declared.unbound.append(root)
        if id in self.module.semantics:
            self.declared.semantics[root] = self.module.semantics[id]

    def referenced_type(self, id: int) -> Type:
        return self.layout("std430").apply(self.type(id), None)

    def locate(self, file: str, line: int, column: int) -> Location:
        if file == self.origin.name:
            return self.origin.respelling.locate(line, column)
        return super().locate(file, line, column)


def open_library(items: list[PathLike], languages: list[str], options: Options) -> HlslLibrary:
    return HlslLibrary(options.read(items[0]), options)
