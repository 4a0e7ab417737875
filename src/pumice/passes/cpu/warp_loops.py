"""Makes one CPU thread run a block: each phase, which is the code between two barriers, becomes a loop over the warps.

    %x: vector<i32, 32> = load[global] %p          loop i32 0 (%warp: i32) {
    barrier                                          %x: vector<i32, 32> = load[global] %p
    store[shared] %q, %x                     =>      store[frame] %slot_of_warp, %x
                                                   }
                                                   loop i32 0 (%warp: i32) {
                                                     %x: vector<i32, 32> = load[frame] %slot_of_warp
                                                     store[shared] %q, %x
                                                   }

A branch or a loop that holds a barrier is the same for the whole block, and stays outside the loops over warps.

A value that crosses a barrier is kept once if the whole block shares it. Any other is computed again where it is
needed, if that is cheap, or else saved in the frame, once for each warp.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.abi import LUCK_OFFSET, LaunchValue
from pumice.ir.attributes import UNROLL, Access, Symbol
from pumice.ir.builder import Builder
from pumice.ir.dataflow import defined_values, used_values
from pumice.ir.forms import Form
from pumice.ir.matching import barrier_holders
from pumice.ir.nodes import Instr, Region, Static, Undef, Value, const, walk
from pumice.ir.program import Program
from pumice.ir.rewrite import copy_instr
from pumice.ir.terms import Term, launch_value, query
from pumice.ir.types import BOOL, I8, I32, Space, Vector, integer
from pumice.passes import compiler_pass
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.lower.arguments import place_cpu_arguments
from pumice.passes.lower.atomics import lower_atomics

_FRAME = Access(Space.FRAME)
_WRITING_OPS = frozenset({ops.STORE, ops.STORE_MASKED, ops.STORE_STREAMING, ops.ATOMIC, ops.CAS})
# Up to this many instructions are repeated in place of a store and a load, unless one of them is slow.
_MOST_RECOMPUTED = 10
_SLOW_OPS = frozenset({ops.FDIV, ops.SQRT, ops.UDIV, ops.SDIV, ops.UREM, ops.PERMUTE})
# Unrolling a loop over warps gains in short phases, such as the steps of a reduction, and costs compile time. These
# are the most instructions that one such loop may become, and that all those of a kernel may become together.
_MOST_UNROLLED_IN_PHASE = 400
_MOST_UNROLLED_IN_KERNEL = 8000
# Multiplying by this, which is 2**32 over the golden ratio, scatters neighbouring numbers in all but the low bits.
_SCATTERING_FACTOR = 0x9E3779B1
_POOR_BITS = 16


class _Phase(NamedTuple):
    """Code without a barrier. `end` is the barrier or the construct that follows, or None at the end of a region."""

    instrs: list[Instr]
    end: Instr | None


class _Move(NamedTuple):
    """Gives a value to a loop's parameter or a construct's result that lives in the frame."""

    destination: Value
    source: Value


class _Handover(NamedTuple):
    """What a phase passes on to a construct. The warps' own values are moves, and the block's stay in SSA form."""

    moves: Sequence[_Move] = ()
    uniform: Sequence[Value] = ()


@compiler_pass(takes=Form.VECTOR, gives=Form.CPU, after=[lower_atomics, place_cpu_arguments])
def loop_over_warps(program: Program) -> None:
    looper = _Looper(program)
    looper.rebuild(program.region, _Handover())
    program.region.body = looper.builder.body


def _drop_redundant_barriers(region: Region, boundaries: set[Instr]) -> None:
    """Every phase ends as a barrier does. So a barrier is not needed if only arithmetic parts it from the next end."""
    kept = []
    is_end_next = True
    for instr in reversed(region.body):
        if not (is_end_next and instr.op is ops.BARRIER):
            kept.append(instr)
        if instr in boundaries:
            is_end_next = True
            for nested in instr.regions:
                _drop_redundant_barriers(nested, boundaries)
        elif not instr.op.pure and instr.op is not ops.STOPPED:
            is_end_next = False
    region.body = kept[::-1]


def _phases(region: Region, boundaries: set[Instr]) -> list[_Phase]:
    phases = []
    instrs: list[Instr] = []
    for instr in region.body:
        if instr in boundaries:
            phases.append(_Phase(instrs, instr))
            instrs = []
        else:
            instrs.append(instr)
    return [*phases, _Phase(instrs, None)]


def _overtaken_loads(region: Region, boundaries: set[Instr]) -> set[Instr]:
    """Returns the loads in phases that also write their space. One warp's write may come between two warps' reads."""
    loads: set[Instr] = set()
    for instrs, end in _phases(region, boundaries):
        inner = walk(instrs)
        written = {instr.attr.space for instr in inner if instr.op in _WRITING_OPS}
        loads.update(instr for instr in inner if instr.op is ops.LOAD and instr.attr.space in written)
        if end:
            for nested in end.regions:
                loads |= _overtaken_loads(nested, boundaries)
    return loads


class _Looper:
    def __init__(self, program: Program) -> None:
        self.builder = Builder()
        self.warps = program.target.warps
        self.is_seeded = program.target.is_seeded
        self.phases_built = 0
        self.slot_alignment = program.target.processor.cache_line_bytes
        self.unroll_budget = _MOST_UNROLLED_IN_KERNEL
        # These are the barriers, and the constructs that hold one.
        self.boundaries = barrier_holders(program.region)
        _drop_redundant_barriers(program.region, self.boundaries)
        self.uniformity = Uniformity(program.region, out_of_step=_overtaken_loads(program.region, self.boundaries))

        # These are the values that some phase uses and does not define.
        self.crossing: set[Value] = set()
        # This has each value that is cheap enough to compute again, with the instructions that it takes.
        self.recompute_costs: dict[Value, int] = {}
        self.analyze(program.region)

        # This has the new value for each old one that the block shares, once it is visible outside the warps' loops.
        self.block_values: dict[Value, Value] = {}
        self.slots: dict[Value, Symbol] = {}
        # These share the slot of a loop's parameter or result: its next value, or a result that repeats it.
        self.slot_owners: dict[Value, Value] = {}

    def analyze(self, region: Region) -> None:
        for instrs, end in _phases(region, self.boundaries):
            used = {*used_values(instrs), *(end.args if end else region.yields)}
            self.crossing |= used.difference(*(instr.outputs for instr in instrs))
            for instr in instrs:
                if instr.op.pure and instr.op not in _SLOW_OPS:
                    cost = 1 + sum(map(self.recompute_cost, instr.args))
                    if cost <= _MOST_RECOMPUTED:
                        self.recompute_costs[instr] = cost
            if end:
                for nested in end.regions:
                    self.analyze(nested)

    def recompute_cost(self, value: Value) -> int:
        if self.is_uniform(value):
            return 0
        return self.recompute_costs.get(value, _MOST_RECOMPUTED + 1)

    def is_uniform(self, value: Value) -> bool:
        return self.uniformity[value] is Level.BLOCK

    def is_visible(self, value: Value) -> bool:
        """Returns whether a value can be had outside the loops over warps."""
        return value in self.block_values or isinstance(value, Static)

    def needs_saving(self, value: Value) -> bool:
        return value in self.crossing and not self.is_uniform(value) and value not in self.recompute_costs

    def slot(self, value: Value, warp: Term) -> Term:
        """Returns the address at which a warp keeps a value."""
        size = value.type.size
        owner = self.slot_owners.get(value, value)
        if owner not in self.slots:
            self.slots[owner] = Symbol("saved", Space.FRAME, size * self.warps, self.slot_alignment)
        return query(self.builder, ops.ADDRESS, self.slots[owner]) + warp * size

    def save(self, old: Value, new: Value, warp: Term) -> None:
        """A mask is saved as an integer with a bit for each lane, and a single bool as a byte."""
        stored = Term(self.builder, new)
        if old.type.scalar is BOOL:
            stored = stored.bits() if isinstance(old.type, Vector) else stored.resize(I8)
        self.slot(old, warp).store(stored, _FRAME)

    def restore(self, old: Value, warp: Term) -> Value:
        slot = self.slot(old, warp)
        if old.type.scalar is not BOOL:
            return slot.load(old.type, _FRAME).value
        if isinstance(old.type, Vector):
            return slot.load(integer(old.type.length), _FRAME).bitcast(old.type).value
        return slot.load(I8, _FRAME).ne(0).value

    def handover(self, destinations: Sequence[Value], sources: Sequence[Value]) -> _Handover:
        moves = [_Move(*pair) for pair in zip(destinations, sources, strict=True)]
        return _Handover(
            moves=[move for move in moves if not self.is_uniform(move.destination)],
            uniform=[move.source for move in moves if self.is_uniform(move.destination)],
        )

    def receive(self, destinations: Sequence[Value], new_values: Sequence[Value]) -> None:
        """Notes the new values for those of the destinations that the block shares."""
        self.block_values.update(zip(filter(self.is_uniform, destinations), new_values, strict=True))

    def rebuild(self, region: Region, handover: _Handover) -> list[Value]:
        """Rebuilds a region that ends with a handover. Returns the new values for the uniform part of that."""
        *phases, last = _phases(region, self.boundaries)
        for instrs, end in phases:
            assert end is not None
            self.builder.location = end.location
            if end.op is ops.LOOP:
                self.rebuild_loop(instrs, end)
            elif end.op is ops.IF:
                self.rebuild_branch(instrs, end)
            elif end.op is ops.BLOCK_SUM:
                (self.block_values[end],) = self.rebuild_phase(instrs, _Handover(), summand=end.args[0])
            else:
                self.rebuild_phase(instrs, _Handover())
        return self.rebuild_phase(last.instrs, handover)

    def rebuild_branch(self, preceding: list[Instr], branch: Instr) -> None:
        (condition,) = self.rebuild_phase(preceding, _Handover(uniform=[branch.selector]))
        arms = [partial(self.rebuild, arm, self.handover(branch.results, arm.yields)) for arm in branch.regions]
        self.receive(branch.results, self.builder.if_(condition, *arms))

    def rebuild_loop(self, preceding: list[Instr], loop: Instr) -> None:
        (body,) = loop.regions
        self.update_in_place(body)
        carried = self.handover([*body.params, *loop.results], [*body.nexts, *body.exits])
        end_of_trip = _Handover(self.coalesce(carried.moves, loop), [loop.selector, *carried.uniform])

        def trip(*params: Value) -> list[Value]:
            self.receive(body.params, params)
            return self.rebuild(body, end_of_trip)

        starts = self.rebuild_phase(preceding, self.handover(body.params, loop.args))
        self.receive(loop.results, self.builder.loop(starts, trip))

    def update_in_place(self, body: Region) -> None:
        """Lets the next value of a loop's parameter take the parameter's slot, if no later phase reads the old one."""
        made_in: dict[Value, int] = {}
        last_read_in: dict[Value, int] = {}
        for number, (instrs, end) in enumerate(_phases(body, self.boundaries)):
            made_in.update(dict.fromkeys((value for instr in instrs for value in instr.outputs), number))
            last_read_in.update(dict.fromkeys(used_values(instrs), number))
            # What ends a phase comes after the phase's saves.
            last_read_in.update(dict.fromkeys(used_values([end]) if end else body.yields, number + 1))
        for param, following in zip(body.params, body.nexts, strict=True):
            is_saved = following in made_in and self.needs_saving(following) and following not in self.slot_owners
            if is_saved and last_read_in.get(param, 0) <= made_in[following]:
                self.slot_owners[following] = param

    def coalesce(self, moves: Sequence[_Move], loop: Instr) -> list[_Move]:
        """Lets each result of a loop share the slot of an earlier move of the same value. Returns the other moves."""
        first_destinations: dict[Value, Value] = {}
        needed = []
        for move in moves:
            first = first_destinations.setdefault(move.source, move.destination)
            is_repeated = first is not move.destination and not isinstance(move.source, Undef)
            if is_repeated and move.destination in loop.results:
                self.slot_owners[move.destination] = first
            else:
                needed.append(move)
        return needed

    def is_needless(self, move: _Move) -> bool:
        return isinstance(move.source, Undef) or self.slot_owners.get(move.source) is move.destination

    def rebuild_phase(self, instrs: list[Instr], handover: _Handover, summand: Value | None = None) -> list[Value]:
        """Builds a loop over the warps. Returns the handover's uniform values, or else the summand's total."""
        builder = self.builder
        outputs = [value for instr in instrs for value in instr.outputs]
        uniform_outputs = list(filter(self.is_uniform, outputs))
        saves = [_Move(value, value) for value in outputs if self.needs_saving(value)]
        moves = [move for move in handover.moves if not self.is_needless(move)]

        # Arithmetic that the whole block shares is done once, before the loop.
        for instr in instrs:
            if instr.op.pure and self.is_uniform(instr) and all(map(self.is_visible, instr.args)):
                builder.body.append(copy_instr(instr, self.block_values))

        def trip(index: Value, total: Value) -> list[Value]:
            turn = Term(builder, index)
            warp = self.seeded_warp(turn) if self.is_seeded else turn
            scope = _WarpScope(self, warp)
            for instr in instrs:
                if instr not in self.block_values:
                    scope.copy(instr)
            # One move may overwrite the source of another, so all the sources are read first.
            pending = [(destination, scope.materialize(source)) for destination, source in [*saves, *moves]]
            for destination, value in pending:
                self.save(destination, value, warp)
            if summand is not None:
                total = builder.emit(ops.ADD, total, scope.materialize(summand))
            # Every warp computes the same for these, so the last warp's values stand for the block's.
            results = [scope.materialize(value) for value in (*uniform_outputs, *handover.uniform)]
            following = turn + 1
            return [(following < self.warps).value, following.value, total, total, *results]

        total, *results = builder.loop([const(I32, 0), const(I32, 0)], trip)
        self.unroll_if_short(builder.body[-1])
        for old, new in zip(uniform_outputs, results, strict=False):
            self.block_values.setdefault(old, new)
        return results[len(uniform_outputs) :] if summand is None else [total]

    def seeded_warp(self, turn: Term) -> Term:
        """Each phase starts at a warp of its own and goes round in either direction, as the block's luck decides."""
        self.phases_built += 1
        luck = (launch_value(self.builder, LaunchValue.SUMS) + LUCK_OFFSET).load(I32, Access(Space.GLOBAL))
        choice = ((luck + self.phases_built) * _SCATTERING_FACTOR) >> _POOR_BITS
        steps = choice.bit(0).select(turn, self.warps - turn)
        return ((choice >> 1) + steps) % self.warps

    def unroll_if_short(self, loop: Instr) -> None:
        """Once unrolled, each warp knows its number, and with it the outcome of conditions on the thread's index."""
        instrs = loop.regions[0].walk()
        size = len(instrs) * self.warps
        if size <= min(_MOST_UNROLLED_IN_PHASE, self.unroll_budget) and all(i.op is not ops.LOOP for i in instrs):
            loop.attr = UNROLL
            self.unroll_budget -= size


class _WarpScope:
    """The values that one trip of a loop over warps can see."""

    def __init__(self, looper: _Looper, warp: Term) -> None:
        self.looper = looper
        self.warp = warp
        self.values: dict[Value, Value] = {}

    def materialize(self, old: Value) -> Value:
        """Returns the new value for an old one. On its first use, one from another phase is recomputed or loaded."""
        looper = self.looper
        if old not in self.values:
            if looper.is_visible(old):
                self.values[old] = looper.block_values.get(old, old)
            elif isinstance(old, Instr) and old in looper.recompute_costs:
                self.copy(old)
            else:
                self.values[old] = looper.restore(old, self.warp)
        return self.values[old]

    def copy(self, instr: Instr) -> None:
        """Builds a copy of an instruction, after whatever that needs."""
        if instr.regions:
            own = defined_values([instr])
            needed = [value for value in used_values([instr]) if value not in own]
        else:
            needed = instr.args
        for value in needed:
            self.materialize(value)
        copy = copy_instr(instr, self.values)
        for inner in copy.walk():
            if inner.op is ops.WARP_ID:
                # A cast to the same type is a plain copy, which `simplify` removes.
                inner.op = ops.BITCAST
                inner.args = [self.warp.value]
        self.looper.builder.body.append(copy)
