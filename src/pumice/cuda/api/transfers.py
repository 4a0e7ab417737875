"""What copies and fills share: boxes of bytes in pitched memory, and when the host waits for them.

The rules for waiting are those of "API synchronization behavior" in the driver's reference.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any, NamedTuple, TypeVar

from pumice.cuda.allocations import ALLOCATIONS
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.work import NodeType, Stream, Work, stream_of, wait_for_gpu
from pumice.runtime.transfers import Copy, Fill, Place


class Extent(NamedTuple):
    width: int  # in bytes
    height: int = 1
    depth: int = 1

    @property
    def size(self) -> int:
        return prod(self)


class Box:
    """The bytes that a copy or a fill reads or writes. `rows` is the count of rows from one slice to the next.

    A box that is not `on_device` may be anywhere, the program's own memory included.
    """

    __slots__ = ("allocation", "extent", "place")

    def __init__(self, address: int, extent: Extent, on_device: bool, pitch: int = 0, rows: int = 0) -> None:
        self.extent = extent
        self.place = Place(None, address, pitch, rows * pitch)
        span = self.place.span(extent)
        self.allocation = ALLOCATIONS.locate(address, span, on_device) if span else None
        if self.allocation:
            self.place = self.allocation.place(address, pitch, rows * pitch)

    @property
    def is_pageable(self) -> bool:
        return self.allocation is None

    @property
    def is_on_host(self) -> bool:
        return self.allocation is None or self.allocation.is_on_host

    @property
    def is_seen_by_host(self) -> bool:
        """Whether the program may touch the memory as soon as a synchronous function has returned."""
        return self.allocation is None or self.allocation.is_on_host or self.allocation.is_managed

    @property
    def syncs_copies(self) -> bool:
        return self.allocation is not None and self.allocation.syncs_copies


class Transfer(Work):
    """A copy, or a fill, which has no source."""

    __slots__ = ("source", "to")

    def __init__(self, to: Box, source: Box | bytes) -> None:
        """A fill is given the bytes of one element."""
        self.to = to
        self.source = source if isinstance(source, Box) else None
        if isinstance(source, Box):
            super().__init__(NodeType.MEMCPY, Copy(to.place, source.place, to.extent))
        else:
            super().__init__(NodeType.MEMSET, Fill(to.place, source, to.extent))

    @property
    def boxes(self) -> tuple[Box, ...]:
        return (self.to, self.source) if self.source else (self.to,)

    def staged(self) -> Work:
        """Returns the same copy, from a snapshot of its source."""
        assert self.source
        extent = self.to.extent
        rows = self.source.place.load(extent).copy()
        snapshot = Place(None, rows.ctypes.data, extent.width, extent.width * extent.height, rows)
        return Work(NodeType.MEMCPY, Copy(self.to.place, snapshot, extent))


def issue_synchronously(transfer: Transfer) -> None:
    """The host does not wait for a transfer within one GPU's memory, even in this form."""
    stream = stream_of(0)
    if stream.capture or not transfer.to.extent.size:
        stream.refuse_capture()
        return
    boxes = transfer.boxes
    if SESSION.current.syncs_copies or any(box.is_seen_by_host or box.syncs_copies for box in boxes):
        stream.run(transfer)
        return
    gpus = {box.allocation.gpu for box in boxes if box.allocation}
    if len(gpus) == 1:
        stream.submit(transfer)
        return
    # A copy between peers is serialized with all the work of both, and of the current GPU.
    stream.refuse_capture()
    for gpu in gpus | {stream.context.gpu}:
        wait_for_gpu(gpu)
    stream.run(transfer)


def issue_asynchronously(transfer: Transfer, stream: Stream) -> None:
    """The program may reuse pageable memory as soon as the call returns."""
    source = transfer.source
    if stream.capture or source is None or not transfer.to.extent.size:
        stream.submit(transfer)
    elif transfer.to.is_pageable or (transfer.to.is_on_host and source.is_on_host):
        stream.run(transfer)
    elif not source.is_pageable:
        stream.submit(transfer)
    elif stream.is_idle and not SESSION.checker:
        stream.run(transfer)  # this takes no longer than the snapshot would
    else:
        stream.submit(transfer.staged())


_Describe = TypeVar("_Describe", bound=Callable[..., Transfer])


def _async_name(name: str) -> str:
    """The asynchronous copies got a second version when the others did, but the fills were new in that release."""
    version = "_v2" if "Memcpy" in name and name.endswith("_v2") else ""
    return f"{name.removesuffix('_v2')}Async{version}"


def issues(
    names: str, signature: str, *structs: Any, has_twin: bool = True, **fixed: int
) -> Callable[[_Describe], _Describe]:
    """Exports functions that issue the transfer which the handler describes. `fixed` has further arguments for it.

    Each function's twin has `Async` in its name, and a stream after its other parameters.
    """

    def register(describe: _Describe) -> _Describe:
        transfer = partial(describe, **fixed)

        def in_default_stream(*arguments: Any) -> None:
            issue_synchronously(transfer(*arguments))

        def in_given_stream(*arguments: Any) -> None:
            *others, handle = arguments
            stream = stream_of(handle)
            issue_asynchronously(transfer(*others), stream)

        export(names, signature, *structs)(in_default_stream)
        if has_twin:
            export(" ".join(map(_async_name, names.split())), f"{signature} p", *structs)(in_given_stream)
        return describe

    return register
