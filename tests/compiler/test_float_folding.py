"""Constant floats are folded only where the result is one that the operation's mode allows."""

import pytest

from pumice.ir import ops
from pumice.ir.attributes import EXACT, LOOSE, FloatMode, Rounding
from pumice.ir.constants import fold, number
from pumice.ir.nodes import const
from pumice.ir.types import F32, F64


def folded(op, mode, *numbers, type=F32):
    result = fold(op, type, [const(type, x) for x in numbers], mode)
    return result and number(result)


@pytest.mark.parametrize(
    ("op", "mode", "numbers"),
    [
        (ops.FADD, FloatMode(Rounding.UP), (1.0, 2.0**-30)),
        (ops.FDIV, FloatMode(Rounding.ZERO, loose=True), (1.0, 3.0)),
        (ops.FMUL, FloatMode(flush=True), (2.0**-100, 2.0**-40)),
        (ops.FROUND, FloatMode(Rounding.UP, flush=True), (2.0**-140,)),
        (ops.FMIN, EXACT, (0.0, -0.0)),
    ],
)
def test_a_mode_that_python_lacks_is_left_to_the_device(op, mode, numbers):
    assert folded(op, mode, *numbers) is None


def test_an_fma_rounds_twice_only_if_it_is_loose():
    operands = (1 + 2.0**-30, 1 - 2.0**-30, -1.0)
    assert folded(ops.FMA, EXACT, *operands, type=F64) is None
    assert folded(ops.FMA, LOOSE, *operands, type=F64) == 0


def test_exact_operations_are_folded():
    assert folded(ops.FADD, EXACT, 1.0, 2.0**-30) == 1
    assert folded(ops.FMUL, EXACT, 2.0**-100, 2.0**-40) == 2.0**-140
    assert folded(ops.FROUND, FloatMode(Rounding.DOWN), -0.5) == -1
    assert folded(ops.FMIN, EXACT, 0.0, -2.0) == -2
