"""Arrays among other libraries' arrays, and kernels among other processes."""

import gc
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import cuda_kernel
from metal.test_air import mapped

import pumice
from pumice.frontends import nvrtc
from pumice.source import Source

DOUBLE = "__global__ void k(int* x) { x[threadIdx.x] *= 2; }"


@pytest.mark.parametrize("export", [np.asarray, np.from_dlpack])
def test_the_cpu_exports_its_own_memory(cpu, export):
    array = cpu.array(np.arange(6, dtype=np.int32).reshape(2, 3))
    view = export(array)
    assert (view.ctypes.data, view.shape, view.dtype) == (array.address, (2, 3), np.int32)
    cuda_kernel(cpu, DOUBLE)(1, 6, (array,))
    del array
    gc.collect()
    cpu.zeros(6, np.int32)
    assert view.tolist() == [[0, 2, 4], [6, 8, 10]]


def test_a_view_goes_back_without_a_copy(cpu):
    array, seen = cpu.zeros(8, np.int32), np.zeros(1, np.uint64)
    cuda_kernel(cpu, "__global__ void k(int* x, int** seen) { *seen = x; *x = 5; }")(
        1, 1, (np.asarray(array)[2:], seen)
    )
    assert (seen[0], array.numpy()[2]) == (array.address + 8, 5)


def test_numpy_and_dlpack_on_every_device(device):
    class Foreign:
        __dlpack__, __dlpack_device__ = (x := np.float32([1, 2])).__dlpack__, x.__dlpack_device__

    array = device.array(Foreign())
    assert (np.sum(array), np.from_dlpack(array).tolist(), np.asarray(array, np.int8).dtype) == (3, [1, 2], np.int8)
    np.array(array)[0] = 9
    assert array.numpy()[0] == 1
    if device.name != "cpu":
        with pytest.raises(ValueError, match="without a copy"):
            np.asarray(array, copy=False)


FILES = {
    "k.cu": '#include "factor.h"\n__global__ void k(int* x, int* y) { y[blockIdx.x] = x[blockIdx.x] * FACTOR; }',
    "k.comp": """#version 450\n#include "factor.h"\nlayout(constant_id = 0) const int more = 0;
        layout(binding = 0) buffer X { int x[]; }; layout(binding = 1) buffer Y { int y[]; };
        void main() { y[gl_WorkGroupID.x] = x[gl_WorkGroupID.x] * (FACTOR + more); }""",
    "k.slang": """#include "factor.h"\nRWStructuredBuffer<int> x, y;
        [shader("compute")] [numthreads(1, 1, 1)] void k(uint3 i: SV_GroupID) { y[i.x] = x[i.x] * FACTOR; }""",
    "k.ll": mapped("%r = mul i32 %a, 3"),
}
RECEIVER = """import pickle, sys
module, kernels, x, y = pickle.load(sys.stdin.buffer)
for kernel in [module.kernel(module.kernel_names[0]), *kernels]:
    kernel(3, 1, (x, y))
    print(y.numpy().tolist())"""


@pytest.mark.parametrize("name", [*FILES, "k.spv"])
def test_modules_kernels_and_arrays_pickle_without_their_files(device, tmp_path, name):
    for file, text in (FILES | {"factor.h": "#define FACTOR 3"}).items():
        (tmp_path / file).write_text(text)
    if name == "k.spv":
        (tmp_path / name).write_bytes(pumice.compile(tmp_path / "k.comp").spirv)
    module = device.load(tmp_path / name)
    kernels = [module.kernel("main", {"more": 7}) if name in ("k.comp", "k.spv") else module.kernel("k")]
    data = pickle.dumps((module, kernels, device.array(np.int32([1, 2, 3])), device.zeros(3, np.int32)))
    assert pickle.loads(data)[0].device is device
    for file in [*tmp_path.iterdir()]:
        file.unlink()
    variables = os.environ | {"PUMICE_CACHE_DIR": str(tmp_path)}
    said = subprocess.check_output([sys.executable, "-c", RECEIVER], input=data, env=variables).decode()
    assert said.splitlines() == ["[3, 6, 9]", "[10, 20, 30]" if name in ("k.comp", "k.spv") else "[3, 6, 9]"]


def test_a_kernel_leaves_the_rest_of_its_metal_library_behind(cpu):
    data = pickle.dumps(cpu.load(os.environ["MLX_METALLIB"]).kernel("vv_Addfloat32"))
    x, y = np.float32([1, 2]), np.zeros(2, np.float32)
    pickle.loads(data)(1, 2, (x, x, y))
    assert (y.tolist(), len(data) < 100_000) == ([2, 4], True)


def test_an_error_pickles():
    with pytest.raises(pumice.CompileError) as caught:
        pumice.compile("#version 450\nvoid main() { a; b; }", language="glsl", stage="comp")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.line) == (str(caught.value), 2)


def test_the_cluster_example():
    said = subprocess.check_output([sys.executable, Path(__file__).parents[2] / "examples/cluster.py"], text=True)
    assert 1.5 < float(said.split()[-1]) < 1.53


@pytest.mark.parametrize("name", [*FILES, "k.ptx", "k.hlsl"])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("latin-1", "\n")])
def test_sources_as_editors_save_them(cpu, tmp_path, name, encoding, newline):
    (folder := tmp_path / "mes données").mkdir()
    files = FILES | {"factor.h": "#define FACTOR 3", "k.hlsl": FILES["k.slang"]}
    files["k.ptx"] = nvrtc.compile_to_ptx(Source("k.cu", FILES["k.cu"].partition("\n")[2]), ["-DFACTOR=3"]).text
    for file, text in files.items():
        first, _, rest = text.partition("\n")
        comment = f"{';' if file == 'k.ll' else '//'} déjà vu"
        (folder / file).write_text(f"{first}\n{comment}\n{rest.replace('    ', chr(9))}\n", encoding, newline=newline)
    module, y = cpu.load(folder / name), np.zeros(3, np.int32)
    module.kernel(module.kernel_names[0])(3, 1, (np.int32([1, 2, 3]), y))
    assert y.tolist() == [3, 6, 9]
