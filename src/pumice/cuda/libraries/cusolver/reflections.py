"""Householder's factorisations (QR, bidiagonal and tridiagonal), and the routines that use their reflectors."""

from __future__ import annotations

from typing import Any

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusolver.handles import matrix_type, solver, submit_lapack, submit_with_info
from pumice.cuda.libraries.data_types import Array
from pumice.cuda.libraries.dense import option
from pumice.cuda.libraries.fortran import Workspace, blas, lapack
from pumice.cuda.libraries.headers.cusolver import cusolverDirectMode, cusolverStorevMode
from pumice.cuda.libraries.operands import UPDATE, WRITE
from pumice.cuda.status import require


def _submit(call: Call, *arguments: Any) -> None:
    submit_lapack(call, call.parts["routine"], *arguments, Workspace(call.dtype("A")))


@solver("[SDCZX](?P<routine>geqrf)")
def geqrf(call: Call) -> None:
    scales = call.array("tau", min(call.m, call.n), WRITE)
    _submit(call, call.m, call.n, call.matrix("A", call.m, call.n, UPDATE), scales)


@solver("[SDCZ](?P<routine>gebrd)")
def gebrd(call: Call) -> None:
    rank = min(call.m, call.n)
    lengths = {"D": rank, "E": max(rank - 1, 0), "TAUQ": rank, "TAUP": rank}
    results = [call.array(name, length, WRITE) for name, length in lengths.items()]
    _submit(call, call.m, call.n, call.matrix("A", call.m, call.n, UPDATE), *results)


@solver("[SDCZ](?P<routine>sytrd|hetrd)")
def sytrd(call: Call) -> None:
    n = call.n
    lengths = {"d": n, "e": max(n - 1, 0), "tau": max(n - 1, 0)}
    results = [call.array(name, length, WRITE) for name, length in lengths.items()]
    _submit(call, option(call, "uplo"), n, call.matrix("A", n, n, UPDATE), *results)


@solver("[SDCZ](?P<routine>orgqr|ungqr)")
def orgqr(call: Call) -> None:
    require(call.m >= call.n >= call.k)
    _submit(call, call.m, call.n, call.k, call.matrix("A", call.m, call.n, UPDATE), call.array("tau", call.k))


@solver("[SDCZ](?P<routine>orgbr|ungbr)")
def orgbr(call: Call) -> None:
    """The left side gives the columns of Q, and the right side the rows of the adjoint of P."""
    is_left = option(call, "side") == b"L"
    length, count = (call.m, call.n) if is_left else (call.n, call.m)
    require(length >= count >= min(length, call.k))
    arrays = call.matrix("A", call.m, call.n, UPDATE), call.array("tau", min(length, call.k))
    _submit(call, b"Q" if is_left else b"P", call.m, call.n, call.k, *arrays)


@solver("[SDCZ](?P<routine>orgtr|ungtr)")
def orgtr(call: Call) -> None:
    n = call.n
    _submit(call, option(call, "uplo"), n, call.matrix("A", n, n, UPDATE), call.array("tau", max(n - 1, 0)))


@solver("[SDCZ](?P<routine>(or|un)m(qr|tr))")
def apply_reflectors(call: Call) -> None:
    def run(a: Array, tau: Array, c: Array) -> int:
        reflectors = a.copy("F")  # LAPACK changes them for a while, and another stream may be reading them
        return lapack(call.parts["routine"], dtype, *options, reflectors, tau, c, Workspace(dtype))

    dtype = matrix_type(call)
    side = option(call, "side")
    trans = option(call, "trans")
    order = call.m if side == b"L" else call.n
    require(trans in (b"NC" if dtype.kind == "c" else b"NT"))
    if "k" in call.parameters:
        require(call.k <= order)
        options = side, trans, call.m, call.n, call.k
        reflectors = call.matrix("A", order, call.k), call.array("tau", call.k)
    else:
        options = side, option(call, "uplo"), trans, call.m, call.n
        reflectors = call.matrix("A", order, order), call.array("tau", max(order - 1, 0))
    submit_with_info(call, run, *reflectors, call.matrix("C", call.m, call.n, UPDATE))


@solver("Xlarft")
def larft(call: Call) -> None:
    n = call.n
    k = call.k
    require(n >= k)
    is_by_columns = call.storev == cusolverStorevMode.CUBLAS_STOREV_COLUMNWISE
    direction = b"F" if call.direct == cusolverDirectMode.CUBLAS_DIRECT_FORWARD else b"B"
    reflectors = call.matrix("V", n, k) if is_by_columns else call.matrix("V", k, n)
    arguments = direction, b"C" if is_by_columns else b"R", n, k, reflectors, call.array("tau", k)
    dtype = matrix_type(call, "V")
    if k:
        submit_with_info(call, blas, "larft", dtype, *arguments, call.matrix("T", k, k, UPDATE))
