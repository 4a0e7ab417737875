"""Replaces every call with a copy of its callee."""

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

MAX_INSTRUCTIONS = 2_000_000


@compiler_pass(takes=SOURCES, gives={Form.KERNEL_SOURCE: Form.GENERIC})
def inline(program: Program) -> None:
    groups, finished = list(components(program.entry, callees)), set[Function]()
    _refuse_explosion(program, groups)
    for group in groups:
        if len(group) > 1 or group[0] in callees(group[0]):
            from pumice.passes.control.recursion import remove_recursion  # shaders never need it

            for function in group:
                _inline_into(function, finished)
            remove_recursion(group)
        for function in group:
            _inline_into(function, finished)
        finished.update(group)


def _refuse_explosion(program: Program, groups: list[list[Function]]) -> None:
    sizes: dict[Function, int] = {}
    total = 0
    for group in groups:
        instrs = [instr for function in group for instr in function.region.walk()]
        size = sum(sizes.get(instr.attr, 1) if instr.op is ops.CALL else 1 for instr in instrs)
        sizes |= dict.fromkeys(group, size)
        total += size
        if total > MAX_INSTRUCTIONS:
            limit = f"{MAX_INSTRUCTIONS:,} instructions"
            raise UnsupportedError(f"{program.entry.name} and its callees exceed {limit} once they are inlined")


def _inline_into(function: Function, finished: set[Function]) -> None:
    def expand(builder: Builder, call: Instr) -> list[Value] | None:
        return inline_copy(builder, call.attr.region, call.args) if call.attr in finished else None

    lower(function.region, {ops.CALL}, expand)
