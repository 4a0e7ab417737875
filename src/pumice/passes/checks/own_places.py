"""Describes the addresses of the arrays in which each thread may have places of its own, as in `out[y * n + x]`.

Most results are written that way, and cannot race. Whether they are depends on the arguments and on the grid, so this
only finds the formula, and `runtime.cpu.watching` decides at each launch. Arithmetic is taken not to wrap.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.launch_plan import Formula, Input, Placement
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.types import Int, Space, signed
from pumice.passes.analysis.loops import Inductions
from pumice.passes.analysis.provenance import Provenance

_RESIZES = (ops.SEXT, ops.ZEXT, ops.TRUNC)
_MOST_TERMS = 16


class _Index(NamedTuple):
    """A number that differs between threads, and counts from 0 up to its extent.

    One with no extent is *free*: it stands for a loop's trips or a branch's choice, and may be any number.
    """

    owner: object
    extent: Input | int | None = None


# A term is an index, or None, times some inputs. A polynomial has each term's factor.
_Polynomial = dict[tuple[_Index | None, tuple[Input, ...]], int]


def find_placements(program: Program) -> list[Placement]:
    region = program.region
    provenance = Provenance(region)
    by_pointer: defaultdict[int, list[Instr]] = defaultdict(list)
    for instr in region.walk():
        if instr.op in ops.ACCESSES and instr.attr.space is Space.GLOBAL:
            for origin in provenance.of(instr.args[0]):
                if isinstance(origin, int):
                    by_pointer[origin].append(instr)
    expander = _Expander(program)
    written = {pointer: each for pointer, each in by_pointer.items() if any(one.op is not ops.LOAD for one in each)}
    placements = (expander.placement(pointer, accesses) for pointer, accesses in written.items())
    return [placement for placement in placements if placement]


def _formula(polynomial: _Polynomial, index: _Index | None) -> Formula:
    return sorted((factor, inputs) for (its_index, inputs), factor in polynomial.items() if its_index == index)


def _extent(index: _Index) -> Formula:
    assert index.extent
    return [(1, (index.extent,))] if isinstance(index.extent, Input) else [(index.extent, ())]


def _distinct(formulas: Iterable[Formula]) -> list[Formula]:
    return [list(formula) for formula in sorted(set(map(tuple, formulas)))]


def _sum(first: _Polynomial, second: _Polynomial, sign: int = 1) -> _Polynomial:
    total = {term: first.get(term, 0) + sign * second.get(term, 0) for term in first | second}
    return {term: factor for term, factor in total.items() if factor}


def _product(first: _Polynomial, second: _Polynomial) -> _Polynomial | None:
    total: _Polynomial = {}
    for (index, inputs), factor in first.items():
        for (other_index, other_inputs), other_factor in second.items():
            if index and other_index:
                return None
            total = _sum(total, {(index or other_index, tuple(sorted(inputs + other_inputs))): factor * other_factor})
    return total


def _number(number: int) -> _Polynomial:
    return {(None, ()): number} if number else {}


class _Expander:
    """`polynomials` has the integers that follow from the inputs, with no index multiplied by another."""

    def __init__(self, program: Program) -> None:
        assert program.target.block
        self.block = program.target.block
        self.indices = {
            **{(ops.THREAD_ID, axis): _Index((ops.THREAD_ID, axis), size) for axis, size in enumerate(self.block)},
            **{(ops.BLOCK_ID, axis): _Index((ops.BLOCK_ID, axis), Input(axis, 0)) for axis in range(3)},
        }
        self.polynomials: dict[Value, _Polynomial] = {}
        self.visit(program.region)

    def visit(self, region: Region) -> None:
        for instr in region.body:
            if instr.op is ops.LOOP:
                self.expand_counters(instr)
            for nested in instr.regions:
                self.visit(nested)
            if instr.op is ops.LOOP:
                for result, exit_value in zip(instr.results, instr.regions[0].exits, strict=True):
                    self.record(result, self.of(exit_value))
            elif instr.op is ops.IF:
                for result, first, second in zip(instr.results, *(arm.yields for arm in instr.regions), strict=True):
                    self.record(result, self.either(instr, first, second))
            elif isinstance(instr.type, Int):
                self.record(instr, self.expand(instr))

    def record(self, value: Value, polynomial: _Polynomial | None) -> None:
        if polynomial is not None and len(polynomial) <= _MOST_TERMS:
            self.polynomials[value] = polynomial

    def either(self, branch: Instr, first: Value, second: Value) -> _Polynomial | None:
        """nvcc unrolls a loop, and the loop for the remaining trips starts where that one ends or would have begun."""
        one, other = self.of(first), self.of(second)
        if one is None or other is None:
            return None
        difference = _sum(other, one, -1)
        if any(index and index.extent for index, _ in difference):
            return None
        return _sum(one, {(_Index((branch, index)), inputs): factor for (index, inputs), factor in difference.items()})

    def of(self, value: Value) -> _Polynomial | None:
        if isinstance(value, Const) and isinstance(value.type, Int):
            return _number(signed(value.bits, value.type.bits))
        return self.polynomials.get(value)

    def expand(self, instr: Instr) -> _Polynomial | None:
        op = instr.op
        if op in (ops.THREAD_ID, ops.BLOCK_ID):
            return {(self.indices[op, instr.attr], ()): 1}
        if op in (ops.ARGUMENT, ops.GRID_SIZE):
            return {(None, (Input(instr.attr, instr.type.size if op is ops.ARGUMENT else 0),)): 1}
        operands = [polynomial for polynomial in map(self.of, instr.args) if polynomial is not None]
        if len(operands) < len(instr.args):
            return None
        if op in _RESIZES:
            return operands[0]
        if op in (ops.ADD, ops.SUB):
            return _sum(operands[0], operands[1], 1 if op is ops.ADD else -1)
        if op is ops.SHL and isinstance(instr.args[1], Const):
            return _product(operands[0], _number(1 << instr.args[1].bits % instr.type.bits))
        return _product(*operands) if op is ops.MUL else None

    def expand_counters(self, loop: Instr) -> None:
        inductions = Inductions(loop)
        trips: _Polynomial = {(_Index(loop), ()): 1}
        for counter, form in inductions.steps.items():
            start = self.of(inductions.starts[counter])
            if start is None or not all(term in self.polynomials for term in form.terms):
                continue
            step = _number(form.constant)
            for term, factor in form.terms.items():
                step = _sum(step, self.polynomials[term], factor)
            movement = _product(step, trips)
            if movement is not None:
                self.polynomials[counter] = _sum(start, movement)

    def placement(self, pointer: int, accesses: list[Instr]) -> Placement | None:
        """All the accesses must move alike with the thread and the block. They may differ in their starts and steps."""
        addresses = [self.polynomials.get(access.args[0], {}) for access in accesses]
        indices = list(self.indices.values())
        strides = [[_formula(address, index) for index in indices] for address in addresses]
        if not all(addresses) or any(others != strides[0] for others in strides):
            return None
        starts = _distinct(_formula(address, None) for address in addresses)
        steps = _distinct(
            _formula(address, index) for address in addresses for index, _ in address if index and not index.extent
        )
        size = max(accessed_type(access).size for access in accesses)
        return Placement(pointer, size, starts, strides[0], [_extent(index) for index in indices], steps)
