"""The general products of matrices with matrices and with vectors, in all their forms."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pumice.cuda.libraries.calls import BatchForm, Call, require_count
from pumice.cuda.libraries.cublas.handles import LIBRARY
from pumice.cuda.libraries.cublas.on_device import Product, as_columns, as_matrices, on_device
from pumice.cuda.libraries.data_types import (
    BFLOAT16,
    COMPLEX64,
    COMPLEX128,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT8,
    INT32,
    POINTER,
    Array,
    Dtype,
    arithmetic_type,
)
from pumice.cuda.libraries.dense import applied, option, stored_shape
from pumice.cuda.libraries.fortran import LETTERS, blas
from pumice.cuda.libraries.headers.common import cublasComputeType, cudaDataType
from pumice.cuda.libraries.headers.cublas import cublasGemmAlgo
from pumice.cuda.libraries.operands import READ, UPDATE, WRITE, Job, Operand, Use
from pumice.cuda.status import require, unsupported

# The table of cublasGemmEx: for the precision, and the types of A and B and of C, the type of alpha and beta. The fast
# and emulated compute types only permit a lower precision, so they count as their plain ones.
_SCALE_TYPES = {
    ("16F", FLOAT16, FLOAT16): FLOAT16,
    ("32I", INT8, INT32): INT32,
    ("32F", BFLOAT16, BFLOAT16): FLOAT32,
    ("32F", FLOAT16, FLOAT16): FLOAT32,
    ("32F", INT8, FLOAT32): FLOAT32,
    ("32F", BFLOAT16, FLOAT32): FLOAT32,
    ("32F", FLOAT16, FLOAT32): FLOAT32,
    ("32F", FLOAT32, FLOAT32): FLOAT32,
    ("32F", COMPLEX64, COMPLEX64): COMPLEX64,
    ("64F", FLOAT64, FLOAT64): FLOAT64,
    ("64F", COMPLEX128, COMPLEX128): COMPLEX128,
}
PRECISIONS = {int(member): member.name.split("_")[2] for member in cublasComputeType}
# Before CUDA 11 the compute type was a data type. cublas_api.h still takes those, and CuPy passes them.
PRECISIONS |= {cudaDataType[f"CUDA_{name}"]: name[2:] for name in "R_16F R_32F C_32F R_64F C_64F R_32I".split()}
_ALGORITHMS = frozenset(cublasGemmAlgo)
# Below this many multiplications for each member of a batch, a call of BLAS from Python takes longer than the product.
_SMALL_PRODUCT = 64**3
_OF_GROUP = ("transa", "transb", "m", "n", "k", "lda", "ldb", "ldc", "batchCount")


def scale_type(function: str, precision: str, a: Dtype, b: Dtype, c: Dtype) -> Dtype:
    if a != b or (precision, a, c) not in _SCALE_TYPES:
        raise unsupported(f"{function} of {a} and {b} to {c} with the compute type {precision}")
    return _SCALE_TYPES[precision, a, c]


def scaled_product(alpha: Array, a: Array, b: Array, beta: Array, c: Array) -> Array:
    """Return alpha a b + beta c, in the type of the arithmetic.

    A term whose factor is zero counts as zero, whatever its matrices hold. The factors are broadcast.
    """
    # A double holds any sum of products of bytes exactly, and BLAS multiplies doubles quickly.
    wide = FLOAT64 if a.dtype == INT8 else arithmetic_type(a.dtype)
    if alpha.any():
        result: Array = np.matmul(a.astype(wide, copy=False), b.astype(wide, copy=False))
    else:
        result = np.zeros(c.shape, wide)
    if alpha.dtype == INT32:
        result = result.astype(np.int64)
    if (alpha != 1).any():
        result = _scaled(alpha, result, result)
    if beta.any():
        result += _scaled(beta, c, np.empty_like(result))
    return result


def _scaled(factors: Array, values: Array, out: Array) -> Array:
    np.multiply(values, factors, out=out, dtype=out.dtype)
    if not factors.all():
        np.copyto(out, 0, where=factors == 0)
    return out


def _use_of_result(beta: Array | Operand) -> Use:
    return UPDATE if isinstance(beta, Operand) or beta[0] else WRITE


# ---- Matrices with matrices. A batch is a stack in one array, or a list.


def _gemm_by_blas(
    transa: bytes, transb: bytes, m: int, n: int, k: int, alpha: Array, a: Any, b: Any, beta: Array, c: Any
) -> None:
    for index in range(len(c)):
        blas("gemm", alpha.dtype, transa, transb, m, n, k, alpha, a[index], b[index], beta, c[index])


def _gemm_by_numpy(
    transa: bytes, transb: bytes, m: int, n: int, k: int, alpha: Array, a: Any, b: Any, beta: Array, c: Any
) -> None:
    is_stacked = all(isinstance(batch, np.ndarray) for batch in (a, b, c))
    for left, right, result in [(a, b, c)] if is_stacked else zip(a, b, c, strict=True):
        # The transposed product comes out in the order in which the result is stored.
        result = applied(b"T", result)
        factors = applied(b"T", applied(transb, right)), applied(b"T", applied(transa, left))
        result[...] = scaled_product(alpha, *factors, beta, result)


@on_device
def _gemm_as_kernels(
    transa: bytes, transb: bytes, m: int, n: int, k: int, alpha: Any, a: Operand, b: Operand, beta: Any, c: Operand
) -> list[Product]:
    result = as_matrices(c)
    return [Product(c.shape[0], m, n, k, alpha, as_matrices(a, transa), as_matrices(b, transb), beta, result, result)]


class _Plan(NamedTuple):
    function: Callable[..., None]
    options: tuple[bytes, bytes, int, int, int]  # BLAS's first arguments
    scale: Dtype
    a: BatchForm
    b: BatchForm
    c: BatchForm


def _plan(call: Call) -> _Plan:
    scale = call.parameters["alpha"].dtype
    if "Atype" in call.parameters:
        compute_type = call.get("computeType", cublasComputeType.CUBLAS_COMPUTE_32F)
        require(compute_type in PRECISIONS)
        implied = scale_type(call.function, PRECISIONS[compute_type], *map(call.dtype, "ABC"))
        require("algo" not in call.parameters or call.algo in _ALGORITHMS)
        if scale is not None and scale != implied:
            raise unsupported(f"{call.function} of {call.dtype('A')}")
        scale = implied
    assert scale is not None
    m = call.m
    n = call.n
    k = call.k
    transa = option(call, "transa")
    transb = option(call, "transb")
    a = call.describe_matrices("A", *stored_shape(transa, m, k))
    b = call.describe_matrices("B", *stored_shape(transb, k, n))
    c = call.describe_matrices("C", m, n)
    is_many_and_small = call.batchCount > 1 and m * n * k < _SMALL_PRODUCT and not c.is_scattered
    function = _gemm_by_blas if a.dtype in LETTERS and not is_many_and_small else _gemm_by_numpy
    return _Plan(function, (transa, transb, m, n, k), scale, a, b, c)


def _gemm_job(call: Call, plan: _Plan) -> Job:
    alpha = call.scalar("alpha", READ, plan.scale)
    beta = call.scalar("beta", READ, plan.scale)
    c = call.locate(plan.c, _use_of_result(beta))
    return Job(call.function, plan.function, (*plan.options, alpha, call.locate(plan.a), call.locate(plan.b), beta, c))


@LIBRARY.serves("(Xt)?[HSDCZ]gemm(3m)?(Batched|StridedBatched|Ex)?|Gemm(Batched|StridedBatched)?Ex")
def gemm(call: Call) -> None:
    call.submit_job(_gemm_job(call, call.remembered(_plan)), _gemm_as_kernels)


@LIBRARY.serves("[SD]gemmGroupedBatched|GemmGroupedBatchedEx")
def grouped_gemm(call: Call) -> None:
    """Each group is a batched product. The arrays of pointers run on from one group to the next."""
    if call.owner.has_scalars_on_device:
        raise unsupported(f"the device's pointer mode in {call.function}")
    require(call.group_count >= 0 and call.alpha and call.beta)
    jobs = []
    first = 0
    for index in range(call.group_count):
        arguments = {name: call.on_host(name, call.group_count)[index].item() for name in _OF_GROUP}
        arguments |= {name: call[name] + first * POINTER.itemsize for name in "ABC"}
        plan = _plan(call.with_arguments(arguments))
        arguments |= {name: call[name] + index * plan.scale.itemsize for name in ("alpha", "beta")}
        jobs.append(_gemm_job(call.with_arguments(arguments), plan))
        first += arguments["batchCount"]
    for job in jobs:
        call.submit_job(job, _gemm_as_kernels)


# ---- Matrices with vectors. Each vector opens in the order of its addresses, which is the reverse of its own if its
# increment is negative.


def in_order(vector: Array, increment: int) -> Array:
    return vector if increment > 0 else vector[::-1]


def _gemv_on_host(trans: bytes, alpha: Array, a: Any, x: Any, incx: int, beta: Array, y: Any, incy: int) -> None:
    for matrix, vector, result in zip(a, x, y, strict=True):
        if matrix.dtype in LETTERS:
            blas("gemv", matrix.dtype, trans, *matrix.shape, alpha, matrix, vector, incx, beta, result, incy)
        else:
            result = in_order(result, incy)
            result[...] = scaled_product(alpha, applied(trans, matrix), in_order(vector, incx), beta, result)


@on_device
def _gemv_as_kernels(
    trans: bytes, alpha: Any, a: Operand, x: Operand, incx: int, beta: Any, y: Operand, incy: int
) -> list[Product]:
    m, k = stored_shape(trans, *a.member_layout.shape[-2:])
    result = as_columns(y, incy < 0)
    return [Product(y.shape[0], m, 1, k, alpha, as_matrices(a, trans), as_columns(x, incx < 0), beta, result, result)]


@LIBRARY.serves("([SDCZ]|[HT]S[HST])gemv(Batched|StridedBatched)?")
def gemv(call: Call) -> None:
    trans = option(call, "trans")
    a = call.matrices("A", call.m, call.n)
    beta = call.scalar("beta")
    y_count, x_count = stored_shape(trans, call.m, call.n)
    require(call.incx and call.incy)
    require_count(max(abs(call.incx), abs(call.incy)))
    if call.m and call.n:  # otherwise BLAS leaves y as it is, whatever beta may be
        x = call.batch("x", (x_count,), (abs(call.incx),))
        y = call.batch("y", (y_count,), (abs(call.incy),), _use_of_result(beta))
        arguments = trans, call.scalar("alpha"), a, x, call.incx, beta, y, call.incy
        call.submit_job(Job(call.function, _gemv_on_host, arguments), _gemv_as_kernels)
