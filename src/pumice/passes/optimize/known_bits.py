"""Uses the bits that are always zero to turn bitwise operations back into sums.

Compilers write `or` for a sum of numbers that share no bit, and mask indices that are already in range. The analyses of
addresses know only sums. In a block of 128 threads:

    %start: i32 = shl %block, i32 7
    %own: i32 = and %thread, i32 127        =>      %i: i32 = add %start, %thread
    %i: i32 = or %start, %own

It also removes the code by which Python's compilers wrap a negative index, where the sign is known to be clear.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Const, Instr, const
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower_once
from pumice.ir.types import I32, I64
from pumice.passes import compiler_pass
from pumice.passes.analysis.possible_bits import PossibleBits

_SIMPLIFIED = frozenset({ops.OR, ops.XOR, ops.AND, ops.ASHR})


@compiler_pass(takes=Form.KERNEL)
def use_known_bits(program: Program) -> None:
    possible = PossibleBits(program.region, program.target)
    sums: set[Instr] = set()
    needless_masks: set[Instr] = set()
    zeros: set[Instr] = set()
    for instr in program.region.walk():
        if instr.op in _SIMPLIFIED and instr.type in (I32, I64):
            left, right = instr.args
            if not possible[instr]:
                zeros.add(instr)
            elif instr.op in (ops.OR, ops.XOR) and not possible[left] & possible[right]:
                sums.add(instr)
            elif instr.op is ops.AND and isinstance(right, Const) and not possible[left] & ~right.bits:
                needless_masks.add(instr)

    def simplified(builder: Builder, instr: Instr) -> Replacement:
        if instr in zeros:
            return const(instr.type, 0)
        if instr in sums:
            return builder.emit(ops.ADD, *instr.args)
        return instr.args[0] if instr in needless_masks else None

    if sums or needless_masks or zeros:
        lower_once(program.region, _SIMPLIFIED, simplified)
