"""The rule for a product of matrices in shared memory, by SPV_KHR_cooperative_matrix."""

from __future__ import annotations

from itertools import product

from pumice.backends.spirv.effects import pointer_to
from pumice.backends.spirv.function import FunctionWriter, Rule
from pumice.ir import ops
from pumice.ir.attributes import Factor, Staging
from pumice.ir.grammar import MemoryAccess, Opcode, Scope
from pumice.ir.nodes import Instr
from pumice.ir.ops import Op
from pumice.ir.types import F16, F32, I8, I32, Type, cooperative

# These are the extension's Cooperative Matrix Layout and Cooperative Matrix Use.
_ROW_MAJOR, _COLUMN_MAJOR = range(2)
_MATRIX_A, _MATRIX_B, _ACCUMULATOR = range(3)
# These are the bits of its Cooperative Matrix Operands which say that all four matrices are signed.
_ALL_SIGNED = 0xF
# For each kind of factor: the type of its elements, that of the sums, and the operands of the instruction.
_KINDS: dict[Factor, tuple[Type, Type, list[int]]] = {
    Factor.F16: (F16, F32, []),
    Factor.S8: (I8, I32, [_ALL_SIGNED]),
    Factor.U8: (I8, I32, []),
}


def _subgroup_product(w: FunctionWriter, instr: Instr) -> None:
    staging: Staging = instr.attr
    m = staging.m
    n = staging.n
    k = staging.k
    element, sum_element, signs = _KINDS[staging.factor]
    a_type = cooperative(element, Scope.Subgroup, m, k, _MATRIX_A)
    b_type = cooperative(element, Scope.Subgroup, k, n, _MATRIX_B)
    sums_type = cooperative(sum_element, Scope.Subgroup, m, n, _ACCUMULATOR)

    def at(word: int) -> int:
        address = w.emit(Opcode.IAdd, I32, w.id(instr.args[0]), w.number(word * I32.size))
        return pointer_to(w, staging.space, address, I32)

    def laid_out(order: int, stride: int) -> list[int]:
        return [w.number(order), w.number(stride), MemoryAccess.NonPrivatePointer]

    def load(type: Type, word: int, order: int, stride: int) -> int:
        return w.emit(Opcode.CooperativeMatrixLoadKHR, type, at(word), *laid_out(order, stride))

    for row, column in product(range(0, staging.rows, m), range(0, staging.columns, n)):
        first_sum = staging.sums_start + row * staging.columns + column
        sums = load(sums_type, first_sum, _ROW_MAJOR, staging.columns)
        for word in range(0, staging.depth, k * element.size // I32.size):
            a = load(a_type, row * staging.depth + word, _ROW_MAJOR, staging.depth)
            b = load(b_type, staging.b_start + column * staging.depth + word, _COLUMN_MAJOR, staging.depth)
            sums = w.emit(Opcode.CooperativeMatrixMulAddKHR, sums_type, a, b, sums, *signs)
        w.code.add(Opcode.CooperativeMatrixStoreKHR, at(first_sum), sums, *laid_out(_ROW_MAJOR, staging.columns))


RULES: dict[Op, Rule] = {ops.SUBGROUP_PRODUCT: _subgroup_product}
