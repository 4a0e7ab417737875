"""`alloca`, from a stretch of local memory whose first word says how much is in use."""

from __future__ import annotations

from pumice.frontends.ptx.forms import Site, form
from pumice.frontends.ptx.function import FunctionState, Translation
from pumice.frontends.ptx.parser import instructions_of
from pumice.ir import ops
from pumice.ir.attributes import Access, Fault, Lifetime, Symbol
from pumice.ir.builder import Builder
from pumice.ir.nodes import Function
from pumice.ir.terms import Term, query
from pumice.ir.types import I32, Space

BYTES = 4096
_HEADER_BYTES = 4
_DEFAULT_ALIGNMENT = 8
_PRIVATE = Access(Space.PRIVATE)


def _stack(translation: Translation, builder: Builder) -> Term:
    translation.stack = translation.stack or Symbol("alloca", Space.PRIVATE, BYTES, 256, Lifetime.STACK)
    return query(builder, ops.ADDRESS, translation.stack)


def clear(translation: Translation, builder: Builder) -> None:
    """Emits the code that empties the stack, for the start of the kernel."""
    if translation.stack:
        stack = _stack(translation, builder)
        stack.store(stack.like(_HEADER_BYTES), _PRIVATE)


def release_on_return(state: FunctionState, function: Function) -> None:
    """Makes a function that uses `alloca` note the stack's height on entry, and restore it after its body."""
    if not state.routine.is_kernel and any(each.mnemonic == "alloca" for each in instructions_of(state.routine)):
        stack = _stack(state.translation, state.builder)
        after = Builder(function.region)
        Term(after, stack.value).store(stack.load(I32, _PRIVATE), _PRIVATE)


@form("alloca{.local}.type d, size", type="u32 u64")
@form("alloca{.local}.type d, size, alignment:u32", type="u32 u64")
def alloca(i: Site, size: Term, alignment: Term | None = None) -> Term:
    stack = _stack(i.state.translation, i.builder)
    step = stack.like(_DEFAULT_ALIGNMENT) if alignment is None else alignment
    start = (stack.load(I32, _PRIVATE) + step - 1) & -step
    room = query(i.builder, ops.SIZE_OF, i.state.translation.stack)
    end = start + size.umin(room.resize(size.type)).resize(I32)
    with i.builder.unless((end <= room).value):
        i.builder.emit(ops.FAULT, attr=Fault.STACK_OVERFLOW)
    stack.store(end.umin(room), _PRIVATE)
    return (stack + (end <= room).select(start, _HEADER_BYTES)).resize(size.type)


@form("stacksave.type d", type="u32 u64")
def stacksave(i: Site) -> Term:
    return _stack(i.state.translation, i.builder).load(I32, _PRIVATE).resize(i.type.ir)


@form("stackrestore.type a", type="u32 u64")
def stackrestore(i: Site, saved: Term) -> None:
    _stack(i.state.translation, i.builder).store(saved.resize(I32), _PRIVATE)
