"""Metal libraries, bitcode files and LLVM's text as libraries of kernels."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from importlib import import_module
from pathlib import Path

from pumice.errors import CompileError, UnsupportedError
from pumice.frontends.air import stages
from pumice.frontends.air.bitcode import read_module
from pumice.frontends.air.container import read_index
from pumice.frontends.air.entry import EntryPoint
from pumice.frontends.damage import reading
from pumice.frontends.library import Library, Options, PathLike
from pumice.ir.program import DataImage, Program
from pumice.ir.signature import Signature
from pumice.ir.verifier import verify
from pumice.source import Location, Source

_STAGES = {"air.kernel": "compute", "air.vertex": "vertex", "air.fragment": "fragment"}


def _entry_points(bitcode: bytes) -> dict[str, EntryPoint]:
    module = read_module(bitcode)
    nodes = [(stage, node) for key, stage in _STAGES.items() for node in module.metadata.get(key, [])]
    return {node[0].name: EntryPoint(module, stage, node) for stage, node in nodes}


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class AirLibrary(Library):
    """`modules` has, for each function's name, a callable that reads its bitcode.

    `is_intact` says that the bitcode is known to be undamaged.
    """

    data = DataImage()
    has_ragged_blocks = True

    def __init__(
        self,
        name: str,
        fingerprint: str,
        modules: Mapping[str, Callable[[], bytes]],
        vertex: list[str],
        is_intact: bool,
    ) -> None:
        self.name = name
        self.modules = modules
        self.is_intact = is_intact
        self.vertex_shaders = vertex
        self.fingerprint = fingerprint
        self.kernels = list(modules)
        self.signatures: dict[str, Signature] = {}

    def __reduce__(self) -> tuple[object, ...]:
        """A pickled library holds its bitcode, since the file may not exist where it arrives."""
        modules = {name: partial(bytes, read()) for name, read in self.modules.items()}
        return AirLibrary, (self.name, self.fingerprint, modules, self.vertex_shaders, self.is_intact)

    def only(self, kernel: str) -> Library:
        return AirLibrary(self.name, self.fingerprint, {kernel: self.modules[kernel]}, [], self.is_intact)

    def entry_point(self, name: str) -> EntryPoint:
        found = _entry_points(self.modules[name]()).get(name)
        if found is None:
            raise UnsupportedError("only kernels, vertex functions and fragment functions are supported")
        return found

    def signature(self, kernel: str) -> Signature:
        if kernel not in self.signatures:
            with reading(f"{self.name}: {kernel}", self.is_intact):
                self.signatures[kernel] = self.entry_point(kernel).signature()
        return self.signatures[kernel]

    def program(self, kernel: str) -> Program:
        with reading(f"{self.name}: {kernel}", self.is_intact):
            program = self.entry_point(kernel).program()
            verify(program)
        return program

    def link(self, program: Program, names: Sequence[str]) -> None:
        if program.signature.stage == "fragment":
            with reading(self.name, self.is_intact):
                own = self.entry_point(program.entry.name)
                own.roots = dict(zip(own.roots, program.declared.roots, strict=False))
                producers = [name for name in self.vertex_shaders if name in names] or self.vertex_shaders
                stages.link(program.entry.name, own.varyings(), (self.entry_point(n).varyings() for n in producers))

    def compiling(self) -> AbstractContextManager[None]:
        return reading(self.name, self.is_intact)

    def check(self) -> None:
        for kernel in self.kernels:
            self.program(kernel)


def open_library(items: list[PathLike], languages: list[str], options: Options) -> AirLibrary:
    (item,) = items
    (language,) = languages
    if language == "llvm":
        return open_text(options.read(item))
    if language == "metallib":
        return open_metallib(Path(item))
    return open_bitcode(os.fspath(item), Path(item).read_bytes())


def open_metallib(path: Path) -> AirLibrary:
    entries = read_index(path)
    modules = {entry.name: entry.bitcode for entry in entries}
    vertex = [entry.name for entry in entries if entry.is_vertex]
    return AirLibrary(str(path), _hash(b"".join(entry.digest for entry in entries)), modules, vertex, is_intact=True)


def open_bitcode(name: str, bitcode: bytes) -> AirLibrary:
    with reading(name):
        entries = _entry_points(bitcode)
    vertex = [function for function, entry in entries.items() if entry.stage == "vertex"]
    return AirLibrary(name, _hash(bitcode), dict.fromkeys(entries, lambda: bitcode), vertex, is_intact=False)


def open_text(source: Source) -> AirLibrary:
    llvm = import_module("llvmlite.binding")
    try:
        module = llvm.parse_assembly(source.encoded().decode(errors="replace"), llvm.create_context())
        module.verify()
    except RuntimeError as error:
        if found := re.search(r":(\d+):(\d+): error: (.*)", str(error)):
            raise CompileError(found[3], Location(source, int(found[1]), int(found[2]))) from None
        raise CompileError(f"{source.name} is not valid: {error}") from None
    return open_bitcode(source.name, module.as_bitcode())
