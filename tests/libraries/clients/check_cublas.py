import ctypes
import itertools
from unittest import mock

import ml_dtypes
import numpy as np
import pytest
import scipy.linalg
from calling import (
    LEFT,
    LOWER,
    RIGHT,
    RUNTIME,
    TYPES,
    UPPER,
    C,
    Host,
    N,
    OnDevice,
    T,
    close,
    code,
    each_type,
    ld,
    op,
    padded,
    random,
    spaced,
    stride,
)
from probing import ProbedLibrary, check_names_of_statuses, check_setting

from pumice.cuda.session import SESSION

NOT_INITIALIZED, INVALID_VALUE, NOT_SUPPORTED = 1, 7, 15
blas = ProbedLibrary("cublas", INVALID_VALUE)
handle = blas.create("Create")
BF16 = ml_dtypes.bfloat16
OTHER_PRODUCTS = {
    **dict.fromkeys(["Hgemm", "HgemmBatched", "HgemmStridedBatched"], np.float16),
    **dict.fromkeys(["SgemmEx", "GemmBatchedEx", "GemmStridedBatchedEx"], np.float32),
    **dict.fromkeys(["Cgemm3m", "Cgemm3mBatched", "Cgemm3mStridedBatched", "CgemmEx", "Cgemm3mEx"], np.complex64),
    "Zgemm3m": np.complex128,
}
SETTINGS = [
    *"PointerMode AtomicsMode MathMode SmCountTarget EmulationStrategy".split(),
    *(f"FixedPointEmulation{name}" for name in ("MantissaControl", "MaxMantissaBitCount", "MantissaBitOffset")),
]
COMPUTE_16F, COMPUTE_32F, COMPUTE_32I, COMPUTE_TF32 = 64, 68, 72, 77
REAL_PREFIXES = {"S": "S", "D": "D", "C": "Sc", "Z": "Dz"}


def triangle(uplo, matrix):
    return np.tril(matrix) if uplo == LOWER else np.triu(matrix)


@each_type
@pytest.mark.parametrize(("n", "incx", "incy"), [(5, 1, 1), (5, 2, -3), (4, -1, 2), (0, 1, 1)])
def test_pairs_of_vectors(letter, n, incx, incy):
    x0, y0 = random(letter, n), random(letter, n)
    x, y = spaced(x0, incx), spaced(y0, incy)
    result = Host(9, TYPES[letter])
    for name, expected in {"dotu": x0 @ y0, "dotc": np.vdot(x0, y0)}.items():
        blas[letter + (name if letter in "CZ" else "dot")](handle, n, x, incx, y, incy, result)
        close(result.array, expected)
    blas[f"{letter}swap"](handle, n, x, incx, y, incy)
    close([x, y], [y0, x0])
    blas[f"{letter}axpy"](handle, n, 2, x, incx, y, incy)
    close(y, 2 * y0 + x0)
    blas[f"{letter}copy"](handle, n, spaced(x0, incx), incx, y, incy)
    blas[f"{letter}rot"](handle, n, x, incx, y, incy, 0.6, 0.8)
    close(x, 0.6 * y0 + 0.8 * x0)
    close(y, 0.6 * x0 - 0.8 * y0)


@each_type
@pytest.mark.parametrize("repeat", range(2))
def test_one_vector(letter, repeat):
    x0 = random(letter, 7)
    x = spaced(x0, 2)
    sizes = abs(x0.real) + abs(x0.imag)
    real, index = Host(0, x0.real.dtype), Host(0, np.int64)
    for name, expected in {"nrm2": np.linalg.norm(x0), "asum": sizes.sum()}.items():
        blas[REAL_PREFIXES[letter] + name](handle, 7, x, 2, real)
        close(real.array, expected)
        blas[REAL_PREFIXES[letter] + name](handle, 7, x, -2, real)
        assert real.value == 0
    for name, expected in {"max": sizes.argmax(), "min": sizes.argmin()}.items():
        blas[f"I{letter.lower()}a{name}"](handle, 7, x, 2, index)
        assert index.value == expected + 1
    blas[f"{letter}scal"](handle, 7, 3, x, 2)
    close(x, 3 * x0)


@each_type
def test_rotations(letter):
    a, b, s = (Host(value, TYPES[letter]) for value in (3, 4, 0))
    c = Host(0, a.array.real.dtype)
    blas[f"{letter}rotg"](handle, a, b, c, s)
    close(np.concatenate([a.array, c.array, s.array]), [5, 0.6, 0.8])
    if letter in "SD":
        parameters = Host(np.zeros(5), TYPES[letter])
        blas[f"{letter}rotmg"](handle, 2, 3, 1, 4, parameters)
        close(parameters.array, scipy.linalg.blas.drotmg(2, 3, 1, 4))
        for increment in (2, -2):
            x, y = np.array([1, 2], TYPES[letter]), spaced(np.array([4, 8], TYPES[letter]), increment)
            blas[f"{letter}rotm"](handle, 2, x, 1, y, increment, parameters)
            close(y, 0)


@each_type
@pytest.mark.parametrize("trans", [N, T, C])
def test_general_matrices_and_vectors(letter, trans):
    a = np.triu(np.tril(random(letter, 4, 5), 2), -1)
    rows, columns = op(trans, a).shape
    x, y0 = spaced(random(letter, columns), -2), random(letter, rows)
    band = np.zeros((4, 5), a.dtype)
    for i, j in zip(*a.nonzero(), strict=True):
        band[2 + i - j, j] = a[i, j]
    for name, sizes, stored in [("gemv", (4, 5), a), ("gbmv", (4, 5, 1, 2), band)]:
        y = spaced(y0, 3)
        blas[letter + name](handle, trans, *sizes, 2, padded(stored), ld(stored), x, -2, 3, y, 3)
        close(y, 2 * op(trans, a) @ x + 3 * y0)
    ys = [y0.copy(), y0.copy()]
    blas[f"{letter}gemvBatched"](handle, trans, 4, 5, 1, [padded(a), padded(-a)], ld(a), [x, x], -2, 0, ys, 1, 2)
    close(ys[1], -op(trans, a) @ x)
    stack, results = padded(np.array([a, -a])), np.zeros((2, rows), a.dtype)
    strided = stack, ld(a), stride(stack), x, -2, 0, 0, results, -1, rows
    blas[f"{letter}gemvStridedBatched"](handle, trans, 4, 5, 1, *strided, 2)
    close(results[1, ::-1], -op(trans, a) @ x)
    for name, row in ({"gerc": x.conj(), "geru": x} if letter in "CZ" else {"ger": x}).items():
        updated = padded(op(trans, a))
        blas[letter + name](handle, rows, columns, 2, y0, 1, x, -2, updated, ld(updated))
        close(updated, op(trans, a) + 2 * np.outer(y0, row))


@each_type
@pytest.mark.parametrize("uplo", [LOWER, UPPER])
def test_square_matrices_and_vectors(letter, uplo):
    whole = random(letter, 4, 4) + 4 * np.eye(4, dtype=TYPES[letter])
    hermitian, x0, y0 = whole + op(C, whole), random(letter, 4), random(letter, 4)
    half = triangle(uplo, hermitian)
    packed = np.zeros(10, half.dtype)
    blas[f"{letter}trttp"](handle, uplo, 4, padded(half), 6, packed)
    close(packed, half.T[half.T != 0])
    band = np.stack([np.roll(half[:, j], -j if uplo == LOWER else 3 - j) for j in range(4)], axis=1)
    for form, matrix in {"r": (padded(half), 6), "p": (packed,), "b": (3, padded(band), 6)}.items():
        x = spaced(x0, -2)
        blas[f"{letter}t{form}mv"](handle, uplo, C, 0, 4, *matrix, x, -2)
        close(x, op(C, half) @ x0)
        blas[f"{letter}t{form}sv"](handle, uplo, C, 0, 4, *matrix, x, -2)
        close(x, x0)
    kind = "h" if letter in "CZ" else "s"
    full = "he" if letter in "CZ" else "sy"
    for name, matrix in {
        full: (2, padded(half), 6),
        f"{kind}p": (2, packed),
        f"{kind}b": (3, 2, padded(band), 6),
    }.items():
        y = y0.copy()
        blas[f"{letter}{name}mv"](handle, uplo, 4, *matrix, x0, 1, 1, y, 1)
        close(y, 2 * hermitian @ x0 + y0)
    y = y0.copy()
    blas[f"{letter}symv"](handle, uplo, 4, 1, padded(half), 6, x0, 1, 0, y, 1)
    close(y, (half + half.T - np.diag(half.diagonal())) @ x0)
    x = spaced(x0, -2)
    for name in {"sy", full, f"{kind}p"}:
        a = padded(half)
        matrix = (packed.copy(),) if name.endswith("p") else (a, 6)
        blas[f"{letter}{name}r"](handle, uplo, 4, 2, x, -2, *matrix)
        blas[f"{letter}{name}r2"](handle, uplo, 4, 1, x, -2, y0, 1, *matrix)
        if name.endswith("p"):
            blas[f"{letter}tpttr"](handle, uplo, 4, *matrix, a, 6)
        x_row, y_row = (x0, y0) if name == "sy" else (x0.conj(), y0.conj())
        close(a, triangle(uplo, half + np.outer(x0, 2 * x_row + y_row) + np.outer(y0, x_row)))


@each_type
@pytest.mark.parametrize(("m", "n", "k"), [(17, 19, 35), (1, 1, 1), (3, 2, 0), (0, 2, 3)])
def test_products(letter, m, n, k):
    for transa, transb in itertools.product([N, T, C] if letter in "CZ" else [N, T], repeat=2):
        a0, b0, c0 = random(letter, 2, m, k), random(letter, 2, k, n), random(letter, 2, m, n)
        a, b, c = padded(op(transa, a0)), padded(op(transb, b0)), padded(c0)
        expected = 2 * a0 @ b0 + 3 * c0
        start = handle, transa, transb, m, n, k, 2
        blas[f"{letter}gemmStridedBatched"](*start, a, ld(a), stride(a), b, ld(b), stride(b), 3, c, ld(c), stride(c), 2)
        close(c, expected)
        results = list(map(padded, c0))
        blas[f"{letter}gemmBatched"](*start, list(a), ld(a), list(b), ld(b), 3, results, ld(c), 2)
        close(np.array(results), expected)
        c = padded(c0[0] * np.nan)
        blas[f"{letter}gemm"](*start, a[0], ld(a), b[0], ld(b), 0, c, ld(c))
        close(c, 2 * a0[0] @ b0[0])


@pytest.mark.parametrize(
    ("source", "to", "scale", "compute"),
    [
        (np.float16, np.float16, np.float16, COMPUTE_16F),
        (np.float16, np.float32, np.float32, COMPUTE_32F),
        (ml_dtypes.bfloat16, ml_dtypes.bfloat16, np.float32, COMPUTE_32F),
        (np.float32, np.float32, np.float32, COMPUTE_TF32),
        (np.int8, np.int32, np.int32, COMPUTE_32I),
    ],
)
def test_products_of_narrow_types(source, to, scale, compute):
    a, b, c = (np.arange(size).reshape(-1, 4) - 7 for size in (16, 8, 8))
    result = padded(c.T.astype(to))
    operands = padded(a.astype(source)), code(source), 6, padded(b.astype(source)), code(source), 4
    blas.GemmEx(handle, N, T, 4, 2, 4, Host(2, scale), *operands, Host(-1, scale), result, code(to), 6, compute, -1)
    np.testing.assert_array_equal(result, (2 * a @ b.T - c.T).astype(to))


@each_type
@pytest.mark.parametrize(("side", "uplo"), [(LEFT, LOWER), (RIGHT, UPPER)])
def test_level_3(letter, side, uplo):
    b = random(letter, 3, 4)
    order = b.shape[side]
    a = triangle(uplo, random(letter, order, order) + 3 * np.eye(order, dtype=b.dtype))
    c = padded(0 * b)
    blas[f"{letter}trmm"](handle, side, uplo, T, 0, 3, 4, 2, padded(a), ld(a), padded(b), 5, c, 5)
    close(c, 2 * (a.T @ b if side == LEFT else b @ a.T))
    blas[f"{letter}trsmBatched"](handle, side, uplo, T, 0, 3, 4, 0.5, [padded(a)], ld(a), [c], 5, 1)
    close(c, b)
    solved = padded(a.T @ b if side == LEFT else b @ a.T)
    blas[f"{letter}trsm"](handle, side, uplo, T, 0, 3, 4, 1, padded(a), ld(a), solved, 5)
    close(solved, b)
    symmetric = a + a.T - np.diag(a.diagonal())
    blas[f"{letter}symm"](handle, side, uplo, 3, 4, 1, padded(a), ld(a), padded(b), 5, 1, c, 5)
    close(c, b + (symmetric @ b if side == LEFT else b @ symmetric))
    c, other = padded(np.zeros((4, 4), b.dtype)), random(letter, 3, 4)
    blas[f"{letter}syrk"](handle, uplo, T, 4, 3, 1, padded(b), 5, 0, c, 6)
    for name in ("syr2k", "syrkx"):
        blas[letter + name](handle, uplo, T, 4, 3, 1, padded(b), 5, padded(other), 5, 1, c, 6)
    close(c, triangle(uplo, b.T @ b + 2 * b.T @ other + other.T @ b))
    if letter in "CZ":
        blas[f"{letter}herk"](handle, uplo, C, 4, 3, 2, padded(b), 5, 0, c, 6)
        blas[f"{letter}her2k"](handle, uplo, C, 4, 3, 1, padded(b), 5, padded(other), 5, 1, c, 6)
        blas[f"{letter}herkx"](handle, uplo, C, 4, 3, 1, padded(b), 5, padded(b), 5, 1, c, 6)
        close(c, triangle(uplo, op(C, b) @ (3 * b + other) + op(C, other) @ b))
        hermitian, result = a + op(C, a), padded(b)
        blas[f"{letter}hemm"](
            handle, side, uplo, 3, 4, 1, padded(triangle(uplo, hermitian)), ld(a), padded(b), 5, 0, result, 5
        )
        close(result, hermitian @ b if side == LEFT else b @ hermitian)
        assert blas.status(f"{letter}herk", handle, uplo, T, 4, 3, 2, padded(b), 5, 0, c, 6) == INVALID_VALUE
    if letter == "C":
        for name, trans in {"syrkEx": T, "syrk3mEx": T, "herkEx": C, "herk3mEx": C}.items():
            blas[f"C{name}"](handle, uplo, trans, 4, 3, 2, padded(b), code(b.dtype), 5, 0, c, code(b.dtype), 6)
            close(c, triangle(uplo, 2 * op(trans, b) @ b))


@each_type
@pytest.mark.parametrize("repeat", range(2))
def test_extensions(letter, repeat):
    a, b, x = random(letter, 3, 4), random(letter, 4, 3), random(letter, 4)
    c = padded(0 * a)
    blas[f"{letter}geam"](handle, N, C, 3, 4, 2, padded(a), 5, 3, padded(b), 6, c, 5)
    close(c, 2 * a + 3 * op(C, b))
    blas[f"{letter}geam"](handle, T, N, 3, 4, 1, padded(b), 6, 0, None, 3, c, 5)
    close(c, b.T)
    blas[f"{letter}dgmm"](handle, RIGHT, 3, 4, padded(a), 5, spaced(x, -2), -2, c, 5)
    close(c, a * x)
    tall, sides = [padded(b)], [padded(x[:, None])]
    blas[f"{letter}gelsBatched"](handle, N, 4, 3, 1, tall, 6, sides, 6, 0, None, 1)
    close(sides[0][:3, 0], np.linalg.lstsq(b, x)[0])
    tall, tau = [padded(b)], [np.zeros(3, b.dtype)]
    blas[f"{letter}geqrfBatched"](handle, 4, 3, tall, 6, tau, 0, 1)
    close(np.triu(tall[0])[:3], np.linalg.qr(b, "r"))


@each_type
@pytest.mark.parametrize("has_pivots", [True, False])
def test_batches_of_systems(letter, has_pivots):
    a = random(letter, 2, 5, 5) + (0 if has_pivots else 5) * np.eye(5, dtype=TYPES[letter])
    a[1] = 0
    factors, inverses = list(map(padded, a)), list(map(padded, a))
    pivots, info = np.zeros(10, np.int32) if has_pivots else None, np.full(2, 9, np.int32)
    blas[f"{letter}getrfBatched"](handle, 5, factors, 7, pivots, info, 2)
    assert info.tolist() == [0, 1]
    blas[f"{letter}getriBatched"](handle, 5, factors, 7, pivots, inverses, 7, info, 2)
    close(inverses[0] @ a[0], np.eye(5))
    assert info.tolist() == [0, 1]
    b = [padded(a[0].T)]
    blas[f"{letter}getrsBatched"](handle, T, 5, 5, factors, 7, pivots, b, 7, 0, 1)
    close(b[0], np.eye(5))
    blas[f"{letter}matinvBatched"](handle, 5, [padded(a[0])], 7, b, 7, info, 1)
    close(b[0], inverses[0])


def test_scalars_on_the_device_are_read_when_a_graph_runs():
    own, stream, graph, executable = blas.create("Create"), *(ctypes.c_void_p() for _ in range(3))
    x, norm = OnDevice(np.float32([3, 4])), OnDevice(np.zeros(1, np.float32))
    RUNTIME.cudaStreamCreate(ctypes.byref(stream))
    blas.SetStream(own, stream.value)
    blas.SetPointerMode(own, 1)
    assert RUNTIME.cudaStreamBeginCapture(stream, 0) == 0
    blas.Snrm2(own, 2, x, 1, norm)
    blas.Sscal(own, 2, norm, x, 1)
    assert RUNTIME.cudaStreamEndCapture(stream, ctypes.byref(graph)) == 0
    assert x.fetch().tolist() == [3, 4]
    assert RUNTIME.cudaGraphInstantiate(ctypes.byref(executable), graph, ctypes.c_uint64()) == 0
    for _ in range(2):
        assert RUNTIME.cudaGraphLaunch(executable, stream) == 0
    assert x.fetch().tolist() == [375, 500]
    assert blas.status("Sscal", own, 2, 1, x, 1) == INVALID_VALUE


@each_type
def test_products_need_no_copy_to_the_host(letter):
    a, c = OnDevice(np.eye(2, dtype=TYPES[letter])), OnDevice(np.zeros(4, TYPES[letter]))
    with mock.patch.object(SESSION.device.backend, "read", side_effect=AssertionError):
        blas[f"{letter}gemm"](handle, N, N, 2, 2, 2, 3, a, 2, a, 2, 0, c, 2)
        blas[f"{letter}gemv"](handle, N, 2, 2, 1, a, 2, a, 1, 1, c, 1)
        assert RUNTIME.cudaDeviceSynchronize() == 0
    assert c.fetch().tolist() == [4, 0, 0, 3]


@pytest.mark.parametrize("repeat", range(2))
def test_copies(repeat):
    matrix, vector, back = padded(np.zeros((2, 3), np.float32)), spaced(np.zeros(3), 2), Host(np.zeros(3))
    for form, stream in {"": (), "Async": (0,)}.items():
        values, whole = random("S", 3, 2), Host(np.zeros((3, 2), np.float32))
        blas[f"SetMatrix{form}"](2, 3, 4, Host(values), 2, matrix, 4, *stream)
        blas[f"GetMatrix{form}"](2, 3, 4, matrix, 4, whole, 2, *stream)
        assert matrix.T.tolist() == whole.array.tolist() == values.tolist()
        blas[f"SetVector{form}"](3, 8, Host(values[:, 0], np.float64), 1, vector, 2, *stream)
        blas[f"GetVector{form}"](3, 8, vector, 2, back, 1, *stream)
        assert vector.tolist() == back.array.tolist() == values[:, 0].tolist()


def test_bad_arguments(capfd):
    a = np.zeros(4, np.float32)
    good = [handle, N, N, 2, 2, 2, 1, a, 2, a, 2, 0, a.copy(), 2]
    for index, value in [
        (1, 9),
        (1, 3),
        (3, -1),
        (5, -1),
        (6, None),
        (6, a),
        (7, None),
        (7, Host(a)),
        (8, 1),
        (13, 3),
        (4, 1 << 30),
    ]:
        assert blas.status("Sgemm", *good[:index], value, *good[index + 1 :]) == INVALID_VALUE
    assert "cublasSgemm_v2: C needs 20 bytes, and its allocation has 16" in capfd.readouterr().err
    assert blas.status("Sgemm", 0, *good[1:]) == NOT_INITIALIZED
    assert blas.status("Sgemv", handle, N, 2, 2, 1, a, 2, a, 0, 0, a, 1) == INVALID_VALUE
    assert blas.status("Sscal_v2_64", handle, 1 << 40, 1, a, 1) == NOT_SUPPORTED
    assert blas.stubs.cublasUint8gemmBias() == NOT_SUPPORTED
    assert "cublasUint8gemmBias is not supported" in capfd.readouterr().err


@pytest.mark.parametrize("repeat", range(2))
def test_mixed_types_in_level_1(repeat):
    for letter, prefix in {"C": "Cs", "Z": "Zd"}.items():
        x0, y0 = random(letter, 4), random(letter, 4)
        x, y = spaced(x0, 2), spaced(y0, -2)
        blas[f"{prefix}scal"](handle, 4, 3, x, 2)
        blas[f"{prefix}rot"](handle, 4, x, 2, y, -2, 0.6, 0.8)
        close([x, y], [1.8 * x0 + 0.8 * y0, 0.6 * y0 - 2.4 * x0])
    x, y, half, single = np.float16([300, -400]), spaced(np.float16([1, 2]), -2), code(np.float16), code(np.float32)
    pair = handle, 2, x, half, 1, y, half, -2
    result, index = Host(0, np.float16), Host(0, np.int64)
    for name, expected in {"Nrm2Ex": 500, "AsumEx": 700}.items():
        blas[name](handle, 2, x, half, 1, result, half, single)
        assert result.value == expected
    for name, expected in {"IamaxEx": 2, "IaminEx": 1}.items():
        blas[name](handle, 2, x, half, 1, index)
        assert index.value == expected
    for name in ("DotEx", "DotcEx"):
        blas[name](*pair, result, half, single)
        assert result.value == -500
    assert blas.status("DotEx", handle, 2, x, half, 1, y, single, 1, result, half, single) == NOT_SUPPORTED
    blas.AxpyEx(handle, 2, Host(2, np.float32), single, *pair[2:], single)
    blas.ScalEx(handle, 2, Host(0.5, np.float32), single, y, half, 2, single)
    blas.SwapEx(*pair)
    assert (x.tolist(), y.tolist()) == ([300.5, -399], [300, -400])
    blas.RotEx(*pair, Host(0, np.float16), Host(1, np.float16), half, single)
    assert (x.tolist(), y.tolist()) == ([300, -400], [-300.5, 399])
    blas.RotmEx(*pair, Host([-1, 2, 0, 0, 1], np.float16), half, single)
    blas.CopyEx(*pair)
    assert y.tolist() == [600, -800]
    a, b, c, s = (Host(value, np.float16) for value in (3, 4, 0, 0))
    blas.RotgEx(handle, a, b, half, c, s, half, single)
    assert [a.value, c.value, s.value] == np.float16([5, 0.6, 0.8]).tolist()
    parameters = Host(np.zeros(5), np.float16)
    scalars = [item for value in (2, 3, 1, 4) for item in (Host(value, np.float16), half)]
    blas.RotmgEx(handle, *scalars, parameters, half, single)
    np.testing.assert_array_equal(parameters.array, np.float16(scipy.linalg.blas.srotmg(2, 3, 1, 4)))


@pytest.mark.parametrize("trans", [N, T])
@pytest.mark.parametrize(
    ("name", "source", "to"),
    [("HSH", np.float16, np.float16), ("HSS", np.float16, np.float32), ("TST", BF16, BF16), ("TSS", BF16, np.float32)],
)
def test_narrow_matrices_and_vectors(name, source, to, trans):
    a0, x0, y0 = np.arange(6).reshape(2, 3) - 2, np.array([1, -2, 3]), np.array([5, 7])
    a, x, y = padded(op(trans, a0).astype(source)), spaced(x0.astype(source), -2), spaced(y0.astype(to), 2)
    blas[f"{name}gemvBatched"](handle, trans, *a.shape, 2, [a], ld(a), [x], -2, 1, [y], 2, 1)
    blas[f"{name}gemvStridedBatched"](handle, trans, *a.shape, 1, a, ld(a), 0, x, -2, 0, 1, y, 2, 0, 1)
    np.testing.assert_array_equal(y.astype(int), 3 * a0 @ x0 + y0)


@pytest.mark.parametrize("repeat", range(2))
def test_other_names_of_products(repeat):
    a0, b0, c0 = (np.arange(size).reshape(shape) - 3 for size, shape in [(6, (2, 3)), (12, (3, 4)), (8, (2, 4))])
    for name, dtype in OTHER_PRODUCTS.items():
        a, b, c = (padded(matrix.astype(dtype)) for matrix in (a0.T, b0, c0))

        def describe(matrix, name=name):
            typed = [code(matrix.dtype)] if name.endswith("Ex") else []
            pointer = [matrix] if "Batched" in name and "Strided" not in name else matrix
            return [pointer, *typed, ld(matrix), *([0] if "Strided" in name else [])]

        ending = [*([1] if "Batched" in name else []), *([COMPUTE_32F, -1] if name.startswith("Gemm") else [])]
        blas[name](
            handle, T, N, 2, 4, 3, Host(2, dtype), *describe(a), *describe(b), Host(3, dtype), *describe(c), *ending
        )
        np.testing.assert_array_equal(c, 2 * a0 @ b0 + 3 * c0, name)


@pytest.mark.parametrize("repeat", range(2))
@pytest.mark.parametrize("name", ["SgemmGroupedBatched", "DgemmGroupedBatched", "GemmGroupedBatchedEx"])
def test_groups_of_products(name, repeat):
    letter = name[0].replace("G", "S")
    a = [padded(random(letter, *shape)) for shape in [(2, 3), (2, 3), (4, 5)]]
    b = [padded(random(letter, *shape)) for shape in [(3, 2), (3, 2), (4, 1)]]
    c = [padded(np.ones(shape, TYPES[letter])) for shape in [(2, 2), (2, 2), (5, 1)]]
    typed = [code(np.float32)] if name.endswith("Ex") else []
    alpha, beta = Host([2, 3], TYPES[letter]), Host([0, 1], TYPES[letter])
    matrices = a, *typed, (4, 6), b, *typed, (5, 6), beta, c, *typed, (4, 7)
    blas[name](
        handle, (N, T), (N, N), (2, 5), (2, 1), (3, 4), alpha, *matrices, 2, (2, 1), *[COMPUTE_32F][: len(typed)]
    )
    for result, expected in zip(c, [2 * a[0] @ b[0], 2 * a[1] @ b[1], 3 * a[2].T @ b[2] + 1], strict=True):
        close(result, expected)


def test_a_product_of_many_tiles_with_scalars_on_the_device():
    own = blas.create("Create")
    blas.SetPointerMode(own, 1)
    a, b, c = padded(random("S", 70, 19)), padded(random("S", 19, 130)), padded(random("S", 70, 130) * np.nan)
    blas.Sgemm(own, N, N, 70, 130, 19, np.float32([2]), a, ld(a), b, ld(b), np.float32([0]), c, ld(c))
    close(c, 2 * a @ b)
    blas.Sgemm(own, N, N, 70, 130, 19, np.float32([0]), padded(a * np.nan), ld(a), b, ld(b), np.float32([2]), c, ld(c))
    close(c, 4 * a @ b)


@each_type
def test_xt_takes_the_programs_own_memory(letter):
    xt = blas.create("XtCreate")
    a, b = random(letter, 3, 3) + 3 * np.eye(3, dtype=TYPES[letter]), random(letter, 3, 3)
    lower, c = np.tril(a), Host(np.zeros_like(a))
    symmetric = lower + np.tril(a, -1).T
    hermitian = np.tril(a, -1) + op(C, np.tril(a, -1)) + np.diag(a.diagonal().real)
    # A row of a `Host` is a column to cuBLAS. B is on the device, since the two kinds of memory may be mixed.
    left, right, square = (Host(a.T.copy()), 3), (padded(b), 5), (3, 3, 1)
    cases = {
        "gemm": ((N, T, 3, *square, *left, *right, 0), a @ b.T),
        "symm": ((LEFT, LOWER, *square, *left, *right, 0), symmetric @ b),
        "spmm": ((LEFT, LOWER, *square, Host(a.T[np.triu_indices(3)]), *right, 0), symmetric @ b),
        "syrk": ((LOWER, N, *square, *left, 0), np.tril(a @ a.T)),
        "syr2k": ((LOWER, N, *square, *left, *right, 0), np.tril(a @ b.T + b @ a.T)),
        "syrkx": ((LOWER, N, *square, *left, *right, 0), np.tril(a @ b.T)),
        "hemm": ((LEFT, LOWER, *square, *left, *right, 0), hermitian @ b),
        "herk": ((LOWER, N, *square, *left, 0), np.tril(a @ op(C, a))),
        "her2k": ((LOWER, N, *square, *left, *right, 0), np.tril(a @ op(C, b) + b @ op(C, a))),
        "herkx": ((LOWER, N, *square, *left, *left, 0), np.tril(a @ op(C, a))),
        "trmm": ((LEFT, LOWER, N, 0, *square, *left, *right), lower @ b),
    }
    for name, (arguments, expected) in cases.items():
        if letter in "CZ" or not name.startswith("he"):
            c.array[...] = 0
            blas[f"Xt{letter}{name}"](xt, *arguments, c, 3)
            close(c.array.T, expected)
    blas[f"Xt{letter}trsm"](xt, LEFT, LOWER, N, 0, *square, *left, c, 3)
    close(c.array.T, b)
    blas.XtDestroy(xt)


def test_settings():
    own, xt, value = blas.create("Create"), blas.create("XtCreate"), Host(0, np.int64)
    for name, default in {**dict.fromkeys(SETTINGS, 0), "EmulationSpecialValuesSupport": 0xFFFF}.items():
        check_setting(blas, own, name, default, 1)
    check_setting(blas, xt, "BlockDim", 1024, 64, prefix="Xt")
    check_setting(blas, xt, "PinningMemMode", 0, 1, prefix="Xt")
    blas.XtDeviceSelect(xt, 1, (0,))
    blas.XtSetCpuRoutine(xt, 0, 0, None)
    blas.XtSetCpuRatio(xt, 0, 0, 0.5)
    blas.SetWorkspace(own, None, 0)
    for name, arguments, expected in [
        ("XtGetNumBoards", (1, (0,)), 1),
        ("GetStream", (own,), 0),
        ("XtMaxBoards", (), 1),
        ("GetProperty", (0,), 13),
        ("GetVersion", (own,), 131100),
    ]:
        blas[name](*arguments, value)
        assert value.value == expected
    for name, arguments in [("XtDeviceSelect", (xt, 1, (5,))), ("SetMathMode", (own, 99)), ("XtSetBlockDim", (xt, 0))]:
        assert blas.status(name, *arguments) == INVALID_VALUE
    check_names_of_statuses(blas)
    blas.Destroy(own)
    assert blas.status("SetStream", own, 0) == NOT_INITIALIZED


def test_every_function_that_is_served_has_been_tested():
    assert blas.untested() == []
