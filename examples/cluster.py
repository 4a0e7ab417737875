"""Draws the Mandelbrot set in strips, on the workers of a Dask cluster. The kernel goes to them by pickle."""

import numpy as np
from distributed import Client, LocalCluster

import pumice

SIZE, STRIPS = 1024, 8
SOURCE = """
__global__ void escape(int* counts, int size, int top) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y, count = 0;
    float real = column * 3.0f / size - 2, imaginary = (top + row) * 3.0f / size - 1.5f;
    for (float x = 0, y = 0; count < 500 && x * x + y * y < 4; count++) {
        float next = x * x - y * y + real;
        y = 2 * x * y + imaginary, x = next;
    }
    counts[row * size + column] = count;
}"""


def strip(top: int, kernel: pumice.Kernel) -> np.ndarray:
    counts = np.zeros((SIZE // STRIPS, SIZE), np.int32)
    kernel((SIZE // 128, len(counts)), 128, (counts, SIZE, top))
    return counts


if __name__ == "__main__":
    kernel = pumice.Device("cpu").load(SOURCE, language="cuda").kernel("escape")
    with LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster) as client:
        counts = np.concatenate(client.gather(client.map(strip, range(0, SIZE, SIZE // STRIPS), kernel=kernel)))
    print(f"The set's area is about {(counts == 500).mean() * 9:.2f}")
