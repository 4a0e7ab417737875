"""Products, sums and triangular solutions. A sparse result keeps an element that happens to be zero, as on a GPU."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import spsolve_triangular

from pumice.cuda.libraries.calls import Call, one
from pumice.cuda.libraries.cusparse.conversions import Store
from pumice.cuda.libraries.cusparse.descriptors import LIBRARY, Descriptor, descriptor, index_base
from pumice.cuda.libraries.cusparse.matrices import (
    BUFFER_BYTES,
    Sparse,
    checked_indices,
    dense,
    destination,
    older_csr,
    part,
    pattern_of,
    shape_of,
    sparse,
    sparse_batch,
    with_buffer,
    with_groups,
)
from pumice.cuda.libraries.data_types import FLOAT32, INT64, Array, arithmetic_type, code_of, dtype_of
from pumice.cuda.libraries.dense import applied, operation_of, stored_shape
from pumice.cuda.libraries.headers.cusparse import cusparseFillMode
from pumice.cuda.libraries.operands import READ, UPDATE, WRITE, Operand
from pumice.cuda.status import require, unsupported


def _operation(call: Call, name: str) -> bytes:
    """cuSPARSE numbers its operations as cuBLAS does."""
    return operation_of(call.get(name, 0))


def _applied(operation: bytes, matrix: Sparse) -> Sparse:
    if operation == b"N":
        return matrix
    return matrix.T.conj() if operation == b"C" else matrix.T


def _scalar(call: Call, name: str, *matrices: Descriptor) -> Operand | Array:
    """`matrices` must all fit in the type of the arithmetic."""
    dtype = dtype_of(call.computeType)
    if not all(np.can_cast(dtype_of(matrix["value_type"]), dtype) for matrix in matrices):
        raise unsupported(f"this combination of types in {call.function}")
    return call.scalar(name, dtype=dtype)


def _sides(call: Call) -> tuple[Descriptor, Operand, Operand]:
    """Return A, B and C, where C has the shape of op(A) op(B). The last two may be vectors."""
    kind, *names = ("DnVec", "vecX", "vecY") if "vecX" in call.parameters else ("DnMat", "matB", "matC")
    a = descriptor(call, "matA", "SpMat")
    b = dense(descriptor(call, names[0], kind), READ)
    c = dense(descriptor(call, names[1], kind), UPDATE)
    m, k = stored_shape(_operation(call, "opA"), *shape_of(a))
    rows, n = stored_shape(_operation(call, "opB"), *b.shape[1:])
    require(rows == k and tuple(c.shape[1:]) == (m, n) and {a["batch_count"], b.shape[0]} <= {1, c.shape[0]})
    if c.dtype.kind != "c" and "c" in (dtype_of(call.computeType).kind, b.dtype.kind):
        raise unsupported(f"this combination of types in {call.function}")
    return a, b, c


@LIBRARY.serves("Sp(MV|MM)_preprocess|Sp(SV|SM)_analysis")
def prepare(call: Call) -> None:
    """Nothing is worked out ahead, so the routine itself always sees the matrix's present values."""
    _sides(call)


@with_buffer("SpMV|SpMM")
def multiply_dense(call: Call) -> None:
    def run(alpha: Array, lefts: list[Sparse], rights: Array, beta: Array, results: Array) -> None:
        for index, result in enumerate(results):
            left = _applied(_operation(call, "opA"), lefts[index % len(lefts)])
            right = applied(_operation(call, "opB"), rights[index % len(rights)])
            product = alpha * (left @ right.astype(np.promote_types(left.dtype, right.dtype), copy=False))
            result[...] = product + beta * result if beta[0] else product

    a, b, c = _sides(call)
    call.submit(*with_groups(run, _scalar(call, "alpha", a), sparse_batch(a), b, _scalar(call, "beta"), c))


@with_buffer("Sp(SV|SM)_solve", "SpSV|SpSM")
def solve_triangle(call: Call) -> None:
    def run(alpha: Array, matrix: Sparse, sides: Array, results: Array) -> None:
        if not results.size:
            return
        operation = _operation(call, "opA")
        triangle = _applied(operation, (scipy.sparse.tril if is_lower else scipy.sparse.triu)(matrix)).tocsr()
        b = alpha * applied(_operation(call, "opB"), sides[0])
        try:
            results[0] = spsolve_triangular(triangle, b, lower=is_lower == (operation == b"N"), unit_diagonal=is_unit)
        except np.linalg.LinAlgError:  # a GPU divides by the zero on the diagonal
            results[0] = np.nan

    a, b, c = _sides(call)
    require(a["rows"] == a["columns"] and c.shape[0] == 1)
    is_lower = a["FillMode"] == cusparseFillMode.CUSPARSE_FILL_MODE_LOWER
    is_unit = bool(a["DiagType"])
    call.submit(*with_groups(run, _scalar(call, "alpha", a), sparse(a), b, c))


@with_buffer("SpVV")
def dot(call: Call) -> None:
    def run(indices: Array, values: Array, whole: Array, result: Array) -> None:
        chosen = whole[0, checked_indices(indices[0], base, whole.size), 0].astype(result.dtype)
        result[0] = applied(_operation(call, "opX"), values).ravel().astype(result.dtype) @ chosen

    x = descriptor(call, "vecX", "SpVec")
    y = descriptor(call, "vecY", "DnVec")
    require(x["size"] == y["size"] and x["value_type"] == y["value_type"])
    base = x["base"]
    result = call.scalar("result", WRITE, dtype_of(call.computeType))
    call.submit(run, part(x, "major", READ), part(x, "values", READ), dense(y, READ), result)


@LIBRARY.serves("Axpby")
def axpby(call: Call) -> None:
    def run(alpha: Array, indices: Array, values: Array, beta: Array, whole: Array) -> None:
        result = beta * whole[0, :, 0]
        result[checked_indices(indices[0], base, whole.size)] += alpha * values[0]
        whole[0, :, 0] = result

    x = descriptor(call, "vecX", "SpVec")
    y = descriptor(call, "vecY", "DnVec")
    require(x["size"] == y["size"] and x["value_type"] == y["value_type"])
    base = x["base"]
    alpha, beta = (call.scalar(name, dtype=arithmetic_type(dtype_of(x["value_type"]))) for name in ("alpha", "beta"))
    call.submit(run, alpha, part(x, "major", READ), part(x, "values", READ), beta, dense(y, UPDATE))


def _sum(*terms: tuple[Any, Sparse]) -> Sparse:
    """Return the sum of scaled matrices, with sorted indices. SciPy's `+` would drop the zeros."""
    parts = [(scale, matrix.tocoo()) for scale, matrix in terms]
    values = np.concatenate([scale * matrix.data for scale, matrix in parts])
    coordinates = np.concatenate([np.array(matrix.coords, INT64) for _, matrix in parts], axis=1)
    return scipy.sparse.coo_array((values, tuple(coordinates)), parts[0][1].shape).tocsr()


def _three_matrices(call: Call) -> list[Descriptor]:
    matrices = [descriptor(call, f"mat{name}", "SpMat") for name in "ABC"]
    if call.opA or call.opB or any(matrix["kind"] != "Csr" for matrix in matrices):
        raise unsupported(f"a transpose, or a format other than CSR, in {call.function}")
    if any(matrix["value_type"] != call.computeType for matrix in matrices):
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
        store(_sum((alpha, left), (beta, right)))

    call.submit(*with_groups(run, alpha, sparse(a), beta, sparse(b), destination(c)))


@with_buffer("SpGEAM(?P<stage>_nnz)?", "SpGEAM")
def add(call: Call) -> None:
    a, b, c = _three_matrices(call)
    require(shape_of(a) == shape_of(b) == shape_of(c))
    if call.parts["stage"]:
        _count(call, lambda left, right: left + right, a, b, c)
    else:
        _add(call, _scalar(call, "alpha"), a, _scalar(call, "beta"), b, c)


def _older_term(call: Call, letter: str, nnz: int) -> Descriptor:
    names = [f"csrSorted{array}{letter}" for array in ("RowPtr", "ColInd", "Val")]
    value_type = code_of(call.dtype(names[-1]) if names[-1] in call.parameters else FLOAT32)
    given = [name for name in names if name in call.parameters]
    return older_csr(call, (call.m, call.n), nnz, index_base(call, f"descr{letter}"), value_type, *given)


@LIBRARY.serves("Xcsrgeam2Nnz")
def count_older_sum(call: Call) -> None:
    c = _older_term(call, "C", 0)
    require(c["major"])
    _count(
        call, lambda left, right: left + right, _older_term(call, "A", call.nnzA), _older_term(call, "B", call.nnzB), c
    )
    total = call.scalar("nnzTotalDevHostPtr", WRITE)
    call.submit(np.copyto, total, c["nnz"])


@with_buffer("[SDCZ]csrgeam2")
def add_older(call: Call) -> None:
    """Only the offsets on the device say how large the result is."""
    c = _older_term(call, "C", 0)
    call.wait_for(lambda offsets: c.update(nnz=int(offsets[0, -1] - offsets[0, 0])), part(c, "major", READ))
    a = _older_term(call, "A", call.nnzA)
    _add(call, call.scalar("alpha"), a, call.scalar("beta"), _older_term(call, "B", call.nnzB), c)


def _factors(call: Call) -> list[Descriptor]:
    descriptor(call, "spgemmDescr", "SpGEMM")
    a, b, c = _three_matrices(call)
    require(a["columns"] == b["rows"] and shape_of(c) == (a["rows"], b["columns"]))
    return [a, b, c]


@LIBRARY.serves("SpGEMM_(workEstimation|estimateMemory|(?P<stage>compute))")
def prepare_product(call: Call) -> None:
    """Each stage is called once for the size of its buffer, and then with it. The last gives the result's size."""
    a, b, c = _factors(call)
    for name in ("bufferSize1", "bufferSize2", "bufferSize3"):
        if call.get(name):
            call.put(name, BUFFER_BYTES)
    if call.parts["stage"] and call.externalBuffer2:
        _count(call, lambda left, right: left @ right, a, b, c)


@LIBRARY.serves("SpGEMM_copy")
def multiply_sparse(call: Call) -> None:
    """If beta is not zero, C already has the pattern of the product."""

    def run(
        alpha: Array, left: Sparse, right: Sparse, beta: Array, old: Array, store: Store, *patterns: Sparse
    ) -> None:
        # SciPy's product drops the zeros, so the pattern puts them back.
        result = _sum((alpha, left @ right), (one(0, left.dtype), patterns[0] @ patterns[1] != 0))
        if beta[0] and old.size == result.nnz:
            result.data += beta * old[0]
        store(result)

    a, b, c = _factors(call)
    scaled = _scalar(call, "alpha"), sparse(a), sparse(b), _scalar(call, "beta"), part(c, "values", READ)
    call.submit(*with_groups(run, *scaled, destination(c), pattern_of(a), pattern_of(b)))


@with_buffer("SDDMM(?P<stage>_preprocess)?", "SDDMM")
def sample_product(call: Call) -> None:
    def run(alpha: Array, lefts: Array, rights: Array, beta: Array, pattern: Sparse, values: Array) -> None:
        rows, columns = pattern.tocoo().coords
        left = applied(_operation(call, "opA"), lefts[0])[rows].astype(alpha.dtype)
        right = applied(_operation(call, "opB"), rights[0]).T[columns].astype(alpha.dtype)
        result = alpha * (left * right).sum(axis=1)
        used = values[0, : len(result)]
        used[:] = result + beta * used if beta[0] else result

    a, b = (descriptor(call, name, "DnMat") for name in ("matA", "matB"))
    c = descriptor(call, "matC", "SpMat")
    m, k = stored_shape(_operation(call, "opA"), *shape_of(a))
    require(stored_shape(_operation(call, "opB"), *shape_of(b)) == (k, c["columns"]) and m == c["rows"])
    if any(matrix["batch_count"] > 1 for matrix in (a, b, c)):
        raise unsupported(f"a batch in {call.function}")
    if not call.parts["stage"]:
        factors = _scalar(call, "alpha", a, b, c), dense(a, READ), dense(b, READ)
        call.submit(*with_groups(run, *factors, _scalar(call, "beta"), pattern_of(c), part(c, "values", UPDATE)))
