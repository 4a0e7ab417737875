"""What copies and fills share: boxes of bytes in pitched memory, and the export of each function with its twin."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pumice.cuda.allocations import ALLOCATIONS, Bytes
from pumice.cuda.exports import export
from pumice.cuda.session import SESSION
from pumice.cuda.work import Work, stream_of

_Describe = TypeVar("_Describe", bound=Callable[..., Work])


def _async_name(name: str) -> str:
    """The asynchronous copies got a second version when the others did, but the fills were new in that release."""
    version = "_v2" if "Memcpy" in name and name.endswith("_v2") else ""
    return f"{name.removesuffix('_v2')}Async{version}"


def issues(
    names: str, signature: str, *structs: Any, has_twin: bool = True, **fixed: int
) -> Callable[[_Describe], _Describe]:
    """Exports functions that submit the work which the handler describes. `fixed` has further arguments for it.

    Each function's twin has `Async` in its name, and a stream after its other parameters.
    """

    def register(describe: _Describe) -> _Describe:
        work = partial(describe, **fixed)

        def in_default_stream(*arguments: Any) -> None:
            stream_of(0).submit(work(*arguments))

        def in_given_stream(*arguments: Any) -> None:
            *others, stream = arguments
            stream_of(stream).submit(work(*others))

        export(names, signature, *structs)(in_default_stream)
        if has_twin:
            export(" ".join(map(_async_name, names.split())), f"{signature} p", *structs)(in_given_stream)
        return describe

    return register


class Extent(NamedTuple):
    width: int  # in bytes
    height: int = 1
    depth: int = 1

    @property
    def size(self) -> int:
        return self.width * self.height * self.depth


class Box:
    """The bytes that a copy or a fill reads or writes. `rows` is the count of rows from one slice to the next.

    A box that is not `on_device` may be anywhere, the program's own memory included.
    """

    def __init__(self, address: int, extent: Extent, on_device: bool, pitch: int = 0, rows: int = 0) -> None:
        self.address = address
        self.extent = extent
        self.on_device = on_device
        self.strides = (rows * pitch, pitch, 1)
        last_row = (extent.depth - 1) * rows + extent.height - 1
        self.span = last_row * pitch + extent.width if extent.size else 0  # from its first byte to its last
        self.is_solid = self.span == extent.size
        self.is_remote = bool(self.span) and ALLOCATIONS.is_remote(address, self.span, on_device)

    def _shaped(self, data: Bytes) -> Bytes:
        shape = (self.extent.depth, self.extent.height, self.extent.width)
        return np.ndarray(shape, np.uint8, data, strides=self.strides)

    def read(self) -> Bytes:
        """The bytes by slice, row and column. Where the host can reach them, this is a view."""
        with ALLOCATIONS.opened(self.address, self.span, self.on_device, read=True, write=False) as data:
            return self._shaped(data)

    def write(self, values: Any) -> None:
        """Stores elements, of any size, by slice, row and column. It leaves the gaps between rows as they are."""
        device = SESSION.device
        if self.is_solid or not self.is_remote:
            self._write_span(values, read_gaps=False)
        elif device.target.check:
            self._write_rows(values)  # the checker must not take the gaps to have been written
        else:
            with device.backend.lock:  # no other thread may write to the gaps before they are put back
                self._write_span(values, read_gaps=True)

    def _write_span(self, values: Any, read_gaps: bool) -> None:
        with ALLOCATIONS.opened(self.address, self.span, self.on_device, read=read_gaps, write=True) as data:
            self._shaped(data).view(values.dtype)[...] = values

    def _write_rows(self, values: Any) -> None:
        width, height, depth = self.extent
        staged = np.empty((depth, height, width), np.uint8)
        staged.view(values.dtype)[...] = values
        slice_bytes, pitch, _ = self.strides
        for z, y in np.ndindex(depth, height):
            SESSION.device.backend.write(self.address + z * slice_bytes + y * pitch, staged[z, y].data)
