"""Finds the accesses to global memory that could race, so that only those are watched.

Most reads are of arrays that the kernel never writes, and most results give each thread places of its own. Only the
launch can confirm either, so such accesses are watched under a test of the launch value WATCHED, which
`runtime.cpu.watching` computes. A mistake here can only hide a race.
"""

from __future__ import annotations

from functools import reduce
from operator import or_

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import Scope
from pumice.ir.builder import Builder
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import TRUE, Instr, Region, Value
from pumice.ir.slates import STRONG, WIDE, WORD_BYTES, argument_bit
from pumice.ir.terms import launch_value
from pumice.ir.types import Space
from pumice.passes.analysis.provenance import Provenance

# In place of some bits of WATCHED, this says that an access is watched in every launch.
_ALWAYS = -1


def is_program_access(instr: Instr) -> bool:
    """The accesses that only serve a message are not watched for races, and they order nothing."""
    return instr.op in ops.ACCESSES and not instr.attr.cold


def tagged_size(access: Instr) -> int:
    return min(accessed_type(access).size, WORD_BYTES)


def strength_of(access: Instr) -> int:
    """Returns the flags of an access's tag."""
    if access.op in (ops.LOAD, ops.STORE) and not access.attr.volatile:
        return 0
    return STRONG | WIDE if access.attr.scope is Scope.DEVICE else STRONG


class Aliasing:
    """`strengths` has each access that some launch may have to watch, with the flags of its tag.

    `seldom` has the reads that need it only if two arguments share an allocation.
    """

    def __init__(self, region: Region, plan: LaunchPlan) -> None:
        accesses = [instr for instr in region.walk() if is_program_access(instr) and instr.attr.space is Space.GLOBAL]
        strengths = _strengths(accesses)
        writes = [access for access in accesses if access.op is not ops.LOAD]
        provenance = Provenance(region)
        origins = {access: provenance.of(access.args[0]) for access in accesses}
        untraced = {access for access in accesses if not provenance.is_traced(access.args[0])}
        written = {origin for write in writes for origin in origins[write]}
        plan.pointers = sorted({origin for each in origins.values() for origin in each if isinstance(origin, int)})
        plan.written_pointers = [pointer for pointer in plan.pointers if pointer in written]
        # An address that cannot be traced may be in any array.
        may_be_own = set() if untraced else {placement.pointer for placement in plan.placements}

        def bits_of(access: Instr) -> int:
            if access in untraced or not untraced.isdisjoint(writes) or origins[access] & written - may_be_own:
                return _ALWAYS
            return reduce(or_, (argument_bit(origin) for origin in origins[access] if isinstance(origin, int)), 0)

        self.bits = {access: bits_of(access) for access in accesses}
        if all(strengths[write] & WIDE for write in writes):
            # Wide accesses never race with each other, so they matter only when another is watched.
            self.bits = {access: bits for access, bits in self.bits.items() if writes and not strengths[access] & WIDE}
            self.bits |= dict.fromkeys(writes, reduce(or_, self.bits.values(), 0))
        self.strengths = {access: strengths[access] for access, bits in self.bits.items() if bits}
        self.seldom = {each for each in self.strengths if self.bits[each] != _ALWAYS and not origins[each] & written}
        plan.tagged_sizes = sorted(set(map(tagged_size, self.strengths)))
        plan.always_tags = _ALWAYS in self.bits.values()

    def is_watched(self, builder: Builder, access: Instr) -> Value:
        bits = self.bits[access]
        return TRUE if bits == _ALWAYS else (launch_value(builder, LaunchValue.WATCHED) & bits).ne(0).value


def _strengths(accesses: list[Instr]) -> dict[Instr, int]:
    """A plain read that an atomic update of the same address follows counts as part of that.

    It is a guess which the update puts right, as in the loops around `atomicCAS` of CUDA's programming guide.
    """
    strengths = {}
    updated: dict[Value, int] = {}
    for access in reversed(accesses):
        address = access.args[0]
        strengths[access] = strength_of(access)
        if access.op in (ops.ATOMIC, ops.CAS):
            updated[address] = strengths[access]
        elif access.op is ops.LOAD:
            strengths[access] |= updated.get(address, 0)
    return strengths
