"""Gives matrix products to a device's own instruction, where it has one for their elements.

Vulkan does not say which invocation holds which element of a cooperative matrix. So each warp lays its operands out in
a part of shared memory of its own, and its subgroup loads them from there:

    %d0, %d1 = matrix_product %c0, %c1, %a, %b    =>    store[shared] ... each of %a, %b, %c0 and %c1
                                                        warp_sync
                                                        subgroup_product %staging
                                                        warp_sync
                                                        %d0 = load[shared] ...
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import (
    SUMS_PER_TILE,
    TILE_ROWS,
    WARP_SIZE,
    WORDS_PER_ROW,
    Access,
    Factor,
    Product,
    Staging,
    Symbol,
    TileLayout,
)
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.target import Target
from pumice.ir.terms import Term, query, terms
from pumice.ir.types import I32, Space, align_up
from pumice.library.matrices import QUAD, Operands
from pumice.passes import compiler_pass

_SHARED = Access(Space.SHARED)
_ELEMENTS_PER_CHUNK = {Factor.F16: 2, Factor.S8: 4, Factor.U8: 4}
# Vulkan wants each row of a cooperative matrix aligned to this many bytes.
_ROW_ALIGNMENT = 16
# Later passes may add this much to shared memory, for padding and the count of a barrier.
_SPARE_BYTES = 256


@compiler_pass(takes=Form.KERNEL)
def use_cooperative_matrices(program: Program) -> bool:
    target = program.target
    # A subgroup multiplies as a whole, so it must be one warp. The block's size decides that of the staging.
    if target.subgroup_size > WARP_SIZE or not target.block or target.any_dynamic_shared:
        return False
    products = [instr for instr in program.region.walk() if instr.op is ops.MATRIX_PRODUCT]
    stagings = {instr: staging for instr in products if (staging := _best_staging(target, instr.attr))}
    if not stagings:
        return False
    bytes_per_warp = max(staging.words for staging in stagings.values()) * I32.size
    symbol = Symbol("staging", Space.SHARED, bytes_per_warp * target.warps, _ROW_ALIGNMENT)
    needed_bytes = program.plan.shared_bytes + (target.dynamic_shared or 0) + symbol.size + _SPARE_BYTES
    if target.shared_limit is not None and needed_bytes > target.shared_limit:
        return False
    program.plan.stages_matrices = True

    def stage(builder: Builder, instr: Instr) -> list[Value] | None:
        if instr not in stagings:
            return None
        start = query(builder, ops.ADDRESS, symbol) + query(builder, ops.WARP_ID) * bytes_per_warp
        return _multiply(stagings[instr], start, Operands.of(instr.attr, terms(builder, instr.args)))

    lower(program.region, {ops.MATRIX_PRODUCT}, stage)
    return True


def _best_staging(target: Target, product: Product) -> Staging | None:
    """Chooses among the device's shapes the one that needs the least padding, and then the largest."""
    if product.layout is not TileLayout.PTX or product.a is not product.b or product.a not in _ELEMENTS_PER_CHUNK:
        return None
    if product.a is Factor.F16 and Factor.F16 not in target.floats:
        return None
    per_chunk = _ELEMENTS_PER_CHUNK[product.a]
    choices = []
    for factor, m, n, k in target.matrix_shapes:
        if factor == product.a and k % per_chunk == 0:
            rows = align_up(product.a_tiles * TILE_ROWS, m)
            columns = align_up(product.b_tiles * TILE_ROWS, n)
            depth = align_up(product.depth * WORDS_PER_ROW, k // per_chunk)
            choices.append(Staging(Space.SHARED, product.a, rows, columns, depth, m, n, k))
    return min(
        choices, key=lambda each: (each.rows * each.columns * each.depth, -each.m * each.n * each.k), default=None
    )


def _multiply(staging: Staging, start: Term, operands: Operands) -> list[Value]:
    builder = start.builder
    lane = query(builder, ops.LANE_ID)
    active = query(builder, ops.ACTIVE_LANES)
    quad = lane // QUAD
    position = lane % QUAD

    own_chunk = start + (quad * staging.depth + position) * I32.size
    for first_word, tiles in ((0, operands.a), (staging.b_start, operands.b)):
        for index, tile in enumerate(tiles):
            # Padding along the depth is added into every sum, so it must be zero. Other padding may be anything.
            zeros = [lane.like(0)] * (staging.depth // WORDS_PER_ROW - len(tile))
            for slab, chunk in enumerate([*tile, *zeros]):
                word = first_word + index * TILE_ROWS * staging.depth + slab * WORDS_PER_ROW
                (own_chunk + word * I32.size).store(chunk, _SHARED)

    own_sum = start + (quad * staging.columns + position * SUMS_PER_TILE) * I32.size
    places = [
        own_sum + (staging.sums_start + (a * staging.columns + b) * TILE_ROWS + column) * I32.size
        for a in range(len(operands.a))
        for b in range(len(operands.b))
        for column in range(SUMS_PER_TILE)
    ]
    for place, total in zip(places, operands.sums, strict=True):
        place.store(total, _SHARED)
    active.apply(ops.WARP_SYNC)
    start.apply(ops.SUBGROUP_PRODUCT, attr=staging)
    active.apply(ops.WARP_SYNC)
    sums = [place.load(total.type, _SHARED).value for place, total in zip(places, operands.sums, strict=True)]
    # The next product may lay its operands over these sums.
    active.apply(ops.WARP_SYNC)
    return sums
