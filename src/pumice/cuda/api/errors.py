"""Error codes as text, and the runtime's last error."""

from __future__ import annotations

import re

from pumice.cuda import abi
from pumice.cuda.exports import export, lasting
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require

_DRIVER_NAMES = {code: name for name, code in vars(abi.CUresult).items() if name.startswith("CUDA")}
_RUNTIME_NAMES = {code: name for name, code in vars(abi.cudaError).items() if name.startswith("cuda")}
_UNKNOWN = "unrecognized error code"
# Programs match these. The other descriptions are the codes' names as words.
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


@export("cudaGetErrorName", "i", always=True, raw=True)
def runtime_name(code: int) -> int:
    return lasting(_RUNTIME_NAMES.get(code, _UNKNOWN))


@export("cudaGetErrorString", "i", always=True, raw=True)
def runtime_description(code: int) -> int:
    name = _RUNTIME_NAMES.get(code) or _DRIVER_NAMES.get(code, "").title()
    return lasting(_DESCRIPTIONS.get(code) or " ".join(re.findall(r"(?<=.)[A-Z][a-z]+", name)[1:]).lower() or _UNKNOWN)


@export("cuGetErrorName", "i >p", always=True)
def driver_name(code: int) -> int:
    require(code in _DRIVER_NAMES)
    return lasting(_DRIVER_NAMES[code])


@export("cuGetErrorString", "i >p", always=True)
def driver_description(code: int) -> int:
    require(code in _DRIVER_NAMES)
    return runtime_description(code)


@export("cudaPeekAtLastError", always=True, raw=True)
def peek() -> int:
    return SESSION.thread.last_error


@export("cudaGetLastError", always=True, raw=True)
def take() -> int:
    error, SESSION.thread.last_error = SESSION.thread.last_error, Status.SUCCESS
    return error
