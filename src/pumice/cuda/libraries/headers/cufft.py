"""The interface of libcufft. Generated from NVIDIA's headers by scripts/generate_library_tables.py."""

# ruff: noqa: E501
from enum import IntEnum


class cufftResult(IntEnum):
    CUFFT_SUCCESS = 0
    CUFFT_INVALID_PLAN = 1
    CUFFT_ALLOC_FAILED = 2
    CUFFT_INVALID_TYPE = 3
    CUFFT_INVALID_VALUE = 4
    CUFFT_INTERNAL_ERROR = 5
    CUFFT_EXEC_FAILED = 6
    CUFFT_SETUP_FAILED = 7
    CUFFT_INVALID_SIZE = 8
    CUFFT_UNALIGNED_DATA = 9
    CUFFT_INVALID_DEVICE = 11
    CUFFT_NO_WORKSPACE = 13
    CUFFT_NOT_IMPLEMENTED = 14
    CUFFT_NOT_SUPPORTED = 16
    CUFFT_MISSING_DEPENDENCY = 17
    CUFFT_NVRTC_FAILURE = 18
    CUFFT_NVJITLINK_FAILURE = 19
    CUFFT_NVSHMEM_FAILURE = 20


class cufftType(IntEnum):
    CUFFT_R2C = 42
    CUFFT_C2R = 44
    CUFFT_C2C = 41
    CUFFT_D2Z = 106
    CUFFT_Z2D = 108
    CUFFT_Z2Z = 105


class cufftCompatibility(IntEnum):
    CUFFT_COMPATIBILITY_FFTW_PADDING = 1


class cufftProperty(IntEnum):
    NVFFT_PLAN_PROPERTY_INT64_PATIENT_JIT = 1
    NVFFT_PLAN_PROPERTY_INT64_MAX_NUM_HOST_THREADS = 2
    NVFFT_PLAN_PROPERTY_INT64_BLUESTEIN_ONLY = 3
    NVFFT_PLAN_PROPERTY_INT64_DISABLE_FMA = 4


class cufftXtSubFormat(IntEnum):
    CUFFT_XT_FORMAT_INPUT = 0
    CUFFT_XT_FORMAT_OUTPUT = 1
    CUFFT_XT_FORMAT_INPLACE = 2
    CUFFT_XT_FORMAT_INPLACE_SHUFFLED = 3
    CUFFT_XT_FORMAT_1D_INPUT_SHUFFLED = 4
    CUFFT_XT_FORMAT_DISTRIBUTED_INPUT = 5
    CUFFT_XT_FORMAT_DISTRIBUTED_OUTPUT = 6
    CUFFT_FORMAT_UNDEFINED = 7


class cufftXtCopyType(IntEnum):
    CUFFT_COPY_HOST_TO_DEVICE = 0
    CUFFT_COPY_DEVICE_TO_HOST = 1
    CUFFT_COPY_DEVICE_TO_DEVICE = 2
    CUFFT_COPY_UNDEFINED = 3


class cufftXtQueryType(IntEnum):
    CUFFT_QUERY_1D_FACTORS = 0
    CUFFT_QUERY_UNDEFINED = 1


class cufftXtWorkAreaPolicy(IntEnum):
    CUFFT_WORKAREA_MINIMAL = 0
    CUFFT_WORKAREA_USER = 1
    CUFFT_WORKAREA_PERFORMANCE = 2


class cufftXtCallbackType(IntEnum):
    CUFFT_CB_LD_COMPLEX = 0
    CUFFT_CB_LD_COMPLEX_DOUBLE = 1
    CUFFT_CB_LD_REAL = 2
    CUFFT_CB_LD_REAL_DOUBLE = 3
    CUFFT_CB_ST_COMPLEX = 4
    CUFFT_CB_ST_COMPLEX_DOUBLE = 5
    CUFFT_CB_ST_REAL = 6
    CUFFT_CB_ST_REAL_DOUBLE = 7
    CUFFT_CB_UNDEFINED = 8


RELEASES = {"libcufft.so.12": (12, 5, 0), "libcufft.so.11": (11, 4, 1)}
PROTOTYPES = """
cufftCreate handle:int32*
cufftDestroy plan:int32
cufftEstimate1d nx:int32 type:cufftType batch:int32 workSize:uint64*
cufftEstimate2d nx:int32 ny:int32 type:cufftType workSize:uint64*
cufftEstimate3d nx:int32 ny:int32 nz:int32 type:cufftType workSize:uint64*
cufftEstimateMany rank:int32 n:int32* inembed:int32* istride:int32 idist:int32 onembed:int32* ostride:int32 odist:int32 type:cufftType batch:int32 workSize:uint64*
cufftExecC2C plan:int32 idata:complex64* odata:complex64* direction:int32
cufftExecC2R plan:int32 idata:complex64* odata:float32*
cufftExecD2Z plan:int32 idata:float64* odata:complex128*
cufftExecR2C plan:int32 idata:float32* odata:complex64*
cufftExecZ2D plan:int32 idata:complex128* odata:float64*
cufftExecZ2Z plan:int32 idata:complex128* odata:complex128* direction:int32
cufftGetPlanPropertyInt64 plan:int32 property:cufftProperty returnPtrValue:int64*
cufftGetProperty type:libraryPropertyType value:int32*
cufftGetSize handle:int32 workSize:uint64*
cufftGetSize1d handle:int32 nx:int32 type:cufftType batch:int32 workSize:uint64*
cufftGetSize2d handle:int32 nx:int32 ny:int32 type:cufftType workSize:uint64*
cufftGetSize3d handle:int32 nx:int32 ny:int32 nz:int32 type:cufftType workSize:uint64*
cufftGetSizeMany handle:int32 rank:int32 n:int32* inembed:int32* istride:int32 idist:int32 onembed:int32* ostride:int32 odist:int32 type:cufftType batch:int32 workArea:uint64*
cufftGetSizeMany64 plan:int32 rank:int32 n:int64* inembed:int64* istride:int64 idist:int64 onembed:int64* ostride:int64 odist:int64 type:cufftType batch:int64 workSize:uint64*
cufftGetVersion version:int32*
cufftMakePlan1d plan:int32 nx:int32 type:cufftType batch:int32 workSize:uint64*
cufftMakePlan2d plan:int32 nx:int32 ny:int32 type:cufftType workSize:uint64*
cufftMakePlan3d plan:int32 nx:int32 ny:int32 nz:int32 type:cufftType workSize:uint64*
cufftMakePlanMany plan:int32 rank:int32 n:int32* inembed:int32* istride:int32 idist:int32 onembed:int32* ostride:int32 odist:int32 type:cufftType batch:int32 workSize:uint64*
cufftMakePlanMany64 plan:int32 rank:int32 n:int64* inembed:int64* istride:int64 idist:int64 onembed:int64* ostride:int64 odist:int64 type:cufftType batch:int64 workSize:uint64*
cufftPlan1d plan:int32* nx:int32 type:cufftType batch:int32
cufftPlan2d plan:int32* nx:int32 ny:int32 type:cufftType
cufftPlan3d plan:int32* nx:int32 ny:int32 nz:int32 type:cufftType
cufftPlanMany plan:int32* rank:int32 n:int32* inembed:int32* istride:int32 idist:int32 onembed:int32* ostride:int32 odist:int32 type:cufftType batch:int32
cufftResetPlanProperty plan:int32 property:cufftProperty
cufftSetAutoAllocation plan:int32 autoAllocate:int32
cufftSetPlanPropertyInt64 plan:int32 property:cufftProperty inputValueInt:int64
cufftSetStream plan:int32 stream:uint64
cufftSetWorkArea plan:int32 workArea:void*
cufftXtClearCallback plan:int32 cbType:cufftXtCallbackType
cufftXtExec plan:int32 input:void* output:void* direction:int32
cufftXtExecDescriptor plan:int32 input:uint64* output:uint64* direction:int32
cufftXtExecDescriptorC2C plan:int32 input:uint64* output:uint64* direction:int32
cufftXtExecDescriptorC2R plan:int32 input:uint64* output:uint64*
cufftXtExecDescriptorD2Z plan:int32 input:uint64* output:uint64*
cufftXtExecDescriptorR2C plan:int32 input:uint64* output:uint64*
cufftXtExecDescriptorZ2D plan:int32 input:uint64* output:uint64*
cufftXtExecDescriptorZ2Z plan:int32 input:uint64* output:uint64* direction:int32
cufftXtFree descriptor:uint64*
cufftXtGetSizeMany plan:int32 rank:int32 n:int64* inembed:int64* istride:int64 idist:int64 inputtype:cudaDataType onembed:int64* ostride:int64 odist:int64 outputtype:cudaDataType batch:int64 workSize:uint64* executiontype:cudaDataType
cufftXtMakePlanMany plan:int32 rank:int32 n:int64* inembed:int64* istride:int64 idist:int64 inputtype:cudaDataType onembed:int64* ostride:int64 odist:int64 outputtype:cudaDataType batch:int64 workSize:uint64* executiontype:cudaDataType
cufftXtMalloc plan:int32 descriptor:uint64** format:cufftXtSubFormat
cufftXtMemcpy plan:int32 dstPointer:void* srcPointer:void* type:cufftXtCopyType
cufftXtQueryPlan plan:int32 queryStruct:void* queryType:cufftXtQueryType
cufftXtSetCallback plan:int32 callback_routine:void** cbType:cufftXtCallbackType caller_info:void**
cufftXtSetCallbackSharedSize plan:int32 cbType:cufftXtCallbackType sharedSize:uint64
cufftXtSetGPUs handle:int32 nGPUs:int32 whichGPUs:int32*
cufftXtSetJITCallback plan:int32 lto_callback_symbol_name:const.int8* lto_callback_fatbin:const.void* lto_callback_fatbin_size:uint64 type:cufftXtCallbackType caller_info:void**
cufftXtSetWorkArea plan:int32 workArea:void**
cufftXtSetWorkAreaPolicy plan:int32 policy:cufftXtWorkAreaPolicy workSize:uint64*
"""
OTHER_SYMBOLS = """
__cufftXtSetJITCallback_12_7 cufftDebug cufftDescriptionCreate cufftDescriptionDestroy cufftDescriptionGetTraitInt64
cufftDescriptionSetTraitInt64 cufftDeviceCreate cufftDeviceDestroy cufftDeviceGetDatabaseStr
cufftDeviceGetDatabaseStrSize cufftDeviceGetDeviceFunctionTraitInt64 cufftDeviceGetDeviceFunctions
cufftDeviceGetLTOIRSizes cufftDeviceGetLTOIRs cufftDeviceGetNumDeviceFunctions cufftDeviceGetNumLTOIRs
cufftDeviceGetSemanticVersion cufftDeviceGetVersion cufftDeviceIsSupported cufftXtMakePlanGuru64
""".split()
