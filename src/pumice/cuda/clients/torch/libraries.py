"""Keeps PyTorch away from cuDNN and NCCL, and from the kernels that it launches outside its operators."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pumice import cache
from pumice.cuda.clients.torch import door
from pumice.cuda.clients.torch.door import Tensor, torch
from pumice.cuda.clients.torch.gpu_only import convolution_format

_CYCLES_PER_SECOND = 1e9  # about a GPU's clock


def _keep_cudnn_off(is_wanted: bool) -> None:
    """The setting only chooses between two ways to the same results, and cuDNN's cannot run."""
    door.set_cudnn_enabled(False)


def _sleep(cycles: int) -> None:
    from pumice.cuda.clients.torch.streams import current_stream
    from pumice.cuda.work import NodeType, Work
    from pumice.runtime.work import HostCall

    pause = HostCall(lambda: time.sleep(cycles / _CYCLES_PER_SECOND))
    current_stream(torch.cuda.current_device()).submit(Work(NodeType.KERNEL, pause))


def _broadcast(tensor: Tensor, devices: Sequence[int]) -> list[Tensor]:
    return [tensor.to(torch.device("cuda", ordinal)) for ordinal in devices]


def _broadcast_out(tensor: Tensor, outputs: Sequence[Tensor]) -> list[Tensor]:
    return [output.copy_(tensor) for output in outputs]


def _broadcast_coalesced(tensors: Sequence[Tensor], devices: Sequence[int], buffer_size: int) -> list[list[Tensor]]:
    """`buffer_size` only sets how many tensors share a transfer."""
    return [[tensor.to(torch.device("cuda", ordinal)) for tensor in tensors] for ordinal in devices]


def _is_nccl_available(tensors: Any) -> bool:
    return False


def avoid_closed_libraries() -> None:
    _keep_cudnn_off(False)
    door.replace("set_cudnn_enabled", _keep_cudnn_off)
    vars(type(torch.backends.cudnn))["enabled"].setter = _keep_cudnn_off
    door.replace("convolution_format", convolution_format)  # so that torch.compile expects what the kernels give
    door.replace("sleep", _sleep)
    door.replace("broadcast", _broadcast)
    door.replace("broadcast_out", _broadcast_out)
    door.replace("broadcast_coalesced", _broadcast_coalesced)
    torch.cuda.nccl.is_available = _is_nccl_available
    if torch.distributed.is_available():
        from pumice.cuda.clients.torch import collectives

        collectives.replace_nccl()


def offer_runtime_to_linker() -> None:
    """Extensions link with -lcudart, and the toolkit from PyPI has no file of that name."""
    major = torch.version.cuda.partition(".")[0]
    runtime = Path(os.environ["PUMICE_CUDA_DIR"], f"libcudart.so.{major}")
    folder = cache.cached_folder(("cudart", runtime), lambda path: (path / "libcudart.so").symlink_to(runtime))
    os.environ["LIBRARY_PATH"] = os.pathsep.join(filter(None, [os.environ.get("LIBRARY_PATH"), str(folder)]))
