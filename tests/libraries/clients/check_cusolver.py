import ctypes
from functools import partial

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from calling import (
    LEFT,
    LOWER,
    RIGHT,
    UPPER,
    C,
    Host,
    Library,
    N,
    T,
    close,
    code,
    each_type,
    ld,
    op,
    padded,
    random,
    stride,
)
from probing import ProbedLibrary, check_setting

INVALID_VALUE, NOT_SUPPORTED = 3, 9
solver = ProbedLibrary("cusolver", INVALID_VALUE, "cusolverDn")
handle = solver.create("Create")
LOWER_PRECISIONS = {"S": "SHBX", "D": "DSHBX", "C": "CEKY", "Z": "ZCEKY"}
WORK = np.zeros(1, np.complex128), 1
GENERIC_WORK = *WORK, Host(0), 1
RANGE_OF_INDICES, RANGE_OF_VALUES = 1002, 1003
FULL, FROM_REDUCTION, IRS_PARAMS_NOT_INITIALIZED = 2, 12, 12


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
    x = padded(b)
    solver.Xgetrs(handle, 0, N, n, 2, kind, generic, ld(a), wide, kind, x, ld(b), info)
    close(a @ x, b)
    for increment, expected in [(1, scipy.linalg.lu(a)[0].T @ a if n else a), (-1, a)]:
        generic = padded(a) if increment > 0 else generic
        solver[f"{letter}laswp"](handle, n, generic, ld(a), 1, n, pivots, increment)
        close(generic, expected)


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
    assert solver.stubs.cusolverRfCreate() == NOT_SUPPORTED


def generic(matrix):
    return code(matrix.dtype), matrix, ld(matrix)


def typed(array):
    return code(array.dtype), array


@each_type
@pytest.mark.parametrize("uplo", [LOWER, UPPER])
def test_more_symmetric_factors(letter, uplo):
    def half(matrix):
        return np.tril(matrix) if uplo == LOWER else np.triu(matrix)

    a, b, info = positive(letter, 4), random(letter, 4, 1), infos()
    kind = code(a.dtype)
    factor, other, x, y = padded(half(a)), padded(half(a)), padded(b), [padded(b)]
    solver[f"{letter}potrf"](handle, uplo, 4, factor, 6, *WORK, info)
    solver.Xpotrf(handle, 0, uplo, 4, *generic(other), kind, *GENERIC_WORK, info)
    close([factor, other], [scipy.linalg.cholesky(a, lower=uplo == LOWER)] * 2)
    solver.Xpotrs(handle, 0, uplo, 4, 1, *generic(factor), *generic(x), info)
    solver[f"{letter}potrsBatched"](handle, uplo, 4, 1, [factor], 6, y, 6, info, 1)
    close([a @ x, a @ y[0]], [b, b])
    solver[f"{letter}lauum"](handle, uplo, 4, other, 6, *WORK, info)
    close(other, half(op(C, factor) @ factor if uplo == LOWER else factor @ op(C, factor)))
    symmetric = np.tril(a) + np.tril(a, -1).T
    for has_pivots in (True, False):
        matrix = symmetric - np.diag(a.diagonal()) if has_pivots else symmetric + 4 * np.eye(4, dtype=a.dtype)
        narrow, wide = (np.zeros(4, np.int32), np.zeros(4, np.int64)) if has_pivots else (None, None)
        factor, inverse, x = padded(half(matrix)), padded(half(matrix)), padded(b)
        solver.Xsytrf(handle, 0, uplo, 4, *generic(factor), wide, kind, *GENERIC_WORK, info)
        solver.Xsytrs(handle, uplo, 4, 1, *generic(factor), wide, *generic(x), *GENERIC_WORK, info)
        close(matrix @ x, b)
        solver[f"{letter}sytrf"](handle, uplo, 4, inverse, 6, narrow, *WORK, info)
        solver[f"{letter}sytri"](handle, uplo, 4, inverse, 6, narrow, *WORK, info)
        close((inverse + inverse.T - np.diag(inverse.diagonal())) @ matrix, np.eye(4))


@each_type
def test_refinement(letter):
    a, tall, b, info = positive(letter, 4), random(letter, 4, 3), random(letter, 4, 2), infos()
    square, long = (padded(a), 6), (padded(tall), 6)
    for lowest in LOWER_PRECISIONS[letter]:
        x, y = padded(0 * b), padded(0 * b[:3])
        solver[f"{letter}{lowest}gesv"](
            handle, 4, 2, *square, np.zeros(4, np.int32), padded(b), 6, x, 6, *WORK, 0, info
        )
        solver[f"{letter}{lowest}gels"](handle, 4, 3, 2, *long, padded(b), 6, y, 5, *WORK, 0, info)
        close(a @ x, b)
        close(y, np.linalg.lstsq(tall, b)[0])
    params, report, count = solver.create("IRSParamsCreate"), solver.create("IRSInfosCreate"), Host(9, np.int32)
    x, y = padded(0 * b), padded(0 * b[:3])
    system = handle, params, report, 4, 2, *square, padded(b), 6, x, 6, *WORK, count, info
    precision = {"S": 1204, "D": 1203, "C": 1214, "Z": 1213}[letter]
    solver.IRSParamsSetSolverPrecisions(params, precision, precision)
    settings = {"SolverMainPrecision": precision, "SolverLowestPrecision": precision, "RefinementSolver": 1102}
    for name, value in {**settings, "Tol": 1e-9, "TolInner": 1e-3, "MaxIters": 7, "MaxItersInner": 3}.items():
        solver[f"IRSParamsSet{name}"](params, value)
    solver.IRSParamsDisableFallback(params)
    solver.IRSParamsEnableFallback(params)
    solver.IRSInfosRequestResidual(report)
    solver.IRSXgesv(*system)
    close(a @ x, b)
    solver.IRSXgels(handle, params, report, 4, 3, 2, *long, padded(b), 6, y, 5, *WORK, count, info)
    close(y, np.linalg.lstsq(tall, b)[0])
    for name, expected in {
        "ParamsGetMaxIters": 7,
        "InfosGetMaxIters": 7,
        "InfosGetNiters": 0,
        "InfosGetOuterNiters": 0,
    }.items():
        solver[f"IRS{name}"](params if name.startswith("Params") else report, count)
        assert count.value == expected
    address = Host(0, np.uint64)
    solver.IRSInfosGetResidualHistory(report, address)
    history = np.frombuffer(ctypes.string_at(address.value, 16 * b.real.itemsize), b.real.dtype)
    close(history[8], np.linalg.norm(tall @ y - b))
    solver.IRSParamsDestroy(params)
    assert solver.status("IRSXgesv", *system) == IRS_PARAMS_NOT_INITIALIZED
    solver.IRSInfosDestroy(report)


@each_type
def test_reductions(letter):
    a, info, kind = random(letter, 5, 3), infos(), "un" if letter in "CZ" else "or"
    d, e = np.zeros(3, a.real.dtype), np.zeros(2, a.real.dtype)
    q, left_scales, right_scales = padded(a), np.zeros(3, a.dtype), np.zeros(3, a.dtype)
    solver[f"{letter}gebrd"](handle, 5, 3, q, 7, d, e, left_scales, right_scales, *WORK, info)
    p = padded(q[:3])
    solver[f"{letter}{kind}gbr"](handle, LEFT, 5, 3, 3, q, 7, left_scales, *WORK, info)
    solver[f"{letter}{kind}gbr"](handle, RIGHT, 3, 3, 5, p, 5, right_scales, *WORK, info)
    close(q @ (np.diag(d) + np.diag(e, 1)) @ p, a)

    hermitian, scales, c = positive(letter, 3), np.zeros(2, a.dtype), padded(a)
    q, values = padded(np.triu(hermitian)), np.linalg.eigvalsh(hermitian)
    solver[f"{letter}{'he' if letter in 'CZ' else 'sy'}trd"](handle, UPPER, 3, q, 5, d, e, scales, *WORK, info)
    solver[f"{letter}{kind}mtr"](handle, RIGHT, UPPER, N, 5, 3, q, 5, scales, c, 7, *WORK, info)
    solver[f"{letter}{kind}gtr"](handle, UPPER, 3, q, 5, scales, *WORK, info)
    close(c, a @ q)
    solver.Xstedc(handle, 0, FROM_REDUCTION, 3, *typed(d), e, *generic(q), code(a.dtype), *GENERIC_WORK, info)
    close(d, values)
    close(hermitian @ q, q * values)

    factors, tau, t = padded(a), np.zeros(3, a.dtype), padded(np.zeros((3, 3), a.dtype))
    solver.Xgeqrf(handle, 0, 5, 3, *generic(factors), *typed(tau), code(a.dtype), *GENERIC_WORK, info)
    v = padded(np.tril(factors, -1) + np.eye(5, 3, dtype=a.dtype))
    solver.Xlarft(handle, 0, 0, 0, 5, 3, *generic(v), *typed(tau), *generic(t), code(a.dtype), *GENERIC_WORK)
    close((np.eye(5, dtype=a.dtype) - v @ t @ op(C, v)) @ np.triu(factors), a)


@each_type
def test_more_symmetric_eigenvalues(letter):
    a, b, info, kind = positive(letter, 4), positive(letter, 4), infos(), "he" if letter in "CZ" else "sy"
    jacobi, count, residual = solver.create("CreateSyevjInfo"), Host(0, np.int64), Host(9.0)
    values, compute = np.zeros(4, a.real.dtype), code(a.dtype)
    bounds = Host(0, values.dtype), Host(0, values.dtype), 1, 4, count
    ending = compute, *GENERIC_WORK, info
    for name, value in {"Tolerance": 1e-3, "MaxSweeps": 5, "SortEig": 1}.items():
        solver[f"XsyevjSet{name}"](jacobi, value)

    def check(name, *arguments, matrices=(a,)):
        """The arguments that are matrices are passed as copies."""
        values[:] = 0
        solver[name](handle, *(padded(each) if np.ndim(each) == 2 else each for each in arguments))
        close(values, scipy.linalg.eigvalsh(*matrices))

    check("Xsyevd", 0, 1, LOWER, 4, *generic(a), *typed(values), *ending)
    check("XsyevBatched", 0, 1, LOWER, 4, *generic(a), *typed(values), *ending, 1)
    check("Xsyevdx", 0, 1, RANGE_OF_INDICES, LOWER, 4, *generic(a), *bounds, *typed(values), *ending)
    check(f"{letter}{kind}evj", 1, UPPER, 4, a, 6, values, *WORK, info, jacobi)
    solver.XsyevjGetResidual(handle, jacobi, residual)
    assert 0 < residual.value < 100 * np.finfo(a.dtype).eps * values[-1]
    solver.XsyevjGetSweeps(handle, jacobi, count)
    assert count.value == 0
    check = partial(check, matrices=(a, b))
    pair = *generic(a), *generic(b)
    check("Xsygvd", 0, 1, 1, LOWER, 4, *pair, *typed(values), *ending)
    check("Xsygvdx", 0, 1, 1, RANGE_OF_INDICES, LOWER, 4, *pair, *bounds, *typed(values), *ending)
    strided = *generic(a), 24, *generic(b), 24, *typed(values), 4
    check("XsygvStridedBatched", 0, 1, 1, LOWER, 4, *strided, compute, 1, *GENERIC_WORK, info)
    check(f"{letter}{kind}gvj", 1, 1, LOWER, 4, a, 6, b, 6, values, *WORK, info, jacobi)
    check(f"{letter}{kind}gvdx", 1, 1, RANGE_OF_INDICES, LOWER, 4, a, 6, b, 6, 0, 0, 1, 4, count, values, *WORK, info)
    solver.DestroySyevjInfo(jacobi)


@each_type
def test_more_singular_values(letter):
    a, info, jacobi = random(letter, 5, 3), infos(), solver.create("CreateGesvdjInfo")
    ending = code(a.dtype), *GENERIC_WORK, info
    for name, value in {"Tolerance": 1e-3, "MaxSweeps": 5, "SortEig": 1}.items():
        solver[f"XgesvdjSet{name}"](jacobi, value)
    for name in ("Xgesvd", "Xgesvdp", "Xgesvdr", f"{letter}gesvdjBatched", f"{letter}gesvdj"):
        u, v, s = padded(random(letter, 5, 5)), padded(random(letter, 3, 3)), np.zeros(3, a.real.dtype)
        arrays = *generic(padded(a)), *typed(s), *generic(u), *generic(v), *ending
        plain = 5, 3, padded(a), 7, s, u, 7, v, 5, *WORK, info, jacobi
        arguments = {
            "Xgesvd": (0, ord("S"), ord("A"), 5, 3, *arrays),
            "Xgesvdp": (0, 1, 1, 5, 3, *arrays, 0),
            "Xgesvdr": (0, ord("S"), ord("S"), 5, 3, 3, 0, 2, *arrays),
            f"{letter}gesvdjBatched": (1, *plain, 1),
            f"{letter}gesvdj": (1, 0, *plain),
        }
        solver[name](handle, *arguments[name])
        close(u[:, :3] * s @ (v if name == "Xgesvd" else op(C, v)), a)
    residual, sweeps = Host(9.0), Host(9, np.int32)
    solver.XgesvdjGetResidual(handle, jacobi, residual)
    solver.XgesvdjGetSweeps(handle, jacobi, sweeps)
    assert 0 < residual.value < 100 * np.finfo(a.dtype).eps and sweeps.value == 0
    solver.DestroyGesvdjInfo(jacobi)
    unitary, measures = padded(a), [np.ones(1) for _ in range(3)]
    solver.Xpolar(handle, 0, FULL, 5, 3, *generic(unitary), *generic(v), code(a.dtype), *GENERIC_WORK, *measures, info)
    for result, expected in zip([unitary, v], scipy.linalg.polar(a), strict=True):
        close(result, expected)
    close(np.concatenate(measures).astype(s.dtype), [0, np.linalg.norm(a), s[2] / s[0]])


def test_settings():
    own, params, stream = solver.create("Create"), solver.create("CreateParams"), Host(9)
    fixed_point = (
        f"FixedPointEmulation{name}" for name in ("MantissaControl", "MaxMantissaBitCount", "MantissaBitOffset")
    )
    for name in ("EmulationStrategy", *fixed_point):
        check_setting(solver, own, name, 0, 1)
    for name, default in {"DeterministicMode": 1, "MathMode": 1, "EmulationSpecialValuesSupport": 0xFFFF}.items():
        check_setting(solver, own, name, default, 2)
    solver.SetStream(own, 1)
    solver.GetStream(own, stream)
    assert stream.value == 1
    solver.SetAdvOptions(params, 0, 1)
    solver.DestroyParams(params)
    assert solver.status("SetAdvOptions", params, 0, 1) == INVALID_VALUE
    solver.Destroy(own)


def test_every_dense_function_that_is_served_has_been_tested():
    assert solver.untested() == []
