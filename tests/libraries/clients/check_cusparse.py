import ctypes
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
from calling import RUNTIME, C, Host, Library, N, OnDevice, T, close, code, each_type, ld, op, padded, random

library = Library("cusparse")
handle = library.create("Create")
INVALID_VALUE, EXECUTION_FAILED, INDEX_32, INDEX_64, BY_COLUMNS, BY_ROWS = 3, 6, 2, 3, 1, 2
BUFFER = np.zeros(1)
each_format = pytest.mark.parametrize("kind", ["csr", "csc", "coo"])


def holes(letter, rows, columns):
    return random(letter, rows, columns) * (random("S", rows, columns) > 0)


def older(base=0):
    properties = library.create("CreateMatDescr")
    library.SetMatIndexBase(properties, base)
    return properties


class Sparse:
    def __init__(self, values, kind="csr", base=0):
        matrix = scipy.sparse.coo_array(values).asformat(kind)
        self.kind, self.base, self.shape = kind, base, values.shape
        indices = matrix.coords if kind == "coo" else (matrix.indptr, matrix.indices)
        self.parts = [*(OnDevice(part.astype(np.int64) + base) for part in indices), OnDevice(matrix.data.copy())]
        types = [INDEX_64] if kind == "coo" else [INDEX_64] * 2
        self.id = library.create(
            f"Create{kind.title()}", *self.shape, matrix.nnz, *self.parts, *types, base, code(values.dtype)
        )

    def make_room(self):
        nnz = Host(0)
        library.SpMatGetSize(self.id, 0, 0, nnz)
        for index in range(self.kind != "coo", 3):
            self.parts[index] = OnDevice(np.zeros(nnz.value, self.parts[index].array.dtype))
        library[f"{self.kind.title()}SetPointers"](self.id, *self.parts)
        return nnz.value

    def fetch(self):
        major, minor, values = (part.fetch() for part in self.parts)
        indices = (
            ((major - self.base, minor - self.base),) if self.kind == "coo" else (minor - self.base, major - self.base)
        )
        return getattr(scipy.sparse, f"{self.kind}_array")((values, *indices), self.shape).toarray()


class Dense(OnDevice):
    def __init__(self, values, order=BY_COLUMNS):
        if values.ndim == 1:
            super().__init__(values.copy())
            self.id = library.create("CreateDnVec", len(values), self, code(values.dtype))
        else:
            super().__init__(padded(values) if order == BY_COLUMNS else padded(values.T).T)
            self.id = library.create(
                "CreateDnMat", *values.shape, values.shape[order - 1] + 2, self, code(values.dtype), order
            )


@each_type
@each_format
@pytest.mark.parametrize(("operation", "base", "rows"), [(N, 0, 4), (C, 1, 4), (T, 0, 0)])
def test_products_with_dense_arrays(letter, kind, operation, base, rows):
    a, b, c = holes(letter, rows, 5), random(letter, 5, 3), random(letter, rows, 3)
    alpha, beta, matrix = Host(2, a.dtype), Host(3, a.dtype), Sparse(op(operation, a), kind, base)
    x, y, right, result = Dense(b[:, 0]), Dense(c[:, 0]), Dense(b.T, BY_ROWS), Dense(c)
    library.SpMV(handle, operation, alpha, matrix.id, x.id, beta, y.id, code(a.dtype), 0, None)
    library.SpMM(handle, operation, T, alpha, matrix.id, right.id, beta, result.id, code(a.dtype), 0, None)
    close(result.fetch(), 2 * a @ b + 3 * c)
    close(y.fetch(), result.array[:, 0])


@each_format
def test_dense_forms(kind):
    a = holes("Z", 4, 5)
    source, matrix, back = Dense(a), Sparse(0 * a, kind, base=1), Dense(a + 1, BY_ROWS)
    library.DenseToSparse_analysis(handle, source.id, matrix.id, 0, None)
    assert matrix.make_room() == np.count_nonzero(a)
    library.DenseToSparse_convert(handle, source.id, matrix.id, 0, None)
    close(matrix.fetch(), a)
    library.SparseToDense(handle, matrix.id, back.id, 0, None)
    close(back.fetch(), a)


def test_sparse_results_keep_their_zeros():
    a, b, two = np.array([[1.0, 1], [0, 2]]), np.array([[1.0, 3], [-1, 0]]), Host(2.0)
    left, right, product, total = map(Sparse, [a, b, 0 * a, 0 * a])
    arguments = handle, N, N, two, left.id, right.id, Host(0.0), product.id, 1, 0, library.create("SpGEMM_createDescr")
    library.SpGEMM_compute(*arguments, 0, BUFFER)
    assert product.make_room() == 3
    library.SpGEMM_copy(*arguments)
    close(product.fetch(), 2 * a @ b)
    arguments = (
        handle,
        N,
        N,
        two,
        left.id,
        Host(-2.0),
        right.id,
        total.id,
        1,
        0,
        library.create("SpGEAM_createDescr"),
        BUFFER,
    )
    library.SpGEAM_nnz(*arguments)
    assert total.make_room() == 4
    library.SpGEAM(*arguments)
    close(total.fetch(), 2 * a - 2 * b)
    x, y = Dense(a), Dense(b)
    library.SDDMM(handle, N, T, two, x.id, y.id, two, left.id, 1, 0, None)
    close(left.fetch(), 2 * (a @ b.T + a) * (a != 0))


@each_type
@pytest.mark.parametrize("operation", [N, C])
def test_triangles(letter, operation):
    a, b = holes(letter, 4, 4), random(letter, 4, 2)
    a += 2 * np.eye(4, dtype=a.dtype)
    matrix, sides, x = Sparse(a), Dense(b), Dense(b, BY_ROWS)
    library.SpMatSetAttribute(matrix.id, 0, Host(1, np.int32), 4)
    library.SpSM_solve(
        handle,
        operation,
        N,
        Host(2, a.dtype),
        matrix.id,
        sides.id,
        x.id,
        code(a.dtype),
        0,
        library.create("SpSM_createDescr"),
    )
    close(op(operation, np.triu(a)) @ x.fetch(), 2 * b)


def test_the_older_interface():
    rows, columns, order, offsets = (
        np.int32([2, 0, 2, 0]),
        np.int32([1, 2, 0, 1]),
        np.zeros(4, np.int32),
        np.zeros(4, np.int32),
    )
    library.CreateIdentityPermutation(handle, 4, order)
    library.XcoosortByRow(handle, 3, 3, 4, rows, columns, order, BUFFER)
    library.Xcoo2csr(handle, rows, 4, 3, offsets, 0)
    assert [columns.tolist(), order.tolist(), offsets.tolist()] == [[1, 2, 0, 1], [3, 1, 2, 0], [0, 2, 2, 4]]
    general, unsorted, values = library.create("CreateMatDescr"), np.int32([2, 1, 0, 1]), np.arange(1.0, 5)
    library.Xcsrsort(handle, 3, 3, 4, general, offsets, unsorted, order, BUFFER)
    assert [unsorted.tolist(), order.tolist()] == [[1, 2, 0, 1], [1, 3, 2, 0]]
    library.Xcsr2coo(handle, offsets, 4, 3, order, 0)
    assert order.tolist() == [0, 0, 2, 2]
    transposed = np.zeros(4), np.zeros(4, np.int32), np.zeros(4, np.int32)
    library.Csr2cscEx2(handle, 3, 3, 4, values, offsets, columns, *transposed, 1, 1, 0, 1, BUFFER)
    assert [part.tolist() for part in transposed] == [[3, 1, 4, 2], [0, 1, 3, 4], [2, 0, 2, 0]]
    total_offsets, nnz = np.zeros(4, np.int32), Host(0, np.int32)
    library.Xcsrgeam2Nnz(
        handle, 3, 3, general, 4, offsets, columns, general, 4, *transposed[1:], general, total_offsets, nnz, BUFFER
    )
    assert nnz.value == 6
    total = np.zeros(6), total_offsets, np.zeros(6, np.int32)
    library.Dcsrgeam2(
        handle, 3, 3, 1, general, 4, values, offsets, columns, 10, general, 4, *transposed, general, *total, BUFFER
    )
    assert total[0].tolist() == [1, 32, 10, 40, 23, 4]


def test_sparse_vectors():
    indices, values, y, result = OnDevice(np.int32([3, 1])), OnDevice(np.zeros(2)), Dense(np.arange(1.0, 5)), Host(0.0)
    x = library.create("CreateSpVec", 4, 2, indices, values, INDEX_32, 1, 1)
    library.Gather(handle, y.id, x)
    library.Axpby(handle, Host(10.0), x, Host(2.0), y.id)
    assert y.fetch().tolist() == [12, 4, 36, 8]
    library.Scatter(handle, x, y.id)
    library.SpVV(handle, N, x, y.id, result, 1, None)
    assert result.value == 10
    library.Rot(handle, Host(2.0), Host(-1.0), x, y.id)
    assert (values.fetch().tolist(), y.fetch().tolist()) == ([3, 1], [3, 4, 9, 8])


@each_type
@pytest.mark.parametrize("operation", [N, T])
def test_a_dense_matrix_times_a_sparse_vector(letter, operation):
    a, x, y = padded(random(letter, 4, 4)), random(letter, 2), random(letter, 4)
    expected = 2 * op(operation, a)[:, [3, 1]] @ x + 3 * y
    library[f"{letter}gemvi"](handle, operation, 4, 4, 2, a, ld(a), 2, x, np.int32([4, 2]), 3, y, 1, BUFFER)
    close(y, expected)


@each_type
@pytest.mark.parametrize(("rows", "base"), [(4, 0), (5, 1), (0, 0)])
def test_counting_and_dropping_elements(letter, rows, base):
    a, counts, total = padded(holes(letter, rows, 6)), np.zeros(6, np.int32), Host(0, np.int32)
    library[f"{letter}nnz"](handle, 1, rows, 6, older(), a, ld(a), counts, total)
    assert (counts.tolist(), total.value) == ((a != 0).sum(axis=0).tolist(), np.count_nonzero(a))
    matrix, kept = scipy.sparse.csr_array(a), scipy.sparse.csr_array(a * (abs(a) > 0.5))
    values, indices, offsets = matrix.data.copy(), matrix.indices + base, matrix.indptr + base
    library[f"{letter}nnz_compress"](handle, rows, older(base), values, offsets, counts, total, 0.5)
    assert total.value == kept.nnz
    expected = kept.data, kept.indices + base, kept.indptr + base
    result = list(map(np.zeros_like, expected))
    source = older(base), values, indices, offsets, matrix.nnz
    library[f"{letter}csr2csr_compress"](handle, rows, 6, *source, counts, *result, 0.5)
    assert [part.tolist() for part in result] == [part.tolist() for part in expected]


@each_type
def test_a_sort_can_be_undone(letter):
    original, indices, info = random(letter, 4), np.int32([2, 0, 1, 0]), library.create("CreateCsru2csrInfo")
    values = original.copy()
    arguments = handle, 2, 3, 4, older(), values, np.int32([0, 3, 4]), indices, info, BUFFER
    library[f"{letter}csru2csr"](*arguments)
    assert (indices.tolist(), values.tolist()) == ([0, 1, 2, 0], original[[1, 2, 0, 3]].tolist())
    library[f"{letter}csr2csru"](*arguments)
    assert (indices.tolist(), values.tolist()) == ([2, 0, 1, 0], original.tolist())


@each_type
def test_a_product_that_reuses_its_pattern(letter):
    a, b = holes(letter, 5, 4), holes(letter, 4, 6)
    left, right, product = map(Sparse, [a, b, 0 * (a @ b)])
    state, count, one = library.create("SpGEMM_createDescr"), Host(0), Host(1, a.dtype)
    arguments = handle, N, N, left.id, right.id, product.id, 0, state
    library.SpGEMMreuse_workEstimation(*arguments, 0, BUFFER)
    library.SpGEMM_getNumProducts(state, count)
    assert count.value == ((a != 0).astype(int) @ (b != 0)).sum()
    library.SpGEMMreuse_nnz(*arguments, *[0, BUFFER] * 3)
    product.make_room()
    library.SpGEMMreuse_copy(*arguments, 0, BUFFER)
    for _ in range(2):
        library.SpGEMMreuse_compute(handle, N, N, one, left.id, right.id, one, product.id, code(a.dtype), 0, state)
    close(product.fetch(), 2 * a @ b)


def test_a_batch_of_sampled_products():
    lefts, right, matrix = OnDevice(random("D", 2, 3, 4)), Dense(random("D", 4, 3)), Sparse(np.eye(3))
    left, values = library.create("CreateDnMat", 3, 4, 4, lefts, 1, BY_ROWS), OnDevice(np.zeros((2, 3)))
    library.DnMatSetStridedBatch(left, 2, 12)
    columns = OnDevice(np.tile(np.arange(3), 2))
    library.CsrSetPointers(matrix.id, matrix.parts[0], columns, values)
    library.CsrSetStridedBatch(matrix.id, 2, 0, 3)
    library.SDDMM(handle, N, N, Host(1.0), left, right.id, Host(0.0), matrix.id, 1, 0, None)
    close(values.fetch(), np.einsum("bik,ki->bi", lefts.array, right.array))


def test_a_graph_stores_a_dot_product_on_the_host():
    stream, graph, executable = (ctypes.c_void_p() for _ in range(3))
    indices, values, y, result = OnDevice(np.int32([1])), OnDevice(np.ones(1)), Dense(np.array([4.0, 5])), Host(0.0)
    x, own = library.create("CreateSpVec", 2, 1, indices, values, INDEX_32, 0, 1), library.create("Create")
    assert RUNTIME.cudaStreamCreate(ctypes.byref(stream)) == 0
    library.SetStream(own, stream.value)
    assert RUNTIME.cudaStreamBeginCapture(stream, 0) == 0
    library.SpVV(own, N, x, y.id, result, 1, None)
    assert RUNTIME.cudaStreamEndCapture(stream, ctypes.byref(graph)) == 0
    assert result.value == 0
    assert RUNTIME.cudaGraphInstantiate(ctypes.byref(executable), graph, ctypes.c_uint64()) == 0
    assert RUNTIME.cudaGraphLaunch(executable, stream) == RUNTIME.cudaStreamSynchronize(stream) == 0
    assert result.value == 5


def multiply(matrix, size):
    x, y = Dense(np.ones(size)), Dense(np.ones(2))
    return library.status("SpMV", handle, N, Host(1.0), matrix.id, x.id, Host(0.0), y.id, 1, 0, None)


def test_bad_arguments():
    matrix = Sparse(np.eye(2))
    assert multiply(matrix, 3) == INVALID_VALUE
    library.SpMatSetValues(matrix.id, None)
    assert multiply(matrix, 2) == INVALID_VALUE


def test_a_bad_index_fails_the_context():
    done = subprocess.run([sys.executable, __file__], capture_output=True, text=True, check=True)
    assert "cusparseSpMV: an access fell outside device memory: an index is outside its sparse matrix" in done.stderr


if __name__ == "__main__":
    matrix, wild = Sparse(np.eye(2)), OnDevice(np.array([0, 1 << 40]))
    library.CsrSetPointers(matrix.id, matrix.parts[0], wild, matrix.parts[2])
    multiply(matrix, 2)
    assert RUNTIME.cudaDeviceSynchronize() == 700
    assert library.status("SetPointerMode", handle, 0) == EXECUTION_FAILED
