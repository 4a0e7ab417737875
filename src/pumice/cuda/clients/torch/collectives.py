"""Serves NCCL's process groups with Gloo, and fills in the cases that Gloo lacks on CUDA tensors."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partialmethod
from typing import Any

from pumice.cuda.clients.torch import door
from pumice.cuda.clients.torch.door import Kernel, Tensor, torch


class _Receipt(torch.distributed.Work):  # type: ignore[misc]
    """A message arrives in the host's memory, and goes to its CUDA tensor when the program waits for it."""

    def __init__(self, work: Any, message: Tensor, target: Tensor) -> None:
        super().__init__()
        # Gloo notices that a message has come only in a thread that waits for it.
        self.arrival = ThreadPoolExecutor(1).submit(work.wait)
        self.message = message
        self.target = target

    def wait(self, timeout: timedelta | None = None) -> bool:
        self.arrival.result(timeout.total_seconds() if timeout else None)
        if self.message is not None:
            self.target.detach().copy_(self.message)
            self.message = None
        return True

    def is_completed(self) -> bool:
        return self.arrival.done() and self.wait()


def _send(send: Kernel, group: Any, tensors: list[Tensor], *args: Any) -> Any:
    """Gloo would read a CUDA tensor's address as the host's, and would not wait for the stream."""
    (tensor,) = tensors
    if not tensor.is_cuda:
        return send(group, tensors, *args)
    return door.backend_of_group(group, tensor.device).send([tensor.detach().cpu()], *args)


def _receive(receive: Kernel, group: Any, tensors: list[Tensor], *args: Any) -> Any:
    (tensor,) = tensors
    if not tensor.is_cuda:
        return receive(group, tensors, *args)
    message = torch.empty_like(tensor, device="cpu")
    return _Receipt(door.backend_of_group(group, tensor.device).recv([message], *args), message, tensor)


def _gather(gather: Kernel, group: Any, outputs: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
    """NCCL lets the ranks give tensors of different sizes, and then broadcasts each in turn."""
    has_lists = isinstance(inputs, list)
    parts = outputs[0] if has_lists else outputs
    own = inputs[0] if has_lists else inputs
    if not own.is_cuda or all(part.shape == own.shape for part in parts):
        return gather(group, outputs, inputs, *args, **kwargs)
    parts[group.rank()].detach().copy_(own.detach().reshape_as(parts[group.rank()]))
    for rank, part in enumerate(parts):
        work = group.broadcast(part, rank)
        work.wait()
    return work


def _on_flat_tensors(collective: Kernel, group: Any, output: Tensor, input: Tensor, *args: Any, **kwargs: Any) -> Any:
    """NCCL asks only for the right number of elements, where Gloo splits the first dimension among the ranks."""
    if output.is_cuda and output.is_contiguous():
        return collective(group, output.view(-1), input.reshape(-1), *args, **kwargs)
    return collective(group, output, input, *args, **kwargs)


# Each of these takes the method of `ProcessGroup` that it replaces, and then that method's arguments.
_ADAPTERS: dict[str, Kernel] = {
    "send": _send,
    "recv": _receive,
    "allgather": _gather,
    "all_gather_single": _on_flat_tensors,
    "reduce_scatter_single": _on_flat_tensors,
}


def replace_nccl() -> None:
    door.use_gloo_for_nccl()
    group = torch.distributed.ProcessGroup
    for name, adapter in _ADAPTERS.items():
        setattr(group, name, partialmethod(_call, adapter, getattr(group, name)))


def _call(group: Any, adapter: Kernel, method: Kernel, /, *args: Any, **kwargs: Any) -> Any:
    return adapter(method, group, *args, **kwargs)
