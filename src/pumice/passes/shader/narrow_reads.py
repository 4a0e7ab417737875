"""Reads each used part of an array or a struct by itself, so that the read of the whole may become dead.

    %all = read %big                   %p = path %big, i32 2
    ...                          =>    %x = read %p
    %x = extract[2] %all               ...

The part is read where the whole was, so a write in between makes no difference.
"""

from __future__ import annotations

from collections import defaultdict

from pumice.ir import ops
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region, Value, const
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter
from pumice.ir.shader import path
from pumice.ir.types import I32, Array, Struct
from pumice.passes import compiler_pass
from pumice.passes.shader.objects import is_plain_read


@compiler_pass(takes=Form.SHADER)
def narrow_reads(program: Program) -> bool:
    extracts = _extracts_from_reads(program.region)
    if not extracts:
        return False
    _Narrower(extracts).run(program.region)
    return True


def _extracts_from_reads(region: Region) -> dict[Value, list[Instr]]:
    """Returns the `extract`s from each composite that was read, or that is itself a part of one that was read."""
    extracts: dict[Value, list[Instr]] = defaultdict(list)
    parts: set[Value] = set()
    for instr in region.walk():
        if instr.op is ops.EXTRACT:
            (whole,) = instr.args
            if isinstance(whole.type, Array | Struct) and (whole in parts or is_plain_read(whole)):
                extracts[whole].append(instr)
                parts.add(instr)
    return extracts


class _Narrower(Rewriter):
    wanted = frozenset({ops.READ, ops.EXTRACT})

    def __init__(self, extracts: dict[Value, list[Instr]]) -> None:
        super().__init__()
        self.extracts = extracts
        self.narrow_reads: dict[Value, Value] = {}

    def rewrite(self, instr: Instr) -> Replacement:
        if instr.op is ops.READ:
            self.read_parts(instr, instr.args[0], instr)
        return self.narrow_reads.get(instr)

    def read_parts(self, whole: Value, pointer: Value, read: Instr) -> None:
        for extract in self.extracts.get(whole, ()):
            part_pointer = path(self.builder, pointer, [const(I32, extract.attr)])
            self.narrow_reads[extract] = self.builder.emit(ops.READ, part_pointer, attr=read.attr, type=extract.type)
            self.read_parts(extract, part_pointer, read)
