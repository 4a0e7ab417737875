"""A module declares the capabilities that its code needs, and no others: a device may lack any of them."""

import re

import numpy as np
import pytest
from helpers import assert_valid_spirv, disassembly

import pumice

ARITHMETIC = {"Float16", "Int16", "Int8"}
HEAD = """#version 450
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
layout(binding = 0) buffer Narrow { float16_t h[4]; f16vec4 hv; uint16_t u[4]; int16_t s[4]; uint8_t b[4]; i8vec4 cv; };
layout(binding = 1) buffer Wide { vec4 f; ivec4 n; };
"""
ONLY_STORAGE = """
    h[0] = float16_t(h[1]); h[2] = float16_t(n.x > 0 ? float(h[1]) : 1.0); h[3] = float16_t(0.25);
    f = vec4(hv).wzyx; hv = f16vec4(vec4(0.5, 2, 3, 4)); hv.y = float16_t(f.x);
    u[0] = uint16_t(7u); u[1] = uint16_t(uint(int(s[0]))); s[1] = int16_t(-3); s[2] = int16_t(int(uint(u[2])));
    s[3] = int16_t(int(uint(b[3]))); u[3] = uint16_t(uint(f.y));
    b[0] = uint8_t(200u); b[1] = uint8_t(uint(n.y > 0)); n = ivec4(cv).yxwz; cv = i8vec4(ivec4(-1));
"""


def capabilities(spirv):
    assert_valid_spirv(spirv)
    return set(re.findall(r"OpCapability (\w+)", disassembly(spirv)))


def glsl(body, head=HEAD):
    return pumice.compile(f"{head}void main() {{ {body} }}", language="glsl", stage="comp").spirv


def test_storing_narrow_numbers_needs_no_arithmetic():
    assert capabilities(glsl(ONLY_STORAGE)) == {"Shader", "StorageBuffer16BitAccess", "StorageBuffer8BitAccess"}


def test_stores_by_way_of_32_bits_keep_their_values(cpu, tmp_path):
    """The CPU runs the SPIR-V that Pumice wrote."""
    (tmp_path / "narrow.spv").write_bytes(glsl(ONLY_STORAGE))
    narrow = np.zeros(
        1, [("h", "f2", 4), ("hv", "f2", 4), ("u", "u2", 4), ("s", "i2", 4), ("b", "u1", 4), ("cv", "i1", 4)]
    )
    narrow[0] = [0, 1.5, 0, 0], [5, 6, 7, 8], [0, 0, 65535, 0], [-2, 0, 0, 0], [0, 0, 0, 255], [-1, 2, -3, 4]
    wide = np.array([([0, 0, 0, 0], [1, 1, 0, 0])], [("f", "f4", 4), ("n", "i4", 4)])
    cpu.load(tmp_path / "narrow.spv").kernel("main")(1, None, (narrow, wide))
    assert [narrow[name][0].tolist() for name in narrow.dtype.names] == [
        [1.5, 1.5, 1.5, 0.25],
        [0.5, 8, 3, 4],
        [7, 65534, 65535, 7],
        [-2, -3, -1, 255],
        [200, 1, 0, 255],
        [-1, -1, -1, -1],
    ]
    assert wide["n"].tolist() == [[2, -1, 4, -3]]


def test_a_literal_is_not_taken_for_the_id_of_a_narrow_value():
    """Some of these indices and numbers of extended instructions equal the ids of the narrow types and loads."""
    head = HEAD + "layout(binding = 2) buffer Table { float table[60]; };\n"
    calls = "sin cos tan asin acos atan sinh cosh exp log exp2 log2 sqrt floor ceil fract radians degrees".split()
    body = "f.x = float(h[0]) + float(uint(b[0])) + float(uint(u[0])); float copy[60] = table;"
    body += "".join(f"f.y += {call}(f.z);" for call in calls) + "".join(f"f.w *= copy[{n}];" for n in range(60))
    assert not capabilities(glsl(body, head)) & ARITHMETIC


@pytest.mark.parametrize(
    ("body", "needed"), [("h[0] += h[1];", "Float16"), ("u[0] *= u[1];", "Int16"), ("cv = cv * cv;", "Int8")]
)
def test_computing_with_one_narrow_type_needs_only_its_capability(body, needed):
    head = HEAD.replace("450\n", "450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n")
    assert capabilities(glsl(ONLY_STORAGE + body, head)) & ARITHMETIC == {needed}


def test_a_ray_query_needs_no_ray_tracing_pipeline():
    head = """#version 460
        #extension GL_EXT_ray_query : require
        layout(binding = 0) uniform accelerationStructureEXT scene;"""
    body = "rayQueryEXT query; rayQueryInitializeEXT(query, scene, 0, 255, vec3(0), 0, vec3(1), 9);"
    assert capabilities(glsl(body, head)) == {"Shader", "RayQueryKHR"}


def test_an_entry_point_does_not_inherit_the_capabilities_of_another():
    text = """RWStructuredBuffer<half> halves; RWStructuredBuffer<double> doubles; RWTexture1D<float> row;
        [shader("compute")] [numthreads(1, 1, 1)] void stores() { halves[0] = halves[1]; halves[2] = 1.5; }
        [shader("compute")] [numthreads(1, 1, 1)] void computes() { halves[0] *= halves[1]; row[0] = float(doubles[0]); }"""
    stores = pumice.compile(text, "stores", language="slang").spirv
    assert capabilities(stores) == {"Shader", "StorageBuffer16BitAccess"}
    assert {"Float16", "Float64", "Image1D"} <= capabilities(pumice.compile(text, "computes", language="slang").spirv)
