"""Builds the checker's reports. A report is one word: the number of a site, above an address.

A site is a message that says what went wrong and at which line. The launch plan lists them for the runtime.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.abi import ADDRESS_BITS
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr
from pumice.ir.terms import Term
from pumice.ir.types import I64, Space

_NOUNS = {ops.LOAD: "read", ops.STORE: "write", ops.ATOMIC: "atomic update", ops.CAS: "atomic update"}
_PLACES = {Space.SHARED: " in shared memory", Space.PRIVATE: " in local memory", Space.PARAM: " in the parameters"}


def described(access: Instr) -> str:
    """Returns a phrase such as "a 4-byte read in shared memory"."""
    return f"a {accessed_type(access).size}-byte {_NOUNS[access.op]}{_PLACES.get(access.attr.space, '')}"


def report(plan: LaunchPlan, instr: Instr, message: str, address: Term) -> Term:
    if instr.location:
        message += f" at {instr.location.source.name}:{instr.location.line}"
    site = plan.sites.setdefault(message, len(plan.sites) + 1)
    return (address.resize(I64) & ((1 << ADDRESS_BITS) - 1)) | (site << ADDRESS_BITS)
