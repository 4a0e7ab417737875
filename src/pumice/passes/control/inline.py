"""Replaces every call with a copy of its callee, so that later passes see one function.

    function @twice (%x: i32) {
      %y: i32 = add %x, %x
      yield %y                         =>    %b: i32 = add %a, %a
    }
    %b: i32 = call[@twice] %a

Callees are finished before their callers, so each call is expanded once. Functions that call each other are first
turned into loops by `recursion`.
"""

from __future__ import annotations

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import SOURCES, Form
from pumice.ir.graphs import components
from pumice.ir.nodes import Function, Instr, Value
from pumice.ir.program import Program, callees
from pumice.ir.rewrite import inline_copy, lower
from pumice.passes import compiler_pass

# Inlining can grow a program exponentially. A program above this size is refused before it exhausts the host's memory.
_MOST_INSTRUCTIONS = 2_000_000


@compiler_pass(takes=SOURCES, gives={Form.KERNEL_SOURCE: Form.GENERIC})
def inline(program: Program) -> None:
    # Each group is a strongly connected component of the call graph, and comes after the groups that it calls.
    groups = components(program.entry, callees)
    _refuse_if_too_large(program, groups)
    finished: set[Function] = set()
    for group in groups:
        is_recursive = len(group) > 1 or group[0] in callees(group[0])
        for function in group:
            _inline_calls(function, finished)
        if is_recursive:
            # Shaders never recurse, and they start sooner without this import.
            from pumice.passes.control.recursion import remove_recursion

            remove_recursion(group)
        finished.update(group)


def _refuse_if_too_large(program: Program, groups: list[list[Function]]) -> None:
    inlined_sizes: dict[Function, int] = {}
    total = 0
    for group in groups:
        instrs = [instr for function in group for instr in function.region.walk()]
        size = sum(inlined_sizes.get(instr.attr, 1) if instr.op is ops.CALL else 1 for instr in instrs)
        inlined_sizes.update(dict.fromkeys(group, size))
        total += size
        if total > _MOST_INSTRUCTIONS:
            limit = f"{_MOST_INSTRUCTIONS:,} instructions"
            raise UnsupportedError(f"{program.entry.name} and its callees exceed {limit} once they are inlined")


def _inline_calls(function: Function, finished: set[Function]) -> None:
    """Expands the calls to finished functions, which make no calls themselves."""

    def expand(builder: Builder, call: Instr) -> list[Value] | None:
        callee = call.attr
        return inline_copy(builder, callee.region, call.args) if callee in finished else None

    lower(function.region, {ops.CALL}, expand)
