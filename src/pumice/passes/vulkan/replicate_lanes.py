"""Builds warps from subgroups of fewer than 32 invocations. A subgroup is a warp, and an invocation runs several lanes.

The invocation `i` runs the lanes `i`, `i + size` and so on, so whatever varies by lane has a copy for each of those.
With subgroups of 16:

    %lane: i32 = lane_column              %lane0: i32 = subgroup_lane
    %x: i32 = mul %lane, %n        =>     %lane1: i32 = add %lane0, i32 16
                                          %x0: i32 = mul %lane0, %n
                                          %x1: i32 = mul %lane1, %n

Subgroups of 32 or more take this way too if `choose_lockstep` says so. An invocation then runs one lane.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial, reduce
from math import prod
from operator import or_

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Value
from pumice.ir.ops import Op
from pumice.ir.program import Program
from pumice.ir.terms import Term, query, terms
from pumice.ir.types import VOID, Space, Type, align_up
from pumice.passes import compiler_pass
from pumice.passes.analysis.thread_tables import ThreadTables
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.threads.spread import Parts, Spreader
from pumice.passes.vulkan.split_subgroups import WholeWarps, ballot_words

# This stands in for a block whose size is not known until the pipeline is made.
_LARGEST_BLOCK = (1024, 1, 1)


@compiler_pass(takes=Form.LOCKSTEP, gives=Form.INVOCATION)
def replicate_lanes(program: Program) -> None:
    replicator = _WideReplicator(program) if program.target.subgroup_size > WARP_SIZE else _Replicator(program)
    replicator.spread(program.region)
    # Each of an invocation's lanes has private memory of its own.
    program.plan.private_bytes *= replicator.copies


class _Replicator(Spreader):
    def __init__(self, program: Program) -> None:
        super().__init__(Uniformity(program.region))
        target = program.target
        block = target.block or _LARGEST_BLOCK
        self.size = target.subgroup_size
        # A block that is smaller than a warp needs fewer copies.
        self.copies = align_up(min(prod(block), WARP_SIZE), self.size) // self.size
        self.tables = ThreadTables(program.region, target._replace(block=block))
        self.private_bytes = program.plan.private_bytes
        self.rules: dict[Op, Callable[[Instr], list[Term]]] = {
            ops.WARP_ID: lambda instr: [query(self.builder, ops.SUBGROUP_ID)],
            ops.LANE_COLUMN: self.lane_numbers,
            ops.ANY_LANE: lambda instr: [reduce(or_, self.copies_of(instr.args[0])).apply(ops.SUBGROUP_ANY)],
            ops.ACTIVE_LANES: lambda instr: [self.votes(terms(self.builder, self.mask))],
            ops.BALLOT: self.ballot,
            ops.SHUFFLE: self.shuffle,
            # One of these serves all of an invocation's lanes.
            ops.WARP_SYNC: lambda instr: [query(self.builder, ops.SUBGROUP_BARRIER)],
            ops.SUBGROUP_PRODUCT: lambda instr: [self.copies_of(instr.args[0])[0].apply(instr.op, attr=instr.attr)],
            ops.BARRIER: lambda instr: [query(self.builder, ops.BARRIER)],
            ops.FENCE: lambda instr: [query(self.builder, ops.FENCE, instr.attr)],
        }

    def types(self, type: Type, level: Level) -> list[Type]:
        return [type] * (self.copies if level is Level.LANE else 1)

    def broaden(self, parts: Parts, old: Level, new: Level) -> Parts:
        return parts * self.copies

    def special(self, instr: Instr) -> Parts | None:
        if instr.op in self.rules:
            return [term.value for term in self.rules[instr.op](instr)]
        if instr.op.pure and self.copies == 1:
            # This is most of the work on a device whose subgroups are warps, and it needs none of the levels.
            parts = self.parts
            operands = [parts[operand][0] if operand in parts else operand for operand in instr.args]
            return [self.builder.like(instr, *operands)]
        if instr.op.pure or (instr.op is ops.LOAD and self.level(instr) is Level.WARP):
            return None
        return self.for_active_copies(instr)

    def for_active_copies(self, instr: Instr) -> Parts:
        """Builds an instruction that has an effect once for each copy, under that copy's mask."""
        operands = [self.at(arg, Level.LANE) for arg in instr.args]

        def perform(copy: int) -> Parts:
            args = [parts[copy] for parts in operands]
            if instr.op in ops.ACCESSES and instr.attr.space is Space.PRIVATE:
                args[0] = (Term(self.builder, args[0]) + copy * self.private_bytes).value
            result = self.builder.like(instr, *args)
            return [] if instr.type is VOID else [result]

        results: Parts = []
        for copy, is_active in enumerate(self.mask):
            results += self.builder.if_(is_active, partial(perform, copy))
        return results

    def copies_of(self, value: Value, level: Level = Level.LANE) -> list[Term]:
        return terms(self.builder, self.at(value, level))

    def lane_numbers(self, instr: Instr) -> list[Term]:
        return [query(self.builder, ops.SUBGROUP_LANE) + copy * self.size for copy in range(self.copies)]

    def votes(self, conditions: list[Term]) -> Term:
        """Builds a word with a bit for each lane of the warp, from a condition for each copy."""
        shifted = (ballot_words(condition)[0] << (copy * self.size) for copy, condition in enumerate(conditions))
        return reduce(or_, shifted)

    def ballot(self, instr: Instr) -> list[Term]:
        condition, members = instr.args
        pairs = zip(self.copies_of(condition), terms(self.builder, self.mask), strict=True)
        votes = self.votes([holds & is_active for holds, is_active in pairs])
        return [votes & own_members for own_members in self.copies_of(members, self.level(instr))]

    def shuffle(self, instr: Instr) -> list[Term]:
        data, source, _ = instr.args
        shuffler = _Shuffler(self.copies_of(data), self.size)
        known_lanes = self.tables.by_lane(source) or ()
        results = []
        for copy, lane in enumerate(self.copies_of(source, self.level(instr))):
            first = copy * self.size
            results.append(shuffler.read(lane, known_lanes[first : first + self.size]))
        return results


class _WideReplicator(_Replicator):
    """Serves a subgroup that holds several warps."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.warps = WholeWarps(self.size)
        self.rules[ops.WARP_ID] = lambda instr: [self.warps.warp_id(self.builder)]
        self.rules[ops.ANY_LANE] = lambda instr: [self.votes(self.copies_of(instr.args[0])).ne(0)]

    def lane_numbers(self, instr: Instr) -> list[Term]:
        return [self.warps.lane(self.builder)]

    def votes(self, conditions: list[Term]) -> Term:
        return self.warps.votes(*conditions)

    def shuffle(self, instr: Instr) -> list[Term]:
        data, source, _ = instr.args
        return [self.warps.shuffle(*self.copies_of(data), *self.copies_of(source))]


class _Shuffler:
    """Builds one shuffle. Lane `n` is the copy `n // size` of the invocation `n % size`.

    In general, each copy fetches every copy of the data and then picks one. Where the source lanes are known, it
    fetches only those that it needs.
    """

    def __init__(self, data: list[Term], size: int) -> None:
        self.data = data
        self.size = size
        self.fetched: dict[Hashable, Term] = {}

    def read(self, lane: Term, known_lanes: Sequence[int]) -> Term:
        """Builds one copy's result. `known_lanes` has the value of `lane` in each invocation, or is empty."""
        all_copies = range(len(self.data))
        named_copies = {known % WARP_SIZE // self.size for known in known_lanes}
        needed = [copy for copy in all_copies if copy in named_copies]
        first, *others = needed if needed else all_copies
        invocations = tuple(known % self.size for known in known_lanes)
        result = self.fetch(first, lane, invocations)
        for copy in others:
            is_wanted = (lane % WARP_SIZE // self.size).eq(copy)
            result = is_wanted.select(self.fetch(copy, lane, invocations), result)
        return result

    def fetch(self, copy: int, lane: Term, invocations: tuple[int, ...]) -> Term:
        """Builds a copy of the data as the invocation that runs `lane` has it. `invocations` lists those, if known."""
        if invocations == tuple(range(self.size)):
            return self.data[copy]
        key = (copy, invocations if invocations else lane.value)
        if key not in self.fetched:
            self.fetched[key] = self.data[copy].apply(ops.SUBGROUP_SHUFFLE, lane % self.size)
        return self.fetched[key]
