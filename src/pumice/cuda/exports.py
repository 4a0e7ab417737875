"""The table of CUDA functions, and the passage between C and their handlers.

    @export("cuMemAlloc_v2 cudaMalloc", ">p z")

declares two functions with one handler. A signature has a code for every parameter of the C function:

    i, u, f    an int, an unsigned int, a float
    p, z       a pointer or handle, and a size; both reach the handler as integers
    s          a string, which may not be null
    D, E, P    a dim3, a cudaExtent and a cudaPitchedPtr, by value
    W          a dim3 that C passes in two registers, which the handler takes as they are: x | y << 32, and z
    H          an interprocess handle of 64 bytes, by value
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
import threading
import traceback
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from pumice.cuda import abi
from pumice.cuda.loader.handlers import Handler
from pumice.cuda.session import SESSION
from pumice.cuda.status import IN_DRIVER, CudaError, Status, status_of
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
    "H": abi.CUipcEventHandle,
}

EXPORTS: dict[str, Export] = {}
# The threads that are running a host function or a callback of the program's, which may not call CUDA.
HOST_FUNCTION_THREADS: set[int] = set()

# Each function gets an entry of its own from this text, with only the steps that its signature needs. A launch and a
# wait are two calls, and loops over a signature would take as long as all the rest of them.
_ENTRY = """
def call({parameters}):
    try:
        {steps}
    except BaseException as error:
        return fail(error)
"""
CHECK_CONTEXT = ["context = thread.current", "if context.sticky or HOST_FUNCTION_THREADS: check_caller()"]
BIND_RUNTIME = "if not (context.is_held_by_runtime and thread.contexts): SESSION.bind_runtime()"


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
        self.structs = structs
        self.always = always
        self.raw = raw
        self.optional_result = optional_result
        self.of_runtime = name.startswith(("cuda", "__cuda"))

    def as_handler(self, per_thread: bool = False) -> Handler:
        """`per_thread` gives the form whose name ends in _ptsz or _ptds."""
        function = _with_per_thread_stream(self.call) if per_thread else self.call
        if SESSION.checker:
            from pumice.cuda.checks import calls

            function = calls.noted(function)
        return Handler(function, [_TYPES.get(code, _WORD) for code in self._c_codes])

    @cached_property
    def _c_codes(self) -> list[str]:
        return " ".join(self.codes).replace("W", "z u").split()

    @cached_property
    def call(self) -> Callable[..., int]:
        """This function takes the arguments as C passes them, and returns the status."""
        parameters = [f"argument{index}" for index in range(len(self._c_codes))]
        scope: dict[str, Any] = {
            **ENTRY_SCOPE,
            "invalid": lambda: CudaError(Status.INVALID_VALUE),
            "handler": self.handler,
            "fail": self._fail,
        }
        steps = []
        if not self.always:
            steps += CHECK_CONTEXT
            if self.of_runtime:
                steps.append(BIND_RUNTIME)
        steps += self._steps(parameters, scope)
        text = _ENTRY.format(parameters=", ".join(parameters), steps="\n        ".join(steps))
        exec(compile(text, f"<{self.name}>", "exec"), scope)
        call: Callable[..., int] = scope["call"]
        return call

    def _steps(self, parameters: list[str], scope: dict[str, Any]) -> list[str]:
        """Returns the statements that check the arguments, call the handler and store its results.

        The types that those statements name are added to `scope`.
        """
        structs = iter(self.structs)
        checks = []
        inputs = []
        results: list[str] = []
        for name, code in zip(parameters, self._c_codes, strict=True):
            is_result = code.startswith(">")
            if code == "*" or (is_result and not results and not self.optional_result):
                checks.append(f"if not {name}: raise invalid()")
            elif code == "s":
                checks.append(f"if {name} is None: raise invalid()")
            elif code == "0":
                checks.append(f"if {name}: raise invalid()")
            if is_result:
                scope[f"{name}_at"] = _TYPES.get(code[1], _WORD).from_address
                results.append(name)
            elif code in "*?":
                scope[f"{name}_at"] = next(structs).from_address
                inputs.append(f"{name}_at({name}) if {name} else None")
            elif code not in "0_":
                inputs.append(name)
        call = f"handler({', '.join(inputs)})"
        if self.raw:
            return [*checks, f"return int({call})"]
        if results:
            call = f"{', '.join(f'{name}_value' for name in results)} = {call}"
        stores = [f"if {name}: {name}_at({name}).value = {name}_value" for name in results]
        return [*checks, call, *stores, "return 0"]

    def _fail(self, error: BaseException) -> int:
        if isinstance(error, CudaError):
            status = error.status
        elif isinstance(error, Error):
            status = status_of(error)
            if isinstance(error, LaunchError):
                SESSION.sticky = status
        else:
            traceback.print_exception(error)
            status = Status.UNKNOWN
        if status is Status.NOT_READY:  # it is an answer, and cudaGetLastError never reports it
            return status
        if self.of_runtime:
            SESSION.thread.last_error = status
        else:
            status = IN_DRIVER.get(status, status)
        # After a kernel has failed every call fails, and the checker has already reported the cause.
        if SESSION.checker and not SESSION.sticky:
            from pumice.cuda.checks.api_errors import note_failed_call

            note_failed_call(self.name, status, error)
        return status


def check_caller() -> None:
    if threading.get_ident() in HOST_FUNCTION_THREADS:
        raise CudaError(Status.NOT_PERMITTED, "a host function may not call CUDA")
    if SESSION.sticky:
        raise CudaError(SESSION.sticky)


# These are the names that the steps CHECK_CONTEXT and BIND_RUNTIME use.
ENTRY_SCOPE = {
    "SESSION": SESSION,
    "HOST_FUNCTION_THREADS": HOST_FUNCTION_THREADS,
    "thread": SESSION.thread,
    "check_caller": check_caller,
}


def _with_per_thread_stream(call: Callable[..., int]) -> Callable[..., int]:
    """In this form of a function, stream 0 is the thread's own default stream and not the legacy one."""
    thread = SESSION.thread

    def call_per_thread(*arguments: Any) -> int:
        thread.null_stream = abi.CU_STREAM_PER_THREAD
        try:
            return call(*arguments)
        finally:
            thread.null_stream = abi.CU_STREAM_LEGACY

    return call_per_thread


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
