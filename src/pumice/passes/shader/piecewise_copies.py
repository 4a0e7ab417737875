"""Restates copies that go a part at a time, as Slang's between layouts do, so that `composites` can drop them."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import PLAIN
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import match
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.shader import chain, path, pointer_type, reached
from pumice.ir.types import Array, Pointer, Space, Struct, parts_of, pointer
from pumice.passes import compiler_pass
from pumice.passes.analysis.loops import trip_count
from pumice.passes.optimize.dead_code import remove_dead_code


@compiler_pass(takes=Form.SHADER)
def join_copy_loops(program: Program) -> bool:
    """A loop that copies each element of an array to a local one becomes one copy. Returns whether any did."""
    region = program.region
    found = {i: pair for i in region.walk() if i.op is ops.LOOP and (pair := _copied(i))}

    def join(builder: Builder, loop: Instr) -> Replacement:
        if loop not in found:
            return None
        target, (root, indices) = found[loop]
        whole = builder.emit(ops.READ, path(builder, root, indices), attr=PLAIN, type=pointer_type(target).pointee)
        builder.emit(ops.WRITE, target, whole, attr=PLAIN)
        return ()

    if found:
        lower(region, {ops.LOOP}, join)
    return bool(found)


def _copied(loop: Instr) -> tuple[Value, tuple[Value, list[Value]]] | None:
    (body,) = loop.regions
    effects = [instr for instr in body.body if not instr.op.pure]
    if loop.results or len(body.params) != 1 or [i.op for i in effects] != [ops.READ, ops.WRITE]:
        return None
    (read, write), (counter,), (start,) = effects, body.params, loop.args
    (target, element), (root, indices) = chain(write.args[0]), chain(read.args[0])
    if write.args[1] is not read or element != [counter] or indices[-1:] != element or read.attr != PLAIN:
        return None
    into, source = pointer_type(target).pointee, reached(pointer_type(root).pointee, indices[:-1])
    if not (match(target, ops.LOCAL) == [] and isinstance(into, Array) and isinstance(source, Array)):
        return None
    step = match(body.nexts[0], ops.ADD)
    counts = step and step[0] is counter and [getattr(value, "bits", None) for value in (start, step[1])] == [0, 1]
    is_fixed = {root, *indices[:-1]}.isdisjoint([counter, target, *body.body])
    is_whole = type(into.length) is int and into.length == source.length == trip_count(loop, into.length)
    return (target, (root, indices[:-1])) if counts and is_fixed and is_whole else None


@compiler_pass(takes=Form.SHADER)
def split_assembled_structs(program: Program) -> bool:
    """A local struct that is given its members at once becomes a local for each. Returns whether any did."""
    region = program.region
    instrs = list(region.walk())
    chosen = {
        instr.args[0]
        for instr in instrs
        if instr.op is ops.WRITE and isinstance(instr.args[1].type, Struct) and match(instr.args[1], ops.CONSTRUCT)
        if match(instr.args[0], ops.LOCAL) == []
    }
    others = (i for i in instrs if i.op not in (ops.PATH, ops.READ, ops.WRITE))
    passed = [value for i in others for value in (*i.args, *(y for nested in i.regions for y in nested.yields))]
    chosen -= {chain(value)[0] for value in passed if isinstance(value.type, Pointer)}
    members: dict[Value, list[Value]] = {}

    def split(builder: Builder, instr: Instr) -> Replacement:
        if instr in chosen:
            types = (pointer(part, Space.PRIVATE) for part in parts_of(pointer_type(instr).pointee))
            members[instr] = [builder.emit(ops.LOCAL, attr=instr.attr, type=type) for type in types]
            return instr
        root, indices = chain(instr.args[0]) if instr.args else (instr, [])
        if root not in members:
            return None
        if indices:
            assert isinstance(indices[0], Const)
            result = builder.like(instr, path(builder, members[root][indices[0].bits], indices[1:]), *instr.args[1:])
            return result if instr.op is ops.READ else ()
        parts = [(at, member, pointer_type(member).pointee) for at, member in enumerate(members[root])]
        if instr.op is ops.READ:
            values = [builder.emit(ops.READ, member, attr=instr.attr, type=type) for _, member, type in parts]
            return builder.emit(ops.CONSTRUCT, *values, type=instr.type)
        for at, member, type in parts:
            builder.emit(
                ops.WRITE, member, builder.emit(ops.EXTRACT, instr.args[1], attr=at, type=type), attr=instr.attr
            )
        return ()

    if chosen:
        lower(region, {ops.LOCAL, ops.READ, ops.WRITE}, split)
        # The paths into the old locals are now unused, and start from nothing.
        remove_dead_code(region)
    return bool(chosen)
