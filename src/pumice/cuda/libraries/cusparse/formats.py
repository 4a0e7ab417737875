"""Where each format keeps its elements: "Sparse Matrix Formats" in cuSPARSE's manual.

A matrix has three arrays. `major` is the offsets of its rows, columns or slices, or the rows of its coordinates.
`minor` is its other indices, and `values` its elements. SciPy follows indices without a check, so each is checked here.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pumice.cuda.libraries.cusparse.descriptors import Descriptor
from pumice.cuda.libraries.data_types import Array
from pumice.cuda.libraries.headers.cusparse import cusparseOrder
from pumice.cuda.libraries.operands import BadArgumentError

_PADDING = -1  # the column of an unused place in the ELL formats


class Entries(NamedTuple):
    """The coordinates of the stored elements, counted from zero, and their places in the array of values."""

    rows: Array
    columns: Array
    places: Array | slice


def length_of(matrix: Descriptor, array: str) -> int:
    nnz = matrix["nnz"]
    match matrix["kind"]:
        case "Csr":
            lengths = matrix["rows"] + 1, nnz, nnz
        case "Csc":
            lengths = matrix["columns"] + 1, nnz, nnz
        case "Bsr":
            lengths = matrix["block_rows"] + 1, matrix["blocks"], nnz
        case "BlockedEll":
            lengths = 0, nnz // matrix["block_height"] ** 2, nnz
        case "SlicedEll":
            lengths = -(-matrix["rows"] // matrix["slice_height"]) + 1, matrix["size"], matrix["size"]
        case _:
            lengths = nnz, nnz, nnz
    return int(lengths[("major", "minor", "values").index(array)])


def checked_indices(indices: Array, base: int, limit: int) -> Array:
    if len(indices) and not base <= indices.min() <= indices.max() < base + limit:
        raise BadArgumentError("an index is outside its sparse matrix or vector")
    return indices - base if base else indices


def checked_offsets(offsets: Array, base: int, nnz: int) -> Array:
    if offsets[0] != base or offsets[-1] > nnz + base or (offsets[1:] < offsets[:-1]).any():
        raise BadArgumentError("a sparse matrix's offsets do not rise from its index base to at most its size")
    return offsets - base if base else offsets


def compressed(matrix: Descriptor, major: Array, minor: Array) -> tuple[Array, Array]:
    """Return the offsets of a CSR, CSC or BSR matrix, and the indices that they cover."""
    limit = matrix[{"Csr": "columns", "Csc": "rows", "Bsr": "block_columns"}[matrix["kind"]]]
    offsets = checked_offsets(major, matrix["base"], len(minor))
    return offsets, checked_indices(minor[: offsets[-1]], matrix["base"], limit)


def expanded(offsets: Array) -> Array:
    """Return the row of each element."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def as_blocks(matrix: Descriptor, values: Array) -> Array:
    """Return a view of a BSR matrix's values by block, row and column."""
    height = matrix["block_height"]
    width = matrix["block_width"]
    if matrix["order"] == cusparseOrder.CUSPARSE_ORDER_ROW:
        return values.reshape(-1, height, width)
    return values.reshape(-1, width, height).swapaxes(1, 2)


def _of_coordinates(matrix: Descriptor, major: Array, minor: Array) -> Entries:
    rows = checked_indices(major, matrix["base"], matrix["rows"])
    return Entries(rows, checked_indices(minor, matrix["base"], matrix["columns"]), slice(len(rows)))


def _of_compressed(matrix: Descriptor, major: Array, minor: Array) -> Entries:
    offsets, indices = compressed(matrix, major, minor)
    if matrix["kind"] == "Csc":
        return Entries(indices, expanded(offsets), slice(len(indices)))
    return Entries(expanded(offsets), indices, slice(len(indices)))


def _of_blocks(matrix: Descriptor, major: Array, minor: Array) -> Entries:
    offsets, indices = compressed(matrix, major, minor)
    height = matrix["block_height"]
    width = matrix["block_width"]
    rows, columns = np.empty((2, len(indices) * height * width), np.int64)
    as_blocks(matrix, rows)[...] = np.add.outer(height * expanded(offsets), np.arange(height))[:, :, np.newaxis]
    as_blocks(matrix, columns)[...] = np.add.outer(width * indices.astype(np.int64), np.arange(width))[:, np.newaxis]
    return Entries(rows, columns, slice(len(rows)))


def _of_blocked_ell(matrix: Descriptor, major: Array, minor: Array) -> Entries:
    """The values are one row-major array, which has the matrix's rows and `width` columns."""
    size = matrix["block_height"]
    blocks = minor.reshape(matrix["rows"] // size, matrix["width"] // size)
    block_columns = blocks.repeat(size, axis=0).repeat(size, axis=1).ravel().astype(np.int64)
    places = np.flatnonzero(block_columns != _PADDING)
    first_columns = size * checked_indices(block_columns[places], matrix["base"], matrix["columns"] // size)
    return Entries(places // max(1, matrix["width"]), first_columns + places % size, places)


def _of_sliced_ell(matrix: Descriptor, major: Array, minor: Array) -> Entries:
    """Each slice of rows is a column-major array, as wide as its longest row."""
    offsets = checked_offsets(major, matrix["base"], len(minor))
    places = np.flatnonzero(minor[: offsets[-1]] != _PADDING)
    slices = expanded(offsets)[places]
    height = matrix["slice_height"]
    rows = checked_indices(height * slices + (places - offsets[slices]) % height, 0, matrix["rows"])
    return Entries(rows, checked_indices(minor[places], matrix["base"], matrix["columns"]), places)


_ENTRIES = {
    "Coo": _of_coordinates,
    "Csr": _of_compressed,
    "Csc": _of_compressed,
    "Bsr": _of_blocks,
    "BlockedEll": _of_blocked_ell,
    "SlicedEll": _of_sliced_ell,
}


def entries(matrix: Descriptor, major: Array, minor: Array) -> Entries:
    return _ENTRIES[matrix["kind"]](matrix, major, minor)
