"""Modules, libraries and the linker. A library is a module, and a kernel is a function."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path

from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.exports import export, lasting, put_string, words
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require, say
from pumice.errors import Error, UnsupportedError
from pumice.frontends import fatbin
from pumice.frontends.ptx.module import PtxLibrary
from pumice.frontends.ptx.parser import parse_unit
from pumice.runtime.kernel import Kernel
from pumice.runtime.module import Module
from pumice.source import Source

_WRAPPER = 0x466243B1
_DEVICE_RUNTIME = Path(__file__).parent.parent / "device_runtime.ptx"
_INFO_LOG, _ERROR_LOG = 3, 5  # options that name a buffer; the next number names its size


def read_image(name: str, address: int, size: int | None = None) -> list[Source]:
    """The PTX in whatever a program passes as code."""
    require(address)
    head = ctypes.string_at(address, 4)
    if int.from_bytes(head, "little") == _WRAPPER:
        version, (image, parts) = words(address + 4, 1, ctypes.c_uint32)[0], words(address + 8, 2)
        images = [image]
        if version == 2 and parts:  # separate compilation: the PTX is in the parts that were linked
            images = list(takewhile(bool, (words(parts + 8 * index, 1)[0] for index in count())))
        found = [fatbin.ptx_in(name, _fat_binary(image), optional=len(images) > 1) for image in images]
        return [source for sources in found for source in sources]
    if head == fatbin.MAGIC:
        return fatbin.ptx_in(name, _fat_binary(address))
    if head in (b"\x7fELF", b"!<ar"):
        raise UnsupportedError(fatbin.NO_PTX.format(name=name))
    text = ctypes.string_at(address) if size is None else ctypes.string_at(address, size).partition(b"\0")[0]
    return [Source(name, text.decode(errors="surrogateescape"))]


def _fat_binary(address: int) -> bytes:
    _, header, size = fatbin.HEADER.unpack(ctypes.string_at(address, fatbin.HEADER.size))
    return ctypes.string_at(address, header + size)


def sources_of(read: Callable[[], list[Source]]) -> list[Source]:
    try:
        return read()
    except UnsupportedError as error:
        say(str(error))
        raise CudaError(Status.NO_BINARY_FOR_GPU) from None


class Code:
    """Read when it is first needed."""

    def __init__(self, read: Callable[[], list[Source]]) -> None:
        self.read = read
        self.functions: dict[str, int] = {}
        self.handle = SESSION.add(self)

    @cached_property
    def module(self) -> Module:
        module = Module(SESSION.device, PtxLibrary([parse_unit(source) for source in sources_of(self.read)]))
        if module.library.data.size:
            ALLOCATIONS.add(Allocation(module.data.address, module.data.nbytes, Kind.MODULE, module.data))
        return module

    @property
    def has_data(self) -> bool:
        return "module" in vars(self) and bool(self.module.library.data.size)


@dataclass(eq=False)
class Function:
    code: Code
    name: str
    attributes: dict[int, int] = field(default_factory=dict)  # those that have been set

    @cached_property
    def kernel(self) -> Kernel:
        return self.code.module.kernel(self.name)


def reload_variables() -> None:
    for code in list(SESSION.objects.values()):
        if isinstance(code, Code) and code.has_data:
            code.module.initialize(code.module.data)


def _file(path: bytes) -> ctypes.Array[ctypes.c_char]:
    try:
        return ctypes.create_string_buffer(Path(path.decode(errors="surrogateescape")).read_bytes() + bytes(4))
    except OSError:
        raise CudaError(Status.FILE_NOT_FOUND) from None


class _Logs:
    """The buffers that a call's options name. As a context, it writes an error's message to one."""

    def __init__(self, count: int, options: int, values: int) -> None:
        given = dict(zip(words(options, count, ctypes.c_int32), words(values, count), strict=True))
        self.buffers = {
            log: (given[log], given.get(log + 1, 0) & 0xFFFFFFFF) for log in (_INFO_LOG, _ERROR_LOG) if given.get(log)
        }
        for buffer in self.buffers.values():
            put_string(*buffer, "")

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Error) and _ERROR_LOG in self.buffers:
            put_string(*self.buffers[_ERROR_LOG], str(error))


@export("cuModuleLoadData cuModuleLoadFatBinary", ">p p")
@export("cuModuleLoadDataEx", ">p p u p p")
def load(image: int, count: int = 0, options: int = 0, values: int = 0, name: str = "<module>") -> int:
    with _Logs(count, options, values):
        sources = sources_of(lambda: read_image(name, image))
        code = Code(lambda: sources)
        assert code.module
    return code.handle


@export("cuLibraryLoadData cudaLibraryLoadData", ">p p p p u")
def load_library(image: int, options: int, values: int, count: int) -> int:
    return load(image, count, options, values)


@export("cuModuleLoad cuLibraryLoadFromFile cudaLibraryLoadFromFile", ">p s")
def load_file(path: bytes) -> int:
    image = _file(path)
    return load(ctypes.addressof(image), name=path.decode(errors="replace"))


@export("cuModuleUnload cuLibraryUnload cudaLibraryUnload", "p", always=True)
def unload(handle: int) -> None:
    code = SESSION.remove(handle, Code)
    for function in code.functions.values():
        SESSION.remove(function, Function)
    if code.has_data:
        ALLOCATIONS.remove(code.module.data.address, Kind.MODULE)


def function_in(code: Code, name: str) -> int:
    if name not in code.functions:
        code.functions[name] = SESSION.add(Function(code, name))
    return code.functions[name]


@export("cuModuleGetFunction cuLibraryGetKernel cudaLibraryGetKernel", ">p p s")
def get_function(handle: int, name: bytes) -> int:
    code = SESSION.get(handle, Code)
    require(name.decode() in code.module.kernel_names, Status.NOT_FOUND)
    return function_in(code, name.decode())


@export("cuModuleGetFunctionCount cuLibraryGetKernelCount cudaLibraryGetKernelCount", ">u p")
def function_count(handle: int) -> int:
    return len(SESSION.get(handle, Code).module.kernel_names)


@export("cuModuleEnumerateFunctions cuLibraryEnumerateKernels cudaLibraryEnumerateKernels", "p u p")
def list_functions(results: int, room: int, handle: int) -> None:
    code = SESSION.get(handle, Code)
    names = code.module.kernel_names[:room]
    words(results, len(names))[:] = [function_in(code, name) for name in names]


@export(
    "cuModuleGetGlobal_v2 cuLibraryGetGlobal cuLibraryGetManaged cudaLibraryGetGlobal cudaLibraryGetManaged",
    ">p >z p s",
)
def get_variable(handle: int, name: bytes) -> tuple[int, int]:
    module = SESSION.get(handle, Code).module
    require(name.decode() in module.library.variables, Status.NOT_FOUND)
    offset, size = module.library.variables[name.decode()]
    return module.data.address + offset, size


@export("cuLibraryGetModule", ">p p")
def module_of_library(handle: int) -> int:
    return SESSION.get(handle, Code).handle


@export("cuKernelGetFunction", ">p p")
def function_of_kernel(handle: int) -> int:
    SESSION.get(handle, Function)
    return handle


@export("cuFuncGetModule cuKernelGetLibrary", ">p p")
def owner_of(handle: int) -> int:
    return SESSION.get(handle, Function).code.handle


@export("cuFuncGetName cuKernelGetName", ">p p")
def name_of(handle: int) -> int:
    return lasting(SESSION.get(handle, Function).name)


@dataclass(eq=False)
class Link:
    """What it makes is a fat binary of all its inputs. They are linked when that is loaded."""

    logs: _Logs
    sources: list[Source] = field(default_factory=list)
    output: ctypes.Array[ctypes.c_char] | None = None


@export("cuLinkCreate_v2", "u p p >p")
def create_link(count: int, options: int, values: int) -> int:
    return SESSION.add(Link(_Logs(count, options, values)))


@export("cuLinkAddData_v2", "p _ p z s")
def add_data(handle: int, image: int, size: int, name: bytes | None) -> None:
    link = SESSION.get(handle, Link)
    if name and name.endswith(b"libcudadevrt.a"):
        link.sources.append(Source(_DEVICE_RUNTIME.name, _DEVICE_RUNTIME.read_text()))
        return
    with link.logs:
        link.sources += sources_of(lambda: read_image((name or b"<input>").decode(errors="replace"), image, size))


@export("cuLinkAddFile_v2", "p _ s")
def add_file(handle: int, path: bytes) -> None:
    image = _file(path)
    add_data(handle, ctypes.addressof(image), len(image), path)


@export("cuLinkComplete", "p >p >z")
def complete_link(handle: int) -> tuple[int, int]:
    link = SESSION.get(handle, Link)
    with link.logs:
        PtxLibrary([parse_unit(source) for source in link.sources])
    link.output = ctypes.create_string_buffer(fatbin.bundle(link.sources))
    return ctypes.addressof(link.output), len(link.output) - 1


@export("cuLinkDestroy", "p", always=True)
def destroy_link(handle: int) -> None:
    SESSION.remove(handle, Link)
