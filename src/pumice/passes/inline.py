"""Replaces every call with a copy of its callee."""

from __future__ import annotations

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.graphs import components
from pumice.ir.nodes import Function, Instr, Value
from pumice.ir.program import Program, callees
from pumice.ir.rewrite import copy_instr, lower

MAX_INSTRUCTIONS = 2_000_000


def inline(program: Program) -> None:
    sizes: dict[Function, int] = {}
    for group in components(program.entry, callees):
        if len(group) > 1 or group[0] in callees(group[0]):
            from pumice.passes.recursion import remove_recursion  # shaders never need it

            for function in group:
                _inline_into(function, sizes)
            remove_recursion(group)
        for function in group:
            _inline_into(function, sizes)
        sizes.update((function, sum(1 for _ in function.region.walk())) for function in group)


def _inline_into(function: Function, finished: dict[Function, int]) -> None:
    total = 0

    def expand(builder: Builder, call: Instr) -> list[Value] | None:
        nonlocal total
        if call.attr not in finished:
            return None
        total += finished[call.attr]
        if total > MAX_INSTRUCTIONS:
            raise UnsupportedError(
                f"{function.name} exceeds {MAX_INSTRUCTIONS:,} instructions once its calls are inlined", call.location
            )
        region = call.attr.region
        mapping = dict(zip(region.params, call.args, strict=True))
        builder.body += [copy_instr(instr, mapping) for instr in region.body]
        return [mapping.get(value, value) for value in region.yields]

    lower(function.region, {ops.CALL}, expand)
