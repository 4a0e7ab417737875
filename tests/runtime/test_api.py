"""The Python interface: arguments, arrays, errors, the cache and threads."""

import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import HEADER, assert_valid_spirv, cuda_kernel, ptx_kernel

import pumice

SAXPY = Path(__file__).parents[2] / "examples/saxpy.cu"
SCALARS = """.entry k(.param .u64 out, .param .s8 small, .param .f32 real, .param .b32 any, .param .f64 wide) {
    .reg .b64 a; .reg .b32 r; .reg .f32 f; .reg .f64 d; ld.param.u64 a, [out];
    ld.param.s8 r, [small]; cvt.rn.f64.s32 d, r; st.f64 [a], d;
    ld.param.f32 f, [real]; cvt.f64.f32 d, f; st.f64 [a+8], d;
    ld.param.b32 r, [any]; cvt.rn.f64.u32 d, r; st.f64 [a+16], d;
    ld.param.f64 d, [wide]; st.f64 [a+24], d; }"""


def test_device_arrays_stay_on_the_device_between_launches(device):
    kernel, x = device.load(SAXPY).kernel("saxpy"), np.arange(1000, dtype=np.float32)
    on_device, y = device.array(x), device.zeros(1000)
    for _ in range(200):
        kernel(4, 256, (np.int32(1000), 0.5, on_device, y))
    device.synchronize()
    np.testing.assert_array_equal(y.numpy(), 100 * x)


@pytest.mark.parametrize(
    "data",
    [np.arange(5_000_001), np.zeros((0, 3)), np.float32(2), np.arange(12).reshape(3, 4).T, np.arange(4, dtype=">i4")],
    ids=["large", "empty", "scalar", "transposed", "big-endian"],
)
def test_arrays_make_the_round_trip(device, data):
    back = device.array(data).numpy()
    assert back.shape == data.shape
    np.testing.assert_array_equal(back, data)


def test_freed_memory_is_reused(device):
    addresses = {device.zeros(1 << 20).address for _ in range(20)}
    assert len(addresses) <= 2


def test_numpy_arguments_may_be_strided_read_only_or_the_same(device):
    kernel, base = device.load(SAXPY).kernel("saxpy"), np.ones(8, np.float32)
    kernel(1, 4, (4, 2, np.broadcast_to(np.float32(3), 4), base[::2]))
    kernel(1, 8, (8, 1, base, base))
    assert base.tolist() == [14, 2] * 4
    assert kernel.signature.written == (3,)
    with pytest.raises(pumice.LaunchError, match="read-only"):
        kernel(1, 4, (4, 2, base, np.broadcast_to(np.float32(3), 4)))


def test_scalars_by_position_name_or_number(device):
    kernel, out = ptx_kernel(device, SCALARS), np.zeros(4)
    kernel(1, 1, (out, -3, 2, np.uint32(7), 0.25))
    assert out.tolist() == [-3, 2, 7, 0.25]
    kernel(1, 1, {"wide": np.float64(1), 0: out, "small": np.int8(5), 2: np.float32(1.5), "any": 1.0})
    assert out.tolist() == [5, 1.5, 0x3F800000, 1]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"arguments": (None, 1)}, "takes 5 arguments, but 2 were given"),
        ({"arguments": np.zeros(5)}, "must be a tuple or a dict"),
        ({"arguments": {"out": None}}, r"argument 1 of k \(small\) is missing"),
        ({"arguments": {**dict.fromkeys(range(5), 0), "extra": 1}}, "has no parameter 'extra'"),
        ({"arguments": (None, 300, 1, 1, 1)}, r"argument 1 of k \(small: 8-bit integer\): 300 is out of range"),
        ({"arguments": (None, 1.5, 1, 1, 1)}, "argument 1 .* the float 1.5 does not fit"),
        ({"arguments": (None, 1, np.float64(1), 1, 1)}, "argument 2 .* float64 of 8 bytes does not fit"),
        ({"arguments": (None, 1, np.int32(1), 1, 1)}, "argument 2 .* int32 of 4 bytes does not fit"),
        ({"arguments": (None, 1, 1, np.zeros(2), 1)}, "argument 3 .* not a pointer"),
        ({"arguments": ([1], 1, 1, 1, 1)}, "argument 0 .* a list does not fit"),
        ({"grid": 0}, "the grid is 0"),
        ({"grid": (1, 1, 1, 1)}, "one to three sizes"),
        ({"grid": 1.5}, "must be an integer"),
        ({"grid": (1, 70000)}, "larger than"),
        ({"block": (64, 32)}, "2048 threads; k allows 1024"),
        ({"block": None}, "declares no block size"),
        ({"shared_bytes": -1}, "shared_bytes is -1"),
    ],
)
def test_a_bad_launch_names_what_is_wrong(cpu, change, complaint):
    with pytest.raises(pumice.LaunchError, match=complaint):
        ptx_kernel(cpu, SCALARS)(**{"grid": 1, "block": 1, "arguments": (np.zeros(4), 1, 1, 1, 1)} | change)


def test_an_array_of_another_device_is_refused(cpu, vulkan):
    with pytest.raises(pumice.LaunchError, match="another Device"):
        ptx_kernel(cpu, SCALARS)(1, 1, (vulkan.zeros(8), 1, 1, 1, 1))


def test_a_declared_block_size(device):
    text = ".entry k(.param .u64 out) .reqntid 4, 2 { .reg .b64 a; ld.param.u64 a, [out]; red.add.u32 [a], 1; }"
    kernel, out = ptx_kernel(device, text), np.zeros(1, np.int32)
    kernel(3, None, (out,))
    assert out[0] == 24
    with pytest.raises(pumice.LaunchError, match=r"requires \(4, 2, 1\)"):
        kernel(1, 8, (out,))


def test_kernels_are_found_by_their_plain_names(cpu):
    text = "namespace a { __global__ void k() {} __global__ void only() {} } namespace b { __global__ void k() {} }"
    module = cpu.load(text, language="cuda")
    assert [module.kernel(name).name for name in ("only", "b::k")] == ["_ZN1a4onlyEv", "_ZN1b1kEv"]
    with pytest.raises(pumice.Error, match="fits several"):
        module.kernel("k")
    with pytest.raises(pumice.Error, match="has no kernel 'other'; it has _ZN1a1kEv"):
        module.kernel("other")


def test_defines_and_include_directories(cpu, tmp_path):
    (tmp_path / "value.h").write_text("#define BASE 40")
    text, out = ('#include "value.h"\n__global__ void k(int* out) { *out = BASE + EXTRA; }', np.zeros(1, np.int32))
    cuda_kernel(cpu, text, defines={"EXTRA": 2}, include_dirs=[tmp_path])(1, 1, (out,))
    assert out[0] == 42


@pytest.mark.parametrize("name", ["gpu", "vulkan:x", "vulkan:99"])
def test_unknown_devices(name):
    with pytest.raises(pumice.Error, match="there is no device"):
        pumice.Device(name)


def test_the_default_device(monkeypatch):
    assert pumice.Device().name == "cpu"  # lavapipe is not a real GPU
    monkeypatch.setenv("PUMICE_DEVICE", "vulkan:0")
    assert pumice.Device().name == "vulkan:0"
    gc.collect()  # closing it must not upset the validation layers either


def test_launches_from_several_threads(device):
    kernel = device.load(SAXPY).kernel("saxpy")

    def job(scale):
        y = np.zeros(5000, np.float32)
        for _ in range(20):
            kernel(20, 256, (5000, scale, np.ones(5000, np.float32), y))
        return set(y.tolist())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(8))) == [{20 * scale} for scale in range(8)]


def test_the_cache_is_used_and_survives_damage(cpu, tmp_path, monkeypatch):
    monkeypatch.setenv("PUMICE_CACHE_DIR", str(tmp_path))

    def launch():
        out = np.zeros(4)
        ptx_kernel(cpu, SCALARS)(1, 1, (out, 1, 2, 3, 4))
        assert out.tolist() == [1, 2, 3, 4]
        return {path: path.stat().st_ino for path in tmp_path.iterdir()}

    entries = launch()
    assert entries and launch() == entries
    for path in entries:
        path.write_bytes(path.read_bytes()[:-5])
    assert launch().keys() == entries.keys()


def test_compile_reflects_how_to_launch():
    text = HEADER + SCALARS + ".extern .shared .b8 s[]; .entry big(.param .b8 p[200]) { st.shared.u8 [s], 1; }"
    shader = pumice.compile(text, language="ptx")
    assert_valid_spirv(shader.spirv)
    small, big = shader.reflection["entry_points"]
    assert [(p["name"], p["offset"], p["written"]) for p in small["parameters"]][:3] == [
        ("out", 0, True),
        ("small", 8, False),
        ("real", 12, False),
    ]
    assert (small["arguments_by"], big["arguments_by"]) == ("push_constants", "address")
    assert big["specialization_constants"] == {"block_x": 0, "block_y": 1, "block_z": 2, "dynamic_shared_bytes": 3}
    (fixed,) = pumice.compile(text, "big", language="ptx", block=8, shared_bytes=4).reflection["entry_points"]
    assert (fixed["block"], fixed["specialization_constants"]) == ([8, 1, 1], {})


def test_compiling_imports_neither_numpy_nor_llvmlite():
    script = f"import sys, pumice; pumice.compile({str(SAXPY)!r}); print({{'numpy', 'llvmlite'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], env=os.environ, text=True) == "set()\n"


def test_a_process_with_several_devices_can_fork():
    script = "import os, pumice; devices = [pumice.Device('cpu') for _ in range(8)]; os.fork() and os.wait()"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
