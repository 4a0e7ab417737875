"""Slang and HLSL, by way of SPIR-V from the Slang library in the `slangpy` wheel."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from functools import cached_property
from importlib.util import find_spec
from itertools import repeat
from pathlib import Path

from pumice.cache import digest
from pumice.errors import CompileError, Error, UnsupportedError
from pumice.frontends.library import Library, Options, PathLike
from pumice.frontends.spirv.module import SpirvLibrary
from pumice.ir.program import DataImage, Interface, Program
from pumice.source import Location, Source

# Pumice optimises, and buffers that go unused keep their place.
_FLAGS = "-target spirv -O0 -g1 -preserve-params -fvk-use-entrypoint-name -enable-machine-readable-diagnostics".split()
_STAGES = {
    "vert": "vertex",
    "tesc": "hull",
    "tese": "domain",
    "geom": "geometry",
    "frag": "fragment",
    "comp": "compute",
}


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

    def __init__(self, source: Source, language: str, options: Options) -> None:
        self.name, self.source, self.language, self.options = source.name, source, language, options
        self.named: dict[str, SpirvLibrary] = {}
        self.marked = self.compile([])
        self.kernels = [*self.marked.kernels] if self.marked else []

    def compile(self, flags: list[str]) -> SpirvLibrary | None:
        """It runs in a child process, as it can crash."""
        request = {
            "library": _library_path(),
            "flags": _FLAGS,
            "name": self.name,
            "text": self.source.encoded().decode("latin-1"),
            "language": self.language,
            "defines": {name: str(value) for name, value in self.options.defines.items()},
            "folders": [os.fspath(folder) for folder in self.options.include_dirs],
            "entry": flags,
        }
        command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("slang_worker.py"))]
        done = subprocess.run(command, input=json.dumps(request).encode(), capture_output=True, check=False)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()[-400:]
            raise UnsupportedError(
                f"the Slang library crashed on {self.name} (status {done.returncode}) {said}".strip()
            )
        reply = json.loads(done.stdout.splitlines()[-1])
        self.includes = [path for path in reply["files"] if path != self.name and os.path.isfile(path)]
        self.diagnose(reply["diagnostics"], reply["failed"])
        return SpirvLibrary(self.name, bytes.fromhex(reply["code"])) if reply["code"] else None

    def diagnose(self, text: str, failed: bool) -> None:
        errors, self.warnings = [], []
        for code, severity, file, line, column, *_, message in (
            row for row in map(str.split, text.splitlines(), repeat("\t")) if len(row) >= 8
        ):
            source = (
                self.source if file == self.name else Source.read(file) if os.path.isfile(file) else Source(file, "")
            )
            location = Location(source, int(line), int(column)) if file and line.isdigit() else None
            if "error" in severity:
                errors.append(CompileError(f"{message} ({code})", location))
            elif severity == "warning":
                self.warnings.append(f"{location or self.name}: {message}")
        if failed:
            first, *rest = errors or [CompileError(f"{self.name}: {text.strip()}")]
            raise CompileError(first.message, first.location, rest)

    @cached_property
    def fingerprint(self) -> str:  # type: ignore[override]
        contents = [Path(path).read_bytes() for path in self.includes]
        return digest(self.source.text, self.language, self.options[1:], contents, _library_path())

    def __getstate__(self) -> dict[str, object]:
        return {"fingerprint": self.fingerprint} | vars(self)

    def resolve(self, name: str) -> str:
        if name not in self.kernels and re.search(rf"\b{re.escape(name)}\b", self.source.text):
            stage = self.options.stage or "comp"
            if library := self.compile([name, _STAGES.get(stage, stage)]):
                self.named[name] = library
                self.kernels.append(name)
        return super().resolve(name)

    def program(self, kernel: str) -> Program:
        library = self.named.get(kernel) or self.marked
        assert library
        return library.program(kernel)

    def interface(self, kernel: str) -> Interface:
        return self.program(kernel).interface

    def check(self) -> None:
        raise Error(f'{self.name} marks no entry point, as with [shader("compute")]: name one')


def open_library(items: list[PathLike], languages: list[str], options: Options) -> SlangLibrary:
    return SlangLibrary(options.read(items[0]), languages[0], options)
