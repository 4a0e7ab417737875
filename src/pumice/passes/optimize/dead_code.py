"""Removes the instructions, results and loop parameters on which no effect depends.

This is mark and sweep, so a cycle of values that only feed each other is removed too:

    loop i32 0, i32 0 (%i: i32, %sum: i32) {           loop i32 0 (%i: i32) {
      %more: i32 = add %sum, %i                  =>      ...
      ...                                                yield %again, %next
      yield %again, %next, %more                       }
    }

A loop that has no effect and no live result is removed even if it might never end, as C++ allows.
"""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.matching import has_effect
from pumice.ir.nodes import Instr, Region, Value


def remove_dead_code(region: Region) -> None:
    live = set(region.yields)
    _mark(region, live)
    _sweep(region, live)


def _mark(region: Region, live: set[Value]) -> bool:
    """Adds a region's live instructions and their operands to `live`. Returns whether there are any.

    Uses follow definitions, so one backward walk is enough for everything but a loop.
    """
    has_live_code = False
    for instr in reversed(region.body):
        if not instr.regions:
            # This runs very often, and the test for purity saves most of the calls.
            if instr not in live and (instr.op.pure or not has_effect(instr)):
                continue
            live.update(instr.args)
        elif instr.op is ops.LOOP:
            if not _mark_loop(instr, live):
                continue
        elif not _mark_branch(instr, live):
            continue
        live.add(instr)
        has_live_code = True
    return has_live_code


def _mark_branch(branch: Instr, live: set[Value]) -> bool:
    """Returns whether an `if` or a `switch` is live."""
    live_results = [index for index, result in enumerate(branch.results) if result in live] if branch.results else ()
    is_live = bool(live_results)
    for arm in branch.regions:
        for index in live_results:
            live.add(arm.yields[index])
        if arm.body and _mark(arm, live):
            is_live = True
    if is_live:
        live.update(branch.args)
    return is_live


def _mark_loop(loop: Instr, live: set[Value]) -> bool:
    """Returns whether a loop is live."""
    (body,) = loop.regions
    live_exits = [value for result, value in zip(loop.results, body.exits, strict=True) if result in live]
    if not (live_exits or loop in live or any(map(has_effect, body.walk()))):
        return False
    live.update(live_exits)
    live.add(loop.selector)
    _mark(body, live)
    while _mark_next_values(body, live):
        _mark(body, live)
    live.update(_of_live(loop.args, body.params, live))
    return True


def _mark_next_values(body: Region, live: set[Value]) -> bool:
    """Marks the next values of a loop's live parameters. Returns whether any of those was not yet live."""
    count = len(live)
    # A next value may itself be a parameter.
    while True:
        needed = _of_live(body.nexts, body.params, live)
        if live.issuperset(needed):
            return len(live) > count
        live.update(needed)


def _sweep(region: Region, live: set[Value]) -> None:
    region.body = [instr for instr in region.body if instr in live]
    for instr in region.body:
        if not instr.regions:
            continue
        keeps_results = live.issuperset(instr.results)
        for nested in instr.regions:
            if instr.op is ops.LOOP:
                again, *passed_on = nested.yields
                nested.yields = [again, *_of_live(passed_on, [*nested.params, *instr.results], live)]
                instr.args = _of_live(instr.args, nested.params, live)
                nested.params = [param for param in nested.params if param in live]
            elif not keeps_results:
                nested.yields = _of_live(nested.yields, instr.results, live)
            if nested.body:
                _sweep(nested, live)
        if not keeps_results:
            instr.results = [result for result in instr.results if result in live]


def _of_live(values: Sequence[Value], receivers: Sequence[Value], live: set[Value]) -> list[Value]:
    """Returns the values that flow into a live receiver, which is a parameter or a result."""
    return [value for value, receiver in zip(values, receivers, strict=True) if receiver in live]
