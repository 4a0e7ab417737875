"""Mistakes that CuPy's pool would hide. The argument is "faulty" or "cured". See tests/cuda/host_faults.cu."""

import contextlib
import sys

import cupy as cp

IS_CURED = sys.argv[1] == "cured"
FILL = cp.RawKernel('extern "C" __global__ void fill(float* x) { x[threadIdx.x] = 1; }', "fill")
FIRST, SECOND = (cp.cuda.Stream(non_blocking=True) for _ in range(2))


def library_call_without_an_event():
    with FIRST:
        matrix = cp.ones((8, 8), "f")
    if IS_CURED:
        SECOND.wait_event(FIRST.record())
    with SECOND:
        matrix @ matrix


def block_reused_too_early():
    with FIRST:
        array = cp.zeros(100, "f")
    FIRST.synchronize()
    FILL((1,), (100,), (array,), stream=SECOND)
    if IS_CURED:
        FIRST.wait_event(SECOND.record())
    del array
    with FIRST:
        cp.zeros(90, "f")


def overrun():
    neighbours = [cp.zeros(128, "f") for _ in range(2)]
    FILL((1,), (128 if IS_CURED else 129,), (neighbours[0],))


def keep_to_what_pools_promise():
    """The pool still counts, a graph may use a temporary array, and the errors that CuPy raises are its own."""
    pool = cp.get_default_memory_pool()
    array = cp.zeros(100, "f")
    assert pool.used_bytes() == 512
    (array + 1).sum(keepdims=True)
    cp.cuda.runtime.deviceSynchronize()
    with FIRST:
        FIRST.begin_capture()
        total = (array + 1).sum(keepdims=True)
        FIRST.end_capture().launch()
        assert total.get() == 100
    with contextlib.suppress(cp.cuda.runtime.CUDARuntimeError):
        cp.cuda.runtime.setDevice(99)


keep_to_what_pools_promise()
for case in (library_call_without_an_event, block_reused_too_early, overrun):
    cp.cuda.runtime.deviceSynchronize()
    cp.get_default_memory_pool().free_all_blocks()
    print("case:", case.__name__, file=sys.stderr, flush=True)
    case()
