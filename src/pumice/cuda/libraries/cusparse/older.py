"""The older interface gives a matrix as arguments. These functions make descriptors of them."""

from __future__ import annotations

import re

from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cusparse.descriptors import Descriptor, descriptor, index_base, with_blocks
from pumice.cuda.libraries.cusparse.matrices import older_csr, part
from pumice.cuda.libraries.data_types import FLOAT32, code_of
from pumice.cuda.libraries.headers.cusparse import cusparseDirection, cusparseOrder
from pumice.cuda.libraries.operands import READ
from pumice.cuda.status import require


def given_csr(call: Call, letter: str, shape: tuple[int, int], nnz: int) -> Descriptor:
    """The header spells the three arrays in several ways, and some functions have only the first two."""
    ending = "(A|A_valM)?" if letter == "A" else letter
    names = [
        name
        for array in ("RowPtr", "ColInd", "Val")
        for name in call.parameters
        if re.fullmatch(f"[bc]sr(Sorted)?{array}{ending}", name)
    ]
    value_type = code_of(call.dtype(names[-1]) if "Val" in names[-1] else FLOAT32)
    matrix = older_csr(call, shape, nnz, index_base(call, f"descr{letter}"), value_type, *names)
    properties = descriptor(call, f"descr{letter}", "MatDescr")
    matrix.update(FillMode=properties["FillMode"], DiagType=properties["DiagType"])
    return matrix


def given_bsr(call: Call, letter: str, shape: tuple[int, int], blocks: int, block: tuple[int, int]) -> Descriptor:
    """`shape` is counted in blocks."""
    is_by_rows = call.get("dirA", cusparseDirection.CUSPARSE_DIRECTION_ROW) == cusparseDirection.CUSPARSE_DIRECTION_ROW
    matrix = given_csr(call, letter, shape, blocks)
    matrix.update(kind="Bsr", blocks=blocks)
    matrix["block_rows"], matrix["block_columns"] = shape
    matrix["block_height"], matrix["block_width"] = block
    matrix["order"] = cusparseOrder.CUSPARSE_ORDER_ROW if is_by_rows else cusparseOrder.CUSPARSE_ORDER_COL
    return with_blocks(matrix)


def square_block(call: Call) -> tuple[int, int]:
    size = call.get("blockDim", call.get("blockSize"))
    return size, size


def given_square(call: Call) -> Descriptor:
    """Return the matrix of a factorisation or a triangular system, which may be made of blocks."""
    if "mb" in call.parameters:
        return given_bsr(call, "A", (call.mb, call.mb), call.nnzb, square_block(call))
    return given_csr(call, "A", (call.m, call.m), call.nnz)


def counted(call: Call, matrix: Descriptor) -> Descriptor:
    """Wait for the stream, to learn the size of a matrix that only its offsets on the device tell."""
    counts: list[int] = []
    call.wait_for(lambda offsets: counts.append(int(offsets[0, -1]) - matrix["base"]), part(matrix, "major", READ))
    require(counts[0] >= 0)
    matrix.update(nnz=counts[0], blocks=counts[0])
    return with_blocks(matrix) if matrix["kind"] == "Bsr" else matrix
