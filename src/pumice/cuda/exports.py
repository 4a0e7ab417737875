"""The table of CUDA functions, and the passage between C and their handlers.

    @export("cuMemAlloc_v2 cudaMalloc", ">p z")

declares two functions. In a signature, `i` is an int, `u` an unsigned one, `b` and `h` unsigned ones of 8 and
16 bits, `f` a float, and `p` and `z` have 64 bits. `s` is a string, `D`, `E` and `P` are a dim3, a
cudaExtent and a cudaPitchedPtr. `*` is a
pointer to the next of the structures given after the signature, or None. `>` marks a pointer to a result, which
the handler returns instead of taking. `_` is a word that the handler does not take. Parameters left off the
end are ignored.
"""

from __future__ import annotations

import ctypes
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from pumice.cuda import abi
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError, Status, status_of
from pumice.errors import Error, LaunchError

_Handler = TypeVar("_Handler", bound=Callable[..., Any])
_TYPES: dict[str, Any] = {
    "i": ctypes.c_int32,
    "u": ctypes.c_uint32,
    "b": ctypes.c_uint8,
    "h": ctypes.c_uint16,
    "f": ctypes.c_float,
    "s": ctypes.c_char_p,
    "D": abi.dim3,
    "E": abi.cudaExtent,
    "P": abi.cudaPitchedPtr,
}

EXPORTS: dict[str, Export] = {}


class Export:
    def __init__(
        self, name: str, codes: list[str], structs: tuple[Any, ...], handler: Callable[..., Any], **traits: bool
    ) -> None:
        self.codes, self.structs, self.handler = codes, structs, handler
        self.of_runtime = name.startswith(("cuda", "__cuda"))
        self.always, self.raw = traits.get("always", False), traits.get("raw", False)
        self.inputs = [code for code in codes if code[0] != ">"]
        self.outputs = [
            (index, _TYPES.get(code[1], ctypes.c_uint64)) for index, code in enumerate(codes) if code[0] == ">"
        ]

    def invoke(self, *arguments: Any) -> Any:
        """Takes the inputs as C has them, and returns the results. Raises only CudaError."""
        try:
            if SESSION.sticky and not self.always:
                raise CudaError(SESSION.sticky)
            if self.of_runtime and not SESSION.thread.contexts:
                SESSION.thread.contexts.append(PRIMARY_CONTEXT)
            structs = iter(self.structs)
            taken = [(code, value) for code, value in zip(self.inputs, arguments, strict=False) if code != "_"]
            return self.handler(*(_at(next(structs), value) if code == "*" else value for code, value in taken))
        except Error as error:
            status = status_of(error)
            if isinstance(error, LaunchError):
                SESSION.sticky = status
            raise CudaError(status) from None

    def call(self, *arguments: Any) -> int:
        try:
            result = self.invoke(*(a for a, code in zip(arguments, self.codes, strict=True) if code[0] != ">"))
            for (index, kind), value in zip(self.outputs, result if len(self.outputs) > 1 else [result], strict=False):
                if arguments[index]:
                    kind.from_address(arguments[index]).value = value
            return int(result or 0) if self.raw else 0
        except CudaError as error:
            status = error.status
        except BaseException:  # ctypes would swallow it, and report success
            traceback.print_exc()
            status = Status.UNKNOWN
        if self.of_runtime:
            SESSION.thread.last_error = status
        return status

    def as_c_function(self) -> Any:
        return ctypes.CFUNCTYPE(ctypes.c_uint64, *(_TYPES.get(code, ctypes.c_uint64) for code in self.codes))(self.call)


PRIMARY_CONTEXT = 0xC000


def _at(struct: Any, address: int) -> Any:
    return struct.from_address(address) if address else None


def export(names: str, signature: str = "", *structs: Any, **traits: bool) -> Callable[[_Handler], _Handler]:
    """`always` lets it work after a kernel has failed. With `raw`, the handler's result is the function's.

    A name that ends in `@12` is for libcudart.so.12 alone.
    """

    def register(handler: _Handler) -> _Handler:
        for name in names.split():
            EXPORTS[name] = Export(name, signature.split(), structs, handler, **traits)
        return handler

    return register


def words(address: int, count: int, kind: Any = ctypes.c_uint64) -> Any:
    """A C array."""
    return (kind * count).from_address(address) if count else []


_STRINGS: dict[str, ctypes.Array[ctypes.c_char]] = {}


def lasting(text: str) -> int:
    """The address of a C string that is never freed."""
    return ctypes.addressof(_STRINGS.setdefault(text, ctypes.create_string_buffer(text.encode())))


def put_string(address: int, room: int, text: str) -> None:
    data = text.encode()[: max(room - 1, 0)] + b"\0"
    ctypes.memmove(address, data, min(len(data), room))


def fill_list(address: int, count_address: int, items: list[int]) -> None:
    """For a function that gives the count if the array is null, and else as many items as there is room for."""
    count = ctypes.c_size_t.from_address(count_address)
    if address:
        words(address, count.value)[:] = (items + [0] * count.value)[: count.value]
    count.value = min(count.value, len(items)) if address else len(items)
