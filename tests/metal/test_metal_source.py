"""The rules in which Metal source differs from C++, and how kernels are found, named and refused."""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_valid_spirv, open_device
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal

import pumice
from pumice.cli.main import main

HEAD = "#include <metal_stdlib>\nusing namespace metal;\n"
INDEX = "uint i [[thread_position_in_grid]]"


def load(device, text, **options):
    return device.load(HEAD + text, language="metal", **options)


def values(device, statements, head=""):
    """Runs one thread, and returns the numbers that it passes to `put`. `one` is a 1 that the compiler cannot see."""
    text = f"""{head}
        kernel void k(device float* out, constant int& one) {{
          int count = 0;
          auto put = [&](auto... x) {{ ((out[++count] = float(x)), ...); }};
          {statements}
          out[0] = count;
        }}"""
    out = np.zeros(100, np.float32)
    load(device, text).kernel("k")(1, 1, (out, 1))
    return out[1 : 1 + int(out[0])].tolist()


def test_literals(cpu):
    statements = """put(sizeof(1.0), sizeof(1.h), sizeof(1e0H), sizeof(.5bf), sizeof(0x1p3), 0x1e, 1'000);
        put(16777216.0 + one, 2048.0h + one, 256.0bf + one, 0x1.8p1h);"""
    assert values(cpu, statements) == [4, 2, 2, 2, 4, 30, 1000, 16777216, 2048, 256, 3]


def test_casts_of_vectors_convert_and_as_type_keeps_the_bits(device):
    statements = """int4 n(one, -2, 3, 4);
        float4 f = (float4)n;
        uchar2 saturated = uchar2(float2(300.0 * one, -5.0));
        put(f.y, static_cast<half4>(n).z, as_type<uint4>(f).x, saturated.x, saturated.y, int(3e9 * one) - INT_MAX);
        put(as_type<half2>(0x40003c00 * one).y, bool2(int2(2 * one, 0)).x);"""
    assert values(device, statements) == [-2, 3, 0x3F800000, 255, 0, 0, 2, 1]


def test_constructors_and_swizzles(cpu):
    statements = """float4 v = float4(float2(one, 2), 3, 4.0h);
        float4 filled = 7;
        float4 braced = {5};
        v.wx = v.xw;
        v.yz *= 10;
        v.a += one;
        volatile float4 kept;
        kept = v;
        v = float4(kept);
        float3 mixed(v.bg, filled[one + 2]);
        put(v.x, v.y, v.z, v.w, mixed.x, mixed.y, mixed.z, braced.x, braced.y, v.wzyx.yx.x, float2().y);"""
    assert values(cpu, statements) == [4, 20, 30, 2, 30, 20, 7, 5, 0, 30, 0]


def test_comparisons_give_vectors_of_bool(cpu):
    statements = """auto less = int3(0, 1, 2) < one;
        put(sizeof(less), int3(less).x, any(less), all(less), select(float3(5), float3(6), less).x, (!less || less).y);"""
    assert values(cpu, statements) == [4, 1, 1, 0, 6, 1]


def test_a_shift_takes_its_count_modulo_the_width(cpu):
    head = "uint shifted(uint x, int count) { return x << count; }"
    assert values(cpu, "put(shifted(one, 33), (uchar2(one) << 9).x, 64L >> (64 + one));", head) == [2, 2, 32]


def test_idioms_that_llvm_turns_into_intrinsics(device):
    head = "struct Row { int n[40]; }; int sign_of(int a, int b) { return a < b ? -1 : a != b; }"
    statements = """uint big = 0x80000000u * one;
        put(sign_of(one, 2), sign_of(one, -2), uint(big + one) * 2 / uint(big + one) != 2, big + (big + one) < big);
        for (float x : {0.0, -0.0, -1e-40, 1.0, -INFINITY, NAN})
          put(__builtin_isfpclass(as_type<float>(as_type<int>(x) * one), 0b0000110110));
        ulong sum = 0;
        for (ulong n = 0; n < 10 * one; n++) sum += n * n;
        put(sum);
        for (int n = 0; n < 41; n++) out[50 + n] = n;
        Row row = *(device Row*)(out + 50);
        *(device Row*)(out + 50 + one) = row;
        put(out[90]);"""
    assert values(device, statements, head) == [-1, 1, 1, 1, 0, 1, 1, 0, 1, 1, 285, 39]


def test_layouts(cpu):
    head = "struct Mixed { char a; float3 b; packed_half3 c; half d; bool2 e; float3x3 f; };"
    statements = (
        "put(sizeof(Mixed), __builtin_offsetof(Mixed, d), sizeof(packed_float3), alignof(packed_int4), alignof(long2));"
    )
    assert values(cpu, statements, head) == [96, 38, 12, 4, 16]


def test_packed_vectors(device):
    text = f"kernel void k(device packed_float3* p, {INDEX}) {{ p[i] = cross(p[i], float3(0, 0, 1)) + p[i].zzz; }}"
    points = np.arange(12, dtype=np.float32).reshape(4, 3)
    expected = np.cross(points, [0, 0, 1]) + points[:, 2:]
    load(device, text).kernel("k")(1, 4, (points,))
    assert_array_equal(points, expected)


def test_bfloat(device):
    text = f"""kernel void k(device bfloat* x, device half* y, {INDEX}) {{
          bfloat a = i < 8 ? x[i] : bfloat(0);
          y[i] = static_cast<half>(a * a + 1);
          x[i] += bfloat(y[i]) * 0.5bf;
        }}"""
    x = np.linspace(-3, 5, 8).astype(bfloat16)
    y = np.zeros(8, np.float16)
    squares = x * x + bfloat16(1)
    expected = x + squares * bfloat16(0.5)
    load(device, text).kernel("k")(1, 8, (x, y))
    assert_array_equal(y, squares.astype(np.float16))
    assert_array_equal(x, expected)


def test_conversions_of_bfloat(cpu):
    head = "int kind(float) { return 1; } int kind(int) { return 2; } int of_half(float) { return 3; } int of_half(bfloat) { return 4; }"
    statements = """bfloat x = 256 * one;
        int whole = x;
        bfloat chosen = one ? x : 0;
        put(whole, chosen, (one ? 257 : x) + x, one ? 257.0 : x, kind(x), of_half(1.0h), !x, (float2(2) * x).y, half2(x).x);"""
    assert values(cpu, statements, head) == [256, 256, 512, 257, 1, 3, 0, 512, 256]


def test_overloads_see_address_spaces(cpu):
    head = """int space(const thread float*) { return 0; }
        int space(const device float*) { return 1; }
        int space(constant float table[2]) { return 2; }
        int space(const threadgroup float*) { return 3; }
        template <typename T> int where(thread T*) { return 0; }
        template <typename T> int where(const device T*) { return 1; }
        template <typename T> int whence(thread T& x) { return 0; }
        template <typename T> int whence(const threadgroup T& x) { return 3; }
        template <typename T> int length_of(T) { return 1; }
        template <typename T, uint N> int length_of(vec<T, N>) { return N; }
        int first(constant char* text) { return text[0]; }
        constant array<float, 2> table = {1, 2};"""
    statements = """float own; threadgroup float shared[2] = {0};
        put(space(&own), space(out), space(table.data()), space(shared), first("A" "B"));
        put(where(&own), where(out), whence(own), whence(shared[0]), length_of(half3()));"""
    assert values(cpu, statements, head) == [0, 1, 2, 3, 65, 0, 1, 0, 3, 3]


def test_methods_serve_objects_in_every_address_space(device):
    text = f"""struct Pair {{
          float2 v;
          Pair() = default;
          Pair() threadgroup = default;
          float sum() const thread {{ return v.x + v.y; }}
          float sum() const device {{ return v.x + v.y; }}
          float sum() const threadgroup {{ return v.x + v.y; }}
          float sum() const constant {{ return v.x + v.y; }}
        }};
        kernel void k(const device Pair* pairs, constant Pair& extra, device float* out, {INDEX}) {{
          threadgroup Pair shared[4], *own = shared + i;
          *own = i % 2 ? pairs[i] : extra;
          threadgroup_barrier(mem_flags::mem_threadgroup);
          Pair copy{{shared[3 - i].v}};
          out[i] = pairs[i].sum() + 100 * shared[3 - i].sum() + 10000 * copy.sum() - extra.sum();
        }}"""
    out = np.zeros(4, np.float32)
    load(device, text).kernel("k")(1, 4, (np.arange(8, dtype=np.float32), np.float32([1, 1]), out))
    assert_array_equal(out, np.array([1, 5, 9, 13]) + 10100 * np.array([13, 2, 5, 2]) - 2)


def test_a_method_s_result_stays_in_its_object_s_space(cpu):
    head = """template <class T> struct alignas(8) Row {
          T cells[2];
          inline threadgroup T& operator[](int at) threadgroup { return cells[at]; }
          thread T& operator[](int at) thread { return cells[at]; }
          constexpr const constant T& operator[](int at) const constant { return cells[at]; }
          threadgroup T* after(threadgroup T* start) const threadgroup { return start + 1; }
          threadgroup T* after(threadgroup T* start) const thread { return start + 1; }
        };
        int space(const thread float*) { return 0; }
        int space(constant float*) { return 2; }
        int space(const threadgroup float*) { return 3; }
        constant Row<float> fixed = {{5, 6}};"""
    statements = """Row<float> own; threadgroup Row<float> shared;
        shared[1] = own[0] = fixed[one];
        put(space(&own[0]), space(&fixed[0]), space(&shared[0]), *own.after(&shared[0]));"""
    assert values(cpu, statements, head) == [0, 2, 3, 6]


def test_traits_see_the_elements_of_vectors(cpu):
    head = """template <int... N> int sum(integer_sequence<int, N...>) { return (N + ...); }
        [[clang::optnone]] float twice(float x) { return x + x; }"""
    statements = """put(is_integral_v<int4>, is_floating_point_v<half2>, is_signed_v<uint2>, is_scalar_v<float2>);
        put(short2(numeric_limits<short2>::max()).y, sum(make_integer_sequence<int, 4>()), twice(one));
        put(half2x2({1, 2}, {3, 4})[1][0], float4(float2(one), 5).z);"""
    assert values(cpu, statements, head) == [1, 1, 0, 0, 32767, 6, 2, 3, 5]


def test_built_ins_at_program_scope(device):
    text = """uint2 place [[thread_position_in_grid]];
        namespace launch { ushort width [[threads_per_threadgroup]]; }
        uint index() { return place.y * 4 + place.x; }
        kernel void k(coherent(device) device uint* out) { out[index()] = index() + 100 * launch::width; }"""
    out = np.zeros(8, np.uint32)
    load(device, text).kernel("k")((2, 1), (2, 2), (out,))
    assert_array_equal(out, 200 + np.arange(8))


def test_arrays_of_textures_and_atomics_on_them(device):
    text = f"""kernel void k(array<texture2d<uint, access::read_write>, 2> counts, array<sampler, 2> samplers,
                     texture2d<float> ramp, texture2d_array<int, access::read_write> layers, device float* out, {INDEX}) {{
          counts[i % 2].atomic_fetch_add(uint2(1, 0), i);
          layers.atomic_fetch_min(ushort2(0), 1, int4(-i));
          if (i < 2) out[i] = ramp.sample(samplers[i], float2(0.375, 0.5)).x;
          if (i > 0) return;
          uint4 expected = 3;
          counts[0].atomic_store(9, uint2(0));
          out[2] = counts[0].atomic_compare_exchange_weak(uint2(0), &expected, 5) + expected.x;
          out[3] = counts[0].atomic_load(uint2(0)).x;
        }}"""
    counts = [np.zeros((1, 2), np.uint32) for _ in range(2)]
    layers = np.zeros((2, 1, 1), np.int32)
    out = np.zeros(4, np.float32)
    samplers = [pumice.Sampler(device, filter=filter) for filter in ("point", "linear")]
    arguments = {"counts": counts, "samplers": samplers, 128 + 2: np.float32([[0, 8]]), "layers": layers, "out": out}
    load(device, text).kernel("k")(1, 8, arguments)
    assert [each.tolist() for each in counts] == [[[9, 12]], [[0, 16]]]
    assert layers.ravel().tolist() == [0, -7]
    assert out.tolist() == [0, 2, 9, 9]


TEMPLATES = f"""#define NAME(type) "scale_" #type
    template <typename T, int Slot>
    [[kernel, max_total_threads_per_threadgroup(8 * Slot)]] void scale(device T* x [[buffer(Slot)]], {INDEX}) {{ x[i] *= Slot; }}
    typedef decltype(scale<int, 2>) scale_t;
    template [[host_name(NAME(int))]] kernel scale_t scale<int, 2>;
    template [[host_name("scale é")]] [[kernel]] decltype(scale<vec<half, 2>, 3>) scale<vec<half, 2>, 3>;
    template [[host_name(NAME(float))]] kernel void ::scale<float, 4>(device float*, uint);
    template <> [[host_name("special")]] kernel void scale<char, 1>(device char* x, {INDEX}) {{ x[i] = 9; }}
    namespace inner {{ kernel void plain(device int* x) {{ *x = 5; }} }}
    fragment half4 paint(float4 at [[position]]) {{ return dfdx(at); }}"""


def test_instantiations_have_their_host_names(cpu):
    module = load(cpu, TEMPLATES)
    assert module.kernel_names == ["scale_int", "scale é", "scale_float", "special", "inner::plain", "paint"]
    for name, dtype, slot, result in [
        ("scale_int", np.int32, 2, 2),
        ("scale é", np.float16, 3, 3),
        ("scale_float", np.float32, 4, 4),
        ("special", np.int8, 1, 9),
        ("inner::plain", np.int32, 0, 5),
    ]:
        x = np.ones(2, dtype)
        module.kernel(name)(1, 1, {slot: x})
        assert x[0] == result
    assert module.kernel("scale_int").signature.max_threads == 16
    with pytest.raises(pumice.UnsupportedError, match=r":12:\d+: paint is a fragment function"):
        module.kernel("paint")


def test_arguments_without_an_index_take_the_free_ones(cpu):
    text = "kernel void k(device int* a, device int* b [[buffer(0)]], threadgroup int* t, device int* c) { *a = 1; *b = 2; *c = 3; }"
    arrays = np.zeros((3, 1), np.int32)
    load(cpu, text).kernel("k")(1, 1, tuple(arrays), shared_bytes=4)
    assert arrays.ravel().tolist() == [2, 1, 3]


def test_function_constants(device):
    text = """constant int count [[function_constant(1 + 2)]];
        [[function_constant(0)]] constant float3 weights;
        constant bool has_count = is_function_constant_defined(count);
        constant int twice = has_count ? 2 * count : -1;
        kernel void k(device float* out, constant float& extra [[buffer(1), function_constant(has_count)]]) {
          float early = extra;
          *out = twice + weights.z + (has_count ? early : 0);
        }"""
    module = load(device, text)
    out = np.zeros(1, np.float32)
    module.kernel("k", {"count": 5, 0: (1, 2, 0.5)})(1, 1, (out, 100.0))
    assert out[0] == 110.5
    module.kernel("k", {"weights": (1, 2, 3)})(1, 1, (out,))
    assert out[0] == 2


@pytest.mark.parametrize("head", ["", "int exp(int2 x) { return x.y; }"])
def test_a_kernel_may_have_the_name_of_another_function(cpu, head):
    x = np.float32([0])
    load(cpu, head + "kernel void exp(device float* x) { *x = exp(*x); }").kernel("exp")(1, 1, (x,))
    assert x[0] == 1


def test_files_are_linked(tmp_path, cpu):
    header = f"""{HEAD}constant int base [[function_constant(0)]];
        extern constant float table[2];
        float2 scaled(float2); float offset(); float last();
        inline float twice(float x) {{ return 2 * x; }}\n"""
    files = {
        "a": "float last() { return base; } kernel void k(device float2* x) { *x = scaled(*x) + twice(1); }",
        "b": "constant float table[2] = {10, 20}; float offset() { return table[0] + last() + base; }",
        "c": "constant int gain [[function_constant(1)]]; float2 scaled(float2 x) { return x * twice(gain) + offset(); }",
        "d": "kernel void other(device float* x) { *x = table[int(*x)]; }",
    }
    paths = [tmp_path / f"{name}.metal" for name in files]
    for path, text in zip(paths, files.values(), strict=True):
        path.write_text(header + text)
    library = cpu.load(paths)
    x = np.float32([1, 2])
    library.kernel("k", constants={"base": 100, "gain": 3})(1, 1, (x,))
    assert x.tolist() == [218, 224]
    x[0] = 1
    library.kernel("other")(1, 1, (x,))
    assert x[0] == 20
    with pytest.raises(pumice.UnsupportedError, match="scaled has no definition"):
        cpu.load(paths[0]).kernel("k")
    with pytest.raises(pumice.CompileError, match="another file has an entry point named k"):
        cpu.load([paths[0], paths[0]])


def test_defines_includes_and_files_as_users_save_them(tmp_path, cpu, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path('é "x"').mkdir()
    Path('é "x"/shared.h').write_bytes(
        b"\xef\xbb\xbf#include <simd/simd.h>\r\nstruct Shared { simd_float2 v; }; // \xe9\r\n"
    )
    text = '\ufeff#include "shared.h"\r\nkernel void k(device Shared& s) {\r\n  s.v = FACTOR * s.v.yx;\r\n}\r\n'
    Path("-k.metal").write_bytes(text.encode())
    for factor in (2, 3):
        module = cpu.load("-k.metal", defines={"FACTOR": factor}, include_dirs=['é "x"'])
        x = np.float32([1, 10])
        pickle.loads(pickle.dumps(module)).kernel("k")(1, 1, (x,))
        assert x.tolist() == [10 * factor, factor]
    Path('é "x"/shared.h').write_text("\nstruct Shared { unknown v; };")
    with pytest.raises(pumice.CompileError, match="unknown") as caught:
        cpu.load("-k.metal", defines={"FACTOR": 2}, include_dirs=['é "x"'])
    assert (caught.value.file, caught.value.line) == ('é "x"/shared.h', 2)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("kernel void k(device int* x) {\n *x = missing; }", pumice.CompileError, "undeclared identifier 'missing'"),
        ("kernel void k(device float2* x) {\n x->xy = x->zw; }", pumice.CompileError, "no such element"),
        ("kernel void k(device float4* x) {\n x->xy.x = 1; }", pumice.CompileError, "assign"),
        ("kernel void k(device int* x) {\n double d; }", pumice.CompileError, "no type 'double'"),
        ("kernel void k(device int* x) {\n ) }", pumice.CompileError, "no partner"),
        ("kernel void k(\nuint i [[thread_position_in_gird]]) {}", pumice.UnsupportedError, "thread_position_in_gird"),
        ("kernel void k(\nfloat i [[thread_position_in_grid]]) {}", pumice.CompileError, "does not suit"),
        ("\nkernel void k(int* x) {}", pumice.CompileError, "x needs an address space"),
        (
            "kernel void k(device int* a [[buffer(1)]],\ndevice int* b [[buffer(1)]]) {}",
            pumice.CompileError,
            "same index",
        ),
        (
            "kernel void k(array<sampler, 2> a [[sampler(0)]],\nsampler b [[sampler(1)]]) {}",
            pumice.CompileError,
            "same index",
        ),
        ("\n#include <metal_raytracing>", pumice.UnsupportedError, "<metal_raytracing>"),
        ("int f(int); kernel void k(device int* x) {\n *x = f(1); }", pumice.UnsupportedError, "f has no definition"),
        (
            "struct S { int f() thread { return 1; }\nint f() device { return 2; } };",
            pumice.UnsupportedError,
            "body depends",
        ),
        ("kernel void k(device int* x) {\n [[unheard_of]] for (;;) {} }", pumice.UnsupportedError, "unheard_of"),
        ("\nuint i [[buffer(0)]];", pumice.UnsupportedError, "outside a kernel's parameters"),
        ("kernel void k(\ncoherent(system) device int* x) {}", pumice.UnsupportedError, "coherent with the host"),
        (
            "struct S { int n = 1; }; kernel void k(device int* x) { threadgroup S s;\n *x = s.n; }",
            pumice.UnsupportedError,
            "initial value",
        ),
        ("\nkernel void k(texture2d_ms<float> t) {}", pumice.UnsupportedError, "texture2d_ms is not supported"),
        (
            "kernel void k(texture1d<float, access::read_write> t) {\n t.atomic_load(0); }",
            pumice.CompileError,
            "int or uint",
        ),
        ("\n#pragma METAL novelty", pumice.UnsupportedError, "novelty"),
    ],
)
def test_refusals_name_the_line(text, error, message):
    with pytest.raises(error, match=message) as caught:
        pumice.compile(HEAD + text, language="metal")
    assert caught.value.line == 4


def test_the_checker_names_the_line():
    text = f"""float fetch(const device float4* x, uint i) {{
          return dot(x[i].xy, float2(1));
        }}
        kernel void k(device float4* x, {INDEX}) {{ x[i].w = fetch(x, i + 1); }}"""
    kernel = load(pumice.Device("cpu", check=True), text).kernel("k")
    with pytest.raises(pumice.LaunchError, match=r"(?s)out of bounds.*at <string>:4"):
        kernel(1, 2, (np.zeros(8, np.float32),))


def test_the_command_line(tmp_path):
    path = tmp_path / "k.metal"
    path.write_text(f"{HEAD}kernel void k(device int* x, {INDEX}) {{ x[i] = STEP * i; }}")
    out = tmp_path / "x.npy"
    assert not main(["run", str(path), f"int32[3]:{out}", "--threads", "3", "--block", "2", "-D", "STEP=4"])
    assert np.load(out).tolist() == [0, 4, 8]
    assert not main(["compile", str(path), "-D", "STEP=4", "-o", str(tmp_path)])
    assert_valid_spirv((tmp_path / "k.spv").read_bytes())


def test_mlx_s_header_gives_what_apple_s_compiler_does():
    library = Path(os.environ["MLX_METALLIB"])
    text = """#include "mlx/backend/metal/kernels/utils.h"
        #include "mlx/backend/metal/kernels/softmax.h"
        template [[host_name("k")]] [[kernel]] decltype(softmax_single_row<bfloat>) softmax_single_row<bfloat>;"""
    device = open_device("cpu")
    ours = load(device, text, include_dirs=[library.parent.parent / "include"]).kernel("k")
    x = np.random.default_rng(0).standard_normal((3, 500)).astype(bfloat16)
    results = np.zeros((2, *x.shape), bfloat16)
    for kernel, out in zip([ours, device.load(library).kernel("block_softmax_bfloat16")], results, strict=True):
        kernel(3, 128, (x, out, 500))
    assert_array_equal(*results)
    assert_allclose(results.astype(float).sum(2), 1, atol=0.02)
