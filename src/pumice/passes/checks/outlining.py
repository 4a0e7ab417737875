"""Moves checks into routines, so that each kind of check is compiled once.

The checks of one access are some forty instructions, which widening triples. Left in place, those of a kernel with
hundreds of accesses take most of a minute to compile. But they have few shapes, and differ only in their operands and
in constants, such as the numbers of their sites. Those become the arguments of a call:

    %taint: i64 = if true { (the checks of %a at site 7) }     =>     %taint: i64 = routine[0] i64 7, %a

A routine cannot see how the lanes' addresses are related, so it gathers and scatters. That is up to seven times
slower. So a small kernel keeps the checks of ordinary accesses in place, and a large one is compiled again that way
once it is hot.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.nodes import TRUE, Function, Instr, Region, Static, Value, undef
from pumice.ir.program import Program, Routine
from pumice.ir.rewrite import Replacement, copy_region, lower_once
from pumice.ir.terms import Term
from pumice.ir.types import BOOL, VOID

# With more accesses than this, a kernel takes about a second to compile with its checks in place.
MOST_ACCESSES_IN_PLACE = 64


class Outliner:
    """`apart` marks each stretch of checks, and `finish` replaces those with calls."""

    def __init__(self, program: Program) -> None:
        self.program = program
        accesses = sum(instr.op in ops.ACCESSES for instr in program.region.walk())
        self.is_wanted = accesses > MOST_ACCESSES_IN_PLACE and not program.target.is_hot
        program.plan.is_hasty = self.is_wanted
        self.stretches: set[Instr] = set()
        self.is_inside = False

    def apart(self, builder: Builder, build: Callable[[], Term | None], is_rare: bool = False) -> Term | None:
        """Builds a stretch of checks. It uses no variable, and only the term that it returns is used after it."""
        if self.is_inside or not (self.is_wanted or is_rare):
            return build()
        self.is_inside = True
        with builder.inside(Region()) as body:
            result = build()
        self.is_inside = False
        if result is not None and result.known is None:
            body.yields = [result.value]
        # Until `finish`, the stretch is a branch that is always taken.
        otherwise = Region(yields=[undef(value.type) for value in body.yields])
        stretch = builder.construct(ops.IF, [TRUE], [body, otherwise], [value.type for value in body.yields])
        self.stretches.add(stretch)
        return Term(builder, stretch.results[0]) if stretch.results else result

    def finish(self) -> None:
        groups: defaultdict[Hashable, list[_Use]] = defaultdict(list)
        for site in self.sites(self.program.region):
            body = site.regions[0] if site.regions else _holding(site)
            shape, operands = _shape_of(body)
            groups[shape].append(_Use(site, body, operands))
        calls = {site: call for uses in groups.values() for site, call in self.make_routine(uses).items()}

        def replace(builder: Builder, instr: Instr) -> Replacement:
            call = calls.get(instr)
            if call is None:
                return None
            builder.body.append(call)
            return () if call.type is VOID else call

        lower_once(self.program.region, {ops.IF, ops.VERIFY}, replace)

    def sites(self, region: Region) -> list[Instr]:
        """Returns the stretches, and in a large kernel each `verify` that stands outside them."""
        found = []
        for instr in region.body:
            if instr in self.stretches or (self.is_wanted and instr.op is ops.VERIFY):
                found.append(instr)
            else:
                found += [site for nested in instr.regions for site in self.sites(nested)]
        return found

    def make_routine(self, uses: Sequence[_Use]) -> dict[Instr, Instr]:
        """Makes a routine of stretches that have one shape, and returns the call that stands for each."""
        columns = list(zip(*(use.operands for use in uses), strict=True))
        is_constant = [isinstance(column[0], Static) for column in columns]
        scalars = [place for place, column in enumerate(columns) if is_constant[place] and len(set(column)) > 1]
        varying = [place for place in range(len(columns)) if not is_constant[place]]
        first = uses[0]
        scalar_types = [first.operands[place].type for place in scalars]
        varying_types = [BOOL, *(first.operands[place].type for place in varying)]

        region = Region()
        builder = Builder(region)
        scalar_values = [builder.emit(ops.ROUTINE_SCALAR, attr=n, type=type) for n, type in enumerate(scalar_types)]
        is_active, *varying_values = [
            builder.emit(ops.ROUTINE_LANES, attr=number, type=type)
            for number, type in enumerate(varying_types, len(scalars))
        ]
        operands = list(first.operands)
        for place, value in zip([*scalars, *varying], [*scalar_values, *varying_values], strict=True):
            operands[place] = value
        body = _with_operands(first.body, operands)

        def run() -> list[Value]:
            builder.body += body.body
            return body.yields

        for result in builder.if_(is_active, run):
            builder.emit(ops.ROUTINE_RESULT, result)

        kernel = self.program
        number = len(kernel.routines)
        program = Program(Function(f"routine{number}", region), kernel.signature, kernel.form)
        program.target = kernel.target
        program.plan = kernel.plan
        kernel.routines.append(Routine(program, scalar_types, varying_types))
        type = body.yields[0].type if body.yields else VOID
        return {
            use.site: Instr(
                ops.ROUTINE, type, [use.operands[n] for n in (*scalars, *varying)], number, use.site.location
            )
            for use in uses
        }


class _Use(NamedTuple):
    site: Instr
    body: Region
    operands: list[Value]


def _holding(instr: Instr) -> Region:
    region = Region()
    region.body = [instr]
    return region


def _operand_lists(region: Region) -> list[list[Value]]:
    """Returns every list of the values that a region uses, at any depth, in the order of the text."""
    lists = [region.yields]
    for instr in region.walk():
        lists.append(instr.args)
        lists += [nested.yields for nested in instr.regions]
    return lists


def _shape_of(region: Region) -> tuple[Hashable, list[Value]]:
    """Returns all that a region is apart from its operands, and those operands.

    The operands are each use of a constant, and the first use of each value from outside.
    """
    numbers: dict[Value, int] = {}
    shape: list[Hashable] = []
    for instr in region.walk():
        shape.append((instr.op, instr.type, instr.attr, *(len(nested.body) for nested in instr.regions)))
        for value in instr.definitions():
            numbers[value] = len(numbers)
    operands = []
    for values in _operand_lists(region):
        shape.append(len(values))
        for value in values:
            if value not in numbers:
                operands.append(value)
                shape.append(value.type)
                if not isinstance(value, Static):
                    numbers[value] = len(numbers)
            shape.append(numbers.get(value))
    return tuple(shape), operands


def _with_operands(region: Region, operands: Sequence[Value]) -> Region:
    """Returns a copy of a region, with these in place of the operands that `_shape_of` lists."""
    mapping: dict[Value, Value] = {}
    copy = copy_region(region, mapping)
    replacements = {value: value for value in mapping.values()}
    remaining = iter(operands)
    for values in _operand_lists(copy):
        for place, value in enumerate(values):
            if isinstance(value, Static):
                values[place] = next(remaining)
                continue
            if value not in replacements:
                replacements[value] = next(remaining)
            values[place] = replacements[value]
    return copy
