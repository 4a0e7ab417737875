"""Linked PTX files as a library of kernels."""

from __future__ import annotations

import re
from functools import cached_property
from math import prod

from pumice.errors import CompileError
from pumice.frontends.library import Library
from pumice.frontends.ptx.function import Translation
from pumice.frontends.ptx.linker import Linker
from pumice.frontends.ptx.parser import parse_unit
from pumice.frontends.ptx.syntax import Routine, Unit
from pumice.frontends.ptx.translator import translate
from pumice.ir.forms import Form
from pumice.ir.program import Program
from pumice.ir.signature import MAX_THREADS, Parameter, Signature
from pumice.ir.types import align_up
from pumice.source import Source

MAX_PARAMETER_BYTES = 32764
_KINDS = {"u": "int", "s": "int", "f": "float", "b": "bits"}
_FILE_DETAILS = re.compile(rb'(\.file[ \t]+\d+)[ \t]+"[^"\n]*"[\d, \t]*(?=\n)')


class PtxLibrary(Library):
    def __init__(self, units: list[Unit]) -> None:
        self.sources = [(unit.source, unit.origin) for unit in units]
        self.headers = [file for unit in units for file in unit.files.values() if file is not unit.origin]
        self.linker = Linker(units)
        self.entries = {routine.name: routine for routine in self.linker.routines if routine.is_kernel}
        self.kernels = list(self.entries)
        self.data = self.linker.data
        self.variables = {v.name: (offset, v.size) for v, offset in self.linker.offsets.items()}
        self.constant_bytes = sum(v.size for v in self.linker.offsets if v.space == "const")
        self.name = ", ".join((unit.origin or unit.source).name for unit in units)

    @cached_property
    def fingerprint(self) -> str:  # type: ignore[override]
        """Only a device's cache needs this. It leaves out the paths and times that `.file` directives give."""
        import hashlib

        texts = (_FILE_DETAILS.sub(rb"\1", source.encoded()) for source, _ in self.sources)
        has_origin = bytes(origin is not None for _, origin in self.sources)
        return hashlib.sha256(b"\0".join([*texts, has_origin])).hexdigest()

    @property
    def files(self) -> list[Source]:
        return [file for pair in self.sources for file in pair if file] + self.headers

    def __reduce__(self) -> tuple[object, ...]:
        return _parsed, (self.sources,)

    def signature(self, kernel: str) -> Signature:
        return _signature(self.entries[kernel])

    def program(self, kernel: str) -> Program:
        routine = self.entries[kernel]
        signature = _signature(routine)
        program = Program(translate(Translation(self.linker, signature), routine), signature, Form.KERNEL_SOURCE)
        program.has_whole_vectors = True
        return program

    def check(self) -> None:
        for routine in self.linker.routines:
            translate(Translation(self.linker, _signature(routine) if routine.is_kernel else Signature()), routine)


def _parsed(sources: list[tuple[Source, Source | None]]) -> PtxLibrary:
    return PtxLibrary([parse_unit(*pair) for pair in sources])


def _signature(kernel: Routine) -> Signature:
    parameters = []
    end = 0
    for param in kernel.params:
        if param.space != "param" or not param.size:
            raise CompileError("a kernel's parameter must be a .param with a size", param.location)
        kind = "bytes" if param.shape else _KINDS[param.type.kind]
        offset = align_up(end, param.aligned_to)
        parameters.append(Parameter(param.name, kind, param.size, offset))
        end = offset + param.size
    if end > MAX_PARAMETER_BYTES:
        raise CompileError(f"the parameters take more than {MAX_PARAMETER_BYTES} bytes", kernel.location)
    required_block = None
    if required := kernel.directives.get(".reqntid"):
        x, y, z, *_ = *required, 1, 1
        required_block = x, y, z
    max_threads = min(MAX_THREADS, prod(kernel.directives.get(".maxntid") or [MAX_THREADS]))
    return Signature(tuple(parameters), required_block=required_block, max_threads=max_threads)
