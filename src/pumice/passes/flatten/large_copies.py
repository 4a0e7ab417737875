"""Turns copies of large composites into loops, before `flatten` would make thousands of scalars of them.

    %all = read %source                loop i32 0 (%i: i32) {
    write %target, %all          =>      %x = read (path %source, %i)
                                         write (path %target, %i), %x
                                       }

If anything but that write could see a difference, the value is first saved in a private object where it was read.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import PLAIN, Manner
from pumice.ir.builder import Builder
from pumice.ir.matching import is_op
from pumice.ir.nodes import Const, Instr, Region, Undef, Value, const, from_bits
from pumice.ir.rewrite import Replacement, lower_once
from pumice.ir.shader import Aggregate, Root, path
from pumice.ir.terms import Term, constant, iterate
from pumice.ir.types import I32, LARGEST_IN_REGISTERS, Array, Extent, Space, Struct, Type, pointer, scalar_count

# This builds the part of a value that some indices reach, given that part's type.
_PartGetter = Callable[[Builder, list[Value], Type], Value]


class _Memory(NamedTuple):
    pointer: Value
    manner: Manner

    def read(self, builder: Builder, indices: list[Value], type: Type) -> Value:
        return builder.emit(ops.READ, path(builder, self.pointer, indices), attr=self.manner, type=type)

    def write(self, builder: Builder, indices: list[Value], get_part: _PartGetter, type: Type) -> None:
        target = path(builder, self.pointer, indices)
        builder.emit(ops.WRITE, target, get_part(builder, indices, type), attr=self.manner)


def loop_large_copies(region: Region) -> None:
    written = {instr.args[1] for instr in region.walk() if instr.op is ops.WRITE and _is_large(instr.args[1].type)}
    if not written:
        return
    copied_reads = {value for value in written if is_op(value, ops.READ)}
    direct_reads = _reads_written_at_once(region)
    # This says where each large value can be found in memory at the time of its writes.
    locations: dict[Value, _Memory] = {}

    def note_read(builder: Builder, read: Instr) -> Replacement:
        source = _Memory(read.args[0], read.attr)
        if read in direct_reads:
            locations[read] = source
            return None
        saved = _Memory(builder.emit(ops.LOCAL, attr="copy", type=pointer(read.type, Space.PRIVATE)), PLAIN)
        _copy(builder, saved, source.read, read.type, [])
        # The value may have other uses than writes. If it has none, this read is dead.
        whole = saved.read(builder, [], read.type)
        locations[whole] = saved
        return whole

    def expand(builder: Builder, instr: Instr) -> Replacement:
        if instr.op is ops.READ:
            return note_read(builder, instr) if instr in copied_reads else None
        target, value = instr.args
        if not _is_large(value.type):
            return None
        if isinstance(value, Undef):
            return ()
        get_part = _part_getter(value, locations)
        if get_part is None:
            return None
        _copy(builder, _Memory(target, instr.attr), get_part, value.type, [])
        return ()

    lower_once(region, (ops.READ, ops.WRITE), expand)


def _is_large(type: Type) -> bool:
    # Specialisation may make an array as long as it likes.
    if isinstance(type, Array) and isinstance(type.length, Extent):
        return True
    return isinstance(type, Array | Struct) and scalar_count(type) > LARGEST_IN_REGISTERS


def _reads_written_at_once(region: Region) -> set[Instr]:
    """Returns the reads whose only use is a write that follows them with no other effect in between."""
    instrs = region.walk()
    use_counts = Counter(arg for instr in instrs for arg in instr.args)
    found = set()
    for inner in [region, *(nested for instr in instrs for nested in instr.regions)]:
        effects = [instr for instr in inner.body if not instr.op.pure]
        for read, write in pairwise(effects):
            if read.op is ops.READ and write.op is ops.WRITE and write.args[1] is read and use_counts[read] == 1:
                found.add(read)
    return found


def _part_getter(value: Value, locations: dict[Value, _Memory]) -> _PartGetter | None:
    """Returns None for a value that was put together from scalars, and so has no place to be copied from."""
    if isinstance(value, Const):
        return lambda builder, indices, type: from_bits(type, 0)
    if isinstance(value, Aggregate):
        table = Root("table", value.type, Space.PRIVATE)
        table.initializer = value
        return _Memory(table, PLAIN).read
    return locations[value].read if value in locations else None


def _copy(builder: Builder, target: _Memory, get_part: _PartGetter, type: Type, indices: list[Value]) -> None:
    """Builds the copy of the part that `indices` reach, which has this type."""
    if not _is_large(type):
        target.write(builder, indices, get_part, type)
        return
    if isinstance(type, Struct):
        for index, member in enumerate(type.members):
            _copy(builder, target, get_part, member.type, [*indices, const(I32, index)])
        return
    assert isinstance(type, Array)
    length = type.length
    end = Term(builder, length.value).resize(I32).bitcast(I32) if isinstance(length, Extent) else length

    def copy_element(index: Term) -> list[Term]:
        _copy(builder, target, get_part, type.element, [*indices, index.value])
        following = index + 1
        return [following < end, following]

    iterate([constant(builder, I32, 0)], copy_element)
