"""The helper functions: handles, their settings, and copies between the host and the device."""

from __future__ import annotations

import numpy as np

from pumice.cuda.allocations import ALLOCATIONS
from pumice.cuda.api.devices import VERSION as RUNTIME_VERSION
from pumice.cuda.libraries.calls import Call, Handle
from pumice.cuda.libraries.data_types import BYTE
from pumice.cuda.libraries.headers import cublas as header
from pumice.cuda.libraries.headers.common import cublasStatus
from pumice.cuda.libraries.headers.cublas import cublasMath
from pumice.cuda.libraries.operands import READ, WRITE, Operand, Use
from pumice.cuda.libraries.table import (
    EMULATION_SETTINGS,
    Library,
    Statuses,
    get_setting,
    get_stream,
    set_setting,
    set_stream,
)
from pumice.cuda.status import require

STATUSES = Statuses(
    invalid_value=cublasStatus.CUBLAS_STATUS_INVALID_VALUE,
    invalid_handle=cublasStatus.CUBLAS_STATUS_NOT_INITIALIZED,
    not_supported=cublasStatus.CUBLAS_STATUS_NOT_SUPPORTED,
    out_of_memory=cublasStatus.CUBLAS_STATUS_ALLOC_FAILED,
    execution_failed=cublasStatus.CUBLAS_STATUS_EXECUTION_FAILED,
)
_SYNONYMS = {
    **{f"{name}array": name for name in "ABCxy"},
    **{f"{name}_array": name for name in ("transa", "transb", "m", "n", "k", "alpha", "beta", "lda", "ldb", "ldc")},
    "group_size": "batchCount",
    "streamId": "stream",
    "batchSize": "batchCount",
    "executiontype": "executionType",
    "P": "ipiv",
    "devIpiv": "ipiv",
    "TauArray": "tau",
    "lda_inv": "ldainv",
}
LIBRARY = Library("cublas", header, STATUSES, _SYNONYMS)
MAJOR_WEIGHT = 10_000
_WORKSPACE_ALIGNMENT = 256
# All but the pointer mode only permit shortcuts, or share out the GPU. The full precision satisfies each of them.
_SETTINGS = f"(?P<setting>PointerMode|AtomicsMode|MathMode|SmCountTarget|{EMULATION_SETTINGS})"


@LIBRARY.serves("Set(?P<setting>MathMode)")
def set_math_mode(call: Call) -> None:
    flags = (
        cublasMath.CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION | cublasMath.CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH
    )
    require(call.mode & ~flags in list(cublasMath))
    set_setting(call)


@LIBRARY.serves("Set(?P<setting>SmCountTarget)")
def set_multiprocessor_count(call: Call) -> None:
    require(call.smCountTarget >= 0)
    set_setting(call)


LIBRARY.serves("Create")(LIBRARY.create)
LIBRARY.serves("Destroy", needs_device=False)(LIBRARY.destroy)
LIBRARY.serves("GetProperty", needs_device=False)(LIBRARY.get_property)
LIBRARY.serves("GetStatusName", needs_device=False)(LIBRARY.status_name)
LIBRARY.serves("GetStatusString", needs_device=False)(LIBRARY.status_text)
LIBRARY.serves("GetCudartVersion", needs_device=False)(lambda call: RUNTIME_VERSION)
LIBRARY.serves("SetStream")(set_stream)
LIBRARY.serves("GetStream")(get_stream)
LIBRARY.serves(f"Set{_SETTINGS}")(set_setting)
LIBRARY.serves(f"Get{_SETTINGS}")(get_setting)


@LIBRARY.serves("GetVersion", needs_device=False)
def get_version(call: Call) -> None:
    call.put("version", LIBRARY.version(MAJOR_WEIGHT))


@LIBRARY.serves("SetWorkspace")
def set_workspace(call: Call) -> None:
    """No routine needs a workspace on the device."""
    require(call.workspace % _WORKSPACE_ALIGNMENT == 0)


def _transfer(call: Call, source: str, to: str, shape: tuple[int, ...], steps: dict[str, tuple[int, ...]]) -> None:
    """The last axis is the bytes of an element. Either side may be the program's own memory."""

    def operand(name: str, use: Use) -> Operand:
        is_pageable = ALLOCATIONS.find(call[name]) is None and (use is READ) == (call.parts["way"] == "Set")
        return Operand(name, call[name], BYTE, shape, steps[name], use, is_pageable)

    require(call.elemSize > 0)
    call.owner = Handle(call.get("stream", 0))
    issue = call.submit if "stream" in call.parameters else call.wait_for
    issue(np.copyto, operand(to, WRITE), operand(source, READ))


@LIBRARY.serves("(?P<way>Set|Get)Vector(Async)?")
def transfer_vector(call: Call) -> None:
    source, to = (name for name, parameter in call.parameters.items() if parameter.stars)
    require(call.incx > 0 and call.incy > 0)
    size = call.elemSize
    _transfer(call, source, to, (call.n, size), {source: (call.incx * size, 1), to: (call.incy * size, 1)})


@LIBRARY.serves("(?P<way>Set|Get)Matrix(Async)?")
def transfer_matrix(call: Call) -> None:
    size = call.elemSize
    steps = {name: (call.leading_dimension(name, call.rows, call.cols) * size, size, 1) for name in "AB"}
    _transfer(call, "A", "B", (call.cols, call.rows, size), dict(steps))
