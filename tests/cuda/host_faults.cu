// Mistakes of the host's code, each with its cure. The argument is "faulty", "cured", "correct", "leak" or "order".
// A case's name goes to standard error before the case runs, so each report follows the name of its own case.
#include <cuda.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <unistd.h>

#define EXPECT(condition) \
  if (!(condition)) printf("line %d: not %s\n", __LINE__, #condition)

constexpr int COUNT = 256, BYTES = COUNT * sizeof(int);
bool cured;
int *a, *b, *pinned, *flag, *managed, host[COUNT];
cudaStream_t s, t;
cudaEvent_t event;

__global__ void fill(int *to, int value) { to[threadIdx.x] = value; }
__global__ void copy(int *to, const int *source) { to[threadIdx.x] = source[threadIdx.x]; }
__global__ void fill_alternate(int *to) { to[2 * threadIdx.x] = 1; }
__global__ void fill_indirectly(int **to) { (*to)[threadIdx.x] = 1; }
__global__ void count(int *total) { atomicAdd(total, 1); }
__global__ void count_with_host(int *total) { atomicAdd_system(total, 1); }
__global__ void take_ticket(int *next, int *tickets, int owner) { tickets[atomicAdd(next, 1)] = owner; }
__global__ void raise_flag(volatile int *flag) { __threadfence_system(), *flag = 1; }
__global__ void await_flag(volatile int *flag) {
  while (!*flag) {}
  __threadfence_system();
}
struct Padded { char letter; double number; };
struct alignas(64) Aligned { int number; };
__global__ void fill_padded(Padded *to) { to[threadIdx.x].letter = 1, to[threadIdx.x].number = 1; }
__global__ void fill_aligned(Aligned *to) { to[threadIdx.x].number = 1; }

void order(cudaStream_t first, cudaStream_t second) {
  cudaEventRecord(event, first);
  cudaStreamWaitEvent(second, event);
}

struct Case { const char *name; void (*run)(); };

Case MISTAKES[] = {
  {"missing event", [] {
    fill<<<1, COUNT, 0, s>>>(a, 1);
    if (cured) order(s, t);
    copy<<<1, COUNT, 0, t>>>(b, a);
  }},
  {"missing event, long after", [] {
    fill<<<1, COUNT, 0, s>>>(a, 1);
    usleep(50000);
    if (cured) order(s, t);
    cudaMemcpyAsync(b, a, BYTES, cudaMemcpyDefault, t);
  }},
  {"event recorded too early", [] {
    if (!cured) cudaEventRecord(event, s);
    cudaMemsetAsync(a, 0, BYTES, s);
    if (cured) cudaEventRecord(event, s);
    cudaStreamWaitEvent(t, event);
    fill<<<1, COUNT, 0, t>>>(a, 1);
  }},
  {"default stream and a non-blocking one", [] {
    cudaMemset(a, 0, BYTES);
    count<<<1, 1, 0, cured ? cudaStreamPerThread : s>>>(a);
  }},
  {"pointer in memory", [] {
    cudaMemcpy(b, &a, sizeof a, cudaMemcpyDefault);
    fill_indirectly<<<1, COUNT, 0, s>>>((int **)b);
    if (cured) cudaStreamSynchronize(s);
    cudaMemsetAsync(a, 0, BYTES, t);
  }},
  {"missing edge", [] {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
    order(s, t);
    cudaMemsetAsync(a, 0, BYTES, s);
    if (cured) order(s, t);
    cudaMemcpyAsync(b, a, BYTES, cudaMemcpyDefault, t);
    order(t, s);
    cudaStreamEndCapture(s, &graph);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, s);
  }},
  {"freed too early", [] {
    int *memory;
    cudaMallocAsync(&memory, BYTES, s);
    order(s, t);
    fill<<<1, COUNT, 0, t>>>(memory, 1);
    if (cured) order(t, s);
    cudaFreeAsync(memory, s);
  }},
  {"used before its allocation", [] {
    int *memory;
    cudaMallocAsync(&memory, BYTES, s);
    if (cured) order(s, t);
    cudaMemsetAsync(memory, 0, BYTES, t);
    cudaFreeAsync(memory, t);
  }},
  {"result read too early", [] {
    fill<<<1, COUNT, 0, s>>>(a, 7);
    cudaMemcpyAsync(pinned, a, BYTES, cudaMemcpyDefault, s);
    cudaStreamSynchronize(cured ? s : t);
    EXPECT(pinned[3] == (cured ? 7 : 0));
  }},
  {"result read too early, long after", [] {
    cudaMemcpyAsync(pinned, a, BYTES, cudaMemcpyDefault, s);
    usleep(400000);
    if (cured) cudaStreamSynchronize(s);
    EXPECT(pinned[5] == 0);
  }},
  {"managed memory read too early", [] {
    fill<<<1, COUNT, 0, s>>>(managed, 7);
    if (cured) cudaDeviceSynchronize();
    EXPECT(managed[1] == (cured ? 7 : 0));
  }},
  {"total read too early", [] {
    count<<<1, COUNT, 0, s>>>(managed);
    if (cured) cudaDeviceSynchronize();
    EXPECT(managed[0] == (cured ? COUNT : 0));
  }},
  {"source reused too early", [] {
    cudaMemcpyAsync(a, pinned, BYTES, cudaMemcpyDefault, s);
    if (cured) cudaStreamSynchronize(s);
    pinned[9]++;
  }},
  {"half unwritten", [] {
    int *memory;
    cudaMalloc(&memory, BYTES);
    fill<<<1, cured ? COUNT : COUNT / 2>>>(memory, 1);
    cudaMemcpy(host, memory, BYTES, cudaMemcpyDefault);
    cudaFree(memory);
  }},
  {"unwritten, by way of another copy", [] {
    int *memory;
    cudaMalloc(&memory, 2 * BYTES);
    if (cured) cudaMemset(memory, 0, BYTES);
    cudaMemcpy(memory + COUNT, memory, BYTES, cudaMemcpyDefault);
    cudaMemcpy(host, memory + COUNT, BYTES, cudaMemcpyDefault);
    cudaFree(memory);
  }},
  {"ignored error", [] { cudaMemset(a, 0, cured ? BYTES : 2 * BYTES); }},
};

std::atomic<bool> was_called;

Case CORRECT[] = {
  {"halves of one allocation", [] {
    fill<<<1, COUNT / 2, 0, s>>>(a, 1);
    fill<<<1, COUNT / 2, 0, t>>>(a + COUNT / 2, 1);
  }},
  {"alternate elements", [] {
    fill_alternate<<<1, COUNT / 2, 0, s>>>(a);
    fill_alternate<<<1, COUNT / 2, 0, t>>>(a + 1);
  }},
  {"atomics from two streams", [] {
    count<<<1, COUNT, 0, s>>>(a);
    count<<<1, COUNT, 0, t>>>(a);
  }},
  {"host polls a kernel's flag", [] {
    fill<<<1, COUNT, 0, s>>>(a, 1);
    cudaMemcpyAsync(pinned, a, BYTES, cudaMemcpyDefault, s);
    raise_flag<<<1, 1, 0, s>>>(flag);
    while (!*(volatile int *)flag) {}
    EXPECT(pinned[0] == 1);
    copy<<<1, COUNT, 0, t>>>(b, a);
  }},
  {"host polls a copy", [] {
    fill<<<1, COUNT, 0, s>>>(a, 1);
    cudaMemcpyAsync(flag, a, sizeof(int), cudaMemcpyDefault, s);
    while (!*(volatile int *)flag) {}
    fill<<<1, COUNT, 0, t>>>(a, 2);
  }},
  {"host queries", [] {
    cudaMemcpyAsync(pinned, a, BYTES, cudaMemcpyDefault, s);
    while (cudaStreamQuery(s) == cudaErrorNotReady) {}
    EXPECT(pinned[0] == 0);
    fill<<<1, COUNT, 0, t>>>(a, 2);
  }},
  {"host function signals", [] {
    cudaMemcpyAsync(a, pinned, BYTES, cudaMemcpyDefault, s);
    cudaLaunchHostFunc(s, [](void *) { was_called = true; }, nullptr);
    while (!was_called) {}
    pinned[0]++;
    copy<<<1, COUNT, 0, t>>>(b, a);
  }},
  {"host function fills the source", [] {
    cudaLaunchHostFunc(s, [](void *) { pinned[0] = 5; }, nullptr);
    cudaMemcpyAsync(a, pinned, BYTES, cudaMemcpyDefault, s);
    cudaMemcpyAsync(pinned, a, BYTES, cudaMemcpyDefault, s);
  }},
  {"kernel waits for a kernel", [] {
    await_flag<<<1, 1, 0, t>>>(b);
    copy<<<1, COUNT - 1, 0, t>>>(b + 1, a);
    fill<<<1, COUNT, 0, s>>>(a, 1);
    raise_flag<<<1, 1, 0, s>>>(b);
  }},
  {"kernel waits for the host", [] {
    await_flag<<<1, 1, 0, t>>>(flag);
    cudaMemcpyAsync(a, pinned, BYTES, cudaMemcpyDefault, t);
    fill<<<1, COUNT, 0, s>>>(a, 1);
    cudaStreamSynchronize(s);
    pinned[0]++;
    *(volatile int *)flag = 1;
  }},
  {"stream waits for a value", [] {
    cuStreamWaitValue32(t, (CUdeviceptr)flag, 1, CU_STREAM_WAIT_VALUE_EQ);
    copy<<<1, COUNT, 0, t>>>(b, a);
    fill<<<1, COUNT, 0, s>>>(a, 1);
    cuStreamWriteValue32(s, (CUdeviceptr)flag, 1, 0);
  }},
  {"host uses the rest of a kernel's page", [] {
    fill<<<1, COUNT / 2, 0, s>>>(managed, 1);
    managed[COUNT / 2] = 2;
  }},
  {"host and kernel both count atomically", [] {
    count_with_host<<<1, COUNT, 0, s>>>(managed);
    __sync_fetch_and_add(managed, 1);
    cudaDeviceSynchronize();
    EXPECT(managed[0] == COUNT + 1);
  }},
  {"kernel finds its way to a watched page", [] {
    cudaMemcpy(b, &pinned, sizeof pinned, cudaMemcpyDefault);
    cudaMemcpyAsync(a, flag, sizeof(int), cudaMemcpyDefault, s);
    fill_indirectly<<<1, COUNT, 0, s>>>((int **)b);
    cudaMemcpyAsync(pinned, a, BYTES, cudaMemcpyDefault, s);
  }},
  {"padding", [] {
    void *padded, *aligned, *rows;
    size_t pitch;
    cudaMalloc(&padded, BYTES), cudaMalloc(&aligned, BYTES), cudaMallocPitch(&rows, &pitch, 100, 2);
    fill_padded<<<1, BYTES / sizeof(Padded)>>>((Padded *)padded);
    fill_aligned<<<1, BYTES / sizeof(Aligned)>>>((Aligned *)aligned);
    cudaMemset2D(rows, pitch, 0, 100, 2);
    for (void *memory : {padded, aligned, rows}) cudaMemcpy(host, memory, BYTES, cudaMemcpyDefault), cudaFree(memory);
  }},
  {"answers", [] {
    CUmemorytype type;
    EXPECT(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)host) != CUDA_SUCCESS);
  }},
};

void start(const char *name) {
  cudaMemset(a, 0, BYTES), cudaMemset(b, 0, BYTES), cudaDeviceSynchronize();
  memset(pinned, 0, BYTES), memset(managed, 0, BYTES), *flag = 0;
  fprintf(stderr, "case: %s\n", name);
}

void print_order_of_streams() {
  start("order");
  for (int round = 0; round < 8; round++)
    for (int owner : {0, 1}) take_ticket<<<1, 1, 0, owner ? s : t>>>(a, b, owner);
  cudaDeviceSynchronize();
  cudaMemcpy(host, b, BYTES, cudaMemcpyDefault);
  for (int ticket = 0; ticket < 16; ticket++) printf("%d", host[ticket]);
}

int main(int, char **arguments) {
  std::string mode = arguments[1];
  cured = mode == "cured";
  cudaMalloc(&a, BYTES);
  cudaMalloc(&b, BYTES);  // the leak
  cudaMallocHost(&pinned, BYTES), cudaMallocHost(&flag, sizeof(int)), cudaMallocManaged(&managed, BYTES);
  cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking), cudaStreamCreateWithFlags(&t, cudaStreamNonBlocking);
  cudaEventCreate(&event);
  if (mode == "faulty" || cured)
    for (Case each : MISTAKES) start(each.name), each.run(), cudaDeviceSynchronize();
  if (mode == "correct")
    for (Case each : CORRECT) start(each.name), each.run(), cudaDeviceSynchronize();
  if (mode == "order") print_order_of_streams();
  cudaFree(a), cudaFreeHost(pinned), cudaFreeHost(flag), cudaFree(managed);
  if (mode != "leak") cudaFree(b);
}
