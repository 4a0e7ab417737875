"""Files of Metal source as a library of kernels, each of which is compiled when it is first needed."""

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
from pumice.frontends.metal.link import needed_by
from pumice.frontends.metal.outline import Outline, outline
from pumice.frontends.metal.to_air import to_air
from pumice.frontends.metal.tokens import place
from pumice.ir.program import DataImage, Program
from pumice.ir.signature import Signature
from pumice.ir.verifier import verify
from pumice.source import Location, Source


class MetalLibrary(Library):
    """`texts` are the preprocessed files, whose line markers name the files by their positions in `sources`."""

    data = DataImage()
    has_ragged_blocks = True

    def __init__(self, name: str, texts: list[str], sources: list[Source]) -> None:
        self.name = name
        self.sources = sources
        self.includes = list(dict.fromkeys(source.name for source in sources if source.name != name))
        self.fingerprint = digest(clang.identity(), texts, [source.text for source in sources])
        self.signatures: dict[str, Signature] = {}
        self.outlines: list[Outline] = []
        self.homes: dict[str, Outline] = {}  # This has the file that defines each entry point.
        for text in texts:
            self.add_file(text)
        self.kernels = list(self.homes)

    def add_file(self, text: str) -> None:
        def checked_outline() -> Entry:
            found = outline(text, self.sources, self.outlines[-1].constants if self.outlines else [])
            clang.check(found.for_checking(), self.locate)
            return found, b""

        found = Outline.from_json(cached((self.fingerprint, "outline", len(self.outlines)), checked_outline)[0])
        self.outlines.append(found)
        for kernel, entry in found.entries.items():
            if self.homes.setdefault(kernel, found) is not found:
                location = place(self.sources, entry.file, entry.line)
                raise CompileError(f"another file has an entry point named {kernel}", location)

    @property
    def files(self) -> list[Source]:
        return self.sources

    def locate(self, file: str, line: int, column: int, message: str) -> Location | None:
        quoted = re.search(r"'(\w+)'", message)
        return place(self.sources, file, line, quoted[1] if quoted else "")

    def bitcode(self, kernel: str) -> bytes:
        home = self.homes[kernel]
        entry = home.entries[kernel]
        location = place(self.sources, entry.file, entry.line)
        if entry.stage != "kernel":
            message = f"{kernel} is a {entry.stage} function, and only kernels are supported in Metal source"
            raise UnsupportedError(message, location)

        def build() -> Entry:
            llvm = clang.to_llvm(home.with_kernel(kernel), self.locate)
            others = (self.helpers(number) for number, other in enumerate(self.outlines) if other is not home)
            if needed := needed_by(llvm, others):
                llvm = clang.link(llvm, needed)
            interface = read_interface(llvm, self.sources, self.outlines[-1].constants, location)
            return None, clang.optimize(to_air(llvm, interface))

        return cached((self.fingerprint, "bitcode", kernel), build)[1]

    def helpers(self, number: int) -> str:
        """Returns the LLVM text of all that a file defines, but for its entry points."""

        def build() -> Entry:
            return clang.to_llvm(self.outlines[number].without_kernels(), self.locate), b""

        return str(cached((self.fingerprint, "helpers", number), build)[0])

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
    files = [options.read(item) for item in items]
    sources: list[Source] = []
    texts = []
    for item, source in zip(items, files, strict=True):
        if "\0" in source.text:
            raise CompileError(f"{source.name} is not UTF-8 text")
        is_file = not (options.language and isinstance(item, str))
        texts.append(clang.preprocess(source, is_file, options, {}, sources))
    return MetalLibrary(files[0].name, texts, sources)


def open_generated(source: Source, parts: Mapping[str, Source]) -> MetalLibrary:
    """Opens a text that includes some of the user's, each after a `#line` with its name in `parts`."""
    sources: list[Source] = []
    return MetalLibrary(source.name, [clang.preprocess(source, False, Options(), parts, sources)], sources)
