"""KHR's cooperative matrices, run on the devices."""

import numpy as np
import pytest
from helpers import glsl_kernel
from numpy.testing import assert_array_equal

import pumice

EXTENSIONS = ["KHR_cooperative_matrix", "KHR_memory_scope_semantics", "EXT_shader_explicit_arithmetic_types"]
TYPES = {
    "float16_t": np.float16, "float": np.float32, "double": np.float64,
    "int8_t": np.int8, "uint8_t": np.uint8, "int": np.int32,
}  # fmt: skip
SIDE = 32


def kernel_of(device, body, left="float16_t", right="float16_t", total="float", shape=(16, 16, 16)):
    m, n, k = shape
    head = "".join(f"#extension GL_{name} : require\n" for name in EXTENSIONS)
    head += f"""layout(local_size_x = 64) in;
    layout(binding = 0) buffer First {{ {left} a[]; }};
    layout(binding = 1) buffer Second {{ {right} b[]; }};
    layout(binding = 2) buffer Third {{ {total} c[]; }};
    layout(constant_id = 0) const int M = {m};
    #define Left coopmat<{left}, gl_ScopeSubgroup, M, {k}, gl_MatrixUseA>
    #define Right coopmat<{right}, gl_ScopeSubgroup, {k}, {n}, gl_MatrixUseB>
    #define Sums coopmat<{total}, gl_ScopeSubgroup, M, {n}, gl_MatrixUseAccumulator>
    const int ROWS = gl_CooperativeMatrixLayoutRowMajor, COLUMNS = gl_CooperativeMatrixLayoutColumnMajor;
    """
    return glsl_kernel(device, f"if (gl_LocalInvocationIndex < 32) return; Left x; Right y; Sums z; {body}", head)


@pytest.mark.parametrize(
    ("left", "right", "total", "shape", "layouts"),
    [
        ("float16_t", "float16_t", "float", (16, 16, 16), "ROWS ROWS ROWS"),
        ("float16_t", "float16_t", "float16_t", (16, 8, 32), "COLUMNS COLUMNS COLUMNS"),
        ("float16_t", "float16_t", "float", (8, 24, 8), "ROWS COLUMNS ROWS"),
        ("float", "float", "float", (16, 8, 8), "COLUMNS ROWS ROWS"),
        ("double", "double", "double", (8, 8, 8), "ROWS COLUMNS COLUMNS"),
        ("int8_t", "uint8_t", "int", (16, 16, 32), "ROWS ROWS ROWS"),
    ],
)
def test_a_product(device, left, right, total, shape, layouts):
    (m, n, k), layouts = shape, layouts.split()
    body = f"""coopMatLoad(x, a, 0, {SIDE}, {layouts[0]}); coopMatLoad(y, b, 0, {SIDE}, {layouts[1]});
        coopMatLoad(z, c, 0, {SIDE}, {layouts[2]}); coopMatStore(coopMatMulAdd(x, y, z), c, 0, {SIDE}, {layouts[2]});"""
    a, b, c = np.random.default_rng(0).integers(-5, 6, (3, SIDE, SIDE))
    b = b + 200 if right == "uint8_t" else b
    expected = c.copy()
    expected[:m, :n] += a[:m, :k] @ b[:k, :n]
    stored = [
        np.ascontiguousarray(matrix if layout == "ROWS" else matrix.T, TYPES[name])
        for matrix, layout, name in zip((a, b, c), layouts, (left, right, total), strict=True)
    ]
    kernel_of(device, body, left, right, total, shape)(1, None, tuple(stored))
    assert_array_equal(stored[2] if layouts[2] == "ROWS" else stored[2].T, expected)


def test_arithmetic_on_the_elements(device):
    body = """coopMatLoad(z, c, 0, 16, ROWS);
        Sums both[2] = {z * 2.0 + Sums(1.0), -z};
        for (int i = 0; i < z.length(); i++) both[0][i] *= both[int(a[0])][i];
        coopMatStore(coopmat<float16_t, gl_ScopeSubgroup, M, 16, gl_MatrixUseAccumulator>(both[0]), b, 0, 16, COLUMNS);"""
    c = np.random.default_rng(0).integers(-9, 9, (16, 16)).astype(np.float32)
    b = np.zeros((16, 16), np.float16)
    kernel_of(device, body)(1, None, (np.ones(2, np.float16), b, c))
    assert_array_equal(b.T, (2 * c + 1) * -c)


def test_the_stride_counts_the_elements_of_the_buffer(device):
    body = "coopMatLoad(x, c, 4, 16, ROWS); coopMatStore(x, a, 0, 16, ROWS);"
    halves = np.arange(17 * 32, dtype=np.float16).reshape(17, 32)
    a = np.zeros((16, 16), np.float16)
    kernel_of(device, body)(1, None, (a, a.copy(), halves.view(np.float32)))
    assert_array_equal(a, halves[:16, 8:24])


def test_a_saturating_product(device):
    body = """z = coopMatMulAdd(Left(100), Right(-100), Sums(c[0]), gl_MatrixOperandsSaturatingAccumulation);
        coopMatStore(z, c, 16, 16, ROWS);"""
    c = np.full(17 * 16, 5 - 2**31, np.int32)
    unused = np.zeros(4, np.int8)
    kernel_of(device, body, "int8_t", "int8_t", "int")(1, None, (unused, unused, c))
    assert_array_equal(c[16:], -(2**31))


def test_a_side_that_is_no_multiple_of_eight_is_refused(cpu):
    with pytest.raises(pumice.UnsupportedError, match="12 by 16"):
        kernel_of(cpu, "coopMatStore(Sums(0), c, 0, 16, ROWS);", shape=(12, 16, 16))
