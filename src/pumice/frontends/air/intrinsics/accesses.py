"""Copies and atomics."""

from __future__ import annotations

from functools import partial

from pumice.errors import UnsupportedError
from pumice.frontends.air import memory
from pumice.frontends.air.intrinsics.call import Call, Whole
from pumice.frontends.air.types import Type
from pumice.ir import ops
from pumice.ir.attributes import Access, Atomic, Fence, Scope, Symbol, Update
from pumice.ir.terms import Term, join, query
from pumice.ir.types import I32, Float, Space, integer

_RELAXED = 0  # This is `memory_order_relaxed`.
_THREADGROUP_SCOPE = 1
_PRIVATE_POINTER = Type("pointer", 0)
_UPDATES = {
    "add": Update.ADD,
    "sub": Update.ADD,
    "and": Update.AND,
    "or": Update.OR,
    "xor": Update.XOR,
    "xchg": Update.EXCHANGE,
}
_OPERAND_COUNTS = {**dict.fromkeys([*_UPDATES, "min", "max", "store"], 1), "load": 0, "cmpxchg.weak": 2}


def _copy(call: Call, target: list[Term], source: list[Term], length: list[Term], volatile: list[Term]) -> None:
    target_type, source_type, *_ = call.parameters
    target_alignment, source_alignment, *_ = call.instruction.detail
    is_volatile = volatile[0].known != 0

    def piece(offset: Term, size: int) -> Term:
        address = source[0] + offset.resize(source[0].type)
        return address.load(integer(8 * size), Access(source_type.space, is_volatile))

    alignment = min(target_alignment, source_alignment)
    memory.fill(target[0], Access(target_type.space, is_volatile), length[0], alignment, piece)


def _move(call: Call, target: list[Term], source: list[Term], length: list[Term], volatile: list[Term]) -> None:
    """The two ranges may overlap, so the bytes go by way of private memory."""
    if length[0].known is None:
        raise UnsupportedError("a memmove whose length is not constant is not supported")
    target_type, source_type, *rest = call.parameters
    alignment = min(call.instruction.detail[:2])
    between = [
        query(call.builder, ops.ADDRESS, Symbol("moved", Space.PRIVATE, length[0].known or 1, max(alignment, I32.size)))
    ]
    _copy(call._replace(parameters=[_PRIVATE_POINTER, source_type, *rest]), between, source, length, volatile)
    _copy(call._replace(parameters=[target_type, _PRIVATE_POINTER, *rest]), target, between, length, volatile)


def _set(call: Call, target: list[Term], byte: list[Term], length: list[Term], volatile: list[Term]) -> None:
    access = Access(call.parameters[0].space, volatile[0].known != 0)
    alignment, *_ = call.instruction.detail
    memory.fill(target[0], access, length[0], alignment, lambda _, size: join(byte * size))


def _atomic(name: str, call: Call, *arguments: list[Term]) -> list[Term]:
    """The arguments are the address, the operands, the memory order, and more that Pumice has no use for."""
    address, *rest = (scalars[0] for scalars in arguments)
    operands = rest[: _OPERAND_COUNTS[name]]
    is_ordered = rest[len(operands)].known != _RELAXED
    space = call.parameters[0].space
    scope = Scope.BLOCK if space is Space.SHARED else Scope.DEVICE
    if is_ordered:
        call.builder.emit(ops.FENCE, attr=Fence(scope, sequential=True))
    results = relaxed_atomic(name, call, address, operands, Access(space, volatile=True, scope=scope))
    if is_ordered:
        call.builder.emit(ops.FENCE, attr=Fence(scope, sequential=True))
    return results


def _fence(call: Call, flags: list[Term], order: list[Term], scope: list[Term]) -> None:
    if order[0].known != _RELAXED:
        reach = Scope.BLOCK if scope[0].known == _THREADGROUP_SCOPE else Scope.DEVICE
        call.builder.emit(ops.FENCE, attr=Fence(reach, sequential=True))


def compare_exchange(
    address: Term, access: Access, expected_address: Term, expected_space: Space, new: Term
) -> tuple[Term, Term]:
    """Returns the bits that were expected and those that were found. The latter replace the former in memory."""
    expected = expected_address.load(new.bits().type, Access(expected_space))
    old = address.apply(ops.CAS, expected, new.bits(), attr=access)
    expected_address.store(old, Access(expected_space))
    return expected, old


def relaxed_atomic(name: str, call: Call, address: Term, operands: list[Term], access: Access) -> list[Term]:
    if name == "cmpxchg.weak":
        expected_address, new = operands
        _, old = compare_exchange(address, access, expected_address, call.parameters[1].space, new)
        return [old.bitcast(new.type)]
    if name == "load":
        return [address.load(call.result.ir, access)]
    if name == "store":
        address.store(operands[0], access)
        return []
    value = -operands[0] if name == "sub" else operands[0]
    if isinstance(value.type, Float) and name != "xchg":
        if name not in ("add", "sub"):
            raise UnsupportedError(f"an atomic {name} of floats is not supported")
        return [address.apply(ops.ATOMIC, value, attr=Atomic(access.space, Update.FADD, access.scope))]
    update = _UPDATES.get(name) or Update(f"s{name}" if call.signed else f"u{name}")
    old = address.apply(ops.ATOMIC, value.bits(), attr=Atomic(access.space, update, access.scope))
    # The minimum and maximum of 64 bits return nothing.
    return [] if call.result.kind == "void" else [old.bitcast(value.type)]


WHOLE: Whole = {
    "llvm.memcpy": _copy,
    "llvm.memmove": _move,
    "llvm.memset": _set,
    "air.atomic.fence": _fence,
    **{
        f"air.atomic.{place}.{name}": partial(_atomic, name)
        for place in ("global", "local")
        for name in _OPERAND_COUNTS
    },
}
