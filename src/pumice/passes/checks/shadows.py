"""Keeps a shadow byte for each byte of memory, which says whether it may be used, and whether it has been written.

The shadow of global memory is the upper half of the device's range, and the host keeps it. The shadows of shared and
of private memory follow the memory itself, and each block starts by filling them.
"""

from __future__ import annotations

from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.abi import SPARE_SHADOW_BYTES, USABLE, WRITTEN, LaunchValue
from pumice.ir.attributes import Access
from pumice.ir.builder import Builder
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import TRUE, Instr
from pumice.ir.program import Program
from pumice.ir.target import Target
from pumice.ir.terms import Operand, Term, constant, iterate, launch_value, query
from pumice.ir.types import I32, I64, Space, Type, align_up, integer
from pumice.passes.analysis.linear_forms import LinearForms
from pumice.passes.analysis.ranges import Ranges
from pumice.passes.checks.outlining import Outliner
from pumice.passes.memory.attached_ranges import is_attached

# The shadow of a wider access is read and written in pieces of this many bytes.
WIDEST_SHADOW = 8
_WORD_BYTES = 4
# No member of a struct is aligned to more than this without `alignas`, so padding is never further from a member.
_PADDING_REACH = 16


def in_each_byte(bits: int, size: int) -> int:
    return int.from_bytes(bytes([bits]) * size)


def thread_number(builder: Builder, target: Target) -> Term:
    return query(builder, ops.WARP_ID) * target.lanes + query(builder, ops.LANE_ID)


class Shadow(NamedTuple):
    """The shadow of one access. A wide access has only its first bytes in `bits`."""

    place: Term
    bits: Term
    is_usable: Term


class Shadows:
    """Lays out the shadows, and builds the code that fills them into `prologue`."""

    def __init__(self, program: Program, prologue: Builder) -> None:
        self.plan = plan = program.plan
        self.target = program.target
        self.prologue = prologue
        self.outliner = Outliner(program)
        ranges = Ranges(program.region, LinearForms(program.region), self.target)
        accesses = (instr for instr in program.region.walk() if instr.op in ops.ACCESSES)
        self.ranges = {each: ranges[each.args[0]] for each in accesses if each.attr.space is not Space.GLOBAL}
        # The bytes of shared memory that are laid out, and those of them that this launch has.
        self.shared_room = plan.shared_room(self.target)
        self.static_sizes = {
            Space.SHARED: plan.shared_bytes,
            Space.PRIVATE: plan.private_bytes,
            Space.PARAM: program.signature.declared_bytes,
        }
        self.shared_bytes = self.size_of(prologue, Space.SHARED)
        # The checker's own part of shared memory runs from `shared_room` to `end`.
        self.end = self.shared_room
        # The distance from a byte to its shadow.
        self.distances = {
            Space.SHARED: self.reserve(self.shared_room, self.shared_bytes),
            Space.PRIVATE: plan.private_bytes,
        }
        private_bytes = self.size_of(prologue, Space.PRIVATE)
        self.fill(Space.PRIVATE, private_bytes, private_bytes * 2, 0)
        plan.private_bytes *= 2
        for space, offset, size in plan.objects:
            self.mark_usable(
                space, offset, constant(prologue, I32, size) if size else self.dynamic_shared_bytes(prologue)
            )

    def dynamic_shared_bytes(self, builder: Builder) -> Term:
        if self.plan.has_dynamic_shared and self.target.dynamic_shared is None:
            return launch_value(builder, LaunchValue.DYNAMIC_SHARED).resize(I32)
        return constant(builder, I32, self.shared_room - self.plan.shared_bytes)

    def size_of(self, builder: Builder, space: Space) -> Term:
        size = constant(builder, I32, self.static_sizes[space])
        return self.dynamic_shared_bytes(builder) + size if space is Space.SHARED else size

    def reserve(self, size: int, used: Term | None = None, is_cleared: bool = True) -> int:
        """Returns the address of new room in shared memory. With `used`, only that many bytes are cleared."""
        start = align_up(self.end, self.target.processor.cache_line_bytes)
        if size:
            self.end = start + align_up(size, WIDEST_SHADOW)
            self.plan.shadow_bytes = self.end - self.shared_room
        if size and is_cleared:
            first = constant(self.prologue, I32, start)
            end = first.like(self.end) if used is None else (used + (start + WIDEST_SHADOW - 1)) & -WIDEST_SHADOW
            self.fill(Space.SHARED, first, end, 0)
            self.prologue.emit(ops.BARRIER)
        return start

    def mark_usable(self, space: Space, offset: int, size: Term) -> None:
        start = size.like(self.distances[space] + offset)
        end_of_words = start + (size & -_WORD_BYTES)
        whole_word = size.like(in_each_byte(USABLE, _WORD_BYTES))
        self.fill(space, start, end_of_words, whole_word)
        last_word = whole_word & ((size.like(1) << 8 * (size % _WORD_BYTES)) - 1)
        self.fill(space, end_of_words, start + ((size + (_WORD_BYTES - 1)) & -_WORD_BYTES), last_word)

    def fill(self, space: Space, start: Term, end: Term, word: Operand) -> None:
        """The threads divide the words of shared memory among them, and each fills its own private memory."""
        builder = self.prologue
        is_shared = space is Space.SHARED
        stride = _WORD_BYTES * self.target.threads if is_shared else _WORD_BYTES

        def step(offset: Term) -> list[Term]:
            address = offset + thread_number(builder, self.target) * _WORD_BYTES if is_shared else offset
            with builder.when((address < end).value):
                address.store(address.like(word), Access(space))
            following = offset + stride
            return [following < end, following]

        iterate([start], step)

    def is_in_range(self, access: Instr, address: Term) -> Term:
        """Returns whether an access lies in its space, and so has a shadow."""
        space = access.attr.space
        size = accessed_type(access).size
        if space is Space.GLOBAL:
            # A kernel that waits for the host may be handed memory that is allocated after it has started.
            return self.is_in_device_memory(address) if self.plan.may_wait else self.is_covered(address)
        if self.is_known_in_range(access):
            return Term(address.builder, TRUE)
        return address < self.size_of(address.builder, space).umax(size - 1) - (size - 1)

    def is_known_in_range(self, access: Instr) -> bool:
        if access not in self.ranges:
            return False
        space = access.attr.space
        low, high = self.ranges[access]
        return 0 <= low <= high <= self.static_sizes[space] - accessed_type(access).size

    def is_known_usable(self, access: Instr) -> bool:
        if access not in self.ranges:
            return False
        low, high = self.ranges[access]
        end = high + accessed_type(access).size
        objects = [(start, size) for space, start, size in self.plan.objects if space is access.attr.space]
        return any(start <= low and end <= start + size for start, size in objects)

    def is_in_device_memory(self, address: Term) -> Term:
        builder = address.builder
        return address - launch_value(builder, LaunchValue.MEMORY_START) < self.global_distance(builder)

    def is_covered(self, address: Term) -> Term:
        builder = address.builder
        return address - launch_value(builder, LaunchValue.MEMORY_START) < launch_value(builder, LaunchValue.COVERED)

    def is_covered_if_reachable(self, address: Term) -> Term:
        """Returns whether the slate has records for an address that has passed `is_reachable`."""
        if self.plan.may_wait or self.target.attached_ranges:
            return self.is_covered(address)
        return Term(address.builder, TRUE)

    def may_be_attached(self, access: Instr) -> bool:
        return access.attr.space is Space.GLOBAL and self.target.attached_ranges

    def is_reachable(self, access: Instr, address: Term) -> Term:
        """Returns whether the process can come to no harm by an access's read, or by that of its shadow."""
        is_in_range = self.is_in_range(access, address)
        if not self.may_be_attached(access):
            return is_in_range
        return is_in_range.choose(lambda: is_in_range, lambda: is_attached(access, address, accessed_type(access).size))

    def look_up(self, access: Instr, address: Term) -> Shadow:
        """The access must be reachable."""
        builder = address.builder
        space = access.attr.space
        if space is Space.PARAM:
            # The parameters have no shadow: all their bytes are usable and written.
            return Shadow(address, address.like(-1, I64), Term(builder, TRUE))
        place = self.place_for(access, address)
        bits = place.load(self.type_for(access), Access(space))
        width = bits.type.size
        if self.may_be_attached(access):
            # Others write to attached memory unseen, so all of it counts as written.
            bits = self.is_in_range(access, address).select(bits, in_each_byte(USABLE | WRITTEN, width))
        usable = in_each_byte(USABLE, width)
        is_usable = Term(builder, TRUE) if self.is_known_usable(access) else (bits & usable).eq(usable)
        return Shadow(place, bits, is_usable)

    def place_for(self, access: Instr, address: Term) -> Term:
        builder = address.builder
        place = self.place_of(address, access.attr.space)
        if not self.may_be_attached(access):
            return place
        end_of_memory = launch_value(builder, LaunchValue.MEMORY_START) + self.global_distance(builder)
        return self.is_in_range(access, address).select(place, end_of_memory - SPARE_SHADOW_BYTES)

    @staticmethod
    def type_for(access: Instr) -> Type:
        return integer(8 * min(accessed_type(access).size, WIDEST_SHADOW))

    def may_be_padding(self, address: Term, space: Space) -> Term:
        """Returns whether an unwritten byte lies as close to a written one as the padding in a struct does."""
        start = self.place_of(address & -_PADDING_REACH, space)
        found = start.like(0, I64)
        for offset in range(0, _PADDING_REACH, WIDEST_SHADOW):
            found |= (start + offset).load(I64, Access(space))
        return (found & in_each_byte(WRITTEN, WIDEST_SHADOW)).ne(0)

    def place_of(self, address: Term, space: Space) -> Term:
        return address + (self.global_distance(address.builder) if space is Space.GLOBAL else self.distances[space])

    @staticmethod
    def global_distance(builder: Builder) -> Term:
        return launch_value(builder, LaunchValue.MEMORY_SIZE) >> 1
