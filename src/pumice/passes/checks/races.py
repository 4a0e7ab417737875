"""Finds two threads that touch one place in shared memory, one of them to change it, with nothing to order them.

Each place has a tag for its last writer and one for its readers. A tag has the thread, a clock that its warp's
operations advance, and a clock that barriers advance. Two accesses race if their threads differ and the clocks that
could order those threads do not.

Flags, locks and named barriers are not followed. A fence or a poll by any thread advances the block's clock for all,
which can only hide a race.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE, Access, Variable
from pumice.ir.builder import Builder
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr, Region, const
from pumice.ir.rewrite import before
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import I32, I64, Space
from pumice.passes.checks.contention import find_contended
from pumice.passes.checks.shadows import Shadows, thread_number
from pumice.passes.checks.sites import described, report

_SHARED = Access(Space.SHARED)
_TAG_BYTES = 8
_CLOCK_BYTES = 4

# From its lowest bit up, a tag has the thread's number, two flags, the warp's clock and the block's clock.
_THREAD_MASK = (1 << 10) - 1
_BY_ATOMIC = 1 << 10
_BY_SEVERAL = 1 << 11
_WARP_CLOCK_SHIFT = 12
_BLOCK_CLOCK_SHIFT = 36
_WARP_CLOCK_MASK = (1 << (_BLOCK_CLOCK_SHIFT - _WARP_CLOCK_SHIFT)) - 1


def check_races(region: Region, shadows: Shadows, watched: set[Instr]) -> None:
    granules = find_contended(region, shadows.target, watched)
    if granules:
        detector = _RaceDetector(shadows, watched, granules)
        before(region, {*ops.ACCESSES, *ops.BARRIERS, *ops.SYNCING_WARP_OPS, ops.FENCE}, detector.watch)


def _may_order(instr: Instr) -> bool:
    """Returns whether a fence or an access may be part of a hand-written protocol."""
    return instr.op in (ops.FENCE, ops.CAS) or (instr.op is not ops.ATOMIC and instr.attr.volatile)


def _is_rival(tag: Term, mine: Term) -> Term:
    """Returns whether a tag is another thread's, with nothing since then to order that thread and this one."""
    difference = tag ^ mine
    is_other_warp = (difference & (_THREAD_MASK & -WARP_SIZE)).ne(0)
    is_other_thread = (difference & (_THREAD_MASK | _BY_SEVERAL)).ne(0)
    no_barrier_since = (difference >> _BLOCK_CLOCK_SHIFT).eq(0)
    no_warp_op_since = (difference >> _WARP_CLOCK_SHIFT).eq(0)
    return no_barrier_since & (is_other_warp | (is_other_thread & no_warp_op_since))


def _advance(clock: Term) -> None:
    clock.store(clock.load(I32, _SHARED) + 1, _SHARED)


class _RaceDetector:
    def __init__(self, shadows: Shadows, watched: set[Instr], granules: dict[Instr, int]) -> None:
        """`granules` has the accesses that could race, each with the bytes that one of its tags covers."""
        self.shadows = shadows
        self.watched = watched
        self.granules = granules
        granule = min(granules.values())
        room = -(-shadows.shared_room // granule) * _TAG_BYTES
        used = (shadows.shared_bytes + (granule - 1)) // granule * _TAG_BYTES
        self.writer_tags = shadows.reserve(room, used)
        self.reader_tags = shadows.reserve(room, used)
        # The block's clock comes first, and then each warp's.
        self.clocks = shadows.reserve(_CLOCK_BYTES * (1 + shadows.target.warps))
        # Each thread counts barriers by itself. The count starts at 1, so that a tag of zeros is in the past.
        self.barriers = Variable("barriers", I32)
        shadows.prologue.set(self.barriers, const(I32, 1))

    def watch(self, builder: Builder, instr: Instr) -> None:
        if instr not in self.watched:
            return
        block_clock = constant(builder, I32, self.clocks)
        warp_clock = block_clock + _CLOCK_BYTES + query(builder, ops.WARP_ID) * _CLOCK_BYTES
        barriers = Term(builder, builder.get(self.barriers))
        if instr.op in ops.BARRIERS:
            builder.set(self.barriers, (barriers + 1).value)
        elif instr.op in ops.SYNCING_WARP_OPS:
            _advance(warp_clock)
        elif _may_order(instr):
            _advance(block_clock)
        elif instr in self.granules:
            block_time = (block_clock.load(I32, _SHARED) + barriers).resize(I64)
            warp_time = (warp_clock.load(I32, _SHARED) & _WARP_CLOCK_MASK).resize(I64)
            time = (block_time << _BLOCK_CLOCK_SHIFT) | (warp_time << _WARP_CLOCK_SHIFT)
            mine = time + thread_number(builder, self.shadows.target).resize(I64)
            self.shadows.outliner.apart(builder, lambda: self.check_access(builder, instr, mine))

    def check_access(self, builder: Builder, access: Instr, mine: Term) -> None:
        address = Term(builder, access.args[0])
        granule = self.granules[access]
        fault = report(self.shadows.plan, access, f"{described(access)} races with another thread", address)
        stored = Term(builder, access.args[1]).bits() if access.op is ops.STORE else None
        for offset in range(0, accessed_type(access).size, granule):
            position = (address + offset) * (_TAG_BYTES // granule)
            writer_place = position + self.writer_tags
            reader_place = position + self.reader_tags
            writer = writer_place.load(I64, _SHARED)
            reader = reader_place.load(I64, _SHARED)
            races = _is_rival(writer, mine)
            if access.op is ops.LOAD:
                (~races).apply(ops.VERIFY, fault)
                reader_place.store(_is_rival(reader, mine).select(mine | _BY_SEVERAL, mine), _SHARED)
                continue
            if access.op is ops.ATOMIC:
                races &= (writer & _BY_ATOMIC).eq(0)
            races |= _is_rival(reader, mine)
            if stored is not None:
                # Storing what is there already changes nothing, as when many threads set one flag.
                races &= address.load(stored.type, _SHARED).ne(stored)
            (~races).apply(ops.VERIFY, fault)
            writer_place.store(mine | _BY_ATOMIC if access.op is ops.ATOMIC else mine, _SHARED)
        if stored is not None:
            # The lanes of one store all read the tags before any writes one. A lane whose value did not stay has raced.
            address.store(stored, _SHARED)
            address.load(stored.type, _SHARED).eq(stored).apply(ops.VERIFY, fault)
