// Makes a call of each shape that x86-64 and ARM64 pass differently: with a dim3, with larger structures by value,
// with arguments on the stack, and with a structure for a result.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

#define CHECK(condition) ((condition) ? 0 : (printf("line %d fails\n", __LINE__), exit(1), 0))

__global__ void measure(float scale, float *out) {
  atomicAdd(out, scale * (blockIdx.z == 3 && threadIdx.z == 6));
}

int main() {
  cudaChannelFormatDesc format = cudaCreateChannelDesc(8, 16, 32, 0, cudaChannelFormatKindFloat);
  CHECK(format.x == 8 && format.y == 16 && format.z == 32 && format.w == 0 && format.f == cudaChannelFormatKindFloat);

  cudaPitchedPtr box;
  cudaExtent extent = {8, 3, 2};
  CHECK(!cudaMalloc3D(&box, extent) && box.xsize == 8 && box.ysize == 3 && !cudaMemset3D(box, 7, extent));
  char rows[6][8];
  CHECK(!cudaMemcpy2DAsync(rows, 8, box.ptr, box.pitch, 8, 6, cudaMemcpyDeviceToHost, 0) && !cudaDeviceSynchronize());
  CHECK(rows[0][0] == 7 && rows[5][7] == 7);

  float *sum;
  CHECK(!cudaMallocManaged(&sum, 4));
  *sum = 0;
  std::thread([=] { measure<<<dim3(2, 3, 4), dim3(5, 6, 7)>>>(0.5f, sum); }).join();
  CHECK(!cudaDeviceSynchronize() && *sum == 0.5f * 2 * 3 * 5 * 6);
  puts("done");
}
