"""NVML and nvidia-smi, as scripts that look for a GPU use them."""

import os
import re
import sys

import pytest
from test_exec import CLIENTS, execute, succeeded

# NVIDIA's management tools ignore CUDA_VISIBLE_DEVICES.
THREE = os.environ | {"PUMICE_GPUS": "3", "PUMICE_ARCH": "8.6", "CUDA_VISIBLE_DEVICES": "2"}


def smi(*arguments):
    return execute("nvidia-smi", *arguments, env=THREE)


def test_nvml():
    assert succeeded(execute(sys.executable, CLIENTS / "use_nvml.py", env=THREE)).stderr == ""


def test_the_summary_and_the_list():
    summary = succeeded(smi()).stdout
    assert re.search(r"CUDA Version: 13\.\d", summary)
    assert summary.count("Pumice cpu") == 3
    listed = re.findall(r"^GPU (\d): Pumice cpu .* \(UUID: (GPU-[-\da-f]{36})\)$", succeeded(smi("-L")).stdout, re.M)
    assert [index for index, _ in listed] == ["0", "1", "2"]
    assert succeeded(smi("-i", listed[1][1], "--query-gpu=index", "--format=csv,noheader")).stdout == "1\n"


def test_queries():
    query = "--query-gpu=index,compute_cap,memory.used,temperature.gpu"
    heading = "index, compute_cap, memory.used [MiB], temperature.gpu\n"
    assert succeeded(smi(query, "--format=csv", "--id=2")).stdout == heading + "2, 8.6, 0 MiB, [N/A]\n"
    rows = succeeded(smi(query, "--format=csv,noheader,nounits")).stdout.splitlines()
    assert rows == [f"{index}, 8.6, 0, [N/A]" for index in range(3)]


@pytest.mark.parametrize(("argument", "status"), [("--query-gpu=colour", 2), ("--id=3", 6), ("--gpu-reset", 2)])
def test_a_bad_request_is_refused(argument, status):
    done = smi(argument)
    assert (done.returncode, done.stdout) == (status, "")
    assert "Traceback" not in done.stderr
