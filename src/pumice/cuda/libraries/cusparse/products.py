"""Products of sparse and dense matrices, and the product of two dense ones at the places of a sparse one."""

from __future__ import annotations

from typing import Any

import numpy as np

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusparse.descriptors import LIBRARY, Descriptor, descriptor
from pumice.cuda.libraries.cusparse.formats import Entries
from pumice.cuda.libraries.cusparse.matrices import (
    Sparse,
    applied_to_sparse,
    computed_scalar,
    dense,
    entries_of,
    operation_in,
    part,
    shape_of,
    sparse_batch,
    widened,
    with_buffer,
    with_groups,
)
from pumice.cuda.libraries.data_types import Array, dtype_of
from pumice.cuda.libraries.dense import applied, stored_shape
from pumice.cuda.libraries.operands import READ, UPDATE, Operand
from pumice.cuda.status import require, unsupported

# SDDMM gathers the rows and columns for this many products at a time, which keeps them in the processor's cache.
_GATHERED_ELEMENTS = 1 << 16


def sides_of(call: Call) -> tuple[Descriptor, Operand, Operand]:
    """Return A, B and C, where C has the shape of op(A) op(B). The last two may be vectors."""
    kind, *names = ("DnVec", "vecX", "vecY") if "vecX" in call.parameters else ("DnMat", "matB", "matC")
    a = descriptor(call, "matA", "SpMat")
    b = dense(descriptor(call, names[0], kind), READ)
    c = dense(descriptor(call, names[1], kind), UPDATE)
    m, k = stored_shape(operation_in(call, "opA"), *shape_of(a))
    rows, n = stored_shape(operation_in(call, "opB"), *b.shape[1:])
    require(rows == k and tuple(c.shape[1:]) == (m, n) and {a["batch_count"], b.shape[0]} <= {1, c.shape[0]})
    if c.dtype.kind != "c" and "c" in (dtype_of(call.computeType).kind, b.dtype.kind):
        raise unsupported(f"this combination of types in {call.function}")
    return a, b, c


@LIBRARY.serves("Sp(MV|MM)_preprocess")
def prepare(call: Call) -> None:
    """Nothing is worked out ahead, so the product always sees the matrix's present values."""
    sides_of(call)


def submit_product(
    call: Call, operations: tuple[bytes, bytes], alpha: Any, a: Descriptor, b: Operand, beta: Any, c: Operand
) -> None:
    """B and C are batches. A batch of one, of A or of B, serves each member of C."""

    def run(alpha: Array, lefts: list[Sparse], rights: Array, beta: Array, results: Array) -> None:
        for index, result in enumerate(results):
            left = applied_to_sparse(operations[0], lefts[index % len(lefts)])
            right = applied(operations[1], rights[index % len(rights)])
            product = alpha * (left @ right.astype(np.promote_types(left.dtype, right.dtype), copy=False))
            result[...] = product + beta * result if beta[0] else product

    call.submit(*with_groups(run, alpha, sparse_batch(a), b, beta, c))


@with_buffer("SpMV|SpMM")
def multiply(call: Call) -> None:
    a, b, c = sides_of(call)
    operations = operation_in(call, "opA"), operation_in(call, "opB")
    submit_product(call, operations, computed_scalar(call, "alpha", a), a, b, computed_scalar(call, "beta"), c)


@with_buffer("SDDMM(?P<stage>_preprocess)?", "SDDMM")
def sample_product(call: Call) -> None:
    def run(alpha: Array, lefts: Array, rights: Array, beta: Array, patterns: list[Entries], results: Array) -> None:
        for index, ((rows, columns, places), values) in enumerate(zip(patterns, results, strict=True)):
            left = widened(applied(operation_in(call, "opA"), lefts[index % len(lefts)]))
            right = widened(applied(operation_in(call, "opB"), rights[index % len(rights)])).T
            products = np.empty(len(rows), np.promote_types(left.dtype, right.dtype))
            step = -(-_GATHERED_ELEMENTS // max(1, k))
            for start in range(0, len(rows), step):
                some = slice(start, start + step)
                products[some] = np.einsum("ij,ij->i", left[rows[some]], right[columns[some]])
            values[places] = alpha * products + beta * values[places] if beta[0] else alpha * products

    a, b = (descriptor(call, name, "DnMat") for name in ("matA", "matB"))
    c = descriptor(call, "matC", "SpMat")
    m, k = stored_shape(operation_in(call, "opA"), *shape_of(a))
    require(stored_shape(operation_in(call, "opB"), *shape_of(b)) == (k, c["columns"]) and m == c["rows"])
    require({a["batch_count"], b["batch_count"]} <= {1, c["batch_count"]})
    if not call.parts["stage"]:
        factors = computed_scalar(call, "alpha", a, b, c), dense(a, READ), dense(b, READ)
        result = entries_of(c), part(c, "values", UPDATE)
        call.submit(*with_groups(run, *factors, computed_scalar(call, "beta"), *result))
