"""Eigenvalues and singular values. LAPACK's direct methods also serve the Jacobi, polar and approximate forms."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.linalg

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusolver.handles import matrix_type, solver, submit_with_info
from pumice.cuda.libraries.data_types import FLOAT64, INT32, Array, complex_type, real_type
from pumice.cuda.libraries.dense import option
from pumice.cuda.libraries.fortran import Workspace, lapack
from pumice.cuda.libraries.headers.cusolver import cusolverEigRange
from pumice.cuda.libraries.operands import UPDATE, WRITE
from pumice.cuda.status import require, unsupported

_NOT_CONVERGED = 1


def _job(mode: int) -> bytes:
    return b"V" if mode else b"N"


def _symmetric(call: Call, uplo: bytes, a: Array, values: Array, b: Array | None = None) -> int:
    """With `b`, the problem is a generalised one."""
    dtype = a.dtype
    is_complex = dtype.kind == "c"
    workspaces = [Workspace(dtype), *([Workspace(values.dtype)] if is_complex else []), Workspace(INT32)]
    kind = "he" if is_complex else "sy"
    if b is None:
        return lapack(f"{kind}evd", dtype, _job(call.jobz), uplo, len(a), a, values, *workspaces)
    return lapack(f"{kind}gvd", dtype, call.itype, _job(call.jobz), uplo, len(a), a, b, values, *workspaces)


@solver("[SDCZX](sy|he)(evd|evj|evjBatched|evBatched|gvd|gvj|gvStridedBatched)")
def syevd(call: Call) -> None:
    def run(uplo: bytes, *batches: Any) -> list[int]:
        return [_symmetric(call, uplo, *members) for members in zip(*batches, strict=True)]

    matrix_type(call)
    batches = [call.matrices("A", call.n, call.n, UPDATE), call.batch("W", (call.n,), (1,), WRITE)]
    if "B" in call.parameters:
        batches.append(call.matrices("B", call.n, call.n, UPDATE))
    submit_with_info(call, run, option(call, "uplo"), *batches)


@solver("[SDCZX](sy|he)(evdx|gvdx)")
def syevdx(call: Call) -> None:
    """The chosen eigenvalues and their vectors come first."""

    def run(uplo: bytes, count: Array, a: Array, values: Array, b: Array | None) -> int:
        info = _symmetric(call, uplo, a, values, b)
        if call.range == cusolverEigRange.CUSOLVER_EIG_RANGE_V:
            first, end = np.searchsorted(values, bounds, side="right")
        else:
            first, end = bounds
        count[0] = end - first
        values[: end - first] = values[first:end]
        if call.jobz:
            a[:, : end - first] = a[:, first:end]
        return info

    dtype = matrix_type(call)
    bounds = [0, call.n]
    if call.range == cusolverEigRange.CUSOLVER_EIG_RANGE_I and call.n:
        require(1 <= call.il <= call.iu <= call.n)
        bounds = [call.il - 1, call.iu]
    elif call.range == cusolverEigRange.CUSOLVER_EIG_RANGE_V:
        is_generic = call.parameters["vl"].stars
        bounds = [call.on_host(name, 1, real_type(dtype))[0] if is_generic else call[name] for name in ("vl", "vu")]
        require(bounds[0] < bounds[1])
    count = call.result_on_host("meig", 1, WRITE, call.dtype("meig"))
    b = call.matrix("B", call.n, call.n, UPDATE) if "B" in call.parameters else None
    a = call.matrix("A", call.n, call.n, UPDATE)
    submit_with_info(call, run, option(call, "uplo"), count, a, call.array("W", call.n, WRITE), b)


@solver("Xgeev")
def geev(call: Call) -> None:
    """A real `W` has the real parts and then the imaginary ones. A real matrix's vectors are packed as in LAPACK."""

    def run(a: Array, values: Array, vectors: Array | None) -> int:
        order = len(a)
        if not np.isfinite(a).all():  # LAPACK would print a complaint
            values[:] = np.nan
            return _NOT_CONVERGED
        unused = np.empty((1, 1), dtype)
        start = "geev", dtype, b"N", _job(call.jobvr), order, a
        ends = unused, unused if vectors is None else vectors, Workspace(dtype)
        if dtype.kind == "c":
            return lapack(*start, values, *ends, np.empty(2 * order, real_type(dtype)))
        real, imaginary = np.empty((2, order), dtype)
        info = lapack(*start, real, imaginary, *ends)
        values[:] = real + 1j * imaginary if values.dtype.kind == "c" else np.concatenate([real, imaginary])
        return info

    dtype = matrix_type(call, unchecked="W VL" if call.jobvr else "W VL VR")
    if call.jobvl or call.dtype("W") not in (dtype, complex_type(dtype)):
        raise unsupported(f"left eigenvectors or mixed precisions in {call.function}")
    values = call.array("W", call.n if call.dtype("W").kind == "c" else 2 * call.n, WRITE)
    vectors = call.matrix("VR", call.n, call.n, UPDATE) if call.jobvr else None
    submit_with_info(call, run, call.matrix("A", call.n, call.n, UPDATE), values, vectors)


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
        return _NOT_CONVERGED
    values[:] = s[: len(values)]
    if left is not None:
        left[...] = u[:, : left.shape[1]]
    if right_adjoint is not None:
        right_adjoint[...] = vh[: len(right_adjoint)]
    return 0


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
    """These give V where gesvd gives its adjoint. The approximate form keeps only `rank` of the singular values."""

    def run(residuals: Array | None, matrices: Any, all_values: Any, lefts: Any, rights: Any) -> list[int]:
        infos = []
        for index, (a, values, left, right) in enumerate(zip(matrices, all_values, lefts, rights, strict=True)):
            infos.append(_decompose(a, values, left, None if right is None else right.T))
            if right is not None:
                np.conjugate(right, out=right)
            if residuals is not None:
                # Without the vectors, the residual is what the other singular values leave of the norm.
                rest = a if right is None else a - (left * values) @ right.conj().T
                explained = np.square(values).sum() if right is None else 0
                residuals[index] = np.sqrt(max(np.linalg.norm(rest) ** 2 - explained, 0))
        return infos

    matrix_type(call)
    m = call.m
    n = call.n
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
