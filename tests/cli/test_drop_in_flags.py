"""The flags of `pumice-glslang` and `pumice-glslc` that change what is compiled, run in this process."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_valid_spirv, disassembly

from pumice.cli import glslang, glslc

FILES = {
    "r.frag": """#version 450
        layout(binding = 1) uniform U { float first; vec3 second; } u;
        layout(set = 1, binding = 2) uniform sampler2D tex;
        layout(rgba8) uniform image2D img;
        layout(location = 0) in vec3 shade;
        layout(location = 0) out vec4 colour;
        void main() { if (shade.x > gl_MaxDrawBuffers) discard; colour = max(texture(tex, shade.xy), u.first); }""",
    "p.vert": "#version 450\nlayout(location = 0) out ivec3 shade; void main() { gl_Position = vec4(1, 2, 3, 4); }",
    "gl.vert": """#version 450
        layout(location = 3) uniform mat4 turn;
        layout(binding = 0) uniform atomic_uint first, second;
        void main() { gl_Position = turn[gl_VertexID] * atomicCounterIncrement(second); }""",
    "loose.vert": "#version 450\nuniform float a; uniform vec4 b; void main() { gl_Position = a * b * gl_VertexID; }",
    "s.hlsl": """Texture2D tex : register(t1); SamplerState state : register(s1);
        float4 pixel(float4 p : SV_Position, float2 uv : TEXCOORD3) : SV_Target { return tex.Sample(state, uv) * p.w; }""",
    "placed.frag.hlsl": """layout(set = 2, binding = 5) Texture2D tex : register(t0);
        layout(push_constant) cbuffer Push { float4 tint; };
        layout(constant_id = 7) const int level = 0;
        float4 layout(float4 x) { return x * tint; }
        float4 main(layout(location = 3) int2 at : AT) : SV_Target { return layout(tex.Load(int3(at, level))); }""",
    "apart.frag": """#version 450
        #extension GL_EXT_samplerless_texture_functions : require
        layout(binding = 0) uniform sampler state;
        layout(binding = 1) uniform texture2D maps[2];
        layout(location = 0) out vec4 colour;
        vec4 look(texture2D map, sampler how) { return texture(sampler2D(map, how), gl_FragCoord.xy); }
        void main() { colour = look(maps[1], state) + texelFetch(maps[0], ivec2(1), 0); }""",
    "apart.frag.hlsl": """SamplerState state : register(s0); Texture2D maps[2] : register(t1);
        float4 look(Texture2D map, SamplerState how, float2 uv) { return map.Sample(how, uv); }
        float4 main(float2 uv : UV) : SV_Target { return look(maps[1], state, uv) + maps[0].Load(1); }""",
    "sum.comp": """#version 450
        layout(binding = 0) buffer B { int values[]; };
        int calls = 0;
        int split(int whole, out int low);
        void main() {
            int low;
            int high = split(values[0], low);
            for (int turn = 0; turn < 9; turn++) {
                if (turn == 2) break;
                high += split(low, low);
            }
            values[0] = high, values[1] = low, values[2] = calls + values[3];
        }""",
    "split.comp": """#version 450
        layout(binding = 0) buffer B { int values[]; };
        int calls;
        int split(int whole, out int low) {
            calls++;
            values[3] = 100;
            low = whole % 10;
            if (whole < 10) return 1;
            return whole / 10;
        }""",
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)


def call(line):
    command, *arguments = line.split()
    return {"glslc": glslc, "glslang": glslang}[command].main(arguments)


def compiled(line, environment="vulkan1.1"):
    assert call(f"{line} -o out.spv") == 0
    spirv = Path("out.spv").read_bytes()
    assert_valid_spirv(spirv, environment)
    return disassembly(spirv)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("glslang -V --amb --sub 10 --sib frag 20 --sib vert 9 r.frag", ["%u Binding 11", "%img Binding 20"]),
        ("glslang -V --amb --stb 5 0 7 1 r.frag", ["%tex Binding 9"]),
        ("glslang -V --amb --rsb frag tex 3 4 r.frag", ["%tex DescriptorSet 3", "%tex Binding 4"]),
        ("glslc -fauto-bind-uniforms -fimage-binding-base 1 r.frag", ["%img Binding 2"]),
        ("glslc -fauto-bind-uniforms -fnan-clamp -fhlsl-offsets r.frag", ["NMax", "%U 1 Offset 4"]),
        ("glslang -V --amb --nsf --discard-is-terminate r.frag", ["2 Unknown", "OpTerminateInvocation"]),
        ("glslang -V --iy p.vert", ["OpFNegate"]),
        ("glslang -V -R --sdub Loose 2 3 loose.vert", ["%Loose 1 Offset 16", "Binding 3", "BuiltIn VertexIndex"]),
        ("glslang -V -D -S frag -e main --sep pixel --stb 8 s.hlsl", ['"main"', "%tex Binding 9", "%state Binding 1"]),
        ("glslang -V -S frag -e pixel --hlsl-dx-position-w -fhlsl_functionality1 s.hlsl", ["OpFDiv", '"TEXCOORD3"']),
        ("glslc -fshader-stage=frag -fentry-point=pixel -fresource-set-binding t1 2 5 s.hlsl", ["%tex Binding 5"]),
        (
            "glslc placed.frag.hlsl",
            ["%tex Binding 5", "%tex DescriptorSet 2", "PushConstant", "SpecId 7", "Location 3"],
        ),
        ("glslc -O0 -fshader-stage=frag -fentry-point=pixel s.hlsl", ["OpImageSampleImplicitLod"]),
    ],
)
def test_flags_show_in_the_output(line, expected):
    text = compiled(line)
    assert [words for words in expected if words not in text] == []


def test_limits_set_built_in_constants():
    Path("limits").write_text("MaxDrawBuffers 5\n")
    assert "%float 5" in compiled("glslc -fauto-bind-uniforms -flimit-file limits r.frag")
    Path("limits.conf").write_bytes(b"\xef\xbb\xbfMaxDrawBuffers 6\r\n")
    assert "%float 6" in compiled("glslang -V --amb limits.conf r.frag")


@pytest.mark.parametrize(
    "command", ["glslang -V --spirv-val --auto-sampled-textures", "glslc -O0 -fauto-combined-image-sampler"]
)
@pytest.mark.parametrize("file", ["apart.frag", "apart.frag.hlsl"])
def test_textures_become_combined_samplers(command, file):
    text = compiled(f"{command} {file}")
    assert "OpTypeSampler" not in text and "OpSampledImage" not in text
    assert re.findall(r"OpDecorate (%\w+) Binding (\d)", text) == [("%maps", "1")]
    assert "OpImageSampleImplicitLod" in text and "OpImageFetch" in text


def test_build_scripts_can_read_the_version(capsys):
    with pytest.raises(SystemExit):
        call("glslang --version")
    first_line = capsys.readouterr().out.splitlines()[0]
    assert re.fullmatch(r"\d+\.\d+\.\d+", first_line.split(":")[2])


@pytest.mark.parametrize("command", ["glslang -G", "glslc --target-env=opengl"])
def test_opengl(command):
    text = compiled(f"{command} gl.vert", "opengl4.5")
    assert all(words in text for words in ["%turn Location 3", "%second Offset 4", "BuiltIn VertexId"])
    assert call(f"{command.split()[0]} gl.vert -o out.spv") != 0


def test_each_input_has_the_stage_that_comes_before_it():
    Path("one").write_text(FILES["p.vert"])
    Path("two").write_text("#version 450\nvoid main() { discard; }")
    assert call("glslc -S -fshader-stage=vert one -fshader-stage=frag two") == 0
    assert "OpEntryPoint Vertex %main" in Path("one.spvasm").read_text()
    assert "OpEntryPoint Fragment %main" in Path("two.spvasm").read_text()


def test_assembly_text_has_the_instructions_of_the_binary(capsysbinary):
    text = compiled("glslang -H -gV sum.comp split.comp")
    own = capsysbinary.readouterr().out.decode()
    assert re.sub(r"%\w+|;.*", "", own).split() == re.sub(r"%\w+|;.*", "", text).split()


@pytest.mark.parametrize("flags", ["", "-Od", "-gVS"])
def test_linked_files_share_functions_and_globals(cpu, flags):
    text = compiled(f"glslang -V {flags} sum.comp split.comp")
    values = np.int32([57, 0, 0, 0])
    cpu.load("out.spv").kernel("main")(1, None, (values,))
    assert values.tolist() == [7, 7, 103, 100]
    assert ("OpFunctionCall" in text) == ('OpName %turn "turn"' in text) == bool(flags)


def test_debug_information_describes_functions_variables_and_lines():
    text = compiled("glslang -V -gVS sum.comp split.comp")
    strings = dict(re.findall(r'(%\w+) = OpString "([^"]*)"', text))
    described = {strings[name] for name in re.findall(r"Debug(?:Function|LocalVariable|GlobalVariable) (%\w+)", text)}
    assert described >= {"main", "split", "turn", "high", "whole", "calls"}
    assert FILES["split.comp"] in strings.values()
    assert re.search(r"DebugLine %\w+ %uint_9 %uint_9", text)
    assert "low = whole" not in compiled("glslang -V -gV sum.comp split.comp")


def test_stages_that_do_not_fit_are_refused(capsys):
    assert call("glslang -V --amb --validate-io p.vert r.frag") == 1
    assert "shade matches no output" in capsys.readouterr().err
    assert not Path("vert.spv").exists()


def test_errors_have_the_form_that_editors_match(capsys):
    Path("bad.comp").write_text("#version 450\n#extension GL_EXT_none : require\n")
    message = "'#extension' : extension not supported: GL_EXT_none"
    assert call("glslc bad.comp") == 1
    assert capsys.readouterr().err == f"bad.comp:2: error: {message}\n1 error generated.\n"
    assert call("glslang bad.comp") == 2
    assert capsys.readouterr().out.startswith(f"ERROR: bad.comp:2: {message}\n")
