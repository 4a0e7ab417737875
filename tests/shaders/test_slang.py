"""Slang, HLSL and SPIR-V as input."""

import random

import numpy as np
import pytest
from helpers import assert_valid_spirv, glslang
from numpy.testing import assert_allclose

import pumice

SUM = """RWStructuredBuffer<int> unused; StructuredBuffer<int> items; RWStructuredBuffer<int> total;
groupshared int part;
[numthreads(64, 1, 1)] void sum(uint3 id: SV_DispatchThreadID, uint local: SV_GroupIndex) {
    if (local == 0) part = 0;
    GroupMemoryBarrierWithGroupSync();
    InterlockedAdd(part, items[id.x] * SCALE);
    GroupMemoryBarrierWithGroupSync();
    if (local == 0) InterlockedAdd(total[0], part);
}"""


@pytest.mark.parametrize("language", ["slang", "hlsl"])
def test_barriers_atomics_and_arguments_by_name(device, language):
    total, kernel = np.zeros(1, np.int32), device.load(SUM, language=language, defines={"SCALE": 3}).kernel("sum")
    kernel(4, None, {"items": np.arange(256, dtype=np.int32), "total": total})
    assert total[0] == 3 * sum(range(256))


def test_an_imported_differentiable_function(device, tmp_path):
    (tmp_path / "lib é").mkdir()
    module = tmp_path / "lib é" / "curve.slang"
    path = tmp_path / "slope.slang"
    text = """import curve; RWStructuredBuffer<float> xs;
        [shader("compute")] [numthreads(8, 1, 1)] void slope(uint3 id: SV_DispatchThreadID) {
            var x = diffPair(xs[id.x], 0.0); bwd_diff(curve)(x, 1.0); xs[id.x] = x.d;
        }"""
    path.write_text(text, "utf-8-sig", newline="\r\n")
    for formula, slope in [("x * x * x", lambda x: 3 * x * x), ("sin(x)", np.cos)]:  # the cache must see the change
        module.write_text(f"[Differentiable] public float curve(float x) {{ return {formula}; }}")
        xs = np.arange(8, dtype=np.float32)
        device.load(path, include_dirs=[module.parent]).kernel("slope")(1, None, {"xs": xs})
        assert_allclose(xs, slope(np.arange(8)), atol=1e-5)


def test_diagnostics_have_their_file_and_line(tmp_path):
    path = tmp_path / "wrong.slang"
    path.write_text('[shader("compute")] [numthreads(1, 1, 1)] void main() {\n  int a = nothing;\n}')
    with pytest.raises(pumice.CompileError, match="nothing") as caught:
        pumice.compile(path)
    assert (caught.value.file, caught.value.line) == (str(path), 2)


LOOPS = """#version 450
layout(local_size_x = 4) in; layout(binding = 0) buffer B { vec2 data[]; };
struct Pair { float parts[2]; };
float walk(Pair pair, int n) { for (int i = 0; i < 9 && n > 0; i++) { switch (n--) { case 2: continue; case 5: return 1; } pair.parts[i & 1]++; } return pair.parts[0]; }
void main() { uint at = gl_GlobalInvocationID.x; data[at].x = walk(Pair(float[](data[at].x, sqrt(data[at].y))), int(at)); }"""


def test_a_damaged_module_gives_an_error_or_a_module(tmp_path):
    (tmp_path / "loops.comp").write_text(LOOPS)
    path, generator = glslang(tmp_path / "loops.comp"), random.Random(7)
    assert_valid_spirv(pumice.compile(path).spirv)
    words, refused = np.fromfile(path, np.uint32), 0
    for _ in range(300):
        damaged = words[: generator.choice([None] * 9 + [generator.randrange(len(words))])].copy()
        if len(damaged) == len(words):
            damaged[generator.randrange(len(words))] = generator.choice(
                [generator.randrange(99), generator.getrandbits(32)]
            )
        damaged.tofile(path)
        try:
            pumice.compile(path)
        except pumice.Error:
            refused += 1
    assert refused > 150
