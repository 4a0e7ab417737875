"""Kernels of MLX's Metal library, against NumPy. scripts/with-tools fetches the library."""

import functools
import os
import random
import re
import struct

import numpy as np
import pytest
from helpers import assert_valid_spirv, open_device
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal

from pumice.compiler import compile_entries
from pumice.ir.target import Target

FLOATS = {"float32": (np.float32, 1e-4), "float16": (np.float16, 4e-3), "bfloat16": (bfloat16, 3e-2)}


@functools.cache
def library(device):
    return device.load(os.environ["MLX_METALLIB"])


@pytest.fixture
def mlx(device):
    return library(device).kernel


@pytest.fixture
def normal():
    rng = np.random.default_rng(0)
    return lambda *shape, dtype=np.float32: rng.standard_normal(shape).astype(dtype)


def close(got, expected, tolerance=1e-4):
    assert_allclose(got.astype(expected.dtype), expected, rtol=tolerance, atol=tolerance)


def softmax(x):
    grown = np.exp(x - x.max(-1, keepdims=True))
    return grown / grown.sum(-1, keepdims=True)


@pytest.mark.parametrize("name", FLOATS)
def test_add(mlx, normal, name):
    a, b = normal(2, 1000, dtype=FLOATS[name][0])
    out = np.zeros(1100, a.dtype)
    mlx(f"vv_Add{name}").dispatch_threads(1000, 256, (a, b, out))
    assert_array_equal(out, np.concatenate([a + b, np.zeros(100, a.dtype)]))


def test_exp(mlx, normal):
    x, out = normal(777) * 20, np.zeros(777, np.float32)
    mlx("v_Expfloat32float32").dispatch_threads(777, 128, {"in": x, "out": out})
    assert_allclose(out, np.exp(x), rtol=1e-6)


@pytest.mark.parametrize("name", FLOATS)
def test_softmax(mlx, normal, name):
    x = normal(5, 1000, dtype=FLOATS[name][0])
    mlx(f"block_softmax_{name}")(5, 256, (x, out := np.zeros_like(x), 1000))
    assert_allclose(out.astype(float), softmax(x.astype(float)), rtol=2 * FLOATS[name][1], atol=1e-6)


def test_logsumexp(mlx, normal):
    x, out = normal(5, 300), np.zeros(5, np.float32)
    mlx("block_logsumexp_float32")(5, 96, (x, out, 300))
    close(out, np.log(np.exp(x).sum(1)))


def test_rms_norm(mlx, normal):
    x, w = normal(4, 333), normal(333)
    mlx("rmsfloat32")(4, 96, (x, w, out := np.zeros_like(x), 1e-5, 333, 1))
    close(out, w * x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-5))


def test_layer_norm(mlx, normal):
    x, (w, b) = normal(4, 333), normal(2, 333)
    mlx("layer_normfloat32")(4, 64, (x, w, b, out := np.zeros_like(x), 1e-5, 333, 1, 1))
    close(out, w * (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) + b)


def test_sum(mlx, normal):
    x, out = normal(3, 1500), np.zeros(3, np.float32)
    mlx("all_reduce_sumfloat32")((1, 3), 128, (x, out, x.size, 1500))
    close(out, x.sum(1))


@pytest.mark.parametrize(
    ("name", "expect"),
    [
        ("inclusive_sum_float32_float32", lambda x: x.cumsum(1)),
        ("exclusive_sum_float32_float32", lambda x: x.cumsum(1) - x),
        ("inclusive_max_float32_float32", lambda x: np.maximum.accumulate(x, 1)),
        ("reverse_inclusive_sum_float32_float32", lambda x: x[:, ::-1].cumsum(1)[:, ::-1]),
    ],
)
def test_scan(mlx, normal, name, expect):
    x = normal(3, 700)
    mlx(f"contig_scan_{name}")((1, 3), 64, (x, out := np.zeros_like(x), 700))
    close(out, expect(x))


def test_sort(mlx, normal):
    x, order = normal(4, 100), np.zeros((4, 100), np.uint32)
    mlx("c_block_sort_float32_float32_bn32_tn4")((1, 4), 32, (x, out := np.zeros_like(x), 100, 1, 1, 100, 100))
    mlx("carg_block_sort_float32_uint32_bn32_tn4")((1, 4), 32, (x, order, 100, 1, 1, 100, 100))
    assert_array_equal(out, np.sort(x))
    assert_array_equal(order, np.argsort(x))


@pytest.mark.parametrize("name", ["argmax", "argmin"])
def test_arg_reduce(mlx, normal, name):
    x, out = normal(6, 1000), np.zeros(6, np.uint32)
    mlx(f"{name}_float32").dispatch_threads((128, 6), 128, (x, out, 6, 1000, 1, 1, 1, 1000))
    assert_array_equal(out, getattr(x, name)(1))


def test_gemv(mlx, normal):
    matrix, vector, out = normal(50, 300), normal(300), np.zeros(50, np.float32)
    arguments = {0: matrix, 1: vector, 3: out, 4: 300, 5: 50, 6: 300, 11: 0, 12: 0}
    mlx("gemv_float32_bm4_bn1_sm1_sn32_tm4_tn4_nc0_axpby0")(4, (32, 1, 4), arguments)
    close(out, matrix @ vector)


@pytest.mark.parametrize(
    ("name", "m", "n", "k"), [("float32", 64, 32, 48), ("float32", 45, 70, 37), ("float16", 32, 32, 32)]
)
def test_gemm(mlx, normal, name, m, n, k):
    dtype, tolerance = FLOATS[name]
    a, b, out, tiles = (
        normal(m, k, dtype=dtype),
        normal(k, n, dtype=dtype),
        np.zeros((m, n), dtype),
        (-(-n // 32), -(-m // 32)),
    )
    constants = {
        10: False,
        100: False,
        110: False,
        "align_M": m % 32 == 0,
        "align_N": n % 32 == 0,
        "align_K": k % 16 == 0,
    }
    plan = struct.pack("<8i3q3i4x", m, n, k, k, n, n, *tiles, 0, 0, 0, 0, k // 16, 1)
    mlx(f"steel_gemm_fused_nn_{name}_{name}_bm32_bn32_bk16_wm2_wn2", constants)(
        tiles, (32, 2, 2), (a, b, None, out, plan)
    )
    close(out, a.astype(float) @ b.astype(float), tolerance)


def test_quantized_product(mlx, normal):
    q = np.random.default_rng(0).integers(0, 16, (16, 512), np.uint32)
    packed = (q.reshape(16, -1, 8) << np.arange(0, 32, 4)).sum(2).astype(np.uint32)
    (scales, biases), x, y = normal(2, 16, 8), normal(2, 512), np.zeros((2, 16), np.float32)
    mlx("affine_qmv_fast_float_gs_64_b_4_hgs_0_batch_0_pr_0_r_4")(
        (2, 2), (32, 2), (packed, scales, biases, x, y, 512, 16)
    )
    close(y, x @ (scales.repeat(64, 1) * q + biases.repeat(64, 1)).T, 2e-3)


def test_attention(mlx, normal):
    q, (k, v) = normal(2, 1, 64), normal(2, 2, 77, 64)
    kernel = mlx("sdpa_vector_float_64_64", {**dict.fromkeys(range(20, 26), False), "window_size": 0})
    kernel(2, 1024, (q, k, v, out := np.zeros_like(q), 1, 77, 77 * 64, 64, 77 * 64, 64, 0.125))
    close(out, softmax(q @ k.transpose(0, 2, 1) / 8) @ v)


def test_causal_attention_on_matrices(mlx, normal):
    q, k, v = normal(3, 2, 40, 64)
    constants = {**dict.fromkeys([200, 201, 300, 302, 303], False), "do_causal": True, "window_size": 0}
    plan = struct.pack("<6if7i12q", 1, 2, 64, 40, 40, 1, 0.125, 2, 2, 1, 1, 8, 8, 0, *[2 * 40 * 64, 40 * 64, 64] * 4)
    kernel = mlx("steel_attention_float32_bq32_bk32_bd64_bv64_wm4_wn1_maskfloat32", constants)
    kernel((2, 2), (32, 4), (q, k, v, out := np.zeros_like(q), plan))
    close(out, softmax(np.where(np.tri(40), q @ k.transpose(0, 2, 1) / 8, -np.inf)) @ v)


def test_convolution(mlx, normal):
    x, w, out = normal(2, 40, 12), normal(12, 5), np.zeros((2, 36, 12), np.float32)
    mlx("depthwise_conv_1d_float32").dispatch_threads((12, 36, 2), (8, 8), (x, w, out, np.int32([480, 12, 1]), 5))
    close(out, sum(x[:, tap : tap + 36] * w[:, tap] for tap in range(5)))


@pytest.mark.parametrize("inverse", [False, True])
def test_fft(mlx, normal, inverse):
    x = normal(8, 64, 2)
    constants = {**dict.fromkeys(range(4, 13), 0), 0: inverse, 1: True, 2: 8, 6: 2}
    mlx("fft_mem_256_float2_float2", constants)(2, (1, 4, 8), (x, out := np.zeros_like(x), 64, 8))
    close(out.view(np.complex64)[..., 0], (np.fft.ifft if inverse else np.fft.fft)(x.view(np.complex64)[..., 0]))


def test_rope(mlx, normal):
    x, strides = normal(4, 10, 16), np.int64([160, 16, 1])
    arguments = (x, out := np.zeros_like(x), 3, 1.0, strides, strides, 0, 4, None, None, float(np.log2(10000)))
    mlx("rope_float32", {"forward": True, "traditional": True, "hs_transpose": False}).dispatch_threads(
        (8, 10), (8, 4), arguments
    )
    angles = np.outer(np.arange(3, 13), 10000 ** (-np.arange(8) / 8))
    close(out.view(np.complex64), x.view(np.complex64) * np.exp(1j * angles))


def test_strided_copy(mlx, normal):
    x, out = normal(13, 21), np.zeros((21, 13), np.float16)
    mlx("g2_copyfloat32float16").dispatch_threads((13, 21), (4, 8), (x, out, None, np.int64([1, 21])))
    assert_array_equal(out, x.T.astype(np.float16))


def test_random_bits(mlx):
    """Threefry-2x32 with a zero key, of the counter (0, 1)."""
    x, y, keys = 0, 1, [0, 0, 0x1BD11BDA]
    for round in range(5):
        for turn in [(13, 15, 26, 6), (17, 29, 16, 24)][round % 2]:
            x = (x + y) % 2**32
            y = (y << turn | y >> 32 - turn) % 2**32 ^ x
        x, y = (x + keys[(round + 1) % 3]) % 2**32, (y + keys[(round + 2) % 3] + round + 1) % 2**32
    mlx("rbitsc")(1, 1, (np.uint32([0, 0]), out := np.zeros(8, np.uint8), False, 8))
    assert out.view(np.uint32).tolist() == [x, y]


def sample(pattern, count):
    names = [name for name in library(open_device("cpu")).kernel_names if re.match(pattern, name)]
    return random.Random(0).sample(names, count)


def test_the_devices_agree_on_element_wise_kernels(cpu, vulkan):
    rng = np.random.default_rng(0)
    for name in sample("vv?_(?!.*(complex|Select|DivMod|Shift|(Remainder|Divide|Power)(u?int|bool)))", 60):
        *inputs, output, _ = library(cpu).library.signature(name).parameters
        data = [(rng.standard_normal(256) * 9).astype(p.element or bfloat16) for p in inputs if p.element in "ef"]
        data = data or [rng.integers(-99, 99, 256).astype(p.element) for p in inputs]
        results = [np.zeros(256, output.element or bfloat16) for _ in range(2)]
        for device, result in zip((cpu, vulkan), results, strict=True):
            library(device).kernel(name)(4, 64, (*data, result))
        tolerance = {"f": 1e-5, "e": 2e-3, "": 2e-2}.get(output.element, 0)
        assert_allclose(*(result.astype(float) for result in results), rtol=tolerance, atol=1e-37, err_msg=name)


def test_a_sample_gives_valid_spirv(cpu):
    for name in sample("", 60):
        assert_valid_spirv(compile_entries(library(cpu).library, [name], Target()).spirv)
