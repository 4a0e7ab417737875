"""Finds two threads that touch one place in shared memory, one of them to change it, with nothing to order them.

Each place has a tag for its last writer and two for its readers. A tag has the thread, its site, a clock that its
warp's operations advance, and a clock that barriers advance. Two accesses race if their threads differ and the clocks
that could order those threads do not.

Flags, locks and named barriers are not followed. A fence or a poll by any thread advances the block's clock for all,
which can only hide a race.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE, Access, Variable
from pumice.ir.builder import Builder
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import FALSE, Instr, Region
from pumice.ir.rewrite import around
from pumice.ir.slates import SITE, THREAD, WORD_BYTES, Field
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import I32, I64, Space
from pumice.passes.checks.contention import find_contended
from pumice.passes.checks.shadows import Shadows, thread_number
from pumice.passes.checks.sites import AccessSites

_SHARED = Access(Space.SHARED)
_CLOCK_BYTES = 4

# Above the thread and the site, a tag has two flags, the warp's clock and the block's clock.
_BY_ATOMIC = 1 << (SITE.shift + SITE.bits)
_BY_SEVERAL = _BY_ATOMIC << 1
_WARP_CLOCK = Field(_BY_SEVERAL.bit_length(), 20)
_BLOCK_CLOCK_SHIFT = _WARP_CLOCK.shift + _WARP_CLOCK.bits


def _may_order(instr: Instr) -> bool:
    """Returns whether a fence or an access may be part of a hand-written protocol."""
    return instr.op in (ops.FENCE, ops.CAS) or (instr.op is not ops.ATOMIC and instr.attr.volatile)


def _is_rival(tag: Term, mine: Term) -> Term:
    """Returns whether a tag is another thread's, with nothing since then to order that thread and this one."""
    difference = tag ^ mine
    is_other_warp = (difference & (THREAD.mask & -WARP_SIZE)).ne(0)
    is_other_thread = (difference & (THREAD.mask | _BY_SEVERAL)).ne(0)
    no_barrier_since = (difference >> _BLOCK_CLOCK_SHIFT).eq(0)
    no_warp_op_since = (difference >> _WARP_CLOCK.shift).eq(0)
    return no_barrier_since & (is_other_warp | (is_other_thread & no_warp_op_since))


def _advance(clock: Term) -> None:
    clock.store(clock.load(I32, _SHARED) + 1, _SHARED)


class SharedRaces:
    def __init__(self, region: Region, shadows: Shadows, watched: set[Instr]) -> None:
        self.shadows = shadows
        self.watched = watched
        # This has the accesses that could race, each with the bytes that one of its tags covers.
        # A tiled kernel's shared memory is its compiler's, which lets lanes store results that differ in rounding.
        self.granules = {} if shadows.plan.is_tiled else find_contended(region, shadows.target, watched)
        if not self.granules:
            return
        granule = min(self.granules.values())
        room = -(-shadows.shared_room // granule) * WORD_BYTES
        used = (shadows.shared_bytes + (granule - 1)) // granule * WORD_BYTES
        self.writer_tags = shadows.reserve(room, used)
        self.reader_tags = shadows.reserve(room, used)
        # These are read only where a reader's tag says that there are several, so they need no clearing.
        self.earlier_reader_tags = shadows.reserve(room, is_cleared=False)
        # The block's clock comes first. Then each warp has its own clock, and its count of barriers.
        self.clocks = shadows.reserve(_CLOCK_BYTES * (1 + 2 * shadows.target.warps))
        # Each thread counts barriers by itself. The count starts at 1, so that a tag of zeros is in the past.
        self.barriers = Variable("barriers", I32)
        self.set_barriers(constant(shadows.prologue, I32, 1))

    def warp_clock(self, builder: Builder) -> Term:
        return query(builder, ops.WARP_ID) * (2 * _CLOCK_BYTES) + (self.clocks + _CLOCK_BYTES)

    def set_barriers(self, count: Term) -> None:
        count.builder.set(self.barriers, count.value)
        (self.warp_clock(count.builder) + _CLOCK_BYTES).store(count, _SHARED)

    def keep_time(self, region: Region) -> None:
        if self.granules:
            wanted = {*ops.ACCESSES, *ops.BARRIERS, *ops.SYNCING_WARP_OPS, ops.FENCE}
            around(region, wanted, lambda builder, instr: None, self.note_event)

    def note_event(self, builder: Builder, instr: Instr) -> None:
        if instr not in self.watched:
            return
        if instr.op in ops.BARRIERS:
            self.set_barriers(Term(builder, builder.get(self.barriers)) + 1)
        elif instr.op in ops.SYNCING_WARP_OPS:
            _advance(self.warp_clock(builder))
        elif _may_order(instr):
            _advance(constant(builder, I32, self.clocks))

    def tag_of_thread(self, builder: Builder) -> Term:
        warp_clock = self.warp_clock(builder)
        barriers = (warp_clock + _CLOCK_BYTES).load(I32, _SHARED)
        block_time = (constant(builder, I32, self.clocks).load(I32, _SHARED) + barriers).resize(I64)
        warp_time = (warp_clock.load(I32, _SHARED) & _WARP_CLOCK.largest).resize(I64)
        time = (block_time << _BLOCK_CLOCK_SHIFT) | (warp_time << _WARP_CLOCK.shift)
        return time + thread_number(builder, self.shadows.target).resize(I64)

    @contextmanager
    def watch(self, access: Instr, address: Term, granule: int, site: AccessSites) -> Iterator[None]:
        builder = address.builder
        mine = self.tag_of_thread(builder) + site.in_tag
        offsets = range(0, accessed_type(access).size, granule)
        positions = [(address + offset) * (WORD_BYTES // granule) for offset in offsets]
        for position in positions:
            if access.op is ops.LOAD:
                self.check_read(address, position, mine, site)
            else:
                self.check_write(access, position, mine, site)
        yield
        if access.op is ops.STORE:
            # The lanes of one store all read the tags before any writes one. A lane whose value is lost has raced.
            stored = Term(builder, access.args[1])
            with builder.when(address.load(stored.type, _SHARED).ne(stored).value):
                site.verify_no_race(Term(builder, FALSE), address, (positions[0] + self.writer_tags).load(I64, _SHARED))

    def check_read(self, address: Term, position: Term, mine: Term, site: AccessSites) -> None:
        writer = (position + self.writer_tags).load(I64, _SHARED)
        site.verify_no_race(~_is_rival(writer, mine), address, writer)
        reader_place = position + self.reader_tags
        reader = reader_place.load(I64, _SHARED)
        is_shared = _is_rival(reader, mine)
        with address.builder.when((is_shared & THREAD.of(reader ^ mine).ne(0)).value):
            (position + self.earlier_reader_tags).store(reader, _SHARED)
        reader_place.store(is_shared.select(mine | _BY_SEVERAL, mine), _SHARED)

    def check_write(self, access: Instr, position: Term, mine: Term, site: AccessSites) -> None:
        address, operand = (Term(position.builder, value) for value in access.args)
        writer_place = position + self.writer_tags
        writer = writer_place.load(I64, _SHARED)
        reader = (position + self.reader_tags).load(I64, _SHARED)
        meets_writer = _is_rival(writer, mine)
        if access.op is ops.ATOMIC:
            meets_writer &= (writer & _BY_ATOMIC).eq(0)
        races = meets_writer | _is_rival(reader, mine)
        if access.op is ops.STORE:
            # Storing what is there already changes nothing, as when many threads set one flag.
            races &= address.load(operand.type, _SHARED).ne(operand)
        with position.builder.when(races.value):
            earlier_reader = (position + self.earlier_reader_tags).load(I64, _SHARED)
            other_reader = THREAD.of(reader ^ mine).eq(0).select(earlier_reader, reader)
            site.verify_no_race(~races, address, meets_writer.select(writer, other_reader))
        writer_place.store(mine | _BY_ATOMIC if access.op is ops.ATOMIC else mine, _SHARED)
