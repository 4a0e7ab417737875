"""The older versions of the driver's functions, each served by converting its arguments for the next version.

<cuda.h> maps `cuCtxCreate` to `cuCtxCreate_v4`, but a client that uses ctypes, or that gives cuGetProcAddress an early
version of CUDA, gets the older symbols. Their parameters are in the header's part for __CUDA_API_VERSION_INTERNAL.
"""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from pumice.cuda import abi
from pumice.cuda.c_data import value_at
from pumice.cuda.exports import EXPORTS, Export
from pumice.cuda.status import CudaError, require, unsupported

Call = Callable[..., int]  # takes the arguments as C passes them, and returns the status

_MAX_UNSIGNED = (1 << 32) - 1
# In a structure of CUDA 3.1 these fields are pointers. Its other fields all have 32 bits.
_POINTER_FIELDS = re.compile(r"(src|dst)(Host|Array)|reserved\d")

# These have the parameters of their second versions.
_UNCHANGED = """
cuCtxCreate cuCtxDestroy cuCtxPopCurrent cuCtxPushCurrent cuEventDestroy cuGraphInstantiate cuIpcOpenMemHandle
cuLinkAddData cuLinkAddFile cuLinkCreate cuMemHostRegister cuStreamBatchMemOp cuStreamDestroy cuStreamWaitValue32
cuStreamWaitValue64 cuStreamWriteValue32 cuStreamWriteValue64
""".split()
# Before CUDA 3.2 a device address had 32 bits, and none of Pumice's fits.
WITH_SHORT_ADDRESSES = """
cuMemAlloc cuMemAllocPitch cuMemFree cuMemGetAddressRange cuMemHostGetDevicePointer cuMemcpyAtoD cuMemcpyDtoA
cuMemcpyDtoD cuMemcpyDtoDAsync cuMemcpyDtoH cuMemcpyDtoHAsync cuMemcpyHtoD cuMemcpyHtoDAsync cuMemsetD8 cuMemsetD16
cuMemsetD32 cuMemsetD2D8 cuMemsetD2D16 cuMemsetD2D32 cuModuleGetGlobal
""".split()


def _short_addresses(name: str) -> CudaError:
    return unsupported(f"{name}_v2 is served, but {name}, whose device addresses have 32 bits,")


def _refuse(name: str, newer: Call) -> NoReturn:
    raise _short_addresses(name)


def _pass_on(newer: Call, *arguments: int) -> int:
    """The signature has already cut each size to its 32 bits."""
    return newer(*arguments)


def _with_nulls(position: int, count: int, newer: Call, *arguments: int) -> int:
    """The newer version has more parameters, for which zero means what the older one did."""
    return newer(*arguments[:position], *[0] * count, *arguments[position:])


def _short_sizes(count: int, newer: Call, *arguments: int) -> int:
    """The first `count` arguments point to sizes of 32 bits, which hold as much of the truth as they can."""
    places = arguments[:count]
    sizes = [ctypes.c_size_t() for _ in places]
    pointers = [ctypes.addressof(size) if place else 0 for size, place in zip(sizes, places, strict=True)]
    status = newer(*pointers, *arguments[count:])
    for size, place in zip(sizes, places, strict=True):
        if place and not status:
            value_at(place, ctypes.c_uint32).value = min(size.value, _MAX_UNSIGNED)
    return status


def _layout(fields: list[tuple[str, Any]]) -> Any:
    return type("OlderLayout", (ctypes.Structure,), {"_fields_": fields})


def _narrowed(struct: Any) -> Any:
    """Return the layout that a structure had in CUDA 3.1."""
    names = [name for name, _ in struct._fields_]
    return _layout([(name, ctypes.c_uint64 if _POINTER_FIELDS.fullmatch(name) else ctypes.c_uint32) for name in names])


def _copy_fields(layout: Any, source: Any, destination: Any) -> None:
    for name, _ in layout._fields_:
        setattr(destination, name, getattr(source, name))


def _reading(position: int, older: Any, current: Any, newer: Call, *arguments: int) -> int:
    converted = current()
    _copy_fields(older, value_at(arguments[position], older), converted)
    return newer(*arguments[:position], ctypes.addressof(converted), *arguments[position + 1 :])


def _writing(position: int, older: Any, current: Any, newer: Call, *arguments: int) -> int:
    destination = value_at(arguments[position], older)
    result = current()
    status = newer(*arguments[:position], ctypes.addressof(result), *arguments[position + 1 :])
    if not status:
        _copy_fields(older, result, destination)
    return status


def _copy(name: str, current: Any, newer: Call, *arguments: int) -> int:
    """A copy between the host and arrays needs no device address."""
    older = _narrowed(current)
    plan = value_at(arguments[0], older)
    kinds = {plan.srcMemoryType, plan.dstMemoryType}
    if abi.CU_MEMORYTYPE_DEVICE in kinds:
        raise _short_addresses(name)
    require(kinds <= {abi.CU_MEMORYTYPE_HOST, abi.CU_MEMORYTYPE_ARRAY})
    return _reading(0, older, current, newer, *arguments)


def _update_executable(newer: Call, executable: int, graph: int, node_address: int, result_address: int) -> int:
    require(result_address)
    outcome = abi.cudaGraphExecUpdateResultInfo()  # the driver's structure has the same layout
    status = newer(executable, graph, ctypes.addressof(outcome))
    value_at(result_address, ctypes.c_int32).value = outcome.result
    if node_address:
        value_at(node_address).value = outcome.errorNode
    return status


def _conversions() -> dict[str, tuple[str, Callable[..., int]]]:
    """Return the signature of each function's first version, and what converts a call of it."""
    kernel: Any = abi.CUDA_KERNEL_NODE_PARAMS
    kernels = _layout([field for field in kernel._fields_ if field[0] not in ("kern", "ctx")]), kernel
    arrays = _narrowed(abi.CUDA_ARRAY_DESCRIPTOR), abi.CUDA_ARRAY_DESCRIPTOR
    volumes = _narrowed(abi.CUDA_ARRAY3D_DESCRIPTOR), abi.CUDA_ARRAY3D_DESCRIPTOR
    copies = {
        "cuMemcpy2D": ("p", abi.CUDA_MEMCPY2D),
        "cuMemcpy2DUnaligned": ("p", abi.CUDA_MEMCPY2D),
        "cuMemcpy2DAsync": ("p p", abi.CUDA_MEMCPY2D),
        "cuMemcpy3D": ("p", abi.CUDA_MEMCPY3D),
        "cuMemcpy3DAsync": ("p p", abi.CUDA_MEMCPY3D),
    }
    return {
        **{name: ("", partial(_refuse, name)) for name in WITH_SHORT_ADDRESSES},
        **{name: (signature, partial(_copy, name, struct)) for name, (signature, struct) in copies.items()},
        "cuArrayCreate": ("p p", partial(_reading, 1, *arrays)),
        "cuArrayGetDescriptor": ("p p", partial(_writing, 0, *arrays)),
        "cuArray3DCreate": ("p p", partial(_reading, 1, *volumes)),
        "cuArray3DGetDescriptor": ("p p", partial(_writing, 0, *volumes)),
        "cuDeviceTotalMem": ("p i", partial(_short_sizes, 1)),
        "cuMemGetInfo": ("p p", partial(_short_sizes, 2)),
        "cuMemAllocHost": ("p u", _pass_on),
        "cuMemcpyAtoA": ("p u p u u", _pass_on),
        "cuMemcpyAtoH": ("p p u u", _pass_on),
        "cuMemcpyAtoHAsync": ("p p u u p", _pass_on),
        "cuMemcpyHtoA": ("p u p u", _pass_on),
        "cuMemcpyHtoAAsync": ("p u p u p", _pass_on),
        "cuGraphAddKernelNode": ("p p p z p", partial(_reading, 4, *kernels)),
        "cuGraphKernelNodeGetParams": ("p p", partial(_writing, 1, *kernels)),
        "cuGraphKernelNodeSetParams": ("p p", partial(_reading, 1, *kernels)),
        "cuGraphExecKernelNodeSetParams": ("p p p", partial(_reading, 2, *kernels)),
        "cuGraphExecUpdate": ("p p p p", _update_executable),
        "cuStreamBeginCapture": ("p", partial(_with_nulls, 1, 1)),
        "cuStreamGetCaptureInfo": ("p p p", partial(_with_nulls, 3, 3)),
    }


def register() -> None:
    """Declare each first version whose second is served, unless it has a handler of its own."""
    for name in _UNCHANGED:
        if newer := EXPORTS.get(f"{name}_v2"):
            EXPORTS.setdefault(name, newer)
    for name, (signature, convert) in _conversions().items():
        if newer := EXPORTS.get(f"{name}_v2"):
            handler = partial(convert, partial(_call, newer))
            EXPORTS.setdefault(name, Export(name, signature.split(), (), handler, always=True, raw=True))


def _call(function: Export, *arguments: int) -> int:
    """`call` is built on first use, which most programs never reach."""
    return function.call(*arguments)
