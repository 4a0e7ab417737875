"""Incomplete LU and Cholesky factorisations without fill-in, and the zero pivots that they and the solvers report.

SciPy's incomplete factorisation drops elements by size and reorders them, so these two are written out. A matrix of
blocks is factored as the matrix of its blocks' elements. See Saad, "Iterative Methods for Sparse Linear Systems".
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusparse.descriptors import LIBRARY, Descriptor, info_of
from pumice.cuda.libraries.cusparse.formats import Entries
from pumice.cuda.libraries.cusparse.matrices import entries_of, part, with_buffer, with_groups
from pumice.cuda.libraries.cusparse.older import given_square
from pumice.cuda.libraries.data_types import Array
from pumice.cuda.libraries.headers.cusparse import cusparseStatus
from pumice.cuda.libraries.operands import UPDATE, WRITE, BadArgumentError
from pumice.cuda.libraries.table import LibraryError

_NO_PIVOT = -1
_Row = dict[int, Any]  # a row's values by their columns, which rise


def note_pivot(info: Descriptor, matrix: Descriptor, zero_rows: list[int]) -> None:
    """`info` keeps the first zero pivot, counted in blocks and from the matrix's index base."""
    if zero_rows:
        info["pivot"] = zero_rows[0] // (matrix["block_height"] or 1) + matrix["base"]
    else:
        info["pivot"] = _NO_PIVOT


@LIBRARY.serves("[SDCZ](?P<routine>[cb]sr(ilu|ic)02|bsrs[vm]2)_analysis")
def find_missing_diagonal(call: Call) -> None:
    def run(patterns: list[Entries]) -> None:
        rows, columns, _ = patterns[0]
        is_stored = np.full(a["rows"], needs_no_diagonal)
        is_stored[rows[rows == columns]] = True
        note_pivot(info, a, np.flatnonzero(~is_stored).tolist())

    a = given_square(call)
    info = info_of(call)
    needs_no_diagonal = call.parts["routine"].startswith("bsrs") and bool(a["DiagType"])
    call.submit(*with_groups(run, entries_of(a)))


@LIBRARY.serves("X(?P<routine>[cb]sr(ilu|ic)02|bsrs[vm]2)_zeroPivot")
def get_pivot(call: Call) -> None:
    info = info_of(call)
    call.wait_for(lambda position: position.fill(info.get("pivot", _NO_PIVOT)), call.scalar("position", WRITE))
    if info.get("pivot", _NO_PIVOT) != _NO_PIVOT:
        raise LibraryError(cusparseStatus.CUSPARSE_STATUS_ZERO_PIVOT)


@LIBRARY.serves("[SDCZ](?P<routine>[cb]srilu02)_numericBoost")
def set_boost(call: Call) -> None:
    info_of(call)["boost"] = (call.scalar("tol"), call.scalar("boost_val")) if call.enable_boost else ()


def _factor_lu(rows: list[_Row], boost: tuple[Array, ...]) -> list[int]:
    """Return the rows whose pivots are zero. `boost` is empty, or a tolerance and what replaces a pivot within it."""
    pivots: list[Any] = []
    uppers: list[list[tuple[int, Any]]] = []
    zero_rows = []
    for index, row in enumerate(rows):
        for earlier in row:
            if earlier >= index:
                break
            factor = row[earlier] = row[earlier] / pivots[earlier]
            for column, value in uppers[earlier]:
                if column in row:
                    row[column] -= factor * value
        if boost and index in row and abs(row[index]) <= boost[0][0]:
            row[index] = boost[1].item()
        if not row.get(index):
            zero_rows.append(index)
        pivots.append(row.get(index) or math.nan)
        uppers.append([(column, value) for column, value in row.items() if column > index])
    return zero_rows


def _factor_cholesky(rows: list[_Row]) -> list[int]:
    """Return the rows whose pivots are not positive. Only the lower triangle is read and written."""
    pivots: list[float] = []
    lowers: list[list[tuple[int, Any]]] = []  # conjugated
    zero_rows = []
    for index, row in enumerate(rows):
        lower = []
        for earlier in row:
            if earlier >= index:
                break
            known = sum(row[column] * value for column, value in lowers[earlier] if column in row)
            row[earlier] = (row[earlier] - known) / pivots[earlier]
            lower.append((earlier, row[earlier].conjugate()))
        square = row.get(index, 0).real - sum(abs(value) * abs(value) for _, value in lower)
        if not square > 0:
            zero_rows.append(index)
        pivots.append(math.sqrt(square) if square > 0 else math.nan)
        if index in row:
            row[index] = pivots[index]
        lowers.append(lower)
    return zero_rows


@with_buffer("[SDCZ](?P<routine>[cb]sr(?P<method>ilu|ic)02)")
def factor(call: Call) -> None:
    def run(patterns: list[Entries], values: Array, *boost: Array) -> None:
        row_numbers, columns, _ = patterns[0]
        order = np.lexsort((columns, row_numbers))
        rows: list[_Row] = [{} for _ in range(a["rows"])]
        for row, column, value in zip(
            *(each[order].tolist() for each in (row_numbers, columns, values[0])), strict=True
        ):
            rows[row][column] = value
        if sum(map(len, rows)) < len(order):
            raise BadArgumentError("the sparse matrix has two elements at one place")
        note_pivot(info, a, _factor_lu(rows, boost) if call.parts["method"] == "ilu" else _factor_cholesky(rows))
        values[0, order] = [value for row in rows for value in row.values()]

    a = given_square(call)
    info = info_of(call)
    call.submit(*with_groups(run, entries_of(a), part(a, "values", UPDATE), *info.get("boost", ())))
