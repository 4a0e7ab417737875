"""Gives the operands of each matrix product a format that the processor multiplies.

Narrow floats become f32, unless the processor has a dot product for them, or `kernel` can convert them while it packs
them. Small integers become pairs of 16 bits. A chunk then turns into several, which makes the product deeper.
"""

from __future__ import annotations

from collections.abc import Callable

from pumice.ir import ops
from pumice.ir.attributes import Factor, Product, Rounding
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower_once
from pumice.ir.terms import Term, terms
from pumice.ir.types import I16
from pumice.library import matrices
from pumice.library.matrices import NARROW_FLOATS, SMALL_INTEGERS, Operands, Tiles
from pumice.passes import compiler_pass
from pumice.passes.lower.matrices import with_shuffles

# Multiplying a number of 16 bits by this puts it in both halves of a word.
_BOTH_HALVES = 0x10001


@compiler_pass(takes=Form.PLACED)
def unpack_factors(program: Program) -> None:
    processor = program.target.processor
    can_take = {Factor.F16: processor.converts_f16, Factor.BF16: processor.has_bf16_dot, Factor.TF32: False}

    def unpack(builder: Builder, instr: Instr) -> Replacement:
        product: Product = instr.attr
        if product.rounding is not Rounding.NEAREST:
            # Such arithmetic comes from the library, which works on scalars.
            return with_shuffles(builder, instr)
        if product.a in SMALL_INTEGERS:
            return _unpacked(builder, instr, Factor.S16, _as_pairs)
        if product.a in NARROW_FLOATS and not can_take[product.a]:
            return _unpacked(builder, instr, Factor.F32, matrices.as_floats)
        return None

    lower_once(program.region, {ops.MATRIX_PRODUCT}, unpack)


def _unpacked(
    builder: Builder, instr: Instr, factor: Factor, unpack: Callable[[Term, Factor], list[Term]]
) -> Replacement:
    product: Product = instr.attr
    sums, a, b = Operands.of(product, terms(builder, instr.args))

    def deepened(tiles: Tiles, packed: Factor) -> Tiles:
        return [[part for chunk in tile for part in unpack(chunk, packed)] for tile in tiles]

    operands = Operands(sums, deepened(a, product.a), deepened(b, product.b))
    return [total.value for total in matrices.multiply_add(operands, factor, factor, product.layout)]


def _as_pairs(chunk: Term, factor: Factor) -> list[Term]:
    """Returns words that each have one element from the chunk's lower half, and one from its upper half."""
    bits, is_signed = SMALL_INTEGERS[factor]
    element_mask = ((1 << bits) - 1) * _BOTH_HALVES
    pairs = [(chunk >> shift) & element_mask for shift in range(0, I16.bits, bits)]
    if not is_signed:
        return pairs
    # This factor turns an element's sign bit into all the bits above the element in its half.
    sign_bit = 1 << (bits - 1)
    extension = ((1 << I16.bits) - (1 << bits)) // sign_bit
    return [pair | (pair & (sign_bit * _BOTH_HALVES)) * extension for pair in pairs]
