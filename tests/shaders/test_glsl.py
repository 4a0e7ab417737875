"""The GLSL front end as users meet it: errors, the preprocessor, stages, reflection, and compute shaders."""

import itertools
import json

import numpy as np
import pytest
from helpers import assert_valid_spirv, disassembly, glsl_kernel
from numpy.testing import assert_allclose, assert_array_equal

import pumice

OUT = "layout(binding = 0) buffer Out { int result[]; };"


def fragment(text, **options):
    return pumice.compile(text, language="glsl", stage="frag", **options)


def value_of(cpu, expression, head=""):
    result = np.zeros(1, np.int32)
    glsl_kernel(cpu, f"result[0] = int({expression});", f"{head}\n{OUT}")(1, None, (result,))
    return result[0]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("int a = 1.5;", "float"),
        ("vec3 a = vec3(1, 2);", "vec3"),
        ("nothing = 1;", "nothing"),
        ("const int a = 1; a = 2;", "const"),
        ("vec2 a; a.xx = vec2(1);", "twice"),
        ("vec2 a; a.z = 1;", "z"),
        ("int a[2]; a[2] = 1;", "2"),
        ("int a; int a;", "already"),
        ("break;", "break"),
        ("return 1;", "return"),
        ("if (1) {}", "bool"),
        ("float a = sin(1, 2);", r"sin\(int, int\)"),
        ("switch (1) { case 1: case 1: break; }", "case"),
        ("barrier();", "barrier"),
        ("int64_t a;", "int64"),
        ("int a = 1 }", ";"),
    ],
)
def test_an_error_has_its_line_and_its_cause(statement, message):
    with pytest.raises(pumice.CompileError, match=message) as caught:
        fragment(f"#version 450\nvoid main() {{\n\n{statement}\n}}\n")
    assert caught.value.line == 4


def test_a_run_reports_several_errors_with_carets(tmp_path):
    path = tmp_path / "a.frag"
    path.write_text("#version 450\nvoid main() {\n  int a = first;\n  int b = second;\n}\n")
    with pytest.raises(pumice.CompileError) as caught:
        pumice.compile(path)
    assert (caught.value.file, [error.line for error in (caught.value, *caught.value.others)]) == (str(path), [3, 4])
    lines = str(caught.value).splitlines()
    marked = [line[caret.index("^") :] for line, caret in itertools.pairwise(lines) if "^" in caret]
    assert marked == ["first;", "second;"]


def test_recursion_is_an_error():
    with pytest.raises(pumice.CompileError, match="calls itself"):
        fragment("#version 450\nint f(int); int g() { return f(1); } int f(int n) { return g(); } void main() { g(); }")


def test_an_unknown_extension_is_refused_by_name():
    with pytest.raises(pumice.UnsupportedError, match=r":2.*GL_HUAWEI_subpass_shading"):
        fragment("#version 450\n#extension GL_HUAWEI_subpass_shading : require\nvoid main() {}")


@pytest.mark.parametrize(
    ("head", "expression", "expected"),
    [
        ("#define ADD(a, b) ((a) + (b))\n#define TWICE(x) ADD(x, x)", "TWICE(ADD(1, 2))", 6),
        ("#define JOIN(a, b) a ## b\nconst int ab = 4;", "JOIN(a, b) + JOIN(1, 2)", 16),
        ("const int x = 3;\n#define x (x + 1)", "x", 4),
        (
            "#define A 2\n#if A > 2\n#error no\n#elif defined(A) && !defined B\n#define R 1\n#else\n#error no\n#endif",
            "R",
            1,
        ),
        ("#if 0\n#if 1/0\n#endif\n#endif\n#define LONG 1 + \\\n 2", "LONG", 3),
        ("#line 100", "__LINE__", 102),
        ("", "__VERSION__ + VULKAN + GL_KHR_shader_subgroup_basic", 561),
    ],
)
def test_the_preprocessor(cpu, head, expression, expected):
    assert value_of(cpu, expression, head) == expected


def test_includes_are_found_beside_the_file_and_then_on_the_path(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "outer.h").write_text('#include "inner.h"\n')
    (tmp_path / "lib" / "inner.h").write_text("\nint wrong = NAME;")
    (tmp_path / "inner.h").write_text("#error not this one")
    path = tmp_path / "a.vert"
    path.write_text("#version 450\n#extension GL_GOOGLE_include_directive : enable\n#include <outer.h>\nvoid main() {}")
    assert_valid_spirv(pumice.compile(path, include_dirs=[tmp_path / "lib"], defines={"NAME": 1}).spirv)
    with pytest.raises(pumice.CompileError, match="NAME") as caught:
        pumice.compile(path, include_dirs=[tmp_path / "lib"])
    assert (caught.value.file, caught.value.line) == (str(tmp_path / "lib" / "inner.h"), 2)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("latin-1", "\n"), ("utf-8", "\r")])
def test_files_as_editors_save_them(tmp_path, encoding, newline):
    text = "#version 450\n// déjà vu\n#define ONE \\\n\t1\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(ONE); }\n"
    path = tmp_path / "un café.frag"
    path.write_text(text, encoding, newline=newline)
    assert pumice.compile(path).spirv == fragment(text).spirv


RAYS = "#extension GL_EXT_ray_tracing : require\n"
MESH = "#extension GL_EXT_mesh_shader : require\nlayout(local_size_x = 1) in; taskPayloadSharedEXT float p;\n"
STAGES = {
    "vert": ("Vertex", "void main() { gl_Position = vec4(gl_VertexIndex); }"),
    "tesc": (
        "TessellationControl",
        "layout(vertices = 3) out; void main() { gl_out[gl_InvocationID].gl_Position = gl_in[0].gl_Position; barrier(); }",
    ),
    "tese": ("TessellationEvaluation", "layout(quads) in; void main() { gl_Position = gl_TessCoord.xyzz; }"),
    "geom": ("Geometry", "layout(points) in; layout(points, max_vertices = 1) out; void main() { EmitVertex(); }"),
    "frag": ("Fragment", "void main() { if (gl_FrontFacing) discard; gl_FragDepth = fwidth(gl_FragCoord.z); }"),
    "comp": (
        "GLCompute",
        "shared int n; layout(binding = 0) buffer B { int a; }; void main() { a = atomicAdd(n, 1); }",
    ),
    "task": ("TaskEXT", MESH + "void main() { p = 1; EmitMeshTasksEXT(1, 1, 1); }"),
    "mesh": (
        "MeshEXT",
        MESH + "layout(points, max_vertices = 1, max_primitives = 1) out;"
        "void main() { SetMeshOutputsEXT(1, 1); gl_MeshVerticesEXT[0].gl_Position = vec4(p); }",
    ),
    "rgen": (
        "RayGenerationKHR",
        RAYS + "layout(binding = 0) uniform accelerationStructureEXT s; layout(location = 0) rayPayloadEXT vec4 p;"
        "void main() { traceRayEXT(s, 0, 255, 0, 0, 0, vec3(0), 0, vec3(gl_LaunchIDEXT), 9, 0); }",
    ),
    "rint": ("IntersectionKHR", RAYS + "void main() { reportIntersectionEXT(gl_RayTminEXT, 0); }"),
    "rahit": ("AnyHitKHR", RAYS + "void main() { if (gl_HitTEXT > 1) ignoreIntersectionEXT; }"),
    "rchit": ("ClosestHitKHR", RAYS + "rayPayloadInEXT float p; hitAttributeEXT vec2 h; void main() { p = h.x; }"),
    "rmiss": ("MissKHR", RAYS + "rayPayloadInEXT vec3 p; void main() { p = gl_WorldRayDirectionEXT; }"),
    "rcall": ("CallableKHR", RAYS + "callableDataInEXT int d; void main() { d++; }"),
}


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("debug", [False, True])
def test_every_stage_for_every_target(stage, debug):
    model, text = STAGES[stage]
    for minor in range(2 if "#extension" in text else 0, 4):
        options = {"language": "glsl", "stage": stage, "target_env": f"vulkan1.{minor}", "debug": debug}
        spirv = pumice.compile(f"#version 460\n{text}", **options).spirv
        assert_valid_spirv(spirv, f"vulkan1.{minor}")
        assert f"OpEntryPoint {model}" in disassembly(spirv)


def test_reflection():
    shader = fragment("""#version 450
        layout(set = 1, binding = 2) uniform Scene { float time; vec3 light[2]; mat2x3 turn; } scene;
        layout(binding = 1) uniform sampler2DArray images[3];
        layout(push_constant) uniform Push { int frame; };
        layout(location = 4) flat in ivec2 cell;
        void main() {}""")
    (entry,) = json.loads(json.dumps(shader.reflection))["entry_points"]
    scene, images = entry["descriptors"]
    assert (scene["set"], scene["binding"], scene["kind"], scene["size"]) == (1, 2, "uniform_buffer", 76)
    assert [(m["name"], m["offset"]) for m in scene["members"]] == [("time", 0), ("light", 16), ("turn", 48)]
    assert (images["kind"], images["array"], images["arrayed"]) == ("combined_image_sampler", [3], True)
    assert entry["inputs"] == [{"name": "cell", "type": "s32", "length": 2, "location": 4, "qualifiers": ["Flat"]}]
    assert entry["push_constants"]["size"] == 4


def test_bindings_and_locations_are_numbered_on_request():
    text = "#version 450\nuniform sampler2D a; layout(binding = 0) uniform sampler2D b; in mat2 m; in vec2 v; void main() {}"
    with pytest.raises(pumice.CompileError, match="binding"):
        fragment(text)
    (entry,) = fragment(text, auto_map=True).reflection["entry_points"]
    assert [part["binding"] for part in entry["descriptors"]] == [1, 0]
    assert [part["location"] for part in entry["inputs"]] == [0, 2]


def test_a_swizzled_store_writes_only_its_components(device):
    body = "uint i = gl_LocalInvocationIndex; if (i == 0) v.zx = ivec2(1, 2); else if (i == 1) v.wy[v.y] = 3;"
    head = "layout(local_size_x = 2) in; layout(binding = 0) buffer B { ivec4 v; };"
    data = np.int32([9, 0, 9, 9])
    glsl_kernel(device, body, head)(1, None, (data,))
    assert data.tolist() == [2, 0, 1, 3]


def test_equal_structs_copy_between_layouts(device):
    head = """struct S { float a[2]; mat2 m; bool b; };
        layout(binding = 0, std140, row_major) uniform U { S wide; }; layout(binding = 1) buffer B { S tight; };"""
    wide, tight = np.arange(20, dtype=np.float32), np.zeros(8, np.float32)
    glsl_kernel(device, "tight = wide;", head)(1, None, (wide.view(np.uint8), tight.view(np.uint8)))
    assert tight[:6].tolist() == [0, 4, 8, 12, 9, 13]
    assert tight.view(np.int32)[6] == 1


def test_arguments_by_name(device):
    head = f"""layout(local_size_x = 3) in; {OUT} layout(binding = 1) uniform U {{ int steps[3]; }};
        layout(push_constant) uniform P {{ float scale; ivec2 pair; }};"""
    body = "uint i = gl_GlobalInvocationID.x; result[i] = int(steps[i] * scale) + pair.y + result.length();"
    result, kernel = np.zeros(3, np.int32), glsl_kernel(device, body, head)
    kernel(1, None, {"result": result, "steps": [1, 2, 3], "scale": 10, "pair": (0, 100)})
    assert result.tolist() == [113, 123, 133]
    with pytest.raises(pumice.LaunchError, match="pair"):
        kernel(1, None, {"result": result, "steps": [1, 2, 3], "scale": 10})


@pytest.mark.parametrize(("constants", "size"), [({}, 2), ({"n": 5, 0: 5}, 5)])
def test_specialization_constants_size_blocks_and_arrays(device, constants, size):
    head = f"layout(constant_id = 1) const int n = 2; layout(local_size_x = 2, local_size_x_id = 0) in; shared int s[n * 2]; {OUT}"
    body = "uint i = gl_LocalInvocationID.x; s[i] = int(i); barrier(); result[i] = s[n - 1 - i] + s.length();"
    result = np.zeros(size, np.int32)
    glsl_kernel(device, body, head, constants=constants)(1, None, (result,))
    assert result.tolist() == [2 * size + i for i in range(size)][::-1]


def test_storage_images_and_arrays_of_descriptors(device):
    head = """layout(local_size_x = 4, local_size_y = 2) in; layout(binding = 0) uniform sampler2D sources[2];
        layout(binding = 1, rgba8) writeonly uniform image2D target;"""
    body = "ivec2 at = ivec2(gl_GlobalInvocationID); imageStore(target, at, texelFetch(sources[at.y], at, 0));"
    sources, target = np.random.default_rng(0).random((2, 2, 4, 4), np.float32), np.zeros((2, 4, 4), np.uint8)
    glsl_kernel(device, body, head)(1, None, ([*sources], target))
    assert_allclose(target, np.stack([sources[0, 0], sources[1, 1]]) * 255, atol=0.5)


def test_buffer_references_follow_a_list(device):
    head = f"""#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node; layout(buffer_reference) buffer Node {{ Node next; int value; }};
        layout(push_constant) uniform P {{ Node first; }}; {OUT}"""
    last, result = device.array(np.uint64([0, 7])), np.zeros(1, np.int32)
    first = device.array(np.uint64([last.address, 5]))
    glsl_kernel(device, "result[0] = first.value * first.next.value;", head)(1, None, (result, first))
    assert result[0] == 35


def test_subgroups(device):
    head = f"#extension GL_KHR_shader_subgroup_arithmetic : require\nlayout(local_size_x = 70) in; {OUT}"
    body = "int i = int(gl_LocalInvocationIndex); if (i % 3 != 0) result[i] = subgroupInclusiveAdd(i) + int(gl_SubgroupSize);"
    result = np.zeros(70, np.int32)
    glsl_kernel(device, body, head)(1, None, (result,))
    assert_array_equal(result, [sum(j for j in range(i & -32, i + 1) if j % 3) + 32 if i % 3 else 0 for i in range(70)])


def test_debug_printf(device, capfd):
    kernel = glsl_kernel(
        device, 'debugPrintfEXT("%d %1.1v2f\\n", -3, vec2(1, 2.5));', "#extension GL_EXT_debug_printf : enable"
    )
    kernel(1, None, ())
    device.synchronize()
    assert capfd.readouterr().out == "-3 1.0, 2.5\n"
