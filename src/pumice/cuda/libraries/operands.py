"""The memory that a library's routine uses, and the piece of work that gives it to the routine as NumPy arrays.

An array is the device's memory itself where the host can reach that, and otherwise a copy with the same strides.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

import numpy as np

from pumice.cuda.allocations import ALLOCATIONS, Kind
from pumice.cuda.libraries.data_types import BYTE, POINTER, Array, Dtype
from pumice.cuda.status import CudaError, Status
from pumice.errors import LaunchError, OutOfMemoryError
from pumice.ir.attributes import Fault
from pumice.runtime.address_space import host_bytes
from pumice.runtime.transfers import Place
from pumice.runtime.work import Footprint, Piece, Span

# A routine on this many bytes takes about as long as waking a queue's thread and waiting for it.
_SHORT_BYTES = 1 << 17


class Use(Enum):
    READ = "read"
    WRITE = "written whole, and not read"
    UPDATE = "read and written"


READ = Use.READ
WRITE = Use.WRITE
UPDATE = Use.UPDATE


class BadArgumentError(CudaError):
    """Its reason is printed, since a GPU would give no status here but a fault or a wrong result."""

    def __init__(self, reason: str) -> None:
        super().__init__(Status.INVALID_VALUE, reason)


class Operand:
    """A strided array. `address` is that of its first element, and `steps` are its strides, counted in elements.

    An operand that `is_pageable` is in the program's own memory, so the program waits for the routine.
    """

    __slots__ = ("dtype", "is_pageable", "name", "offset", "place", "shape", "size", "strides", "use")

    def __init__(
        self,
        name: str,
        address: int,
        dtype: Dtype,
        shape: Sequence[int],
        steps: Sequence[int],
        use: Use,
        is_pageable: bool = False,
    ) -> None:
        self.name = name
        self.dtype = dtype
        self.shape = shape
        self.use = use
        self.is_pageable = is_pageable
        self.strides = [step * dtype.itemsize for step in steps]
        self.offset = 0  # from the lowest address to the first element
        self.size = dtype.itemsize  # from the lowest address to the end of the highest element
        for count, stride in zip(shape, self.strides, strict=True):
            if count < 0:
                raise CudaError(Status.INVALID_VALUE)
            reach = (count - 1) * stride
            self.size += abs(reach)
            if reach < 0:
                self.offset -= reach
        if 0 in shape:
            self.size = 0
        self.place = self._locate(address - self.offset)

    def _locate(self, address: int) -> Place:
        if not self.size or (self.is_pageable and address):
            return Place(None, address)
        allocation = ALLOCATIONS.find(address)
        if allocation is None:
            raise BadArgumentError(f"{self.name} does not point to memory that the device can reach")
        room = allocation.end - address
        if self.size > room or allocation.kind is Kind.MAPPED:
            try:
                ALLOCATIONS.locate(address, self.size, on_device=True)  # the range may go on in further mappings
            except CudaError:
                reason = f"{self.name} needs {self.size:,} bytes, and its allocation has {room:,}"
                raise BadArgumentError(reason) from None
        return allocation.place(address)

    @property
    def is_in_place(self) -> bool:
        return self.place.is_on_host

    def open(self) -> Any:
        if not self.size:
            return np.empty(self.shape, self.dtype)
        place = self.place
        if place.is_on_host:
            data = host_bytes(place.address, self.size)
        elif self.use is WRITE:
            data = np.zeros(self.size, BYTE)
        else:
            data = place.load((self.size, 1, 1)).reshape(self.size)
        return np.ndarray(self.shape, self.dtype, data, self.offset, self.strides)

    def close(self, array: Any) -> None:
        """Store what the routine has written to an opened array, and nothing in the gaps between its elements."""
        backend = self.place.backend
        if self.use is READ or backend is None:
            return
        if not self.is_in_place:
            offsets, width = self._runs()
            rows = np.lib.stride_tricks.sliding_window_view(array.base, width)[offsets]
            backend.write_rows((self.place.address + offsets).tolist(), width, rows.ravel().data)
        elif backend.target.check:
            for address, size in self.spans():
                backend.note_written(address, size or 0)

    def _runs(self) -> tuple[Array, int]:
        """Return the offset of each run of adjacent elements from the lowest address, and the bytes in a run."""
        width = self.dtype.itemsize
        offsets = np.zeros(1, np.int64)
        for stride, count in sorted(zip(map(abs, self.strides), self.shape, strict=True)):
            if stride == width:
                width *= count
            elif stride:
                offsets = np.add.outer(stride * np.arange(count), offsets).ravel()
        return offsets, width

    def spans(self) -> list[Span]:
        if not self.size:
            return []
        offsets, width = self._runs()
        return [Span(self.place.address + offset, width) for offset in offsets.tolist()]


class Scattered(Operand):
    """A batch whose addresses are in an array on the device. Earlier work may write those, so they are read late."""

    __slots__ = ("_member",)

    def __init__(self, name: str, address: int, count: int, member: Callable[[int], Operand]) -> None:
        super().__init__(name, address, POINTER, (count,), (1,), READ)
        self._member = member

    def open(self) -> Batch:
        return Batch([self._member(address) for address in super().open().tolist()])

    def close(self, array: Batch) -> None:
        for member, opened in zip(array.members, array, strict=True):
            member.close(opened)


class Batch(list[Array]):
    def __init__(self, members: list[Operand]) -> None:
        super().__init__(member.open() for member in members)
        self.members = members


class Job(Piece):
    """Calls a function with its arguments, of which each operand is opened. The others are passed as they are."""

    __slots__ = ("arguments", "function", "name", "operands")

    def __init__(self, name: str, function: Callable[..., object], arguments: Sequence[Any]) -> None:
        self.name = name
        self.function = function
        self.arguments = arguments
        self.operands = {index: argument for index, argument in enumerate(arguments) if isinstance(argument, Operand)}

    @property
    def is_short(self) -> bool:
        size = 0
        for operand in self.operands.values():
            if type(operand) is Scattered or not operand.is_in_place:
                return False
            size += operand.size
        return size <= _SHORT_BYTES

    @np.errstate(all="ignore")
    def run(self) -> None:
        arguments = list(self.arguments)
        try:
            for index, operand in self.operands.items():
                arguments[index] = operand.open()
            self.function(*arguments)
        except BadArgumentError as error:
            raise LaunchError(f"{self.name}: {Fault.GLOBAL_ACCESS}: {error}") from None
        except MemoryError:
            raise OutOfMemoryError(f"{self.name}: out of memory on the host") from None
        for index, operand in self.operands.items():
            operand.close(arguments[index])

    def footprint(self) -> Footprint:
        operands = self.operands.values()
        reads = [span for operand in operands if operand.use is not WRITE for span in operand.spans()]
        writes = [span for operand in operands if operand.use is not READ for span in operand.spans()]
        return Footprint(reads, writes)
