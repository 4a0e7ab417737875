from pumice.cuda.libraries.headers import cusparse as header
from pumice.cuda.libraries.headers.cusparse import cusparseStatus
from pumice.cuda.libraries.table import Library, Statuses

LIBRARY = Library(
    "cusparse",
    header,
    Statuses(
        invalid_value=cusparseStatus.CUSPARSE_STATUS_INVALID_VALUE,
        invalid_handle=cusparseStatus.CUSPARSE_STATUS_NOT_INITIALIZED,
        not_supported=cusparseStatus.CUSPARSE_STATUS_NOT_SUPPORTED,
        out_of_memory=cusparseStatus.CUSPARSE_STATUS_ALLOC_FAILED,
        execution_failed=cusparseStatus.CUSPARSE_STATUS_EXECUTION_FAILED,
    ),
    {},
)
