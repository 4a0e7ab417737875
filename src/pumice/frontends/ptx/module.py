"""Linked PTX files as a library of kernels."""

from __future__ import annotations

import hashlib
from math import prod

from pumice.errors import CompileError
from pumice.frontends.library import Library
from pumice.frontends.ptx.function import Translation
from pumice.frontends.ptx.linker import Linker
from pumice.frontends.ptx.parser import parse_unit
from pumice.frontends.ptx.syntax import Routine, Unit
from pumice.frontends.ptx.translator import translate
from pumice.ir.program import Interface, Parameter, Program
from pumice.ir.types import align_up
from pumice.source import Source

MAX_PARAMETER_BYTES = 32764
_KINDS = {"u": "int", "s": "int", "f": "float", "b": "bits"}


class PtxLibrary(Library):
    def __init__(self, units: list[Unit]) -> None:
        self.sources = [(unit.source, unit.origin) for unit in units]
        self.linker = Linker(units)
        self.entries = {routine.name: routine for routine in self.linker.routines if routine.is_kernel}
        self.kernels = list(self.entries)
        self.data = self.linker.data
        self.variables = {v.name: (offset, v.size) for v, offset in self.linker.offsets.items()}
        self.constant_bytes = sum(v.size for v in self.linker.offsets if v.space == "const")
        self.name = ", ".join((unit.origin or unit.source).name for unit in units)
        # The files' names are part of the fingerprint, because the messages of faults quote them.
        texts = (part for unit in units for part in (repr(unit.source.name).encode(), unit.source.encoded()))
        self.fingerprint = hashlib.sha256(b"\0".join(texts)).hexdigest()

    def __reduce__(self) -> tuple[object, ...]:
        return _parsed, (self.sources,)

    def interface(self, kernel: str) -> Interface:
        return _interface(self.entries[kernel])

    def program(self, kernel: str) -> Program:
        routine = self.entries[kernel]
        interface = _interface(routine)
        return Program(translate(Translation(self.linker, interface), routine), interface)

    def check(self) -> None:
        for routine in self.linker.routines:
            translate(Translation(self.linker, _interface(routine) if routine.is_kernel else Interface()), routine)


def _parsed(sources: list[tuple[Source, Source | None]]) -> PtxLibrary:
    return PtxLibrary([parse_unit(*pair) for pair in sources])


def _interface(kernel: Routine) -> Interface:
    interface = Interface()
    for param in kernel.params:
        if param.space != "param" or not param.size:
            raise CompileError("a kernel's parameter must be a .param with a size", param.location)
        kind = "bytes" if param.shape else _KINDS[param.type.kind]
        offset = align_up(interface.declared_bytes, param.aligned_to)
        interface.parameters.append(Parameter(param.name, kind, param.size, offset))
    if interface.declared_bytes > MAX_PARAMETER_BYTES:
        raise CompileError(f"the parameters take more than {MAX_PARAMETER_BYTES} bytes", kernel.location)
    if required := kernel.directives.get(".reqntid"):
        x, y, z, *_ = [*required, 1, 1]  # the dimensions that are left out are 1
        interface.required_block = x, y, z
    interface.max_threads = min(interface.max_threads, prod(kernel.directives.get(".maxntid") or [1024]))
    return interface
