"""Queues, fences and the work that they run."""

import ctypes
import struct
import subprocess
import sys
import threading

import numpy as np
import pytest
from helpers import cuda_kernel, open_device

import pumice
from pumice.runtime.address_space import host_bytes
from pumice.runtime.allocator import HUGE_ALIGNMENT
from pumice.runtime.queues import Fence, Queue
from pumice.runtime.transfers import Copy, Fill, Place
from pumice.runtime.work import HostCall, Span

ONE = (1, 1, 1)
PATIENCE = 60
GATE = "__global__ void k(volatile int* go, int* out) { while (!*go) {} *out = *go; }"
STEP = "__global__ void k(int* x) { *x = 2 * *x + 1; }"
BARRIERS = """__global__ void k(unsigned* arrived, int* seen) {
    for (int round = 1; round <= 3; round++) {
        __syncthreads();
        if (!threadIdx.x) { atomicAdd(arrived, 1); while (*(volatile unsigned*)arrived < round * gridDim.x) {} }
    }
    if (!threadIdx.x) seen[blockIdx.x] = atomicAdd(arrived, 0);
}"""


@pytest.fixture(params=["cpu", "checking-cpu", "vulkan"])
def device(request):
    return open_device(request.param)


def launch(kernel, *addresses):
    return kernel.prepare(ONE, ONE, struct.pack(f"{len(addresses)}Q", *addresses))


def pinned(device, count):
    words = host_bytes(device.backend.allocate(4 * count, host_visible=True), 4 * count).view(np.int32)
    words[:] = 0
    return words


def test_work_runs_in_order_behind_a_fence(device):
    x = device.zeros(1, np.int32)
    step = launch(cuda_kernel(device, STEP), x.address)
    host = np.zeros(1, np.int32)
    seen = []
    gate = Fence()
    queue = Queue(device.backend)
    queue.wait_for(gate)
    queue.submit(Fill(Place(device.backend, x.address), struct.pack("i", 5), (4, 1, 1)))
    queue.submit(step)
    queue.submit(step)
    queue.submit(Copy(Place(None, host.ctypes.data), Place(device.backend, x.address), (4, 1, 1)))
    queue.submit(HostCall(lambda: seen.append(host[0])))
    end = queue.fence()
    assert not end.wait(0.01) and not queue.is_idle and not seen
    gate.signal()
    assert end.wait(PATIENCE) and queue.is_idle
    assert seen == [23] and end.time >= gate.time


def test_a_short_launch_runs_in_the_caller(cpu):
    x = cpu.zeros(1, np.int32)
    queue = Queue(cpu.backend)
    queue.submit(launch(cuda_kernel(cpu, STEP), x.address))
    assert queue.submitted == 0 and x.numpy()[0] == 1


def test_a_host_function_may_block_on_the_caller(cpu):
    lock = threading.Lock()
    queue = Queue(cpu.backend)
    with lock:
        queue.submit(HostCall(lock.acquire))
    queue.synchronize()
    assert lock.locked()


def test_a_kernel_waits_for_the_host_which_allocates_copies_and_compiles_meanwhile(device):
    words = pinned(device, 2)
    queue = Queue(device.backend)
    queue.submit(launch(cuda_kernel(device, GATE), words.ctypes.data, words[1:].ctypes.data))
    try:
        assert not queue.fence().wait(0.05)
        for number in range(3):
            assert device.array([number]).numpy()[0] == number
        queue.submit(launch(cuda_kernel(device, STEP), words[1:].ctypes.data))
    finally:
        words[0] = 7
    device.synchronize()
    assert words[1] == 15


def test_a_kernel_waits_for_a_fill_on_another_queue(device):
    x = device.zeros(2, np.int32)
    waiting = Queue(device.backend)
    waiting.submit(launch(cuda_kernel(device, GATE), x.address, x.address + 4))
    assert not waiting.fence().wait(0.05)
    Queue(device.backend).submit(Fill(Place(device.backend, x.address), b"\1", (1, 1, 1)))
    assert waiting.fence().wait(PATIENCE)
    assert x.numpy()[1] == 1


def test_a_kernel_waits_for_another_thread_s(device):
    x = device.zeros(2, np.int32)
    gate = cuda_kernel(device, GATE)
    step = cuda_kernel(device, STEP)
    waiting = threading.Thread(target=gate, args=(1, 1, (x, np.uint64(x.address + 4))), daemon=True)
    waiting.start()
    waiting.join(0.5)
    step(1, 1, (x,))
    waiting.join()
    assert x.numpy().tolist() == [1, 1]


def test_a_kernel_that_prints_waits_for_another_queue_s(device, capfd):
    x = device.zeros(1, np.int32)
    first = cuda_kernel(device, '__global__ void k(volatile int* x) { printf("a"); while (!*x) {} printf("b\\n"); }')
    second = cuda_kernel(
        device, '__global__ void k(volatile int* x) { if (blockIdx.x == 5) { printf("c\\n"); *x = 1; } }'
    )
    waiting = Queue(device.backend)
    waiting.submit(launch(first, x.address))
    assert not waiting.fence().wait(0.05)
    second(8, 1, (x,))
    assert waiting.fence().wait(PATIENCE)
    assert sorted(capfd.readouterr().out.split()) == ["ab", "c"]


def test_the_resident_blocks_meet_at_barriers(device):
    blocks = 108 if device.target.check else device.resident_blocks
    assert blocks >= (108 if device.target.cpu else 16)
    seen = device.zeros(blocks, np.int32)
    cuda_kernel(device, BARRIERS)(blocks, 64, (device.zeros(1, np.uint32), seen))
    assert (seen.numpy() == 3 * blocks).all()


def test_one_thread_may_poll_for_its_block(cpu):
    text = """__global__ void k(int* arrived) {
        __shared__ int count;
        if (!threadIdx.x) atomicAdd(arrived, 1);
        int all;
        do {
            if (!threadIdx.x) count = atomicAdd(arrived, 0);
            __syncthreads();
            all = count == gridDim.x;
            __syncthreads();
        } while (!all);
    }"""
    arrived = cpu.zeros(1, np.int32)
    cuda_kernel(cpu, text)(40, 64, (arrived,))
    assert arrived.numpy()[0] == 40


def test_a_failure_reaches_the_fence_and_is_raised_once(device):
    x = device.zeros(1, np.int32)
    step = launch(cuda_kernel(device, STEP), x.address)
    queue = Queue(device.backend)
    queue.submit(launch(cuda_kernel(device, "__global__ void k() { __trap(); }")))
    fence = queue.fence()
    queue.submit(step)
    assert fence.wait(PATIENCE) and "trapped" in str(fence.failure)
    with pytest.raises(pumice.LaunchError, match="trapped"):
        queue.synchronize()
    queue.run(step)
    queue.synchronize()
    assert x.numpy()[0] == 1


def test_a_waiting_kernel_can_be_stopped(cpu):
    x = cpu.zeros(1, np.int32)
    failures = []
    queue = Queue(cpu.backend, on_failure=failures.append)
    queue.submit(launch(cuda_kernel(cpu, GATE), x.address, x.address))
    fence = queue.fence()
    while not fence.wait(0.01):
        cpu.backend.stop_kernels()
    assert "interrupted" in str(*failures)


def test_freed_memory_stays_until_queued_work_is_done(device):
    backend = device.backend
    address = backend.allocate(1 << 20)
    host = np.zeros(1 << 20, np.uint8)
    backend.write(address, np.full(1 << 20, 9, np.uint8).data)
    gate = Fence()
    queue = Queue(backend)
    queue.wait_for(gate)
    queue.submit(Copy(Place(None, host.ctypes.data), Place(backend, address), (1 << 20, 1, 1)))
    backend.free(address)
    other = backend.allocate(1 << 20)
    backend.write(other, np.zeros(1 << 20, np.uint8).data)
    gate.signal()
    queue.synchronize()
    backend.free(other)
    assert other != address and (host == 9).all()


def test_strided_work_writes_only_its_own_bytes(device):
    backend = device.backend
    volume = device.array(np.full((3, 5, 16), 1, np.uint8))
    source = np.arange(2 * 3 * 4, dtype=np.uint8).reshape(2, 3, 4)
    copy = Copy(Place(backend, volume.address + 2, 16, 80), Place(None, source.ctypes.data, 4, 12), (4, 3, 2))
    queue = Queue(backend)
    queue.submit(copy)
    queue.submit(Fill(Place(backend, volume.address + 8, 16, 80), b"\7\6", (6, 4, 3)))
    queue.synchronize()
    expected = np.full((3, 5, 16), 1, np.uint8)
    expected[:2, :3, 2:6] = source
    expected[:, :4, 8:14] = [7, 6] * 3
    assert (volume.numpy() == expected).all()
    assert copy.footprint().reads == [Span(source.ctypes.data, 24)] and len(copy.footprint().writes) == 6


@pytest.mark.parametrize("host_visible", [False, True])
def test_allocations_are_aligned_as_a_gpu_s(device, host_visible):
    alignments = {1: 512, 700: 512, 4096: 4096, 5000: 4096, 1 << 20: HUGE_ALIGNMENT, 33 << 20: HUGE_ALIGNMENT}
    addresses = {device.backend.allocate(size, host_visible): size for size in [*alignments] * 2}
    for address, size in addresses.items():
        device.backend.free(address)
        assert address % alignments[size] == 0


def test_a_queue_s_thread_has_the_default_float_mode(cpu):
    libc = ctypes.CDLL(None)
    towards_zero = 0xC00 if "x86" in pumice.runtime.cpu.jit.llvm.get_process_triple() else 0xC00000
    modes = []
    queue = Queue(cpu.backend)
    assert libc.fesetround(towards_zero) == 0
    try:
        queue.submit(HostCall(lambda: modes.append(libc.fegetround())))
    finally:
        libc.fesetround(0)
    queue.synchronize()
    assert modes == [0]


@pytest.mark.parametrize("name", ["cpu", "vulkan"])
def test_fork_ctrl_c_and_exit_with_a_kernel_that_never_ends(name):
    script = f"""
import os, signal, struct, threading, pumice
from pumice.runtime import queues
queues._EXIT_SECONDS = 0.1
device = pumice.Device({name!r})
x = device.zeros(1, "i4")
gate = device.load({GATE!r}, language="cuda").kernel("k").prepare((1, 1, 1), (1, 1, 1), struct.pack("QQ", x.address, x.address))
queue = queues.Queue(device.backend)
queue.submit(gate)
if not os.fork():
    try: queue.synchronize()
    except pumice.LaunchError as error: print("forked" in str(error), flush=True)
    os._exit(0)
os.wait()
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
try: device.synchronize()
except KeyboardInterrupt: print("interrupted")
queues.Queue(device.backend).submit(gate)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=PATIENCE)
    assert (result.returncode, result.stdout) == (0, "True\ninterrupted\n"), result.stderr


def test_exit_lets_queued_work_finish():
    script = """
import sys, time, pumice
from pumice.runtime.queues import Queue
from pumice.runtime.work import HostCall
Queue(pumice.Device("cpu").backend).submit(HostCall(lambda: time.sleep(0.1) or print("finished", flush=True)))
sys.exit(3)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=PATIENCE)
    assert (result.returncode, result.stdout) == (3, "finished\n"), result.stderr


def test_what_work_leaves_in_its_thread_does_not_spoil_the_exit():
    script = """if True:
    import pumice, scipy.sparse, scipy.sparse.linalg
    from pumice.runtime.queues import Queue
    from pumice.runtime.work import HostCall
    queue = Queue(pumice.Device("cpu").backend)
    kept = []
    queue.submit(HostCall(lambda: kept.append(scipy.sparse.linalg.splu(scipy.sparse.eye(4, format="csc")))))
    queue.synchronize()
    print(len(kept))"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "1\n", "")
