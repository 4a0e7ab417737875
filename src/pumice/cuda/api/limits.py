"""The limits of a context, as the manual describes them under cudaDeviceSetLimit."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum

from pumice.cuda.api.devices import PERSISTING_CACHE_BYTES
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION, Context, Gpu
from pumice.cuda.status import Status, require
from pumice.ir.abi import MAX_PRIVATE_BYTES


class Limit(IntEnum):
    STACK_SIZE = 0
    PRINTF_FIFO_SIZE = 1
    MALLOC_HEAP_SIZE = 2
    DEV_RUNTIME_SYNC_DEPTH = 3
    DEV_RUNTIME_PENDING_LAUNCH_COUNT = 4
    MAX_L2_FETCH_GRANULARITY = 5
    PERSISTING_L2_CACHE_SIZE = 6


_DEFAULTS = {
    Limit.STACK_SIZE: 1 << 10,
    Limit.PRINTF_FIFO_SIZE: 1 << 20,
    Limit.MALLOC_HEAP_SIZE: 8 << 20,
    Limit.DEV_RUNTIME_SYNC_DEPTH: 2,
    Limit.DEV_RUNTIME_PENDING_LAUNCH_COUNT: 2048,
    Limit.MAX_L2_FETCH_GRANULARITY: 64,
    Limit.PERSISTING_L2_CACHE_SIZE: 0,
}
_MAXIMA = {Limit.STACK_SIZE: MAX_PRIVATE_BYTES, Limit.DEV_RUNTIME_SYNC_DEPTH: 24, Limit.MAX_L2_FETCH_GRANULARITY: 128}


def _fit_stacks(gpu: Gpu, contexts: set[Context]) -> None:
    """A GPU's contexts share its back end, so that has the largest stack that any of them has asked for."""
    sizes = [context.limits.get(Limit.STACK_SIZE, 0) for context in contexts]
    gpu.device.set_stack_size(max(sizes, default=0))


def restore_stack_size(gpu: Gpu) -> None:
    """A context that ends takes its stack size with it."""
    _fit_stacks(gpu, gpu.active)


# These buffers may refuse a new size.
_EFFECTS: dict[Limit, Callable[[int], None]] = {
    Limit.PRINTF_FIFO_SIZE: lambda size: SESSION.device.services.set_printf_size(size),
    Limit.MALLOC_HEAP_SIZE: lambda size: SESSION.device.services.set_heap_size(size),
}


def _known(number: int) -> Limit:
    require(number in _DEFAULTS, Status.UNSUPPORTED_LIMIT)
    return Limit(number)


@export("cuCtxGetLimit cudaDeviceGetLimit", ">z i")
def get_limit(number: int) -> int:
    limit = _known(number)
    return SESSION.current.limits.get(limit, _DEFAULTS[limit])


@export("cuCtxSetLimit cudaDeviceSetLimit", "i z")
def set_limit(number: int, value: int) -> None:
    limit = _known(number)
    require(value <= _MAXIMA.get(limit, value))
    if limit in _EFFECTS:
        _EFFECTS[limit](value)
    if limit is Limit.PERSISTING_L2_CACHE_SIZE:
        value = min(value, PERSISTING_CACHE_BYTES)
    context = SESSION.current
    context.limits[limit] = value
    if limit is Limit.STACK_SIZE:
        _fit_stacks(context.gpu, context.gpu.active | {context})
