"""Lays the lanes' private words side by side."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import Term, query
from pumice.ir.types import VOID, Space
from pumice.passes import compiler_pass
from pumice.passes.cpu.warp_width import choose_warp_width
from pumice.passes.memory.split_accesses import use_words


@compiler_pass(takes=Form.PLACED, after=[choose_warp_width])
def interleave_private(program: Program) -> None:
    """Lay the lanes' private words side by side, so that equal offsets make one vector."""
    target = program.target
    use_words(program.region, {Space.PRIVATE})
    accesses = {i for i in program.region.walk() if i.op in ops.ACCESSES and i.attr.space is Space.PRIVATE}

    def interleave(builder: Builder, instr: Instr) -> Replacement:
        if instr not in accesses:
            return None
        offset = query(builder, ops.WARP_ID) * program.plan.private_bytes + Term(builder, instr.args[0])
        address = offset * target.lanes + query(builder, ops.LANE_ID) * 4
        result = builder.like(instr, address.value, *instr.args[1:])
        return () if instr.type is VOID else result

    lower(program.region, ops.ACCESSES, interleave)
