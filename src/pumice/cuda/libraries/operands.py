"""The memory that a library's routine uses, and the piece of work that gives it to the routine as NumPy arrays.

An array is the device's memory itself where the host can reach that, and otherwise a copy with the same strides.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pumice.cuda.allocations import ALLOCATIONS, Allocation, Kind
from pumice.cuda.libraries.data_types import BYTE, POINTER, Array, Dtype
from pumice.cuda.status import CudaError, Status, require
from pumice.errors import LaunchError, OutOfMemoryError
from pumice.ir.attributes import Fault
from pumice.runtime.address_space import host_array
from pumice.runtime.work import Footprint, Piece, Span

if TYPE_CHECKING:
    from pumice.runtime.backend import Backend

# A routine on this many bytes takes about as long as waking a queue's thread and waiting for it.
_SHORT_BYTES = 1 << 17
# A program calls the libraries with few shapes, many times each.
_REMEMBERED_LAYOUTS = 1024
# A device that copies an operand to the host also copies its gaps, so those may be at most as large as the members.
_SPARSEST_SLICES = 2
_MAPPED = Kind.MAPPED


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

    def as_fault(self, function: str) -> LaunchError:
        """A bad value in the device's memory is found when the work runs, and fails it as a kernel's fault would."""
        return LaunchError(f"{function}: {Fault.GLOBAL_ACCESS}: {self}")


class Layout(NamedTuple):
    """How the elements of a strided array lie in memory. All is in bytes."""

    dtype: Dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int  # from the lowest address to the first element
    size: int  # from the lowest address to the end of the highest element


@lru_cache(_REMEMBERED_LAYOUTS)
def layout_of(dtype: Dtype, shape: tuple[int, ...], steps: tuple[int, ...]) -> Layout:
    """`steps` are the strides, counted in elements."""
    require(min(shape, default=0) >= 0)
    strides = tuple(step * dtype.itemsize for step in steps)
    if 0 in shape:
        return Layout(dtype, shape, strides, 0, 0)
    reaches = [(count - 1) * stride for count, stride in zip(shape, strides, strict=True)]
    offset = -sum(reach for reach in reaches if reach < 0)
    return Layout(dtype, shape, strides, offset, dtype.itemsize + sum(map(abs, reaches)))


class Operand:
    """A strided array. `address` is that of its first element, and `steps` are its strides, counted in elements.

    An operand that `is_pageable` is in the program's own memory, so the program waits for the routine.
    """

    __slots__ = ("backend", "is_in_place", "is_pageable", "layout", "name", "owner", "start", "use")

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
        self.use = use
        self.is_pageable = is_pageable
        self.layout = layout = layout_of(dtype, tuple(shape), tuple(steps))
        self.start = start = address - layout.offset  # the lowest address
        self.backend: Backend | None = None  # None for the program's own memory
        self.is_in_place = True
        if not layout.size or (is_pageable and start > 0):
            return
        allocation = ALLOCATIONS.by_start.get(start) or ALLOCATIONS.find(start)
        if allocation is None:
            raise BadArgumentError(f"{name} does not point to memory that the device can reach")
        if start + layout.size > allocation.address + allocation.size or allocation.kind is _MAPPED:
            self._check_range(allocation)
        # A graph may keep the operand for longer than the program keeps its memory.
        self.owner = owner = allocation.array
        if owner is None:
            self.start = allocation.host_pointer(start) or start
        else:
            self.backend = backend = owner.device.backend
            self.is_in_place = backend.is_on_host(start)

    def _check_range(self, allocation: Allocation) -> None:
        size = self.layout.size
        try:
            ALLOCATIONS.locate(self.start, size, on_device=True)  # the range may go on in further mappings
        except CudaError:
            reason = f"{self.name} needs {size:,} bytes, and its allocation has {allocation.end - self.start:,}"
            raise BadArgumentError(reason) from None

    @property
    def dtype(self) -> Dtype:
        return self.layout.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.layout.shape

    @property
    def member_layout(self) -> Layout:
        """The last axes of this layout are those of each member, if the operand is a batch."""
        return self.layout

    @property
    def address(self) -> int:
        return self.start + self.layout.offset

    def open(self) -> Any:
        dtype, shape, strides, offset, size = self.layout
        if not size:
            return np.empty(shape, dtype)
        if self.is_in_place:
            return host_array(self.start + offset, dtype, shape, strides)
        assert self.backend
        data = np.zeros(size, BYTE)
        if self.use is not WRITE:
            self.backend.read(self.start, data.data)
        return np.ndarray(shape, dtype, data, offset, strides)

    def close(self, array: Any) -> None:
        """Store what the routine has written to an opened array, and nothing in the gaps between its elements."""
        backend = self.backend
        if self.use is READ or backend is None:
            return
        if not self.is_in_place:
            offsets, width = self._runs()
            rows = np.lib.stride_tricks.sliding_window_view(array.base, width)[offsets]
            backend.write_rows((self.start + offsets).tolist(), width, rows.ravel().data)
        elif backend.target.check:
            for address, size in self.spans():
                backend.note_written(address, size)

    def _runs(self) -> tuple[Array, int]:
        """Return the offset of each run of adjacent elements from the lowest address, and the bytes in a run."""
        width = self.dtype.itemsize
        offsets = np.zeros(1, np.int64)
        for stride, count in sorted(zip(map(abs, self.layout.strides), self.shape, strict=True)):
            if stride == width:
                width *= count
            elif stride:
                offsets = np.add.outer(stride * np.arange(count), offsets).ravel()
        return offsets, width

    def spans(self) -> list[Span]:
        if not self.layout.size:
            return []
        offsets, width = self._runs()
        return [Span(self.start + offset, width) for offset in offsets.tolist()]


class Scattered(Operand):
    """A batch whose addresses are in an array on the device. Earlier work may write those, so they are read late."""

    __slots__ = ("_located", "_member_layout", "_member_steps")

    def __init__(
        self, name: str, address: int, count: int, dtype: Dtype, shape: Sequence[int], steps: Sequence[int], use: Use
    ) -> None:
        """All but the address and the count describes each member."""
        super().__init__(name, address, POINTER, (count,), (1,), READ)
        self._member_layout = layout_of(dtype, tuple(shape), tuple(steps))
        self._member_steps = steps
        self._located = partial(Operand, f"a member of {name}", dtype=dtype, use=use)

    @property
    def member_layout(self) -> Layout:
        return self._member_layout

    def members(self) -> list[Operand]:
        """The work that comes before this operand's must have finished."""
        shape = self._member_layout.shape
        return [self._located(address, shape=shape, steps=self._member_steps) for address in super().open().tolist()]

    def _as_one(self) -> Operand | None:
        """Return all the members as one operand, if they are slices of one array. That is far quicker to check."""
        dtype, shape, _, _, size = self._member_layout
        addresses = super().open().view(np.int64)
        gaps = np.unique(np.diff(addresses)).tolist()
        if len(gaps) != 1 or gaps[0] % dtype.itemsize or not size <= gaps[0] <= _SPARSEST_SLICES * size:
            return None
        steps = (gaps[0] // dtype.itemsize, *self._member_steps)
        try:
            return self._located(int(addresses[0]), shape=(len(addresses), *shape), steps=steps)
        except BadArgumentError:
            # The members may be neighbouring allocations.
            return None

    def open(self) -> Batch:
        if whole := self._as_one():
            array = whole.open()
            return Batch(array, [(whole, array)])
        opened = [(member, member.open()) for member in self.members()]
        return Batch((array for _, array in opened), opened)

    def close(self, array: Batch) -> None:
        for operand, opened in array.opened:
            operand.close(opened)


class Batch(list[Array]):
    """The members of a scattered operand. `opened` has the operands that hold them, each with its array."""

    def __init__(self, members: Iterable[Array], opened: list[tuple[Operand, Array]]) -> None:
        super().__init__(members)
        self.opened = opened


class Job(Piece):
    """Calls a function with its arguments, of which each operand is opened. The others are passed as they are."""

    __slots__ = ("arguments", "function", "is_pageable", "is_short", "name", "operands")

    def __init__(self, name: str, function: Callable[..., object], arguments: Sequence[Any]) -> None:
        self.name = name
        self.function = function
        self.arguments = arguments
        self.operands: dict[int, Operand] = {}  # by their places among the arguments
        self.is_pageable = False
        room = _SHORT_BYTES
        for index, argument in enumerate(arguments):
            if isinstance(argument, Operand):
                self.operands[index] = argument
                self.is_pageable |= argument.is_pageable
                room -= argument.layout.size
                if not argument.is_in_place or type(argument) is Scattered:
                    room = -1
        self.is_short: bool = room >= 0

    @np.errstate(all="ignore")
    def run(self) -> None:
        arguments = list(self.arguments)
        try:
            for index, operand in self.operands.items():
                arguments[index] = operand.open()
            self.function(*arguments)
        except BadArgumentError as error:
            raise error.as_fault(self.name) from None
        except MemoryError:
            raise OutOfMemoryError(f"{self.name}: out of memory on the host") from None
        for index, operand in self.operands.items():
            operand.close(arguments[index])

    def footprint(self) -> Footprint:
        operands = self.operands.values()
        reads = [span for operand in operands if operand.use is not WRITE for span in operand.spans()]
        writes = [span for operand in operands if operand.use is not READ for span in operand.spans()]
        return Footprint(reads, writes)
