import numpy as np
from numba import cuda


@cuda.jit
def histogram(values, bins):
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        cuda.atomic.add(bins, values[i], 1)


def test_histogram():
    values, bins = np.random.default_rng(0).integers(0, 16, 10_000), cuda.mapped_array(16, np.int32)
    bins[:] = 0
    histogram[128, 64](cuda.to_device(values), bins)
    cuda.synchronize()
    np.testing.assert_array_equal(bins, np.bincount(values))


def test_a_grid_barrier_and_a_linked_void_function():
    source = cuda.CUSource('extern "C" __device__ void ignore(int) {}')
    ignore = cuda.declare_device("ignore", "void(int32)", link=source, abi="c")

    @cuda.jit("void(int32[::1])")
    def reverse(values):
        value = values[cuda.grid(1)]
        ignore(value)
        cuda.cg.this_grid().sync()
        values[-1 - cuda.grid(1)] = value

    blocks = next(iter(reverse.overloads.values())).max_cooperative_grid_blocks(64)
    values = cuda.to_device(np.arange(blocks * 64, dtype=np.int32))
    reverse[blocks, 64](values)
    np.testing.assert_array_equal(values.copy_to_host(), np.arange(blocks * 64)[::-1])


if __name__ == "__main__":
    test_histogram()
    test_a_grid_barrier_and_a_linked_void_function()
