"""Finds two threads that touch one place in shared memory, one of them to change it, with nothing to order them.

Each place has a tag for its last writer and one for its readers. A tag has the thread, a clock that its warp's
meetings advance, and one that barriers advance. Flags, locks and counted barriers are not followed: a fence or a
poll by any thread advances the second clock for all, which can only hide a race.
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
_THREAD, _ATOMIC, _SEVERAL, _WARP_CLOCK, _CLOCK = (1 << 10) - 1, 1 << 10, 1 << 11, 12, 36


def check_races(region: Region, shadows: Shadows, own: set[Instr]) -> None:
    if contended := find_contended(region, shadows.target, own):
        _Races(region, shadows, own, contended).run()


class _Races:
    def __init__(self, region: Region, shadows: Shadows, own: set[Instr], contended: dict[Instr, int]) -> None:
        self.region, self.shadows, self.own, self.contended = region, shadows, own, contended
        places = -(-shadows.sizes[Space.SHARED] // min(contended.values()))
        self.writers, self.readers = (shadows.reserve(places * 8) for _ in "wr")
        self.clocks = shadows.reserve(4 * (1 + shadows.target.warps))  # the block's, then each warp's
        self.barriers = Variable("barriers", I32)
        shadows.prologue.set(self.barriers, const(I32, 1))

    def run(self) -> None:
        before(self.region, {*ops.ACCESSES, *ops.BARRIERS, *ops.SYNCING_WARP_OPS, ops.FENCE}, self.watch)

    def watch(self, builder: Builder, instr: Instr) -> None:
        clock = constant(builder, I32, self.clocks)
        warp_clock = clock + 4 + query(builder, ops.WARP_ID) * 4
        if instr not in self.own:
            return
        if instr.op in ops.BARRIERS:
            builder.set(self.barriers, (Term(builder, builder.get(self.barriers)) + 1).value)
        elif instr.op in ops.SYNCING_WARP_OPS:
            warp_clock.store(warp_clock.load(I32, _SHARED) + 1, _SHARED)
        elif instr.op in (ops.FENCE, ops.CAS) or (instr.op is not ops.ATOMIC and instr.attr.volatile):
            clock.store(clock.load(I32, _SHARED) + 1, _SHARED)
        elif instr in self.contended:
            time = (clock.load(I32, _SHARED) + Term(builder, builder.get(self.barriers))).resize(I64) << _CLOCK
            time |= (warp_clock.load(I32, _SHARED) & (1 << _CLOCK - _WARP_CLOCK) - 1).resize(I64) << _WARP_CLOCK
            self.access(builder, instr, time + thread_number(builder, self.shadows.target).resize(I64))

    def access(self, builder: Builder, instr: Instr, mine: Term) -> None:
        address, type, granule = Term(builder, instr.args[0]), accessed_type(instr), self.contended[instr]
        fault = report(self.shadows.plan, instr, f"{described(instr)} races with another thread", address)

        def is_rival(tag: Term) -> Term:
            apart = tag ^ mine
            is_other_warp = (apart & _THREAD & -WARP_SIZE).ne(0)
            is_other = (apart & (_THREAD | _SEVERAL)).ne(0)
            return (apart >> _CLOCK).eq(0) & (is_other_warp | is_other & (apart >> _WARP_CLOCK).eq(0))

        # Storing what is there already changes nothing, as when many threads set one flag.
        stored = Term(builder, instr.args[1]).bits() if instr.op is ops.STORE else None
        for offset in range(0, type.size, granule):
            writer, reader = ((address + offset) * (8 // granule) + start for start in (self.writers, self.readers))
            wrote, read = writer.load(I64, _SHARED), reader.load(I64, _SHARED)
            clashes = is_rival(wrote) & (wrote & _ATOMIC).eq(0) if instr.op is ops.ATOMIC else is_rival(wrote)
            if instr.op is ops.LOAD:
                (~clashes).apply(ops.VERIFY, fault)
                reader.store(is_rival(read).select(mine | _SEVERAL, mine), _SHARED)
                continue
            clashes |= is_rival(read)
            if stored is not None:
                clashes &= address.load(stored.type, _SHARED).ne(stored)
            (~clashes).apply(ops.VERIFY, fault)
            writer.store(mine | _ATOMIC * (instr.op is ops.ATOMIC), _SHARED)
        if stored is not None:  # the lanes of one store
            address.store(stored, _SHARED)
            address.load(stored.type, _SHARED).eq(stored).apply(ops.VERIFY, fault)
