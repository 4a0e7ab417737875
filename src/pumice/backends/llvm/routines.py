"""Writes the calls of routines, and the operations by which a routine gets its arguments and gives its result.

A routine is a function with the block's own parameters, followed by a pointer for its result, the warp's number and
its arguments. Like the block, it returns 0 or the number of a fault.
"""

from __future__ import annotations

from collections.abc import Sequence

from pumice.backends.llvm.control import in_workspace, return_unless_zero
from pumice.backends.llvm.emitter import Emitter, Rule, llvm_type
from pumice.ir import ops
from pumice.ir.abi import ROUTINE_RESULT_OFFSET
from pumice.ir.nodes import Instr
from pumice.ir.ops import Op
from pumice.ir.types import VOID

RESULT = "%result"
WARP = "%warp"


def routine_name(number: int) -> str:
    return f"@routine{number}"


def argument_name(number: int) -> str:
    return f"%argument{number}"


def caller_rules(common_arguments: Sequence[str]) -> dict[Op, Rule]:
    def call(out: Emitter, instr: Instr) -> str | None:
        result = in_workspace(out, ROUTINE_RESULT_OFFSET)
        arguments = ", ".join([*common_arguments, f"ptr {result}", *map(out.typed, instr.args)])
        status = out.define(f"call i32 {routine_name(instr.attr)}({arguments})")
        return_unless_zero(out, status)
        return None if instr.type is VOID else out.define(f"load {llvm_type(instr.type)}, ptr {result}, align 64")

    return {ops.ROUTINE: call}


CALLEE_RULES: dict[Op, Rule] = {
    ops.WARP_ID: lambda out, instr: WARP,
    **dict.fromkeys([ops.ROUTINE_SCALAR, ops.ROUTINE_LANES], lambda out, instr: argument_name(instr.attr)),
    ops.ROUTINE_RESULT: lambda out, instr: out.statement(f"store {out.typed(instr.args[0])}, ptr {RESULT}, align 64"),
}
