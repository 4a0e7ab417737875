"""Sparse vectors."""

from __future__ import annotations

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusparse.descriptors import LIBRARY, Descriptor, descriptor
from pumice.cuda.libraries.cusparse.formats import checked_indices
from pumice.cuda.libraries.cusparse.matrices import dense, operation_in, part, with_buffer
from pumice.cuda.libraries.data_types import Array, arithmetic_type, dtype_of
from pumice.cuda.libraries.dense import applied, stored_shape
from pumice.cuda.libraries.operands import READ, UPDATE, WRITE, Job, Operand
from pumice.cuda.status import require
from pumice.cuda.work import NodeType, Work, stream_of


def _vectors(call: Call) -> tuple[Descriptor, Descriptor]:
    """Return copies of the sparse X and the dense Y, since the program may change its own before the work runs."""
    x = descriptor(call, "vecX", "SpVec")
    y = descriptor(call, "vecY", "DnVec")
    require(x["size"] <= y["size"] and x["value_type"] == y["value_type"])
    return Descriptor(x), Descriptor(y)


def _places(x: Descriptor, indices: Array) -> tuple[int, Array, int]:
    """Return the subscript of the opened Y that selects X's places."""
    return 0, checked_indices(indices[0], x["base"], x["size"]), 0


@LIBRARY.serves("(?P<way>Gather|Scatter)")
def move(call: Call) -> None:
    def run(indices: Array, values: Array, whole: Array) -> None:
        if is_gather:
            values[0] = whole[_places(x, indices)]
        else:
            whole[_places(x, indices)] = values[0]

    x, y = _vectors(call)
    is_gather = call.parts["way"] == "Gather"
    operands = part(x, "values", WRITE if is_gather else READ), dense(y, READ if is_gather else UPDATE)
    call.submit(run, part(x, "major", READ), *operands)


@with_buffer("SpVV")
def dot(call: Call) -> None:
    def run(indices: Array, values: Array, whole: Array, result: Array) -> None:
        chosen = whole[_places(x, indices)].astype(result.dtype)
        result[0] = applied(operation_in(call, "opX"), values).ravel().astype(result.dtype) @ chosen

    x, y = _vectors(call)
    result = call.scalar("result", WRITE, dtype_of(call.computeType))
    job = Job(call.function, run, [part(x, "major", READ), part(x, "values", READ), dense(y, READ), result])
    stream = stream_of(call.owner.stream)
    if stream.capture:  # unlike cuBLAS, cuSPARSE lets a graph store a result on the host
        stream.submit(Work(NodeType.KERNEL, job))
    else:
        call.submit_job(job)


def _coefficients(call: Call, x: Descriptor, *names: str) -> list[Operand | Array]:
    return [call.scalar(name, dtype=arithmetic_type(dtype_of(x["value_type"]))) for name in names]


@LIBRARY.serves("Axpby")
def axpby(call: Call) -> None:
    def run(alpha: Array, beta: Array, indices: Array, values: Array, whole: Array) -> None:
        result = beta * whole
        result[_places(x, indices)] += alpha * values[0]
        whole[...] = result

    x, y = _vectors(call)
    operands = part(x, "major", READ), part(x, "values", READ), dense(y, UPDATE)
    call.submit(run, *_coefficients(call, x, "alpha", "beta"), *operands)


@LIBRARY.serves("Rot")
def rotate(call: Call) -> None:
    def run(cosine: Array, sine: Array, indices: Array, values: Array, whole: Array) -> None:
        places = _places(x, indices)
        chosen = whole[places]
        whole[places] = cosine * chosen - sine * values[0]
        values[0] = cosine * values[0] + sine * chosen

    x, y = _vectors(call)
    operands = part(x, "major", READ), part(x, "values", UPDATE), dense(y, UPDATE)
    call.submit(run, *_coefficients(call, x, "c_coeff", "s_coeff"), *operands)


@with_buffer("[SDCZ]gemvi")
def multiply_by_dense_matrix(call: Call) -> None:
    def run(alpha: Array, a: Array, values: Array, indices: Array, beta: Array, y: Array) -> None:
        product = alpha * (applied(operation, a)[:, checked_indices(indices, call.idxBase, columns)] @ values)
        y[:] = product + beta * y if beta[0] else product

    operation = operation_in(call, "transA")
    rows, columns = stored_shape(operation, call.m, call.n)
    factors = call.matrix("A", call.m, call.n), call.array("xVal", call.nnz), call.array("xInd", call.nnz)
    call.submit(run, call.scalar("alpha"), *factors, call.scalar("beta"), call.array("y", rows, UPDATE))
