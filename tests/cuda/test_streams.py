"""Streams, events and graphs are asynchronous, and ordered as CUDA documents."""

import subprocess
import sys

import pytest
from helpers import seeds
from test_exec import CLIENTS, execute, succeeded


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


def test_a_kernel_that_never_ends_does_not_keep_a_program_from_exiting(program):
    assert succeeded(execute(program, "abandon")).stderr == ""
