"""Copies and atomics."""

from __future__ import annotations

from functools import partial

from pumice.errors import UnsupportedError
from pumice.frontends.air import memory
from pumice.frontends.air.intrinsics.call import Call, Whole
from pumice.ir import ops
from pumice.ir.attributes import Access, Atomic, Fence, Scope, Update
from pumice.ir.terms import Term, join
from pumice.ir.types import Float, Space, integer


def _copy(call: Call, target: list[Term], source: list[Term], length: list[Term], volatile: list[Term]) -> None:
    def piece(offset: Term, size: int) -> Term:
        return (source[0] + offset.resize(source[0].type)).load(integer(8 * size), Access(call.parameters[1].space))

    memory.fill(target[0], call.parameters[0].space, length[0], min(call.instruction.detail[:2]), piece)


def _set(call: Call, target: list[Term], byte: list[Term], length: list[Term], volatile: list[Term]) -> None:
    alignment = call.instruction.detail[0]
    memory.fill(target[0], call.parameters[0].space, length[0], alignment, lambda _, size: join(byte * size))


def _atomic(name: str, call: Call, *arguments: list[Term]) -> list[Term]:
    """The operands are followed by the order, of which 0 is relaxed, and by more that Pumice has no use for."""
    (address, *rest), space = (scalars[0] for scalars in arguments), call.parameters[0].space
    count, scope = {"load": 0, "cmpxchg.weak": 2}.get(name, 1), Scope.BLOCK if space is Space.SHARED else Scope.DEVICE
    if ordered := rest[count].known != 0:
        call.builder.emit(ops.FENCE, attr=Fence(scope, sequential=True))
    results = _relaxed(name, call, address, rest[:count], space, scope)
    if ordered:
        call.builder.emit(ops.FENCE, attr=Fence(scope, sequential=True))
    return results


def _relaxed(name: str, call: Call, address: Term, operands: list[Term], space: Space, scope: Scope) -> list[Term]:
    if name == "cmpxchg.weak":  # the old value is the result, and also replaces the expected one
        (place, new), home = operands, Access(call.parameters[1].space)
        old = address.apply(ops.CAS, place.load(new.bits().type, home), new.bits(), attr=Access(space, True, scope))
        place.store(old, home)
        return [old.bitcast(new.type)]
    if name == "load":
        return [address.load(call.result.ir, Access(space, True, scope))]
    if name == "store":
        address.store(operands[0], Access(space, True, scope))
        return []
    value = -operands[0] if name == "sub" else operands[0]
    if isinstance(value.type, Float) and name != "xchg":
        if name not in ("add", "sub"):
            raise UnsupportedError(f"an atomic {name} of floats is not supported")
        return [address.apply(ops.ATOMIC, value, attr=Atomic(space, Update.FADD, scope))]
    update = Update(_UPDATES[name] or "us"[call.signed] + name)
    old = address.apply(ops.ATOMIC, value.bits(), attr=Atomic(space, update, scope))
    return [old.bitcast(value.type)] * len(call.instruction.type.leaves)


_UPDATES = {
    "add": "add",
    "sub": "add",
    "and": "and",
    "or": "or",
    "xor": "xor",
    "xchg": "exchange",
    "min": "",
    "max": "",
}
WHOLE: Whole = {
    "llvm.memcpy": _copy,
    "llvm.memset": _set,
    **{
        f"air.atomic.{place}.{name}": partial(_atomic, name)
        for place in ("global", "local")
        for name in (*_UPDATES, "load", "store", "cmpxchg.weak")
    },
}
