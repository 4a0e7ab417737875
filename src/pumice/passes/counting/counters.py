"""Builds the code that adds to a counter."""

from __future__ import annotations

from collections.abc import Iterable

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import Atomic, Update
from pumice.ir.builder import Builder
from pumice.ir.counters import WORD_BYTES, Counter, Counts, Event
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.nodes import Region
from pumice.ir.terms import Term, launch_value, query
from pumice.ir.types import I64, Space
from pumice.source import Location

_ADD = Atomic(Space.GLOBAL, Update.ADD)


def with_inner_regions(region: Region) -> list[Region]:
    return [region, *(inner for instr in region.walk() for inner in instr.regions)]


def new_counter(builder: Builder, plan: LaunchPlan, event: Event, locations: Iterable[Location | None]) -> Term:
    """Returns the counter's address."""
    offset = len(plan.counters) * len(Counts._fields) * WORD_BYTES
    plan.counters.append(Counter(event, [location.frames() for location in dict.fromkeys(locations) if location]))
    return launch_value(builder, LaunchValue.COUNTERS) + offset


def count_thread(counter: Term) -> None:
    counter.apply(ops.ATOMIC, 1, attr=_ADD)


def count_warp(counter: Term, active: Term, *costs: Term) -> None:
    """Counts one event for the active lanes, with its cost and perhaps its least cost."""
    builder = counter.builder
    with builder.when(query(builder, ops.LANE_ID).eq(active.lowest_bit()).value):
        count_thread(counter)
        for word, cost in enumerate(costs, 1):
            (counter + word * WORD_BYTES).apply(ops.ATOMIC, cost.resize(I64), attr=_ADD)
