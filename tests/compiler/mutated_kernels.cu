// Correct kernels for test_mutants.py, which removes one marked line at a time. The marks are model-labelled:
// "needed" says that the kernel is faulty without the line, by PTX's memory model, and "spare" that it is not.
// The model also needs the "customary" fences. But NVIDIA's own samples do without such a fence, so the checker accepts
// their absence on purpose, and they are no mutants.
// Each runs as 4 blocks of 64 threads. `in` and `out` have n = 250 numbers, and `work` has 1,024 zeros.
#define KERNEL(name) extern "C" __global__ void name(const int* in, int* out, int* work, int n)
#define T threadIdx.x
#define B blockIdx.x
#define I int(blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(scale) {
  if (I >= n) return;  // needed
  out[I] = 3 * in[I];
}

KERNEL(differences) {
  if (I >= n) return;  // spare
  if (I == 0) return;  // needed
  if (I + 1 >= n) return;  // needed
  out[I] = in[I + 1] - in[I - 1];
}

KERNEL(tree_sum) {
  __shared__ int part[64];
  part[T] = 0;
  if (I < n)  // needed
    part[T] = in[I];
  __syncthreads();  // needed
  for (int half = 32; half; half /= 2) {
    if (T < half) part[T] += part[T + half];
    __syncthreads();  // needed
  }
  __syncthreads();  // spare
  if (T == 0) out[B] = part[0];
}

KERNEL(block_scan) {
  __shared__ int sums[64];
  sums[T] = in[T];
  for (int step = 1; step < 64; step *= 2) {
    __syncthreads();  // needed
    int left = 0;
    if (T >= step)  // needed
      left = sums[T - step];
    __syncthreads();  // needed
    sums[T] += left;
  }
  work[I] = sums[T];
}

KERNEL(tiles) {
  __shared__ int tile[64];
  int sum = 0;
  for (int start = 0; start + 64 <= n; start += 64) {
    tile[T] = in[start + T];
    __syncthreads();  // needed
    for (int k = 0; k < 64; k += 16) sum += tile[k];
    __syncthreads();  // needed
  }
  work[I] = sum;
}

KERNEL(histogram) {
  __shared__ int bins[16];
  if (T < 16)  // needed
    bins[T] = 0;
  __syncthreads();  // needed
  if (I < n)  // needed
    atomicAdd(bins + in[I] % 16, 1);
  __syncthreads();  // needed
  if (T < 16) atomicAdd(work + T, bins[T]);
}

KERNEL(warp_exchange) {
  __shared__ int mail[64];
  mail[T] = in[T];
  __syncwarp();  // needed
  int got = mail[T ^ 1];
  __syncwarp();  // needed
  mail[T] = got + 1;
  __syncwarp();  // needed
  work[I] = mail[T ^ 2];
}

KERNEL(relax_in_place) {
  int* row = work + B * 64;
  row[T] = in[T];
  for (int round = 0; round < n / 80; round++) {
    __syncthreads();  // needed
    int mean = row[(T + 1) % 64] + row[(T + 63) % 64];
    __syncthreads();  // needed
    row[T] = mean;
  }
}

KERNEL(last_block_sums) {
  __shared__ bool is_last;
  work[64 + I] = in[T] + 1;
  __threadfence();  // needed
  __syncthreads();  // needed
  if (T == 0) is_last = atomicAdd(work, 1) == gridDim.x - 1;
  __syncthreads();  // needed
  if (is_last) {
    __threadfence();  // customary
    out[T] = work[64 + T] + work[128 + T] + work[192 + T] + work[256 + T];
  }
}

KERNEL(chain) {
  if (T) return;
  volatile int* ready = work;
  int before = 0;
  if (B) {
    while (!ready[B - 1]) {}
    __threadfence();  // needed
    before = out[B - 1];
  }
  out[B] = before + in[B] + 1;
  __threadfence();  // needed
  ready[B] = 1;
}

KERNEL(locked_list) {
  if (T % 32) return;
  while (atomicCAS(work, 0, 1)) {}
  __threadfence();  // customary
  out[work[1]++] = I + 1;
  __threadfence();  // needed
  atomicExch(work, 0);
}

__device__ void meet(int* arrivals, int goal) {
  __syncthreads();  // needed in rotate
  if (T == 0) {
    __threadfence();  // needed in rotate
    atomicAdd(arrivals, 1);
    while (*(volatile int*)arrivals < goal) {}
    __threadfence();  // customary
  }
  __syncthreads();  // needed in rotate
}

KERNEL(rotate) {
  int *ring = work + 64, goal = 0, mine = I + 1;
  for (int round = 0; round < n / 80; round++) {
    ring[I] = mine;
    meet(work, goal += gridDim.x);  // needed
    mine = ring[(I + 96) % 256] + 1;
    meet(work, goal += gridDim.x);  // needed
  }
  work[512 + I] = mine;
}

KERNEL(local_table) {
  int first[8], second[8];
  for (int k = 0; k < 8; k++) first[k] = second[k] = in[k];
  int k = T % 10;
  if (k < 8)  // needed
    first[k] = 0;
  k = T % 9;
  if (k < 8)  // needed
    second[k] = 0;
  work[I] = first[n % 8] + second[n % 7];
}

KERNEL(heap_table) {
  int* table = (int*)malloc(5 * sizeof(int));
  for (int k = 0; k < n / 40; k++)
    if (k < 5)  // needed
      table[k] = k;
  work[I] = table[n % 5];
  free(table);
}
