"""CUDA's documented interface. Generated from NVIDIA's headers by scripts/generate_cuda_abi.py."""

from ctypes import Structure, Union, c_char, c_float, c_int, c_int64, c_uint, c_uint8, c_uint16, c_uint64


class CUDA_ARRAY3D_DESCRIPTOR(Structure):
    _fields_ = [
        ("Width", c_uint64),
        ("Height", c_uint64),
        ("Depth", c_uint64),
        ("Format", c_int),
        ("NumChannels", c_uint),
        ("Flags", c_uint),
    ]


class CUDA_ARRAY_DESCRIPTOR(Structure):
    _fields_ = [("Width", c_uint64), ("Height", c_uint64), ("Format", c_int), ("NumChannels", c_uint)]


class CUDA_KERNEL_NODE_PARAMS(Structure):
    _fields_ = [
        ("func", c_uint64),
        ("gridDimX", c_uint),
        ("gridDimY", c_uint),
        ("gridDimZ", c_uint),
        ("blockDimX", c_uint),
        ("blockDimY", c_uint),
        ("blockDimZ", c_uint),
        ("sharedMemBytes", c_uint),
        ("kernelParams", c_uint64),
        ("extra", c_uint64),
        ("kern", c_uint64),
        ("ctx", c_uint64),
    ]


class CUDA_MEMCPY2D(Structure):
    _fields_ = [
        ("srcXInBytes", c_uint64),
        ("srcY", c_uint64),
        ("srcMemoryType", c_int),
        ("srcHost", c_uint64),
        ("srcDevice", c_uint64),
        ("srcArray", c_uint64),
        ("srcPitch", c_uint64),
        ("dstXInBytes", c_uint64),
        ("dstY", c_uint64),
        ("dstMemoryType", c_int),
        ("dstHost", c_uint64),
        ("dstDevice", c_uint64),
        ("dstArray", c_uint64),
        ("dstPitch", c_uint64),
        ("WidthInBytes", c_uint64),
        ("Height", c_uint64),
    ]


class CUDA_MEMCPY3D(Structure):
    _fields_ = [
        ("srcXInBytes", c_uint64),
        ("srcY", c_uint64),
        ("srcZ", c_uint64),
        ("srcLOD", c_uint64),
        ("srcMemoryType", c_int),
        ("srcHost", c_uint64),
        ("srcDevice", c_uint64),
        ("srcArray", c_uint64),
        ("reserved0", c_uint64),
        ("srcPitch", c_uint64),
        ("srcHeight", c_uint64),
        ("dstXInBytes", c_uint64),
        ("dstY", c_uint64),
        ("dstZ", c_uint64),
        ("dstLOD", c_uint64),
        ("dstMemoryType", c_int),
        ("dstHost", c_uint64),
        ("dstDevice", c_uint64),
        ("dstArray", c_uint64),
        ("reserved1", c_uint64),
        ("dstPitch", c_uint64),
        ("dstHeight", c_uint64),
        ("WidthInBytes", c_uint64),
        ("Height", c_uint64),
        ("Depth", c_uint64),
    ]


class CUDA_RESOURCE_DESC_res_array(Structure):
    _fields_ = [("hArray", c_uint64)]


class CUDA_RESOURCE_DESC_res_mipmap(Structure):
    _fields_ = [("hMipmappedArray", c_uint64)]


class CUDA_RESOURCE_DESC_res_linear(Structure):
    _fields_ = [("devPtr", c_uint64), ("format", c_int), ("numChannels", c_uint), ("sizeInBytes", c_uint64)]


class CUDA_RESOURCE_DESC_res_pitch2D(Structure):
    _fields_ = [
        ("devPtr", c_uint64),
        ("format", c_int),
        ("numChannels", c_uint),
        ("width", c_uint64),
        ("height", c_uint64),
        ("pitchInBytes", c_uint64),
    ]


class CUDA_RESOURCE_DESC_res_reserved(Structure):
    _fields_ = [("reserved", c_int * 32)]


class CUDA_RESOURCE_DESC_res(Union):
    _fields_ = [
        ("array", CUDA_RESOURCE_DESC_res_array),
        ("mipmap", CUDA_RESOURCE_DESC_res_mipmap),
        ("linear", CUDA_RESOURCE_DESC_res_linear),
        ("pitch2D", CUDA_RESOURCE_DESC_res_pitch2D),
        ("reserved", CUDA_RESOURCE_DESC_res_reserved),
    ]


class CUDA_RESOURCE_DESC(Structure):
    _fields_ = [("resType", c_int), ("res", CUDA_RESOURCE_DESC_res), ("flags", c_uint)]


class CUDA_TEXTURE_DESC(Structure):
    _fields_ = [
        ("addressMode", c_int * 3),
        ("filterMode", c_int),
        ("flags", c_uint),
        ("maxAnisotropy", c_uint),
        ("mipmapFilterMode", c_int),
        ("mipmapLevelBias", c_float),
        ("minMipmapLevelClamp", c_float),
        ("maxMipmapLevelClamp", c_float),
        ("borderColor", c_float * 4),
        ("reserved", c_int * 12),
    ]


class CUdevice_attribute:
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y = 3
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z = 4
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8
    CU_DEVICE_ATTRIBUTE_SHARED_MEMORY_PER_BLOCK = 8
    CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY = 9
    CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10
    CU_DEVICE_ATTRIBUTE_MAX_PITCH = 11
    CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK = 12
    CU_DEVICE_ATTRIBUTE_REGISTERS_PER_BLOCK = 12
    CU_DEVICE_ATTRIBUTE_CLOCK_RATE = 13
    CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT = 14
    CU_DEVICE_ATTRIBUTE_GPU_OVERLAP = 15
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16
    CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT = 17
    CU_DEVICE_ATTRIBUTE_INTEGRATED = 18
    CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY = 19
    CU_DEVICE_ATTRIBUTE_COMPUTE_MODE = 20
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH = 21
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH = 22
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT = 23
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH = 24
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT = 25
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH = 26
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH = 27
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT = 28
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS = 29
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_ARRAY_WIDTH = 27
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_ARRAY_HEIGHT = 28
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_ARRAY_NUMSLICES = 29
    CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT = 30
    CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS = 31
    CU_DEVICE_ATTRIBUTE_ECC_ENABLED = 32
    CU_DEVICE_ATTRIBUTE_PCI_BUS_ID = 33
    CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID = 34
    CU_DEVICE_ATTRIBUTE_TCC_DRIVER = 35
    CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE = 36
    CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH = 37
    CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE = 38
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39
    CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT = 40
    CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING = 41
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH = 42
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS = 43
    CU_DEVICE_ATTRIBUTE_CAN_TEX2D_GATHER = 44
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_WIDTH = 45
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_HEIGHT = 46
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE = 47
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE = 48
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE = 49
    CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID = 50
    CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT = 51
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH = 52
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH = 53
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS = 54
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH = 55
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH = 56
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT = 57
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH = 58
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT = 59
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH = 60
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH = 61
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_LAYERS = 62
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH = 63
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT = 64
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS = 65
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_WIDTH = 66
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH = 67
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS = 68
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH = 69
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH = 70
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT = 71
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH = 72
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH = 73
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT = 74
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH = 77
    CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED = 78
    CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED = 79
    CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED = 80
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81
    CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR = 82
    CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY = 83
    CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD = 84
    CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD_GROUP_ID = 85
    CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED = 86
    CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO = 87
    CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS = 88
    CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS = 89
    CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED = 90
    CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM = 91
    CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_MEM_OPS_V1 = 92
    CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS_V1 = 93
    CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR_V1 = 94
    CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH = 95
    CU_DEVICE_ATTRIBUTE_COOPERATIVE_MULTI_DEVICE_LAUNCH = 96
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97
    CU_DEVICE_ATTRIBUTE_CAN_FLUSH_REMOTE_WRITES = 98
    CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED = 99
    CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES = 100
    CU_DEVICE_ATTRIBUTE_DIRECT_MANAGED_MEM_ACCESS_FROM_HOST = 101
    CU_DEVICE_ATTRIBUTE_VIRTUAL_ADDRESS_MANAGEMENT_SUPPORTED = 102
    CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED = 102
    CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED = 103
    CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_WIN32_HANDLE_SUPPORTED = 104
    CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_WIN32_KMT_HANDLE_SUPPORTED = 105
    CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR = 106
    CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED = 107
    CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE = 108
    CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE = 109
    CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED = 110
    CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK = 111
    CU_DEVICE_ATTRIBUTE_SPARSE_CUDA_ARRAY_SUPPORTED = 112
    CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED = 113
    CU_DEVICE_ATTRIBUTE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED = 114
    CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115
    CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED = 116
    CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS = 117
    CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING = 118
    CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES = 119
    CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH = 120
    CU_DEVICE_ATTRIBUTE_DEFERRED_MAPPING_CUDA_ARRAY_SUPPORTED = 121
    CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS = 122
    CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR = 123
    CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED = 124
    CU_DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED = 125
    CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT = 126
    CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED = 127
    CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_FABRIC_SUPPORTED = 128
    CU_DEVICE_ATTRIBUTE_UNIFIED_FUNCTION_POINTERS = 129
    CU_DEVICE_ATTRIBUTE_NUMA_CONFIG = 130
    CU_DEVICE_ATTRIBUTE_NUMA_ID = 131
    CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED = 132
    CU_DEVICE_ATTRIBUTE_MPS_ENABLED = 133
    CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID = 134
    CU_DEVICE_ATTRIBUTE_D3D12_CIG_SUPPORTED = 135
    CU_DEVICE_ATTRIBUTE_MEM_DECOMPRESS_ALGORITHM_MASK = 136
    CU_DEVICE_ATTRIBUTE_MEM_DECOMPRESS_MAXIMUM_LENGTH = 137
    CU_DEVICE_ATTRIBUTE_VULKAN_CIG_SUPPORTED = 138
    CU_DEVICE_ATTRIBUTE_GPU_PCI_DEVICE_ID = 139
    CU_DEVICE_ATTRIBUTE_GPU_PCI_SUBSYSTEM_ID = 140
    CU_DEVICE_ATTRIBUTE_HOST_NUMA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED = 141
    CU_DEVICE_ATTRIBUTE_HOST_NUMA_MEMORY_POOLS_SUPPORTED = 142
    CU_DEVICE_ATTRIBUTE_HOST_NUMA_MULTINODE_IPC_SUPPORTED = 143
    CU_DEVICE_ATTRIBUTE_HOST_MEMORY_POOLS_SUPPORTED = 144
    CU_DEVICE_ATTRIBUTE_HOST_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED = 145
    CU_DEVICE_ATTRIBUTE_HOST_ALLOC_DMA_BUF_SUPPORTED = 146
    CU_DEVICE_ATTRIBUTE_ONLY_PARTIAL_HOST_NATIVE_ATOMIC_SUPPORTED = 147
    CU_DEVICE_ATTRIBUTE_ATOMIC_REDUCTION_SUPPORTED = 148
    CU_DEVICE_ATTRIBUTE_LOCALITY_DOMAIN_COUNT = 149
    CU_DEVICE_ATTRIBUTE_MAX_OVERSIZED_SHARED_MEMORY_PER_BLOCK = 150
    CU_DEVICE_ATTRIBUTE_D3D12_CIG_STREAMS_SUPPORTED = 151
    CU_DEVICE_ATTRIBUTE_DMA_BUF_MMAP_SUPPORTED = 152
    CU_DEVICE_ATTRIBUTE_LOGICAL_ENDPOINT_UNICAST_SUPPORTED = 153
    CU_DEVICE_ATTRIBUTE_LOGICAL_ENDPOINT_MULTICAST_SUPPORTED = 154
    CU_DEVICE_ATTRIBUTE_LOGICAL_ENDPOINT_COUNTED_OPS_SUPPORTED = 155
    CU_DEVICE_ATTRIBUTE_LOGICAL_ENDPOINT_UNICAST_ACCESS_ON_OWNER_DEVICE_SUPPORTED = 156
    CU_DEVICE_ATTRIBUTE_LOCALITY_DOMAIN_MULTIPROCESSOR_COUNT = 157
    CU_DEVICE_ATTRIBUTE_LOGICAL_ENDPOINT_SUPPORTED_HANDLE_TYPES = 158
    CU_DEVICE_ATTRIBUTE_VULKAN_CIG_STREAMS_SUPPORTED = 159
    CU_DEVICE_ATTRIBUTE_TENSOR_MAP_LARGE_TENSOR_MIN_SIZE = 160
    CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_LOCALIZED_MEMORY_SUPPORTED = 161
    CU_DEVICE_ATTRIBUTE_MAX = 162


class CUfunction_attribute:
    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0
    CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1
    CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES = 2
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3
    CU_FUNC_ATTRIBUTE_NUM_REGS = 4
    CU_FUNC_ATTRIBUTE_PTX_VERSION = 5
    CU_FUNC_ATTRIBUTE_BINARY_VERSION = 6
    CU_FUNC_ATTRIBUTE_CACHE_MODE_CA = 7
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
    CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 9
    CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET = 10
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH = 11
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT = 12
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH = 13
    CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED = 14
    CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE = 15
    CU_FUNC_ATTRIBUTE_DEVICE_NODE_UPDATE_SUPPORTED = 16
    CU_FUNC_ATTRIBUTE_SHARED_MEMORY_MODE = 17
    CU_FUNC_ATTRIBUTE_MAX = 18


class CUaccessPolicyWindow_v1(Structure):
    _fields_ = [
        ("base_ptr", c_uint64),
        ("num_bytes", c_uint64),
        ("hitRatio", c_float),
        ("hitProp", c_int),
        ("missProp", c_int),
    ]


class CUlaunchAttributeValue_clusterDim(Structure):
    _fields_ = [("x", c_uint), ("y", c_uint), ("z", c_uint)]


class CUlaunchAttributeValue_programmaticEvent(Structure):
    _fields_ = [("event", c_uint64), ("flags", c_int), ("triggerAtBlockStart", c_int)]


class CUlaunchAttributeValue_launchCompletionEvent(Structure):
    _fields_ = [("event", c_uint64), ("flags", c_int)]


class CUlaunchMemSyncDomainMap(Structure):
    _fields_ = [("default_", c_uint8), ("remote", c_uint8)]


class CUlaunchAttributeValue_preferredClusterDim(Structure):
    _fields_ = [("x", c_uint), ("y", c_uint), ("z", c_uint)]


class CUlaunchAttributeValue_deviceUpdatableKernelNode(Structure):
    _fields_ = [("deviceUpdatable", c_int), ("devNode", c_uint64)]


class CUlaunchAttributeValue(Union):
    _fields_ = [
        ("pad", c_char * 64),
        ("accessPolicyWindow", CUaccessPolicyWindow_v1),
        ("cooperative", c_int),
        ("syncPolicy", c_int),
        ("clusterDim", CUlaunchAttributeValue_clusterDim),
        ("clusterSchedulingPolicyPreference", c_int),
        ("programmaticStreamSerializationAllowed", c_int),
        ("programmaticEvent", CUlaunchAttributeValue_programmaticEvent),
        ("launchCompletionEvent", CUlaunchAttributeValue_launchCompletionEvent),
        ("priority", c_int),
        ("memSyncDomainMap", CUlaunchMemSyncDomainMap),
        ("memSyncDomain", c_int),
        ("preferredClusterDim", CUlaunchAttributeValue_preferredClusterDim),
        ("deviceUpdatableKernelNode", CUlaunchAttributeValue_deviceUpdatableKernelNode),
        ("sharedMemCarveout", c_uint),
        ("nvlinkUtilCentricScheduling", c_uint),
        ("portableClusterSizeMode", c_int),
        ("sharedMemoryMode", c_int),
    ]


class CUlaunchAttribute(Structure):
    _fields_ = [("id", c_int), ("pad", c_char * 0), ("value", CUlaunchAttributeValue)]


class CUlaunchConfig(Structure):
    _fields_ = [
        ("gridDimX", c_uint),
        ("gridDimY", c_uint),
        ("gridDimZ", c_uint),
        ("blockDimX", c_uint),
        ("blockDimY", c_uint),
        ("blockDimZ", c_uint),
        ("sharedMemBytes", c_uint),
        ("hStream", c_uint64),
        ("attrs", c_uint64),
        ("numAttrs", c_uint),
    ]


class CUmemLocation_v1_unnamed1_localized(Structure):
    _fields_ = [("deviceId", c_uint8), ("localityDomainId", c_uint8)]


class CUmemLocation_v1_unnamed1(Union):
    _fields_ = [("id", c_int), ("localized", CUmemLocation_v1_unnamed1_localized)]


class CUmemLocation_v1(Structure):
    _fields_ = [("type", c_int), ("unnamed1", CUmemLocation_v1_unnamed1)]


class CUmemPoolProps(Structure):
    _fields_ = [
        ("allocType", c_int),
        ("handleTypes", c_int),
        ("location", CUmemLocation_v1),
        ("win32SecurityAttributes", c_uint64),
        ("maxSize", c_uint64),
        ("usage", c_uint16),
        ("gpuDirectRDMACapable", c_uint8),
        ("reserved", c_uint8 * 53),
    ]


class CUpointer_attribute:
    CU_POINTER_ATTRIBUTE_CONTEXT = 1
    CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2
    CU_POINTER_ATTRIBUTE_DEVICE_POINTER = 3
    CU_POINTER_ATTRIBUTE_HOST_POINTER = 4
    CU_POINTER_ATTRIBUTE_P2P_TOKENS = 5
    CU_POINTER_ATTRIBUTE_SYNC_MEMOPS = 6
    CU_POINTER_ATTRIBUTE_BUFFER_ID = 7
    CU_POINTER_ATTRIBUTE_IS_MANAGED = 8
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9
    CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE = 10
    CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11
    CU_POINTER_ATTRIBUTE_RANGE_SIZE = 12
    CU_POINTER_ATTRIBUTE_MAPPED = 13
    CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES = 14
    CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE = 15
    CU_POINTER_ATTRIBUTE_ACCESS_FLAGS = 16
    CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE = 17
    CU_POINTER_ATTRIBUTE_MAPPING_SIZE = 18
    CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR = 19
    CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID = 20
    CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE = 21
    CU_POINTER_ATTRIBUTE_LOCALITY_DOMAIN_ORDINAL = 22


class CUresult:
    CUDA_SUCCESS = 0
    CUDA_ERROR_INVALID_VALUE = 1
    CUDA_ERROR_OUT_OF_MEMORY = 2
    CUDA_ERROR_NOT_INITIALIZED = 3
    CUDA_ERROR_DEINITIALIZED = 4
    CUDA_ERROR_PROFILER_DISABLED = 5
    CUDA_ERROR_PROFILER_NOT_INITIALIZED = 6
    CUDA_ERROR_PROFILER_ALREADY_STARTED = 7
    CUDA_ERROR_PROFILER_ALREADY_STOPPED = 8
    CUDA_ERROR_STUB_LIBRARY = 34
    CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER = 36
    CUDA_ERROR_DEVICE_UNAVAILABLE = 46
    CUDA_ERROR_MULTICAST_RESOURCE_FULL = 47
    CUDA_ERROR_NO_DEVICE = 100
    CUDA_ERROR_INVALID_DEVICE = 101
    CUDA_ERROR_DEVICE_NOT_LICENSED = 102
    CUDA_ERROR_INVALID_IMAGE = 200
    CUDA_ERROR_INVALID_CONTEXT = 201
    CUDA_ERROR_CONTEXT_ALREADY_CURRENT = 202
    CUDA_ERROR_MAP_FAILED = 205
    CUDA_ERROR_UNMAP_FAILED = 206
    CUDA_ERROR_ARRAY_IS_MAPPED = 207
    CUDA_ERROR_ALREADY_MAPPED = 208
    CUDA_ERROR_NO_BINARY_FOR_GPU = 209
    CUDA_ERROR_ALREADY_ACQUIRED = 210
    CUDA_ERROR_NOT_MAPPED = 211
    CUDA_ERROR_NOT_MAPPED_AS_ARRAY = 212
    CUDA_ERROR_NOT_MAPPED_AS_POINTER = 213
    CUDA_ERROR_ECC_UNCORRECTABLE = 214
    CUDA_ERROR_UNSUPPORTED_LIMIT = 215
    CUDA_ERROR_CONTEXT_ALREADY_IN_USE = 216
    CUDA_ERROR_PEER_ACCESS_UNSUPPORTED = 217
    CUDA_ERROR_INVALID_PTX = 218
    CUDA_ERROR_INVALID_GRAPHICS_CONTEXT = 219
    CUDA_ERROR_NVLINK_UNCORRECTABLE = 220
    CUDA_ERROR_JIT_COMPILER_NOT_FOUND = 221
    CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222
    CUDA_ERROR_JIT_COMPILATION_DISABLED = 223
    CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY = 224
    CUDA_ERROR_UNSUPPORTED_DEVSIDE_SYNC = 225
    CUDA_ERROR_CONTAINED = 226
    CUDA_ERROR_INSUFFICIENT_LOADER_VERSION = 227
    CUDA_ERROR_INVALID_SOURCE = 300
    CUDA_ERROR_FILE_NOT_FOUND = 301
    CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND = 302
    CUDA_ERROR_SHARED_OBJECT_INIT_FAILED = 303
    CUDA_ERROR_OPERATING_SYSTEM = 304
    CUDA_ERROR_INVALID_HANDLE = 400
    CUDA_ERROR_ILLEGAL_STATE = 401
    CUDA_ERROR_LOSSY_QUERY = 402
    CUDA_ERROR_NOT_FOUND = 500
    CUDA_ERROR_NOT_READY = 600
    CUDA_ERROR_ILLEGAL_ADDRESS = 700
    CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES = 701
    CUDA_ERROR_LAUNCH_TIMEOUT = 702
    CUDA_ERROR_LAUNCH_INCOMPATIBLE_TEXTURING = 703
    CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED = 704
    CUDA_ERROR_PEER_ACCESS_NOT_ENABLED = 705
    CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE = 708
    CUDA_ERROR_CONTEXT_IS_DESTROYED = 709
    CUDA_ERROR_ASSERT = 710
    CUDA_ERROR_TOO_MANY_PEERS = 711
    CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED = 712
    CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED = 713
    CUDA_ERROR_HARDWARE_STACK_ERROR = 714
    CUDA_ERROR_ILLEGAL_INSTRUCTION = 715
    CUDA_ERROR_MISALIGNED_ADDRESS = 716
    CUDA_ERROR_INVALID_ADDRESS_SPACE = 717
    CUDA_ERROR_INVALID_PC = 718
    CUDA_ERROR_LAUNCH_FAILED = 719
    CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE = 720
    CUDA_ERROR_TENSOR_MEMORY_LEAK = 721
    CUDA_ERROR_NOT_PERMITTED = 800
    CUDA_ERROR_NOT_SUPPORTED = 801
    CUDA_ERROR_SYSTEM_NOT_READY = 802
    CUDA_ERROR_SYSTEM_DRIVER_MISMATCH = 803
    CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE = 804
    CUDA_ERROR_MPS_CONNECTION_FAILED = 805
    CUDA_ERROR_MPS_RPC_FAILURE = 806
    CUDA_ERROR_MPS_SERVER_NOT_READY = 807
    CUDA_ERROR_MPS_MAX_CLIENTS_REACHED = 808
    CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED = 809
    CUDA_ERROR_MPS_CLIENT_TERMINATED = 810
    CUDA_ERROR_CDP_NOT_SUPPORTED = 811
    CUDA_ERROR_CDP_VERSION_MISMATCH = 812
    CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED = 900
    CUDA_ERROR_STREAM_CAPTURE_INVALIDATED = 901
    CUDA_ERROR_STREAM_CAPTURE_MERGE = 902
    CUDA_ERROR_STREAM_CAPTURE_UNMATCHED = 903
    CUDA_ERROR_STREAM_CAPTURE_UNJOINED = 904
    CUDA_ERROR_STREAM_CAPTURE_ISOLATION = 905
    CUDA_ERROR_STREAM_CAPTURE_IMPLICIT = 906
    CUDA_ERROR_CAPTURED_EVENT = 907
    CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD = 908
    CUDA_ERROR_TIMEOUT = 909
    CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE = 910
    CUDA_ERROR_EXTERNAL_DEVICE = 911
    CUDA_ERROR_INVALID_CLUSTER_SIZE = 912
    CUDA_ERROR_FUNCTION_NOT_LOADED = 913
    CUDA_ERROR_INVALID_RESOURCE_TYPE = 914
    CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION = 915
    CUDA_ERROR_KEY_ROTATION = 916
    CUDA_ERROR_STREAM_DETACHED = 917
    CUDA_ERROR_GRAPH_RECAPTURE_FAILURE = 918
    CUDA_ERROR_FABRIC_NOT_READY = 919
    CUDA_ERROR_UNKNOWN = 999


class cudaChannelFormatDesc(Structure):
    _fields_ = [("x", c_int), ("y", c_int), ("z", c_int), ("w", c_int), ("f", c_int)]


class cudaUUID_t(Structure):
    _fields_ = [("bytes", c_char * 16)]


class cudaDeviceProp(Structure):
    _fields_ = [
        ("name", c_char * 256),
        ("uuid", cudaUUID_t),
        ("luid", c_char * 8),
        ("luidDeviceNodeMask", c_uint),
        ("totalGlobalMem", c_uint64),
        ("sharedMemPerBlock", c_uint64),
        ("regsPerBlock", c_int),
        ("warpSize", c_int),
        ("memPitch", c_uint64),
        ("maxThreadsPerBlock", c_int),
        ("maxThreadsDim", c_int * 3),
        ("maxGridSize", c_int * 3),
        ("totalConstMem", c_uint64),
        ("major", c_int),
        ("minor", c_int),
        ("textureAlignment", c_uint64),
        ("texturePitchAlignment", c_uint64),
        ("multiProcessorCount", c_int),
        ("integrated", c_int),
        ("canMapHostMemory", c_int),
        ("maxTexture1D", c_int),
        ("maxTexture1DMipmap", c_int),
        ("maxTexture2D", c_int * 2),
        ("maxTexture2DMipmap", c_int * 2),
        ("maxTexture2DLinear", c_int * 3),
        ("maxTexture2DGather", c_int * 2),
        ("maxTexture3D", c_int * 3),
        ("maxTexture3DAlt", c_int * 3),
        ("maxTextureCubemap", c_int),
        ("maxTexture1DLayered", c_int * 2),
        ("maxTexture2DLayered", c_int * 3),
        ("maxTextureCubemapLayered", c_int * 2),
        ("maxSurface1D", c_int),
        ("maxSurface2D", c_int * 2),
        ("maxSurface3D", c_int * 3),
        ("maxSurface1DLayered", c_int * 2),
        ("maxSurface2DLayered", c_int * 3),
        ("maxSurfaceCubemap", c_int),
        ("maxSurfaceCubemapLayered", c_int * 2),
        ("surfaceAlignment", c_uint64),
        ("concurrentKernels", c_int),
        ("ECCEnabled", c_int),
        ("pciBusID", c_int),
        ("pciDeviceID", c_int),
        ("pciDomainID", c_int),
        ("tccDriver", c_int),
        ("asyncEngineCount", c_int),
        ("unifiedAddressing", c_int),
        ("memoryBusWidth", c_int),
        ("l2CacheSize", c_int),
        ("persistingL2CacheMaxSize", c_int),
        ("maxThreadsPerMultiProcessor", c_int),
        ("streamPrioritiesSupported", c_int),
        ("globalL1CacheSupported", c_int),
        ("localL1CacheSupported", c_int),
        ("sharedMemPerMultiprocessor", c_uint64),
        ("regsPerMultiprocessor", c_int),
        ("managedMemory", c_int),
        ("isMultiGpuBoard", c_int),
        ("multiGpuBoardGroupID", c_int),
        ("hostNativeAtomicSupported", c_int),
        ("pageableMemoryAccess", c_int),
        ("concurrentManagedAccess", c_int),
        ("computePreemptionSupported", c_int),
        ("canUseHostPointerForRegisteredMem", c_int),
        ("cooperativeLaunch", c_int),
        ("sharedMemPerBlockOptin", c_uint64),
        ("pageableMemoryAccessUsesHostPageTables", c_int),
        ("directManagedMemAccessFromHost", c_int),
        ("maxBlocksPerMultiProcessor", c_int),
        ("accessPolicyMaxWindowSize", c_int),
        ("reservedSharedMemPerBlock", c_uint64),
        ("hostRegisterSupported", c_int),
        ("sparseCudaArraySupported", c_int),
        ("hostRegisterReadOnlySupported", c_int),
        ("timelineSemaphoreInteropSupported", c_int),
        ("memoryPoolsSupported", c_int),
        ("gpuDirectRDMASupported", c_int),
        ("gpuDirectRDMAFlushWritesOptions", c_uint),
        ("gpuDirectRDMAWritesOrdering", c_int),
        ("memoryPoolSupportedHandleTypes", c_uint),
        ("deferredMappingCudaArraySupported", c_int),
        ("ipcEventSupported", c_int),
        ("clusterLaunch", c_int),
        ("unifiedFunctionPointers", c_int),
        ("deviceNumaConfig", c_int),
        ("deviceNumaId", c_int),
        ("mpsEnabled", c_int),
        ("hostNumaId", c_int),
        ("gpuPciDeviceID", c_uint),
        ("gpuPciSubsystemID", c_uint),
        ("hostNumaMultinodeIpcSupported", c_int),
        ("reserved", c_int * 56),
    ]


class cudaError:
    cudaSuccess = 0
    cudaErrorInvalidValue = 1
    cudaErrorMemoryAllocation = 2
    cudaErrorInitializationError = 3
    cudaErrorCudartUnloading = 4
    cudaErrorProfilerDisabled = 5
    cudaErrorProfilerNotInitialized = 6
    cudaErrorProfilerAlreadyStarted = 7
    cudaErrorProfilerAlreadyStopped = 8
    cudaErrorInvalidConfiguration = 9
    cudaErrorVersionTranslation = 10
    cudaErrorInvalidPitchValue = 12
    cudaErrorInvalidSymbol = 13
    cudaErrorInvalidHostPointer = 16
    cudaErrorInvalidDevicePointer = 17
    cudaErrorInvalidTexture = 18
    cudaErrorInvalidTextureBinding = 19
    cudaErrorInvalidChannelDescriptor = 20
    cudaErrorInvalidMemcpyDirection = 21
    cudaErrorAddressOfConstant = 22
    cudaErrorTextureFetchFailed = 23
    cudaErrorTextureNotBound = 24
    cudaErrorSynchronizationError = 25
    cudaErrorInvalidFilterSetting = 26
    cudaErrorInvalidNormSetting = 27
    cudaErrorMixedDeviceExecution = 28
    cudaErrorNotYetImplemented = 31
    cudaErrorMemoryValueTooLarge = 32
    cudaErrorStubLibrary = 34
    cudaErrorInsufficientDriver = 35
    cudaErrorCallRequiresNewerDriver = 36
    cudaErrorInvalidSurface = 37
    cudaErrorDuplicateVariableName = 43
    cudaErrorDuplicateTextureName = 44
    cudaErrorDuplicateSurfaceName = 45
    cudaErrorDevicesUnavailable = 46
    cudaErrorIncompatibleDriverContext = 49
    cudaErrorMissingConfiguration = 52
    cudaErrorPriorLaunchFailure = 53
    cudaErrorLaunchMaxDepthExceeded = 65
    cudaErrorLaunchFileScopedTex = 66
    cudaErrorLaunchFileScopedSurf = 67
    cudaErrorSyncDepthExceeded = 68
    cudaErrorLaunchPendingCountExceeded = 69
    cudaErrorInvalidDeviceFunction = 98
    cudaErrorNoDevice = 100
    cudaErrorInvalidDevice = 101
    cudaErrorDeviceNotLicensed = 102
    cudaErrorSoftwareValidityNotEstablished = 103
    cudaErrorStartupFailure = 127
    cudaErrorInvalidKernelImage = 200
    cudaErrorDeviceUninitialized = 201
    cudaErrorMapBufferObjectFailed = 205
    cudaErrorUnmapBufferObjectFailed = 206
    cudaErrorArrayIsMapped = 207
    cudaErrorAlreadyMapped = 208
    cudaErrorNoKernelImageForDevice = 209
    cudaErrorAlreadyAcquired = 210
    cudaErrorNotMapped = 211
    cudaErrorNotMappedAsArray = 212
    cudaErrorNotMappedAsPointer = 213
    cudaErrorECCUncorrectable = 214
    cudaErrorUnsupportedLimit = 215
    cudaErrorDeviceAlreadyInUse = 216
    cudaErrorPeerAccessUnsupported = 217
    cudaErrorInvalidPtx = 218
    cudaErrorInvalidGraphicsContext = 219
    cudaErrorNvlinkUncorrectable = 220
    cudaErrorJitCompilerNotFound = 221
    cudaErrorUnsupportedPtxVersion = 222
    cudaErrorJitCompilationDisabled = 223
    cudaErrorUnsupportedExecAffinity = 224
    cudaErrorUnsupportedDevSideSync = 225
    cudaErrorContained = 226
    cudaErrorInsufficientLoaderVersion = 227
    cudaErrorInvalidSource = 300
    cudaErrorFileNotFound = 301
    cudaErrorSharedObjectSymbolNotFound = 302
    cudaErrorSharedObjectInitFailed = 303
    cudaErrorOperatingSystem = 304
    cudaErrorInvalidResourceHandle = 400
    cudaErrorIllegalState = 401
    cudaErrorLossyQuery = 402
    cudaErrorSymbolNotFound = 500
    cudaErrorNotReady = 600
    cudaErrorIllegalAddress = 700
    cudaErrorLaunchOutOfResources = 701
    cudaErrorLaunchTimeout = 702
    cudaErrorLaunchIncompatibleTexturing = 703
    cudaErrorPeerAccessAlreadyEnabled = 704
    cudaErrorPeerAccessNotEnabled = 705
    cudaErrorSetOnActiveProcess = 708
    cudaErrorContextIsDestroyed = 709
    cudaErrorAssert = 710
    cudaErrorTooManyPeers = 711
    cudaErrorHostMemoryAlreadyRegistered = 712
    cudaErrorHostMemoryNotRegistered = 713
    cudaErrorHardwareStackError = 714
    cudaErrorIllegalInstruction = 715
    cudaErrorMisalignedAddress = 716
    cudaErrorInvalidAddressSpace = 717
    cudaErrorInvalidPc = 718
    cudaErrorLaunchFailure = 719
    cudaErrorCooperativeLaunchTooLarge = 720
    cudaErrorTensorMemoryLeak = 721
    cudaErrorNotPermitted = 800
    cudaErrorNotSupported = 801
    cudaErrorSystemNotReady = 802
    cudaErrorSystemDriverMismatch = 803
    cudaErrorCompatNotSupportedOnDevice = 804
    cudaErrorMpsConnectionFailed = 805
    cudaErrorMpsRpcFailure = 806
    cudaErrorMpsServerNotReady = 807
    cudaErrorMpsMaxClientsReached = 808
    cudaErrorMpsMaxConnectionsReached = 809
    cudaErrorMpsClientTerminated = 810
    cudaErrorCdpNotSupported = 811
    cudaErrorCdpVersionMismatch = 812
    cudaErrorStreamCaptureUnsupported = 900
    cudaErrorStreamCaptureInvalidated = 901
    cudaErrorStreamCaptureMerge = 902
    cudaErrorStreamCaptureUnmatched = 903
    cudaErrorStreamCaptureUnjoined = 904
    cudaErrorStreamCaptureIsolation = 905
    cudaErrorStreamCaptureImplicit = 906
    cudaErrorCapturedEvent = 907
    cudaErrorStreamCaptureWrongThread = 908
    cudaErrorTimeout = 909
    cudaErrorGraphExecUpdateFailure = 910
    cudaErrorExternalDevice = 911
    cudaErrorInvalidClusterSize = 912
    cudaErrorFunctionNotLoaded = 913
    cudaErrorInvalidResourceType = 914
    cudaErrorInvalidResourceConfiguration = 915
    cudaErrorStreamDetached = 917
    cudaErrorGraphRecaptureFailure = 918
    cudaErrorFabricNotReady = 919
    cudaErrorUnknown = 999
    cudaErrorApiFailureBase = 10000


class cudaExtent(Structure):
    _fields_ = [("width", c_uint64), ("height", c_uint64), ("depth", c_uint64)]


class cudaFuncAttributes(Structure):
    _fields_ = [
        ("sharedSizeBytes", c_uint64),
        ("constSizeBytes", c_uint64),
        ("localSizeBytes", c_uint64),
        ("maxThreadsPerBlock", c_int),
        ("numRegs", c_int),
        ("ptxVersion", c_int),
        ("binaryVersion", c_int),
        ("cacheModeCA", c_int),
        ("maxDynamicSharedSizeBytes", c_int),
        ("preferredShmemCarveout", c_int),
        ("clusterDimMustBeSet", c_int),
        ("requiredClusterWidth", c_int),
        ("requiredClusterHeight", c_int),
        ("requiredClusterDepth", c_int),
        ("clusterSchedulingPolicyPreference", c_int),
        ("nonPortableClusterSizeAllowed", c_int),
        ("deviceNodeUpdateStatus", c_int),
        ("sharedMemoryMode", c_int),
        ("reserved", c_int * 14),
    ]


class cudaGraphExecUpdateResultInfo(Structure):
    _fields_ = [("result", c_int), ("errorNode", c_uint64), ("errorFromNode", c_uint64)]


class cudaGraphInstantiateParams(Structure):
    _fields_ = [("flags", c_uint64), ("uploadStream", c_uint64), ("errNode_out", c_uint64), ("result_out", c_int)]


class cudaHostNodeParams(Structure):
    _fields_ = [("fn", c_uint64), ("userData", c_uint64)]


class dim3(Structure):
    _fields_ = [("x", c_uint), ("y", c_uint), ("z", c_uint)]


class cudaKernelNodeParams(Structure):
    _fields_ = [
        ("func", c_uint64),
        ("gridDim", dim3),
        ("blockDim", dim3),
        ("sharedMemBytes", c_uint),
        ("kernelParams", c_uint64),
        ("extra", c_uint64),
    ]


class cudaLaunchConfig_t(Structure):
    _fields_ = [
        ("gridDim", dim3),
        ("blockDim", dim3),
        ("dynamicSmemBytes", c_uint64),
        ("stream", c_uint64),
        ("attrs", c_uint64),
        ("numAttrs", c_uint),
    ]


class cudaMemcpy3DParms_srcPos(Structure):
    _fields_ = [("x", c_uint64), ("y", c_uint64), ("z", c_uint64)]


class cudaMemcpy3DParms_srcPtr(Structure):
    _fields_ = [("ptr", c_uint64), ("pitch", c_uint64), ("xsize", c_uint64), ("ysize", c_uint64)]


class cudaMemcpy3DParms_dstPos(Structure):
    _fields_ = [("x", c_uint64), ("y", c_uint64), ("z", c_uint64)]


class cudaMemcpy3DParms_dstPtr(Structure):
    _fields_ = [("ptr", c_uint64), ("pitch", c_uint64), ("xsize", c_uint64), ("ysize", c_uint64)]


class cudaMemcpy3DParms_extent(Structure):
    _fields_ = [("width", c_uint64), ("height", c_uint64), ("depth", c_uint64)]


class cudaMemcpy3DParms(Structure):
    _fields_ = [
        ("srcArray", c_uint64),
        ("srcPos", cudaMemcpy3DParms_srcPos),
        ("srcPtr", cudaMemcpy3DParms_srcPtr),
        ("dstArray", c_uint64),
        ("dstPos", cudaMemcpy3DParms_dstPos),
        ("dstPtr", cudaMemcpy3DParms_dstPtr),
        ("extent", cudaMemcpy3DParms_extent),
        ("kind", c_int),
    ]


class cudaMemsetParams(Structure):
    _fields_ = [
        ("dst", c_uint64),
        ("pitch", c_uint64),
        ("value", c_uint),
        ("elementSize", c_uint),
        ("width", c_uint64),
        ("height", c_uint64),
    ]


class cudaPitchedPtr(Structure):
    _fields_ = [("ptr", c_uint64), ("pitch", c_uint64), ("xsize", c_uint64), ("ysize", c_uint64)]


class cudaPointerAttributes_unnamed4(Union):
    _fields_ = [("localityDomainOrdinal", c_int), ("unused", c_int64)]


class cudaPointerAttributes(Structure):
    _fields_ = [
        ("type", c_int),
        ("device", c_int),
        ("devicePointer", c_uint64),
        ("hostPointer", c_uint64),
        ("unnamed4", cudaPointerAttributes_unnamed4),
        ("reserved", c_int64 * 7),
    ]


class cudaResourceDesc_res_array(Structure):
    _fields_ = [("array", c_uint64)]


class cudaResourceDesc_res_mipmap(Structure):
    _fields_ = [("mipmap", c_uint64)]


class cudaResourceDesc_res_linear_desc(Structure):
    _fields_ = [("x", c_int), ("y", c_int), ("z", c_int), ("w", c_int), ("f", c_int)]


class cudaResourceDesc_res_linear(Structure):
    _fields_ = [("devPtr", c_uint64), ("desc", cudaResourceDesc_res_linear_desc), ("sizeInBytes", c_uint64)]


class cudaResourceDesc_res_pitch2D_desc(Structure):
    _fields_ = [("x", c_int), ("y", c_int), ("z", c_int), ("w", c_int), ("f", c_int)]


class cudaResourceDesc_res_pitch2D(Structure):
    _fields_ = [
        ("devPtr", c_uint64),
        ("desc", cudaResourceDesc_res_pitch2D_desc),
        ("width", c_uint64),
        ("height", c_uint64),
        ("pitchInBytes", c_uint64),
    ]


class cudaResourceDesc_res_reserved(Structure):
    _fields_ = [("reserved", c_int * 32)]


class cudaResourceDesc_res(Union):
    _fields_ = [
        ("array", cudaResourceDesc_res_array),
        ("mipmap", cudaResourceDesc_res_mipmap),
        ("linear", cudaResourceDesc_res_linear),
        ("pitch2D", cudaResourceDesc_res_pitch2D),
        ("reserved", cudaResourceDesc_res_reserved),
    ]


class cudaResourceDesc(Structure):
    _fields_ = [("resType", c_int), ("res", cudaResourceDesc_res), ("flags", c_uint)]


class cudaTextureDesc(Structure):
    _fields_ = [
        ("addressMode", c_int * 3),
        ("filterMode", c_int),
        ("readMode", c_int),
        ("sRGB", c_int),
        ("borderColor", c_float * 4),
        ("normalizedCoords", c_int),
        ("maxAnisotropy", c_uint),
        ("mipmapFilterMode", c_int),
        ("mipmapLevelBias", c_float),
        ("minMipmapLevelClamp", c_float),
        ("maxMipmapLevelClamp", c_float),
        ("disableTrilinearOptimization", c_int),
        ("seamlessCubemap", c_int),
    ]


class cudaDeviceProp_12(Structure):
    _fields_ = [
        ("name", c_char * 256),
        ("uuid", cudaUUID_t),
        ("luid", c_char * 8),
        ("luidDeviceNodeMask", c_uint),
        ("totalGlobalMem", c_uint64),
        ("sharedMemPerBlock", c_uint64),
        ("regsPerBlock", c_int),
        ("warpSize", c_int),
        ("memPitch", c_uint64),
        ("maxThreadsPerBlock", c_int),
        ("maxThreadsDim", c_int * 3),
        ("maxGridSize", c_int * 3),
        ("clockRate", c_int),
        ("totalConstMem", c_uint64),
        ("major", c_int),
        ("minor", c_int),
        ("textureAlignment", c_uint64),
        ("texturePitchAlignment", c_uint64),
        ("deviceOverlap", c_int),
        ("multiProcessorCount", c_int),
        ("kernelExecTimeoutEnabled", c_int),
        ("integrated", c_int),
        ("canMapHostMemory", c_int),
        ("computeMode", c_int),
        ("maxTexture1D", c_int),
        ("maxTexture1DMipmap", c_int),
        ("maxTexture1DLinear", c_int),
        ("maxTexture2D", c_int * 2),
        ("maxTexture2DMipmap", c_int * 2),
        ("maxTexture2DLinear", c_int * 3),
        ("maxTexture2DGather", c_int * 2),
        ("maxTexture3D", c_int * 3),
        ("maxTexture3DAlt", c_int * 3),
        ("maxTextureCubemap", c_int),
        ("maxTexture1DLayered", c_int * 2),
        ("maxTexture2DLayered", c_int * 3),
        ("maxTextureCubemapLayered", c_int * 2),
        ("maxSurface1D", c_int),
        ("maxSurface2D", c_int * 2),
        ("maxSurface3D", c_int * 3),
        ("maxSurface1DLayered", c_int * 2),
        ("maxSurface2DLayered", c_int * 3),
        ("maxSurfaceCubemap", c_int),
        ("maxSurfaceCubemapLayered", c_int * 2),
        ("surfaceAlignment", c_uint64),
        ("concurrentKernels", c_int),
        ("ECCEnabled", c_int),
        ("pciBusID", c_int),
        ("pciDeviceID", c_int),
        ("pciDomainID", c_int),
        ("tccDriver", c_int),
        ("asyncEngineCount", c_int),
        ("unifiedAddressing", c_int),
        ("memoryClockRate", c_int),
        ("memoryBusWidth", c_int),
        ("l2CacheSize", c_int),
        ("persistingL2CacheMaxSize", c_int),
        ("maxThreadsPerMultiProcessor", c_int),
        ("streamPrioritiesSupported", c_int),
        ("globalL1CacheSupported", c_int),
        ("localL1CacheSupported", c_int),
        ("sharedMemPerMultiprocessor", c_uint64),
        ("regsPerMultiprocessor", c_int),
        ("managedMemory", c_int),
        ("isMultiGpuBoard", c_int),
        ("multiGpuBoardGroupID", c_int),
        ("hostNativeAtomicSupported", c_int),
        ("singleToDoublePrecisionPerfRatio", c_int),
        ("pageableMemoryAccess", c_int),
        ("concurrentManagedAccess", c_int),
        ("computePreemptionSupported", c_int),
        ("canUseHostPointerForRegisteredMem", c_int),
        ("cooperativeLaunch", c_int),
        ("cooperativeMultiDeviceLaunch", c_int),
        ("sharedMemPerBlockOptin", c_uint64),
        ("pageableMemoryAccessUsesHostPageTables", c_int),
        ("directManagedMemAccessFromHost", c_int),
        ("maxBlocksPerMultiProcessor", c_int),
        ("accessPolicyMaxWindowSize", c_int),
        ("reservedSharedMemPerBlock", c_uint64),
        ("hostRegisterSupported", c_int),
        ("sparseCudaArraySupported", c_int),
        ("hostRegisterReadOnlySupported", c_int),
        ("timelineSemaphoreInteropSupported", c_int),
        ("memoryPoolsSupported", c_int),
        ("gpuDirectRDMASupported", c_int),
        ("gpuDirectRDMAFlushWritesOptions", c_uint),
        ("gpuDirectRDMAWritesOrdering", c_int),
        ("memoryPoolSupportedHandleTypes", c_uint),
        ("deferredMappingCudaArraySupported", c_int),
        ("ipcEventSupported", c_int),
        ("clusterLaunch", c_int),
        ("unifiedFunctionPointers", c_int),
        ("reserved", c_int * 63),
    ]


# Each function of the driver, with the releases that gave it a new form: the second is _v2, and so on.
DRIVER = """
cuArray3DCreate:2000,3020 cuArray3DGetDescriptor:2000,3020 cuArrayCreate:2000,3020 cuArrayDestroy:2000
cuArrayGetDescriptor:2000,3020 cuArrayGetMemoryRequirements:11060 cuArrayGetPlane:11020
cuArrayGetSparseProperties:11010 cuCheckpointOperationComplete:13040 cuCheckpointProcessCheckpoint:12080
cuCheckpointProcessGetRestoreThreadId:12080 cuCheckpointProcessGetState:12080 cuCheckpointProcessLock:12080
cuCheckpointProcessRestore:12080 cuCheckpointProcessUnlock:12080 cuCoredumpDeregisterCompleteCallback:13020
cuCoredumpDeregisterStartCallback:13020 cuCoredumpGetAttribute:12010 cuCoredumpGetAttributeGlobal:12010
cuCoredumpRegisterCompleteCallback:13020 cuCoredumpRegisterStartCallback:13020 cuCoredumpSetAttribute:12010
cuCoredumpSetAttributeGlobal:12010 cuCtxAttach:2000 cuCtxCreate:2000,3020,11040,12050 cuCtxDestroy:2000,4000
cuCtxDetach:2000 cuCtxDisablePeerAccess:4000 cuCtxEnablePeerAccess:4000 cuCtxFromGreenCtx:12040
cuCtxGetApiVersion:3020 cuCtxGetCacheConfig:3020 cuCtxGetCurrent:4000 cuCtxGetDevResource:12040
cuCtxGetDevice:2000,13000 cuCtxGetExecAffinity:11040 cuCtxGetFlags:7000 cuCtxGetId:12000 cuCtxGetLimit:3010
cuCtxGetSharedMemConfig:4020 cuCtxGetStreamPriorityRange:5050 cuCtxPopCurrent:2000,4000 cuCtxPushCurrent:2000,4000
cuCtxRecordEvent:12050 cuCtxResetPersistingL2Cache:11000 cuCtxSetCacheConfig:3020 cuCtxSetCurrent:4000
cuCtxSetFlags:12010 cuCtxSetLimit:3010 cuCtxSetSharedMemConfig:4020 cuCtxSynchronize:2000,13000 cuCtxWaitEvent:12050
cuDestroyExternalMemory:10000 cuDestroyExternalSemaphore:10000 cuDevResourceGenerateDesc:12040
cuDevSmResourceSplit:13010 cuDevSmResourceSplitByCount:12040 cuDeviceCanAccessPeer:4000
cuDeviceComputeCapability:2000 cuDeviceGet:2000 cuDeviceGetAttribute:2000 cuDeviceGetByPCIBusId:4010
cuDeviceGetCliqueCount:13040 cuDeviceGetCliqueInfo:13040 cuDeviceGetCount:2000 cuDeviceGetDefaultMemPool:11020
cuDeviceGetDevResource:12040 cuDeviceGetExecAffinitySupport:11040 cuDeviceGetFabricClusterUuid:13040
cuDeviceGetGraphMemAttribute:11040 cuDeviceGetHostAtomicCapabilities:13000 cuDeviceGetLuid:10000
cuDeviceGetMemPool:11020 cuDeviceGetName:2000 cuDeviceGetNvSciSyncAttributes:10020
cuDeviceGetP2PAtomicCapabilities:13000 cuDeviceGetP2PAttribute:8000 cuDeviceGetPCIBusId:4010
cuDeviceGetProperties:2000 cuDeviceGetTexture1DLinearMaxWidth:11010 cuDeviceGetUuid:9020,11040
cuDeviceGraphMemTrim:11040 cuDevicePrimaryCtxGetState:7000 cuDevicePrimaryCtxRelease:7000,11000
cuDevicePrimaryCtxReset:7000,11000 cuDevicePrimaryCtxRetain:7000 cuDevicePrimaryCtxSetFlags:7000,11000
cuDeviceRegisterAsyncNotification:12040 cuDeviceSetGraphMemAttribute:11040 cuDeviceSetMemPool:11020
cuDeviceTotalMem:2000,3020 cuDeviceUnregisterAsyncNotification:12040 cuDriverGetVersion:2020 cuEventCreate:2000
cuEventDestroy:2000,4000 cuEventElapsedTime:2000,12080 cuEventQuery:2000 cuEventRecord:2000
cuEventRecordWithFlags:11010 cuEventSynchronize:2000 cuExternalMemoryGetMappedBuffer:10000
cuExternalMemoryGetMappedMipmappedArray:10000 cuFabricCpyBatchAsync:13050 cuFlushGPUDirectRDMAWrites:11030
cuFuncGetAttribute:2020 cuFuncGetModule:11000 cuFuncGetName:12030 cuFuncGetParamCount:13020 cuFuncGetParamInfo:12040
cuFuncIsLoaded:12040 cuFuncLoad:12040 cuFuncSetAttribute:9000 cuFuncSetBlockShape:2000 cuFuncSetCacheConfig:3000
cuFuncSetSharedMemConfig:4020 cuFuncSetSharedSize:2000 cuGetErrorName:6000 cuGetErrorString:6000
cuGetExportTable:3000 cuGetProcAddress:11030,12000 cuGraphAddBatchMemOpNode:11070 cuGraphAddChildGraphNode:10000
cuGraphAddDependencies:10000,12030 cuGraphAddEmptyNode:10000 cuGraphAddEventRecordNode:11010
cuGraphAddEventWaitNode:11010 cuGraphAddExternalSemaphoresSignalNode:11020
cuGraphAddExternalSemaphoresWaitNode:11020 cuGraphAddHostNode:10000 cuGraphAddKernelNode:10000,12000
cuGraphAddMemAllocNode:11040 cuGraphAddMemFreeNode:11040 cuGraphAddMemcpyNode:10000 cuGraphAddMemsetNode:10000
cuGraphAddNode:12020,12030,13040 cuGraphBatchMemOpNodeGetParams:11070 cuGraphBatchMemOpNodeSetParams:11070
cuGraphChildGraphNodeGetGraph:10000 cuGraphClone:10000 cuGraphConditionalHandleCreate:12030 cuGraphCreate:10000
cuGraphDebugDotPrint:11030 cuGraphDestroy:10000 cuGraphDestroyNode:10000 cuGraphEventRecordNodeGetEvent:11010
cuGraphEventRecordNodeSetEvent:11010 cuGraphEventWaitNodeGetEvent:11010 cuGraphEventWaitNodeSetEvent:11010
cuGraphExecBatchMemOpNodeSetParams:11070 cuGraphExecChildGraphNodeSetParams:11010 cuGraphExecDestroy:10000
cuGraphExecEventRecordNodeSetEvent:11010 cuGraphExecEventWaitNodeSetEvent:11010
cuGraphExecExternalSemaphoresSignalNodeSetParams:11020 cuGraphExecExternalSemaphoresWaitNodeSetParams:11020
cuGraphExecGetFlags:12000 cuGraphExecGetId:13010 cuGraphExecHostNodeSetParams:10020
cuGraphExecKernelNodeSetParams:10010,12000 cuGraphExecMemcpyNodeSetParams:10020 cuGraphExecMemsetNodeSetParams:10020
cuGraphExecNodeSetParams:12020 cuGraphExecUpdate:10020,12000 cuGraphExternalSemaphoresSignalNodeGetParams:11020
cuGraphExternalSemaphoresSignalNodeSetParams:11020 cuGraphExternalSemaphoresWaitNodeGetParams:11020
cuGraphExternalSemaphoresWaitNodeSetParams:11020 cuGraphGetEdges:10000,12030 cuGraphGetId:13010
cuGraphGetNodes:10000 cuGraphGetRootNodes:10000 cuGraphHostNodeGetParams:10000 cuGraphHostNodeSetParams:10000
cuGraphInstantiate:10000,11000 cuGraphInstantiateWithFlags:11040 cuGraphInstantiateWithParams:12000
cuGraphKernelNodeCopyAttributes:11000 cuGraphKernelNodeGetAttribute:11000 cuGraphKernelNodeGetParams:10000,12000
cuGraphKernelNodeSetAttribute:11000 cuGraphKernelNodeSetParams:10000,12000 cuGraphLaunch:10000
cuGraphMemAllocNodeGetParams:11040 cuGraphMemFreeNodeGetParams:11040 cuGraphMemcpyNodeGetParams:10000
cuGraphMemcpyNodeSetParams:10000 cuGraphMemsetNodeGetParams:10000 cuGraphMemsetNodeSetParams:10000
cuGraphNodeFindInClone:10000 cuGraphNodeGetContainingGraph:13010 cuGraphNodeGetDependencies:10000,12030
cuGraphNodeGetDependentNodes:10000,12030 cuGraphNodeGetEnabled:11060 cuGraphNodeGetLocalId:13010
cuGraphNodeGetParams:13020 cuGraphNodeGetToolsId:13010 cuGraphNodeGetType:10000 cuGraphNodeSetEnabled:11060
cuGraphNodeSetParams:12020,13040 cuGraphReleaseUserObject:11030 cuGraphRemoveDependencies:10000,12030
cuGraphRetainUserObject:11030 cuGraphUpload:11010 cuGraphicsMapResources:3000
cuGraphicsResourceGetMappedMipmappedArray:5000 cuGraphicsResourceGetMappedPointer:3000,3020
cuGraphicsResourceSetMapFlags:3000,6050 cuGraphicsSubResourceGetMappedArray:3000 cuGraphicsUnmapResources:3000
cuGraphicsUnregisterResource:3000 cuGreenCtxCreate:12040 cuGreenCtxDestroy:12040 cuGreenCtxGetDevResource:12040
cuGreenCtxGetId:12090 cuGreenCtxRecordEvent:12040 cuGreenCtxStreamCreate:12050 cuGreenCtxWaitEvent:12040
cuImportExternalMemory:10000 cuImportExternalSemaphore:10000 cuInit:2000 cuIpcCloseMemHandle:4010
cuIpcGetEventHandle:4010 cuIpcGetMemHandle:4010 cuIpcOpenEventHandle:4010 cuIpcOpenMemHandle:4010,11000
cuKernelGetAttribute:12000 cuKernelGetFunction:12000 cuKernelGetLibrary:12050 cuKernelGetName:12030
cuKernelGetParamCount:13020 cuKernelGetParamInfo:12040 cuKernelSetAttribute:12000 cuKernelSetCacheConfig:12000
cuLaunch:2000 cuLaunchCooperativeKernel:9000 cuLaunchCooperativeKernelMultiDevice:9000 cuLaunchGrid:2000
cuLaunchGridAsync:2000 cuLaunchHostFunc:10000,13010 cuLaunchKernel:4000 cuLaunchKernelEx:11060
cuLibraryEnumerateKernels:12040 cuLibraryGetGlobal:12000 cuLibraryGetKernel:12000 cuLibraryGetKernelCount:12040
cuLibraryGetManaged:12000 cuLibraryGetModule:12000 cuLibraryGetUnifiedFunction:12000 cuLibraryLoadData:12000
cuLibraryLoadFromFile:12000 cuLibraryUnload:12000 cuLinkAddData:5050,6050 cuLinkAddFile:5050,6050
cuLinkComplete:5050 cuLinkCreate:5050,6050 cuLinkDestroy:5050 cuLogicalEndpointAddDevice:13030
cuLogicalEndpointBindAddr:13030 cuLogicalEndpointBindMem:13030 cuLogicalEndpointCreate:13030
cuLogicalEndpointDestroy:13030 cuLogicalEndpointExport:13030 cuLogicalEndpointGetLimits:13030
cuLogicalEndpointIdRelease:13030 cuLogicalEndpointIdReserve:13030 cuLogicalEndpointImport:13030
cuLogicalEndpointQuery:13030 cuLogicalEndpointUnbind:13030 cuLogsCurrent:12090 cuLogsDumpToFile:12090
cuLogsDumpToMemory:12090 cuLogsRegisterCallback:12090 cuLogsUnregisterCallback:12090 cuMemAddressFree:10020
cuMemAddressReserve:10020 cuMemAdvise:8000,12020 cuMemAlloc:2000,3020 cuMemAllocAsync:11020
cuMemAllocFromPoolAsync:11020 cuMemAllocHost:2000,3020 cuMemAllocManaged:6000 cuMemAllocPitch:2000,3020
cuMemBatchDecompressAsync:12060 cuMemCreate:10020 cuMemDiscardAndPrefetchBatchAsync:13000
cuMemDiscardBatchAsync:13000 cuMemExportToShareableHandle:10020 cuMemFree:2000,3020 cuMemFreeAsync:11020
cuMemFreeHost:2000 cuMemGetAccess:10020 cuMemGetAddressRange:2000,3020 cuMemGetAllocationGranularity:10020
cuMemGetAllocationPropertiesFromHandle:10020 cuMemGetDefaultMemPool:13000 cuMemGetHandleForAddressRange:11070
cuMemGetInfo:2000,3020 cuMemGetLocationInfo:13040 cuMemGetMemPool:13000 cuMemHostAlloc:2020
cuMemHostGetDevicePointer:2020,3020 cuMemHostGetFlags:2030 cuMemHostRegister:4000,6050 cuMemHostUnregister:4000
cuMemImportFromShareableHandle:10020 cuMemMap:10020 cuMemMapArrayAsync:11010 cuMemPoolCreate:11020
cuMemPoolDestroy:11020 cuMemPoolExportPointer:11020 cuMemPoolExportToShareableHandle:11020 cuMemPoolGetAccess:11020
cuMemPoolGetAttribute:11020 cuMemPoolImportFromShareableHandle:11020 cuMemPoolImportPointer:11020
cuMemPoolSetAccess:11020 cuMemPoolSetAttribute:11020 cuMemPoolTrimTo:11020 cuMemPrefetchAsync:8000,12020
cuMemPrefetchBatchAsync:13000 cuMemRangeGetAttribute:8000 cuMemRangeGetAttributes:8000 cuMemRelease:10020
cuMemRetainAllocationHandle:11000 cuMemSetAccess:10020 cuMemSetMemPool:13000 cuMemUnmap:10020 cuMemcpy:4000
cuMemcpy2D:2000,3020 cuMemcpy2DAsync:2000,3020 cuMemcpy2DUnaligned:2000,3020 cuMemcpy3D:2000,3020
cuMemcpy3DAsync:2000,3020 cuMemcpy3DBatchAsync:12080,13000 cuMemcpy3DPeer:4000 cuMemcpy3DPeerAsync:4000
cuMemcpy3DWithAttributesAsync:13020 cuMemcpyAsync:4000 cuMemcpyAtoA:2000,3020 cuMemcpyAtoD:2000,3020
cuMemcpyAtoH:2000,3020 cuMemcpyAtoHAsync:2000,3020 cuMemcpyBatchAsync:12080,13000 cuMemcpyDtoA:2000,3020
cuMemcpyDtoD:2000,3020 cuMemcpyDtoDAsync:3000,3020 cuMemcpyDtoH:2000,3020 cuMemcpyDtoHAsync:2000,3020
cuMemcpyHtoA:2000,3020 cuMemcpyHtoAAsync:2000,3020 cuMemcpyHtoD:2000,3020 cuMemcpyHtoDAsync:2000,3020
cuMemcpyPeer:4000 cuMemcpyPeerAsync:4000 cuMemcpyWithAttributesAsync:13020 cuMemsetD16:2000,3020
cuMemsetD16Async:3020 cuMemsetD2D16:2000,3020 cuMemsetD2D16Async:3020 cuMemsetD2D32:2000,3020
cuMemsetD2D32Async:3020 cuMemsetD2D8:2000,3020 cuMemsetD2D8Async:3020 cuMemsetD32:2000,3020 cuMemsetD32Async:3020
cuMemsetD8:2000,3020 cuMemsetD8Async:3020 cuMipmappedArrayCreate:5000 cuMipmappedArrayDestroy:5000
cuMipmappedArrayGetLevel:5000 cuMipmappedArrayGetMemoryRequirements:11060 cuMipmappedArrayGetSparseProperties:11010
cuModuleEnumerateFunctions:12040 cuModuleGetFunction:2000 cuModuleGetFunctionCount:12040 cuModuleGetGlobal:2000,3020
cuModuleGetLoadingMode:11070 cuModuleGetSurfRef:3000 cuModuleGetTexRef:2000 cuModuleLoad:2000 cuModuleLoadData:2000
cuModuleLoadDataEx:2010 cuModuleLoadFatBinary:2000 cuModuleUnload:2000 cuMulticastAddDevice:12010
cuMulticastBindAddr:12010,13010 cuMulticastBindMem:12010,13010 cuMulticastCreate:12010
cuMulticastGetGranularity:12010 cuMulticastUnbind:12010 cuOccupancyAvailableDynamicSMemPerBlock:10020
cuOccupancyMaxActiveBlocksPerMultiprocessor:6050 cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags:7000
cuOccupancyMaxActiveClusters:11070 cuOccupancyMaxPotentialBlockSize:6050
cuOccupancyMaxPotentialBlockSizeWithFlags:7000 cuOccupancyMaxPotentialClusterSize:11070 cuParamSetSize:2000
cuParamSetTexRef:2000 cuParamSetf:2000 cuParamSeti:2000 cuParamSetv:2000 cuPointerGetAttribute:4000
cuPointerGetAttributes:7000 cuPointerSetAttribute:6000 cuProfilerInitialize:4000 cuProfilerStart:4000
cuProfilerStop:4000 cuSignalExternalSemaphoresAsync:10000 cuStreamAddCallback:5000 cuStreamAttachMemAsync:6000
cuStreamBatchMemOp:8000,11070 cuStreamBeginCapture:10000,10010 cuStreamBeginCaptureToCig:13010
cuStreamBeginCaptureToGraph:12030 cuStreamBeginRecaptureToGraph:13030 cuStreamCopyAttributes:11000
cuStreamCreate:2000 cuStreamCreateWithPriority:5050 cuStreamDestroy:2000,4000 cuStreamEndCapture:10000
cuStreamEndCaptureToCig:13010 cuStreamGetAttribute:11000 cuStreamGetCaptureInfo:10010,11030,12030
cuStreamGetCtx:9020,12050 cuStreamGetDevResource:13010 cuStreamGetDevice:12080 cuStreamGetFlags:5050
cuStreamGetGreenCtx:12040 cuStreamGetId:12000 cuStreamGetPriority:5050 cuStreamIsCapturing:10000 cuStreamQuery:2000
cuStreamSetAttribute:11000 cuStreamSynchronize:2000 cuStreamUpdateCaptureDependencies:11030,12030
cuStreamWaitEvent:3020 cuStreamWaitValue32:8000,11070 cuStreamWaitValue64:9000,11070 cuStreamWriteValue32:8000,11070
cuStreamWriteValue64:9000,11070 cuSurfObjectCreate:5000 cuSurfObjectDestroy:5000 cuSurfObjectGetResourceDesc:5000
cuSurfRefGetArray:3000 cuSurfRefSetArray:3000 cuTensorMapEncodeIm2col:12000 cuTensorMapEncodeIm2colWide:12080
cuTensorMapEncodeTiled:12000 cuTensorMapReplaceAddress:12000 cuTensorMapSetAllocationClass:13050
cuTexObjectCreate:5000 cuTexObjectDestroy:5000 cuTexObjectGetResourceDesc:5000 cuTexObjectGetResourceViewDesc:5000
cuTexObjectGetTextureDesc:5000 cuTexRefCreate:2000 cuTexRefDestroy:2000 cuTexRefGetAddress:2000,3020
cuTexRefGetAddressMode:2000 cuTexRefGetArray:2000 cuTexRefGetBorderColor:8000 cuTexRefGetFilterMode:2000
cuTexRefGetFlags:2000 cuTexRefGetFormat:2000 cuTexRefGetMaxAnisotropy:5000 cuTexRefGetMipmapFilterMode:5000
cuTexRefGetMipmapLevelBias:5000 cuTexRefGetMipmapLevelClamp:5000 cuTexRefGetMipmappedArray:5000
cuTexRefSetAddress:2000,3020 cuTexRefSetAddress2D:2020,3020,4010 cuTexRefSetAddressMode:2000 cuTexRefSetArray:2000
cuTexRefSetBorderColor:8000 cuTexRefSetFilterMode:2000 cuTexRefSetFlags:2000 cuTexRefSetFormat:2000
cuTexRefSetMaxAnisotropy:5000 cuTexRefSetMipmapFilterMode:5000 cuTexRefSetMipmapLevelBias:5000
cuTexRefSetMipmapLevelClamp:5000 cuTexRefSetMipmappedArray:5000 cuThreadExchangeStreamCaptureMode:10010
cuUserObjectCreate:11030 cuUserObjectRelease:11030 cuUserObjectRetain:11030 cuWaitExternalSemaphoresAsync:10000
""".split()

RUNTIME = """
cudaArrayGetInfo cudaArrayGetMemoryRequirements cudaArrayGetPlane cudaArrayGetSparseProperties cudaChooseDevice
cudaCreateChannelDesc cudaCreateSurfaceObject cudaCreateTextureObject cudaCtxResetPersistingL2Cache
cudaDestroyExternalMemory cudaDestroyExternalSemaphore cudaDestroySurfaceObject cudaDestroyTextureObject
cudaDevResourceGenerateDesc cudaDevSmResourceSplit cudaDevSmResourceSplitByCount cudaDeviceCanAccessPeer
cudaDeviceDisablePeerAccess cudaDeviceEnablePeerAccess cudaDeviceFlushGPUDirectRDMAWrites cudaDeviceGetAttribute
cudaDeviceGetByPCIBusId cudaDeviceGetCacheConfig cudaDeviceGetDefaultMemPool cudaDeviceGetDevResource
cudaDeviceGetExecutionCtx cudaDeviceGetGraphMemAttribute cudaDeviceGetHostAtomicCapabilities cudaDeviceGetLimit
cudaDeviceGetMemPool cudaDeviceGetNvSciSyncAttributes cudaDeviceGetP2PAtomicCapabilities cudaDeviceGetP2PAttribute
cudaDeviceGetPCIBusId cudaDeviceGetSharedMemConfig cudaDeviceGetStreamPriorityRange
cudaDeviceGetTexture1DLinearMaxWidth cudaDeviceGraphMemTrim cudaDeviceRegisterAsyncNotification cudaDeviceReset
cudaDeviceSetCacheConfig cudaDeviceSetGraphMemAttribute cudaDeviceSetLimit cudaDeviceSetMemPool
cudaDeviceSetSharedMemConfig cudaDeviceSynchronize cudaDeviceUnregisterAsyncNotification cudaDriverGetVersion
cudaEventCreate cudaEventCreateWithFlags cudaEventDestroy cudaEventElapsedTime cudaEventElapsedTime_v2
cudaEventQuery cudaEventRecord cudaEventRecordWithFlags cudaEventSynchronize cudaExecutionCtxDestroy
cudaExecutionCtxGetDevResource cudaExecutionCtxGetDevice cudaExecutionCtxGetId cudaExecutionCtxRecordEvent
cudaExecutionCtxStreamCreate cudaExecutionCtxSynchronize cudaExecutionCtxWaitEvent cudaExternalMemoryGetMappedBuffer
cudaExternalMemoryGetMappedMipmappedArray cudaFree cudaFreeArray cudaFreeAsync cudaFreeHost cudaFreeMipmappedArray
cudaFuncGetAttributes cudaFuncGetName cudaFuncGetParamCount cudaFuncGetParamInfo cudaFuncSetAttribute
cudaFuncSetCacheConfig cudaFuncSetSharedMemConfig cudaGetChannelDesc cudaGetDevice cudaGetDeviceCount
cudaGetDeviceFlags cudaGetDeviceProperties cudaGetDeviceProperties_v2 cudaGetDriverEntryPoint
cudaGetDriverEntryPointByVersion cudaGetErrorName cudaGetErrorString cudaGetExportTable cudaGetFuncBySymbol
cudaGetKernel cudaGetLastError cudaGetMipmappedArrayLevel cudaGetSurfaceObjectResourceDesc cudaGetSymbolAddress
cudaGetSymbolSize cudaGetTextureObjectResourceDesc cudaGetTextureObjectResourceViewDesc
cudaGetTextureObjectTextureDesc cudaGraphAddChildGraphNode cudaGraphAddDependencies cudaGraphAddDependencies_v2
cudaGraphAddEmptyNode cudaGraphAddEventRecordNode cudaGraphAddEventWaitNode cudaGraphAddExternalSemaphoresSignalNode
cudaGraphAddExternalSemaphoresWaitNode cudaGraphAddHostNode cudaGraphAddKernelNode cudaGraphAddMemAllocNode
cudaGraphAddMemFreeNode cudaGraphAddMemcpyNode cudaGraphAddMemcpyNode1D cudaGraphAddMemcpyNodeFromSymbol
cudaGraphAddMemcpyNodeToSymbol cudaGraphAddMemsetNode cudaGraphAddNode cudaGraphAddNode_v2
cudaGraphChildGraphNodeGetGraph cudaGraphClone cudaGraphConditionalHandleCreate cudaGraphConditionalHandleCreate_v2
cudaGraphCreate cudaGraphDebugDotPrint cudaGraphDestroy cudaGraphDestroyNode cudaGraphEventRecordNodeGetEvent
cudaGraphEventRecordNodeSetEvent cudaGraphEventWaitNodeGetEvent cudaGraphEventWaitNodeSetEvent
cudaGraphExecChildGraphNodeSetParams cudaGraphExecDestroy cudaGraphExecEventRecordNodeSetEvent
cudaGraphExecEventWaitNodeSetEvent cudaGraphExecExternalSemaphoresSignalNodeSetParams
cudaGraphExecExternalSemaphoresWaitNodeSetParams cudaGraphExecGetFlags cudaGraphExecGetId
cudaGraphExecHostNodeSetParams cudaGraphExecKernelNodeSetParams cudaGraphExecMemcpyNodeSetParams
cudaGraphExecMemcpyNodeSetParams1D cudaGraphExecMemcpyNodeSetParamsFromSymbol
cudaGraphExecMemcpyNodeSetParamsToSymbol cudaGraphExecMemsetNodeSetParams cudaGraphExecNodeSetParams
cudaGraphExecUpdate cudaGraphExternalSemaphoresSignalNodeGetParams cudaGraphExternalSemaphoresSignalNodeSetParams
cudaGraphExternalSemaphoresWaitNodeGetParams cudaGraphExternalSemaphoresWaitNodeSetParams cudaGraphGetEdges
cudaGraphGetEdges_v2 cudaGraphGetId cudaGraphGetNodes cudaGraphGetRootNodes cudaGraphHostNodeGetParams
cudaGraphHostNodeSetParams cudaGraphInstantiate cudaGraphInstantiateWithFlags cudaGraphInstantiateWithParams
cudaGraphKernelNodeCopyAttributes cudaGraphKernelNodeGetAttribute cudaGraphKernelNodeGetParams
cudaGraphKernelNodeSetAttribute cudaGraphKernelNodeSetParams cudaGraphLaunch cudaGraphMemAllocNodeGetParams
cudaGraphMemFreeNodeGetParams cudaGraphMemcpyNodeGetParams cudaGraphMemcpyNodeSetParams
cudaGraphMemcpyNodeSetParams1D cudaGraphMemcpyNodeSetParamsFromSymbol cudaGraphMemcpyNodeSetParamsToSymbol
cudaGraphMemsetNodeGetParams cudaGraphMemsetNodeSetParams cudaGraphNodeFindInClone cudaGraphNodeGetContainingGraph
cudaGraphNodeGetDependencies cudaGraphNodeGetDependencies_v2 cudaGraphNodeGetDependentNodes
cudaGraphNodeGetDependentNodes_v2 cudaGraphNodeGetEnabled cudaGraphNodeGetLocalId cudaGraphNodeGetParams
cudaGraphNodeGetToolsId cudaGraphNodeGetType cudaGraphNodeSetEnabled cudaGraphNodeSetParams
cudaGraphReleaseUserObject cudaGraphRemoveDependencies cudaGraphRemoveDependencies_v2 cudaGraphRetainUserObject
cudaGraphUpload cudaGraphicsMapResources cudaGraphicsResourceGetMappedMipmappedArray
cudaGraphicsResourceGetMappedPointer cudaGraphicsResourceSetMapFlags cudaGraphicsSubResourceGetMappedArray
cudaGraphicsUnmapResources cudaGraphicsUnregisterResource cudaGreenCtxCreate cudaHostAlloc cudaHostGetDevicePointer
cudaHostGetFlags cudaHostRegister cudaHostUnregister cudaImportExternalMemory cudaImportExternalSemaphore
cudaInitDevice cudaIpcCloseMemHandle cudaIpcGetEventHandle cudaIpcGetMemHandle cudaIpcOpenEventHandle
cudaIpcOpenMemHandle cudaKernelSetAttributeForDevice cudaLaunchCooperativeKernel
cudaLaunchCooperativeKernelMultiDevice cudaLaunchHostFunc cudaLaunchHostFunc_v2 cudaLaunchKernel cudaLaunchKernelExC
cudaLibraryEnumerateKernels cudaLibraryGetGlobal cudaLibraryGetKernel cudaLibraryGetKernelCount
cudaLibraryGetManaged cudaLibraryGetUnifiedFunction cudaLibraryLoadData cudaLibraryLoadFromFile cudaLibraryUnload
cudaLogsCurrent cudaLogsDumpToFile cudaLogsDumpToMemory cudaLogsRegisterCallback cudaLogsUnregisterCallback
cudaMalloc cudaMalloc3D cudaMalloc3DArray cudaMallocArray cudaMallocAsync cudaMallocFromPoolAsync cudaMallocHost
cudaMallocManaged cudaMallocMipmappedArray cudaMallocPitch cudaMemAdvise cudaMemAdvise_v2
cudaMemDiscardAndPrefetchBatchAsync cudaMemDiscardBatchAsync cudaMemGetDefaultMemPool cudaMemGetInfo
cudaMemGetLocationInfo cudaMemGetMemPool cudaMemPoolCreate cudaMemPoolDestroy cudaMemPoolExportPointer
cudaMemPoolExportToShareableHandle cudaMemPoolGetAccess cudaMemPoolGetAttribute cudaMemPoolImportFromShareableHandle
cudaMemPoolImportPointer cudaMemPoolSetAccess cudaMemPoolSetAttribute cudaMemPoolTrimTo cudaMemPrefetchAsync
cudaMemPrefetchAsync_v2 cudaMemPrefetchBatchAsync cudaMemRangeGetAttribute cudaMemRangeGetAttributes
cudaMemSetMemPool cudaMemcpy cudaMemcpy2D cudaMemcpy2DArrayToArray cudaMemcpy2DAsync cudaMemcpy2DFromArray
cudaMemcpy2DFromArrayAsync cudaMemcpy2DToArray cudaMemcpy2DToArrayAsync cudaMemcpy3D cudaMemcpy3DAsync
cudaMemcpy3DBatchAsync cudaMemcpy3DPeer cudaMemcpy3DPeerAsync cudaMemcpy3DWithAttributesAsync cudaMemcpyArrayToArray
cudaMemcpyAsync cudaMemcpyBatchAsync cudaMemcpyFromArray cudaMemcpyFromArrayAsync cudaMemcpyFromSymbol
cudaMemcpyFromSymbolAsync cudaMemcpyPeer cudaMemcpyPeerAsync cudaMemcpyToArray cudaMemcpyToArrayAsync
cudaMemcpyToSymbol cudaMemcpyToSymbolAsync cudaMemcpyWithAttributesAsync cudaMemset cudaMemset2D cudaMemset2DAsync
cudaMemset3D cudaMemset3DAsync cudaMemsetAsync cudaMipmappedArrayGetMemoryRequirements
cudaMipmappedArrayGetSparseProperties cudaOccupancyAvailableDynamicSMemPerBlock
cudaOccupancyMaxActiveBlocksPerMultiprocessor cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags
cudaOccupancyMaxActiveClusters cudaOccupancyMaxPotentialClusterSize cudaPeekAtLastError cudaPointerGetAttributes
cudaProfilerStart cudaProfilerStop cudaRuntimeGetVersion cudaSetDevice cudaSetDeviceFlags cudaSetDoubleForDevice
cudaSetDoubleForHost cudaSetValidDevices cudaSignalExternalSemaphoresAsync cudaSignalExternalSemaphoresAsync_v2
cudaStreamAddCallback cudaStreamAttachMemAsync cudaStreamBeginCapture cudaStreamBeginCaptureToGraph
cudaStreamBeginRecaptureToGraph cudaStreamCopyAttributes cudaStreamCreate cudaStreamCreateWithFlags
cudaStreamCreateWithPriority cudaStreamDestroy cudaStreamEndCapture cudaStreamGetAttribute cudaStreamGetCaptureInfo
cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo_v3 cudaStreamGetDevResource cudaStreamGetDevice
cudaStreamGetFlags cudaStreamGetId cudaStreamGetPriority cudaStreamIsCapturing cudaStreamQuery
cudaStreamSetAttribute cudaStreamSynchronize cudaStreamUpdateCaptureDependencies
cudaStreamUpdateCaptureDependencies_v2 cudaStreamWaitEvent cudaThreadExchangeStreamCaptureMode cudaThreadExit
cudaThreadGetCacheConfig cudaThreadGetLimit cudaThreadSetCacheConfig cudaThreadSetLimit cudaThreadSynchronize
cudaUserObjectCreate cudaUserObjectRelease cudaUserObjectRetain cudaWaitExternalSemaphoresAsync
cudaWaitExternalSemaphoresAsync_v2
""".split()
