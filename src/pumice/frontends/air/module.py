"""Metal libraries, bitcode files and LLVM's text as libraries of kernels."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from pumice.errors import CompileError, Error, UnsupportedError
from pumice.frontends.air.bitcode import read_module
from pumice.frontends.air.container import read_index
from pumice.frontends.air.kernel import Kernel
from pumice.frontends.library import Library
from pumice.ir.program import DataImage, Interface, Program
from pumice.ir.verifier import InvalidIR, verify_flow
from pumice.source import Location, Source

# Nothing checks a module as it is read, so damage shows as one of these.
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, AssertionError, ArithmeticError, StopIteration)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except UnsupportedError as error:
        raise UnsupportedError(f"{name}: {error}") from None
    except OSError as error:
        raise Error(f"cannot read {error.filename}: {error.strerror}") from None
    except (*_DAMAGE, RecursionError, InvalidIR) as error:
        raise CompileError(f"{name} is damaged: {error or type(error).__name__}") from error


def _kernels(bitcode: bytes) -> dict[str, Kernel]:
    module = read_module(bitcode)
    return {node[0].name: Kernel(module, node) for node in module.metadata.get("air.kernel", [])}


class AirLibrary(Library):
    """`modules` give each kernel's bitcode. `graphics` are the names of the other functions."""

    data = DataImage()
    has_ragged_blocks = True

    def __init__(
        self, name: str, content: bytes, modules: Mapping[str, Callable[[], bytes]], graphics: list[str]
    ) -> None:
        self.name, self.modules, self.graphics = name, modules, graphics
        self.fingerprint = hashlib.sha256(content).hexdigest()
        self.kernels = list(modules)

    def resolve(self, name: str) -> str:
        if name in self.graphics:
            raise UnsupportedError(f"{self.name}: {name} is not a compute kernel, and only those are supported")
        return super().resolve(name)

    def interface(self, kernel: str) -> Interface:
        with _reading(f"{self.name}: {kernel}"):
            return _kernels(self.modules[kernel]())[kernel].interface()

    def program(self, kernel: str) -> Program:
        with _reading(f"{self.name}: {kernel}"):
            program = _kernels(self.modules[kernel]())[kernel].program()
            verify_flow(program)
        return program

    def check(self) -> None:
        for name in self.graphics:
            self.resolve(name)
        for kernel in self.kernels:
            self.program(kernel)


def open_metallib(path: Path) -> AirLibrary:
    entries = read_index(path)
    modules = {entry.name: entry.bitcode for entry in entries if entry.is_kernel}
    graphics = [entry.name for entry in entries if not entry.is_kernel]
    return AirLibrary(str(path), b"".join(entry.digest for entry in entries), modules, graphics)


def open_bitcode(name: str, bitcode: bytes) -> AirLibrary:
    with _reading(name):
        metadata = read_module(bitcode).metadata
        kernels, *others = (
            [node[0].name for node in metadata.get(f"air.{stage}", [])] for stage in ("kernel", "vertex", "fragment")
        )
    return AirLibrary(
        name, bitcode, dict.fromkeys(kernels, lambda: bitcode), [name for names in others for name in names]
    )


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
