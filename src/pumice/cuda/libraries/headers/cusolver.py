"""The interface of libcusolver. Generated from NVIDIA's headers by scripts/generate_library_tables.py."""

# ruff: noqa: E501
from enum import IntEnum


class cusolverDnFunction(IntEnum):
    CUSOLVERDN_GETRF = 0
    CUSOLVERDN_POTRF = 1
    CUSOLVERDN_SYEVBATCHED = 2
    CUSOLVERDN_GEQRF = 3
    CUSOLVERDN_SYEVD = 4
    CUSOLVERDN_GESVD = 5
    CUSOLVERDN_GEEV = 6


class cudaEmulationStrategy(IntEnum):
    CUDA_EMULATION_STRATEGY_DEFAULT = 0
    CUDA_EMULATION_STRATEGY_PERFORMANT = 1
    CUDA_EMULATION_STRATEGY_EAGER = 2


class cusolverStatus(IntEnum):
    CUSOLVER_STATUS_SUCCESS = 0
    CUSOLVER_STATUS_NOT_INITIALIZED = 1
    CUSOLVER_STATUS_ALLOC_FAILED = 2
    CUSOLVER_STATUS_INVALID_VALUE = 3
    CUSOLVER_STATUS_ARCH_MISMATCH = 4
    CUSOLVER_STATUS_MAPPING_ERROR = 5
    CUSOLVER_STATUS_EXECUTION_FAILED = 6
    CUSOLVER_STATUS_INTERNAL_ERROR = 7
    CUSOLVER_STATUS_MATRIX_TYPE_NOT_SUPPORTED = 8
    CUSOLVER_STATUS_NOT_SUPPORTED = 9
    CUSOLVER_STATUS_ZERO_PIVOT = 10
    CUSOLVER_STATUS_INVALID_LICENSE = 11
    CUSOLVER_STATUS_IRS_PARAMS_NOT_INITIALIZED = 12
    CUSOLVER_STATUS_IRS_PARAMS_INVALID = 13
    CUSOLVER_STATUS_IRS_PARAMS_INVALID_PREC = 14
    CUSOLVER_STATUS_IRS_PARAMS_INVALID_REFINE = 15
    CUSOLVER_STATUS_IRS_PARAMS_INVALID_MAXITER = 16
    CUSOLVER_STATUS_IRS_INTERNAL_ERROR = 20
    CUSOLVER_STATUS_IRS_NOT_SUPPORTED = 21
    CUSOLVER_STATUS_IRS_OUT_OF_RANGE = 22
    CUSOLVER_STATUS_IRS_NRHS_NOT_SUPPORTED_FOR_REFINE_GMRES = 23
    CUSOLVER_STATUS_IRS_INFOS_NOT_INITIALIZED = 25
    CUSOLVER_STATUS_IRS_INFOS_NOT_DESTROYED = 26
    CUSOLVER_STATUS_IRS_MATRIX_SINGULAR = 30
    CUSOLVER_STATUS_INVALID_WORKSPACE = 31


class cusolverEigType(IntEnum):
    CUSOLVER_EIG_TYPE_1 = 1
    CUSOLVER_EIG_TYPE_2 = 2
    CUSOLVER_EIG_TYPE_3 = 3


class cusolverEigMode(IntEnum):
    CUSOLVER_EIG_MODE_NOVECTOR = 0
    CUSOLVER_EIG_MODE_VECTOR = 1


class cusolverEigRange(IntEnum):
    CUSOLVER_EIG_RANGE_ALL = 1001
    CUSOLVER_EIG_RANGE_I = 1002
    CUSOLVER_EIG_RANGE_V = 1003


class cusolverEigComp(IntEnum):
    CUSOLVER_EIG_COMP_N = 10
    CUSOLVER_EIG_COMP_I = 11
    CUSOLVER_EIG_COMP_V = 12


class cusolverNorm(IntEnum):
    CUSOLVER_INF_NORM = 104
    CUSOLVER_MAX_NORM = 105
    CUSOLVER_ONE_NORM = 106
    CUSOLVER_FRO_NORM = 107


class cusolverIRSRefinement(IntEnum):
    CUSOLVER_IRS_REFINE_NOT_SET = 1100
    CUSOLVER_IRS_REFINE_NONE = 1101
    CUSOLVER_IRS_REFINE_CLASSICAL = 1102
    CUSOLVER_IRS_REFINE_CLASSICAL_GMRES = 1103
    CUSOLVER_IRS_REFINE_GMRES = 1104
    CUSOLVER_IRS_REFINE_GMRES_GMRES = 1105
    CUSOLVER_IRS_REFINE_GMRES_NOPCOND = 1106
    CUSOLVER_PREC_DD = 1150
    CUSOLVER_PREC_SS = 1151
    CUSOLVER_PREC_SHT = 1152


class cusolverPrecType(IntEnum):
    CUSOLVER_R_8I = 1201
    CUSOLVER_R_8U = 1202
    CUSOLVER_R_64F = 1203
    CUSOLVER_R_32F = 1204
    CUSOLVER_R_16F = 1205
    CUSOLVER_R_16BF = 1206
    CUSOLVER_R_TF32 = 1207
    CUSOLVER_R_AP = 1208
    CUSOLVER_C_8I = 1211
    CUSOLVER_C_8U = 1212
    CUSOLVER_C_64F = 1213
    CUSOLVER_C_32F = 1214
    CUSOLVER_C_16F = 1215
    CUSOLVER_C_16BF = 1216
    CUSOLVER_C_TF32 = 1217
    CUSOLVER_C_AP = 1218


class cusolverAlgMode(IntEnum):
    CUSOLVER_ALG_0 = 0
    CUSOLVER_ALG_1 = 1
    CUSOLVER_ALG_2 = 2


class cusolverStorevMode(IntEnum):
    CUBLAS_STOREV_COLUMNWISE = 0
    CUBLAS_STOREV_ROWWISE = 1


class cusolverDirectMode(IntEnum):
    CUBLAS_DIRECT_FORWARD = 0
    CUBLAS_DIRECT_BACKWARD = 1


class cusolverDeterministicMode(IntEnum):
    CUSOLVER_DETERMINISTIC_RESULTS = 1
    CUSOLVER_ALLOW_NON_DETERMINISTIC_RESULTS = 2


class cusolverMathMode(IntEnum):
    CUSOLVER_DEFAULT_MATH = 1
    CUSOLVER_FP32_EMULATED_BF16X9_MATH = 2
    CUSOLVER_FP64_EMULATED_FIXEDPOINT_MATH = 4
    CUSOLVER_FP32_FP64_EMULATED_MATH = 6


RELEASES = {"libcusolver.so.12": (12, 4, 2), "libcusolver.so.11": (11, 7, 5)}
PROTOTYPES = """
cusolverDnCCgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex64* ldda:int32 dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnCCgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex64* ldda:int32 dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnCCgesv handle:uint64 n:int32 nrhs:int32 dA:complex64* ldda:int32 dipiv:int32* dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnCCgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:complex64* ldda:int32 dipiv:int32* dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnCEgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex64* ldda:int32 dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnCEgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex64* ldda:int32 dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnCEgesv handle:uint64 n:int32 nrhs:int32 dA:complex64* ldda:int32 dipiv:int32* dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnCEgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:complex64* ldda:int32 dipiv:int32* dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnCKgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex64* ldda:int32 dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnCKgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex64* ldda:int32 dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnCKgesv handle:uint64 n:int32 nrhs:int32 dA:complex64* ldda:int32 dipiv:int32* dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnCKgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:complex64* ldda:int32 dipiv:int32* dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnCYgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex64* ldda:int32 dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnCYgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex64* ldda:int32 dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnCYgesv handle:uint64 n:int32 nrhs:int32 dA:complex64* ldda:int32 dipiv:int32* dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnCYgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:complex64* ldda:int32 dipiv:int32* dB:complex64* lddb:int32 dX:complex64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnCgebrd handle:uint64 m:int32 n:int32 A:complex64* lda:int32 D:float32* E:float32* TAUQ:complex64* TAUP:complex64* Work:complex64* Lwork:int32 devInfo:int32*
cusolverDnCgebrd_bufferSize handle:uint64 m:int32 n:int32 Lwork:int32*
cusolverDnCgeqrf handle:uint64 m:int32 n:int32 A:complex64* lda:int32 TAU:complex64* Workspace:complex64* Lwork:int32 devInfo:int32*
cusolverDnCgeqrf_bufferSize handle:uint64 m:int32 n:int32 A:complex64* lda:int32 lwork:int32*
cusolverDnCgesvd handle:uint64 jobu:int8 jobvt:int8 m:int32 n:int32 A:complex64* lda:int32 S:float32* U:complex64* ldu:int32 VT:complex64* ldvt:int32 work:complex64* lwork:int32 rwork:float32* info:int32*
cusolverDnCgesvd_bufferSize handle:uint64 m:int32 n:int32 lwork:int32*
cusolverDnCgesvdaStridedBatched handle:uint64 jobz:cusolverEigMode rank:int32 m:int32 n:int32 d_A:const.complex64* lda:int32 strideA:int64 d_S:float32* strideS:int64 d_U:complex64* ldu:int32 strideU:int64 d_V:complex64* ldv:int32 strideV:int64 d_work:complex64* lwork:int32 d_info:int32* h_R_nrmF:float64* batchSize:int32
cusolverDnCgesvdaStridedBatched_bufferSize handle:uint64 jobz:cusolverEigMode rank:int32 m:int32 n:int32 d_A:const.complex64* lda:int32 strideA:int64 d_S:const.float32* strideS:int64 d_U:const.complex64* ldu:int32 strideU:int64 d_V:const.complex64* ldv:int32 strideV:int64 lwork:int32* batchSize:int32
cusolverDnCgesvdj handle:uint64 jobz:cusolverEigMode econ:int32 m:int32 n:int32 A:complex64* lda:int32 S:float32* U:complex64* ldu:int32 V:complex64* ldv:int32 work:complex64* lwork:int32 info:int32* params:uint64
cusolverDnCgesvdjBatched handle:uint64 jobz:cusolverEigMode m:int32 n:int32 A:complex64* lda:int32 S:float32* U:complex64* ldu:int32 V:complex64* ldv:int32 work:complex64* lwork:int32 info:int32* params:uint64 batchSize:int32
cusolverDnCgesvdjBatched_bufferSize handle:uint64 jobz:cusolverEigMode m:int32 n:int32 A:const.complex64* lda:int32 S:const.float32* U:const.complex64* ldu:int32 V:const.complex64* ldv:int32 lwork:int32* params:uint64 batchSize:int32
cusolverDnCgesvdj_bufferSize handle:uint64 jobz:cusolverEigMode econ:int32 m:int32 n:int32 A:const.complex64* lda:int32 S:const.float32* U:const.complex64* ldu:int32 V:const.complex64* ldv:int32 lwork:int32* params:uint64
cusolverDnCgetrf handle:uint64 m:int32 n:int32 A:complex64* lda:int32 Workspace:complex64* devIpiv:int32* devInfo:int32*
cusolverDnCgetrf_bufferSize handle:uint64 m:int32 n:int32 A:complex64* lda:int32 Lwork:int32*
cusolverDnCgetrs handle:uint64 trans:cublasOperation n:int32 nrhs:int32 A:const.complex64* lda:int32 devIpiv:const.int32* B:complex64* ldb:int32 devInfo:int32*
cusolverDnCheevd handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:complex64* lda:int32 W:float32* work:complex64* lwork:int32 info:int32*
cusolverDnCheevd_bufferSize handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.complex64* lda:int32 W:const.float32* lwork:int32*
cusolverDnCheevdx handle:uint64 jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:complex64* lda:int32 vl:float32 vu:float32 il:int32 iu:int32 meig:int32* W:float32* work:complex64* lwork:int32 info:int32*
cusolverDnCheevdx_bufferSize handle:uint64 jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:const.complex64* lda:int32 vl:float32 vu:float32 il:int32 iu:int32 meig:int32* W:const.float32* lwork:int32*
cusolverDnCheevj handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:complex64* lda:int32 W:float32* work:complex64* lwork:int32 info:int32* params:uint64
cusolverDnCheevjBatched handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:complex64* lda:int32 W:float32* work:complex64* lwork:int32 info:int32* params:uint64 batchSize:int32
cusolverDnCheevjBatched_bufferSize handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.complex64* lda:int32 W:const.float32* lwork:int32* params:uint64 batchSize:int32
cusolverDnCheevj_bufferSize handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.complex64* lda:int32 W:const.float32* lwork:int32* params:uint64
cusolverDnChegvd handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:complex64* lda:int32 B:complex64* ldb:int32 W:float32* work:complex64* lwork:int32 info:int32*
cusolverDnChegvd_bufferSize handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.complex64* lda:int32 B:const.complex64* ldb:int32 W:const.float32* lwork:int32*
cusolverDnChegvdx handle:uint64 itype:cusolverEigType jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:complex64* lda:int32 B:complex64* ldb:int32 vl:float32 vu:float32 il:int32 iu:int32 meig:int32* W:float32* work:complex64* lwork:int32 info:int32*
cusolverDnChegvdx_bufferSize handle:uint64 itype:cusolverEigType jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:const.complex64* lda:int32 B:const.complex64* ldb:int32 vl:float32 vu:float32 il:int32 iu:int32 meig:int32* W:const.float32* lwork:int32*
cusolverDnChegvj handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:complex64* lda:int32 B:complex64* ldb:int32 W:float32* work:complex64* lwork:int32 info:int32* params:uint64
cusolverDnChegvj_bufferSize handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.complex64* lda:int32 B:const.complex64* ldb:int32 W:const.float32* lwork:int32* params:uint64
cusolverDnChetrd handle:uint64 uplo:cublasFillMode n:int32 A:complex64* lda:int32 d:float32* e:float32* tau:complex64* work:complex64* lwork:int32 info:int32*
cusolverDnChetrd_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:const.complex64* lda:int32 d:const.float32* e:const.float32* tau:const.complex64* lwork:int32*
cusolverDnClaswp handle:uint64 n:int32 A:complex64* lda:int32 k1:int32 k2:int32 devIpiv:const.int32* incx:int32
cusolverDnClauum handle:uint64 uplo:cublasFillMode n:int32 A:complex64* lda:int32 work:complex64* lwork:int32 devInfo:int32*
cusolverDnClauum_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:complex64* lda:int32 lwork:int32*
cusolverDnCpotrf handle:uint64 uplo:cublasFillMode n:int32 A:complex64* lda:int32 Workspace:complex64* Lwork:int32 devInfo:int32*
cusolverDnCpotrfBatched handle:uint64 uplo:cublasFillMode n:int32 Aarray:complex64** lda:int32 infoArray:int32* batchSize:int32
cusolverDnCpotrf_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:complex64* lda:int32 Lwork:int32*
cusolverDnCpotri handle:uint64 uplo:cublasFillMode n:int32 A:complex64* lda:int32 work:complex64* lwork:int32 devInfo:int32*
cusolverDnCpotri_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:complex64* lda:int32 lwork:int32*
cusolverDnCpotrs handle:uint64 uplo:cublasFillMode n:int32 nrhs:int32 A:const.complex64* lda:int32 B:complex64* ldb:int32 devInfo:int32*
cusolverDnCpotrsBatched handle:uint64 uplo:cublasFillMode n:int32 nrhs:int32 A:complex64** lda:int32 B:complex64** ldb:int32 d_info:int32* batchSize:int32
cusolverDnCreate handle:uint64*
cusolverDnCreateGesvdjInfo info:uint64*
cusolverDnCreateParams params:uint64*
cusolverDnCreateSyevjInfo info:uint64*
cusolverDnCsytrf handle:uint64 uplo:cublasFillMode n:int32 A:complex64* lda:int32 ipiv:int32* work:complex64* lwork:int32 info:int32*
cusolverDnCsytrf_bufferSize handle:uint64 n:int32 A:complex64* lda:int32 lwork:int32*
cusolverDnCsytri handle:uint64 uplo:cublasFillMode n:int32 A:complex64* lda:int32 ipiv:const.int32* work:complex64* lwork:int32 info:int32*
cusolverDnCsytri_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:complex64* lda:int32 ipiv:const.int32* lwork:int32*
cusolverDnCungbr handle:uint64 side:cublasSideMode m:int32 n:int32 k:int32 A:complex64* lda:int32 tau:const.complex64* work:complex64* lwork:int32 info:int32*
cusolverDnCungbr_bufferSize handle:uint64 side:cublasSideMode m:int32 n:int32 k:int32 A:const.complex64* lda:int32 tau:const.complex64* lwork:int32*
cusolverDnCungqr handle:uint64 m:int32 n:int32 k:int32 A:complex64* lda:int32 tau:const.complex64* work:complex64* lwork:int32 info:int32*
cusolverDnCungqr_bufferSize handle:uint64 m:int32 n:int32 k:int32 A:const.complex64* lda:int32 tau:const.complex64* lwork:int32*
cusolverDnCungtr handle:uint64 uplo:cublasFillMode n:int32 A:complex64* lda:int32 tau:const.complex64* work:complex64* lwork:int32 info:int32*
cusolverDnCungtr_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:const.complex64* lda:int32 tau:const.complex64* lwork:int32*
cusolverDnCunmqr handle:uint64 side:cublasSideMode trans:cublasOperation m:int32 n:int32 k:int32 A:const.complex64* lda:int32 tau:const.complex64* C:complex64* ldc:int32 work:complex64* lwork:int32 devInfo:int32*
cusolverDnCunmqr_bufferSize handle:uint64 side:cublasSideMode trans:cublasOperation m:int32 n:int32 k:int32 A:const.complex64* lda:int32 tau:const.complex64* C:const.complex64* ldc:int32 lwork:int32*
cusolverDnCunmtr handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation m:int32 n:int32 A:complex64* lda:int32 tau:complex64* C:complex64* ldc:int32 work:complex64* lwork:int32 info:int32*
cusolverDnCunmtr_bufferSize handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation m:int32 n:int32 A:const.complex64* lda:int32 tau:const.complex64* C:const.complex64* ldc:int32 lwork:int32*
cusolverDnDBgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:float64* ldda:int32 dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnDBgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:float64* ldda:int32 dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnDBgesv handle:uint64 n:int32 nrhs:int32 dA:float64* ldda:int32 dipiv:int32* dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnDBgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:float64* ldda:int32 dipiv:int32* dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnDDgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:float64* ldda:int32 dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnDDgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:float64* ldda:int32 dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnDDgesv handle:uint64 n:int32 nrhs:int32 dA:float64* ldda:int32 dipiv:int32* dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnDDgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:float64* ldda:int32 dipiv:int32* dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnDHgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:float64* ldda:int32 dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnDHgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:float64* ldda:int32 dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnDHgesv handle:uint64 n:int32 nrhs:int32 dA:float64* ldda:int32 dipiv:int32* dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnDHgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:float64* ldda:int32 dipiv:int32* dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnDSgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:float64* ldda:int32 dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnDSgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:float64* ldda:int32 dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnDSgesv handle:uint64 n:int32 nrhs:int32 dA:float64* ldda:int32 dipiv:int32* dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnDSgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:float64* ldda:int32 dipiv:int32* dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnDXgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:float64* ldda:int32 dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnDXgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:float64* ldda:int32 dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnDXgesv handle:uint64 n:int32 nrhs:int32 dA:float64* ldda:int32 dipiv:int32* dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnDXgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:float64* ldda:int32 dipiv:int32* dB:float64* lddb:int32 dX:float64* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnDestroy handle:uint64
cusolverDnDestroyGesvdjInfo info:uint64
cusolverDnDestroyParams params:uint64
cusolverDnDestroySyevjInfo info:uint64
cusolverDnDgebrd handle:uint64 m:int32 n:int32 A:float64* lda:int32 D:float64* E:float64* TAUQ:float64* TAUP:float64* Work:float64* Lwork:int32 devInfo:int32*
cusolverDnDgebrd_bufferSize handle:uint64 m:int32 n:int32 Lwork:int32*
cusolverDnDgeqrf handle:uint64 m:int32 n:int32 A:float64* lda:int32 TAU:float64* Workspace:float64* Lwork:int32 devInfo:int32*
cusolverDnDgeqrf_bufferSize handle:uint64 m:int32 n:int32 A:float64* lda:int32 lwork:int32*
cusolverDnDgesvd handle:uint64 jobu:int8 jobvt:int8 m:int32 n:int32 A:float64* lda:int32 S:float64* U:float64* ldu:int32 VT:float64* ldvt:int32 work:float64* lwork:int32 rwork:float64* info:int32*
cusolverDnDgesvd_bufferSize handle:uint64 m:int32 n:int32 lwork:int32*
cusolverDnDgesvdaStridedBatched handle:uint64 jobz:cusolverEigMode rank:int32 m:int32 n:int32 d_A:const.float64* lda:int32 strideA:int64 d_S:float64* strideS:int64 d_U:float64* ldu:int32 strideU:int64 d_V:float64* ldv:int32 strideV:int64 d_work:float64* lwork:int32 d_info:int32* h_R_nrmF:float64* batchSize:int32
cusolverDnDgesvdaStridedBatched_bufferSize handle:uint64 jobz:cusolverEigMode rank:int32 m:int32 n:int32 d_A:const.float64* lda:int32 strideA:int64 d_S:const.float64* strideS:int64 d_U:const.float64* ldu:int32 strideU:int64 d_V:const.float64* ldv:int32 strideV:int64 lwork:int32* batchSize:int32
cusolverDnDgesvdj handle:uint64 jobz:cusolverEigMode econ:int32 m:int32 n:int32 A:float64* lda:int32 S:float64* U:float64* ldu:int32 V:float64* ldv:int32 work:float64* lwork:int32 info:int32* params:uint64
cusolverDnDgesvdjBatched handle:uint64 jobz:cusolverEigMode m:int32 n:int32 A:float64* lda:int32 S:float64* U:float64* ldu:int32 V:float64* ldv:int32 work:float64* lwork:int32 info:int32* params:uint64 batchSize:int32
cusolverDnDgesvdjBatched_bufferSize handle:uint64 jobz:cusolverEigMode m:int32 n:int32 A:const.float64* lda:int32 S:const.float64* U:const.float64* ldu:int32 V:const.float64* ldv:int32 lwork:int32* params:uint64 batchSize:int32
cusolverDnDgesvdj_bufferSize handle:uint64 jobz:cusolverEigMode econ:int32 m:int32 n:int32 A:const.float64* lda:int32 S:const.float64* U:const.float64* ldu:int32 V:const.float64* ldv:int32 lwork:int32* params:uint64
cusolverDnDgetrf handle:uint64 m:int32 n:int32 A:float64* lda:int32 Workspace:float64* devIpiv:int32* devInfo:int32*
cusolverDnDgetrf_bufferSize handle:uint64 m:int32 n:int32 A:float64* lda:int32 Lwork:int32*
cusolverDnDgetrs handle:uint64 trans:cublasOperation n:int32 nrhs:int32 A:const.float64* lda:int32 devIpiv:const.int32* B:float64* ldb:int32 devInfo:int32*
cusolverDnDlaswp handle:uint64 n:int32 A:float64* lda:int32 k1:int32 k2:int32 devIpiv:const.int32* incx:int32
cusolverDnDlauum handle:uint64 uplo:cublasFillMode n:int32 A:float64* lda:int32 work:float64* lwork:int32 devInfo:int32*
cusolverDnDlauum_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:float64* lda:int32 lwork:int32*
cusolverDnDorgbr handle:uint64 side:cublasSideMode m:int32 n:int32 k:int32 A:float64* lda:int32 tau:const.float64* work:float64* lwork:int32 info:int32*
cusolverDnDorgbr_bufferSize handle:uint64 side:cublasSideMode m:int32 n:int32 k:int32 A:const.float64* lda:int32 tau:const.float64* lwork:int32*
cusolverDnDorgqr handle:uint64 m:int32 n:int32 k:int32 A:float64* lda:int32 tau:const.float64* work:float64* lwork:int32 info:int32*
cusolverDnDorgqr_bufferSize handle:uint64 m:int32 n:int32 k:int32 A:const.float64* lda:int32 tau:const.float64* lwork:int32*
cusolverDnDorgtr handle:uint64 uplo:cublasFillMode n:int32 A:float64* lda:int32 tau:const.float64* work:float64* lwork:int32 info:int32*
cusolverDnDorgtr_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:const.float64* lda:int32 tau:const.float64* lwork:int32*
cusolverDnDormqr handle:uint64 side:cublasSideMode trans:cublasOperation m:int32 n:int32 k:int32 A:const.float64* lda:int32 tau:const.float64* C:float64* ldc:int32 work:float64* lwork:int32 devInfo:int32*
cusolverDnDormqr_bufferSize handle:uint64 side:cublasSideMode trans:cublasOperation m:int32 n:int32 k:int32 A:const.float64* lda:int32 tau:const.float64* C:const.float64* ldc:int32 lwork:int32*
cusolverDnDormtr handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation m:int32 n:int32 A:float64* lda:int32 tau:float64* C:float64* ldc:int32 work:float64* lwork:int32 info:int32*
cusolverDnDormtr_bufferSize handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation m:int32 n:int32 A:const.float64* lda:int32 tau:const.float64* C:const.float64* ldc:int32 lwork:int32*
cusolverDnDpotrf handle:uint64 uplo:cublasFillMode n:int32 A:float64* lda:int32 Workspace:float64* Lwork:int32 devInfo:int32*
cusolverDnDpotrfBatched handle:uint64 uplo:cublasFillMode n:int32 Aarray:float64** lda:int32 infoArray:int32* batchSize:int32
cusolverDnDpotrf_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:float64* lda:int32 Lwork:int32*
cusolverDnDpotri handle:uint64 uplo:cublasFillMode n:int32 A:float64* lda:int32 work:float64* lwork:int32 devInfo:int32*
cusolverDnDpotri_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:float64* lda:int32 lwork:int32*
cusolverDnDpotrs handle:uint64 uplo:cublasFillMode n:int32 nrhs:int32 A:const.float64* lda:int32 B:float64* ldb:int32 devInfo:int32*
cusolverDnDpotrsBatched handle:uint64 uplo:cublasFillMode n:int32 nrhs:int32 A:float64** lda:int32 B:float64** ldb:int32 d_info:int32* batchSize:int32
cusolverDnDsyevd handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:float64* lda:int32 W:float64* work:float64* lwork:int32 info:int32*
cusolverDnDsyevd_bufferSize handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.float64* lda:int32 W:const.float64* lwork:int32*
cusolverDnDsyevdx handle:uint64 jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:float64* lda:int32 vl:float64 vu:float64 il:int32 iu:int32 meig:int32* W:float64* work:float64* lwork:int32 info:int32*
cusolverDnDsyevdx_bufferSize handle:uint64 jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:const.float64* lda:int32 vl:float64 vu:float64 il:int32 iu:int32 meig:int32* W:const.float64* lwork:int32*
cusolverDnDsyevj handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:float64* lda:int32 W:float64* work:float64* lwork:int32 info:int32* params:uint64
cusolverDnDsyevjBatched handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:float64* lda:int32 W:float64* work:float64* lwork:int32 info:int32* params:uint64 batchSize:int32
cusolverDnDsyevjBatched_bufferSize handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.float64* lda:int32 W:const.float64* lwork:int32* params:uint64 batchSize:int32
cusolverDnDsyevj_bufferSize handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.float64* lda:int32 W:const.float64* lwork:int32* params:uint64
cusolverDnDsygvd handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:float64* lda:int32 B:float64* ldb:int32 W:float64* work:float64* lwork:int32 info:int32*
cusolverDnDsygvd_bufferSize handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.float64* lda:int32 B:const.float64* ldb:int32 W:const.float64* lwork:int32*
cusolverDnDsygvdx handle:uint64 itype:cusolverEigType jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:float64* lda:int32 B:float64* ldb:int32 vl:float64 vu:float64 il:int32 iu:int32 meig:int32* W:float64* work:float64* lwork:int32 info:int32*
cusolverDnDsygvdx_bufferSize handle:uint64 itype:cusolverEigType jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:const.float64* lda:int32 B:const.float64* ldb:int32 vl:float64 vu:float64 il:int32 iu:int32 meig:int32* W:const.float64* lwork:int32*
cusolverDnDsygvj handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:float64* lda:int32 B:float64* ldb:int32 W:float64* work:float64* lwork:int32 info:int32* params:uint64
cusolverDnDsygvj_bufferSize handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.float64* lda:int32 B:const.float64* ldb:int32 W:const.float64* lwork:int32* params:uint64
cusolverDnDsytrd handle:uint64 uplo:cublasFillMode n:int32 A:float64* lda:int32 d:float64* e:float64* tau:float64* work:float64* lwork:int32 info:int32*
cusolverDnDsytrd_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:const.float64* lda:int32 d:const.float64* e:const.float64* tau:const.float64* lwork:int32*
cusolverDnDsytrf handle:uint64 uplo:cublasFillMode n:int32 A:float64* lda:int32 ipiv:int32* work:float64* lwork:int32 info:int32*
cusolverDnDsytrf_bufferSize handle:uint64 n:int32 A:float64* lda:int32 lwork:int32*
cusolverDnDsytri handle:uint64 uplo:cublasFillMode n:int32 A:float64* lda:int32 ipiv:const.int32* work:float64* lwork:int32 info:int32*
cusolverDnDsytri_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:float64* lda:int32 ipiv:const.int32* lwork:int32*
cusolverDnGetDeterministicMode handle:uint64 mode:cusolverDeterministicMode*
cusolverDnGetEmulationSpecialValuesSupport handle:uint64 mask:cudaEmulationSpecialValuesSupport*
cusolverDnGetEmulationStrategy handle:uint64 strategy:cudaEmulationStrategy*
cusolverDnGetFixedPointEmulationMantissaBitOffset handle:uint64 mantissaBitOffset:int32*
cusolverDnGetFixedPointEmulationMantissaControl handle:uint64 control:cudaEmulationMantissaControl*
cusolverDnGetFixedPointEmulationMaxMantissaBitCount handle:uint64 mantissaBitCount:int32*
cusolverDnGetMathMode handle:uint64 mode:cusolverMathMode*
cusolverDnGetStream handle:uint64 streamId:uint64*
cusolverDnIRSInfosCreate infos_ptr:uint64*
cusolverDnIRSInfosDestroy infos:uint64
cusolverDnIRSInfosGetMaxIters infos:uint64 maxiters:int32*
cusolverDnIRSInfosGetNiters infos:uint64 niters:int32*
cusolverDnIRSInfosGetOuterNiters infos:uint64 outer_niters:int32*
cusolverDnIRSInfosGetResidualHistory infos:uint64 residual_history:void**
cusolverDnIRSInfosRequestResidual infos:uint64
cusolverDnIRSParamsCreate params_ptr:uint64*
cusolverDnIRSParamsDestroy params:uint64
cusolverDnIRSParamsDisableFallback params:uint64
cusolverDnIRSParamsEnableFallback params:uint64
cusolverDnIRSParamsGetMaxIters params:uint64 maxiters:int32*
cusolverDnIRSParamsSetMaxIters params:uint64 maxiters:int32
cusolverDnIRSParamsSetMaxItersInner params:uint64 maxiters_inner:int32
cusolverDnIRSParamsSetRefinementSolver params:uint64 refinement_solver:cusolverIRSRefinement
cusolverDnIRSParamsSetSolverLowestPrecision params:uint64 solver_lowest_precision:cusolverPrecType
cusolverDnIRSParamsSetSolverMainPrecision params:uint64 solver_main_precision:cusolverPrecType
cusolverDnIRSParamsSetSolverPrecisions params:uint64 solver_main_precision:cusolverPrecType solver_lowest_precision:cusolverPrecType
cusolverDnIRSParamsSetTol params:uint64 val:float64
cusolverDnIRSParamsSetTolInner params:uint64 val:float64
cusolverDnIRSXgels handle:uint64 gels_irs_params:uint64 gels_irs_infos:uint64 m:int32 n:int32 nrhs:int32 dA:void* ldda:int32 dB:void* lddb:int32 dX:void* lddx:int32 dWorkspace:void* lwork_bytes:uint64 niters:int32* d_info:int32*
cusolverDnIRSXgels_bufferSize handle:uint64 params:uint64 m:int32 n:int32 nrhs:int32 lwork_bytes:uint64*
cusolverDnIRSXgesv handle:uint64 gesv_irs_params:uint64 gesv_irs_infos:uint64 n:int32 nrhs:int32 dA:void* ldda:int32 dB:void* lddb:int32 dX:void* lddx:int32 dWorkspace:void* lwork_bytes:uint64 niters:int32* d_info:int32*
cusolverDnIRSXgesv_bufferSize handle:uint64 params:uint64 n:int32 nrhs:int32 lwork_bytes:uint64*
cusolverDnSBgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:float32* ldda:int32 dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnSBgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:float32* ldda:int32 dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnSBgesv handle:uint64 n:int32 nrhs:int32 dA:float32* ldda:int32 dipiv:int32* dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnSBgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:float32* ldda:int32 dipiv:int32* dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnSHgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:float32* ldda:int32 dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnSHgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:float32* ldda:int32 dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnSHgesv handle:uint64 n:int32 nrhs:int32 dA:float32* ldda:int32 dipiv:int32* dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnSHgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:float32* ldda:int32 dipiv:int32* dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnSSgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:float32* ldda:int32 dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnSSgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:float32* ldda:int32 dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnSSgesv handle:uint64 n:int32 nrhs:int32 dA:float32* ldda:int32 dipiv:int32* dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnSSgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:float32* ldda:int32 dipiv:int32* dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnSXgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:float32* ldda:int32 dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnSXgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:float32* ldda:int32 dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnSXgesv handle:uint64 n:int32 nrhs:int32 dA:float32* ldda:int32 dipiv:int32* dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnSXgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:float32* ldda:int32 dipiv:int32* dB:float32* lddb:int32 dX:float32* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnSetAdvOptions params:uint64 function:cusolverDnFunction algo:cusolverAlgMode
cusolverDnSetDeterministicMode handle:uint64 mode:cusolverDeterministicMode
cusolverDnSetEmulationSpecialValuesSupport handle:uint64 mask:cudaEmulationSpecialValuesSupport
cusolverDnSetEmulationStrategy handle:uint64 strategy:cudaEmulationStrategy
cusolverDnSetFixedPointEmulationMantissaBitOffset handle:uint64 mantissaBitOffset:int32
cusolverDnSetFixedPointEmulationMantissaControl handle:uint64 control:cudaEmulationMantissaControl
cusolverDnSetFixedPointEmulationMaxMantissaBitCount handle:uint64 mantissaBitCount:int32
cusolverDnSetMathMode handle:uint64 mode:cusolverMathMode
cusolverDnSetStream handle:uint64 streamId:uint64
cusolverDnSgebrd handle:uint64 m:int32 n:int32 A:float32* lda:int32 D:float32* E:float32* TAUQ:float32* TAUP:float32* Work:float32* Lwork:int32 devInfo:int32*
cusolverDnSgebrd_bufferSize handle:uint64 m:int32 n:int32 Lwork:int32*
cusolverDnSgeqrf handle:uint64 m:int32 n:int32 A:float32* lda:int32 TAU:float32* Workspace:float32* Lwork:int32 devInfo:int32*
cusolverDnSgeqrf_bufferSize handle:uint64 m:int32 n:int32 A:float32* lda:int32 lwork:int32*
cusolverDnSgesvd handle:uint64 jobu:int8 jobvt:int8 m:int32 n:int32 A:float32* lda:int32 S:float32* U:float32* ldu:int32 VT:float32* ldvt:int32 work:float32* lwork:int32 rwork:float32* info:int32*
cusolverDnSgesvd_bufferSize handle:uint64 m:int32 n:int32 lwork:int32*
cusolverDnSgesvdaStridedBatched handle:uint64 jobz:cusolverEigMode rank:int32 m:int32 n:int32 d_A:const.float32* lda:int32 strideA:int64 d_S:float32* strideS:int64 d_U:float32* ldu:int32 strideU:int64 d_V:float32* ldv:int32 strideV:int64 d_work:float32* lwork:int32 d_info:int32* h_R_nrmF:float64* batchSize:int32
cusolverDnSgesvdaStridedBatched_bufferSize handle:uint64 jobz:cusolverEigMode rank:int32 m:int32 n:int32 d_A:const.float32* lda:int32 strideA:int64 d_S:const.float32* strideS:int64 d_U:const.float32* ldu:int32 strideU:int64 d_V:const.float32* ldv:int32 strideV:int64 lwork:int32* batchSize:int32
cusolverDnSgesvdj handle:uint64 jobz:cusolverEigMode econ:int32 m:int32 n:int32 A:float32* lda:int32 S:float32* U:float32* ldu:int32 V:float32* ldv:int32 work:float32* lwork:int32 info:int32* params:uint64
cusolverDnSgesvdjBatched handle:uint64 jobz:cusolverEigMode m:int32 n:int32 A:float32* lda:int32 S:float32* U:float32* ldu:int32 V:float32* ldv:int32 work:float32* lwork:int32 info:int32* params:uint64 batchSize:int32
cusolverDnSgesvdjBatched_bufferSize handle:uint64 jobz:cusolverEigMode m:int32 n:int32 A:const.float32* lda:int32 S:const.float32* U:const.float32* ldu:int32 V:const.float32* ldv:int32 lwork:int32* params:uint64 batchSize:int32
cusolverDnSgesvdj_bufferSize handle:uint64 jobz:cusolverEigMode econ:int32 m:int32 n:int32 A:const.float32* lda:int32 S:const.float32* U:const.float32* ldu:int32 V:const.float32* ldv:int32 lwork:int32* params:uint64
cusolverDnSgetrf handle:uint64 m:int32 n:int32 A:float32* lda:int32 Workspace:float32* devIpiv:int32* devInfo:int32*
cusolverDnSgetrf_bufferSize handle:uint64 m:int32 n:int32 A:float32* lda:int32 Lwork:int32*
cusolverDnSgetrs handle:uint64 trans:cublasOperation n:int32 nrhs:int32 A:const.float32* lda:int32 devIpiv:const.int32* B:float32* ldb:int32 devInfo:int32*
cusolverDnSlaswp handle:uint64 n:int32 A:float32* lda:int32 k1:int32 k2:int32 devIpiv:const.int32* incx:int32
cusolverDnSlauum handle:uint64 uplo:cublasFillMode n:int32 A:float32* lda:int32 work:float32* lwork:int32 devInfo:int32*
cusolverDnSlauum_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:float32* lda:int32 lwork:int32*
cusolverDnSorgbr handle:uint64 side:cublasSideMode m:int32 n:int32 k:int32 A:float32* lda:int32 tau:const.float32* work:float32* lwork:int32 info:int32*
cusolverDnSorgbr_bufferSize handle:uint64 side:cublasSideMode m:int32 n:int32 k:int32 A:const.float32* lda:int32 tau:const.float32* lwork:int32*
cusolverDnSorgqr handle:uint64 m:int32 n:int32 k:int32 A:float32* lda:int32 tau:const.float32* work:float32* lwork:int32 info:int32*
cusolverDnSorgqr_bufferSize handle:uint64 m:int32 n:int32 k:int32 A:const.float32* lda:int32 tau:const.float32* lwork:int32*
cusolverDnSorgtr handle:uint64 uplo:cublasFillMode n:int32 A:float32* lda:int32 tau:const.float32* work:float32* lwork:int32 info:int32*
cusolverDnSorgtr_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:const.float32* lda:int32 tau:const.float32* lwork:int32*
cusolverDnSormqr handle:uint64 side:cublasSideMode trans:cublasOperation m:int32 n:int32 k:int32 A:const.float32* lda:int32 tau:const.float32* C:float32* ldc:int32 work:float32* lwork:int32 devInfo:int32*
cusolverDnSormqr_bufferSize handle:uint64 side:cublasSideMode trans:cublasOperation m:int32 n:int32 k:int32 A:const.float32* lda:int32 tau:const.float32* C:const.float32* ldc:int32 lwork:int32*
cusolverDnSormtr handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation m:int32 n:int32 A:float32* lda:int32 tau:float32* C:float32* ldc:int32 work:float32* lwork:int32 info:int32*
cusolverDnSormtr_bufferSize handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation m:int32 n:int32 A:const.float32* lda:int32 tau:const.float32* C:const.float32* ldc:int32 lwork:int32*
cusolverDnSpotrf handle:uint64 uplo:cublasFillMode n:int32 A:float32* lda:int32 Workspace:float32* Lwork:int32 devInfo:int32*
cusolverDnSpotrfBatched handle:uint64 uplo:cublasFillMode n:int32 Aarray:float32** lda:int32 infoArray:int32* batchSize:int32
cusolverDnSpotrf_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:float32* lda:int32 Lwork:int32*
cusolverDnSpotri handle:uint64 uplo:cublasFillMode n:int32 A:float32* lda:int32 work:float32* lwork:int32 devInfo:int32*
cusolverDnSpotri_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:float32* lda:int32 lwork:int32*
cusolverDnSpotrs handle:uint64 uplo:cublasFillMode n:int32 nrhs:int32 A:const.float32* lda:int32 B:float32* ldb:int32 devInfo:int32*
cusolverDnSpotrsBatched handle:uint64 uplo:cublasFillMode n:int32 nrhs:int32 A:float32** lda:int32 B:float32** ldb:int32 d_info:int32* batchSize:int32
cusolverDnSsyevd handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:float32* lda:int32 W:float32* work:float32* lwork:int32 info:int32*
cusolverDnSsyevd_bufferSize handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.float32* lda:int32 W:const.float32* lwork:int32*
cusolverDnSsyevdx handle:uint64 jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:float32* lda:int32 vl:float32 vu:float32 il:int32 iu:int32 meig:int32* W:float32* work:float32* lwork:int32 info:int32*
cusolverDnSsyevdx_bufferSize handle:uint64 jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:const.float32* lda:int32 vl:float32 vu:float32 il:int32 iu:int32 meig:int32* W:const.float32* lwork:int32*
cusolverDnSsyevj handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:float32* lda:int32 W:float32* work:float32* lwork:int32 info:int32* params:uint64
cusolverDnSsyevjBatched handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:float32* lda:int32 W:float32* work:float32* lwork:int32 info:int32* params:uint64 batchSize:int32
cusolverDnSsyevjBatched_bufferSize handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.float32* lda:int32 W:const.float32* lwork:int32* params:uint64 batchSize:int32
cusolverDnSsyevj_bufferSize handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.float32* lda:int32 W:const.float32* lwork:int32* params:uint64
cusolverDnSsygvd handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:float32* lda:int32 B:float32* ldb:int32 W:float32* work:float32* lwork:int32 info:int32*
cusolverDnSsygvd_bufferSize handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.float32* lda:int32 B:const.float32* ldb:int32 W:const.float32* lwork:int32*
cusolverDnSsygvdx handle:uint64 itype:cusolverEigType jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:float32* lda:int32 B:float32* ldb:int32 vl:float32 vu:float32 il:int32 iu:int32 meig:int32* W:float32* work:float32* lwork:int32 info:int32*
cusolverDnSsygvdx_bufferSize handle:uint64 itype:cusolverEigType jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:const.float32* lda:int32 B:const.float32* ldb:int32 vl:float32 vu:float32 il:int32 iu:int32 meig:int32* W:const.float32* lwork:int32*
cusolverDnSsygvj handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:float32* lda:int32 B:float32* ldb:int32 W:float32* work:float32* lwork:int32 info:int32* params:uint64
cusolverDnSsygvj_bufferSize handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.float32* lda:int32 B:const.float32* ldb:int32 W:const.float32* lwork:int32* params:uint64
cusolverDnSsytrd handle:uint64 uplo:cublasFillMode n:int32 A:float32* lda:int32 d:float32* e:float32* tau:float32* work:float32* lwork:int32 info:int32*
cusolverDnSsytrd_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:const.float32* lda:int32 d:const.float32* e:const.float32* tau:const.float32* lwork:int32*
cusolverDnSsytrf handle:uint64 uplo:cublasFillMode n:int32 A:float32* lda:int32 ipiv:int32* work:float32* lwork:int32 info:int32*
cusolverDnSsytrf_bufferSize handle:uint64 n:int32 A:float32* lda:int32 lwork:int32*
cusolverDnSsytri handle:uint64 uplo:cublasFillMode n:int32 A:float32* lda:int32 ipiv:const.int32* work:float32* lwork:int32 info:int32*
cusolverDnSsytri_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:float32* lda:int32 ipiv:const.int32* lwork:int32*
cusolverDnXgeev handle:uint64 params:uint64 jobvl:cusolverEigMode jobvr:cusolverEigMode n:int64 dataTypeA:cudaDataType A:void* lda:int64 dataTypeW:cudaDataType W:void* dataTypeVL:cudaDataType VL:void* ldvl:int64 dataTypeVR:cudaDataType VR:void* ldvr:int64 computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 info:int32*
cusolverDnXgeev_bufferSize handle:uint64 params:uint64 jobvl:cusolverEigMode jobvr:cusolverEigMode n:int64 dataTypeA:cudaDataType A:const.void* lda:int64 dataTypeW:cudaDataType W:const.void* dataTypeVL:cudaDataType VL:const.void* ldvl:int64 dataTypeVR:cudaDataType VR:const.void* ldvr:int64 computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXgeqrf handle:uint64 params:uint64 m:int64 n:int64 dataTypeA:cudaDataType A:void* lda:int64 dataTypeTau:cudaDataType tau:void* computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 info:int32*
cusolverDnXgeqrf_bufferSize handle:uint64 params:uint64 m:int64 n:int64 dataTypeA:cudaDataType A:const.void* lda:int64 dataTypeTau:cudaDataType tau:const.void* computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXgesvd handle:uint64 params:uint64 jobu:int8 jobvt:int8 m:int64 n:int64 dataTypeA:cudaDataType A:void* lda:int64 dataTypeS:cudaDataType S:void* dataTypeU:cudaDataType U:void* ldu:int64 dataTypeVT:cudaDataType VT:void* ldvt:int64 computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 info:int32*
cusolverDnXgesvd_bufferSize handle:uint64 params:uint64 jobu:int8 jobvt:int8 m:int64 n:int64 dataTypeA:cudaDataType A:const.void* lda:int64 dataTypeS:cudaDataType S:const.void* dataTypeU:cudaDataType U:const.void* ldu:int64 dataTypeVT:cudaDataType VT:const.void* ldvt:int64 computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXgesvdjGetResidual handle:uint64 info:uint64 residual:float64*
cusolverDnXgesvdjGetSweeps handle:uint64 info:uint64 executed_sweeps:int32*
cusolverDnXgesvdjSetMaxSweeps info:uint64 max_sweeps:int32
cusolverDnXgesvdjSetSortEig info:uint64 sort_svd:int32
cusolverDnXgesvdjSetTolerance info:uint64 tolerance:float64
cusolverDnXgesvdp handle:uint64 params:uint64 jobz:cusolverEigMode econ:int32 m:int64 n:int64 dataTypeA:cudaDataType A:void* lda:int64 dataTypeS:cudaDataType S:void* dataTypeU:cudaDataType U:void* ldu:int64 dataTypeV:cudaDataType V:void* ldv:int64 computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 d_info:int32* h_err_sigma:float64*
cusolverDnXgesvdp_bufferSize handle:uint64 params:uint64 jobz:cusolverEigMode econ:int32 m:int64 n:int64 dataTypeA:cudaDataType A:const.void* lda:int64 dataTypeS:cudaDataType S:const.void* dataTypeU:cudaDataType U:const.void* ldu:int64 dataTypeV:cudaDataType V:const.void* ldv:int64 computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXgesvdr handle:uint64 params:uint64 jobu:int8 jobv:int8 m:int64 n:int64 k:int64 p:int64 niters:int64 dataTypeA:cudaDataType A:void* lda:int64 dataTypeSrand:cudaDataType Srand:void* dataTypeUrand:cudaDataType Urand:void* ldUrand:int64 dataTypeVrand:cudaDataType Vrand:void* ldVrand:int64 computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 d_info:int32*
cusolverDnXgesvdr_bufferSize handle:uint64 params:uint64 jobu:int8 jobv:int8 m:int64 n:int64 k:int64 p:int64 niters:int64 dataTypeA:cudaDataType A:const.void* lda:int64 dataTypeSrand:cudaDataType Srand:const.void* dataTypeUrand:cudaDataType Urand:const.void* ldUrand:int64 dataTypeVrand:cudaDataType Vrand:const.void* ldVrand:int64 computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXgetrf handle:uint64 params:uint64 m:int64 n:int64 dataTypeA:cudaDataType A:void* lda:int64 ipiv:int64* computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 info:int32*
cusolverDnXgetrf_bufferSize handle:uint64 params:uint64 m:int64 n:int64 dataTypeA:cudaDataType A:const.void* lda:int64 computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXgetrs handle:uint64 params:uint64 trans:cublasOperation n:int64 nrhs:int64 dataTypeA:cudaDataType A:const.void* lda:int64 ipiv:const.int64* dataTypeB:cudaDataType B:void* ldb:int64 info:int32*
cusolverDnXhetrf handle:uint64 params:uint64 uplo:cublasFillMode n:int64 dataTypeA:cudaDataType A:void* lda:int64 ipiv:int64* computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 info:int32*
cusolverDnXhetrf_bufferSize handle:uint64 params:uint64 uplo:cublasFillMode n:int64 dataTypeA:cudaDataType A:const.void* lda:int64 ipiv:const.int64* computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXhetrs handle:uint64 params:uint64 uplo:cublasFillMode n:int64 nrhs:int64 dataTypeA:cudaDataType A:const.void* lda:int64 ipiv:const.int64* dataTypeB:cudaDataType B:void* ldb:int64 bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 info:int32*
cusolverDnXhetrs_bufferSize handle:uint64 params:uint64 uplo:cublasFillMode n:int64 nrhs:int64 dataTypeA:cudaDataType A:const.void* lda:int64 ipiv:const.int64* dataTypeB:cudaDataType B:void* ldb:int64 workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXlarft handle:uint64 params:uint64 direct:cusolverDirectMode storev:cusolverStorevMode n:int64 k:int64 dataTypeV:cudaDataType V:const.void* ldv:int64 dataTypeTau:cudaDataType tau:const.void* dataTypeT:cudaDataType T:void* ldt:int64 computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64
cusolverDnXlarft_bufferSize handle:uint64 params:uint64 direct:cusolverDirectMode storev:cusolverStorevMode n:int64 k:int64 dataTypeV:cudaDataType V:const.void* ldv:int64 dataTypeTau:cudaDataType tau:const.void* dataTypeT:cudaDataType T:void* ldt:int64 computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXpolar handle:uint64 params:uint64 uplo:cublasFillMode M:int64 N:int64 dataTypeA:cudaDataType A:void* lda:int64 dataTypeH:cudaDataType H:void* ldh:int64 computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 d_res_nrm:float64* d_A_nrmF:float64* d_rcond:float64* d_info:int32*
cusolverDnXpolar_bufferSize handle:uint64 params:uint64 uplo:cublasFillMode M:int64 N:int64 dataTypeA:cudaDataType A:const.void* lda:int64 dataTypeH:cudaDataType H:const.void* ldh:int64 computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXpotrf handle:uint64 params:uint64 uplo:cublasFillMode n:int64 dataTypeA:cudaDataType A:void* lda:int64 computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 info:int32*
cusolverDnXpotrf_bufferSize handle:uint64 params:uint64 uplo:cublasFillMode n:int64 dataTypeA:cudaDataType A:const.void* lda:int64 computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXpotrs handle:uint64 params:uint64 uplo:cublasFillMode n:int64 nrhs:int64 dataTypeA:cudaDataType A:const.void* lda:int64 dataTypeB:cudaDataType B:void* ldb:int64 info:int32*
cusolverDnXstedc handle:uint64 params:uint64 compz:cusolverEigComp n:int64 dataTypeDE:cudaDataType D:void* E:void* dataTypeZ:cudaDataType Z:void* ldz:int64 computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 info:int32*
cusolverDnXstedc_bufferSize handle:uint64 params:uint64 compz:cusolverEigComp n:int64 dataTypeDE:cudaDataType D:const.void* E:const.void* dataTypeZ:cudaDataType Z:const.void* ldz:int64 computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXsyevBatched handle:uint64 params:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int64 dataTypeA:cudaDataType A:void* lda:int64 dataTypeW:cudaDataType W:void* computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 info:int32* batchSize:int64
cusolverDnXsyevBatched_bufferSize handle:uint64 params:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int64 dataTypeA:cudaDataType A:const.void* lda:int64 dataTypeW:cudaDataType W:const.void* computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64* batchSize:int64
cusolverDnXsyevd handle:uint64 params:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int64 dataTypeA:cudaDataType A:void* lda:int64 dataTypeW:cudaDataType W:void* computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 info:int32*
cusolverDnXsyevd_bufferSize handle:uint64 params:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int64 dataTypeA:cudaDataType A:const.void* lda:int64 dataTypeW:cudaDataType W:const.void* computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXsyevdx handle:uint64 params:uint64 jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int64 dataTypeA:cudaDataType A:void* lda:int64 vl:void* vu:void* il:int64 iu:int64 meig64:int64* dataTypeW:cudaDataType W:void* computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 info:int32*
cusolverDnXsyevdx_bufferSize handle:uint64 params:uint64 jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int64 dataTypeA:cudaDataType A:const.void* lda:int64 vl:void* vu:void* il:int64 iu:int64 h_meig:int64* dataTypeW:cudaDataType W:const.void* computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXsyevjGetResidual handle:uint64 info:uint64 residual:float64*
cusolverDnXsyevjGetSweeps handle:uint64 info:uint64 executed_sweeps:int32*
cusolverDnXsyevjSetMaxSweeps info:uint64 max_sweeps:int32
cusolverDnXsyevjSetSortEig info:uint64 sort_eig:int32
cusolverDnXsyevjSetTolerance info:uint64 tolerance:float64
cusolverDnXsygvStridedBatched handle:uint64 params:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int64 dataTypeA:cudaDataType A:void* lda:int64 strideA:int64 dataTypeB:cudaDataType B:void* ldb:int64 strideB:int64 dataTypeW:cudaDataType W:void* strideW:int64 computeType:cudaDataType batchSize:int64 bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 info:int32*
cusolverDnXsygvStridedBatched_bufferSize handle:uint64 params:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int64 dataTypeA:cudaDataType A:const.void* lda:int64 strideA:int64 dataTypeB:cudaDataType B:const.void* ldb:int64 strideB:int64 dataTypeW:cudaDataType W:const.void* strideW:int64 computeType:cudaDataType batchSize:int64 workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXsygvd handle:uint64 params:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int64 dataTypeA:cudaDataType d_A:void* lda:int64 dataTypeB:cudaDataType d_B:void* ldb:int64 dataTypeW:cudaDataType d_W:void* computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 d_info:int32*
cusolverDnXsygvd_bufferSize handle:uint64 params:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int64 dataTypeA:cudaDataType d_A:const.void* lda:int64 dataTypeB:cudaDataType d_B:const.void* ldb:int64 dataTypeW:cudaDataType d_W:const.void* computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXsygvdx handle:uint64 params:uint64 itype:cusolverEigType jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int64 dataTypeA:cudaDataType d_A:void* lda:int64 dataTypeB:cudaDataType d_B:void* ldb:int64 vl:void* vu:void* il:int64 iu:int64 meig:int64* dataTypeW:cudaDataType d_W:void* computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 d_info:int32*
cusolverDnXsygvdx_bufferSize handle:uint64 params:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int64 dataTypeA:cudaDataType d_A:const.void* lda:int64 dataTypeB:cudaDataType d_B:const.void* ldb:int64 vl:void* vu:void* il:int64 iu:int64 meig:int64* dataTypeW:cudaDataType d_W:const.void* computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXsytrf handle:uint64 params:uint64 uplo:cublasFillMode n:int64 dataTypeA:cudaDataType A:void* lda:int64 ipiv:int64* computeType:cudaDataType bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 info:int32*
cusolverDnXsytrf_bufferSize handle:uint64 params:uint64 uplo:cublasFillMode n:int64 dataTypeA:cudaDataType A:const.void* lda:int64 ipiv:const.int64* computeType:cudaDataType workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXsytrs handle:uint64 uplo:cublasFillMode n:int64 nrhs:int64 dataTypeA:cudaDataType A:const.void* lda:int64 ipiv:const.int64* dataTypeB:cudaDataType B:void* ldb:int64 bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 info:int32*
cusolverDnXsytrs_bufferSize handle:uint64 uplo:cublasFillMode n:int64 nrhs:int64 dataTypeA:cudaDataType A:const.void* lda:int64 ipiv:const.int64* dataTypeB:cudaDataType B:void* ldb:int64 workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnXtrtri handle:uint64 uplo:cublasFillMode diag:cublasDiagType n:int64 dataTypeA:cudaDataType A:void* lda:int64 bufferOnDevice:void* workspaceInBytesOnDevice:uint64 bufferOnHost:void* workspaceInBytesOnHost:uint64 devInfo:int32*
cusolverDnXtrtri_bufferSize handle:uint64 uplo:cublasFillMode diag:cublasDiagType n:int64 dataTypeA:cudaDataType A:void* lda:int64 workspaceInBytesOnDevice:uint64* workspaceInBytesOnHost:uint64*
cusolverDnZCgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex128* ldda:int32 dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnZCgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex128* ldda:int32 dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnZCgesv handle:uint64 n:int32 nrhs:int32 dA:complex128* ldda:int32 dipiv:int32* dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnZCgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:complex128* ldda:int32 dipiv:int32* dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnZEgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex128* ldda:int32 dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnZEgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex128* ldda:int32 dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnZEgesv handle:uint64 n:int32 nrhs:int32 dA:complex128* ldda:int32 dipiv:int32* dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnZEgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:complex128* ldda:int32 dipiv:int32* dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnZKgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex128* ldda:int32 dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnZKgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex128* ldda:int32 dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnZKgesv handle:uint64 n:int32 nrhs:int32 dA:complex128* ldda:int32 dipiv:int32* dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnZKgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:complex128* ldda:int32 dipiv:int32* dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnZYgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex128* ldda:int32 dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnZYgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex128* ldda:int32 dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnZYgesv handle:uint64 n:int32 nrhs:int32 dA:complex128* ldda:int32 dipiv:int32* dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnZYgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:complex128* ldda:int32 dipiv:int32* dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnZZgels handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex128* ldda:int32 dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnZZgels_bufferSize handle:uint64 m:int32 n:int32 nrhs:int32 dA:complex128* ldda:int32 dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnZZgesv handle:uint64 n:int32 nrhs:int32 dA:complex128* ldda:int32 dipiv:int32* dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64 iter:int32* d_info:int32*
cusolverDnZZgesv_bufferSize handle:uint64 n:int32 nrhs:int32 dA:complex128* ldda:int32 dipiv:int32* dB:complex128* lddb:int32 dX:complex128* lddx:int32 dWorkspace:void* lwork_bytes:uint64*
cusolverDnZgebrd handle:uint64 m:int32 n:int32 A:complex128* lda:int32 D:float64* E:float64* TAUQ:complex128* TAUP:complex128* Work:complex128* Lwork:int32 devInfo:int32*
cusolverDnZgebrd_bufferSize handle:uint64 m:int32 n:int32 Lwork:int32*
cusolverDnZgeqrf handle:uint64 m:int32 n:int32 A:complex128* lda:int32 TAU:complex128* Workspace:complex128* Lwork:int32 devInfo:int32*
cusolverDnZgeqrf_bufferSize handle:uint64 m:int32 n:int32 A:complex128* lda:int32 lwork:int32*
cusolverDnZgesvd handle:uint64 jobu:int8 jobvt:int8 m:int32 n:int32 A:complex128* lda:int32 S:float64* U:complex128* ldu:int32 VT:complex128* ldvt:int32 work:complex128* lwork:int32 rwork:float64* info:int32*
cusolverDnZgesvd_bufferSize handle:uint64 m:int32 n:int32 lwork:int32*
cusolverDnZgesvdaStridedBatched handle:uint64 jobz:cusolverEigMode rank:int32 m:int32 n:int32 d_A:const.complex128* lda:int32 strideA:int64 d_S:float64* strideS:int64 d_U:complex128* ldu:int32 strideU:int64 d_V:complex128* ldv:int32 strideV:int64 d_work:complex128* lwork:int32 d_info:int32* h_R_nrmF:float64* batchSize:int32
cusolverDnZgesvdaStridedBatched_bufferSize handle:uint64 jobz:cusolverEigMode rank:int32 m:int32 n:int32 d_A:const.complex128* lda:int32 strideA:int64 d_S:const.float64* strideS:int64 d_U:const.complex128* ldu:int32 strideU:int64 d_V:const.complex128* ldv:int32 strideV:int64 lwork:int32* batchSize:int32
cusolverDnZgesvdj handle:uint64 jobz:cusolverEigMode econ:int32 m:int32 n:int32 A:complex128* lda:int32 S:float64* U:complex128* ldu:int32 V:complex128* ldv:int32 work:complex128* lwork:int32 info:int32* params:uint64
cusolverDnZgesvdjBatched handle:uint64 jobz:cusolverEigMode m:int32 n:int32 A:complex128* lda:int32 S:float64* U:complex128* ldu:int32 V:complex128* ldv:int32 work:complex128* lwork:int32 info:int32* params:uint64 batchSize:int32
cusolverDnZgesvdjBatched_bufferSize handle:uint64 jobz:cusolverEigMode m:int32 n:int32 A:const.complex128* lda:int32 S:const.float64* U:const.complex128* ldu:int32 V:const.complex128* ldv:int32 lwork:int32* params:uint64 batchSize:int32
cusolverDnZgesvdj_bufferSize handle:uint64 jobz:cusolverEigMode econ:int32 m:int32 n:int32 A:const.complex128* lda:int32 S:const.float64* U:const.complex128* ldu:int32 V:const.complex128* ldv:int32 lwork:int32* params:uint64
cusolverDnZgetrf handle:uint64 m:int32 n:int32 A:complex128* lda:int32 Workspace:complex128* devIpiv:int32* devInfo:int32*
cusolverDnZgetrf_bufferSize handle:uint64 m:int32 n:int32 A:complex128* lda:int32 Lwork:int32*
cusolverDnZgetrs handle:uint64 trans:cublasOperation n:int32 nrhs:int32 A:const.complex128* lda:int32 devIpiv:const.int32* B:complex128* ldb:int32 devInfo:int32*
cusolverDnZheevd handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:complex128* lda:int32 W:float64* work:complex128* lwork:int32 info:int32*
cusolverDnZheevd_bufferSize handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.complex128* lda:int32 W:const.float64* lwork:int32*
cusolverDnZheevdx handle:uint64 jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:complex128* lda:int32 vl:float64 vu:float64 il:int32 iu:int32 meig:int32* W:float64* work:complex128* lwork:int32 info:int32*
cusolverDnZheevdx_bufferSize handle:uint64 jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:const.complex128* lda:int32 vl:float64 vu:float64 il:int32 iu:int32 meig:int32* W:const.float64* lwork:int32*
cusolverDnZheevj handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:complex128* lda:int32 W:float64* work:complex128* lwork:int32 info:int32* params:uint64
cusolverDnZheevjBatched handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:complex128* lda:int32 W:float64* work:complex128* lwork:int32 info:int32* params:uint64 batchSize:int32
cusolverDnZheevjBatched_bufferSize handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.complex128* lda:int32 W:const.float64* lwork:int32* params:uint64 batchSize:int32
cusolverDnZheevj_bufferSize handle:uint64 jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.complex128* lda:int32 W:const.float64* lwork:int32* params:uint64
cusolverDnZhegvd handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:complex128* lda:int32 B:complex128* ldb:int32 W:float64* work:complex128* lwork:int32 info:int32*
cusolverDnZhegvd_bufferSize handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.complex128* lda:int32 B:const.complex128* ldb:int32 W:const.float64* lwork:int32*
cusolverDnZhegvdx handle:uint64 itype:cusolverEigType jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:complex128* lda:int32 B:complex128* ldb:int32 vl:float64 vu:float64 il:int32 iu:int32 meig:int32* W:float64* work:complex128* lwork:int32 info:int32*
cusolverDnZhegvdx_bufferSize handle:uint64 itype:cusolverEigType jobz:cusolverEigMode range:cusolverEigRange uplo:cublasFillMode n:int32 A:const.complex128* lda:int32 B:const.complex128* ldb:int32 vl:float64 vu:float64 il:int32 iu:int32 meig:int32* W:const.float64* lwork:int32*
cusolverDnZhegvj handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:complex128* lda:int32 B:complex128* ldb:int32 W:float64* work:complex128* lwork:int32 info:int32* params:uint64
cusolverDnZhegvj_bufferSize handle:uint64 itype:cusolverEigType jobz:cusolverEigMode uplo:cublasFillMode n:int32 A:const.complex128* lda:int32 B:const.complex128* ldb:int32 W:const.float64* lwork:int32* params:uint64
cusolverDnZhetrd handle:uint64 uplo:cublasFillMode n:int32 A:complex128* lda:int32 d:float64* e:float64* tau:complex128* work:complex128* lwork:int32 info:int32*
cusolverDnZhetrd_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:const.complex128* lda:int32 d:const.float64* e:const.float64* tau:const.complex128* lwork:int32*
cusolverDnZlaswp handle:uint64 n:int32 A:complex128* lda:int32 k1:int32 k2:int32 devIpiv:const.int32* incx:int32
cusolverDnZlauum handle:uint64 uplo:cublasFillMode n:int32 A:complex128* lda:int32 work:complex128* lwork:int32 devInfo:int32*
cusolverDnZlauum_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:complex128* lda:int32 lwork:int32*
cusolverDnZpotrf handle:uint64 uplo:cublasFillMode n:int32 A:complex128* lda:int32 Workspace:complex128* Lwork:int32 devInfo:int32*
cusolverDnZpotrfBatched handle:uint64 uplo:cublasFillMode n:int32 Aarray:complex128** lda:int32 infoArray:int32* batchSize:int32
cusolverDnZpotrf_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:complex128* lda:int32 Lwork:int32*
cusolverDnZpotri handle:uint64 uplo:cublasFillMode n:int32 A:complex128* lda:int32 work:complex128* lwork:int32 devInfo:int32*
cusolverDnZpotri_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:complex128* lda:int32 lwork:int32*
cusolverDnZpotrs handle:uint64 uplo:cublasFillMode n:int32 nrhs:int32 A:const.complex128* lda:int32 B:complex128* ldb:int32 devInfo:int32*
cusolverDnZpotrsBatched handle:uint64 uplo:cublasFillMode n:int32 nrhs:int32 A:complex128** lda:int32 B:complex128** ldb:int32 d_info:int32* batchSize:int32
cusolverDnZsytrf handle:uint64 uplo:cublasFillMode n:int32 A:complex128* lda:int32 ipiv:int32* work:complex128* lwork:int32 info:int32*
cusolverDnZsytrf_bufferSize handle:uint64 n:int32 A:complex128* lda:int32 lwork:int32*
cusolverDnZsytri handle:uint64 uplo:cublasFillMode n:int32 A:complex128* lda:int32 ipiv:const.int32* work:complex128* lwork:int32 info:int32*
cusolverDnZsytri_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:complex128* lda:int32 ipiv:const.int32* lwork:int32*
cusolverDnZungbr handle:uint64 side:cublasSideMode m:int32 n:int32 k:int32 A:complex128* lda:int32 tau:const.complex128* work:complex128* lwork:int32 info:int32*
cusolverDnZungbr_bufferSize handle:uint64 side:cublasSideMode m:int32 n:int32 k:int32 A:const.complex128* lda:int32 tau:const.complex128* lwork:int32*
cusolverDnZungqr handle:uint64 m:int32 n:int32 k:int32 A:complex128* lda:int32 tau:const.complex128* work:complex128* lwork:int32 info:int32*
cusolverDnZungqr_bufferSize handle:uint64 m:int32 n:int32 k:int32 A:const.complex128* lda:int32 tau:const.complex128* lwork:int32*
cusolverDnZungtr handle:uint64 uplo:cublasFillMode n:int32 A:complex128* lda:int32 tau:const.complex128* work:complex128* lwork:int32 info:int32*
cusolverDnZungtr_bufferSize handle:uint64 uplo:cublasFillMode n:int32 A:const.complex128* lda:int32 tau:const.complex128* lwork:int32*
cusolverDnZunmqr handle:uint64 side:cublasSideMode trans:cublasOperation m:int32 n:int32 k:int32 A:const.complex128* lda:int32 tau:const.complex128* C:complex128* ldc:int32 work:complex128* lwork:int32 devInfo:int32*
cusolverDnZunmqr_bufferSize handle:uint64 side:cublasSideMode trans:cublasOperation m:int32 n:int32 k:int32 A:const.complex128* lda:int32 tau:const.complex128* C:const.complex128* ldc:int32 lwork:int32*
cusolverDnZunmtr handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation m:int32 n:int32 A:complex128* lda:int32 tau:complex128* C:complex128* ldc:int32 work:complex128* lwork:int32 info:int32*
cusolverDnZunmtr_bufferSize handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation m:int32 n:int32 A:const.complex128* lda:int32 tau:const.complex128* C:const.complex128* ldc:int32 lwork:int32*
cusolverGetProperty type:libraryPropertyType value:int32*
cusolverGetVersion version:int32*
cusolverSpCcsreigsHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.complex64* csrRowPtrA:const.int32* csrColIndA:const.int32* left_bottom_corner:complex64 right_upper_corner:complex64 num_eigs:int32*
cusolverSpCcsreigvsi handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.complex64* csrRowPtrA:const.int32* csrColIndA:const.int32* mu0:complex64 x0:const.complex64* maxite:int32 eps:float32 mu:complex64* x:complex64*
cusolverSpCcsreigvsiHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.complex64* csrRowPtrA:const.int32* csrColIndA:const.int32* mu0:complex64 x0:const.complex64* maxite:int32 tol:float32 mu:complex64* x:complex64*
cusolverSpCcsrlsqvqrHost handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrValA:const.complex64* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.complex64* tol:float32 rankA:int32* x:complex64* p:int32* min_norm:float32*
cusolverSpCcsrlsvchol handle:uint64 m:int32 nnz:int32 descrA:uint64 csrVal:const.complex64* csrRowPtr:const.int32* csrColInd:const.int32* b:const.complex64* tol:float32 reorder:int32 x:complex64* singularity:int32*
cusolverSpCcsrlsvcholHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrVal:const.complex64* csrRowPtr:const.int32* csrColInd:const.int32* b:const.complex64* tol:float32 reorder:int32 x:complex64* singularity:int32*
cusolverSpCcsrlsvluHost handle:uint64 n:int32 nnzA:int32 descrA:uint64 csrValA:const.complex64* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.complex64* tol:float32 reorder:int32 x:complex64* singularity:int32*
cusolverSpCcsrlsvqr handle:uint64 m:int32 nnz:int32 descrA:uint64 csrVal:const.complex64* csrRowPtr:const.int32* csrColInd:const.int32* b:const.complex64* tol:float32 reorder:int32 x:complex64* singularity:int32*
cusolverSpCcsrlsvqrHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.complex64* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.complex64* tol:float32 reorder:int32 x:complex64* singularity:int32*
cusolverSpCcsrqrBufferInfoBatched handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrVal:const.complex64* csrRowPtr:const.int32* csrColInd:const.int32* batchSize:int32 info:uint64 internalDataInBytes:uint64* workspaceInBytes:uint64*
cusolverSpCcsrqrsvBatched handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrValA:const.complex64* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.complex64* x:complex64* batchSize:int32 info:uint64 pBuffer:void*
cusolverSpCcsrzfdHost handle:uint64 n:int32 nnz:int32 descrA:uint64 csrValA:const.complex64* csrRowPtrA:const.int32* csrColIndA:const.int32* P:int32* numnz:int32*
cusolverSpCreate handle:uint64*
cusolverSpCreateCsrqrInfo info:uint64*
cusolverSpDcsreigsHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.float64* csrRowPtrA:const.int32* csrColIndA:const.int32* left_bottom_corner:complex128 right_upper_corner:complex128 num_eigs:int32*
cusolverSpDcsreigvsi handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.float64* csrRowPtrA:const.int32* csrColIndA:const.int32* mu0:float64 x0:const.float64* maxite:int32 eps:float64 mu:float64* x:float64*
cusolverSpDcsreigvsiHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.float64* csrRowPtrA:const.int32* csrColIndA:const.int32* mu0:float64 x0:const.float64* maxite:int32 tol:float64 mu:float64* x:float64*
cusolverSpDcsrlsqvqrHost handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrValA:const.float64* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.float64* tol:float64 rankA:int32* x:float64* p:int32* min_norm:float64*
cusolverSpDcsrlsvchol handle:uint64 m:int32 nnz:int32 descrA:uint64 csrVal:const.float64* csrRowPtr:const.int32* csrColInd:const.int32* b:const.float64* tol:float64 reorder:int32 x:float64* singularity:int32*
cusolverSpDcsrlsvcholHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrVal:const.float64* csrRowPtr:const.int32* csrColInd:const.int32* b:const.float64* tol:float64 reorder:int32 x:float64* singularity:int32*
cusolverSpDcsrlsvluHost handle:uint64 n:int32 nnzA:int32 descrA:uint64 csrValA:const.float64* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.float64* tol:float64 reorder:int32 x:float64* singularity:int32*
cusolverSpDcsrlsvqr handle:uint64 m:int32 nnz:int32 descrA:uint64 csrVal:const.float64* csrRowPtr:const.int32* csrColInd:const.int32* b:const.float64* tol:float64 reorder:int32 x:float64* singularity:int32*
cusolverSpDcsrlsvqrHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.float64* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.float64* tol:float64 reorder:int32 x:float64* singularity:int32*
cusolverSpDcsrqrBufferInfoBatched handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrVal:const.float64* csrRowPtr:const.int32* csrColInd:const.int32* batchSize:int32 info:uint64 internalDataInBytes:uint64* workspaceInBytes:uint64*
cusolverSpDcsrqrsvBatched handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrValA:const.float64* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.float64* x:float64* batchSize:int32 info:uint64 pBuffer:void*
cusolverSpDcsrzfdHost handle:uint64 n:int32 nnz:int32 descrA:uint64 csrValA:const.float64* csrRowPtrA:const.int32* csrColIndA:const.int32* P:int32* numnz:int32*
cusolverSpDestroy handle:uint64
cusolverSpDestroyCsrqrInfo info:uint64
cusolverSpGetStream handle:uint64 streamId:uint64*
cusolverSpScsreigsHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.float32* csrRowPtrA:const.int32* csrColIndA:const.int32* left_bottom_corner:complex64 right_upper_corner:complex64 num_eigs:int32*
cusolverSpScsreigvsi handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.float32* csrRowPtrA:const.int32* csrColIndA:const.int32* mu0:float32 x0:const.float32* maxite:int32 eps:float32 mu:float32* x:float32*
cusolverSpScsreigvsiHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.float32* csrRowPtrA:const.int32* csrColIndA:const.int32* mu0:float32 x0:const.float32* maxite:int32 tol:float32 mu:float32* x:float32*
cusolverSpScsrlsqvqrHost handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrValA:const.float32* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.float32* tol:float32 rankA:int32* x:float32* p:int32* min_norm:float32*
cusolverSpScsrlsvchol handle:uint64 m:int32 nnz:int32 descrA:uint64 csrVal:const.float32* csrRowPtr:const.int32* csrColInd:const.int32* b:const.float32* tol:float32 reorder:int32 x:float32* singularity:int32*
cusolverSpScsrlsvcholHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrVal:const.float32* csrRowPtr:const.int32* csrColInd:const.int32* b:const.float32* tol:float32 reorder:int32 x:float32* singularity:int32*
cusolverSpScsrlsvluHost handle:uint64 n:int32 nnzA:int32 descrA:uint64 csrValA:const.float32* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.float32* tol:float32 reorder:int32 x:float32* singularity:int32*
cusolverSpScsrlsvqr handle:uint64 m:int32 nnz:int32 descrA:uint64 csrVal:const.float32* csrRowPtr:const.int32* csrColInd:const.int32* b:const.float32* tol:float32 reorder:int32 x:float32* singularity:int32*
cusolverSpScsrlsvqrHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.float32* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.float32* tol:float32 reorder:int32 x:float32* singularity:int32*
cusolverSpScsrqrBufferInfoBatched handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrVal:const.float32* csrRowPtr:const.int32* csrColInd:const.int32* batchSize:int32 info:uint64 internalDataInBytes:uint64* workspaceInBytes:uint64*
cusolverSpScsrqrsvBatched handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrValA:const.float32* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.float32* x:float32* batchSize:int32 info:uint64 pBuffer:void*
cusolverSpScsrzfdHost handle:uint64 n:int32 nnz:int32 descrA:uint64 csrValA:const.float32* csrRowPtrA:const.int32* csrColIndA:const.int32* P:int32* numnz:int32*
cusolverSpSetStream handle:uint64 streamId:uint64
cusolverSpXcsrissymHost handle:uint64 m:int32 nnzA:int32 descrA:uint64 csrRowPtrA:const.int32* csrEndPtrA:const.int32* csrColIndA:const.int32* issym:int32*
cusolverSpXcsrmetisndHost handle:uint64 n:int32 nnzA:int32 descrA:uint64 csrRowPtrA:const.int32* csrColIndA:const.int32* options:const.int64* p:int32*
cusolverSpXcsrpermHost handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrRowPtrA:int32* csrColIndA:int32* p:const.int32* q:const.int32* map:int32* pBuffer:void*
cusolverSpXcsrperm_bufferSizeHost handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrRowPtrA:const.int32* csrColIndA:const.int32* p:const.int32* q:const.int32* bufferSizeInBytes:uint64*
cusolverSpXcsrqrAnalysisBatched handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrRowPtrA:const.int32* csrColIndA:const.int32* info:uint64
cusolverSpXcsrsymamdHost handle:uint64 n:int32 nnzA:int32 descrA:uint64 csrRowPtrA:const.int32* csrColIndA:const.int32* p:int32*
cusolverSpXcsrsymmdqHost handle:uint64 n:int32 nnzA:int32 descrA:uint64 csrRowPtrA:const.int32* csrColIndA:const.int32* p:int32*
cusolverSpXcsrsymrcmHost handle:uint64 n:int32 nnzA:int32 descrA:uint64 csrRowPtrA:const.int32* csrColIndA:const.int32* p:int32*
cusolverSpZcsreigsHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.complex128* csrRowPtrA:const.int32* csrColIndA:const.int32* left_bottom_corner:complex128 right_upper_corner:complex128 num_eigs:int32*
cusolverSpZcsreigvsi handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.complex128* csrRowPtrA:const.int32* csrColIndA:const.int32* mu0:complex128 x0:const.complex128* maxite:int32 eps:float64 mu:complex128* x:complex128*
cusolverSpZcsreigvsiHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.complex128* csrRowPtrA:const.int32* csrColIndA:const.int32* mu0:complex128 x0:const.complex128* maxite:int32 tol:float64 mu:complex128* x:complex128*
cusolverSpZcsrlsqvqrHost handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrValA:const.complex128* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.complex128* tol:float64 rankA:int32* x:complex128* p:int32* min_norm:float64*
cusolverSpZcsrlsvchol handle:uint64 m:int32 nnz:int32 descrA:uint64 csrVal:const.complex128* csrRowPtr:const.int32* csrColInd:const.int32* b:const.complex128* tol:float64 reorder:int32 x:complex128* singularity:int32*
cusolverSpZcsrlsvcholHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrVal:const.complex128* csrRowPtr:const.int32* csrColInd:const.int32* b:const.complex128* tol:float64 reorder:int32 x:complex128* singularity:int32*
cusolverSpZcsrlsvluHost handle:uint64 n:int32 nnzA:int32 descrA:uint64 csrValA:const.complex128* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.complex128* tol:float64 reorder:int32 x:complex128* singularity:int32*
cusolverSpZcsrlsvqr handle:uint64 m:int32 nnz:int32 descrA:uint64 csrVal:const.complex128* csrRowPtr:const.int32* csrColInd:const.int32* b:const.complex128* tol:float64 reorder:int32 x:complex128* singularity:int32*
cusolverSpZcsrlsvqrHost handle:uint64 m:int32 nnz:int32 descrA:uint64 csrValA:const.complex128* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.complex128* tol:float64 reorder:int32 x:complex128* singularity:int32*
cusolverSpZcsrqrBufferInfoBatched handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrVal:const.complex128* csrRowPtr:const.int32* csrColInd:const.int32* batchSize:int32 info:uint64 internalDataInBytes:uint64* workspaceInBytes:uint64*
cusolverSpZcsrqrsvBatched handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrValA:const.complex128* csrRowPtrA:const.int32* csrColIndA:const.int32* b:const.complex128* x:complex128* batchSize:int32 info:uint64 pBuffer:void*
cusolverSpZcsrzfdHost handle:uint64 n:int32 nnz:int32 descrA:uint64 csrValA:const.complex128* csrRowPtrA:const.int32* csrColIndA:const.int32* P:int32* numnz:int32*
"""
OTHER_SYMBOLS = """
cublasCbatchAccGemm cublasCbatchAccGemm_BufferSize cublasCbatchGemm cublasCbatchTrsm cublasDbatchAccGemm
cublasDbatchAccGemm_BufferSize cublasDbatchGemm cublasDbatchTrsm cublasSbatchAccGemm cublasSbatchAccGemm_BufferSize
cublasSbatchGemm cublasSbatchTrsm cublasZbatchAccGemm cublasZbatchAccGemm_BufferSize cublasZbatchGemm
cublasZbatchTrsm cusolverDnCaxpyHost cusolverDnCeyeBatch cusolverDnCgehrd cusolverDnCgehrd_bufferSize
cusolverDnCgelqfHost cusolverDnCgemmHost cusolverDnCgeqlfHost cusolverDnCgeqrfHost cusolverDnCgeqrf_ApI
cusolverDnCgeqrf_ApI_bufferSize cusolverDnCgercond cusolverDnCgercond_bufferSize cusolverDnChegst cusolverDnChegst2
cusolverDnChegst2_bufferSize cusolverDnChegst_bufferSize cusolverDnChemv cusolverDnChemv_bufferSize cusolverDnChetrf
cusolverDnChetrf_bufferSize cusolverDnClacpyHost cusolverDnClange cusolverDnClangeHost cusolverDnClange_bufferSize
cusolverDnClanheHost cusolverDnClantrHost cusolverDnClarfgHost cusolverDnClarft cusolverDnClarft_bufferSize
cusolverDnClarnvHost cusolverDnClascl cusolverDnClasetHost cusolverDnClauumHost cusolverDnCnrm2Host cusolverDnCpolar
cusolverDnCpolar_bufferSize cusolverDnCpotrfHost cusolverDnCpotriHost cusolverDnCpotrsHost cusolverDnCsscalHost
cusolverDnCsytriHost cusolverDnCsytrsHost cusolverDnCtrtriHost cusolverDnCungbrHost cusolverDnCunghrHost
cusolverDnCunglqHost cusolverDnCungqr_ApI cusolverDnCungqr_ApI_bufferSize cusolverDnCungtrHost cusolverDnCunmqrHost
cusolverDnCunmtrHost cusolverDnDaxpyHost cusolverDnDeyeBatch cusolverDnDgehrd cusolverDnDgehrd_bufferSize
cusolverDnDgelqfHost cusolverDnDgemmHost cusolverDnDgeqlfHost cusolverDnDgeqrfHost cusolverDnDgeqrf_ApI
cusolverDnDgeqrf_ApI_bufferSize cusolverDnDgercond cusolverDnDgercond_bufferSize cusolverDnDlacpyHost
cusolverDnDlamchHost cusolverDnDlange cusolverDnDlangeHost cusolverDnDlange_bufferSize cusolverDnDlansyHost
cusolverDnDlantrHost cusolverDnDlarfgHost cusolverDnDlarft cusolverDnDlarft_bufferSize cusolverDnDlarnvHost
cusolverDnDlascl cusolverDnDlasetHost cusolverDnDlauumHost cusolverDnDnrm2Host cusolverDnDorgbrHost
cusolverDnDorghrHost cusolverDnDorglqHost cusolverDnDorgqr_ApI cusolverDnDorgqr_ApI_bufferSize cusolverDnDorgtrHost
cusolverDnDormqrHost cusolverDnDormtrHost cusolverDnDpolar cusolverDnDpolar_bufferSize cusolverDnDpotrfHost
cusolverDnDpotriHost cusolverDnDpotrsHost cusolverDnDscalHost cusolverDnDsteqrHost cusolverDnDsterfHost
cusolverDnDsygst cusolverDnDsygst2 cusolverDnDsygst2_bufferSize cusolverDnDsygst_bufferSize cusolverDnDsymv
cusolverDnDsymv_bufferSize cusolverDnDsytriHost cusolverDnDsytrsHost cusolverDnDtrtriHost cusolverDnGeqrf
cusolverDnGeqrf_bufferSize cusolverDnGesvd cusolverDnGesvd_bufferSize cusolverDnGetrf cusolverDnGetrf_bufferSize
cusolverDnGetrs cusolverDnPotrf cusolverDnPotrf_bufferSize cusolverDnPotrs cusolverDnSaxpyHost cusolverDnSeyeBatch
cusolverDnSgehrd cusolverDnSgehrd_bufferSize cusolverDnSgelqfHost cusolverDnSgemmHost cusolverDnSgeqlfHost
cusolverDnSgeqrfHost cusolverDnSgeqrf_ApI cusolverDnSgeqrf_ApI_bufferSize cusolverDnSgercond
cusolverDnSgercond_bufferSize cusolverDnSlacpyHost cusolverDnSlamchHost cusolverDnSlange cusolverDnSlangeHost
cusolverDnSlange_bufferSize cusolverDnSlansyHost cusolverDnSlantrHost cusolverDnSlarfgHost cusolverDnSlarft
cusolverDnSlarft_bufferSize cusolverDnSlarnvHost cusolverDnSlascl cusolverDnSlasetHost cusolverDnSlauumHost
cusolverDnSnrm2Host cusolverDnSorgbrHost cusolverDnSorghrHost cusolverDnSorglqHost cusolverDnSorgqr_ApI
cusolverDnSorgqr_ApI_bufferSize cusolverDnSorgtrHost cusolverDnSormqrHost cusolverDnSormtrHost cusolverDnSpolar
cusolverDnSpolar_bufferSize cusolverDnSpotrfHost cusolverDnSpotriHost cusolverDnSpotrsHost cusolverDnSscalHost
cusolverDnSsteqrHost cusolverDnSsterfHost cusolverDnSsygst cusolverDnSsygst2 cusolverDnSsygst2_bufferSize
cusolverDnSsygst_bufferSize cusolverDnSsymv cusolverDnSsymv_bufferSize cusolverDnSsytriHost cusolverDnSsytrsHost
cusolverDnStrtriHost cusolverDnSyevd cusolverDnSyevd_bufferSize cusolverDnSyevdx cusolverDnSyevdx_bufferSize
cusolverDnXfillRandNormalOnDevice cusolverDnXfillRandNormalOnHost cusolverDnXlansy cusolverDnXlansy_bufferSize
cusolverDnZaxpyHost cusolverDnZdscalHost cusolverDnZeyeBatch cusolverDnZgehrd cusolverDnZgehrd_bufferSize
cusolverDnZgelqfHost cusolverDnZgemmHost cusolverDnZgeqlfHost cusolverDnZgeqrfHost cusolverDnZgeqrf_ApI
cusolverDnZgeqrf_ApI_bufferSize cusolverDnZgercond cusolverDnZgercond_bufferSize cusolverDnZhegst cusolverDnZhegst2
cusolverDnZhegst2_bufferSize cusolverDnZhegst_bufferSize cusolverDnZhemv cusolverDnZhemv_bufferSize cusolverDnZhetrf
cusolverDnZhetrf_bufferSize cusolverDnZlacpyHost cusolverDnZlange cusolverDnZlangeHost cusolverDnZlange_bufferSize
cusolverDnZlanheHost cusolverDnZlantrHost cusolverDnZlarfgHost cusolverDnZlarft cusolverDnZlarft_bufferSize
cusolverDnZlarnvHost cusolverDnZlascl cusolverDnZlasetHost cusolverDnZlauumHost cusolverDnZnrm2Host cusolverDnZpolar
cusolverDnZpolar_bufferSize cusolverDnZpotrfHost cusolverDnZpotriHost cusolverDnZpotrsHost cusolverDnZsytriHost
cusolverDnZsytrsHost cusolverDnZtrtriHost cusolverDnZungbrHost cusolverDnZunghrHost cusolverDnZunglqHost
cusolverDnZungqr_ApI cusolverDnZungqr_ApI_bufferSize cusolverDnZungtrHost cusolverDnZunmqrHost cusolverDnZunmtrHost
cusolverIidentityHost cusolverRfAccessBundledFactorsDevice cusolverRfAnalyze cusolverRfBatchAnalyze
cusolverRfBatchRefactor cusolverRfBatchResetValues cusolverRfBatchSetupHost cusolverRfBatchSolve
cusolverRfBatchZeroPivot cusolverRfCreate cusolverRfDestroy cusolverRfExtractBundledFactorsHost
cusolverRfExtractSplitFactorsHost cusolverRfGetAlgs cusolverRfGetMatrixFormat cusolverRfGetNumericBoostReport
cusolverRfGetNumericProperties cusolverRfGetResetValuesFastMode cusolverRfRefactor cusolverRfResetValues
cusolverRfSetAlgs cusolverRfSetMatrixFormat cusolverRfSetNumericProperties cusolverRfSetResetValuesFastMode
cusolverRfSetupDevice cusolverRfSetupHost cusolverRfSetupM cusolverRfSolve cusolverSpCcsrbtfHost
cusolverSpCcsrcholBufferInfo cusolverSpCcsrcholBufferInfoHost cusolverSpCcsrcholDiag cusolverSpCcsrcholFactor
cusolverSpCcsrcholFactorHost cusolverSpCcsrcholSolve cusolverSpCcsrcholSolveHost cusolverSpCcsrcholZeroPivot
cusolverSpCcsrcholZeroPivotHost cusolverSpCcsrluAnalysisHost cusolverSpCcsrluBufferInfoHost
cusolverSpCcsrluExtractBTFHost cusolverSpCcsrluExtractHost cusolverSpCcsrluExtractMHost cusolverSpCcsrluFactorHost
cusolverSpCcsrluSolveHost cusolverSpCcsrluZeroPivotHost cusolverSpCcsrlucondHost cusolverSpCcsrqrBufferInfo
cusolverSpCcsrqrBufferInfoHost cusolverSpCcsrqrFactor cusolverSpCcsrqrFactorHost cusolverSpCcsrqrSetup
cusolverSpCcsrqrSetupHost cusolverSpCcsrqrSolve cusolverSpCcsrqrSolveHost cusolverSpCcsrqrZeroPivot
cusolverSpCcsrqrZeroPivotHost cusolverSpCcsrqrrcond cusolverSpCcsrsubm2denseHost cusolverSpCreateCsrcholInfo
cusolverSpCreateCsrcholInfoHost cusolverSpCreateCsrluInfoHost cusolverSpCreateCsrqrInfoHost cusolverSpCreateGluInfo
cusolverSpCreateSnluInfo cusolverSpCsnluBuffersize cusolverSpCsnluFactor cusolverSpCsnluSolve cusolverSpCsymgthr
cusolverSpCsymgthrHost cusolverSpDcsrbtfHost cusolverSpDcsrcholBufferInfo cusolverSpDcsrcholBufferInfoHost
cusolverSpDcsrcholDiag cusolverSpDcsrcholFactor cusolverSpDcsrcholFactorHost cusolverSpDcsrcholSolve
cusolverSpDcsrcholSolveHost cusolverSpDcsrcholZeroPivot cusolverSpDcsrcholZeroPivotHost cusolverSpDcsrluAnalysisHost
cusolverSpDcsrluBufferInfoHost cusolverSpDcsrluExtractBTFHost cusolverSpDcsrluExtractHost
cusolverSpDcsrluExtractMHost cusolverSpDcsrluFactorHost cusolverSpDcsrluSolveHost cusolverSpDcsrluZeroPivotHost
cusolverSpDcsrlucondHost cusolverSpDcsrqrBufferInfo cusolverSpDcsrqrBufferInfoHost cusolverSpDcsrqrFactor
cusolverSpDcsrqrFactorHost cusolverSpDcsrqrSetup cusolverSpDcsrqrSetupHost cusolverSpDcsrqrSolve
cusolverSpDcsrqrSolveHost cusolverSpDcsrqrZeroPivot cusolverSpDcsrqrZeroPivotHost cusolverSpDcsrqrrcond
cusolverSpDcsrsubm2denseHost cusolverSpDestroyCsrcholInfo cusolverSpDestroyCsrcholInfoHost
cusolverSpDestroyCsrluInfoHost cusolverSpDestroyCsrqrInfoHost cusolverSpDestroyGluInfo cusolverSpDestroySnluInfo
cusolverSpDgluAnalysis cusolverSpDgluBufferSize cusolverSpDgluExtractMHost cusolverSpDgluFactor
cusolverSpDgluNumericBoost cusolverSpDgluReset cusolverSpDgluSetup cusolverSpDgluSetupByTile cusolverSpDgluSolve
cusolverSpDnrminf cusolverSpDsnluBuffersize cusolverSpDsnluFactor cusolverSpDsnluSolve cusolverSpDsymgthr
cusolverSpDsymgthrHost cusolverSpLcsrqrBufferInfo cusolverSpLcsrqrFactor cusolverSpLcsrqrSetup cusolverSpLcsrqrSolve
cusolverSpLcsrqrSolveRefine cusolverSpLcsrqrZeroPivot cusolverSpLcsrqrrcond cusolverSpQcsrqrBufferInfo
cusolverSpQcsrqrFactor cusolverSpQcsrqrSetup cusolverSpQcsrqrSolve cusolverSpQcsrqrSolveRefine
cusolverSpQcsrqrZeroPivot cusolverSpQcsrqrrcond cusolverSpScsrbtfHost cusolverSpScsrcholBufferInfo
cusolverSpScsrcholBufferInfoHost cusolverSpScsrcholDiag cusolverSpScsrcholFactor cusolverSpScsrcholFactorHost
cusolverSpScsrcholSolve cusolverSpScsrcholSolveHost cusolverSpScsrcholZeroPivot cusolverSpScsrcholZeroPivotHost
cusolverSpScsrluAnalysisHost cusolverSpScsrluBufferInfoHost cusolverSpScsrluExtractBTFHost
cusolverSpScsrluExtractHost cusolverSpScsrluExtractMHost cusolverSpScsrluFactorHost cusolverSpScsrluSolveHost
cusolverSpScsrluZeroPivotHost cusolverSpScsrlucondHost cusolverSpScsrqrBufferInfo cusolverSpScsrqrBufferInfoHost
cusolverSpScsrqrFactor cusolverSpScsrqrFactorHost cusolverSpScsrqrSetup cusolverSpScsrqrSetupHost
cusolverSpScsrqrSolve cusolverSpScsrqrSolveHost cusolverSpScsrqrZeroPivot cusolverSpScsrqrZeroPivotHost
cusolverSpScsrqrrcond cusolverSpScsrsubm2denseHost cusolverSpSsnluBuffersize cusolverSpSsnluFactor
cusolverSpSsnluSolve cusolverSpSsymgthr cusolverSpSsymgthrHost cusolverSpXcsr2cscHost
cusolverSpXcsr2csc_bufferSizeHost cusolverSpXcsrcholAnalysis cusolverSpXcsrcholAnalysisHost
cusolverSpXcsrluAnalysisHost cusolverSpXcsrluConfigHost cusolverSpXcsrluNnzHost cusolverSpXcsrluNnzMHost
cusolverSpXcsrnsepHost cusolverSpXcsrqrAnalysis cusolverSpXcsrqrAnalysisHost cusolverSpXcsrqrConfigInfo
cusolverSpXcsrsubmHost cusolverSpXcsrsubmNnzHost cusolverSpXcsrsympermHost cusolverSpXcsrsymperm_bufferSizeHost
cusolverSpXgluZeroPivot cusolverSpXsnluAnalysis cusolverSpXsnluFlops cusolverSpXsnluReport
cusolverSpXsnluResizeSupernodeBy cusolverSpXsnluSetReorder cusolverSpZcsrbtfHost cusolverSpZcsrcholBufferInfo
cusolverSpZcsrcholBufferInfoHost cusolverSpZcsrcholDiag cusolverSpZcsrcholFactor cusolverSpZcsrcholFactorHost
cusolverSpZcsrcholSolve cusolverSpZcsrcholSolveHost cusolverSpZcsrcholZeroPivot cusolverSpZcsrcholZeroPivotHost
cusolverSpZcsrluAnalysisHost cusolverSpZcsrluBufferInfoHost cusolverSpZcsrluExtractBTFHost
cusolverSpZcsrluExtractHost cusolverSpZcsrluExtractMHost cusolverSpZcsrluFactorHost cusolverSpZcsrluSolveHost
cusolverSpZcsrluZeroPivotHost cusolverSpZcsrlucondHost cusolverSpZcsrqrBufferInfo cusolverSpZcsrqrBufferInfoHost
cusolverSpZcsrqrFactor cusolverSpZcsrqrFactorHost cusolverSpZcsrqrSetup cusolverSpZcsrqrSetupHost
cusolverSpZcsrqrSolve cusolverSpZcsrqrSolveHost cusolverSpZcsrqrZeroPivot cusolverSpZcsrqrZeroPivotHost
cusolverSpZcsrqrrcond cusolverSpZcsrsubm2denseHost cusolverSpZsnluBuffersize cusolverSpZsnluFactor
cusolverSpZsnluSolve cusolverSpZsymgthr cusolverSpZsymgthrHost cusolverXcsrqr_dump pegasusCcsr2dense
pegasusCcsrmvHost pegasusDcsr2dense pegasusDcsrmvHost pegasusScsr2dense pegasusScsrmvHost pegasusXcoo2csr
pegasusXcooStableSortByRow pegasusXcooStableSort_bufferSizeExt pegasusXcsr2coo pegasusZcsr2dense pegasusZcsrmvHost
""".split()
