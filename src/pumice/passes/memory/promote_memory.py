"""Turns private objects that are accessed only at constant offsets into SSA values (scalar replacement of aggregates).

    %pair: i32 = address[@pair]
    store[private] %pair, %wide
    %second: i32 = add %pair, i32 4
    %x: i32 = load[private] %second        =>    %x: i32 = high %wide

Memory has no types here, so accesses of different sizes may overlap, as in a union. Each access is aligned to its size,
and so lies wholly inside the widest one that overlaps it. That widest one becomes an integer variable.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Symbol, Variable
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import Term, join
from pumice.ir.types import I32, Space, integer
from pumice.passes import compiler_pass
from pumice.passes.optimize.promote_variables import promote


class _Address(NamedTuple):
    symbol: Symbol
    offset: int


class _Slice(NamedTuple):
    """An access covers the piece at `position`, when its variable is cut into `pieces` of the access's size."""

    variable: Variable
    pieces: int
    position: int


@compiler_pass(takes=Form.GENERIC | Form.KERNEL)
def promote_memory(program: Program) -> bool:
    return promote_objects(program.region)


def promote_objects(region: Region) -> bool:
    """Returns whether any object was promoted."""
    slices: dict[Instr, _Slice] = {}
    for symbol, offsets in _promotable_objects(region).items():
        slices.update(_assign_variables(symbol, offsets))
    if not slices:
        return False

    def use_variable(builder: Builder, access: Instr) -> Replacement:
        if access not in slices:
            return None
        variable, pieces, position = slices[access]
        parts = Term(builder, builder.get(variable)).split(pieces)
        if access.op is ops.LOAD:
            return parts[position].bitcast(access.type)
        parts[position] = Term(builder, access.args[1])
        builder.set(variable, join(parts).value)
        return ()

    lower(region, ops.ACCESSES, use_variable)
    promote(region)
    return True


def _promotable_objects(region: Region) -> dict[Symbol, dict[Instr, int]]:
    """Returns the objects that need no real address, each with the offsets of its accesses."""
    addresses: dict[Value, _Address] = {}
    offsets: dict[Symbol, dict[Instr, int]] = defaultdict(dict)
    other_uses: list[Value] = []
    for instr in region.walk():
        base = addresses.get(instr.args[0]) if instr.args else None
        if instr.op is ops.ADDRESS and instr.attr.space is Space.PRIVATE:
            addresses[instr] = _Address(instr.attr, 0)
        elif base and instr.op is ops.ADD and isinstance(instr.args[1], Const):
            addresses[instr] = _Address(base.symbol, (base.offset + instr.args[1].bits) & I32.mask)
        elif base and instr.op in (ops.LOAD, ops.STORE) and _is_valid(instr, base):
            offsets[base.symbol][instr] = base.offset
            other_uses += instr.args[1:]
        else:
            other_uses += instr.uses()
    escaped = {addresses[value].symbol for value in other_uses if value in addresses}
    return {symbol: accesses for symbol, accesses in offsets.items() if symbol not in escaped}


def _is_valid(access: Instr, address: _Address) -> bool:
    """An access that is misaligned or out of bounds stays in memory, where the checker can report it."""
    size = accessed_type(access).size
    is_inside = address.offset + size <= address.symbol.size
    return access.attr.space is Space.PRIVATE and address.offset % size == 0 and is_inside


def _assign_variables(symbol: Symbol, offsets: dict[Instr, int]) -> dict[Instr, _Slice]:
    slices = {}
    start = end = 0
    # At each offset, the widest access comes first.
    for access in sorted(offsets, key=lambda access: (offsets[access], -accessed_type(access).size)):
        offset = offsets[access]
        size = accessed_type(access).size
        if offset >= end:
            start = offset
            end = offset + size
            variable = Variable(f"{symbol.name}.{offset}", integer(8 * size))
        slices[access] = _Slice(variable, pieces=(end - start) // size, position=(offset - start) // size)
    return slices
