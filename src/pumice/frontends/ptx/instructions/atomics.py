"""`atom` and `red`."""

from __future__ import annotations

from pumice.frontends.ptx.forms import HALVES, Site, form, refuse
from pumice.frontends.ptx.function import Address
from pumice.frontends.ptx.instructions.floating import unpack
from pumice.frontends.ptx.instructions.memory import fence_for, scope_of
from pumice.ir import ops
from pumice.ir.attributes import Access, Atomic, Update
from pumice.ir.terms import Term, join
from pumice.ir.types import Space

_PREFIX = "{.order}{.scope}{.space}{.L2::cache_hint}"
_CLASSES = {"order": "relaxed acquire release acq_rel", "space": "global shared shared::cta"}
_TYPES = {
    "and or xor exch": "b32 b64",
    "inc dec": "u32",
    "min max": "u32 s32 u64 s64",
    "add": f"u32 s32 u64 s64 f32 f64 {HALVES}",
}
_UPDATES = {"exch": Update.EXCHANGE, "inc": Update.INCREMENT, "dec": Update.DECREMENT}


def _prepare(i: Site, address: Address) -> None:
    if address.space in (Space.CONSTANT, Space.PARAM):
        i.fail("writes to read-only memory")
    fence_for(i, "release")


def update(i: Site, address: Address, operand: Term, policy: Term | None = None) -> Term:
    _prepare(i, address)
    name = i["op"]
    if name in ("min", "max") or i.type.format:
        name = i.type.kind + name  # such as "smin" or "fadd"
    atomic = Atomic(address.space, _UPDATES.get(name) or Update(name), scope_of(i))
    # Each half of a pair is atomic by itself.
    parts = unpack(operand, i.type) if i.type.format else [operand]
    old = join([(address.at + index * 2).apply(ops.ATOMIC, part, attr=atomic) for index, part in enumerate(parts)])
    fence_for(i, "acquire")
    return old


for _ops, _types in _TYPES.items():
    for _head in (f"atom{_PREFIX}.op{{.noftz}}.type d, [a], b", f"red{_PREFIX}.op{{.noftz}}.type [a], b"):
        for _policy in ("", ", policy:b64"):
            form(_head + _policy, op=_ops, type=_types, **_CLASSES)(update)


@form(f"atom{_PREFIX}.cas.type d, [a], b, c", type="b16 b32 b64", **_CLASSES)
def cas(i: Site, address: Address, expected: Term, new: Term) -> Term:
    _prepare(i, address)
    old = address.at.apply(ops.CAS, expected, new, attr=Access(address.space, volatile=True, scope=scope_of(i)))
    fence_for(i, "acquire")
    return old


refuse(
    "the vector atomics of sm_90",
    f"atom/red{_PREFIX}.op{{.noftz}}.vec.type",
    op="add min max",
    vec="v2 v4 v8",
    type=f"f32 {HALVES}",
    **_CLASSES,
)
