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
from pumice.ir.nodes import Instr, const
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import Term, constant, join, query
from pumice.ir.types import I32, I64, Space, align_up

_TAGS = {Space.SHARED: 0x7F010000, Space.PRIVATE: 0x7F020000, Space.PARAM: 0x7F030000}
MAX_PRIVATE_BYTES = 512 << 10


def place_symbols(program: Program, gap: int = 0) -> dict[Symbol, int]:
    """Returns their addresses, and notes the sizes of the spaces in the interface."""
    interface = program.interface
    symbols: dict[Symbol, int] = {i.attr: 0 for i in program.region.walk() if i.op is ops.ADDRESS}
    ends = dict.fromkeys(_TAGS, 0)
    dynamic = [symbol for symbol in symbols if not symbol.size]
    for symbol in sorted(symbols, key=lambda symbol: -symbol.alignment):
        if symbol.size:
            symbols[symbol] = align_up(ends[symbol.space] + gap, max(symbol.alignment, gap and 4))
            ends[symbol.space] = symbols[symbol] + symbol.size
    interface.shared_bytes = align_up(
        ends[Space.SHARED] + gap * bool(dynamic), max([4, *(max(s.alignment, 16) for s in dynamic)])
    )
    interface.private_bytes = align_up(ends[Space.PRIVATE], 8)
    interface.has_dynamic_shared = bool(dynamic)
    symbols.update(dict.fromkeys(dynamic, interface.shared_bytes))
    if interface.private_bytes > MAX_PRIVATE_BYTES:
        raise UnsupportedError(f"{program.entry.name} needs over {MAX_PRIVATE_BYTES} bytes of local memory")
    return symbols


def lay_out(program: Program, gap: int = 0) -> dict[Symbol, int]:
    """Spell out the symbols' addresses, which are returned, and generic and constant ones."""
    symbols = place_symbols(program, gap)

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
    return symbols
