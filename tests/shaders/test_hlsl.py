"""HLSL follows DXC's rules for Vulkan. The expected values come from its manual, docs/SPIR-V.rst."""

import pickle
import re

import numpy as np
import pytest
from helpers import assert_valid_spirv, disassembly

import pumice
from pumice.cli import glslc

EMPTY_MAIN = "[numthreads(1, 1, 1)] void main() {}"


def compiled(text, entry="main", **options):
    shader = pumice.compile(text, entry, language="hlsl", **options)
    assert_valid_spirv(shader.spirv, options.get("target_env", "vulkan1.3"))
    return shader


def descriptors(text, **options):
    (entry,) = compiled(f"{text}\n{EMPTY_MAIN}", **options).reflection["entry_points"]
    return {descriptor["name"]: descriptor for descriptor in entry["descriptors"]}


def offsets(block):
    return {member["name"]: member["offset"] for member in block["members"]}


def locations(entry, side):
    """By the last word of each variable's name."""
    return {v["name"].rpartition(".")[2]: v["location"] for v in entry[side] if "location" in v}


def run(device, head, results, arguments=None, **options):
    """The values of these expressions, as floats."""
    stores = "".join(f"result[{index}] = {expression};\n" for index, expression in enumerate(results))
    text = f"{head}\nRWStructuredBuffer<float> result;\n[numthreads(1, 1, 1)] void main() {{\n{stores}}}"
    result = np.zeros(len(results), np.float32)
    device.load(text, language="hlsl", **options).kernel("main")(1, None, {"result": result, **(arguments or {})})
    return result.tolist()


def counting(length):
    """A buffer in which each float is its own index."""
    return np.arange(length, dtype=np.float32).view(np.uint8)


def test_buffers_have_the_offsets_of_vector_relaxed_layouts():
    members = """float a; float3 b; Inner c; float2x3 d; row_major float2x3 e; int f[3]; float2 g[2];
        float h; float2 i; float2 j; bool k; double2 l; half m; min16uint2 n;"""
    text = f"""struct Inner {{ float3 x; }}; struct All {{ {members} }};
        ConstantBuffer<All> constant; StructuredBuffer<All> structured; TextureBuffer<All> texture;
        tbuffer Block {{ {members} }}
        [[vk::push_constant]] All pushed;"""
    std140 = [0, 4, 16, 32, 80, 112, 160, 192, 196, 208, 216, 224, 240, 244]
    std430 = [0, 4, 16, 32, 64, 96, 112, 128, 132, 144, 152, 160, 176, 180]
    (entry,) = compiled(
        f"{text} RWBuffer<float> o; [numthreads(1, 1, 1)] void main() {{ o[0] = pushed.a; }}"
    ).reflection["entry_points"]
    found = {descriptor["name"]: descriptor for descriptor in entry["descriptors"]}
    (elements,) = found["structured"]["members"]
    assert [*offsets(found["constant"]).values()] == std140
    for block in (elements, found["texture"], found["Block"], entry["push_constants"]):
        assert [*offsets(block).values()] == std430
    assert elements["array_strides"] == [192]
    assert found["Block"]["kind"] == found["texture"]["kind"] == "storage_buffer"


def test_offsets_that_the_source_fixes():
    found = descriptors("""
        cbuffer Packed { float4 a : packoffset(c0); float b : packoffset(c2.y); float2 c : packoffset(c2.z); }
        namespace inner { struct S { float a; [[vk::offset(32)]] float b; float3 c; }; }
        ConstantBuffer<inner::S> moved;
        float x : register(c10); float y; float z : register(c1); float2 w;""")
    assert offsets(found["Packed"]) == {"a": 0, "b": 36, "c": 40}
    assert offsets(found["moved"]) == {"a": 0, "b": 32, "c": 36}
    assert offsets(found["globalParams"]) == {"x": 160, "y": 164, "z": 16, "w": 168}


def test_matrices_are_stored_by_columns_unless_the_source_says_otherwise(device, tmp_path):
    (tmp_path / "rows é.hlsli").write_text("#pragma pack_matrix(row_major)\n", "utf-8-sig", newline="\r\n")
    head = """typedef row_major float4x4 Rows; typedef matrix<float, 4, 4> Plain;
        cbuffer First { float4x4 usual; row_major Plain rows[1]; Rows named; }
        #include "rows é.hlsli"
        typedef struct { matrix packed; column_major float4x4 columns; } Second;
        StructuredBuffer<Second> second; StructuredBuffer<float4x4> bare;
        #pragma pack_matrix(column_major)
        float4x4 again; ByteAddressBuffer raw;"""
    matrices = "usual rows[0] named second[0].packed second[0].columns bare[0] again raw.Load<float4x4>(0)".split()
    arguments = dict.fromkeys(["First", "second", "bare", "globalParams", "raw"], counting(48))
    found = run(device, head, [f"{matrix}[0][1]" for matrix in matrices], arguments, include_dirs=[tmp_path])
    assert found == [4, 16 + 1, 32 + 1, 1, 16 + 4, 1, 4, 4]


@pytest.mark.parametrize(
    ("language", "layout", "second"),
    [("slang", None, 1), ("slang", "column_major", 4), ("hlsl", "row_major", 1), ("hlsl", None, 4)],
)
def test_the_default_matrix_layout_can_be_chosen(cpu, language, layout, second):
    text = (
        "cbuffer C { float4x4 m; } RWStructuredBuffer<float> o; [numthreads(1, 1, 1)] void main() { o[0] = m[0][1]; }"
    )
    out = np.zeros(1, np.float32)
    cpu.load(text, language=language, matrix_layout=layout).kernel("main")(1, None, (counting(16), out))
    assert out[0] == second


def test_expressions_mean_what_they_do_in_dxc(device):
    head = """struct Item { float a; float3 b; }; StructuredBuffer<Item> items; StructuredBuffer<float> x;
        static float4 untouched[20];
        #define FIRST(a, ...) a
        #define CALL(f, ...) f(__VA_ARGS__)
        #if defined(__spirv__) && __HLSL_VERSION >= 2021 && true
        static const float known = FIRST(7, 8, 9);
        #endif
        enum Kind { ZERO, ONE };
        half twice(half h) { return 2 * h; } float twice(float h) { return 2 * h; }
        float stride() { uint count, bytes; items.GetDimensions(count, bytes); return 100 * count + bytes; }
        float scoped() { int i = 5; { for (int i = 0; i < 2; i++) {} return i; } }
        float counted() { static int calls; return ++calls; }"""
    cases = {
        "items[1].b.x": 5,
        "stride()": 316,
        "half(x[0]) * 300.0h": 90000,
        "min16int(x[0]) * min16int(x[0])": 90000,
        "twice(x[0])": 600,
        "round(x[1])": 2,
        "CALL(min, x[2], 3.0)": 3,
        "max(3.0, x[2])": 3,
        "1u << uint(x[3])": 2,
        "untouched[int(x[1])].y": 0,
        "known + ONE": 8,
        "scoped()": 5,
        "counted() + counted()": 3,
    }
    arguments = {"items": counting(12), "x": np.float32([300, 2.5, np.nan, 33])}
    assert dict(zip(cases, run(device, head, cases, arguments), strict=True)) == cases


def test_half_has_sixteen_bits_when_asked(cpu):
    head = "cbuffer C { half a; min16float b; half2 c; }"
    arguments = {"C": np.float16([300, 2, 3, 4]).view(np.uint8)}
    assert run(cpu, head, ["a * a", "b", "c.y"], arguments, enable_16bit_types=True) == [np.inf, 2, 4]


def test_registers_of_one_number_are_different_resources(device):
    text = """cbuffer Scale : register(b0) { float scale; }
        Texture2D<float> image : register(t0); SamplerState nearest : register(s0);
        RWStructuredBuffer<float> target : register(u0); StructuredBuffer<float> other : register(t0, space1);
        [numthreads(1, 1, 1)] void main() { target[0] = scale * image.SampleLevel(nearest, 0.5, 0) + other[0]; }"""
    kernel = pickle.loads(pickle.dumps(device.load(text, language="hlsl").kernel("main")))
    target = np.zeros(1, np.float32)
    image = np.full((1, 1), 3, np.float32)
    sampler = pumice.Sampler(kernel.device)
    kernel(1, None, {"scale": 2.0, "image": image, "nearest": sampler, "target": target, "other": np.float32([1])})
    assert target[0] == 7


RESOURCES = """
    Texture2D first;
    float4 colour;
    ConstantBuffer<Data> constants : register(b0);
    Texture2D texture : register(t0); Texture2D elsewhere : register(t1, space1); Texture2D next : register(space1);
    [[vk::binding(3)]] RWBuffer<float4> explicit : register(u5, space2);
    cbuffer Mixed { float4 number; SamplerState inside; }
    AppendStructuredBuffer<float> grown;
    [[vk::binding(2, 3), vk::counter_binding(9)]] AppendStructuredBuffer<float> counted;"""


def test_bindings_go_by_attribute_then_register_then_declaration():
    found = descriptors("struct Data { float x; };" + RESOURCES, register_shifts={"t": 10, ("t", 1): 20})
    assert {name: (descriptor["set"], descriptor["binding"]) for name, descriptor in found.items()} == {
        "explicit": (0, 3),
        "constants": (0, 0),
        "texture": (0, 10),
        "elsewhere": (1, 21),
        "first": (0, 1),
        "globalParams": (0, 2),
        "next": (1, 0),
        "Mixed.inside": (0, 4),
        "Mixed": (0, 5),
        "grown.elements": (0, 6),
        "grown.counter": (0, 7),
        "counted.elements": (3, 2),
        "counted.counter": (3, 9),
    }


def test_registers_of_two_classes_share_a_binding_with_no_warning():
    shader = compiled(f"Buffer<float> a : register(t0);\nRWBuffer<float> b : register(u0);\n{EMPTY_MAIN}")
    assert not shader.warnings
    assert [descriptor["binding"] for descriptor in shader.reflection["entry_points"][0]["descriptors"]] == [0, 0]


def test_a_resource_that_slang_drops_keeps_its_binding():
    text = "ByteAddressBuffer unused; RWBuffer<int> used; [numthreads(1, 1, 1)] void main() { used[0] = 1; }"
    (entry,) = compiled(text).reflection["entry_points"]
    assert {descriptor["name"]: descriptor["binding"] for descriptor in entry["descriptors"]}["used"] == 1


def test_templates(cpu):
    head = """
        template <typename T> T halved(T x) { return x / 2; }
        template <typename T, int N> T total(vector<T, N> v) {
            T sum = 0;
            for (int i = 0; i < N; i++) sum += halved(v[i]);
            return sum;
        }
        template <typename T, uint N = 2> struct Box { T items[N]; T last() { return items[N - 1]; } };
        static Box<vector<float, 2>> pairs = {{float2(1, 2), float2(3, 4)}};
        static Box<int, 1 + 2> three = {{5, 6, 7}};"""
    results = ["halved(7)", "halved(7.0)", "halved<float>(3)", "total(int3(3, 5, 7))", "halved(halved(float2(2, 6))).y"]
    assert run(cpu, head, [*results, "pairs.last().x", "three.last()"]) == [3, 3.5, 1.5, 6, 1.5, 3, 7]


def test_a_patch_function_reads_its_primitive():
    shader = compiled(
        """struct V { float4 p : POSITION; };
        struct K { float outer[3] : SV_TessFactor; float inner : SV_InsideTessFactor; };
        K constants(uint id : SV_PrimitiveID, InputPatch<V, 3> patch) { K k = (K)0; k.inner = id; return k; }
        [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
        [patchconstantfunc("constants")]
        V main(InputPatch<V, 3> patch, uint i : SV_OutputControlPointID) { return patch[i]; }""",
        stage="tesc",
    )
    assert "BuiltIn PrimitiveId" in disassembly(shader.spirv)


def test_vertex_shaders_have_dxcs_locations_and_indices():
    shader = compiled(
        """struct In { float2 unused : UV; float4x3 bone : BONE; uint instance : SV_InstanceID; float last : LAST; };
        struct Out { float4 p : SV_Position; float2x3 m : M; uint passed : SV_InstanceID;
            [[vk::builtin("PointSize")]] float size : PSIZE; };
        Out main(In i, uint vertex : SV_VertexId, out float extra : EXTRA) {
            Out o = (Out)0; o.passed = i.instance + vertex; precise float x = i.bone[3].x * i.last + 1; extra = x; return o;
        }""",
        stage="vert",
    )
    (entry,) = shader.reflection["entry_points"]
    assert locations(entry, "inputs") == {"bone": 1, "last": 5}
    assert locations(entry, "outputs") == {"m": 0, "passed": 2, "extra": 3}
    (bone,) = (variable for variable in entry["inputs"] if variable["name"] == "i.bone")
    (rows,) = bone["members"]
    assert (rows["array"], rows["length"]) == ([4], 3)
    text = disassembly(shader.spirv)
    assert {*re.findall(r"BuiltIn (\w+)", text)} == {"InstanceIndex", "VertexIndex", "Position", "PointSize"}
    assert "NoContraction" in text


@pytest.mark.parametrize(("target", "discard"), [("vulkan1.3", "OpDemoteToHelperInvocation"), ("vulkan1.2", "OpKill")])
def test_pixel_shaders_write_the_targets_that_they_name(target, discard):
    text = """float4 main(float4 p : SV_Position, uint id : SV_InstanceID, float2 uv : UV, out float4 o : SV_Target2)
        : SV_Target1 { clip(uv); if (id == 3) discard; o = ddx(uv.x); return p.w; }"""
    shader = compiled(text, stage="frag", target_env=target)
    (entry,) = shader.reflection["entry_points"]
    assert locations(entry, "inputs") == {"id": 0, "uv": 1}
    assert locations(entry, "outputs") == {"entryPointParam_main": 1, "o": 2}
    assert {*re.findall(r"OpKill|OpTerminate\w+|OpDemote\w+", disassembly(shader.spirv))} == {discard}


def test_explicit_locations_and_blend_indices():
    text = """[[vk::location(0), vk::index(1)]] float4 main([[vk::location(5)]] float a : A,
        [[vk::location(0)]] out float4 first : SV_Target0) : SV_Target1 { first = a; return a; }"""
    (entry,) = compiled(text, stage="frag").reflection["entry_points"]
    assert locations(entry, "inputs") == {"a": 5}
    assert {v["name"]: (v["location"], v.get("index", 0)) for v in entry["outputs"]} == {
        "entryPointParam_main": (0, 1),
        "first": (0, 0),
    }


def test_the_tessellation_stages_meet_in_the_order_of_their_semantics():
    text = """struct V { float2 z : ZZ; float3 a : AA; };
        struct K { float outer[3] : SV_TessFactor; float inner : SV_InsideTessFactor; float b : BB; };
        K constants(InputPatch<V, 3> points) { K k = (K)0; k.b = points[0].z.x; return k; }
        [shader("hull")] [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
        [outputcontrolpoints(3)] [patchconstantfunc("constants")]
        V hull(InputPatch<V, 3> patch, uint i : SV_OutputControlPointID) { return patch[i]; }
        [shader("domain")] [domain("tri")]
        float4 domain(K k, const OutputPatch<V, 3> p) : SV_Position { return p[0].a.x + k.b + p[1].z.x; }"""
    hull, domain = compiled(text, ["hull", "domain"]).reflection["entry_points"]
    assert locations(hull, "inputs") == {"z": 0, "a": 1}
    assert locations(hull, "outputs") == locations(domain, "inputs") == {"a": 0, "b": 1, "z": 2}
    assert [v["name"] for v in domain["inputs"] if "location" in v and "Patch" in v["qualifiers"]] == ["k.b"]


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("cbuffer C { int2x2 counts; }", "counts is a column-major matrix of int"),
        ("[[vk::post_depth_coverage]] void f() {}", "vk::post_depth_coverage"),
        ('void f([[vk::builtin("ViewportMaskNV")]] int m : M) {}', "ViewportMaskNV"),
        ("void f() { Texture2D t = ResourceDescriptorHeap[0]; }", "ResourceDescriptorHeap"),
        ("struct S { bool b; }; static const uint size = sizeof(S);", "sizeof"),
        ("struct S { uint a : 3; int b : 4; };", "bit field b"),
        ("float f(float x) { return 1; } half f(half x) { return 2; }", "overloads of f"),
        ("struct E {}; cbuffer C { float a; E e; float b; }", "e is an empty struct"),
        ("struct R { Texture2D t[2]; }; R r;", "arrays of resources"),
        ("struct S { float a, b; }; static S s = (S)1;", "cast to the struct S"),
        ("struct S { double a; float b; }; static const uint size = sizeof(S);", "sizeof"),
        ("#pragma pack_matrix(diagonal)", "pack_matrix"),
        ("Texture2D t : register(x1);", "register"),
        ("#define BAD(x) (x + nothing)\nstatic int a = BAD(1);", "nothing"),
    ],
)
def test_refusals_and_mistakes_have_their_file_and_line(tmp_path, line, named):
    header = tmp_path / "part.hlsli"
    header.write_text(f"// A header.\n{line}\n")
    (tmp_path / "whole.hlsl").write_text(f'#include "part.hlsli"\n{EMPTY_MAIN}')
    with pytest.raises(pumice.Error, match=named) as caught:
        pumice.compile(tmp_path / "whole.hlsl")
    assert (caught.value.file, caught.value.line) == (str(header), 2 + line.count("\n"))


def test_a_literal_never_loses_precision_on_its_way_to_a_double(cpu):
    text = "RWStructuredBuffer<double> d; [numthreads(1, 1, 1)] void main() { d[0] = d[0] * 2.5 + VALUE; }"
    for value, expected in [("0.1L", 0.1), ("0.1f", float(np.float32(0.1))), ("1.0L / 3", 1 / 3), ("1e8", 1e8)]:
        out = np.zeros(1)
        cpu.load(text, language="hlsl", defines={"VALUE": value}).kernel("main")(1, None, (out,))
        assert out[0] == expected
    for value in ("0.1", "1.0 / 3.0", "double2(0.7, 0).x"):
        with pytest.raises(pumice.UnsupportedError, match="suffix L or f"):
            cpu.load(text, language="hlsl", defines={"VALUE": value})


def test_options_for_hlsl_are_refused_for_other_languages():
    with pytest.raises(pumice.UnsupportedError, match="matrix_layout is for slang and hlsl"):
        pumice.compile("#version 450\nvoid main() {}", language="glsl", stage="comp", matrix_layout="row_major")


def test_glslc_takes_the_flags_for_hlsl(tmp_path):
    source = tmp_path / "tint.frag.HLSL"
    source.write_text(
        "cbuffer C : register(b1) { float2x2 m; half h; } float4 main() : SV_Target { return m[0][1] * h; }"
    )
    flags = ["-Zpr", "-fhlsl-16bit-types", "-fvk-b-shift", "4", "all", "-Werror"]
    assert glslc.main([*flags, str(source), "-o", str(tmp_path / "out.spv")]) == 0
    text = disassembly((tmp_path / "out.spv").read_bytes())
    for expected in ("OpEntryPoint Fragment", "ColMajor", "OpTypeFloat 16", "Binding 5"):
        assert expected in text
