"""The older interface's matrices of blocks: their products, and conversions between sizes of block."""

from __future__ import annotations

import numpy as np

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusparse.descriptors import LIBRARY, Descriptor
from pumice.cuda.libraries.cusparse.formats import Entries, as_blocks, checked_indices, checked_offsets, expanded
from pumice.cuda.libraries.cusparse.matrices import entries_of, operation_in, part, shape_of, with_buffer, with_groups
from pumice.cuda.libraries.cusparse.older import counted, given_bsr, square_block
from pumice.cuda.libraries.cusparse.products import submit_product
from pumice.cuda.libraries.data_types import Array
from pumice.cuda.libraries.dense import stored_shape
from pumice.cuda.libraries.operands import READ, UPDATE, WRITE, BadArgumentError
from pumice.cuda.status import require

_CONVERSION = "(?P<source>csr|bsr|gebsr)2(?P<result>csr|bsr|gebsr)"


@LIBRARY.serves("[SDCZ]bsrmv")
def multiply_vector(call: Call) -> None:
    a = given_bsr(call, "A", (call.mb, call.nb), call.nnzb, square_block(call))
    operation = operation_in(call, "transA")
    rows, columns = stored_shape(operation, *shape_of(a))
    x = call.batch("x", (columns, 1), (1, 0))
    y = call.batch("y", (rows, 1), (1, 0), UPDATE)
    submit_product(call, (operation, b"N"), call.scalar("alpha"), a, x, call.scalar("beta"), y)


@LIBRARY.serves("[SDCZ]bsrmm")
def multiply_matrix(call: Call) -> None:
    a = given_bsr(call, "A", (call.mb, call.kb), call.nnzb, square_block(call))
    operations = operation_in(call, "transA"), operation_in(call, "transB")
    rows, inner = stored_shape(operations[0], *shape_of(a))
    b = call.matrices("B", *stored_shape(operations[1], inner, call.n))
    c = call.matrices("C", rows, call.n, UPDATE)
    submit_product(call, operations, call.scalar("alpha"), a, b, call.scalar("beta"), c)


def _block_of(call: Call, letter: str, format: str) -> tuple[int, int]:
    """A CSR matrix is one whose blocks are single elements."""
    if format == "csr":
        return 1, 1
    if format == "bsr":
        return square_block(call)
    ending = letter if f"rowBlockDim{letter}" in call.parameters else ""
    return call[f"rowBlockDim{ending}"], call[f"colBlockDim{ending}"]


def _source_and_result(call: Call) -> tuple[Descriptor, Descriptor]:
    """The result is padded with zeros to whole blocks."""
    shape = (call.m, call.n) if "m" in call.parameters else (call.mb, call.nb)
    source = counted(call, given_bsr(call, "A", shape, 0, _block_of(call, "A", call.parts["source"])))
    height, width = block = _block_of(call, "C", call.parts["result"])
    require(min(block) > 0)
    return source, given_bsr(call, "C", (-(-source["rows"] // height), -(-source["columns"] // width)), 0, block)


def _regroup(elements: Entries, result: Descriptor, offsets: Array) -> tuple[Array, Array]:
    """Fill in the result's offsets. Return its blocks' columns, and the block of each element."""
    blocks_in_row = max(1, result["block_columns"])
    numbers = elements.rows // result["block_height"] * blocks_in_row + elements.columns // result["block_width"]
    blocks, owners = np.unique(numbers, return_inverse=True)
    offsets[0] = np.searchsorted(blocks, blocks_in_row * np.arange(offsets.size)) + result["base"]
    return blocks % blocks_in_row, owners


@LIBRARY.serves(f"X{_CONVERSION}Nnz")
def count_blocks(call: Call) -> None:
    def run(patterns: list[Entries], offsets: Array, total: Array) -> None:
        columns, _ = _regroup(patterns[0], result, offsets)
        total[0] = len(columns)

    source, result = _source_and_result(call)
    total = call.scalar("nnzTotalDevHostPtr", WRITE)
    call.submit(*with_groups(run, entries_of(source), part(result, "major", WRITE), total))


@with_buffer(f"[SDCZ]{_CONVERSION}")
def convert(call: Call) -> None:
    def run(patterns: list[Entries], values: Array, offsets: Array, indices: Array, new_values: Array) -> None:
        rows, columns, places = patterns[0]
        block_columns, owners = _regroup(patterns[0], result, offsets)
        if len(block_columns) != indices.size:
            raise BadArgumentError(f"the result has {len(block_columns):,} blocks, unlike its offsets")
        indices[0] = block_columns + result["base"]
        new_values.fill(0)
        blocks = as_blocks(result, new_values[0])
        blocks[owners, rows % result["block_height"], columns % result["block_width"]] = values[0, places]

    source, result = _source_and_result(call)
    if call.parts["result"] == "csr":
        result.update(nnz=source["nnz"], blocks=source["nnz"])
    else:
        counted(call, result)
    parts = [part(result, name, WRITE) for name in ("major", "minor", "values")]
    call.submit(*with_groups(run, entries_of(source), part(source, "values", READ), *parts))


@with_buffer("[SDCZ]gebsr2gebsc")
def transpose(call: Call) -> None:
    """The blocks move, and each keeps the order of its elements."""

    def run(offsets: Array, columns: Array, new_offsets: Array, rows: Array, *values: Array) -> None:
        old_rows = expanded(checked_offsets(offsets, base, len(columns)))
        old_columns = checked_indices(columns[: len(old_rows)], base, call.nb)
        order = np.argsort(old_columns, kind="stable")
        new_offsets[:] = np.searchsorted(old_columns[order], np.arange(len(new_offsets))) + base
        rows[: len(order)] = old_rows[order] + base
        if values:
            old_blocks, new_blocks = (array.reshape(-1, size) for array in values)
            new_blocks[: len(order)] = old_blocks[order]

    require(min(call.mb, call.nb) >= 0 and min(call.rowBlockDim, call.colBlockDim) > 0)
    base = call.idxBase
    size = call.rowBlockDim * call.colBlockDim
    operands = [call.array("bsrSortedRowPtr", call.mb + 1), call.array("bsrSortedColInd", call.nnzb)]
    operands += [call.array("bscColPtr", call.nb + 1, WRITE), call.array("bscRowInd", call.nnzb, WRITE)]
    if call.copyValues:
        operands += [call.array("bsrSortedVal", size * call.nnzb), call.array("bscVal", size * call.nnzb, WRITE)]
    call.submit(run, *operands)
