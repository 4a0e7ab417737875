"""Restates copies that go a part at a time as whole copies, which `forward_copies` can then remove.

Slang gives a struct one type for each layout, and converts between them member by member and element by element.
`join_copy_loops` handles the arrays:

    loop i32 0 (%i: i32) {
      %x = read (path %source, %i)                 %all = read %source
      write (path %local, %i), %x            =>    write %local, %all
    }

`split_assembled_structs` handles the structs around them, so that each array is an object of its own:

    %both = construct %count, %items               write %first_local, %count
    write %local, %both                      =>    write %second_local, %items
"""

from __future__ import annotations

from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import PLAIN
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import is_op
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.shader import chain, path, pointer_type, reached
from pumice.ir.types import Array, Extent, Space, Struct, Type, parts_of, pointer
from pumice.passes import compiler_pass
from pumice.passes.analysis.loops import Inductions, trip_count
from pumice.passes.optimize.dead_code import remove_dead_code
from pumice.passes.shader.objects import TYPED_ACCESSES, ObjectUses


class _ArrayCopy(NamedTuple):
    """A copy to a local array, from the array that `source_indices` reach in the object `source`."""

    local: Value
    source: Value
    source_indices: list[Value]


@compiler_pass(takes=Form.SHADER)
def join_copy_loops(program: Program) -> bool:
    copies = {instr: _as_array_copy(instr) for instr in program.region.walk() if instr.op is ops.LOOP}
    if not any(copies.values()):
        return False

    def copy_at_once(builder: Builder, loop: Instr) -> Replacement:
        copy = copies[loop]
        if copy is None:
            return None
        source = path(builder, copy.source, copy.source_indices)
        whole = builder.emit(ops.READ, source, attr=PLAIN, type=pointer_type(copy.local).pointee)
        builder.emit(ops.WRITE, copy.local, whole, attr=PLAIN)
        return ()

    lower(program.region, {ops.LOOP}, copy_at_once)
    return True


def _as_array_copy(loop: Instr) -> _ArrayCopy | None:
    """Recognises a loop that does nothing but copy each element of an array to the same index of a local array."""
    (body,) = loop.regions
    effects = [instr for instr in body.body if not instr.op.pure]
    if loop.results or len(body.params) != 1 or [instr.op for instr in effects] != [ops.READ, ops.WRITE]:
        return None
    read, write = effects
    if write.args[1] is not read or read.attr != PLAIN:
        return None

    (counter,) = body.params
    local, local_indices = chain(write.args[0])
    source, read_indices = chain(read.args[0])
    if not is_op(local, ops.LOCAL) or local_indices != [counter] or read_indices[-1:] != [counter]:
        return None
    source_indices = read_indices[:-1]
    inductions = Inductions(loop)
    if source is local or not inductions.inside.isdisjoint([source, *source_indices]):
        return None

    start = inductions.starts[counter]
    if not isinstance(start, Const) or start.bits != 0 or inductions.constant_step(counter) != 1:
        return None
    length = _fixed_length(pointer_type(local).pointee)
    if not length or length != _fixed_length(reached(pointer_type(source).pointee, source_indices)):
        return None
    return _ArrayCopy(local, source, source_indices) if trip_count(loop, length) == length else None


def _fixed_length(type: Type) -> int | None:
    return type.length if isinstance(type, Array) and not isinstance(type.length, Extent) else None


@compiler_pass(takes=Form.SHADER)
def split_assembled_structs(program: Program) -> bool:
    region = program.region
    chosen = {instr.args[0] for instr in region.walk() if _assembles_local_struct(instr)}
    if chosen:
        chosen -= ObjectUses(region).escaped
    if not chosen:
        return False
    members: dict[Value, list[Value]] = {}

    def split(builder: Builder, instr: Instr) -> Replacement:
        if instr.op is not ops.LOCAL:
            local, indices = chain(instr.args[0])
            return _access_members(builder, instr, members[local], indices) if local in members else None
        if instr not in chosen:
            return None
        types = [pointer(member, Space.PRIVATE) for member in parts_of(pointer_type(instr).pointee)]
        members[instr] = [builder.emit(ops.LOCAL, attr=instr.attr, type=type) for type in types]
        # The old local leaves the code, but the paths into it still name it, and so find its members.
        return instr

    lower(region, {ops.LOCAL, *TYPED_ACCESSES}, split)
    # Those paths are unused by now, and must go too.
    remove_dead_code(region)
    return True


def _assembles_local_struct(instr: Instr) -> bool:
    if instr.op is not ops.WRITE:
        return False
    target, value = instr.args
    return is_op(target, ops.LOCAL) and is_op(value, ops.CONSTRUCT) and isinstance(value.type, Struct)


def _access_members(builder: Builder, access: Instr, members: list[Value], indices: list[Value]) -> Replacement:
    """Builds a read or a write of a split struct, given the pointers to its members' own objects."""
    if indices:
        member_index, *rest = indices
        assert isinstance(member_index, Const)
        result = builder.like(access, path(builder, members[member_index.bits], rest), *access.args[1:])
        return result if access.op is ops.READ else ()
    if access.op is ops.READ:
        values = [
            builder.emit(ops.READ, member, attr=access.attr, type=pointer_type(member).pointee) for member in members
        ]
        return builder.emit(ops.CONSTRUCT, *values, type=access.type)
    for index, member in enumerate(members):
        value = builder.emit(ops.EXTRACT, access.args[1], attr=index, type=pointer_type(member).pointee)
        builder.emit(ops.WRITE, member, value, attr=access.attr)
    return ()
