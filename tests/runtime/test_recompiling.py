"""What a launch may reuse: other sizes, other processes and other places must not cost a whole compile."""

import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import cuda_kernel, open_device

import pumice
from pumice.passes import pipeline

REVERSE = """__global__ void k(char* data, int n) {
    extern __shared__ char cells[];
    for (int i = threadIdx.x; i < n; i += blockDim.x) cells[i] = data[i];
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) data[i] = cells[n - 1 - i]; }"""


@pytest.fixture
def passes(monkeypatch, tmp_path):
    """The names of the passes that have run, with an empty cache."""
    monkeypatch.setenv("PUMICE_CACHE_DIR", str(tmp_path / "cache"))
    names = []
    monkeypatch.setattr(pipeline, "observers", [*pipeline.observers, lambda done: names.append(done.step.name)])
    return names


def reverse(kernel, size, block=64, shared_bytes=None):
    data = np.arange(size).astype(np.int8)
    kernel(1, block, (data, size), shared_bytes=shared_bytes or size)
    np.testing.assert_array_equal(data, np.arange(size).astype(np.int8)[::-1])


@pytest.mark.parametrize("name", ["cpu", "checking-cpu", "vulkan"])
def test_a_new_size_of_dynamic_shared_memory_compiles_nothing(name, passes):
    kernel = cuda_kernel(open_device(name), REVERSE)
    reverse(kernel, 1000)
    passes.clear()
    for size in (1, 30_001, 66):
        reverse(kernel, size)
    assert not passes


@pytest.mark.parametrize(("name", "size"), [("cpu", 9000), ("checking-cpu", 1003)])
def test_the_end_of_dynamic_shared_memory_follows_each_launch(name, size):
    kernel = cuda_kernel(open_device(name), REVERSE)
    reverse(kernel, 20_000)
    with pytest.raises(pumice.LaunchError, match="shared memory"):
        reverse(kernel, size, shared_bytes=1002)


def test_a_constant_index_may_lie_beyond_a_launch_that_does_not_use_it(cpu):
    text = """__global__ void k(int* out, int far) {
        extern __shared__ volatile int cells[];
        if (far) cells[10000 + threadIdx.x] = 1;
        cells[threadIdx.x] = 2;
        *out = cells[threadIdx.x]; }"""
    kernel = cuda_kernel(cpu, text)
    out = np.zeros(1, np.int32)
    kernel(1, 1, (out, 1), shared_bytes=40_004)
    kernel(1, 1, (out, 0), shared_bytes=4)
    assert out[0] == 2
    with pytest.raises(pumice.LaunchError, match="shared memory"):
        kernel(1, 1, (out, 1), shared_bytes=4)


def test_a_new_block_size_skips_the_front_end(device, passes):
    reverse(cuda_kernel(device, REVERSE), 100)
    assert "structurize" in passes
    passes.clear()
    reverse(cuda_kernel(device, REVERSE), 100, block=33)
    assert passes
    assert "structurize" not in passes


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("k.cu", "__global__ void k(int* x) { if (!*x) __trap(); }"),
        ("k.comp", "#version 450\nlayout(binding = 0) buffer B { int x[]; }; void main() { x[0] = x[1 << 28]; }"),
    ],
    ids=["cuda", "glsl"],
)
def test_the_cache_serves_another_installation_and_a_project_that_has_moved(tmp_path, file, text):
    script = """import sys, pumice
device = pumice.Device("cpu")
module = device.load(sys.argv[1])
try:
    module.kernel(module.kernel_names[0])(1, 1, (device.empty(2, "i4"),))
except pumice.LaunchError as error:
    print(error, "pumice.passes.pipeline.cpu" in sys.modules)"""

    def run(folder, **variables):
        source = tmp_path / folder / file
        source.parent.mkdir(exist_ok=True)
        source.write_text(text)
        environment = os.environ | {"PUMICE_CACHE_DIR": str(tmp_path / folder / "cache")} | variables
        printed = subprocess.check_output([sys.executable, "-c", script, source], env=environment, text=True)
        assert f"at {source}:" in printed
        return printed.split()[-1]

    assert run("first") == "True"
    shutil.copytree(tmp_path / "first", tmp_path / "second")
    shutil.copytree(Path(pumice.__file__).parent, tmp_path / "installed/pumice", copy_function=shutil.copy)
    assert run("second", PYTHONPATH=str(tmp_path / "installed")) == "False"


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_compile_says_so_only_on_a_terminal(is_terminal, tmp_path):
    script = """import pumice, pumice.progress
pumice.progress.QUIET_SECONDS = 0
pumice.Device("cpu").load("__global__ void slow() {}", language="cuda").kernel("slow")(1, 1, ())"""
    reader, writer = pty.openpty() if is_terminal else os.pipe()
    environment = os.environ | {"PUMICE_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=environment, stderr=writer, check=True)
    os.write(writer, b"end")
    said = os.read(reader, 1000)
    os.close(reader)
    os.close(writer)
    assert said.startswith(b"pumice: compiling slow ..." if is_terminal else b"end")


def test_a_large_checked_kernel_is_compiled_again_once_it_is_hot(passes, monkeypatch):
    text = "__global__ void k(volatile int* x) { " + "x[threadIdx.x] += 1; " * 40 + "}"
    kernel = cuda_kernel(open_device("checking-cpu"), text)
    x = kernel.device.zeros(32, np.int32)
    kernel(1, 32, (x,))
    kernel(1, 32, (x,))
    assert passes.count("add_checks") == 1
    monkeypatch.setattr(pumice.runtime.kernel, "HOT_SECONDS", 0)
    for _ in range(3):
        kernel(1, 32, (x,))
    assert passes.count("add_checks") == 2
    np.testing.assert_array_equal(x.numpy(), 200)


@pytest.mark.parametrize("blocks", [1, 1024])
def test_a_large_checked_launch_starts_with_the_fast_checks(blocks):
    text = "__global__ void k(volatile int* x) { " + "x[threadIdx.x] += 2; " * 40 + "}"
    kernel = cuda_kernel(open_device("checking-cpu"), text)
    assert kernel.variant_for((blocks, 1, 1), (32, 1, 1), 0).plan.is_hasty == (blocks == 1)


@pytest.mark.parametrize("sizes", [(1, 1024), (1024, 1)])
def test_checked_launches_of_any_size_share_the_fast_checks(passes, sizes):
    device = pumice.Device("cpu", check=True)
    kernel = cuda_kernel(device, "__global__ void k(int* x) { atomicAdd(x, 3); }")
    x = device.zeros(1, np.int32)
    for blocks in sizes:
        kernel(blocks, 32, (x,))
    assert passes.count("add_checks") == 1
    assert x.numpy() == 3 * 32 * 1025
