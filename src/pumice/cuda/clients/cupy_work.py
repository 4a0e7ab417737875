"""Runs a function of NumPy arrays in CuPy's current stream, in place of a kernel that CuPy has only as machine code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pumice.cuda.libraries.operands import Job, Operand, Use
from pumice.cuda.work import NodeType, Work, stream_of


def contiguous(address: int, shape: Sequence[int], dtype: DTypeLike, use: Use) -> Operand:
    steps = [prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return Operand("an array", address, np.dtype(dtype), shape, steps, use)


def operand(array: Any, use: Use) -> Operand:
    steps = [stride // array.itemsize for stride in array.strides]
    return Operand("an array", array.data.ptr, array.dtype, array.shape, steps, use)


def submit(name: str, function: Callable[..., object], *arguments: Any) -> None:
    stream = stream_of(import_module("cupy").cuda.get_current_stream().ptr)
    stream.submit(Work(NodeType.KERNEL, Job(name, function, arguments)))
