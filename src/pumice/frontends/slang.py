"""Slang, by way of SPIR-V from the Slang library in the `slangpy` wheel. The HLSL front end builds on this one."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from pumice.errors import CompileError, Error, UnsupportedError
from pumice.frontends.library import MATRIX_LAYOUTS, Defines, Library, Options, PathLike
from pumice.frontends.slang_process import CrashError, library_path, worker
from pumice.frontends.spirv.module import SpirvLibrary
from pumice.frontends.stages import SUFFIXES, choose_stage
from pumice.ir.program import DataImage, Program
from pumice.ir.signature import Signature
from pumice.ir.types import Space, pointer
from pumice.source import Location, Source

# Pumice does the optimising.
_FLAGS = "-target spirv -O0 -g1 -fvk-use-entrypoint-name -enable-machine-readable-diagnostics".split()
# With this, buffers that go unused keep their place.
_KEEP_UNUSED = "-preserve-params"
# The codes of the errors that Slang finds in the source start like this. Any other is a failure of its own.
_SOURCE_ERROR = re.compile(r"^E[0-3]\d+\t(?:fatal )?error", re.MULTILINE)
_MARK = re.compile(r"\[\s*(?:shader|numthreads)\b", re.IGNORECASE)
_FRAGMENT_MARK = re.compile(r'\[\s*shader\s*\(\s*"(?:fragment|pixel)"\s*\)\s*\]')
_MEMBER_FOR_POINT_SIZE = re.compile(r"(\w+)\s*:\s*SV_PointSize\b")
# Slang's name and number (`SlangStage` in slang.h) for each stage, by its suffix.
_STAGES = {
    "vert": ("vertex", 1),
    "tesc": ("hull", 2),
    "tese": ("domain", 3),
    "geom": ("geometry", 4),
    "frag": ("fragment", 5),
    "comp": ("compute", 6),
    "rgen": ("raygeneration", 7),
    "rint": ("intersection", 8),
    "rahit": ("anyhit", 9),
    "rchit": ("closesthit", 10),
    "rmiss": ("miss", 11),
    "rcall": ("callable", 12),
    "mesh": ("mesh", 13),
    "task": ("amplification", 14),
}
STAGE_SUFFIXES = {name: suffix for suffix, (name, _) in _STAGES.items()} | {"pixel": "frag"}
_FIRST_VERSION_WITH_DEMOTE = 6
_NO_ENTRY_POINT = "E57004"


class Entry(NamedTuple):
    """An entry point that no attribute marks. `stage` is spelt as a file's suffix."""

    name: str
    stage: str


class Diagnostic(NamedTuple):
    code: str
    severity: str
    message: str
    location: Location | None


class _WithoutCullDistance(SpirvLibrary):
    def __reduce__(self) -> tuple[object, ...]:
        return _WithoutCullDistance, (self.name, self.content)

    def program(self, kernel: str) -> Program:
        program = super().program(kernel)
        declared = program.declared
        declared.capabilities.discard("CullDistance")
        for root in [root for root in declared.roots if root.decorations.get("BuiltIn") == "CullDistance"]:
            declared.roots.remove(root)
            root.decorations = {}
            root.type = pointer(root.type.pointee, Space.PRIVATE)
        return program


class SlangLibrary(Library):
    """Slang finds the entry points that have an attribute. Any other is compiled when it is named."""

    data = DataImage()

    def __init__(self, source: Source, options: Options) -> None:
        if options.matrix_layout not in (None, *MATRIX_LAYOUTS):
            raise Error(f"the matrix layout is {options.matrix_layout!r}, and must be {' or '.join(MATRIX_LAYOUTS)}")
        self.name = source.name
        self.source = source
        self.options = options
        self.stage = self.stage or choose_stage(source.name, options.stage)
        self.named: dict[str, SpirvLibrary] = {}
        if self.marks_entry_points():
            for library in self.compile_marked():
                self.named = dict.fromkeys(library.kernels, library) | self.named
        self.kernels = list(self.named)

    def marks_entry_points(self) -> bool:
        """Tells whether a compile with no entry point named may find any. An included file may have them."""
        return bool(_MARK.search(self.source.text)) or (not self.options.entry and "include" in self.source.text)

    def compile_marked(self) -> list[SpirvLibrary]:
        """Returns the libraries of the entry points that have an attribute. The first that has a name counts."""
        try:
            library = self.compile(None)
        except CompileError as error:
            if "'SV_PointSize' cannot be used as input" not in error.message or not self.never_reads_point_size():
                raise
            return self.compile_fragments_apart()
        return [library] if library else []

    def never_reads_point_size(self) -> bool:
        text = self.source.text
        members = _MEMBER_FOR_POINT_SIZE.findall(text)
        is_read = any(re.search(rf"\.\s*{member}\b(?!\s*=[^=])", text) for member in members)
        return bool(members) and not is_read and "culldistance" not in text.lower()

    def compile_fragments_apart(self) -> list[SpirvLibrary]:
        """Many shaders give a fragment stage the struct that has the vertex's point size, which Slang once allowed.

        For those stages, the member becomes a system value that takes no location either, and is then dropped.
        """
        layout = self.options.matrix_layout or "row_major"
        defines = self.options.defines
        without_fragments = _FRAGMENT_MARK.sub(lambda mark: re.sub(".", " ", mark[0]), self.source.text)
        others = self.run(Source(self.name, without_fragments), None, layout, [], defines)
        fragments = self.run(self.source, None, layout, [], {**defines, "SV_PointSize": "SV_CullDistance"})
        return [SpirvLibrary(self.name, others), _WithoutCullDistance(self.name, fragments)]

    def compile(self, entry: Entry | None) -> SpirvLibrary | None:
        layout = self.options.matrix_layout or "row_major"
        code = self.run(self.source, entry, layout, [], self.options.defines)
        return SpirvLibrary(self.name, code) if code else None

    def run(self, source: Source, entry: Entry | None, layout: str, flags: list[str], defines: Defines) -> bytes:
        """The library runs in a child process, because it can crash. With no entry point there is no code."""
        flags = [*_FLAGS, *flags, f"-matrix-layout-{layout.replace('_', '-')}"]
        if self.options.spirv_version >= _FIRST_VERSION_WITH_DEMOTE:
            flags += ["-capability", "SPV_EXT_demote_to_helper_invocation"]
        request = {
            "flags": flags,
            "name": self.name,
            "text": source.encoded(),
            "defines": {name: str(value) for name, value in defines.items()},
            "folders": [os.fspath(folder) for folder in self.options.include_dirs],
            "entry": [entry.name, _STAGES[entry.stage][1]] if entry else None,
        }
        reply = self.ask(request)
        read = [path for path in reply["files"] if path != self.name and os.path.isfile(path)]
        self.includes = list(dict.fromkeys([*self.includes, *read]))
        self.report(reply["diagnostics"], reply["failed"])
        return bytes(reply["code"])

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        """Slang fails on some declarations if it must keep them unused. It is then asked to drop those."""
        with suppress(CrashError):
            reply = worker.ask(request | {"flags": [*request["flags"], _KEEP_UNUSED]})
            said = reply["diagnostics"]
            if not reply["failed"] or _SOURCE_ERROR.search(said) or _NO_ENTRY_POINT in said:
                return reply
        try:
            return worker.ask(request)
        except CrashError as crash:
            raise UnsupportedError(f"the Slang library crashed on {self.name} (status {crash})") from None

    def locate(self, file: str, line: int, column: int) -> Location:
        """The place in the user's files that Slang means."""
        if file == self.name:
            return Location(self.source, line, column)
        return Location(Source.read(file) if os.path.isfile(file) else Source(file, ""), line, column)

    def diagnostics(self, text: str) -> list[Diagnostic]:
        """Each row is a diagnostic, or a label for a part of the source, with the details of the row before it."""
        found: list[Diagnostic] = []
        for fields in (row.split("\t") for row in text.splitlines()):
            if len(fields) >= 8:
                code, severity, file, line, column, *_, message = fields
                if severity != "span":
                    location = self.locate(file, int(line), int(column)) if file and line.isdigit() else None
                    found.append(Diagnostic(code, severity, message, location))
                elif found and message:
                    summary = found[-1].message
                    detailed = message if message.startswith(summary) else f"{summary}: {message}"
                    found[-1] = found[-1]._replace(message=detailed)
        return found

    def report(self, text: str, failed: bool) -> None:
        diagnostics = self.diagnostics(text)
        warnings = [f"{d.location or self.name}: {d.message}" for d in diagnostics if d.severity == "warning"]
        self.warnings = list(dict.fromkeys([*self.warnings, *warnings]))
        errors = [d for d in diagnostics if "error" in d.severity]
        if not failed or [error.code for error in errors] == [_NO_ENTRY_POINT]:
            return
        if not errors:
            raise CompileError(f"{self.name}: {text.strip()}")
        first, *rest = (CompileError(f"{error.message} ({error.code})", error.location) for error in errors)
        raise CompileError(first.message, first.location, rest)

    @cached_property
    def fingerprint(self) -> str:  # type: ignore[override]
        from pumice.cache import digest  # Only a device needs it.

        contents = [Source.read(path).text for path in self.includes]
        options = self.options._replace(include_dirs=())
        # The library's name has its version.
        return digest(self.source.text, type(self).__name__, options, contents, os.path.basename(library_path()))

    def __getstate__(self) -> dict[str, object]:
        return {"fingerprint": self.fingerprint} | vars(self)

    def mentions(self, name: str) -> bool:
        return bool(re.search(rf"\b{re.escape(name)}\b", self.source.text))

    def resolve(self, name: str) -> str:
        if name not in self.kernels and self.mentions(name):
            library = self.compile(Entry(name, self.unmarked_stage()))
            if library:
                self.named[name] = library
                self.kernels.append(name)
        return super().resolve(name)

    def unmarked_stage(self) -> str:
        stage = STAGE_SUFFIXES.get(self.stage, self.stage)
        if stage in _STAGES:
            return stage
        if self.options.stage:
            raise Error(f"there is no stage {self.options.stage!r}: the stages are {', '.join(SUFFIXES)}")
        return "comp"

    def program(self, kernel: str) -> Program:
        return self.named[kernel].program(kernel)

    def signature(self, kernel: str) -> Signature:
        return self.program(kernel).signature

    def check(self) -> None:
        self.compile(None)  # for its errors
        raise Error(f'{self.name} marks no entry point, as with [shader("compute")]: name one')


def open_library(items: list[PathLike], languages: list[str], options: Options) -> SlangLibrary:
    return SlangLibrary(options.read(items[0]), options)
