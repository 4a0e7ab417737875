"""Finds the places where a thread may wait for another of its block in a way that lockstep cannot serve."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.nodes import FALSE, Instr, Region, Value
from pumice.ir.ops import Op
from pumice.ir.rewrite import sources
from pumice.passes.barriers import barrier_holders
from pumice.passes.uniformity import Level, Uniformity


def _polls(instr: Instr) -> bool:
    return instr.op in (ops.ATOMIC, ops.CAS) or (instr.op is ops.LOAD and instr.attr.volatile)


def insert_pauses(region: Region) -> None:
    """Make each loop that waits for a change in memory pause before it tries again."""
    loops = [i for i in region.walk() if i.op is ops.LOOP and any(map(_polls, i.walk()))]
    flows = sources(region) if loops else {}
    for loop in loops:
        if _waits(loop, flows):
            builder = Builder(loop.regions[0])
            builder.location = loop.location
            with builder.when(loop.regions[0].yields[0]):
                builder.emit(ops.PAUSE)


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


def unmatched_barriers(region: Region, uniformity: Uniformity) -> set[Instr]:
    """The constructs in which some threads may skip a barrier, and then meet a different one."""
    holding, found = barrier_holders(region), set()

    def search(region: Region, followed: bool) -> None:
        for instr in reversed(region.body):
            if instr not in holding:
                continue
            arms = [arm for arm in instr.regions if not holding.isdisjoint(arm.body)]
            if arms and uniformity.control(instr) > Level.BLOCK and (followed or len(arms) > 1):
                found.add(instr)
            for arm in arms:
                search(arm, followed or (instr.op is ops.LOOP and not ends_loop(instr, arm)))
            followed = True

    def ends_loop(loop: Instr, body: Region) -> bool:
        """Whether the threads that skip the loop's last barrier also leave the loop."""
        last = next(instr for instr in reversed(body.body) if instr in holding)
        return _skipping_clears(last, body.yields[0], holding)

    search(region, False)
    return found


def _skipping_clears(branch: Instr, flag: Value, holding: set[Instr]) -> bool:
    if branch.op is not ops.IF or flag not in branch.results:
        return False
    index = branch.results.index(flag)
    for arm in branch.regions:
        last = next((instr for instr in reversed(arm.body) if instr in holding), None)
        value = arm.yields[index]
        if last is None and value is not FALSE:
            return False
        if last is not None and last.regions and not _skipping_clears(last, value, holding):
            return False
    return True


def split_meetings(region: Region, uniformity: Uniformity) -> set[Instr]:
    """The branches after which lanes of one warp may wait for each other at different instructions."""
    found: set[Instr] = set()

    def search(region: Region) -> set[Op]:
        """Returns the kinds of warp operation in the region."""
        kinds: set[Op] = set()
        alternatives: dict[Value, tuple[Instr, set[Op]]] = {}  # a flag leads on from the branch that set it
        for instr in region.body:
            arms = [search(arm) for arm in instr.regions]
            inner = set().union(*arms)
            kinds |= inner | ({instr.op} & ops.MEETINGS)
            if instr.op is ops.IF and inner:
                first, earlier = alternatives.get(instr.args[0], (instr, set()))
                if uniformity.control(instr) > Level.WARP and (arms[0] & arms[1] or inner & earlier):
                    found.add(first)
                alternatives.update(dict.fromkeys(instr.results, (first, inner | earlier)))
        return kinds

    search(region)
    return found
