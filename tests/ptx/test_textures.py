"""The software sampler against the formulas of the CUDA programming guide."""

import itertools

import numpy as np
import pytest
from helpers import cuda_kernel

import pumice

rng = np.random.default_rng(0)
PADDING = {"clamp": "edge", "wrap": "wrap", "mirror": "symmetric", "border": "constant"}


def look_up(device, expression, texture, points, dtype=np.float32, channels=1):
    type = {np.float32: "float", np.int32: "int"}[dtype] + (str(channels) if channels > 1 else "")
    text = f"""__global__ void k(cudaTextureObject_t t, float4* points, {type}* out) {{
        float4 p = points[threadIdx.x];
        out[threadIdx.x] = {expression}; }}"""
    padded, out = np.zeros((len(points), 4), np.float32), np.zeros((len(points), channels), dtype)
    padded[:, : len(points[0])] = points
    cuda_kernel(device, text)(1, len(points), (texture, padded, out))
    return out.squeeze()


def reference(image, points, linear, addressing="clamp"):
    """`points` are in texels, x first."""
    padded, position = np.pad(image, 30, PADDING[addressing]), points[:, ::-1] + 30 - 0.5 * linear
    first, total = np.floor(position).astype(int), 0
    for corner in itertools.product(range(1 + linear), repeat=image.ndim):
        weights = np.where(corner, position - first, 1 - (position - first)).prod(1) if linear else 1
        total += weights * padded[tuple((first + corner).T)]
    return total


def points_in(count, axes, low, high):
    return rng.integers(low, high, (count, axes)) + rng.integers(1, 16, (count, axes)) / 16


@pytest.mark.parametrize("addressing", PADDING)
@pytest.mark.parametrize("filter", ["point", "linear"])
@pytest.mark.parametrize("shape", [(7,), (5, 8), (4, 3, 6)])
def test_filters_and_addressing(device, shape, filter, addressing):
    image, points = rng.random(shape, np.float32), points_in(100, len(shape), -12, 20)
    texture = pumice.Texture(device.array(image), filter=filter, addressing=addressing, normalized_coordinates=True)
    call = f"tex{len(shape)}D<float>(t, {', '.join(['p.x', 'p.y', 'p.z'][: len(shape)])})"
    expected = reference(image, points, filter == "linear", addressing)
    np.testing.assert_allclose(look_up(device, call, texture, points / shape[::-1]), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("dtype", "as_float", "scale"),
    [
        (np.uint8, True, 255),
        (np.int8, True, 127),
        (np.uint16, True, 65535),
        (np.int16, False, 1),
        (np.float16, False, 1),
    ],
)
def test_texel_formats(device, dtype, as_float, scale):
    image = rng.integers(-128, 128, (3, 5, 4)).astype(dtype)
    texture, points = (pumice.Texture(device.array(image), channels=4, as_float=as_float), np.argwhere(np.ones((5, 3))))
    result, type = (np.int32, "int4") if dtype is np.int16 else (np.float32, "float4")
    got = look_up(device, f"tex2D<{type}>(t, p.x, p.y)", texture, points, result, 4)
    expected = image[points[:, 1], points[:, 0]] / scale
    np.testing.assert_allclose(got, np.maximum(expected, -1) if as_float else expected, rtol=1e-6)


def test_fetches_outside_are_zero(device):
    texture = pumice.Texture(device.array(np.arange(1, 5, dtype=np.int32)))
    got = look_up(device, "tex1Dfetch<int>(t, (int)p.x)", texture, np.arange(-1, 6)[:, None], np.int32)
    assert got.tolist() == [0, 1, 2, 3, 4, 0, 0]


def test_layers_cubes_and_gathers(device):
    image = rng.random((6, 2, 2), np.float32)
    texture = pumice.Texture(device.array(image))
    assert look_up(device, "tex2DLayered<float>(t, p.x, p.y, (int)p.z)", texture, [[1, 0, 4]]) == image[4, 0, 1]
    directions = [[2, 1, -1], [-2, 1, -1], [1, 2, -1], [1, -2, -1], [1, -1, 2], [1, -1, -2]]
    faces = look_up(device, "texCubemap<float>(t, p.x, p.y, p.z)", texture, directions)
    np.testing.assert_array_equal(faces, image[range(6), [0, 0, 0, 1, 1, 1], [1, 0, 1, 1, 1, 0]])
    gathered = look_up(device, "tex2Dgather<float4>(t, p.x, p.y)", texture, [[1, 1]], channels=4)
    np.testing.assert_array_equal(gathered, image[0, [1, 1, 0, 0], [0, 1, 1, 0]])


@pytest.mark.parametrize(("mipmap_filter", "expected"), [("point", [0, 0, 10, 20]), ("linear", [0, 2.5, 7.5, 20])])
def test_mipmaps(device, mipmap_filter, expected):
    levels = [device.array(np.full((8 >> n, 8 >> n), 10 * n, np.float32)) for n in range(3)]
    texture, details = (
        pumice.Texture(levels, normalized_coordinates=True, mipmap_filter=mipmap_filter),
        [-1, 0.25, 0.75, 9],
    )
    assert look_up(device, "tex2DLod<float>(t, .5f, .5f, p.x)", texture, np.c_[details]).tolist() == expected
    by_gradient = "tex2DGrad<float>(t, .5f, .5f, make_float2(p.x, 0), make_float2(0, 0))"
    assert look_up(device, by_gradient, texture, 2.0 ** np.c_[details] / 8).tolist() == expected


def test_surfaces(device):
    text = """__global__ void k(cudaSurfaceObject_t from, cudaSurfaceObject_t to, int reach) {
        int x = threadIdx.x, y = threadIdx.y;
        short sum = surf2Dread<short>(from, 2 * x - 2, y, cudaBoundaryModeZero)
                  + surf2Dread<short>(from, 2 * x, y + 1, cudaBoundaryModeClamp);
        surf2Dwrite(sum, to, 2 * x, y + reach); }"""
    image, result = rng.integers(0, 99, (3, 5), np.int16), device.zeros((3, 5), np.int16)
    kernel, surfaces = (cuda_kernel(device, text), (pumice.Texture(device.array(image)), pumice.Texture(result)))
    kernel(1, (5, 3), (*surfaces, 0))
    np.testing.assert_array_equal(result.numpy(), np.pad(image, ((0, 0), (1, 0)))[:, :5] + image[[1, 2, 2]])
    with pytest.raises(pumice.LaunchError, match="outside a surface"):
        kernel(1, (5, 3), (*surfaces, 1))
        device.synchronize()


def test_a_texture_that_is_too_large_is_refused(cpu):
    with pytest.raises(pumice.Error, match="too large for a texture"):
        pumice.Texture(cpu.empty((2**28 + 4, 4)), channels=4)
