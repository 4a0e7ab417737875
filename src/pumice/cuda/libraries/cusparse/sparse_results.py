"""Sums and products of sparse matrices. A result keeps an element that happens to be zero, as on a GPU."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusparse.descriptors import LIBRARY, Descriptor, descriptor
from pumice.cuda.libraries.cusparse.matrices import (
    BUFFER_BYTES,
    Sparse,
    Store,
    computed_scalar,
    destination,
    part,
    pattern_of,
    shape_of,
    sparse,
    with_buffer,
    with_groups,
)
from pumice.cuda.libraries.cusparse.older import counted, given_csr
from pumice.cuda.libraries.data_types import INT64, Array
from pumice.cuda.libraries.operands import READ, WRITE
from pumice.cuda.status import require, unsupported


def _sum(*terms: tuple[Any, Sparse]) -> Sparse:
    """Return the sum of scaled matrices, with sorted indices. SciPy's `+` would drop the zeros."""
    parts = [(scale, matrix.tocoo()) for scale, matrix in terms]
    values = np.concatenate([scale * matrix.data for scale, matrix in parts])
    coordinates = np.concatenate([np.array(matrix.coords, INT64) for _, matrix in parts], axis=1)
    return scipy.sparse.coo_array((values, tuple(coordinates)), parts[0][1].shape).tocsr()


def _with_zeros(result: Sparse, count: int, exact: Callable[[], Sparse]) -> Sparse:
    """Return one of SciPy's results if it has all of the `count` elements, which is usual, and else the slow one."""
    if result.nnz != count:
        return exact()
    result.sort_indices()
    return result


def _product(left: Sparse, right: Sparse) -> Sparse:
    """SciPy's product takes memory for every column, so a very wide matrix first sheds its empty ones."""
    if right.shape[1] <= right.nnz:
        return left @ right
    used, renumbered = np.unique(right.indices, return_inverse=True)
    narrow = left @ scipy.sparse.csr_array((right.data, renumbered, right.indptr), (right.shape[0], used.size))
    return scipy.sparse.csr_array((narrow.data, used[narrow.indices], narrow.indptr), (left.shape[0], right.shape[1]))


def _three_matrices(call: Call) -> list[Descriptor]:
    matrices = [descriptor(call, f"mat{name}", "SpMat") for name in "ABC"]
    if call.opA or call.opB or any(matrix["kind"] != "Csr" for matrix in matrices):
        raise unsupported(f"a transpose, or a format other than CSR, in {call.function}")
    if any(matrix["value_type"] != call.get("computeType", matrices[0]["value_type"]) for matrix in matrices):
        raise unsupported(f"this combination of types in {call.function}")
    return matrices


def _count(call: Call, combine: Any, a: Descriptor, b: Descriptor, c: Descriptor) -> None:
    """Give C the size and the offsets of a result that `combine` makes from the patterns of A and B."""

    def run(left: Sparse, right: Sparse, store: Store) -> None:
        pattern = combine(left, right)
        c["nnz"] = pattern.nnz
        store(pattern)

    call.wait_for(*with_groups(run, pattern_of(a), pattern_of(b), destination(c, "major" if c["major"] else "")))


def _add(call: Call, alpha: Any, a: Descriptor, beta: Any, b: Descriptor, c: Descriptor) -> None:
    def run(alpha: Array, left: Sparse, beta: Array, right: Sparse, store: Store) -> None:
        total = left * alpha[0] + right * beta[0]
        store(_with_zeros(total, count, lambda: _sum((alpha, left), (beta, right))))

    count = c["nnz"]
    call.submit(*with_groups(run, alpha, sparse(a), beta, sparse(b), destination(c)))


@with_buffer("SpGEAM(?P<stage>_nnz)?", "SpGEAM")
def add(call: Call) -> None:
    a, b, c = _three_matrices(call)
    require(shape_of(a) == shape_of(b) == shape_of(c))
    if call.parts["stage"]:
        _count(call, operator.add, a, b, c)
    else:
        _add(call, computed_scalar(call, "alpha"), a, computed_scalar(call, "beta"), b, c)


def _older_terms(call: Call) -> list[Descriptor]:
    return [given_csr(call, letter, (call.m, call.n), call.get(f"nnz{letter}", 0)) for letter in "ABC"]


@LIBRARY.serves("Xcsrgeam2Nnz")
def count_older_sum(call: Call) -> None:
    a, b, c = _older_terms(call)
    require(c["major"])
    _count(call, operator.add, a, b, c)
    call.submit(np.copyto, call.scalar("nnzTotalDevHostPtr", WRITE), c["nnz"])


@with_buffer("[SDCZ]csrgeam2")
def add_older(call: Call) -> None:
    a, b, c = _older_terms(call)
    _add(call, call.scalar("alpha"), a, call.scalar("beta"), b, counted(call, c))


def _factors(call: Call) -> list[Descriptor]:
    descriptor(call, "spgemmDescr", "SpGEMM")
    a, b, c = _three_matrices(call)
    require(a["columns"] == b["rows"] and shape_of(c) == (a["rows"], b["columns"]))
    return [a, b, c]


def _is_asking_for_sizes(call: Call) -> bool:
    """Each stage of a product is called once for the sizes of its buffers, and then with them."""
    for name in call.parameters:
        if name.startswith("bufferSize") and call[name]:
            call.put(name, BUFFER_BYTES)
    return not any(call[name] for name in call.parameters if name.startswith("externalBuffer"))


@LIBRARY.serves("SpGEMM(reuse)?_workEstimation")
def estimate_work(call: Call) -> None:
    def run(left: Sparse, right: Sparse) -> None:
        product["multiplications"] = int(np.diff(right.indptr)[left.indices].sum(dtype=INT64))

    a, b, _ = _factors(call)
    product = descriptor(call, "spgemmDescr", "SpGEMM")
    if not _is_asking_for_sizes(call):
        call.wait_for(*with_groups(run, pattern_of(a), pattern_of(b)))


@LIBRARY.serves("SpGEMM_getNumProducts")
def get_work(call: Call) -> None:
    call.put("num_prods", descriptor(call, "spgemmDescr", "SpGEMM")["multiplications"])


@LIBRARY.serves("SpGEMM_estimateMemory|(?P<counts>SpGEMM_compute|SpGEMMreuse_nnz)")
def size_product(call: Call) -> None:
    a, b, c = _factors(call)
    if not _is_asking_for_sizes(call) and call.parts["counts"]:
        _count(call, _product, a, b, c)


@LIBRARY.serves("SpGEMMreuse_copy")
def store_pattern(call: Call) -> None:
    def run(left: Sparse, right: Sparse, store: Store) -> None:
        store(_product(left, right).sorted_indices())

    a, b, c = _factors(call)
    if not _is_asking_for_sizes(call):
        call.submit(*with_groups(run, pattern_of(a), pattern_of(b), destination(c, "major minor")))


@LIBRARY.serves("SpGEMM_copy|SpGEMMreuse_compute")
def multiply_sparse(call: Call) -> None:
    """If beta is not zero, C already has the pattern of the product."""

    def run(
        alpha: Array, left: Sparse, right: Sparse, beta: Array, old: Array, store: Store, *patterns: Sparse
    ) -> None:
        product = _product(left, right)
        product.data *= alpha
        # SciPy's product drops the zeros, so the pattern puts them back.
        result = _with_zeros(product, count, lambda: _sum((1, product), (0, _product(*patterns) != 0)))
        if beta[0] and old.size == result.nnz:
            result.data += beta * old[0]
        store(result)

    a, b, c = _factors(call)
    count = c["nnz"]
    scaled = (
        computed_scalar(call, "alpha"),
        sparse(a),
        sparse(b),
        computed_scalar(call, "beta"),
        part(c, "values", READ),
    )
    call.submit(*with_groups(run, *scaled, destination(c), pattern_of(a), pattern_of(b)))
