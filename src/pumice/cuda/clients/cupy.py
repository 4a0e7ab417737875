"""CuPy has NVIDIA's runtime and Thrust linked into it. This puts Pumice behind the modules that wrap them."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from pumice.cache import cached
from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS
from pumice.cuda.api import devices, streams
from pumice.cuda.exports import EXPORTS
from pumice.cuda.loader.table import keep_for_ever
from pumice.cuda.status import CudaError, Status, unsupported
from pumice.cuda.work import stream_of
from pumice.runtime.cpu.jit import Jit

# They call no function of the runtime.
_KEPT = {"check_status", "make_Extent", "make_PitchedPtr", "make_Pos", "_getCUDAMajorVersion"}
# Each C type of a parameter or a result: LLVM's type, its letter for PyObject_CallFunction, and the way back.
_INTEGER, _WORD = ("i32", "i", "PyLong_AsLong"), ("i64", "K", "PyLong_AsLongLong")
_TYPES = {
    "int": _INTEGER,
    "unsigned": _INTEGER,
    "MemoryKind": _INTEGER,
    "intptr_t": _WORD,
    "size_t": _WORD,
    "uintmax_t": _WORD,
}
_OBJECT = ("ptr", "O", "")


def _invoke(name: str, *arguments: Any) -> Any:
    if name not in EXPORTS:
        raise unsupported(name)
    return EXPORTS[name].invoke(*arguments)


def _special_cases(runtime: Any) -> dict[str, Callable[..., Any]]:
    """The functions that are not just the runtime's with their results returned."""

    def properties(device: int) -> dict[str, Any]:
        fields = abi.cudaDeviceProp()
        _invoke("cudaGetDeviceProperties", ctypes.addressof(fields), device)
        values = {name: getattr(fields, name) for name, *_ in fields._fields_}
        return {n: tuple(v) if isinstance(v, ctypes.Array) else v for n, v in values.items()} | {
            "uuid": bytes(fields.uuid)
        }

    def pointer_attributes(address: int) -> Any:
        found = abi.cudaPointerAttributes()
        _invoke("cudaPointerGetAttributes", ctypes.addressof(found), address)
        return runtime.PointerAttributes(found.device, found.devicePointer, found.hostPointer, found.type)

    def on_host(stream: int, function: Callable[..., object], *arguments: Any) -> None:
        stream_of(stream).submit(streams.host_node(lambda: function(*arguments)))

    def allocate_volume(description: int, width: int, height: int, depth: int, flags: int = 0) -> Any:
        return _invoke("cudaMalloc3DArray", description, abi.cudaExtent(width, height, depth), flags)

    return {
        "getDeviceProperties": properties,
        "pointerGetAttributes": pointer_attributes,
        "pointerGetMemoryType": lambda address: pointer_attributes(address).type,
        "deviceGetPCIBusId": lambda device: devices.BUS_ID,
        "deviceGetByPCIBusId": lambda text: devices.by_bus_id(text.encode()),
        "_ensure_context": lambda: _invoke("cudaSetDevice", 0),
        "eventQuery": lambda event: _invoke("cudaEventQuery", event) or Status.SUCCESS,
        "streamQuery": lambda stream: _invoke("cudaStreamQuery", stream) or Status.SUCCESS,
        "streamAddCallback": lambda stream, function, data, flags=0: on_host(stream, function, stream, 0, data),
        "launchHostFunc": on_host,
        "_launchHostFuncUnmanaged": lambda stream, call: on_host(stream, *call),
        "mallocArray": lambda description, width, height, flags=0: allocate_volume(
            description, width, height, 0, flags
        ),
        "malloc3DArray": allocate_volume,
    }


def replace_runtime(runtime: Any) -> None:
    """CuPy's other modules call these functions through C pointers, which they take from `__pyx_capi__`."""
    api = ctypes.PyDLL(None)
    api.PyCapsule_GetName.restype, api.PyCapsule_GetName.argtypes = ctypes.c_char_p, [ctypes.py_object]
    api.PyCapsule_SetPointer.argtypes = [ctypes.py_object, ctypes.c_void_p]
    special, capsules = _special_cases(runtime), runtime.__pyx_capi__

    def replacement(name: str) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            try:
                if name in special:
                    return special[name](*arguments)
                return _invoke(f"cuda{name[0].upper()}{name[1:]}", *arguments)
            except CudaError as error:
                raise runtime.CUDARuntimeError(error.status) from None

        return call

    signatures = {name: api.PyCapsule_GetName(capsule).decode() for name, capsule in capsules.items()}
    bridges = {n: text for n, s in signatures.items() if n not in _KEPT and (text := _bridge(n, s))}
    jit = Jit()
    code = cached((bridges, jit.identity), lambda: (None, jit.compile(_DECLARATIONS + "".join(bridges.values()))))[1]
    keep_for_ever(library := jit.link(code, [f"{kind}_{name}" for name in bridges for kind in ("bridge", "target")]))
    for name in bridges:
        keep_for_ever(function := replacement(name))
        ctypes.c_void_p.from_address(library[f"target_{name}"]).value = id(function)
        api.PyCapsule_SetPointer(capsules[name], library[f"bridge_{name}"])
        setattr(runtime, name, function)
    runtime._getLocalRuntimeVersion = devices.version


_DECLARATIONS = """
declare ptr @PyObject_CallFunction(ptr, ptr, ...)
declare i32 @PyLong_AsLong(ptr)
declare i64 @PyLong_AsLongLong(ptr)
declare double @PyFloat_AsDouble(ptr)
declare void @Py_DecRef(ptr)
"""


def _c_type(text: str) -> tuple[str, str, str] | None:
    return (
        _OBJECT
        if "*" in text
        else next((_TYPES[word] for word in re.findall(r"[a-zA-Z]+(?:_t)?", text) if word in _TYPES), None)
    )


def _bridge(name: str, signature: str) -> str | None:
    """A C function that calls a Python one. Unlike a ctypes callback, it lets an exception through."""
    result, parenthesis, rest = signature.partition("(")
    returned = ("float", "", "PyFloat_AsDouble") if result.strip() == "float" else _c_type(result)
    # The parameters for Cython's dispatch, and for optional arguments, come last and are left out.
    types = [
        _c_type(part)
        for part in rest.rstrip(")").split(",")
        if part != "void" and "skip_dispatch" not in part and "optional" not in part
    ]
    known = [type for type in types if type]
    if not parenthesis or returned is None or len(known) < len(types):
        return None
    parameters = [f"{type[0]} %a{index}" for index, type in enumerate(known)]
    format, (kind, _, convert) = f"({''.join(type[1] for type in known)})", returned
    arguments = ", ".join(["ptr %target", f"ptr @format_{name}", *parameters])
    ending = "ret ptr %object"
    if convert:
        wide = "double" if kind == "float" else kind
        ending = f"""%failed = icmp eq ptr %object, null
            br i1 %failed, label %raise, label %convert
            raise: ret {kind} {"-1.0" if kind == "float" else -1}
            convert: %wide = call {wide} @{convert}(ptr %object)
            %value = {"fptrunc" if kind == "float" else "bitcast"} {wide} %wide to {kind}
            call void @Py_DecRef(ptr %object)
            ret {kind} %value"""
    return f"""
        @target_{name} = global ptr null
        @format_{name} = private constant [{len(format) + 1} x i8] c"{format}\\00"
        define {kind} @bridge_{name}({", ".join(parameters)}) {{
            %target = load ptr, ptr @target_{name}
            %object = call ptr (ptr, ptr, ...) @PyObject_CallFunction({arguments})
            {ending}
        }}"""


def replace_thrust(thrust: Any) -> None:
    """Its sorts are machine code for NVIDIA's GPUs. These sort the same memory with NumPy, along the last axis."""

    def read(address: int, shape: Any, dtype: Any) -> Any:
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        with ALLOCATIONS.opened(address, size, True, read=True, write=False) as data:
            return data.view(dtype).reshape(shape).copy()

    def write(address: int, values: Any) -> None:
        with ALLOCATIONS.opened(address, values.nbytes, True, read=False, write=True) as data:
            data.view(values.dtype)[:] = values.ravel()

    def order(values: Any, descending: bool) -> Any:
        """Stable, with NaNs last either way."""
        if not descending:
            return np.argsort(values, kind="stable")
        backwards = values.shape[-1] - 1 - np.argsort(values[..., ::-1], kind="stable")[..., ::-1]
        is_nan = np.take_along_axis(values != values, backwards, -1)
        return np.take_along_axis(backwards, np.argsort(is_nan, kind="stable"), -1)

    def sort(dtype: Any, data: int, keys: int, shape: Any, descending: bool = False) -> None:
        values = read(data, shape, dtype)
        write(data, np.take_along_axis(values, order(values, descending), -1))

    def argsort(dtype: Any, indices: int, data: int, keys: int, shape: Any, descending: bool = False) -> None:
        write(indices, order(read(data, shape, dtype), descending))

    def lexsort(dtype: Any, indices: int, keys: int, count: int, length: int) -> None:
        write(indices, np.lexsort(read(keys, (count, length), dtype)))

    thrust.sort, thrust.argsort, thrust.lexsort = sort, argsort, lexsort
