"""cuSolverSp's solutions of sparse systems on the device. SuperLU factors the matrix, in an order of its own."""

from __future__ import annotations

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import splu

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusolver.handles import LIBRARY
from pumice.cuda.libraries.cusparse.descriptors import index_base
from pumice.cuda.libraries.cusparse.matrices import Sparse, older_csr, sparse, with_groups
from pumice.cuda.libraries.data_types import INT32, Array, code_of
from pumice.cuda.libraries.operands import WRITE
from pumice.cuda.status import require

_REGULAR = -1
# These keep SuperLU's pivots on the diagonal, where their signs tell whether the matrix is positive definite.
_SYMMETRIC = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}


@LIBRARY.serves("Sp[SDCZ]csrlsv(?P<method>qr|chol)")
def solve(call: Call) -> None:
    """`singularity` is the first pivot that is at most `tol`, or 0 if SuperLU stops at an exact zero."""

    def run(matrix: Sparse, b: Array, x: Array, singularity: Array) -> None:
        if is_cholesky:  # only the lower triangle is read
            matrix = scipy.sparse.tril(matrix) + scipy.sparse.tril(matrix, -1).T.conj()
        try:
            factors = splu(matrix.tocsc(), **(_SYMMETRIC if is_cholesky else {}))
        except RuntimeError:
            x[:] = np.nan
            singularity[0] = 0
            return
        x[:] = factors.solve(b)
        pivots = factors.U.diagonal()
        small = np.flatnonzero((pivots.real if is_cholesky else abs(pivots)) <= call.tol)
        singularity[0] = small[0] if len(small) else _REGULAR

    is_cholesky = call.parts["method"] == "chol"
    require(call.m > 0)
    description = (call.m, call.m), call.nnz, index_base(call, "descrA"), code_of(call.dtype("csrVal"))
    matrix = sparse(older_csr(call, *description, "csrRowPtr", "csrColInd", "csrVal"))
    results = call.array("x", call.m, WRITE), call.result_on_host("singularity", 1, WRITE, INT32)
    call.submit(*with_groups(run, matrix, call.array("b", call.m), *results))
