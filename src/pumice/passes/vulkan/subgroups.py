"""Builds 32-lane warps from Vulkan's subgroups, whatever their size."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from itertools import starmap
from math import prod
from operator import or_

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.target import Target
from pumice.ir.terms import Term, query, terms
from pumice.ir.types import I32, VOID, Space, Type, vector
from pumice.passes import compiler_pass
from pumice.passes.analysis.thread_tables import ThreadTables
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.threads.barriers import converge_barriers
from pumice.passes.threads.spread import Parts, Spreader
from pumice.passes.threads.thread_ids import derive_thread_ids

_LARGEST_BLOCK = (1024, 1, 1)


@compiler_pass(takes=Form.KERNEL)
def choose_subgroup_size(program: Program) -> bool:
    program.plan.subgroup_size = program.target.subgroup_size if _needs_warps(program) else 0
    return False


def _needs_warps(program: Program) -> bool:
    """Older code passes values within a warp through volatile shared memory, and counts on lockstep."""
    return any(
        instr.op in ops.WARP_OPS or (instr.op is ops.STORE and instr.attr.volatile and instr.attr.space is Space.SHARED)
        for instr in program.region.walk()
    )


def _ballot_words(condition: Term) -> list[Term]:
    return condition.apply(ops.SUBGROUP_BALLOT, type=vector(I32, 4)).parts(4)


@compiler_pass(takes=Form.PLACED, gives=Form.INVOCATION, after=[converge_barriers, derive_thread_ids])
def split_subgroups(program: Program) -> None:
    """For subgroups of 32 or more: each holds whole warps, and an invocation is a thread."""
    target = program.target
    warps = target.subgroup_size // WARP_SIZE

    def translate(builder: Builder, instr: Instr) -> Replacement:
        lane, operands = query(builder, ops.SUBGROUP_LANE), terms(builder, instr.args)
        warp = lane >> 5 if warps > 1 else lane.like(0)
        if instr.op is ops.WARP_ID:
            return query(builder, ops.SUBGROUP_ID) * warps + warp
        if instr.op is ops.LANE_COLUMN:
            return lane & 31
        if instr.op is ops.SHUFFLE:
            return operands[0].apply(ops.SUBGROUP_SHUFFLE, warp << 5 | operands[1] & 31)
        if instr.op is ops.WARP_SYNC:
            builder.emit(ops.SUBGROUP_BARRIER)
            return ()
        votes, *others = _ballot_words(operands[0] if operands else lane.eq(lane))[:warps]
        for index, word in enumerate(others, 1):
            votes = warp.eq(index).select(word, votes)
        return votes & operands[1] if operands else votes

    lower(program.region, {ops.WARP_ID, ops.LANE_COLUMN, *ops.WARP_OPS}, translate)


@compiler_pass(takes=Form.LOCKSTEP, gives=Form.INVOCATION)
def replicate_lanes(program: Program) -> None:
    """For narrower subgroups: each is one warp, and invocation i runs the lanes i, i + size, ..."""
    target = program.target
    replicator = _Replicator(program.region, target, program.plan.private_bytes)
    replicator.spread(program.region)
    program.plan.private_bytes *= replicator.copies


class _Replicator(Spreader):
    def __init__(self, region: Region, target: Target, private_bytes: int) -> None:
        super().__init__(Uniformity(region))
        block = target.block or _LARGEST_BLOCK
        self.size = target.subgroup_size
        self.copies = -(-min(prod(block), WARP_SIZE) // self.size)
        self.tables = ThreadTables(region, target._replace(block=block))
        self.private_bytes = private_bytes
        self.rules: dict[ops.Op, Callable[[Instr], list[Term]]] = {
            ops.WARP_ID: lambda instr: [query(self.builder, ops.SUBGROUP_ID)],
            ops.LANE_COLUMN: self.lane_ids,
            ops.ANY_LANE: lambda instr: [reduce(or_, self.lanes(instr.args[0])).apply(ops.SUBGROUP_ANY)],
            ops.ACTIVE_LANES: lambda instr: [self.votes(terms(self.builder, self.mask))],
            ops.BALLOT: self.ballot,
            ops.SHUFFLE: self.shuffle,
            ops.WARP_SYNC: lambda instr: [query(self.builder, ops.SUBGROUP_BARRIER)],
            ops.BARRIER: lambda instr: [query(self.builder, ops.BARRIER)],
            ops.FENCE: self.fence,
        }

    def types(self, type: Type, level: Level) -> list[Type]:
        return [type] * (self.copies if level is Level.LANE else 1)

    def broaden(self, parts: Parts, old: Level, new: Level) -> Parts:
        return parts * self.copies

    def special(self, instr: Instr) -> Parts | None:
        if instr.op in self.rules:
            return [term.value for term in self.rules[instr.op](instr)]
        if instr.op.pure or (instr.op is ops.LOAD and self.level(instr) is Level.WARP):
            return None
        operands = [self.at(arg, Level.LANE) for arg in instr.args]

        def perform(copy: int) -> Parts:
            args = [parts[copy] for parts in operands]
            if instr.op in ops.ACCESSES and instr.attr.space is Space.PRIVATE:
                args[0] = (Term(self.builder, args[0]) + copy * self.private_bytes).value
            result = self.builder.like(instr, *args)
            return [] if instr.type is VOID else [result]

        return [r for copy, active in enumerate(self.mask) for r in self.builder.if_(active, partial(perform, copy))]

    def lanes(self, value: Value) -> list[Term]:
        return terms(self.builder, self.at(value, Level.LANE))

    def lane_ids(self, instr: Instr) -> list[Term]:
        return [query(self.builder, ops.SUBGROUP_LANE) + copy * self.size for copy in range(self.copies)]

    def fence(self, instr: Instr) -> list[Term]:
        return [query(self.builder, ops.FENCE, instr.attr)]

    def votes(self, conditions: list[Term]) -> Term:
        return reduce(or_, (_ballot_words(c)[0] << copy * self.size for copy, c in enumerate(conditions)))

    def ballot(self, instr: Instr) -> list[Term]:
        pairs = zip(self.lanes(instr.args[0]), terms(self.builder, self.mask), strict=True)
        votes = self.votes([condition & active for condition, active in pairs])
        return [votes & members for members in terms(self.builder, self.at(instr.args[1], self.level(instr)))]

    def shuffle(self, instr: Instr) -> list[Term]:
        """In general each copy asks every copy. Where the sources are known, it asks only those that it needs."""
        offered, sources = self.lanes(instr.args[0]), self.tables.by_lane(instr.args[1])
        fetched: dict[object, Term] = {}

        def result(copy: int, lane: Term) -> Term:
            mine = sources[copy * self.size :][: self.size] if sources else ()
            invocations = tuple(source % self.size for source in mine)

            def fetch(owner: int) -> Term:
                if invocations == tuple(range(self.size)):
                    return offered[owner]
                if (key := (owner, invocations or copy)) not in fetched:
                    fetched[key] = offered[owner].apply(ops.SUBGROUP_SHUFFLE, lane % self.size)
                return fetched[key]

            needed = {source % WARP_SIZE // self.size for source in mine}
            first, *others = [owner for owner in range(self.copies) if owner in needed] or range(self.copies)
            chosen = fetch(first)
            for owner in others:
                chosen = (lane % WARP_SIZE // self.size).eq(owner).select(fetch(owner), chosen)
            return chosen

        return [*starmap(result, enumerate(terms(self.builder, self.at(instr.args[1], self.level(instr)))))]
