"""Limited address spaces, containers' quotas of processor time, and PUMICE_CPU."""

import os
import platform
import subprocess
import sys

import llvmlite.binding as llvm
import pytest

import pumice
from pumice import host

UNDER_A_LIMIT = """import resource
resource.setrlimit(resource.{limit}, (2 << 30, 2 << 30))
import numpy as np, pumice
text = "__global__ void k(int* p) {{ p[threadIdx.x] = 3; }}"
for device in [pumice.Device("cpu"), pumice.Device("cpu", check=True)]:
    array = device.empty(10 << 20, np.int32)
    device.load(text, language="cuda").kernel("k")(1, 8, (array,))
    print(array.numpy()[:8].sum())
try:
    device.empty(2 << 30, np.uint8)
except pumice.OutOfMemoryError as error:
    print("ulimit" in str(error))"""


@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_devices_work_in_a_limited_address_space(limit):
    command = [sys.executable, "-c", UNDER_A_LIMIT.format(limit=limit)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    assert done.stdout == "24\n24\nTrue\n", done.stderr


def test_vulkan_works_in_a_limited_address_space():
    script = """import resource, numpy as np, pumice
device = pumice.Device("vulkan")
limit = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + (300 << 20)
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
try:
    device.empty(400 << 20, np.uint8)
except pumice.OutOfMemoryError:
    pinned = pumice.Array(device, (3,), np.dtype(np.int32), host_visible=True)
    pinned.copy_from(np.int32([1, 2, 3]))
    print(pinned.numpy())"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[1 2 3]\n", done.stderr


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/a/b", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "max 100000"}, 2),
        ("0::/a/b", {"a/cpu.max": "800000 100000", "a/b/cpu.max": "5000 100000"}, 1),
        ("3:cpu,cpuacct:/docker/1\n0::/", {"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ("3:cpu:/\n2:cpuset:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_the_workers_fit_a_container_s_quota(tmp_path, monkeypatch, membership, files, cores):
    paths = {"proc/self/cgroup": membership} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in paths.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: set(range(64)))
    assert host.usable_cores(tmp_path) == cores


on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it names processors of x86-64")


@on_x86
@pytest.mark.parametrize("name", ["x86_64_v3", "Haswell", 'a"b', "apple-m1"])
def test_an_unknown_processor_is_an_error(monkeypatch, name):
    monkeypatch.setenv("PUMICE_CPU", name)
    with pytest.raises(pumice.Error, match="not one of LLVM's processors"):
        pumice.Device("cpu")


@on_x86
def test_a_processor_with_instructions_that_the_host_lacks_is_an_error(monkeypatch):
    """No processor has both AMD's old XOP and AVX-512."""
    monkeypatch.setenv("PUMICE_CPU", "x86-64-v4" if llvm.get_host_cpu_features()["xop"] else "bdver2")
    with pytest.raises(pumice.UnsupportedError, match=r"lacks .*(xop|avx512f)"):
        pumice.Device("cpu")


@on_x86
@pytest.mark.parametrize(
    ("name", "avx512", "f16c"), [("generic", False, False), ("haswell", False, True), ("x86-64-v4", True, True)]
)
def test_a_named_processor_has_its_own_features(monkeypatch, name, avx512, f16c):
    everything = dict.fromkeys(llvm.get_host_cpu_features(), True)
    pumice.Device("cpu")  # the workers' own code is compiled for the real processor
    monkeypatch.setattr(llvm, "get_host_cpu_features", lambda: everything)
    monkeypatch.setenv("PUMICE_CPU", name)
    model = pumice.Device("cpu").target.processor
    assert (model.has_avx512, model.converts_f16) == (avx512, f16c)
