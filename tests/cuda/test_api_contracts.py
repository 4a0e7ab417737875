"""Each of CUDA's functions acts on its arguments, or rejects them."""

import re
import subprocess
import sys

import pytest
from test_exec import execute, succeeded

from pumice.cuda.exports import EXPORTS
from pumice.cuda.older_versions import WITH_SHORT_ADDRESSES
from pumice.cuda.server import driver_versions
from pumice.frontends.nvrtc import installation

REFUSED_BY_NAME = [
    "CU_CTX_COREDUMP_ENABLE",
    "cudaHostRegisterIoMemory",
    "cudaArraySparse",
    "CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH",
    "CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE",
    "CU_JIT_GLOBAL_SYMBOL_NAMES",
    "CU_JIT_INPUT_NVVM",
]


@pytest.fixture(scope="module")
def program(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("contracts") / "program"
    succeeded(execute("nvcc", "-std=c++17", request.path.with_name("api_contracts.cu"), "-lcuda", "-o", path))
    return path


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_flags_attributes_and_fields(program, device):
    done = succeeded(execute(program, device=device))
    assert done.stdout == "done\n"
    for name in REFUSED_BY_NAME:
        assert f"pumice: {name} is not supported" in done.stderr


def test_the_checker_reports_a_refused_launch_by_every_route(program):
    assert succeeded(execute(program, "launch-badly")).stderr == ""
    command = [sys.executable, "-m", "pumice", "exec", "--check", "--", program, "launch-badly"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert sum(map(int, re.findall(r"(\d+) x ", done.stderr))) == 8
    assert "cudaLaunchKernelExC refused a launch: the block (2048, 1, 1) has 2048 threads" in done.stderr


def declared_parameters():
    """The parameters of each function in NVIDIA's headers, by the name that its library exports."""

    def declarations(header, pattern):
        text = re.sub(r"/\*.*?\*/|__dv\(\w+\)", "", (installation() / "include" / header).read_text(), flags=re.DOTALL)
        return re.findall(pattern, text)

    found = {}
    for name, parameters in declarations("cuda_runtime_api.h", r"cudaError_t CUDARTAPI (\w+)\(([^;{]*)\);"):
        found.setdefault(name, parameters)
    for name, release, parameters in declarations("cudaTypedefs.h", r"\*PFN_(\w+?)_v(\d+)\)\(([^;]*)\);"):
        version = driver_versions()[name].index(int(release)) + 1 if int(release) in driver_versions()[name] else 0
        found[name if version == 1 else f"{name}_v{version}"] = parameters
    return {name: [] if text == "void" else text.split(",") for name, text in found.items()}


def test_every_parameter_of_a_served_function_is_in_its_signature():
    """A parameter that a signature leaves off would be dropped without anyone having decided so."""
    declared = declared_parameters()
    always_refused = {"cuGetExportTable", *WITH_SHORT_ADDRESSES}
    compared = EXPORTS.keys() & declared.keys() - always_refused
    assert len(compared) > 400
    assert [name for name in sorted(compared) if len(EXPORTS[name].codes) != len(declared[name])] == []
