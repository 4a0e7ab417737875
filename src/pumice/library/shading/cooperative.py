"""Cooperative matrices of SPV_KHR_cooperative_matrix, whose scope is a subgroup and whose sides are multiples of 8.

A matrix is cut into 8 by 8 tiles, which the lanes hold as PTX's sums are held; see `library.matrices`. B is held
transposed. The layout does not depend on the elements' type, so a conversion goes element by element.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.attributes import SUMS_PER_TILE, TILE_ROWS, Access, Factor
from pumice.ir.layout import laid_out, size_of
from pumice.ir.terms import Term, constant, join, query
from pumice.ir.types import BF16, F16, F32, F64, I8, I16, I32, I64, Array, Float, Space, Type
from pumice.library import floats, matrices
from pumice.library.matrices import QUAD, Operands
from pumice.library.shading.use import Each, Operand, Use, Whole, signless
from pumice.source import Location

# These are numbers of SPIR-V's Scope, CooperativeMatrixUse and CooperativeMatrixLayout.
_SUBGROUP = 3
_USE_B = 1
_ROW_MAJOR = 0
_COLUMN_MAJOR = 1
# These are bits of Cooperative Matrix Operands.
_A_SIGNED = 0x1
_B_SIGNED = 0x2
_C_SIGNED = 0x4
_RESULT_SIGNED = 0x8
_SATURATING = 0x10
# These are Volatile, MakePointerAvailable and MakePointerVisible of Memory Operands.
_COHERENT = 0x1 | 0x8 | 0x10

_PACKED_FLOATS = {F16: Factor.F16, BF16: Factor.BF16}


class Fragment(Array):
    """The elements that one lane has of a matrix. `tiles` counts those down and across, as the matrix is held."""

    __slots__ = ("is_transposed", "tiles")

    def __init__(self, element: Type, tiles: tuple[int, int], is_transposed: bool) -> None:
        down, across = tiles
        super().__init__(element, down * across * SUMS_PER_TILE, 0)
        self.tiles = tiles
        self.is_transposed = is_transposed


_fragment = cache(Fragment)


def fragment_type(element: Type, shape: Sequence[int], location: Location | None) -> Fragment:
    """`shape` is the matrix's scope, rows, columns and use."""
    scope, rows, columns, *uses = shape
    if not uses:
        raise UnsupportedError("the devices have KHR's cooperative matrices, but not NVIDIA's older ones", location)
    if scope != _SUBGROUP:
        raise UnsupportedError("the devices have cooperative matrices only in the scope of a subgroup", location)
    if rows % TILE_ROWS or columns % TILE_ROWS:
        raise UnsupportedError(f"a cooperative matrix of {rows} by {columns} has no whole tiles of 8 by 8", location)
    is_transposed = uses == [_USE_B]
    down, across = (columns, rows) if is_transposed else (rows, columns)
    return _fragment(element, (down // TILE_ROWS, across // TILE_ROWS), is_transposed)


class _Storage:
    """Where a matrix lies in memory. A line is a row or a column, whichever has its elements side by side."""

    def __init__(self, fragment: Fragment, pointer: Operand, layout: Operand, stride: Operand, manner: int) -> None:
        (self.start,) = pointer
        if layout[0].known not in (_ROW_MAJOR, _COLUMN_MAJOR):
            location = self.start.builder.location
            raise UnsupportedError("the devices keep cooperative matrices only by rows or by columns", location)
        self.fragment = fragment
        self.access = Access(pointer.space, volatile=bool(manner & _COHERENT) and pointer.space is Space.GLOBAL)
        self.is_by_rows = (layout[0].known == _ROW_MAJOR) != fragment.is_transposed
        # The stride counts what the pointer points to, which need not be the matrix's element.
        self.pitch = stride[0].resize(self.start.type) * size_of(laid_out(pointer.type.pointee, "scalar"))
        self.lane = query(self.start.builder, ops.LANE_ID)

    def locate(self, line: Term, place: Term) -> Term:
        wide = self.start.type
        return self.start + line.resize(wide) * self.pitch + place.resize(wide) * self.fragment.element.size

    def addresses(self) -> Iterator[Term]:
        """Yields the address of each of this lane's elements."""
        down, across = self.fragment.tiles
        for top, left, half in product(range(down), range(across), range(SUMS_PER_TILE)):
            row = self.lane // QUAD + top * TILE_ROWS
            column = self.lane % QUAD * SUMS_PER_TILE
            # The constant comes last, so that the two elements are plainly neighbours.
            if self.is_by_rows:
                yield self.locate(row, column) + (left * TILE_ROWS + half) * self.fragment.element.size
            else:
                yield self.locate(column + (left * TILE_ROWS + half), row)


def _load(use: Use, pointer: Operand, layout: Operand, stride: Operand, manner: int = 0, *_: object) -> list[Term]:
    storage = _Storage(use.type, pointer, layout, stride, manner)
    element = signless(use.type.element)
    if element.bits != I16.bits or storage.access.volatile:
        return [address.load(element, storage.access) for address in storage.addresses()]
    # Vulkan demands that each line be aligned to 16 bytes, or to its own length if that is less.
    words = matrices.load_tiles(storage.lane, storage.locate, pointer.space, use.type.tiles, storage.is_by_rows)
    return [half.bitcast(element) for word in words for half in word.split(SUMS_PER_TILE)]


def _store(
    use: Use, pointer: Operand, matrix: Operand, layout: Operand, stride: Operand, manner: int = 0, *_: object
) -> None:
    storage = _Storage(matrix.type, pointer, layout, stride, manner)
    for address, element in zip(storage.addresses(), matrix, strict=True):
        address.store(element, storage.access)


def _by_tile(matrix: Operand, chunks: Sequence[Term]) -> matrices.Tiles:
    down, _ = matrix.type.tiles
    depth = len(chunks) // down
    return [chunks[start : start + depth] for start in range(0, len(chunks), depth)]


def _packed(matrix: Operand) -> matrices.Tiles:
    """Returns chunks that each have a lane's two elements of a tile. Those of bytes are padded with zeros."""
    pairs = [join(matrix[start : start + SUMS_PER_TILE]) for start in range(0, len(matrix), SUMS_PER_TILE)]
    return _by_tile(matrix, [pair.resize(I32) for pair in pairs])


def _multiply_floats(use: Use, a: Operand, b: Operand, c: Operand) -> list[Term]:
    formats = {matrix.type.element for matrix in (a, b, c)} | {use.type.element}
    wide = F64 if F64 in formats else F32
    sums = [floats.convert(total, wide) for total in c]
    if wide is F32 and a.type.element is b.type.element and a.type.element in _PACKED_FLOATS:
        factor = _PACKED_FLOATS[a.type.element]
        operands = Operands(sums, _packed(a), _packed(b))
    else:
        factor = Factor(wide.name)
        left, right = (_by_tile(matrix, [floats.convert(x, wide) for x in matrix]) for matrix in (a, b))
        operands = Operands(sums, left, right)
    return [floats.convert(total, use.type.element) for total in matrices.multiply_add(operands, factor, factor)]


def _multiply_bytes(use: Use, a: Operand, b: Operand, c: Operand, flags: int) -> list[Term]:
    left, right = (Factor.S8 if flags & bit else Factor.U8 for bit in (_A_SIGNED, _B_SIGNED))
    if not flags & _SATURATING:
        sums = [total.resize(I32, signed=bool(flags & _C_SIGNED)) for total in c]
        return matrices.multiply_add(Operands(sums, _packed(a), _packed(b)), left, right)
    # The specification saturates only the addition of C, and leaves an overflow of the product undefined.
    zeros = [constant(use.builder, I32, 0)] * len(c)
    products = matrices.multiply_add(Operands(zeros, _packed(a), _packed(b)), left, right)
    lowest = -(1 << 31) if flags & _RESULT_SIGNED else 0
    pairs = zip(products, c, strict=True)
    wide = [x.resize(I64, signed=True) + total.resize(I64, signed=bool(flags & _C_SIGNED)) for x, total in pairs]
    return [total.smax(lowest).smin(lowest + I32.mask).resize(I32) for total in wide]


def _multiply_add(use: Use, a: Operand, b: Operand, c: Operand, flags: int = 0) -> list[Term]:
    elements = [signless(type.element) for type in (a.type, b.type, c.type, use.type)]
    if all(isinstance(element, Float) for element in elements):
        return _multiply_floats(use, a, b, c)
    if elements == [I8, I8, I32, I32]:
        return _multiply_bytes(use, a, b, c, flags)
    raise UnsupportedError(
        "the devices multiply cooperative matrices of floats, or of bytes into 32-bit integers", use.builder.location
    )


EACH: Each = {}
WHOLE: Whole = {
    "CooperativeMatrixLoadKHR": _load,
    "CooperativeMatrixStoreKHR": _store,
    "CooperativeMatrixMulAddKHR": _multiply_add,
    "CooperativeMatrixLengthKHR": lambda use, matrix: [constant(use.builder, I32, len(matrix))],
}
