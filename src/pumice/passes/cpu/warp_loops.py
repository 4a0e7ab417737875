"""Makes one CPU thread run a block: the code between two barriers becomes a loop over the block's warps.

A value that crosses a barrier is computed again if that is cheap. Otherwise it is kept: once, if the whole
block shares it, and else in the frame, once for each warp.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pumice.ir import ops
from pumice.ir.attributes import UNROLL, Access, Symbol
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import barrier_holders
from pumice.ir.nodes import Const, Instr, Region, Undef, Value, const
from pumice.ir.program import Program
from pumice.ir.rewrite import copy_instr
from pumice.ir.terms import Term, query
from pumice.ir.types import BOOL, I32, Space, Vector, integer
from pumice.passes import compiler_pass
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.lower.arguments import place_cpu_arguments
from pumice.passes.lower.atomics import lower_atomics

_FRAME = Access(Space.FRAME)
_RECOMPUTED = 10  # the most instructions that are worth repeating
_UNROLLED = 400  # the most instructions that a loop over warps may become
_COSTLY = {ops.FDIV, ops.SQRT, ops.UDIV, ops.SDIV, ops.UREM, ops.PERMUTE}

_Move = tuple[Value, Value]  # a region's parameter or a construct's result, and what it is to hold


@compiler_pass(takes=Form.VECTOR, gives=Form.CPU, after=[lower_atomics, place_cpu_arguments])
def loop_over_warps(program: Program) -> None:
    target = program.target
    holding = barrier_holders(program.region)
    looper = _Looper(program, target.warps, holding)
    looper.region(program.region, [], [])
    program.region.body = looper.builder.body


def _drop_idle_barriers(region: Region, holding: set[Instr]) -> None:
    """Every stretch ends in a barrier anyway, so one that only arithmetic parts from the next is not needed."""
    kept, is_idle = [], True
    for instr in reversed(region.body):
        for nested in instr.regions if instr in holding else ():
            _drop_idle_barriers(nested, holding)
        if not (is_idle and instr.op is ops.BARRIER):
            kept.append(instr)
        is_idle = instr in holding or (is_idle and (instr.op.pure or instr.op is ops.STOPPED))
    region.body = kept[::-1]


class _Looper:
    def __init__(self, program: Program, warps: int, holding: set[Instr]) -> None:
        self.warps, self.budget = warps, 20 * _UNROLLED
        self.builder = Builder()
        self.holding = holding
        self.uniformity = Uniformity(program.region)
        _drop_idle_barriers(program.region, holding)
        self.shared: dict[Value, Value] = {}  # the values that the block keeps once
        self.slots: dict[Value, Symbol] = {}
        self.twins: dict[Value, Value] = {}  # a loop's result is found where its last trip left a parameter
        self.costs: dict[Value, int] = {}  # of those that are computed again
        self.crossing: set[Value] = set()
        self.find_crossing(program.region)

    def stretches(self, region: Region) -> list[tuple[list[Instr], Instr | None]]:
        """The runs of code without a barrier, each with the instruction that ends it."""
        found: list[tuple[list[Instr], Instr | None]] = []
        run: list[Instr] = []
        for instr in region.body:
            if instr in self.holding:
                found.append((run, instr))
                run = []
            else:
                run.append(instr)
        return [*found, (run, None)]

    def find_crossing(self, region: Region) -> None:
        for run, end in self.stretches(region):
            inner = [instr for outer in run for instr in outer.walk()]
            used = {v for i in inner for v in (*i.args, *(y for nested in i.regions for y in nested.yields))}
            used.update(end.args if end else region.yields)
            self.crossing |= used.difference(*(instr.outputs for instr in run))
            for instr in run:
                cost = 1 + sum(self.cost(arg) for arg in instr.args)
                if instr.op.pure and instr.op not in _COSTLY and cost <= _RECOMPUTED:
                    self.costs[instr] = cost
            for nested in end.regions if end else ():
                self.find_crossing(nested)

    def cost(self, value: Value) -> int:
        if isinstance(value, Const | Undef) or self.is_shared(value):
            return 0
        return self.costs.get(value, _RECOMPUTED + 1)

    def is_shared(self, value: Value) -> bool:
        return self.uniformity[value] is Level.BLOCK

    def slot(self, value: Value, warp: Term) -> Term:
        size, value = value.type.size, self.twins.get(value, value)
        symbol = self.slots.setdefault(value, Symbol("saved", Space.FRAME, size * self.warps, 64))
        return query(self.builder, ops.ADDRESS, symbol) + warp * size

    def save(self, value: Value, new: Value, warp: Term) -> None:
        stored = Term(self.builder, new)
        if value.type.scalar is BOOL:
            stored = stored.bits() if isinstance(value.type, Vector) else stored.resize(integer(8))
        self.slot(value, warp).store(stored, _FRAME)

    def restore(self, value: Value, warp: Term) -> Value:
        if value.type.scalar is not BOOL:
            return self.slot(value, warp).load(value.type, _FRAME).value
        bits = self.slot(value, warp).load(integer(8 * value.type.size), _FRAME)
        return (bits.bitcast(value.type) if isinstance(value.type, Vector) else bits.ne(0)).value

    def region(self, region: Region, moves: Sequence[_Move], wanted: Sequence[Value]) -> list[Value]:
        """Rebuild a region, make the moves at its end, and return the block's copy of the wanted values."""
        for run, end in self.stretches(region):
            if end is None:
                return self.stretch(run, moves, wanted)
            self.builder.location = end.location
            if end.op is ops.LOOP:
                self.loop(run, end)
            elif end.op is ops.IF:
                self.branch(run, end)
            elif end.op is ops.BLOCK_SUM:
                (self.shared[end],) = self.stretch(run, [], [], summed=end.args[0])
            else:
                self.stretch(run, [], [])
        raise AssertionError("the last stretch has no end")

    def sort(self, targets: Sequence[Value], values: Sequence[Value]) -> tuple[list[_Move], list[Value]]:
        """Split assignments into moves through the frame, and values that stay in SSA form."""
        pairs = list(zip(targets, values, strict=True))
        return [p for p in pairs if not self.is_shared(p[0])], [v for t, v in pairs if self.is_shared(t)]

    def keep(self, targets: Sequence[Value], values: Sequence[Value]) -> None:
        self.shared.update(zip(filter(self.is_shared, targets), values, strict=True))

    def branch(self, run: list[Instr], instr: Instr) -> None:
        (condition,) = self.stretch(run, [], instr.args)
        then, otherwise = (partial(self.region, arm, *self.sort(instr.results, arm.yields)) for arm in instr.regions)
        self.keep(instr.results, self.builder.if_(condition, then, otherwise))

    def loop(self, run: list[Instr], instr: Instr) -> None:
        (body,) = instr.regions
        moves, wanted = self.sort([*body.params, *instr.results], body.yields[1:])
        homes: dict[Value, Value] = {}
        for target, value in [*moves]:
            if (
                homes.setdefault(value, target) is not target
                and target in instr.results
                and not isinstance(value, Undef)
            ):
                self.twins[target] = homes[value]
                moves.remove((target, value))

        def iteration(*params: Value) -> list[Value]:
            self.keep(body.params, params)
            return self.region(body, moves, [body.yields[0], *wanted])

        self.keep(instr.results, self.builder.loop(self.stretch(run, *self.sort(body.params, instr.args)), iteration))

    def stretch(
        self, run: list[Instr], moves: Sequence[_Move], wanted: Sequence[Value], summed: Value | None = None
    ) -> list[Value]:
        builder = self.builder
        outputs = [value for instr in run for value in instr.outputs]
        kept = [v for v in outputs if self.is_shared(v)]
        saved = [v for v in outputs if v in self.crossing and not self.is_shared(v) and v not in self.costs]

        def iteration(index: Value, total: Value) -> list[Value]:
            warp = Term(builder, index)
            local = _Local(self, warp)
            for instr in run:
                if instr in self.shared:
                    continue
                builder.body.append(local.copy(instr))
            sources = [(target, local[value]) for target, value in moves if not isinstance(value, Undef)]
            for target, value in (*((v, local[v]) for v in saved), *sources):
                self.save(target, value, warp)
            if summed:
                total = builder.emit(ops.ADD, total, local[summed])
            results = [local[value] for value in (*kept, *wanted)]
            return [(warp + 1 < self.warps).value, (warp + 1).value, total, total, *results]

        for instr in run:
            if instr.op.pure and self.is_shared(instr) and all(map(self.is_at_hand, instr.args)):
                builder.body.append(copy_instr(instr, self.shared))
        total, *results = builder.loop([const(I32, 0)] * 2, iteration)
        inside = builder.body[-1].regions[0].walk()
        if len(inside) * self.warps <= min(_UNROLLED, self.budget) and all(i.op is not ops.LOOP for i in inside):
            # Written out, each warp knows its number, and with it the outcome of conditions on the thread's index.
            builder.body[-1].attr, self.budget = UNROLL, self.budget - len(inside) * self.warps
        self.shared.update((old, new) for old, new in zip(kept, results, strict=False) if old not in self.shared)
        return [total] if summed else results[len(kept) :]

    def is_at_hand(self, value: Value) -> bool:
        return value in self.shared or isinstance(value, Const | Undef)


class _Local:
    """The values that one trip of a loop over warps can see."""

    def __init__(self, looper: _Looper, warp: Term) -> None:
        self.looper = looper
        self.warp = warp
        self.values: dict[Value, Value] = {}

    def __getitem__(self, value: Value) -> Value:
        looper = self.looper
        if value not in self.values:
            if looper.is_at_hand(value):
                self.values[value] = looper.shared.get(value, value)
            elif isinstance(value, Instr) and value in looper.costs:
                looper.builder.body.append(self.copy(value))
            else:
                self.values[value] = looper.restore(value, self.warp)
        return self.values[value]

    def copy(self, instr: Instr) -> Instr:
        inner = list(instr.walk())
        own = {v for i in inner for v in (*i.outputs, *(p for nested in i.regions for p in nested.params))}
        for i in inner:
            for value in (*i.args, *(y for nested in i.regions for y in nested.yields)):
                if value not in own:
                    self[value]
        copy = copy_instr(instr, self.values)
        for i in copy.walk():
            if i.op is ops.WARP_ID:
                i.op, i.args = ops.BITCAST, [self.warp.value]
        return copy
