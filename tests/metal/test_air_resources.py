"""Textures, argument buffers, threadgroup arguments, constants and atomics of Metal kernels."""

import numpy as np
import pytest
from helpers import assert_valid_spirv
from metal.test_air import mapped, module, run, signed
from numpy.testing import assert_allclose, assert_array_equal

import pumice

RANDOM = np.random.default_rng(5)
PIXELS = RANDOM.random((4, 8, 4), np.float32)
TEXTURE, SAMPLER, LOCAL = "ptr addrspace(1)", "ptr addrspace(2)", "ptr addrspace(3)"


def argument(type, name, kind, index, type_name):
    space = f'!"air.address_space", i32 {type[-2]}, ' * (kind == "buffer")
    facts = f'!"air.{kind}", !"air.location_index", i32 {index}, i32 1, {space}'
    return f"{type} %{name}", f'{facts}!"air.arg_type_name", !"{type_name}", !"air.arg_name", !"{name}"'


def kernel(device, arguments, body, rest=""):
    """%at is the thread's place in the grid, and %x and %y are its parts."""
    arguments = [*arguments, ("<2 x i32> %at", '!"air.thread_position_in_grid"')]
    nodes = ", ".join(f"!{{i32 {number}, {node}}}" for number, (_, node) in enumerate(arguments))
    text = f"""define void @k({", ".join(parameter for parameter, _ in arguments)}) {{
          %x = extractelement <2 x i32> %at, i32 0
          %y = extractelement <2 x i32> %at, i32 1
          {body}
          ret void
        }}
        {rest}
        !air.kernel = !{{!0}}
        !0 = !{{ptr @k, !{{}}, !{{{nodes}}}}}"""
    assert_valid_spirv(pumice.compile(text, language="llvm").spirv)
    return device.load(text, language="llvm").kernel("k")


IMAGES = [
    argument(TEXTURE, "source", "texture", 0, "texture2d<float, sample>"),
    argument(TEXTURE, "target", "texture", 1, "texture2d<float, write>"),
]
WRITE = f"call void @air.write_texture_2d.v4f32({TEXTURE} %target, <2 x i32> %at, <4 x float> %texel, i32 0, i32 2)"
DECLARATIONS = f"""declare void @air.write_texture_2d.v4f32({TEXTURE}, <2 x i32>, <4 x float>, i32, i32)
    declare {{<4 x float>, i8}} @air.read_texture_2d.v4f32({TEXTURE}, <2 x i32>, i32, i32)
    declare {{<4 x float>, i8}} @air.sample_texture_2d.v4f32({TEXTURE}, {SAMPLER}, <2 x float>, i1, <2 x i32>, i1, float, float, i32)
    declare i32 @air.get_width_texture_2d({TEXTURE}, i32)"""


def sampling(sampler, scale):
    """At the corner to the right of each texel's centre."""
    return f"""%real = uitofp <2 x i32> %at to <2 x float>
        %moved = fadd <2 x float> %real, <float 1.0, float 0.5>
        %place = fdiv <2 x float> %moved, <float {scale[0]}.0, float {scale[1]}.0>
        %both = call {{<4 x float>, i8}} @air.sample_texture_2d.v4f32({TEXTURE} %source, {SAMPLER} {sampler},
            <2 x float> %place, i1 true, <2 x i32> zeroinitializer, i1 false, float 0.0, float 0.0, i32 0)
        %texel = extractvalue {{<4 x float>, i8}} %both, 0
        {WRITE}"""


def test_reading_measuring_and_writing_textures(device):
    body = f"""%width = call i32 @air.get_width_texture_2d({TEXTURE} %source, i32 0)
        %last = sub i32 %width, 1
        %mirrored = sub i32 %last, %x
        %place = insertelement <2 x i32> %at, i32 %mirrored, i32 0
        %both = call {{<4 x float>, i8}} @air.read_texture_2d.v4f32({TEXTURE} %source, <2 x i32> %place, i32 0, i32 1)
        %texel = extractvalue {{<4 x float>, i8}} %both, 0
        {WRITE}"""
    target = np.zeros_like(PIXELS)
    kernel(device, IMAGES, body, DECLARATIONS).dispatch_threads((8, 4), (3, 3), {"source": PIXELS, "target": target})
    assert_array_equal(target, PIXELS[:, ::-1])


@pytest.mark.parametrize("offset", ["", "<2 x i32>"], ids=["older", "newer"])
def test_atomics_on_a_texture(device, offset):
    counts = argument(TEXTURE, "counts", "texture", 0, "texture2d<int, read_write>")
    out = argument("ptr addrspace(1)", "out", "buffer", 0, "int")
    place_types = ", ".join(filter(None, ["<2 x i32>", offset]))

    def place(x):
        return f"<2 x i32> <i32 {x + 1}, i32 0>, {offset} <i32 -1, i32 0>" if offset else f"<2 x i32> <i32 {x}, i32 0>"

    def name(verb):
        return f"@air.atomic_{verb}_explicit_texture_2d.s.v4i32"

    body = f"""%expected = alloca <4 x i32>
        %negated = sub i32 0, %x
        %operand = insertelement <4 x i32> zeroinitializer, i32 %negated, i32 0
        call <4 x i32> {name("fetch_sub")}({TEXTURE} %counts, {place(0)}, <4 x i32> %operand, i32 0, i32 3)
        call <4 x i32> {name("fetch_min")}({TEXTURE} %counts, {place(1)}, <4 x i32> %operand, i32 0, i32 3)
        %is_last = icmp eq i32 %x, 7
        br i1 %is_last, label %alone, label %end
      alone:
        call void {name("store")}({TEXTURE} %counts, <4 x i32> <i32 9, i32 0, i32 0, i32 0>, {place(2)}, i32 0, i32 3)
        store <4 x i32> zeroinitializer, ptr %expected
        %failed = call i1 {name("compare_exchange_weak")}({TEXTURE} %counts, {place(2)}, ptr %expected, <4 x i32> %operand, i32 0, i32 0, i32 3)
        %swapped = call i1 {name("compare_exchange_weak")}({TEXTURE} %counts, {place(2)}, ptr %expected, <4 x i32> %operand, i32 0, i32 0, i32 3)
        %texel = call <4 x i32> {name("load")}({TEXTURE} %counts, {place(2)}, i32 0, i32 3)
        %first = zext i1 %failed to i32
        %second = zext i1 %swapped to i32
        %with_first = insertelement <4 x i32> %texel, i32 %first, i32 1
        %with_both = insertelement <4 x i32> %with_first, i32 %second, i32 2
        store <4 x i32> %with_both, ptr addrspace(1) %out
        br label %end
      end:"""
    declarations = f"""declare <4 x i32> {name("fetch_sub")}({TEXTURE}, {place_types}, <4 x i32>, i32, i32)
        declare <4 x i32> {name("fetch_min")}({TEXTURE}, {place_types}, <4 x i32>, i32, i32)
        declare <4 x i32> {name("load")}({TEXTURE}, {place_types}, i32, i32)
        declare void {name("store")}({TEXTURE}, <4 x i32>, {place_types}, i32, i32)
        declare i1 {name("compare_exchange_weak")}({TEXTURE}, {place_types}, ptr, <4 x i32>, i32, i32, i32)"""
    arrays = {"counts": np.zeros((1, 3), np.int32), "out": np.zeros(4, np.int32)}
    kernel(device, [counts, out], body, declarations)(1, 8, arrays)
    assert arrays["counts"].tolist() == [[28, -7, -7]]
    assert arrays["out"].tolist() == [-7, 0, 1, 1]


def test_a_sampler_argument(device):
    arguments = [*IMAGES, argument(SAMPLER, "how", "sampler", 0, "sampler")]
    target, how = np.zeros_like(PIXELS), pumice.Sampler(device, filter="linear", addressing="wrap")
    blur = kernel(device, arguments, sampling("%how", (8, 4)), DECLARATIONS)
    blur(1, (8, 4), {"source": PIXELS, "target": target, "how": how})
    assert_allclose(target, (PIXELS + np.roll(PIXELS, -1, 1)) / 2, atol=1e-6)


def test_a_constexpr_sampler(device):
    word = 1 | 1 << 3 | 1 << 9 | 1 << 11 | 1 << 15  # clamp to the edge, linear, and coordinates in pixels
    rest = f"{DECLARATIONS}\n@__air_sampler_state = internal addrspace(2) constant i64 {word}"
    target = np.zeros_like(PIXELS)
    kernel(device, IMAGES, sampling("@__air_sampler_state", (1, 1)), rest)(1, (8, 4), {128: PIXELS, 129: target})
    assert_allclose(target, (PIXELS + PIXELS[:, [1, 2, 3, 4, 5, 6, 7, 7]]) / 2, atol=1e-6)


def test_an_argument_buffer_holds_addresses(device):
    arguments = [argument(SAMPLER, "bundle", "indirect_buffer", 0, "Bundle"), IMAGES[1]]
    body = f"""%source = load {TEXTURE}, {SAMPLER} %bundle
        %second = getelementptr i64, {SAMPLER} %bundle, i32 1
        %offsets = load {TEXTURE}, {SAMPLER} %second
        %from = getelementptr i32, {TEXTURE} %offsets, i32 %x
        %column = load i32, {TEXTURE} %from
        %place = insertelement <2 x i32> %at, i32 %column, i32 0
        %both = call {{<4 x float>, i8}} @air.read_texture_2d.v4f32({TEXTURE} %source, <2 x i32> %place, i32 0, i32 1)
        %texel = extractvalue {{<4 x float>, i8}} %both, 0
        {WRITE}"""
    order, target = RANDOM.permutation(8).astype(np.int32), np.zeros_like(PIXELS)
    held = pumice.Texture(device.array(PIXELS), channels=4), device.array(order)
    kernel(device, arguments, body, DECLARATIONS)(
        1, (8, 4), {"bundle": np.uint64([part.address for part in held]), "target": target}
    )
    assert_array_equal(target, PIXELS[:, order])


def test_two_arguments_in_threadgroup_memory(device):
    arguments = [argument(LOCAL, name, "buffer", index, "int") for index, name in enumerate("ab")]
    body = f"""%in_a = getelementptr i32, {LOCAL} %a, i32 %x
        %in_b = getelementptr i32, {LOCAL} %b, i32 %x
        %hundreds = mul i32 %x, 100
        store i32 %x, {LOCAL} %in_a
        store i32 %hundreds, {LOCAL} %in_b
        call void @air.wg.barrier(i32 2, i32 1)
        %other = sub i32 4, %x
        %of_a = getelementptr i32, {LOCAL} %a, i32 %other
        %first = load i32, {LOCAL} %of_a
        %second = load i32, {LOCAL} %in_b
        %sum = add i32 %first, %second
        %to = getelementptr i32, {TEXTURE} %out, i32 %x
        store i32 %sum, {TEXTURE} %to"""
    arguments.append(argument(TEXTURE, "out", "buffer", 0, "int"))
    out = np.zeros(5, np.int32)
    kernel(device, arguments, body, "declare void @air.wg.barrier(i32, i32)")(1, 5, (out,), shared_bytes=(20, 20))
    assert out.tolist() == [4, 103, 202, 301, 400]


def with_constant(type, name, body, rest=""):
    return mapped(
        f"%c = load {type}, ptr addrspace(2) @given\n{body}",
        f"""@given = internal addrspace(2) externally_initialized constant {type} undef, section "air.fc_initializer"
        {rest}
        !air.function_constants = !{{!1}}
        !1 = !{{ptr addrspace(2) @given, !"{name}", !"c", i32 2, i1 false}}""",
    )


def test_wide_function_constants(device):
    text = with_constant("<3 x i32>", "int3", "%r = extractelement <3 x i32> %c, i32 %a")
    assert run(device, text, [2, 0, 1], {"c": (5, -6, 7)}) == [7, 5, -6]
    text = with_constant("i64", "long", "%n = zext i32 %a to i64\n%s = ashr i64 %c, %n\n%r = trunc i64 %s to i32")
    assert run(device, text, [0, 32], {"c": -(5 << 32) + 9}) == [9, -5]


def test_whether_a_function_constant_is_defined(device):
    body = (
        "%is = call i1 @air.is_function_constant_defined(ptr addrspace(2) @given)\n%r = select i1 %is, i32 %c, i32 %a"
    )
    text = with_constant("i32", "int", body, "declare i1 @air.is_function_constant_defined(ptr addrspace(2))")
    assert run(device, text, [8], {"c": 3}) == [3]
    assert run(device, text, [8]) == [8]


def test_compare_and_exchange(device):
    signature = "i32 @air.atomic.global.cmpxchg.weak.i32"
    body = f"""%expected = alloca i32
        store i32 0, ptr %expected
        br label %again
        again:
          %seen = load i32, ptr %expected
          %new = add i32 %seen, %i
          %old = call {signature}(ptr addrspace(1) %y, ptr %expected, i32 %new, i32 0, i32 0, i32 2, i1 true)
          %done = icmp eq i32 %old, %seen
          br i1 %done, label %end, label %again
        end:"""
    text = module(body, rest=f"declare {signature}(ptr addrspace(1), ptr, i32, i32, i32, i32, i1)")
    assert run(device, text, [0] * 100)[0] == sum(range(100))


def clamped(n):
    return min(max(n, -(2**31)), 2**31 - 1)


@pytest.mark.parametrize(
    ("name", "expect"),
    [
        ("air.mul_hi.s.i32", lambda a, b: a * b >> 32),
        ("air.mul_hi.u.i32", lambda a, b: (a % 2**32) * (b % 2**32) >> 32),
        ("air.abs_diff.s.i32", lambda a, b: abs(a - b)),
        ("air.hadd.s.i32", lambda a, b: a + b >> 1),
        ("air.rhadd.u.i32", lambda a, b: a % 2**32 + b % 2**32 + 1 >> 1),
        ("air.add_sat.s.i32", lambda a, b: clamped(a + b)),
        ("air.sub_sat.u.i32", lambda a, b: max(a % 2**32 - b % 2**32, 0)),
        ("llvm.ssub.sat.i32", lambda a, b: clamped(a - b)),
        ("air.rotate.i32", lambda a, b: a << b % 32 | a % 2**32 >> 32 - b % 32),
    ],
)
def test_functions_of_integers(device, name, expect):
    values = [0, 1, -1, 2**31 - 1, -(2**31), *np.random.default_rng(1).integers(-(2**31), 2**31, 59).tolist()]
    body = f"%b = mul i32 %a, 1640531527\n%r = call i32 @{name}(i32 %a, i32 %b)"
    expected = [signed(expect(a, signed(a * 1640531527, 32)), 32) for a in values]
    assert run(device, mapped(body, f"declare i32 @{name}(i32, i32)"), values) == expected
