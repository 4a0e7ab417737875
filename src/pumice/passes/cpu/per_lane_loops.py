"""Arranges a loop in which each lane walks its own stretch of memory, for a length of its own.

Run one lane after another, each short walk would end in a mispredicted branch. So at first the lanes take turns, a
trip each, which also overlaps their loads. Only those that outlast the turns finish alone.
"""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.dataflow import free_values
from pumice.ir.matching import match
from pumice.ir.nodes import FALSE, Instr, Region, Value, const, undef
from pumice.ir.rewrite import copy_instr, inline_copy, lower
from pumice.ir.terms import Term
from pumice.ir.types import I32

_TURNS = 16
_EXTENSIONS = {ops.SLT: ops.SEXT, ops.ULT: ops.ZEXT}
_BATCH = 4  # trips to a turn, while they are certain


def arrange_walk(builder: Builder, loop: Instr) -> Sequence[Value]:
    (body,) = loop.regions
    return _take_turns(builder, body, _skip_batches(builder, body, loop.args))


def _skip_batches(builder: Builder, body: Region, starts: Sequence[Value]) -> Sequence[Value]:
    """If the loop counts up by one, run all but its last few trips. Returns the parameters for those."""
    test = body.yields[0]
    if not (isinstance(test, Instr) and test.op in _EXTENSIONS and test.args[0] in body.nexts):
        return starts
    (following, bound), index = test.args, body.nexts.index(test.args[0])
    counter, step = match(following, ops.ADD) or (None, following)
    if counter is not body.params[index] or Term(builder, step).known != 1:
        return starts
    if Term(builder, bound).known is None and bound not in free_values(body):
        return starts

    def has_batch(values: Sequence[Value]) -> Value:
        at = Term(builder, values[index])
        return (at.apply(test.op, Term(builder, bound)) & (Term(builder, bound) - at > _BATCH)).value

    batch = Region([Value(start.type) for start in starts])
    carried = batch.params
    offsets: dict[Value, int] = {}
    with builder.inside(batch):
        for trip in range(1, _BATCH + 1):
            carried = inline_copy(builder, body, carried)[1 : 1 + len(starts)]
            offsets[carried[index]] = trip
        batch.yields = [has_batch(carried), *carried, *carried]

    def from_first(builder: Builder, cast: Instr) -> Term | None:
        """The counter cannot wrap in a batch, so its accesses are neighbours."""
        offset = offsets.get(cast.args[0])
        return Term(builder, builder.like(cast, batch.params[index])) + offset if offset else None

    lower(batch, {_EXTENSIONS[test.op]}, from_first)
    return builder.if_(has_batch(starts), lambda: _take_turns(builder, batch, starts), lambda: starts)


def _take_turns(builder: Builder, body: Region, starts: Sequence[Value]) -> Sequence[Value]:
    def turn(count: Value, *params: Value) -> list[Value]:
        def finish() -> list[Value]:
            exits = builder.for_each_lane(lambda: builder.loop(params, lambda *own: inline_copy(builder, body, own)))
            return [FALSE, *(undef(param.type) for param in params), *exits]

        number = Term(builder, count)
        more, *values = builder.if_((number < _TURNS).value, lambda: _one_trip(builder, body, params), finish)
        return [more, (number + 1).value, *values]

    return builder.loop([const(I32, 0), *starts], turn)


def _one_trip(builder: Builder, body: Region, params: Sequence[Value]) -> list[Value]:
    """What needs no memory, such as a counter, stays in vectors."""
    copies, loaded, counting = dict(zip(body.params, params, strict=True)), set[Value](), []
    for instr in body.body:
        if instr.op.pure and loaded.isdisjoint(instr.args):
            counting.append(copy_instr(instr, copies))
        else:
            loaded.update(instr.outputs)
    trip = Region(body.params, [value for value in dict.fromkeys(body.yields) if value in loaded])
    trip.body = body.body
    copies |= zip(trip.yields, builder.for_each_lane(lambda: inline_copy(builder, trip, params)), strict=True)
    builder.body += counting  # afterwards, or the lanes would read these vectors in place of their own copies
    return [copies.get(value, value) for value in body.yields]
