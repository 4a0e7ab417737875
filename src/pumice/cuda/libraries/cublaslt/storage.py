"""How a layout's matrices lie in memory: by columns, by rows or in tiles, and at a stride or behind pointers."""

from __future__ import annotations

from math import prod
from typing import Any, NamedTuple

import numpy as np

from pumice.cuda.libraries.cublaslt.descriptors import Layout
from pumice.cuda.libraries.data_types import Array, Dtype, dtype_of
from pumice.cuda.libraries.headers.cublaslt import cublasLtBatchMode, cublasLtOrder
from pumice.cuda.libraries.operands import Operand, Scattered, Use
from pumice.cuda.status import require, unsupported

_TILE_COLUMNS = 32


class _Digit(NamedTuple):
    """A digit of an index within a tile, and the elements that lie between its values."""

    radix: int
    step: int


class _Tile(NamedTuple):
    """The most significant digits come first. The tiles of a group of columns follow each other."""

    row_digits: tuple[_Digit, ...]
    column_digits: tuple[_Digit, ...]

    @property
    def rows(self) -> int:
        return prod(digit.radix for digit in self.row_digits)


_WHOLE_ROW = (_Digit(_TILE_COLUMNS, 1),)
# These are the orders as cublasLtOrder_t describes them.
_TILES: dict[int, _Tile] = {
    cublasLtOrder.CUBLASLT_ORDER_COL32: _Tile((), _WHOLE_ROW),
    cublasLtOrder.CUBLASLT_ORDER_COL4_4R2_8C: _Tile((_Digit(4, 4), _Digit(2, 128)), (_Digit(8, 16), _Digit(4, 1))),
    cublasLtOrder.CUBLASLT_ORDER_COL32_2R_4R4: _Tile((_Digit(4, 64), _Digit(4, 256), _Digit(2, 32)), _WHOLE_ROW),
}


class Storage(NamedTuple):
    """A layout as it is at the time of a call."""

    dtype: Dtype
    batch_count: int
    rows: int
    columns: int
    order: int
    leading_dimension: int
    stride: int | None  # None for an array of pointers

    @property
    def is_tiled(self) -> bool:
        return self.order in _TILES

    def _axes(self) -> list[_Digit]:
        """A tiled matrix has an axis for each digit of its indices, and is padded to whole tiles."""
        step = self.leading_dimension
        if self.order == cublasLtOrder.CUBLASLT_ORDER_COL:
            require(step >= self.rows)
            return [_Digit(self.rows, 1), _Digit(self.columns, step)]
        if self.order == cublasLtOrder.CUBLASLT_ORDER_ROW:
            require(step >= self.columns)
            return [_Digit(self.rows, step), _Digit(self.columns, 1)]
        tile = _TILES[self.order]
        down = _Digit(-(-self.rows // tile.rows), tile.rows * _TILE_COLUMNS)
        require(step >= down.radix * down.step)
        return [down, *tile.row_digits, _Digit(-(-self.columns // _TILE_COLUMNS), step), *tile.column_digits]

    def operand(self, name: str, address: int, use: Use) -> Operand:
        shape, steps = zip(*self._axes(), strict=True)
        if self.stride is None and 0 not in shape:
            return Scattered(name, address, self.batch_count, self.dtype, shape, steps, use)
        return Operand(name, address, self.dtype, (self.batch_count, *shape), (self.stride or 0, *steps), use)

    def _padded_shape(self) -> tuple[int, int, int]:
        rows = self.rows + -self.rows % _TILES[self.order].rows
        return self.batch_count, rows, self.columns + -self.columns % _TILE_COLUMNS

    def load(self, opened: Any) -> Array:
        """Return the opened operand as a stack of matrices, which is a copy unless it is one already."""
        if not self.batch_count:
            return np.empty((0, self.rows, self.columns), self.dtype)
        stack = np.asarray(opened)
        return stack.reshape(self._padded_shape())[:, : self.rows, : self.columns] if self.is_tiled else stack

    def store(self, opened: Any, stack: Array) -> None:
        if self.dtype.kind == "i" and stack.dtype.kind == "f":
            limits = np.iinfo(self.dtype)
            stack = np.clip(np.rint(stack, dtype=np.float64), limits.min, limits.max)
        if self.is_tiled:
            padded = np.zeros(self._padded_shape(), self.dtype)
            padded[:, : self.rows, : self.columns] = stack
            stack = padded.reshape(self.batch_count, *(axis.radix for axis in self._axes()))
        for to, values in [(opened, stack)] if isinstance(opened, np.ndarray) else zip(opened, stack, strict=True):
            to[...] = values


def storage_of(layout: Layout) -> Storage:
    require(layout["ORDER"] in list(cublasLtOrder) and layout["BATCH_MODE"] in list(cublasLtBatchMode))
    require(min(layout["BATCH_COUNT"], layout["ROWS"], layout["COLS"]) >= 0)
    if layout["BATCH_MODE"] == cublasLtBatchMode.CUBLASLT_BATCH_MODE_GROUPED:
        raise unsupported("CUBLASLT_BATCH_MODE_GROUPED")
    is_strided = layout["BATCH_MODE"] == cublasLtBatchMode.CUBLASLT_BATCH_MODE_STRIDED
    return Storage(
        dtype=dtype_of(layout["TYPE"]),
        batch_count=layout["BATCH_COUNT"],
        rows=layout["ROWS"],
        columns=layout["COLS"],
        order=layout["ORDER"],
        leading_dimension=layout["LD"],
        stride=layout["STRIDED_BATCH_OFFSET"] if is_strided else None,
    )
