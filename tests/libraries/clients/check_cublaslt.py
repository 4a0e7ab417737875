import ctypes
from unittest import mock

import ml_dtypes
import numpy as np
import pytest
from calling import RANDOM, RUNTIME, Host, OnDevice, T, close, code, ld, padded, random, stride
from probing import ProbedLibrary, check_names_of_statuses

from pumice.cuda.libraries.cublaslt.descriptors import Emulation, Layout, Operation, Preference, Transform
from pumice.cuda.libraries.headers.cublaslt import cublasLtEpilogue
from pumice.cuda.session import SESSION

INVALID_VALUE, NOT_SUPPORTED = 7, 15
lt = ProbedLibrary("cublasLt", INVALID_VALUE)
handle = lt.create("Create")
COMPUTE_32F, COMPUTE_64F, COMPUTE_32I = 68, 70, 72
DOUBLE, ONE, ZERO = code(np.float64), Host(1.0), Host(0.0)
ROW_MAJOR, COL32, COL4_4R2_8C, COL32_2R_4R4 = range(1, 5)
# Each kind of descriptor, with its class and the arguments that create one.
KINDS = {
    "MatrixLayout": (Layout, (DOUBLE, 1, 1, 1)),
    "MatmulDesc": (Operation, (COMPUTE_64F, DOUBLE)),
    "MatmulPreference": (Preference, ()),
    "MatrixTransformDesc": (Transform, (DOUBLE,)),
    "EmulationDesc": (Emulation, ()),
}


def number_of(kind, name):
    described, _ = KINDS[kind]
    return described.enumeration[described.prefix + name]


def descriptor(kind, *arguments, **attributes):
    made = lt.create(f"{kind}Create", *arguments)
    for name, value in attributes.items():
        lt[f"{kind}SetAttribute"](made, number_of(kind, name), Host(value), value.nbytes)
    return made


def layout(matrices, step=None, **attributes):
    """The matrices are padded, unless a step is given."""
    if matrices.ndim == 3:
        attributes = {
            "BATCH_COUNT": np.int32(len(matrices)),
            "STRIDED_BATCH_OFFSET": np.int64(stride(matrices)),
            **attributes,
        }
    return descriptor("MatrixLayout", code(matrices.dtype), *matrices.shape[-2:], step or ld(matrices), **attributes)


def product(epilogue="DEFAULT", types=(COMPUTE_64F, DOUBLE), **attributes):
    return descriptor(
        "MatmulDesc", *types, EPILOGUE=np.uint32(cublasLtEpilogue[f"CUBLASLT_EPILOGUE_{epilogue}"]), **attributes
    )


def multiply(described, alpha, a, b, beta, c, d):
    matrices = a, layout(a), b, layout(b), beta, c, layout(d), d, layout(d)
    lt.Matmul(handle, described, alpha, *matrices, None, None, 0, 0)


def gelu(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def test_batches_orders_and_transposes():
    a, c, d = (padded(random("D", 2, *shape)) for shape in [(5, 3), (3, 4), (3, 4)])
    b = random("D", 2, 5, 4)
    b_layout = layout(b, 4, STRIDED_BATCH_OFFSET=np.int64(20), ORDER=np.int32(ROW_MAJOR))
    arguments = Host(2.0), a, layout(a), b, b_layout, Host(3.0), c, layout(c), d, layout(d), None, None, 0, 0
    lt.Matmul(handle, product(TRANSA=np.int32(T)), *arguments)
    close(d, 2 * a.swapaxes(1, 2) @ b + 3 * c)
    assert lt.status("Matmul", handle, product(), *arguments) == INVALID_VALUE


def test_arrays_of_pointers():
    a, b, d = (random("D", 2, *shape) for shape in [(3, 5), (5, 4), (3, 4)])
    lists = [list(map(padded, stack)) for stack in (a, b, d)]
    layouts = [layout(stack, BATCH_MODE=np.uint32(1)) for stack in (a, b, d)]
    left, right, result = zip(lists, layouts, strict=True)
    lt.Matmul(handle, product(), ONE, *left, *right, ONE, *result, *result, None, None, 0, 0)
    close(np.array(lists[2]), a @ b + d)


@pytest.mark.parametrize(("m", "n", "k"), [(0, 2, 3), (2, 0, 3), (3, 2, 0)])
def test_empty_sizes(m, n, k):
    c, d = padded(random("D", m, n)), padded(random("D", m, n))
    multiply(product(), ONE, padded(random("D", m, k)), padded(random("D", k, n)), Host(2.0), c, d)
    close(d, 2 * c)


@pytest.mark.parametrize("mode", range(1, 5))
def test_factors_on_the_device(mode):
    a, b, c, d = (padded(random("D", *shape)) for shape in [(3, 5), (5, 4), (3, 4), (3, 4)])
    alpha = np.array([2.0, 0, 3]) if mode > 1 else np.array([2.0])
    beta, given_beta = [(alpha - 1,) * 2, (alpha - 1,) * 2, (np.zeros(1), None), (np.ones(1), ONE)][mode - 1]
    multiply(product(POINTER_MODE=np.int32(mode)), alpha, a, b, given_beta, c, d)
    close(d, alpha[:, None] * (a @ b) + beta[:, None] * c)


@pytest.mark.parametrize("activation", ["RELU", "GELU"])
@pytest.mark.parametrize("dtype", [np.float64, ml_dtypes.bfloat16])
def test_epilogues(activation, dtype):
    is_double = dtype is np.float64
    types = (COMPUTE_64F, DOUBLE) if is_double else (COMPUTE_32F, code(np.float32))
    one, zero = (Host(value, dtype if is_double else np.float32) for value in (1, 0))
    a0, b0, bias0 = (RANDOM.integers(-4, 5, shape) / 4 for shape in [(2, 9, 5), (2, 5, 4), (2, 9)])
    bias0 += 1 / 32  # ReLU has no gradient at zero
    a, b, d = padded(a0.astype(dtype)), padded(b0.astype(dtype)), padded(np.zeros((2, 9, 4), dtype))
    auxiliary = OnDevice(np.zeros((2, 4, 128), dtype))
    steps = {"EPILOGUE_AUX_LD": 128, "EPILOGUE_AUX_BATCH_STRIDE": 512, "BIAS_BATCH_STRIDE": 9}

    def check(epilogue, expected, gradient=None):
        bias = OnDevice(bias0.astype(dtype))
        attributes = {"BIAS_POINTER": bias.address, "EPILOGUE_AUX_POINTER": auxiliary.address, **steps}
        described = product(epilogue, types, **{name: np.int64(value) for name, value in attributes.items()})
        multiply(described, one, a, b, zero, None, d)
        tolerance = 1e-7 if is_double else 0.05
        np.testing.assert_allclose(d.astype(float), expected, atol=tolerance, err_msg=epilogue)
        if gradient is not None:
            np.testing.assert_allclose(bias.fetch()[:, : gradient.shape[1]].astype(float), gradient, atol=tolerance)

    function = gelu if activation == "GELU" else lambda x: np.maximum(x, 0)
    plain = a0 @ b0
    x = plain + bias0[..., None]
    check("BIAS", x)
    for ending, expected in {"": plain, "_AUX": plain, "_BIAS": x, "_AUX_BIAS": x}.items():
        check(activation + ending, function(expected))
    backward = plain * (function(x + 1e-6) - function(x - 1e-6)) / 2e-6
    check(f"D{activation}", backward)
    check(f"D{activation}_BGRAD", backward, backward.sum(axis=2))
    check("BGRADA", plain, a0.sum(axis=2))
    check("BGRADB", plain, b0.sum(axis=1))


def test_an_epilogue_needs_no_copy_to_the_host():
    identity = np.eye(2)
    a, d, square = OnDevice(identity), OnDevice(np.zeros(4)), layout(identity, 2)
    described = product("RELU_BIAS", BIAS_POINTER=np.uint64(a.address))
    with mock.patch.object(SESSION.device.backend, "read", side_effect=AssertionError):
        lt.Matmul(handle, described, Host(-3.0), a, square, a, square, ZERO, d, square, d, square, None, None, 0, 0)
        assert RUNTIME.cudaDeviceSynchronize() == 0
    assert d.fetch().tolist() == [0, 0, 1, 0]


def test_bytes_are_rounded_and_saturated():
    a, b = (padded(RANDOM.integers(-30, 30, shape).astype(np.int8)) for shape in [(4, 8), (8, 4)])
    d = padded(np.zeros((4, 4), np.int8))
    multiply(product(types=(COMPUTE_32I, code(np.float32))), Host(0.25, np.float32), a, b, Host(0, np.float32), None, d)
    np.testing.assert_array_equal(d, np.clip(np.rint(a.astype(int) @ b / 4), -128, 127))


def test_tiled_orders():
    a, b = (padded(RANDOM.integers(-9, 9, (rows, 33)).astype(np.int8)) for rows in (35, 9))
    one, zero, step = Host(1, np.int32), Host(0, np.int32), 32 * 64

    def transform(source, source_layout, to, to_layout, **attributes):
        described = descriptor("MatrixTransformDesc", code(np.float32), **attributes)
        factors = Host(1, np.float32), source, source_layout, Host(0, np.float32), None, 0
        lt.MatrixTransform(handle, described, *factors, to, to_layout, 0)

    def tiled(matrix, order):
        stored = np.zeros(2 * step, matrix.dtype), layout(matrix, step, ORDER=np.int32(order))
        transform(matrix, layout(matrix), *stored)
        return stored

    row, column = np.indices(a.shape)
    within_tiles = {
        COL32: row * 32 + column % 32,
        COL4_4R2_8C: row // 8 * 256 + row % 2 * 128 + column % 32 // 4 * 16 + row % 8 // 2 * 4 + column % 4,
        COL32_2R_4R4: row // 32 * 1024 + ((row % 8 // 2 * 4 + row % 32 // 8) * 2 + row % 2) * 32 + column % 32,
    }
    for order, offsets in within_tiles.items():
        np.testing.assert_array_equal(tiled(a, order)[0][column // 32 * step + offsets], a)
    result, transposed = tiled(padded(np.zeros((35, 9), np.int32)), COL32), padded(np.zeros((9, 35)))
    described = product(types=(COMPUTE_32I, code(np.int32)), TRANSB=np.int32(T))
    factors = *tiled(a, COL32), *tiled(b, COL4_4R2_8C)
    lt.Matmul(handle, described, one, *factors, zero, *result, *result, None, None, 0, 0)
    transform(*result, transposed, layout(transposed), TRANSA=np.int32(T))
    np.testing.assert_array_equal(transposed, b.astype(int) @ a.T)


def test_algorithms():
    problem = handle, product(), *[layout(np.eye(2))] * 4
    algorithm, value, size = Host(np.ones(12)), Host(9, np.int32), Host(9)
    for form, stream in {"": (), "ForStream": (0,)}.items():
        lt[f"MatmulAlgoGetHeuristic{form}"](*problem, descriptor("MatmulPreference"), 3, algorithm, value, *stream)
        lt[f"MatmulAlgoCheck{form}"](*problem, algorithm, algorithm, *stream)
        assert (value.value, algorithm.array[8]) == (1, 0)  # the second is the size of the workspace
    types = handle, COMPUTE_64F, *[DOUBLE] * 5
    lt.MatmulAlgoGetIds(*types, 4, Host(9, np.int32), value)
    lt.MatmulAlgoInit(*types, 7, algorithm)
    lt.MatmulAlgoConfigSetAttribute(algorithm, 1, Host(5, np.int32), 4)
    for attribute, expected in enumerate([7, 5, 1]):  # its number, its tile and its count of splits
        lt.MatmulAlgoConfigGetAttribute(algorithm, attribute, value, 4, size)
        assert value.value == expected
    lt.MatmulAlgoCapGetAttribute(algorithm, 6, None, 0, size)  # the tiles
    lt.MatmulAlgoCapGetAttribute(algorithm, 11, value, 4, None)  # the pointer modes
    assert (size.value, value.value) == (0, 31)
    lt.HeuristicsCacheSetCapacity(5)
    lt.HeuristicsCacheGetCapacity(size)
    assert size.value == 5


@pytest.mark.parametrize("kind", KINDS)
def test_attributes(kind):
    described, arguments = KINDS[kind]
    room, size = Host(np.zeros(32)), Host(0)
    lt[f"{kind}Init_internal"](room.array.ctypes.data, room.array.nbytes, *arguments)
    made = descriptor(kind, *arguments)
    for each in (made, room.array.ctypes.data):
        for name, default in described.defaults.items():
            value = Host(0, default.dtype)
            lt[f"{kind}SetAttribute"](each, number_of(kind, name), Host(2, default.dtype), default.nbytes)
            lt[f"{kind}GetAttribute"](each, number_of(kind, name), value, default.nbytes, size)
            assert (value.value, size.value) == (2, default.nbytes)
            assert lt.status(f"{kind}SetAttribute", each, number_of(kind, name), value, 3) == INVALID_VALUE
    for name, default in described.fixed.items():
        lt[f"{kind}SetAttribute"](made, number_of(kind, name), Host(default), default.nbytes)
        assert (
            lt.status(f"{kind}SetAttribute", made, number_of(kind, name), Host(default + 1), default.nbytes)
            == NOT_SUPPORTED
        )
    lt[f"{kind}Destroy"](made)
    assert lt.status(f"{kind}Destroy", made) == INVALID_VALUE


def test_versions():
    major = Host(0, np.int32)
    lt.GetProperty(0, major)
    assert lt.result("GetVersion", ctypes.c_size_t) // 10_000 == major.value == 13
    check_names_of_statuses(lt)
    lt.Destroy(lt.create("Create"))


def test_every_function_that_is_served_has_been_tested():
    assert lt.untested() == []
