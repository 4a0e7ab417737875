"""Atomics, barriers and printing."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from pumice.errors import CompileError
from pumice.ir import grammar, ops
from pumice.ir.attributes import Access, Atomic, Fence, Scope, Update
from pumice.ir.grammar import MemorySemantics
from pumice.ir.terms import Term, query
from pumice.ir.types import F64, I64, Float
from pumice.library import atomics, floats, log
from pumice.library.shading.use import Each, Operand, Use, Whole, leaf_types

Scalars = list[Term]
_ACQUIRES = MemorySemantics.Acquire | MemorySemantics.AcquireRelease | MemorySemantics.SequentiallyConsistent
_RELEASES = MemorySemantics.Release | MemorySemantics.AcquireRelease | MemorySemantics.SequentiallyConsistent
_ANY_ORDER = _ACQUIRES | _RELEASES
_WITHIN_BLOCK = (grammar.Scope.Workgroup, grammar.Scope.Subgroup, grammar.Scope.Invocation)
_UPDATES = {name: Update(name.lower()) for name in "Exchange And Or Xor UMin UMax SMin SMax".split()}
# Besides C's conversions, `%v3f` takes a vector, and `%ul` prints a 64-bit integer in hexadecimal.
_CONVERSION = re.compile(r"%(?P<flags>[-+ #0-9.]*)(?:v(?P<length>[2-4]))?(?:ul|l{0,2}(?P<letter>.))")


def _scope(scope: Operand) -> Scope:
    return Scope.BLOCK if scope[0].known in _WITHIN_BLOCK else Scope.DEVICE


def _fence(use: Use, scope: Operand, semantics: Operand, orders: int = _ANY_ORDER) -> None:
    """Emits a fence if the semantics may ask for one of these orders."""
    known = semantics[0].known
    if known is None or known & orders:
        use.builder.emit(ops.FENCE, attr=Fence(_scope(scope)))


def _barrier(use: Use, execution: Operand, scope: Operand, semantics: Operand) -> None:
    # A barrier orders memory among the threads that meet at it, so only a wider scope needs fences.
    needs_fences = _scope(scope) is Scope.DEVICE
    if needs_fences:
        _fence(use, scope, semantics, _RELEASES)
    if execution[0].known == grammar.Scope.Subgroup:
        query(use.builder, ops.ACTIVE_LANES).apply(ops.WARP_SYNC)
    else:
        use.builder.emit(ops.BARRIER)
    if needs_fences:
        _fence(use, scope, semantics, _ACQUIRES)


def _atomic(
    relaxed: Callable[..., Term | None], use: Use, pointer: Operand, scope: Operand, semantics: Operand, *rest: Operand
) -> Scalars:
    """Puts the fences that the semantics ask for around a relaxed atomic operation."""
    _fence(use, scope, semantics, _RELEASES)
    access = Access(pointer.space, volatile=True, scope=_scope(scope))
    result = relaxed(use, pointer[0], access, *(operand[0] for operand in rest))
    _fence(use, scope, semantics, _ACQUIRES)
    return [] if result is None else [result]


def _update(
    update: Update, prepare: Callable[[Term], Term], use: Use, address: Term, access: Access, value: Term | None = None
) -> Term:
    """An increment or a decrement has no operand, and goes by 1."""
    (type,) = leaf_types(use.type)
    value = prepare(address.like(1, type) if value is None else value)
    if update is not Update.FADD:
        value = value.bits()
    return address.apply(ops.ATOMIC, value, attr=Atomic(access.space, update, access.scope)).bitcast(type)


def _extremum(op: ops.Op, use: Use, address: Term, access: Access, value: Term) -> Term:
    return atomics.retry(address, value.type, access, lambda old: old.apply(op, value))


def _print(use: Use, template: str, *values: Operand) -> None:
    """Respells the format as C's, with one conversion for each scalar, and logs the call."""
    pending = list(values)
    numbers: list[Term] = []

    def respell(conversion: re.Match[str]) -> str:
        letter = conversion["letter"] or "x"
        if letter == "%":
            return conversion[0]
        if not pending or len(pending[0]) != int(conversion["length"] or 1):
            raise CompileError(f"the arguments do not fit the format {template!r}", use.builder.location)
        parts = pending.pop(0)
        signed = letter in ("d", "i") and parts[0].width > 1
        for x in parts:
            numbers.append(floats.convert(x, F64).bits() if isinstance(x.type, Float) else x.resize(I64, signed))
        size = "ll" if parts[0].type is I64 else ""
        return ", ".join(f"%{conversion['flags']}{size}{letter}" for _ in parts)

    text = _CONVERSION.sub(respell, template)
    call = log.Call(use.builder)
    call.literal(text)
    for number in numbers:
        call.append(log.Kind.NUMBER, number)
    call.append(log.Kind.PRINT)


def _same(x: Term) -> Term:
    return x


_RELAXED: dict[str, Callable[..., Term | None]] = {
    **{name: partial(_update, update, _same) for name, update in _UPDATES.items()},
    **dict.fromkeys(["IAdd", "IIncrement"], partial(_update, Update.ADD, _same)),
    **dict.fromkeys(["ISub", "IDecrement"], partial(_update, Update.ADD, Term.__neg__)),
    "FAddEXT": partial(_update, Update.FADD, _same),
    "FMinEXT": partial(_extremum, ops.FMIN),
    "FMaxEXT": partial(_extremum, ops.FMAX),
    "Load": lambda use, address, access: address.load(leaf_types(use.type)[0], access),
    "Store": lambda use, address, access, value: address.store(value, access),
    "CompareExchange": lambda use, address, access, _, new, old: address.apply(ops.CAS, old, new, attr=access),
}
EACH: Each = {}
WHOLE: Whole = {
    **{f"Atomic{name}": partial(_atomic, relaxed) for name, relaxed in _RELAXED.items()},
    **dict.fromkeys(["ControlBarrier", "ControlBarrierWaitEXT"], _barrier),
    "ControlBarrierArriveEXT": lambda use, execution, scope, semantics: _fence(use, scope, semantics),
    "MemoryBarrier": _fence,
    "ReadClockKHR": lambda use, scope: atomics.clock(use.builder).split(len(leaf_types(use.type))),
    "DebugPrintf": _print,
}
