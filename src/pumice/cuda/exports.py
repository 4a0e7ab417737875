"""The table of CUDA functions, and the passage between C and their handlers.

    @export("cuMemAlloc_v2 cudaMalloc", ">p z")

declares two functions with one handler. A signature has a code for every parameter of the C function:

    i, u, f    an int, an unsigned int, a float
    p, z       a pointer or handle, and a size; both reach the handler as integers
    s          a string, which may not be null
    D, E, P    a dim3, a cudaExtent and a cudaPitchedPtr, by value
    *          a pointer to the next of the structures that follow the signature, which may not be null
    ?          the same, but null reaches the handler as None
    >X         a pointer to a result of type X, which the handler returns instead of taking
    0          flags that CUDA reserves: they must be zero, and the handler does not take them
    _          a parameter that cannot matter here, which the handler does not take

A function's first result needs a place to go, unless the function is declared with `optional_result`. The
pointers to later results may be null.
"""

from __future__ import annotations

import ctypes
import re
import traceback
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pumice.cuda import abi
from pumice.cuda.reports import record_refusal
from pumice.cuda.session import PRIMARY_CONTEXT, SESSION
from pumice.cuda.status import IN_DRIVER, CudaError, Status, require, status_of
from pumice.errors import Error, LaunchError

_Handler = TypeVar("_Handler", bound=Callable[..., Any])
_WORD = ctypes.c_uint64  # the type of every code that is not in the table below
_TYPES: dict[str, Any] = {
    "i": ctypes.c_int32,
    "u": ctypes.c_uint32,
    "0": ctypes.c_uint32,
    "f": ctypes.c_float,
    "s": ctypes.c_char_p,
    "D": abi.dim3,
    "E": abi.cudaExtent,
    "P": abi.cudaPitchedPtr,
}
# The functions that launch a kernel, now or when a graph runs. The checker reports each one that fails.
_LAUNCHES = r"Launch(?!HostFunc)|AddKernelNode|KernelNodeSetParams"

EXPORTS: dict[str, Export] = {}


class Export:
    """One C function. See `export` for the options."""

    def __init__(
        self,
        name: str,
        codes: list[str],
        structs: tuple[Any, ...],
        handler: Callable[..., Any],
        always: bool = False,
        raw: bool = False,
        optional_result: bool = False,
    ) -> None:
        self.name = name
        self.codes = codes
        self.structs = structs
        self.handler = handler
        self.always = always
        self.raw = raw
        self.optional_result = optional_result
        self.of_runtime = name.startswith(("cuda", "__cuda"))

    def as_c_function(self, per_thread: bool = False) -> Any:
        """Works out what each call must do, as positions among the parameters. Most functions are never asked for."""
        codes = self.codes

        def positions(*initials: str) -> list[int]:
            return [index for index, code in enumerate(codes) if code[0] in initials]

        self._results = [(index, _TYPES.get(codes[index][1], _WORD)) for index in positions(">")]
        self._structs = list(zip(positions("*", "?"), self.structs, strict=True))
        self._reserved = positions("0")
        self._required = positions("*", "s") if self.optional_result else positions("*", "s") + positions(">")[:1]
        self._inputs = [index for index, code in enumerate(codes) if code[0] not in ">0_"]
        prototype = ctypes.CFUNCTYPE(_WORD, *(_TYPES.get(code, _WORD) for code in codes))
        return prototype(self._call_per_thread if per_thread else self._call)

    def _call_per_thread(self, *arguments: Any) -> int:
        """In this form of a function, stream 0 is the thread's own default stream and not the legacy one."""
        SESSION.thread.null_stream = abi.CU_STREAM_PER_THREAD
        try:
            return self._call(*arguments)
        finally:
            SESSION.thread.null_stream = abi.CU_STREAM_LEGACY

    def _call(self, *arguments: Any) -> int:
        """Takes the arguments as C passes them, and returns the status."""
        try:
            return self._serve(arguments)
        except CudaError as error:
            return self._fail(error.status, str(error))
        except Error as error:
            status = status_of(error)
            if isinstance(error, LaunchError):
                SESSION.sticky = status
            return self._fail(status, str(error))
        except BaseException as error:  # ctypes would swallow it, and report success
            traceback.print_exc()
            return self._fail(Status.UNKNOWN, repr(error))

    def _serve(self, arguments: Sequence[Any]) -> int:
        if not self.always:
            if SESSION.sticky:
                raise CudaError(SESSION.sticky)
            if self.of_runtime:
                _bind_runtime()
        for index in self._required:
            require(arguments[index] not in (0, None))
        for index in self._reserved:
            require(arguments[index] == 0)
        if self._structs:
            arguments = list(arguments)
            for index, struct in self._structs:
                arguments[index] = struct.from_address(arguments[index]) if arguments[index] else None
        returned = self.handler(*[arguments[index] for index in self._inputs])
        if self._results:
            values = returned if len(self._results) > 1 else [returned]
            for (index, kind), value in zip(self._results, values, strict=True):
                if arguments[index]:
                    kind.from_address(arguments[index]).value = value
        return int(returned) if self.raw else 0

    def _fail(self, status: Status, reason: str) -> int:
        # After a kernel has failed every call fails, and the checker has already reported the cause.
        if not SESSION.sticky and re.search(_LAUNCHES, self.name):
            record_refusal(self.name, reason)
        if not self.of_runtime:
            return IN_DRIVER.get(status, status)
        SESSION.thread.last_error = status
        return status


def _bind_runtime() -> None:
    """The runtime works in the thread's current context, and makes the primary one current if there is none."""
    contexts = SESSION.thread.contexts
    if not contexts:
        contexts.append(PRIMARY_CONTEXT)
    if contexts[-1] == PRIMARY_CONTEXT:
        SESSION.primary.is_held_by_runtime = True


def export(names: str, signature: str = "", *structs: Any, **options: bool) -> Callable[[_Handler], _Handler]:
    """Declares a handler. A name that ends in `@12` is for libcudart.so.12 alone.

    A function that is marked `always` needs no context, and so works after a kernel has failed. A `raw` function
    returns its handler's result in place of a status.
    """

    def register(handler: _Handler) -> _Handler:
        for name in names.split():
            EXPORTS[name] = Export(name, signature.split(), structs, handler, **options)
        return handler

    return register
