"""Makes each loop that waits for another thread pause before it tries again."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.dataflow import incoming_values
from pumice.ir.forms import Form
from pumice.ir.nodes import FALSE, TRUE, Instr, Value
from pumice.ir.program import Program
from pumice.ir.types import BOOL, Space
from pumice.passes import compiler_pass


def _polls(instr: Instr) -> bool:
    return instr.op in (ops.ATOMIC, ops.CAS) or (instr.op is ops.LOAD and instr.attr.volatile)


@compiler_pass(takes=Form.KERNEL | Form.PLACED)
def insert_pauses(program: Program) -> None:
    """Make each loop that waits for a change in memory pause before it tries again."""
    region = program.region
    loops = [i for i in region.walk() if i.op is ops.LOOP and any(map(_polls, i.walk()))]
    flows = incoming_values(region) if loops else {}
    for loop in loops:
        if _waits(loop, flows):
            (body,) = loop.regions
            is_idle: Value = FALSE
            if not body.params and all(map(_only_looks, body.walk())):
                is_idle = Value(BOOL)
                body.params, loop.args, body.yields[1:1] = [is_idle], [FALSE], [TRUE]
            builder = Builder(body)
            builder.location = loop.location
            with builder.when(body.yields[0]):
                builder.emit(ops.PAUSE, is_idle)


def _only_looks(instr: Instr) -> bool:
    """At what only the block's own threads can change."""
    is_local = instr.op is ops.LOAD and instr.attr.space in (Space.SHARED, Space.PRIVATE, Space.PARAM)
    return instr.op.pure or instr.op in (ops.IF, ops.FENCE, ops.VERIFY) or is_local


def _waits(loop: Instr, flows: dict[Value, list[Value]]) -> bool:
    """Whether the loop's end depends on polled memory, in a way that this thread cannot bring about.

    A retry loop around compare-and-swap expects what it has just read, so it succeeds when left alone.
    """
    (body,) = loop.regions
    if any(instr.op in ops.BARRIERS for instr in body.body):
        return False  # the others run at the barrier
    steering = {
        result: [instr.regions[0].yields[0] if instr.op is ops.LOOP else instr.args[0]]
        for instr in body.walk()
        if instr.regions
        for result in instr.results
    }
    inside: set[Value] = {*steering, *body.walk()}
    inside.update(param for instr in loop.walk() for nested in instr.regions for param in nested.params)

    def polls_behind(value: Value) -> list[Instr]:
        found, pending, seen = [], [value], set()
        while pending:
            value = pending.pop()
            if value not in inside or value in seen:
                continue
            seen.add(value)
            if not isinstance(value, Instr):
                pending += [*flows[value], *steering.get(value, ())]
            elif _polls(value):
                found.append(value)
            else:
                pending += value.args
        return found

    polls = polls_behind(body.yields[0])
    return bool(polls) and not any(poll.op is ops.CAS and polls_behind(poll.args[1]) for poll in polls)
