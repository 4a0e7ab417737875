"""Levels 2 and 3, but for the general products. cuBLAS takes BLAS's own arguments, so a table of shapes serves most."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pumice.cuda.libraries.calls import Call, one, require_count
from pumice.cuda.libraries.cublas.handles import LIBRARY
from pumice.cuda.libraries.cublas.products import in_order, scaled_product
from pumice.cuda.libraries.data_types import COMPLEX64, Array, Dtype
from pumice.cuda.libraries.dense import applied, is_option, option, stored_shape
from pumice.cuda.libraries.fortran import blas, lapack
from pumice.cuda.libraries.operands import READ, UPDATE, WRITE, Operand
from pumice.cuda.status import require, unsupported

Shapes = dict[str, tuple[int, ...]]


def _banded(call: Call) -> Shapes:
    y_count, x_count = stored_shape(option(call, "trans"), call.m, call.n)
    return {"A": (call.kl + call.ku + 1, call.n), "x": (x_count,), "y": (y_count,)}


def _square(call: Call) -> Shapes:
    """The matrix is whole, banded or packed."""
    n = call.n
    rows = call.k + 1 if "k" in call.parameters else n
    return {"A": (rows, n), "AP": (n * (n + 1) // 2,), "x": (n,), "y": (n,)}


def _outer(call: Call) -> Shapes:
    return {"A": (call.m, call.n), "x": (call.m,), "y": (call.n,)}


def _rank_update(call: Call) -> Shapes:
    operation = option(call, "trans")
    if call.dtype("A").kind == "c":
        require(operation in (b"NC" if "her" in call.function else b"NT"))
    shape = stored_shape(operation, call.n, call.k)
    return {"A": shape, "B": shape, "C": (call.n, call.n)}


def _sided(call: Call) -> Shapes:
    order = call.m if option(call, "side") == b"L" else call.n
    return {"A": (order, order), "B": (call.m, call.n), "C": (call.m, call.n)}


_SHAPES: dict[str, Callable[[Call], Shapes]] = {
    "gbmv": _banded,
    "t[rbp][ms]v|symv|hemv|[sh][bp]mv|syr|her2?|[sh]pr2?": _square,
    "ger[uc]?": _outer,
    "syr2?k|her2?k": _rank_update,
    "symm|hemm|trsm": _sided,
}


def _operand(call: Call, name: str, shape: tuple[int, ...]) -> Operand:
    use = READ if call.parameters[name].is_const else UPDATE
    if len(shape) == 2:
        return call.matrices(name, shape[0], shape[1], use)
    step = call.get(f"inc{name}", 1)
    require(step != 0)
    require_count(abs(step))
    return call.batch(name, shape, (abs(step),), use)  # BLAS itself walks backwards if the increment is negative


def _arguments(call: Call, shapes: Shapes) -> dict[str, Any]:
    """Return BLAS's arguments, in its order. Those in `shapes` are batches."""
    arguments: dict[str, Any] = {}
    for name in call.parameters:
        if name in shapes:
            arguments[name] = _operand(call, name, shapes[name])
        elif name in ("alpha", "beta"):
            arguments[name] = call.scalar(name)
        elif name in ("m", "n", "k", "kl", "ku"):
            require(call[name] >= 0)
            require_count(call[name])
            arguments[name] = call[name]
        elif name.startswith("inc"):
            arguments[name] = call[name]
        elif is_option(call, name):
            arguments[name] = option(call, name)
    return arguments


def _submit(call: Call, shapes: Shapes, routine: Callable[..., None]) -> None:
    """The routine is called for each member of the batch, with the type and then the arguments by name."""
    arguments = _arguments(call, shapes)
    dtype = call.dtype("A" if "A" in arguments else "AP")
    count = call.batchCount

    def run(*opened: Any) -> None:
        named = list(zip(arguments, opened, strict=True))
        for index in range(count):
            routine(dtype, **{name: value[index] if name in shapes else value for name, value in named})

    call.submit(run, *arguments.values())


def _serve_from_blas(names: str, shapes_of: Callable[[Call], Shapes]) -> None:
    @LIBRARY.serves(f"(Xt)?[SDCZ](?P<routine>{names})(Batched|Ex|3mEx)?")
    def handler(call: Call) -> None:
        name = call.parts["routine"]
        if any(call.dtype(array) != COMPLEX64 for array in call.type_parameters):
            raise unsupported(f"this combination of types in {call.function}")
        _submit(call, shapes_of(call), lambda dtype, **arguments: blas(name, dtype, *arguments.values()))


for _names, _shapes_of in _SHAPES.items():
    _serve_from_blas(_names, _shapes_of)


@LIBRARY.serves("[SDCZ]syr2")
def syr2(call: Call) -> None:
    """BLAS has no complex form of this, but it is an update of rank 2k with k = 1."""

    def routine(dtype: Dtype, uplo: bytes, n: int, alpha: Array, **named: Any) -> None:
        columns = [in_order(named[name], named[f"inc{name}"]).copy()[:, np.newaxis] for name in "xy"]
        blas("syr2k", dtype, uplo, b"N", n, 1, alpha, *columns, one(1, dtype), named["A"])

    _submit(call, _square(call), routine)


@LIBRARY.serves("(Xt)?[SDCZ](?P<routine>syr|her)kx")
def syrkx(call: Call) -> None:
    """This is a general product of which only one triangle is stored."""
    is_hermitian = call.parts["routine"] == "her"

    def routine(dtype: Dtype, uplo: bytes, trans: bytes, alpha: Array, beta: Array, **named: Any) -> None:
        a, b, c = (named[name] for name in "ABC")
        adjoint = b"C" if is_hermitian else b"T"
        left, right = (a, applied(adjoint, b)) if trans == b"N" else (applied(adjoint, a), b)
        result = scaled_product(alpha, left, right, beta, c)
        if is_hermitian:
            np.fill_diagonal(result, result.diagonal().real)
        lower = np.tri(len(c), dtype=bool)
        np.copyto(c, result, where=lower if uplo == b"L" else lower.T)

    _submit(call, _rank_update(call), routine)


@LIBRARY.serves("(Xt)?[SDCZ]trmm")
def trmm(call: Call) -> None:
    """Unlike BLAS, cuBLAS stores the product in a third matrix, which may be the second."""

    def run(alpha: Array, a: Array, b: Array, c: Array) -> None:
        c[...] = b
        blas("trmm", c.dtype, *options, *c.shape, alpha, a, c)

    options = [option(call, name) for name in ("side", "uplo", "trans", "diag")]
    order, _ = _sided(call)["A"]
    matrices = call.matrix("A", order, order), call.matrix("B", call.m, call.n), call.matrix("C", call.m, call.n, WRITE)
    call.submit(run, call.scalar("alpha"), *matrices)


@LIBRARY.serves("Xt[SDCZ]spmm")
def spmm(call: Call) -> None:
    """This is `symm` with a packed matrix."""

    def routine(dtype: Dtype, side: bytes, uplo: bytes, m: int, n: int, **named: Any) -> None:
        a = np.zeros((order, order), dtype, "F")
        lapack("tpttr", dtype, uplo, order, named["AP"], a)
        blas("symm", dtype, side, uplo, m, n, named["alpha"], a, named["B"], named["beta"], named["C"])

    shapes = _sided(call)
    order, _ = shapes.pop("A")
    _submit(call, {"AP": (order * (order + 1) // 2,), **shapes}, routine)
