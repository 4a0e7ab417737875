// Kernels that use the device runtime. The program prints "done" if every check holds.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

__managed__ int failed_line;
#ifdef __CUDA_ARCH__  // printf would make the kernels slow to compile
#define CHECK(condition) \
  if (!(condition)) atomicMax(&failed_line, __LINE__)
#else
#define CHECK(condition) \
  if (!(condition)) printf("line %d: %s\n", __LINE__, #condition)
#endif

struct Trace {
  int count;
  int marks[64];
};
__managed__ Trace trace;
__managed__ int total;

static bool traced(std::vector<int> wanted) {
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  std::vector<int> found(trace.marks, trace.marks + trace.count);
  trace.count = 0;
  return found == wanted;
}

__global__ void mark(int value) { trace.marks[atomicAdd(&trace.count, 1)] = value; }

__global__ void mark_later(int value) {
  mark<<<1, 1, 0, cudaStreamTailLaunch>>>(value + 1);
  mark<<<1, 1>>>(value);
}

__global__ void order() {
  mark_later<<<1, 1, 0, cudaStreamTailLaunch>>>(6);
  mark<<<1, 1, 0, cudaStreamTailLaunch>>>(8);
  cudaStream_t first, second;
  cudaEvent_t event;
  CHECK(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking) == cudaSuccess);
  CHECK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking) == cudaSuccess);
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming) == cudaSuccess);
  CHECK(first != second);
  mark_later<<<1, 1, 0, first>>>(1);
  mark<<<1, 1, 0, first>>>(3);
  CHECK(cudaEventRecord(event, first) == cudaSuccess);
  CHECK(cudaStreamWaitEvent(second, event, 0) == cudaSuccess);
  mark_later<<<1, 1, 0, second>>>(4);
  CHECK(cudaEventRecord(event, cudaStreamTailLaunch) == cudaErrorInvalidValue);
  CHECK(cudaEventDestroy(event) == cudaSuccess);
  CHECK(cudaStreamDestroy(first) == cudaSuccess);
  CHECK(cudaStreamCreateWithFlags(&first, cudaStreamDefault) == cudaErrorInvalidValue);
}

__global__ void descend(int depth) {
  atomicAdd(&total, 1);
  if (depth) descend<<<1, 1, 0, cudaStreamFireAndForget>>>(depth - 1);
}

struct Mixed {
  char small;
  double large;
};
__global__ void __launch_bounds__(64) add(char factor, Mixed mixed) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = factor * mixed.small + int(mixed.large);
  __syncthreads();
  atomicAdd(&total, staged[blockDim.x - 1 - threadIdx.x]);
}
__device__ void (*pointer_to_add)(char, Mixed) = add;

// Only the odd threads fail, and only they hear of it.
__global__ void fan_out() {
  bool is_odd = threadIdx.x % 2;
  pointer_to_add<<<dim3(2, 3), is_odd ? 65 : 4, 16>>>(2, Mixed{3, double(threadIdx.x)});
  cudaError_t wanted = is_odd ? cudaErrorInvalidConfiguration : cudaSuccess;
  CHECK(cudaPeekAtLastError() == wanted);
  CHECK(cudaGetLastError() == wanted);
  CHECK(cudaGetLastError() == cudaSuccess);
}

__global__ void launch_by_hand() {
  int *buffer = (int *)cudaGetParameterBuffer(alignof(int), 100);
  *buffer = 41;
  CHECK(cudaLaunchDevice((void *)mark, buffer, dim3(1), dim3(1), 0, 0) == cudaSuccess);
  CHECK(cudaLaunchDevice(nullptr, nullptr, dim3(1), dim3(1), 0, 0) == cudaErrorInvalidDeviceFunction);
}

__global__ void flood(int count) {
  for (int i = 0; i < count; i++) {
    mark<<<1, 1>>>(i);
    CHECK(cudaGetLastError() == (i < 3 ? cudaSuccess : cudaErrorLaunchPendingCountExceeded));
  }
}

__global__ void release(char *block) { CHECK(cudaFree(block) == cudaSuccess); }

__global__ void transfer(char *out) {
  char *block, *huge;
  CHECK(cudaMalloc(&block, 24) == cudaSuccess);
  CHECK(cudaMalloc(&huge, size_t(1) << 40) == cudaErrorMemoryAllocation);
  CHECK(cudaFree(out) == cudaErrorInvalidValue);
  CHECK(cudaMemcpyAsync(out, &block, 8, cudaMemcpyDeviceToDevice) == cudaErrorInvalidValue);
  cudaMemsetAsync(block, '.', 24);
  cudaMemset2DAsync(block + 1, 4, 'a', 2, 2);
  cudaMemset3DAsync(cudaPitchedPtr{block + 11, 4, 4, 2}, 'b', cudaExtent{1, 1, 2});
  cudaMemcpyAsync(out, block, 24, cudaMemcpyDeviceToDevice);
  cudaMemcpy2DAsync(out + 24, 2, block + 2, 4, 2, 3, cudaMemcpyDeviceToDevice);
  cudaMemcpy3DParms box = {};
  box.srcPtr = {block, 4, 4, 2};
  box.srcPos = {2, 0, 1};
  box.dstPtr = {out + 30, 2, 2, 1};
  box.extent = {2, 1, 2};
  box.kind = cudaMemcpyDeviceToDevice;
  CHECK(cudaMemcpy3DAsync(&box) == cudaSuccess);
  release<<<1, 1>>>(block);
}

struct Answers {
  int multiprocessors, device, count, version, blocks[2];
  size_t stack;
  cudaFuncAttributes attributes;
  char name[64];
};
__managed__ Answers answers;

__global__ void ask() {
  cudaGetDevice(&answers.device);
  cudaGetDeviceCount(&answers.count);
  cudaRuntimeGetVersion(&answers.version);
  cudaDeviceGetAttribute(&answers.multiprocessors, cudaDevAttrMultiProcessorCount, answers.device);
  cudaDeviceGetLimit(&answers.stack, cudaLimitStackSize);
  cudaFuncGetAttributes(&answers.attributes, add);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&answers.blocks[0], add, 48, 40000);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&answers.blocks[1], add, 65, 0);
  CHECK(cudaGetLastError() == cudaSuccess);
  int unused;
  const char *name = cudaGetErrorName(cudaDeviceGetAttribute(&unused, cudaDevAttrWarpSize, 7));
  for (int i = 0; name[i]; i++) answers.name[i] = name[i];
}

static void check_answers() {
  ask<<<1, 1>>>();
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  Answers host;
  cudaRuntimeGetVersion(&host.version);
  cudaDeviceGetAttribute(&host.multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaDeviceGetLimit(&host.stack, cudaLimitStackSize);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&host.blocks[0], add, 48, 40000);
  CHECK(answers.device == 0 && answers.count == 1 && answers.version == host.version);
  CHECK(answers.multiprocessors == host.multiprocessors && answers.stack == host.stack);
  CHECK(answers.attributes.maxThreadsPerBlock == 64);
  CHECK(answers.blocks[0] == host.blocks[0] && answers.blocks[1] == 0);
  CHECK(!strcmp(answers.name, "cudaErrorInvalidDevice"));
}

__global__ void crash(int *nowhere) { *nowhere = 1; }
__global__ void launch_crash() { crash<<<1, 1>>>(nullptr); }

static void check_launches() {
  order<<<1, 1>>>();
  mark<<<1, 1>>>(9);
  CHECK(traced({1, 2, 3, 4, 5, 6, 7, 8, 9}));

  fan_out<<<2, 40>>>();
  CHECK(cudaDeviceSynchronize() == cudaSuccess && total == 2 * 24 * (20 * 6 + 19 * 20));
}

static void check_the_rest() {
  total = 0;
  descend<<<1, 1>>>(1100);  // deeper than Python's own stack may be
  CHECK(cudaDeviceSynchronize() == cudaSuccess && total == 1101);

  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  launch_by_hand<<<1, 1, 0, cudaStreamPerThread>>>();
  cudaStreamEndCapture(cudaStreamPerThread, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, 0);
  cudaGraphLaunch(executable, 0);
  CHECK(traced({41, 41}));

  char *out;
  char text[35] = {};
  cudaMalloc(&out, 34);
  transfer<<<1, 1>>>(out);
  cudaMemcpy(text, out, 34, cudaMemcpyDeviceToHost);
  CHECK(!strcmp(text, ".aa..aa....b.......b...." "a.a..b" ".b.b"));

  check_answers();

  cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 3);
  flood<<<1, 1>>>(5);
  CHECK(traced({0, 1, 2}));
}

int main(int, char **words) {
  if (!strcmp(words[1], "crash")) {
    launch_crash<<<1, 1>>>();
    puts(cudaGetErrorName(cudaStreamSynchronize(0)));
    return 0;
  }
  check_launches();
  if (!strcmp(words[1], "all")) check_the_rest();
  if (failed_line) printf("line %d failed on the device\n", failed_line);
  puts("done");
}
