"""The enumerations of cuBLAS, which cuBLASLt and cuSOLVER share, as BLAS and NumPy need them."""

from __future__ import annotations

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.data_types import Array
from pumice.cuda.libraries.headers.common import cublasDiagType, cublasFillMode, cublasOperation, cublasSideMode
from pumice.cuda.status import require

_CHARACTERS: dict[str, dict[int, bytes]] = {
    "cublasOperation": {
        cublasOperation.CUBLAS_OP_N: b"N",
        cublasOperation.CUBLAS_OP_T: b"T",
        cublasOperation.CUBLAS_OP_C: b"C",
    },
    "cublasFillMode": {cublasFillMode.CUBLAS_FILL_MODE_LOWER: b"L", cublasFillMode.CUBLAS_FILL_MODE_UPPER: b"U"},
    "cublasDiagType": {cublasDiagType.CUBLAS_DIAG_NON_UNIT: b"N", cublasDiagType.CUBLAS_DIAG_UNIT: b"U"},
    "cublasSideMode": {cublasSideMode.CUBLAS_SIDE_LEFT: b"L", cublasSideMode.CUBLAS_SIDE_RIGHT: b"R"},
}


def is_option(call: Call, name: str) -> bool:
    return call.parameters[name].type in _CHARACTERS


def option(call: Call, name: str) -> bytes:
    """Return the character that BLAS and LAPACK take for an argument."""
    return _character(call.parameters[name].type, call[name])


def operation_of(value: int) -> bytes:
    return _character("cublasOperation", value)


def _character(enumeration: str, value: int) -> bytes:
    characters = _CHARACTERS[enumeration]
    require(value in characters)
    return characters[value]


def stored_shape(operation: bytes, rows: int, columns: int) -> tuple[int, int]:
    """Return the shape of a matrix that has these rows and columns once the operation is applied."""
    return (rows, columns) if operation == b"N" else (columns, rows)


def applied(operation: bytes, matrices: Array) -> Array:
    if operation == b"N":
        return matrices
    transposed = matrices.swapaxes(-1, -2)
    return transposed.conj() if operation == b"C" and matrices.dtype.kind == "c" else transposed
