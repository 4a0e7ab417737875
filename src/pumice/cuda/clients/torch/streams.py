"""Puts each call of an operator in the order of the current stream.

On an idle stream the operator runs at once, which no program can tell from its running a moment later. A busy stream
gets a little time to finish. After that the operator joins its queue, since the stream may be waiting for the host.
"""

from __future__ import annotations

from functools import cache
from typing import Any

from pumice.cuda.clients.torch import deferred, door, generators, immediate
from pumice.cuda.clients.torch.door import Generator, torch
from pumice.cuda.clients.torch.memory import is_dense, is_pinned, tensors_in
from pumice.cuda.clients.torch.operators import Operator
from pumice.cuda.session import SESSION
from pumice.cuda.status import CudaError
from pumice.cuda.work import Stream, raise_failure, stream_of
from pumice.runtime.queues import busy_queues

# To queue an operator takes a rehearsal, which costs as much as the operator. So the caller first waits long enough
# for most kernels to end, and then for several times as long as a simple operator takes on tensors of this size.
_PATIENCE_SECONDS = 2e-3
_PATIENCE_SECONDS_PER_ELEMENT = 4e-9

# For each stream, the count of its queue's pieces that includes the last operator to have been queued.
_last_queued: dict[Stream, int] = {}


@cache
def _stream(ordinal: int, handle: int) -> Stream:
    SESSION.push(SESSION.gpus[ordinal].primary)
    try:
        return stream_of(handle)
    finally:
        SESSION.pop()


def current_stream(ordinal: int) -> Stream:
    return _stream(ordinal, door.current_stream_handle(ordinal))


def _as_torch_error(error: CudaError) -> Exception:
    exception: Exception = torch.AcceleratorError(f"CUDA error: {torch.cuda.CudaError(int(error.status))}")
    return exception


def call(operator: Operator, /, *args: Any, **kwargs: Any) -> Any:
    named = dict(zip(operator.parameters, args, strict=False))
    named.update(kwargs)
    try:
        with door.without_torch_function(), door.below_autograd():
            device = operator.device_of(named)
            if device is not None:
                return _serve(operator, named, device)
    except CudaError as error:
        raise _as_torch_error(error) from None
    return door.call_generic_kernel(operator.overload, *args, **kwargs)


def _serve(operator: Operator, named: dict[str, Any], device: Any) -> Any:
    stream = current_stream(device.index)
    generator = None
    if operator.is_random and ("dropout_p" not in operator.parameters or named.get("dropout_p")):
        generator = generators.cuda_generator(named.get("generator"), device.index)
    if door.sync_debug_mode() and deferred.needs_host(operator, named):
        torch.cuda.current_stream(device).synchronize()  # this gives the warning or the error that was asked for
    if stream.capture:
        results = _capture(operator, named, device, stream, generator)
    elif busy_queues() or SESSION.checker:
        results = _run_or_queue(operator, named, device, stream, generator)
    else:
        results = immediate.run(operator, named, device, stream, generator)
    if not operator.returned:
        return results
    if len(operator.returned) == 1:
        return named[operator.returned[0]]
    return tuple(named[name] for name in operator.returned)


def _capture(
    operator: Operator, named: dict[str, Any], device: Any, stream: Stream, generator: Generator | None
) -> Any:
    if deferred.needs_host(operator, named):
        stream.refuse_capture()
    results, work = deferred.prepare(operator, named, deferred.rehearse(operator, named), device, generator)
    stream.submit(work)
    return results


def _run_or_queue(
    operator: Operator, named: dict[str, Any], device: Any, stream: Stream, generator: Generator | None
) -> Any:
    """A copy between GPUs runs in the source's stream, and has a place in the order of the target's stream too."""
    peer = None
    if operator.is_copy and named["self"].is_cuda and named["self"].device != device:
        peer = current_stream(named["self"].get_device())
        stream.wait_for(peer.fence())
    if deferred.needs_host(operator, named):
        results = immediate.run(operator, named, device, stream, generator, waits_on_gpu=True)
    elif not _is_held_by_checker(operator, named) and (stream.is_idle or _finishes_soon(stream, named)):
        results = immediate.run(operator, named, device, stream, generator)
    else:
        results = _queue(operator, named, device, stream, generator)
    if peer:
        peer.wait_for(stream.fence())
    return results


def _is_held_by_checker(operator: Operator, named: dict[str, Any]) -> bool:
    """A copy to or from pinned memory is always queued, so that the checker can see the host use that too early."""
    if not (SESSION.checker and operator.is_copy):
        return False
    tensors = tensors_in(named)
    pinned = [tensor for tensor in tensors if not tensor.is_cuda and is_dense(tensor) and is_pinned(tensor)]
    for tensor in pinned:
        SESSION.checker.note_unseen_reuse(tensor.data_ptr())
    return bool(pinned) and all(map(is_dense, tensors))


def _queue(operator: Operator, named: dict[str, Any], device: Any, stream: Stream, generator: Generator | None) -> Any:
    raise_failure(stream.context)
    try:
        rehearsal = deferred.rehearse(operator, named)
    except deferred.KERNEL_ERRORS:  # only the real contents can show whether the call is at fault
        return immediate.run(operator, named, device, stream, generator)
    results, work = deferred.prepare(operator, named, rehearsal, device, generator)
    stream.submit(work)
    _last_queued[stream] = stream.queue.submitted
    return results


def _finishes_soon(stream: Stream, named: dict[str, Any]) -> bool:
    seconds = _PATIENCE_SECONDS_PER_ELEMENT * sum(tensor.numel() for tensor in tensors_in(named))
    is_known_to_be_slow = stream.queue.finished < _last_queued.get(stream, 0)
    if not is_known_to_be_slow:
        seconds += _PATIENCE_SECONDS
    fence = stream.fence()
    if SESSION.checker:
        SESSION.checker.before_wait(SESSION.checker.clock_of(fence))
    return fence.wait(seconds)
