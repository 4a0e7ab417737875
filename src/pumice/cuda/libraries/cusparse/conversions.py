"""Conversions between formats, sorts, and moves between sparse and dense vectors."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import scipy.sparse

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusparse.descriptors import LIBRARY, descriptor, index_base
from pumice.cuda.libraries.cusparse.matrices import (
    Sparse,
    checked_indices,
    checked_offsets,
    dense,
    destination,
    older_csr,
    part,
    pattern_of,
    shape_of,
    sparse,
    with_buffer,
    with_groups,
)
from pumice.cuda.libraries.data_types import Array, arithmetic_type
from pumice.cuda.libraries.operands import READ, UPDATE, WRITE
from pumice.cuda.status import require

Store = Callable[[Sparse], None]


def _expanded(offsets: Array) -> Array:
    """Return the row of each element."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


@LIBRARY.serves("Xcoo2csr")
def compress_rows(call: Call) -> None:
    def run(rows: Array, offsets: Array) -> None:
        offsets[:] = np.searchsorted(rows, np.arange(len(offsets)) + call.idxBase) + call.idxBase

    require(call.m >= 0)
    call.submit(run, call.array("cooRowInd", call.nnz), call.array("csrSortedRowPtr", call.m + 1, WRITE))


@LIBRARY.serves("Xcsr2coo")
def expand_rows(call: Call) -> None:
    def run(offsets: Array, rows: Array) -> None:
        expanded = _expanded(checked_offsets(offsets, call.idxBase, len(rows)))
        rows[: len(expanded)] = expanded + call.idxBase

    require(call.m >= 0)
    call.submit(run, call.array("csrSortedRowPtr", call.m + 1), call.array("cooRowInd", call.nnz, UPDATE))


@with_buffer("Csr2cscEx2")
def transpose(call: Call) -> None:
    common = (call.m, call.n), call.nnz, call.idxBase, call.valType
    source = older_csr(call, *common, "csrRowPtr", "csrColInd", "csrVal")
    to = older_csr(call, *common, "cscColPtr", "cscRowInd", "cscVal")
    to["kind"] = "Csc"
    groups = (
        (destination(to), sparse(source)) if call.copyValues else (destination(to, "major minor"), pattern_of(source))
    )
    call.submit(*with_groups(lambda store, matrix: store(matrix), *groups))


@LIBRARY.serves("CreateIdentityPermutation")
def identity(call: Call) -> None:
    call.submit(lambda p: np.copyto(p, np.arange(len(p))), call.array("p", call.n, WRITE))


def _sort(major: Array, minor: Array, *moved: Array) -> None:
    order = np.lexsort((minor, major))
    for array in moved:
        array[: len(order)] = array[order]


@with_buffer("XcoosortBy(?P<key>Row|Column)", "Xcoosort")
def sort_coordinates(call: Call) -> None:
    def run(major: Array, minor: Array, permutation: Array) -> None:
        _sort(major, minor, major, minor, permutation)

    keys = ["cooRowsA", "cooColsA"] if call.parts["key"] == "Row" else ["cooColsA", "cooRowsA"]
    call.submit(run, *(call.array(name, call.nnz, UPDATE) for name in (*keys, "P")))


@with_buffer("X(?P<format>csr|csc)sort")
def sort_compressed(call: Call) -> None:
    def run(offsets: Array, indices: Array, permutation: Array) -> None:
        major = _expanded(checked_offsets(offsets, base, len(indices)))
        _sort(major, indices[: len(major)], indices, permutation)

    base = index_base(call, "descrA")
    require(min(call.m, call.n) >= 0)
    if call.parts["format"] == "csr":
        arrays = call.array("csrRowPtrA", call.m + 1), call.array("csrColIndA", call.nnz, UPDATE)
    else:
        arrays = call.array("cscColPtrA", call.n + 1), call.array("cscRowIndA", call.nnz, UPDATE)
    call.submit(run, *arrays, call.array("P", call.nnz, UPDATE))


@with_buffer("SparseToDense")
def to_dense(call: Call) -> None:
    def run(matrix: Sparse, result: Array) -> None:
        result[...] = matrix.toarray()

    source = descriptor(call, "matA", "SpMat")
    to = descriptor(call, "matB", "DnMat")
    require(shape_of(source) == shape_of(to) and source["value_type"] == to["value_type"])
    call.submit(*with_groups(run, sparse(source), dense(to, WRITE)))


@with_buffer("DenseToSparse_(?P<stage>analysis|convert)", "DenseToSparse")
def from_dense(call: Call) -> None:
    """The analysis counts the elements, and fills in the offsets of a compressed matrix."""

    def run(matrices: Array, store: Store) -> None:
        result = scipy.sparse.coo_array(matrices[0].astype(arithmetic_type(matrices.dtype), copy=False))
        if is_analysis:
            to["nnz"] = result.nnz
        store(result)

    source = descriptor(call, "matA", "DnMat")
    to = descriptor(call, "matB", "SpMat")
    require(shape_of(source) == shape_of(to) and source["value_type"] == to["value_type"])
    is_analysis = call.parts["stage"] == "analysis"
    if is_analysis:
        offsets = destination(to, "major" if to["kind"] != "Coo" and to["major"] else "")
        call.wait_for(*with_groups(run, dense(source, READ), offsets))
    else:
        call.submit(*with_groups(run, dense(source, READ), destination(to)))


@LIBRARY.serves("(?P<way>Gather|Scatter)")
def move(call: Call) -> None:
    def run(indices: Array, values: Array, whole: Array) -> None:
        places = checked_indices(indices[0], base, whole.size)
        if is_gather:
            values[0] = whole[0, places, 0]
        else:
            whole[0, places, 0] = values[0]

    x = descriptor(call, "vecX", "SpVec")
    y = descriptor(call, "vecY", "DnVec")
    require(x["size"] <= y["size"] and x["value_type"] == y["value_type"])
    base = x["base"]
    is_gather = call.parts["way"] == "Gather"
    operands = part(x, "values", WRITE if is_gather else READ), dense(y, READ if is_gather else UPDATE)
    call.submit(run, part(x, "major", READ), *operands)
