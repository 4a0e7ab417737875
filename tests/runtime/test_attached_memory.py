"""Memory beyond a device's own: registered, a peer's, virtual, and another process's."""

import mmap
import os
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
from helpers import cuda_kernel, open_device

import pumice
from pumice.runtime import virtual_memory
from pumice.runtime.address_space import host_bytes, map_pages
from pumice.runtime.backend import Access
from pumice.runtime.device import open_family
from pumice.runtime.queues import Queue
from pumice.runtime.transfers import Copy, Place
from pumice.runtime.virtual_memory import GRANULARITY, PhysicalMemory

DEVICES = ["cpu", "checking-cpu", "vulkan"]
ADD_ONE = "__global__ void k(int* to, const int* x, int n) { int i = threadIdx.x; if (i < n) to[i] = x[i] + 1; }"
STRAY = "outside device memory|out of bounds"


@pytest.fixture(params=DEVICES)
def device(request):
    return open_device(request.param)


def words_at(address, count):
    return host_bytes(address, 4 * count).view(np.int32)


def add_one(device, to, source, count=4):
    cuda_kernel(device, ADD_ONE)(1, 64, (to, source, count))
    device.synchronize()


def family(name):
    with mock.patch.dict(os.environ, PUMICE_CHECK=str(int(name == "checking-cpu"))):
        return open_family(2, name.removeprefix("checking-"))


SHAPES = """__global__ void k(int* out, int* x, int n) {
    int i = threadIdx.y * blockDim.x + threadIdx.x, sum = 0;
    if (i >= n) return;
    sum += x[i] + 2 * x[n - 1 - i] + 3 * x[n - 1] + 5 * x[i ^ 1] + 7 * x[i * i % n] + 11 * x[threadIdx.y];
    if (3 * i + 2 < n) sum += x[3 * i + 2];
    for (int j = 0; j < i; j++) sum += x[j];
    out[i] = sum;
    atomicAdd(out + n, 1);
}"""


@pytest.mark.parametrize("block", [(128, 1), (8, 16)])
@pytest.mark.parametrize("name", [*DEVICES, "narrow-cpu"])
def test_registered_memory_is_used_in_place_up_to_unmapped_pages(name, block):
    device = open_device(name)
    count = 90
    fence = map_pages(5 * mmap.PAGESIZE, protection=0)
    pages = [map_pages(mmap.PAGESIZE, fence + index * mmap.PAGESIZE, replaces=True) for index in (1, 3)]
    kernel = cuda_kernel(device, SHAPES)
    for offset in (0, mmap.PAGESIZE - 4 * (count + 1)):
        out = words_at(pages[0] + offset, count + 1)
        x = words_at(pages[1] + (offset and offset + 4), count)
        x[:] = np.arange(count) ** 2
        out[:] = 0
        addresses = [device.backend.register(array.ctypes.data, array.nbytes) for array in (out, x)]
        kernel(1, block, (*addresses, count))
        device.synchronize()
        for array in (out, x):
            device.backend.unregister(array.ctypes.data)
        i = np.arange(count)
        expected = x + 2 * x[::-1] + 3 * x[-1] + 5 * x[i ^ 1] + 7 * x[i * i % count] + 11 * x[i // block[0]]
        expected += np.cumsum(x) - x
        expected[: count // 3] += x[2::3]
        assert out.tolist() == [*expected, count]


@pytest.mark.parametrize("name", ["cpu", "checking-cpu"])
def test_an_access_beyond_what_is_allowed_fails(name):
    device = open_device(name)
    host = np.zeros(8, np.int32)
    own = device.zeros(8, np.int32)
    address = device.backend.register(host.ctypes.data, 16, Access.READ)
    add_one(device, own, address)
    assert own.numpy().tolist() == [1] * 4 + [0] * 4
    for to, source, count in [(own, address, 5), (address, own, 1)]:
        with pytest.raises(pumice.LaunchError, match=STRAY):
            add_one(device, to, source, count)
    device.backend.unregister(address)
    with pytest.raises(pumice.LaunchError, match=STRAY):
        add_one(device, own, address)
    assert not host.any()


@pytest.mark.parametrize("name", ["cpu", "checking-cpu"])
def test_a_peer_s_memory_needs_peer_access(name):
    first, second = family(name)
    theirs = second.empty(4, np.int32)
    ours = first.array(np.arange(4, dtype=np.int32))
    for is_granted in (True, False):
        first.backend.set_peer_access(second.backend, is_granted)
        if is_granted:
            add_one(first, theirs.address, ours)
            add_one(second, theirs, theirs)
        else:
            with pytest.raises(pumice.LaunchError, match=STRAY):
                add_one(first, theirs.address, ours)
        with pytest.raises(pumice.LaunchError, match=STRAY):
            add_one(second, theirs, ours.address)
    assert theirs.numpy().tolist() == [2, 3, 4, 5]


@pytest.mark.parametrize("name", DEVICES)
def test_a_family_shares_pinned_memory_and_copies_between_its_members(name):
    first, second = family(name)
    pinned = first.backend.allocate(16, host_visible=True)
    words_at(pinned, 4)[:] = 5
    theirs = second.empty(4, np.int32)
    ours = first.empty(4, np.int32)
    add_one(second, theirs, pinned)
    Queue(first.backend).run(
        Copy(Place(first.backend, ours.address), Place(second.backend, theirs.address), (16, 1, 1))
    )
    add_one(first, pinned, ours)
    assert words_at(pinned, 4).tolist() == [7] * 4


def test_physical_memory_is_mapped_twice(device):
    backend = device.backend
    start = virtual_memory.reserve_addresses(3 * GRANULARITY)
    alias = start + 2 * GRANULARITY
    physical = PhysicalMemory(GRANULARITY)
    file = physical.export()
    virtual_memory.map_memory(start, GRANULARITY, physical)
    virtual_memory.map_memory(alias, GRANULARITY, PhysicalMemory.imported(file))
    os.close(file)
    del physical
    for address in (start, alias):
        backend.set_access(address, GRANULARITY, Access.READ_WRITE)
    last = GRANULARITY - 16
    add_one(device, start + last, start + last)
    add_one(device, alias + last, alias + last)
    assert start % GRANULARITY == 0 and words_at(start + last, 4).tolist() == [2] * 4
    backend.set_access(start, 3 * GRANULARITY, Access.NONE)
    virtual_memory.unmap_memory(start, GRANULARITY)
    if device.target.cpu:
        with pytest.raises(pumice.LaunchError, match=STRAY):
            add_one(device, start, start)
    virtual_memory.release_addresses(start, 3 * GRANULARITY)


IMPORTER = f"""
import sys, pumice
device = pumice.Device(sys.argv[1])
kernel = device.load({ADD_ONE!r}, language="cuda").kernel("k")
for handle in sys.argv[2:]:
    address, size = device.backend.import_memory(bytes.fromhex(handle))
    kernel(1, 64, (address, address, 4))
    device.synchronize()
    device.backend.close_import(address)
"""


@pytest.mark.parametrize(("name", "importer"), [("cpu", "cpu"), ("checking-cpu", "vulkan"), ("vulkan", "cpu")])
def test_another_process_writes_to_exported_allocations(name, importer):
    device = open_device(name)
    arrays = [device.array(np.full(size, 10 * index, np.int32)) for index, size in enumerate([4, 4, 4, 1 << 18])]
    handles = [device.backend.export_memory(arrays[index].address) for index in (0, 2, 3)]
    assert {len(handle) for handle in handles} == {64}
    subprocess.run([sys.executable, "-c", IMPORTER, importer, *map(bytes.hex, handles)], check=True, timeout=60)
    assert [array.numpy()[3] for array in arrays] == [1, 10, 21, 31] and arrays[3].numpy()[-1] == 30
    del arrays[2:]
    assert not device.zeros(1 << 18, np.int32).numpy().any() and arrays[1].numpy()[0] == 10


def test_what_cannot_be_shared_is_refused(cpu, vulkan):
    with pytest.raises(pumice.Error, match="not a handle"):
        cpu.backend.import_memory(bytes(64))
    with pytest.raises(pumice.UnsupportedError, match="peer access"):
        vulkan.backend.set_peer_access(cpu.backend, True)
