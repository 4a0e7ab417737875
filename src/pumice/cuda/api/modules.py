"""Modules and libraries.

A library and its module share one handle, and so do a kernel and its function. A module belongs to one context. A
library, like the code that nvcc registers, is loaded into each context that uses it, with variables of its own there.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from pumice.cuda import abi
from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.api.code_images import Image, read_file, read_image
from pumice.cuda.api.devices import ARCHITECTURE
from pumice.cuda.api.jit_options import JitOptions
from pumice.cuda.api.outlines import OutlinedLibrary, parse
from pumice.cuda.c_data import array_at, lasting_string
from pumice.cuda.enums import require_member
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION, Context
from pumice.cuda.status import Status, require, unsupported
from pumice.runtime.array import Array
from pumice.runtime.kernel import Kernel
from pumice.runtime.module import Module

_LOADING = threading.RLock()


@dataclass(eq=False)
class _Loaded:
    """What code has in one context."""

    module: Module
    variables: list[Allocation] = field(default_factory=list)
    functions: dict[Entry, Function] = field(default_factory=dict)


class Code:
    """A module or a library. Its image is read when it is first needed."""

    def __init__(self, read: Callable[[], Image], context: Context | None = None) -> None:
        self._read = read
        self.context = context  # a library has none
        self.options = JitOptions()
        self.functions: dict[str, int] = {}
        self.loaded: dict[Context, _Loaded] = {}
        # The host keeps pointers to managed variables, so the data that holds them lasts until the code is unloaded.
        self._managed_data: Array | None = None
        self._managed_variables: list[Allocation] = []
        self.handle = SESSION.add(self)

    @cached_property
    def library(self) -> OutlinedLibrary:
        return OutlinedLibrary(self._read())

    @property
    def here(self) -> _Loaded:
        """The code as the current context has it."""
        context = self.context or SESSION.thread.current
        if context not in self.loaded:
            with _LOADING:
                if context not in self.loaded:
                    self.loaded[context] = self._load(context)
        return self.loaded[context]

    @property
    def module(self) -> Module:
        return self.here.module

    def _load(self, context: Context) -> _Loaded:
        module = Module(context.device, self.library)
        if self._managed_data is None:
            self._note_managed_variables(module)
        elif self.loaded:
            module = self._module_sharing(self._managed_data, context)
        else:
            module.data = self._managed_data
        loaded = _Loaded(module)
        for variable in self.library.outline.variables:
            if variable.size and not variable.is_managed:
                address = module.data.address + variable.offset
                allocation = Allocation(address, variable.size, Kind.VARIABLE, module.data, 0, context, context.gpu)
                loaded.variables.append(ALLOCATIONS.add(allocation))
        return loaded

    def _note_managed_variables(self, module: Module) -> None:
        for variable in self.library.outline.variables:
            if variable.size and variable.is_managed:
                data = self._managed_data = module.data
                allocation = Allocation(data.address + variable.offset, variable.size, Kind.MANAGED_VARIABLE, data)
                self._managed_variables.append(ALLOCATIONS.add(allocation))

    def _module_sharing(self, managed_data: Array, context: Context) -> Module:
        """Returns a module with variables of its own, apart from the managed ones.

        Kernels find a variable by its offset from their module's data, so the offsets of those reach into the
        other data.
        """
        library = parse(self.library.image.sources())
        module = Module(context.device, library)
        distance = managed_data.address - module.data.address
        for variable in library.linker.offsets:
            if variable.managed:
                library.linker.offsets[variable] += distance
        library.variables = {v.name: (offset, v.size) for v, offset in library.linker.offsets.items()}
        library.fingerprint += f" with managed variables at {distance}"
        return module

    @cached_property
    def architecture(self) -> int:
        """The virtual architecture that the PTX was made for, by which CUB and others choose their tuning."""
        return self.library.outline.architecture or ARCHITECTURE

    def function(self, name: str) -> int:
        if name not in self.functions:
            self.functions[name] = SESSION.add(Entry(self, name))
        return self.functions[name]

    def unload_from(self, context: Context) -> None:
        """When the last context ends, the managed variables start again too."""
        with _LOADING:
            loaded = self.loaded.pop(context)
            for variable in loaded.variables:
                ALLOCATIONS.remove(variable)
            if self._managed_data and not self.loaded:
                Module(self._managed_data.device, self.library).initialize(self._managed_data)

    def unload(self) -> None:
        for context in list(self.loaded):
            self.unload_from(context)
        SESSION.remove(self.handle, Code)
        for function in self.functions.values():
            SESSION.remove(function, Entry)
        for variable in self._managed_variables:
            ALLOCATIONS.remove(variable)


@dataclass(eq=False)
class Entry:
    """What the handle of a kernel or of a function stands for, in all contexts."""

    code: Code
    name: str
    attributes: dict[int, int] = field(default_factory=dict)  # those that were set by cuKernelSetAttribute

    def function(self) -> Function:
        """Returns the function that the current context has. Every launch asks for it."""
        code = self.code
        try:
            return code.loaded[code.context or SESSION.thread.current].functions[self]
        except KeyError:
            loaded = code.here
            return loaded.functions.setdefault(self, Function(code, self.name, loaded.module, self.attributes))


@dataclass(eq=False)
class Function:
    """A kernel as one context has it."""

    code: Code
    name: str
    module: Module
    kernel_attributes: dict[int, int]  # those of its `Entry`
    attributes: dict[int, int] = field(default_factory=dict)  # those that were set for the function

    @cached_property
    def kernel(self) -> Kernel:
        return self.module.kernel(self.name)

    @cached_property
    def max_threads(self) -> int:
        """The limit that CU_JIT_MAX_THREADS_PER_BLOCK puts on a kernel that has none of its own, or 0."""
        if self.code.library.outline.kernels[self.name]:
            return 0
        return self.code.options.max_threads


def unload_from(context: Context) -> None:
    """A context that ends takes its modules with it, and its share of each library."""
    for code in list(SESSION.objects.values()):
        if isinstance(code, Code) and code.context is context:
            code.unload()
        elif isinstance(code, Code) and context in code.loaded:
            code.unload_from(context)


def _load(name: str, image: int, options: JitOptions, is_library: bool = False) -> int:
    if options.max_threads and options.overrides_directives:
        raise unsupported("CU_JIT_OVERRIDE_DIRECTIVE_VALUES with CU_JIT_MAX_THREADS_PER_BLOCK")
    context = None if is_library else SESSION.bound_context()
    with options.reporting():
        copy = read_image(name, image)
        code = Code(lambda: copy, context)
        code.options = options
        try:
            assert code.library if is_library else code.module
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
    require(code.context, Status.NOT_PERMITTED)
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
    require(name.decode(errors="replace") in code.library.outline.kernels, Status.NOT_FOUND)
    return code.function(name.decode())


@export("cuModuleGetFunctionCount cuLibraryGetKernelCount cudaLibraryGetKernelCount", ">u p")
def function_count(handle: int) -> int:
    return len(SESSION.get(handle, Code).library.kernels)


@export("cuModuleEnumerateFunctions cuLibraryEnumerateKernels cudaLibraryEnumerateKernels", "p u p")
def list_functions(results: int, room: int, handle: int) -> None:
    code = SESSION.get(handle, Code)
    functions = [code.function(name) for name in code.library.kernels[:room]]
    array_at(results, len(functions))[:] = functions


@export("cuModuleGetGlobal_v2 cuLibraryGetGlobal cudaLibraryGetGlobal", ">p >z p s", optional_result=True)
def get_variable(handle: int, name: bytes) -> tuple[int, int]:
    """Gives the variable's address and its size."""
    code = SESSION.get(handle, Code)
    require(name.decode(errors="replace") in code.library.variables, Status.NOT_FOUND)
    module = code.module
    offset, size = module.library.variables[name.decode()]
    return module.data.address + offset, size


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
    SESSION.get(handle, Entry)
    return handle


@export("cuFuncGetModule cuKernelGetLibrary", ">p p")
def owner_of(handle: int) -> int:
    return SESSION.get(handle, Entry).code.handle


@export("cuFuncGetName cuKernelGetName", ">p p")
def name_of(handle: int) -> int:
    return lasting_string(SESSION.get(handle, Entry).name)
