"""The handles of cuBLASXt. Its routines are those of level 3, and take matrices in the program's own memory too.

The settings say how to share a routine out among the GPUs and the host, which cannot change its result.
"""

from __future__ import annotations

from pumice.cuda.libraries.calls import Call, Handle
from pumice.cuda.libraries.cublas.handles import LIBRARY
from pumice.cuda.libraries.table import get_setting, set_setting
from pumice.cuda.session import SESSION
from pumice.cuda.status import require

_DEFAULT_BLOCK_DIM = 1024


class XtHandle(Handle):
    reaches_host = True


@LIBRARY.serves("XtCreate")
def create(call: Call) -> None:
    require(call.handle)
    call.put("handle", SESSION.add(XtHandle(settings={"BlockDim": _DEFAULT_BLOCK_DIM})))


def _chosen_gpus(call: Call) -> set[int]:
    ordinals = set(call.on_host("deviceId", call.nbDevices).tolist())
    require(ordinals and ordinals <= set(range(len(SESSION.gpus))))
    return ordinals


@LIBRARY.serves("XtDeviceSelect")
def select_gpus(call: Call) -> None:
    _chosen_gpus(call)


@LIBRARY.serves("XtGetNumBoards")
def count_boards(call: Call) -> None:
    call.put("nbBoards", len(_chosen_gpus(call)))


@LIBRARY.serves("XtMaxBoards")
def count_all_boards(call: Call) -> None:
    call.put("nbGpuBoards", len(SESSION.gpus))


@LIBRARY.serves("XtSet(?P<setting>BlockDim)")
def set_block_dim(call: Call) -> None:
    require(call.blockDim > 0)
    set_setting(call)


@LIBRARY.serves("XtSetCpuRatio")
def set_share_of_host(call: Call) -> None:
    require(0 <= call.ratio <= 1)


LIBRARY.serves("XtDestroy", needs_device=False)(LIBRARY.destroy)
LIBRARY.serves("XtSet(?P<setting>PinningMemMode|CpuRoutine)")(set_setting)
LIBRARY.serves("XtGet(?P<setting>BlockDim|PinningMemMode)")(get_setting)
