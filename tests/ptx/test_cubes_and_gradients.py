"""Cube maps, gradients and borders, in CUDA and in shaders, against Vulkan's "Image Operations"."""

import itertools

import numpy as np
import pytest
from helpers import glsl_kernel, ptx_kernel
from test_textures import look_up

import pumice

rng = np.random.default_rng(0)
# For each face: the direction of its centre, of its rows, and of its columns.
FACE_AXES = np.array(
    [
        [[1, 0, 0], [0, 0, -1], [0, -1, 0]],
        [[-1, 0, 0], [0, 0, 1], [0, -1, 0]],
        [[0, 1, 0], [1, 0, 0], [0, 0, 1]],
        [[0, -1, 0], [1, 0, 0], [0, 0, -1]],
        [[0, 0, 1], [1, 0, 0], [0, -1, 0]],
        [[0, 0, -1], [-1, 0, 0], [0, -1, 0]],
    ]
)


def direction_to(face, x, y, size):
    """`x` and `y` are in texels."""
    return np.array([1, 2 * x / size - 1, 2 * y / size - 1]) @ FACE_AXES[face]


def texel_or_neighbour(cube, face, column, row):
    """A texel just off a face is the nearest one of another face. At a corner there is none."""
    size = cube.shape[1]
    outside = [not 0 <= index < size for index in (column, row)]
    if not any(outside):
        return cube[face, row, column]
    if all(outside):
        return None
    wanted = direction_to(face, column + 0.5, row + 0.5, size)
    others = [place for place in np.ndindex(cube.shape) if place[0] != face]
    return cube[min(others, key=lambda p: np.linalg.norm(direction_to(p[0], p[2] + 0.5, p[1] + 0.5, size) - wanted))]


def footprint(cube, face, x, y):
    """The four texels in the order of a gather, and the linear filter's result."""
    column, across = divmod(x - 0.5, 1)
    row, down = divmod(y - 0.5, 1)
    steps = [(0, 1), (1, 1), (1, 0), (0, 0)]
    texels = [texel_or_neighbour(cube, face, int(column) + dx, int(row) + dy) for dx, dy in steps]
    mean = np.mean([texel for texel in texels if texel is not None])
    texels = [mean if texel is None else texel for texel in texels]
    weights = [(across if dx else 1 - across) * (down if dy else 1 - down) for dx, dy in steps]
    return texels, np.dot(texels, weights)


def edges_and_corners(cube):
    """Directions to each edge, corner and middle of each face, with what a gather and a filter give there."""
    size = cube.shape[1]
    places = list(itertools.product(range(6), [0.125, size / 2 + 0.25, size - 0.25], [0.375, 0.75, size - 0.125]))
    gathered, filtered = zip(*(footprint(cube, *place) for place in places), strict=True)
    return np.array([direction_to(*place, size) for place in places]), gathered, filtered


def in_shader(device, declaration, expression, texture, points):
    head = f"""layout(local_size_x = 1) in;
        layout(binding = 0) uniform {declaration} t;
        layout(binding = 1) buffer Points {{ vec4 points[]; }};
        layout(binding = 2) buffer Results {{ vec4 results[]; }};"""
    body = f"vec4 p = points[gl_WorkGroupID.x]; results[gl_WorkGroupID.x] = vec4({expression});"
    padded = np.zeros((len(points), 4), np.float32)
    padded[:, : len(points[0])] = points
    results = np.zeros_like(padded)
    glsl_kernel(device, body, head)(len(points), None, (texture, padded, results))
    return results


@pytest.mark.parametrize("size", [1, 4])
def test_seamless_filtering_in_cuda(device, size):
    cube = rng.random((6, size, size), np.float32)
    directions, _, filtered = edges_and_corners(cube)
    texture = pumice.Texture(device.array(cube), filter="linear", seamless=True)
    got = look_up(device, "texCubemap<float>(t, p.x, p.y, p.z)", texture, directions)
    np.testing.assert_allclose(got, filtered, atol=1e-6)


def test_a_shader_s_cubes_are_always_seamless(device):
    cubes = rng.random((12, 4, 4), np.float32)
    directions, gathered, filtered = edges_and_corners(cubes[6:])
    points = np.c_[directions, np.ones(len(directions))]
    texture = pumice.Texture(device.array(cubes), filter="linear")
    got = in_shader(device, "samplerCubeArray", "textureLod(t, p, 0)", texture, points)
    np.testing.assert_allclose(got[:, 0], filtered, atol=1e-6)
    got = in_shader(device, "samplerCubeArray", "textureGather(t, p)", texture, points)
    np.testing.assert_allclose(got, gathered, atol=1e-6)


def test_a_point_filter_stays_on_its_face(cpu):
    texture = pumice.Texture(cpu.array(np.arange(6, dtype=np.float32).reshape(6, 1, 1)))
    got = in_shader(cpu, "samplerCube", "textureLod(t, p.xyz, 0)", texture, [[1, 0, 1], [0, -1, 1], [1, 1, 0]])
    assert got[:, 0].tolist() == [4, 4, 2]


def test_the_edges_of_a_large_cube_meet_exactly(cpu):
    size = 4100
    cube = np.zeros((6, size, size), np.uint8)
    cube[0, :, 0] = np.arange(size) % 251
    rows = np.r_[0:8, size - 8 : size]
    directions = [direction_to(4, size - 0.25, row + 0.75, size) for row in rows]
    got = in_shader(cpu, "usamplerCube", "textureGather(t, p.xyz)", pumice.Texture(cpu.array(cube)), directions)
    assert got[:, 2].tolist() == (rows % 251).tolist()


def test_a_layer_beyond_the_last_cube_keeps_its_face(cpu):
    texture = pumice.Texture(cpu.array(np.arange(12, dtype=np.float32).reshape(12, 1, 1)))
    assert look_up(cpu, "texCubemapLayered<float>(t, p.x, p.y, p.z, 5)", texture, [[0, 1, 0]]) == 8


def test_gradients_on_a_cube(device):
    levels = [device.array(np.full((6, 8 >> n, 8 >> n), n, np.float32)) for n in range(4)]
    texture = pumice.Texture(levels, mipmap_filter="linear")
    # At the middle of a face that is 2 away, a step of 1 moves a quarter of the way across: 2 of its 8 texels.
    call = "texCubemapGrad<float>(t, 0, 0, -2, make_float4(p.x, 0, 0, 0), make_float4(0, 0, p.x, 0))"
    np.testing.assert_allclose(look_up(device, call, texture, [[0.5], [1], [2]]), [0, 1, 2], atol=0.01)


@pytest.mark.parametrize(("anisotropy", "expected"), [(1, 200), (2, 100), (16, 1.5)])
def test_anisotropic_filtering(device, anisotropy, expected):
    """The footprint is four texels by one. With four samples, they are in columns 2, 3, 4 and 5 of the first level."""
    top = np.tile(np.float32([9, 9, 0, 1, 2, 3, 9, 9]), (8, 1))
    levels = [top, np.full((4, 4), 100, np.float32), np.full((2, 2), 200, np.float32)]
    texture = pumice.Texture([*map(device.array, levels)], normalized_coordinates=True, anisotropy=anisotropy)
    call = "tex2DGrad<float>(t, p.x, p.y, make_float2(0, .125f), make_float2(.5f, 0))"
    assert look_up(device, call, texture, [[0.5, 0.5]]) == expected


def test_the_border_of_an_integer_texture(cpu):
    texture = pumice.Texture(cpu.zeros((2, 2), np.int32), addressing="border", border=(-123456789, 0, 0, 0))
    assert look_up(cpu, "tex2D<int>(t, p.x, p.y)", texture, [[-1, 0]], np.int32) == -123456789
    head = """layout(local_size_x = 1) in;
        layout(binding = 0) uniform itexture2D t;
        layout(binding = 1) uniform sampler s;
        layout(binding = 2) buffer Result { int result; };"""
    result = np.zeros(1, np.int32)
    sampler = pumice.Sampler(cpu, addressing="border", border=(7, 0, 0, 0))
    glsl_kernel(cpu, "result = textureLod(isampler2D(t, s), vec2(-1), 0).x;", head)(1, None, (texture, sampler, result))
    assert result[0] == 7


def test_a_fetch_takes_its_offsets(cpu):
    text = """.entry k(.param .b64 texture, .param .b64 result) {
        .reg .b64 t, p; .reg .s32 r, g, b, a, one;
        ld.param.b64 t, [texture]; ld.param.b64 p, [result]; mov.s32 one, 1;
        tex.2d.v4.s32.s32 {r, g, b, a}, [t, {one, one}], {1, -1};
        st.global.s32 [p], r; }"""
    result = np.zeros(1, np.int32)
    ptx_kernel(cpu, text)(1, 1, (pumice.Texture(cpu.array(np.arange(9, dtype=np.int32).reshape(3, 3))), result))
    assert result[0] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [({"srgb": True}, "sRGB"), ({"anisotropy": 17}, "anisotropy"), ({"border": (1, 2)}, "four numbers")],
)
def test_bad_options_are_named(cpu, options, message):
    with pytest.raises(pumice.Error, match=message):
        pumice.Texture(cpu.zeros((2, 2), np.uint8), **options)
