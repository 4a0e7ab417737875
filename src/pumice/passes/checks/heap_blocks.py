"""Keeps the shadow of the blocks that a kernel's own `malloc` hands out. The rest of the heap is unusable.

A block's header is unusable too, so every block has a gap on either side. Only the library's own code may touch it.
"""

from __future__ import annotations

from pumice.findings.finding import Kind
from pumice.ir import ops
from pumice.ir.abi import FREED, HEAP_HEADER, USABLE
from pumice.ir.attributes import Access
from pumice.ir.builder import Builder
from pumice.ir.nodes import Instr, Region
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import Term, iterate, terms
from pumice.ir.types import I8, I64, Space
from pumice.library.heap import GRANULE
from pumice.passes.checks.shadows import WIDEST_SHADOW, Shadows, in_each_byte
from pumice.passes.checks.sites import report, verify

_GLOBAL = Access(Space.GLOBAL)
_ALL_USABLE = in_each_byte(USABLE, WIDEST_SHADOW)


def header_accesses(region: Region) -> set[Instr]:
    """The library reaches a header through the very value that it gives to its note."""
    instrs = region.walk()
    headers = {instr.args[0] for instr in instrs if instr.op in ops.HEAP_NOTES}
    return {instr for instr in instrs if instr.op in ops.ACCESSES and instr.args[0] in headers}


def follow_heap(region: Region, shadows: Shadows) -> None:
    def expand(builder: Builder, note: Instr) -> Replacement:
        header, operand = terms(builder, note.args)
        place = shadows.place_of(header, Space.GLOBAL)
        if note.op is ops.NOTE_MALLOC:
            _lend(place, operand)
            return ()
        is_in_heap = operand & (header % GRANULE).eq(0)
        is_live = is_in_heap.choose(lambda: place.load(I8, _GLOBAL).eq(HEAP_HEADER), lambda: is_in_heap)
        pointer = header + GRANULE
        fault = report(shadows.plan, note, Kind.INVALID_FREE, "is not of a live block from malloc", pointer)
        verify(is_live | pointer.eq(0), fault)
        with builder.when(is_live.value):
            _take_back(place)
        return is_live

    lower(region, ops.HEAP_NOTES, expand)


def _lend(header_place: Term, size: Term) -> None:
    header_place.store(size.like(HEAP_HEADER), _GLOBAL)
    end = (size + (GRANULE - 1)) & -GRANULE

    def fill(offset: Term) -> list[Term]:
        """It starts in the header's second word, where no byte is usable."""
        left = offset.slt(0).select(0, (size - offset).smax(0))
        partial = ((size.like(1) << 8 * left) - 1) & _ALL_USABLE
        (header_place + GRANULE + offset).store((left < WIDEST_SHADOW).select(partial, _ALL_USABLE), _GLOBAL)
        following = offset + WIDEST_SHADOW
        return [following < end, following]

    iterate([size.like(-WIDEST_SHADOW)], fill)


def _take_back(header_place: Term) -> None:
    """The block ends with its last usable byte. Its padding was never usable, so it does not count as freed."""
    header_place.store(header_place.like(0, I8), _GLOBAL)

    def clear(place: Term) -> list[Term]:
        usable = place.load(I64, _GLOBAL) & _ALL_USABLE
        with place.builder.when(usable.ne(0).value):
            place.store(usable * (FREED // USABLE), _GLOBAL)
        return [usable.eq(_ALL_USABLE), place + WIDEST_SHADOW]

    iterate([header_place + GRANULE], clear)
