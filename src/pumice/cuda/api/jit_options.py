"""The options of the calls that load or link code (CUjit_option), some of which are results."""

from __future__ import annotations

import ctypes
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager

from pumice.cuda import abi
from pumice.cuda.api.devices import MAX_THREADS
from pumice.cuda.c_data import POINTER_BYTES, array_at, put_string, value_at
from pumice.cuda.enums import names_in, require_member
from pumice.cuda.status import CudaError, require, unsupported
from pumice.errors import Error

_MILLISECONDS = 1000  # in a second
_INFO_LOG = abi.CU_JIT_INFO_LOG_BUFFER
_ERROR_LOG = abi.CU_JIT_ERROR_LOG_BUFFER
_LOG_SIZES = {_INFO_LOG: abi.CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, _ERROR_LOG: abi.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES}
# The options whose values are limited. Those that this module does not name tune NVIDIA's compiler, or apply only to
# link-time optimisation of NVVM's IR, which the linker refuses. So none of them can change a result.
_VALID_VALUES: dict[int, Container[int]] = {
    abi.CU_JIT_OPTIMIZATION_LEVEL: range(5),
    abi.CU_JIT_THREADS_PER_BLOCK: range(MAX_THREADS + 1),
    abi.CU_JIT_MAX_THREADS_PER_BLOCK: range(MAX_THREADS + 1),
    abi.CU_JIT_TARGET: names_in(abi.CUjit_target),
    abi.CU_JIT_FALLBACK_STRATEGY: names_in(abi.CUjit_fallback),
    abi.CU_JIT_CACHE_MODE: names_in(abi.CUjit_cacheMode),
}


class JitOptions:
    """Each option has a slot the size of a pointer. A number is stored in the slot itself, and so is a result."""

    def __init__(self, count: int = 0, options: int = 0, values: int = 0) -> None:
        require(values or not count)
        self._slots: dict[int, int] = {}
        for index, option in enumerate(array_at(options, count, ctypes.c_int32)):
            require_member(option, abi.CUjit_option)
            self._slots[option] = values + index * POINTER_BYTES
            if option in _VALID_VALUES:
                require(self._number(option) in _VALID_VALUES[option])
        require(not {abi.CU_JIT_TARGET, abi.CU_JIT_THREADS_PER_BLOCK} <= self._slots.keys())
        if self._number(abi.CU_JIT_GLOBAL_SYMBOL_COUNT):
            raise unsupported("CU_JIT_GLOBAL_SYMBOL_NAMES")
        self.max_threads = self._number(abi.CU_JIT_MAX_THREADS_PER_BLOCK)
        self.overrides_directives = bool(self._number(abi.CU_JIT_OVERRIDE_DIRECTIVE_VALUES))
        # A log's size is overwritten with how much of it was filled, so the room is noted now.
        self._logs = {log: (self._pointer(log), self._number(size)) for log, size in _LOG_SIZES.items()}
        self._seconds = 0.0
        for address, room in self._logs.values():
            if address and room:
                put_string(address, room, "")

    def _pointer(self, option: int) -> int:
        return value_at(self._slots[option]).value if option in self._slots else 0

    def _number(self, option: int) -> int:
        return ctypes.c_uint32(self._pointer(option)).value

    def _write_log(self, log: int, text: str) -> None:
        address, room = self._logs[log]
        filled = put_string(address, room, text) if address and room else 0
        if _LOG_SIZES[log] in self._slots:
            value_at(self._slots[_LOG_SIZES[log]]).value = filled

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Surrounds the work of a call, and gives the program its time and its error message."""
        start = time.perf_counter()
        message = ""
        try:
            yield
        except (Error, CudaError) as error:
            message = str(error)
            raise
        finally:
            self._write_log(_INFO_LOG, "")
            self._write_log(_ERROR_LOG, message)
            self._seconds += time.perf_counter() - start
            if abi.CU_JIT_WALL_TIME in self._slots:
                value_at(self._slots[abi.CU_JIT_WALL_TIME], ctypes.c_float).value = _MILLISECONDS * self._seconds
