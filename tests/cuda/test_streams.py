"""Streams, events and graphs are asynchronous, and ordered as CUDA documents."""

import subprocess
import sys

import pytest
from helpers import seeds
from test_exec import CLIENTS, execute, succeeded

WAITS_FOR_EVER = """
import ctypes, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
cuda = ctypes.CDLL("libcuda.so.1")
context, word = ctypes.c_void_p(), ctypes.c_void_p()
assert not cuda.cuInit(0) and not cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0)
assert not cuda.cuMemAlloc_v2(ctypes.byref(word), ctypes.c_size_t(4))
assert not cuda.cuMemsetD32_v2(word, 0, ctypes.c_size_t(1)) and not cuda.cuStreamWaitValue32_v2(None, word, 1, 0)
synchronize = cuda.cuCtxSynchronize
try:
    threading.Timer(0.5, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
    synchronize()
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.fixture(scope="module")
def program(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("streams") / "program"
    succeeded(execute("nvcc", "-std=c++17", request.path.with_name("streams_and_graphs.cu"), "-lcuda", "-o", path))
    return path


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_streams_and_graphs(program, device, tmp_path):
    assert succeeded(execute(program, device, device=device, cwd=tmp_path)).stdout == "done\n"


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_random_programs_follow_the_model(device):
    done = execute(sys.executable, CLIENTS / "use_random_streams.py", *map(str, seeds(12)), device=device)
    assert succeeded(done).stdout.endswith("done\n")


def test_work_that_is_queued_at_exit_prints_and_is_checked(program):
    command = [sys.executable, "-m", "pumice", "exec", "--check", "--", program, "leave"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stdout == "from the device\n"
    assert done.returncode == 1
    assert "the kernel trapped" in done.stderr


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_kernels_print_when_the_host_synchronises(program, device):
    lines = succeeded(execute(program, "print", device=device)).stdout.splitlines()
    assert lines == [f"{side} {number}" for number in (1, 2, 3) for side in ("host", "device")]


def test_a_warm_start_neither_unpacks_nor_parses_the_code(program):
    succeeded(execute(program, "print"))
    imported = succeeded(execute("env", "PYTHONPROFILEIMPORTTIME=1", program, "print")).stderr
    assert "pumice.cuda.api.outlines" in imported
    assert "cramjam" not in imported
    assert "pumice.frontends.ptx" not in imported


def test_a_kernel_that_never_ends_does_not_keep_a_program_from_exiting(program):
    assert succeeded(execute(program, "abandon")).stderr == ""


def test_each_gpu_has_its_own_streams(program):
    command = [sys.executable, "-m", "pumice", "exec", "--device", "cpu", "--gpus", "2", "--", program, "two-gpus"]
    assert succeeded(subprocess.run(command, capture_output=True, text=True, check=False)).stdout == ""


def test_ctrl_c_ends_a_wait_for_a_value():
    assert succeeded(execute(sys.executable, "-c", WAITS_FOR_EVER)).stdout == "interrupted\n"
