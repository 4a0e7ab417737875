"""From descriptors to operands, and from those to SciPy's matrices.

Only operations that leave a matrix's arrays as they are may be applied to it, since those are the device's memory.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusparse.descriptors import LIBRARY, Descriptor
from pumice.cuda.libraries.cusparse.formats import as_blocks, compressed, entries, length_of
from pumice.cuda.libraries.data_types import INT32, INT64, Array, arithmetic_type, dtype_of
from pumice.cuda.libraries.dense import operation_of
from pumice.cuda.libraries.headers.cusparse import cusparseIndexType, cusparseOrder
from pumice.cuda.libraries.operands import READ, WRITE, BadArgumentError, Operand, Use
from pumice.cuda.libraries.table import Handler
from pumice.cuda.status import require, unsupported

Sparse = Any  # SciPy has no annotations
Store = Callable[[Sparse], None]
_INDEX_TYPES = {cusparseIndexType.CUSPARSE_INDEX_32I: INT32, cusparseIndexType.CUSPARSE_INDEX_64I: INT64}
_COMPRESSED = {"Csr": scipy.sparse.csr_array, "Csc": scipy.sparse.csc_array, "Bsr": scipy.sparse.bsr_array}
# No routine needs a buffer, but some tell their stages apart by whether they are given one.
BUFFER_BYTES = 4


class Group(NamedTuple):
    """Several operands that a routine gets as one object."""

    build: Callable[..., Any]
    operands: list[Operand]


def with_groups(function: Callable[..., object], *arguments: Any) -> list[Any]:
    """Return the arguments for `Call.submit`."""

    def run(*flat: Any) -> None:
        rest = iter(flat)
        function(
            *[
                each.build(*islice(rest, len(each.operands))) if type(each) is Group else next(rest)
                for each in arguments
            ]
        )

    return [run, *(item for each in arguments for item in (each.operands if type(each) is Group else [each]))]


def _buffer_size(call: Call) -> None:
    *_, name = call.parameters
    call.put(name, BUFFER_BYTES)


def with_buffer(pattern: str, query: str = "") -> Callable[[Handler], Handler]:
    """Serve a routine, and the function that gives the size of its buffer."""
    LIBRARY.serves(f"(?:{query or pattern})_bufferSize(Ext)?")(_buffer_size)
    return LIBRARY.serves(pattern)


def shape_of(matrix: Descriptor) -> tuple[int, int]:
    return matrix["rows"], matrix["columns"]


def dense(matrix: Descriptor, use: Use) -> Operand:
    """The operand is a batch of matrices. A vector is a matrix with one column."""
    dtype = dtype_of(matrix["value_type"])
    if matrix["kind"] == "DnVec":
        return Operand("a dense vector", matrix["values"], dtype, (1, matrix["size"], 1), (0, 1, 0), use)
    steps = (1, matrix["ld"]) if matrix["order"] == cusparseOrder.CUSPARSE_ORDER_COL else (matrix["ld"], 1)
    shape = matrix["batch_count"], *shape_of(matrix)
    return Operand("a dense matrix", matrix["values"], dtype, shape, (matrix["values_stride"], *steps), use)


def part(matrix: Descriptor, name: str, use: Use) -> Operand:
    """Return a batch of `major`, `minor` or `values`."""
    if name == "values":
        dtype = dtype_of(matrix["value_type"])
    elif matrix[f"{name}_type"] in _INDEX_TYPES:
        dtype = _INDEX_TYPES[matrix[f"{name}_type"]]
    else:
        raise unsupported("cuSPARSE's indices of 16 bits")
    shape = matrix["batch_count"], length_of(matrix, name)
    return Operand(f"a sparse {name} array", matrix[name], dtype, shape, (matrix[f"{name}_stride"], 1), use)


def widened(values: Array) -> Array:
    """SciPy has no sparse matrices of halves, and a sum of bytes would overflow."""
    return values.astype(arithmetic_type(values.dtype) if values.dtype.kind != "i" else INT32, copy=False)


def _matrix(matrix: Descriptor, major: Array, minor: Array, values: Array) -> Sparse:
    values = widened(values)
    if matrix["kind"] not in _COMPRESSED:
        rows, columns, places = entries(matrix, major, minor)
        return scipy.sparse.coo_array((values[places], (rows, columns)), shape_of(matrix))
    offsets, indices = compressed(matrix, major, minor)
    if matrix["kind"] == "Bsr":
        values = as_blocks(matrix, values)
    return _COMPRESSED[matrix["kind"]]((values[: len(indices)], indices, offsets), shape_of(matrix))


def sparse_batch(matrix: Descriptor) -> Group:
    kept = Descriptor(matrix)  # the program may change the descriptor before the work runs
    operands = [part(kept, name, READ) for name in ("major", "minor", "values")]
    return Group(lambda *parts: [_matrix(kept, *member) for member in zip(*parts, strict=True)], operands)


def sparse(matrix: Descriptor) -> Group:
    require(matrix["batch_count"] == 1)
    batch = sparse_batch(matrix)
    return Group(lambda *parts: batch.build(*parts)[0], batch.operands)


def destination(matrix: Descriptor, names: str = "major minor values") -> Group:
    """The routine gets a function that stores these parts of a SciPy matrix, in the descriptor's format."""
    kind = matrix["kind"].lower()
    if kind not in ("csr", "csc", "coo"):
        raise unsupported(f"a result in the format {matrix['kind']}")
    base = matrix["base"]

    def build(*arrays: Array) -> Store:
        def store(result: Sparse) -> None:
            result = result.asformat(kind)
            major, minor = result.coords if kind == "coo" else (result.indptr, result.indices)
            parts = {"major": major + base, "minor": minor + base, "values": result.data}
            for name, array in zip(names.split(), arrays, strict=True):
                if array.size != len(parts[name]):
                    raise BadArgumentError(f"the result has {result.nnz:,} elements, unlike its sparse matrix")
                array[0] = parts[name]

        return store

    require(matrix["batch_count"] == 1)
    return Group(build, [part(matrix, name, WRITE) for name in names.split()])


def older_csr(call: Call, shape: tuple[int, int], nnz: int, base: int, value_type: int, *names: str) -> Descriptor:
    """Describe a matrix that is given as arguments. `names` are those of its offsets, its indices and its values."""
    require(min(nnz, *shape) >= 0)
    rows, columns = shape
    made = Descriptor(kind="Csr", rows=rows, columns=columns, nnz=nnz, base=base, value_type=value_type, batch_count=1)
    made.update(zip(("major", "minor", "values"), [call[name] for name in names], strict=False))
    made["major_type"] = made["minor_type"] = cusparseIndexType.CUSPARSE_INDEX_32I
    return made


def pattern_of(matrix: Descriptor) -> Group:
    """The routine gets the matrix with ones for its values, which are not read."""
    kept = Descriptor(matrix)
    operands = [part(kept, name, READ) for name in ("major", "minor")]
    return Group(
        lambda major, minor: _matrix(kept, major[0], minor[0], np.ones(length_of(kept, "values"), np.float32)), operands
    )


def entries_of(matrix: Descriptor) -> Group:
    """The routine gets a list with the `Entries` of each member of the batch."""
    kept = Descriptor(matrix)
    operands = [part(kept, name, READ) for name in ("major", "minor")]
    return Group(lambda *parts: [entries(kept, *member) for member in zip(*parts, strict=True)], operands)


def operation_in(call: Call, name: str) -> bytes:
    """cuSPARSE numbers its operations as cuBLAS does. A routine that lacks the parameter does not transpose."""
    return operation_of(call.get(name, 0))


def applied_to_sparse(operation: bytes, matrix: Sparse) -> Sparse:
    if operation == b"N":
        return matrix
    return matrix.T.conj() if operation == b"C" else matrix.T


def computed_scalar(call: Call, name: str, *matrices: Descriptor) -> Operand | Array:
    """`matrices` must all fit in the type of the arithmetic."""
    dtype = dtype_of(call.computeType)
    if not all(np.can_cast(dtype_of(matrix["value_type"]), dtype) for matrix in matrices):
        raise unsupported(f"this combination of types in {call.function}")
    return call.scalar(name, dtype=dtype)
