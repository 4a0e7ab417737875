// Two products of square matrices of halves, as they are commonly written for tensor cores.
#include <mma.h>
using namespace nvcuda::wmma;

using Left = fragment<matrix_a, 16, 16, 16, half, row_major>;
using Right = fragment<matrix_b, 16, 16, 16, half, row_major>;
using Sums = fragment<accumulator, 16, 16, 16, float>;

// Each of a block's 4 by 4 warps makes one fragment, straight from global memory.
extern "C" __global__ void plain(const half *a, const half *b, float *c, int n) {
    int row = (blockIdx.y * 4 + threadIdx.y) * 16, column = (blockIdx.x * 4 + threadIdx.x / 32) * 16;
    Left left;
    Right right;
    Sums sums;
    fill_fragment(sums, 0);
    for (int k = 0; k < n; k += 16) {
        load_matrix_sync(left, a + row * n + k, n);
        load_matrix_sync(right, b + k * n + column, n);
        mma_sync(sums, left, right, sums);
    }
    store_matrix_sync(c + row * n + column, sums, n, mem_row_major);
}

// A block of 2 by 2 warps makes 128 by 128 sums, from tiles in shared memory.
extern "C" __global__ void tiled(const half *a, const half *b, float *c, int n) {
    constexpr int SIDE = 128, DEPTH = 32, PADDING = 8, FRAGMENTS = 4;
    __shared__ __align__(32) half near_a[SIDE][DEPTH + PADDING], near_b[DEPTH][SIDE + PADDING];
    int top = threadIdx.x / 64 * 64, left_edge = threadIdx.x / 32 % 2 * 64;
    a += blockIdx.y * SIDE * n;
    b += blockIdx.x * SIDE;
    Sums sums[FRAGMENTS][FRAGMENTS];
    for (auto &line : sums)
        for (Sums &tile : line) fill_fragment(tile, 0);
    for (int start = 0; start < n; start += DEPTH) {
#pragma unroll
        for (int part = 0; part < 4; part++) {
            int i = part * 128 + threadIdx.x;
            *(int4 *)&near_a[i / 4][i % 4 * 8] = *(const int4 *)&a[i / 4 * n + start + i % 4 * 8];
            *(int4 *)&near_b[i / 16][i % 16 * 8] = *(const int4 *)&b[(start + i / 16) * n + i % 16 * 8];
        }
        __syncthreads();
        for (int k = 0; k < DEPTH; k += 16) {
            Left left[FRAGMENTS];
            Right right[FRAGMENTS];
            for (int i = 0; i < FRAGMENTS; i++) {
                load_matrix_sync(left[i], &near_a[top + 16 * i][k], DEPTH + PADDING);
                load_matrix_sync(right[i], &near_b[k][left_edge + 16 * i], SIDE + PADDING);
            }
            for (int i = 0; i < FRAGMENTS; i++)
                for (int j = 0; j < FRAGMENTS; j++) mma_sync(sums[i][j], left[i], right[j], sums[i][j]);
        }
        __syncthreads();
    }
    c += (blockIdx.y * SIDE + top) * n + blockIdx.x * SIDE + left_edge;
#pragma unroll
    for (int i = 0; i < FRAGMENTS; i++)
#pragma unroll
        for (int j = 0; j < FRAGMENTS; j++) store_matrix_sync(c + 16 * i * n + 16 * j, sums[i][j], n, mem_row_major);
}
