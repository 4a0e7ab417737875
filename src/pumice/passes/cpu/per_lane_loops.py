"""Arranges a scan: a loop in which each lane reads its own stretch of memory, for a length of its own.

The rows of a sparse matrix are the usual case. If the lanes ran the loop one after another, each short scan would end
in a mispredicted branch. So at first the lanes take turns, one trip each, which also overlaps their loads. Only those
that outlast the turns finish alone:

    loop i32 0, ... (%turn: i32, ...) {
      if %turn < 16 {
        if each_lane { one trip }
      } {
        if each_lane { loop { the remaining trips } }
      }
    }

If the loop counts up to a bound, a first such loop takes several trips in each turn, while that many are certain.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.nodes import FALSE, Instr, Region, Value, const, undef
from pumice.ir.ops import Op
from pumice.ir.rewrite import copy_instr, inline_copy, lower_once
from pumice.ir.terms import Term
from pumice.ir.types import I32, Space
from pumice.passes.analysis.loops import Inductions
from pumice.passes.analysis.uniformity import Level
from pumice.passes.cpu.accesses.shapes import AccessShapes

# This many scalar instructions are taken to cost as much as one lane's share of a gather. A loop with more work than
# that for each scattered load stays in vectors.
_INSTRS_PER_GATHER = 16
# Each turn passes the loop's state through the frame. A scan that lasts longer than this is taken to be long enough
# that one mispredicted branch costs less.
_MOST_TURNS = 16
# More trips in a batch share the cost of a turn, but leave more trips over for the turns that follow.
_TRIPS_PER_BATCH = 4
# A counter that is below its bound by one of these comparisons has not wrapped, as the matching extension sees it.
_EXTENSIONS = {ops.SLT: ops.SEXT, ops.ULT: ops.ZEXT}


class _Counter(NamedTuple):
    """A loop's parameter that goes up by one. The loop goes on while the next value is less than the bound."""

    position: int
    less: Op
    bound: Value


def is_scan(loop: Instr, shapes: AccessShapes) -> bool:
    """Returns whether each thread reads its own stretch of memory, of its own length, and does little else."""
    if shapes.uniformity[loop.selector] <= Level.WARP:
        return False
    instrs = loop.walk()
    needs_no_other_lane = all(instr.op.pure or instr.regions or shapes.is_vectorizable(instr) for instr in instrs)
    if not needs_no_other_lane:
        return False
    inductions = Inductions(loop, shapes.forms)

    def is_sequential(load: Instr) -> bool:
        factors = inductions.factors(load.args[0])
        step = sum(factor * (inductions.constant_step(param) or 0) for param, factor in factors)
        return 0 < abs(step) <= shapes.target.processor.cache_line_bytes

    loads = [instr for instr in loop.regions[0].body if instr.op is ops.LOAD and instr.attr.space is Space.GLOBAL]
    gathers = [load for load in loads if is_sequential(load) and shapes.is_scattered(load)]
    return len(gathers) * _INSTRS_PER_GATHER > len(instrs)


def arrange_scan(builder: Builder, loop: Instr) -> Sequence[Value]:
    """Builds what replaces the loop, and returns the loop's results."""
    (body,) = loop.regions
    starts: Sequence[Value] = loop.args
    if counter := _find_counter(loop):
        starts = _run_batches(builder, body, starts, counter)
    return _take_turns(builder, body, starts)


def _find_counter(loop: Instr) -> _Counter | None:
    (body,) = loop.regions
    test = loop.selector
    if not isinstance(test, Instr) or test.op not in _EXTENSIONS:
        return None
    following, bound = test.args
    if following not in body.nexts:
        return None
    position = body.nexts.index(following)
    inductions = Inductions(loop)
    if inductions.constant_step(body.params[position]) != 1 or bound in inductions.inside:
        return None
    return _Counter(position, test.op, bound)


def _run_batches(builder: Builder, body: Region, starts: Sequence[Value], counter: _Counter) -> Sequence[Value]:
    """Builds all but the last few trips of a counted loop. Returns the parameters with which those start."""
    bound = Term(builder, counter.bound)

    def has_batch(state: Sequence[Value]) -> Value:
        count = Term(builder, state[counter.position])
        return (count.apply(counter.less, bound) & (bound - count > _TRIPS_PER_BATCH)).value

    batch = Region([Value(start.type) for start in starts])
    first_count = batch.params[counter.position]
    trips_since_first: dict[Value, int] = {}
    with builder.inside(batch):
        state = batch.params
        for trip in range(1, _TRIPS_PER_BATCH + 1):
            _, *yields = inline_copy(builder, body, state)
            state = yields[: len(starts)]
            trips_since_first[state[counter.position]] = trip
        batch.yields = [has_batch(state), *state, *state]

    def extend_first_count(builder: Builder, extension: Instr) -> Term | None:
        """The counter cannot wrap within a batch. Saying so shows that the batch's accesses are neighbours."""
        trips = trips_since_first.get(extension.args[0])
        if trips is None:
            return None
        return Term(builder, builder.like(extension, first_count)) + trips

    lower_once(batch, {_EXTENSIONS[counter.less]}, extend_first_count)
    return builder.if_(has_batch(starts), lambda: _take_turns(builder, batch, starts), lambda: starts)


def _take_turns(builder: Builder, body: Region, starts: Sequence[Value]) -> Sequence[Value]:
    def finish_alone(state: Sequence[Value]) -> list[Value]:
        results = builder.for_each_lane(lambda: builder.loop(state, lambda *own: inline_copy(builder, body, own)))
        return [FALSE, *(undef(value.type) for value in state), *results]

    def turn(number: Value, *state: Value) -> list[Value]:
        turns_taken = Term(builder, number)
        again, *values = builder.if_(
            (turns_taken < _MOST_TURNS).value, lambda: _one_trip(builder, body, state), lambda: finish_alone(state)
        )
        return [again, (turns_taken + 1).value, *values]

    return builder.loop([const(I32, 0), *starts], turn)


def _one_trip(builder: Builder, body: Region, state: Sequence[Value]) -> list[Value]:
    """Builds one trip for each lane, and returns its yields. Those that need no memory are computed in vectors."""
    copies = dict(zip(body.params, state, strict=True))
    in_vectors = []
    needs_memory: set[Value] = set()
    for instr in body.body:
        if instr.op.pure and needs_memory.isdisjoint(instr.args):
            in_vectors.append(copy_instr(instr, copies))
        else:
            needs_memory.update(instr.outputs)

    trip = Region(body.params, [value for value in dict.fromkeys(body.yields) if value in needs_memory])
    trip.body = body.body
    results = builder.for_each_lane(lambda: inline_copy(builder, trip, state))
    copies.update(zip(trip.yields, results, strict=True))
    # If these came first, `simplify` would make the lanes read the vectors in place of their own scalar copies.
    builder.body += in_vectors
    return [copies.get(value, value) for value in body.yields]
