// Contexts, copies, pools, several GPUs, virtual memory and sharing. The first argument names the part to run.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <string>
#include <thread>

#include "memory_checks.h"

constexpr size_t MEGABYTE = 1 << 20;

__device__ int own = 5;
__managed__ int common = 100;

__global__ void set(int* cell, int value) { *cell = value; }
__global__ void copy_cell(int* to, const int* source) { *to = *source; }
__global__ void count() { own++, common++; }
__global__ void try_heap(int* fits, size_t size) { *fits = malloc(size) != nullptr; }

int value_at(const void* cell) {
    int value = -1;
    OK(cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDefault));
    return value;
}

int* new_cell(int value) {
    int* cell;
    OK(cudaMalloc(&cell, sizeof value));
    OK(cudaMemcpy(cell, &value, sizeof value, cudaMemcpyHostToDevice));
    return cell;
}

size_t free_bytes() {
    size_t free, total;
    OK(cudaMemGetInfo(&free, &total));
    return free;
}

// A stream that runs nothing until it is opened.
struct Gate {
    std::atomic<bool> is_open{false};
    cudaStream_t stream;
    Gate() {
        OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        OK(cudaLaunchHostFunc(stream, [](void* gate) { while (!((Gate*)gate)->is_open) usleep(100); }, this));
    }
    void open() {
        is_open = true;
        OK(cudaStreamSynchronize(stream));
    }
};

void contexts() {
    CUdeviceptr memory;
    OK(cuInit(0));
    GIVES(CUDA_ERROR_INVALID_CONTEXT, cuMemAlloc(&memory, 4));
    size_t before = free_bytes(), size;
    int* fits = new_cell(0);
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, MEGABYTE));
    try_heap<<<1, 1>>>(fits, 2 * MEGABYTE);
    EXPECT(value_at(fits) == 0);

    CUcontext other;
    CUstream stream;
    OK(cuCtxCreate(&other, nullptr, 0, 0));
    OK(cuCtxGetLimit(&size, CU_LIMIT_MALLOC_HEAP_SIZE));
    EXPECT(size == 8 * MEGABYTE);
    OK(cuMemAlloc(&memory, 16 * MEGABYTE));
    OK(cuStreamCreate(&stream, 0));
    try_heap<<<1, 1>>>((int*)memory, 2 * MEGABYTE);
    EXPECT(value_at((int*)memory) == 1);
    set<<<1, 1>>>(nullptr, 1);
    GIVES(cudaErrorIllegalAddress, cuCtxSynchronize());
    OK(cuCtxDestroy(other));
    OK(cudaDeviceSynchronize());  // the failure was the other context's
    GIVES(CUDA_ERROR_INVALID_HANDLE, cuStreamQuery(stream));
    EXPECT(before - free_bytes() < MEGABYTE);

    count<<<1, 1>>>();
    OK(cudaDeviceReset());
    int value;
    OK(cudaMemcpyFromSymbol(&value, own, sizeof value));
    EXPECT(value == 5 && common == 100);
    OK(cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize));
    EXPECT(size == 8 * MEGABYTE);
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 4 * MEGABYTE));
    fits = new_cell(0);
    try_heap<<<1, 1>>>(fits, 2 * MEGABYTE);
    EXPECT(value_at(fits) == 1);
}

void copies() {
    int *cell = new_cell(0), *second = new_cell(0), *pinned, pageable = 1;
    OK(cudaMallocHost(&pinned, sizeof(int)));
    *pinned = 2;
    Gate gate;
    OK(cudaMemcpyAsync(cell, &pageable, sizeof(int), cudaMemcpyHostToDevice, gate.stream));
    OK(cudaMemcpyAsync(second, pinned, sizeof(int), cudaMemcpyHostToDevice, gate.stream));
    pageable = 3;  // it was read during the call
    *pinned = 4;   // it is read in the stream's order
    EXPECT(value_at(cell) == 0);
    gate.open();
    EXPECT(value_at(cell) == 1 && value_at(second) == 4);

    Gate batch_gate;
    int sources[] = {5, 6};
    void* to[] = {cell, second};
    const void* from[] = {&sources[0], &sources[1]};
    size_t sizes[] = {4, 4}, firsts[] = {0, 1};
    cudaMemcpyAttributes orders[] = {{cudaMemcpySrcAccessOrderDuringApiCall}, {cudaMemcpySrcAccessOrderStream}};
    INVALID(cudaMemcpyBatchAsync(to, from, sizes, 2, orders, firsts, 2, cudaStreamLegacy));
    INVALID(cudaMemcpyBatchAsync(to, from, sizes, 2, orders, firsts + 1, 1, batch_gate.stream));
    OK(cudaMemcpyBatchAsync(to, from, sizes, 2, orders, firsts, 2, batch_gate.stream));
    sources[0] = sources[1] = 7;
    batch_gate.open();
    EXPECT(value_at(cell) == 5 && value_at(second) == 7);

    int grid[2][2] = {{1, 2}, {3, 4}}, *column;
    OK(cudaMalloc(&column, 2 * sizeof(int)));
    cudaMemcpy3DBatchOp plan = {};
    plan.src.type = plan.dst.type = cudaMemcpyOperandTypePointer;
    plan.src.op.ptr.ptr = &grid[0][1];
    plan.src.op.ptr.rowLength = sizeof grid[0];
    plan.dst.op.ptr.ptr = column;
    plan.extent = {sizeof(int), 2, 1};
    plan.srcAccessOrder = cudaMemcpySrcAccessOrderAny;
    OK(cudaMemcpy3DBatchAsync(1, &plan, 0, gate.stream));
    OK(cudaStreamSynchronize(gate.stream));
    EXPECT(value_at(column) == 2 && value_at(column + 1) == 4);

    int *registered = (int*)calloc(4, sizeof(int)), *mapped;
    OK(cudaHostRegister(registered, 2 * sizeof(int), cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&mapped, registered, 0));
    Gate last_gate;
    copy_cell<<<1, 1, 0, last_gate.stream>>>(mapped + 1, mapped);
    registered[0] = 8;
    last_gate.open();
    EXPECT(registered[0] == 8 && registered[1] == 8);
    OK(cudaHostUnregister(registered));
}

size_t pool_size(cudaMemPool_t pool, cudaMemPoolAttr which) {
    size_t size;
    OK(cudaMemPoolGetAttribute(pool, which, &size));
    return size;
}

void pools() {
    cudaMemPool_t pool;
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    size_t keep_all = -1, zero = 0;
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
    int *first, *again, *elsewhere;
    Gate gate;
    OK(cudaMallocAsync(&first, 4 * MEGABYTE, gate.stream));
    OK(cudaFreeAsync(first, gate.stream));
    OK(cudaMallocAsync(&elsewhere, 4 * MEGABYTE, 0));
    OK(cudaMallocAsync(&again, 4 * MEGABYTE, gate.stream));
    EXPECT(elsewhere != first && again == first);
    OK(cudaFreeAsync(again, gate.stream));
    OK(cudaFreeAsync(elsewhere, 0));
    gate.open();
    EXPECT(pool_size(pool, cudaMemPoolAttrUsedMemCurrent) == 0);
    EXPECT(pool_size(pool, cudaMemPoolAttrUsedMemHigh) == 8 * MEGABYTE);
    EXPECT(pool_size(pool, cudaMemPoolAttrReservedMemCurrent) == 8 * MEGABYTE);
    OK(cudaMemPoolTrimTo(pool, 4 * MEGABYTE));
    EXPECT(pool_size(pool, cudaMemPoolAttrReservedMemCurrent) == 4 * MEGABYTE);
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &zero));
    OK(cudaDeviceSynchronize());
    EXPECT(pool_size(pool, cudaMemPoolAttrReservedMemCurrent) == 0);

    cudaMemPoolProps on_host = {cudaMemAllocationTypePinned};
    on_host.location.type = cudaMemLocationTypeHost;
    OK(cudaMemPoolCreate(&pool, &on_host));
    OK(cudaMallocFromPoolAsync(&first, sizeof(int), pool, 0));
    set<<<1, 1>>>(first, 9);
    OK(cudaDeviceSynchronize());
    EXPECT(*first == 9);
}

void two_gpus() {
    int gpus, value, *pinned, *cells[2];
    cudaDeviceProp properties[2];
    OK(cudaGetDeviceCount(&gpus));
    EXPECT(gpus == 2);
    GIVES(cudaErrorInvalidDevice, cudaSetDevice(2));
    OK(cudaMallocHost(&pinned, sizeof(int)));
    for (int gpu = 0; gpu < 2; gpu++) {
        OK(cudaSetDevice(gpu));
        OK(cudaGetDeviceProperties(&properties[gpu], gpu));
        cells[gpu] = new_cell(gpu);
        cudaPointerAttributes where;
        OK(cudaPointerGetAttributes(&where, cells[gpu]));
        EXPECT(where.device == gpu);
        count<<<1, 1>>>();
        set<<<1, 1>>>(pinned, 10 + gpu);
        OK(cudaMemcpyFromSymbol(&value, own, sizeof value));
        EXPECT(value == 6 && common == 101 + gpu && *pinned == 10 + gpu);
    }
    EXPECT(memcmp(&properties[0].uuid, &properties[1].uuid, sizeof(cudaUUID_t)));
    EXPECT(properties[0].pciBusID != properties[1].pciBusID);
    set<<<1, 1>>>(cells[1], 20);
    OK(cudaMemcpy(cells[0], cells[1], sizeof(int), cudaMemcpyDefault));
    EXPECT(value_at(cells[0]) == 20);

    int can_access;
    OK(cudaDeviceCanAccessPeer(&can_access, 1, 0));
    GIVES(cudaErrorPeerAccessNotEnabled, cudaDeviceDisablePeerAccess(0));
    if (can_access) {
        OK(cudaDeviceEnablePeerAccess(0, 0));
        GIVES(cudaErrorPeerAccessAlreadyEnabled, cudaDeviceEnablePeerAccess(0, 0));
        set<<<1, 1>>>(cells[0], 30);
        EXPECT(value_at(cells[0]) == 30);
        OK(cudaDeviceDisablePeerAccess(0));
        cudaMemPool_t pool;
        cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, 1}, cudaMemAccessFlagsProtReadWrite};
        int* pooled;
        OK(cudaDeviceGetMemPool(&pool, 0));
        OK(cudaMemPoolSetAccess(pool, &access, 1));
        OK(cudaMallocFromPoolAsync(&pooled, sizeof(int), pool, 0));
        set<<<1, 1>>>(pooled, 35);
        EXPECT(value_at(pooled) == 35);
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        cudaPointerAttributes where;
        OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
        OK(cudaMallocFromPoolAsync(&pooled, sizeof(int), pool, cudaStreamPerThread));
        set<<<1, 1, 0, cudaStreamPerThread>>>(pooled, 36);
        OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
        OK(cudaGraphInstantiate(&executable, graph));
        OK(cudaGraphLaunch(executable, 0));
        OK(cudaPointerGetAttributes(&where, pooled));
        EXPECT(value_at(pooled) == 36 && where.device == 0);
        if (!strstr(properties[0].name, "cpu")) return;  // Vulkan checks no access
        set<<<1, 1>>>(cells[0], 40);
        GIVES(cudaErrorIllegalAddress, cudaDeviceSynchronize());
        OK(cudaSetDevice(0));
        EXPECT(value_at(cells[0]) == 30);
    }
}

CUdeviceptr virtual_memory() {
    CUcontext lower, upper;  // the thread is left with a destroyed context, which virtual memory does not need
    OK(cuInit(0));
    OK(cuCtxCreate(&lower, nullptr, 0, 0));
    OK(cuCtxCreate(&upper, nullptr, 0, 0));
    OK(cuCtxDestroy(lower));
    OK(cuCtxDestroy(upper));
    CUmemAllocationProp kind = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR};
    kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    size_t unit;
    OK(cuMemGetAllocationGranularity(&unit, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    CUmemGenericAllocationHandle memory, imported;
    CUdeviceptr start;
    int file;
    INVALID(cuMemCreate(&memory, unit + 1, &kind, 0));
    OK(cuMemCreate(&memory, unit, &kind, 0));
    OK(cuMemExportToShareableHandle(&file, memory, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
    OK(cuMemImportFromShareableHandle(&imported, (void*)(long)file, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    OK(cuMemAddressReserve(&start, 2 * unit, 0, 0, 0));
    OK(cuMemMap(start, unit, 0, memory, 0));
    INVALID(cuMemMap(start, unit, 0, imported, 0));
    OK(cuMemMap(start + unit, unit, 0, imported, 0));
    OK(cuMemRelease(memory));
    OK(cuMemRelease(imported));
    OK(cudaSetDevice(0));
    INVALID(cuMemsetD8(start, 0, 4));
    CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    OK(cuMemSetAccess(start, 2 * unit, &access, 1));
    OK(cuMemsetD32(start, 3, unit / 2));
    set<<<1, 1>>>((int*)start, 4);
    EXPECT(value_at((int*)(start + unit)) == 4 && value_at((int*)(start + 4)) == 3);
    INVALID(cuMemAddressFree(start, 2 * unit));
    INVALID(cuMemUnmap(start, unit / 2));
    OK(cuMemUnmap(start + unit, unit));
    return start;
}

void read_only_mapping() {
    CUdeviceptr start = virtual_memory();
    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE}, CU_MEM_ACCESS_FLAGS_PROT_READ};
    OK(cuMemSetAccess(start, 2 * MEGABYTE, &access, 1));
    set<<<1, 1>>>((int*)start, 5);
    GIVES(cudaErrorIllegalAddress, cudaDeviceSynchronize());
}

struct Shared {
    cudaIpcMemHandle_t handle;
    cudaMemPoolPtrExportData from_pool, from_other_pool;
    int pool_file;
};

void importer() {
    Shared shared;
    int *cell, *pooled;
    cudaMemPool_t pool;
    EXPECT(read(0, &shared, sizeof shared) == sizeof shared);
    OK(cudaSetDevice(1));
    OK(cudaIpcOpenMemHandle((void**)&cell, shared.handle, cudaIpcMemLazyEnablePeerAccess));
    OK(cudaMemPoolImportFromShareableHandle(&pool, (void*)(long)shared.pool_file, cudaMemHandleTypePosixFileDescriptor, 0));
    INVALID(cudaMemPoolImportPointer((void**)&pooled, pool, &shared.from_other_pool));
    OK(cudaMemPoolImportPointer((void**)&pooled, pool, &shared.from_pool));
    cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, 1}, cudaMemAccessFlagsProtReadWrite};
    OK(cudaMemPoolSetAccess(pool, &access, 1));
    copy_cell<<<1, 1>>>(pooled, cell);
    set<<<1, 1>>>(cell, 12);
    OK(cudaFreeAsync(pooled, 0));
    OK(cudaIpcCloseMemHandle(cell));
    INVALID(cudaIpcCloseMemHandle(cell));
}

void exporter(const char* program) {
    Shared shared;
    int *cell = new_cell(11), *pooled, file;
    cudaMemPool_t pool;
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypePosixFileDescriptor};
    properties.location.type = cudaMemLocationTypeDevice;
    OK(cudaMemPoolCreate(&pool, &properties));
    OK(cudaMallocFromPoolAsync(&pooled, sizeof(int), pool, 0));
    OK(cudaMemPoolExportPointer(&shared.from_other_pool, pooled));
    OK(cudaMemPoolCreate(&pool, &properties));
    OK(cudaMallocFromPoolAsync(&pooled, sizeof(int), pool, 0));
    OK(cudaMemPoolExportToShareableHandle(&file, pool, cudaMemHandleTypePosixFileDescriptor, 0));
    shared.pool_file = dup(file);  // a copy is inherited
    OK(cudaMemPoolExportPointer(&shared.from_pool, pooled));
    OK(cudaIpcGetMemHandle(&shared.handle, cell));
    void* itself;
    GIVES(cudaErrorDeviceUninitialized, cudaIpcOpenMemHandle(&itself, shared.handle, cudaIpcMemLazyEnablePeerAccess));
    FILE* child = popen((std::string("exec '") + program + "' importer").c_str(), "w");
    fwrite(&shared, sizeof shared, 1, child);
    EXPECT(pclose(child) == 0);
    EXPECT(value_at(pooled) == 11 && value_at(cell) == 12);
}

void bus_ids(const char* visible) {
    setenv("CUDA_VISIBLE_DEVICES", visible, 1);
    int gpus = -1;
    cudaError_t status = cudaGetDeviceCount(&gpus);
    EXPECT(gpus >= 0 && status == (gpus ? cudaSuccess : cudaErrorNoDevice));
    for (int gpu = 0; gpu < gpus; gpu++) {
        char text[16];
        int found;
        OK(cudaDeviceGetPCIBusId(text, sizeof text, gpu));
        OK(cudaDeviceGetByPCIBusId(&found, text));
        EXPECT(found == gpu);
        puts(text);
    }
}

int main(int, char** arguments) {
    std::string part = arguments[1];
    if (part == "contexts") contexts();
    else if (part == "copies") copies();
    else if (part == "pools") pools();
    else if (part == "two_gpus") two_gpus();
    else if (part == "virtual_memory") virtual_memory();
    else if (part == "read_only_mapping") read_only_mapping();
    else if (part == "exporter") exporter(arguments[0]);
    else if (part == "importer") importer();
    else if (part == "bus_ids") bus_ids(arguments[2]);
    else return 2;
}
