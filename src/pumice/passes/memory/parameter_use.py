"""Finds the parameters that a kernel never uses, and those that it may write through."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.forms import Form
from pumice.ir.program import Program
from pumice.ir.signature import BOUND, Parameter
from pumice.ir.types import Space
from pumice.passes import compiler_pass
from pumice.passes.analysis.provenance import Provenance


@compiler_pass(takes=Form.KERNEL)
def find_parameter_use(program: Program) -> None:
    provenance, instrs = Provenance(program.region), list(program.region.walk())
    writes = [i for i in instrs if i.op in ops.ACCESSES and i.op is not ops.LOAD and i.attr.space is Space.GLOBAL]
    origins = {origin for instr in writes for origin in provenance.of(instr.args[0])}
    # Arguments that are read in pieces, or at a computed offset, cannot be followed.
    pieces = {i.attr & ~7 for i in instrs if i.op is ops.ARGUMENT and i.type.size < 8}
    indexed = any(i.op is ops.LOAD and i.attr.space is Space.PARAM for i in instrs)
    read, parameters = {i.attr for i in instrs if i.op is ops.ARGUMENT}, program.signature.parameters

    def is_hidden(parameter: Parameter) -> bool:
        return indexed or parameter.offset in pieces or parameter.kind == "image" or parameter.length != 0

    unread = [
        n for n, p in enumerate(parameters) if p.kind in BOUND and read.isdisjoint((p.offset, p.offset + p.size - 8))
    ]
    written = [
        index
        for index, parameter in enumerate(parameters)
        if (parameter.size == 8 or parameter.kind in BOUND)
        and (parameter.offset in origins or (Space.GLOBAL in origins and is_hidden(parameter)))
    ]
    program.signature = program.signature._replace(unread=tuple(unread), written=tuple(written))
