// A small whole program: allocate, copy, launch, check.
#include <vector>

__global__ void saxpy(int n, float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

int main() {
  const int n = 1 << 16;
  std::vector<float> host(n, 2.0f);
  float *x, *y;
  for (float** array : {&x, &y}) {
    cudaMalloc(array, n * sizeof(float));
    cudaMemcpy(*array, host.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  }
  saxpy<<<n / 256, 256>>>(n, 3.0f, x, y);
  cudaMemcpy(host.data(), y, n * sizeof(float), cudaMemcpyDeviceToHost);
  return host != std::vector<float>(n, 8.0f);
}
