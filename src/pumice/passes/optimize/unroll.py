"""Fully unrolls loops whose trip count is a constant, on the CPU.

    loop i32 0 (%i: i32) {
      store[shared] %i, %x                   store[shared] i32 0, %x
      %next: i32 = add %i, i32 4       =>    store[shared] i32 4, %x
      %more: bool = ult %next, i32 8
      yield %more, %next                     (once `simplify` has folded the counter)
    }

A short loop is unrolled to save its overhead. A longer one is unrolled only if its counter indexes a private array or
picks the lane of a shuffle. With constant indices the array can live in registers, and the shuffle is a fixed one.
"""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter, inline_copy
from pumice.ir.types import Space
from pumice.passes import compiler_pass
from pumice.passes.analysis.loops import trip_count

# Finding a trip count means running the loop's test, and this bounds that work too.
_MOST_TRIPS = 64
# These limit the instructions of the unrolled code, and so the time that LLVM takes. The first is for any innermost
# loop. The second is for one that gains constant indices, such as the tile of accumulators in a matrix product.
_SHORT_LOOP_BUDGET = 320
_INDEXING_LOOP_BUDGET = 6000
# This is for a loop of matrix products, which then load and store their sums once for all the trips.
_PRODUCT_LOOP_BUDGET = 1000


@compiler_pass(takes=Form.KERNEL)
def unroll(program: Program) -> bool:
    """Unrolls the innermost loops that qualify. The loops around them are judged in a later run, once simplified."""
    unroller = _Unroller()
    unroller.run(program.region)
    return unroller.unrolled_count > 0


class _Unroller(Rewriter):
    wanted = frozenset({ops.LOOP})
    unrolled_count = 0

    def rewrite(self, instr: Instr) -> Replacement:
        (body,) = instr.regions
        count_before = self.unrolled_count
        self.run(body)
        has_unrolled_inside = self.unrolled_count > count_before
        trips = None if has_unrolled_inside else trip_count(instr, _MOST_TRIPS)
        if trips and _is_worthwhile(body, trips):
            self.unrolled_count += 1
            return self.repeat(instr, trips)
        self.builder.body.append(instr)
        return instr.results

    def repeat(self, loop: Instr, trips: int) -> Sequence[Value]:
        """Builds a copy of the body for each trip, and returns the loop's results."""
        (body,) = loop.regions
        carried = loop.args
        for _ in range(trips):
            _, *passed_on = inline_copy(self.builder, body, carried)
            carried = passed_on[: len(body.params)]
        return passed_on[len(body.params) :]


def _is_worthwhile(body: Region, trips: int) -> bool:
    instrs = body.walk()
    unrolled_size = trips * len(instrs)
    if unrolled_size <= _SHORT_LOOP_BUDGET:
        return all(instr.op is not ops.LOOP for instr in instrs)
    if unrolled_size <= _PRODUCT_LOOP_BUDGET and _only_deepens_products(instrs):
        return True
    return unrolled_size <= _INDEXING_LOOP_BUDGET and _indexes_by_parameter(body)


def _only_deepens_products(instrs: list[Instr]) -> bool:
    """Returns whether a loop has matrix products that could be merged with those of its next trip."""
    used_ops = {instr.op for instr in instrs}
    return ops.MATRIX_PRODUCT in used_ops and ops.LOOP not in used_ops and used_ops.isdisjoint(ops.BARRIERS)


def _indexes_by_parameter(body: Region) -> bool:
    """Returns whether a private address, or the lane that a shuffle reads, is computed from a loop's parameters."""
    derived: set[Value] = set(body.params)
    for instr in body.walk():
        if instr.op.pure and not derived.isdisjoint(instr.args):
            derived.add(instr)
        elif _index_of(instr) in derived:
            return True
    return False


def _index_of(instr: Instr) -> Value | None:
    if instr.op in ops.ACCESSES and instr.attr.space is Space.PRIVATE:
        return instr.args[0]
    return instr.args[1] if instr.op is ops.SHUFFLE else None
