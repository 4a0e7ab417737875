"""CuPy sorts with Thrust, as machine code for NVIDIA's GPUs. These functions sort with NumPy instead."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pumice.cuda.clients.cupy_work import contiguous, submit
from pumice.cuda.libraries.operands import READ, UPDATE, WRITE


def _order(values: NDArray[Any], descending: bool) -> NDArray[np.intp]:
    """Return the indices of a stable sort along the last axis, with NaNs last in either direction."""
    if not descending:
        return np.argsort(values, kind="stable")
    backwards = values.shape[-1] - 1 - np.argsort(values[..., ::-1], kind="stable")[..., ::-1]
    is_nan = np.take_along_axis(values != values, backwards, -1)
    return np.take_along_axis(backwards, np.argsort(is_nan, kind="stable"), -1)


def _has_distinct_ties(values: NDArray[Any]) -> bool:
    """Return whether numbers that sort as equal may differ in their bits, as zeros of both signs and NaNs do."""
    if values.dtype.kind in "biu":
        return False
    return bool(values.dtype.kind != "f" or np.isnan(values).any() or np.signbit(values[values == 0]).any())


def sort(dtype: DTypeLike, data: int, keys: int, shape: Sequence[int], descending: bool = False) -> None:
    def run(values: NDArray[Any]) -> None:
        if descending or _has_distinct_ties(values):
            values[...] = np.take_along_axis(values, _order(values, descending), -1)
        else:
            # This sort is not stable, and is over ten times as fast.
            values.sort()

    submit("thrust.sort", run, contiguous(data, shape, dtype, UPDATE))


def argsort(
    dtype: DTypeLike, indices: int, data: int, keys: int, shape: Sequence[int], descending: bool = False
) -> None:
    def run(values: NDArray[Any], result: NDArray[np.intp]) -> None:
        result[...] = _order(values, descending)

    submit("thrust.argsort", run, contiguous(data, shape, dtype, READ), contiguous(indices, shape, np.intp, WRITE))


def lexsort(dtype: DTypeLike, indices: int, keys: int, count: int, length: int) -> None:
    def run(values: NDArray[Any], result: NDArray[np.intp]) -> None:
        result[:] = np.lexsort(values)

    operands = contiguous(keys, (count, length), dtype, READ), contiguous(indices, (length,), np.intp, WRITE)
    submit("thrust.lexsort", run, *operands)
