"""The calls that nvcc's host code makes, to name a program's kernels and variables by their host addresses."""

from __future__ import annotations

import ctypes
from pathlib import Path
from typing import Any

from pumice.cuda import abi
from pumice.cuda.api import modules
from pumice.cuda.api.modules import Code, Function
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require

_FUNCTIONS: dict[int, int] = {}
_VARIABLES: dict[int, tuple[int, bytes]] = {}
_MANAGED: dict[int, list[tuple[int, bytes]]] = {}


@export("__cudaRegisterFatBinary", "p", always=True, raw=True)
def register_code(wrapper: int) -> int:
    return Code(lambda: modules.read_image(Path("/proc/self/exe").resolve().name, wrapper)).handle


@export("__cudaRegisterFatBinaryEnd __cudaUnregisterFatBinary", always=True)
def nothing_to_do() -> None:
    pass


@export("__cudaRegisterFunction", "p p _ s", always=True)
def register_function(code: int, stub: int, name: bytes) -> None:
    _FUNCTIONS[stub] = modules.function_in(SESSION.get(code, Code), name.decode())


@export("__cudaRegisterVar", "p p _ s", always=True)
def register_variable(code: int, shadow: int, name: bytes) -> None:
    _VARIABLES[shadow] = code, name


@export("__cudaRegisterManagedVar", "p p _ s", always=True)
def register_managed(code: int, pointer: int, name: bytes) -> None:
    _MANAGED.setdefault(code, []).append((pointer, name))


@export("__cudaInitModule", "p", always=True, raw=True)
def initialize_module(code: int) -> bool:
    """Host code calls this before it first uses a managed variable, through the pointer that it registered."""
    for pointer, name in _MANAGED.pop(code, ()):
        address = ctypes.c_uint64.from_address(pointer).value = modules.get_variable(code, name)[0]
        _VARIABLES[address] = code, name
    return True


@export("__cudaPushCallConfiguration", "D D z p", always=True)
def push_configuration(grid: Any, block: Any, shared_bytes: int, stream: int) -> None:
    SESSION.thread.configurations.append((bytes(grid), bytes(block), shared_bytes, stream))


@export("__cudaPopCallConfiguration", "p p >z >p", always=True)
def pop_configuration(*sizes: int) -> tuple[int, int]:
    *saved, shared_bytes, stream = SESSION.thread.configurations.pop()
    for address, data in zip(sizes, saved, strict=True):
        ctypes.memmove(address, data, ctypes.sizeof(abi.dim3))
    return shared_bytes, stream


@export("__cudaGetKernel cudaGetKernel cudaGetFuncBySymbol", ">p p", always=True)
def handle_of(stub: int) -> int:
    handle = _FUNCTIONS.get(stub, stub)
    SESSION.get(handle, Function, Status.INVALID_DEVICE_FUNCTION)
    return handle


def function_of(stub_or_handle: int) -> Function:
    return SESSION.get(_FUNCTIONS.get(stub_or_handle, stub_or_handle), Function)


def symbol(shadow: int) -> tuple[int, int]:
    require(shadow in _VARIABLES, Status.INVALID_SYMBOL)
    return modules.get_variable(*_VARIABLES[shadow])


@export("cudaGetSymbolAddress", ">p p")
def symbol_address(shadow: int) -> int:
    return symbol(shadow)[0]


@export("cudaGetSymbolSize", ">z p")
def symbol_size(shadow: int) -> int:
    return symbol(shadow)[1]
