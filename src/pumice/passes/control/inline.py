"""Replaces every call with a copy of its callee, so that later passes see one function.

    function @twice (%x: i32) {
      %y: i32 = add %x, %x
      yield %y                         =>    %b: i32 = add %a, %a
    }
    %b: i32 = call[@twice] %a

Callees are finished before their callers, so each call is expanded once. Functions that call each other are first
turned into loops by `recursion`. In a program that would grow very large, so is a function that calls a large one
from several places: it then holds one copy, and runs slower, but compiles many times sooner.
"""

from __future__ import annotations

from collections import Counter
from functools import cache

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import SOURCES, Form
from pumice.ir.graphs import components
from pumice.ir.nodes import Function, Instr, Value
from pumice.ir.program import Program, callees
from pumice.ir.rewrite import inline_copy, lower
from pumice.ir.types import BOOL, Type
from pumice.passes import compiler_pass
from pumice.source import Location

# Inlining can grow a program exponentially. A program above this size is refused before it exhausts the host's memory.
_MOST_INSTRUCTIONS = 2_000_000
# A kernel up to this size gets a copy at every call, since that is the fastest code.
_MOST_COPIED = 50_000
# In a larger kernel, a callee is shared if that saves this many instructions.
_LEAST_SAVING = 1_000
# These involve other threads, which must get there together.
_COLLECTIVE = ops.BARRIERS | ops.WARP_OPS | {ops.SUBGROUP_PRODUCT}


@compiler_pass(takes=SOURCES, gives={Form.KERNEL_SOURCE: Form.GENERIC})
def inline(program: Program) -> None:
    # Each group is a strongly connected component of the call graph, and comes after the groups that it calls.
    groups = components(program.entry, callees)
    size = _inlined_size(groups)
    if size > _MOST_INSTRUCTIONS:
        limit = f"{_MOST_INSTRUCTIONS:,} instructions"
        raise UnsupportedError(f"{program.entry.name} and its callees exceed {limit} once they are inlined")
    may_share = program.form is Form.KERNEL_SOURCE and size > _MOST_COPIED
    finished: set[Function] = set()
    for group in groups:
        is_recursive = len(group) > 1 or group[0] in callees(group[0])
        shared = _worth_sharing(group[0]) if may_share and not is_recursive else []
        for function in group:
            _inline_calls(function, finished.difference(shared) if shared else finished, program.target.quotes_source)
        if is_recursive or shared:
            # Shaders need neither, and they start sooner without this import.
            from pumice.passes.control import recursion

            if shared:
                recursion.share_callees(group[0], shared)
            else:
                recursion.remove_recursion(group)
        finished.update(group)


def _inlined_size(groups: list[list[Function]]) -> int:
    """Counts the instructions of all functions, as if every call were expanded."""
    inlined_sizes: dict[Function, int] = {}
    total = 0
    for group in groups:
        instrs = [instr for function in group for instr in function.region.walk()]
        size = sum(inlined_sizes.get(instr.attr, 1) if instr.op is ops.CALL else 1 for instr in instrs)
        inlined_sizes.update(dict.fromkeys(group, size))
        total += size
    return total


def _worth_sharing(caller: Function) -> list[Function]:
    """Returns the callees of which the caller should hold one copy. All of its callees are finished."""
    calls = Counter(instr.attr for instr in caller.region.walk() if instr.op is ops.CALL)
    large = [callee for callee, count in calls.items() if (count - 1) * len(callee.region.walk()) >= _LEAST_SAVING]
    return large if large and all(map(_can_suspend, [caller, *calls])) else []


def _can_suspend(function: Function) -> bool:
    """Returns whether each thread can go through a function at its own pace, and keep its values in a frame."""
    instrs = function.region.walk()
    if any(instr.op in _COLLECTIVE for instr in instrs):
        return False
    values = [*function.region.params, *(value for instr in instrs for value in instr.outputs)]
    return all(_fits_a_slot(value.type) for value in values)


def _fits_a_slot(type: Type) -> bool:
    return type is BOOL or (type.scalar is not BOOL and type.size.bit_count() == 1)


def _inline_calls(function: Function, finished: set[Function], keeps_stacks: bool) -> None:
    """Expands the calls to finished functions, which make no calls themselves."""

    def expand(builder: Builder, call: Instr) -> list[Value] | None:
        callee = call.attr
        if callee not in finished:
            return None
        results = inline_copy(builder, callee.region, call.args)
        if keeps_stacks and call.location:
            _note_call(builder.body, call.location, callee)
        return results

    lower(function.region, {ops.CALL}, expand)


def _note_call(copies: list[Instr], call: Location, callee: Function) -> None:
    """Adds a call to the stack of each instruction that has been copied from the callee, for reports."""
    stacked = cache(lambda location: location.inlined_at(call, callee.name) if location else call)
    for instr in (nested for copy in copies for nested in copy.walk()):
        instr.location = stacked(instr.location)
