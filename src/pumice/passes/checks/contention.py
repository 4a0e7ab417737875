"""Finds the accesses to shared memory that could race, so that only those are watched.

Barriers part a kernel into phases. Where addresses and conditions follow from the thread's index, the places that
two threads meet at in a phase are known beforehand; mostly there are none.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod

from pumice.ir import ops
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.target import Target
from pumice.ir.types import Space
from pumice.passes.analysis.thread_tables import ThreadTables

_Phase = list[Instr]


def find_contended(region: Region, target: Target, own: set[Instr]) -> dict[Instr, int]:
    """Each with its granule: the size of the smallest that it could meet."""
    phases = _Phases(ThreadTables(region, target), own)
    phases.visit(region, phases.begin(), range(prod(target.block or ())))
    found: dict[Instr, int] = {}
    for accesses in filter(None, map(phases.contended, phases.merged())):
        found |= dict.fromkeys(accesses, _granule(accesses))
    return found


def _granule(accesses: _Phase) -> int:
    return min(8, *(accessed_type(access).size for access in accesses))


def _is_plain(instr: Instr) -> bool:
    is_access = instr.op in ops.ACCESSES and instr.attr.space is Space.SHARED
    return is_access and (instr.op is ops.ATOMIC or not instr.attr.volatile) and instr.op is not ops.CAS


class _Phases:
    def __init__(self, tables: ThreadTables, own: set[Instr]) -> None:
        self.tables, self.own = tables, own
        self.parents: list[int] = []  # a phase that runs on into another is merged with it
        self.homes: dict[Instr, int] = {}
        self.threads: dict[Instr, Sequence[int]] = {}  # those that may perform each access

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

    def merged(self) -> list[_Phase]:
        phases: dict[int, _Phase] = {}
        for access, home in self.homes.items():
            phases.setdefault(self.root(home), []).append(access)
        return [*phases.values()]

    def visit(self, region: Region, phase: int, threads: Sequence[int]) -> int:
        for instr in region.body:
            if instr.op in ops.BARRIERS:
                phase = self.begin()
            elif instr.op is ops.LOOP:
                self.merge(phase, self.visit(instr.regions[0], phase, threads))
            elif instr.regions:
                (then, otherwise), table = instr.regions, self.table(instr.args[0])
                taking, skipping = ([t for t in threads if not table or table[t] == arm] for arm in (1, 0))
                phase = self.merge(self.visit(then, phase, taking), self.visit(otherwise, phase, skipping))
            elif instr in self.own and _is_plain(instr):
                self.homes[instr], self.threads[instr] = phase, threads
        return phase

    def table(self, value: Value) -> Sequence[int] | None:
        return self.tables.table(value) if isinstance(value, Const) or value in self.tables.depths else None

    def contended(self, phase: _Phase) -> _Phase:
        writes = [access for access in phase if access.op is not ops.LOAD]
        if not writes:
            return []
        unknown = [access for access in phase if not self.table(access.args[0])]
        if any(access.op is not ops.LOAD for access in unknown):
            return phase
        known = [access for access in phase if self.table(access.args[0])]
        granule = _granule(phase)
        written = {place for access in writes for place, _ in self.touches(access, granule)}
        users: dict[int, int] = {}
        met = {
            place
            for access in known
            for place, thread in self.touches(access, granule)
            if place in written and users.setdefault(place, thread) != thread
        }
        meeting = [access for access in known if met and any(at in met for at, _ in self.touches(access, granule))]
        return [*meeting, *unknown, *writes * bool(unknown)]

    def touches(self, access: Instr, granule: int) -> Iterator[tuple[int, int]]:
        """Each place, and the thread that goes there."""
        addresses = self.tables.table(access.args[0])
        for offset in range(0, accessed_type(access).size, granule):
            for thread in self.threads[access]:
                yield addresses[thread] + offset, thread
