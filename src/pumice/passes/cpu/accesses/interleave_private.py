"""Lays the private words of a warp's lanes side by side, so that lanes at equal offsets make one vector access.

    %x: i32 = load[private] %offset    =>    %x: i32 = load[private] %address

The address is `(warp_id * private_bytes + %offset) * lanes + lane_id * 4`.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower_once
from pumice.ir.terms import Term, query
from pumice.ir.types import I32, VOID, Space
from pumice.passes import compiler_pass
from pumice.passes.cpu.warp_width import choose_warp_width
from pumice.passes.memory.split_accesses import use_words


@compiler_pass(takes=Form.PLACED, after=[choose_warp_width])
def interleave_private(program: Program) -> None:
    def interleave(builder: Builder, access: Instr) -> Replacement:
        if access.attr.space is not Space.PRIVATE:
            return None
        offset = query(builder, ops.WARP_ID) * program.plan.private_bytes + Term(builder, access.args[0])
        address = offset * program.target.lanes + query(builder, ops.LANE_ID) * I32.size
        result = builder.like(access, address.value, *access.args[1:])
        return () if access.type is VOID else result

    # A thread's bytes are neighbours only within a word, so every access must be to one whole word.
    use_words(program.region, {Space.PRIVATE})
    lower_once(program.region, ops.ACCESSES, interleave)
