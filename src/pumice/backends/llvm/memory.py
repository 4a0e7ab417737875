"""Writes the operations on memory.

An address in global memory or in a slate is the host's own. Any other is an offset from a pointer that the function
takes. Only the first two are shared between the CPU's threads, since one thread runs the whole of a block.
"""

from __future__ import annotations

from pumice.backends.llvm.emitter import Emitter, Rule, llvm_type
from pumice.ir import ops
from pumice.ir.attributes import Scope, Symbol, Update
from pumice.ir.matching import accessed_type, frame_object, match
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.ops import Op
from pumice.ir.types import VOID, Space, Vector, align_up, signed

# The function's parameter at which each space starts, in the order of the parameters.
BASES = {Space.PARAM: "%arguments", Space.SHARED: "%shared", Space.PRIVATE: "%private", Space.FRAME: "%frame"}

# Objects on the stack and streaming stores are aligned to a cache line.
_LINE_ALIGNMENT = "align 64"
# A constant term below this size fits in the displacement of an x86 instruction. It also cannot have made the rest of
# a valid 32-bit offset wrap.
_DISPLACEMENT_LIMIT = 1 << 30

# LLVM's names for the updates that it does not call as the IR does.
_UPDATES = {Update.EXCHANGE: "xchg", Update.SMIN: "min", Update.SMAX: "max"}

# These are the last three operands of `llvm.prefetch`.
_FOR_READING = "i32 0"
_LOCALITY = {ops.PREFETCH: "i32 3", ops.PREFETCH_FAR: "i32 2"}
_DATA_CACHE = "i32 1"


def _frame_pointer(out: Emitter, symbol: Symbol) -> str:
    """Returns the pointer to an object of the frame, which is placed when it is first accessed."""
    if symbol not in out.frame_offsets:
        out.frame_offsets[symbol] = out.frame_bytes
        out.frame_bytes += align_up(symbol.size, symbol.alignment)
    if symbol not in out.frame_pointers:
        name = out.frame_pointers[symbol] = out.fresh_name()
        offset = out.frame_offsets[symbol]
        if offset + symbol.size <= out.stack_bytes:
            out.prologue.append(f"{name} = alloca [{symbol.size} x i8], {_LINE_ALIGNMENT}")
        else:
            out.prologue.append(f"{name} = getelementptr i8, ptr {BASES[Space.FRAME]}, i64 {offset}")
    return out.frame_pointers[symbol]


def _split_displacement(out: Emitter, address: Value) -> tuple[Value, int]:
    """Returns an address without its small constant term, and that term."""
    operands = match(address, ops.ADD)
    # The sum may have been made in another function.
    if operands and isinstance(operands[1], Const) and operands[0] in out.names:
        term = signed(operands[1].bits, address.type.bits)
        if abs(term) < _DISPLACEMENT_LIMIT:
            return operands[0], term
    return address, 0


def _pointer(out: Emitter, access: Instr) -> str:
    """Returns the pointer for an access. A constant term is added last, where LLVM makes it the displacement."""
    address, displacement = _split_displacement(out, access.args[0])
    space = access.attr.space
    if space in (Space.GLOBAL, Space.SLATE):
        pointer = out.define(f"inttoptr {out.typed(address)} to ptr")
    else:
        base = _frame_pointer(out, frame_object(address)) if space is Space.FRAME else BASES[space]
        pointer = out.define(f"getelementptr i8, ptr {base}, {out.typed(address)}")
    if displacement:
        return out.define(f"getelementptr i8, ptr {pointer}, i64 {displacement}")
    return pointer


def _qualifiers_and_place(out: Emitter, access: Instr) -> tuple[str, str]:
    """Returns the words that stand before and after the value of a load or a store."""
    pointer = _pointer(out, access)
    if access.attr.volatile and access.attr.space is Space.GLOBAL:
        return "atomic volatile", f"ptr {pointer} monotonic, align {accessed_type(access).size}"
    return "", f"ptr {pointer}, align 1"


def _load(out: Emitter, instr: Instr) -> str:
    qualifiers, place = _qualifiers_and_place(out, instr)
    return out.define(f"load {qualifiers} {llvm_type(instr.type)}, {place}")


def _store(out: Emitter, instr: Instr) -> None:
    qualifiers, place = _qualifiers_and_place(out, instr)
    out.statement(f"store {qualifiers} {out.typed(instr.args[1])}, {place}")


def _store_streaming(out: Emitter, instr: Instr) -> None:
    data = out.typed(instr.args[1])
    out.statement(f"store {data}, ptr {_pointer(out, instr)}, {_LINE_ALIGNMENT}, !nontemporal !{{i32 1}}")


def _store_masked(out: Emitter, instr: Instr) -> None:
    _, data, mask = instr.args
    out.call("masked.store", VOID, out.typed(data), f"ptr align 1 {_pointer(out, instr)}", out.typed(mask))


def _gather(out: Emitter, instr: Instr) -> str:
    assert isinstance(instr.type, Vector)
    _, indices, mask = instr.args
    base = _pointer(out, instr)
    pointers = out.define(f"getelementptr [{instr.attr.stride} x i8], ptr {base}, {out.typed(indices)}")
    typed_pointers = f"<{instr.type.length} x ptr> align 1 {pointers}"
    where_masked_off = f"{llvm_type(instr.type)} zeroinitializer"
    return out.call("masked.gather", instr.type, typed_pointers, out.typed(mask), where_masked_off)


def _prefetch(out: Emitter, instr: Instr) -> None:
    out.call("prefetch", VOID, f"ptr {_pointer(out, instr)}", _FOR_READING, _LOCALITY[instr.op], _DATA_CACHE)


def _argument(out: Emitter, instr: Instr) -> str:
    pointer = out.define(f"getelementptr i8, ptr {BASES[Space.PARAM]}, i32 {instr.attr}")
    return out.define(f"load {llvm_type(instr.type)}, ptr {pointer}, align 1")


def _atomic(out: Emitter, instr: Instr) -> str:
    update = _UPDATES.get(instr.attr.update, instr.attr.update)
    return out.define(f"atomicrmw volatile {update} ptr {_pointer(out, instr)}, {out.typed(instr.args[1])} monotonic")


def _compare_and_swap(out: Emitter, instr: Instr) -> str:
    _, expected, desired = instr.args
    operands = f"ptr {_pointer(out, instr)}, {out.typed(expected)}, {out.typed(desired)}"
    old_and_success = out.define(f"cmpxchg volatile {operands} monotonic monotonic")
    return out.define(f"extractvalue {{{llvm_type(instr.type)}, i1}} {old_and_success}, 0")


def _fence(out: Emitter, instr: Instr) -> None:
    if instr.attr.scope is not Scope.BLOCK:
        out.statement("fence seq_cst" if instr.attr.sequential else "fence acq_rel")


RULES: dict[Op, Rule] = {
    # Each access counts from its object's own pointer.
    ops.ADDRESS: lambda out, instr: "0",
    ops.LOAD: _load,
    ops.STORE: _store,
    ops.STORE_STREAMING: _store_streaming,
    ops.STORE_MASKED: _store_masked,
    ops.GATHER: _gather,
    **dict.fromkeys(_LOCALITY, _prefetch),
    ops.ARGUMENT: _argument,
    ops.ATOMIC: _atomic,
    ops.CAS: _compare_and_swap,
    ops.FENCE: _fence,
}
