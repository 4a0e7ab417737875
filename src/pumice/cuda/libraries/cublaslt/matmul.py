"""cublasLtMatmul: D = epilogue(alpha A B + beta C). The epilogues are those of cublasLtEpilogue_t."""

from __future__ import annotations

from math import pi, sqrt
from typing import Any, NamedTuple

import numpy as np

from pumice.cuda.libraries.calls import Call, Handle, one, require_count
from pumice.cuda.libraries.cublas.on_device import Product, as_columns, as_matrices, on_device
from pumice.cuda.libraries.cublas.products import PRECISIONS, scale_type, scaled_product
from pumice.cuda.libraries.cublaslt.descriptors import LIBRARY, UNSET_TYPE, Layout, Operation
from pumice.cuda.libraries.cublaslt.storage import Storage, storage_of
from pumice.cuda.libraries.data_types import BYTE, FLOAT32, INT8, Array, Dtype, dtype_of
from pumice.cuda.libraries.dense import applied, operation_of, stored_shape
from pumice.cuda.libraries.headers.cublaslt import cublasLtEpilogue, cublasLtPointerMode
from pumice.cuda.libraries.operands import READ, WRITE, Job, Operand
from pumice.cuda.status import require, unsupported

_Mode = cublasLtPointerMode
_EPILOGUES = {int(epilogue): epilogue.name.split("_")[2:] for epilogue in cublasLtEpilogue}
_ACTIVATIONS = ("RELU", "GELU", "DRELU", "DGELU")
# The manual defines GELU by its approximation with tanh.
_GELU_SCALE = sqrt(2 / pi)
_GELU_CUBIC = 0.044715
_BITS_IN_BYTE = 8


class Problem(NamedTuple):
    """A product whose descriptors agree with each other."""

    product: dict[str, Any]
    a: Storage
    b: Storage
    c: Storage
    d: Storage
    transa: bytes
    transb: bytes
    scale: Dtype
    epilogue: list[str]  # the words of its name
    m: int
    n: int
    k: int
    batch_count: int


def check_types(function: str, compute_type: int, scale: int, a: Dtype, b: Dtype, c: Dtype, d: Dtype) -> None:
    """The types are those of cublasGemmEx, but that a product of bytes may also be scaled and rounded to bytes."""
    require(compute_type in PRECISIONS)
    precision = PRECISIONS[compute_type]
    is_to_bytes = precision == "32I" and a == b == d == INT8
    if c != d or dtype_of(scale) != (FLOAT32 if is_to_bytes else scale_type(function, precision, a, b, d)):
        raise unsupported(f"this combination of types in {function}")


def problem_of(call: Call) -> Problem:
    product = dict(call.thing("descriptor", Operation))
    a, b, c, d = (storage_of(call.thing(f"{name}desc", Layout)) for name in "ABCD")
    transa = operation_of(product["TRANSA"])
    transb = operation_of(product["TRANSB"])
    m, k = stored_shape(transa, a.rows, a.columns)
    rows, n = stored_shape(transb, b.rows, b.columns)
    require(rows == k and (c.rows, c.columns) == (d.rows, d.columns) == (m, n))
    require(a.batch_count == b.batch_count == c.batch_count == d.batch_count)
    require(product["EPILOGUE"] in _EPILOGUES and product["POINTER_MODE"] in list(_Mode))
    require_count(max(m, n, k))
    check_types(call.function, product["COMPUTE_TYPE"], product["SCALE_TYPE"], a.dtype, b.dtype, c.dtype, d.dtype)
    scale = dtype_of(product["SCALE_TYPE"])
    epilogue = _EPILOGUES[product["EPILOGUE"]]
    if epilogue != ["DEFAULT"] and (scale.kind != "f" or d.stride is None):
        raise unsupported(f"an epilogue in {call.function} with these types, or with an array of pointers")
    return Problem(product, a, b, c, d, transa, transb, scale, epilogue, m, n, k, d.batch_count)


def _extra_type(problem: Problem, attribute: str) -> Dtype:
    """Return the type of the bias or of the auxiliary matrix."""
    if problem.product[attribute] == UNSET_TYPE:
        return problem.scale if problem.d.dtype == INT8 else problem.d.dtype
    dtype = dtype_of(problem.product[attribute])
    if dtype.kind in "ic" or (dtype.itemsize > FLOAT32.itemsize) != (problem.scale.itemsize > FLOAT32.itemsize):
        raise unsupported(f"{dtype} as CUBLASLT_MATMUL_DESC_{attribute} in a product of {problem.a.dtype}")
    return dtype


def _bias(problem: Problem) -> Operand | None:
    """The epilogue reads a bias, or writes its gradient."""
    word = problem.epilogue[-1]
    if not word.startswith(("BIAS", "BGRAD")):
        return None
    product = problem.product
    shape = problem.batch_count, problem.n if word == "BGRADB" else problem.m
    dtype = _extra_type(problem, "BIAS_DATA_TYPE")
    use = READ if word == "BIAS" else WRITE
    return Operand("the bias", product["BIAS_POINTER"], dtype, shape, (product["BIAS_BATCH_STRIDE"], 1), use)


def _auxiliary(problem: Problem) -> Operand | None:
    """An activation writes its input here, and its gradient reads that. ReLU keeps only a bit for each element."""
    activation = problem.epilogue[0]
    if "AUX" not in problem.epilogue and activation not in ("DRELU", "DGELU"):
        return None
    product = problem.product
    dtype = _extra_type(problem, "EPILOGUE_AUX_DATA_TYPE")
    rows = problem.m
    steps = [product["EPILOGUE_AUX_BATCH_STRIDE"], product["EPILOGUE_AUX_LD"]]
    require(product["EPILOGUE_AUX_LD"] >= rows)
    if activation.endswith("RELU"):
        require(not any(step % _BITS_IN_BYTE for step in steps))
        dtype = BYTE
        rows = -(-rows // _BITS_IN_BYTE)
        steps = [step // _BITS_IN_BYTE for step in steps]
    use = WRITE if "AUX" in problem.epilogue else READ
    shape = problem.batch_count, problem.n, rows
    return Operand("the auxiliary matrix", product["EPILOGUE_AUX_POINTER"], dtype, shape, (*steps, 1), use)


def _gelu_gate(x: Array) -> Array:
    gate: Array = np.tanh(_GELU_SCALE * (x + _GELU_CUBIC * x * x * x))
    return gate


def _activate(activation: str, values: Array, auxiliary: Array | None) -> None:
    if activation == "RELU":
        if auxiliary is not None:
            auxiliary[...] = np.packbits(values > 0, axis=-1, bitorder="little")
        np.maximum(values, 0, out=values)
    elif activation == "GELU":
        if auxiliary is not None:
            auxiliary[...] = values
        values *= (1 + _gelu_gate(values)) / 2
    elif activation == "DRELU" and auxiliary is not None:
        values[np.unpackbits(auxiliary, axis=-1, count=values.shape[-1], bitorder="little") == 0] = 0
    elif activation == "DGELU" and auxiliary is not None:
        x = auxiliary.astype(values.dtype)
        gate = _gelu_gate(x)
        values *= (1 + gate + x * (1 - gate * gate) * _GELU_SCALE * (1 + 3 * _GELU_CUBIC * x * x)) / 2


def _on_host(
    problem: Problem, alpha: Array, a: Any, b: Any, beta: Array, c: Any, d: Any, *extras: Array | None
) -> None:
    """All the matrices are transposed here, so that the last axis runs down a column of D."""
    bias, auxiliary = extras
    a = applied(b"T", applied(problem.transa, problem.a.load(a)))
    b = applied(b"T", applied(problem.transb, problem.b.load(b)))
    if c is None:
        beta = one(0, beta.dtype)
        c = np.broadcast_to(beta, (problem.batch_count, problem.m, problem.n))
    else:
        c = problem.c.load(c)
    values = scaled_product(alpha[..., np.newaxis, :], b, a, beta[..., np.newaxis, :], applied(b"T", c))
    last_word = problem.epilogue[-1]
    if bias is not None and last_word == "BIAS":
        values += bias[:, np.newaxis]
    _activate(problem.epilogue[0], values, auxiliary)
    if bias is not None and last_word != "BIAS":
        summed = {"BGRAD": values, "BGRADA": a, "BGRADB": applied(b"T", b)}[last_word]
        bias[...] = summed.sum(axis=1, dtype=values.dtype)
    problem.d.store(d, applied(b"T", values))


@on_device
def _as_kernels(
    problem: Problem, alpha: Any, a: Operand, b: Operand, beta: Any, c: Operand | None, d: Operand, *extras: Any
) -> list[Product]:
    """The gradient of the bias is a second product, with a column of ones."""
    bias, auxiliary = extras
    activation = problem.epilogue[0]
    last_word = problem.epilogue[-1]
    left = as_matrices(a, problem.transa)
    right = as_matrices(b, problem.transb)
    product = Product(
        problem.batch_count,
        problem.m,
        problem.n,
        problem.k,
        alpha=alpha,
        a=left,
        b=right,
        beta=beta,
        c=as_matrices(c) if c else None,
        d=as_matrices(d),
        bias=as_columns(bias) if last_word == "BIAS" else None,
        auxiliary=as_matrices(auxiliary).transposed() if auxiliary else None,
        activation=activation if activation in _ACTIVATIONS else "NONE",
    )
    if not last_word.startswith("BGRAD"):
        return [product]
    summed = {"BGRAD": product.d, "BGRADA": left, "BGRADB": right.transposed()}[last_word]
    terms = problem.n if last_word == "BGRAD" else problem.k
    unit = one(1, problem.scale)
    sizes = problem.batch_count, bias.shape[-1], 1, terms
    return [product, Product(*sizes, unit, summed, None, 0 * unit, None, as_columns(bias))]


def _factors(call: Call, problem: Problem) -> tuple[Array | Operand, Array | Operand]:
    """Return alpha and beta. A vector has a factor for each row of D."""

    def vector(name: str, stride: int) -> Operand:
        return Operand(name, call[name], problem.scale, (problem.batch_count, problem.m), (stride, 1), READ)

    mode = problem.product["POINTER_MODE"]
    if mode in (_Mode.CUBLASLT_POINTER_MODE_HOST, _Mode.CUBLASLT_POINTER_MODE_DEVICE):
        return call.scalar("alpha", dtype=problem.scale), call.scalar("beta", dtype=problem.scale)
    stride = problem.product["ALPHA_VECTOR_BATCH_STRIDE"]
    if mode == _Mode.CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST:
        return vector("alpha", stride), call.on_host("beta", 1, problem.scale).copy()
    require(stride == 0)
    if mode == _Mode.CUBLASLT_POINTER_MODE_DEVICE_VECTOR:
        return vector("alpha", 0), vector("beta", 0)
    return vector("alpha", 0), one(0, problem.scale)


@LIBRARY.serves("Matmul")
def matmul(call: Call) -> None:
    problem = problem_of(call)
    call.owner = Handle(call.stream, {"PointerMode": problem.product["POINTER_MODE"]})
    alpha, beta = _factors(call, problem)
    reads_c = call.C if isinstance(beta, Operand) else beta[0]
    arguments = (
        problem,
        alpha,
        problem.a.operand("A", call.A, READ),
        problem.b.operand("B", call.B, READ),
        beta,
        problem.c.operand("C", call.C, READ) if reads_c else None,
        problem.d.operand("D", call.D, WRITE),
        _bias(problem),
        _auxiliary(problem),
    )
    is_tiled = any(storage.is_tiled for storage in (problem.a, problem.b, problem.c, problem.d))
    call.submit_job(Job(call.function, _on_host, arguments), None if is_tiled else _as_kernels)
