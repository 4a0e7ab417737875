"""A GLSL shader as a library of one entry point."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from pumice.errors import CompileError, Error, UnsupportedError
from pumice.frontends.glsl.check import statements
from pumice.frontends.glsl.interface.decorations import finish_interface
from pumice.frontends.glsl.interface.execution_modes import finish_stage
from pumice.frontends.glsl.interface.qualifiers import RAYS
from pumice.frontends.glsl.preprocess.preprocessor import GlslPreprocessor
from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.lexer import Mistake, Token
from pumice.frontends.glsl.syntax.parser import Parser
from pumice.frontends.glsl.values.routines import Routine
from pumice.frontends.glsl.values.unit import Unit
from pumice.frontends.library import Library, Options, PathLike
from pumice.frontends.stages import SUFFIXES, choose_stage
from pumice.ir.forms import Form
from pumice.ir.nodes import Function
from pumice.ir.program import DataImage, Program
from pumice.ir.signature import Signature, shader_signature
from pumice.source import Source

# Each of these but the first needs the stages of SPV_KHR_ray_tracing.
_RAY_EXTENSIONS = {"NV_ray_tracing", "EXT_ray_tracing", "EXT_shader_invocation_reorder", "NV_shader_invocation_reorder"}


class GlslLibrary(Library):
    data = DataImage()

    def __init__(self, source: Source, options: Options, linked: Sequence[Source] = ()) -> None:
        """The `linked` files are further parts of the same stage."""
        self.source = source
        self.name = source.name
        self.kernels = ["main"]
        self.options = options
        self.text = text = GlslPreprocessor(source, options)
        self.texts = [text, *(GlslPreprocessor(other, options) for other in linked)]
        self.includes = [*(other.name for other in linked), *(file for each in self.texts for file in each.files)]
        self.warnings = [warning for each in self.texts for warning in each.warnings]
        self.stage = choose_stage(source.name, options.stage, text.pragmas)
        self.first: Program | None = None  # the translation that `interface` made, kept for the next `program`

    @cached_property
    def fingerprint(self) -> str:  # type: ignore[override]
        from pumice.cache import digest

        automatic = self.options.map_bindings, self.options.map_locations
        return digest(self.includes, self.stage, automatic, self.text.version, self.text.es, self.text.text())

    @property
    def files(self) -> list[Source]:
        return [self.source]

    def __reduce__(self) -> tuple[object, ...]:
        options = self.options._replace(defines={}, include_dirs=(), stage=self.stage)
        return GlslLibrary, (Source(self.name, self.preprocessed().decode(errors="surrogateescape")), options)

    def signature(self, kernel: str) -> Signature:
        self.first = self.program(kernel)
        return self.first.signature

    def preprocessed(self) -> bytes:
        self.report(self.text.errors)
        return self.text.text().encode(errors="surrogateescape")

    def check(self) -> None:
        self.signature("main")

    def program(self, kernel: str) -> Program:
        if self.stage not in SUFFIXES:
            raise Error(f"{self.name} needs a stage, by its suffix or by an option: one of {', '.join(SUFFIXES)}")
        program = self.first or self.translate()
        self.first = None
        return program

    def translate(self) -> Program:
        text = self.text
        unit = Unit(
            self.stage,
            text.version,
            text.es,
            text.pragmas,
            set().union(*(each.enabled for each in self.texts)),
            self.options,
        )
        if self.stage in RAYS.split() and text.enabled & _RAY_EXTENSIONS == {"NV_ray_tracing"}:
            unit.declared.capabilities.add("RayTracingNV")
        if self.stage in ("task", "mesh") and "NV_mesh_shader" in text.enabled:
            unit.declared.capabilities.add("MeshShadingNV")
        if "use_vulkan_memory_model" in text.pragmas:
            unit.declared.capabilities.add("VulkanMemoryModel")
        for each in self.texts:
            if each is not text:
                unit.start_linked_file(each.version, each.pragmas)
            if each.tokens:
                statements.run_all(unit, Parser(each.tokens, each.end, each.version, each.es).unit())
        errors = [error for each in self.texts for error in each.errors]
        if not unit.mistakes and not errors:
            unit.attempt(_finish, unit, text.end)
        else:
            unit.attempt(finish_interface, unit)
        self.report(errors + unit.mistakes)
        unit.prologue.body[:0] = unit.locals
        signature = shader_signature(SUFFIXES[self.stage], unit.declared)
        return Program(Function("main", unit.prologue), signature, Form.SHADER_SOURCE, unit.declared)

    def report(self, mistakes: list[Mistake]) -> None:
        if not mistakes:
            return
        first, *rest = sorted(mistakes, key=lambda mistake: mistake.order)
        for name in self.text.unsupported[:1]:
            cause = f"extension not supported: {name.text}, which may be the cause of this: {first}"
            raise UnsupportedError(cause, name.location)
        raise CompileError(first.message, first.location, rest)


def open_library(items: list[PathLike], languages: list[str], options: Options) -> GlslLibrary:
    return GlslLibrary(options.read(items[0]), options)


def _finish(unit: Unit, end: Token) -> None:
    if unit.stage in ("task", "mesh"):
        need(end, "EXT_mesh_shader", "NV_mesh_shader", what="this stage")
    unit.attempt(finish_stage, unit, end)
    finish_interface(unit)
    routines = unit.scopes[0].get("main")
    main = routines[0] if isinstance(routines, list) else end.fail("the shader has no function called main")
    for routine, token in _reached({**unit.calls, main: main.name}).items():
        if not routine.is_defined:
            token.fail(f"{token.text} is never defined")
    # Recursion is forbidden even in a function that is never called (GLSL 4.60, section 6.1.1).
    overloads = [meaning for meaning in unit.scopes[0].values() if isinstance(meaning, list)]
    _reached({routine: routine.name for routines in overloads for routine in routines})
    unit.builder.call(main.function, [], [])
    if unit.uses_device_scope and "VulkanMemoryModel" in unit.declared.capabilities:
        unit.declared.capabilities.add("VulkanMemoryModelDeviceScope")


def _reached(calls: dict[Routine, Token]) -> dict[Routine, Token]:
    """Returns the functions that these calls lead to, each with a call of it. Fails if one leads back to itself."""
    found: dict[Routine, Token] = {}

    def visit(calls: dict[Routine, Token], callers: list[Routine]) -> None:
        for routine, token in calls.items():
            if routine in callers:
                token.fail(f"{token.text} calls itself, which GLSL forbids")
            if routine not in found:
                found[routine] = token
                visit(routine.calls, [*callers, routine])

    visit(calls, [])
    return found
