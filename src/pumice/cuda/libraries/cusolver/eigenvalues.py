"""Eigenvalues. LAPACK's direct methods also serve the Jacobi forms."""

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
from pumice.cuda.libraries.data_types import INT32, Array, Dtype, complex_type, dtype_of, real_type
from pumice.cuda.libraries.dense import option
from pumice.cuda.libraries.fortran import Workspace, lapack
from pumice.cuda.libraries.headers.cusolver import cusolverEigComp, cusolverEigRange
from pumice.cuda.libraries.operands import UPDATE, WRITE
from pumice.cuda.status import require, unsupported

_STEDC_JOBS: dict[int, bytes] = {member: member.name[-1].encode() for member in cusolverEigComp}


def _job(mode: int) -> bytes:
    return b"V" if mode else b"N"


def _workspaces(dtype: Dtype) -> list[Workspace]:
    """Return those of LAPACK's methods of divide and conquer."""
    types = [dtype, real_type(dtype), INT32] if dtype.kind == "c" else [dtype, INT32]
    return list(map(Workspace, types))


def _residual(uplo: bytes, a: Array) -> float:
    triangle = np.tril(a, -1) if uplo == b"L" else np.triu(a, 1)
    whole = triangle + triangle.conj().T + np.diag(a.diagonal().real)
    if not np.isfinite(whole).all():
        return np.nan
    values, vectors = scipy.linalg.eigh(whole, driver="evd")
    return float(np.linalg.norm(whole @ vectors - vectors * values))


def _symmetric(call: Call, uplo: bytes, a: Array, values: Array, b: Array | None = None) -> int:
    """With `b`, the problem is a generalised one."""
    dtype = a.dtype
    workspaces = _workspaces(dtype)
    kind = "he" if dtype.kind == "c" else "sy"
    if b is None:
        return lapack(f"{kind}evd", dtype, _job(call.jobz), uplo, len(a), a, values, *workspaces)
    return lapack(f"{kind}gvd", dtype, call.itype, _job(call.jobz), uplo, len(a), a, b, values, *workspaces)


@solver("[SDCZX](sy|he)(evd|evj|evjBatched|evBatched|gvd|gvj|gvStridedBatched)")
def syevd(call: Call) -> None:
    def run(uplo: bytes, *batches: Any) -> list[int]:
        remember(batches[0])
        return [_symmetric(call, uplo, *members) for members in zip(*batches, strict=True)]

    matrix_type(call)
    uplo = option(call, "uplo")
    remember = remember_residual(call, lambda batch: _residual(uplo, batch[0]))
    batches = [call.matrices("A", call.n, call.n, UPDATE), call.batch("W", (call.n,), (1,), WRITE)]
    if "B" in call.parameters:
        batches.append(call.matrices("B", call.n, call.n, UPDATE))
    submit_with_info(call, run, uplo, *batches)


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
            return NOT_CONVERGED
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


@solver("Xstedc")
def stedc(call: Call) -> None:
    """The matrix is real and tridiagonal. The vectors may be complex, if they start as those of its reduction."""

    def run(diagonal: Array, off_diagonal: Array, vectors: Array | None) -> int:
        if not (np.isfinite(diagonal).all() and np.isfinite(off_diagonal).all()):  # LAPACK would print a complaint
            return NOT_CONVERGED
        vectors = np.empty((1, 1), dtype) if vectors is None else vectors
        return lapack("stedc", dtype, job, n, diagonal, off_diagonal, vectors, *_workspaces(dtype))

    n = call.n
    job = _STEDC_JOBS[call.compz]
    dtype = matrix_type(call, "Z")
    real = real_type(dtype)
    if dtype_of(call.dataTypeDE) != real:
        raise unsupported(f"this combination of types in {call.function}")
    vectors = None if job == b"N" else call.matrix("Z", n, n, UPDATE if job == b"V" else WRITE)
    submit_with_info(call, run, call.array("D", n, UPDATE, real), call.array("E", max(n - 1, 0), UPDATE, real), vectors)
