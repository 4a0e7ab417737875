"""The same shaders through glslang and through Pumice, run by a Vulkan program that shares nothing with Pumice."""

from types import SimpleNamespace

import numpy as np
import pytest
from drawing import Canvas
from helpers import assert_valid_spirv, glslang, seeds
from numpy.testing import assert_allclose, assert_array_equal
from random_shaders import OUTPUTS, THREADS, Generator

import pumice


@pytest.fixture(autouse=True)
def quiet_layers(capfd):
    yield
    assert capfd.readouterr() == ("", "")


def both(path, text, environment="vulkan1.3"):
    """glslang's shader and Pumice's. Pumice's reflection serves for the two, which checks it too."""
    path.write_text(text)
    ours = pumice.compile(path, target_env=environment)
    assert_valid_spirv(ours.spirv, environment)
    return SimpleNamespace(spirv=glslang(path).read_bytes(), reflection=ours.reflection), ours


@pytest.mark.parametrize("seed", seeds(12))
def test_random_shaders_agree_with_glslang(cpu, vulkan, tmp_path, seed):
    path, rng = tmp_path / "random.comp", np.random.default_rng(seed)
    theirs, ours = both(path, Generator(seed).shader(), ["vulkan1.0", "vulkan1.3"][seed % 2])
    data = {
        "settings": rng.integers(0, 3, 64, np.int32),
        "source": rng.integers(-100, 100, THREADS, np.int32),
        "target": np.zeros(THREADS * OUTPUTS, np.int32),
    }
    bits = {name: array.view(np.float32) for name, array in data.items()}
    expected = Canvas().compute(theirs, 2, **bits)["target"].view(np.int32)
    assert expected.any()
    assert_array_equal(Canvas().compute(ours, 2, **bits)["target"].view(np.int32), expected)
    (own := tmp_path / "own.spv").write_bytes(ours.spirv)
    # The last two go through the reader of SPIR-V.
    for device, source in [(cpu, path), (vulkan, path), (cpu, path.with_suffix(".reference.spv")), (cpu, own)]:
        data["target"][:] = 0
        device.load(source).kernel("main")(2, None, data)
        assert_array_equal(data["target"], expected)


FUNCTIONS = """sin(x) cos(x) tan(x) asin(x) acos(x) atan(x) atan(x,y) sinh(x) cosh(x) tanh(x) asinh(x) acosh(y+1.) atanh(x)
    exp(x) log(y) exp2(x) log2(y) pow(y,x) sqrt(y) inversesqrt(y) radians(x) degrees(x) fract(x*9.) mod(x*9.,y) round(x*9.)
    smoothstep(-.5,.7,x) mix(x,y,x) clamp(x,-.3,.4) fma(x,y,x) normalize(x) reflect(x,normalize(y)) faceforward(x,y,x.wzyx)
    refract(normalize(x),normalize(y),.8) vec4(length(x),distance(x,y),dot(x,y),determinant(m)) inverse(m)*x x*m
    matrixCompMult(m,m)[1] ldexp(x,ivec4(y*9.)) frexp(x*9.,e)+e modf(x*9.,w)+w*2. unpackUnorm4x8(packUnorm4x8(x))
    unpackSnorm4x8(packSnorm4x8(x)) unpackSnorm2x16(packSnorm2x16(x.xy)).xyxy unpackUnorm2x16(packUnorm2x16(x.xy)).xyxy
    vec4(uaddCarry(uvec4(y*1e9),uvec4(3e9),c)>>24)+c vec4(isnan(x))+vec4(isinf(y)) vec4(mod(dvec4(x)*9,dvec4(y)))""".split()
MATHS = """#version 450
layout(local_size_x = 16) in;
layout(binding = 0) buffer Data {{ vec4 data[][{count}]; }} all;
void main() {{
    uint t = gl_GlobalInvocationID.x;
    {const} vec4 x = {x}, y = {y};
    {const} mat4 m = mat4(3) + outerProduct(x, y);
    ivec4 e; vec4 w; uvec4 c;
    all.data[t] = vec4[]({calls});
}}"""


@pytest.mark.parametrize("folded", [False, True])
def test_built_in_functions_agree(device, tmp_path, folded):
    x, y = ("vec4(-.9, -.2, .33, .8)", "vec4(.23, .97, 1.3, 2)") if folded else ("all.data[t][0]", "all.data[t][1]")
    text = MATHS.format(count=len(FUNCTIONS), const="const" * folded, x=x, y=y, calls=", ".join(FUNCTIONS))
    theirs, ours = both(path := tmp_path / "maths.comp", text)
    data = np.random.default_rng(0).uniform(-0.95, 0.95, (64, len(FUNCTIONS), 4)).astype(np.float32)
    data[:, 1] += 1.1
    expected, compiled = (Canvas().compute(shader, 4, all=data)["all"].reshape(data.shape) for shader in (theirs, ours))
    device.load(path).kernel("main")(4, None, (data,))
    for at, call in enumerate(FUNCTIONS):
        assert_allclose(compiled[:, at], expected[:, at], rtol=1e-3, atol=1e-3, err_msg=call)
        assert_allclose(data[:, at], expected[:, at], rtol=1e-3, atol=1e-3, err_msg=call)


@pytest.mark.parametrize("filter", ["point", "linear"])
def test_the_software_sampler_agrees_with_the_driver_s(device, tmp_path, filter):
    text = """#version 450
        layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0) uniform sampler2D picture;
        layout(binding = 1, rgba32f) uniform image2D result;
        void main() {
            ivec2 at = ivec2(gl_GlobalInvocationID);
            vec2 uv = at * vec2(0.3125, 0.1875) - 0.40625;
            vec4 sum = texture(picture, uv) + textureLodOffset(picture, uv, 0, ivec2(1, -2)) * 2;
            sum += textureGather(picture, uv, 1) * 3 + texelFetch(picture, at % textureSize(picture, 0), 0) * 5;
            imageStore(result, at, sum + textureProj(picture, vec3(uv * 2, 2)) + imageLoad(result, at));
        }"""
    theirs, ours = both(path := tmp_path / "sample.comp", text)
    picture, result = (np.random.default_rng(0).random((n, n, 4), np.float32) for n in (4, 8))
    expected, compiled = (
        Canvas(filter == "linear").compute(s, 1, picture=picture, result=result) for s in (theirs, ours)
    )
    texture = pumice.Texture(device.array(picture), channels=4, filter=filter, addressing="wrap")
    device.load(path).kernel("main")(1, None, (texture, result))
    assert_array_equal(compiled["result"], expected["result"])
    assert_allclose(result, expected["result"], atol=1e-3)


VERTEX = """#version 450
layout(location = 0) in vec4 corner;
layout(binding = 0) uniform View { mat4 turn; } view;
layout(location = 0) out Varyings { vec2 uv; noperspective vec2 screen; flat int first; mat2 twist; } v;
void main() {
    gl_Position = view.turn * corner;
    v.uv = v.screen = corner.xy * 0.7;
    v.first = gl_VertexIndex + 3;
    v.twist = mat2(corner);
}"""
FRAGMENTS = {
    "interpolation": "color = vec4(v.uv - v.screen, v.first, v.twist[v.first & 1].y) + interpolateAtOffset(v.uv.yx, vec2(0.25)).xyxy;",
    "derivatives": "color = vec4(dFdx(v.uv.x), dFdyFine(v.uv.y * v.uv.x), fwidthCoarse(v.screen)) + gl_FragCoord;",
    "texturing": """color = vec4(0);
        for (int i = 0; i < 3; i++) color += texture(picture, v.uv * i, 0.5) + textureGrad(picture, v.uv, vec2(0.1), vec2(0));
        color += textureProjOffset(picture, vec4(v.uv, 9, 2), ivec2(1)) + textureGatherOffset(picture, v.uv, ivec2(v.first));""",
    "discard": """color = vec4(v.uv, 1, 1);
        for (int i = 0; i < 4; i++) { if (v.uv.x * i > 0.5) { if (texture(picture, v.screen).r > 0.5) discard; break; } color.z++; }
        if (v.uv.y < -0.5) { if (gl_FrontFacing) discard; else discard; }""",
}


@pytest.mark.parametrize("environment", ["vulkan1.0", "vulkan1.3"])
@pytest.mark.parametrize("name", FRAGMENTS)
def test_pictures_agree(tmp_path, name, environment):
    fragment = f"""#version 450
        layout(location = 0) in Varyings {{ vec2 uv; noperspective vec2 screen; flat int first; mat2 twist; }} v;
        layout(binding = 1) uniform sampler2D picture;
        layout(location = 0) out vec4 color;
        void main() {{ {FRAGMENTS[name]} }}"""
    pairs = zip(
        both(tmp_path / "a.vert", VERTEX, environment), both(tmp_path / "b.frag", fragment, environment), strict=True
    )
    data = {
        "corner": [[-1, -1, 0, 1], [4, -2, 0, 2], [-3, 5, 0, 3]],
        "view": [[0.9, 0.1, 0, 0], [-0.1, 0.9, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]],
        "picture": np.random.default_rng(0).random((8, 8, 4)),
    }
    theirs, ours = (Canvas(linear=True).draw([*pair], 32, **data) for pair in pairs)
    assert 100 < theirs.any(axis=2).sum() < 32 * 32
    assert_allclose(ours, theirs, atol=1e-5)
