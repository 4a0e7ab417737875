"""Taichi's CUDA back end: a field, an array and a reduction."""

import numpy as np
import taichi as ti

ti.init(arch=ti.cuda, enable_fallback=False, offline_cache=False, device_memory_GB=0.1)
squares = ti.field(ti.i32, shape=100)


@ti.kernel
def fill_and_sum(values: ti.types.ndarray()) -> ti.i32:
    total = 0
    for i in squares:
        squares[i] = values[i] ** 2
        total += squares[i]
    return total


numbers = np.arange(100, dtype=np.int32)
assert fill_and_sum(numbers) == (numbers**2).sum()
assert squares.to_numpy().tolist() == (numbers**2).tolist()
