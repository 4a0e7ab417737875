// A call that reports success has done its job, and one that cannot do it says so. The expected values are those that
// CUDA's headers document. The program prints each check that fails.
#include <cuda.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>
#include <thread>
#include <vector>

#define EXPECT(condition) ((condition) || printf("line %d: %s\n", __LINE__, #condition))
#define GIVES(status, call) gives(status, call, __LINE__)
#define OK(call) GIVES(cudaSuccess, call)
#define INVALID(call) GIVES(cudaErrorInvalidValue, call)
#define REFUSED(call) GIVES(cudaErrorNotSupported, call)

void gives(int expected, int status, int line) {
    if (status != expected) printf("line %d: status %d, not %d\n", line, status, expected);
    cudaGetLastError();
}

__device__ int plain_variable[4];
__managed__ int managed_variable;

__global__ void set(int* cell, int value) { *cell = value; }
__global__ void double_first(int* pair) { pair[1] = 2 * pair[0]; }
__global__ void fail() { __trap(); }
__global__ void use_shared(int* out, int last) {
    extern __shared__ int cells[];
    cells[last] = last;
    __syncthreads();
    *out = cells[last];
}
__global__ void sample_flat(cudaTextureObject_t texture, float x, float* out) { *out = tex2D<float>(texture, x, .5f); }
__global__ void sample_level_zero(cudaTextureObject_t texture, float* out) { *out = tex2DLod<float>(texture, 0, 0, 0); }
__global__ void sample_integer(cudaTextureObject_t texture, float x, int* out) { *out = tex2D<int>(texture, x, .5f); }
__global__ void fetch(cudaTextureObject_t texture, int x, int* out) { *out = tex1Dfetch<int>(texture, x); }
__global__ void sample_cube(cudaTextureObject_t texture, float* out) { *out = texCubemap<float>(texture, 1, 0, 1); }

int* cell;  // in device memory

template <class T = int>
T read(const void* address = cell) {
    T value;
    OK(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDefault));
    return value;
}

template <class T>
T pointer_attribute(CUpointer_attribute which, const void* pointer) {
    T value;
    memset(&value, 0xAB, sizeof value);
    OK(cuPointerGetAttribute(&value, which, (CUdeviceptr)pointer));
    return value;
}

size_t free_memory() {
    size_t available, total;
    OK(cuMemGetInfo(&available, &total));
    return available;
}

CUfunction function_of(const void* kernel) {
    CUfunction function;
    OK(cudaGetFuncBySymbol(&function, kernel));
    return function;
}

void devices() {
    int value;
    INVALID(cuInit(1));
    INVALID(cudaGetDeviceCount(nullptr));
    INVALID(cudaGetDeviceProperties(nullptr, 0));
    OK(cudaDeviceGetByPCIBusId(&value, "00:00.0"));
    GIVES(cudaErrorInvalidDevice, cudaDeviceGetByPCIBusId(&value, "0000:3B:00.0"));
    INVALID(cudaDeviceGetByPCIBusId(&value, "first"));
    cudaDeviceProp properties;
    OK(cudaGetDeviceProperties(&properties, 0));
    OK(cudaDeviceGetAttribute(&value, cudaDevAttrMaxTexture2DLayeredLayers, 0));
    EXPECT(value > 0 && value == properties.maxTexture2DLayered[2]);
    const char* text = "stale";
    INVALID(cuGetErrorName((CUresult)12345, &text));
    EXPECT(!text);
}

void contexts() {
    unsigned flags;
    INVALID(cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield));
    OK(cudaInitDevice(0, cudaDeviceScheduleYield, cudaInitDeviceFlagsAreValid));
    OK(cudaGetDeviceFlags(&flags));
    EXPECT(flags == (cudaDeviceScheduleYield | cudaDeviceMapHost));
    INVALID(cudaDeviceSetCacheConfig((cudaFuncCache)9));
    GIVES(CUDA_ERROR_INVALID_DEVICE, cuDevicePrimaryCtxSetFlags(1, 0));
    GIVES(CUDA_ERROR_INVALID_CONTEXT, cuDevicePrimaryCtxRelease(0));

    CUcontext primary, own, found;
    OK(cuCtxGetCurrent(&primary));
    REFUSED(cuCtxCreate(&own, nullptr, CU_CTX_COREDUMP_ENABLE, 0));
    CUexecAffinityParam affinity = {};
    CUctxCreateParams parameters = {&affinity, 1};
    REFUSED(cuCtxCreate(&own, &parameters, 0, 0));

    size_t before = free_memory();
    CUdeviceptr memory;
    CUstream stream;
    OK(cuCtxCreate(&own, nullptr, 0, 0));
    OK(cuMemAlloc(&memory, 1 << 20));
    OK(cuStreamCreate(&stream, 0));
    OK(cudaSetDevice(0));
    OK(cuCtxGetCurrent(&found));
    EXPECT(found == primary);
    OK(cuStreamGetCtx(stream, &found));
    EXPECT(found == own && pointer_attribute<CUcontext>(CU_POINTER_ATTRIBUTE_CONTEXT, (void*)memory) == own);
    OK(cuCtxDestroy(own));
    EXPECT(free_memory() == before);

    // The runtime holds the primary context, so the driver's last release must leave its memory.
    OK(cuDevicePrimaryCtxRetain(&found, 0));
    OK(cuDevicePrimaryCtxRelease(0));
    OK(cudaMemset(cell, 0, 4));
}

void allocation() {
    char *host, *managed;
    unsigned flags;
    size_t pitch;
    CUdeviceptr memory;
    INVALID(cudaMalloc((void**)nullptr, 4));
    INVALID(cudaHostAlloc(&host, 4, 0x80));
    INVALID(cudaMallocManaged(&managed, 4, cudaMemAttachSingle));
    INVALID(cuMemAllocManaged(&memory, 0, CU_MEM_ATTACH_GLOBAL));
    INVALID(cuMemAllocPitch(&memory, &pitch, 16, 16, 3));
    INVALID(cudaHostGetFlags(&flags, cell));
    INVALID(cudaHostGetDevicePointer(&host, cell, 0));
    INVALID(cuPointerGetAttribute(&host, CU_POINTER_ATTRIBUTE_HOST_POINTER, (CUdeviceptr)cell));

    std::set<unsigned long long> ids;
    for (int i = 0; i < 20; i++) {
        OK(cuMemAlloc(&memory, 4));
        ids.insert(pointer_attribute<unsigned long long>(CU_POINTER_ATTRIBUTE_BUFFER_ID, (void*)memory));
        OK(cuMemFree(memory));
    }
    EXPECT(ids.size() == 20);

    void* variable;
    OK(cudaGetSymbolAddress(&variable, plain_variable));
    EXPECT(pointer_attribute<size_t>(CU_POINTER_ATTRIBUTE_RANGE_SIZE, variable) == sizeof plain_variable);
    EXPECT(pointer_attribute<unsigned>(CU_POINTER_ATTRIBUTE_IS_MANAGED, variable) == 0);
    EXPECT(pointer_attribute<unsigned>(CU_POINTER_ATTRIBUTE_IS_MANAGED, &managed_variable) == 1);
}

void registered_memory() {
    int *pages = (int*)aligned_alloc(4096, 3 * 4096), *middle = pages + 1024, *alias;
    REFUSED(cudaHostRegister(middle, 4096, cudaHostRegisterIoMemory));
    INVALID(cudaHostRegister(middle, 4096, 0x100));
    OK(cudaHostRegister(middle, 4096, cudaHostRegisterMapped));
    GIVES(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(pages, 3 * 4096, 0));
    INVALID(cudaHostGetDevicePointer(&alias, middle, 1));
    OK(cudaHostGetDevicePointer(&alias, middle, 0));
    INVALID(cudaFree(alias));
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, alias + 1));
    EXPECT(attributes.type == cudaMemoryTypeHost && attributes.hostPointer == middle + 1);

    // Within one graph, host functions and kernels see each other's writes.
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    OK(cudaLaunchHostFunc(cudaStreamPerThread, [](void* data) { ((int*)data)[0] = 4; }, middle));
    double_first<<<1, 1, 0, cudaStreamPerThread>>>(alias);
    OK(cudaLaunchHostFunc(cudaStreamPerThread, [](void* data) { ((int*)data)[2] = ((int*)data)[1] + 1; }, middle));
    OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    OK(cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphLaunch(executable, 0));
    OK(cudaDeviceSynchronize());
    EXPECT(middle[1] == 8 && middle[2] == 9);
    OK(cudaHostUnregister(middle));
}

void advice() {
    char* managed;
    const size_t page = 65536;  // a whole number of the host's pages
    OK(cudaMallocManaged(&managed, 2 * page));
    cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0}, host = {cudaMemLocationTypeHost};
    auto ask = [&](cudaMemRangeAttribute which, size_t size) {
        int value = 99;
        OK(cudaMemRangeGetAttribute(&value, sizeof value, which, managed, size));
        return value;
    };
    OK(cudaMemAdvise(managed, page, cudaMemAdviseSetReadMostly, {}));
    EXPECT(ask(cudaMemRangeAttributeReadMostly, page) == 1 && ask(cudaMemRangeAttributeReadMostly, 2 * page) == 0);
    OK(cudaMemAdvise(managed, 2 * page, cudaMemAdviseSetPreferredLocation, host));
    EXPECT(ask(cudaMemRangeAttributePreferredLocation, page) == cudaCpuDeviceId);
    EXPECT(ask(cudaMemRangeAttributeLastPrefetchLocation, page) == cudaInvalidDeviceId);
    OK(cudaMemPrefetchAsync(managed, page, gpu, 0));
    EXPECT(ask(cudaMemRangeAttributeLastPrefetchLocationType, page) == cudaMemLocationTypeDevice);
    int accessors[2];
    OK(cudaMemAdvise(managed, page, cudaMemAdviseSetAccessedBy, gpu));
    OK(cudaMemRangeGetAttribute(accessors, sizeof accessors, cudaMemRangeAttributeAccessedBy, managed, page));
    EXPECT(accessors[0] == 0 && accessors[1] == cudaInvalidDeviceId);

    INVALID(cudaMemAdvise(cell, 4, cudaMemAdviseSetReadMostly, gpu));
    INVALID(cudaMemAdvise(managed, page, (cudaMemoryAdvise)77, gpu));
    INVALID(cudaMemPrefetchAsync(managed, 3 * page, gpu, 0));
    INVALID(cudaMemPrefetchAsync(managed, page, gpu, 1));
    GIVES(cudaErrorInvalidDevice, cudaMemPrefetchAsync(managed, page, {cudaMemLocationTypeDevice, 1}, 0));
    INVALID(cudaStreamAttachMemAsync(0, managed, 0, cudaMemAttachSingle));
    INVALID(cudaStreamAttachMemAsync(0, managed, page, cudaMemAttachGlobal));
    OK(cudaStreamAttachMemAsync(cudaStreamPerThread, managed, 0, cudaMemAttachSingle));
}

void pools() {
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
    properties.maxSize = 1 << 20;
    cudaMemPool_t pool, found, default_pool;
    OK(cudaMemPoolCreate(&pool, &properties));
    auto bytes = [&](cudaMemPoolAttr which) {
        unsigned long long value = 99;
        OK(cudaMemPoolGetAttribute(pool, which, &value));
        return value;
    };
    int reuses = 0;
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolReuseAllowOpportunistic, &reuses));
    EXPECT(reuses == 1);

    void *first, *second;
    OK(cudaDeviceSetMemPool(0, pool));
    OK(cudaMallocAsync(&first, 3000, 0));
    EXPECT(pointer_attribute<cudaMemPool_t>(CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, first) == pool);
    GIVES(cudaErrorMemoryAllocation, cudaMallocFromPoolAsync(&second, 64 << 20, pool, 0));
    EXPECT(bytes(cudaMemPoolAttrUsedMemCurrent) == 3000);
    OK(cudaFreeAsync(first, 0));
    EXPECT(bytes(cudaMemPoolAttrUsedMemCurrent) == 0 && bytes(cudaMemPoolAttrUsedMemHigh) == 3000);
    unsigned long long zero = 0, one = 1;
    INVALID(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &one));
    INVALID(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &zero));
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &zero));
    EXPECT(bytes(cudaMemPoolAttrUsedMemHigh) == 0);

    OK(cudaMemPoolDestroy(pool));
    OK(cudaDeviceGetMemPool(&found, 0));
    OK(cudaDeviceGetDefaultMemPool(&default_pool, 0));
    EXPECT(found == default_pool);
    INVALID(cudaMallocFromPoolAsync(&second, 4, pool, 0));
    properties.handleTypes = cudaMemHandleTypeFabric;
    REFUSED(cudaMemPoolCreate(&pool, &properties));
}

void copies_and_fills() {
    char host[256] = {}, *rows;
    size_t pitch;
    OK(cudaMallocPitch(&rows, &pitch, 16, 64));
    GIVES(cudaErrorInvalidPitchValue, cudaMemcpy2D(rows, pitch, host, 4, 8, 1, cudaMemcpyHostToDevice));
    GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpyToSymbol(plain_variable, host, 4, 0, cudaMemcpyDeviceToHost));
    GIVES(cudaErrorInvalidDevice, cudaMemcpyPeer(rows, 1, cell, 0, 4));
    INVALID(cudaMemset2D(rows, 4, 0, 8, 2));
    INVALID(cuMemsetD32((CUdeviceptr)rows + 2, 0, 1));
    INVALID(cuMemsetD2D16((CUdeviceptr)rows, 7, 0, 1, 2));
    OK(cuMemsetD16((CUdeviceptr)cell, 0xABCD, 2));
    EXPECT(read<unsigned>() == 0xABCDABCD);

    // A copy may not run off the end of an array's row into the next.
    cudaArray_t words, bytes;
    cudaChannelFormatDesc word = cudaCreateChannelDesc<int>(), byte = cudaCreateChannelDesc<char>();
    OK(cudaMallocArray(&words, &word, 4, 4));
    OK(cudaMallocArray(&bytes, &byte, 16, 4));
    INVALID(cudaMemcpy2DToArray(words, 8, 0, host, 16, 16, 2, cudaMemcpyHostToDevice));
    cudaMemcpy3DParms plan = {};
    plan.srcArray = words;
    plan.dstArray = bytes;
    plan.extent = make_cudaExtent(1, 1, 1);
    plan.kind = cudaMemcpyDefault;
    INVALID(cudaMemcpy3D(&plan));
    plan.dstArray = nullptr;
    plan.srcPtr = plan.dstPtr = make_cudaPitchedPtr(host, 16, 16, 2);
    INVALID(cudaMemcpy3D(&plan));
    plan.srcArray = nullptr;
    plan.extent = make_cudaExtent(16, 3, 2);  // the slices would overlap
    INVALID(cudaMemcpy3D(&plan));

    CUDA_MEMCPY3D described = {};
    described.srcHost = described.dstHost = host;
    described.WidthInBytes = described.Height = described.Depth = 1;
    INVALID(cuMemcpy3D(&described));
    described.srcMemoryType = described.dstMemoryType = CU_MEMORYTYPE_HOST;
    OK(cuMemcpy3D(&described));
    described.srcLOD = 1;
    INVALID(cuMemcpy3D(&described));
    described.srcLOD = 0;
    described.Height = 2;
    INVALID(cuMemcpy3D(&described));  // the driver has no status for a bad pitch

    // Threads that fill different columns leave each other's alone.
    auto fill_column = [&](int column) {
        for (int value = 1; value <= 30; value++) {
            OK(cudaMemset2D(rows + column, pitch, value, 1, 64));
            EXPECT(read<char>(rows + 9 * pitch + column) == value);
        }
    };
    std::thread other(fill_column, 1);
    fill_column(0);
    other.join();
}

void arrays() {
    cudaArray_t array;
    cudaChannelFormatDesc real = cudaCreateChannelDesc<float>();
    cudaChannelFormatDesc gapped = {8, 0, 8, 0, cudaChannelFormatKindUnsigned};
    cudaChannelFormatDesc narrow = {8, 0, 0, 0, cudaChannelFormatKindFloat};
    GIVES(cudaErrorInvalidChannelDescriptor, cudaMallocArray(&array, &gapped, 4, 4));
    GIVES(cudaErrorInvalidChannelDescriptor, cudaMallocArray(&array, &narrow, 4, 4));
    REFUSED(cudaMallocArray(&array, &real, 4, 4, cudaArraySparse));
    INVALID(cudaMallocArray(&array, &real, 4, 4, 0x8000));
    INVALID(cudaMallocArray(&array, &real, 1 << 18, 1));
    INVALID(cudaMalloc3DArray(&array, &real, make_cudaExtent(4, 0, 4)));
    INVALID(cudaMalloc3DArray(&array, &real, make_cudaExtent(4, 2, 6), cudaArrayCubemap));
    INVALID(cudaMalloc3DArray(&array, &real, make_cudaExtent(4, 4, 12), cudaArrayCubemap));
    INVALID(cudaMalloc3DArray(&array, &real, make_cudaExtent(4, 4, 4), cudaArrayTextureGather));
    OK(cudaMalloc3DArray(&array, &real, make_cudaExtent(4, 4, 12), cudaArrayCubemap | cudaArrayLayered));
}

void textures() {
    cudaTextureObject_t texture;
    cudaArray_t array;
    cudaChannelFormatDesc real = cudaCreateChannelDesc<float>(), integer = cudaCreateChannelDesc<int>();

    // A border keeps an integer's bits, even those of a signalling NaN.
    const int border = -5000000;
    OK(cudaMallocArray(&array, &integer, 2, 1));
    cudaResourceDesc resource = {cudaResourceTypeArray, {array}};
    cudaTextureDesc sampling = {{cudaAddressModeBorder, cudaAddressModeBorder}};
    memcpy(sampling.borderColor, &border, sizeof border);
    sampling.maxAnisotropy = 4;
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    sample_integer<<<1, 1>>>(texture, -3, cell);
    EXPECT(read() == border);
    cudaTextureDesc sampling_back;
    cudaResourceDesc resource_back;
    OK(cudaGetTextureObjectTextureDesc(&sampling_back, texture));
    OK(cudaGetTextureObjectResourceDesc(&resource_back, texture));
    EXPECT(!memcmp(&sampling, &sampling_back, sizeof sampling) && resource_back.res.array.array == array);
    INVALID(cudaDestroyTextureObject((cudaTextureObject_t)cell));
    sampling.seamlessCubemap = 1;
    INVALID(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    sampling.seamlessCubemap = 0;
    sampling.sRGB = 1;
    REFUSED(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    sampling.sRGB = 0;
    sampling.filterMode = cudaFilterModeLinear;
    GIVES(cudaErrorInvalidFilterSetting, cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));

    // A buffer has no filter and no border.
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {cell, integer, 4};
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    OK(cudaGetTextureObjectResourceDesc(&resource_back, texture));
    EXPECT(resource_back.res.linear.devPtr == cell && resource_back.res.linear.desc.f == integer.f);
    fetch<<<1, 1>>>(texture, 7, cell);
    EXPECT(read() == 0);
    resource.res.linear.devPtr = cell + 1;
    INVALID(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {cell, real, 1, 1, 4};
    INVALID(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));

    // The clamps of the mipmap level apply to a lookup that names no level, and never lead before the first.
    cudaMipmappedArray_t mipmap;
    OK(cudaMallocMipmappedArray(&mipmap, &real, make_cudaExtent(4, 1, 0), 3));
    for (int level = 0; level < 3; level++) {
        std::vector<float> texels(4 >> level, 10 + level);
        OK(cudaGetMipmappedArrayLevel(&array, mipmap, level));
        OK(cudaMemcpy2DToArray(array, 0, 0, texels.data(), 16, 16 >> level, 1, cudaMemcpyHostToDevice));
    }
    resource = {cudaResourceTypeMipmappedArray};
    resource.res.mipmap.mipmap = mipmap;
    sampling = {};
    INVALID(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    sampling.normalizedCoords = 1;
    sampling.mipmapLevelBias = -2;
    sampling.maxMipmapLevelClamp = 2;
    sampling.mipmapFilterMode = cudaFilterModeLinear;
    for (float lowest : {1.f, .25f, -2.f}) {
        sampling.minMipmapLevelClamp = lowest;
        OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
        sample_flat<<<1, 1>>>(texture, .5f, (float*)cell);
        EXPECT(read<float>() == 10 + fmaxf(lowest, 0));
        sample_level_zero<<<1, 1>>>(texture, (float*)cell);
        EXPECT(read<float>() == 10 + fmaxf(lowest, 0));
    }

    // Each face of the cube holds its own number, and the lookup is on the edge between faces 0 and 4.
    float faces[6] = {0, 1, 2, 3, 4, 5};
    cudaMemcpy3DParms plan = {};
    plan.extent = make_cudaExtent(1, 1, 6);
    plan.srcPtr = make_cudaPitchedPtr(faces, 4, 1, 1);
    plan.kind = cudaMemcpyHostToDevice;
    OK(cudaMalloc3DArray(&plan.dstArray, &real, plan.extent, cudaArrayCubemap));
    OK(cudaMemcpy3D(&plan));
    resource = {cudaResourceTypeArray, {plan.dstArray}};
    sampling = {};
    sampling.filterMode = cudaFilterModeLinear;
    for (int seamless : {0, 1}) {
        sampling.seamlessCubemap = seamless;
        OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
        sample_cube<<<1, 1>>>(texture, (float*)cell);
        EXPECT(read<float>() == (seamless ? 2 : 4));
    }
}

const int large_shared = 80000;

size_t shared_for_block(int threads) { return threads * 100; }

void function_attributes() {
    CUfunction function = function_of((void*)use_shared);
    auto launch_large = [] {
        use_shared<<<1, 1, large_shared>>>(cell, large_shared / 4 - 1);
        return cudaGetLastError();
    };
    int grid, block;
    OK(cuOccupancyMaxPotentialBlockSize(&grid, &block, function, shared_for_block, 0, 0));
    int most_blocks;
    OK(cudaDeviceGetAttribute(&most_blocks, cudaDevAttrMaxBlocksPerMultiprocessor, 0));
    // One block has room for 480 threads within 48 KB. Five blocks of 320 make the best use of a multiprocessor's 164 KB.
    EXPECT(block == (most_blocks == 1 ? 480 : 320));
    INVALID(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&grid, use_shared, 0, 0));
    INVALID(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&grid, use_shared, 32, 0, 8));

    // The shared memory mode overrides the size. Older headers lack its names.
    auto mode = (CUfunction_attribute)17;
    const int by_size = 0, portable = 1, oversized = 3;
    INVALID(launch_large());
    OK(cuFuncSetAttribute(function, mode, oversized));
    OK(launch_large());
    EXPECT(read() == large_shared / 4 - 1);
    OK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, large_shared));
    OK(cudaFuncSetAttribute(use_shared, (cudaFuncAttribute)16, portable));  // the runtime's number for it
    INVALID(launch_large());
    OK(cuFuncSetAttribute(function, mode, by_size));
    OK(launch_large());
    OK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100));

    INVALID(cuFuncSetAttribute(function, mode, 9));
    INVALID(cuFuncSetAttribute(function, (CUfunction_attribute)99, 0));
    INVALID(cudaFuncSetAttribute(use_shared, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
    INVALID(cudaFuncSetCacheConfig(use_shared, (cudaFuncCache)9));
    REFUSED(cudaFuncSetAttribute(use_shared, cudaFuncAttributeRequiredClusterWidth, 2));
    OK(cudaFuncSetAttribute(use_shared, cudaFuncAttributePreferredSharedMemoryCarveout, 50));
    cudaFuncAttributes attributes;
    memset(&attributes, 0xAB, sizeof attributes);
    OK(cudaFuncGetAttributes(&attributes, use_shared));
    EXPECT(attributes.preferredShmemCarveout == 50 && attributes.requiredClusterWidth == 0);
    GIVES(cudaErrorInvalidDeviceFunction, cudaFuncGetAttributes(&attributes, (void*)shared_for_block));
}

void launch_attributes() {
    cudaLaunchAttribute attribute = {};
    cudaLaunchConfig_t configuration = {1, 1, large_shared, 0, &attribute, 1};
    INVALID(cudaLaunchKernelEx(&configuration, use_shared, cell, 5));
    const int allow_non_portable = 2;
    attribute.id = (cudaLaunchAttributeID)18;  // the shared memory mode
    memcpy(&attribute.val, &allow_non_portable, sizeof(int));
    OK(cudaLaunchKernelEx(&configuration, use_shared, cell, 5));
    EXPECT(read() == 5);

    configuration.dynamicSmemBytes = 0;
    attribute = {(cudaLaunchAttributeID)99};
    INVALID(cudaLaunchKernelEx(&configuration, set, cell, 1));
    attribute = {cudaLaunchAttributeAccessPolicyWindow};
    attribute.val.accessPolicyWindow.hitRatio = 2;
    INVALID(cudaLaunchKernelEx(&configuration, set, cell, 1));
    attribute = {cudaLaunchAttributeDeviceUpdatableKernelNode};
    attribute.val.deviceUpdatableKernelNode.deviceUpdatable = 1;
    REFUSED(cudaLaunchKernelEx(&configuration, set, cell, 1));
    EXPECT(read() == 5);

    // The launch records its event: waiting for the event draws a second stream into the capture.
    cudaStream_t waiter;
    cudaGraph_t graph;
    cudaStreamCaptureStatus status;
    OK(cudaStreamCreate(&waiter));
    attribute = {cudaLaunchAttributeLaunchCompletionEvent};
    OK(cudaEventCreateWithFlags(&attribute.val.launchCompletionEvent.event, cudaEventDisableTiming));
    configuration.stream = cudaStreamPerThread;
    OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    OK(cudaLaunchKernelEx(&configuration, set, cell, 1));
    OK(cudaStreamWaitEvent(waiter, attribute.val.launchCompletionEvent.event));
    OK(cudaStreamIsCapturing(waiter, &status));
    EXPECT(status == cudaStreamCaptureStatusActive);
    OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));

    int value = 1;
    void *arguments[] = {&cell, &value}, *extra[] = {CU_LAUNCH_PARAM_END};
    INVALID(cuLaunchKernel(function_of((void*)set), 1, 1, 1, 1, 1, 1, 0, 0, arguments, extra));
}

void loading() {
    const char* code = ".version 7.0\n.target sm_75\n.address_size 64\n.visible .global .u32 v;\n.entry k() { ret; }";
    CUmodule module;
    CUfunction function;
    auto load_with = [&](CUjit_option option, size_t value) {
        return cuModuleLoadDataEx(&module, code, 1, &option, (void**)&value);
    };
    INVALID(load_with((CUjit_option)999, 0));
    INVALID(load_with(CU_JIT_OPTIMIZATION_LEVEL, 5));
    REFUSED(load_with(CU_JIT_GLOBAL_SYMBOL_COUNT, 1));
    OK(load_with(CU_JIT_MAX_THREADS_PER_BLOCK, 64));
    OK(cuModuleGetFunction(&function, module, "k"));
    OK(cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, 0, nullptr, nullptr));
    INVALID(cuLaunchKernel(function, 1, 1, 1, 65, 1, 1, 0, 0, nullptr, nullptr));
    int value;
    OK(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_PTX_VERSION, function));
    EXPECT(value == 75);

    char log[200];
    CUjit_option options[] = {CU_JIT_WALL_TIME, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void* values[] = {nullptr, log, (void*)sizeof log};
    GIVES(CUDA_ERROR_INVALID_PTX, cuModuleLoadDataEx(&module, "no code", 3, options, values));
    EXPECT(*(float*)values > 0 && log[0] && (size_t)values[2] == strlen(log));

    CUlibrary library;
    CUkernel kernel;
    CUdeviceptr address;
    CUlibraryOption unknown = (CUlibraryOption)9;
    INVALID(cuLibraryLoadData(&library, code, nullptr, nullptr, 0, &unknown, values, 1));
    OK(cuLibraryLoadData(&library, code, nullptr, nullptr, 0, nullptr, nullptr, 0));
    GIVES(CUDA_ERROR_NOT_FOUND, cuLibraryGetManaged(&address, nullptr, library, "v"));
    OK(cuLibraryGetModule(&module, library));
    GIVES(CUDA_ERROR_NOT_PERMITTED, cuModuleUnload(module));
    OK(cuLibraryGetKernel(&kernel, library, "k"));
    OK(cuKernelGetFunction(&function, kernel));
    OK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100));
    OK(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 200, kernel, 0));
    OK(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function));
    EXPECT(value == 100);
    OK(cuLibraryUnload(library));

    CUlinkState link;
    OK(cuLinkCreate(0, nullptr, nullptr, &link));
    INVALID(cuLinkAddData(link, (CUjitInputType)9, (void*)code, strlen(code), "k", 0, nullptr, nullptr));
    REFUSED(cuLinkAddData(link, CU_JIT_INPUT_NVVM, (void*)code, strlen(code), "k", 0, nullptr, nullptr));
    OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, (void*)code, strlen(code), nullptr, 0, nullptr, nullptr));
}

void streams_and_events() {
    cudaStream_t stream;
    cudaEvent_t event;
    INVALID(cudaStreamCreateWithFlags(&stream, 2));
    INVALID(cudaEventCreateWithFlags(&event, 8));
    INVALID(cudaEventCreateWithFlags(&event, cudaEventInterprocess));
    INVALID(cudaStreamAddCallback(0, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 1));
    OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    GIVES(cudaErrorIllegalState, cudaEventRecordWithFlags(event, 0, cudaEventRecordExternal));
    INVALID(cudaStreamWaitEvent(0, event, 2));
    OK(cudaEventRecord(event));
    float time;
    GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&time, event, event));

    std::set<unsigned long long> ids;
    auto note_id = [&](cudaStream_t stream) {
        unsigned long long id;
        OK(cudaStreamGetId(stream, &id));
        ids.insert(id);
    };
    for (int i = 0; i < 20; i++) {
        OK(cudaStreamCreate(&stream));
        note_id(stream);
        OK(cudaStreamDestroy(stream));
    }
    note_id(cudaStreamPerThread);
    std::thread(note_id, cudaStreamPerThread).join();
    EXPECT(ids.size() == 22);
}

void captures() {
    cudaStream_t stream, side;
    cudaEvent_t event;
    cudaGraph_t graph;
    void* memory;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamCreate(&side));
    OK(cudaEventCreate(&event));
    INVALID(cudaStreamBeginCapture(stream, (cudaStreamCaptureMode)7));
    auto spoils = [&](cudaError_t status, auto call) {
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        OK(cudaEventRecord(event, stream));
        GIVES(status, call());
        graph = (cudaGraph_t)1;
        GIVES(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));
        EXPECT(!graph);
    };
    spoils(cudaErrorStreamCaptureUnsupported, [&] { return cudaMalloc(&memory, 4); });
    spoils(cudaErrorStreamCaptureUnsupported, [&] { return cudaDeviceSynchronize(); });
    spoils(cudaErrorStreamCaptureImplicit, [&] { return cudaMemsetAsync(cell, 0, 4, cudaStreamLegacy); });
    spoils(cudaErrorCapturedEvent, [&] { return cudaEventQuery(event); });

    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    std::thread([&] {
        OK(cudaMalloc(&memory, 4));
        GIVES(cudaErrorStreamCaptureWrongThread, cudaStreamEndCapture(stream, &graph));
    }).join();
    OK(cudaEventRecord(event, stream));
    OK(cudaStreamWaitEvent(side, event));
    set<<<1, 1, 0, side>>>(cell, 1);
    GIVES(cudaErrorStreamCaptureUnjoined, cudaStreamEndCapture(stream, &graph));

    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    OK(cudaMalloc(&memory, 4));
    OK(cudaStreamWaitEvent(stream, event, cudaEventWaitExternal));
    cudaStreamCaptureStatus status;
    const cudaGraphNode_t* tail;
    const cudaGraphEdgeData* edges;
    size_t count;
    cudaGraphNodeType type;
    OK(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &tail, &edges, &count));
    OK(cudaGraphNodeGetType(tail[0], &type));
    EXPECT(count == 1 && type == cudaGraphNodeTypeWaitEvent && edges[0].type == cudaGraphDependencyTypeDefault);
    OK(cudaStreamEndCapture(stream, &graph));
}

// In a function's per-thread form, stream 0 is the thread's own default stream.
void per_thread_forms() {
    CUresult (*fill)(CUdeviceptr, unsigned, size_t, CUstream);
    INVALID(cuGetProcAddress("cuMemsetD32Async", (void**)&fill, 12000, 8, nullptr));
    INVALID(cuGetProcAddress("cuMemsetD32Async", (void**)&fill, 99000, 0, nullptr));
    OK(cuGetProcAddress("cuMemsetD32Async", (void**)&fill, 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, nullptr));
    cudaGraph_t graph;
    size_t nodes;
    OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    OK(fill((CUdeviceptr)cell, 0, 1, 0));
    OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    OK(cudaGraphGetNodes(graph, nullptr, &nodes));
    EXPECT(nodes == 1);
}

void graphs() {
    int value = 1;
    void* arguments[] = {&cell, &value};
    cudaKernelNodeParams launch = {(void*)set, 1, 1, 0, arguments};
    cudaMemsetParams fill = {cell, 0, 0, 3, 1, 1};
    cudaGraph_t first, second;
    cudaGraphNode_t kernel, other_kernel, node;
    cudaGraphExec_t executable;
    INVALID(cudaGraphCreate(&first, 1));
    OK(cudaGraphCreate(&first, 0));
    OK(cudaGraphCreate(&second, 0));
    INVALID(cudaGraphAddMemsetNode(&node, first, nullptr, 0, &fill));
    fill.elementSize = 4;
    OK(cudaGraphAddKernelNode(&kernel, first, nullptr, 0, &launch));
    INVALID(cudaGraphMemsetNodeSetParams(kernel, &fill));
    INVALID(cudaGraphAddEmptyNode(&node, second, &kernel, 1));
    INVALID(cudaGraphAddDependencies(first, &kernel, &kernel, nullptr, 1));
    INVALID(cudaGraphInstantiate(&executable, first, 0x100));
    INVALID(cudaGraphInstantiate(&executable, first, cudaGraphInstantiateFlagDeviceLaunch | cudaGraphInstantiateFlagAutoFreeOnLaunch));
    OK(cudaGraphInstantiate(&executable, first, cudaGraphInstantiateFlagUseNodePriority));
    unsigned long long flags;
    OK(cudaGraphExecGetFlags(executable, &flags));
    EXPECT(flags == cudaGraphInstantiateFlagUseNodePriority);

    // After an update the executable's nodes still go by those of the first graph.
    cudaGraphExecUpdateResultInfo report;
    value = 2;
    OK(cudaGraphAddKernelNode(&other_kernel, second, nullptr, 0, &launch));
    OK(cudaGraphExecUpdate(executable, second, &report));
    OK(cudaGraphLaunch(executable, 0));
    EXPECT(read() == 2 && report.result == cudaGraphExecUpdateSuccess);
    value = 3;
    OK(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
    OK(cudaGraphAddEmptyNode(&node, second, &other_kernel, 1));
    GIVES(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, second, &report));
    EXPECT(report.result == cudaGraphExecUpdateErrorTopologyChanged);
    OK(cudaGraphCreate(&second, 0));
    OK(cudaGraphAddMemsetNode(&node, second, nullptr, 0, &fill));
    GIVES(cudaErrorGraphExecUpdateFailure, cudaGraphExecUpdate(executable, second, &report));
    EXPECT(report.result == cudaGraphExecUpdateErrorNodeTypeChanged && report.errorNode == node);
    OK(cudaGraphLaunch(executable, 0));
    EXPECT(read() == 3);
}

void graph_memory() {
    size_t before = free_memory();
    int *owned, *unrelated;
    cudaGraph_t graph, clone;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&owned, 4, cudaStreamPerThread));
    INVALID(cudaFreeAsync(cell, cudaStreamPerThread));
    set<<<1, 1, 0, cudaStreamPerThread>>>(owned, 6);
    OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    REFUSED(cudaGraphClone(&clone, graph));
    OK(cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphLaunch(executable, 0));
    INVALID(cudaGraphLaunch(executable, 0));  // the last launch's memory is still in use
    OK(cudaFree(owned));
    OK(cudaMalloc(&unrelated, 4));
    OK(cudaMemset(unrelated, 0, 4));
    OK(cudaGraphLaunch(executable, 0));
    EXPECT(read(unrelated) == 0);
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
    OK(cudaGraphLaunch(executable, 0));
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
    EXPECT(read(owned) == 6);
    OK(cudaFree(owned));
    OK(cudaFree(unrelated));
    EXPECT(free_memory() == before);
}

// This ends with a reset, so it comes last.
void failure_and_reset() {
    int* pooled;
    OK(cudaMallocAsync(&pooled, 4, 0));
    set<<<1, 1>>>(pooled, 7);

    bool was_called = false;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    fail<<<1, 1, 0, cudaStreamPerThread>>>();
    OK(cudaLaunchHostFunc(cudaStreamPerThread, [](void* flag) { *(bool*)flag = true; }, &was_called));
    OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    OK(cudaGraphInstantiate(&executable, graph, 0));
    cudaGraphLaunch(executable, 0);
    GIVES(cudaErrorLaunchFailure, cudaDeviceSynchronize());
    EXPECT(!was_called);

    OK(cudaDeviceReset());
    EXPECT(read(pooled) == 7);
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, use_shared));
    EXPECT(attributes.maxDynamicSharedSizeBytes == 48 << 10);

    // With the runtime gone, the driver's last release resets the primary context.
    CUcontext primary;
    CUdeviceptr memory;
    OK(cudaDeviceReset());
    size_t before = free_memory();
    OK(cuDevicePrimaryCtxRetain(&primary, 0));
    OK(cuMemAlloc(&memory, 1 << 20));
    EXPECT(cuDevicePrimaryCtxRelease(0) == CUDA_SUCCESS && free_memory() == before);
}

// Makes one launch that is refused, by the route with this number, and ignores the status.
void launch_badly(int route) {
    int value = 1;
    void* arguments[] = {&cell, &value};
    CUfunction function = function_of((void*)set);
    cudaLaunchConfig_t runtime_configuration = {1, 2048};
    CUlaunchConfig driver_configuration = {0, 1, 1, 1, 1, 1};
    cudaKernelNodeParams node_parameters = {(void*)set, 1, 2048, 0, arguments};
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphCreate(&graph, 0);
    switch (route) {
        case 0: set<<<1, 1, 1 << 20>>>(cell, 1); break;
        case 1: cudaLaunchKernelEx(&runtime_configuration, set, cell, 1); break;
        case 2: cudaLaunchCooperativeKernel((void*)set, 1 << 20, 1, arguments); break;
        case 3: cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, (CUstream)&value, arguments, nullptr); break;
        case 4: cuLaunchKernelEx(&driver_configuration, function, arguments, nullptr); break;
        case 5: cuLaunchCooperativeKernel(function, 1 << 20, 1, 1, 1, 1, 1, 0, 0, arguments); break;
        case 6: cudaGraphAddKernelNode(&node, graph, nullptr, 0, &node_parameters); break;
        case 7: cudaGraphLaunch(nullptr, 0); break;
    }
}

int main(int count, char**) {
    OK(cudaMalloc(&cell, 64));
    if (count > 1) {
        for (int route = 0; route < 8; route++) launch_badly(route);
        return 0;
    }
    for (auto check : {devices, contexts, allocation, registered_memory, advice, pools, copies_and_fills, arrays, textures,
                       function_attributes, launch_attributes, loading, streams_and_events, captures, graphs, graph_memory,
                       per_thread_forms, failure_and_reset})
        check();
    puts("done");
}
