"""Finds two threads that touch one place in global memory, one of them to change it, with nothing to order them.

Each place has tags in the slate for its last writer and for two of its readers, and each size of access has tags of
its own. A tag is always that of an access which has really happened, so whatever is lost of them can only hide a race.
That lets the cores share the tags without locks.

Two strong accesses do not race if each one's scope includes the other's thread. Nor does a store of the value that is
there already, as when many threads set one flag.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import Access
from pumice.ir.builder import Builder
from pumice.ir.nodes import FALSE, Instr, Region, Value
from pumice.ir.slates import (
    HAS_SECOND,
    SAME_VALUE,
    SERIAL,
    STRONG,
    THREAD,
    WIDE,
    WORD_BYTES,
    Plane,
    plane_bytes,
    tag_bytes,
)
from pumice.ir.terms import Term, iterate, launch_value, query, terms
from pumice.ir.types import I32, I64, Space
from pumice.passes.checks.aliasing import Aliasing, tagged_size
from pumice.passes.checks.ordering import Ordering, fence
from pumice.passes.checks.replicas import Replicas
from pumice.passes.checks.shadows import Shadows
from pumice.passes.checks.sites import AccessSites

_SLATE = Access(Space.SLATE)
_GLOBAL = Access(Space.GLOBAL)


class GlobalRaces:
    def __init__(self, region: Region, shadows: Shadows, watched: set[Instr]) -> None:
        self.aliasing = Aliasing(region, shadows.plan)
        self.ordering = Ordering(region, shadows, watched) if self.aliasing.strengths else None
        self.replicas = Replicas(region, shadows.target) if self.ordering and shadows.plan.is_tiled else None

    def is_watched(self, builder: Builder, access: Instr) -> Term:
        """Builds the test of whether this thread's access is watched in this launch."""
        if access not in self.aliasing.strengths:
            return Term(builder, FALSE)
        is_watched = Term(builder, self.aliasing.is_watched(builder, access))
        if self.replicas and access.op is ops.LOAD:
            is_watched &= self.replicas.is_original(builder, access)
        return is_watched

    def keep_time(self, region: Region) -> None:
        if self.ordering:
            self.ordering.keep_time(region)

    @contextmanager
    def watch(
        self, access: Instr, address: Term, strength: int, site: AccessSites, is_watched: Term, is_covered: Term
    ) -> Iterator[None]:
        """A plain store is made inside this context, any other after it."""
        builder = address.builder

        def visit() -> _Visit:
            assert self.ordering
            return _Visit(self.ordering, access, address, strength, site)

        def if_watched(build: Callable[[], Term | None]) -> list[Term]:
            def covered() -> Sequence[Value]:
                return builder.if_(is_covered.value, lambda: [] if (built := build()) is None else [built.value])

            return terms(builder, builder.if_(is_watched.value, covered))

        if access.op is ops.STORE and not strength:
            stored = Term(builder, access.args[1])
            (is_same,) = if_watched(lambda: visit().before_store(stored))
            yield
            if_watched(lambda: visit().after_store(stored, is_same))
        else:
            if_watched(lambda: visit().read() if access.op is ops.LOAD else visit().update())
            yield


class _Visit:
    """Builds what one access does with the tags of its place."""

    def __init__(self, ordering: Ordering, access: Instr, address: Term, strength: int, site: AccessSites) -> None:
        self.builder = builder = address.builder
        self.ordering = ordering
        self.address = address
        self.strength = strength
        self.site = site
        self.is_plain_read = access.op is ops.LOAD and not strength
        self.first_tag = launch_value(builder, LaunchValue.FIRST_TAG)
        lane = query(builder, ops.LANE_ID).resize(I64)
        self.mine = ordering.tag_of_warp(builder) + (site.in_tag | strength) + lane

        size = tagged_size(access)
        scale = WORD_BYTES // size
        covered = launch_value(builder, LaunchValue.COVERED)
        smaller_sizes = [other for other in ordering.shadows.plan.tagged_sizes if other < size]
        tags = launch_value(builder, LaunchValue.SLATE) + launch_value(builder, LaunchValue.TAGS_START)
        start = tags + tag_bytes(covered, smaller_sizes)
        self.writer_place = address * scale + (start - launch_value(builder, LaunchValue.MEMORY_START) * scale)
        self.plane_bytes = plane_bytes(covered, size)

    def place(self, plane: Plane | Term) -> Term:
        return self.writer_place + self.plane_bytes * plane

    def tag(self, plane: Plane | Term) -> Term:
        return self.place(plane).load(I64, _SLATE)

    def is_foreign(self, tag: Term, flags: int = 0) -> Term:
        """This is the quick test: a tag that is an earlier launch's or this thread's own needs no closer look."""
        return (tag >= self.first_tag) & ((tag ^ self.mine) & (SERIAL.mask | THREAD.mask | flags)).ne(0)

    def is_concurrent(self, tag: Term) -> Term:
        return self.ordering.is_concurrent(tag, self.mine, self.is_plain_read)

    def is_rival(self, tag: Term) -> Term:
        if not self.strength:
            return self.is_concurrent(tag)
        needed = SERIAL.of(tag ^ self.mine).eq(0).select(STRONG, WIDE, I64)
        may_race = (tag & needed & self.strength).eq(0)
        return may_race.choose(lambda: self.is_concurrent(tag), lambda: may_race)

    def read(self) -> None:
        builder = self.builder
        writer = self.tag(Plane.WRITER)
        with builder.when((self.is_foreign(writer) & (writer & SAME_VALUE).eq(0)).value):
            self.site.verify_no_race(~self.is_rival(writer), self.address, writer)

        first = self.tag(Plane.FIRST_READER)
        is_kept = self.is_foreign(first).choose(lambda: self.is_concurrent(first), lambda: Term(builder, FALSE))
        has_second = (first & HAS_SECOND).ne(0)
        with builder.when((is_kept & ~has_second).value):
            self.place(Plane.SECOND_READER).store(self.mine, _SLATE)
        # The tags of a place that many threads read are soon left alone, so the cores do not fight over them.
        with builder.unless((is_kept & has_second).value):
            self.place(Plane.FIRST_READER).store(is_kept.select(first | HAS_SECOND, self.mine), _SLATE)

    def update(self) -> None:
        self.check_write(None)
        self.writer_place.store(self.mine, _SLATE)

    def before_store(self, stored: Term) -> Term:
        """Returns whether memory holds the value already."""
        self.check_write(stored)
        return self.address.load(stored.type, _GLOBAL).eq(stored)

    def check_write(self, stored: Term | None) -> None:
        builder = self.builder

        def check_plane(plane: Term) -> list[Term]:
            tag = self.tag(plane.resize(I64))
            with builder.when(self.is_rival(tag).value):
                is_harmless = Term(builder, FALSE) if stored is None else self.holds(stored)
                self.site.verify_no_race(is_harmless, self.address, tag)
            return [plane + 1 < len(Plane), plane + 1]

        is_doubtful = self.is_foreign(self.tag(Plane.WRITER))
        is_doubtful |= self.is_foreign(self.tag(Plane.FIRST_READER), HAS_SECOND)
        with builder.when(is_doubtful.value):
            iterate([self.mine.like(Plane.WRITER, I32)], check_plane)

    def after_store(self, stored: Term, is_same: Term) -> None:
        """The tag follows the value, so that whoever finds the tag also finds the value."""
        fence(self.builder)
        mine = is_same.select(self.mine | SAME_VALUE, self.mine)
        self.writer_place.store(mine, _SLATE)
        # The lanes of one store all read the tags before any writes one. A lane whose tag did not stay has met another.
        winner = self.tag(Plane.WRITER)
        with self.builder.when(winner.ne(mine).value):
            self.site.verify_no_race(self.holds(stored), self.address, winner)
            self.writer_place.store(winner | SAME_VALUE, _SLATE)

    def holds(self, stored: Term) -> Term:
        fence(self.builder)
        return self.address.load(stored.type, _GLOBAL).eq(stored)
