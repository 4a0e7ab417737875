"""Follows what the memory model puts before what, closely enough to find races and never to invent one.

Within a block, barriers and warp operations order accesses, and a warp's time counts those. Any other order needs a
*release*, which is a fence and then a strong write, and later a *poll*, which is a strong read whose value is used.
Between blocks, the fence, the write and the poll must all have the device's scope.

A warp keeps the time up to which it has released its accesses in the slate, and so does a block, for those that a
barrier has passed on to the releasing thread. The launch counts its releases, and a poll notes that count. So an access
is *handed over* if its thread released it before the asking thread's latest poll. Which flag was polled is not
followed, and the lanes of a warp count as one thread here. Both can only hide a race.
"""

from __future__ import annotations

from enum import IntEnum

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import WARP_SIZE, Access, Atomic, Fence, Scope, Update, Variable
from pumice.ir.builder import Builder
from pumice.ir.dataflow import used_values
from pumice.ir.nodes import FALSE, Instr, Region, const
from pumice.ir.rewrite import around
from pumice.ir.slates import (
    PHASE,
    RELEASE_COUNT_START,
    SERIAL,
    STEP,
    STRONG,
    THREAD,
    TIME,
    WIDE,
    WORD_BYTES,
    Field,
    release_bytes,
    releases_start,
)
from pumice.ir.terms import Operand, Term, constant, launch_value, query
from pumice.ir.types import I32, I64, Space
from pumice.passes.checks.aliasing import is_program_access, strength_of
from pumice.passes.checks.shadows import Shadows

_SHARED = Access(Space.SHARED)
_SLATE = Access(Space.SLATE)
_WARP_MASK = THREAD.mask & -WARP_SIZE
_MOST_WARPS = (THREAD.largest + 1) // WARP_SIZE
# Clocks stop at their largest value. From then on, all that they could order counts as ordered.
_END_OF_TIME = TIME.mask + 1

# A release in the slate has the time up to which it reaches, that of the release before it, and the launch's count.
_LATEST = Field(0, TIME.bits)
_PREVIOUS = Field(TIME.bits, TIME.bits)
_COUNT = Field(2 * TIME.bits, I64.bits - 2 * TIME.bits)


class _OfBlock(IntEnum):
    """The words that a block keeps in shared memory. A poll is given as one more than the count that it found."""

    POLL = 0  # the latest of the device's scope, by any thread
    ACQUIRES = 1  # whether its plain reads see what was released: it has passed a fence or an atomic operation
    FENCED = 2  # the end of the last phase that had a fence of the device's scope


class _OfWarp(IntEnum):
    TAG = 0  # that of an access by its first lane at this moment, without a site
    FENCED = 1  # the time of its last fence
    POLL = 2  # the latest of the device's scope, by itself or by a warp that it has heard from
    ANY_POLL = 3  # its own latest, of any scope


def fence(builder: Builder) -> None:
    """Keeps the checker's own accesses in order, as other cores see them."""
    builder.emit(ops.FENCE, attr=Fence(Scope.DEVICE))


def _is_strong(instr: Instr) -> bool:
    return is_program_access(instr) and instr.attr.space in (Space.GLOBAL, Space.SHARED) and bool(strength_of(instr))


def _is_wide(access: Instr) -> bool:
    return access.attr.space is Space.GLOBAL and access.attr.scope is Scope.DEVICE


class Ordering:
    def __init__(self, region: Region, shadows: Shadows, watched: set[Instr]) -> None:
        self.shadows = shadows
        self.watched = watched
        instrs = region.walk()
        used = set(used_values(region.body))
        self.polls = {instr for instr in instrs if _is_strong(instr) and instr in used}
        self.has_releases = bool(self.polls) and any(instr.op is ops.FENCE for instr in instrs)
        shadows.plan.keeps_releases = self.has_releases
        self.start = shadows.reserve(WORD_BYTES * (len(_OfBlock) + len(_OfWarp) * shadows.target.warps))
        self.barriers = Variable("barriers", I32)
        self.begin(shadows.prologue)

    def begin(self, builder: Builder) -> None:
        """A block past the last serial number gets 0, so its tags count as an earlier launch's."""
        number = constant(builder, I64, 0)
        for axis in (2, 1, 0):
            size = query(builder, ops.GRID_SIZE, axis).resize(I64)
            number = number * size + query(builder, ops.BLOCK_ID, axis).resize(I64)
        serial = number + SERIAL.of(launch_value(builder, LaunchValue.FIRST_TAG))
        serial = (serial <= SERIAL.largest).select(serial, 0)
        first_thread = (query(builder, ops.WARP_ID) * WARP_SIZE).resize(I64)
        # The first phase is 1, so that a release of zeros covers nothing.
        tag = (serial << SERIAL.shift) | (1 << PHASE.shift) | first_thread
        builder.set(self.barriers, const(I32, 1))
        self.put(builder, _OfWarp.TAG, tag)
        if self.has_releases:
            for place in self.releases_of(tag):
                place.store(tag.like(0), _SLATE)
            fence(builder)

    def place(self, builder: Builder, word: _OfBlock | _OfWarp) -> Term:
        first = constant(builder, I32, self.start + WORD_BYTES * word)
        if isinstance(word, _OfBlock):
            return first
        return first + WORD_BYTES * len(_OfBlock) + query(builder, ops.WARP_ID) * (WORD_BYTES * len(_OfWarp))

    def get(self, builder: Builder, word: _OfBlock | _OfWarp) -> Term:
        return self.place(builder, word).load(I64, _SHARED)

    def put(self, builder: Builder, word: _OfBlock | _OfWarp, value: Operand) -> None:
        place = self.place(builder, word)
        place.store(place.like(value, I64), _SHARED)

    def tag_of_warp(self, builder: Builder) -> Term:
        return self.get(builder, _OfWarp.TAG)

    def releases_of(self, tag: Term) -> tuple[Term, Term]:
        """Returns the addresses of the releases of a tag's block and of its warp. Any tag gives some in the slate."""
        builder = tag.builder
        first_serial = SERIAL.of(launch_value(builder, LaunchValue.FIRST_TAG))
        index = (SERIAL.of(tag) + 1 - first_serial).smax(0)
        start = releases_start(launch_value(builder, LaunchValue.COVERED))
        last = launch_value(builder, LaunchValue.TAGS_START) - release_bytes(_MOST_WARPS)
        offset = (start + index * release_bytes(self.shadows.target.warps)).umin(last)
        of_block = launch_value(builder, LaunchValue.SLATE) + offset
        return of_block, of_block + (THREAD.of(tag) // WARP_SIZE + 1) * WORD_BYTES

    # The events

    def keep_time(self, region: Region) -> None:
        wanted = {*ops.ACCESSES, *ops.BARRIERS, *ops.SYNCING_WARP_OPS, ops.FENCE}
        around(region, wanted, self.note_before, self.note_after)

    def note_before(self, builder: Builder, instr: Instr) -> None:
        if self.has_releases and instr in self.watched and instr.op is not ops.LOAD and _is_strong(instr):
            self.shadows.outliner.call_if_hasty(
                builder, ("release", _is_wide(instr)), lambda: self.release(builder, instr)
            )

    def note_after(self, builder: Builder, instr: Instr) -> None:
        if instr not in self.watched:
            return
        call = self.shadows.outliner.call_if_hasty
        if instr.op in ops.BARRIERS:
            barriers = Term(builder, builder.get(self.barriers)) + 1
            builder.set(self.barriers, barriers.umin(PHASE.largest).value)
            self.pass_barrier(builder, Term(builder, builder.get(self.barriers)))
        elif instr.op in ops.SYNCING_WARP_OPS:
            self.step(builder)
        elif instr.op is ops.FENCE and self.has_releases:
            call(builder, ("fence", instr.attr.scope), lambda: self.pass_fence(builder, instr.attr.scope))
        elif instr in self.polls:
            call(builder, ("poll", _is_wide(instr), instr.op is ops.LOAD), lambda: self.poll(builder, instr))

    def step(self, builder: Builder) -> None:
        tag = self.tag_of_warp(builder)
        self.put(builder, _OfWarp.TAG, (tag + (1 << STEP.shift)).umin(tag | STEP.mask))

    def pass_barrier(self, builder: Builder, phase: Term) -> None:
        """Some lanes of the warp may have come through earlier, and gone on."""
        tag = self.tag_of_warp(builder)
        self.put(builder, _OfWarp.TAG, tag.umax((tag & ~TIME.mask) | (phase.resize(I64) << PHASE.shift)))
        if self.polls:
            self.put(builder, _OfWarp.POLL, self.get(builder, _OfBlock.POLL))

    def pass_fence(self, builder: Builder, scope: Scope) -> None:
        now = TIME.of(self.tag_of_warp(builder))
        self.put(builder, _OfWarp.FENCED, now)
        self.put(builder, _OfBlock.ACQUIRES, 1)
        if scope is Scope.DEVICE:
            self.put(builder, _OfBlock.FENCED, now | STEP.largest)
        self.step(builder)

    def release(self, builder: Builder, write: Instr) -> None:
        tag = self.tag_of_warp(builder)
        of_block, of_warp = self.releases_of(tag)
        self.extend(of_warp, self.get(builder, _OfWarp.FENCED))
        if _is_wide(write):
            before_barrier = (_start_of_phase(tag) - 1) >> TIME.shift
            self.extend(of_block, self.get(builder, _OfBlock.FENCED).umin(before_barrier))
        fence(builder)

    def extend(self, place: Term, time: Term) -> None:
        builder = place.builder
        previous = _LATEST.of(place.load(I64, _SLATE))
        with builder.when((time > previous).value):
            earlier = self.counter(builder).apply(ops.ATOMIC, time.like(1), attr=Atomic(Space.SLATE, Update.ADD))
            count = (earlier + 1).umin(_COUNT.largest)
            place.store(time | (previous << _PREVIOUS.shift) | (count << _COUNT.shift), _SLATE)

    def counter(self, builder: Builder) -> Term:
        return launch_value(builder, LaunchValue.SLATE) + RELEASE_COUNT_START

    def poll(self, builder: Builder, read: Instr) -> None:
        found = constant(builder, I64, 1)
        if self.has_releases:
            fence(builder)
            found += self.counter(builder).load(I64, _SLATE)
        self.put(builder, _OfWarp.ANY_POLL, found)
        if _is_wide(read):
            self.put(builder, _OfBlock.POLL, found)
        self.put(builder, _OfWarp.POLL, self.get(builder, _OfBlock.POLL))
        if read.op is not ops.LOAD:
            # The memory model wants a fence here too, but NVIDIA's own samples and most locks do without.
            self.put(builder, _OfBlock.ACQUIRES, 1)

    # The question

    def is_concurrent(self, tag: Term, mine: Term, is_plain_read: bool) -> Term:
        """Returns whether a tag is of an access of this launch that nothing has put before this thread's next."""
        builder = tag.builder
        now = self.tag_of_warp(builder)
        difference = tag ^ mine
        is_same_block = SERIAL.of(difference).eq(0)
        start_of_phase = _start_of_phase(now)
        start_of_step = STEP.of(now).eq(STEP.largest).select(_END_OF_TIME, now & TIME.mask).umax(start_of_phase)
        is_earlier = (tag & TIME.mask) < (difference & _WARP_MASK).eq(0).select(start_of_step, start_of_phase)
        # Triton keeps a warp's lanes in step, and relies on that when it loads a tile again in another layout.
        in_step = _WARP_MASK if self.shadows.plan.is_tiled else THREAD.mask
        is_ordered = is_same_block & (is_earlier | (difference & in_step).eq(0))
        is_open = (tag >= launch_value(builder, LaunchValue.FIRST_TAG)) & ~is_ordered
        if not self.polls:
            return is_open
        return is_open.choose(
            lambda: ~self.is_handed_over(tag, is_same_block, is_plain_read), lambda: Term(builder, FALSE)
        )

    def is_handed_over(self, tag: Term, is_same_block: Term, is_plain_read: bool) -> Term:
        builder = tag.builder
        within_block = self.get(builder, _OfWarp.ANY_POLL)
        between_blocks = self.get(builder, _OfWarp.POLL)
        # A poll may have seen a strong access itself, as when the last block to count itself in resets the counter.
        is_visible = (tag & is_same_block.select(STRONG, WIDE, I64)).ne(0)
        may_be_seen = is_visible & is_same_block.select(within_block, between_blocks).ne(0)
        if not self.has_releases:
            return may_be_seen
        if is_plain_read:
            between_blocks *= self.get(builder, _OfBlock.ACQUIRES)
        poll = is_same_block.select(within_block, between_blocks)
        time = TIME.of(tag)

        def covers(release: Term) -> Term:
            # The counts of older releases are lost, so any poll is taken to have followed them.
            count = (time <= _PREVIOUS.of(release)).select(0, _COUNT.of(release))
            return (time <= _LATEST.of(release)) & (count < poll)

        of_block, of_warp = (place.load(I64, _SLATE) for place in self.releases_of(tag))
        return may_be_seen | covers(of_block) | (covers(of_warp) & (is_same_block | of_block.ne(0)))


def _start_of_phase(tag: Term) -> Term:
    return PHASE.of(tag).eq(PHASE.largest).select(_END_OF_TIME, tag & PHASE.mask)
