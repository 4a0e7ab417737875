"""How often a loop runs, where constants decide that."""

from __future__ import annotations

from pumice.ir.builder import evaluate
from pumice.ir.nodes import FALSE, Const, Instr, Value


def counters(loop: Instr) -> set[Value] | None:
    """The values that the loop's test rests on, if they are all its own, pure, and start as constants."""
    (body,) = loop.regions
    carried = {param: pair for param, *pair in zip(body.params, loop.args, body.nexts, strict=True)}
    own, found, pending = set(body.body), set[Value](), [body.yields[0]]
    while pending:
        value = pending.pop()
        if value in found or isinstance(value, Const):
            continue
        found.add(value)
        if value in carried:
            pending += carried[value]
        elif isinstance(value, Instr) and value in own and value.op.pure and value.args:
            pending += value.args
        else:
            return None
    return found


def trip_count(loop: Instr, limit: int) -> int | None:
    """By running the test, at most `limit` times."""
    (body,), needed = loop.regions, counters(loop)
    if needed is None:
        return None
    steps, known = [instr for instr in body.body if instr in needed], dict(zip(body.params, loop.args, strict=True))
    for trips in range(1, limit + 1):
        for instr in steps:
            if not (value := evaluate(instr.op, instr.type, [known.get(arg, arg) for arg in instr.args], instr.attr)):
                return None
            known[instr] = value
        if known.get(body.yields[0], body.yields[0]) is FALSE:
            return trips
        known = {param: known.get(value, value) for param, value in zip(body.params, body.nexts, strict=True)}
    return None
