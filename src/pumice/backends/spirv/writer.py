"""Puts a module together from finished kernels."""

from __future__ import annotations

from collections.abc import Iterable

from pumice.backends.spirv import arithmetic, effects, graphics
from pumice.backends.spirv.entry_point import EntryPoint
from pumice.backends.spirv.function import FunctionWriter
from pumice.backends.spirv.module import Module
from pumice.ir.program import Program
from pumice.ir.target import Target


def write_module(kernels: Iterable[tuple[Program, Target]], floats: tuple[str, ...]) -> bytes:
    module = Module(floats)
    for program, target in kernels:
        entry = EntryPoint(module, program, target)
        entry.declare(FunctionWriter(entry, arithmetic.RULES | effects.RULES | graphics.RULES).write(program.region))
    return module.assemble()
