"""The interface of libcublas. Generated from NVIDIA's headers by scripts/generate_library_tables.py."""

# ruff: noqa: E501
from enum import IntEnum


class cublasPointerMode(IntEnum):
    CUBLAS_POINTER_MODE_HOST = 0
    CUBLAS_POINTER_MODE_DEVICE = 1


class cublasAtomicsMode(IntEnum):
    CUBLAS_ATOMICS_NOT_ALLOWED = 0
    CUBLAS_ATOMICS_ALLOWED = 1


class cublasGemmAlgo(IntEnum):
    CUBLAS_GEMM_DFALT = -1
    CUBLAS_GEMM_DEFAULT = -1
    CUBLAS_GEMM_ALGO0 = 0
    CUBLAS_GEMM_ALGO1 = 1
    CUBLAS_GEMM_ALGO2 = 2
    CUBLAS_GEMM_ALGO3 = 3
    CUBLAS_GEMM_ALGO4 = 4
    CUBLAS_GEMM_ALGO5 = 5
    CUBLAS_GEMM_ALGO6 = 6
    CUBLAS_GEMM_ALGO7 = 7
    CUBLAS_GEMM_ALGO8 = 8
    CUBLAS_GEMM_ALGO9 = 9
    CUBLAS_GEMM_ALGO10 = 10
    CUBLAS_GEMM_ALGO11 = 11
    CUBLAS_GEMM_ALGO12 = 12
    CUBLAS_GEMM_ALGO13 = 13
    CUBLAS_GEMM_ALGO14 = 14
    CUBLAS_GEMM_ALGO15 = 15
    CUBLAS_GEMM_ALGO16 = 16
    CUBLAS_GEMM_ALGO17 = 17
    CUBLAS_GEMM_ALGO18 = 18
    CUBLAS_GEMM_ALGO19 = 19
    CUBLAS_GEMM_ALGO20 = 20
    CUBLAS_GEMM_ALGO21 = 21
    CUBLAS_GEMM_ALGO22 = 22
    CUBLAS_GEMM_ALGO23 = 23
    CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99
    CUBLAS_GEMM_DFALT_TENSOR_OP = 99
    CUBLAS_GEMM_ALGO0_TENSOR_OP = 100
    CUBLAS_GEMM_ALGO1_TENSOR_OP = 101
    CUBLAS_GEMM_ALGO2_TENSOR_OP = 102
    CUBLAS_GEMM_ALGO3_TENSOR_OP = 103
    CUBLAS_GEMM_ALGO4_TENSOR_OP = 104
    CUBLAS_GEMM_ALGO5_TENSOR_OP = 105
    CUBLAS_GEMM_ALGO6_TENSOR_OP = 106
    CUBLAS_GEMM_ALGO7_TENSOR_OP = 107
    CUBLAS_GEMM_ALGO8_TENSOR_OP = 108
    CUBLAS_GEMM_ALGO9_TENSOR_OP = 109
    CUBLAS_GEMM_ALGO10_TENSOR_OP = 110
    CUBLAS_GEMM_ALGO11_TENSOR_OP = 111
    CUBLAS_GEMM_ALGO12_TENSOR_OP = 112
    CUBLAS_GEMM_ALGO13_TENSOR_OP = 113
    CUBLAS_GEMM_ALGO14_TENSOR_OP = 114
    CUBLAS_GEMM_ALGO15_TENSOR_OP = 115
    CUBLAS_GEMM_AUTOTUNE = 999


class cublasMath(IntEnum):
    CUBLAS_DEFAULT_MATH = 0
    CUBLAS_TENSOR_OP_MATH = 1
    CUBLAS_PEDANTIC_MATH = 2
    CUBLAS_TF32_TENSOR_OP_MATH = 3
    CUBLAS_FP32_EMULATED_BF16X9_MATH = 4
    CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH = 8
    CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16


class cublasEmulationStrategy(IntEnum):
    CUBLAS_EMULATION_STRATEGY_DEFAULT = 0
    CUBLAS_EMULATION_STRATEGY_PERFORMANT = 1
    CUBLAS_EMULATION_STRATEGY_EAGER = 2


class cublasXtPinnedMemMode(IntEnum):
    CUBLASXT_PINNING_DISABLED = 0
    CUBLASXT_PINNING_ENABLED = 1


class cublasXtOpType(IntEnum):
    CUBLASXT_FLOAT = 0
    CUBLASXT_DOUBLE = 1
    CUBLASXT_COMPLEX = 2
    CUBLASXT_DOUBLECOMPLEX = 3


class cublasXtBlasOp(IntEnum):
    CUBLASXT_GEMM = 0
    CUBLASXT_SYRK = 1
    CUBLASXT_HERK = 2
    CUBLASXT_SYMM = 3
    CUBLASXT_HEMM = 4
    CUBLASXT_TRSM = 5
    CUBLASXT_SYR2K = 6
    CUBLASXT_HER2K = 7
    CUBLASXT_SPMM = 8
    CUBLASXT_SYRKX = 9
    CUBLASXT_HERKX = 10
    CUBLASXT_TRMM = 11
    CUBLASXT_ROUTINE_MAX = 12


RELEASES = {"libcublas.so.13": (13, 11, 0), "libcublas.so.12": (12, 9, 3)}
PROTOTYPES = """
cublasAsumEx handle:uint64 n:int32 x:const.void* xType:cudaDataType incx:int32 result:void* resultType:cudaDataType executiontype:cudaDataType
cublasAsumEx_64 handle:uint64 n:int64 x:const.void* xType:cudaDataType incx:int64 result:void* resultType:cudaDataType executiontype:cudaDataType
cublasAxpyEx handle:uint64 n:int32 alpha:const.void* alphaType:cudaDataType x:const.void* xType:cudaDataType incx:int32 y:void* yType:cudaDataType incy:int32 executiontype:cudaDataType
cublasAxpyEx_64 handle:uint64 n:int64 alpha:const.void* alphaType:cudaDataType x:const.void* xType:cudaDataType incx:int64 y:void* yType:cudaDataType incy:int64 executiontype:cudaDataType
cublasCaxpy_v2 handle:uint64 n:int32 alpha:const.complex64* x:const.complex64* incx:int32 y:complex64* incy:int32
cublasCaxpy_v2_64 handle:uint64 n:int64 alpha:const.complex64* x:const.complex64* incx:int64 y:complex64* incy:int64
cublasCcopy_v2 handle:uint64 n:int32 x:const.complex64* incx:int32 y:complex64* incy:int32
cublasCcopy_v2_64 handle:uint64 n:int64 x:const.complex64* incx:int64 y:complex64* incy:int64
cublasCdgmm handle:uint64 mode:cublasSideMode m:int32 n:int32 A:const.complex64* lda:int32 x:const.complex64* incx:int32 C:complex64* ldc:int32
cublasCdgmm_64 handle:uint64 mode:cublasSideMode m:int64 n:int64 A:const.complex64* lda:int64 x:const.complex64* incx:int64 C:complex64* ldc:int64
cublasCdotc_v2 handle:uint64 n:int32 x:const.complex64* incx:int32 y:const.complex64* incy:int32 result:complex64*
cublasCdotc_v2_64 handle:uint64 n:int64 x:const.complex64* incx:int64 y:const.complex64* incy:int64 result:complex64*
cublasCdotu_v2 handle:uint64 n:int32 x:const.complex64* incx:int32 y:const.complex64* incy:int32 result:complex64*
cublasCdotu_v2_64 handle:uint64 n:int64 x:const.complex64* incx:int64 y:const.complex64* incy:int64 result:complex64*
cublasCgbmv_v2 handle:uint64 trans:cublasOperation m:int32 n:int32 kl:int32 ku:int32 alpha:const.complex64* A:const.complex64* lda:int32 x:const.complex64* incx:int32 beta:const.complex64* y:complex64* incy:int32
cublasCgbmv_v2_64 handle:uint64 trans:cublasOperation m:int64 n:int64 kl:int64 ku:int64 alpha:const.complex64* A:const.complex64* lda:int64 x:const.complex64* incx:int64 beta:const.complex64* y:complex64* incy:int64
cublasCgeam handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 alpha:const.complex64* A:const.complex64* lda:int32 beta:const.complex64* B:const.complex64* ldb:int32 C:complex64* ldc:int32
cublasCgeam_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 alpha:const.complex64* A:const.complex64* lda:int64 beta:const.complex64* B:const.complex64* ldb:int64 C:complex64* ldc:int64
cublasCgelsBatched handle:uint64 trans:cublasOperation m:int32 n:int32 nrhs:int32 Aarray:complex64** lda:int32 Carray:complex64** ldc:int32 info:int32* devInfoArray:int32* batchSize:int32
cublasCgemm3m handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.complex64* A:const.complex64* lda:int32 B:const.complex64* ldb:int32 beta:const.complex64* C:complex64* ldc:int32
cublasCgemm3mBatched handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.complex64* Aarray:const.complex64** lda:int32 Barray:const.complex64** ldb:int32 beta:const.complex64* Carray:complex64** ldc:int32 batchCount:int32
cublasCgemm3mBatched_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.complex64* Aarray:const.complex64** lda:int64 Barray:const.complex64** ldb:int64 beta:const.complex64* Carray:complex64** ldc:int64 batchCount:int64
cublasCgemm3mEx handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.complex64* A:const.void* Atype:cudaDataType lda:int32 B:const.void* Btype:cudaDataType ldb:int32 beta:const.complex64* C:void* Ctype:cudaDataType ldc:int32
cublasCgemm3mEx_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.complex64* A:const.void* Atype:cudaDataType lda:int64 B:const.void* Btype:cudaDataType ldb:int64 beta:const.complex64* C:void* Ctype:cudaDataType ldc:int64
cublasCgemm3mStridedBatched handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.complex64* A:const.complex64* lda:int32 strideA:int64 B:const.complex64* ldb:int32 strideB:int64 beta:const.complex64* C:complex64* ldc:int32 strideC:int64 batchCount:int32
cublasCgemm3mStridedBatched_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.complex64* A:const.complex64* lda:int64 strideA:int64 B:const.complex64* ldb:int64 strideB:int64 beta:const.complex64* C:complex64* ldc:int64 strideC:int64 batchCount:int64
cublasCgemm3m_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.complex64* A:const.complex64* lda:int64 B:const.complex64* ldb:int64 beta:const.complex64* C:complex64* ldc:int64
cublasCgemmBatched handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.complex64* Aarray:const.complex64** lda:int32 Barray:const.complex64** ldb:int32 beta:const.complex64* Carray:complex64** ldc:int32 batchCount:int32
cublasCgemmBatched_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.complex64* Aarray:const.complex64** lda:int64 Barray:const.complex64** ldb:int64 beta:const.complex64* Carray:complex64** ldc:int64 batchCount:int64
cublasCgemmEx handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.complex64* A:const.void* Atype:cudaDataType lda:int32 B:const.void* Btype:cudaDataType ldb:int32 beta:const.complex64* C:void* Ctype:cudaDataType ldc:int32
cublasCgemmEx_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.complex64* A:const.void* Atype:cudaDataType lda:int64 B:const.void* Btype:cudaDataType ldb:int64 beta:const.complex64* C:void* Ctype:cudaDataType ldc:int64
cublasCgemmStridedBatched handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.complex64* A:const.complex64* lda:int32 strideA:int64 B:const.complex64* ldb:int32 strideB:int64 beta:const.complex64* C:complex64* ldc:int32 strideC:int64 batchCount:int32
cublasCgemmStridedBatched_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.complex64* A:const.complex64* lda:int64 strideA:int64 B:const.complex64* ldb:int64 strideB:int64 beta:const.complex64* C:complex64* ldc:int64 strideC:int64 batchCount:int64
cublasCgemm_v2 handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.complex64* A:const.complex64* lda:int32 B:const.complex64* ldb:int32 beta:const.complex64* C:complex64* ldc:int32
cublasCgemm_v2_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.complex64* A:const.complex64* lda:int64 B:const.complex64* ldb:int64 beta:const.complex64* C:complex64* ldc:int64
cublasCgemvBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.complex64* Aarray:const.complex64** lda:int32 xarray:const.complex64** incx:int32 beta:const.complex64* yarray:complex64** incy:int32 batchCount:int32
cublasCgemvBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.complex64* Aarray:const.complex64** lda:int64 xarray:const.complex64** incx:int64 beta:const.complex64* yarray:complex64** incy:int64 batchCount:int64
cublasCgemvStridedBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.complex64* A:const.complex64* lda:int32 strideA:int64 x:const.complex64* incx:int32 stridex:int64 beta:const.complex64* y:complex64* incy:int32 stridey:int64 batchCount:int32
cublasCgemvStridedBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.complex64* A:const.complex64* lda:int64 strideA:int64 x:const.complex64* incx:int64 stridex:int64 beta:const.complex64* y:complex64* incy:int64 stridey:int64 batchCount:int64
cublasCgemv_v2 handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.complex64* A:const.complex64* lda:int32 x:const.complex64* incx:int32 beta:const.complex64* y:complex64* incy:int32
cublasCgemv_v2_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.complex64* A:const.complex64* lda:int64 x:const.complex64* incx:int64 beta:const.complex64* y:complex64* incy:int64
cublasCgeqrfBatched handle:uint64 m:int32 n:int32 Aarray:complex64** lda:int32 TauArray:complex64** info:int32* batchSize:int32
cublasCgerc_v2 handle:uint64 m:int32 n:int32 alpha:const.complex64* x:const.complex64* incx:int32 y:const.complex64* incy:int32 A:complex64* lda:int32
cublasCgerc_v2_64 handle:uint64 m:int64 n:int64 alpha:const.complex64* x:const.complex64* incx:int64 y:const.complex64* incy:int64 A:complex64* lda:int64
cublasCgeru_v2 handle:uint64 m:int32 n:int32 alpha:const.complex64* x:const.complex64* incx:int32 y:const.complex64* incy:int32 A:complex64* lda:int32
cublasCgeru_v2_64 handle:uint64 m:int64 n:int64 alpha:const.complex64* x:const.complex64* incx:int64 y:const.complex64* incy:int64 A:complex64* lda:int64
cublasCgetrfBatched handle:uint64 n:int32 A:complex64** lda:int32 P:int32* info:int32* batchSize:int32
cublasCgetriBatched handle:uint64 n:int32 A:const.complex64** lda:int32 P:const.int32* C:complex64** ldc:int32 info:int32* batchSize:int32
cublasCgetrsBatched handle:uint64 trans:cublasOperation n:int32 nrhs:int32 Aarray:const.complex64** lda:int32 devIpiv:const.int32* Barray:complex64** ldb:int32 info:int32* batchSize:int32
cublasChbmv_v2 handle:uint64 uplo:cublasFillMode n:int32 k:int32 alpha:const.complex64* A:const.complex64* lda:int32 x:const.complex64* incx:int32 beta:const.complex64* y:complex64* incy:int32
cublasChbmv_v2_64 handle:uint64 uplo:cublasFillMode n:int64 k:int64 alpha:const.complex64* A:const.complex64* lda:int64 x:const.complex64* incx:int64 beta:const.complex64* y:complex64* incy:int64
cublasChemm_v2 handle:uint64 side:cublasSideMode uplo:cublasFillMode m:int32 n:int32 alpha:const.complex64* A:const.complex64* lda:int32 B:const.complex64* ldb:int32 beta:const.complex64* C:complex64* ldc:int32
cublasChemm_v2_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode m:int64 n:int64 alpha:const.complex64* A:const.complex64* lda:int64 B:const.complex64* ldb:int64 beta:const.complex64* C:complex64* ldc:int64
cublasChemv_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.complex64* A:const.complex64* lda:int32 x:const.complex64* incx:int32 beta:const.complex64* y:complex64* incy:int32
cublasChemv_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.complex64* A:const.complex64* lda:int64 x:const.complex64* incx:int64 beta:const.complex64* y:complex64* incy:int64
cublasCher2_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.complex64* x:const.complex64* incx:int32 y:const.complex64* incy:int32 A:complex64* lda:int32
cublasCher2_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.complex64* x:const.complex64* incx:int64 y:const.complex64* incy:int64 A:complex64* lda:int64
cublasCher2k_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.complex64* A:const.complex64* lda:int32 B:const.complex64* ldb:int32 beta:const.float32* C:complex64* ldc:int32
cublasCher2k_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.complex64* A:const.complex64* lda:int64 B:const.complex64* ldb:int64 beta:const.float32* C:complex64* ldc:int64
cublasCher_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float32* x:const.complex64* incx:int32 A:complex64* lda:int32
cublasCher_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float32* x:const.complex64* incx:int64 A:complex64* lda:int64
cublasCherk3mEx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.float32* A:const.void* Atype:cudaDataType lda:int32 beta:const.float32* C:void* Ctype:cudaDataType ldc:int32
cublasCherk3mEx_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.float32* A:const.void* Atype:cudaDataType lda:int64 beta:const.float32* C:void* Ctype:cudaDataType ldc:int64
cublasCherkEx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.float32* A:const.void* Atype:cudaDataType lda:int32 beta:const.float32* C:void* Ctype:cudaDataType ldc:int32
cublasCherkEx_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.float32* A:const.void* Atype:cudaDataType lda:int64 beta:const.float32* C:void* Ctype:cudaDataType ldc:int64
cublasCherk_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.float32* A:const.complex64* lda:int32 beta:const.float32* C:complex64* ldc:int32
cublasCherk_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.float32* A:const.complex64* lda:int64 beta:const.float32* C:complex64* ldc:int64
cublasCherkx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.complex64* A:const.complex64* lda:int32 B:const.complex64* ldb:int32 beta:const.float32* C:complex64* ldc:int32
cublasCherkx_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.complex64* A:const.complex64* lda:int64 B:const.complex64* ldb:int64 beta:const.float32* C:complex64* ldc:int64
cublasChpmv_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.complex64* AP:const.complex64* x:const.complex64* incx:int32 beta:const.complex64* y:complex64* incy:int32
cublasChpmv_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.complex64* AP:const.complex64* x:const.complex64* incx:int64 beta:const.complex64* y:complex64* incy:int64
cublasChpr2_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.complex64* x:const.complex64* incx:int32 y:const.complex64* incy:int32 AP:complex64*
cublasChpr2_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.complex64* x:const.complex64* incx:int64 y:const.complex64* incy:int64 AP:complex64*
cublasChpr_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float32* x:const.complex64* incx:int32 AP:complex64*
cublasChpr_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float32* x:const.complex64* incx:int64 AP:complex64*
cublasCmatinvBatched handle:uint64 n:int32 A:const.complex64** lda:int32 Ainv:complex64** lda_inv:int32 info:int32* batchSize:int32
cublasCopyEx handle:uint64 n:int32 x:const.void* xType:cudaDataType incx:int32 y:void* yType:cudaDataType incy:int32
cublasCopyEx_64 handle:uint64 n:int64 x:const.void* xType:cudaDataType incx:int64 y:void* yType:cudaDataType incy:int64
cublasCreate_v2 handle:uint64*
cublasCrot_v2 handle:uint64 n:int32 x:complex64* incx:int32 y:complex64* incy:int32 c:const.float32* s:const.complex64*
cublasCrot_v2_64 handle:uint64 n:int64 x:complex64* incx:int64 y:complex64* incy:int64 c:const.float32* s:const.complex64*
cublasCrotg_v2 handle:uint64 a:complex64* b:complex64* c:float32* s:complex64*
cublasCscal_v2 handle:uint64 n:int32 alpha:const.complex64* x:complex64* incx:int32
cublasCscal_v2_64 handle:uint64 n:int64 alpha:const.complex64* x:complex64* incx:int64
cublasCsrot_v2 handle:uint64 n:int32 x:complex64* incx:int32 y:complex64* incy:int32 c:const.float32* s:const.float32*
cublasCsrot_v2_64 handle:uint64 n:int64 x:complex64* incx:int64 y:complex64* incy:int64 c:const.float32* s:const.float32*
cublasCsscal_v2 handle:uint64 n:int32 alpha:const.float32* x:complex64* incx:int32
cublasCsscal_v2_64 handle:uint64 n:int64 alpha:const.float32* x:complex64* incx:int64
cublasCswap_v2 handle:uint64 n:int32 x:complex64* incx:int32 y:complex64* incy:int32
cublasCswap_v2_64 handle:uint64 n:int64 x:complex64* incx:int64 y:complex64* incy:int64
cublasCsymm_v2 handle:uint64 side:cublasSideMode uplo:cublasFillMode m:int32 n:int32 alpha:const.complex64* A:const.complex64* lda:int32 B:const.complex64* ldb:int32 beta:const.complex64* C:complex64* ldc:int32
cublasCsymm_v2_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode m:int64 n:int64 alpha:const.complex64* A:const.complex64* lda:int64 B:const.complex64* ldb:int64 beta:const.complex64* C:complex64* ldc:int64
cublasCsymv_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.complex64* A:const.complex64* lda:int32 x:const.complex64* incx:int32 beta:const.complex64* y:complex64* incy:int32
cublasCsymv_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.complex64* A:const.complex64* lda:int64 x:const.complex64* incx:int64 beta:const.complex64* y:complex64* incy:int64
cublasCsyr2_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.complex64* x:const.complex64* incx:int32 y:const.complex64* incy:int32 A:complex64* lda:int32
cublasCsyr2_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.complex64* x:const.complex64* incx:int64 y:const.complex64* incy:int64 A:complex64* lda:int64
cublasCsyr2k_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.complex64* A:const.complex64* lda:int32 B:const.complex64* ldb:int32 beta:const.complex64* C:complex64* ldc:int32
cublasCsyr2k_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.complex64* A:const.complex64* lda:int64 B:const.complex64* ldb:int64 beta:const.complex64* C:complex64* ldc:int64
cublasCsyr_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.complex64* x:const.complex64* incx:int32 A:complex64* lda:int32
cublasCsyr_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.complex64* x:const.complex64* incx:int64 A:complex64* lda:int64
cublasCsyrk3mEx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.complex64* A:const.void* Atype:cudaDataType lda:int32 beta:const.complex64* C:void* Ctype:cudaDataType ldc:int32
cublasCsyrk3mEx_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.complex64* A:const.void* Atype:cudaDataType lda:int64 beta:const.complex64* C:void* Ctype:cudaDataType ldc:int64
cublasCsyrkEx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.complex64* A:const.void* Atype:cudaDataType lda:int32 beta:const.complex64* C:void* Ctype:cudaDataType ldc:int32
cublasCsyrkEx_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.complex64* A:const.void* Atype:cudaDataType lda:int64 beta:const.complex64* C:void* Ctype:cudaDataType ldc:int64
cublasCsyrk_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.complex64* A:const.complex64* lda:int32 beta:const.complex64* C:complex64* ldc:int32
cublasCsyrk_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.complex64* A:const.complex64* lda:int64 beta:const.complex64* C:complex64* ldc:int64
cublasCsyrkx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.complex64* A:const.complex64* lda:int32 B:const.complex64* ldb:int32 beta:const.complex64* C:complex64* ldc:int32
cublasCsyrkx_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.complex64* A:const.complex64* lda:int64 B:const.complex64* ldb:int64 beta:const.complex64* C:complex64* ldc:int64
cublasCtbmv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 k:int32 A:const.complex64* lda:int32 x:complex64* incx:int32
cublasCtbmv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 k:int64 A:const.complex64* lda:int64 x:complex64* incx:int64
cublasCtbsv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 k:int32 A:const.complex64* lda:int32 x:complex64* incx:int32
cublasCtbsv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 k:int64 A:const.complex64* lda:int64 x:complex64* incx:int64
cublasCtpmv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 AP:const.complex64* x:complex64* incx:int32
cublasCtpmv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 AP:const.complex64* x:complex64* incx:int64
cublasCtpsv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 AP:const.complex64* x:complex64* incx:int32
cublasCtpsv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 AP:const.complex64* x:complex64* incx:int64
cublasCtpttr handle:uint64 uplo:cublasFillMode n:int32 AP:const.complex64* A:complex64* lda:int32
cublasCtrmm_v2 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int32 n:int32 alpha:const.complex64* A:const.complex64* lda:int32 B:const.complex64* ldb:int32 C:complex64* ldc:int32
cublasCtrmm_v2_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int64 n:int64 alpha:const.complex64* A:const.complex64* lda:int64 B:const.complex64* ldb:int64 C:complex64* ldc:int64
cublasCtrmv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 A:const.complex64* lda:int32 x:complex64* incx:int32
cublasCtrmv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 A:const.complex64* lda:int64 x:complex64* incx:int64
cublasCtrsmBatched handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int32 n:int32 alpha:const.complex64* A:const.complex64** lda:int32 B:complex64** ldb:int32 batchCount:int32
cublasCtrsmBatched_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int64 n:int64 alpha:const.complex64* A:const.complex64** lda:int64 B:complex64** ldb:int64 batchCount:int64
cublasCtrsm_v2 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int32 n:int32 alpha:const.complex64* A:const.complex64* lda:int32 B:complex64* ldb:int32
cublasCtrsm_v2_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int64 n:int64 alpha:const.complex64* A:const.complex64* lda:int64 B:complex64* ldb:int64
cublasCtrsv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 A:const.complex64* lda:int32 x:complex64* incx:int32
cublasCtrsv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 A:const.complex64* lda:int64 x:complex64* incx:int64
cublasCtrttp handle:uint64 uplo:cublasFillMode n:int32 A:const.complex64* lda:int32 AP:complex64*
cublasDasum_v2 handle:uint64 n:int32 x:const.float64* incx:int32 result:float64*
cublasDasum_v2_64 handle:uint64 n:int64 x:const.float64* incx:int64 result:float64*
cublasDaxpy_v2 handle:uint64 n:int32 alpha:const.float64* x:const.float64* incx:int32 y:float64* incy:int32
cublasDaxpy_v2_64 handle:uint64 n:int64 alpha:const.float64* x:const.float64* incx:int64 y:float64* incy:int64
cublasDcopy_v2 handle:uint64 n:int32 x:const.float64* incx:int32 y:float64* incy:int32
cublasDcopy_v2_64 handle:uint64 n:int64 x:const.float64* incx:int64 y:float64* incy:int64
cublasDdgmm handle:uint64 mode:cublasSideMode m:int32 n:int32 A:const.float64* lda:int32 x:const.float64* incx:int32 C:float64* ldc:int32
cublasDdgmm_64 handle:uint64 mode:cublasSideMode m:int64 n:int64 A:const.float64* lda:int64 x:const.float64* incx:int64 C:float64* ldc:int64
cublasDdot_v2 handle:uint64 n:int32 x:const.float64* incx:int32 y:const.float64* incy:int32 result:float64*
cublasDdot_v2_64 handle:uint64 n:int64 x:const.float64* incx:int64 y:const.float64* incy:int64 result:float64*
cublasDestroy_v2 handle:uint64
cublasDgbmv_v2 handle:uint64 trans:cublasOperation m:int32 n:int32 kl:int32 ku:int32 alpha:const.float64* A:const.float64* lda:int32 x:const.float64* incx:int32 beta:const.float64* y:float64* incy:int32
cublasDgbmv_v2_64 handle:uint64 trans:cublasOperation m:int64 n:int64 kl:int64 ku:int64 alpha:const.float64* A:const.float64* lda:int64 x:const.float64* incx:int64 beta:const.float64* y:float64* incy:int64
cublasDgeam handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 alpha:const.float64* A:const.float64* lda:int32 beta:const.float64* B:const.float64* ldb:int32 C:float64* ldc:int32
cublasDgeam_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 alpha:const.float64* A:const.float64* lda:int64 beta:const.float64* B:const.float64* ldb:int64 C:float64* ldc:int64
cublasDgelsBatched handle:uint64 trans:cublasOperation m:int32 n:int32 nrhs:int32 Aarray:float64** lda:int32 Carray:float64** ldc:int32 info:int32* devInfoArray:int32* batchSize:int32
cublasDgemmBatched handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.float64* Aarray:const.float64** lda:int32 Barray:const.float64** ldb:int32 beta:const.float64* Carray:float64** ldc:int32 batchCount:int32
cublasDgemmBatched_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.float64* Aarray:const.float64** lda:int64 Barray:const.float64** ldb:int64 beta:const.float64* Carray:float64** ldc:int64 batchCount:int64
cublasDgemmGroupedBatched handle:uint64 transa_array:const.cublasOperation* transb_array:const.cublasOperation* m_array:const.int32* n_array:const.int32* k_array:const.int32* alpha_array:const.float64* Aarray:const.float64** lda_array:const.int32* Barray:const.float64** ldb_array:const.int32* beta_array:const.float64* Carray:float64** ldc_array:const.int32* group_count:int32 group_size:const.int32*
cublasDgemmGroupedBatched_64 handle:uint64 transa_array:const.cublasOperation* transb_array:const.cublasOperation* m_array:const.int64* n_array:const.int64* k_array:const.int64* alpha_array:const.float64* Aarray:const.float64** lda_array:const.int64* Barray:const.float64** ldb_array:const.int64* beta_array:const.float64* Carray:float64** ldc_array:const.int64* group_count:int64 group_size:const.int64*
cublasDgemmStridedBatched handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.float64* A:const.float64* lda:int32 strideA:int64 B:const.float64* ldb:int32 strideB:int64 beta:const.float64* C:float64* ldc:int32 strideC:int64 batchCount:int32
cublasDgemmStridedBatched_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.float64* A:const.float64* lda:int64 strideA:int64 B:const.float64* ldb:int64 strideB:int64 beta:const.float64* C:float64* ldc:int64 strideC:int64 batchCount:int64
cublasDgemm_v2 handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.float64* A:const.float64* lda:int32 B:const.float64* ldb:int32 beta:const.float64* C:float64* ldc:int32
cublasDgemm_v2_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.float64* A:const.float64* lda:int64 B:const.float64* ldb:int64 beta:const.float64* C:float64* ldc:int64
cublasDgemvBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.float64* Aarray:const.float64** lda:int32 xarray:const.float64** incx:int32 beta:const.float64* yarray:float64** incy:int32 batchCount:int32
cublasDgemvBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.float64* Aarray:const.float64** lda:int64 xarray:const.float64** incx:int64 beta:const.float64* yarray:float64** incy:int64 batchCount:int64
cublasDgemvStridedBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.float64* A:const.float64* lda:int32 strideA:int64 x:const.float64* incx:int32 stridex:int64 beta:const.float64* y:float64* incy:int32 stridey:int64 batchCount:int32
cublasDgemvStridedBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.float64* A:const.float64* lda:int64 strideA:int64 x:const.float64* incx:int64 stridex:int64 beta:const.float64* y:float64* incy:int64 stridey:int64 batchCount:int64
cublasDgemv_v2 handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.float64* A:const.float64* lda:int32 x:const.float64* incx:int32 beta:const.float64* y:float64* incy:int32
cublasDgemv_v2_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.float64* A:const.float64* lda:int64 x:const.float64* incx:int64 beta:const.float64* y:float64* incy:int64
cublasDgeqrfBatched handle:uint64 m:int32 n:int32 Aarray:float64** lda:int32 TauArray:float64** info:int32* batchSize:int32
cublasDger_v2 handle:uint64 m:int32 n:int32 alpha:const.float64* x:const.float64* incx:int32 y:const.float64* incy:int32 A:float64* lda:int32
cublasDger_v2_64 handle:uint64 m:int64 n:int64 alpha:const.float64* x:const.float64* incx:int64 y:const.float64* incy:int64 A:float64* lda:int64
cublasDgetrfBatched handle:uint64 n:int32 A:float64** lda:int32 P:int32* info:int32* batchSize:int32
cublasDgetriBatched handle:uint64 n:int32 A:const.float64** lda:int32 P:const.int32* C:float64** ldc:int32 info:int32* batchSize:int32
cublasDgetrsBatched handle:uint64 trans:cublasOperation n:int32 nrhs:int32 Aarray:const.float64** lda:int32 devIpiv:const.int32* Barray:float64** ldb:int32 info:int32* batchSize:int32
cublasDmatinvBatched handle:uint64 n:int32 A:const.float64** lda:int32 Ainv:float64** lda_inv:int32 info:int32* batchSize:int32
cublasDnrm2_v2 handle:uint64 n:int32 x:const.float64* incx:int32 result:float64*
cublasDnrm2_v2_64 handle:uint64 n:int64 x:const.float64* incx:int64 result:float64*
cublasDotEx handle:uint64 n:int32 x:const.void* xType:cudaDataType incx:int32 y:const.void* yType:cudaDataType incy:int32 result:void* resultType:cudaDataType executionType:cudaDataType
cublasDotEx_64 handle:uint64 n:int64 x:const.void* xType:cudaDataType incx:int64 y:const.void* yType:cudaDataType incy:int64 result:void* resultType:cudaDataType executionType:cudaDataType
cublasDotcEx handle:uint64 n:int32 x:const.void* xType:cudaDataType incx:int32 y:const.void* yType:cudaDataType incy:int32 result:void* resultType:cudaDataType executionType:cudaDataType
cublasDotcEx_64 handle:uint64 n:int64 x:const.void* xType:cudaDataType incx:int64 y:const.void* yType:cudaDataType incy:int64 result:void* resultType:cudaDataType executionType:cudaDataType
cublasDrot_v2 handle:uint64 n:int32 x:float64* incx:int32 y:float64* incy:int32 c:const.float64* s:const.float64*
cublasDrot_v2_64 handle:uint64 n:int64 x:float64* incx:int64 y:float64* incy:int64 c:const.float64* s:const.float64*
cublasDrotg_v2 handle:uint64 a:float64* b:float64* c:float64* s:float64*
cublasDrotm_v2 handle:uint64 n:int32 x:float64* incx:int32 y:float64* incy:int32 param:const.float64*
cublasDrotm_v2_64 handle:uint64 n:int64 x:float64* incx:int64 y:float64* incy:int64 param:const.float64*
cublasDrotmg_v2 handle:uint64 d1:float64* d2:float64* x1:float64* y1:const.float64* param:float64*
cublasDsbmv_v2 handle:uint64 uplo:cublasFillMode n:int32 k:int32 alpha:const.float64* A:const.float64* lda:int32 x:const.float64* incx:int32 beta:const.float64* y:float64* incy:int32
cublasDsbmv_v2_64 handle:uint64 uplo:cublasFillMode n:int64 k:int64 alpha:const.float64* A:const.float64* lda:int64 x:const.float64* incx:int64 beta:const.float64* y:float64* incy:int64
cublasDscal_v2 handle:uint64 n:int32 alpha:const.float64* x:float64* incx:int32
cublasDscal_v2_64 handle:uint64 n:int64 alpha:const.float64* x:float64* incx:int64
cublasDspmv_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float64* AP:const.float64* x:const.float64* incx:int32 beta:const.float64* y:float64* incy:int32
cublasDspmv_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float64* AP:const.float64* x:const.float64* incx:int64 beta:const.float64* y:float64* incy:int64
cublasDspr2_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float64* x:const.float64* incx:int32 y:const.float64* incy:int32 AP:float64*
cublasDspr2_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float64* x:const.float64* incx:int64 y:const.float64* incy:int64 AP:float64*
cublasDspr_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float64* x:const.float64* incx:int32 AP:float64*
cublasDspr_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float64* x:const.float64* incx:int64 AP:float64*
cublasDswap_v2 handle:uint64 n:int32 x:float64* incx:int32 y:float64* incy:int32
cublasDswap_v2_64 handle:uint64 n:int64 x:float64* incx:int64 y:float64* incy:int64
cublasDsymm_v2 handle:uint64 side:cublasSideMode uplo:cublasFillMode m:int32 n:int32 alpha:const.float64* A:const.float64* lda:int32 B:const.float64* ldb:int32 beta:const.float64* C:float64* ldc:int32
cublasDsymm_v2_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode m:int64 n:int64 alpha:const.float64* A:const.float64* lda:int64 B:const.float64* ldb:int64 beta:const.float64* C:float64* ldc:int64
cublasDsymv_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float64* A:const.float64* lda:int32 x:const.float64* incx:int32 beta:const.float64* y:float64* incy:int32
cublasDsymv_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float64* A:const.float64* lda:int64 x:const.float64* incx:int64 beta:const.float64* y:float64* incy:int64
cublasDsyr2_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float64* x:const.float64* incx:int32 y:const.float64* incy:int32 A:float64* lda:int32
cublasDsyr2_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float64* x:const.float64* incx:int64 y:const.float64* incy:int64 A:float64* lda:int64
cublasDsyr2k_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.float64* A:const.float64* lda:int32 B:const.float64* ldb:int32 beta:const.float64* C:float64* ldc:int32
cublasDsyr2k_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.float64* A:const.float64* lda:int64 B:const.float64* ldb:int64 beta:const.float64* C:float64* ldc:int64
cublasDsyr_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float64* x:const.float64* incx:int32 A:float64* lda:int32
cublasDsyr_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float64* x:const.float64* incx:int64 A:float64* lda:int64
cublasDsyrk_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.float64* A:const.float64* lda:int32 beta:const.float64* C:float64* ldc:int32
cublasDsyrk_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.float64* A:const.float64* lda:int64 beta:const.float64* C:float64* ldc:int64
cublasDsyrkx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.float64* A:const.float64* lda:int32 B:const.float64* ldb:int32 beta:const.float64* C:float64* ldc:int32
cublasDsyrkx_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.float64* A:const.float64* lda:int64 B:const.float64* ldb:int64 beta:const.float64* C:float64* ldc:int64
cublasDtbmv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 k:int32 A:const.float64* lda:int32 x:float64* incx:int32
cublasDtbmv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 k:int64 A:const.float64* lda:int64 x:float64* incx:int64
cublasDtbsv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 k:int32 A:const.float64* lda:int32 x:float64* incx:int32
cublasDtbsv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 k:int64 A:const.float64* lda:int64 x:float64* incx:int64
cublasDtpmv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 AP:const.float64* x:float64* incx:int32
cublasDtpmv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 AP:const.float64* x:float64* incx:int64
cublasDtpsv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 AP:const.float64* x:float64* incx:int32
cublasDtpsv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 AP:const.float64* x:float64* incx:int64
cublasDtpttr handle:uint64 uplo:cublasFillMode n:int32 AP:const.float64* A:float64* lda:int32
cublasDtrmm_v2 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int32 n:int32 alpha:const.float64* A:const.float64* lda:int32 B:const.float64* ldb:int32 C:float64* ldc:int32
cublasDtrmm_v2_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int64 n:int64 alpha:const.float64* A:const.float64* lda:int64 B:const.float64* ldb:int64 C:float64* ldc:int64
cublasDtrmv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 A:const.float64* lda:int32 x:float64* incx:int32
cublasDtrmv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 A:const.float64* lda:int64 x:float64* incx:int64
cublasDtrsmBatched handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int32 n:int32 alpha:const.float64* A:const.float64** lda:int32 B:float64** ldb:int32 batchCount:int32
cublasDtrsmBatched_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int64 n:int64 alpha:const.float64* A:const.float64** lda:int64 B:float64** ldb:int64 batchCount:int64
cublasDtrsm_v2 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int32 n:int32 alpha:const.float64* A:const.float64* lda:int32 B:float64* ldb:int32
cublasDtrsm_v2_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int64 n:int64 alpha:const.float64* A:const.float64* lda:int64 B:float64* ldb:int64
cublasDtrsv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 A:const.float64* lda:int32 x:float64* incx:int32
cublasDtrsv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 A:const.float64* lda:int64 x:float64* incx:int64
cublasDtrttp handle:uint64 uplo:cublasFillMode n:int32 A:const.float64* lda:int32 AP:float64*
cublasDzasum_v2 handle:uint64 n:int32 x:const.complex128* incx:int32 result:float64*
cublasDzasum_v2_64 handle:uint64 n:int64 x:const.complex128* incx:int64 result:float64*
cublasDznrm2_v2 handle:uint64 n:int32 x:const.complex128* incx:int32 result:float64*
cublasDznrm2_v2_64 handle:uint64 n:int64 x:const.complex128* incx:int64 result:float64*
cublasGemmBatchedEx handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.void* Aarray:const.void** Atype:cudaDataType lda:int32 Barray:const.void** Btype:cudaDataType ldb:int32 beta:const.void* Carray:void** Ctype:cudaDataType ldc:int32 batchCount:int32 computeType:cublasComputeType algo:cublasGemmAlgo
cublasGemmBatchedEx_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.void* Aarray:const.void** Atype:cudaDataType lda:int64 Barray:const.void** Btype:cudaDataType ldb:int64 beta:const.void* Carray:void** Ctype:cudaDataType ldc:int64 batchCount:int64 computeType:cublasComputeType algo:cublasGemmAlgo
cublasGemmEx handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.void* A:const.void* Atype:cudaDataType lda:int32 B:const.void* Btype:cudaDataType ldb:int32 beta:const.void* C:void* Ctype:cudaDataType ldc:int32 computeType:cublasComputeType algo:cublasGemmAlgo
cublasGemmEx_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.void* A:const.void* Atype:cudaDataType lda:int64 B:const.void* Btype:cudaDataType ldb:int64 beta:const.void* C:void* Ctype:cudaDataType ldc:int64 computeType:cublasComputeType algo:cublasGemmAlgo
cublasGemmGroupedBatchedEx handle:uint64 transa_array:const.cublasOperation* transb_array:const.cublasOperation* m_array:const.int32* n_array:const.int32* k_array:const.int32* alpha_array:const.void* Aarray:const.void** Atype:cudaDataType lda_array:const.int32* Barray:const.void** Btype:cudaDataType ldb_array:const.int32* beta_array:const.void* Carray:void** Ctype:cudaDataType ldc_array:const.int32* group_count:int32 group_size:const.int32* computeType:cublasComputeType
cublasGemmGroupedBatchedEx_64 handle:uint64 transa_array:const.cublasOperation* transb_array:const.cublasOperation* m_array:const.int64* n_array:const.int64* k_array:const.int64* alpha_array:const.void* Aarray:const.void** Atype:cudaDataType lda_array:const.int64* Barray:const.void** Btype:cudaDataType ldb_array:const.int64* beta_array:const.void* Carray:void** Ctype:cudaDataType ldc_array:const.int64* group_count:int64 group_size:const.int64* computeType:cublasComputeType
cublasGemmStridedBatchedEx handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.void* A:const.void* Atype:cudaDataType lda:int32 strideA:int64 B:const.void* Btype:cudaDataType ldb:int32 strideB:int64 beta:const.void* C:void* Ctype:cudaDataType ldc:int32 strideC:int64 batchCount:int32 computeType:cublasComputeType algo:cublasGemmAlgo
cublasGemmStridedBatchedEx_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.void* A:const.void* Atype:cudaDataType lda:int64 strideA:int64 B:const.void* Btype:cudaDataType ldb:int64 strideB:int64 beta:const.void* C:void* Ctype:cudaDataType ldc:int64 strideC:int64 batchCount:int64 computeType:cublasComputeType algo:cublasGemmAlgo
cublasGetAtomicsMode handle:uint64 mode:cublasAtomicsMode*
cublasGetCudartVersion
cublasGetEmulationSpecialValuesSupport handle:uint64 mask:cudaEmulationSpecialValuesSupport*
cublasGetEmulationStrategy handle:uint64 emulationStrategy:cublasEmulationStrategy*
cublasGetFixedPointEmulationMantissaBitCountPointer handle:uint64 mantissaBitCount:int32**
cublasGetFixedPointEmulationMantissaBitOffset handle:uint64 mantissaBitOffset:int32*
cublasGetFixedPointEmulationMantissaControl handle:uint64 mantissaControl:cudaEmulationMantissaControl*
cublasGetFixedPointEmulationMaxMantissaBitCount handle:uint64 maxMantissaBitCount:int32*
cublasGetLoggerCallback userCallback:uint64*
cublasGetMathMode handle:uint64 mode:cublasMath*
cublasGetMatrix rows:int32 cols:int32 elemSize:int32 A:const.void* lda:int32 B:void* ldb:int32
cublasGetMatrixAsync rows:int32 cols:int32 elemSize:int32 A:const.void* lda:int32 B:void* ldb:int32 stream:uint64
cublasGetMatrixAsync_64 rows:int64 cols:int64 elemSize:int64 A:const.void* lda:int64 B:void* ldb:int64 stream:uint64
cublasGetMatrix_64 rows:int64 cols:int64 elemSize:int64 A:const.void* lda:int64 B:void* ldb:int64
cublasGetPointerMode_v2 handle:uint64 mode:cublasPointerMode*
cublasGetProperty type:libraryPropertyType value:int32*
cublasGetSmCountTarget handle:uint64 smCountTarget:int32*
cublasGetStatusName status:cublasStatus
cublasGetStatusString status:cublasStatus
cublasGetStream_v2 handle:uint64 streamId:uint64*
cublasGetVector n:int32 elemSize:int32 x:const.void* incx:int32 y:void* incy:int32
cublasGetVectorAsync n:int32 elemSize:int32 devicePtr:const.void* incx:int32 hostPtr:void* incy:int32 stream:uint64
cublasGetVectorAsync_64 n:int64 elemSize:int64 devicePtr:const.void* incx:int64 hostPtr:void* incy:int64 stream:uint64
cublasGetVector_64 n:int64 elemSize:int64 x:const.void* incx:int64 y:void* incy:int64
cublasGetVersion_v2 handle:uint64 version:int32*
cublasHSHgemvBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.float32* Aarray:const.float16** lda:int32 xarray:const.float16** incx:int32 beta:const.float32* yarray:float16** incy:int32 batchCount:int32
cublasHSHgemvBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.float32* Aarray:const.float16** lda:int64 xarray:const.float16** incx:int64 beta:const.float32* yarray:float16** incy:int64 batchCount:int64
cublasHSHgemvStridedBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.float32* A:const.float16* lda:int32 strideA:int64 x:const.float16* incx:int32 stridex:int64 beta:const.float32* y:float16* incy:int32 stridey:int64 batchCount:int32
cublasHSHgemvStridedBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.float32* A:const.float16* lda:int64 strideA:int64 x:const.float16* incx:int64 stridex:int64 beta:const.float32* y:float16* incy:int64 stridey:int64 batchCount:int64
cublasHSSgemvBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.float32* Aarray:const.float16** lda:int32 xarray:const.float16** incx:int32 beta:const.float32* yarray:float32** incy:int32 batchCount:int32
cublasHSSgemvBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.float32* Aarray:const.float16** lda:int64 xarray:const.float16** incx:int64 beta:const.float32* yarray:float32** incy:int64 batchCount:int64
cublasHSSgemvStridedBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.float32* A:const.float16* lda:int32 strideA:int64 x:const.float16* incx:int32 stridex:int64 beta:const.float32* y:float32* incy:int32 stridey:int64 batchCount:int32
cublasHSSgemvStridedBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.float32* A:const.float16* lda:int64 strideA:int64 x:const.float16* incx:int64 stridex:int64 beta:const.float32* y:float32* incy:int64 stridey:int64 batchCount:int64
cublasHgemm handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.float16* A:const.float16* lda:int32 B:const.float16* ldb:int32 beta:const.float16* C:float16* ldc:int32
cublasHgemmBatched handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.float16* Aarray:const.float16** lda:int32 Barray:const.float16** ldb:int32 beta:const.float16* Carray:float16** ldc:int32 batchCount:int32
cublasHgemmBatched_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.float16* Aarray:const.float16** lda:int64 Barray:const.float16** ldb:int64 beta:const.float16* Carray:float16** ldc:int64 batchCount:int64
cublasHgemmStridedBatched handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.float16* A:const.float16* lda:int32 strideA:int64 B:const.float16* ldb:int32 strideB:int64 beta:const.float16* C:float16* ldc:int32 strideC:int64 batchCount:int32
cublasHgemmStridedBatched_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.float16* A:const.float16* lda:int64 strideA:int64 B:const.float16* ldb:int64 strideB:int64 beta:const.float16* C:float16* ldc:int64 strideC:int64 batchCount:int64
cublasHgemm_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.float16* A:const.float16* lda:int64 B:const.float16* ldb:int64 beta:const.float16* C:float16* ldc:int64
cublasIamaxEx handle:uint64 n:int32 x:const.void* xType:cudaDataType incx:int32 result:int32*
cublasIamaxEx_64 handle:uint64 n:int64 x:const.void* xType:cudaDataType incx:int64 result:int64*
cublasIaminEx handle:uint64 n:int32 x:const.void* xType:cudaDataType incx:int32 result:int32*
cublasIaminEx_64 handle:uint64 n:int64 x:const.void* xType:cudaDataType incx:int64 result:int64*
cublasIcamax_v2 handle:uint64 n:int32 x:const.complex64* incx:int32 result:int32*
cublasIcamax_v2_64 handle:uint64 n:int64 x:const.complex64* incx:int64 result:int64*
cublasIcamin_v2 handle:uint64 n:int32 x:const.complex64* incx:int32 result:int32*
cublasIcamin_v2_64 handle:uint64 n:int64 x:const.complex64* incx:int64 result:int64*
cublasIdamax_v2 handle:uint64 n:int32 x:const.float64* incx:int32 result:int32*
cublasIdamax_v2_64 handle:uint64 n:int64 x:const.float64* incx:int64 result:int64*
cublasIdamin_v2 handle:uint64 n:int32 x:const.float64* incx:int32 result:int32*
cublasIdamin_v2_64 handle:uint64 n:int64 x:const.float64* incx:int64 result:int64*
cublasIsamax_v2 handle:uint64 n:int32 x:const.float32* incx:int32 result:int32*
cublasIsamax_v2_64 handle:uint64 n:int64 x:const.float32* incx:int64 result:int64*
cublasIsamin_v2 handle:uint64 n:int32 x:const.float32* incx:int32 result:int32*
cublasIsamin_v2_64 handle:uint64 n:int64 x:const.float32* incx:int64 result:int64*
cublasIzamax_v2 handle:uint64 n:int32 x:const.complex128* incx:int32 result:int32*
cublasIzamax_v2_64 handle:uint64 n:int64 x:const.complex128* incx:int64 result:int64*
cublasIzamin_v2 handle:uint64 n:int32 x:const.complex128* incx:int32 result:int32*
cublasIzamin_v2_64 handle:uint64 n:int64 x:const.complex128* incx:int64 result:int64*
cublasLoggerConfigure logIsOn:int32 logToStdOut:int32 logToStdErr:int32 logFileName:const.int8*
cublasNrm2Ex handle:uint64 n:int32 x:const.void* xType:cudaDataType incx:int32 result:void* resultType:cudaDataType executionType:cudaDataType
cublasNrm2Ex_64 handle:uint64 n:int64 x:const.void* xType:cudaDataType incx:int64 result:void* resultType:cudaDataType executionType:cudaDataType
cublasRotEx handle:uint64 n:int32 x:void* xType:cudaDataType incx:int32 y:void* yType:cudaDataType incy:int32 c:const.void* s:const.void* csType:cudaDataType executiontype:cudaDataType
cublasRotEx_64 handle:uint64 n:int64 x:void* xType:cudaDataType incx:int64 y:void* yType:cudaDataType incy:int64 c:const.void* s:const.void* csType:cudaDataType executiontype:cudaDataType
cublasRotgEx handle:uint64 a:void* b:void* abType:cudaDataType c:void* s:void* csType:cudaDataType executiontype:cudaDataType
cublasRotmEx handle:uint64 n:int32 x:void* xType:cudaDataType incx:int32 y:void* yType:cudaDataType incy:int32 param:const.void* paramType:cudaDataType executiontype:cudaDataType
cublasRotmEx_64 handle:uint64 n:int64 x:void* xType:cudaDataType incx:int64 y:void* yType:cudaDataType incy:int64 param:const.void* paramType:cudaDataType executiontype:cudaDataType
cublasRotmgEx handle:uint64 d1:void* d1Type:cudaDataType d2:void* d2Type:cudaDataType x1:void* x1Type:cudaDataType y1:const.void* y1Type:cudaDataType param:void* paramType:cudaDataType executiontype:cudaDataType
cublasSasum_v2 handle:uint64 n:int32 x:const.float32* incx:int32 result:float32*
cublasSasum_v2_64 handle:uint64 n:int64 x:const.float32* incx:int64 result:float32*
cublasSaxpy_v2 handle:uint64 n:int32 alpha:const.float32* x:const.float32* incx:int32 y:float32* incy:int32
cublasSaxpy_v2_64 handle:uint64 n:int64 alpha:const.float32* x:const.float32* incx:int64 y:float32* incy:int64
cublasScalEx handle:uint64 n:int32 alpha:const.void* alphaType:cudaDataType x:void* xType:cudaDataType incx:int32 executionType:cudaDataType
cublasScalEx_64 handle:uint64 n:int64 alpha:const.void* alphaType:cudaDataType x:void* xType:cudaDataType incx:int64 executionType:cudaDataType
cublasScasum_v2 handle:uint64 n:int32 x:const.complex64* incx:int32 result:float32*
cublasScasum_v2_64 handle:uint64 n:int64 x:const.complex64* incx:int64 result:float32*
cublasScnrm2_v2 handle:uint64 n:int32 x:const.complex64* incx:int32 result:float32*
cublasScnrm2_v2_64 handle:uint64 n:int64 x:const.complex64* incx:int64 result:float32*
cublasScopy_v2 handle:uint64 n:int32 x:const.float32* incx:int32 y:float32* incy:int32
cublasScopy_v2_64 handle:uint64 n:int64 x:const.float32* incx:int64 y:float32* incy:int64
cublasSdgmm handle:uint64 mode:cublasSideMode m:int32 n:int32 A:const.float32* lda:int32 x:const.float32* incx:int32 C:float32* ldc:int32
cublasSdgmm_64 handle:uint64 mode:cublasSideMode m:int64 n:int64 A:const.float32* lda:int64 x:const.float32* incx:int64 C:float32* ldc:int64
cublasSdot_v2 handle:uint64 n:int32 x:const.float32* incx:int32 y:const.float32* incy:int32 result:float32*
cublasSdot_v2_64 handle:uint64 n:int64 x:const.float32* incx:int64 y:const.float32* incy:int64 result:float32*
cublasSetAtomicsMode handle:uint64 mode:cublasAtomicsMode
cublasSetEmulationSpecialValuesSupport handle:uint64 mask:cudaEmulationSpecialValuesSupport
cublasSetEmulationStrategy handle:uint64 emulationStrategy:cublasEmulationStrategy
cublasSetFixedPointEmulationMantissaBitCountPointer handle:uint64 mantissaBitCount:int32*
cublasSetFixedPointEmulationMantissaBitOffset handle:uint64 mantissaBitOffset:int32
cublasSetFixedPointEmulationMantissaControl handle:uint64 mantissaControl:cudaEmulationMantissaControl
cublasSetFixedPointEmulationMaxMantissaBitCount handle:uint64 maxMantissaBitCount:int32
cublasSetLoggerCallback userCallback:uint64
cublasSetMathMode handle:uint64 mode:cublasMath
cublasSetMatrix rows:int32 cols:int32 elemSize:int32 A:const.void* lda:int32 B:void* ldb:int32
cublasSetMatrixAsync rows:int32 cols:int32 elemSize:int32 A:const.void* lda:int32 B:void* ldb:int32 stream:uint64
cublasSetMatrixAsync_64 rows:int64 cols:int64 elemSize:int64 A:const.void* lda:int64 B:void* ldb:int64 stream:uint64
cublasSetMatrix_64 rows:int64 cols:int64 elemSize:int64 A:const.void* lda:int64 B:void* ldb:int64
cublasSetPointerMode_v2 handle:uint64 mode:cublasPointerMode
cublasSetSmCountTarget handle:uint64 smCountTarget:int32
cublasSetStream_v2 handle:uint64 streamId:uint64
cublasSetVector n:int32 elemSize:int32 x:const.void* incx:int32 devicePtr:void* incy:int32
cublasSetVectorAsync n:int32 elemSize:int32 hostPtr:const.void* incx:int32 devicePtr:void* incy:int32 stream:uint64
cublasSetVectorAsync_64 n:int64 elemSize:int64 hostPtr:const.void* incx:int64 devicePtr:void* incy:int64 stream:uint64
cublasSetVector_64 n:int64 elemSize:int64 x:const.void* incx:int64 devicePtr:void* incy:int64
cublasSetWorkspace_v2 handle:uint64 workspace:void* workspaceSizeInBytes:uint64
cublasSgbmv_v2 handle:uint64 trans:cublasOperation m:int32 n:int32 kl:int32 ku:int32 alpha:const.float32* A:const.float32* lda:int32 x:const.float32* incx:int32 beta:const.float32* y:float32* incy:int32
cublasSgbmv_v2_64 handle:uint64 trans:cublasOperation m:int64 n:int64 kl:int64 ku:int64 alpha:const.float32* A:const.float32* lda:int64 x:const.float32* incx:int64 beta:const.float32* y:float32* incy:int64
cublasSgeam handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 alpha:const.float32* A:const.float32* lda:int32 beta:const.float32* B:const.float32* ldb:int32 C:float32* ldc:int32
cublasSgeam_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 alpha:const.float32* A:const.float32* lda:int64 beta:const.float32* B:const.float32* ldb:int64 C:float32* ldc:int64
cublasSgelsBatched handle:uint64 trans:cublasOperation m:int32 n:int32 nrhs:int32 Aarray:float32** lda:int32 Carray:float32** ldc:int32 info:int32* devInfoArray:int32* batchSize:int32
cublasSgemmBatched handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.float32* Aarray:const.float32** lda:int32 Barray:const.float32** ldb:int32 beta:const.float32* Carray:float32** ldc:int32 batchCount:int32
cublasSgemmBatched_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.float32* Aarray:const.float32** lda:int64 Barray:const.float32** ldb:int64 beta:const.float32* Carray:float32** ldc:int64 batchCount:int64
cublasSgemmEx handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.float32* A:const.void* Atype:cudaDataType lda:int32 B:const.void* Btype:cudaDataType ldb:int32 beta:const.float32* C:void* Ctype:cudaDataType ldc:int32
cublasSgemmEx_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.float32* A:const.void* Atype:cudaDataType lda:int64 B:const.void* Btype:cudaDataType ldb:int64 beta:const.float32* C:void* Ctype:cudaDataType ldc:int64
cublasSgemmGroupedBatched handle:uint64 transa_array:const.cublasOperation* transb_array:const.cublasOperation* m_array:const.int32* n_array:const.int32* k_array:const.int32* alpha_array:const.float32* Aarray:const.float32** lda_array:const.int32* Barray:const.float32** ldb_array:const.int32* beta_array:const.float32* Carray:float32** ldc_array:const.int32* group_count:int32 group_size:const.int32*
cublasSgemmGroupedBatched_64 handle:uint64 transa_array:const.cublasOperation* transb_array:const.cublasOperation* m_array:const.int64* n_array:const.int64* k_array:const.int64* alpha_array:const.float32* Aarray:const.float32** lda_array:const.int64* Barray:const.float32** ldb_array:const.int64* beta_array:const.float32* Carray:float32** ldc_array:const.int64* group_count:int64 group_size:const.int64*
cublasSgemmStridedBatched handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.float32* A:const.float32* lda:int32 strideA:int64 B:const.float32* ldb:int32 strideB:int64 beta:const.float32* C:float32* ldc:int32 strideC:int64 batchCount:int32
cublasSgemmStridedBatched_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.float32* A:const.float32* lda:int64 strideA:int64 B:const.float32* ldb:int64 strideB:int64 beta:const.float32* C:float32* ldc:int64 strideC:int64 batchCount:int64
cublasSgemm_v2 handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.float32* A:const.float32* lda:int32 B:const.float32* ldb:int32 beta:const.float32* C:float32* ldc:int32
cublasSgemm_v2_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.float32* A:const.float32* lda:int64 B:const.float32* ldb:int64 beta:const.float32* C:float32* ldc:int64
cublasSgemvBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.float32* Aarray:const.float32** lda:int32 xarray:const.float32** incx:int32 beta:const.float32* yarray:float32** incy:int32 batchCount:int32
cublasSgemvBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.float32* Aarray:const.float32** lda:int64 xarray:const.float32** incx:int64 beta:const.float32* yarray:float32** incy:int64 batchCount:int64
cublasSgemvStridedBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.float32* A:const.float32* lda:int32 strideA:int64 x:const.float32* incx:int32 stridex:int64 beta:const.float32* y:float32* incy:int32 stridey:int64 batchCount:int32
cublasSgemvStridedBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.float32* A:const.float32* lda:int64 strideA:int64 x:const.float32* incx:int64 stridex:int64 beta:const.float32* y:float32* incy:int64 stridey:int64 batchCount:int64
cublasSgemv_v2 handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.float32* A:const.float32* lda:int32 x:const.float32* incx:int32 beta:const.float32* y:float32* incy:int32
cublasSgemv_v2_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.float32* A:const.float32* lda:int64 x:const.float32* incx:int64 beta:const.float32* y:float32* incy:int64
cublasSgeqrfBatched handle:uint64 m:int32 n:int32 Aarray:float32** lda:int32 TauArray:float32** info:int32* batchSize:int32
cublasSger_v2 handle:uint64 m:int32 n:int32 alpha:const.float32* x:const.float32* incx:int32 y:const.float32* incy:int32 A:float32* lda:int32
cublasSger_v2_64 handle:uint64 m:int64 n:int64 alpha:const.float32* x:const.float32* incx:int64 y:const.float32* incy:int64 A:float32* lda:int64
cublasSgetrfBatched handle:uint64 n:int32 A:float32** lda:int32 P:int32* info:int32* batchSize:int32
cublasSgetriBatched handle:uint64 n:int32 A:const.float32** lda:int32 P:const.int32* C:float32** ldc:int32 info:int32* batchSize:int32
cublasSgetrsBatched handle:uint64 trans:cublasOperation n:int32 nrhs:int32 Aarray:const.float32** lda:int32 devIpiv:const.int32* Barray:float32** ldb:int32 info:int32* batchSize:int32
cublasSmatinvBatched handle:uint64 n:int32 A:const.float32** lda:int32 Ainv:float32** lda_inv:int32 info:int32* batchSize:int32
cublasSnrm2_v2 handle:uint64 n:int32 x:const.float32* incx:int32 result:float32*
cublasSnrm2_v2_64 handle:uint64 n:int64 x:const.float32* incx:int64 result:float32*
cublasSrot_v2 handle:uint64 n:int32 x:float32* incx:int32 y:float32* incy:int32 c:const.float32* s:const.float32*
cublasSrot_v2_64 handle:uint64 n:int64 x:float32* incx:int64 y:float32* incy:int64 c:const.float32* s:const.float32*
cublasSrotg_v2 handle:uint64 a:float32* b:float32* c:float32* s:float32*
cublasSrotm_v2 handle:uint64 n:int32 x:float32* incx:int32 y:float32* incy:int32 param:const.float32*
cublasSrotm_v2_64 handle:uint64 n:int64 x:float32* incx:int64 y:float32* incy:int64 param:const.float32*
cublasSrotmg_v2 handle:uint64 d1:float32* d2:float32* x1:float32* y1:const.float32* param:float32*
cublasSsbmv_v2 handle:uint64 uplo:cublasFillMode n:int32 k:int32 alpha:const.float32* A:const.float32* lda:int32 x:const.float32* incx:int32 beta:const.float32* y:float32* incy:int32
cublasSsbmv_v2_64 handle:uint64 uplo:cublasFillMode n:int64 k:int64 alpha:const.float32* A:const.float32* lda:int64 x:const.float32* incx:int64 beta:const.float32* y:float32* incy:int64
cublasSscal_v2 handle:uint64 n:int32 alpha:const.float32* x:float32* incx:int32
cublasSscal_v2_64 handle:uint64 n:int64 alpha:const.float32* x:float32* incx:int64
cublasSspmv_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float32* AP:const.float32* x:const.float32* incx:int32 beta:const.float32* y:float32* incy:int32
cublasSspmv_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float32* AP:const.float32* x:const.float32* incx:int64 beta:const.float32* y:float32* incy:int64
cublasSspr2_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float32* x:const.float32* incx:int32 y:const.float32* incy:int32 AP:float32*
cublasSspr2_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float32* x:const.float32* incx:int64 y:const.float32* incy:int64 AP:float32*
cublasSspr_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float32* x:const.float32* incx:int32 AP:float32*
cublasSspr_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float32* x:const.float32* incx:int64 AP:float32*
cublasSswap_v2 handle:uint64 n:int32 x:float32* incx:int32 y:float32* incy:int32
cublasSswap_v2_64 handle:uint64 n:int64 x:float32* incx:int64 y:float32* incy:int64
cublasSsymm_v2 handle:uint64 side:cublasSideMode uplo:cublasFillMode m:int32 n:int32 alpha:const.float32* A:const.float32* lda:int32 B:const.float32* ldb:int32 beta:const.float32* C:float32* ldc:int32
cublasSsymm_v2_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode m:int64 n:int64 alpha:const.float32* A:const.float32* lda:int64 B:const.float32* ldb:int64 beta:const.float32* C:float32* ldc:int64
cublasSsymv_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float32* A:const.float32* lda:int32 x:const.float32* incx:int32 beta:const.float32* y:float32* incy:int32
cublasSsymv_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float32* A:const.float32* lda:int64 x:const.float32* incx:int64 beta:const.float32* y:float32* incy:int64
cublasSsyr2_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float32* x:const.float32* incx:int32 y:const.float32* incy:int32 A:float32* lda:int32
cublasSsyr2_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float32* x:const.float32* incx:int64 y:const.float32* incy:int64 A:float32* lda:int64
cublasSsyr2k_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.float32* A:const.float32* lda:int32 B:const.float32* ldb:int32 beta:const.float32* C:float32* ldc:int32
cublasSsyr2k_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.float32* A:const.float32* lda:int64 B:const.float32* ldb:int64 beta:const.float32* C:float32* ldc:int64
cublasSsyr_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float32* x:const.float32* incx:int32 A:float32* lda:int32
cublasSsyr_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float32* x:const.float32* incx:int64 A:float32* lda:int64
cublasSsyrk_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.float32* A:const.float32* lda:int32 beta:const.float32* C:float32* ldc:int32
cublasSsyrk_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.float32* A:const.float32* lda:int64 beta:const.float32* C:float32* ldc:int64
cublasSsyrkx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.float32* A:const.float32* lda:int32 B:const.float32* ldb:int32 beta:const.float32* C:float32* ldc:int32
cublasSsyrkx_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.float32* A:const.float32* lda:int64 B:const.float32* ldb:int64 beta:const.float32* C:float32* ldc:int64
cublasStbmv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 k:int32 A:const.float32* lda:int32 x:float32* incx:int32
cublasStbmv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 k:int64 A:const.float32* lda:int64 x:float32* incx:int64
cublasStbsv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 k:int32 A:const.float32* lda:int32 x:float32* incx:int32
cublasStbsv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 k:int64 A:const.float32* lda:int64 x:float32* incx:int64
cublasStpmv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 AP:const.float32* x:float32* incx:int32
cublasStpmv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 AP:const.float32* x:float32* incx:int64
cublasStpsv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 AP:const.float32* x:float32* incx:int32
cublasStpsv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 AP:const.float32* x:float32* incx:int64
cublasStpttr handle:uint64 uplo:cublasFillMode n:int32 AP:const.float32* A:float32* lda:int32
cublasStrmm_v2 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int32 n:int32 alpha:const.float32* A:const.float32* lda:int32 B:const.float32* ldb:int32 C:float32* ldc:int32
cublasStrmm_v2_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int64 n:int64 alpha:const.float32* A:const.float32* lda:int64 B:const.float32* ldb:int64 C:float32* ldc:int64
cublasStrmv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 A:const.float32* lda:int32 x:float32* incx:int32
cublasStrmv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 A:const.float32* lda:int64 x:float32* incx:int64
cublasStrsmBatched handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int32 n:int32 alpha:const.float32* A:const.float32** lda:int32 B:float32** ldb:int32 batchCount:int32
cublasStrsmBatched_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int64 n:int64 alpha:const.float32* A:const.float32** lda:int64 B:float32** ldb:int64 batchCount:int64
cublasStrsm_v2 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int32 n:int32 alpha:const.float32* A:const.float32* lda:int32 B:float32* ldb:int32
cublasStrsm_v2_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int64 n:int64 alpha:const.float32* A:const.float32* lda:int64 B:float32* ldb:int64
cublasStrsv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 A:const.float32* lda:int32 x:float32* incx:int32
cublasStrsv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 A:const.float32* lda:int64 x:float32* incx:int64
cublasStrttp handle:uint64 uplo:cublasFillMode n:int32 A:const.float32* lda:int32 AP:float32*
cublasSwapEx handle:uint64 n:int32 x:void* xType:cudaDataType incx:int32 y:void* yType:cudaDataType incy:int32
cublasSwapEx_64 handle:uint64 n:int64 x:void* xType:cudaDataType incx:int64 y:void* yType:cudaDataType incy:int64
cublasTSSgemvBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.float32* Aarray:const.bfloat16** lda:int32 xarray:const.bfloat16** incx:int32 beta:const.float32* yarray:float32** incy:int32 batchCount:int32
cublasTSSgemvBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.float32* Aarray:const.bfloat16** lda:int64 xarray:const.bfloat16** incx:int64 beta:const.float32* yarray:float32** incy:int64 batchCount:int64
cublasTSSgemvStridedBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.float32* A:const.bfloat16* lda:int32 strideA:int64 x:const.bfloat16* incx:int32 stridex:int64 beta:const.float32* y:float32* incy:int32 stridey:int64 batchCount:int32
cublasTSSgemvStridedBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.float32* A:const.bfloat16* lda:int64 strideA:int64 x:const.bfloat16* incx:int64 stridex:int64 beta:const.float32* y:float32* incy:int64 stridey:int64 batchCount:int64
cublasTSTgemvBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.float32* Aarray:const.bfloat16** lda:int32 xarray:const.bfloat16** incx:int32 beta:const.float32* yarray:bfloat16** incy:int32 batchCount:int32
cublasTSTgemvBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.float32* Aarray:const.bfloat16** lda:int64 xarray:const.bfloat16** incx:int64 beta:const.float32* yarray:bfloat16** incy:int64 batchCount:int64
cublasTSTgemvStridedBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.float32* A:const.bfloat16* lda:int32 strideA:int64 x:const.bfloat16* incx:int32 stridex:int64 beta:const.float32* y:bfloat16* incy:int32 stridey:int64 batchCount:int32
cublasTSTgemvStridedBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.float32* A:const.bfloat16* lda:int64 strideA:int64 x:const.bfloat16* incx:int64 stridex:int64 beta:const.float32* y:bfloat16* incy:int64 stridey:int64 batchCount:int64
cublasUint8gemmBias handle:uint64 transa:cublasOperation transb:cublasOperation transc:cublasOperation m:int32 n:int32 k:int32 A:const.uint64* A_bias:int32 lda:int32 B:const.uint64* B_bias:int32 ldb:int32 C:uint64* C_bias:int32 ldc:int32 C_mult:int32 C_shift:int32
cublasXerbla srName:const.int8* info:int32
cublasXtCgemm handle:uint64 transa:cublasOperation transb:cublasOperation m:uint64 n:uint64 k:uint64 alpha:const.complex64* A:const.complex64* lda:uint64 B:const.complex64* ldb:uint64 beta:const.complex64* C:complex64* ldc:uint64
cublasXtChemm handle:uint64 side:cublasSideMode uplo:cublasFillMode m:uint64 n:uint64 alpha:const.complex64* A:const.complex64* lda:uint64 B:const.complex64* ldb:uint64 beta:const.complex64* C:complex64* ldc:uint64
cublasXtCher2k handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.complex64* A:const.complex64* lda:uint64 B:const.complex64* ldb:uint64 beta:const.float32* C:complex64* ldc:uint64
cublasXtCherk handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.float32* A:const.complex64* lda:uint64 beta:const.float32* C:complex64* ldc:uint64
cublasXtCherkx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.complex64* A:const.complex64* lda:uint64 B:const.complex64* ldb:uint64 beta:const.float32* C:complex64* ldc:uint64
cublasXtCreate handle:uint64*
cublasXtCspmm handle:uint64 side:cublasSideMode uplo:cublasFillMode m:uint64 n:uint64 alpha:const.complex64* AP:const.complex64* B:const.complex64* ldb:uint64 beta:const.complex64* C:complex64* ldc:uint64
cublasXtCsymm handle:uint64 side:cublasSideMode uplo:cublasFillMode m:uint64 n:uint64 alpha:const.complex64* A:const.complex64* lda:uint64 B:const.complex64* ldb:uint64 beta:const.complex64* C:complex64* ldc:uint64
cublasXtCsyr2k handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.complex64* A:const.complex64* lda:uint64 B:const.complex64* ldb:uint64 beta:const.complex64* C:complex64* ldc:uint64
cublasXtCsyrk handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.complex64* A:const.complex64* lda:uint64 beta:const.complex64* C:complex64* ldc:uint64
cublasXtCsyrkx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.complex64* A:const.complex64* lda:uint64 B:const.complex64* ldb:uint64 beta:const.complex64* C:complex64* ldc:uint64
cublasXtCtrmm handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:uint64 n:uint64 alpha:const.complex64* A:const.complex64* lda:uint64 B:const.complex64* ldb:uint64 C:complex64* ldc:uint64
cublasXtCtrsm handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:uint64 n:uint64 alpha:const.complex64* A:const.complex64* lda:uint64 B:complex64* ldb:uint64
cublasXtDestroy handle:uint64
cublasXtDeviceSelect handle:uint64 nbDevices:int32 deviceId:int32*
cublasXtDgemm handle:uint64 transa:cublasOperation transb:cublasOperation m:uint64 n:uint64 k:uint64 alpha:const.float64* A:const.float64* lda:uint64 B:const.float64* ldb:uint64 beta:const.float64* C:float64* ldc:uint64
cublasXtDspmm handle:uint64 side:cublasSideMode uplo:cublasFillMode m:uint64 n:uint64 alpha:const.float64* AP:const.float64* B:const.float64* ldb:uint64 beta:const.float64* C:float64* ldc:uint64
cublasXtDsymm handle:uint64 side:cublasSideMode uplo:cublasFillMode m:uint64 n:uint64 alpha:const.float64* A:const.float64* lda:uint64 B:const.float64* ldb:uint64 beta:const.float64* C:float64* ldc:uint64
cublasXtDsyr2k handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.float64* A:const.float64* lda:uint64 B:const.float64* ldb:uint64 beta:const.float64* C:float64* ldc:uint64
cublasXtDsyrk handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.float64* A:const.float64* lda:uint64 beta:const.float64* C:float64* ldc:uint64
cublasXtDsyrkx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.float64* A:const.float64* lda:uint64 B:const.float64* ldb:uint64 beta:const.float64* C:float64* ldc:uint64
cublasXtDtrmm handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:uint64 n:uint64 alpha:const.float64* A:const.float64* lda:uint64 B:const.float64* ldb:uint64 C:float64* ldc:uint64
cublasXtDtrsm handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:uint64 n:uint64 alpha:const.float64* A:const.float64* lda:uint64 B:float64* ldb:uint64
cublasXtGetBlockDim handle:uint64 blockDim:int32*
cublasXtGetNumBoards nbDevices:int32 deviceId:int32* nbBoards:int32*
cublasXtGetPinningMemMode handle:uint64 mode:cublasXtPinnedMemMode*
cublasXtMaxBoards nbGpuBoards:int32*
cublasXtSetBlockDim handle:uint64 blockDim:int32
cublasXtSetCpuRatio handle:uint64 blasOp:cublasXtBlasOp type:cublasXtOpType ratio:float32
cublasXtSetCpuRoutine handle:uint64 blasOp:cublasXtBlasOp type:cublasXtOpType blasFunctor:void*
cublasXtSetPinningMemMode handle:uint64 mode:cublasXtPinnedMemMode
cublasXtSgemm handle:uint64 transa:cublasOperation transb:cublasOperation m:uint64 n:uint64 k:uint64 alpha:const.float32* A:const.float32* lda:uint64 B:const.float32* ldb:uint64 beta:const.float32* C:float32* ldc:uint64
cublasXtSspmm handle:uint64 side:cublasSideMode uplo:cublasFillMode m:uint64 n:uint64 alpha:const.float32* AP:const.float32* B:const.float32* ldb:uint64 beta:const.float32* C:float32* ldc:uint64
cublasXtSsymm handle:uint64 side:cublasSideMode uplo:cublasFillMode m:uint64 n:uint64 alpha:const.float32* A:const.float32* lda:uint64 B:const.float32* ldb:uint64 beta:const.float32* C:float32* ldc:uint64
cublasXtSsyr2k handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.float32* A:const.float32* lda:uint64 B:const.float32* ldb:uint64 beta:const.float32* C:float32* ldc:uint64
cublasXtSsyrk handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.float32* A:const.float32* lda:uint64 beta:const.float32* C:float32* ldc:uint64
cublasXtSsyrkx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.float32* A:const.float32* lda:uint64 B:const.float32* ldb:uint64 beta:const.float32* C:float32* ldc:uint64
cublasXtStrmm handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:uint64 n:uint64 alpha:const.float32* A:const.float32* lda:uint64 B:const.float32* ldb:uint64 C:float32* ldc:uint64
cublasXtStrsm handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:uint64 n:uint64 alpha:const.float32* A:const.float32* lda:uint64 B:float32* ldb:uint64
cublasXtZgemm handle:uint64 transa:cublasOperation transb:cublasOperation m:uint64 n:uint64 k:uint64 alpha:const.complex128* A:const.complex128* lda:uint64 B:const.complex128* ldb:uint64 beta:const.complex128* C:complex128* ldc:uint64
cublasXtZhemm handle:uint64 side:cublasSideMode uplo:cublasFillMode m:uint64 n:uint64 alpha:const.complex128* A:const.complex128* lda:uint64 B:const.complex128* ldb:uint64 beta:const.complex128* C:complex128* ldc:uint64
cublasXtZher2k handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.complex128* A:const.complex128* lda:uint64 B:const.complex128* ldb:uint64 beta:const.float64* C:complex128* ldc:uint64
cublasXtZherk handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.float64* A:const.complex128* lda:uint64 beta:const.float64* C:complex128* ldc:uint64
cublasXtZherkx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.complex128* A:const.complex128* lda:uint64 B:const.complex128* ldb:uint64 beta:const.float64* C:complex128* ldc:uint64
cublasXtZspmm handle:uint64 side:cublasSideMode uplo:cublasFillMode m:uint64 n:uint64 alpha:const.complex128* AP:const.complex128* B:const.complex128* ldb:uint64 beta:const.complex128* C:complex128* ldc:uint64
cublasXtZsymm handle:uint64 side:cublasSideMode uplo:cublasFillMode m:uint64 n:uint64 alpha:const.complex128* A:const.complex128* lda:uint64 B:const.complex128* ldb:uint64 beta:const.complex128* C:complex128* ldc:uint64
cublasXtZsyr2k handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.complex128* A:const.complex128* lda:uint64 B:const.complex128* ldb:uint64 beta:const.complex128* C:complex128* ldc:uint64
cublasXtZsyrk handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.complex128* A:const.complex128* lda:uint64 beta:const.complex128* C:complex128* ldc:uint64
cublasXtZsyrkx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:uint64 k:uint64 alpha:const.complex128* A:const.complex128* lda:uint64 B:const.complex128* ldb:uint64 beta:const.complex128* C:complex128* ldc:uint64
cublasXtZtrmm handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:uint64 n:uint64 alpha:const.complex128* A:const.complex128* lda:uint64 B:const.complex128* ldb:uint64 C:complex128* ldc:uint64
cublasXtZtrsm handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:uint64 n:uint64 alpha:const.complex128* A:const.complex128* lda:uint64 B:complex128* ldb:uint64
cublasZaxpy_v2 handle:uint64 n:int32 alpha:const.complex128* x:const.complex128* incx:int32 y:complex128* incy:int32
cublasZaxpy_v2_64 handle:uint64 n:int64 alpha:const.complex128* x:const.complex128* incx:int64 y:complex128* incy:int64
cublasZcopy_v2 handle:uint64 n:int32 x:const.complex128* incx:int32 y:complex128* incy:int32
cublasZcopy_v2_64 handle:uint64 n:int64 x:const.complex128* incx:int64 y:complex128* incy:int64
cublasZdgmm handle:uint64 mode:cublasSideMode m:int32 n:int32 A:const.complex128* lda:int32 x:const.complex128* incx:int32 C:complex128* ldc:int32
cublasZdgmm_64 handle:uint64 mode:cublasSideMode m:int64 n:int64 A:const.complex128* lda:int64 x:const.complex128* incx:int64 C:complex128* ldc:int64
cublasZdotc_v2 handle:uint64 n:int32 x:const.complex128* incx:int32 y:const.complex128* incy:int32 result:complex128*
cublasZdotc_v2_64 handle:uint64 n:int64 x:const.complex128* incx:int64 y:const.complex128* incy:int64 result:complex128*
cublasZdotu_v2 handle:uint64 n:int32 x:const.complex128* incx:int32 y:const.complex128* incy:int32 result:complex128*
cublasZdotu_v2_64 handle:uint64 n:int64 x:const.complex128* incx:int64 y:const.complex128* incy:int64 result:complex128*
cublasZdrot_v2 handle:uint64 n:int32 x:complex128* incx:int32 y:complex128* incy:int32 c:const.float64* s:const.float64*
cublasZdrot_v2_64 handle:uint64 n:int64 x:complex128* incx:int64 y:complex128* incy:int64 c:const.float64* s:const.float64*
cublasZdscal_v2 handle:uint64 n:int32 alpha:const.float64* x:complex128* incx:int32
cublasZdscal_v2_64 handle:uint64 n:int64 alpha:const.float64* x:complex128* incx:int64
cublasZgbmv_v2 handle:uint64 trans:cublasOperation m:int32 n:int32 kl:int32 ku:int32 alpha:const.complex128* A:const.complex128* lda:int32 x:const.complex128* incx:int32 beta:const.complex128* y:complex128* incy:int32
cublasZgbmv_v2_64 handle:uint64 trans:cublasOperation m:int64 n:int64 kl:int64 ku:int64 alpha:const.complex128* A:const.complex128* lda:int64 x:const.complex128* incx:int64 beta:const.complex128* y:complex128* incy:int64
cublasZgeam handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 alpha:const.complex128* A:const.complex128* lda:int32 beta:const.complex128* B:const.complex128* ldb:int32 C:complex128* ldc:int32
cublasZgeam_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 alpha:const.complex128* A:const.complex128* lda:int64 beta:const.complex128* B:const.complex128* ldb:int64 C:complex128* ldc:int64
cublasZgelsBatched handle:uint64 trans:cublasOperation m:int32 n:int32 nrhs:int32 Aarray:complex128** lda:int32 Carray:complex128** ldc:int32 info:int32* devInfoArray:int32* batchSize:int32
cublasZgemm3m handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.complex128* A:const.complex128* lda:int32 B:const.complex128* ldb:int32 beta:const.complex128* C:complex128* ldc:int32
cublasZgemm3m_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.complex128* A:const.complex128* lda:int64 B:const.complex128* ldb:int64 beta:const.complex128* C:complex128* ldc:int64
cublasZgemmBatched handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.complex128* Aarray:const.complex128** lda:int32 Barray:const.complex128** ldb:int32 beta:const.complex128* Carray:complex128** ldc:int32 batchCount:int32
cublasZgemmBatched_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.complex128* Aarray:const.complex128** lda:int64 Barray:const.complex128** ldb:int64 beta:const.complex128* Carray:complex128** ldc:int64 batchCount:int64
cublasZgemmStridedBatched handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.complex128* A:const.complex128* lda:int32 strideA:int64 B:const.complex128* ldb:int32 strideB:int64 beta:const.complex128* C:complex128* ldc:int32 strideC:int64 batchCount:int32
cublasZgemmStridedBatched_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.complex128* A:const.complex128* lda:int64 strideA:int64 B:const.complex128* ldb:int64 strideB:int64 beta:const.complex128* C:complex128* ldc:int64 strideC:int64 batchCount:int64
cublasZgemm_v2 handle:uint64 transa:cublasOperation transb:cublasOperation m:int32 n:int32 k:int32 alpha:const.complex128* A:const.complex128* lda:int32 B:const.complex128* ldb:int32 beta:const.complex128* C:complex128* ldc:int32
cublasZgemm_v2_64 handle:uint64 transa:cublasOperation transb:cublasOperation m:int64 n:int64 k:int64 alpha:const.complex128* A:const.complex128* lda:int64 B:const.complex128* ldb:int64 beta:const.complex128* C:complex128* ldc:int64
cublasZgemvBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.complex128* Aarray:const.complex128** lda:int32 xarray:const.complex128** incx:int32 beta:const.complex128* yarray:complex128** incy:int32 batchCount:int32
cublasZgemvBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.complex128* Aarray:const.complex128** lda:int64 xarray:const.complex128** incx:int64 beta:const.complex128* yarray:complex128** incy:int64 batchCount:int64
cublasZgemvStridedBatched handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.complex128* A:const.complex128* lda:int32 strideA:int64 x:const.complex128* incx:int32 stridex:int64 beta:const.complex128* y:complex128* incy:int32 stridey:int64 batchCount:int32
cublasZgemvStridedBatched_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.complex128* A:const.complex128* lda:int64 strideA:int64 x:const.complex128* incx:int64 stridex:int64 beta:const.complex128* y:complex128* incy:int64 stridey:int64 batchCount:int64
cublasZgemv_v2 handle:uint64 trans:cublasOperation m:int32 n:int32 alpha:const.complex128* A:const.complex128* lda:int32 x:const.complex128* incx:int32 beta:const.complex128* y:complex128* incy:int32
cublasZgemv_v2_64 handle:uint64 trans:cublasOperation m:int64 n:int64 alpha:const.complex128* A:const.complex128* lda:int64 x:const.complex128* incx:int64 beta:const.complex128* y:complex128* incy:int64
cublasZgeqrfBatched handle:uint64 m:int32 n:int32 Aarray:complex128** lda:int32 TauArray:complex128** info:int32* batchSize:int32
cublasZgerc_v2 handle:uint64 m:int32 n:int32 alpha:const.complex128* x:const.complex128* incx:int32 y:const.complex128* incy:int32 A:complex128* lda:int32
cublasZgerc_v2_64 handle:uint64 m:int64 n:int64 alpha:const.complex128* x:const.complex128* incx:int64 y:const.complex128* incy:int64 A:complex128* lda:int64
cublasZgeru_v2 handle:uint64 m:int32 n:int32 alpha:const.complex128* x:const.complex128* incx:int32 y:const.complex128* incy:int32 A:complex128* lda:int32
cublasZgeru_v2_64 handle:uint64 m:int64 n:int64 alpha:const.complex128* x:const.complex128* incx:int64 y:const.complex128* incy:int64 A:complex128* lda:int64
cublasZgetrfBatched handle:uint64 n:int32 A:complex128** lda:int32 P:int32* info:int32* batchSize:int32
cublasZgetriBatched handle:uint64 n:int32 A:const.complex128** lda:int32 P:const.int32* C:complex128** ldc:int32 info:int32* batchSize:int32
cublasZgetrsBatched handle:uint64 trans:cublasOperation n:int32 nrhs:int32 Aarray:const.complex128** lda:int32 devIpiv:const.int32* Barray:complex128** ldb:int32 info:int32* batchSize:int32
cublasZhbmv_v2 handle:uint64 uplo:cublasFillMode n:int32 k:int32 alpha:const.complex128* A:const.complex128* lda:int32 x:const.complex128* incx:int32 beta:const.complex128* y:complex128* incy:int32
cublasZhbmv_v2_64 handle:uint64 uplo:cublasFillMode n:int64 k:int64 alpha:const.complex128* A:const.complex128* lda:int64 x:const.complex128* incx:int64 beta:const.complex128* y:complex128* incy:int64
cublasZhemm_v2 handle:uint64 side:cublasSideMode uplo:cublasFillMode m:int32 n:int32 alpha:const.complex128* A:const.complex128* lda:int32 B:const.complex128* ldb:int32 beta:const.complex128* C:complex128* ldc:int32
cublasZhemm_v2_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode m:int64 n:int64 alpha:const.complex128* A:const.complex128* lda:int64 B:const.complex128* ldb:int64 beta:const.complex128* C:complex128* ldc:int64
cublasZhemv_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.complex128* A:const.complex128* lda:int32 x:const.complex128* incx:int32 beta:const.complex128* y:complex128* incy:int32
cublasZhemv_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.complex128* A:const.complex128* lda:int64 x:const.complex128* incx:int64 beta:const.complex128* y:complex128* incy:int64
cublasZher2_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.complex128* x:const.complex128* incx:int32 y:const.complex128* incy:int32 A:complex128* lda:int32
cublasZher2_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.complex128* x:const.complex128* incx:int64 y:const.complex128* incy:int64 A:complex128* lda:int64
cublasZher2k_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.complex128* A:const.complex128* lda:int32 B:const.complex128* ldb:int32 beta:const.float64* C:complex128* ldc:int32
cublasZher2k_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.complex128* A:const.complex128* lda:int64 B:const.complex128* ldb:int64 beta:const.float64* C:complex128* ldc:int64
cublasZher_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float64* x:const.complex128* incx:int32 A:complex128* lda:int32
cublasZher_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float64* x:const.complex128* incx:int64 A:complex128* lda:int64
cublasZherk_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.float64* A:const.complex128* lda:int32 beta:const.float64* C:complex128* ldc:int32
cublasZherk_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.float64* A:const.complex128* lda:int64 beta:const.float64* C:complex128* ldc:int64
cublasZherkx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.complex128* A:const.complex128* lda:int32 B:const.complex128* ldb:int32 beta:const.float64* C:complex128* ldc:int32
cublasZherkx_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.complex128* A:const.complex128* lda:int64 B:const.complex128* ldb:int64 beta:const.float64* C:complex128* ldc:int64
cublasZhpmv_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.complex128* AP:const.complex128* x:const.complex128* incx:int32 beta:const.complex128* y:complex128* incy:int32
cublasZhpmv_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.complex128* AP:const.complex128* x:const.complex128* incx:int64 beta:const.complex128* y:complex128* incy:int64
cublasZhpr2_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.complex128* x:const.complex128* incx:int32 y:const.complex128* incy:int32 AP:complex128*
cublasZhpr2_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.complex128* x:const.complex128* incx:int64 y:const.complex128* incy:int64 AP:complex128*
cublasZhpr_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.float64* x:const.complex128* incx:int32 AP:complex128*
cublasZhpr_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.float64* x:const.complex128* incx:int64 AP:complex128*
cublasZmatinvBatched handle:uint64 n:int32 A:const.complex128** lda:int32 Ainv:complex128** lda_inv:int32 info:int32* batchSize:int32
cublasZrot_v2 handle:uint64 n:int32 x:complex128* incx:int32 y:complex128* incy:int32 c:const.float64* s:const.complex128*
cublasZrot_v2_64 handle:uint64 n:int64 x:complex128* incx:int64 y:complex128* incy:int64 c:const.float64* s:const.complex128*
cublasZrotg_v2 handle:uint64 a:complex128* b:complex128* c:float64* s:complex128*
cublasZscal_v2 handle:uint64 n:int32 alpha:const.complex128* x:complex128* incx:int32
cublasZscal_v2_64 handle:uint64 n:int64 alpha:const.complex128* x:complex128* incx:int64
cublasZswap_v2 handle:uint64 n:int32 x:complex128* incx:int32 y:complex128* incy:int32
cublasZswap_v2_64 handle:uint64 n:int64 x:complex128* incx:int64 y:complex128* incy:int64
cublasZsymm_v2 handle:uint64 side:cublasSideMode uplo:cublasFillMode m:int32 n:int32 alpha:const.complex128* A:const.complex128* lda:int32 B:const.complex128* ldb:int32 beta:const.complex128* C:complex128* ldc:int32
cublasZsymm_v2_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode m:int64 n:int64 alpha:const.complex128* A:const.complex128* lda:int64 B:const.complex128* ldb:int64 beta:const.complex128* C:complex128* ldc:int64
cublasZsymv_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.complex128* A:const.complex128* lda:int32 x:const.complex128* incx:int32 beta:const.complex128* y:complex128* incy:int32
cublasZsymv_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.complex128* A:const.complex128* lda:int64 x:const.complex128* incx:int64 beta:const.complex128* y:complex128* incy:int64
cublasZsyr2_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.complex128* x:const.complex128* incx:int32 y:const.complex128* incy:int32 A:complex128* lda:int32
cublasZsyr2_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.complex128* x:const.complex128* incx:int64 y:const.complex128* incy:int64 A:complex128* lda:int64
cublasZsyr2k_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.complex128* A:const.complex128* lda:int32 B:const.complex128* ldb:int32 beta:const.complex128* C:complex128* ldc:int32
cublasZsyr2k_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.complex128* A:const.complex128* lda:int64 B:const.complex128* ldb:int64 beta:const.complex128* C:complex128* ldc:int64
cublasZsyr_v2 handle:uint64 uplo:cublasFillMode n:int32 alpha:const.complex128* x:const.complex128* incx:int32 A:complex128* lda:int32
cublasZsyr_v2_64 handle:uint64 uplo:cublasFillMode n:int64 alpha:const.complex128* x:const.complex128* incx:int64 A:complex128* lda:int64
cublasZsyrk_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.complex128* A:const.complex128* lda:int32 beta:const.complex128* C:complex128* ldc:int32
cublasZsyrk_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.complex128* A:const.complex128* lda:int64 beta:const.complex128* C:complex128* ldc:int64
cublasZsyrkx handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int32 k:int32 alpha:const.complex128* A:const.complex128* lda:int32 B:const.complex128* ldb:int32 beta:const.complex128* C:complex128* ldc:int32
cublasZsyrkx_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation n:int64 k:int64 alpha:const.complex128* A:const.complex128* lda:int64 B:const.complex128* ldb:int64 beta:const.complex128* C:complex128* ldc:int64
cublasZtbmv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 k:int32 A:const.complex128* lda:int32 x:complex128* incx:int32
cublasZtbmv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 k:int64 A:const.complex128* lda:int64 x:complex128* incx:int64
cublasZtbsv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 k:int32 A:const.complex128* lda:int32 x:complex128* incx:int32
cublasZtbsv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 k:int64 A:const.complex128* lda:int64 x:complex128* incx:int64
cublasZtpmv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 AP:const.complex128* x:complex128* incx:int32
cublasZtpmv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 AP:const.complex128* x:complex128* incx:int64
cublasZtpsv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 AP:const.complex128* x:complex128* incx:int32
cublasZtpsv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 AP:const.complex128* x:complex128* incx:int64
cublasZtpttr handle:uint64 uplo:cublasFillMode n:int32 AP:const.complex128* A:complex128* lda:int32
cublasZtrmm_v2 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int32 n:int32 alpha:const.complex128* A:const.complex128* lda:int32 B:const.complex128* ldb:int32 C:complex128* ldc:int32
cublasZtrmm_v2_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int64 n:int64 alpha:const.complex128* A:const.complex128* lda:int64 B:const.complex128* ldb:int64 C:complex128* ldc:int64
cublasZtrmv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 A:const.complex128* lda:int32 x:complex128* incx:int32
cublasZtrmv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 A:const.complex128* lda:int64 x:complex128* incx:int64
cublasZtrsmBatched handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int32 n:int32 alpha:const.complex128* A:const.complex128** lda:int32 B:complex128** ldb:int32 batchCount:int32
cublasZtrsmBatched_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int64 n:int64 alpha:const.complex128* A:const.complex128** lda:int64 B:complex128** ldb:int64 batchCount:int64
cublasZtrsm_v2 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int32 n:int32 alpha:const.complex128* A:const.complex128* lda:int32 B:complex128* ldb:int32
cublasZtrsm_v2_64 handle:uint64 side:cublasSideMode uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType m:int64 n:int64 alpha:const.complex128* A:const.complex128* lda:int64 B:complex128* ldb:int64
cublasZtrsv_v2 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int32 A:const.complex128* lda:int32 x:complex128* incx:int32
cublasZtrsv_v2_64 handle:uint64 uplo:cublasFillMode trans:cublasOperation diag:cublasDiagType n:int64 A:const.complex128* lda:int64 x:complex128* incx:int64
cublasZtrttp handle:uint64 uplo:cublasFillMode n:int32 A:const.complex128* lda:int32 AP:complex128*
"""
OTHER_SYMBOLS = """
cublasAlloc cublasCaxpy cublasCbdmm cublasCcopy cublasCdotc cublasCdotu cublasCgbmv cublasCgemm cublasCgemv
cublasCgerc cublasCgeru cublasChbmv cublasChemm cublasChemv cublasCher cublasCher2 cublasCher2k cublasCherk
cublasChpmv cublasChpr cublasChpr2 cublasCrot cublasCrotg cublasCscal cublasCsrot cublasCsscal cublasCswap
cublasCsymm cublasCsyr2k cublasCsyrk cublasCtbmv cublasCtbsv cublasCtpmv cublasCtpsv cublasCtrmm cublasCtrmv
cublasCtrsm cublasCtrsv cublasDasum cublasDaxpy cublasDbdmm cublasDcopy cublasDdot cublasDgbmv cublasDgemm
cublasDgemv cublasDger cublasDnrm2 cublasDrot cublasDrotg cublasDrotm cublasDrotmg cublasDsbmv cublasDscal
cublasDspmv cublasDspr cublasDspr2 cublasDswap cublasDsymm cublasDsymv cublasDsyr cublasDsyr2 cublasDsyr2k
cublasDsyrk cublasDtbmv cublasDtbsv cublasDtpmv cublasDtpsv cublasDtrmm cublasDtrmv cublasDtrsm cublasDtrsv
cublasDzasum cublasDznrm2 cublasFree cublasGetBackdoor cublasGetEnvironmentMode cublasGetError cublasGetVersion
cublasIcamax cublasIcamin cublasIdamax cublasIdamin cublasInit cublasIsamax cublasIsamin cublasIzamax cublasIzamin
cublasSasum cublasSaxpy cublasSbdmm cublasScasum cublasScnrm2 cublasScopy cublasSdot cublasSetBackdoor
cublasSetBackdoorEx cublasSetEnvironmentMode cublasSetKernelStream cublasSgbmv cublasSgemm cublasSgemv cublasSger
cublasShutdown cublasSnrm2 cublasSrot cublasSrotg cublasSrotm cublasSrotmg cublasSsbmv cublasSscal cublasSspmv
cublasSspr cublasSspr2 cublasSswap cublasSsymm cublasSsymv cublasSsyr cublasSsyr2 cublasSsyr2k cublasSsyrk
cublasStbmv cublasStbsv cublasStpmv cublasStpsv cublasStrmm cublasStrmv cublasStrsm cublasStrsv cublasZaxpy
cublasZbdmm cublasZcopy cublasZdotc cublasZdotu cublasZdrot cublasZdscal cublasZgbmv cublasZgemm cublasZgemv
cublasZgerc cublasZgeru cublasZhbmv cublasZhemm cublasZhemv cublasZher cublasZher2 cublasZher2k cublasZherk
cublasZhpmv cublasZhpr cublasZhpr2 cublasZrot cublasZrotg cublasZscal cublasZswap cublasZsymm cublasZsyr2k
cublasZsyrk cublasZtbmv cublasZtbsv cublasZtpmv cublasZtpsv cublasZtrmm cublasZtrmv cublasZtrsm cublasZtrsv
""".split()
