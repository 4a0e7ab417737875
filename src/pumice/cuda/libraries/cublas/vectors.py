"""Level 1, with its Ex forms. A count below zero is an empty vector, as in BLAS."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import get_blas_funcs

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cublas.handles import LIBRARY
from pumice.cuda.libraries.data_types import Array, Dtype, arithmetic_type, dtype_of, real_type
from pumice.cuda.libraries.fortran import blas
from pumice.cuda.libraries.operands import READ, UPDATE, WRITE, Operand, Use
from pumice.cuda.status import unsupported

_ROTATION_PARAMETERS = 5  # a flag, and a matrix of two by two


def _vector(call: Call, name: str, use: Use = READ) -> Operand:
    return call.vector(name, max(call.n, 0), use)


def _sole_vector(call: Call, use: Use = READ) -> Operand:
    """A routine with one vector takes it for empty unless its increment is positive."""
    return call.vector("x", max(call.n, 0) if call.incx > 0 else 0, use)


def _check_types(call: Call, same: str = "", real: str = "", widened: str = "", first: str = "xType") -> None:
    """An Ex form takes only the combinations in its manual's table.

    The parameters that are named give the same type as `first` does, its real type, or the type of its arithmetic.
    """
    if first not in call.parameters:
        return
    dtype = dtype_of(call[first])
    wide = arithmetic_type(dtype)
    allowed = {
        **{name: [dtype] for name in same.split()},
        **{name: [real_type(dtype)] for name in real.split()},
        **{name: [wide, real_type(wide)] for name in [*widened.split(), "executionType"]},
    }
    if dtype.kind == "i" or any(
        dtype_of(call[name]) not in allowed[name] for name in allowed if name in call.parameters
    ):
        raise unsupported(f"this combination of types in {call.function}")


def _widened(x: Array) -> Array:
    return x.astype(arithmetic_type(x.dtype), copy=False)


def _magnitudes(x: Array) -> Array:
    """BLAS measures a complex number by the sum of its parts' magnitudes."""
    return np.add(abs(x.real), abs(x.imag)) if x.dtype.kind == "c" else np.abs(x)


def _reduce(call: Call, function: Callable[..., Any], *vectors: Operand) -> None:
    def run(result: Array, *arrays: Array) -> None:
        result[0] = function(*map(_widened, arrays)) if len(arrays[0]) else 0

    call.submit(run, call.scalar("result", WRITE), *vectors)


@LIBRARY.serves("(S|D|Sc|Dz)nrm2|Nrm2Ex")
def nrm2(call: Call) -> None:
    _check_types(call, real="resultType")
    _reduce(call, lambda x: get_blas_funcs("nrm2", [x])(x), _sole_vector(call))


@LIBRARY.serves("(S|D|Sc|Dz)asum|AsumEx")
def asum(call: Call) -> None:
    _check_types(call, real="resultType")
    _reduce(call, lambda x: _magnitudes(x).sum(), _sole_vector(call))


@LIBRARY.serves("I[sdcz]?a(?P<end>max|min)(Ex)?")
def iamax(call: Call) -> None:
    _check_types(call)
    find = np.argmax if call.parts["end"] == "max" else np.argmin
    _reduce(call, lambda x: find(_magnitudes(x)) + 1, _sole_vector(call))


@LIBRARY.serves("([SDCZ]d|D)ot(?P<form>[uc]?)(Ex)?")
def dot(call: Call) -> None:
    _check_types(call, same="yType resultType")
    _reduce(call, np.vdot if call.parts["form"] == "c" else np.dot, _vector(call, "x"), _vector(call, "y"))


@LIBRARY.serves("(S|D|C|Z|Cs|Zd)scal|ScalEx")
def scal(call: Call) -> None:
    def run(alpha: Array, x: Array) -> None:
        np.multiply(x, alpha[0], out=x, casting="unsafe")

    _check_types(call, widened="alphaType")
    call.submit(run, call.scalar("alpha"), _sole_vector(call, UPDATE))


@LIBRARY.serves("[SDCZ]axpy|AxpyEx")
def axpy(call: Call) -> None:
    def run(alpha: Array, x: Array, y: Array) -> None:
        if len(x):
            wide = _widened(y)
            result = get_blas_funcs("axpy", [wide])(_widened(x), wide, a=alpha[0])
            if result is not y:
                y[...] = result

    _check_types(call, same="yType", widened="alphaType")
    call.submit(run, call.scalar("alpha"), _vector(call, "x"), _vector(call, "y", UPDATE))


@LIBRARY.serves("[SDCZ]copy|CopyEx")
def copy(call: Call) -> None:
    _check_types(call, same="yType")
    call.submit(np.copyto, _vector(call, "y", WRITE), _vector(call, "x"))


@LIBRARY.serves("[SDCZ]swap|SwapEx")
def swap(call: Call) -> None:
    def run(x: Array, y: Array) -> None:
        x[...], y[...] = y.copy(), x.copy()

    _check_types(call, same="yType")
    call.submit(run, _vector(call, "x", UPDATE), _vector(call, "y", UPDATE))


@LIBRARY.serves("(S|D|C|Z|Cs|Zd)rot|RotEx")
def rot(call: Call) -> None:
    def run(x: Array, y: Array, c: Array, s: Array) -> None:
        cosine = _widened(c)[0].real
        sine = _widened(s)[0]
        x[...], y[...] = cosine * x + sine * y, cosine * y - sine.conjugate() * x

    _check_types(call, same="yType")
    dtype: Dtype | None = dtype_of(call.csType) if "csType" in call.parameters else None
    scalars = [call.scalar(name, READ, dtype) for name in "cs"]
    call.submit(run, _vector(call, "x", UPDATE), _vector(call, "y", UPDATE), *scalars)


def _submit_on_scalars(call: Call, routine: str, uses: dict[str, Use]) -> None:
    """BLAS gets each of the scalars in a type that it has."""

    def run(*scalars: Array) -> None:
        wide = list(map(_widened, scalars))
        blas(routine, wide[0].dtype, *wide)
        for scalar, result, use in zip(scalars, wide, uses.values(), strict=True):
            if use is not READ:
                scalar[...] = result

    counts = {"param": _ROTATION_PARAMETERS}
    call.submit(
        run, *(call.scalar(name, use, _scalar_type(call, name), counts.get(name, 1)) for name, use in uses.items())
    )


def _scalar_type(call: Call, name: str) -> Dtype:
    """An Ex form has one parameter for the type of `a` and `b`, and one for that of `c` and `s`."""
    if "abType" not in call.parameters:
        return call.dtype(name)
    dtype = dtype_of(call.abType)
    return real_type(dtype) if name == "c" else dtype


@LIBRARY.serves("[SDCZ]rotg|RotgEx")
def rotg(call: Call) -> None:
    _check_types(call, same="csType", first="abType")
    _submit_on_scalars(call, "rotg", {"a": UPDATE, "b": UPDATE, "c": WRITE, "s": WRITE})


@LIBRARY.serves("[SD]rotm|RotmEx")
def rotm(call: Call) -> None:
    def run(x: Array, y: Array, parameters: Array) -> None:
        if len(x):
            x[...], y[...] = get_blas_funcs("rotm", [_widened(x)])(x, y, parameters)

    _check_types(call, same="yType paramType", real="xType")
    parameters = call.scalar("param", count=_ROTATION_PARAMETERS)
    call.submit(run, _vector(call, "x", UPDATE), _vector(call, "y", UPDATE), parameters)


@LIBRARY.serves("[SD]rotmg|RotmgEx")
def rotmg(call: Call) -> None:
    _check_types(call, same="d2Type x1Type y1Type paramType", real="d1Type", first="d1Type")
    _submit_on_scalars(call, "rotmg", {"d1": UPDATE, "d2": UPDATE, "x1": UPDATE, "y1": READ, "param": UPDATE})
