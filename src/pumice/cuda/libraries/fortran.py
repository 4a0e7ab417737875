"""Calls SciPy's BLAS and LAPACK in place, through the function pointers that it offers to Cython.

An argument is a character as `bytes`, an `int`, or an array. A column-major matrix stands for two arguments: its
address and its leading dimension. The caller has checked them all, since LAPACK prints a complaint of its own.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cython_blas, cython_lapack

from pumice.cuda.libraries.calls import LARGEST_COUNT
from pumice.cuda.libraries.data_types import COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, INT32, Array, Dtype

LETTERS = {FLOAT32: "s", FLOAT64: "d", COMPLEX64: "c", COMPLEX128: "z"}
_CAPSULES = cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
# LAPACK answers a query for a workspace with a float, which may have been rounded down.
_ROUNDING_MARGIN = 1.001
_REMEMBERED_INTEGERS = 1024
# In NumPy's ABI, an array's address is its first field (PyArray_DATA). `array.ctypes.data` takes ten times as long.
_DATA_FIELD = object.__basicsize__
_pointer_at = ctypes.c_void_p.from_address


class Workspace(NamedTuple):
    """Stands for two arguments of a LAPACK routine: a workspace as large as the routine asks, and its size."""

    dtype: Dtype


@cache
def _routine(name: str, dtype: Dtype) -> Any:
    capsule = _CAPSULES[LETTERS[dtype] + name]
    return ctypes.CFUNCTYPE(None)(_capsule_pointer(capsule, _capsule_name(capsule)))


@lru_cache(_REMEMBERED_INTEGERS)
def _integer(value: int) -> bytes:
    """Fortran takes a number by its address, which is what ctypes passes for bytes."""
    return bytes(ctypes.c_int(value))


def _pointers(arguments: Iterable[Any]) -> list[Any]:
    pointers: list[Any] = []
    for argument in arguments:
        kind = type(argument)
        if kind is bytes:
            pointers.append(argument)
        elif kind is int:
            pointers.append(_integer(argument))
        else:
            pointers.append(_pointer_at(id(argument) + _DATA_FIELD))
            if argument.ndim == 2:
                step = argument.strides[1] // argument.itemsize
                pointers.append(_integer(step if step > len(argument) else len(argument) or 1))
    return pointers


def blas(name: str, dtype: Dtype, *arguments: Any) -> None:
    """`name` is without the letter for the type. This also serves the routines of LAPACK that have no `info`."""
    _routine(name, dtype)(*_pointers(arguments))


def lapack_on_each(name: str, dtype: Dtype, shared: Sequence[Any], *batches: Sequence[Array]) -> list[int]:
    """Call a routine with the shared arguments and then a member of each batch, and return each call's `info`.

    The members of a batch have one layout. For small ones, this is several times quicker than a loop over `lapack`.
    """
    if not len(batches[0]):
        return []
    # The members must outlive the pointers, which refer to their fields.
    all_members = [list(batch) for batch in batches]
    columns: list[Iterable[Any]] = [repeat(pointer) for pointer in _pointers(shared)]
    for members in all_members:
        _, *leading_dimension = _pointers(members[:1])
        columns.append([_pointer_at(id(member) + _DATA_FIELD) for member in members])
        columns += map(repeat, leading_dimension)
    info = ctypes.c_int()
    calls = map(_routine(name, dtype), *columns, repeat(ctypes.byref(info)))
    return [info.value for _ in calls]


def lapack(name: str, dtype: Dtype, *arguments: Any) -> int:
    """Return `info`, which is not among the arguments."""
    info = np.zeros(1, INT32)
    spaces = {index: np.ones(1, space.dtype) for index, space in enumerate(arguments) if type(space) is Workspace}

    def call(is_query: bool) -> None:
        expanded: list[Any] = []
        for index, argument in enumerate(arguments):
            expanded += [spaces[index], -1 if is_query else len(spaces[index])] if index in spaces else [argument]
        blas(name, dtype, *expanded, info)

    if spaces:
        call(is_query=True)
        for index, answer in spaces.items():
            spaces[index] = np.empty(min(int(answer[0].real * _ROUNDING_MARGIN) + 1, LARGEST_COUNT), answer.dtype)
    call(is_query=False)
    return int(info[0])
