"""Callbacks for the driver's log, which PyTorch registers as it starts.

The log stays empty, since Pumice explains a failure on standard error, so no callback ever has a message to get.
"""

from __future__ import annotations

from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require


class _Listener:
    pass


@export("cuLogsRegisterCallback cudaLogsRegisterCallback", "p _ >p", always=True, optional_result=True)
def register_callback(function: int) -> int:
    require(function)
    return SESSION.add(_Listener())


@export("cuLogsUnregisterCallback cudaLogsUnregisterCallback", "p", always=True)
def unregister_callback(handle: int) -> None:
    SESSION.remove(handle, _Listener, Status.INVALID_VALUE)
