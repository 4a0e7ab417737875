import numpy as np
import pytest
from calling import Host, Library, OnDevice, T, close, code, padded, random, stride

from pumice.cuda.libraries.headers.cublaslt import (
    cublasLtEpilogue,
    cublasLtMatmulDescAttributes,
    cublasLtMatrixLayoutAttribute,
)

lt = Library("cublasLt")
handle = lt.create("Create")
INVALID_VALUE, NOT_SUPPORTED, COMPUTE_64F = 7, 15, 70
DOUBLE, ONE, ZERO = code(np.float64), Host(1.0), Host(0.0)


def layout(rows, columns, ld, **attributes):
    made = lt.create("MatrixLayoutCreate", DOUBLE, rows, columns, ld)
    for name, value in attributes.items():
        lt.MatrixLayoutSetAttribute(
            made, cublasLtMatrixLayoutAttribute[f"CUBLASLT_MATRIX_LAYOUT_{name}"], Host(value), value.nbytes
        )
    return made


def product(epilogue="DEFAULT", **attributes):
    made = lt.create("MatmulDescCreate", COMPUTE_64F, DOUBLE)
    for name, value in dict(attributes, EPILOGUE=np.uint32(cublasLtEpilogue[f"CUBLASLT_EPILOGUE_{epilogue}"])).items():
        lt.MatmulDescSetAttribute(
            made, cublasLtMatmulDescAttributes[f"CUBLASLT_MATMUL_DESC_{name}"], Host(value), value.nbytes
        )
    return made


def gelu(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def test_batches_orders_and_transposes():
    a, b, c, d = (
        padded(random("D", 2, 5, 3)),
        random("D", 2, 5, 4),
        padded(random("D", 2, 3, 4)),
        padded(random("D", 2, 3, 4)),
    )
    batch = {"BATCH_COUNT": np.int32(2)}
    a_layout = layout(5, 3, 7, **batch, STRIDED_BATCH_OFFSET=np.int64(stride(a)))
    b_layout = layout(5, 4, 4, **batch, STRIDED_BATCH_OFFSET=np.int64(20), ORDER=np.int32(1))
    c_layout = layout(3, 4, 5, **batch, STRIDED_BATCH_OFFSET=np.int64(stride(c)))
    transposing, algorithm, count = product(TRANSA=np.int32(T)), Host(np.zeros(12)), Host(0, np.int32)
    lt.MatmulAlgoGetHeuristic(
        handle,
        transposing,
        a_layout,
        b_layout,
        c_layout,
        c_layout,
        lt.create("MatmulPreferenceCreate"),
        1,
        algorithm,
        count,
    )
    assert count.value == 1
    arguments = Host(2.0), a, a_layout, b, b_layout, Host(3.0), c, c_layout, d, c_layout, algorithm, None, 0, 0
    lt.Matmul(handle, transposing, *arguments)
    close(d, 2 * a.swapaxes(1, 2) @ b + 3 * c)
    assert lt.status("Matmul", handle, product(), *arguments) == INVALID_VALUE


@pytest.mark.parametrize("activation", ["RELU", "GELU"])
def test_epilogues(activation):
    a, b, d = padded(random("D", 9, 5)), padded(random("D", 5, 4)), padded(random("D", 9, 4))
    bias, auxiliary = OnDevice(random("D", 9)), OnDevice(np.zeros((4, 128)))

    def multiply(epilogue):
        pointers = {"BIAS_POINTER": np.uint64(bias.address), "EPILOGUE_AUX_POINTER": np.uint64(auxiliary.address)}
        described, result = product(epilogue, **pointers, EPILOGUE_AUX_LD=np.int64(128)), layout(9, 4, 11)
        lt.Matmul(
            handle,
            described,
            ONE,
            a,
            layout(9, 5, 11),
            b,
            layout(5, 4, 7),
            ZERO,
            None,
            result,
            d,
            result,
            None,
            None,
            0,
            0,
        )

    function = gelu if activation == "GELU" else lambda x: np.maximum(x, 0)
    x = a @ b + bias.array[:, None]
    multiply(f"{activation}_AUX_BIAS")
    close(d, function(x))
    multiply(f"D{activation}_BGRAD")
    np.testing.assert_allclose(d, a @ b * (function(x + 1e-6) - function(x - 1e-6)) / 2e-6, atol=1e-7)
    close(bias.fetch(), d.sum(axis=1))
    multiply("BGRADA")
    close(bias.fetch(), a.sum(axis=1))
    multiply("BGRADB")
    close(bias.fetch()[:4], b.sum(axis=0))


def test_attributes():
    described, value, size = product(TRANSB=np.int32(T)), Host(0, np.int32), Host(0)
    attributes = cublasLtMatmulDescAttributes
    lt.MatmulDescGetAttribute(described, attributes.CUBLASLT_MATMUL_DESC_TRANSB, value, 4, size)
    assert (value.value, size.value) == (T, 4)
    assert (
        lt.status("MatmulDescSetAttribute", described, attributes.CUBLASLT_MATMUL_DESC_TRANSB, size, 8) == INVALID_VALUE
    )
    assert (
        lt.status("MatmulDescSetAttribute", described, attributes.CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, size, 8)
        == NOT_SUPPORTED
    )
