"""What the devices run beyond plain buffers: packed images, derivatives, chosen resources and nameless SPIR-V."""

import subprocess

import numpy as np
import pytest
from helpers import assert_valid_spirv

import pumice


def kernel(device, text):
    return device.load(f"#version 450\n#pragma shader_stage(compute)\n{text}", language="glsl").kernel("main")


@pytest.mark.parametrize(
    ("format", "kind", "texel", "word", "read"),
    [
        ("r11f_g11f_b10f", "", "-1, 1e9, 0.5, 9", 0x7BF << 11 | 0x1C0 << 22, [0, 65024, 0.5, 1]),
        ("rgb10_a2", "", "1, 0, 2, 0.34", 1023 | 1023 << 20 | 1 << 30, [1, 0, 1, np.float32(1 / 3)]),
        ("rgb10_a2ui", "u", "5, 6, 7, 2", 5 | 6 << 10 | 7 << 20 | 2 << 30, [5, 6, 7, 2]),
    ],
)
def test_packed_formats(device, format, kind, texel, word, read):
    text = f"""layout(binding = 0, {format}) coherent uniform {kind}image2D image;
        layout(binding = 1) buffer B {{ vec4 seen; }};
        void main() {{ imageStore(image, ivec2(1, 0), {kind}vec4({texel})); seen = imageLoad(image, ivec2(1, 0)); }}"""
    image = np.zeros((1, 2), np.uint32)
    seen = np.zeros(4, np.float32)
    kernel(device, text)(1, None, (image, seen))
    assert image.tolist() == [[0, word]]
    assert np.allclose(seen, read, rtol=1e-6, atol=0)


def test_images_of_64_bits(device):
    text = """#extension GL_EXT_shader_image_int64 : require
        #extension GL_ARB_gpu_shader_int64 : require
        layout(local_size_x = 4) in;
        layout(binding = 0, r64ui) uniform u64image2D image;
        void main() {
            imageAtomicAdd(image, ivec2(0, gl_LocalInvocationIndex / 3 * 9), 1ul << 31);
            imageStore(image, ivec2(1, 0), imageLoad(image, ivec2(2, 0)) + 1);
        }"""
    image = np.uint64([[1 << 31, 0, (7 << 32) - 1]])
    kernel(device, text)(1, None, (image,))
    assert image.tolist() == [[1 << 33, 7 << 32, (7 << 32) - 1]]


def test_bit_fields_of_narrow_integers(cpu):
    text = """#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) buffer B { int8_t a, b; uint16_t c, d; };
        void main() {
            a = bitfieldReverse(a), b = bitfieldExtract(b, 4, 3);
            c = bitfieldReverse(c), d = bitfieldInsert(d, c, 12, 4);
        }"""
    values = np.uint8([0x03, 0x50, 0x01, 0x80, 0x34, 0xF2])
    kernel(cpu, text)(1, None, (values,))
    assert values.tolist() == [0xC0, 0xFD, 0x01, 0x80, 0x34, 0x12]


def test_a_built_in_constant_can_be_specialised(cpu):
    text = """#version 450
        #pragma shader_stage(compute)
        layout(constant_id = 3) gl_MaxImageUnits;
        layout(binding = 0) buffer B { int units; };
        void main() { units = gl_MaxImageUnits; }"""
    module = cpu.load(text, language="glsl")
    for constants, expected in ({}, 8), ({3: 5}, 5):
        units = np.int32([0])
        module.kernel("main", constants=constants)(1, None, (units,))
        assert units[0] == expected


def test_derivatives_in_quads(device):
    text = """#extension GL_KHR_compute_shader_derivatives : require
        layout(local_size_x = 6, local_size_y = 4, derivative_group_quadsKHR) in;
        layout(binding = 0) buffer B { vec4 results[]; };
        layout(binding = 1) uniform sampler2D levels;
        void main() {
            vec2 p = gl_LocalInvocationID.xy;
            float f = p.x * p.y;
            results[gl_LocalInvocationIndex] = vec4(dFdxFine(f), dFdyCoarse(f), fwidth(p.x), texture(levels, p / 2).x);
        }"""
    results = np.zeros((4, 6, 4), np.float32)
    levels = [device.array(np.full((4 >> level, 4 >> level), level, np.float32)) for level in range(3)]
    kernel(device, text)(1, None, (results, pumice.Texture(levels)))
    y, x = np.mgrid[:4, :6]
    assert np.array_equal(results, np.stack([y, x & ~1, x * 0 + 1, x * 0 + 1], axis=-1))


def test_buffers_that_swap_in_a_loop(device):
    text = """RWStructuredBuffer<int> a; RWStructuredBuffer<int> b[2];
        [shader("compute")] [numthreads(2, 1, 1)] void main(uint i : SV_GroupIndex) {
            RWStructuredBuffer<int> from = a, to = b[i];
            for (uint turn = 0; turn < 2 + i; turn++) {
                to[i] = from[i] + 1;
                let old = from;
                from = to;
                to = old;
            }
        }"""
    assert_valid_spirv(pumice.compile(text, language="slang").spirv)
    a, first, second = np.int32([10, 20]), np.zeros(2, np.int32), np.zeros(2, np.int32)
    device.load(text, language="slang").kernel("main")(1, None, {"a": a, "b": [first, second]})
    assert (a.tolist(), first.tolist(), second.tolist()) == ([12, 22], [11, 0], [0, 23])


def test_spirv_without_names_takes_arguments_by_position_or_binding(cpu, tmp_path):
    text = """#version 450
        layout(binding = 0) buffer A { float a; }; layout(binding = 3) buffer B { float b; };
        layout(push_constant) uniform P { float scale, shift; };
        void main() { b = a * scale + shift; }"""
    path = tmp_path / "stripped.spv"
    spirv = pumice.compile(text, language="glsl", stage="comp").spirv
    subprocess.run(["spirv-opt", "--strip-debug", "-", "-o", path], input=spirv, check=True)
    main = cpu.load(path).kernel("main")
    a, b = np.float32([3]), np.float32([0])
    main(1, None, (a, b, 2.0, 1.0))
    assert b[0] == 7
    main(1, None, {0: a, 3: b, "push_constants": np.float32([4, 1]).tobytes()})
    assert b[0] == 13
