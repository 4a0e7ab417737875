// Prints the name of each check that fails.
#include <cuda.h>

#include <cstdio>
#include <thread>
#include <vector>

#define EXPECT(condition) ((condition) || printf("line %d: %s\n", __LINE__, #condition))
#define OK(call) EXPECT((call) == 0)

__managed__ int visits = 5;

__global__ void add(int* data, int amount) { data[threadIdx.x] += amount; }
__global__ void visit() { atomicAdd(&visits, 1); }
__global__ void fail() { __trap(); }
__global__ void sample(cudaTextureObject_t texture, int* out) { *out = tex3D<short>(texture, 1.5f, 2.5f, 3.5f); }
__global__ void use_shared(int* out) {
    extern __shared__ int cells[];
    cells[20000] = *out;
    __syncthreads();
    *out = cells[20000] + 1;
}

int read(int* address) {
    int value = -1;
    OK(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDefault));
    return value;
}

void memory(int* data) {
    visit<<<2, 10>>>();
    OK(cudaDeviceSynchronize());
    EXPECT(visits == 25);

    std::vector<int> own(4, 1);
    int* alias;
    OK(cudaHostRegister(own.data(), 16, cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&alias, own.data(), 0));
    own[1] = 10;
    add<<<1, 2>>>(alias, 2);
    OK(cudaDeviceSynchronize());
    EXPECT(own == std::vector<int>({3, 12, 1, 1}));
    OK(cudaHostUnregister(own.data()));

    OK(cudaMemset(data, 0, 64));
    OK(cudaMemset2D(data, 8, 1, 4, 2));
    EXPECT(read(data + 1) == 0 && read(data + 2) == 0x01010101);
    EXPECT(cudaMemset(data, 0, 1 << 20) == cudaErrorInvalidValue && cudaFree(data + 1) == cudaErrorInvalidValue);
    cudaGetLastError();
}

void volumes(int* data) {
    short texels[4][3][2];
    for (int i = 0; i < 24; i++) (&texels[0][0][0])[i] = i;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<short>();
    cudaMemcpy3DParms plan = {};
    plan.extent = make_cudaExtent(2, 3, 4);
    OK(cudaMalloc3DArray(&plan.dstArray, &format, plan.extent));
    plan.srcPtr = make_cudaPitchedPtr(texels, 4, 2, 3);
    plan.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&plan));
    cudaResourceDesc resource = {cudaResourceTypeArray, {plan.dstArray}};
    cudaTextureDesc settings = {};
    cudaTextureObject_t texture;
    OK(cudaCreateTextureObject(&texture, &resource, &settings, nullptr));
    sample<<<1, 1>>>(texture, data);
    EXPECT(read(data) == 23);
}

void explicit_graph(int* data) {
    cudaGraph_t graph;
    cudaGraphNode_t kernel, fill, host;
    cudaGraphExec_t executable;
    int amount = 7, calls = 0;
    void* arguments[] = {&data, &amount};
    cudaKernelNodeParams launch = {(void*)add, 1, 1, 0, arguments};
    cudaMemsetParams clear = {data, 0, 100, 4, 1, 1};
    cudaHostNodeParams callback = {[](void* count) { ++*(int*)count; }, &calls};
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
    OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &clear));
    OK(cudaGraphAddDependencies(graph, &fill, &kernel, nullptr, 1));
    OK(cudaGraphAddHostNode(&host, graph, &kernel, 1, &callback));
    OK(cudaGraphInstantiate(&executable, graph, 0));
    amount = 30;
    OK(cudaGraphLaunch(executable, 0));
    EXPECT(read(data) == 107);
    OK(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
    OK(cudaGraphLaunch(executable, 0));
    EXPECT(read(data) == 130 && calls == 2);
}

void large_shared_memory_needs_asking_for(int* data) {
    int before = read(data);
    use_shared<<<1, 1, 90000>>>(data);
    EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
    OK(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 90000));
    use_shared<<<1, 1, 90000>>>(data);
    EXPECT(read(data) == before + 1);
}

void host_threads(int* data) {
    OK(cudaMemset(data, 0, 64));
    std::vector<std::thread> threads;
    for (int t = 0; t < 4; t++)
        threads.emplace_back([=] {
            cudaStream_t stream;
            OK(cudaStreamCreate(&stream));
            for (int i = 0; i < 50; i++) add<<<1, 1, 0, stream>>>(data + t, t);
            OK(cudaStreamSynchronize(stream));
            EXPECT(read(data + t) == 50 * t);
        });
    for (auto& thread : threads) thread.join();
}

void errors(int* data) {
    CUdevice device = -1;
    OK(cuCtxGetDevice(&device));
    EXPECT(device == 0);
    cudaExternalMemory_t external;
    for (int i = 0; i < 2; i++) EXPECT(cudaImportExternalMemory(&external, nullptr) == cudaErrorNotSupported);
    cudaGetLastError();

    fail<<<1, 1>>>();
    OK(cudaGetLastError());
    for (int i = 0; i < 2; i++) EXPECT(cudaDeviceSynchronize() == cudaErrorLaunchFailure);
    EXPECT(cudaMalloc(&data, 4) == cudaErrorLaunchFailure);
    OK(cudaDeviceReset());
    OK(cudaMalloc(&data, 4));
}

int main() {
    int* data;
    OK(cudaMalloc(&data, 64));
    for (auto check : {memory, volumes, explicit_graph, large_shared_memory_needs_asking_for, host_threads, errors})
        check(data);
    puts("done");
}
