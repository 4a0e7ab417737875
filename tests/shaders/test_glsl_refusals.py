"""What GLSL's specifications forbid is refused, and the nearest thing that they allow is not."""

import re

import pytest

import pumice

FLOW = "EXT_control_flow_attributes"
INTERLOCK = "ARB_fragment_shader_interlock"
BEGIN = "beginInvocationInterlockARB();"
END = "endInvocationInterlockARB();"
MESH = "layout(triangles, max_vertices = 3, max_primitives = 1) out;"
PATCH = "layout(vertices = 3) out;"

# Each has a version, a stage, extensions, declarations, and the body of main. «a¦b» is allowed as a, and not as b.
CASES = [
    ("450", "frag", "", "layout(binding = 0, r32i) «¦readonly» uniform iimage2D t;", "imageAtomicAdd(t, ivec2(0), 1);"),
    ("450", "frag", "", "layout(binding = 0) buffer B { float a; } b;", "«b.a = b.a¦b = b»;"),
    ("450", "frag", "", "layout(binding = 0) uniform B { float «a¦gl_a»; };", ""),
    ("450", "frag", "", "float «A¦B»; layout(binding = 0) uniform B { float a; };", ""),
    ("450", "frag", "", "", "float a[«2¦(1, 2)»];"),
    ("450", "frag", "", "", "float a = gl_ClipDistance[«7¦8»];"),
    ("450", "frag", "", "«¦in bool gl_FrontFacing;»", ""),
    ("450", "frag", "", "layout(constant_id = 0) const int n = 2;", "int a[«2¦n»], b[«2¦n»]; a = b;"),
    ("450", "frag", "", "void f(«¦const» int); void f(int a) {}", ""),
    ("450", "frag", "", "\n#ifdef A «¦B»\n#endif", ""),
    ("450", "vert", "", "layout(location = 0) invariant «out¦in» float a;", ""),
    ("450", "tesc", "", PATCH, "«¦if (gl_InvocationID > 0)» barrier();"),
    ("450", "tesc", "", PATCH, "gl_out[«gl_InvocationID¦0»].gl_Position = vec4(0);"),
    ("450", "geom", "", "layout(points) in; layout(points, max_vertices = «256¦257») out;", ""),
    ("«420¦410»", "vert", "", "", "int n = vec2(0).length();"),
    ("310 es", "vert", "", "float «sine¦sin»(int a) { return 0.0; }", ""),
    ("310 es", "vert", "", "layout(location = 0) in float a«¦[2]»;", ""),
    ("310 es", "vert", "", "", "int «value¦resource»;"),
    ("«320¦310» es", "vert", "", "layout(binding = 0) uniform sampler2D s[2];", "texture(s[gl_VertexIndex], vec2(0));"),
    ("450", "frag", f"«{FLOW}¦»", "", "[[unroll]] for (int i = 0; i < 2; i++) {}"),
    ("450", "frag", FLOW, "", "[[dependency_length(«1¦0»)]] for (int i = 0; i < 2; i++) {}"),
    ("450", "frag", INTERLOCK, "", f"«¦if (gl_FrontFacing)» {BEGIN} {END}"),
    ("450", "frag", INTERLOCK, "", f"«{BEGIN}¦» {END}"),
    ("450", "comp", "EXT_shader_explicit_arithmetic_types", "", "highp «float¦float16_t» a;"),
    ("450", "frag", "", "void f() { «¦f();» }", ""),
    ("450", "frag", "", "\n#define JOIN(a) «a¦»##a", ""),
    ("450", "tesc", "", PATCH, "vec4 p = gl_out[«2¦3»].gl_Position;"),
    ("«410¦400»", "vert", "", "layout(location = 0) in double a;", ""),
    ("«400¦330»", "geom", "", "layout(points) in; layout(points, max_vertices = 1) out;", "EmitStreamVertex(0);"),
    ("310 es", "vert", "", "layout(binding = 0) uniform B { int a[«2¦»]; };", ""),
    ("320 es", "frag", "", "layout(location = 0) in highp vec2 a;", "interpolateAtCentroid(a«¦.x»);"),
    ("450", "frag", "EXT_null_initializer", "", "int a[1][3] = {«¦{}»};"),
    ("450", "frag", "EXT_debug_printf", "", r'debugPrintfEXT("\«7¦8»");'),
    ("450", "frag", "EXT_bfloat16", "layout(location = 0) in «float¦bfloat16_t» a;", ""),
    ("450", "frag", "EXT_function_control_attributes", "[[inline]] void f(); [[«¦no»inline]] void f() {}", ""),
    (
        "450",
        "comp",
        "KHR_compute_shader_derivatives",
        "layout(local_size_x = 4«, derivative_group_linearKHR¦») in;",
        "",
    ),
    ("460", "comp", "ARM_tensors EXT_bfloat16 «ARM_tensors_bfloat16¦»", "uniform tensorARM<bfloat16_t, 1> t;", ""),
    ("460", "rchit", "EXT_ray_tracing", "«¦layout(location = 0)» hitAttributeEXT int a;", ""),
    ("460", "mesh", "EXT_mesh_shader", MESH, "gl_Primitive«Triangle¦Line»IndicesEXT[0].x = 0;"),
]


def compile_choice(case, choice):
    version, stage, extensions, declarations, body = (re.sub("«(.*?)¦(.*?)»", choice, part) for part in case)
    directives = "".join(f"#extension GL_{name} : require\n" for name in extensions.split())
    text = f"#version {version}\n{directives}{declarations}\nvoid main() {{ {body} }}"
    pumice.compile(text, language="glsl", stage=stage)


@pytest.mark.parametrize("case", CASES)
def test_only_the_forbidden_form_is_refused(case):
    compile_choice(case, r"\1")
    with pytest.raises(pumice.CompileError):
        compile_choice(case, r"\2")


def test_a_mistake_in_a_repeated_call_has_its_own_line():
    text = "#version 450\nshared int a; int b;\nvoid main() { atomicAdd(a, 1);\natomicAdd(b, 1); }"
    with pytest.raises(pumice.CompileError) as caught:
        pumice.compile(text, language="glsl", stage="comp")
    assert caught.value.line == 4
