"""Reads Pumice's own IR from its text form, so that every command takes an `.ir` file."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from pumice.errors import CompileError
from pumice.frontends.library import Library, Options, PathLike
from pumice.ir.parser import parse_program
from pumice.ir.program import DataImage, Program
from pumice.ir.signature import Signature
from pumice.ir.verifier import InvalidIR, verify
from pumice.source import Source


class TextLibrary(Library):
    """The text holds one program, and no module's variables."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.name = source.name
        self.fingerprint = hashlib.sha256(repr((source.name, source.text)).encode()).hexdigest()
        self.data = DataImage()
        self.kernels = [self.read().entry.name]

    def read(self) -> Program:
        program = parse_program(self.source)
        try:
            verify(program)
        except InvalidIR as error:
            raise CompileError(error.message, error.location) from None
        return program

    def signature(self, kernel: str) -> Signature:
        return self.read().signature

    def program(self, kernel: str) -> Program:
        return self.read()

    def compiling(self) -> AbstractContextManager[None]:
        """A fragment may name its inputs and outputs as a function does. Single passes take that, and no back end."""
        region = self.read().region
        if region.params or region.yields:
            raise CompileError(f"{self.name}: a kernel reads `argument`s, and has neither parameters nor yields")
        return nullcontext()

    def check(self) -> None:
        self.read()


def open_library(items: Sequence[PathLike], languages: Sequence[str], options: Options) -> Library:
    (item,) = items
    return TextLibrary(options.read(item))
