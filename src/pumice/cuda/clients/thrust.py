"""CuPy sorts with Thrust, as machine code for NVIDIA's GPUs. These functions sort with NumPy instead."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pumice.cuda.allocations import ALLOCATIONS


def _read(address: int, shape: Sequence[int], dtype: DTypeLike) -> NDArray[Any]:
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    with ALLOCATIONS.opened(address, size, on_device=True, read=True, write=False) as data:
        return data.view(dtype).reshape(shape).copy()


def _write(address: int, values: NDArray[Any]) -> None:
    with ALLOCATIONS.opened(address, values.nbytes, on_device=True, read=False, write=True) as data:
        data.view(values.dtype)[:] = values.ravel()


def _order(values: NDArray[Any], descending: bool) -> NDArray[np.intp]:
    """Return the indices of a stable sort along the last axis, with NaNs last in either direction."""
    if not descending:
        return np.argsort(values, kind="stable")
    backwards = values.shape[-1] - 1 - np.argsort(values[..., ::-1], kind="stable")[..., ::-1]
    is_nan = np.take_along_axis(values != values, backwards, -1)
    return np.take_along_axis(backwards, np.argsort(is_nan, kind="stable"), -1)


def sort(dtype: DTypeLike, data: int, keys: int, shape: Sequence[int], descending: bool = False) -> None:
    values = _read(data, shape, dtype)
    _write(data, np.take_along_axis(values, _order(values, descending), -1))


def argsort(
    dtype: DTypeLike, indices: int, data: int, keys: int, shape: Sequence[int], descending: bool = False
) -> None:
    _write(indices, _order(_read(data, shape, dtype), descending))


def lexsort(dtype: DTypeLike, indices: int, keys: int, count: int, length: int) -> None:
    _write(indices, np.lexsort(_read(keys, (count, length), dtype)))
