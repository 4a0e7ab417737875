"""Turns private objects that are only accessed at constant offsets into variables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from pumice.ir import ops
from pumice.ir.attributes import Symbol, Variable
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import Term, join
from pumice.ir.types import Space, integer
from pumice.passes import compiler_pass
from pumice.passes.optimize.promote_variables import promote

_Place = tuple[Symbol, int]


@compiler_pass(takes=Form.GENERIC | Form.KERNEL)
def promote_memory(program: Program) -> bool:
    return promote_objects(program.region)


def promote_objects(region: Region) -> bool:
    """Returns whether anything changed."""
    cells: dict[Instr, tuple[Variable, int]] = {}
    for symbol, accesses in _constant_accesses(region):
        # Accesses are aligned to their size, so each lies wholly inside the widest that overlaps it.
        start = end = 0
        for offset, instr in sorted(accesses, key=lambda access: (access[0], -_size(access[1]))):
            if offset >= end:
                start, end = offset, offset + _size(instr)
                variable = Variable(f"{symbol.name}.{offset}", integer(8 * _size(instr)))
            cells[instr] = variable, (offset - start) // _size(instr)

    def use_cell(builder: Builder, instr: Instr) -> Replacement:
        if instr not in cells:
            return None
        variable, index = cells[instr]
        parts = Term(builder, builder.get(variable)).split(variable.type.size // _size(instr))
        if instr.op is ops.LOAD:
            return parts[index].bitcast(instr.type)
        parts[index] = Term(builder, instr.args[1])
        builder.set(variable, join(parts).value)
        return ()

    if cells:
        lower(region, ops.ACCESSES, use_cell)
        promote(region)
    return bool(cells)


def _size(access: Instr) -> int:
    return (access.type if access.op is ops.LOAD else access.args[1].type).size


def _constant_accesses(region: Region) -> Iterator[tuple[Symbol, list[tuple[int, Instr]]]]:
    places: dict[Value, _Place] = {}
    accesses: dict[Symbol, list[tuple[int, Instr]]] = defaultdict(list)
    used: list[Value] = []  # in ways that need a real address
    for instr in region.walk():
        place = places.get(instr.args[0]) if instr.args else None
        if instr.op is ops.ADDRESS and instr.attr.space is Space.PRIVATE:
            places[instr] = instr.attr, 0
        elif place and instr.op is ops.ADD and isinstance(instr.args[1], Const):
            places[instr] = place[0], place[1] + instr.args[1].bits & 0xFFFFFFFF
        elif place and instr.op in (ops.LOAD, ops.STORE) and _fits(instr, place):
            accesses[place[0]].append((place[1], instr))
            used += instr.args[1:]
        else:
            used += instr.args
            used += [value for nested in instr.regions for value in nested.yields]
    escaped = {places[value][0] for value in used if value in places}
    return ((symbol, found) for symbol, found in accesses.items() if symbol not in escaped)


def _fits(access: Instr, place: _Place) -> bool:
    symbol, offset = place
    size = _size(access)
    return access.attr.space is Space.PRIVATE and offset % size == 0 and offset + size <= symbol.size
