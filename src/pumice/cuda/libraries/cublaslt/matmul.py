"""cublasLtMatmul: D = epilogue(alpha A B + beta C). The epilogues are those of cublasLtEpilogue_t."""

from __future__ import annotations

from math import pi, sqrt
from typing import NamedTuple

import numpy as np

from pumice.cuda.libraries.calls import Call, Handle, one
from pumice.cuda.libraries.cublas.products import PRECISIONS, scale_type, scaled_product
from pumice.cuda.libraries.cublaslt.descriptors import LIBRARY, UNSET_TYPE, Layout, Preference, Product
from pumice.cuda.libraries.data_types import BYTE, Array, Dtype, dtype_of
from pumice.cuda.libraries.dense import applied, operation_of, stored_shape
from pumice.cuda.libraries.headers.cublaslt import cublasLtEpilogue, cublasLtOrder, cublasLtPointerMode
from pumice.cuda.libraries.operands import READ, WRITE, Operand, Use
from pumice.cuda.status import require, unsupported

# cublasLtMatmulHeuristicResult_t
_HEURISTIC_RESULT = np.dtype(
    [("algo", "u8", 8), ("workspaceSize", "u8"), ("state", "i4"), ("wavesCount", "f4"), ("reserved", "i4", 4)]
)
# The manual defines GELU by its approximation with tanh.
_GELU_SCALE = sqrt(2 / pi)
_GELU_CUBIC = 0.044715
_BITS_IN_BYTE = 8


class Problem(NamedTuple):
    """A product whose descriptors agree with each other."""

    product: Product
    layouts: dict[str, Layout]
    scale: Dtype
    epilogue: list[str]  # the words of its name
    m: int
    n: int
    batch_count: int


def _problem(call: Call) -> Problem:
    product = call.thing("descriptor", Product)
    layouts = {name: call.thing(f"{name}desc", Layout) for name in "ABCD"}
    shapes = {name: (layout["ROWS"], layout["COLS"]) for name, layout in layouts.items()}
    m, k = stored_shape(operation_of(product["TRANSA"]), *shapes["A"])
    rows, n = stored_shape(operation_of(product["TRANSB"]), *shapes["B"])
    require(rows == k and shapes["C"] == shapes["D"] == (m, n))
    batch_count = layouts["D"]["BATCH_COUNT"]
    require(all(layout["BATCH_COUNT"] == batch_count for layout in layouts.values()))
    require(product["COMPUTE_TYPE"] in PRECISIONS and product["EPILOGUE"] in list(cublasLtEpilogue))
    a, b, c, d = (dtype_of(layout["TYPE"]) for layout in layouts.values())
    scale = scale_type(call.function, PRECISIONS[product["COMPUTE_TYPE"]], a, b, d)
    epilogue = cublasLtEpilogue(product["EPILOGUE"]).name.split("_")[2:]
    if c != d or dtype_of(product["SCALE_TYPE"]) != scale or (scale.kind != "f" and epilogue != ["DEFAULT"]):
        raise unsupported(f"this combination of types in {call.function}")
    if any(layout["ORDER"] > cublasLtOrder.CUBLASLT_ORDER_ROW for layout in layouts.values()):
        raise unsupported(f"a tiled order in {call.function}")
    if product["POINTER_MODE"] > cublasLtPointerMode.CUBLASLT_POINTER_MODE_DEVICE:
        raise unsupported(f"a vector of scales in {call.function}")
    return Problem(product, layouts, scale, epilogue, m, n, batch_count)


@LIBRARY.serves("MatmulAlgoGetHeuristic(ForStream)?")
def get_heuristic(call: Call) -> None:
    _problem(call)
    call.thing("preference", Preference)
    require(call.requestedAlgoCount > 0)
    call.on_host("heuristicResultsArray", 1, _HEURISTIC_RESULT)[0] = np.zeros((), _HEURISTIC_RESULT)
    call.put("returnAlgoCount", 1)


@LIBRARY.serves("MatmulAlgoCheck(ForStream)?")
def check_algorithm(call: Call) -> None:
    _problem(call)
    result = call.on_host("result", 1, _HEURISTIC_RESULT)
    for name in ("workspaceSize", "state", "wavesCount"):
        result[name] = 0


def _matrices(call: Call, problem: Problem, name: str, use: Use) -> Operand:
    layout = problem.layouts[name]
    is_by_rows = layout["ORDER"] == cublasLtOrder.CUBLASLT_ORDER_ROW
    require(layout["LD"] >= layout["COLS" if is_by_rows else "ROWS"])
    steps = (layout["LD"], 1) if is_by_rows else (1, layout["LD"])
    shape = problem.batch_count, layout["ROWS"], layout["COLS"]
    return Operand(name, call[name], dtype_of(layout["TYPE"]), shape, (layout["STRIDED_BATCH_OFFSET"], *steps), use)


def _type_or_that_of_d(problem: Problem, attribute: str) -> Dtype:
    code = problem.product[attribute]
    return dtype_of(problem.layouts["D"]["TYPE"] if code == UNSET_TYPE else code)


def _bias(problem: Problem) -> Operand | None:
    """The epilogue reads a bias, or writes its gradient."""
    word = problem.epilogue[-1]
    if not word.startswith(("BIAS", "BGRAD")):
        return None
    product = problem.product
    shape = problem.batch_count, problem.n if word == "BGRADB" else problem.m
    dtype = _type_or_that_of_d(problem, "BIAS_DATA_TYPE")
    use = READ if word == "BIAS" else WRITE
    return Operand("the bias", product["BIAS_POINTER"], dtype, shape, (product["BIAS_BATCH_STRIDE"], 1), use)


def _auxiliary(problem: Problem) -> Operand | None:
    """An activation writes its input here, and its gradient reads that. ReLU keeps only a bit for each element."""
    activation = problem.epilogue[0]
    if "AUX" not in problem.epilogue and activation not in ("DRELU", "DGELU"):
        return None
    product = problem.product
    dtype = _type_or_that_of_d(problem, "EPILOGUE_AUX_DATA_TYPE")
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


@LIBRARY.serves("Matmul")
def matmul(call: Call) -> None:
    def run(alpha: Array, a: Array, b: Array, beta: Array, c: Array | None, d: Array, *extras: Array | None) -> None:
        """All the matrices are transposed here, so that the last axis runs down a column of D."""
        bias, auxiliary = extras
        a = applied(b"T", applied(transa, a))
        b = applied(b"T", applied(transb, b))
        if c is None:
            beta = one(0, beta.dtype)
        values = scaled_product(alpha, b, a, beta, applied(b"T", d if c is None else c))
        last_word = problem.epilogue[-1]
        if bias is not None and last_word == "BIAS":
            values += bias[:, np.newaxis]
        _activate(problem.epilogue[0], values, auxiliary)
        if bias is not None and last_word != "BIAS":
            summed = {"BGRAD": values, "BGRADA": a, "BGRADB": applied(b"T", b)}[last_word]
            bias[...] = summed.sum(axis=1, dtype=values.dtype)
        applied(b"T", d)[...] = values

    problem = _problem(call)
    transa = operation_of(problem.product["TRANSA"])
    transb = operation_of(problem.product["TRANSB"])
    call.owner = Handle(call.stream, {"PointerMode": problem.product["POINTER_MODE"]})
    beta = call.scalar("beta", dtype=problem.scale)
    reads_c = call.C if isinstance(beta, Operand) else beta[0]
    call.submit(
        run,
        call.scalar("alpha", dtype=problem.scale),
        _matrices(call, problem, "A", READ),
        _matrices(call, problem, "B", READ),
        beta,
        _matrices(call, problem, "C", READ) if reads_c else None,
        _matrices(call, problem, "D", WRITE),
        _bias(problem),
        _auxiliary(problem),
    )
