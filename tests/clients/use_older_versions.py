"""The driver's functions by their plain names, with the layouts and the sizes of their first versions."""

import ctypes
from ctypes import byref, c_uint, c_void_p

NOT_SUPPORTED, FLOAT, HOST, DEVICE, ARRAY = 801, 0x20, 1, 2, 3
PTX = b""".version 7.0\n.target sm_75\n.address_size 64
.entry k(.param .u64 out) { .reg .u64 a; .reg .u32 n; ld.param.u64 a, [out]; mov.u32 n, %ntid.x; st.u32 [a], n; ret; }"""
cuda = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    assert getattr(cuda, name)(*arguments) == 0, name


def made(name, *arguments):
    call(name, byref(handle := c_void_p()), *arguments)
    return handle


class Launch(ctypes.Structure):
    _fields_ = [("function", c_void_p), ("sizes", c_uint * 7), ("arguments", c_void_p), ("extra", c_void_p), ("beyond", c_void_p * 2)]  # fmt: skip


class Side(ctypes.Structure):
    _fields_ = [("x", c_uint), ("y", c_uint), ("kind", c_uint), ("host", c_void_p), ("device", c_uint), ("array", c_void_p), ("pitch", c_uint)]  # fmt: skip


class Copy(ctypes.Structure):
    _fields_ = [(f"{side}_{name}", kind) for side in ("from", "to") for name, kind in Side._fields_] + [("width", c_uint), ("height", c_uint)]  # fmt: skip


call("cuInit", 0)
context = made("cuCtxCreate", 0, 0)
assert made("cuCtxPopCurrent").value == context.value
call("cuCtxPushCurrent", context)

# A size of 32 bits is written as one, also when the function comes from cuGetProcAddress.
whole, function, words = ctypes.c_size_t(), c_void_p(), (c_uint * 2)(0, 7)
call("cuDeviceTotalMem_v2", byref(whole), 0)
call("cuGetProcAddress_v2", b"cuDeviceTotalMem", byref(function), 3000, ctypes.c_uint64(0), None)
assert ctypes.CFUNCTYPE(ctypes.c_int, c_void_p, ctypes.c_int)(function.value)(words, 0) == 0
assert list(words) == [min(whole.value, 2**32 - 1), 7]
assert cuda.cuMemAlloc(words, 4) == NOT_SUPPORTED

array, descriptor = made("cuArrayCreate", (c_uint * 4)(3, 2, FLOAT, 1)), (c_uint * 5)(0, 0, 0, 0, 7)
call("cuArrayGetDescriptor", descriptor, array)
assert list(descriptor) == [3, 2, FLOAT, 1, 7]
rows, row = (c_uint * 6)(*range(6)), (c_uint * 3)()
call("cuMemcpy2D", byref(Copy(from_kind=HOST, from_host=ctypes.addressof(rows), from_pitch=12, to_kind=ARRAY, to_array=array, width=12, height=2)))  # fmt: skip
back = Copy(from_y=1, from_kind=ARRAY, from_array=array, to_kind=HOST, to_host=ctypes.addressof(row), to_pitch=12, width=12, height=1)  # fmt: skip
call("cuMemcpy2D", byref(back))
assert list(row) == [3, 4, 5]
back.to_kind = DEVICE
assert cuda.cuMemcpy2D(byref(back)) == NOT_SUPPORTED

# What lies beyond the first version of a node's parameters is not read.
out = made("cuMemAllocHost", 4)
kernel = made("cuModuleGetFunction", made("cuModuleLoadData", PTX), b"k")
arguments = (c_void_p * 1)(ctypes.addressof(out))
launch = Launch(kernel, (1, 1, 1, 5, 1, 1, 0), ctypes.addressof(arguments), None, (1, 1))
graph = made("cuGraphCreate", 0)
node = made("cuGraphAddKernelNode", graph, None, ctypes.c_size_t(0), byref(launch))
executable = made("cuGraphInstantiate", graph, None, None, ctypes.c_size_t(0))
launch.sizes[3] = 9
call("cuGraphKernelNodeSetParams", node, byref(launch))
call("cuGraphExecUpdate", executable, graph, byref(c_void_p()), byref(result := c_uint(7)))
call("cuGraphLaunch", executable, None)
call("cuCtxSynchronize")
assert (result.value, c_uint.from_address(out.value).value) == (0, 9)

stream, capturing = made("cuStreamCreate", 0), c_uint()
call("cuStreamBeginCapture", stream)
call("cuStreamGetCaptureInfo", stream, byref(capturing), None)
assert capturing.value == 1
call("cuStreamEndCapture", stream, byref(graph))
call("cuStreamDestroy", stream)
call("cuCtxDestroy", context)
