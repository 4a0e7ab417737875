"""Legalises pointers: each space becomes one range of bytes, and every address a plain integer.

A choice between pointers is then a choice between integers, whatever objects they point into, so no device
needs variable pointers. A generic address keeps its space in its upper half, where no device's real
addresses reach; null and global addresses have no tag.
"""

from __future__ import annotations

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.attributes import Access, Symbol
from pumice.ir.builder import Builder
from pumice.ir.nodes import Const, Instr, Value, const
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter, lower
from pumice.ir.terms import Term, constant, join, query
from pumice.ir.types import I32, I64, Array, Pointer, Space, Struct, Type, Vector, align_up

_TAGS = {Space.SHARED: 0x7F010000, Space.PRIVATE: 0x7F020000, Space.PARAM: 0x7F030000}
MAX_PRIVATE_BYTES = 512 << 10


def lower_paths(program: Program) -> None:
    """Replace typed pointers with addresses, by the layout that their types declare."""
    for function in program.functions():
        if any(instr.op is ops.POINTER for instr in function.region.walk()):
            _Paths().run(function.region)


class _Paths(Rewriter):
    def __init__(self) -> None:
        super().__init__()
        self.addresses: dict[Value, Term] = {}

    def rewrite(self, instr: Instr) -> Replacement:
        if instr.op is ops.POINTER:
            self.addresses[instr] = self.operands(instr)[0]
            return instr
        if instr.op not in (ops.PATH, ops.READ, ops.WRITE):
            return None
        pointer = instr.args[0].type
        if instr.args[0] not in self.addresses or not isinstance(pointer, Pointer):
            raise UnsupportedError("a typed pointer that is chosen at run time", instr.location)
        address, type = self.addresses[instr.args[0]], pointer.pointee
        if instr.op is ops.PATH:
            for index in self.operands(instr)[1:]:
                address, type = _step(address, type, index, instr)
            self.addresses[instr] = address
            return instr
        if not type.bits:
            raise UnsupportedError(f"an access to a whole {type}", instr.location)
        if instr.op is ops.READ:
            return address.load(type, Access(pointer.space))
        address.store(self.operands(instr)[1], Access(pointer.space))
        return ()


def _step(address: Term, type: Type, index: Term, instr: Instr) -> tuple[Term, Type]:
    if isinstance(type, Struct) and isinstance(index.value, Const):
        member = type.members[index.value.bits]
        return address + member.offset, member.type
    if not isinstance(type, Array | Vector):
        raise UnsupportedError(f"a path into a {type}", instr.location)
    stride = type.stride if isinstance(type, Array) else type.element.size
    return address + index.resize(address.type, signed=True) * stride, type.element


def place_symbols(program: Program) -> dict[Symbol, int]:
    """Returns their addresses, and notes the sizes of the spaces in the interface."""
    interface = program.interface
    symbols: dict[Symbol, int] = {i.attr: 0 for i in program.region.walk() if i.op is ops.ADDRESS}
    ends = dict.fromkeys(_TAGS, 0)
    dynamic = [symbol for symbol in symbols if not symbol.size]
    for symbol in sorted(symbols, key=lambda symbol: -symbol.alignment):
        if symbol.size:
            symbols[symbol] = align_up(ends[symbol.space], symbol.alignment)
            ends[symbol.space] = symbols[symbol] + symbol.size
    interface.shared_bytes = align_up(ends[Space.SHARED], max([4, *(max(s.alignment, 16) for s in dynamic)]))
    interface.private_bytes = align_up(ends[Space.PRIVATE], 8)
    interface.has_dynamic_shared = bool(dynamic)
    symbols.update(dict.fromkeys(dynamic, interface.shared_bytes))
    if interface.private_bytes > MAX_PRIVATE_BYTES:
        raise UnsupportedError(f"{program.entry.name} needs over {MAX_PRIVATE_BYTES} bytes of local memory")
    return symbols


def lay_out(program: Program) -> None:
    """Spell out the symbols' addresses, and generic and constant ones."""
    symbols = place_symbols(program)

    def place(builder: Builder, instr: Instr) -> Replacement:
        if instr.op is ops.ADDRESS:
            return const(I32, symbols[instr.attr])
        address = Term(builder, instr.args[0])
        if instr.op is ops.TO_GENERIC:
            return join([address, constant(builder, I32, _TAGS[instr.attr])])
        if instr.op is ops.IN_SPACE:
            return address.split(2)[1].eq(_TAGS[instr.attr])
        if instr.attr.space is not Space.CONSTANT:
            return None
        address = query(builder, ops.LAUNCH_VALUE, "module_data") + address.resize(I64)
        return address.load(instr.type, Access(Space.GLOBAL))

    lower(program.region, {ops.ADDRESS, ops.TO_GENERIC, ops.IN_SPACE, ops.LOAD}, place)
