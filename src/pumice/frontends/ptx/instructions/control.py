"""Jumps, calls and exits, and the functions that the driver supplies."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pumice.errors import CompileError, UnsupportedError
from pumice.frontends.ptx import device_runtime
from pumice.frontends.ptx.forms import Site, form
from pumice.frontends.ptx.names import Memory, Register
from pumice.frontends.ptx.syntax import Declaration, Group, Name, Operand, Routine, TargetList
from pumice.frontends.ptx.types import B64
from pumice.ir import ops
from pumice.ir.attributes import Access, Fault, Symbol
from pumice.ir.flow import BasicBlock
from pumice.ir.nodes import TRUE
from pumice.ir.terms import Term, terms
from pumice.ir.types import BOOL, I32, Space, Type
from pumice.library import heap, log

_PRIVATE = Access(Space.PRIVATE)


def _label(i: Site, operand: Operand) -> BasicBlock:
    block = i.state.resolve(operand)
    return block if isinstance(block, BasicBlock) else i.fail("needs a label")


@form("bra{.uni} target:raw")
def bra(i: Site, target: Operand) -> None:
    i.state.leave(_label(i, target))


@form("brx.idx{.uni} index:u32, targets:raw")
def brx(i: Site, index: Term, targets: Operand) -> None:
    table = i.state.resolve(targets)
    if not isinstance(table, TargetList) or not table.targets:
        i.fail("needs a list of .branchtargets")
    labels = [_label(i, target) for target in table.targets]
    i.state.block.branch(index.value, labels if len(labels) > 1 else labels * 2)  # a branch needs two targets
    i.state.start(BasicBlock())


@form("ret{.uni}")
def ret(i: Site) -> None:
    i.state.leave(i.state.end)


@form("exit")
def exit(i: Site) -> None:
    i.state.set(i.state.exited, Term(i.builder, TRUE))
    ret(i)


@form("trap/brkpt")
def trap(i: Site, fault: Fault = Fault.TRAP) -> None:
    i.builder.emit(ops.FAULT, attr=fault)
    exit(i)


def _assertfail(i: Site, message: Term, file: Term, line: Term, function: Term, character_size: Term) -> None:
    log.assertion(message, file, line, function)
    trap(i, Fault.ASSERTION)


# The widths of each system call's parameters, and the function that builds it.
_SYSTEM_CALLS: dict[str, tuple[list[int], Callable[..., Term | None]]] = {
    "vprintf": ([64, 64], lambda i, template, arguments: log.printf(template, arguments)),
    "malloc": ([64], lambda i, size: heap.malloc(size)),
    "free": ([64], lambda i, pointer: heap.free(pointer)),
    "__assertfail": ([64, 64, 32, 64, 64], _assertfail),
}


def _take_list(operands: list[Operand]) -> list[Operand]:
    """Removes the first operand if it is a list, and returns its items."""
    if not operands or not isinstance(operands[0], Group):
        return []
    items = operands[0].items
    del operands[0]
    return items


@form("call{.uni} ...")
def call(i: Site, *operands: Operand) -> None:
    """The operands are `(results), function, (arguments), targets`, and all but the function may be left out."""
    rest = list(operands)
    results = _take_list(rest)
    if not rest:
        i.fail("needs a function")
    target = rest.pop(0)
    arguments = _take_list(rest)
    callee = i.state.resolve(target)
    if isinstance(callee, Routine) and callee.span and not callee.returns:
        results = []  # Numba declares void functions with a result that it never uses, and NVIDIA's linker allows it.
    if isinstance(callee, Register):
        _call_indirectly(i, i.state.read(target, B64), rest, results, arguments)
    elif not isinstance(callee, Routine) or callee.is_kernel:
        i.fail("needs a function")
    elif not _accepts(i, callee, results, arguments):
        i.fail(f"does not fit the parameters and results of {callee.name}")
    elif callee.span:
        _call(i, callee, results, arguments)
    elif callee.name.startswith(("cuda", "__cuda")):
        _call_device_runtime(i, callee, results, arguments)
    else:
        _call_system(i, callee, results, arguments)


def _memory(i: Site, operand: Operand) -> Memory | None:
    meaning = i.state.lookup(operand) if isinstance(operand, Name) else None
    return meaning if isinstance(meaning, Memory) and meaning.space is Space.PRIVATE else None


def _accepts(i: Site, callee: Routine, results: Sequence[Operand], arguments: Sequence[Operand]) -> bool:
    def fits(formal: Declaration, actual: Operand) -> bool:
        meaning = i.state.lookup(actual) if isinstance(actual, Name) else None
        if isinstance(meaning, Register):
            return not formal.shape and meaning.type.bits == formal.type.bits
        place = meaning.place if isinstance(meaning, Memory) else None
        return not isinstance(place, Symbol) or formal.size in (0, place.size)

    same_counts = (len(results), len(arguments)) == (len(callee.returns), len(callee.params))
    return same_counts and all(map(fits, [*callee.returns, *callee.params], [*results, *arguments]))


def _value_of(i: Site, formal: Declaration, actual: Operand) -> list[Term]:
    if memory := _memory(i, actual):
        return [i.state.address_of(memory).load(formal.type.storage, _PRIVATE)]
    return [
        i.state.read(part, formal.type).bitcast(formal.type.storage) for part in i.state.elements(actual, formal.lanes)
    ]


def _deliver(i: Site, formal: Declaration, actual: Operand, values: Sequence[Term]) -> None:
    if memory := _memory(i, actual):
        i.state.address_of(memory).store(values[0], _PRIVATE)
    else:
        for part, value in zip(i.state.elements(actual, formal.lanes), values, strict=True):
            i.state.write(part, value, formal.type)


def _address_for(i: Site, formal: Declaration, actual: Operand) -> Term:
    """Returns the address at which a .param is passed: that of the caller's variable, or else of a temporary."""
    temporary = Symbol(formal.name, Space.PRIVATE, max(formal.size, 1), formal.aligned_to)
    return i.state.address_of(_memory(i, actual) or Memory(Space.PRIVATE, temporary, formal))


def _call(i: Site, callee: Routine, results: Sequence[Operand], arguments: Sequence[Operand]) -> None:
    """`translator._Translator` states the calling convention."""
    state = i.state
    passed: list[Term] = []
    for formal, actual in zip(callee.params, arguments, strict=True):
        if formal.space == "reg":
            passed += _value_of(i, formal, actual)
            continue
        address = _address_for(i, formal, actual)
        if not _memory(i, actual):
            address.store(_value_of(i, formal, actual)[0], _PRIVATE)
        passed.append(address)

    result_pairs = list(zip(callee.returns, results, strict=True))
    result_addresses = {}
    types: list[Type] = []
    for formal, actual in result_pairs:
        if formal.space == "reg":
            types += [formal.type.storage] * formal.lanes
        else:
            result_addresses[formal] = _address_for(i, formal, actual)
    may_exit = state.translation.linker.may_exit(callee)
    if may_exit:
        types.append(BOOL)

    values = [term.value for term in (*passed, *result_addresses.values())]
    returned = terms(i.builder, i.builder.call(state.translation.function(callee), values, types))
    for formal, actual in result_pairs:
        if formal.space == "reg":
            _deliver(i, formal, actual, returned[: formal.lanes])
            del returned[: formal.lanes]
        elif not _memory(i, actual):
            _deliver(i, formal, actual, [result_addresses[formal].load(formal.type.storage, _PRIVATE)])
    if may_exit:
        (has_exited,) = returned
        state.set(state.exited, has_exited)
        state.leave_if(has_exited.value, state.end)


def _call_device_runtime(i: Site, callee: Routine, results: Sequence[Operand], arguments: Sequence[Operand]) -> None:
    translation = i.state.translation
    location = i.instruction.location
    service = device_runtime.service_of(callee.name)
    if service is None:
        raise UnsupportedError(f"{callee.name} is a function of the device runtime that is not supported", location)
    if not translation.linker.has_device_runtime:
        raise UnsupportedError(f"{callee.name} is of the device runtime, which only `pumice exec` serves", location)
    if tuple(param.size for param in callee.params) != service.parameter_bytes:
        raise CompileError(f"{callee.name} is not declared as in cuda_device_runtime_api.h", location)
    values = []
    for formal, actual in zip(callee.params, arguments, strict=True):
        values.append(_address_for(i, formal, actual) if formal.shape else _value_of(i, formal, actual)[0].bits())
    call = device_runtime.Call(translation, i.builder)
    result = service.build(call, *values)
    status = call.finish()
    if results:
        _deliver(i, callee.returns[0], results[0], [status if result is None else result])


def _call_system(i: Site, callee: Routine, results: Sequence[Operand], arguments: Sequence[Operand]) -> None:
    widths, build = _SYSTEM_CALLS.get(callee.name, (None, None))
    if build is None or widths != [param.type.bits for param in callee.params]:
        raise CompileError(f"{callee.name} is declared, but no linked file defines it", i.instruction.location)
    result = build(i, *(_value_of(i, *pair)[0] for pair in zip(callee.params, arguments, strict=True)))
    if results and result is not None:
        _deliver(i, callee.returns[0], results[0], [result])


def _call_indirectly(
    i: Site, address: Term, hints: Sequence[Operand], results: Sequence[Operand], arguments: Sequence[Operand]
) -> None:
    """An indirect call is a switch over the functions that it may reach. Any other address is a fault."""
    state = i.state
    linker = state.translation.linker
    if not hints:
        i.fail("through a register needs a prototype or a list of targets")
    table = state.resolve(hints[0])
    listed = [state.resolve(name) for name in table.targets] if isinstance(table, TargetList) else []
    callees = [
        callee
        for callee in listed or linker.address_taken
        if isinstance(callee, Routine) and callee.span and _accepts(i, callee, results, arguments)
    ]
    index = address.like(len(callees), I32)
    for place, callee in enumerate(callees):
        index = address.eq(linker.numbers[callee]).select(place, index)
    arms = [BasicBlock() for _ in callees]
    stray = BasicBlock()
    after = BasicBlock()
    state.block.branch(index.value, [*arms, stray] if arms else [stray, stray])  # a branch needs two targets
    for arm, callee in zip(arms, callees, strict=True):
        state.start(arm)
        _call(i, callee, results, arguments)
        state.block.jump(after)
    state.start(stray)
    trap(i, Fault.BAD_CALL)
    state.start(after)
