"""Reports the calls of CUDA that return an error, which programs so often ignore."""

from __future__ import annotations

import os
import re
from enum import IntEnum

from pumice.cuda import abi
from pumice.cuda.checks.callers import is_clients_call
from pumice.cuda.enums import names_in
from pumice.cuda.status import Status
from pumice.findings.finding import Finding, Kind, Party
from pumice.findings.host_stacks import host_stack
from pumice.findings.reporting import report

# These statuses answer a question, for the functions that fit the pattern. Programs ask in order to find out.
_ANSWERS = {
    Status.NOT_FOUND: r".*",
    Status.PEER_ACCESS_ALREADY_ENABLED: r".*",
    Status.GRAPH_UPDATE_FAILURE: r".*",
    Status.DEINITIALIZED: r".*",
    Status.NO_DEVICE: r"cuInit|cudaGetDeviceCount",
    Status.INVALID_VALUE: r"cu(da)?PointerGetAttributes?|cuMemGetAddressRange.*|cu(da|Mem)HostGetFlags",
    Status.INVALID_CONTEXT: r"cuCtxGet.*",
    Status.UNSUPPORTED_LIMIT: r"cu(daDevice|Ctx)GetLimit",
    Status.NOT_SUPPORTED: r"cuGetExportTable",
}
_LAUNCHES = r"Launch(?!HostFunc)|AddKernelNode|KernelNodeSetParams"


def _is_allowed() -> bool:
    return bool(os.environ.get("PUMICE_ALLOW_API_ERRORS"))


def _report(message: str) -> None:
    report(Finding(Kind.API_ERROR, message, None, (Party("called", "", host_stack()),)))


def note_failed_call(function: str, status: Status, error: BaseException) -> None:
    """A client raises an exception for a launch that is refused, but that is reported all the same."""
    if _is_allowed() or re.fullmatch(_ANSWERS.get(status, ""), function):
        return
    if re.search(_LAUNCHES, function):
        message = f"{function} refused a launch: {error}"
    elif is_clients_call():
        return
    else:
        names = names_in(abi.cudaError if function.startswith(("cuda", "__cuda")) else abi.CUresult)
        message = f"{function} returned {names.get(status, status.name)}"
        if reason := getattr(error, "reason", error):
            message += f": {reason}"
    _report(message)


def note_failed_library_call(function: str, status: IntEnum, bad_argument: str | None) -> None:
    """An argument that NVIDIA's library would not have refused is reported whoever has given it."""
    if bad_argument:
        _report(f"{function}: {bad_argument}")
    elif not _is_allowed() and not is_clients_call():
        _report(f"{function} returned {status.name}")
