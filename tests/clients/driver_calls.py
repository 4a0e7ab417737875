"""Calls CUDA's driver through ctypes, in the first GPU's primary context."""

import ctypes
from ctypes import byref, c_uint64

CUDA = ctypes.CDLL("libcuda.so.1")
NOT_READY = 600
LEGACY, PER_THREAD = 1, 2


def status_of(name, *arguments):
    return getattr(CUDA, name)(*(c_uint64(value) if isinstance(value, int) else value for value in arguments))


def call(name, *arguments):
    status = status_of(name, *arguments)
    assert status == 0, (name, status)


def create(name, *arguments):
    handle = c_uint64()
    call(name, byref(handle), *arguments)
    return handle.value


def launch(function, stream, *addresses, threads=1):
    arguments = [c_uint64(address) for address in addresses]
    pointers = (c_uint64 * len(arguments))(*map(ctypes.addressof, arguments))
    call("cuLaunchKernel", function, 1, 1, 1, threads, 1, 1, 0, stream, pointers, 0)


call("cuInit", 0)
call("cuCtxSetCurrent", create("cuDevicePrimaryCtxRetain", 0))
