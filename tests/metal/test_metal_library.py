"""The standard library of Metal source, against NumPy."""

import math

import numpy as np
import pytest
from helpers import assert_valid_spirv
from numpy.testing import assert_allclose, assert_array_equal

import pumice

HEAD = "#include <metal_stdlib>\nusing namespace metal;\n"
RANDOM = np.random.default_rng(0)
NAMES = {"float32": "float", "float16": "half", "int32": "int", "uint32": "uint", "int8": "char", "uint8": "uchar"}


def load(device, text):
    return device.load(HEAD + text, language="metal").kernel("k")


def each(device, expressions, *operands, dtype=None):
    """Evaluates expressions of a, b and c, with a thread for each element."""
    type = NAMES[operands[0].dtype.name]
    out = np.zeros((len(expressions), len(operands[0])), dtype or operands[0].dtype)
    reads = [f"{type} {name} = in[{number * out.shape[1]} + i];" for number, name in enumerate("abc"[: len(operands)])]
    writes = [f"out[{number * out.shape[1]} + i] = {text};" for number, text in enumerate(expressions)]
    text = f"""kernel void k(const device {type}* in, device {NAMES[out.dtype.name]}* out, uint i [[thread_position_in_grid]]) {{
        {" ".join(reads + writes)} }}"""
    load(device, text).dispatch_threads(out.shape[1], 64, (np.array(operands), out))
    return dict(zip(expressions, out, strict=True))


def check(device, expected, *operands, dtype=None, **tolerance):
    for text, got in each(device, list(expected), *operands, dtype=dtype).items():
        assert_allclose(got, expected[text], err_msg=text, **tolerance)


def test_functions_of_half_turns(device):
    x = np.float32([0, 0.25, -0.5, 1, 1.5, 1 / 3, -7.3, 1e-20, 1000.1, 2**23 + 1, 3e30, np.inf])
    with np.errstate(invalid="ignore"):
        angle = np.pi * np.fmod(x.astype(float), 2)
    tangent = np.where(abs(np.tan(angle)) > 1e9, np.inf * np.sign(np.sin(angle) + 1e-9), np.tan(angle))
    check(device, {"sinpi(a)": np.sin(angle), "cospi(a)": np.cos(angle), "tanpi(a)": tangent}, x, rtol=2e-7, atol=1e-15)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_the_parts_of_floats(device, dtype):
    limits = np.finfo(dtype)
    a = np.array([0, -0.0, 1, -2.75, limits.max, limits.tiny, limits.smallest_subnormal * 3, np.inf, 100.5], dtype)
    b = np.array([1, -1, 1, 0, np.inf, 0, -1, 0, np.nan], dtype)
    with np.errstate(over="ignore"):
        expected = {
            "nextafter(a, b)": np.nextafter(a, b),
            "[&] { int e; return frexp(a, e); }()": np.frexp(a)[0],
            "[&] { int2 e; frexp(vec<decltype(a), 2>(a), e); return e.y; }()": np.frexp(a)[1],
            "[&] { modf(a, b); return b; }()": np.modf(a)[1],
            "modf(a - 1, b)": np.modf(a - 1)[0],
            "clamp(ilogb(a), -200, 200)": [-200, -200, *(np.frexp(a[2:7])[1] - 1), 200, 6],
            "isnormal(a) + 2 * signbit(a) + 4 * isinf(a)": [0, 2, 1, 3, 1, 1, 0, 4, 1],
        }
    check(device, expected, a, b, rtol=0)


def test_maths_of_vectors_and_of_mixed_operands(cpu):
    a, b, c = RANDOM.uniform(0.1, 2, (3, 16)).astype(np.float32)
    v = np.stack([a, b, c])
    t = np.clip((c - 0.5) / 1, 0, 1)
    expected = {
        "pow(float2(a, b), 2).y": b**2,
        "fast::exp(half3(a, b, c)).z": np.exp(c),
        "precise::atan2(a, 1)": np.arctan2(a, 1),
        "clamp(float3(a, b, c), 0.5, 1).x": np.clip(a, 0.5, 1),
        "mix(a, b, 0.25) + step(a, b)": a + (b - a) / 4 + (b >= a),
        "smoothstep(0.5, 1.5, c)": t * t * (3 - 2 * t),
        "median3(a, b, c)": np.median(v, 0),
        "ldexp(float2(a, b), 3).y": 8 * b,
        "log(bfloat(2))": math.log(2),
        "distance(float3(a, b, c), 0)": np.linalg.norm(v, axis=0),
        "normalize(float3(a, b, c)).y": b / np.linalg.norm(v, axis=0),
        "reflect(float2(a, b), float2(0, 1)).y": -b,
        "refract(float2(0.6, -0.8), float2(0, 1), 0.5).x": 0.3,
        "numeric_limits<half>::max() + numeric_limits<short>::min() + M_PI_F": 65504 - 32768 + math.pi,
    }
    check(cpu, expected, a, b, c, rtol=2e-3)


@pytest.mark.parametrize("dtype", [np.int8, np.uint32])
def test_integers(device, dtype):
    limits = np.iinfo(dtype)
    operands = RANDOM.integers(limits.min, limits.max, (3, 64), dtype, endpoint=True)
    operands[1, :32] >>= limits.bits - 2
    a, b, c = operands.astype(object)
    expected = {
        "madsat(a, b, c)": np.clip(a * b + c, limits.min, limits.max),
        "subsat(vec<decltype(a), 2>(a), b).y": np.clip(a - b, limits.min, limits.max),
        "mulhi(a, b)": a * b >> limits.bits,
        "rhadd(a, b)": a + b + 1 >> 1,
        "absdiff(a, b) / 2": abs(a - b) // 2,
        "popcount(a)": [(x % 2**limits.bits).bit_count() for x in a],
        "extract_bits(uint(a), 2, 3)": a >> 2 & 7,
        "max3(a, b, c)": operands.max(0),
    }
    check(device, {text: np.array(numbers, float) for text, numbers in expected.items()}, *operands, rtol=0)


def test_packing(cpu):
    x = np.float32([0, 0.25, 0.5, 2])
    level = np.clip(x, 0, 1)
    expected = {
        "pack_float_to_unorm10a2(float4(0, a, 0, 1))": 3 << 30 | np.rint(level * 1023).astype(int) << 10,
        "pack_half_to_unorm565(half3(1, a, 0))": 31 | np.rint(level * 63).astype(int) << 5,
        "pack_float_to_srgb_unorm4x8(float4(a, 0, 0, a))": np.array([0, 137, 188, 255])
        + (np.array([0, 64, 128, 255]) << 24),
        "uint(rint(100 * unpack_unorm4x8_srgb_to_float(pack_float_to_srgb_unorm4x8(a)).y))": 100 * level,
        "uint(rint(-100 * unpack_snorm2x16_to_float(pack_float_to_snorm2x16(-a)).y))": 100 * level,
    }
    check(cpu, expected, x, dtype=np.uint32, rtol=0)


def test_simd_groups_and_quads(device):
    x = RANDOM.integers(-9, 9, 64).astype(np.int32)
    quads = x.reshape(-1, 4)
    groups = x.reshape(-1, 32)
    expected = {
        "simd_sum(float2(1, a)).y": groups.sum(1).repeat(32),
        "simd_prefix_exclusive_sum(a)": groups.cumsum(1) - groups,
        "int(simd_shuffle_xor(bfloat(a), 1))": x.reshape(-1, 2)[:, ::-1],
        "popcount(uint(simd_vote::vote_t(simd_ballot(a > 0))))": (groups > 0).sum(1).repeat(32),
        "quad_prefix_inclusive_sum(a)": quads.cumsum(1),
        "quad_prefix_exclusive_product(a)": np.c_[np.ones(16), quads.cumprod(1)[:, :3]],
        "quad_shuffle_rotate_down(a, 1)": np.roll(quads, -1, 1),
        "quad_shuffle_and_fill_up(a, 100, 1)": np.c_[np.full(16, 100), quads[:, :3]],
        "quad_vote::vote_t(quad_ballot(a > 0))": ((quads > 0) @ [1, 2, 4, 8]).repeat(4),
        "quad_all(a > -7) + 2 * quad_any(a > 6)": ((quads > -7).all(1) + 2 * (quads > 6).any(1)).repeat(4),
        "i % 4 ? quad_broadcast_first(a) + 100 * quad_is_first() : 0": quads[:, 1:2] * [0, 1, 1, 1] + [0, 100, 0, 0],
    }
    check(device, {text: np.ravel(numbers) for text, numbers in expected.items()}, x, rtol=0)


def test_matrices(cpu):
    text = """kernel void k(constant float4x4& a, constant float2x4& b, device float2x4& product, device float4* out) {
          product = transpose(a) * b * 2 - b;
          out[0] = a * b[1];
          out[1] = b[1] * a;
          out[2] = float4(determinant(a), determinant(float3x3(a[0].xyz, a[1].xyz, a[2].xyz)), float2x2(3)[1]);
          float2x2 listed = {{1, 2}, {3, 4}};
          out[3] = float4(listed[1], float2x2(half2x2(5, 6, 7, 8))[0]);
        }"""
    a = RANDOM.integers(-4, 4, (4, 4)).astype(np.float32)
    b = RANDOM.integers(-4, 4, (4, 2)).astype(np.float32)
    product = np.zeros((2, 4), np.float32)
    out = np.zeros((4, 4), np.float32)
    load(cpu, text)(1, 1, (a.T.copy(), b.T.copy(), product, out))
    assert_array_equal(product.T, 2 * a.T @ b - b)
    determinants = [np.linalg.det(a), np.linalg.det(a[:3, :3])]
    assert_allclose(out, [a @ b[:, 1], b[:, 1] @ a, [*determinants, 0, 3], [3, 4, 5, 6]], atol=1e-3)


def test_simdgroup_matrices(device):
    text = """kernel void k(const device half* a, const device float* b, device float* out) {
          simdgroup_half8x8 left;
          simdgroup_float8x8 right, sum(3);
          simdgroup_load(left, a, 16, ulong2(8, 1));
          simdgroup_load(right, b, 8, 0, true);
          simdgroup_multiply_accumulate(sum, left, right, sum);
          sum.thread_elements()[1] += 0.5;
          simdgroup_store(sum, out);
        }"""
    a = RANDOM.integers(-4, 4, (9, 16)).astype(np.float16)
    b = RANDOM.integers(-4, 4, (8, 8)).astype(np.float32)
    out = np.zeros((8, 8), np.float32)
    load(device, text)(1, 32, (a, b, out))
    assert_array_equal(out, a[1:, 8:] @ b.T + 3 * np.eye(8) + [0, 0.5] * 4)


def test_atomics(device):
    text = """struct Totals { atomic_float sum; atomic_int least; atomic_uint swapped; atomic_uint groups; };
        kernel void k(device Totals& totals, ushort i [[thread_index_in_threadgroup]]) {
          threadgroup atomic_uint count;
          if (i == 0) atomic_store_explicit(&count, 0, memory_order_relaxed);
          threadgroup_barrier(mem_flags::mem_threadgroup);
          if (atomic_fetch_add_explicit(&count, 1, memory_order_relaxed) == 39)
            atomic_fetch_add_explicit(&totals.groups, 1, memory_order_relaxed);
          atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst);
          atomic_fetch_add_explicit(&totals.sum, 0.5, memory_order_relaxed);
          atomic_fetch_min_explicit(&totals.least, 9 - i, memory_order_relaxed);
          uint old = atomic_load_explicit(&totals.swapped, memory_order_relaxed);
          while (!atomic_compare_exchange_weak_explicit(&totals.swapped, &old, old + 2, memory_order_relaxed, memory_order_relaxed)) {}
        }"""
    totals = np.zeros(4, np.int32)
    load(device, text)(3, 40, (totals,))
    assert [totals.view(np.float32)[0], *totals[1:]] == [60, -30, 240, 3]


def test_textures(device):
    text = """constexpr sampler pixels(coord::pixel, filter::linear);
        kernel void k(texture2d<half> image, texture2d<float, access::write> out, texture2d_array<uint, access::read> layers,
                      depth2d<float> depth, sampler given, device float4* rest, ushort2 at [[thread_position_in_grid]]) {
          out.write(float4(image.sample(pixels, float2(at) + float2(1, 0.5))), at);
          constexpr sampler nearer(compare_func::less);
          float2 middle = (float2(at) + 0.5) / float2(image.get_width(), image.get_height());
          device float4* own = rest + 3 * (at.y * 8 + at.x);
          own[0] = float4(image.sample(at.y ? given : sampler(address::repeat), middle, level(0), int2(1, 0)));
          own[1] = float4(layers.read(at, 1).x, layers.get_array_size(), depth.read(at), depth.sample_compare(nearer, middle, 7.5));
          own[2] = float4(image.gather(pixels, float2(1), int2(0), component::y));
        }"""
    image = RANDOM.integers(0, 16, (4, 8, 4)).astype(np.float32)
    layers = RANDOM.integers(0, 99, (3, 4, 8, 4)).astype(np.uint32)
    depth = image[..., 0].copy()
    out = np.zeros_like(image)
    rest = np.zeros((4, 8, 3, 4), np.float32)
    given = pumice.Sampler(device, addressing="wrap")
    load(device, text)(
        1, (8, 4), {"image": image, "out": out, "layers": layers, "depth": depth, "given": given, "rest": rest}
    )
    assert_allclose(out, (image + image[:, [1, 2, 3, 4, 5, 6, 7, 7]]) / 2, atol=1e-2)
    assert_array_equal(rest[:, :, 0], np.roll(image, -1, 1))
    assert_array_equal(rest[:, :, 1], np.dstack([layers[1, ..., 0], np.full((4, 8), 3), depth, depth > 7.5]))
    assert_array_equal(rest[0, 0, 2], image[[1, 1, 0, 0], [0, 1, 1, 0], 1])


def test_every_kind_of_texture_compiles():
    text = """kernel void k(texture1d<float> a, texture1d_array<int> b, texture3d<float> c, texturecube<half> d,
                           texturecube_array<float> e, texture_buffer<ushort, access::read_write> f, depth2d_array<float> g,
                           depthcube<float> h, texture3d<short, access::write> w, sampler s, device float4* out) {
          float3 v = out->xyz;
          out[0] = a.sample(s, v.x) + float4(b.read(1, 2)) + c.sample(s, v, gradient3d(v, v)) + c.read(uint3(v), 1);
          out[1] = float4(d.sample(s, v, bias(1)) + d.read(uint2(v.xy), 3)) + e.sample(s, v, 1, level(2)) + e.gather(s, v, 1);
          out[2] = g.gather_compare(s, v.xy, 1, v.z) + g.gather(s, v.xy, 1) + h.sample(s, v) + c.get_depth(1) + d.get_num_mip_levels();
          f.write(f.read(f.get_width() - 1), 0);
          w.write(short4(*out), {1, 2, 3});
        }"""
    assert_valid_spirv(pumice.compile(HEAD + text, language="metal").spirv)
