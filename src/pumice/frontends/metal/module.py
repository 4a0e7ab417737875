"""A file of Metal source as a library of kernels, each of which is compiled when it is first needed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cache

from pumice.cache import Entry, cached, digest
from pumice.errors import CompileError, UnsupportedError
from pumice.frontends.air.bitcode import read_module
from pumice.frontends.air.entry import EntryPoint
from pumice.frontends.damage import reading
from pumice.frontends.library import Library, Options, PathLike
from pumice.frontends.metal import clang
from pumice.frontends.metal.interface import read_interface
from pumice.frontends.metal.outline import Outline, outline
from pumice.frontends.metal.to_air import to_air
from pumice.frontends.metal.tokens import place
from pumice.ir.program import DataImage, Program
from pumice.ir.signature import Signature
from pumice.ir.verifier import verify
from pumice.source import Location, Source


class MetalLibrary(Library):
    """`text` is the preprocessed program, whose line markers name the files by their positions in `sources`."""

    data = DataImage()
    has_ragged_blocks = True

    def __init__(self, name: str, text: str, sources: list[Source]) -> None:
        self.name = name
        self.sources = sources
        self.includes = [source.name for source in sources if source.name != name]
        self.fingerprint = digest(clang.identity(), text, [source.text for source in sources])
        self.signatures: dict[str, Signature] = {}

        def checked_outline() -> Entry:
            found = outline(text, sources)
            clang.check(found.for_checking(), self.locate)
            return found, b""

        self.outline = Outline.from_json(cached((self.fingerprint, "outline"), checked_outline)[0])
        self.kernels = list(self.outline.entries)

    @property
    def files(self) -> list[Source]:
        return self.sources

    def locate(self, file: str, line: int, column: int, message: str) -> Location | None:
        quoted = re.search(r"'(\w+)'", message)
        return place(self.sources, file, line, quoted[1] if quoted else "")

    def bitcode(self, kernel: str) -> bytes:
        entry = self.outline.entries[kernel]
        location = place(self.sources, entry.file, entry.line)
        if entry.stage != "kernel":
            message = f"{kernel} is a {entry.stage} function, and only kernels are supported in Metal source"
            raise UnsupportedError(message, location)

        def build() -> Entry:
            llvm = clang.to_llvm(self.outline.with_kernel(kernel), self.locate)
            interface = read_interface(llvm, self.sources, self.outline.constants, location)
            return None, clang.optimize(to_air(llvm, interface))

        return cached((self.fingerprint, "bitcode", kernel), build)[1]

    def entry_point(self, kernel: str) -> EntryPoint:
        module = read_module(self.bitcode(kernel), cache(lambda file, line: place(self.sources, file, line)))
        (node,) = module.metadata["air.kernel"]
        entry = EntryPoint(module, "compute", node)
        entry.function.name = kernel
        return entry

    def signature(self, kernel: str) -> Signature:
        if kernel not in self.signatures:
            with reading(f"{self.name}: {kernel}", is_intact=True):
                self.signatures[kernel] = self.entry_point(kernel).signature()
        return self.signatures[kernel]

    def program(self, kernel: str) -> Program:
        with reading(f"{self.name}: {kernel}", is_intact=True):
            program = self.entry_point(kernel).program()
            verify(program)
        return program

    def compiling(self) -> AbstractContextManager[None]:
        return reading(self.name, is_intact=True)

    def check(self) -> None:
        for kernel in self.kernels:
            self.program(kernel)


def open_library(items: list[PathLike], languages: list[str], options: Options) -> MetalLibrary:
    (item,) = items
    source = options.read(item)
    if "\0" in source.text:
        raise CompileError(f"{source.name} is not UTF-8 text")
    is_file = not (options.language and isinstance(item, str))
    return MetalLibrary(source.name, *clang.preprocess(source, is_file, options, {}))


def open_generated(source: Source, parts: Mapping[str, Source]) -> MetalLibrary:
    """Opens a text that includes some of the user's, each after a `#line` with its name in `parts`."""
    return MetalLibrary(source.name, *clang.preprocess(source, False, Options(), parts))
