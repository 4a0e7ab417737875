"""Prepares the functions that stay functions in SPIR-V.

An optimised shader has only those that an instruction takes as operands, such as the one that decodes a cooperative
matrix's elements. An unoptimised shader keeps all that it can.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.graphs import components
from pumice.ir.nodes import Instr, Value
from pumice.ir.program import Program, callees
from pumice.ir.rewrite import inline_copy, lower
from pumice.ir.shader import STORAGE_CLASS, Root, is_rematerialized
from pumice.ir.types import Space, leaves_in
from pumice.passes import compiler_pass


@compiler_pass(takes=Form.SHADER_SOURCE)
def share_globals(program: Program) -> bool:
    """A private root is normally a variable of the entry point. One that another function uses is the module's own."""
    functions = program.functions()
    sharers = functions[1:] if program.target.optimize else functions
    for instr in (instr for function in sharers for instr in function.region.walk()):
        for arg in instr.args:
            if isinstance(arg, Root) and arg.type.space is Space.PRIVATE:
                arg.decorations[STORAGE_CLASS] = "Private"
    return bool(sharers)


@compiler_pass(takes=Form.SHADER_SOURCE)
def inline_where_needed(program: Program) -> None:
    """Inlines the function that the entry point stands for, and those that take or give a pointer or a handle.

    SPIR-V can pass only some pointers, and a parameter's type lacks the storage class and the format of its argument.
    """
    main = [instr.attr for instr in program.region.body[-1:] if instr.op is ops.CALL]

    def expand(builder: Builder, call: Instr) -> list[Value] | None:
        leaves = (leaf for value in (*call.args, *call.results) for leaf in leaves_in(value.type))
        if call.attr in main or any(map(is_rematerialized, leaves)):
            return inline_copy(builder, call.attr.region, call.args)
        return None

    for group in components(program.entry, callees):
        for function in group:
            lower(function.region, {ops.CALL}, expand)
