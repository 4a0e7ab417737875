"""Metal's vertex and fragment functions, drawn on lavapipe. SDL's library also has the oldest form of bitcode."""

import os

import numpy as np
import pytest
from drawing import Canvas
from helpers import assert_valid_spirv
from numpy.testing import assert_allclose

import pumice


@pytest.fixture
def draw(capfd):
    yield Canvas().draw
    assert capfd.readouterr() == ("", "")


def test_all_of_sdl_s_shaders_are_valid():
    shader = pumice.compile(os.environ["SDL_METALLIB"])
    assert_valid_spirv(shader.spirv)
    assert len(shader.reflection["entry_points"]) == 7


def test_a_shader_cannot_be_launched(cpu):
    with pytest.raises(pumice.UnsupportedError, match="is a vertex shader"):
        cpu.load(os.environ["SDL_METALLIB"]).kernel("SDL_Copy_vertex")


def test_a_textured_triangle(draw):
    shader = pumice.compile(os.environ["SDL_METALLIB"], ["SDL_Copy_vertex", "SDL_Copy_fragment"])
    texture, corners = np.random.default_rng(0).random((4, 4, 4)), np.float32([[0, 0], [1, 0], [0, 1]])
    # By columns: from a square of 16 with y downwards to Metal's clip space, where y is upwards.
    projection = [[1 / 8, 0, 0, 0], [0, -1 / 8, 0, 0], [0, 0, 1, 0], [-1, 1, 0, 1]]
    colors = np.column_stack([corners, np.ones((3, 2))])
    picture = draw(
        shader,
        16,
        position=corners * 8,
        color=colors,
        texcoord=corners,
        tex=texture,
        projection=projection,
        transform=np.diag([2, 2, 1, 1]),
    )
    y, x = np.indices((16, 16))
    shade = np.dstack([(x + 0.5) / 16, (y + 0.5) / 16, np.ones((16, 16, 2))])
    assert_allclose(picture[x + y < 15], (texture[y // 4, x // 4] * shade)[x + y < 15], atol=1e-5)
    assert not picture[x + y > 15].any()


def vertex(name, first, second):
    """Covers the screen. It writes x and y of clip space, as the varyings `first` and `second`."""
    code = f"""define <{{<4 x float>, float, float}}> @{name}(i32 %id) {{
          %x = extractelement <3 x float> <float -1.0, float 3.0, float -1.0>, i32 %id
          %y = extractelement <3 x float> <float -1.0, float -1.0, float 3.0>, i32 %id
          %a = insertelement <4 x float> <float 0.0, float 0.0, float 0.0, float 1.0>, float %x, i32 0
          %b = insertelement <4 x float> %a, float %y, i32 1
          %c = insertvalue <{{<4 x float>, float, float}}> undef, <4 x float> %b, 0
          %d = insertvalue <{{<4 x float>, float, float}}> %c, float %x, 1
          %e = insertvalue <{{<4 x float>, float, float}}> %d, float %y, 2
          ret <{{<4 x float>, float, float}}> %e
        }}"""
    outputs = f'!{{!"air.position"}}, !{{!"air.vertex_output", !"{first}"}}, !{{!"air.vertex_output", !"{second}"}}'
    return code, f'!{{ptr @{name}, !{{{outputs}}}, !{{!{{i32 0, !"air.vertex_id"}}}}}}'


(STRAIGHT, STRAIGHT_NODE), (CROSSED, CROSSED_NODE) = vertex("straight", "u", "v"), vertex("crossed", "v", "u")
LIBRARY = f"""{STRAIGHT}
    {CROSSED}
    declare float @air.dfdy.f32(float)
    declare void @air.discard_fragment()
    define <4 x half> @paint(float %v, <4 x float> %at, ptr addrspace(2) %limit) {{
      %slope = call float @air.dfdy.f32(float %v)
      %column = extractelement <4 x float> %at, i32 0
      %last = load float, ptr addrspace(2) %limit
      %past = fcmp ogt float %column, %last
      br i1 %past, label %drop, label %keep
    drop:
      call void @air.discard_fragment()
      br label %keep
    keep:
      %a = insertelement <4 x float> %at, float %v, i32 2
      %b = insertelement <4 x float> %a, float %slope, i32 3
      %color = fptrunc <4 x float> %b to <4 x half>
      ret <4 x half> %color
    }}
    !air.vertex = !{{!0, !1}}
    !air.fragment = !{{!2}}
    !0 = {STRAIGHT_NODE}
    !1 = {CROSSED_NODE}
    !2 = !{{ptr @paint, !{{!{{!"air.render_target", i32 0}}}}, !{{!{{i32 0, !"air.fragment_input", !"v"}},
      !{{i32 1, !"air.position"}},
      !{{i32 2, !"air.buffer", !"air.location_index", i32 0, !"air.arg_name", !"limit"}}}}}}"""


@pytest.mark.parametrize("name", ["straight", "crossed"])
def test_varyings_link_by_name(draw, name):
    picture = draw(pumice.compile(LIBRARY, [name, "paint"], language="llvm"), 8, limit=[5])
    y, x = np.indices((8, 8)) + 0.5
    v, slope = (1 - y / 4, -0.25) if name == "straight" else (x / 4 - 1, 0)
    assert_allclose(picture, np.dstack([x, y, v, np.full((8, 8), slope)]) * (x < 5)[..., None], atol=1e-3)


def test_a_fragment_that_fits_different_layouts_must_choose():
    with pytest.raises(pumice.Error, match="compile it with one"):
        pumice.compile(LIBRARY, "paint", language="llvm")
