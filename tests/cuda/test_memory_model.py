"""What contexts own, when copies happen, and the memory of pools, peers and other processes."""

import os

import pytest
from test_exec import execute, succeeded

from pumice.cuda.visibility import parse_visible_devices, uuid_of


@pytest.fixture(scope="module")
def program(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("memory") / "program"
    succeeded(execute("nvcc", "-std=c++17", request.path.with_name("memory_model.cu"), "-lcuda", "-o", path))
    return path


def output_of(*command, device="cpu", gpus=1):
    return succeeded(execute(*command, device=device, env=os.environ | {"PUMICE_GPUS": str(gpus)}, timeout=120)).stdout


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
@pytest.mark.parametrize("part", ["copies", "pools", "virtual_memory"])
def test_memory_on_every_device(program, part, device):
    assert output_of(program, part, device=device) == ""


@pytest.mark.parametrize("part", ["contexts", "read_only_mapping"])
def test_memory_on_the_cpu(program, part):
    assert output_of(program, part, gpus=2) == ""


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
@pytest.mark.parametrize("part", ["two_gpus", "exporter"])
def test_two_gpus(program, part, device):
    assert output_of(program, part, device=device, gpus=2) == ""


def test_a_program_may_hide_gpus_before_its_first_call(program):
    assert output_of(program, "bus_ids", "2,0", gpus=3).split() == ["0000:02:00.0", "0000:00:00.0"]
    assert output_of(program, "bus_ids", "", gpus=3) == ""


@pytest.mark.parametrize(
    ("text", "slots"),
    [
        ("1,0", [1, 0]),
        ("0,2,-1,1", [0, 2]),
        ("0,3,1", [0]),
        ("", []),
        ("1,1", []),
        (f"GPU-{uuid_of(2)}"[:12] + ",0", [2, 0]),
        ("GPU-", []),
    ],
)
def test_visible_devices(text, slots):
    assert parse_visible_devices(text, 3) == slots
