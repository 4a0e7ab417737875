"""Taichi's CUDA back end: dense and sparse fields, an array, a reduction."""

import numpy as np
import taichi as ti

ti.init(arch=ti.cuda, enable_fallback=False, offline_cache=False)
squares = ti.field(ti.i32, shape=100)
sparse = ti.field(ti.i32)
ti.root.pointer(ti.i, 8).dense(ti.i, 4).place(sparse)


@ti.kernel
def fill_and_sum(values: ti.types.ndarray()) -> ti.i32:
    total = 0
    for i in squares:
        squares[i] = values[i] ** 2
        total += squares[i]
    return total


@ti.kernel
def count_active() -> ti.i32:
    count = 0
    for _ in sparse:
        count += 1
    return count


numbers = np.arange(100, dtype=np.int32)
assert fill_and_sum(numbers) == (numbers**2).sum()
assert squares.to_numpy().tolist() == (numbers**2).tolist()
sparse[5] = sparse[30] = 1
assert count_active() == 8
