"""NumPy's types for those that the libraries name."""

from __future__ import annotations

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from pumice.cuda.libraries.headers.common import cudaDataType
from pumice.cuda.status import unsupported

Array = NDArray[Any]
Dtype = np.dtype[Any]

FLOAT16: Dtype = np.dtype(np.float16)
BFLOAT16: Dtype = np.dtype(ml_dtypes.bfloat16)
FLOAT32: Dtype = np.dtype(np.float32)
FLOAT64: Dtype = np.dtype(np.float64)
COMPLEX64: Dtype = np.dtype(np.complex64)
COMPLEX128: Dtype = np.dtype(np.complex128)
BYTE: Dtype = np.dtype(np.uint8)
INT8: Dtype = np.dtype(np.int8)
INT32: Dtype = np.dtype(np.int32)
INT64: Dtype = np.dtype(np.int64)
POINTER: Dtype = np.dtype(np.uint64)

_OF_CODES: dict[int, Dtype] = {
    cudaDataType.CUDA_R_16F: FLOAT16,
    cudaDataType.CUDA_R_16BF: BFLOAT16,
    cudaDataType.CUDA_R_32F: FLOAT32,
    cudaDataType.CUDA_R_64F: FLOAT64,
    cudaDataType.CUDA_C_32F: COMPLEX64,
    cudaDataType.CUDA_C_64F: COMPLEX128,
    cudaDataType.CUDA_R_8I: INT8,
    cudaDataType.CUDA_R_32I: INT32,
}


def dtype_of(code: int) -> Dtype:
    """`code` is a cudaDataType."""
    if code not in _OF_CODES:
        name = next((member.name for member in cudaDataType if member == code), code)
        raise unsupported(f"the data type {name} in a library's routine")
    return _OF_CODES[code]


def code_of(dtype: Dtype) -> int:
    return next(code for code, known in _OF_CODES.items() if known == dtype)


def real_type(dtype: Dtype) -> Dtype:
    return np.zeros(0, dtype).real.dtype


def complex_type(dtype: Dtype) -> Dtype:
    return np.promote_types(dtype, COMPLEX64)


def arithmetic_type(dtype: Dtype) -> Dtype:
    """Return the type in which to compute with values of this one: BLAS has nothing narrower than a float."""
    return np.promote_types(dtype, FLOAT32)
