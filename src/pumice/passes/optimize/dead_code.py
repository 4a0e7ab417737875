"""Removes instructions, results and loop parameters that no effect depends on."""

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
    """Uses follow definitions, so only a loop needs more than one look. Returns whether anything in it is live."""
    found = False
    for instr in reversed(region.body):
        if not instr.regions:
            if instr not in live and (instr.op.pure or not has_effect(instr)):
                continue
            live.update(instr.args)
        elif not (_mark_loop if instr.op is ops.LOOP else _mark_branch)(instr, live):
            continue
        live.add(instr)
        found = True
    return found


def _mark_branch(instr: Instr, live: set[Value]) -> bool:
    wanted = [index for index, result in enumerate(instr.results) if result in live] if instr.results else ()
    found = bool(wanted)
    for arm in instr.regions:
        for index in wanted:
            live.add(arm.yields[index])
        if arm.body and _mark(arm, live):
            found = True
    if found:
        live.update(instr.args)
    return found


def _mark_loop(instr: Instr, live: set[Value]) -> bool:
    (body,) = instr.regions
    exits = [value for result, value in zip(instr.results, body.exits, strict=True) if result in live]
    if not (exits or instr in live or any(map(has_effect, body.walk()))):
        return False
    live.update(exits, body.yields[:1])
    while True:
        _mark(body, live)
        before = len(live)
        while not live.issuperset(nexts := [n for p, n in zip(body.params, body.nexts, strict=True) if p in live]):
            live.update(nexts)
        if len(live) == before:
            live.update(start for param, start in zip(body.params, instr.args, strict=True) if param in live)
            return True


def _sweep(region: Region, live: set[Value]) -> None:
    def kept(values: Sequence[Value], owners: Sequence[Value]) -> list[Value]:
        return [value for value, owner in zip(values, owners, strict=True) if owner in live]

    region.body = [instr for instr in region.body if instr in live]
    for instr in region.body:
        if not instr.regions:
            continue
        for nested in instr.regions:
            if instr.op is ops.LOOP:
                params = nested.params
                nested.yields = [nested.yields[0], *kept(nested.yields[1:], [*params, *instr.results])]
                instr.args, nested.params = kept(instr.args, params), kept(params, params)
            elif nested.yields:
                nested.yields = kept(nested.yields, instr.results)
            if nested.body:
                _sweep(nested, live)
        if instr.results:
            instr.results = kept(instr.results, instr.results)
