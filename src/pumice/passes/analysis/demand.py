"""Finds the threads of a block in which each value can have an effect.

When a tile has fewer elements than the block has threads, Triton lets several threads load and compute each element,
and only one of them store it. What the others have read does not matter:

    %x: f32 = load[global] (%thread & 63)          in demand in the first 64 threads
    if (%thread < 64) { store[global] %a, %x }
"""

from __future__ import annotations

from collections import defaultdict
from typing import TypeAlias

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.dataflow import incoming_values
from pumice.ir.nodes import TRUE, Instr, Region, Value
from pumice.ir.target import Target
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import I64
from pumice.passes.analysis.thread_tables import ThreadTables

Threads: TypeAlias = int  # A set of a block's threads has a bit for each.


class Demand:
    """`reaching` has the threads that may run each instruction, and `needing` those in which each value may matter."""

    def __init__(self, region: Region, target: Target) -> None:
        self.tables = ThreadTables(region, target)
        self.everyone: Threads = (1 << self.tables.threads) - 1
        self.warps: list[Threads] = [((1 << target.lanes) - 1) << warp * target.lanes for warp in range(target.warps)]
        self.reaching: dict[Instr, Threads] = {}
        self.needing: dict[Value, Threads] = defaultdict(int)
        self.outcomes: dict[tuple[Value, bool], Threads] = {}
        self.pending: list[Value] = []
        self.visit(region, self.everyone)
        self.propagate(incoming_values(region))

    def may_matter(self, builder: Builder, instr: Instr) -> Term:
        """Builds a test that holds in each thread that needs a result. It tests the warp and the lane separately."""
        needing = self.needing[instr]
        if not self.reaching[instr] & ~needing:
            return Term(builder, TRUE)
        warps = 0
        lanes = 0
        for number, warp in enumerate(self.warps):
            if needing & warp:
                warps |= 1 << number
                lanes |= (needing & warp) >> number * self.tables.lanes
        is_in_warps = constant(builder, I64, warps).bit(query(builder, ops.WARP_ID).resize(I64))
        return is_in_warps & constant(builder, I64, lanes).bit(query(builder, ops.LANE_ID).resize(I64))

    def visit(self, region: Region, threads: Threads) -> None:
        """Notes the demand that effects and branches make."""
        for instr in region.body:
            self.reaching[instr] = threads
            if instr.op is ops.IF:
                taking = [threads & self.may_be(instr.selector, truth) for truth in (True, False)]
                self.add(instr.selector, taking[0] & taking[1])
                for arm, takers in zip(instr.regions, taking, strict=True):
                    self.visit(arm, takers)
            elif instr.regions:
                self.add(instr.selector, threads)
                for nested in instr.regions:
                    self.visit(nested, threads)
            elif not _only_gives_a_value(instr):
                for operand in instr.args:
                    self.add(operand, threads)

    def may_be(self, condition: Value, truth: bool) -> Threads:
        if (condition, truth) not in self.outcomes:
            self.outcomes[condition, truth] = self.find_outcome(condition, truth)
        return self.outcomes[condition, truth]

    def find_outcome(self, condition: Value, truth: bool) -> Threads:
        if self.tables.has_table(condition):
            return sum(1 << thread for thread, bit in enumerate(self.tables.table(condition)) if bit == truth)
        # A true `and` needs all its parts to be true, and a false `or` needs them all to be false.
        joining = ops.AND if truth else ops.OR
        threads = self.everyone
        parts = [condition]
        seen = set()
        while parts:
            part = parts.pop()
            if self.tables.has_table(part):
                threads &= self.may_be(part, truth)
            elif isinstance(part, Instr) and part.op is joining and part not in seen:
                seen.add(part)
                parts += part.args
        return threads

    def add(self, value: Value, threads: Threads) -> None:
        if threads & ~self.needing[value]:
            self.needing[value] |= threads
            self.pending.append(value)

    def propagate(self, incoming: dict[Value, list[Value]]) -> None:
        while self.pending:
            value = self.pending.pop()
            threads = self.needing[value]
            sources = incoming.get(value, [])
            if isinstance(value, Instr):
                sources = value.args
                if value.op in ops.SYNCING_WARP_OPS:
                    threads = sum(warp for warp in self.warps if warp & threads)
            for source in sources:
                self.add(source, threads)


def _only_gives_a_value(instr: Instr) -> bool:
    is_plain_load = instr.op is ops.LOAD and not instr.attr.volatile
    return not instr.results and (instr.op.pure or is_plain_load or instr.op in (ops.SHUFFLE, ops.BALLOT))
