"""Slang, by way of SPIR-V from the Slang library in the `slangpy` wheel. The HLSL front end builds on this one."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from pumice.cache import digest
from pumice.errors import CompileError, Error, UnsupportedError
from pumice.frontends.library import MATRIX_LAYOUTS, Defines, Library, Options, PathLike
from pumice.frontends.spirv.module import SpirvLibrary
from pumice.frontends.stages import SUFFIXES, choose_stage
from pumice.ir.program import DataImage, Program
from pumice.ir.signature import Signature
from pumice.source import Location, Source

# Pumice does the optimising, and buffers that go unused keep their place.
_FLAGS = "-target spirv -O0 -g1 -preserve-params -fvk-use-entrypoint-name -enable-machine-readable-diagnostics".split()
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


def _library_path() -> str:
    package = find_spec("slangpy")
    folders = package.submodule_search_locations if package else None
    found = [path for folder in folders or () for path in sorted(Path(folder).glob("libslang-compiler*"))]
    if not found:
        raise UnsupportedError("Slang and HLSL need the Slang library: pip install 'pumice[slang]'")
    return str(found[0])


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
        self.marked = self.compile(None)
        self.kernels = [*self.marked.kernels] if self.marked else []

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
            "library": _library_path(),
            "flags": flags,
            "name": self.name,
            "text": source.encoded().decode("latin-1"),
            "defines": {name: str(value) for name, value in defines.items()},
            "folders": [os.fspath(folder) for folder in self.options.include_dirs],
            "entry": [entry.name, _STAGES[entry.stage][1]] if entry else None,
        }
        command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("slang_worker.py"))]
        done = subprocess.run(command, input=json.dumps(request).encode(), capture_output=True, check=False)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()[-400:]
            raise UnsupportedError(
                f"the Slang library crashed on {self.name} (status {done.returncode}) {said}".strip()
            )
        reply = json.loads(done.stdout.splitlines()[-1])
        read = [path for path in reply["files"] if path != self.name and os.path.isfile(path)]
        self.includes = list(dict.fromkeys([*self.includes, *read]))
        self.report(reply["diagnostics"], reply["failed"])
        return bytes.fromhex(reply["code"])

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
        contents = [Path(path).read_bytes() for path in self.includes]
        return digest(self.source.text, type(self).__name__, self.options, contents, _library_path())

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
        library = self.named.get(kernel) or self.marked
        assert library
        return library.program(kernel)

    def signature(self, kernel: str) -> Signature:
        return self.program(kernel).signature

    def check(self) -> None:
        raise Error(f'{self.name} marks no entry point, as with [shader("compute")]: name one')


def open_library(items: list[PathLike], languages: list[str], options: Options) -> SlangLibrary:
    return SlangLibrary(options.read(items[0]), options)
