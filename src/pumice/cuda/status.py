"""CUDA's status codes. The driver and the runtime give the same numbers to those that both have."""

from __future__ import annotations

import sys
from enum import IntEnum

from pumice.errors import CheckError, CompileError, Error, LaunchError, OutOfMemoryError, UnsupportedError
from pumice.ir.attributes import Fault


class Status(IntEnum):
    SUCCESS = 0
    INVALID_VALUE = 1
    OUT_OF_MEMORY = 2
    DEINITIALIZED = 4
    INVALID_CONFIGURATION = 9
    INVALID_PITCH = 12
    INVALID_SYMBOL = 13
    INVALID_CHANNEL_DESCRIPTOR = 20
    INVALID_DIRECTION = 21
    INVALID_FILTER_SETTING = 26
    INVALID_DEVICE_FUNCTION = 98
    NO_DEVICE = 100
    INVALID_DEVICE = 101
    INVALID_IMAGE = 200
    INVALID_CONTEXT = 201
    NO_BINARY_FOR_GPU = 209
    UNSUPPORTED_LIMIT = 215
    PEER_ACCESS_UNSUPPORTED = 217
    INVALID_PTX = 218
    FILE_NOT_FOUND = 301
    OPERATING_SYSTEM = 304
    INVALID_HANDLE = 400
    ILLEGAL_STATE = 401
    LOSSY_QUERY = 402
    NOT_FOUND = 500
    NOT_READY = 600
    ILLEGAL_ADDRESS = 700
    MISALIGNED_ADDRESS = 716
    PEER_ACCESS_ALREADY_ENABLED = 704
    PEER_ACCESS_NOT_ENABLED = 705
    CONTEXT_IS_DESTROYED = 709
    ASSERT = 710
    ALREADY_REGISTERED = 712
    NOT_REGISTERED = 713
    STACK_ERROR = 714
    LAUNCH_FAILED = 719
    COOPERATIVE_LAUNCH_TOO_LARGE = 720
    NOT_PERMITTED = 800
    NOT_SUPPORTED = 801
    CAPTURE_UNSUPPORTED = 900
    CAPTURE_INVALIDATED = 901
    CAPTURE_MERGE = 902
    CAPTURE_UNMATCHED = 903
    CAPTURE_UNJOINED = 904
    CAPTURE_ISOLATION = 905
    CAPTURE_IMPLICIT = 906
    CAPTURED_EVENT = 907
    CAPTURE_WRONG_THREAD = 908
    GRAPH_UPDATE_FAILURE = 910
    GRAPH_RECAPTURE_FAILURE = 918
    UNKNOWN = 999


# The driver has none of these statuses of the runtime, and gives the more general one in their place.
IN_DRIVER = {
    Status.INVALID_CONFIGURATION: Status.INVALID_VALUE,
    Status.INVALID_PITCH: Status.INVALID_VALUE,
    Status.INVALID_CHANNEL_DESCRIPTOR: Status.INVALID_VALUE,
    Status.INVALID_FILTER_SETTING: Status.INVALID_VALUE,
    Status.INVALID_DEVICE_FUNCTION: Status.INVALID_HANDLE,
}


class CudaError(Exception):
    """A call has failed. The program gets only the status; the reason is for the checker's report."""

    def __init__(self, status: Status, reason: str = "") -> None:
        super().__init__(reason or status.name.lower().replace("_", " "))
        self.status = status
        self.reason = reason


_OF_ERRORS = {
    OutOfMemoryError: Status.OUT_OF_MEMORY,
    CompileError: Status.INVALID_PTX,
    UnsupportedError: Status.NOT_SUPPORTED,
}
_OF_FAULTS = {
    **dict.fromkeys([Fault.GLOBAL_ACCESS, Fault.SHARED_ACCESS, Fault.PRIVATE_ACCESS], Status.ILLEGAL_ADDRESS),
    Fault.ASSERTION: Status.ASSERT,
    Fault.STACK_OVERFLOW: Status.STACK_ERROR,
}
_OF_FINDINGS = {
    "OUT_OF_BOUNDS": Status.ILLEGAL_ADDRESS,
    "USE_AFTER_FREE": Status.ILLEGAL_ADDRESS,
    "MISALIGNED": Status.MISALIGNED_ADDRESS,
}
_said: set[str] = set()


def say(message: str) -> None:
    """Prints a message on standard error, once. A status code cannot carry the cause of a failure."""
    if message not in _said:
        _said.add(message)
        print(f"pumice: {message}", file=sys.stderr, flush=True)


def unsupported(what: str) -> CudaError:
    """Names a missing feature on standard error, and returns the error to raise."""
    message = f"{what} is not supported"
    say(message)
    return CudaError(Status.NOT_SUPPORTED, message)


def require(condition: object, status: Status = Status.INVALID_VALUE) -> None:
    if not condition:
        raise CudaError(status)


def is_reported(error: Exception) -> bool:
    return isinstance(error, CheckError) and error.is_reported


def status_of(error: Error) -> Status:
    """Translates an error of the compiler or the device, and prints its message if the status would not explain it."""
    if not isinstance(error, OutOfMemoryError) and not is_reported(error):
        say(str(error))
    if isinstance(error, CheckError):
        for finding in error.findings:
            if finding.kind.name in _OF_FINDINGS:
                return _OF_FINDINGS[finding.kind.name]
    if isinstance(error, LaunchError):
        return next((status for fault, status in _OF_FAULTS.items() if fault in str(error)), Status.LAUNCH_FAILED)
    return _OF_ERRORS.get(type(error), Status.INVALID_VALUE)
