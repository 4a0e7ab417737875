"""Kernels that launch kernels, and the rest of the device runtime."""

import os
from pathlib import Path

import pytest
from test_exec import execute, succeeded

import pumice

LAUNCH = "__global__ void child() {}\n__global__ void parent() { child<<<1, 1>>>(); WAIT; }\n"
MAIN = "int main() { parent<<<1, 1>>>(); return cudaGetLastError() || cudaDeviceSynchronize(); }"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("children") / "program"
    source = Path(__file__).with_name("dynamic_parallelism.cu")
    succeeded(execute("nvcc", "-rdc=true", "-arch=sm_80", source, "-lcudadevrt", "-o", path))
    return path


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_the_device_runtime(program, device):
    done = succeeded(execute(program, "all", device=device))
    assert done.stdout == "done\n"
    assert "cudaLimitDevRuntimePendingLaunchCount, which is 3" in done.stderr


def test_the_checker_finds_nothing_wrong_with_launches(program):
    done = succeeded(execute(program, "launches", env=os.environ | {"PUMICE_CHECK": "1"}))
    assert (done.stdout, done.stderr) == ("done\n", "")


def test_a_fault_in_a_child_fails_its_parent(program):
    done = succeeded(execute(program, "crash"))
    assert done.stdout == "cudaErrorIllegalAddress\n"
    assert "crash" in done.stderr


def test_waiting_on_the_device_is_refused_by_name(tmp_path):
    (tmp_path / "wait.cu").write_text(LAUNCH + MAIN)
    flags = ["-rdc=true", "-DCUDA_FORCE_CDP1_IF_SUPPORTED", "-DWAIT=cudaDeviceSynchronize()"]
    succeeded(execute("nvcc", *flags, "wait.cu", cwd=tmp_path))
    done = execute("./a.out", cwd=tmp_path)
    assert done.returncode == 1
    assert "cudaDeviceSynchronize is a function of the device runtime that is not supported" in done.stderr


def test_the_python_interface_refuses_the_device_runtime():
    source = """.version 8.0\n.target sm_80\n.address_size 64
    .extern .func (.param .b32 status) __cudaCDP2GetLastError();
    .entry parent() { .reg .b32 status; call (status), __cudaCDP2GetLastError, (); }"""
    with pytest.raises(pumice.UnsupportedError, match="__cudaCDP2GetLastError is of the device runtime"):
        pumice.Device("cpu").load(source, language="ptx").kernel("parent")
