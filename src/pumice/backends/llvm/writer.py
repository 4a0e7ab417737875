"""Writes the function `@block`, which runs one block of a launch and returns 0 or the number of a fault.

The CPU's scheduler calls it with these parameters, in this order:

    ptr   the arguments, the block's shared memory, its threads' private memory, and the worker's frame
    i64   the block's index along each axis, and then the grid's size along each
    i64   each of `WORKER_VALUES`
    ptr   the word that says whether the launch has been stopped
"""

from __future__ import annotations

from pumice.backends.llvm import arithmetic, control, memory, routines, vectors
from pumice.backends.llvm.emitter import Emitter, Rule, llvm_type
from pumice.backends.llvm.outline import MOST_CONSTRUCTS, OutliningEmitter
from pumice.ir import ops
from pumice.ir.abi import WORKER_VALUES
from pumice.ir.ops import Op
from pumice.ir.program import Program, Routine
from pumice.ir.types import vector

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
_GRID_NAMES = [_grid_name(op, axis) for op in _GRID_OPS for axis in _AXES]
_BASES = [f"ptr noalias {base}" for base in memory.BASES.values()]
_WORKER_VALUES = [f"i64 %{value}" for value in WORKER_VALUES]


def _rules_for(program: Program) -> dict[Op, Rule]:
    return _RULES | {ops.PERMUTE: vectors.permute_on_avx512} if program.target.processor.has_avx512 else _RULES


def _header(name: str, parameters: list[str]) -> str:
    return f"define i32 {name}({', '.join(parameters)}) {_ATTRIBUTES}"


def write_module(program: Program) -> str:
    """The module only declares the program's routines."""
    rules = _rules_for(program) | routines.caller_rules([*_BASES, *_WORKER_VALUES])
    others = [*_WORKER_VALUES, f"ptr {control.STOP_WORD}"]
    # Code that is compiled in haste takes linear time anyway.
    if program.plan.is_hasty or sum(1 for instr in program.region.walk() if instr.regions) <= MOST_CONSTRUCTS:
        out = Emitter(rules)
    else:
        passed_on = [*_BASES, *(f"i32 {name}" for name in _GRID_NAMES), *others]
        out = OutliningEmitter(rules, program.region, passed_on, _ATTRIBUTES)
    with out.function(_header("@block", [*_BASES, *(f"i64 {name}.wide" for name in _GRID_NAMES), *others])):
        for name in _GRID_NAMES:
            out.statement(f"{name} = trunc i64 {name}.wide to i32")
        out.write_region(program.region)
    declarations = [
        f"declare i32 {routines.routine_name(number)}({', '.join(_routine_parameters(routine))})"
        for number, routine in enumerate(program.routines)
    ]
    return "\n".join([out.module_text(), *declarations])


def write_routine(number: int, routine: Routine) -> str:
    out = Emitter(_rules_for(routine.program) | routines.CALLEE_RULES)
    with out.function(_header(routines.routine_name(number), _routine_parameters(routine))):
        out.write_region(routine.program.region)
    return out.module_text()


def _routine_parameters(routine: Routine) -> list[str]:
    lanes = routine.program.target.lanes
    types = [*routine.scalars, *(vector(type, lanes) for type in routine.varying)]
    arguments = [f"{llvm_type(type)} {routines.argument_name(number)}" for number, type in enumerate(types)]
    return [*_BASES, *_WORKER_VALUES, f"ptr {routines.RESULT}", f"i32 {routines.WARP}", *arguments]
