// Prints the microseconds that a native program takes to launch an empty kernel and wait for it: the best of 50 rounds.
#include <algorithm>
#include <chrono>
#include <cstdio>

__global__ void touch(int *out) {
  if (out) *out = 1;
}

int main() {
  const int launches = 500;
  double best = 1e9;
  for (int round = 0; round < 50; round++) {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; i++) {
      touch<<<1, 32>>>(nullptr);
      if (cudaDeviceSynchronize()) return 1;
    }
    std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count() / launches);
  }
  printf("%.2f\n", best);
}
