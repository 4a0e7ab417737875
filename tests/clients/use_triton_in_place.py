"""Triton kernels that have more threads than elements. The argument is "faulty" or "cured"."""

import sys

import cupy as cp
import triton
import triton.language as tl


class Pointer:
    dtype = tl.float32

    def __init__(self, array):
        self.data_ptr = lambda: array.data.ptr


@triton.jit
def update(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, tl.load(x + i, i < n) + 1, i < n)


@triton.jit(do_not_specialize=["n"])
def count(x, n):
    i = tl.arange(0, 256)
    tl.store(x + 0 * i, tl.load(x) + tl.zeros((256,), tl.float32) + 1, i < n)


@triton.jit
def first_if_close(a, b):
    return tl.where(tl.abs(a - b) < 1e9, a, b)


@triton.jit
def choose(x):
    tl.store(x + 500, tl.reduce(tl.load(x + tl.arange(0, 256)), 0, first_if_close))


@triton.jit
def reverse(x, IS_CURED: tl.constexpr):
    i = tl.arange(0, 64)
    tl.store(x + i, i.to(tl.float32))
    if IS_CURED:
        tl.debug_barrier()
    tl.store(x + 64 + i, tl.load(x + 63 - i))


@triton.jit
def reverse_in_a_warp(x):
    i = tl.arange(0, 32)
    tl.store(x + i, tl.load(x + 31 - i))


@triton.jit
def overlap(x, STEP: tl.constexpr):
    i = tl.program_id(0) * STEP + tl.arange(0, 16)
    tl.store(x + i, tl.load(x + i) + 1)


is_cured = sys.argv[1] == "cured"
x = Pointer(array := cp.arange(512, dtype=cp.float32))
for block in (4, 64):
    update[(3,)](x, 150, block)
count[(1,)](x, 1)
choose[(1,)](x)
reverse[(1,)](x, is_cured)
reverse_in_a_warp[(1,)](x)
overlap[(2,)](x, 16 if is_cured else 8)
array.get()
