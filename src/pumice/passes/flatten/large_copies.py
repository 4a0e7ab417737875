"""Turns copies of large composites into loops, so that they never become so many scalars."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from pumice.ir import ops
from pumice.ir.attributes import PLAIN, Manner
from pumice.ir.builder import Builder
from pumice.ir.nodes import Const, Instr, Region, Undef, Value, const, from_bits
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.shader import Aggregate, Root, path
from pumice.ir.terms import Term, constant, iterate
from pumice.ir.types import I32, LARGEST_IN_REGISTERS, VOID, Array, Extent, Space, Struct, Type, pointer, scalar_count

_Source = Callable[[list[Value], Type], Value]  # gives the part at these indices


def _is_large(type: Type) -> bool:
    return isinstance(type, Array | Struct) and (scalar_count(type) > LARGEST_IN_REGISTERS or _is_open(type))


def _is_open(type: Type) -> bool:
    return isinstance(type, Array) and isinstance(type.length, Extent)


def loop_large_copies(region: Region) -> None:
    """What is read long before it is written goes by way of a private copy."""
    writes = [i for i in region.walk() if i.op is ops.WRITE and _is_large(i.args[1].type)]
    uses = Counter(arg for instr in region.walk() for arg in instr.args) if writes else Counter()
    reads = {value for instr in writes if isinstance(value := instr.args[1], Instr) and value.op is ops.READ}
    direct = {read for read, write in _neighbours(region) if uses[read] == 1 and write.args[1] is read}
    held: dict[Value, tuple[Value, Manner]] = {}
    originals = {*writes}

    def expand(builder: Builder, instr: Instr) -> Replacement:
        if instr in reads and instr not in held:
            held[instr] = instr.args[0], instr.attr
            if instr not in direct:
                copy = builder.emit(ops.LOCAL, attr="copy", type=pointer(instr.type, Space.PRIVATE))
                _copy(builder, copy, PLAIN, instr.type, [], _reader(builder, *held[instr]))
                whole = builder.emit(ops.READ, copy, attr=PLAIN, type=instr.type)
                held[whole] = copy, PLAIN
                return whole
        if instr not in originals:
            return None
        target, value = instr.args
        if isinstance(value, Aggregate):
            table = Root("table", value.type, Space.PRIVATE)
            table.initializer, held[value] = value, (table, PLAIN)
        if isinstance(value, Const):
            _copy(builder, target, instr.attr, value.type, [], lambda _, type: from_bits(type, 0))
        elif value in held:
            _copy(builder, target, instr.attr, value.type, [], _reader(builder, *held[value]))
        return () if value in held or isinstance(value, Const | Undef) else None

    if writes:
        lower(region, (ops.READ, ops.WRITE), expand)


def _neighbours(region: Region) -> list[tuple[Instr, Instr]]:
    """The reads that a write follows, with no other effect between them."""
    pairs = []
    for body in [region.body, *(nested.body for instr in region.walk() for nested in instr.regions)]:
        effects = [instr for instr in body if not instr.op.pure]
        pairs += [(a, b) for a, b in pairwise(effects) if (a.op, b.op) == (ops.READ, ops.WRITE)]
    return pairs


def _reader(builder: Builder, source: Value, manner: Manner) -> _Source:
    return lambda indices, type: builder.emit(ops.READ, path(builder, source, indices), attr=manner, type=type)


def _copy(builder: Builder, target: Value, manner: Manner, type: Type, indices: list[Value], source: _Source) -> None:
    if not _is_large(type):
        builder.emit(ops.WRITE, path(builder, target, indices), source(indices, type), attr=manner, type=VOID)
    elif isinstance(type, Struct):
        for at, member in enumerate(type.members):
            _copy(builder, target, manner, member.type, [*indices, const(I32, at)], source)
    elif isinstance(type, Array):
        length = type.length
        end = Term(builder, length.value).resize(I32).bitcast(I32) if isinstance(length, Extent) else length

        def step(at: Term) -> list[Term]:
            _copy(builder, target, manner, type.element, [*indices, at.value], source)
            return [at + 1 < end, at + 1]

        iterate([constant(builder, I32, 0)], step)
