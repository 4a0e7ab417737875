"""The BLAS-like extensions: sums, diagonal scalings, packing, and batches of small factorisations."""

from __future__ import annotations

from typing import Any

import numpy as np

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cublas.handles import LIBRARY
from pumice.cuda.libraries.data_types import INT32, Array
from pumice.cuda.libraries.dense import applied, option, stored_shape
from pumice.cuda.libraries.factors import factor_each_lu, solve_each_lu
from pumice.cuda.libraries.fortran import Workspace, lapack
from pumice.cuda.libraries.operands import READ, UPDATE, WRITE, Operand, Use
from pumice.cuda.status import require, unsupported

_LARGEST_DIRECT_INVERSE = 32  # the limit of matinvBatched


@LIBRARY.serves("[SDCZ]geam")
def geam(call: Call) -> None:
    """A matrix whose factor is zero is not read, and needs no valid pointer."""

    def run(c: Array, *terms: Any) -> None:
        pairs = zip(terms[::3], terms[1::3], terms[2::3], strict=True)
        c[...] = sum(factor * applied(operation, matrix) for factor, operation, matrix in pairs if factor[0])

    terms: list[Any] = []
    for factor_name, name in (("alpha", "A"), ("beta", "B")):
        factor = call.scalar(factor_name)
        operation = option(call, f"trans{name.lower()}")
        shape = stored_shape(operation, call.m, call.n)
        require(call[name] != call.C or not call.C or (operation == b"N" and call[f"ld{name.lower()}"] == call.ldc))
        is_read = call[name] if isinstance(factor, Operand) else factor[0]
        if is_read:
            terms += [factor, operation, call.matrix(name, *shape)]
    call.submit(run, call.matrix("C", call.m, call.n, WRITE), *terms)


@LIBRARY.serves("[SDCZ]dgmm")
def dgmm(call: Call) -> None:
    def run(a: Array, x: Array, c: Array) -> None:
        np.multiply(a, x[:, np.newaxis] if is_left else x, out=c)

    is_left = option(call, "mode") == b"L"
    x = call.vector("x", call.m if is_left else call.n)
    call.submit(run, call.matrix("A", call.m, call.n), x, call.matrix("C", call.m, call.n, WRITE))


@LIBRARY.serves("[SDCZ](?P<routine>tpttr|trttp)")
def pack(call: Call) -> None:
    routine = call.parts["routine"]
    n = call.n
    packed_size = n * (n + 1) // 2
    if routine == "tpttr":
        operands = call.array("AP", packed_size), call.matrix("A", n, n, UPDATE)
    else:
        operands = call.matrix("A", n, n), call.array("AP", packed_size, WRITE)
    call.submit(lapack, routine, call.dtype("A"), option(call, "uplo"), n, *operands)


def _pivots(call: Call, use: Use) -> Any:
    """Without an array for pivots, the factorisation has none."""
    return call.batch("ipiv", (call.n,), (1,), use) if call.ipiv else None


@LIBRARY.serves("[SDCZ]getrfBatched")
def getrf(call: Call) -> None:
    def run(matrices: Any, pivots: Any, info: Array) -> None:
        info[:] = factor_each_lu(matrices, pivots)

    matrices = call.matrices("A", call.n, call.n, UPDATE)
    call.submit(run, matrices, _pivots(call, WRITE), call.array("info", call.batchCount, WRITE))


@LIBRARY.serves("[SDCZ]getrsBatched")
def getrs(call: Call) -> None:
    batches = call.matrices("A", call.n, call.n), _pivots(call, READ), call.matrices("B", call.n, call.nrhs, UPDATE)
    call.put("info", 0)
    call.submit(solve_each_lu, option(call, "trans"), *batches)


def _invert(info: Array, factors: Any, pivots: Any, inverses: Any) -> None:
    """Each `info` is the number of the first zero on a diagonal, or 0."""
    info[:] = 0
    if not len(inverses) or not inverses[0].size:
        return
    identity = np.eye(len(inverses[0]), dtype=inverses[0].dtype)
    for inverse in inverses:
        inverse[...] = identity
    solve_each_lu(b"N", factors, pivots, inverses)
    is_zero = np.array([matrix.diagonal() for matrix in factors]) == 0
    info[:] = np.where(is_zero.any(axis=1), is_zero.argmax(axis=1) + 1, 0)


@LIBRARY.serves("[SDCZ]getriBatched")
def getri(call: Call) -> None:
    batches = call.matrices("A", call.n, call.n), _pivots(call, READ), call.matrices("C", call.n, call.n, WRITE)
    call.submit(_invert, call.array("info", call.batchCount, WRITE), *batches)


@LIBRARY.serves("[SDCZ]matinvBatched")
def matinv(call: Call) -> None:
    def run(info: Array, matrices: Any, inverses: Any) -> None:
        factors = [matrix.copy("F") for matrix in matrices]
        pivots: Any = np.empty((len(factors), call.n), INT32)
        factor_each_lu(factors, pivots)
        _invert(info, factors, pivots, inverses)

    require(call.n <= _LARGEST_DIRECT_INVERSE)
    batches = call.matrices("A", call.n, call.n), call.matrices("Ainv", call.n, call.n, WRITE)
    call.submit(run, call.array("info", call.batchCount, WRITE), *batches)


@LIBRARY.serves("[SDCZ]geqrfBatched")
def geqrf(call: Call) -> None:
    def run(matrices: Any, scales: Any) -> None:
        for a, tau in zip(matrices, scales, strict=True):
            lapack("geqrf", a.dtype, *a.shape, a, tau, Workspace(a.dtype))

    batches = call.matrices("A", call.m, call.n, UPDATE), call.batch("tau", (min(call.m, call.n),), (1,), WRITE)
    call.put("info", 0)
    call.submit(run, *batches)


@LIBRARY.serves("[SDCZ]gelsBatched")
def gels(call: Call) -> None:
    def run(matrices: Any, sides: Any, info: Array | None) -> None:
        results = [
            lapack("gels", a.dtype, b"N", *a.shape, c.shape[1], a, c, Workspace(a.dtype))
            for a, c in zip(matrices, sides, strict=True)
        ]
        if info is not None:
            info[:] = results

    batches = call.matrices("A", call.m, call.n, UPDATE), call.matrices("C", call.m, call.nrhs, UPDATE)
    if option(call, "trans") != b"N" or call.m < call.n:
        raise unsupported(f"a transposed or underdetermined system in {call.function}")
    call.put("info", 0)
    call.submit(run, *batches, call.array("devInfoArray", call.batchCount, WRITE) if call.devInfoArray else None)
