"""A report is one word: the number of a site, which says what went wrong and where, above an address."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.nodes import Instr
from pumice.ir.program import Interface
from pumice.ir.terms import Term
from pumice.ir.types import I64, Space
from pumice.passes.memory.split_accesses import accessed_type

ADDRESS_BITS = 47
_VERBS = {ops.LOAD: "read", ops.STORE: "write", ops.ATOMIC: "atomic update", ops.CAS: "atomic update"}
_PLACES = {Space.SHARED: "shared memory", Space.PRIVATE: "local memory", Space.PARAM: "the parameters"}


def described(access: Instr) -> str:
    size, place = accessed_type(access).size, _PLACES.get(access.attr.space)
    return f"a {size}-byte {_VERBS[access.op]}{f' in {place}' if place else ''}"


def report(interface: Interface, instr: Instr, text: str, address: Term) -> Term:
    where = f" at {instr.location.source.name}:{instr.location.line}" if instr.location else ""
    number = interface.sites.setdefault(text + where, len(interface.sites) + 1)
    return address.resize(I64) & (1 << ADDRESS_BITS) - 1 | number << ADDRESS_BITS
