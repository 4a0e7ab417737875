"""Asks early for the global memory that a row will access soon.

A processor's own prefetchers stop at each page. So they lose a loop that takes long steps, such as one with the grid's
stride, and they are late for a kernel without a loop, whose next blocks read on from where this one stops.
A wrong guess costs only time, since a prefetch may have any address.
"""

from __future__ import annotations

from collections.abc import Hashable

from pumice.ir import ops
from pumice.ir.attributes import Access
from pumice.ir.builder import Builder
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.target import Target
from pumice.ir.terms import Term, constant
from pumice.ir.types import I64, Space
from pumice.passes.analysis.linear_forms import Linear, LinearForms
from pumice.passes.analysis.loops import Inductions
from pumice.passes.analysis.uniformity import Level, Uniformity

# A loop whose address moves by at least this many bytes in a trip prefetches for its next trip. Shorter steps are left
# to the processor.
_LONG_STEP_BYTES = 16 << 10
# Outside loops, a load prefetches this far ahead, for the warps and blocks that run next.
_LOOKAHEAD_BYTES = 4 << 10
# Loads whose addresses differ by a constant share their requests, within stretches of this many bytes.
_SHARED_STRETCH_BYTES = 1 << 10
# A row with a wider stride would need too many requests, unless it uses all that it fetches.
_WIDEST_STRIDE_BYTES = 16
# A step such as `gridDim.x * blockDim.x`, with its casts, is seen within this many levels of operands.
_SEARCH_DEPTH = 4


class Prefetcher:
    def __init__(self, region: Region, forms: LinearForms, uniformity: Uniformity, target: Target) -> None:
        self.uniformity = uniformity
        self.forms = forms
        self.target = target
        # Loads of neighbouring places share one request. These are the places that have had theirs.
        self.requested: set[Hashable] = set()
        # This has the induction variables of each access's innermost loop, which the walk reaches last.
        self.inductions: dict[Instr, Inductions] = {}
        # These are the operands of each product and extension, as they are before the planner rewrites them.
        self.operands: dict[Value, tuple[Value, ...]] = {}
        for instr in region.walk():
            if instr.op in (ops.MUL, ops.SEXT, ops.ZEXT):
                self.operands[instr] = tuple(instr.args)
            elif instr.op is ops.LOOP:
                accesses = (inner for inner in instr.walk() if inner.op in (ops.LOAD, ops.STORE))
                self.inductions |= dict.fromkeys(accesses, Inductions(instr, forms))

    def prefetch_for(self, access: Instr, address: Value, base: Term, stride: int) -> None:
        """Builds the requests, if any, that go before the access to a row. `base` is the row's first address."""
        widest_stride = max(_WIDEST_STRIDE_BYTES, accessed_type(access).size)
        if access.attr.space is not Space.GLOBAL or not 0 < stride <= widest_stride:
            return
        inductions = self.inductions.get(access)
        # Stores leave in order, so one that misses holds up the spills after it. Code without a loop has few of those.
        if access.op is ops.STORE and not inductions:
            return
        form = self.forms[address]
        place = (form.constant // _SHARED_STRETCH_BYTES, *form.terms.items())
        if place in self.requested:
            return
        self.requested.add(place)

        # The checks make a trip so long that the processor never runs ahead into the next one.
        if inductions and (self.target.check or _has_long_step(address, inductions)):
            distance = self.step(base.builder, address, inductions)
        elif not inductions or any(map(_is_grid_stride, inductions.steps.values())):
            # A loop with the grid's stride is often there only for safety, and makes one trip.
            distance = base.like(_LOOKAHEAD_BYTES)
        else:
            return
        for offset in range(0, stride * self.target.columns, self.target.processor.cache_line_bytes):
            (base + distance + offset).apply(ops.PREFETCH, attr=Access(Space.GLOBAL))

    def distance_for_clusters(self, load: Instr, address: Term) -> Term:
        """Builds how far ahead a load of clusters prefetches: to its next trip, or not at all."""
        if load not in self.inductions or load.attr.space is not Space.GLOBAL:
            return address.like(0)
        return self.step(address.builder, address.value, self.inductions[load])

    def step(self, builder: Builder, value: Value, inductions: Inductions, depth: int = _SEARCH_DEPTH) -> Term:
        """Builds how far a value moves in one trip, leaving out whatever the lanes do not share."""
        distance = constant(builder, I64, 0)
        for term, factor in self.forms[value].terms.items():
            step = inductions.steps.get(term)
            operands = self.operands.get(term, ()) if depth else ()
            invariants = [operand for operand in operands if operand not in inductions.inside]
            if step and self.uniformity.widest(list(step.terms)) <= Level.WARP:
                distance += step.build(builder, term.type).resize(I64, signed=True) * factor
            elif len(operands) == len(invariants) + 1 and self.uniformity.widest(invariants) <= Level.WARP:
                (moving,) = set(operands) - set(invariants)
                moved = self.step(builder, moving, inductions, depth - 1)
                for invariant in invariants:
                    moved *= Term(builder, invariant).resize(I64, signed=True)
                distance += moved * factor
        return distance


def _has_long_step(address: Value, inductions: Inductions) -> bool:
    """Returns whether an address is likely to move far in each trip."""
    steps = (inductions.steps[param] for param, _ in inductions.factors(address))
    return any(map(_is_grid_stride, steps)) or abs(inductions.likely_movement(address)) >= _LONG_STEP_BYTES


def _is_grid_stride(step: Linear) -> bool:
    return any(map(_uses_grid_size, step.terms))


def _uses_grid_size(value: Value, depth: int = _SEARCH_DEPTH) -> bool:
    if not isinstance(value, Instr) or depth == 0:
        return False
    return value.op is ops.GRID_SIZE or any(_uses_grid_size(arg, depth - 1) for arg in value.args)
