import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from calling import LEFT, LOWER, UPPER, C, Host, Library, N, T, close, code, each_type, ld, op, padded, random, stride

solver = Library("cusolver", "cusolverDn")
handle = solver.create("Create")
INVALID_VALUE, NOT_SUPPORTED = 3, 9
WORK = np.zeros(1, np.complex128), 1
GENERIC_WORK = *WORK, Host(0), 1
RANGE_OF_INDICES, RANGE_OF_VALUES = 1002, 1003


def infos(count=1):
    return np.full(count, 9, np.int32)


def positive(letter, n):
    a = random(letter, n, n)
    return a @ op(C, a) + np.eye(n, dtype=a.dtype)


@each_type
@pytest.mark.parametrize("n", [4, 0])
def test_lu(letter, n):
    a, b, info = random(letter, n, n), random(letter, n, 2), infos()
    factors, x, pivots = padded(a), padded(b), np.zeros(n, np.int32)
    solver[f"{letter}getrf"](handle, n, n, factors, ld(a), WORK[0], pivots, info)
    solver[f"{letter}getrs"](handle, C, n, 2, factors, ld(a), pivots, x, ld(b), info)
    close(op(C, a) @ x, b)
    generic, wide, kind = padded(a), np.zeros(n, np.int64), code(a.dtype)
    solver.Xgetrf(handle, 0, n, n, kind, generic, ld(a), wide, kind, *GENERIC_WORK, info)
    close(generic, factors)
    assert wide.tolist() == pivots.tolist() and info[0] == 0
    solver[f"{letter}{letter}gesv"](handle, n, 2, padded(a), ld(a), pivots, padded(b), ld(b), x, ld(b), *WORK, 0, info)
    close(a @ x, b)


@each_type
def test_symmetric_factors(letter):
    a, b, info = positive(letter, 4), random(letter, 4, 1), infos(2)
    factors, x = [padded(a), padded(-a)], padded(b)
    solver[f"{letter}potrfBatched"](handle, LOWER, 4, factors, 6, info, 2)
    close(np.tril(factors[0]), np.linalg.cholesky(a))
    assert info.tolist() == [0, 1]
    solver[f"{letter}potrs"](handle, LOWER, 4, 1, factors[0], 6, x, 6, info)
    close(a @ x, b)
    solver[f"{letter}potri"](handle, LOWER, 4, factors[0], 6, *WORK, info)
    close(np.tril(factors[0]), np.tril(np.linalg.inv(a)))
    kind, pivots, x = code(a.dtype), np.zeros(4, np.int64), padded(b)
    indefinite = a - np.diag(a.diagonal())
    factor = padded(indefinite)
    solver.Xhetrf(handle, 0, UPPER, 4, kind, factor, 6, pivots, kind, *GENERIC_WORK, info)
    solver.Xhetrs(handle, 0, UPPER, 4, 1, kind, factor, 6, pivots, kind, x, 6, *GENERIC_WORK, info)
    close(indefinite @ x, b)
    inverse = padded(np.triu(a))
    solver.Xtrtri(handle, UPPER, 0, 4, kind, inverse, 6, *GENERIC_WORK, info)
    close(inverse @ np.triu(a), np.eye(4))


@each_type
def test_qr(letter):
    a, info, kind = random(letter, 5, 3), infos(), "un" if letter in "CZ" else "or"
    factors, reduced, tau = padded(a), padded(a), np.zeros(3, a.dtype)
    solver[f"{letter}geqrf"](handle, 5, 3, factors, 7, tau, *WORK, info)
    solver[f"{letter}{kind}mqr"](
        handle, LEFT, C if letter in "CZ" else T, 5, 3, 3, factors, 7, tau, reduced, 7, *WORK, info
    )
    close(reduced, np.triu(factors))
    solver[f"{letter}{kind}gqr"](handle, 5, 3, 3, factors, 7, tau, *WORK, info)
    close(factors @ reduced[:3], a)


@each_type
def test_symmetric_eigenvalues(letter):
    a, b, info, kind = positive(letter, 4), positive(letter, 4), infos(2), "he" if letter in "CZ" else "sy"
    expected = np.linalg.eigvalsh(a)
    vectors, values = padded(np.triu(a)), np.zeros_like(expected)
    solver[f"{letter}{kind}evd"](handle, 1, UPPER, 4, vectors, 6, values, *WORK, info)
    close(values, expected)
    close(a @ vectors, vectors * values)
    stack, all_values = np.array([a, 2 * a]), np.zeros((2, 4), values.dtype)
    solver[f"{letter}{kind}evjBatched"](
        handle, 0, LOWER, 4, stack, 4, all_values, *WORK, info, solver.create("CreateSyevjInfo"), 2
    )
    close(all_values, [expected, 2 * expected])
    solver[f"{letter}{kind}gvd"](handle, 1, 0, LOWER, 4, padded(a), 6, padded(b), 6, values, *WORK, info)
    close(values, scipy.linalg.eigvalsh(a, b))
    for choice in (RANGE_OF_INDICES, RANGE_OF_VALUES):
        vectors, count, bounds = padded(a), Host(0, np.int32), (expected[:2].mean(), expected[2:].mean())
        solver[f"{letter}{kind}evdx"](
            handle, 1, choice, LOWER, 4, vectors, 6, *bounds, 2, 3, count, values, *WORK, info
        )
        assert count.value == 2
        close(a @ vectors[:, :2], vectors[:, :2] * expected[1:3])


@each_type
def test_general_eigenvalues(letter):
    a = random(letter, 4, 4)
    values, kind = np.zeros(4, np.promote_types(a.dtype, np.complex64)), code(a.dtype)
    solver.Xgeev(
        handle,
        0,
        0,
        1,
        4,
        kind,
        padded(a),
        6,
        code(values.dtype),
        values,
        kind,
        None,
        1,
        kind,
        padded(a),
        6,
        kind,
        *GENERIC_WORK,
        infos(),
    )
    close(np.poly(values).astype(values.dtype), np.poly(a))


@each_type
def test_singular_values(letter):
    a, info = random(letter, 5, 3), infos(2)
    u, v, s = padded(random(letter, 5, 5)), padded(random(letter, 3, 3)), np.zeros(3, a.real.dtype)
    solver[f"{letter}gesvd"](handle, ord("A"), ord("S"), 5, 3, padded(a), 7, s, u, 7, v, 5, *WORK, None, info)
    close(u[:, :3] * s @ v, a)
    close(u @ op(C, u), np.eye(5))
    solver[f"{letter}gesvdj"](
        handle, 1, 1, 3, 5, padded(a.T), 5, s, v, 5, u, 7, *WORK, info, solver.create("CreateGesvdjInfo")
    )
    close(v * s @ op(C, u[:, :3]), a.T)
    stack, values, residuals = padded(np.array([a, 2 * a])), np.zeros((2, 2), s.dtype), Host([0.0, 0.0])
    us, vs = padded(random(letter, 2, 5, 2)), padded(random(letter, 2, 3, 2))
    solver[f"{letter}gesvdaStridedBatched"](
        handle,
        1,
        2,
        5,
        3,
        stack,
        7,
        stride(stack),
        values,
        2,
        us,
        7,
        stride(us),
        vs,
        5,
        stride(vs),
        *WORK,
        info,
        residuals,
        2,
    )
    close(values, [s[:2], 2 * s[:2]])
    close(residuals.array.astype(s.dtype), [s[2], 2 * s[2]])
    solver[f"{letter}gesvd"](
        handle, ord("N"), ord("N"), 5, 3, padded(a * np.nan), 7, s, None, 1, None, 1, *WORK, None, info
    )
    assert np.isnan(s).all() and info[0] > 0


@each_type
@pytest.mark.parametrize("method", ["qr", "chol"])
def test_sparse_systems(letter, method):
    library, general = Library("cusolver", "cusolverSp"), Library("cusparse").create("CreateMatDescr")
    a, b, singularity = positive(letter, 4), random(letter, 4), Host(9, np.int32)
    matrix, x = scipy.sparse.csr_array(np.tril(a) if method == "chol" else a), 0 * b
    for scale, expected in [(0, 0), (1, -1)]:
        arrays = scale * matrix.data, matrix.indptr.copy(), matrix.indices.copy()
        library[f"{letter}csrlsv{method}"](
            library.create("Create"), 4, matrix.nnz, general, *arrays, b, 0, 0, x, singularity
        )
        assert singularity.value == expected
    close(a @ x, b)


def test_bad_arguments():
    a, size = np.eye(2), Host(0, np.int32)
    solver.Dpotrf_bufferSize(handle, LOWER, 2, a, 2, size)
    for uplo, n, lda, lwork in [
        (2, 2, 2, 1),
        (LOWER, -1, 2, 1),
        (LOWER, 2, 1, 1),
        (LOWER, 3, 3, 1),
        (LOWER, 2, 2, size.value - 1),
    ]:
        assert solver.status("Dpotrf", handle, uplo, n, a, lda, WORK[0], lwork, infos()) == INVALID_VALUE
    assert solver.status("Dorgqr", handle, 1, 2, 2, a, 2, a, *WORK, infos()) == INVALID_VALUE
    assert solver.status("Xgetrs", handle, 0, N, 2, 1, 1, a, 2, None, 0, a, 2, infos()) == NOT_SUPPORTED
    assert solver.stubs.cusolverDnXgesvdr_bufferSize() == NOT_SUPPORTED
