"""Removes instructions, results and loop parameters that no effect depends on."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.ops import Effect
from pumice.ir.rewrite import sources


def has_effect(instr: Instr) -> bool:
    """A loop that waits on a volatile load must stay, and so must a meeting that other lanes come to."""
    return (
        instr.op.effect is Effect.WRITES or instr.op in ops.MEETINGS or (instr.op is ops.LOAD and instr.attr.volatile)
    )


def remove_dead_code(region: Region) -> None:
    flows = sources(region)
    owners: dict[Value, Instr] = {}  # the construct that a value needs in order to exist
    pending = list(region.yields)
    for instr in region.walk():
        if instr.regions:
            for nested in instr.regions:
                owners.update(dict.fromkeys([*nested.params, *nested.body], instr))
            owners.update(dict.fromkeys(instr.results, instr))
        elif has_effect(instr):
            pending.append(instr)
    live: set[Value] = set()
    while pending:
        value = pending.pop()
        if value in live:
            continue
        live.add(value)
        if value in owners:
            pending.append(owners[value])
        if isinstance(value, Instr):
            pending += value.regions[0].yields[:1] if value.op is ops.LOOP else value.args
        else:
            pending += flows.get(value, ())
    _sweep(region, live)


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
            else:
                nested.yields = kept(nested.yields, instr.results)
            _sweep(nested, live)
        instr.results = kept(instr.results, instr.results)
