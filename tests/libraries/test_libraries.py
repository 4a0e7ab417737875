"""The stand-ins for NVIDIA's libraries. A process has one kind of device, so `clients` runs in a process for each."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CLIENTS = Path(__file__).with_name("clients")


def execute(*command, device="cpu", options=()):
    line = [sys.executable, "-m", "pumice", "exec", "--device", device, *options, "--", *command]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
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


def test_a_native_program_under_the_checker(tmp_path):
    execute("nvcc", CLIENTS / "product.cu", "-lcublas", "-o", tmp_path / "program")
    assert execute(tmp_path / "program", options=["--check"]).stdout == "46 68 62 92\n"
