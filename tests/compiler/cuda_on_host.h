// Enough of CUDA for g++ to build the kernels of random_cuda.py. Each thread of a block is a fibre, and a barrier
// passes control to the next one.
#include <math.h>
#include <ucontext.h>

#define __global__
#define __shared__ static

struct Size { unsigned x, y, z; };
static Size threadIdx, blockIdx, blockDim, gridDim;

template <class T> void atomicAdd(T *place, T value) { *place += value; }
template <class T> void atomicXor(T *place, T value) { *place ^= value; }
template <class T> void atomicMax(T *place, T value) { *place = *place < value ? value : *place; }

struct Fibre { ucontext_t context; bool done; char stack[1 << 15]; };
static Fibre fibres[128], *running;
static ucontext_t scheduler;

static void __syncthreads() { swapcontext(&running->context, &scheduler); }

// A kernel has at most four buffers, and the calling convention lets it ignore those that it does not declare.
typedef void Kernel(int, int, void *, void *, void *, void *);
static struct { Kernel *kernel; int n, m; void **buffers; } call;

static void run_thread() {
  call.kernel(call.n, call.m, call.buffers[0], call.buffers[1], call.buffers[2], call.buffers[3]);
  running->done = true;
}

static Size place_of(unsigned index, Size size) {
  return {index % size.x, index / size.x % size.y, index / (size.x * size.y)};
}

static void run_block(bool backwards) {
  unsigned threads = blockDim.x * blockDim.y * blockDim.z;
  for (Fibre *fibre = fibres; fibre < fibres + threads; fibre++) {
    getcontext(&fibre->context);
    fibre->context.uc_stack = {fibre->stack, 0, sizeof fibre->stack};
    fibre->context.uc_link = &scheduler;
    fibre->done = false;
    makecontext(&fibre->context, run_thread, 0);
  }
  // All threads pass the same barriers, so they end in the same round.
  while (!fibres[0].done) {
    for (unsigned turn = 0; turn < threads; turn++) {
      unsigned thread = backwards ? threads - 1 - turn : turn;
      threadIdx = place_of(thread, blockDim);
      running = &fibres[thread];
      swapcontext(&scheduler, &running->context);
    }
  }
}

extern "C" void launch(Kernel *kernel, Size *grid, Size *block, int n, int m, void **buffers, bool backwards) {
  gridDim = *grid;
  blockDim = *block;
  call = {kernel, n, m, buffers};
  for (unsigned index = 0; index < gridDim.x * gridDim.y * gridDim.z; index++) {
    blockIdx = place_of(index, gridDim);
    run_block(backwards);
  }
}
