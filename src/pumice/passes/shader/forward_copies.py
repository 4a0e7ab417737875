"""Sends the accesses of a private copy to its original, wherever the shader could not tell the difference.

After inlining, a composite parameter or result is a private object that holds a copy of another object:

    %copy = local[big]
    %value = read %source
    write %copy, %value
    %p = path %copy, %i          =>    %p = path %source, %i
    %x = read %p                       %x = read %p

Four kinds of private object are removed:

- One that is never read.
- A copy of a constant that is never changed. All such copies share one table.
- A copy that is never changed, if its original does not change before the copy's last read.
- A copy that is changed and then copied back, as for `inout`, if nothing else touches the original meanwhile.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import PLAIN, Manner
from pumice.ir.builder import Builder
from pumice.ir.constants import CONSTANTS
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.shader import READ_ONLY, Root, chain, path, pointer_type
from pumice.ir.types import Space
from pumice.passes import compiler_pass
from pumice.passes.analysis.clobbers import Clobbers
from pumice.passes.optimize.dead_code import remove_dead_code
from pumice.passes.shader.objects import (
    TYPED_ACCESSES,
    ObjectUses,
    initializer_of,
    is_plain_read,
    is_private,
    object_of,
)

# A copy of a copy takes another round. The limit bounds the compile time, and any copies that are left are harmless.
_MOST_ROUNDS = 32
# Objects that are not private may alias each other, so they all count as one memory.
_VISIBLE_MEMORY = "visible"


class _Original(NamedTuple):
    """What stands in for a copy."""

    pointer: Value
    manner: Manner
    # These are the writes that made the copy, and that copied it back.
    needless_writes: list[Instr]
    gains_writes: bool = False


@compiler_pass(takes=Form.SHADER)
def forward_copies(program: Program) -> None:
    tables: dict[Value, Root] = {}
    for _ in range(_MOST_ROUNDS):
        this_round = _Round(program.region, tables)
        if not this_round.needless_writes:
            return
        this_round.apply()
        remove_dead_code(program.region)


def _memory_of(start: Value) -> Hashable:
    return start if is_private(start) else _VISIBLE_MEMORY


def _memories_written(instr: Instr) -> list[Hashable]:
    if instr.op is ops.WRITE:
        return [_memory_of(object_of(instr.args[0]))]
    # These include the atomic operations, and the barriers that bring in other threads' writes.
    return [_VISIBLE_MEMORY] if instr.op is ops.NATIVE_EFFECT else []


class _Round:
    """Finds copies that can all be forwarded on the strength of one analysis."""

    def __init__(self, region: Region, tables: dict[Value, Root]) -> None:
        self.region = region
        self.tables = tables
        self.uses = ObjectUses(region)
        self.clobbers = Clobbers(region, _memories_written)
        self.originals: dict[Value, _Original] = {}
        self.needless_writes: set[Instr] = set()
        # Forwarding outdates the analysis of these objects. The first gain reads, and the second gain or lose writes.
        self.newly_read: set[Value] = set()
        self.rewritten: set[Value] = set()

        for copy, accesses in list(self.uses.accesses.items()):
            if not self.uses.is_tracked(copy) or initializer_of(copy):
                continue
            if all(access.op is ops.WRITE for access in accesses):
                self.needless_writes.update(accesses)
            elif original := self.find_original(copy, accesses):
                self.accept_unless_outdated(copy, original)

    def accept_unless_outdated(self, copy: Value, original: _Original) -> None:
        source = object_of(original.pointer)
        rewritten = {copy, source} if original.gains_writes else {copy}
        if self.rewritten & {copy, source} or self.newly_read & rewritten:
            return
        self.newly_read.add(source)
        self.rewritten |= rewritten
        self.originals[copy] = original
        self.needless_writes.update(original.needless_writes)

    def find_original(self, copy: Value, accesses: list[Instr]) -> _Original | None:
        first, *later = accesses
        if first.op is not ops.WRITE or first.args[0] is not copy:
            return None
        value = first.args[1]
        is_only_read = all(access.op is ops.READ for access in later)
        if is_only_read and isinstance(value, CONSTANTS):
            return _Original(self.table_of(value), PLAIN, [first])
        if not is_plain_read(value) or not self.clobbers.dominates(first, later[-1]):
            return None
        (source_pointer,) = value.args
        if is_only_read:
            return None if self.may_change(value, later) else _Original(source_pointer, value.attr, [first])
        copy_back = self.find_copy_back(value, first, later[-1])
        return _Original(source_pointer, PLAIN, [first, copy_back], gains_writes=True) if copy_back else None

    def table_of(self, value: Value) -> Root:
        if value not in self.tables:
            self.tables[value] = Root("table", value.type, Space.PRIVATE)
            self.tables[value].initializer = value
        return self.tables[value]

    def may_change(self, read: Instr, uses: list[Instr]) -> bool:
        """Returns whether the memory that was read may hold something else at one of the uses."""
        source = object_of(read.args[0])
        if pointer_type(source).space in READ_ONLY:
            return False
        if is_private(source) and source in self.uses.escaped:
            return True
        return self.clobbers.is_written_between(_memory_of(source), [read], uses)

    def find_copy_back(self, read: Instr, copy_in: Instr, last_access: Instr) -> Instr | None:
        """Returns the original's next access after `read`, if that writes the copy's final value to the same place."""
        source = object_of(read.args[0])
        copy = copy_in.args[0]
        if not self.uses.is_tracked(source) or last_access.args[0] is not copy:
            return None
        positions = self.clobbers.positions
        following = next((other for other in self.uses.accesses[source] if positions[other] > positions[read]), None)
        if following is None or following.op is not ops.WRITE:
            return None
        target, value = following.args
        if value is not last_access or chain(target) != chain(read.args[0]):
            return None
        # In one region, the copy back runs exactly when the copy in has run.
        regions = {self.clobbers.regions[instr] for instr in (read, copy_in, following)}
        return following if len(regions) == 1 else None

    def apply(self) -> None:
        def redirect(builder: Builder, access: Instr) -> Replacement:
            if access in self.needless_writes:
                return ()
            copy, indices = chain(access.args[0])
            if copy not in self.originals:
                return None
            original = self.originals[copy]
            pointer = path(builder, original.pointer, indices)
            result = builder.emit(access.op, pointer, *access.args[1:], attr=original.manner, type=access.type)
            return result if access.op is ops.READ else ()

        lower(self.region, TYPED_ACCESSES, redirect)
