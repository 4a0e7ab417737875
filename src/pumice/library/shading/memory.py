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
_NEARBY = (grammar.Scope.Workgroup, grammar.Scope.Subgroup, grammar.Scope.Invocation)
_UPDATES = {name: Update(name.lower()) for name in "Exchange And Or Xor UMin UMax SMin SMax".split()}
_CONVERSION = re.compile(r"%([-+ #0-9.]*)(?:v([2-4]))?(?:ul|l{0,2}(.))")


def _scope(scope: Operand) -> Scope:
    return Scope.BLOCK if scope[0].known in _NEARBY else Scope.DEVICE


def _fence(use: Use, scope: Operand, semantics: Operand, orders: int = _ACQUIRES | _RELEASES) -> None:
    if semantics[0].known is None or semantics[0].known & orders:
        use.builder.emit(ops.FENCE, attr=Fence(_scope(scope)))


def _barrier(use: Use, execution: Operand, scope: Operand, semantics: Operand) -> None:
    is_wide = _scope(scope) is Scope.DEVICE
    _fence(use, scope, semantics, _RELEASES * is_wide)
    if execution[0].known == grammar.Scope.Subgroup:
        query(use.builder, ops.ACTIVE_LANES).apply(ops.WARP_SYNC)
    else:
        use.builder.emit(ops.BARRIER)
    _fence(use, scope, semantics, _ACQUIRES * is_wide)


def _atomic(
    step: Callable[..., Term | None], use: Use, pointer: Operand, scope: Operand, semantics: Operand, *rest: Operand
) -> Scalars:
    _fence(use, scope, semantics, _RELEASES)
    result = step(use, pointer[0], Access(pointer.space, True, _scope(scope)), *(operand[0] for operand in rest))
    _fence(use, scope, semantics, _ACQUIRES)
    return [] if result is None else [result]


def _update(
    update: Update, change: Callable[..., Term], use: Use, address: Term, access: Access, *operand: Term
) -> Term:
    (type,) = leaf_types(use.type)
    value = change(*operand) if operand else change(address.like(1, type))
    value = value if update is Update.FADD else value.bits()
    return address.apply(ops.ATOMIC, value, attr=Atomic(access.space, update, access.scope)).bitcast(type)


def _extremum(op: ops.Op, use: Use, address: Term, access: Access, value: Term) -> Term:
    return atomics.retry(address, value.type, access, lambda old: old.apply(op, value))


def _print(use: Use, template: str, *values: Operand) -> None:
    """`%v3f` takes a vector, and `%ul` a 64-bit integer."""
    pending, numbers = list(values), list[Term]()

    def spell(match: re.Match[str]) -> str:
        if match[3] == "%":
            return match[0]
        if not pending or len(pending[0]) != int(match[2] or 1):
            raise CompileError(f"the arguments do not fit the format {template!r}", use.builder.location)
        parts = pending.pop(0)
        signed = match[3] in ("d", "i") and parts[0].width > 1
        numbers.extend(
            floats.convert(x, F64).bits() if isinstance(x.type, Float) else x.resize(I64, signed) for x in parts
        )
        return ", ".join([f"%{match[1]}{'ll' * (parts[0].type is I64)}{match[3] or 'x'}"] * len(parts))

    text, call = _CONVERSION.sub(spell, template), log.Call(use.builder)
    call.literal(text)
    for number in numbers:
        call.append(log.Kind.NUMBER, number)
    call.append(log.Kind.PRINT)


def _same(x: Term) -> Term:
    return x


_STEPS: dict[str, Callable[..., Term | None]] = {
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
    **{f"Atomic{name}": partial(_atomic, step) for name, step in _STEPS.items()},
    **dict.fromkeys(["ControlBarrier", "ControlBarrierWaitEXT"], _barrier),
    "ControlBarrierArriveEXT": lambda use, execution, scope, semantics: _fence(use, scope, semantics),
    "MemoryBarrier": _fence,
    "ReadClockKHR": lambda use, scope: atomics.clock(use.builder).split(len(leaf_types(use.type))),
    "DebugPrintf": _print,
}
