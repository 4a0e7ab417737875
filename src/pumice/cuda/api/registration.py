"""The calls that nvcc's host code makes, to name a program's kernels and variables by their host addresses.

Their parameters are declared in crt/host_runtime.h. Those that are skipped repeat what the PTX says.
"""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from pumice.cuda.api import modules
from pumice.cuda.api.code_images import read_image
from pumice.cuda.api.modules import Code, Entry, Function
from pumice.cuda.c_data import value_at
from pumice.cuda.exports import export
from pumice.cuda.foreign_runtimes import file_at, path_at
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require
from pumice.errors import Error
from pumice.runtime import recording
from pumice.source import is_library_file


class _Variable(NamedTuple):
    code: int
    name: bytes


_KERNELS: dict[int, tuple[int, bytes]] = {}  # the code and the name, by the address of the host's stub
_FUNCTIONS: dict[int, int] = {}  # the handles of the kernels that have been used, by the same addresses
_VARIABLES: dict[int, _Variable] = {}  # by the address of the host's shadow
_MANAGED: dict[int, dict[bytes, int]] = {}  # for each code, the host's pointer to each of its managed variables


@export("__cudaRegisterFatBinary", "p", always=True, raw=True)
def register_code(wrapper: int) -> int:
    code = Code(lambda: read_image(file_at(wrapper), wrapper))
    # Code is loaded at its first launch, but coverage also counts the files that never get one.
    if recording.counts_lines() and not is_library_file(path_at(wrapper)):
        with suppress(CudaError, Error):  # a launch would report it
            recording.note_library(code.library)
    return code.handle


@export("__cudaRegisterFatBinaryEnd __cudaUnregisterFatBinary", "_", always=True)
def keep_code() -> None:
    """Code needs no finishing, and stays until the process ends."""


@export("__cudaRegisterFunction", "p p _ s", always=True)
def register_function(code: int, stub: int, name: bytes) -> None:
    """A large library registers tens of thousands of kernels as it loads, so each gets its handle on first use."""
    _KERNELS[stub] = code, name
    _FUNCTIONS.pop(stub, None)  # a library that has been unloaded may have had this address


def _resolved(stub_or_handle: int) -> int:
    handle = _FUNCTIONS.get(stub_or_handle)
    if handle:
        return handle
    if stub_or_handle not in _KERNELS:
        return stub_or_handle
    code, name = _KERNELS[stub_or_handle]
    return _FUNCTIONS.setdefault(stub_or_handle, SESSION.get(code, Code).function(name.decode()))


@export("__cudaRegisterVar", "p p _ s", always=True)
def register_variable(code: int, shadow: int, name: bytes) -> None:
    _VARIABLES[shadow] = _Variable(code, name)


@export("__cudaRegisterManagedVar", "p p _ s", always=True)
def register_managed(code: int, pointer: int, name: bytes) -> None:
    _MANAGED.setdefault(code, {})[name] = pointer


@export("__cudaInitModule", "p", always=True, raw=True)
def initialize_module(code: int) -> bool:
    """Host code calls this before it first uses a managed variable, through the pointer that it registered."""
    for name, pointer in _MANAGED.pop(code, {}).items():
        address, _ = modules.get_variable(code, name)
        value_at(pointer).value = address
        _VARIABLES[address] = _Variable(code, name)
    return True


@export("__cudaGetKernel cudaGetKernel cudaGetFuncBySymbol", ">p p", always=True)
def handle_of(stub: int) -> int:
    handle = _resolved(stub)
    SESSION.get(handle, Entry, Status.INVALID_DEVICE_FUNCTION)
    return handle


def stub_of(handle: int) -> int:
    """Returns the address of a kernel's stub on the host, or the handle itself if the kernel has no stub."""
    stubs = (stub for stub, registered in list(_FUNCTIONS.items()) if registered == handle)
    return next(stubs, handle)


def function_of(stub_or_handle: int) -> Function:
    handle = _resolved(stub_or_handle)
    return SESSION.get(handle, Entry, Status.INVALID_DEVICE_FUNCTION).function()


def symbol(shadow: int) -> tuple[int, int]:
    """The address and the size of the variable that a host address stands for."""
    require(shadow in _VARIABLES, Status.INVALID_SYMBOL)
    return modules.get_variable(*_VARIABLES[shadow])


@export("cudaGetSymbolAddress", ">p p")
def symbol_address(shadow: int) -> int:
    address, _ = symbol(shadow)
    return address


@export("cudaGetSymbolSize", ">z p")
def symbol_size(shadow: int) -> int:
    _, size = symbol(shadow)
    return size
