"""Triangular systems. Only the triangle that a matrix's fill mode names is read."""

from __future__ import annotations

import numpy as np
import scipy.linalg
import scipy.sparse
from scipy.sparse.linalg import spsolve_triangular

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusparse.descriptors import LIBRARY, Descriptor, descriptor, info_of
from pumice.cuda.libraries.cusparse.incomplete import note_pivot
from pumice.cuda.libraries.cusparse.matrices import (
    Sparse,
    applied_to_sparse,
    computed_scalar,
    operation_in,
    sparse,
    widened,
    with_buffer,
    with_groups,
)
from pumice.cuda.libraries.cusparse.older import given_square
from pumice.cuda.libraries.cusparse.products import sides_of
from pumice.cuda.libraries.data_types import Array, dtype_of
from pumice.cuda.libraries.dense import applied, stored_shape
from pumice.cuda.libraries.headers.cusparse import cusparseFillMode, cusparseSpSVUpdate
from pumice.cuda.libraries.operands import WRITE, Operand
from pumice.cuda.status import require


def _solution(a: Descriptor, operation: bytes, matrix: Sparse, sides: Array) -> Array:
    if not sides.size:
        return sides
    is_lower = a["FillMode"] == cusparseFillMode.CUSPARSE_FILL_MODE_LOWER
    triangle = applied_to_sparse(operation, (scipy.sparse.tril if is_lower else scipy.sparse.triu)(matrix))
    options = {"lower": is_lower == (operation == b"N"), "unit_diagonal": bool(a["DiagType"])}
    try:
        return np.asarray(spsolve_triangular(triangle.tocsc(), sides, overwrite_A=True, **options))
    except np.linalg.LinAlgError:  # a GPU divides by the zero on the diagonal
        return np.full_like(sides, np.nan)


def _solver(call: Call) -> Descriptor:
    kind = call.parts["kind"]
    return descriptor(call, f"{kind.lower()}Descr", kind)


def _system(call: Call) -> tuple[Descriptor, Operand, Operand]:
    a, b, c = sides_of(call)
    require(a["rows"] == a["columns"] and c.shape[0] == 1)
    return Descriptor(a), b, c


@LIBRARY.serves("(?P<kind>SpSV|SpSM)_analysis")
def analyse(call: Call) -> None:
    """Nothing is worked out ahead. `updates` holds what `updateMatrix` has given, once that work has run."""
    a, _, _ = _system(call)
    _solver(call).update(matrix=a, updates={})


@LIBRARY.serves("(?P<kind>SpSV|SpSM)_updateMatrix")
def update(call: Call) -> None:
    def replace_all(matrix: Sparse) -> None:
        updates.clear()
        updates["matrix"] = matrix.copy()

    solver = _solver(call)
    require(solver["matrix"])
    a = solver["matrix"]
    updates = solver["updates"]
    if call.updatePart == cusparseSpSVUpdate.CUSPARSE_SPSV_UPDATE_GENERAL:
        call.submit(*with_groups(replace_all, sparse(Descriptor(a, values=call.newValues))))
    else:
        diagonal = call.array("newValues", a["rows"], dtype=dtype_of(a["value_type"]))
        call.submit(lambda values: updates.update(diagonal=widened(values).copy()), diagonal)


@with_buffer("(?P<kind>SpSV|SpSM)_solve", "SpSV|SpSM")
def solve(call: Call) -> None:
    def run(alpha: Array, matrix: Sparse, sides: Array, results: Array) -> None:
        matrix = updates.get("matrix", matrix)
        if "diagonal" in updates:
            others = scipy.sparse.tril(matrix, -1) + scipy.sparse.triu(matrix, 1)
            matrix = others + scipy.sparse.diags_array(updates["diagonal"])
        scaled = alpha * applied(operation_in(call, "opB"), sides[0])
        results[0] = _solution(a, operation_in(call, "opA"), matrix, scaled)

    a, b, c = _system(call)
    updates = _solver(call)["updates"] or {}
    call.submit(*with_groups(run, computed_scalar(call, "alpha", a), sparse(a), b, c))


@with_buffer("[SDCZ](?P<routine>bsrs[vm]2)_solve", "[SDCZ]bsrs[vm]2")
def solve_blocks(call: Call) -> None:
    def run(alpha: Array, matrix: Sparse, sides: Array, results: Array) -> None:
        if not a["DiagType"]:
            note_pivot(info, a, np.flatnonzero(matrix.diagonal() == 0).tolist())
        scaled = alpha * applied(on_sides, sides)
        results[...] = applied(on_sides, _solution(a, operation_in(call, "transA"), matrix, scaled))

    a = given_square(call)
    info = info_of(call)
    on_sides = operation_in(call, "transXY")
    if "f" in call.parameters:
        operands = call.array("f", a["rows"]), call.array("x", a["rows"], WRITE)
    else:
        shape = stored_shape(on_sides, a["rows"], call.n)
        operands = call.matrix("B", *shape), call.matrix("X", *shape, WRITE)
    call.submit(*with_groups(run, call.scalar("alpha"), sparse(a), *operands))
