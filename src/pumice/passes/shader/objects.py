"""Finds how a shader uses its objects. An object is what a typed pointer starts from: a root, or a `local`."""

from __future__ import annotations

from collections import defaultdict
from typing import TypeGuard

from pumice.ir import ops
from pumice.ir.matching import is_op
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.shader import STORAGE_CLASS, Root, chain, pointer_type
from pumice.ir.types import Array, Handle, Pointer, Space, Struct

TYPED_ACCESSES = frozenset({ops.READ, ops.WRITE})


def object_of(pointer: Value) -> Value:
    start, _ = chain(pointer)
    return start


def initializer_of(start: Value) -> Value | None:
    return start.initializer if isinstance(start, Root) else None


def is_private(start: Value) -> bool:
    """Returns whether an object is one that only the function at hand can reach."""
    is_object = (isinstance(start, Root) and STORAGE_CLASS not in start.decorations) or is_op(start, ops.LOCAL)
    return is_object and pointer_type(start).space is Space.PRIVATE


def is_plain_read(value: Value) -> TypeGuard[Instr]:
    """Returns whether a value is a read of data that may be split, repeated or left out."""
    if not isinstance(value, Instr) or value.op is not ops.READ:
        return False
    return not value.attr.volatile and not isinstance(value.type, Handle)


def has_composites(program: Program) -> bool:
    """Returns whether the passes on copies could find anything to do. Most small shaders can skip them."""
    accesses = (instr for instr in program.region.walk() if instr.op in TYPED_ACCESSES)
    return any(
        isinstance(access.type, Array | Struct) or pointer_type(access.args[0]).space is Space.PRIVATE
        for access in accesses
    )


class ObjectUses:
    def __init__(self, region: Region) -> None:
        # These are each object's reads and writes, in the order of the text.
        self.accesses: dict[Value, list[Instr]] = defaultdict(list)
        # A pointer into each of these objects goes somewhere else, so they may have more accesses than those listed.
        self.escaped: set[Value] = set()
        other_uses = list(region.yields)
        for instr in region.walk():
            if instr.op in TYPED_ACCESSES:
                self.accesses[object_of(instr.args[0])].append(instr)
            elif instr.op is not ops.PATH:
                other_uses += instr.uses()
        self.escaped.update(object_of(value) for value in other_uses if isinstance(value.type, Pointer))

    def is_tracked(self, start: Value) -> bool:
        """Returns whether `accesses` has everything that can read or write an object."""
        return is_private(start) and start not in self.escaped
