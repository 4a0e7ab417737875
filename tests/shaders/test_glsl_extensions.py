"""The extensions that only reach a file: each gives valid SPIR-V that has the instructions of its specification."""

import re

import pytest
from helpers import assert_valid_spirv, disassembly

import pumice

MATRICES = "KHR_cooperative_matrix KHR_memory_scope_semantics EXT_shader_explicit_arithmetic_types EXT_buffer_reference"
BUFFER = "layout(binding = 0) buffer B { float data[]; };"
SCENE = "layout(binding = 1) uniform accelerationStructureEXT scene;"
ACCUMULATOR = "coopmat<float, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseAccumulator>"
COLOUR = "layout(location = 0) out vec4 colour;"

# Each has a stage, extensions, declarations, the body of main, and words that the output must have.
CASES = [
    (
        "comp",
        f"{MATRICES} NV_cooperative_matrix2",
        f"""{BUFFER} layout(buffer_reference) buffer Block {{ float x; }}; float scale;
        float decode(const in Block b, const in uint outer[2], const in uint inner[2]) {{ return b.x * scale; }}
        float add(float a, float b) {{ return a + b; }}""",
        f"""scale = data[0]; tensorLayoutNV<2> t = createTensorLayoutNV(2); {ACCUMULATOR} m;
        if (scale > 1) t = setTensorLayoutDimensionNV(t, 32, 32);
        coopMatLoadTensorNV(m, data, 0, t, decode); coopMatReduceNV(m, m, gl_CooperativeMatrixReduceRowNV, add);
        coopMatStoreTensorNV(m, data, 0, t, createTensorViewNV(2, false, 1, 0));""",
        "DecodeFunc SPV_NV_cooperative_matrix2 OpCooperativeMatrixReduce _ptr_Private_float",
    ),
    (
        "comp",
        f"{MATRICES} EXT_cooperative_matrix_maintenance1",
        f"{BUFFER} float place(uint row, uint column, float x) {{ return row; }}",
        f"""{ACCUMULATOR} m; {ACCUMULATOR.replace("Accumulator", "B")} b; coopMatPerElementEXT(m, m, place);
        coopMatTransposeEXT(b, m); coopMatStore(b, data, coopMatGetCoordinateEXT(m, 0).x, 32, 0);""",
        "SPV_EXT_cooperative_matrix_maintenance1 CooperativeMatrixTransposeEXT GetCoordinateEXT",
    ),
    (
        "comp",
        "NV_cooperative_vector",
        BUFFER,
        "coopvecNV<float, 4> v; coopVecLoadNV(v, data, 0); coopVecStoreNV(tanh(v * 2.0), data, 16);",
        "CooperativeVectorNV OpCooperativeVectorStoreNV",
    ),
    (
        "comp",
        "EXT_spirv_intrinsics",
        f"""{BUFFER} spirv_instruction(set = "GLSL.std.450", id = 35) float split(float x, spirv_by_reference float whole);
        spirv_execution_mode(capabilities = [4464], 4459, 32);""",
        "float whole; data[0] = split(data[1], whole); data[1] = whole;",
        "Modf DenormPreserve",
    ),
    ("comp", "EXT_abort", BUFFER, 'if (data[0] > 0) abortEXT("at %f", data[0]);', "OpAbortKHR"),
    (
        "comp",
        "EXT_descriptor_heap EXT_structured_descriptor_heap",
        """layout(buffer_type) buffer Data { float x; }; layout(push_constant) uniform P { uint start; };
        layout(heap_offset = start) resourceheap Heap { float scale; Data buffers[2]; } heap;""",
        "heap.buffers[1].x = heap.scale;",
        "OffsetIdEXT OpBufferPointerEXT",
    ),
    (
        "comp",
        "ARM_tensors",
        "layout(binding = 0) uniform tensorARM<int, 2> t;",
        "int pair[2]; tensorReadARM(t, uint[](0, 1), pair); tensorWriteARM(t, uint[](0, 0), pair[1]);",
        "OpTensorReadARM OpTensorWriteARM",
    ),
    (
        "comp",
        "AMD_shader_trinary_minmax AMD_shader_ballot NV_shader_subgroup_partitioned NV_explicit_typecast",
        BUFFER,
        """float x = addInvocationsAMD(mid3(data[0], data[1], (float)2));
        data[0] = subgroupPartitionedMaxNV(x, subgroupPartitionNV(x));""",
        "FMid3AMD OpGroupFAdd PartitionedReduce",
    ),
    (
        "comp",
        "INTEL_shader_integer_functions2",
        "layout(binding = 0) buffer B { int a; uint b; };",
        "b = absoluteDifference(a, addSaturate(a, 3)) + countTrailingZeros(b);",
        "OpAbsISubINTEL OpIAddSatINTEL",
    ),
    (
        "rgen",
        "NV_ray_tracing",
        f"{SCENE.replace('EXT', 'NV')} layout(location = 2) rayPayloadNV vec4 payload;",
        "traceNV(scene, gl_RayFlagsOpaqueNV, 0, 0, 0, 0, vec3(gl_LaunchIDNV), 0, vec3(1), 9, 2);",
        "OpTraceNV RayTracingNV Location",
    ),
    (
        "rgen",
        "EXT_ray_tracing EXT_shader_invocation_reorder",
        f"{SCENE} layout(location = 0) rayPayloadEXT vec4 payload;",
        """hitObjectEXT hit; hitObjectTraceRayEXT(hit, scene, 0, 0, 0, 0, 0, vec3(0), 0, vec3(1), 9, 0);
        if (hitObjectIsHitEXT(hit)) hitObjectReorderExecuteEXT(hit, 3, 2, 0);""",
        "OpHitObjectTraceRayEXT OpHitObjectReorderExecuteShaderEXT",
    ),
    (
        "mesh",
        "NV_mesh_shader",
        """layout(triangles, max_vertices = 3, max_primitives = 2) out; taskNV in Task { vec4 p; };
        layout(location = 0) perviewNV out float shade[][];""",
        "gl_MeshVerticesNV[0].gl_Position = p; gl_PrimitiveIndicesNV[5] = 1; shade[2][3] = 1;",
        "MeshNV PerTaskNV PerViewNV",
    ),
    (
        "geom",
        "NV_geometry_shader_passthrough",
        "layout(triangles) in; layout(passthrough) in gl_PerVertex { vec4 gl_Position; };",
        "gl_Layer = 1;",
        "PassthroughNV OutputTriangleStrip",
    ),
    (
        "frag",
        "NV_shader_texture_footprint AMD_texture_gather_bias_lod QCOM_image_processing",
        f"{COLOUR} layout(binding = 0) uniform sampler2D a; layout(binding = 1) uniform sampler2D b;",
        """gl_TextureFootprint2DNV f; textureFootprintLodNV(a, vec2(0), 1, 2, true, f);
        colour = textureGatherLodAMD(a, vec2(0), f.lod) + textureBlockMatchSADQCOM(b, f.mask, b, f.anchor, uvec2(4));""",
        "OpImageSampleFootprintNV ImageGatherBiasLodAMD BlockMatchTextureQCOM",
    ),
    (
        "comp",
        "EXT_shader_explicit_arithmetic_types NV_shader_atomic_fp16_vector",
        "layout(binding = 0, rg16f) uniform image2D image;",
        "imageAtomicAdd(image, ivec2(0), f16vec2(1));",
        "AtomicFloat16VectorNV OpImageTexelPointer",
    ),
    ("comp", "EXT_debug_printf", "", r'debugPrintfEXT("\x41\102?\?");', '"AB??"'),
]


def compiled(stage, extensions, declarations, body):
    directives = "".join(f"#extension GL_{name} : require\n" for name in extensions.split())
    text = f"#version 460\n{directives}{declarations}\nvoid main() {{ {body} }}"
    return pumice.compile(text, language="glsl", stage=stage).spirv


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[1].split()[-1])
def test_extension(case):
    *source, expected = case
    spirv = compiled(*source)
    assert_valid_spirv(spirv)
    text = disassembly(spirv)
    assert [word for word in expected.split() if word not in text] == []


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[1].split()[-1])
def test_it_is_refused_without_its_extension(case):
    stage, extensions, declarations, body, _ = case
    with pytest.raises(pumice.CompileError):
        compiled(stage, extensions.rpartition(" ")[0], declarations, body)


def test_an_operation_is_relaxed_only_if_no_operand_is_highp():
    text = f"""#version 310 es
        precision mediump float;
        const highp float large = 1e6;
        layout(location = 0) in float low; layout(location = 1) in highp float high; {COLOUR}
        float twice(float x) {{ return x + x; }}
        void main() {{ colour = vec4(sin(twice(high)), low * 3.0, low / high, low - large * 2.0); }}"""
    assembly = disassembly(pumice.compile(text, language="glsl", stage="frag").spirv)
    relaxed = re.findall(r"OpDecorate (%\d+) RelaxedPrecision", assembly)
    assert [re.search(rf"{id} = (\w+)", assembly)[1] for id in relaxed] == ["OpFAdd", "OpExtInst", "OpFMul"]


def test_a_conditional_behind_a_comment_ends_skipped_text():
    text = '#version 450\n#if 0\n/*\n#endif\n*/ "/*"\n/* */ #else\nvoid main() {}\n#\\\nendif\n'
    assert_valid_spirv(pumice.compile(text, language="glsl", stage="comp").spirv)
