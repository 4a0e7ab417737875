"""A library as a table: its header's prototypes, and the handlers whose patterns match their names.

    @LIBRARY.serves(r"[SDCZ]gemv(Batched|StridedBatched)?")
    def gemv(call): ...

A pattern leaves out the library's prefix and the endings `_v2` and `_64`. The handler raises `CudaError` or
`LibraryError` to fail. What it returns, if anything, is returned in place of a status.
"""

from __future__ import annotations

import ctypes
import re
import traceback
from collections.abc import Callable, Mapping
from enum import IntEnum
from functools import cache, cached_property, partial
from operator import itemgetter
from types import ModuleType
from typing import NamedTuple, TypeVar, cast

import numpy as np

from pumice.cuda.exports import BIND_RUNTIME, CHECK_CONTEXT, ENTRY_SCOPE
from pumice.cuda.libraries.calls import Call, Handle, Parameter
from pumice.cuda.libraries.data_types import INT32, POINTER
from pumice.cuda.libraries.headers import common
from pumice.cuda.libraries.operands import BadArgumentError
from pumice.cuda.loader import handlers
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, require, say, status_of, unsupported
from pumice.cuda.work import stream_of
from pumice.errors import Error

Handler = Callable[[Call], int | None]
_Handler = TypeVar("_Handler", bound=Handler)
_ENDINGS = re.compile(r"(_v2)?(_64)?$")
# An older header calls some functions by names like __cufftXtSetJITCallback_12_7.
_ALIAS_OF_RELEASE = re.compile(r"__(\w+)_\d+_\d+")
# These enumerations are sets of bits, or have values that the header does not name.
_OPEN_ENUMERATIONS = ("cublasMath", "cublasGemmAlgo", "cublasComputeType", "cudaEmulationSpecialValuesSupport")

# These settings of cuBLAS and cuSOLVER say how a lower precision may stand in for the full one, which none does here.
EMULATION_SETTINGS = r"Emulation\w+|FixedPointEmulation(MantissaControl|MaxMantissaBitCount|MantissaBitOffset)"
ALL_SPECIAL_VALUES = common.cudaEmulationSpecialValuesSupport.CUDA_EMULATION_SPECIAL_VALUES_SUPPORT_DEFAULT
_DEFAULT_SETTINGS = {"EmulationSpecialValuesSupport": ALL_SPECIAL_VALUES}  # the others start as zero
# Each function gets an entry of its own from this text, as those of the runtime do.
_ENTRY = """
def serve({parameters}):
    try:
        call = call_type()
        call.__dict__ = {{{arguments}}}
        {steps}
        return handler(call) or 0
    except BaseException as error:
        return fail(error)
"""


class LibraryError(Exception):
    """A call has failed with a status that only its own library has."""

    def __init__(self, status: IntEnum) -> None:
        self.status = status


class Statuses(NamedTuple):
    """A library's codes for the failures that all the libraries share."""

    invalid_value: IntEnum
    invalid_handle: IntEnum
    not_supported: IntEnum
    out_of_memory: IntEnum
    execution_failed: IntEnum


class _Entry(NamedTuple):
    pattern: re.Pattern[str]
    handler: Handler
    needs_device: bool


class Library:
    """`synonyms` gives one name to a parameter that the header spells in several ways."""

    def __init__(
        self,
        prefix: str,
        header: ModuleType,
        statuses: Statuses,
        synonyms: Mapping[str, str],
        handle_type: type[Handle] = Handle,
    ) -> None:
        self.prefix = prefix
        self.header = header
        self.statuses = statuses
        self.synonyms = synonyms
        self.handle_type = handle_type
        self.release: tuple[int, ...] = ()  # the version of the file that the program calls, which `server` sets
        self._entries: list[_Entry] = []

    def serves(self, pattern: str, needs_device: bool = True) -> Callable[[_Handler], _Handler]:
        """A function that does not need the device works without a handle, and after a kernel has failed."""

        def register(handler: _Handler) -> _Handler:
            self._entries.append(_Entry(re.compile(f"{self.prefix}(?:{pattern})"), handler, needs_device))
            return handler

        return register

    @cached_property
    def prototypes(self) -> dict[str, str]:
        lines = (line.partition(" ") for line in self.header.PROTOTYPES.strip().splitlines())
        return {name: parameters for name, _, parameters in lines}

    def _entry_of(self, function: str) -> _Entry | None:
        if function not in self.prototypes:
            return None
        return next((entry for entry in self._entries if entry.pattern.fullmatch(_ENDINGS.sub("", function))), None)

    def is_served(self, function: str) -> bool:
        return self._entry_of(function) is not None

    def enumeration(self, name: str) -> type[IntEnum] | None:
        return getattr(self.header, name, None) or getattr(common, name, None)

    def parameters(self, function: str) -> dict[str, Parameter]:
        parameters = {}
        for declaration in self.prototypes[function].split():
            name, _, spelling = declaration.partition(":")
            base = spelling.removeprefix("const.").rstrip("*")
            dtype = INT32 if self.enumeration(base) else None if base == "void" else np.dtype(base)
            parameter = Parameter(base, dtype, spelling.count("*"), spelling.startswith("const."))
            parameters[self.synonyms.get(name, name)] = parameter
        return parameters

    def handler_of(self, function: str) -> handlers.Handler:
        if alias := _ALIAS_OF_RELEASE.fullmatch(function):
            function = alias[1]
        entry = self._entry_of(function)
        if entry is None:
            return handlers.Handler(lambda: self._fail(function, unsupported(function)))
        parameters = self.parameters(function)
        types = [POINTER if parameter.stars else parameter.dtype for parameter in parameters.values()]
        c_types = [np.ctypeslib.as_ctypes_type(dtype) for dtype in types if dtype is not None]
        return handlers.Handler(self._python_function(function, parameters, entry), c_types)

    def _python_function(self, function: str, parameters: dict[str, Parameter], entry: _Entry) -> Callable[..., int]:
        has_handle = entry.needs_device and "handle" in parameters and not parameters["handle"].stars
        enumerations = {
            name: frozenset(members)
            for name, parameter in parameters.items()
            if (members := self.enumeration(parameter.type))
            and not parameter.stars
            and parameter.type not in _OPEN_ENUMERATIONS
            and entry.needs_device
        }

        steps = []
        if has_handle:
            steps.append("call.owner = SESSION.get(given_handle, handle_type)")
        if entry.needs_device:
            steps += [*CHECK_CONTEXT, BIND_RUNTIME]
        steps += [f"if given_{name} not in enumerations[{name!r}]: require(False)" for name in enumerations]
        scope = {
            **ENTRY_SCOPE,
            "call_type": _call_type(function, parameters, entry),
            "handle_type": self.handle_type,
            "enumerations": enumerations,
            "require": require,
            "handler": entry.handler,
            "fail": partial(self._fail, function),
        }
        text = _ENTRY.format(
            parameters=", ".join(f"given_{name}" for name in parameters),
            arguments=", ".join(f"{name!r}: given_{name}" for name in parameters),
            steps="\n        ".join(steps),
        )
        exec(compile(text, f"<{function}>", "exec"), scope)
        return cast(Callable[..., int], scope["serve"])

    def _fail(self, function: str, error: BaseException) -> int:
        status = self._status_for(function, error)
        if SESSION.checker and not SESSION.sticky:
            from pumice.cuda.checks.api_errors import note_failed_library_call

            note_failed_library_call(function, status, str(error) if isinstance(error, BadArgumentError) else None)
        return status

    def _status_for(self, function: str, error: BaseException) -> IntEnum:
        if isinstance(error, LibraryError):
            return error.status
        if isinstance(error, BadArgumentError):
            say(f"{function}: {error}")
        if isinstance(error, CudaError):
            status = error.status
        elif isinstance(error, Error):
            status = status_of(error)
        elif isinstance(error, MemoryError):
            status = Status.OUT_OF_MEMORY
        else:
            traceback.print_exception(error)
            status = Status.UNKNOWN
        codes = {
            Status.INVALID_VALUE: self.statuses.invalid_value,
            Status.INVALID_HANDLE: self.statuses.invalid_handle,
            Status.NO_DEVICE: self.statuses.invalid_handle,
            Status.NOT_SUPPORTED: self.statuses.not_supported,
            Status.OUT_OF_MEMORY: self.statuses.out_of_memory,
        }
        return codes.get(status, self.statuses.execution_failed)

    # Handlers that the libraries share. Each library names the functions that they serve.

    def create(self, call: Call) -> None:
        require(call.handle)
        call.put("handle", SESSION.add(self.handle_type()))

    def destroy(self, call: Call) -> None:
        SESSION.remove(call.handle, self.handle_type)

    def get_property(self, call: Call) -> None:
        require(0 <= call.type < len(self.release))
        call.put("value", self.release[call.type])

    def version(self, major_weight: int) -> int:
        major, minor, patch = self.release
        return int(major * major_weight + minor * 100 + patch)

    def status_name(self, call: Call) -> int:
        names = {int(status): status.name for status in type(self.statuses.invalid_value)}
        return _c_string(names.get(call.status, "unrecognized status"))

    def status_text(self, call: Call) -> int:
        names = {int(status): status.name for status in type(self.statuses.invalid_value)}
        name = names.get(call.status, "unrecognized status")
        return _c_string(name.rpartition("STATUS_")[2].replace("_", " ").lower())


def _call_type(function: str, parameters: dict[str, Parameter], entry: _Entry) -> type[Call]:
    match = entry.pattern.fullmatch(_ENDINGS.sub("", function))
    assert match
    spellings = {name.lower(): name for name in parameters}
    type_parameters = {
        name: spellings[spelling]
        for name in parameters
        for spelling in (f"{name.lower()}type", f"datatype{name.lower()}")
        if spelling in spellings
    }
    call_type: type[Call] = type(function, (Call,), {})
    call_type.function = function
    call_type.parameters = parameters
    call_type.parts = match.groupdict("")
    call_type.type_parameters = type_parameters
    if numbers := [name for name, parameter in parameters.items() if not parameter.stars and name != "handle"]:
        call_type.numbers_in = itemgetter(*numbers)
        call_type.plans = {}
    return call_type


@cache
def _kept(text: str) -> ctypes.Array[ctypes.c_char]:
    return ctypes.create_string_buffer(text.encode())


def _c_string(text: str) -> int:
    return ctypes.addressof(_kept(text))


def set_stream(call: Call) -> None:
    if call.stream:
        stream_of(call.stream)
    call.owner.stream = call.stream


def get_stream(call: Call) -> None:
    call.put("stream", call.owner.stream)


def set_setting(call: Call) -> None:
    """The function's last parameter is the value of the setting that its pattern names."""
    *_, name = call.parameters
    call.owner.settings[call.parts["setting"]] = call[name]


def get_setting(call: Call) -> None:
    *_, name = call.parameters
    setting = call.parts["setting"]
    call.put(name, call.owner.settings.get(setting, _DEFAULT_SETTINGS.get(setting, 0)))
