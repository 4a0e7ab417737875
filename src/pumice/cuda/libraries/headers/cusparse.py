"""The interface of libcusparse. Generated from NVIDIA's headers by scripts/generate_library_tables.py."""

# ruff: noqa: E501
from enum import IntEnum


class cusparseStatus(IntEnum):
    CUSPARSE_STATUS_SUCCESS = 0
    CUSPARSE_STATUS_NOT_INITIALIZED = 1
    CUSPARSE_STATUS_ALLOC_FAILED = 2
    CUSPARSE_STATUS_INVALID_VALUE = 3
    CUSPARSE_STATUS_ARCH_MISMATCH = 4
    CUSPARSE_STATUS_MAPPING_ERROR = 5
    CUSPARSE_STATUS_EXECUTION_FAILED = 6
    CUSPARSE_STATUS_INTERNAL_ERROR = 7
    CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED = 8
    CUSPARSE_STATUS_ZERO_PIVOT = 9
    CUSPARSE_STATUS_NOT_SUPPORTED = 10
    CUSPARSE_STATUS_INSUFFICIENT_RESOURCES = 11


class cusparsePointerMode(IntEnum):
    CUSPARSE_POINTER_MODE_HOST = 0
    CUSPARSE_POINTER_MODE_DEVICE = 1


class cusparseAction(IntEnum):
    CUSPARSE_ACTION_SYMBOLIC = 0
    CUSPARSE_ACTION_NUMERIC = 1


class cusparseMatrixType(IntEnum):
    CUSPARSE_MATRIX_TYPE_GENERAL = 0
    CUSPARSE_MATRIX_TYPE_SYMMETRIC = 1
    CUSPARSE_MATRIX_TYPE_HERMITIAN = 2
    CUSPARSE_MATRIX_TYPE_TRIANGULAR = 3


class cusparseFillMode(IntEnum):
    CUSPARSE_FILL_MODE_LOWER = 0
    CUSPARSE_FILL_MODE_UPPER = 1


class cusparseDiagType(IntEnum):
    CUSPARSE_DIAG_TYPE_NON_UNIT = 0
    CUSPARSE_DIAG_TYPE_UNIT = 1


class cusparseIndexBase(IntEnum):
    CUSPARSE_INDEX_BASE_ZERO = 0
    CUSPARSE_INDEX_BASE_ONE = 1


class cusparseOperation(IntEnum):
    CUSPARSE_OPERATION_NON_TRANSPOSE = 0
    CUSPARSE_OPERATION_TRANSPOSE = 1
    CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE = 2


class cusparseDirection(IntEnum):
    CUSPARSE_DIRECTION_ROW = 0
    CUSPARSE_DIRECTION_COLUMN = 1


class cusparseSolvePolicy(IntEnum):
    CUSPARSE_SOLVE_POLICY_NO_LEVEL = 0
    CUSPARSE_SOLVE_POLICY_USE_LEVEL = 1


class cusparseColorAlg(IntEnum):
    CUSPARSE_COLOR_ALG0 = 0
    CUSPARSE_COLOR_ALG1 = 1


class cusparseCsr2CscAlg(IntEnum):
    CUSPARSE_CSR2CSC_ALG_DEFAULT = 1
    CUSPARSE_CSR2CSC_ALG1 = 1


class cusparseFormat(IntEnum):
    CUSPARSE_FORMAT_CSR = 1
    CUSPARSE_FORMAT_CSC = 2
    CUSPARSE_FORMAT_COO = 3
    CUSPARSE_FORMAT_BLOCKED_ELL = 5
    CUSPARSE_FORMAT_BSR = 6
    CUSPARSE_FORMAT_SLICED_ELLPACK = 7


class cusparseOrder(IntEnum):
    CUSPARSE_ORDER_COL = 1
    CUSPARSE_ORDER_ROW = 2


class cusparseIndexType(IntEnum):
    CUSPARSE_INDEX_16U = 1
    CUSPARSE_INDEX_32I = 2
    CUSPARSE_INDEX_64I = 3


class cusparseSpMatAttribute(IntEnum):
    CUSPARSE_SPMAT_FILL_MODE = 0
    CUSPARSE_SPMAT_DIAG_TYPE = 1
    CUSPARSE_SPMAT_STORAGE = 2
    CUSPARSE_SPMAT_SYMMETRY_TYPE = 3


class cusparseSpMatStorage(IntEnum):
    CUSPARSE_STORE_FULL = 0
    CUSPARSE_STORE_LOWER = 1
    CUSPARSE_STORE_UPPER = 2


class cusparseSymmetryType(IntEnum):
    CUSPARSE_GENERAL = 0
    CUSPARSE_SYMMETRIC = 1
    CUSPARSE_HERMITIAN = 2


class cusparseSparseToDenseAlg(IntEnum):
    CUSPARSE_SPARSETODENSE_ALG_DEFAULT = 0


class cusparseDenseToSparseAlg(IntEnum):
    CUSPARSE_DENSETOSPARSE_ALG_DEFAULT = 0


class cusparseSpMVAlg(IntEnum):
    CUSPARSE_SPMV_ALG_DEFAULT = 0
    CUSPARSE_SPMV_CSR_ALG1 = 2
    CUSPARSE_SPMV_CSR_ALG2 = 3
    CUSPARSE_SPMV_COO_ALG1 = 1
    CUSPARSE_SPMV_COO_ALG2 = 4
    CUSPARSE_SPMV_SELL_ALG1 = 5
    CUSPARSE_SPMV_BSR_ALG1 = 6


class cusparseSpSVAlg(IntEnum):
    CUSPARSE_SPSV_ALG_DEFAULT = 0
    CUSPARSE_SPSV_ALG1 = 1
    CUSPARSE_SPSV_ALG2 = 2


class cusparseSpSVUpdate(IntEnum):
    CUSPARSE_SPSV_UPDATE_GENERAL = 0
    CUSPARSE_SPSV_UPDATE_DIAGONAL = 1


class cusparseSpSMAlg(IntEnum):
    CUSPARSE_SPSM_ALG_DEFAULT = 0


class cusparseSpSMUpdate(IntEnum):
    CUSPARSE_SPSM_UPDATE_GENERAL = 0
    CUSPARSE_SPSM_UPDATE_DIAGONAL = 1


class cusparseSpMMAlg(IntEnum):
    CUSPARSE_SPMM_ALG_DEFAULT = 0
    CUSPARSE_SPMM_COO_ALG1 = 1
    CUSPARSE_SPMM_COO_ALG2 = 2
    CUSPARSE_SPMM_COO_ALG3 = 3
    CUSPARSE_SPMM_COO_ALG4 = 5
    CUSPARSE_SPMM_CSR_ALG1 = 4
    CUSPARSE_SPMM_CSR_ALG2 = 6
    CUSPARSE_SPMM_CSR_ALG3 = 12
    CUSPARSE_SPMM_BLOCKED_ELL_ALG1 = 13
    CUSPARSE_SPMM_BSR_ALG1 = 14


class cusparseSpGEMMAlg(IntEnum):
    CUSPARSE_SPGEMM_DEFAULT = 0
    CUSPARSE_SPGEMM_CSR_ALG_DETERMINITIC = 1
    CUSPARSE_SPGEMM_CSR_ALG_NONDETERMINITIC = 2
    CUSPARSE_SPGEMM_ALG1 = 3
    CUSPARSE_SPGEMM_ALG2 = 4
    CUSPARSE_SPGEMM_ALG3 = 5


class cusparseSpGEAMAlg(IntEnum):
    CUSPARSE_SPGEAM_ALG_DEFAULT = 0
    CUSPARSE_SPGEAM_ALG1 = 1


class cusparseSDDMMAlg(IntEnum):
    CUSPARSE_SDDMM_ALG_DEFAULT = 0


class cusparseSpMMOpAlg(IntEnum):
    CUSPARSE_SPMM_OP_ALG_DEFAULT = 0


RELEASES = {"libcusparse.so.12": (12, 9, 8)}
PROTOTYPES = """
cusparseAxpby handle:uint64 alpha:const.void* vecX:uint64 beta:const.void* vecY:uint64
cusparseBlockedEllGet spMatDescr:uint64 rows:int64* cols:int64* ellBlockSize:int64* ellCols:int64* ellColInd:void** ellValue:void** ellIdxType:cusparseIndexType* idxBase:cusparseIndexBase* valueType:cudaDataType*
cusparseBsrSetStridedBatch spMatDescr:uint64 batchCount:int32 offsetsBatchStride:int64 columnsBatchStride:int64 ValuesBatchStride:int64
cusparseCbsr2csr handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 descrA:uint64 bsrSortedValA:const.complex64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 descrC:uint64 csrSortedValC:complex64* csrSortedRowPtrC:int32* csrSortedColIndC:int32*
cusparseCbsric02 handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:complex64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseCbsric02_analysis handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:const.complex64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pInputBuffer:void*
cusparseCbsric02_bufferSize handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:complex64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseCbsrilu02 handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:complex64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseCbsrilu02_analysis handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:complex64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseCbsrilu02_bufferSize handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:complex64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseCbsrilu02_numericBoost handle:uint64 info:uint64 enable_boost:int32 tol:float64* boost_val:complex64*
cusparseCbsrmm handle:uint64 dirA:cusparseDirection transA:cusparseOperation transB:cusparseOperation mb:int32 n:int32 kb:int32 nnzb:int32 alpha:const.complex64* descrA:uint64 bsrSortedValA:const.complex64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockSize:int32 B:const.complex64* ldb:int32 beta:const.complex64* C:complex64* ldc:int32
cusparseCbsrmv handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nb:int32 nnzb:int32 alpha:const.complex64* descrA:uint64 bsrSortedValA:const.complex64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 x:const.complex64* beta:const.complex64* y:complex64*
cusparseCbsrsm2_analysis handle:uint64 dirA:cusparseDirection transA:cusparseOperation transXY:cusparseOperation mb:int32 n:int32 nnzb:int32 descrA:uint64 bsrSortedVal:const.complex64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockSize:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseCbsrsm2_bufferSize handle:uint64 dirA:cusparseDirection transA:cusparseOperation transXY:cusparseOperation mb:int32 n:int32 nnzb:int32 descrA:uint64 bsrSortedVal:complex64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockSize:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseCbsrsm2_solve handle:uint64 dirA:cusparseDirection transA:cusparseOperation transXY:cusparseOperation mb:int32 n:int32 nnzb:int32 alpha:const.complex64* descrA:uint64 bsrSortedVal:const.complex64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockSize:int32 info:uint64 B:const.complex64* ldb:int32 X:complex64* ldx:int32 policy:cusparseSolvePolicy pBuffer:void*
cusparseCbsrsv2_analysis handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:const.complex64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseCbsrsv2_bufferSize handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:complex64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseCbsrsv2_solve handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nnzb:int32 alpha:const.complex64* descrA:uint64 bsrSortedValA:const.complex64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 info:uint64 f:const.complex64* x:complex64* policy:cusparseSolvePolicy pBuffer:void*
cusparseCbsrxmv handle:uint64 dirA:cusparseDirection transA:cusparseOperation sizeOfMask:int32 mb:int32 nb:int32 nnzb:int32 alpha:const.complex64* descrA:uint64 bsrSortedValA:const.complex64* bsrSortedMaskPtrA:const.int32* bsrSortedRowPtrA:const.int32* bsrSortedEndPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 x:const.complex64* beta:const.complex64* y:complex64*
cusparseCcsr2bsr handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 csrSortedValA:const.complex64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* blockDim:int32 descrC:uint64 bsrSortedValC:complex64* bsrSortedRowPtrC:int32* bsrSortedColIndC:int32*
cusparseCcsr2csr_compress handle:uint64 m:int32 n:int32 descrA:uint64 csrSortedValA:const.complex64* csrSortedColIndA:const.int32* csrSortedRowPtrA:const.int32* nnzA:int32 nnzPerRow:const.int32* csrSortedValC:complex64* csrSortedColIndC:int32* csrSortedRowPtrC:int32* tol:complex64
cusparseCcsr2csru handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrVal:complex64* csrRowPtr:const.int32* csrColInd:int32* info:uint64 pBuffer:void*
cusparseCcsr2gebsr handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 csrSortedValA:const.complex64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* descrC:uint64 bsrSortedValC:complex64* bsrSortedRowPtrC:int32* bsrSortedColIndC:int32* rowBlockDim:int32 colBlockDim:int32 pBuffer:void*
cusparseCcsr2gebsr_bufferSize handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 csrSortedValA:const.complex64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* rowBlockDim:int32 colBlockDim:int32 pBufferSizeInBytes:int32*
cusparseCcsrcolor handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:const.complex64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* fractionToColor:const.float32* ncolors:int32* coloring:int32* reordering:int32* info:uint64
cusparseCcsrgeam2 handle:uint64 m:int32 n:int32 alpha:const.complex64* descrA:uint64 nnzA:int32 csrSortedValA:const.complex64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* beta:const.complex64* descrB:uint64 nnzB:int32 csrSortedValB:const.complex64* csrSortedRowPtrB:const.int32* csrSortedColIndB:const.int32* descrC:uint64 csrSortedValC:complex64* csrSortedRowPtrC:int32* csrSortedColIndC:int32* pBuffer:void*
cusparseCcsrgeam2_bufferSizeExt handle:uint64 m:int32 n:int32 alpha:const.complex64* descrA:uint64 nnzA:int32 csrSortedValA:const.complex64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* beta:const.complex64* descrB:uint64 nnzB:int32 csrSortedValB:const.complex64* csrSortedRowPtrB:const.int32* csrSortedColIndB:const.int32* descrC:uint64 csrSortedValC:const.complex64* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* pBufferSizeInBytes:uint64*
cusparseCcsric02 handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA_valM:complex64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseCcsric02_analysis handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:const.complex64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseCcsric02_bufferSize handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:complex64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 pBufferSizeInBytes:int32*
cusparseCcsrilu02 handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA_valM:complex64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseCcsrilu02_analysis handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:const.complex64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseCcsrilu02_bufferSize handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:complex64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 pBufferSizeInBytes:int32*
cusparseCcsrilu02_numericBoost handle:uint64 info:uint64 enable_boost:int32 tol:float64* boost_val:complex64*
cusparseCcsru2csr handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrVal:complex64* csrRowPtr:const.int32* csrColInd:int32* info:uint64 pBuffer:void*
cusparseCcsru2csr_bufferSizeExt handle:uint64 m:int32 n:int32 nnz:int32 csrVal:complex64* csrRowPtr:const.int32* csrColInd:int32* info:uint64 pBufferSizeInBytes:uint64*
cusparseCgebsr2csr handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 descrA:uint64 bsrSortedValA:const.complex64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* rowBlockDim:int32 colBlockDim:int32 descrC:uint64 csrSortedValC:complex64* csrSortedRowPtrC:int32* csrSortedColIndC:int32*
cusparseCgebsr2gebsc handle:uint64 mb:int32 nb:int32 nnzb:int32 bsrSortedVal:const.complex64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* rowBlockDim:int32 colBlockDim:int32 bscVal:complex64* bscRowInd:int32* bscColPtr:int32* copyValues:cusparseAction idxBase:cusparseIndexBase pBuffer:void*
cusparseCgebsr2gebsc_bufferSize handle:uint64 mb:int32 nb:int32 nnzb:int32 bsrSortedVal:const.complex64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* rowBlockDim:int32 colBlockDim:int32 pBufferSizeInBytes:int32*
cusparseCgebsr2gebsr handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:const.complex64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* rowBlockDimA:int32 colBlockDimA:int32 descrC:uint64 bsrSortedValC:complex64* bsrSortedRowPtrC:int32* bsrSortedColIndC:int32* rowBlockDimC:int32 colBlockDimC:int32 pBuffer:void*
cusparseCgebsr2gebsr_bufferSize handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:const.complex64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* rowBlockDimA:int32 colBlockDimA:int32 rowBlockDimC:int32 colBlockDimC:int32 pBufferSizeInBytes:int32*
cusparseCgemvi handle:uint64 transA:cusparseOperation m:int32 n:int32 alpha:const.complex64* A:const.complex64* lda:int32 nnz:int32 xVal:const.complex64* xInd:const.int32* beta:const.complex64* y:complex64* idxBase:cusparseIndexBase pBuffer:void*
cusparseCgemvi_bufferSize handle:uint64 transA:cusparseOperation m:int32 n:int32 nnz:int32 pBufferSize:int32*
cusparseCgpsvInterleavedBatch handle:uint64 algo:int32 m:int32 ds:complex64* dl:complex64* d:complex64* du:complex64* dw:complex64* x:complex64* batchCount:int32 pBuffer:void*
cusparseCgpsvInterleavedBatch_bufferSizeExt handle:uint64 algo:int32 m:int32 ds:const.complex64* dl:const.complex64* d:const.complex64* du:const.complex64* dw:const.complex64* x:const.complex64* batchCount:int32 pBufferSizeInBytes:uint64*
cusparseCgtsv2 handle:uint64 m:int32 n:int32 dl:const.complex64* d:const.complex64* du:const.complex64* B:complex64* ldb:int32 pBuffer:void*
cusparseCgtsv2StridedBatch handle:uint64 m:int32 dl:const.complex64* d:const.complex64* du:const.complex64* x:complex64* batchCount:int32 batchStride:int32 pBuffer:void*
cusparseCgtsv2StridedBatch_bufferSizeExt handle:uint64 m:int32 dl:const.complex64* d:const.complex64* du:const.complex64* x:const.complex64* batchCount:int32 batchStride:int32 bufferSizeInBytes:uint64*
cusparseCgtsv2_bufferSizeExt handle:uint64 m:int32 n:int32 dl:const.complex64* d:const.complex64* du:const.complex64* B:const.complex64* ldb:int32 bufferSizeInBytes:uint64*
cusparseCgtsv2_nopivot handle:uint64 m:int32 n:int32 dl:const.complex64* d:const.complex64* du:const.complex64* B:complex64* ldb:int32 pBuffer:void*
cusparseCgtsv2_nopivot_bufferSizeExt handle:uint64 m:int32 n:int32 dl:const.complex64* d:const.complex64* du:const.complex64* B:const.complex64* ldb:int32 bufferSizeInBytes:uint64*
cusparseCgtsvInterleavedBatch handle:uint64 algo:int32 m:int32 dl:complex64* d:complex64* du:complex64* x:complex64* batchCount:int32 pBuffer:void*
cusparseCgtsvInterleavedBatch_bufferSizeExt handle:uint64 algo:int32 m:int32 dl:const.complex64* d:const.complex64* du:const.complex64* x:const.complex64* batchCount:int32 pBufferSizeInBytes:uint64*
cusparseCnnz handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 A:const.complex64* lda:int32 nnzPerRowCol:int32* nnzTotalDevHostPtr:int32*
cusparseCnnz_compress handle:uint64 m:int32 descr:uint64 csrSortedValA:const.complex64* csrSortedRowPtrA:const.int32* nnzPerRow:int32* nnzC:int32* tol:complex64
cusparseConstBlockedEllGet spMatDescr:uint64 rows:int64* cols:int64* ellBlockSize:int64* ellCols:int64* ellColInd:const.void** ellValue:const.void** ellIdxType:cusparseIndexType* idxBase:cusparseIndexBase* valueType:cudaDataType*
cusparseConstCooGet spMatDescr:uint64 rows:int64* cols:int64* nnz:int64* cooRowInd:const.void** cooColInd:const.void** cooValues:const.void** idxType:cusparseIndexType* idxBase:cusparseIndexBase* valueType:cudaDataType*
cusparseConstCscGet spMatDescr:uint64 rows:int64* cols:int64* nnz:int64* cscColOffsets:const.void** cscRowInd:const.void** cscValues:const.void** cscColOffsetsType:cusparseIndexType* cscRowIndType:cusparseIndexType* idxBase:cusparseIndexBase* valueType:cudaDataType*
cusparseConstCsrGet spMatDescr:uint64 rows:int64* cols:int64* nnz:int64* csrRowOffsets:const.void** csrColInd:const.void** csrValues:const.void** csrRowOffsetsType:cusparseIndexType* csrColIndType:cusparseIndexType* idxBase:cusparseIndexBase* valueType:cudaDataType*
cusparseConstDnMatGet dnMatDescr:uint64 rows:int64* cols:int64* ld:int64* values:const.void** type:cudaDataType* order:cusparseOrder*
cusparseConstDnMatGetValues dnMatDescr:uint64 values:const.void**
cusparseConstDnVecGet dnVecDescr:uint64 size:int64* values:const.void** valueType:cudaDataType*
cusparseConstDnVecGetValues dnVecDescr:uint64 values:const.void**
cusparseConstSpMatGetValues spMatDescr:uint64 values:const.void**
cusparseConstSpVecGet spVecDescr:uint64 size:int64* nnz:int64* indices:const.void** values:const.void** idxType:cusparseIndexType* idxBase:cusparseIndexBase* valueType:cudaDataType*
cusparseConstSpVecGetValues spVecDescr:uint64 values:const.void**
cusparseCooGet spMatDescr:uint64 rows:int64* cols:int64* nnz:int64* cooRowInd:void** cooColInd:void** cooValues:void** idxType:cusparseIndexType* idxBase:cusparseIndexBase* valueType:cudaDataType*
cusparseCooSetPointers spMatDescr:uint64 cooRows:void* cooColumns:void* cooValues:void*
cusparseCooSetStridedBatch spMatDescr:uint64 batchCount:int32 batchStride:int64
cusparseCreate handle:uint64*
cusparseCreateBlockedEll spMatDescr:uint64* rows:int64 cols:int64 ellBlockSize:int64 ellCols:int64 ellColInd:void* ellValue:void* ellIdxType:cusparseIndexType idxBase:cusparseIndexBase valueType:cudaDataType
cusparseCreateBsr spMatDescr:uint64* brows:int64 bcols:int64 bnnz:int64 rowBlockSize:int64 colBlockSize:int64 bsrRowOffsets:void* bsrColInd:void* bsrValues:void* bsrRowOffsetsType:cusparseIndexType bsrColIndType:cusparseIndexType idxBase:cusparseIndexBase valueType:cudaDataType order:cusparseOrder
cusparseCreateBsric02Info info:uint64*
cusparseCreateBsrilu02Info info:uint64*
cusparseCreateBsrsm2Info info:uint64*
cusparseCreateBsrsv2Info info:uint64*
cusparseCreateColorInfo info:uint64*
cusparseCreateConstBlockedEll spMatDescr:uint64* rows:int64 cols:int64 ellBlockSize:int64 ellCols:int64 ellColInd:const.void* ellValue:const.void* ellIdxType:cusparseIndexType idxBase:cusparseIndexBase valueType:cudaDataType
cusparseCreateConstBsr spMatDescr:uint64* brows:int64 bcols:int64 bnnz:int64 rowBlockDim:int64 colBlockDim:int64 bsrRowOffsets:const.void* bsrColInd:const.void* bsrValues:const.void* bsrRowOffsetsType:cusparseIndexType bsrColIndType:cusparseIndexType idxBase:cusparseIndexBase valueType:cudaDataType order:cusparseOrder
cusparseCreateConstCoo spMatDescr:uint64* rows:int64 cols:int64 nnz:int64 cooRowInd:const.void* cooColInd:const.void* cooValues:const.void* cooIdxType:cusparseIndexType idxBase:cusparseIndexBase valueType:cudaDataType
cusparseCreateConstCsc spMatDescr:uint64* rows:int64 cols:int64 nnz:int64 cscColOffsets:const.void* cscRowInd:const.void* cscValues:const.void* cscColOffsetsType:cusparseIndexType cscRowIndType:cusparseIndexType idxBase:cusparseIndexBase valueType:cudaDataType
cusparseCreateConstCsr spMatDescr:uint64* rows:int64 cols:int64 nnz:int64 csrRowOffsets:const.void* csrColInd:const.void* csrValues:const.void* csrRowOffsetsType:cusparseIndexType csrColIndType:cusparseIndexType idxBase:cusparseIndexBase valueType:cudaDataType
cusparseCreateConstDnMat dnMatDescr:uint64* rows:int64 cols:int64 ld:int64 values:const.void* valueType:cudaDataType order:cusparseOrder
cusparseCreateConstDnVec dnVecDescr:uint64* size:int64 values:const.void* valueType:cudaDataType
cusparseCreateConstSlicedEll spMatDescr:uint64* rows:int64 cols:int64 nnz:int64 sellValuesSize:int64 sliceSize:int64 sellSliceOffsets:const.void* sellColInd:const.void* sellValues:const.void* sellSliceOffsetsType:cusparseIndexType sellColIndType:cusparseIndexType idxBase:cusparseIndexBase valueType:cudaDataType
cusparseCreateConstSpVec spVecDescr:uint64* size:int64 nnz:int64 indices:const.void* values:const.void* idxType:cusparseIndexType idxBase:cusparseIndexBase valueType:cudaDataType
cusparseCreateCoo spMatDescr:uint64* rows:int64 cols:int64 nnz:int64 cooRowInd:void* cooColInd:void* cooValues:void* cooIdxType:cusparseIndexType idxBase:cusparseIndexBase valueType:cudaDataType
cusparseCreateCsc spMatDescr:uint64* rows:int64 cols:int64 nnz:int64 cscColOffsets:void* cscRowInd:void* cscValues:void* cscColOffsetsType:cusparseIndexType cscRowIndType:cusparseIndexType idxBase:cusparseIndexBase valueType:cudaDataType
cusparseCreateCsr spMatDescr:uint64* rows:int64 cols:int64 nnz:int64 csrRowOffsets:void* csrColInd:void* csrValues:void* csrRowOffsetsType:cusparseIndexType csrColIndType:cusparseIndexType idxBase:cusparseIndexBase valueType:cudaDataType
cusparseCreateCsric02Info info:uint64*
cusparseCreateCsrilu02Info info:uint64*
cusparseCreateCsru2csrInfo info:uint64*
cusparseCreateDnMat dnMatDescr:uint64* rows:int64 cols:int64 ld:int64 values:void* valueType:cudaDataType order:cusparseOrder
cusparseCreateDnVec dnVecDescr:uint64* size:int64 values:void* valueType:cudaDataType
cusparseCreateIdentityPermutation handle:uint64 n:int32 p:int32*
cusparseCreateMatDescr descrA:uint64*
cusparseCreatePruneInfo info:uint64*
cusparseCreateSlicedEll spMatDescr:uint64* rows:int64 cols:int64 nnz:int64 sellValuesSize:int64 sliceSize:int64 sellSliceOffsets:void* sellColInd:void* sellValues:void* sellSliceOffsetsType:cusparseIndexType sellColIndType:cusparseIndexType idxBase:cusparseIndexBase valueType:cudaDataType
cusparseCreateSpVec spVecDescr:uint64* size:int64 nnz:int64 indices:void* values:void* idxType:cusparseIndexType idxBase:cusparseIndexBase valueType:cudaDataType
cusparseCscGet spMatDescr:uint64 rows:int64* cols:int64* nnz:int64* cscColOffsets:void** cscRowInd:void** cscValues:void** cscColOffsetsType:cusparseIndexType* cscRowIndType:cusparseIndexType* idxBase:cusparseIndexBase* valueType:cudaDataType*
cusparseCscSetPointers spMatDescr:uint64 cscColOffsets:void* cscRowInd:void* cscValues:void*
cusparseCsr2cscEx2 handle:uint64 m:int32 n:int32 nnz:int32 csrVal:const.void* csrRowPtr:const.int32* csrColInd:const.int32* cscVal:void* cscColPtr:int32* cscRowInd:int32* valType:cudaDataType copyValues:cusparseAction idxBase:cusparseIndexBase alg:cusparseCsr2CscAlg buffer:void*
cusparseCsr2cscEx2_bufferSize handle:uint64 m:int32 n:int32 nnz:int32 csrVal:const.void* csrRowPtr:const.int32* csrColInd:const.int32* cscVal:void* cscColPtr:int32* cscRowInd:int32* valType:cudaDataType copyValues:cusparseAction idxBase:cusparseIndexBase alg:cusparseCsr2CscAlg bufferSize:uint64*
cusparseCsrGet spMatDescr:uint64 rows:int64* cols:int64* nnz:int64* csrRowOffsets:void** csrColInd:void** csrValues:void** csrRowOffsetsType:cusparseIndexType* csrColIndType:cusparseIndexType* idxBase:cusparseIndexBase* valueType:cudaDataType*
cusparseCsrSetPointers spMatDescr:uint64 csrRowOffsets:void* csrColInd:void* csrValues:void*
cusparseCsrSetStridedBatch spMatDescr:uint64 batchCount:int32 offsetsBatchStride:int64 columnsValuesBatchStride:int64
cusparseDbsr2csr handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 descrA:uint64 bsrSortedValA:const.float64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 descrC:uint64 csrSortedValC:float64* csrSortedRowPtrC:int32* csrSortedColIndC:int32*
cusparseDbsric02 handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:float64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseDbsric02_analysis handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:const.float64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pInputBuffer:void*
cusparseDbsric02_bufferSize handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:float64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseDbsrilu02 handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:float64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseDbsrilu02_analysis handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:float64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseDbsrilu02_bufferSize handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:float64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseDbsrilu02_numericBoost handle:uint64 info:uint64 enable_boost:int32 tol:float64* boost_val:float64*
cusparseDbsrmm handle:uint64 dirA:cusparseDirection transA:cusparseOperation transB:cusparseOperation mb:int32 n:int32 kb:int32 nnzb:int32 alpha:const.float64* descrA:uint64 bsrSortedValA:const.float64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockSize:int32 B:const.float64* ldb:int32 beta:const.float64* C:float64* ldc:int32
cusparseDbsrmv handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nb:int32 nnzb:int32 alpha:const.float64* descrA:uint64 bsrSortedValA:const.float64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 x:const.float64* beta:const.float64* y:float64*
cusparseDbsrsm2_analysis handle:uint64 dirA:cusparseDirection transA:cusparseOperation transXY:cusparseOperation mb:int32 n:int32 nnzb:int32 descrA:uint64 bsrSortedVal:const.float64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockSize:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseDbsrsm2_bufferSize handle:uint64 dirA:cusparseDirection transA:cusparseOperation transXY:cusparseOperation mb:int32 n:int32 nnzb:int32 descrA:uint64 bsrSortedVal:float64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockSize:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseDbsrsm2_solve handle:uint64 dirA:cusparseDirection transA:cusparseOperation transXY:cusparseOperation mb:int32 n:int32 nnzb:int32 alpha:const.float64* descrA:uint64 bsrSortedVal:const.float64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockSize:int32 info:uint64 B:const.float64* ldb:int32 X:float64* ldx:int32 policy:cusparseSolvePolicy pBuffer:void*
cusparseDbsrsv2_analysis handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:const.float64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseDbsrsv2_bufferSize handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:float64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseDbsrsv2_solve handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nnzb:int32 alpha:const.float64* descrA:uint64 bsrSortedValA:const.float64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 info:uint64 f:const.float64* x:float64* policy:cusparseSolvePolicy pBuffer:void*
cusparseDbsrxmv handle:uint64 dirA:cusparseDirection transA:cusparseOperation sizeOfMask:int32 mb:int32 nb:int32 nnzb:int32 alpha:const.float64* descrA:uint64 bsrSortedValA:const.float64* bsrSortedMaskPtrA:const.int32* bsrSortedRowPtrA:const.int32* bsrSortedEndPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 x:const.float64* beta:const.float64* y:float64*
cusparseDcsr2bsr handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 csrSortedValA:const.float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* blockDim:int32 descrC:uint64 bsrSortedValC:float64* bsrSortedRowPtrC:int32* bsrSortedColIndC:int32*
cusparseDcsr2csr_compress handle:uint64 m:int32 n:int32 descrA:uint64 csrSortedValA:const.float64* csrSortedColIndA:const.int32* csrSortedRowPtrA:const.int32* nnzA:int32 nnzPerRow:const.int32* csrSortedValC:float64* csrSortedColIndC:int32* csrSortedRowPtrC:int32* tol:float64
cusparseDcsr2csru handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrVal:float64* csrRowPtr:const.int32* csrColInd:int32* info:uint64 pBuffer:void*
cusparseDcsr2gebsr handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 csrSortedValA:const.float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* descrC:uint64 bsrSortedValC:float64* bsrSortedRowPtrC:int32* bsrSortedColIndC:int32* rowBlockDim:int32 colBlockDim:int32 pBuffer:void*
cusparseDcsr2gebsr_bufferSize handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 csrSortedValA:const.float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* rowBlockDim:int32 colBlockDim:int32 pBufferSizeInBytes:int32*
cusparseDcsrcolor handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:const.float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* fractionToColor:const.float64* ncolors:int32* coloring:int32* reordering:int32* info:uint64
cusparseDcsrgeam2 handle:uint64 m:int32 n:int32 alpha:const.float64* descrA:uint64 nnzA:int32 csrSortedValA:const.float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* beta:const.float64* descrB:uint64 nnzB:int32 csrSortedValB:const.float64* csrSortedRowPtrB:const.int32* csrSortedColIndB:const.int32* descrC:uint64 csrSortedValC:float64* csrSortedRowPtrC:int32* csrSortedColIndC:int32* pBuffer:void*
cusparseDcsrgeam2_bufferSizeExt handle:uint64 m:int32 n:int32 alpha:const.float64* descrA:uint64 nnzA:int32 csrSortedValA:const.float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* beta:const.float64* descrB:uint64 nnzB:int32 csrSortedValB:const.float64* csrSortedRowPtrB:const.int32* csrSortedColIndB:const.int32* descrC:uint64 csrSortedValC:const.float64* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* pBufferSizeInBytes:uint64*
cusparseDcsric02 handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA_valM:float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseDcsric02_analysis handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:const.float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseDcsric02_bufferSize handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 pBufferSizeInBytes:int32*
cusparseDcsrilu02 handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA_valM:float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseDcsrilu02_analysis handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:const.float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseDcsrilu02_bufferSize handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 pBufferSizeInBytes:int32*
cusparseDcsrilu02_numericBoost handle:uint64 info:uint64 enable_boost:int32 tol:float64* boost_val:float64*
cusparseDcsru2csr handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrVal:float64* csrRowPtr:const.int32* csrColInd:int32* info:uint64 pBuffer:void*
cusparseDcsru2csr_bufferSizeExt handle:uint64 m:int32 n:int32 nnz:int32 csrVal:float64* csrRowPtr:const.int32* csrColInd:int32* info:uint64 pBufferSizeInBytes:uint64*
cusparseDenseToSparse_analysis handle:uint64 matA:uint64 matB:uint64 alg:cusparseDenseToSparseAlg externalBuffer:void*
cusparseDenseToSparse_bufferSize handle:uint64 matA:uint64 matB:uint64 alg:cusparseDenseToSparseAlg bufferSize:uint64*
cusparseDenseToSparse_convert handle:uint64 matA:uint64 matB:uint64 alg:cusparseDenseToSparseAlg externalBuffer:void*
cusparseDestroy handle:uint64
cusparseDestroyBsric02Info info:uint64
cusparseDestroyBsrilu02Info info:uint64
cusparseDestroyBsrsm2Info info:uint64
cusparseDestroyBsrsv2Info info:uint64
cusparseDestroyColorInfo info:uint64
cusparseDestroyCsric02Info info:uint64
cusparseDestroyCsrilu02Info info:uint64
cusparseDestroyCsru2csrInfo info:uint64
cusparseDestroyDnMat dnMatDescr:uint64
cusparseDestroyDnVec dnVecDescr:uint64
cusparseDestroyMatDescr descrA:uint64
cusparseDestroyPruneInfo info:uint64
cusparseDestroySpMat spMatDescr:uint64
cusparseDestroySpVec spVecDescr:uint64
cusparseDgebsr2csr handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 descrA:uint64 bsrSortedValA:const.float64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* rowBlockDim:int32 colBlockDim:int32 descrC:uint64 csrSortedValC:float64* csrSortedRowPtrC:int32* csrSortedColIndC:int32*
cusparseDgebsr2gebsc handle:uint64 mb:int32 nb:int32 nnzb:int32 bsrSortedVal:const.float64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* rowBlockDim:int32 colBlockDim:int32 bscVal:float64* bscRowInd:int32* bscColPtr:int32* copyValues:cusparseAction idxBase:cusparseIndexBase pBuffer:void*
cusparseDgebsr2gebsc_bufferSize handle:uint64 mb:int32 nb:int32 nnzb:int32 bsrSortedVal:const.float64* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* rowBlockDim:int32 colBlockDim:int32 pBufferSizeInBytes:int32*
cusparseDgebsr2gebsr handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:const.float64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* rowBlockDimA:int32 colBlockDimA:int32 descrC:uint64 bsrSortedValC:float64* bsrSortedRowPtrC:int32* bsrSortedColIndC:int32* rowBlockDimC:int32 colBlockDimC:int32 pBuffer:void*
cusparseDgebsr2gebsr_bufferSize handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:const.float64* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* rowBlockDimA:int32 colBlockDimA:int32 rowBlockDimC:int32 colBlockDimC:int32 pBufferSizeInBytes:int32*
cusparseDgemvi handle:uint64 transA:cusparseOperation m:int32 n:int32 alpha:const.float64* A:const.float64* lda:int32 nnz:int32 xVal:const.float64* xInd:const.int32* beta:const.float64* y:float64* idxBase:cusparseIndexBase pBuffer:void*
cusparseDgemvi_bufferSize handle:uint64 transA:cusparseOperation m:int32 n:int32 nnz:int32 pBufferSize:int32*
cusparseDgpsvInterleavedBatch handle:uint64 algo:int32 m:int32 ds:float64* dl:float64* d:float64* du:float64* dw:float64* x:float64* batchCount:int32 pBuffer:void*
cusparseDgpsvInterleavedBatch_bufferSizeExt handle:uint64 algo:int32 m:int32 ds:const.float64* dl:const.float64* d:const.float64* du:const.float64* dw:const.float64* x:const.float64* batchCount:int32 pBufferSizeInBytes:uint64*
cusparseDgtsv2 handle:uint64 m:int32 n:int32 dl:const.float64* d:const.float64* du:const.float64* B:float64* ldb:int32 pBuffer:void*
cusparseDgtsv2StridedBatch handle:uint64 m:int32 dl:const.float64* d:const.float64* du:const.float64* x:float64* batchCount:int32 batchStride:int32 pBuffer:void*
cusparseDgtsv2StridedBatch_bufferSizeExt handle:uint64 m:int32 dl:const.float64* d:const.float64* du:const.float64* x:const.float64* batchCount:int32 batchStride:int32 bufferSizeInBytes:uint64*
cusparseDgtsv2_bufferSizeExt handle:uint64 m:int32 n:int32 dl:const.float64* d:const.float64* du:const.float64* B:const.float64* ldb:int32 bufferSizeInBytes:uint64*
cusparseDgtsv2_nopivot handle:uint64 m:int32 n:int32 dl:const.float64* d:const.float64* du:const.float64* B:float64* ldb:int32 pBuffer:void*
cusparseDgtsv2_nopivot_bufferSizeExt handle:uint64 m:int32 n:int32 dl:const.float64* d:const.float64* du:const.float64* B:const.float64* ldb:int32 bufferSizeInBytes:uint64*
cusparseDgtsvInterleavedBatch handle:uint64 algo:int32 m:int32 dl:float64* d:float64* du:float64* x:float64* batchCount:int32 pBuffer:void*
cusparseDgtsvInterleavedBatch_bufferSizeExt handle:uint64 algo:int32 m:int32 dl:const.float64* d:const.float64* du:const.float64* x:const.float64* batchCount:int32 pBufferSizeInBytes:uint64*
cusparseDnMatGet dnMatDescr:uint64 rows:int64* cols:int64* ld:int64* values:void** type:cudaDataType* order:cusparseOrder*
cusparseDnMatGetStridedBatch dnMatDescr:uint64 batchCount:int32* batchStride:int64*
cusparseDnMatGetValues dnMatDescr:uint64 values:void**
cusparseDnMatSetStridedBatch dnMatDescr:uint64 batchCount:int32 batchStride:int64
cusparseDnMatSetValues dnMatDescr:uint64 values:void*
cusparseDnVecGet dnVecDescr:uint64 size:int64* values:void** valueType:cudaDataType*
cusparseDnVecGetValues dnVecDescr:uint64 values:void**
cusparseDnVecSetValues dnVecDescr:uint64 values:void*
cusparseDnnz handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 A:const.float64* lda:int32 nnzPerRowCol:int32* nnzTotalDevHostPtr:int32*
cusparseDnnz_compress handle:uint64 m:int32 descr:uint64 csrSortedValA:const.float64* csrSortedRowPtrA:const.int32* nnzPerRow:int32* nnzC:int32* tol:float64
cusparseDpruneCsr2csr handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* threshold:const.float64* descrC:uint64 csrSortedValC:float64* csrSortedRowPtrC:const.int32* csrSortedColIndC:int32* pBuffer:void*
cusparseDpruneCsr2csrByPercentage handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* percentage:float32 descrC:uint64 csrSortedValC:float64* csrSortedRowPtrC:const.int32* csrSortedColIndC:int32* info:uint64 pBuffer:void*
cusparseDpruneCsr2csrByPercentage_bufferSizeExt handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* percentage:float32 descrC:uint64 csrSortedValC:const.float64* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* info:uint64 pBufferSizeInBytes:uint64*
cusparseDpruneCsr2csrNnz handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* threshold:const.float64* descrC:uint64 csrSortedRowPtrC:int32* nnzTotalDevHostPtr:int32* pBuffer:void*
cusparseDpruneCsr2csrNnzByPercentage handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* percentage:float32 descrC:uint64 csrSortedRowPtrC:int32* nnzTotalDevHostPtr:int32* info:uint64 pBuffer:void*
cusparseDpruneCsr2csr_bufferSizeExt handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float64* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* threshold:const.float64* descrC:uint64 csrSortedValC:const.float64* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* pBufferSizeInBytes:uint64*
cusparseDpruneDense2csr handle:uint64 m:int32 n:int32 A:const.float64* lda:int32 threshold:const.float64* descrC:uint64 csrSortedValC:float64* csrSortedRowPtrC:const.int32* csrSortedColIndC:int32* pBuffer:void*
cusparseDpruneDense2csrByPercentage handle:uint64 m:int32 n:int32 A:const.float64* lda:int32 percentage:float32 descrC:uint64 csrSortedValC:float64* csrSortedRowPtrC:const.int32* csrSortedColIndC:int32* info:uint64 pBuffer:void*
cusparseDpruneDense2csrByPercentage_bufferSizeExt handle:uint64 m:int32 n:int32 A:const.float64* lda:int32 percentage:float32 descrC:uint64 csrSortedValC:const.float64* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* info:uint64 pBufferSizeInBytes:uint64*
cusparseDpruneDense2csrNnz handle:uint64 m:int32 n:int32 A:const.float64* lda:int32 threshold:const.float64* descrC:uint64 csrSortedRowPtrC:int32* nnzTotalDevHostPtr:int32* pBuffer:void*
cusparseDpruneDense2csrNnzByPercentage handle:uint64 m:int32 n:int32 A:const.float64* lda:int32 percentage:float32 descrC:uint64 csrRowPtrC:int32* nnzTotalDevHostPtr:int32* info:uint64 pBuffer:void*
cusparseDpruneDense2csr_bufferSizeExt handle:uint64 m:int32 n:int32 A:const.float64* lda:int32 threshold:const.float64* descrC:uint64 csrSortedValC:const.float64* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* pBufferSizeInBytes:uint64*
cusparseGather handle:uint64 vecY:uint64 vecX:uint64
cusparseGetErrorName status:cusparseStatus
cusparseGetErrorString status:cusparseStatus
cusparseGetMatDiagType descrA:uint64
cusparseGetMatFillMode descrA:uint64
cusparseGetMatIndexBase descrA:uint64
cusparseGetMatType descrA:uint64
cusparseGetPointerMode handle:uint64 mode:cusparsePointerMode*
cusparseGetProperty type:libraryPropertyType value:int32*
cusparseGetStream handle:uint64 streamId:uint64*
cusparseGetVersion handle:uint64 version:int32*
cusparseHpruneCsr2csr handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float16* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* threshold:const.float16* descrC:uint64 csrSortedValC:float16* csrSortedRowPtrC:const.int32* csrSortedColIndC:int32* pBuffer:void*
cusparseHpruneCsr2csrByPercentage handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float16* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* percentage:float32 descrC:uint64 csrSortedValC:float16* csrSortedRowPtrC:const.int32* csrSortedColIndC:int32* info:uint64 pBuffer:void*
cusparseHpruneCsr2csrByPercentage_bufferSizeExt handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float16* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* percentage:float32 descrC:uint64 csrSortedValC:const.float16* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* info:uint64 pBufferSizeInBytes:uint64*
cusparseHpruneCsr2csrNnz handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float16* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* threshold:const.float16* descrC:uint64 csrSortedRowPtrC:int32* nnzTotalDevHostPtr:int32* pBuffer:void*
cusparseHpruneCsr2csrNnzByPercentage handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float16* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* percentage:float32 descrC:uint64 csrSortedRowPtrC:int32* nnzTotalDevHostPtr:int32* info:uint64 pBuffer:void*
cusparseHpruneCsr2csr_bufferSizeExt handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float16* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* threshold:const.float16* descrC:uint64 csrSortedValC:const.float16* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* pBufferSizeInBytes:uint64*
cusparseHpruneDense2csr handle:uint64 m:int32 n:int32 A:const.float16* lda:int32 threshold:const.float16* descrC:uint64 csrSortedValC:float16* csrSortedRowPtrC:const.int32* csrSortedColIndC:int32* pBuffer:void*
cusparseHpruneDense2csrByPercentage handle:uint64 m:int32 n:int32 A:const.float16* lda:int32 percentage:float32 descrC:uint64 csrSortedValC:float16* csrSortedRowPtrC:const.int32* csrSortedColIndC:int32* info:uint64 pBuffer:void*
cusparseHpruneDense2csrByPercentage_bufferSizeExt handle:uint64 m:int32 n:int32 A:const.float16* lda:int32 percentage:float32 descrC:uint64 csrSortedValC:const.float16* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* info:uint64 pBufferSizeInBytes:uint64*
cusparseHpruneDense2csrNnz handle:uint64 m:int32 n:int32 A:const.float16* lda:int32 threshold:const.float16* descrC:uint64 csrRowPtrC:int32* nnzTotalDevHostPtr:int32* pBuffer:void*
cusparseHpruneDense2csrNnzByPercentage handle:uint64 m:int32 n:int32 A:const.float16* lda:int32 percentage:float32 descrC:uint64 csrRowPtrC:int32* nnzTotalDevHostPtr:int32* info:uint64 pBuffer:void*
cusparseHpruneDense2csr_bufferSizeExt handle:uint64 m:int32 n:int32 A:const.float16* lda:int32 threshold:const.float16* descrC:uint64 csrSortedValC:const.float16* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* pBufferSizeInBytes:uint64*
cusparseLoggerForceDisable
cusparseLoggerOpenFile logFile:const.int8*
cusparseLoggerSetCallback callback:uint64
cusparseLoggerSetFile file:uint64*
cusparseLoggerSetLevel level:int32
cusparseLoggerSetMask mask:int32
cusparseRot handle:uint64 c_coeff:const.void* s_coeff:const.void* vecX:uint64 vecY:uint64
cusparseSDDMM handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 matB:uint64 beta:const.void* matC:uint64 computeType:cudaDataType alg:cusparseSDDMMAlg externalBuffer:void*
cusparseSDDMM_bufferSize handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 matB:uint64 beta:const.void* matC:uint64 computeType:cudaDataType alg:cusparseSDDMMAlg bufferSize:uint64*
cusparseSDDMM_preprocess handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 matB:uint64 beta:const.void* matC:uint64 computeType:cudaDataType alg:cusparseSDDMMAlg externalBuffer:void*
cusparseSbsr2csr handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 descrA:uint64 bsrSortedValA:const.float32* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 descrC:uint64 csrSortedValC:float32* csrSortedRowPtrC:int32* csrSortedColIndC:int32*
cusparseSbsric02 handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:float32* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseSbsric02_analysis handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:const.float32* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pInputBuffer:void*
cusparseSbsric02_bufferSize handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:float32* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseSbsrilu02 handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:float32* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseSbsrilu02_analysis handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:float32* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseSbsrilu02_bufferSize handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:float32* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseSbsrilu02_numericBoost handle:uint64 info:uint64 enable_boost:int32 tol:float64* boost_val:float32*
cusparseSbsrmm handle:uint64 dirA:cusparseDirection transA:cusparseOperation transB:cusparseOperation mb:int32 n:int32 kb:int32 nnzb:int32 alpha:const.float32* descrA:uint64 bsrSortedValA:const.float32* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockSize:int32 B:const.float32* ldb:int32 beta:const.float32* C:float32* ldc:int32
cusparseSbsrmv handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nb:int32 nnzb:int32 alpha:const.float32* descrA:uint64 bsrSortedValA:const.float32* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 x:const.float32* beta:const.float32* y:float32*
cusparseSbsrsm2_analysis handle:uint64 dirA:cusparseDirection transA:cusparseOperation transXY:cusparseOperation mb:int32 n:int32 nnzb:int32 descrA:uint64 bsrSortedVal:const.float32* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockSize:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseSbsrsm2_bufferSize handle:uint64 dirA:cusparseDirection transA:cusparseOperation transXY:cusparseOperation mb:int32 n:int32 nnzb:int32 descrA:uint64 bsrSortedVal:float32* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockSize:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseSbsrsm2_solve handle:uint64 dirA:cusparseDirection transA:cusparseOperation transXY:cusparseOperation mb:int32 n:int32 nnzb:int32 alpha:const.float32* descrA:uint64 bsrSortedVal:const.float32* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockSize:int32 info:uint64 B:const.float32* ldb:int32 X:float32* ldx:int32 policy:cusparseSolvePolicy pBuffer:void*
cusparseSbsrsv2_analysis handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:const.float32* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseSbsrsv2_bufferSize handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:float32* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseSbsrsv2_solve handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nnzb:int32 alpha:const.float32* descrA:uint64 bsrSortedValA:const.float32* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 info:uint64 f:const.float32* x:float32* policy:cusparseSolvePolicy pBuffer:void*
cusparseSbsrxmv handle:uint64 dirA:cusparseDirection transA:cusparseOperation sizeOfMask:int32 mb:int32 nb:int32 nnzb:int32 alpha:const.float32* descrA:uint64 bsrSortedValA:const.float32* bsrSortedMaskPtrA:const.int32* bsrSortedRowPtrA:const.int32* bsrSortedEndPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 x:const.float32* beta:const.float32* y:float32*
cusparseScatter handle:uint64 vecX:uint64 vecY:uint64
cusparseScsr2bsr handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 csrSortedValA:const.float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* blockDim:int32 descrC:uint64 bsrSortedValC:float32* bsrSortedRowPtrC:int32* bsrSortedColIndC:int32*
cusparseScsr2csr_compress handle:uint64 m:int32 n:int32 descrA:uint64 csrSortedValA:const.float32* csrSortedColIndA:const.int32* csrSortedRowPtrA:const.int32* nnzA:int32 nnzPerRow:const.int32* csrSortedValC:float32* csrSortedColIndC:int32* csrSortedRowPtrC:int32* tol:float32
cusparseScsr2csru handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrVal:float32* csrRowPtr:const.int32* csrColInd:int32* info:uint64 pBuffer:void*
cusparseScsr2gebsr handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 csrSortedValA:const.float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* descrC:uint64 bsrSortedValC:float32* bsrSortedRowPtrC:int32* bsrSortedColIndC:int32* rowBlockDim:int32 colBlockDim:int32 pBuffer:void*
cusparseScsr2gebsr_bufferSize handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 csrSortedValA:const.float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* rowBlockDim:int32 colBlockDim:int32 pBufferSizeInBytes:int32*
cusparseScsrcolor handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:const.float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* fractionToColor:const.float32* ncolors:int32* coloring:int32* reordering:int32* info:uint64
cusparseScsrgeam2 handle:uint64 m:int32 n:int32 alpha:const.float32* descrA:uint64 nnzA:int32 csrSortedValA:const.float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* beta:const.float32* descrB:uint64 nnzB:int32 csrSortedValB:const.float32* csrSortedRowPtrB:const.int32* csrSortedColIndB:const.int32* descrC:uint64 csrSortedValC:float32* csrSortedRowPtrC:int32* csrSortedColIndC:int32* pBuffer:void*
cusparseScsrgeam2_bufferSizeExt handle:uint64 m:int32 n:int32 alpha:const.float32* descrA:uint64 nnzA:int32 csrSortedValA:const.float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* beta:const.float32* descrB:uint64 nnzB:int32 csrSortedValB:const.float32* csrSortedRowPtrB:const.int32* csrSortedColIndB:const.int32* descrC:uint64 csrSortedValC:const.float32* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* pBufferSizeInBytes:uint64*
cusparseScsric02 handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA_valM:float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseScsric02_analysis handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:const.float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseScsric02_bufferSize handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 pBufferSizeInBytes:int32*
cusparseScsrilu02 handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA_valM:float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseScsrilu02_analysis handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:const.float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseScsrilu02_bufferSize handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 pBufferSizeInBytes:int32*
cusparseScsrilu02_numericBoost handle:uint64 info:uint64 enable_boost:int32 tol:float64* boost_val:float32*
cusparseScsru2csr handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrVal:float32* csrRowPtr:const.int32* csrColInd:int32* info:uint64 pBuffer:void*
cusparseScsru2csr_bufferSizeExt handle:uint64 m:int32 n:int32 nnz:int32 csrVal:float32* csrRowPtr:const.int32* csrColInd:int32* info:uint64 pBufferSizeInBytes:uint64*
cusparseSetMatDiagType descrA:uint64 diagType:cusparseDiagType
cusparseSetMatFillMode descrA:uint64 fillMode:cusparseFillMode
cusparseSetMatIndexBase descrA:uint64 base:cusparseIndexBase
cusparseSetMatType descrA:uint64 type:cusparseMatrixType
cusparseSetPointerMode handle:uint64 mode:cusparsePointerMode
cusparseSetStream handle:uint64 streamId:uint64
cusparseSgebsr2csr handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 descrA:uint64 bsrSortedValA:const.float32* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* rowBlockDim:int32 colBlockDim:int32 descrC:uint64 csrSortedValC:float32* csrSortedRowPtrC:int32* csrSortedColIndC:int32*
cusparseSgebsr2gebsc handle:uint64 mb:int32 nb:int32 nnzb:int32 bsrSortedVal:const.float32* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* rowBlockDim:int32 colBlockDim:int32 bscVal:float32* bscRowInd:int32* bscColPtr:int32* copyValues:cusparseAction idxBase:cusparseIndexBase pBuffer:void*
cusparseSgebsr2gebsc_bufferSize handle:uint64 mb:int32 nb:int32 nnzb:int32 bsrSortedVal:const.float32* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* rowBlockDim:int32 colBlockDim:int32 pBufferSizeInBytes:int32*
cusparseSgebsr2gebsr handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:const.float32* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* rowBlockDimA:int32 colBlockDimA:int32 descrC:uint64 bsrSortedValC:float32* bsrSortedRowPtrC:int32* bsrSortedColIndC:int32* rowBlockDimC:int32 colBlockDimC:int32 pBuffer:void*
cusparseSgebsr2gebsr_bufferSize handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:const.float32* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* rowBlockDimA:int32 colBlockDimA:int32 rowBlockDimC:int32 colBlockDimC:int32 pBufferSizeInBytes:int32*
cusparseSgemvi handle:uint64 transA:cusparseOperation m:int32 n:int32 alpha:const.float32* A:const.float32* lda:int32 nnz:int32 xVal:const.float32* xInd:const.int32* beta:const.float32* y:float32* idxBase:cusparseIndexBase pBuffer:void*
cusparseSgemvi_bufferSize handle:uint64 transA:cusparseOperation m:int32 n:int32 nnz:int32 pBufferSize:int32*
cusparseSgpsvInterleavedBatch handle:uint64 algo:int32 m:int32 ds:float32* dl:float32* d:float32* du:float32* dw:float32* x:float32* batchCount:int32 pBuffer:void*
cusparseSgpsvInterleavedBatch_bufferSizeExt handle:uint64 algo:int32 m:int32 ds:const.float32* dl:const.float32* d:const.float32* du:const.float32* dw:const.float32* x:const.float32* batchCount:int32 pBufferSizeInBytes:uint64*
cusparseSgtsv2 handle:uint64 m:int32 n:int32 dl:const.float32* d:const.float32* du:const.float32* B:float32* ldb:int32 pBuffer:void*
cusparseSgtsv2StridedBatch handle:uint64 m:int32 dl:const.float32* d:const.float32* du:const.float32* x:float32* batchCount:int32 batchStride:int32 pBuffer:void*
cusparseSgtsv2StridedBatch_bufferSizeExt handle:uint64 m:int32 dl:const.float32* d:const.float32* du:const.float32* x:const.float32* batchCount:int32 batchStride:int32 bufferSizeInBytes:uint64*
cusparseSgtsv2_bufferSizeExt handle:uint64 m:int32 n:int32 dl:const.float32* d:const.float32* du:const.float32* B:const.float32* ldb:int32 bufferSizeInBytes:uint64*
cusparseSgtsv2_nopivot handle:uint64 m:int32 n:int32 dl:const.float32* d:const.float32* du:const.float32* B:float32* ldb:int32 pBuffer:void*
cusparseSgtsv2_nopivot_bufferSizeExt handle:uint64 m:int32 n:int32 dl:const.float32* d:const.float32* du:const.float32* B:const.float32* ldb:int32 bufferSizeInBytes:uint64*
cusparseSgtsvInterleavedBatch handle:uint64 algo:int32 m:int32 dl:float32* d:float32* du:float32* x:float32* batchCount:int32 pBuffer:void*
cusparseSgtsvInterleavedBatch_bufferSizeExt handle:uint64 algo:int32 m:int32 dl:const.float32* d:const.float32* du:const.float32* x:const.float32* batchCount:int32 pBufferSizeInBytes:uint64*
cusparseSnnz handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 A:const.float32* lda:int32 nnzPerRowCol:int32* nnzTotalDevHostPtr:int32*
cusparseSnnz_compress handle:uint64 m:int32 descr:uint64 csrSortedValA:const.float32* csrSortedRowPtrA:const.int32* nnzPerRow:int32* nnzC:int32* tol:float32
cusparseSpGEAM handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 beta:const.void* matB:uint64 matC:uint64 computeType:cudaDataType alg:cusparseSpGEAMAlg spgeamDescr:uint64 externalBuffer:void*
cusparseSpGEAM_bufferSize handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 beta:const.void* matB:uint64 matC:uint64 computeType:cudaDataType alg:cusparseSpGEAMAlg spgeamDescr:uint64 bufferSize:uint64*
cusparseSpGEAM_createDescr descr:uint64*
cusparseSpGEAM_destroyDescr descr:uint64
cusparseSpGEAM_nnz handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 beta:const.void* matB:uint64 matC:uint64 computeType:cudaDataType alg:cusparseSpGEAMAlg spgeamDescr:uint64 externalBuffer:void*
cusparseSpGEMM_compute handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 matB:uint64 beta:const.void* matC:uint64 computeType:cudaDataType alg:cusparseSpGEMMAlg spgemmDescr:uint64 bufferSize2:uint64* externalBuffer2:void*
cusparseSpGEMM_copy handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 matB:uint64 beta:const.void* matC:uint64 computeType:cudaDataType alg:cusparseSpGEMMAlg spgemmDescr:uint64
cusparseSpGEMM_createDescr descr:uint64*
cusparseSpGEMM_destroyDescr descr:uint64
cusparseSpGEMM_estimateMemory handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 matB:uint64 beta:const.void* matC:uint64 computeType:cudaDataType alg:cusparseSpGEMMAlg spgemmDescr:uint64 chunk_fraction:float32 bufferSize3:uint64* externalBuffer3:void* bufferSize2:uint64*
cusparseSpGEMM_getNumProducts spgemmDescr:uint64 num_prods:int64*
cusparseSpGEMM_workEstimation handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 matB:uint64 beta:const.void* matC:uint64 computeType:cudaDataType alg:cusparseSpGEMMAlg spgemmDescr:uint64 bufferSize1:uint64* externalBuffer1:void*
cusparseSpGEMMreuse_compute handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 matB:uint64 beta:const.void* matC:uint64 computeType:cudaDataType alg:cusparseSpGEMMAlg spgemmDescr:uint64
cusparseSpGEMMreuse_copy handle:uint64 opA:cusparseOperation opB:cusparseOperation matA:uint64 matB:uint64 matC:uint64 alg:cusparseSpGEMMAlg spgemmDescr:uint64 bufferSize5:uint64* externalBuffer5:void*
cusparseSpGEMMreuse_nnz handle:uint64 opA:cusparseOperation opB:cusparseOperation matA:uint64 matB:uint64 matC:uint64 alg:cusparseSpGEMMAlg spgemmDescr:uint64 bufferSize2:uint64* externalBuffer2:void* bufferSize3:uint64* externalBuffer3:void* bufferSize4:uint64* externalBuffer4:void*
cusparseSpGEMMreuse_workEstimation handle:uint64 opA:cusparseOperation opB:cusparseOperation matA:uint64 matB:uint64 matC:uint64 alg:cusparseSpGEMMAlg spgemmDescr:uint64 bufferSize1:uint64* externalBuffer1:void*
cusparseSpMM handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 matB:uint64 beta:const.void* matC:uint64 computeType:cudaDataType alg:cusparseSpMMAlg externalBuffer:void*
cusparseSpMMOp plan:uint64 externalBuffer:void*
cusparseSpMMOp_createPlan handle:uint64 plan:uint64* opA:cusparseOperation opB:cusparseOperation matA:uint64 matB:uint64 matC:uint64 computeType:cudaDataType alg:cusparseSpMMOpAlg addOperationLtoirBuffer:const.void* addOperationBufferSize:uint64 mulOperationLtoirBuffer:const.void* mulOperationBufferSize:uint64 epilogueLtoirBuffer:const.void* epilogueBufferSize:uint64 SpMMWorkspaceSize:uint64*
cusparseSpMMOp_destroyPlan plan:uint64
cusparseSpMM_bufferSize handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 matB:uint64 beta:const.void* matC:uint64 computeType:cudaDataType alg:cusparseSpMMAlg bufferSize:uint64*
cusparseSpMM_preprocess handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 matB:uint64 beta:const.void* matC:uint64 computeType:cudaDataType alg:cusparseSpMMAlg externalBuffer:void*
cusparseSpMV handle:uint64 opA:cusparseOperation alpha:const.void* matA:uint64 vecX:uint64 beta:const.void* vecY:uint64 computeType:cudaDataType alg:cusparseSpMVAlg externalBuffer:void*
cusparseSpMV_bufferSize handle:uint64 opA:cusparseOperation alpha:const.void* matA:uint64 vecX:uint64 beta:const.void* vecY:uint64 computeType:cudaDataType alg:cusparseSpMVAlg bufferSize:uint64*
cusparseSpMV_preprocess handle:uint64 opA:cusparseOperation alpha:const.void* matA:uint64 vecX:uint64 beta:const.void* vecY:uint64 computeType:cudaDataType alg:cusparseSpMVAlg externalBuffer:void*
cusparseSpMatGetAttribute spMatDescr:uint64 attribute:cusparseSpMatAttribute data:void* dataSize:uint64
cusparseSpMatGetFormat spMatDescr:uint64 format:cusparseFormat*
cusparseSpMatGetIndexBase spMatDescr:uint64 idxBase:cusparseIndexBase*
cusparseSpMatGetSize spMatDescr:uint64 rows:int64* cols:int64* nnz:int64*
cusparseSpMatGetStridedBatch spMatDescr:uint64 batchCount:int32*
cusparseSpMatGetValues spMatDescr:uint64 values:void**
cusparseSpMatSetAttribute spMatDescr:uint64 attribute:cusparseSpMatAttribute data:void* dataSize:uint64
cusparseSpMatSetValues spMatDescr:uint64 values:void*
cusparseSpSM_analysis handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 matB:uint64 matC:uint64 computeType:cudaDataType alg:cusparseSpSMAlg spsmDescr:uint64 externalBuffer:void*
cusparseSpSM_bufferSize handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 matB:uint64 matC:uint64 computeType:cudaDataType alg:cusparseSpSMAlg spsmDescr:uint64 bufferSize:uint64*
cusparseSpSM_createDescr descr:uint64*
cusparseSpSM_destroyDescr descr:uint64
cusparseSpSM_solve handle:uint64 opA:cusparseOperation opB:cusparseOperation alpha:const.void* matA:uint64 matB:uint64 matC:uint64 computeType:cudaDataType alg:cusparseSpSMAlg spsmDescr:uint64
cusparseSpSM_updateMatrix handle:uint64 spsmDescr:uint64 newValues:void* updatePart:cusparseSpSMUpdate
cusparseSpSV_analysis handle:uint64 opA:cusparseOperation alpha:const.void* matA:uint64 vecX:uint64 vecY:uint64 computeType:cudaDataType alg:cusparseSpSVAlg spsvDescr:uint64 externalBuffer:void*
cusparseSpSV_bufferSize handle:uint64 opA:cusparseOperation alpha:const.void* matA:uint64 vecX:uint64 vecY:uint64 computeType:cudaDataType alg:cusparseSpSVAlg spsvDescr:uint64 bufferSize:uint64*
cusparseSpSV_createDescr descr:uint64*
cusparseSpSV_destroyDescr descr:uint64
cusparseSpSV_solve handle:uint64 opA:cusparseOperation alpha:const.void* matA:uint64 vecX:uint64 vecY:uint64 computeType:cudaDataType alg:cusparseSpSVAlg spsvDescr:uint64
cusparseSpSV_updateMatrix handle:uint64 spsvDescr:uint64 newValues:void* updatePart:cusparseSpSVUpdate
cusparseSpVV handle:uint64 opX:cusparseOperation vecX:uint64 vecY:uint64 result:void* computeType:cudaDataType externalBuffer:void*
cusparseSpVV_bufferSize handle:uint64 opX:cusparseOperation vecX:uint64 vecY:uint64 result:const.void* computeType:cudaDataType bufferSize:uint64*
cusparseSpVecGet spVecDescr:uint64 size:int64* nnz:int64* indices:void** values:void** idxType:cusparseIndexType* idxBase:cusparseIndexBase* valueType:cudaDataType*
cusparseSpVecGetIndexBase spVecDescr:uint64 idxBase:cusparseIndexBase*
cusparseSpVecGetValues spVecDescr:uint64 values:void**
cusparseSpVecSetValues spVecDescr:uint64 values:void*
cusparseSparseToDense handle:uint64 matA:uint64 matB:uint64 alg:cusparseSparseToDenseAlg externalBuffer:void*
cusparseSparseToDense_bufferSize handle:uint64 matA:uint64 matB:uint64 alg:cusparseSparseToDenseAlg bufferSize:uint64*
cusparseSpruneCsr2csr handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* threshold:const.float32* descrC:uint64 csrSortedValC:float32* csrSortedRowPtrC:const.int32* csrSortedColIndC:int32* pBuffer:void*
cusparseSpruneCsr2csrByPercentage handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* percentage:float32 descrC:uint64 csrSortedValC:float32* csrSortedRowPtrC:const.int32* csrSortedColIndC:int32* info:uint64 pBuffer:void*
cusparseSpruneCsr2csrByPercentage_bufferSizeExt handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* percentage:float32 descrC:uint64 csrSortedValC:const.float32* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* info:uint64 pBufferSizeInBytes:uint64*
cusparseSpruneCsr2csrNnz handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* threshold:const.float32* descrC:uint64 csrSortedRowPtrC:int32* nnzTotalDevHostPtr:int32* pBuffer:void*
cusparseSpruneCsr2csrNnzByPercentage handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* percentage:float32 descrC:uint64 csrSortedRowPtrC:int32* nnzTotalDevHostPtr:int32* info:uint64 pBuffer:void*
cusparseSpruneCsr2csr_bufferSizeExt handle:uint64 m:int32 n:int32 nnzA:int32 descrA:uint64 csrSortedValA:const.float32* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* threshold:const.float32* descrC:uint64 csrSortedValC:const.float32* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* pBufferSizeInBytes:uint64*
cusparseSpruneDense2csr handle:uint64 m:int32 n:int32 A:const.float32* lda:int32 threshold:const.float32* descrC:uint64 csrSortedValC:float32* csrSortedRowPtrC:const.int32* csrSortedColIndC:int32* pBuffer:void*
cusparseSpruneDense2csrByPercentage handle:uint64 m:int32 n:int32 A:const.float32* lda:int32 percentage:float32 descrC:uint64 csrSortedValC:float32* csrSortedRowPtrC:const.int32* csrSortedColIndC:int32* info:uint64 pBuffer:void*
cusparseSpruneDense2csrByPercentage_bufferSizeExt handle:uint64 m:int32 n:int32 A:const.float32* lda:int32 percentage:float32 descrC:uint64 csrSortedValC:const.float32* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* info:uint64 pBufferSizeInBytes:uint64*
cusparseSpruneDense2csrNnz handle:uint64 m:int32 n:int32 A:const.float32* lda:int32 threshold:const.float32* descrC:uint64 csrRowPtrC:int32* nnzTotalDevHostPtr:int32* pBuffer:void*
cusparseSpruneDense2csrNnzByPercentage handle:uint64 m:int32 n:int32 A:const.float32* lda:int32 percentage:float32 descrC:uint64 csrRowPtrC:int32* nnzTotalDevHostPtr:int32* info:uint64 pBuffer:void*
cusparseSpruneDense2csr_bufferSizeExt handle:uint64 m:int32 n:int32 A:const.float32* lda:int32 threshold:const.float32* descrC:uint64 csrSortedValC:const.float32* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* pBufferSizeInBytes:uint64*
cusparseXbsric02_zeroPivot handle:uint64 info:uint64 position:int32*
cusparseXbsrilu02_zeroPivot handle:uint64 info:uint64 position:int32*
cusparseXbsrsm2_zeroPivot handle:uint64 info:uint64 position:int32*
cusparseXbsrsv2_zeroPivot handle:uint64 info:uint64 position:int32*
cusparseXcoo2csr handle:uint64 cooRowInd:const.int32* nnz:int32 m:int32 csrSortedRowPtr:int32* idxBase:cusparseIndexBase
cusparseXcoosortByColumn handle:uint64 m:int32 n:int32 nnz:int32 cooRowsA:int32* cooColsA:int32* P:int32* pBuffer:void*
cusparseXcoosortByRow handle:uint64 m:int32 n:int32 nnz:int32 cooRowsA:int32* cooColsA:int32* P:int32* pBuffer:void*
cusparseXcoosort_bufferSizeExt handle:uint64 m:int32 n:int32 nnz:int32 cooRowsA:const.int32* cooColsA:const.int32* pBufferSizeInBytes:uint64*
cusparseXcscsort handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 cscColPtrA:const.int32* cscRowIndA:int32* P:int32* pBuffer:void*
cusparseXcscsort_bufferSizeExt handle:uint64 m:int32 n:int32 nnz:int32 cscColPtrA:const.int32* cscRowIndA:const.int32* pBufferSizeInBytes:uint64*
cusparseXcsr2bsrNnz handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* blockDim:int32 descrC:uint64 bsrSortedRowPtrC:int32* nnzTotalDevHostPtr:int32*
cusparseXcsr2coo handle:uint64 csrSortedRowPtr:const.int32* nnz:int32 m:int32 cooRowInd:int32* idxBase:cusparseIndexBase
cusparseXcsr2gebsrNnz handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* descrC:uint64 bsrSortedRowPtrC:int32* rowBlockDim:int32 colBlockDim:int32 nnzTotalDevHostPtr:int32* pBuffer:void*
cusparseXcsrgeam2Nnz handle:uint64 m:int32 n:int32 descrA:uint64 nnzA:int32 csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* descrB:uint64 nnzB:int32 csrSortedRowPtrB:const.int32* csrSortedColIndB:const.int32* descrC:uint64 csrSortedRowPtrC:int32* nnzTotalDevHostPtr:int32* workspace:void*
cusparseXcsric02_zeroPivot handle:uint64 info:uint64 position:int32*
cusparseXcsrilu02_zeroPivot handle:uint64 info:uint64 position:int32*
cusparseXcsrsort handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrRowPtrA:const.int32* csrColIndA:int32* P:int32* pBuffer:void*
cusparseXcsrsort_bufferSizeExt handle:uint64 m:int32 n:int32 nnz:int32 csrRowPtrA:const.int32* csrColIndA:const.int32* pBufferSizeInBytes:uint64*
cusparseXgebsr2gebsrNnz handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 nnzb:int32 descrA:uint64 bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* rowBlockDimA:int32 colBlockDimA:int32 descrC:uint64 bsrSortedRowPtrC:int32* rowBlockDimC:int32 colBlockDimC:int32 nnzTotalDevHostPtr:int32* pBuffer:void*
cusparseZbsr2csr handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 descrA:uint64 bsrSortedValA:const.complex128* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 descrC:uint64 csrSortedValC:complex128* csrSortedRowPtrC:int32* csrSortedColIndC:int32*
cusparseZbsric02 handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:complex128* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseZbsric02_analysis handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:const.complex128* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pInputBuffer:void*
cusparseZbsric02_bufferSize handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:complex128* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseZbsrilu02 handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:complex128* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseZbsrilu02_analysis handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:complex128* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseZbsrilu02_bufferSize handle:uint64 dirA:cusparseDirection mb:int32 nnzb:int32 descrA:uint64 bsrSortedVal:complex128* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockDim:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseZbsrilu02_numericBoost handle:uint64 info:uint64 enable_boost:int32 tol:float64* boost_val:complex128*
cusparseZbsrmm handle:uint64 dirA:cusparseDirection transA:cusparseOperation transB:cusparseOperation mb:int32 n:int32 kb:int32 nnzb:int32 alpha:const.complex128* descrA:uint64 bsrSortedValA:const.complex128* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockSize:int32 B:const.complex128* ldb:int32 beta:const.complex128* C:complex128* ldc:int32
cusparseZbsrmv handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nb:int32 nnzb:int32 alpha:const.complex128* descrA:uint64 bsrSortedValA:const.complex128* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 x:const.complex128* beta:const.complex128* y:complex128*
cusparseZbsrsm2_analysis handle:uint64 dirA:cusparseDirection transA:cusparseOperation transXY:cusparseOperation mb:int32 n:int32 nnzb:int32 descrA:uint64 bsrSortedVal:const.complex128* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockSize:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseZbsrsm2_bufferSize handle:uint64 dirA:cusparseDirection transA:cusparseOperation transXY:cusparseOperation mb:int32 n:int32 nnzb:int32 descrA:uint64 bsrSortedVal:complex128* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockSize:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseZbsrsm2_solve handle:uint64 dirA:cusparseDirection transA:cusparseOperation transXY:cusparseOperation mb:int32 n:int32 nnzb:int32 alpha:const.complex128* descrA:uint64 bsrSortedVal:const.complex128* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* blockSize:int32 info:uint64 B:const.complex128* ldb:int32 X:complex128* ldx:int32 policy:cusparseSolvePolicy pBuffer:void*
cusparseZbsrsv2_analysis handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:const.complex128* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseZbsrsv2_bufferSize handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:complex128* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 info:uint64 pBufferSizeInBytes:int32*
cusparseZbsrsv2_solve handle:uint64 dirA:cusparseDirection transA:cusparseOperation mb:int32 nnzb:int32 alpha:const.complex128* descrA:uint64 bsrSortedValA:const.complex128* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 info:uint64 f:const.complex128* x:complex128* policy:cusparseSolvePolicy pBuffer:void*
cusparseZbsrxmv handle:uint64 dirA:cusparseDirection transA:cusparseOperation sizeOfMask:int32 mb:int32 nb:int32 nnzb:int32 alpha:const.complex128* descrA:uint64 bsrSortedValA:const.complex128* bsrSortedMaskPtrA:const.int32* bsrSortedRowPtrA:const.int32* bsrSortedEndPtrA:const.int32* bsrSortedColIndA:const.int32* blockDim:int32 x:const.complex128* beta:const.complex128* y:complex128*
cusparseZcsr2bsr handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 csrSortedValA:const.complex128* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* blockDim:int32 descrC:uint64 bsrSortedValC:complex128* bsrSortedRowPtrC:int32* bsrSortedColIndC:int32*
cusparseZcsr2csr_compress handle:uint64 m:int32 n:int32 descrA:uint64 csrSortedValA:const.complex128* csrSortedColIndA:const.int32* csrSortedRowPtrA:const.int32* nnzA:int32 nnzPerRow:const.int32* csrSortedValC:complex128* csrSortedColIndC:int32* csrSortedRowPtrC:int32* tol:complex128
cusparseZcsr2csru handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrVal:complex128* csrRowPtr:const.int32* csrColInd:int32* info:uint64 pBuffer:void*
cusparseZcsr2gebsr handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 csrSortedValA:const.complex128* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* descrC:uint64 bsrSortedValC:complex128* bsrSortedRowPtrC:int32* bsrSortedColIndC:int32* rowBlockDim:int32 colBlockDim:int32 pBuffer:void*
cusparseZcsr2gebsr_bufferSize handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 csrSortedValA:const.complex128* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* rowBlockDim:int32 colBlockDim:int32 pBufferSizeInBytes:int32*
cusparseZcsrcolor handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:const.complex128* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* fractionToColor:const.float64* ncolors:int32* coloring:int32* reordering:int32* info:uint64
cusparseZcsrgeam2 handle:uint64 m:int32 n:int32 alpha:const.complex128* descrA:uint64 nnzA:int32 csrSortedValA:const.complex128* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* beta:const.complex128* descrB:uint64 nnzB:int32 csrSortedValB:const.complex128* csrSortedRowPtrB:const.int32* csrSortedColIndB:const.int32* descrC:uint64 csrSortedValC:complex128* csrSortedRowPtrC:int32* csrSortedColIndC:int32* pBuffer:void*
cusparseZcsrgeam2_bufferSizeExt handle:uint64 m:int32 n:int32 alpha:const.complex128* descrA:uint64 nnzA:int32 csrSortedValA:const.complex128* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* beta:const.complex128* descrB:uint64 nnzB:int32 csrSortedValB:const.complex128* csrSortedRowPtrB:const.int32* csrSortedColIndB:const.int32* descrC:uint64 csrSortedValC:const.complex128* csrSortedRowPtrC:const.int32* csrSortedColIndC:const.int32* pBufferSizeInBytes:uint64*
cusparseZcsric02 handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA_valM:complex128* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseZcsric02_analysis handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:const.complex128* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseZcsric02_bufferSize handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:complex128* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 pBufferSizeInBytes:int32*
cusparseZcsrilu02 handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA_valM:complex128* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseZcsrilu02_analysis handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:const.complex128* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 policy:cusparseSolvePolicy pBuffer:void*
cusparseZcsrilu02_bufferSize handle:uint64 m:int32 nnz:int32 descrA:uint64 csrSortedValA:complex128* csrSortedRowPtrA:const.int32* csrSortedColIndA:const.int32* info:uint64 pBufferSizeInBytes:int32*
cusparseZcsrilu02_numericBoost handle:uint64 info:uint64 enable_boost:int32 tol:float64* boost_val:complex128*
cusparseZcsru2csr handle:uint64 m:int32 n:int32 nnz:int32 descrA:uint64 csrVal:complex128* csrRowPtr:const.int32* csrColInd:int32* info:uint64 pBuffer:void*
cusparseZcsru2csr_bufferSizeExt handle:uint64 m:int32 n:int32 nnz:int32 csrVal:complex128* csrRowPtr:const.int32* csrColInd:int32* info:uint64 pBufferSizeInBytes:uint64*
cusparseZgebsr2csr handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 descrA:uint64 bsrSortedValA:const.complex128* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* rowBlockDim:int32 colBlockDim:int32 descrC:uint64 csrSortedValC:complex128* csrSortedRowPtrC:int32* csrSortedColIndC:int32*
cusparseZgebsr2gebsc handle:uint64 mb:int32 nb:int32 nnzb:int32 bsrSortedVal:const.complex128* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* rowBlockDim:int32 colBlockDim:int32 bscVal:complex128* bscRowInd:int32* bscColPtr:int32* copyValues:cusparseAction idxBase:cusparseIndexBase pBuffer:void*
cusparseZgebsr2gebsc_bufferSize handle:uint64 mb:int32 nb:int32 nnzb:int32 bsrSortedVal:const.complex128* bsrSortedRowPtr:const.int32* bsrSortedColInd:const.int32* rowBlockDim:int32 colBlockDim:int32 pBufferSizeInBytes:int32*
cusparseZgebsr2gebsr handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:const.complex128* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* rowBlockDimA:int32 colBlockDimA:int32 descrC:uint64 bsrSortedValC:complex128* bsrSortedRowPtrC:int32* bsrSortedColIndC:int32* rowBlockDimC:int32 colBlockDimC:int32 pBuffer:void*
cusparseZgebsr2gebsr_bufferSize handle:uint64 dirA:cusparseDirection mb:int32 nb:int32 nnzb:int32 descrA:uint64 bsrSortedValA:const.complex128* bsrSortedRowPtrA:const.int32* bsrSortedColIndA:const.int32* rowBlockDimA:int32 colBlockDimA:int32 rowBlockDimC:int32 colBlockDimC:int32 pBufferSizeInBytes:int32*
cusparseZgemvi handle:uint64 transA:cusparseOperation m:int32 n:int32 alpha:const.complex128* A:const.complex128* lda:int32 nnz:int32 xVal:const.complex128* xInd:const.int32* beta:const.complex128* y:complex128* idxBase:cusparseIndexBase pBuffer:void*
cusparseZgemvi_bufferSize handle:uint64 transA:cusparseOperation m:int32 n:int32 nnz:int32 pBufferSize:int32*
cusparseZgpsvInterleavedBatch handle:uint64 algo:int32 m:int32 ds:complex128* dl:complex128* d:complex128* du:complex128* dw:complex128* x:complex128* batchCount:int32 pBuffer:void*
cusparseZgpsvInterleavedBatch_bufferSizeExt handle:uint64 algo:int32 m:int32 ds:const.complex128* dl:const.complex128* d:const.complex128* du:const.complex128* dw:const.complex128* x:const.complex128* batchCount:int32 pBufferSizeInBytes:uint64*
cusparseZgtsv2 handle:uint64 m:int32 n:int32 dl:const.complex128* d:const.complex128* du:const.complex128* B:complex128* ldb:int32 pBuffer:void*
cusparseZgtsv2StridedBatch handle:uint64 m:int32 dl:const.complex128* d:const.complex128* du:const.complex128* x:complex128* batchCount:int32 batchStride:int32 pBuffer:void*
cusparseZgtsv2StridedBatch_bufferSizeExt handle:uint64 m:int32 dl:const.complex128* d:const.complex128* du:const.complex128* x:const.complex128* batchCount:int32 batchStride:int32 bufferSizeInBytes:uint64*
cusparseZgtsv2_bufferSizeExt handle:uint64 m:int32 n:int32 dl:const.complex128* d:const.complex128* du:const.complex128* B:const.complex128* ldb:int32 bufferSizeInBytes:uint64*
cusparseZgtsv2_nopivot handle:uint64 m:int32 n:int32 dl:const.complex128* d:const.complex128* du:const.complex128* B:complex128* ldb:int32 pBuffer:void*
cusparseZgtsv2_nopivot_bufferSizeExt handle:uint64 m:int32 n:int32 dl:const.complex128* d:const.complex128* du:const.complex128* B:const.complex128* ldb:int32 bufferSizeInBytes:uint64*
cusparseZgtsvInterleavedBatch handle:uint64 algo:int32 m:int32 dl:complex128* d:complex128* du:complex128* x:complex128* batchCount:int32 pBuffer:void*
cusparseZgtsvInterleavedBatch_bufferSizeExt handle:uint64 algo:int32 m:int32 dl:const.complex128* d:const.complex128* du:const.complex128* x:const.complex128* batchCount:int32 pBufferSizeInBytes:uint64*
cusparseZnnz handle:uint64 dirA:cusparseDirection m:int32 n:int32 descrA:uint64 A:const.complex128* lda:int32 nnzPerRowCol:int32* nnzTotalDevHostPtr:int32*
cusparseZnnz_compress handle:uint64 m:int32 descr:uint64 csrSortedValA:const.complex128* csrSortedRowPtrA:const.int32* nnzPerRow:int32* nnzC:int32* tol:complex128
"""
OTHER_SYMBOLS = """
cusparseSpMVDescrGetParam cusparseSpMVDescrSetParam cusparseSpMVGeneric cusparseSpMVGeneric_bufferSize
cusparseSpMVGeneric_preprocess cusparseSpMVOp cusparseSpMVOp_bufferSize cusparseSpMVOp_createDescr
cusparseSpMVOp_createPlan cusparseSpMVOp_destroyDescr cusparseSpMVOp_destroyPlan cusparseSpMVOp_setGlobalUserData
cusparseSpMV_createDescr cusparseSpMV_destroyDescr cusparseSpMatConvert cusparseSpMatConvertDescrCreate
cusparseSpMatConvertDescrDestroy cusparseSpMatConvert_analysis cusparseSpMatConvert_bufferSize
cusparseSpMatGetPointers cusparseSpMatGetSizes cusparseSpMatSetPointers
""".split()
