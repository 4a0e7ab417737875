"""Builds the checker's reports. A report is one word: the number of a site, above an address.

A site says what went wrong and at which line. The launch plan lists the sites for the runtime. A second word, the
detail, may go with a report: the other access's tag in a race, or the shadow of bytes that may not be used.
"""

from __future__ import annotations

from pumice.findings.finding import Kind
from pumice.ir import ops
from pumice.ir.abi import ADDRESS_BITS, FATAL, NO_ADDRESS
from pumice.ir.launch_plan import LaunchPlan, Site
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr
from pumice.ir.slates import SITE
from pumice.ir.terms import Term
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
_FATAL_KINDS = (Kind.OUT_OF_BOUNDS, Kind.MISALIGNED)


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


def report(plan: LaunchPlan, instr: Instr, kind: Kind, predicate: str, address: Term) -> Term:
    site = site_number(plan, instr, kind, predicate) << ADDRESS_BITS
    return (address.resize(I64) & NO_ADDRESS) | (site | FATAL if kind in _FATAL_KINDS else site)


def verify(holds: Term, fault: Term, detail: Term | None = None) -> None:
    holds.apply(ops.VERIFY, fault, fault.like(0) if detail is None else detail.resize(I64))


def require(plan: LaunchPlan, instr: Instr, kind: Kind, predicate: str, holds: Term) -> None:
    """Verifies something that concerns no address."""
    verify(holds, report(plan, instr, kind, predicate, holds.like(NO_ADDRESS, I64)))


class RacingSite:
    """The site of an access that may race, which both its own reports and its tags name."""

    def __init__(self, plan: LaunchPlan, access: Instr, kind: Kind) -> None:
        self.number = site_number(plan, access, kind, "races with another thread")
        if self.number not in plan.racing_sites:
            plan.racing_sites.append(self.number)
        self.in_tag = min(plan.racing_sites.index(self.number), SITE.largest) << SITE.shift

    def verify(self, holds: Term, address: Term, rival: Term) -> None:
        verify(holds, (address.resize(I64) & NO_ADDRESS) | (self.number << ADDRESS_BITS), rival)
