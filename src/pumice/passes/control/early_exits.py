"""Removes a shader's `break`, `continue` and `return`, which its front end writes as `scope` and `leave`.

The code after a `leave` moves into the other arm of the branch where it can:

    scope[1] {                         if %c {
      if %c {                            set[@running] false
        leave[1]                       } {
      } {                        =>      write %p, %x
      }                                }
      write %p, %x                     set[@running] true
    }

Otherwise that code is guarded by a flag. Each scope has one, which says that the scope is still running. Leaving clears
the flags of all the scopes on the way out, so a guard only has to test the innermost one. No code moves out of the loop
that it stands in, so threads reconverge where the source says.

The front end must not use a value past a construct that holds a `leave`. It passes such values in variables.
"""

from __future__ import annotations

import sys
from collections import Counter

from pumice.ir import ops
from pumice.ir.attributes import Variable
from pumice.ir.builder import Builder
from pumice.ir.dataflow import free_values
from pumice.ir.forms import Form
from pumice.ir.nodes import FALSE, TRUE, Instr, Region, Value, walk
from pumice.ir.program import Program
from pumice.ir.rewrite import copy_instr
from pumice.ir.types import BOOL
from pumice.passes import compiler_pass

# Past this depth, guarded stretches follow each other instead of nesting. Later passes recurse over the nesting.
_DEEPEST = 24
# Rotating a loop copies its test, which may have this many instructions. It saves a flag and a branch in each trip.
_LONGEST_COPIED_TEST = 40
# Scopes are numbered by their depth. This number means that no scope is left, and is greater than any other.
_NO_SCOPE = sys.maxsize


@compiler_pass(takes=Form.SHADER_SOURCE)
def remove_early_exits(program: Program) -> None:
    for function in program.functions():
        instrs = function.region.walk()
        if any(instr.op is ops.SCOPE for instr in instrs):
            leave_counts = Counter(instr.attr for instr in instrs if instr.op is ops.LEAVE)
            _tidy(function.region, leave_counts)
            _ExitRemover().lower(function.region, depth=0)


def _ends_with_leave(instrs: list[Instr]) -> bool:
    return bool(instrs) and instrs[-1].op is ops.LEAVE


def _tidy(region: Region, leave_counts: Counter[int]) -> None:
    """Replaces each scope that is never left early with its body. `leave_counts` has the `leave`s for each label."""
    body: list[Instr] = []
    for instr in region.body:
        for nested in instr.regions:
            _tidy(nested, leave_counts)
        if instr.op is not ops.SCOPE:
            body.append(instr)
            continue
        label = instr.attr
        inner = instr.regions[0].body
        if _ends_with_leave(inner) and inner[-1].attr == label:
            inner.pop()
            leave_counts[label] -= 1
        body += [instr] if leave_counts[label] else inner
    region.body = body
    _test_before_work(region)


def _test_before_work(region: Region) -> None:
    """Turns a final `if c { work; leave[a] } leave[b]` into `if not c { leave[b] } work; leave[a]`.

    SPIR-V's loops arrive in the first shape, and only the second can be rotated.
    """
    if len(region.body) < 2:
        return
    branch, leave = region.body[-2:]
    if branch.op is not ops.IF or leave.op is not ops.LEAVE:
        return
    empty, work = sorted(branch.regions, key=lambda arm: len(arm.body))
    if not empty.body and _ends_with_leave(work.body) and _may_follow_leave(work):
        empty.body = [leave]
        region.body[-1:] = work.body
        work.body = []


def _may_follow_leave(region: Region) -> bool:
    """Returns whether a region uses no earlier instruction's value, apart from the addresses of local objects."""
    return all(value.op is ops.LOCAL for value in free_values(region) if isinstance(value, Instr))


class _ExitRemover:
    def __init__(self) -> None:
        # These have an entry for each enclosing scope, from the outermost.
        self.labels: list[int] = []
        self.flags: list[Variable] = []

    def lower(self, region: Region, depth: int) -> int:
        """Rebuilds a region without exits, and returns the number of the outermost scope that it may leave."""
        # This is a stack, which has the next instruction on top.
        pending = region.body[::-1]
        region.body = []
        builder = Builder(region)
        outermost = _NO_SCOPE
        while pending:
            instr = pending.pop()
            if instr.op is ops.LEAVE:
                left = self.labels.index(instr.attr)
                self.set_flags(builder, left, FALSE)
                return min(outermost, left)
            if not instr.regions:
                builder.body.append(instr)
                continue
            if instr.op is ops.LOOP and (rotated := _rotate(instr)):
                pending += reversed(rotated)
                continue

            if instr.op is ops.SCOPE:
                left = self.lower_scope(builder, instr, depth)
            elif instr.op is ops.LOOP:
                left = self.lower_loop(builder, instr, depth)
            else:
                left = self.lower_branch(builder, instr, pending, depth)
            outermost = min(outermost, left)
            if left != _NO_SCOPE and pending:
                builder = Builder(self.add_guard(region))
        return outermost

    def set_flags(self, builder: Builder, outermost: int, value: Value) -> None:
        for flag in self.flags[outermost:]:
            builder.set(flag, value)

    def add_guard(self, region: Region) -> Region:
        """Appends an `if` on the innermost scope's flag, and returns the arm for the threads that are still running."""
        builder = Builder(region)
        flag = self.flags[-1]
        running = Region()
        has_left = Region()
        builder.construct(ops.IF, [builder.get(flag)], [running, has_left])
        # This changes nothing, but it shows `simplify` a constant in place of the flag's old value.
        Builder(has_left).set(flag, FALSE)
        return running

    def lower_scope(self, builder: Builder, scope: Instr, depth: int) -> int:
        (body,) = scope.regions
        flag = Variable("running", BOOL)
        self.labels.append(scope.attr)
        self.flags.append(flag)
        left = self.lower(body, depth)
        self.labels.pop()
        self.flags.pop()
        builder.set(flag, TRUE)
        builder.body += body.body
        return left if left < len(self.flags) else _NO_SCOPE

    def lower_branch(self, builder: Builder, branch: Instr, pending: list[Instr], depth: int) -> int:
        """If only one arm can reach the pending instructions, this moves them into that arm."""
        builder.body.append(branch)
        continuing = [arm for arm in branch.regions if not _ends_with_leave(arm.body)]
        if branch.op is ops.IF and len(continuing) == 1 and depth < _DEEPEST and not branch.results:
            continuing[0].body += reversed(pending)
            pending.clear()
        return min([self.lower(arm, depth + 1) for arm in branch.regions])

    def lower_loop(self, builder: Builder, loop: Instr, depth: int) -> int:
        """A front end's loop runs until a `leave` ends it, so the flag of the scope around it becomes its condition."""
        builder.body.append(loop)
        (body,) = loop.regions
        left = self.lower(body, depth + 1)
        if left != _NO_SCOPE:
            # The flags are true at the start of each trip. Saying so means that the loop need not carry them.
            start = Builder()
            self.set_flags(start, left, TRUE)
            body.body[:0] = start.body
            body.yields[0] = Builder(body).get(self.flags[-1])
        return left


def _rotate(loop: Instr) -> list[Instr] | None:
    """Turns `loop { test; work }` into `test; loop { work; test }`, and returns those instructions."""
    (body,) = loop.regions
    _lift_test_from_scope(body)
    position = next((index for index, instr in enumerate(body.body) if _is_exit_test(instr)), None)
    if position is None or _ends_with_exit_test(body):
        return None
    computation = walk(body.body[:position])
    if len(computation) > _LONGEST_COPIED_TEST:
        return None
    if any(instr.op in (ops.LEAVE, ops.LOOP, ops.CALL) for instr in computation):
        return None
    test = body.body[: position + 1]
    work = body.body[position + 1 :]
    copies: dict[Value, Value] = {}
    body.body = [*work, *(copy_instr(instr, copies) for instr in test)]
    return [*test, loop]


def _lift_test_from_scope(body: Region) -> None:
    """A loop's test may stand at the start of the scope that `continue` leaves. This moves it before that scope."""
    if not body.body or body.body[0].op is not ops.SCOPE:
        return
    scope = body.body[0]
    inner = scope.regions[0].body
    for position, instr in enumerate(inner):
        labels = [nested.attr for nested in instr.walk() if nested.op is ops.LEAVE]
        if labels:
            if _is_exit_test(instr) and scope.attr not in labels:
                body.body[:0] = inner[: position + 1]
                del inner[: position + 1]
            return


def _ends_with_exit_test(region: Region) -> bool:
    if not region.body:
        return False
    last = region.body[-1]
    return _ends_with_exit_test(last.regions[0]) if last.op is ops.SCOPE else _is_exit_test(last)


def _is_exit_test(instr: Instr) -> bool:
    """Returns whether an instruction does nothing but leave a scope on a condition."""
    return instr.op is ops.IF and [inner.op for arm in instr.regions for inner in arm.body] == [ops.LEAVE]
