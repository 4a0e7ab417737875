"""Turns `scope` and `leave` into conditions on what follows. No code moves out of the loop that it stands in.

Each scope has a flag that says it is still running. Leaving clears the flags of all the scopes on the way, so
what follows only has to test the innermost one. A value may not be used past a construct that holds a `leave`.
"""

from __future__ import annotations

from collections import Counter

from pumice.ir import ops
from pumice.ir.attributes import Variable
from pumice.ir.builder import Builder
from pumice.ir.dataflow import free_values
from pumice.ir.forms import Form
from pumice.ir.nodes import FALSE, TRUE, Function, Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import copy_instr
from pumice.ir.types import BOOL
from pumice.passes import compiler_pass

_DEEPEST = 24  # past this, guarded stretches follow each other instead of nesting further
_LONGEST_TEST = 40  # the most instructions that are copied so that a loop tests at its end
_NOWHERE = 1 << 30


@compiler_pass(takes=Form.SHADER_SOURCE)
def remove_early_exits(program: Program) -> None:
    for function in program.functions():
        _remove_exits(function)


def _remove_exits(function: Function) -> None:
    instrs = list(function.region.walk())
    if any(instr.op is ops.SCOPE for instr in instrs):
        _tidy(function.region, Counter(instr.attr for instr in instrs if instr.op is ops.LEAVE))
        _Exits().lower(function.region, 0)


def _tidy(region: Region, leaves: Counter[int]) -> None:
    """Drops the scopes that nothing leaves early, and turns `if c { work; leave } leave` into a test and the work."""
    body: list[Instr] = []
    for instr in region.body:
        for nested in instr.regions:
            _tidy(nested, leaves)
        inner = instr.regions[0].body if instr.op is ops.SCOPE else [instr]
        if instr.op is ops.SCOPE and inner and inner[-1].op is ops.LEAVE and inner[-1].attr == instr.attr:
            leaves[inner.pop().attr] -= 1
        body += [instr] if instr.op is ops.SCOPE and leaves[instr.attr] else inner
    if len(body) > 1 and (body[-2].op, body[-1].op) == (ops.IF, ops.LEAVE):
        empty, work = sorted(body[-2].regions, key=lambda arm: len(arm.body))
        if not empty.body and work.body and work.body[-1].op is ops.LEAVE and _stands_alone(work):
            empty.body, body[-1:], work.body = body[-1:], work.body, []
    region.body = body


def _stands_alone(region: Region) -> bool:
    return all(value.op is ops.LOCAL for value in free_values(region) if isinstance(value, Instr))


class _Exits:
    def __init__(self) -> None:
        self.labels: list[int] = []
        self.flags: list[Variable] = []

    def lower(self, region: Region, depth: int) -> int:
        """Returns the index of the outermost scope that the region may leave."""
        pending, region.body = region.body[::-1], []
        builder, outermost = Builder(region), _NOWHERE
        while pending:
            instr = pending.pop()
            if instr.op is ops.LEAVE:
                index = self.labels.index(instr.attr)
                for flag in self.flags[index:]:
                    builder.set(flag, FALSE)
                return min(outermost, index)
            if not instr.regions:
                builder.body.append(instr)
            elif instr.op is ops.LOOP and (rotated := _rotate(instr)):
                pending += rotated[::-1]
            else:
                index = self.construct(builder, instr, pending, depth)
                outermost = min(outermost, index)
                if index < len(self.flags) and pending:
                    builder.body = region.body
                    guard = builder.construct(ops.IF, [builder.get(self.flags[-1])], [Region(), Region()])
                    Builder(guard.regions[1]).set(self.flags[-1], FALSE)
                    builder.body = guard.regions[0].body
        return outermost

    def construct(self, builder: Builder, instr: Instr, pending: list[Instr], depth: int) -> int:
        if instr.op is ops.SCOPE:
            self.labels.append(instr.attr)
            self.flags.append(Variable("running", BOOL))
            index = self.lower(instr.regions[0], depth)
            self.labels.pop()
            builder.set(self.flags.pop(), TRUE)
            builder.body += instr.regions[0].body
            return index if index < len(self.flags) else _NOWHERE
        builder.body.append(instr)
        open_arms = [arm for arm in instr.regions if not (arm.body and arm.body[-1].op is ops.LEAVE)]
        if instr.op is ops.IF and len(open_arms) == 1 and depth < _DEEPEST and not instr.results:
            open_arms[0].body += pending[::-1]
            pending.clear()
        index = min([self.lower(region, depth + 1) for region in instr.regions])
        if instr.op is ops.LOOP and index < len(self.flags):
            (body,), start = instr.regions, Builder()
            for flag in self.flags[index:]:  # so that the loop need not carry them
                start.set(flag, TRUE)
            body.body[:0] = start.body
            body.yields[0] = Builder(body).get(self.flags[-1])
        return index


def _rotate(loop: Instr) -> list[Instr] | None:
    """A loop that starts with its test, as that test followed by a loop that ends with it."""
    (body,) = loop.regions
    if body.body and body.body[0].op is ops.SCOPE:  # the test may stand at the start of the scope for `continue`
        inner = body.body[0].regions[0].body
        first = next((index for index, instr in enumerate(inner) if _may_leave(instr)), 0)
        if inner and _is_test(inner[first]) and all(i.attr != body.body[0].attr for i in inner[first].walk()):
            body.body[:0], inner[: first + 1] = inner[: first + 1], []
    at = next((index for index, instr in enumerate(body.body) if _is_test(instr)), None)
    if at is None or _ends_with_test(body):
        return None
    test, rest = body.body[: at + 1], body.body[at + 1 :]
    instrs = [inner for instr in test[:-1] for inner in instr.walk()]
    if len(instrs) > _LONGEST_TEST or any(instr.op in (ops.LEAVE, ops.LOOP, ops.CALL) for instr in instrs):
        return None
    mapping: dict[Value, Value] = {}
    body.body = [*rest, *(copy_instr(instr, mapping) for instr in test)]
    return [*test, loop]


def _may_leave(instr: Instr) -> bool:
    return any(inner.op is ops.LEAVE for inner in instr.walk())


def _ends_with_test(region: Region) -> bool:
    last = region.body[-1] if region.body else None
    return last is not None and (_ends_with_test(last.regions[0]) if last.op is ops.SCOPE else _is_test(last))


def _is_test(instr: Instr) -> bool:
    """Whether all it does is to leave on a condition."""
    if instr.op is not ops.IF:
        return False
    first, second = (arm.body for arm in instr.regions)
    return len(first) + len(second) == 1 and (first or second)[0].op is ops.LEAVE
