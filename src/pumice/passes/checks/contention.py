"""Finds the accesses to shared memory that could race, so that only those are watched.

Barriers divide a kernel into phases, and only accesses in one phase can race. Where addresses and conditions follow
from the thread's index, the places at which two threads meet in a phase are known beforehand. Mostly there are none.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pumice.ir import ops
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.target import Target
from pumice.ir.types import Space
from pumice.passes.analysis.thread_tables import ThreadTables
from pumice.passes.checks.aliasing import is_program_access

# A tag covers at most this many bytes.
_LARGEST_GRANULE = 8


def find_contended(region: Region, target: Target, watched: set[Instr]) -> dict[Instr, int]:
    """Returns the accesses that could race, each with its granule: the size of the smallest that it could meet."""
    phases = _Phases(ThreadTables(region, target), watched)
    phases.visit(region, phases.begin(), range(target.threads))
    granules: dict[Instr, int] = {}
    for phase in phases.merged():
        if contended := phases.contended(phase):
            granules |= dict.fromkeys(contended, _granule(contended))
    return granules


def _granule(accesses: list[Instr]) -> int:
    return min(_LARGEST_GRANULE, *(accessed_type(access).size for access in accesses))


def _can_race(instr: Instr) -> bool:
    """A volatile access and a compare-and-swap count as ordering, and not as data."""
    if not is_program_access(instr) or instr.op is ops.CAS or instr.attr.space is not Space.SHARED:
        return False
    return instr.op is ops.ATOMIC or not instr.attr.volatile


class _Phases:
    """Phases are numbers in a union-find structure: one that runs on into another is merged with it."""

    def __init__(self, tables: ThreadTables, watched: set[Instr]) -> None:
        self.tables = tables
        self.watched = watched
        self.parents: list[int] = []
        self.phase_of: dict[Instr, int] = {}
        # The threads that may perform each access.
        self.threads: dict[Instr, Sequence[int]] = {}

    def begin(self) -> int:
        self.parents.append(len(self.parents))
        return self.parents[-1]

    def root(self, phase: int) -> int:
        while self.parents[phase] != phase:
            self.parents[phase] = self.parents[self.parents[phase]]
            phase = self.parents[phase]
        return phase

    def merge(self, first: int, second: int) -> int:
        self.parents[self.root(second)] = self.root(first)
        return first

    def merged(self) -> list[list[Instr]]:
        """Returns the accesses of each phase."""
        phases: dict[int, list[Instr]] = {}
        for access, phase in self.phase_of.items():
            phases.setdefault(self.root(phase), []).append(access)
        return list(phases.values())

    def visit(self, region: Region, phase: int, threads: Sequence[int]) -> int:
        """Returns the phase in which a region ends."""
        for instr in region.body:
            if instr.op in ops.BARRIERS:
                phase = self.begin()
            elif instr.op is ops.LOOP:
                # The body's last phase runs on into its first.
                self.merge(phase, self.visit(instr.regions[0], phase, threads))
            elif instr.regions:
                then, otherwise = instr.regions
                outcomes = self.table(instr.selector)
                taking = [thread for thread in threads if not outcomes or outcomes[thread]]
                skipping = [thread for thread in threads if not outcomes or not outcomes[thread]]
                phase = self.merge(self.visit(then, phase, taking), self.visit(otherwise, phase, skipping))
            elif instr in self.watched and _can_race(instr):
                self.phase_of[instr] = phase
                self.threads[instr] = threads
        return phase

    def table(self, value: Value) -> Sequence[int] | None:
        return self.tables.table(value) if self.tables.has_table(value) else None

    def contended(self, phase: list[Instr]) -> list[Instr]:
        writes = [access for access in phase if access.op is not ops.LOAD]
        if not writes:
            return []
        unknown = [access for access in phase if not self.table(access.args[0])]
        if any(access.op is not ops.LOAD for access in unknown):
            return phase
        known = [access for access in phase if self.table(access.args[0])]
        granule = _granule(phase)
        contested = self.contested_places(known, writes, granule)
        found = []
        if contested:
            found += [each for each in known if any(place in contested for place, _ in self.touches(each, granule))]
        if unknown:
            # A read at an unknown address may meet any write.
            found += unknown + writes
        return found

    def contested_places(self, accesses: list[Instr], writes: list[Instr], granule: int) -> set[int]:
        """Returns the places that are written, and that more than one thread touches."""
        written = {place for access in writes for place, _ in self.touches(access, granule)}
        first_threads: dict[int, int] = {}
        contested = set()
        for access in accesses:
            for place, thread in self.touches(access, granule):
                if place in written and first_threads.setdefault(place, thread) != thread:
                    contested.add(place)
        return contested

    def touches(self, access: Instr, granule: int) -> Iterator[tuple[int, int]]:
        """Yields each place that an access touches, with the thread that goes there."""
        addresses = self.table(access.args[0]) or ()
        for offset in range(0, accessed_type(access).size, granule):
            for thread in self.threads[access]:
                yield addresses[thread] + offset, thread
