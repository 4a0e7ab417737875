"""Writes the function `@block`, which runs one block of a launch and returns 0 or the number of a fault.

The CPU's scheduler calls it with these parameters, in this order:

    ptr   the arguments, the block's shared memory, its threads' private memory, and the worker's frame
    i64   the block's index along each axis, and then the grid's size along each
    i64   each of `WORKER_VALUES`
    ptr   the word that says whether the launch has been stopped
"""

from __future__ import annotations

from pumice.backends.llvm import arithmetic, control, memory, vectors
from pumice.backends.llvm.emitter import Emitter, Rule
from pumice.ir import ops
from pumice.ir.abi import WORKER_VALUES
from pumice.ir.ops import Op
from pumice.ir.program import Program

_GRID_OPS = (ops.BLOCK_ID, ops.GRID_SIZE)
_AXES = range(3)
# Unless it is told otherwise, LLVM uses only half of each AVX-512 register on many processors.
# It also leaves the stack unaligned, so that every spill of such a register would straddle two cache lines.
_ATTRIBUTES = 'nounwind alignstack(64) "prefer-vector-width"="512" "min-legal-vector-width"="512"'


def _grid_name(op: Op, axis: int) -> str:
    return f"%{op}{axis}"


_RULES: dict[Op, Rule] = {
    **arithmetic.RULES,
    **vectors.RULES,
    **memory.RULES,
    **control.RULES,
    **dict.fromkeys(_GRID_OPS, lambda out, instr: _grid_name(instr.op, instr.attr)),
    # `place_cpu_arguments` has left only the launch values that are parameters.
    ops.LAUNCH_VALUE: lambda out, instr: f"%{instr.attr}",
}


def write_module(program: Program) -> str:
    grid_names = [_grid_name(op, axis) for op in _GRID_OPS for axis in _AXES]
    parameters = [
        *(f"ptr noalias {base}" for base in memory.BASES.values()),
        *(f"i64 {name}.wide" for name in grid_names),
        *(f"i64 %{value}" for value in WORKER_VALUES),
        f"ptr {control.STOP_WORD}",
    ]
    out = Emitter(_RULES)
    for name in grid_names:
        out.statement(f"{name} = trunc i64 {name}.wide to i32")
    out.write_region(program.region)
    out.statement("ret i32 0")
    header = f"define i32 @block({', '.join(parameters)}) {_ATTRIBUTES} {{"
    return "\n".join([header, "entry:", *out.prologue, *out.lines, "}", *out.metadata])
