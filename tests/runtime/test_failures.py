"""Interrupts, deadlocks, exhausted memory, missing drivers, forks, leaks, and the cache under stress."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import cuda_kernel, ptx_kernel

import pumice
from pumice import cache

SAXPY = Path(__file__).parents[2] / "examples/saxpy.cu"
PRELUDE = f"""import os, sys, signal, numpy as np, pumice
def saxpy(device):
    y = np.ones(1000, np.float32)
    device.load({str(SAXPY)!r}).kernel("saxpy")(4, 256, (1000, 2.0, y.copy(), y))
    return float(y.sum())
"""


def python(script, **variables):
    command = [sys.executable, "-W", "ignore", "-c", PRELUDE + script]
    return subprocess.Popen(
        command, env=os.environ | variables, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def output(script, **variables):
    with python(script, **variables) as process:
        try:
            return process.communicate(timeout=100)[0]
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("body", "grid"),
    [
        ("while (*x) {}", 8),
        ("for (;;) { __syncthreads(); x[threadIdx.x + 1] = 1; }", 1),
        ("x[1] = 1;", (2**31 - 1, 60000)),
    ],
)
def test_ctrl_c_ends_a_kernel(body, grid):
    script = f"""device = pumice.Device("cpu")
kernel = device.load("__global__ void k(volatile int* x) {{ {body} }}", language="cuda").kernel("k")
x = device.array(np.ones(99, np.int32))
kernel.variant_for((1, 1, 1), (64, 1, 1), 0)
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    print("started", flush=True)
    kernel({grid}, 64, (x,))
except KeyboardInterrupt:
    print(saxpy(device))"""
    with python(script) as process:
        assert process.stdout.readline() == "started\n"
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        try:
            assert process.communicate(timeout=20)[0] == "3000.0\n"
        finally:
            process.kill()


def test_a_fault_stops_the_blocks_that_wait_for_it(cpu):
    text = "__global__ void k(volatile int* x) { if (blockIdx.x) while (!*x) {} for (int i = 0; i < 99999; i++) x[1] = i; __trap(); }"
    with pytest.raises(pumice.LaunchError, match=r"block \(0, 0, 0\): the kernel trapped"):
        cuda_kernel(cpu, text)(4, 32, (cpu.zeros(2, np.int32),))


@pytest.mark.parametrize(
    "body",
    [
        "bar.sync 1, 96;",
        "setp.lt.u32 p, t, 32; @p bar.sync 1, 64; @!p bar.sync 2, 64;",
        "setp.lt.u32 p, t, 32; @p bar.sync 1, 64; bar.sync 0;",
        "mbarrier.init.shared.b64 [b], 65; bar.sync 0; mbarrier.arrive.shared.b64 s, [b]; WAIT: mbarrier.test_wait.shared.b64 p, [b], s; @!p bra WAIT;",
    ],
)
def test_a_deadlock_is_an_error(device, body):
    text = f".entry k() {{ .shared .b64 b; .reg .b64 s; .reg .b32 t; .reg .pred p; mov.u32 t, %tid.x; {body} }}"
    with pytest.raises(pumice.LaunchError, match=r"deadlock.*check"):
        ptx_kernel(device, text)(2, 64)
        device.synchronize()


def test_exhausted_memory(device):
    with pytest.raises(pumice.OutOfMemoryError, match="smaller pieces"):
        device.zeros(1 << 50, np.uint8)
    assert not device.zeros(10).numpy().any()


def test_a_missing_driver():
    script = "print(pumice.Device().name)\ntry: pumice.Device('vulkan')\nexcept pumice.UnsupportedError as error: print(error)"
    said = output(script, VK_DRIVER_FILES="/nothing.json", PUMICE_VULKAN_VALIDATION="")
    assert said.startswith("cpu\n") and "install your GPU's Vulkan driver" in said


def test_a_lost_device():
    """The driver's own wait is replaced by one that returns VK_ERROR_DEVICE_LOST."""
    script = """device = pumice.Device("vulkan")
from pumice.runtime.vulkan.loader import instance
real = instance().vkQueueWaitIdle
instance().vkQueueWaitIdle = lambda queue: real(queue) or real.errcheck(-4)
try: saxpy(device)
except pumice.LaunchError as error: print(error)"""
    said = output(script)
    assert "DEVICE_LOST" in said and "Open a new Device" in said and "Traceback" not in said


def test_forked_workers():
    script = """import multiprocessing
cpu, vulkan = pumice.Device("cpu"), pumice.Device("vulkan")
saxpy(cpu), saxpy(vulkan)
def work(name):
    try: return saxpy({"cpu": cpu, "vulkan": vulkan}.get(name) or pumice.Device(name[4:]))
    except pumice.UnsupportedError as error: return "survive a fork" in str(error)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(work, ["cpu", "new cpu", "vulkan", "new vulkan"]), saxpy(cpu), saxpy(vulkan))"""
    assert output(script) == "[3000.0, 3000.0, True, True] 3000.0 3000.0\n"


@pytest.mark.parametrize("name", ["cpu", "vulkan"])
def test_memory_stays_flat(name, tmp_path):
    (tmp_path / "k.ptx").write_text(
        ".version 8.0\n.target sm_80\n.address_size 64\n.global .b8 table[100000];\n"
        ".entry k(.param .u64 p, .param .u32 n) { .reg .u64 a; ld.param.u64 a, [p]; red.global.add.u32 [a], 1; st.global.u8 [table], 1; }"
    )
    script = f"""import gc
device = pumice.Device({name!r})
def resident():
    device.synchronize(), gc.collect()
    return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20
def work(loads, launches):
    for _ in range(loads):
        kernel = device.load({str(tmp_path / "k.ptx")!r}).kernel("k")
        kernel(2, 1, (np.zeros(9999, np.int32), 0))
    for n in range(launches):
        kernel(1 + n % 400, 1, (x, n))
    return resident()
x = device.zeros(1, np.int32)
before = work(1000, 2000)  # which fills the caches that have a limit
print(work(1000, 100_000) - before)"""
    assert float(output(script, PUMICE_VULKAN_VALIDATION="")) < 8


def test_writers_share_the_cache_and_a_killed_one_harms_nothing(tmp_path):
    folder = {"PUMICE_CACHE_DIR": str(tmp_path / "cache")}
    killed = "os.replace = lambda *_: os.kill(os.getpid(), signal.SIGKILL)\nsaxpy(pumice.Device('cpu'))"
    assert output(killed, **folder) == ""
    writers = [python("print(saxpy(pumice.Device('cpu')))", **folder) for _ in range(4)]
    assert [writer.communicate()[0] for writer in writers] == ["3000.0\n"] * 4
    assert not any(path.stat().st_mode & 0o077 for path in [tmp_path / "cache", *(tmp_path / "cache").iterdir()])


def test_a_cache_that_cannot_be_written():
    home = {"HOME": "/dev/null", "XDG_CACHE_HOME": "", "PUMICE_CACHE_DIR": ""}
    assert output("print(saxpy(pumice.Device('cpu')))", **home) == "3000.0\n"


def test_the_cache_is_bounded_and_drops_only_its_own_oldest(tmp_path, monkeypatch):
    monkeypatch.setenv("PUMICE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "MAX_BYTES", 100_000)
    (tmp_path / "notes.txt").write_text("mine")
    cache.cached("favourite", lambda: (1, b""))
    for key in range(200):
        cache.cached(key, lambda: (None, bytes(3000)))
        assert cache.cached("favourite", lambda: (2, b"")) == (1, b"")
        assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 100_000
    assert (tmp_path / "notes.txt").exists()


def test_the_cache_does_not_trust_another_user(tmp_path, monkeypatch):
    monkeypatch.setenv("PUMICE_CACHE_DIR", str(tmp_path))
    cache.cached("key", lambda: ("theirs", b""))
    monkeypatch.setattr(os, "geteuid", lambda: 54321)
    assert cache.cached("key", lambda: ("ours", b""))[0] == "ours"
