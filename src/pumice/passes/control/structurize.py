"""Turns a flow graph into a tree of `if`, `switch` and `loop`, without copying any code.

    ^a { (A) } branch %c, ^b, ^c           (A)
    ^b { (B) } jump ^c               =>    if %c { (B) } { }
    ^c { (C) }                             (C)

Any graph is accepted, even an irreducible one. There are two steps:

1. Each cycle is folded into one block that holds a loop. Every way out of a trip records its destination in a variable,
   and jumps to a single latch. A loop that has several entries starts by dispatching on the one that was taken.
2. The graph that is left has no cycles. Each block goes into the innermost region that contains all the jumps to it.
   If threads that are bound for other blocks can get that far too, the block is guarded by a flag.

Values cross blocks only in variables, so there are no phis to repair.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from pumice.ir import ops
from pumice.ir.attributes import Variable
from pumice.ir.builder import Builder
from pumice.ir.flow import BasicBlock, reachable
from pumice.ir.forms import Form
from pumice.ir.graphs import components
from pumice.ir.nodes import FALSE, TRUE, Region, const
from pumice.ir.program import Program
from pumice.ir.types import BOOL, I32
from pumice.passes import compiler_pass

# Past this depth, blocks follow each other behind flags instead of nesting. Later passes recurse over the nesting.
_DEEPEST = 24

_Predecessors = dict[BasicBlock, list[BasicBlock]]
# These are the jumps to blocks that have not been placed yet. Each jump is given by the region that ends with it.
_OpenJumps = dict[BasicBlock, list[Region]]


@compiler_pass(takes=Form.KERNEL_SOURCE)
def structurize(program: Program) -> None:
    for function in program.functions():
        if function.flow:
            # The first block may be in a cycle, and every cycle needs a predecessor outside it.
            start = BasicBlock()
            start.jump(function.flow)
            end = next((block for block in reachable(start) if not block.targets), BasicBlock())
            function.region.body[:0] = _structure(start, end).body
            function.flow = None


def _structure(start: BasicBlock, end: BasicBlock) -> Region:
    """Returns the code of the graph between two blocks."""
    blocks = reachable(start)
    predecessors: _Predecessors = {block: [] for block in blocks}
    for block in blocks:
        for target in block.targets:
            predecessors[target].append(block)
    # Later cycles come first, so that folding one never changes the predecessors of another.
    for component in components(start, lambda block: block.targets):
        if len(component) > 1 or component[0] in component[0].targets:
            _fold_cycle(component, predecessors, end)
    region = Region()
    _Nester(start).place_ready_blocks(region, {start: []}, depth=0)
    return region


class _Destination:
    """A variable that records which of several blocks a thread is bound for."""

    def __init__(self, targets: Iterable[BasicBlock]) -> None:
        self.indices = {target: index for index, target in enumerate(dict.fromkeys(targets))}
        self.is_needed = len(self.indices) > 1
        self.variable = Variable("choice", BOOL if len(self.indices) == 2 else I32)

    def record(self, target: BasicBlock, then: BasicBlock) -> BasicBlock:
        """Returns a new block that records a target, and then jumps to another block."""
        block = BasicBlock()
        if self.is_needed:
            index = self.indices[target]
            # A branch on a bool takes its first target when the bool is true.
            selector = (index == 0) if self.variable.type is BOOL else index
            Builder(block.region).set(self.variable, const(self.variable.type, selector))
        block.jump(then)
        return block

    def dispatch(self, block: BasicBlock) -> None:
        """Ends a block with a jump to the target that was recorded."""
        block.targets = list(self.indices)
        if self.is_needed:
            block.selector = Builder(block.region).get(self.variable)


def _fold_cycle(cycle: list[BasicBlock], predecessors: _Predecessors, end: BasicBlock) -> None:
    """Replaces a strongly connected component with one block that holds a loop."""
    inside = set(cycle)
    entries = _Destination(block for block in cycle if not inside.issuperset(predecessors[block]))
    # An endless loop is given an exit too, so that every path reaches the end.
    exits = _Destination([target for block in cycle for target in block.targets if target not in inside] or [end])
    folded = BasicBlock()
    header = BasicBlock()
    latch = BasicBlock()
    again = Variable("again", BOOL)

    def from_outside(target: BasicBlock) -> BasicBlock:
        return entries.record(target, then=folded) if target in inside else target

    def from_inside(target: BasicBlock) -> BasicBlock:
        is_back_edge = target in entries.indices
        if target in inside and not is_back_edge:
            return target
        block = (entries if is_back_edge else exits).record(target, then=latch)
        Builder(block.region).set(again, TRUE if is_back_edge else FALSE)
        return block

    for source in dict.fromkeys(source for block in cycle for source in predecessors[block]):
        if source not in inside:
            source.targets = [from_outside(target) for target in source.targets]
    for block in cycle:
        block.targets = [from_inside(target) for target in block.targets]

    entries.dispatch(header)
    # With the back edges gone, any cycles that remain are inner loops.
    body = _structure(header, latch)
    body.yields = [Builder(body).get(again)]
    Builder(folded.region).construct(ops.LOOP, [], [body])
    exits.dispatch(folded)


class _Nester:
    """Nests the blocks of a graph that has no cycles."""

    def __init__(self, start: BasicBlock) -> None:
        self.jump_counts = Counter(target for block in reachable(start) for target in block.targets)

    def place_ready_blocks(self, region: Region, open_jumps: _OpenJumps, depth: int) -> _OpenJumps:
        """Appends each block whose jumps are all inside the region. Returns the jumps that lead further out."""
        while depth < _DEEPEST:
            ready = (block for block, jumps in open_jumps.items() if len(jumps) == self.jump_counts[block])
            block = next(ready, None)
            if block is None:
                break
            jumps = open_jumps.pop(block)
            if open_jumps:
                arm = _add_guard(region, jumps)
                onward = self.place(arm, block, depth + 1)
                _merge(open_jumps, self.place_ready_blocks(arm, onward, depth + 1))
            else:
                # Every thread that gets here is bound for this block.
                open_jumps = self.place(region, block, depth)
        return open_jumps

    def place(self, region: Region, block: BasicBlock, depth: int) -> _OpenJumps:
        """Appends a block with its branch, and returns the jumps that stay open."""
        region.body += block.region.body
        if block.selector is None:
            return {target: [region] for target in block.targets}
        arms = [Region() for _ in block.targets]
        op = ops.IF if block.selector.type is BOOL else ops.SWITCH
        Builder(region).construct(op, [block.selector], arms)
        open_jumps: _OpenJumps = {}
        for arm, target in zip(arms, block.targets, strict=True):
            _merge(open_jumps, self.place_ready_blocks(arm, {target: [arm]}, depth + 1))
        return open_jumps


def _add_guard(region: Region, jumps: list[Region]) -> Region:
    """Appends an `if` to a region, and returns its arm for the threads that took one of these jumps."""
    flag = Variable("reached", BOOL)
    start = Builder()
    start.set(flag, FALSE)
    region.body[:0] = start.body
    for jump in jumps:
        Builder(jump).set(flag, TRUE)
    builder = Builder(region)
    arm = Region()
    builder.construct(ops.IF, [builder.get(flag)], [arm, Region()])
    return arm


def _merge(open_jumps: _OpenJumps, more: _OpenJumps) -> None:
    for block, jumps in more.items():
        open_jumps.setdefault(block, []).extend(jumps)
