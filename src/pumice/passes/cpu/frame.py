"""Notes how much scratch memory a block needs for the objects that the CPU's passes have made.

The LLVM writer puts the first of these objects on the stack, and the rest in the worker's frame.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.forms import Form
from pumice.ir.program import Program
from pumice.ir.types import align_up
from pumice.passes import compiler_pass


@compiler_pass(takes=Form.CPU)
def measure_frame(program: Program) -> bool:
    symbols = {instr.attr for instr in program.region.walk() if instr.op is ops.ADDRESS}
    program.plan.frame_bytes = sum(align_up(symbol.size, symbol.alignment) for symbol in symbols)
    return False
