"""The stand-ins for NVIDIA's libraries. A process has one kind of device, so `clients` runs in a process for each."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CLIENTS = Path(__file__).with_name("clients")


def execute(*command, device="cpu", options=(), fails=False):
    line = [sys.executable, "-m", "pumice", "exec", "--device", device, *options, "--", *command]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    assert "vulkan validation" not in done.stderr
    assert "Traceback" not in done.stderr
    return done


def run_checks(pattern, tmp_path, **options):
    files = sorted(CLIENTS.glob(pattern))
    command = ["-m", "pytest", "-q", "-s", "-Werror", "-c", os.devnull, "--noconftest", "--rootdir", tmp_path, *files]
    assert " passed" in execute(sys.executable, *command, **options).stdout


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_the_routines(device, tmp_path):
    run_checks("check_*.py", tmp_path, device=device)


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_cupy(device):
    assert "pumice:" not in execute(sys.executable, CLIENTS / "use_cupy_libraries.py", device=device).stderr


def test_nvmath_and_numba():
    assert "pumice:" not in execute(sys.executable, CLIENTS / "use_nvmath.py").stderr


def test_a_native_program_under_the_checker(tmp_path):
    execute("nvcc", CLIENTS / "product.cu", "-lcublas", "-o", tmp_path / "program")
    assert execute(tmp_path / "program", options=["--check"]).stdout == "46 68 62 92\n"


def test_a_bad_pointer_fails_a_checked_run():
    program = """from ctypes import *
blas, handle = CDLL("libcublas.so.13"), c_void_p()
blas.cublasCreate_v2(byref(handle))
blas.cublasSscal_v2(handle, 1, byref(c_float()), byref(c_float()), 1)
blas.cublasSetPointerMode_v2(handle, 7)"""
    done = execute(sys.executable, "-c", program, options=["--check"], fails=True)
    assert "cublasSscal_v2: x does not point to memory that the device can reach" in done.stderr
    assert "cublasSetPointerMode_v2 returned CUBLAS_STATUS_INVALID_VALUE" in done.stderr


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_callbacks_of_a_native_transform(device, tmp_path):
    execute("nvcc", "-rdc=true", CLIENTS / "callback.cu", "-lcufft", "-o", tmp_path / "program")
    assert execute(tmp_path / "program", device=device).stdout == "576.5 128.5 64.5 7744.5 128.5 64.5 "
