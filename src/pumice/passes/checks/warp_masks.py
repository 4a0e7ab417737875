"""Checks the masks of warp operations, and finds the shuffles whose source lane takes no part.

Such a shuffle gives an undefined value. Reductions make those all the time and drop them, so the shuffle reports
nothing. Its result gets a taint, which later shuffles carry from lane to lane.
"""

from __future__ import annotations

from pumice.findings.finding import Kind
from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.builder import Builder
from pumice.ir.matching import is_op
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.program import Program
from pumice.ir.terms import Term, query, terms
from pumice.ir.types import I64
from pumice.library import warps
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.checks.sites import require, site_number
from pumice.passes.checks.taint import OF_SHUFFLE, taint_from

_ALL_LANES = (1 << WARP_SIZE) - 1


def _cannot_be_wrong(members: Value) -> bool:
    return is_op(members, ops.ACTIVE_LANES) or (isinstance(members, Const) and members.bits == _ALL_LANES)


class WarpMasks:
    def __init__(self, program: Program) -> None:
        self.plan = program.plan
        instrs = program.region.walk()
        shuffles = [instr for instr in instrs if instr.op is ops.SHUFFLE]
        # These are the shuffles that some lane of the warp may miss.
        self.doubtful: set[Instr] = set()
        if shuffles:
            uniformity = Uniformity(program.region)
            divergent = (instr for instr in instrs if instr.regions and uniformity.control(instr) > Level.WARP)
            skippable = {inner for construct in divergent for inner in construct.walk()}
            has_partial_warp = program.target.threads % WARP_SIZE != 0
            self.doubtful = {
                shuffle
                for shuffle in shuffles
                if has_partial_warp or shuffle in skippable or not _cannot_be_wrong(shuffle.args[-1])
            }

    def check_mask(self, builder: Builder, instr: Instr) -> None:
        members = Term(builder, instr.args[-1])
        if _cannot_be_wrong(members.value):
            return
        is_member = members.bit(query(builder, ops.LANE_ID))
        require(self.plan, instr, Kind.WARP_MASK, "has a mask that leaves out its own thread", is_member)
        if members.known is None:
            # A shuffle among the lanes that are here together waits for nobody.
            here = query(builder, ops.ACTIVE_LANES)
            first = (members & here).lowest_bit() & (WARP_SIZE - 1)
            agrees = members.apply(ops.SHUFFLE, first, here).eq(members)
            predicate = "has a mask that names a lane whose own mask is different"
            require(self.plan, instr, Kind.WARP_MASK, predicate, agrees | ~is_member)

    def taint_of_shuffle(self, shuffle: Instr, offered: Term) -> Term:
        """Threads may meet at different shuffles, so all the doubtful ones must add the same warp operations."""
        is_doubtful = shuffle in self.doubtful
        if not self.doubtful or (not is_doubtful and offered.known == 0):
            return offered.like(0)
        _, source, members = terms(offered.builder, shuffle.args)
        # Libraries shuffle uninitialised values on purpose, so the taints of reads are dropped.
        taint = warps.shuffle((offered >= OF_SHUFFLE).select(offered, 0), source, members)
        if not is_doubtful:
            return taint
        predicate = "reads a lane that is outside its mask or has exited, and the value is used"
        site = site_number(self.plan, shuffle, Kind.WARP_MASK, predicate)
        return warps.present(members).bit(source).select(taint, taint_from(OF_SHUFFLE, taint.like(site, I64)))
