"""The general matrix product, in all its forms."""

from __future__ import annotations

from typing import Any

import numpy as np

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cublas.handles import LIBRARY
from pumice.cuda.libraries.cublas.on_device import as_kernel
from pumice.cuda.libraries.data_types import (
    BFLOAT16,
    COMPLEX64,
    COMPLEX128,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT8,
    INT32,
    Array,
    Dtype,
    arithmetic_type,
)
from pumice.cuda.libraries.dense import applied, option, stored_shape
from pumice.cuda.libraries.fortran import LETTERS, blas
from pumice.cuda.libraries.headers.common import cublasComputeType, cudaDataType
from pumice.cuda.libraries.headers.cublas import cublasGemmAlgo
from pumice.cuda.libraries.operands import UPDATE, WRITE, Job, Operand
from pumice.cuda.status import require, unsupported
from pumice.cuda.work import NodeType, Work, stream_of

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


def scale_type(function: str, precision: str, a: Dtype, b: Dtype, c: Dtype) -> Dtype:
    if a != b or (precision, a, c) not in _SCALE_TYPES:
        raise unsupported(f"{function} of {a} and {b} to {c} with the compute type {precision}")
    return _SCALE_TYPES[precision, a, c]


def scaled_product(alpha: Array, a: Array, b: Array, beta: Array, c: Array) -> Array:
    """Return alpha a b + beta c, in the type of the arithmetic. A term whose factor is zero is not read."""
    # A double holds any sum of products of bytes exactly, and BLAS multiplies doubles quickly.
    wide = FLOAT64 if a.dtype == INT8 else arithmetic_type(a.dtype)
    if alpha[0]:
        result: Array = np.matmul(a.astype(wide, copy=False), b.astype(wide, copy=False))
    else:
        result = np.zeros(c.shape, wide)
    if alpha.dtype == INT32:
        result = result.astype(np.int64)
    if alpha[0] != 1:
        result *= alpha[0]
    if beta[0]:
        result += beta[0] * c.astype(result.dtype, copy=False)
    return result


def multiply(transa: bytes, transb: bytes, alpha: Array, a: Any, b: Any, beta: Array, c: Any) -> None:
    """The matrices are batches: stacked in one array, or listed."""
    if not len(c) or not c[0].size:
        return
    dtype = c[0].dtype
    m, n = c[0].shape
    k = a[0].size // m
    is_stacked = all(isinstance(batch, np.ndarray) for batch in (a, b, c))
    is_many_and_small = is_stacked and len(c) > 1 and m * n * k < _SMALL_PRODUCT
    if dtype in LETTERS and a[0].dtype == dtype and not is_many_and_small:
        for matrices in zip(a, b, c, strict=True):
            blas("gemm", dtype, transa, transb, m, n, k, alpha, matrices[0], matrices[1], beta, matrices[2])
        return
    for left, right, result in [(a, b, c)] if is_stacked else zip(a, b, c, strict=True):
        # The transposed product comes out in the order in which the result is stored.
        result = applied(b"T", result)
        factors = applied(b"T", applied(transb, right)), applied(b"T", applied(transa, left))
        result[...] = scaled_product(alpha, *factors, beta, result)


@LIBRARY.serves("[HSDCZ]gemm(3m)?(Batched|StridedBatched|Ex)?|Gemm(Batched|StridedBatched)?Ex")
def gemm(call: Call) -> None:
    dtype = call.parameters["alpha"].dtype
    if "Atype" in call.parameters:
        compute_type = call.get("computeType", cublasComputeType.CUBLAS_COMPUTE_32F)
        require(compute_type in PRECISIONS)
        precision = PRECISIONS[compute_type]
        scale = scale_type(call.function, precision, call.dtype("A"), call.dtype("B"), call.dtype("C"))
        require(call.get("algo", cublasGemmAlgo.CUBLAS_GEMM_DEFAULT) in _ALGORITHMS)
        if dtype is not None and dtype != scale:
            raise unsupported(f"{call.function} of {call.dtype('A')}")
        dtype = scale
    transa = option(call, "transa")
    transb = option(call, "transb")
    beta = call.scalar("beta", dtype=dtype)
    arguments = (
        transa,
        transb,
        call.scalar("alpha", dtype=dtype),
        call.matrices("A", *stored_shape(transa, call.m, call.k)),
        call.matrices("B", *stored_shape(transb, call.k, call.n)),
        beta,
        call.matrices("C", call.m, call.n, UPDATE if isinstance(beta, Operand) or beta[0] else WRITE),
    )
    job = Job(call.function, multiply, arguments)
    stream = stream_of(call.owner.stream)
    stream.submit(Work(NodeType.KERNEL, as_kernel(stream.context.device, job) or job))
