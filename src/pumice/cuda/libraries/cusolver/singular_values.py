"""Singular values. LAPACK's direct method also serves the Jacobi, polar, approximate and randomised forms."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.linalg

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusolver.handles import (
    NOT_CONVERGED,
    matrix_type,
    remember_residual,
    solver,
    submit_with_info,
)
from pumice.cuda.libraries.data_types import FLOAT64, Array, real_type
from pumice.cuda.libraries.headers.common import cublasFillMode
from pumice.cuda.libraries.operands import UPDATE, WRITE
from pumice.cuda.status import require


def _decompose(a: Array, values: Array, left: Array | None, right_adjoint: Array | None) -> int:
    """Each result is cut to the size of its array, which may be `a` itself."""
    results = [result for result in (values, left, right_adjoint) if result is not None]
    if not a.size:
        for vectors in results[1:]:
            vectors[...] = np.eye(*vectors.shape)
        return 0
    rank = min(a.shape)
    is_full = (left is not None and left.shape[1] > rank) or (right_adjoint is not None and len(right_adjoint) > rank)
    try:
        if len(results) == 1:
            values[:] = scipy.linalg.svdvals(a)[: len(values)]
            return 0
        u, s, vh = scipy.linalg.svd(a, full_matrices=is_full)
    except ValueError:  # the matrix is not finite, or the method has not converged
        for result in results:
            result[...] = np.nan
        return NOT_CONVERGED
    values[:] = s[: len(values)]
    if left is not None:
        left[...] = u[:, : left.shape[1]]
    if right_adjoint is not None:
        right_adjoint[...] = vh[: len(right_adjoint)]
    return 0


def _decompose_to_v(a: Array, values: Array, left: Array | None, right: Array | None) -> int:
    """This gives V where `_decompose` gives its adjoint."""
    info = _decompose(a, values, left, None if right is None else right.T)
    if right is not None:
        np.conjugate(right, out=right)
    return info


def _residual(a: Array) -> float:
    if not np.isfinite(a).all():
        return np.nan
    left, values, right_adjoint = scipy.linalg.svd(a, full_matrices=False)
    return float(np.linalg.norm(a - (left * values) @ right_adjoint))


@solver("[SDCZX]gesvd")
def gesvd(call: Call) -> None:
    def run(a: Array, values: Array, left: Array | None, right_adjoint: Array | None) -> int:
        return _decompose(a, values, a if left_job == "O" else left, a[:n] if right_job == "O" else right_adjoint)

    matrix_type(call)
    m = call.m
    n = call.n
    left_job, right_job = (chr(job % 256) for job in (call.jobu, call.jobvt))
    require(m >= n and left_job in "ASON" and right_job in "ASON" and not left_job == right_job == "O")
    left = call.matrix("U", m, m if left_job == "A" else n, WRITE) if left_job in "AS" else None
    right_adjoint = call.matrix("VT", n, n, WRITE) if right_job in "AS" else None
    submit_with_info(call, run, call.matrix("A", m, n, UPDATE), call.array("S", n, WRITE), left, right_adjoint)


@solver("[SDCZ]gesvd(j|jBatched|aStridedBatched)|Xgesvdp")
def gesvdj(call: Call) -> None:
    """The approximate form keeps only `rank` of the singular values."""

    def run(residuals: Array | None, matrices: Any, all_values: Any, lefts: Any, rights: Any) -> list[int]:
        infos = []
        for index, (a, values, left, right) in enumerate(zip(matrices, all_values, lefts, rights, strict=True)):
            remember(a)
            infos.append(_decompose_to_v(a, values, left, right))
            if residuals is not None:
                # Without the vectors, the residual is what the other singular values leave of the norm.
                rest = a if right is None else a - (left * values) @ right.conj().T
                explained = np.square(values).sum() if right is None else 0
                residuals[index] = np.sqrt(max(np.linalg.norm(rest) ** 2 - explained, 0))
        return infos

    matrix_type(call)
    m = call.m
    n = call.n
    remember = remember_residual(call, _residual)
    rank = call.get("rank", min(m, n))
    require(rank <= min(m, n))
    vectors: list[Any] = [[None] * call.batchCount] * 2
    if call.jobz:
        is_thin = call.get("econ") or "rank" in call.parameters
        vectors = [call.matrices(name, rows, rank if is_thin else rows, WRITE) for name, rows in (("U", m), ("V", n))]
    residuals = call.result_on_host("h_R_nrmF", call.batchCount, WRITE, FLOAT64) if call.get("h_R_nrmF") else None
    if call.get("h_err_sigma"):
        call.put("h_err_sigma", 0)  # the matrix is never perturbed
    submit_with_info(call, run, residuals, call.matrices("A", m, n), call.batch("S", (rank,), (1,), WRITE), *vectors)


@solver("Xgesvdr")
def gesvdr(call: Call) -> None:
    """The largest `k` singular values are exact here, whatever the oversampling and the count of iterations."""
    matrix_type(call)
    jobs = [chr(job % 256) for job in (call.jobu, call.jobv)]
    require(0 <= call.k <= min(call.m, call.n) and min(call.p, call.niters) >= 0 and set(jobs) <= set("SN"))
    vectors = [
        call.matrix(name, rows, call.k, WRITE) if job == "S" else None
        for name, rows, job in zip("UV", (call.m, call.n), jobs, strict=True)
    ]
    submit_with_info(call, _decompose_to_v, call.matrix("A", call.m, call.n), call.array("S", call.k, WRITE), *vectors)


@solver("Xpolar")
def polar(call: Call) -> None:
    """The factor with orthonormal columns takes the place of A."""

    def run(a: Array, h: Array | None, *measures: Array | None) -> int:
        given = np.triu(a) if is_triangular else a.copy()
        values = np.empty(call.n, real_type(a.dtype))
        left = np.empty(a.shape, a.dtype)
        right_adjoint = np.empty((call.n, call.n), a.dtype)
        info = _decompose(given, values, left, right_adjoint)
        a[...] = left @ right_adjoint
        hermitian = (right_adjoint.conj().T * values) @ right_adjoint
        if h is not None:
            h[...] = hermitian
        residual, norm, reciprocal_condition = measures
        if residual is not None:
            residual[0] = np.nan if info else np.linalg.norm(given - a @ hermitian, 2)
        if norm is not None:
            norm[0] = np.linalg.norm(given)
        if reciprocal_condition is not None:
            reciprocal_condition[0] = values[-1] / values[0] if values.any() else 0
        return info

    matrix_type(call, unchecked="" if call.H else "H")
    is_triangular = call.uplo == cublasFillMode.CUBLAS_FILL_MODE_UPPER
    require(call.m >= call.n and call.uplo != cublasFillMode.CUBLAS_FILL_MODE_LOWER)
    h = call.matrix("H", call.n, call.n, WRITE) if call.H else None
    measures = [call.array(name, 1, WRITE) if call[name] else None for name in ("d_res_nrm", "d_A_nrmF", "d_rcond")]
    submit_with_info(call, run, call.matrix("A", call.m, call.n, UPDATE), h, *measures)
