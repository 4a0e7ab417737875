"""cuSPARSE's formats of blocks and slices."""

import numpy as np
import pytest
import scipy.sparse
from calling import C, Host, N, OnDevice, T, close, code, each_type, ld, op, padded, random
from check_cusparse import BUFFER, BY_COLUMNS, BY_ROWS, INDEX_32, INVALID_VALUE, Dense, handle, holes, library, older

ROW_MAJOR, COLUMN_MAJOR = range(2)
each_direction = pytest.mark.parametrize(("direction", "base"), [(ROW_MAJOR, 0), (COLUMN_MAJOR, 1)])


def blocky(letter, rows, columns, block):
    mask = np.arange(rows * columns).reshape(rows, columns) % 3 != 1
    return random(letter, rows * block[0], columns * block[1]) * np.kron(mask, np.ones(block, bool))


def bsr(values, block, direction=ROW_MAJOR, base=0):
    """Returns the values, the offsets and the indices."""
    matrix = scipy.sparse.bsr_array(values, blocksize=block).sorted_indices()
    blocks = matrix.data.swapaxes(1, 2) if direction == COLUMN_MAJOR else matrix.data
    return blocks.flatten(), matrix.indptr + np.int32(base), matrix.indices + np.int32(base)


def generic_bsr(values, block, direction=ROW_MAJOR, base=0):
    data, offsets, indices = parts = list(map(OnDevice, bsr(values, block, direction, base)))
    sizes = *np.array(values.shape) // block, len(indices.array), *block
    order = BY_ROWS if direction == ROW_MAJOR else BY_COLUMNS
    types = INDEX_32, INDEX_32, base, code(values.dtype), order
    return library.create("CreateBsr", *sizes, offsets, indices, data, *types), parts


def check_products(matrix, a):
    b, c = (random("D", length, 3).astype(a.dtype) for length in a.shape)
    right, result, one = Dense(b), Dense(np.zeros((a.shape[1], 3), a.dtype)), Host(1, a.dtype)
    library.SpMM(handle, C, N, one, matrix, right.id, one, result.id, code(a.dtype), 0, None)
    close(result.fetch(), a.conj().T @ b)
    x, y = Dense(c[:, 0]), Dense(b[:, 0])
    library.SpMV(handle, N, one, matrix, x.id, one, y.id, code(a.dtype), 0, None)
    close(y.fetch(), a @ c[:, 0] + b[:, 0])


@each_type
@each_direction
@pytest.mark.parametrize("rows", [0, 3])
def test_generic_bsr(letter, direction, base, rows):
    a = blocky(letter, rows, 4, (2, 3))
    matrix, (values, *_) = kept = generic_bsr(a, (2, 3), direction, base)
    check_products(matrix, a)
    left, right, two = Dense(random(letter, 2 * rows, 5)), Dense(random(letter, 5, 12)), Host(2, a.dtype)
    library.SDDMM(handle, N, N, two, left.id, right.id, two, matrix, code(a.dtype), 0, None)
    close(values.fetch(), bsr(2 * (left.array @ right.array + a) * (a != 0), (2, 3), direction)[0])
    assert kept


def test_a_batch_of_bsr_matrices():
    a = blocky("D", 2, 2, (2, 2))
    matrix, (values, *_) = kept = generic_bsr(a, (2, 2))
    both = OnDevice(np.concatenate([values.array, [0], 3 * values.array]))
    library.SpMatSetValues(matrix, both)
    library.BsrSetStridedBatch(matrix, 2, 0, 0, len(values.array) + 1)
    right, results = Dense(np.eye(4)), OnDevice(np.zeros((2, 4, 4)))
    result = library.create("CreateDnMat", 4, 4, 4, results, code(a.dtype), BY_ROWS)
    library.DnMatSetStridedBatch(result, 2, 16)
    library.SpMM(handle, N, N, Host(1.0), matrix, right.id, Host(0.0), result, code(a.dtype), 0, None)
    close(results.fetch(), [a, 3 * a])
    assert kept


def test_blocked_ell():
    a = random("S", 4, 6) * np.kron([[0, 1, 0], [1, 0, 1]], np.ones((2, 2), int)).astype(bool)
    source, columns, values = Dense(a), OnDevice(np.int32([1, -1, 0, 2])), OnDevice(np.ones((4, 4), a.dtype))
    matrix = library.create("CreateBlockedEll", 4, 6, 2, 4, columns, values, INDEX_32, 0, code(a.dtype))
    library.DenseToSparse_analysis(handle, source.id, matrix, 0, None)
    library.DenseToSparse_convert(handle, source.id, matrix, 0, None)
    close(values.fetch(), np.block([[a[:2, 2:4], np.zeros((2, 2))], [a[2:, :2], a[2:, 4:]]]))
    check_products(matrix, a)
    assert library.status("CreateBlockedEll", 0, 4, 6, 0, 4, columns, values, INDEX_32, 0, 0) == INVALID_VALUE


def test_sliced_ell():
    a = np.array([[1.0, 0, 2], [0, 3, 0], [4, 0, 5]])
    offsets, columns = OnDevice(np.int32([0, 4, 8])), OnDevice(np.int32([0, 1, 2, -1, 0, -1, 2, -1]))
    values = OnDevice(np.array([1.0, 3, 2, 9, 4, 9, 5, 9]))
    matrix = library.create("CreateSlicedEll", 3, 3, 5, 8, 2, offsets, columns, values, INDEX_32, INDEX_32, 0, 1)
    check_products(matrix, a)
    x, y = Dense(np.ones(3)), Dense(np.zeros(3))
    library.SpSV_solve(handle, N, Host(1.0), matrix, x.id, y.id, 1, 0, library.create("SpSV_createDescr"))
    close(np.tril(a) @ y.fetch(), np.ones(3))


@each_type
@each_direction
def test_older_products(letter, direction, base):
    a, b, c = blocky(letter, 2, 3, (2, 2)), padded(random(letter, 3, 6)), padded(random(letter, 4, 3))
    parts = bsr(a, (2, 2), direction, base)
    matrix, expected, y = (older(base), *parts, 2), 2 * a @ b.T + 3 * c, c[:, 0].copy()
    library[f"{letter}bsrmv"](handle, direction, N, 2, 3, len(parts[2]), 2, *matrix, b[0].copy(), 3, y)
    library[f"{letter}bsrmm"](handle, direction, N, T, 2, 3, 3, len(parts[2]), 2, *matrix, b, ld(b), 3, c, ld(c))
    close(c, expected)
    close(y, expected[:, 0])


@each_type
@each_direction
@pytest.mark.parametrize("operation", [N, C])
def test_older_triangles(letter, direction, base, operation):
    a, b = blocky(letter, 3, 3, (2, 2)), padded(random(letter, 4, 6))
    a += 4 * np.eye(6, dtype=a.dtype)
    parts = bsr(a, (2, 2), direction, base)
    matrix, x, many, pivot = (older(base), *parts, 2), np.zeros(6, a.dtype), padded(0 * b), Host(7, np.int32)
    info = library.create("CreateBsrsv2Info")
    library[f"{letter}bsrsv2_analysis"](handle, direction, operation, 3, len(parts[2]), *matrix, info, 0, BUFFER)
    sizes = handle, direction, operation, 3, len(parts[2])
    library[f"{letter}bsrsv2_solve"](*sizes, 2, *matrix, info, b[0].copy(), x, 0, BUFFER)
    library.Xbsrsv2_zeroPivot(handle, info, pivot)
    assert pivot.value == -1
    close(op(operation, np.tril(a)) @ x, 2 * b[0])
    sizes, info = (handle, direction, operation, T, 3, 4, len(parts[2])), library.create("CreateBsrsm2Info")
    library[f"{letter}bsrsm2_solve"](*sizes, 2, *matrix, info, b, ld(b), many, ld(many), 0, BUFFER)
    close(op(operation, np.tril(a)) @ many.T, 2 * b.T)


@each_type
@each_direction
@pytest.mark.parametrize("rows", [0, 5])
def test_conversions(letter, direction, base, rows):
    def blank(parts):
        return [np.zeros_like(part) for part in parts]

    def same(parts, expected):
        assert [part.tolist() for part in parts] == [part.tolist() for part in expected]

    a, general, count = holes(letter, rows, 5), older(base), Host(0, np.int32)
    whole = np.pad(a, ((0, -rows % 6), (0, 1)))
    csr = general, *bsr(a, (1, 1), base=base)
    square, oblong = (bsr(whole, block, direction, base) for block in [(2, 2), (3, 2)])
    start, mb = (handle, direction), len(whole) // 2

    result = blank(square)
    library.Xcsr2bsrNnz(*start, rows, 5, general, *csr[2:], 2, general, result[1], count)
    assert count.value == len(square[2])
    library[f"{letter}csr2bsr"](*start, rows, 5, *csr, 2, general, *result)
    same(result, square)

    result = blank(oblong)
    library.Xcsr2gebsrNnz(*start, rows, 5, general, *csr[2:], general, result[1], 3, 2, count, BUFFER)
    library[f"{letter}csr2gebsr"](*start, rows, 5, *csr, general, *result, 3, 2, BUFFER)
    same(result, oblong)

    source = *start, len(whole) // 3, 3, len(oblong[2]), general
    single = [np.zeros(len(oblong[0]), a.dtype), np.zeros(len(whole) + 1, np.int32), np.zeros(len(oblong[0]), np.int32)]
    library.Xgebsr2gebsrNnz(*source, *oblong[1:], 3, 2, general, single[1], 1, 1, count, BUFFER)
    library[f"{letter}gebsr2gebsr"](*source, *oblong, 3, 2, general, *single, 1, 1, BUFFER)
    close(scipy.sparse.csr_array((single[0], single[2] - base, single[1] - base), whole.shape).toarray(), whole)
    result = blank(single)
    library[f"{letter}gebsr2csr"](*source[:4], general, *oblong, 3, 2, general, *result)
    same(result, single)

    result = [np.zeros(len(square[0]), a.dtype), np.zeros(len(whole) + 1, np.int32), np.zeros(len(square[0]), np.int32)]
    library[f"{letter}bsr2csr"](*start, mb, 3, general, *square, 2, general, *result)
    close(scipy.sparse.csr_array((result[0], result[2] - base, result[1] - base), whole.shape).toarray(), whole)

    transposed = bsr(whole.T, (2, 2), 1 - direction, base)
    values, offsets, indices = result = blank(transposed)
    library[f"{letter}gebsr2gebsc"](
        handle, mb, 3, len(indices), *square, 2, 2, values, indices, offsets, 1, base, BUFFER
    )
    same(result, transposed)
