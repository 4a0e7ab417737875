"""A report is one word: the number of a site, which says what went wrong and where, above an address."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.abi import ADDRESS_BITS
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr
from pumice.ir.terms import Term
from pumice.ir.types import I64, Space

_VERBS = {ops.LOAD: "read", ops.STORE: "write", ops.ATOMIC: "atomic update", ops.CAS: "atomic update"}
_PLACES = {Space.SHARED: "shared memory", Space.PRIVATE: "local memory", Space.PARAM: "the parameters"}


def described(access: Instr) -> str:
    size, place = accessed_type(access).size, _PLACES.get(access.attr.space)
    return f"a {size}-byte {_VERBS[access.op]}{f' in {place}' if place else ''}"


def report(plan: LaunchPlan, instr: Instr, text: str, address: Term) -> Term:
    where = f" at {instr.location.source.name}:{instr.location.line}" if instr.location else ""
    number = plan.sites.setdefault(text + where, len(plan.sites) + 1)
    return address.resize(I64) & (1 << ADDRESS_BITS) - 1 | number << ADDRESS_BITS
