"""Conversions between formats, and sorts."""

from __future__ import annotations

import numpy as np
import scipy.linalg
import scipy.sparse

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusparse.descriptors import LIBRARY, Descriptor, descriptor, index_base, info_of
from pumice.cuda.libraries.cusparse.formats import Entries, checked_offsets, expanded
from pumice.cuda.libraries.cusparse.matrices import (
    Sparse,
    Store,
    dense,
    destination,
    entries_of,
    older_csr,
    part,
    pattern_of,
    shape_of,
    sparse,
    widened,
    with_buffer,
    with_groups,
)
from pumice.cuda.libraries.cusparse.older import counted, given_csr
from pumice.cuda.libraries.data_types import Array, code_of
from pumice.cuda.libraries.headers.cusparse import cusparseDirection
from pumice.cuda.libraries.operands import READ, UPDATE, WRITE, BadArgumentError
from pumice.cuda.status import require


@LIBRARY.serves("Xcoo2csr")
def compress_rows(call: Call) -> None:
    def run(rows: Array, offsets: Array) -> None:
        offsets[:] = np.searchsorted(rows, np.arange(len(offsets)) + call.idxBase) + call.idxBase

    require(call.m >= 0)
    call.submit(run, call.array("cooRowInd", call.nnz), call.array("csrSortedRowPtr", call.m + 1, WRITE))


@LIBRARY.serves("Xcsr2coo")
def expand_rows(call: Call) -> None:
    def run(offsets: Array, rows: Array) -> None:
        found = expanded(checked_offsets(offsets, call.idxBase, len(rows)))
        rows[: len(found)] = found + call.idxBase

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
        major = expanded(checked_offsets(offsets, base, len(indices)))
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


def _fill_blocks(matrices: Array, patterns: list[Entries], values: Array) -> None:
    """The program chooses the blocks of a Blocked ELL matrix."""
    rows, columns, places = patterns[0]
    values.fill(0)
    values[0, places] = matrices[0, rows, columns]


@with_buffer("DenseToSparse_(?P<stage>analysis|convert)", "DenseToSparse")
def from_dense(call: Call) -> None:
    """The analysis counts the elements, and fills in the offsets of a compressed matrix."""

    def run(matrices: Array, store: Store) -> None:
        result = scipy.sparse.coo_array(widened(matrices[0]))
        if is_analysis:
            to["nnz"] = result.nnz
        store(result)

    source = descriptor(call, "matA", "DnMat")
    to = descriptor(call, "matB", "SpMat")
    require(shape_of(source) == shape_of(to) and source["value_type"] == to["value_type"])
    is_analysis = call.parts["stage"] == "analysis"
    if to["kind"] == "BlockedEll":
        if not is_analysis:
            call.submit(*with_groups(_fill_blocks, dense(source, READ), entries_of(to), part(to, "values", WRITE)))
    elif is_analysis:
        offsets = destination(to, "major" if to["kind"] != "Coo" and to["major"] else "")
        call.wait_for(*with_groups(run, dense(source, READ), offsets))
    else:
        call.submit(*with_groups(run, dense(source, READ), destination(to)))


@LIBRARY.serves("[SDCZ]nnz")
def count_dense(call: Call) -> None:
    def run(matrix: Array, counts: Array, total: Array) -> None:
        counts[:] = np.count_nonzero(matrix, axis=1 if is_by_rows else 0)
        total[0] = counts.sum()

    is_by_rows = call.dirA == cusparseDirection.CUSPARSE_DIRECTION_ROW
    counts = call.array("nnzPerRowCol", call.m if is_by_rows else call.n, WRITE)
    call.submit(run, call.matrix("A", call.m, call.n), counts, call.scalar("nnzTotalDevHostPtr", WRITE))


def _is_kept(call: Call, values: Array) -> Array:
    """A NaN is kept, since it is not within any tolerance."""
    return np.asarray(~(abs(values) <= call.tol))


@LIBRARY.serves("[SDCZ]nnz_compress")
def count_large_elements(call: Call) -> None:
    def run(offsets: Array, values: Array, counts: Array, total: Array) -> None:
        rows = expanded(checked_offsets(offsets[0], a["base"], values.size))
        counts[:] = np.bincount(rows[_is_kept(call, values[0, : len(rows)])], minlength=len(counts))
        total[0] = counts.sum()

    require(call.tol >= 0)
    value_type = code_of(call.dtype("csrSortedValA"))
    a = older_csr(call, (call.m, 0), 0, index_base(call, "descr"), value_type, "csrSortedRowPtrA")
    counted(call, a).update(values=call.csrSortedValA)
    results = call.array("nnzPerRow", call.m, WRITE), call.scalar("nnzC", WRITE)
    call.submit(run, part(a, "major", READ), part(a, "values", READ), *results)


@LIBRARY.serves("[SDCZ]csr2csr_compress")
def drop_small_elements(call: Call) -> None:
    def run(matrix: Sparse, store: Store) -> None:
        is_kept = _is_kept(call, matrix.data)
        offsets = np.concatenate([[0], is_kept.cumsum()])[matrix.indptr]
        store(scipy.sparse.csr_array((matrix.data[is_kept], matrix.indices[is_kept], offsets), matrix.shape))

    require(call.tol >= 0)
    a = given_csr(call, "A", (call.m, call.n), call.nnzA)
    c = Descriptor(a, major=call.csrSortedRowPtrC, minor=call.csrSortedColIndC, values=call.csrSortedValC)
    call.wait_for(lambda counts: c.update(nnz=int(counts.sum())), call.array("nnzPerRow", call.m))
    call.submit(*with_groups(run, sparse(a), destination(c)))


@with_buffer("[SDCZ](?P<routine>csru2csr)")
def sort_with_values(call: Call) -> None:
    def run(patterns: list[Entries], indices: Array, values: Array) -> None:
        order = info["order"] = np.lexsort((patterns[0].columns, patterns[0].rows))
        for array in (indices[0], values[0]):
            array[: len(order)] = array[order]

    a = given_csr(call, "A", (call.m, call.n), call.nnz)
    info = info_of(call)
    call.submit(*with_groups(run, entries_of(a), part(a, "minor", UPDATE), part(a, "values", UPDATE)))


@LIBRARY.serves("[SDCZ]csr2csru")
def undo_sort(call: Call) -> None:
    def run(indices: Array, values: Array) -> None:
        if "order" not in info or len(info["order"]) > indices.size:
            raise BadArgumentError("info is not from csru2csr on this matrix")
        for array in (indices[0], values[0]):
            array[info["order"]] = array[: len(info["order"])].copy()

    a = given_csr(call, "A", (call.m, call.n), call.nnz)
    info = descriptor(call, "info", "Csru2csrInfo")
    call.submit(run, part(a, "minor", UPDATE), part(a, "values", UPDATE))
