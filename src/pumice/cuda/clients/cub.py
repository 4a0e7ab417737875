"""If CuPy is told to use CUB as an accelerator, it calls these functions, which are machine code. NumPy serves them."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np

from pumice.cuda.clients.cupy_work import operand, submit
from pumice.cuda.libraries.data_types import Array
from pumice.cuda.libraries.operands import READ, UPDATE, WRITE

# The keys are the values of CuPy's enumeration cupy_cub_op.
_REDUCTIONS: dict[int, Any] = {0: np.sum, 1: np.min, 2: np.max, 3: np.argmin, 4: np.argmax, 7: np.prod}
_SCANS: dict[int, Any] = {5: np.cumsum, 6: np.cumprod}


def _chosen(functions: dict[int, Any], op: int) -> Any:
    if op not in functions:
        raise ValueError(f"{op!r} is not one of this function's operations")
    return functions[op]


def device_reduce(
    x: Any,
    op: int,
    reduce_axis: tuple[int, ...],
    out_axis: tuple[int, ...],
    out: Any = None,
    keepdims: bool = False,
    contiguous_size: int = 0,
) -> Any:
    """This also serves as `device_segmented_reduce`. Only that has `contiguous_size`, which the axes imply."""

    def run(values: Array, result: Array) -> None:
        result[...] = compute(values, axis=reduce_axis if out_axis else None, keepdims=keepdims)

    compute = _chosen(_REDUCTIONS, op)
    if compute not in (np.sum, np.prod) and any(x.shape[axis] == 0 for axis in reduce_axis):
        raise ValueError(f"zero-size array to reduction operation {compute.__name__} which has no identity")
    shape = tuple(x.shape[axis] if axis in out_axis else 1 for axis in range(x.ndim) if keepdims or axis in out_axis)
    if out is not None and out.shape != shape:
        raise ValueError("output parameter for reduction operation has the wrong shape")
    dtype = np.int64 if compute in (np.argmin, np.argmax) else x.dtype
    result = import_module("cupy").empty(shape, dtype, "C" if x.flags.c_contiguous else "F")
    submit("cub.device_reduce", run, operand(x, READ), operand(result, WRITE))
    if out is None:
        return result
    out[...] = result
    return out


def device_scan(x: Any, op: int) -> Any:
    def run(values: Array) -> None:
        values[...] = compute(values, dtype=values.dtype).reshape(values.shape)

    compute = _chosen(_SCANS, op)
    submit("cub.device_scan", run, operand(x, UPDATE))
    return x


def device_histogram(x: Any, y: Any, bins: Any) -> Any:
    """`bins` is the edges, or how many of the integers from zero are edges. No bin includes its upper edge."""

    def run(samples: Array, edges: Array, counts: Array) -> None:
        places = np.searchsorted(edges, samples.ravel(), side="right")
        counts[:] = np.bincount(places, minlength=len(edges))[1 : len(edges)]

    edges = operand(bins, READ) if isinstance(bins, import_module("cupy").ndarray) else np.arange(bins)
    submit("cub.device_histogram", run, operand(x, READ), edges, operand(y, WRITE))
    return y
