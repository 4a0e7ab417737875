"""Modules and libraries. A library and its module share one handle, and so do a kernel and its function."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.api.code_images import read_file, read_image
from pumice.cuda.api.devices import ARCHITECTURE
from pumice.cuda.api.jit_options import JitOptions
from pumice.cuda.c_data import array_at, lasting_string
from pumice.cuda.enums import require_member
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require, unsupported
from pumice.frontends.ptx.module import PtxLibrary
from pumice.frontends.ptx.parser import parse_unit
from pumice.runtime.kernel import Kernel
from pumice.runtime.module import Module
from pumice.source import Source


class Code:
    """A module or a library. Its image is read when it is first needed."""

    def __init__(self, read: Callable[[], list[Source]], is_library: bool = False) -> None:
        self._read = read
        self.is_library = is_library
        self.context = SESSION.context
        self.options = JitOptions()
        self.functions: dict[str, int] = {}
        self.variables: list[Allocation] = []
        self.handle = SESSION.add(self)

    @cached_property
    def library(self) -> PtxLibrary:
        return PtxLibrary([parse_unit(source) for source in self._read()])

    @cached_property
    def module(self) -> Module:
        module = Module(SESSION.device, self.library)
        for variable, offset in self.library.linker.offsets.items():
            if variable.size:
                kind = Kind.MANAGED_VARIABLE if variable.managed else Kind.VARIABLE
                allocation = Allocation(module.data.address + offset, variable.size, kind, module.data)
                self.variables.append(ALLOCATIONS.add(allocation))
        return module

    @cached_property
    def architecture(self) -> int:
        """The virtual architecture that the PTX was made for, by which CUB and others choose their tuning."""
        source, _ = self.library.sources[0]
        found = re.search(r"^\s*\.target\s+sm_(\d+)", source.text, re.MULTILINE)
        return int(found[1]) if found else ARCHITECTURE

    def function(self, name: str) -> int:
        if name not in self.functions:
            self.functions[name] = SESSION.add(Function(self, name))
        return self.functions[name]

    def unload(self) -> None:
        SESSION.remove(self.handle, Code)
        for function in self.functions.values():
            SESSION.remove(function, Function)
        for variable in self.variables:
            ALLOCATIONS.remove(variable)


@dataclass(eq=False)
class Function:
    code: Code
    name: str
    attributes: dict[int, int] = field(default_factory=dict)  # those that were set for the function
    kernel_attributes: dict[int, int] = field(default_factory=dict)  # those that were set by cuKernelSetAttribute

    @cached_property
    def kernel(self) -> Kernel:
        return self.code.module.kernel(self.name)

    @cached_property
    def max_threads(self) -> int:
        """The limit that CU_JIT_MAX_THREADS_PER_BLOCK puts on a kernel that has none of its own, or 0."""
        if ".maxntid" in self.code.library.entries[self.name].directives:
            return 0
        return self.code.options.max_threads


def reset_modules(context: int) -> None:
    """Puts the variables and the functions' attributes back as they were when the code was loaded."""
    for code in list(SESSION.objects.values()):
        if isinstance(code, Code) and code.context == context:
            if code.variables:
                code.module.initialize(code.module.data)
            for function in code.functions.values():
                SESSION.get(function, Function).attributes.clear()


def _load(name: str, image: int, options: JitOptions, is_library: bool = False) -> int:
    if options.max_threads and options.overrides_directives:
        raise unsupported("CU_JIT_OVERRIDE_DIRECTIVE_VALUES with CU_JIT_MAX_THREADS_PER_BLOCK")
    with options.reporting():
        sources = read_image(name, image)
        code = Code(lambda: sources, is_library)
        code.options = options
        try:
            assert code.module
        except BaseException:
            code.unload()
            raise
    return code.handle


@export("cuModuleLoadData cuModuleLoadFatBinary", ">p p")
@export("cuModuleLoadDataEx", ">p p u p p")
def load(image: int, count: int = 0, options: int = 0, values: int = 0) -> int:
    return _load("<module>", image, JitOptions(count, options, values))


@export("cuModuleLoad", ">p s")
def load_file(path: bytes) -> int:
    image = read_file(path)
    return _load(path.decode(errors="replace"), ctypes.addressof(image), JitOptions())


def _library_options(address: int, count: int) -> list[int]:
    """The only option that is served says that the image will stay, which is a hint: its text is copied."""
    options = list(array_at(address, count, ctypes.c_int32))
    for option in options:
        require_member(option, abi.CUlibraryOption)
    if abi.CU_LIBRARY_HOST_UNIVERSAL_FUNCTION_AND_DATA_TABLE in options:
        raise unsupported("CU_LIBRARY_HOST_UNIVERSAL_FUNCTION_AND_DATA_TABLE")
    return options


@export("cuLibraryLoadData cudaLibraryLoadData", ">p p p p u p _ u")
def load_library(image: int, jit_options: int, jit_values: int, jit_count: int, options: int, count: int) -> int:
    _library_options(options, count)
    return _load("<module>", image, JitOptions(jit_count, jit_options, jit_values), is_library=True)


@export("cuLibraryLoadFromFile cudaLibraryLoadFromFile", ">p s p p u p _ u")
def load_library_file(path: bytes, jit_options: int, jit_values: int, jit_count: int, options: int, count: int) -> int:
    require(abi.CU_LIBRARY_BINARY_IS_PRESERVED not in _library_options(options, count))
    image = read_file(path)
    jit = JitOptions(jit_count, jit_options, jit_values)
    return _load(path.decode(errors="replace"), ctypes.addressof(image), jit, is_library=True)


@export("cuModuleUnload", "p", always=True)
def unload(handle: int) -> None:
    code = SESSION.get(handle, Code)
    require(not code.is_library, Status.NOT_PERMITTED)
    code.unload()


@export("cuLibraryUnload cudaLibraryUnload", "p", always=True)
def unload_library(handle: int) -> None:
    SESSION.get(handle, Code).unload()


@export("cuModuleGetLoadingMode", ">i")
def loading_mode() -> int:
    return abi.CU_MODULE_LAZY_LOADING


@export("cuModuleGetFunction cuLibraryGetKernel cudaLibraryGetKernel", ">p p s")
def get_function(handle: int, name: bytes) -> int:
    code = SESSION.get(handle, Code)
    require(name.decode(errors="replace") in code.library.entries, Status.NOT_FOUND)
    return code.function(name.decode())


@export("cuModuleGetFunctionCount cuLibraryGetKernelCount cudaLibraryGetKernelCount", ">u p")
def function_count(handle: int) -> int:
    return len(SESSION.get(handle, Code).library.kernels)


@export("cuModuleEnumerateFunctions cuLibraryEnumerateKernels cudaLibraryEnumerateKernels", "p u p")
def list_functions(results: int, room: int, handle: int) -> None:
    code = SESSION.get(handle, Code)
    functions = [code.function(name) for name in code.module.kernel_names[:room]]
    array_at(results, len(functions))[:] = functions


@export("cuModuleGetGlobal_v2 cuLibraryGetGlobal cudaLibraryGetGlobal", ">p >z p s", optional_result=True)
def get_variable(handle: int, name: bytes) -> tuple[int, int]:
    """Gives the variable's address and its size."""
    code = SESSION.get(handle, Code)
    require(name.decode(errors="replace") in code.library.variables, Status.NOT_FOUND)
    offset, size = code.library.variables[name.decode()]
    return code.module.data.address + offset, size


@export("cuLibraryGetManaged cudaLibraryGetManaged", ">p >z p s", optional_result=True)
def get_managed_variable(handle: int, name: bytes) -> tuple[int, int]:
    address, size = get_variable(handle, name)
    require(ALLOCATIONS.holding(address).is_managed, Status.NOT_FOUND)
    return address, size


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
    return lasting_string(SESSION.get(handle, Function).name)
