"""Checks each access: that it is in bounds, and that what it reads has been written. It also calls the other checks.

Nearly every access is *ordinary*, which a quick test shows. Any other gets the full checks, in a routine. A faulty
write is skipped. A faulty read gives poison, and is made only where that can do no harm.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.abi import FATAL, USABLE, WRITTEN
from pumice.ir.attributes import Access, Atomic, Update
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import FALSE, TRUE, Instr, Region, Value
from pumice.ir.terms import Term, constant, terms
from pumice.ir.types import Space, Type, Vector, integer
from pumice.passes.checks.global_races import GlobalRaces
from pumice.passes.checks.marks import leave_marks
from pumice.passes.checks.shadows import WIDEST_SHADOW, Shadow, Shadows, in_each_byte
from pumice.passes.checks.shared_races import SharedRaces
from pumice.passes.checks.sites import AccessSites, report_of, verify
from pumice.passes.checks.taint import PADDING, POISON, Tainter, examined_values
from pumice.passes.checks.warp_masks import WarpMasks


def _is_plain_store(access: Instr) -> bool:
    return access.op is ops.STORE and not access.attr.volatile


def _reads_data(access: Instr) -> bool:
    """A volatile read may poll a place that another thread has yet to write."""
    return access.op is not ops.STORE and not (access.op is ops.LOAD and access.attr.volatile)


def _uses_old_value(access: Instr) -> bool:
    return access.op is ops.CAS or (access.op is ops.ATOMIC and access.attr.update is not Update.EXCHANGE)


def _in_all_bytes(access: Instr, bits: int) -> int:
    return in_each_byte(bits, min(accessed_type(access).size, WIDEST_SHADOW))


class _Kind(NamedTuple):
    """All that the code of an access's checks depends on."""

    op: ops.Op
    type: Type
    attr: Access | Atomic
    is_examined: bool
    granule: int | None  # if it could race in shared memory
    strength: int | None  # if it could race in global memory


class _Subject(NamedTuple):
    """An access that is being checked, or what stands for all those of its kind in a routine."""

    access: Instr
    address: Term
    kind: _Kind
    sites: AccessSites
    is_watched: Term  # for races in global memory


class AccessChecker(Tainter):
    def __init__(
        self,
        region: Region,
        shadows: Shadows,
        watched: set[Instr],
        masks: WarpMasks,
        shared_races: SharedRaces,
        global_races: GlobalRaces,
    ) -> None:
        super().__init__(shadows)
        self.watched = watched
        self.examined = examined_values(region)
        self.masks = masks
        self.shared_races = shared_races
        self.global_races = global_races

    def visit_source(self, instr: Instr) -> bool:
        if instr not in self.watched:
            return False
        if instr.op in ops.ACCESSES:
            self.visit_access(instr)
            return True
        if instr.op not in ops.SYNCING_WARP_OPS:
            return False
        self.masks.check_mask(self.builder, instr)
        if instr.op is ops.SHUFFLE:
            self.taints[instr] = self.masks.taint_of_shuffle(instr, self.taint_of(instr.args[0]))
        self.builder.body.append(instr)
        return True

    def visit_access(self, access: Instr) -> None:
        builder = self.builder
        address = Term(builder, access.args[0])
        if _is_plain_store(access):
            # Stores of all types of one size can then share a routine.
            stored = Term(builder, access.args[1]).bits().value
            if access.args[1] in self.taints:
                self.taints[stored] = self.taints[access.args[1]]
            access.args[1] = stored
            self.check(access, address)
            return

        def make() -> Sequence[Value]:
            builder.body.append(access)
            return access.outputs

        taint = self.check(access, address)
        # A read's test is as uniform as its address is, and so its value stays that uniform too.
        is_made = self.shadows.is_reachable(access, address) if access.op is ops.LOAD else taint.ne(POISON)
        for result in builder.if_(is_made.value, make):
            self.replaced[access] = result
            self.taints[result] = taint

    def check(self, access: Instr, address: Term) -> Term:
        """Returns the taint of what the access reads, which is poison if the access is faulty."""
        builder = self.builder
        aliasing = self.global_races.aliasing
        granule = self.shared_races.granules.get(access)
        strength = aliasing.strengths.get(access)
        # What a load gives is not the checks' concern, so loads of one size share a routine.
        type = integer(8 * access.type.size) if access.op is ops.LOAD else accessed_type(access)
        kind = _Kind(access.op, type, access.attr, access in self.examined, granule, strength)
        sites = AccessSites.of(builder, self.shadows.plan, access, may_race=(granule, strength) != (None, None))
        is_watched = self.global_races.is_watched(builder, access)
        subject = _Subject(access, address, kind, sites, is_watched)
        if self.shadows.plan.is_hasty or access.attr.cold:
            return self.call_full_checks(subject)

        is_ordinary = self.is_ordinary(access, address)
        ordinary = subject
        if access in aliasing.seldom:
            is_ordinary &= ~is_watched
            ordinary = subject._replace(kind=kind._replace(strength=None))
        is_expected = is_ordinary.apply(ops.EXPECT)
        return is_expected.choose(lambda: self.check_ordinary(ordinary), lambda: self.call_full_checks(subject))

    def call_full_checks(self, subject: _Subject) -> Term:
        access = subject.access
        # A lane cannot pass a vector. Only a volatile store has one, and the checks need just its size.
        passed = [operand for operand in access.args if not isinstance(operand.type, Vector)]

        def build(*given: Term) -> Term:
            sites = AccessSites(*given[: len(subject.sites)])
            is_watched, *lanes = given[len(sites) :]
            operands = [operand.value for operand in lanes[: len(passed)]]
            for vector in access.args[len(passed) :]:
                operands.append(constant(self.builder, integer(vector.type.bits), 0).value)
            stand_in = Instr(access.op, access.type, operands, access.attr)
            self.taints.update(zip(operands, lanes[len(passed) :], strict=True))
            return self.check_fully(_Subject(stand_in, lanes[0], subject.kind, sites, is_watched))

        lanes = [subject.is_watched, *terms(self.builder, passed), *map(self.taint_of, access.args)]
        taint = self.shadows.outliner.call(self.builder, subject.kind, build, subject.sites, lanes)
        assert taint is not None
        return taint

    def is_ordinary(self, access: Instr, address: Term) -> Term:
        def has_ordinary_shadow() -> Term:
            shadow = self.shadows.look_up(access, address)
            if _reads_data(access):
                return shadow.bits.eq(_in_all_bytes(access, USABLE | WRITTEN))
            return shadow.is_usable

        is_ordinary = self.shadows.is_reachable(access, address)
        if access.attr.space is not Space.PARAM:
            is_ordinary = is_ordinary.choose(has_ordinary_shadow, lambda: Term(self.builder, FALSE))
        for operand in access.args:
            is_ordinary &= self.taint_of(operand).eq(0)
        return is_ordinary & self.is_aligned(access, address)

    def is_aligned(self, access: Instr, address: Term) -> Term:
        """`alignment` has reported what fails this, and has skipped any such store."""
        if access.op in (ops.LOAD, ops.STORE):
            return Term(self.builder, TRUE)
        return (address & (accessed_type(access).size - 1)).eq(0)

    def check_ordinary(self, subject: _Subject) -> Term:
        access = subject.access
        self.watch(subject)
        if access.op is ops.STORE:
            self.note_ordinary_store(access, subject.address)
        return self.clean

    def note_ordinary_store(self, store: Instr, address: Term) -> None:
        """Global memory that is written already is left alone, which keeps its shadow clean in the caches."""
        needs_note = Term(self.builder, TRUE)
        if store.attr.space is Space.GLOBAL:
            needs_note = self.shadows.look_up(store, address).bits.ne(_in_all_bytes(store, USABLE | WRITTEN))
        with self.builder.when(needs_note.value):
            self.note_write(store, self.shadows.place_for(store, address), Term(self.builder, TRUE))

    def watch(self, subject: _Subject) -> None:
        """A plain store is made here, since the checks for races look at memory both before it and after it."""
        access, address, kind, sites, is_watched = subject
        watching: AbstractContextManager[None] = nullcontext()
        if access.attr.space is Space.GLOBAL:
            is_covered = self.shadows.is_covered_if_reachable(address)
            leave_marks(access, address, is_covered)
            if kind.strength is not None:
                watching = self.global_races.watch(access, address, kind.strength, sites, is_watched, is_covered)
        elif kind.granule:
            watching = self.shared_races.watch(access, address, kind.granule, sites)
        with watching:
            if _is_plain_store(access):
                self.builder.like(access, *access.args)

    def check_fully(self, subject: _Subject) -> Term:
        access, address, *_ = subject
        poison = self.clean.like(POISON)
        self.require_clean(self.taint_of(address.value))
        is_poisoned = self.taint_of(address.value).eq(POISON)
        fault = report_of(subject.sites.out_of_bounds, address) | FATAL

        def check_reachable() -> Term:
            shadow = self.shadows.look_up(access, address)
            verify(shadow.is_usable, fault, shadow.bits)
            is_sound = shadow.is_usable & self.is_aligned(access, address)
            if access.attr.space is Space.GLOBAL:
                for operand in access.args[1:]:
                    is_sound &= self.taint_of(operand).ne(POISON)
            return is_sound.choose(lambda: self.check_sound(subject, shadow), lambda: poison)

        is_reachable = self.shadows.is_reachable(access, address)
        verify(is_reachable | is_poisoned, fault)
        return (is_reachable & ~is_poisoned).choose(check_reachable, lambda: poison)

    def check_sound(self, subject: _Subject, shadow: Shadow) -> Term:
        access = subject.access
        self.watch(subject)
        old = self.taint_of_read(subject, shadow) if _reads_data(access) else self.clean
        if access.op is ops.LOAD:
            return old
        if _uses_old_value(access):
            self.require_clean(old)
        new = self.taint_of(access.args[-1])
        if access.attr.space is not Space.GLOBAL:
            self.note_write(access, shadow.place, new.eq(0) | new.eq(POISON))
            return old
        for operand in access.args[1:]:
            self.require_clean(self.taint_of(operand))
        # What has just been reported counts as written, so that one mistake gets one report.
        self.note_write(access, shadow.place, new.ne(PADDING))
        return old

    def taint_of_read(self, subject: _Subject, shadow: Shadow) -> Term:
        access, address, kind, sites, _ = subject

        def unwritten() -> Term:
            taint = self.taint_for_read(sites.uninitialised, address)
            if kind.is_examined or access.op is not ops.LOAD:
                return taint
            return self.shadows.may_be_padding(address, access.attr.space).select(PADDING, taint)

        return (shadow.bits & _in_all_bytes(access, WRITTEN)).ne(0).choose(lambda: self.clean, unwritten)

    def note_write(self, access: Instr, place: Term, is_defined: Term) -> None:
        type = self.shadows.type_for(access)
        state = is_defined.select(_in_all_bytes(access, USABLE | WRITTEN), _in_all_bytes(access, USABLE), type)
        for offset in range(0, accessed_type(access).size, WIDEST_SHADOW):
            (place + offset).store(state, Access(access.attr.space))
