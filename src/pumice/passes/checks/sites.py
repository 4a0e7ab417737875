"""Builds the checker's reports. A report is one word: the number of a site, above an address.

A site says what went wrong and at which line. The launch plan lists the sites for the runtime. A second word, the
detail, may go with a report: the other access's tag in a race, or the shadow of bytes that may not be used.
"""

from __future__ import annotations

from typing import NamedTuple

from pumice.findings.finding import Kind
from pumice.ir import ops
from pumice.ir.abi import ADDRESS_BITS, NO_ADDRESS
from pumice.ir.builder import Builder
from pumice.ir.launch_plan import LaunchPlan, Site
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr
from pumice.ir.slates import SITE
from pumice.ir.terms import Term, constant
from pumice.ir.types import I64, Space

_NOUNS = {
    ops.LOAD: "read",
    ops.STORE: "write",
    **dict.fromkeys([ops.ATOMIC, ops.CAS], "atomic update"),
    **dict.fromkeys(ops.BARRIERS, "barrier"),
    ops.NOTE_FREE: "free",
    ops.SHUFFLE: "shuffle",
    ops.BALLOT: "vote",
    ops.WARP_SYNC: "warp barrier",
}
_PLACES = {Space.SHARED: " in shared memory", Space.PRIVATE: " in local memory", Space.PARAM: " in the parameters"}


def described(instr: Instr) -> str:
    """Returns a phrase such as "a 4-byte read in shared memory" or "a shuffle"."""
    if instr.op not in ops.ACCESSES:
        return f"a {_NOUNS[instr.op]}"
    size = accessed_type(instr).size
    return f"{'an' if size == 8 else 'a'} {size}-byte {_NOUNS[instr.op]}{_PLACES.get(instr.attr.space, '')}"


def site_number(plan: LaunchPlan, instr: Instr, kind: Kind, predicate: str) -> int:
    """`predicate` ends the sentence that starts with a description of the instruction."""
    stack = instr.location.frames() if instr.location else ()
    site = Site(kind.value, f"{described(instr)} {predicate}", f"the {_NOUNS[instr.op]}", stack)
    if site not in plan.sites:
        plan.sites.append(site)
    return plan.sites.index(site) + 1


def report_of(site: Term, address: Term) -> Term:
    return (address.resize(I64) & NO_ADDRESS) | (site << ADDRESS_BITS)


def report(plan: LaunchPlan, instr: Instr, kind: Kind, predicate: str, address: Term) -> Term:
    return report_of(address.like(site_number(plan, instr, kind, predicate), I64), address)


def verify(holds: Term, fault: Term, detail: Term | None = None) -> None:
    holds.apply(ops.VERIFY, fault, fault.like(0) if detail is None else detail.resize(I64))


def require(plan: LaunchPlan, instr: Instr, kind: Kind, predicate: str, holds: Term) -> None:
    """Verifies something that concerns no address."""
    verify(holds, report(plan, instr, kind, predicate, holds.like(NO_ADDRESS, I64)))


class AccessSites(NamedTuple):
    """The numbers of one access's sites. They are terms, since a routine takes them as arguments."""

    out_of_bounds: Term
    uninitialised: Term
    race: Term
    # This is what the access's tags have in their field for the site.
    in_tag: Term

    @staticmethod
    def of(builder: Builder, plan: LaunchPlan, access: Instr, may_race: bool) -> AccessSites:
        out_of_bounds = site_number(plan, access, Kind.OUT_OF_BOUNDS, "is out of bounds")
        uninitialised = race = in_tag = 0
        if access.op is not ops.STORE:
            uninitialised = site_number(plan, access, Kind.UNINITIALISED, "finds uninitialised memory")
        if may_race:
            kind = Kind.GLOBAL_RACE if access.attr.space is Space.GLOBAL else Kind.SHARED_RACE
            race = site_number(plan, access, kind, "races with another thread")
            if race not in plan.racing_sites:
                plan.racing_sites.append(race)
            in_tag = min(plan.racing_sites.index(race), SITE.largest) << SITE.shift
        return AccessSites(*(constant(builder, I64, number) for number in (out_of_bounds, uninitialised, race, in_tag)))

    def verify_no_race(self, holds: Term, address: Term, rival: Term) -> None:
        verify(holds, report_of(self.race, address), rival)
