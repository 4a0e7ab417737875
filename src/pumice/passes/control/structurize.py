"""Turns a flow graph into a tree of `if`, `switch` and `loop`, without copying any code.

Each cycle is folded into one block that holds a loop: every way out of an iteration records where it
leads, and jumps to one latch. A loop with several entries starts by dispatching on which was taken. What
is left has no cycles. There a block goes into the innermost region that has seen all the jumps to it,
behind a flag if threads bound elsewhere can get that far too.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.attributes import Variable
from pumice.ir.builder import Builder
from pumice.ir.flow import BasicBlock, reachable
from pumice.ir.forms import Form
from pumice.ir.graphs import components
from pumice.ir.nodes import FALSE, TRUE, Function, Region, const
from pumice.ir.program import Program
from pumice.ir.types import BOOL, I32
from pumice.passes import compiler_pass

# Past this depth, blocks follow each other behind flags instead of nesting further.
_DEEPEST = 24

# For each block that threads may be bound for, the regions at whose end they set out.
_Pending = dict[BasicBlock, list[Region]]


@compiler_pass(takes=Form.KERNEL_SOURCE)
def structurize(program: Program) -> None:
    for function in program.functions():
        _structurize(function)


def _structurize(function: Function) -> None:
    if function.flow:
        start = BasicBlock()
        start.jump(function.flow)
        end = next((block for block in reachable(start) if not block.targets), BasicBlock())
        function.region.body[:0] = _structure(start, end).body
        function.flow = None


def _structure(start: BasicBlock, end: BasicBlock) -> Region:
    blocks = reachable(start)
    predecessors: dict[BasicBlock, list[BasicBlock]] = {block: [] for block in blocks}
    for block in blocks:
        for target in block.targets:
            predecessors[target].append(block)
    # Later cycles come first, so that folding one never changes the predecessors of another.
    for cycle in components(start, lambda block: block.targets):
        if len(cycle) > 1 or cycle[0] in cycle[0].targets:
            _fold_cycle(cycle, predecessors, end)
    region = Region()
    _Nester(start).follow(region, {start: []}, 0)
    return region


class _Choice:
    """Remembers which of several blocks a thread is bound for."""

    def __init__(self, targets: Sequence[BasicBlock]) -> None:
        self.numbers = {target: number for number, target in enumerate(targets)}
        self.variable = Variable("choice", BOOL if len(targets) == 2 else I32)

    def detour(self, target: BasicBlock, via: BasicBlock) -> BasicBlock:
        block, number = BasicBlock(), self.numbers[target]
        if len(self.numbers) > 1:
            value = 1 - number if self.variable.type is BOOL else number
            Builder(block.region).set(self.variable, const(self.variable.type, value))
        block.jump(via)
        return block

    def dispatch(self, block: BasicBlock) -> None:
        block.targets = list(self.numbers)
        if len(self.numbers) > 1:
            block.selector = Builder(block.region).get(self.variable)


def _fold_cycle(cycle: list[BasicBlock], predecessors: dict[BasicBlock, list[BasicBlock]], end: BasicBlock) -> None:
    inside = set(cycle)
    callers = dict.fromkeys(p for block in cycle for p in predecessors[block] if p not in inside)
    entries = _Choice([block for block in cycle if not inside.issuperset(predecessors[block])])
    exits = _Choice(list({t: None for block in cycle for t in block.targets if t not in inside}) or [end])
    folded, header, latch, again = BasicBlock(), BasicBlock(), BasicBlock(), Variable("again", BOOL)

    def to_latch(target: BasicBlock) -> BasicBlock:
        repeats = target in inside
        block = (entries if repeats else exits).detour(target, latch)
        Builder(block.region).set(again, TRUE if repeats else FALSE)
        return block

    for block in callers:
        block.targets = [entries.detour(t, folded) if t in inside else t for t in block.targets]
    for block in cycle:
        block.targets = [t if t in inside and t not in entries.numbers else to_latch(t) for t in block.targets]
    entries.dispatch(header)
    body = _structure(header, latch)
    body.yields = [Builder(body).get(again)]
    Builder(folded.region).construct(ops.LOOP, [], [body])
    exits.dispatch(folded)


class _Nester:
    """Nests the blocks of a graph that has no cycles."""

    def __init__(self, start: BasicBlock) -> None:
        self.arrivals = Counter(target for block in reachable(start) for target in block.targets)

    def follow(self, region: Region, pending: _Pending, depth: int) -> _Pending:
        """Append each block that has had all its jumps, and return the jumps that lead further out."""
        while depth < _DEEPEST:
            block = next((b for b, jumps in pending.items() if len(jumps) == self.arrivals[b]), None)
            if block is None:
                break
            jumps = pending.pop(block)
            if pending:
                arm = self.flagged(region, jumps)
                _merge(pending, self.follow(arm, self.place(arm, block, depth + 1), depth + 1))
            else:
                pending = self.place(region, block, depth)
        return pending

    def place(self, region: Region, block: BasicBlock, depth: int) -> _Pending:
        region.body += block.region.body
        if block.selector is None:
            return {target: [region] for target in block.targets}
        arms = [Region() for _ in block.targets]
        Builder(region).construct(ops.IF if block.selector.type is BOOL else ops.SWITCH, [block.selector], arms)
        pending: _Pending = {}
        for arm, target in zip(arms, block.targets, strict=True):
            _merge(pending, self.follow(arm, {target: [arm]}, depth + 1))
        return pending

    def flagged(self, region: Region, jumps: list[Region]) -> Region:
        """A new arm at the end of `region`, for the threads that took one of these jumps."""
        flag, builder = Variable("reached", BOOL), Builder(region)
        builder.set(flag, FALSE)
        region.body.insert(0, region.body.pop())
        for jump in jumps:
            Builder(jump).set(flag, TRUE)
        return builder.construct(ops.IF, [builder.get(flag)], [Region(), Region()]).regions[0]


def _merge(pending: _Pending, more: _Pending) -> None:
    for block, jumps in more.items():
        pending.setdefault(block, []).extend(jumps)
