"""Writes out short counted loops, and longer ones whose counters choose a private word or a lane to read."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter, inline_copy
from pumice.ir.types import Space
from pumice.passes import compiler_pass
from pumice.passes.analysis.loops import trip_count

_MOST_TRIPS = 64
_SHORT, _LONG = 320, 6000  # instructions, once written out


@compiler_pass(takes=Form.KERNEL)
def unroll(program: Program) -> bool:
    """The innermost that qualify: the others are judged once those are simplified. Returns whether there were any."""
    region = program.region
    unroller = _Unroller()
    unroller.run(region)
    return unroller.count > 0


class _Unroller(Rewriter):
    count = 0

    def rewrite(self, instr: Instr) -> Replacement:
        if instr.op is not ops.LOOP:
            return None
        (body,), before = instr.regions, self.count
        self.run(body)
        trips = trip_count(instr, _MOST_TRIPS) if self.count == before else None
        if not trips or not _is_worthwhile(body, trips):
            self.builder.body.append(instr)
            return instr.results
        self.count += 1
        carried = instr.args
        for _ in range(trips):
            yields = inline_copy(self.builder, body, carried)
            carried = yields[1 : 1 + len(carried)]
        return yields[1 + len(carried) :]


def _is_worthwhile(body: Region, trips: int) -> bool:
    instrs = list(body.walk())
    if trips * len(instrs) <= _SHORT:
        return all(instr.op is not ops.LOOP for instr in instrs)
    fixed: set[Value] = {*body.params}  # within one trip, by constants and the parameters
    for instr in instrs:
        if instr.op.pure and not fixed.isdisjoint(instr.args):
            fixed.add(instr)
    indexes = any(i.op in ops.ACCESSES and i.attr.space is Space.PRIVATE and i.args[0] in fixed for i in instrs)
    return (indexes or any(i.op is ops.SHUFFLE and i.args[1] in fixed for i in instrs)) and trips * len(instrs) <= _LONG
