"""Error codes as text, and the runtime's last error."""

from __future__ import annotations

import re

from pumice.cuda import abi
from pumice.cuda.c_data import lasting_string, value_at
from pumice.cuda.enums import names_in
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require

_UNKNOWN = "unrecognized error code"
# Programs match these descriptions. Any other code is described by the words of its name.
_DESCRIPTIONS: dict[int, str] = {
    Status.SUCCESS: "no error",
    Status.INVALID_VALUE: "invalid argument",
    Status.OUT_OF_MEMORY: "out of memory",
    Status.INVALID_CONFIGURATION: "invalid configuration argument",
    Status.INVALID_DEVICE: "invalid device ordinal",
    Status.ILLEGAL_ADDRESS: "an illegal memory access was encountered",
    Status.ASSERT: "device-side assert triggered",
    Status.LAUNCH_FAILED: "unspecified launch failure",
    Status.NOT_SUPPORTED: "operation not supported",
}


def _description(code: int) -> str:
    if code in _DESCRIPTIONS:
        return _DESCRIPTIONS[code]
    if name := names_in(abi.cudaError).get(code):
        return " ".join(re.findall(r"[A-Z][a-z]+", name.removeprefix("cudaError"))).lower()
    if name := names_in(abi.CUresult).get(code):
        return name.removeprefix("CUDA_ERROR_").replace("_", " ").lower()
    return _UNKNOWN


@export("cudaGetErrorName", "i", always=True, raw=True)
def runtime_name(code: int) -> int:
    return lasting_string(names_in(abi.cudaError).get(code, _UNKNOWN))


@export("cudaGetErrorString", "i", always=True, raw=True)
def runtime_description(code: int) -> int:
    return lasting_string(_description(code))


def _give_text(code: int, result: int, text: str) -> None:
    """The driver answers an unknown code with an error, and a null string too."""
    is_known = code in names_in(abi.CUresult)
    value_at(result).value = lasting_string(text) if is_known else 0
    require(is_known)


@export("cuGetErrorName", "i p", always=True)
def driver_name(code: int, result: int) -> None:
    _give_text(code, result, names_in(abi.CUresult).get(code, _UNKNOWN))


@export("cuGetErrorString", "i p", always=True)
def driver_description(code: int, result: int) -> None:
    _give_text(code, result, _description(code))


@export("cudaPeekAtLastError", always=True, raw=True)
def peek() -> int:
    return SESSION.thread.last_error


@export("cudaGetLastError", always=True, raw=True)
def take() -> int:
    error = SESSION.thread.last_error
    SESSION.thread.last_error = Status.SUCCESS
    return error
