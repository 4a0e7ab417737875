"""Copies a launch's NumPy arguments to the device and back, so that those which overlap act as one memory.

Contiguous arrays become parts of one device array, and arrays that are the same view share one copy. A copy of any
other view has its elements in other places than its neighbours' copies have them, so the launch is refused if the
kernel may write to either.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from pumice.errors import LaunchError
from pumice.runtime.array import Array, bytes_of, viewed_by

if TYPE_CHECKING:
    from pumice.runtime.device import Device

_Kind = TypeVar("_Kind", NDArray[Any], Array)
# To allocate and free a copy of up to this many bytes takes longer than to fill it.
_LARGEST_SPARE = 64 << 10
_ADVICE = "pass a copy of one, or make both contiguous"


@dataclass(eq=False, slots=True)
class Use(Generic[_Kind]):
    """An array that an argument points to."""

    array: _Kind
    may_be_written: bool
    argument: int  # its number

    @property
    def may_change(self) -> bool:
        """A write to a read-only NumPy array is an error, which shows after the launch."""
        return self.may_be_written and (isinstance(self.array, Array) or self.array.flags.writeable)


_HostUse = Use[NDArray[Any]]


class HostArrays:
    def __init__(self, device: Device, kernel: str, uses: Sequence[Use[Any]], spares: list[Array]) -> None:
        """`spares` are the copies that the kernel's last launch left, which this one takes or drops."""
        self.device = device
        self.spares = spares
        self.kernel = kernel
        self.staged: dict[int, _HostUse] = {}  # the NumPy arrays that have to be copied, by their ids
        self.on_device: dict[int, Array] = {}  # what stands for each NumPy array, by its id
        self.in_place: list[Use[Array]] = []  # the device's memory, where the host's arrays may lie too
        hosts = [use for use in uses if isinstance(use.array, np.ndarray)]
        self.has_views = any(not use.array.flags.owndata for use in hosts)  # else nothing can overlap
        if not self.has_views:
            for use in hosts:
                self.stage(use)
            return
        self.in_place += [use for use in uses if self.is_in_host_memory(use.array)]
        for use in hosts:
            self.use_in_place_or_stage(use)
        for use in self.staged.values():
            self.check(use)

    def is_in_host_memory(self, array: object) -> bool:
        return isinstance(array, Array) and array.device is self.device and self.device.target.cpu is not None

    def stage(self, use: _HostUse) -> None:
        self.staged.setdefault(id(use.array), use).may_be_written |= use.may_be_written

    def use_in_place_or_stage(self, use: _HostUse) -> None:
        host = use.array
        owner = self.owner_of(host)
        if owner and _is_plain(host) and (host.flags.writeable or not use.may_be_written):
            self.on_device[id(host)] = owner.part(host, host.ctypes.data)
            self.in_place.append(Use(self.on_device[id(host)], use.may_be_written, use.argument))
        else:
            self.stage(use)

    def owner_of(self, host: NDArray[Any]) -> Array | None:
        """Return the device array that holds a NumPy array. A view that came by DLPack shows only in its address."""
        viewed = viewed_by(host)
        if viewed and viewed.device is self.device:
            return viewed
        for use in self.in_place:
            start, end = byte_bounds(host)
            if use.array.address <= start and end <= use.array.address + use.array.nbytes:
                return use.array
        return None

    def check(self, use: _HostUse) -> None:
        if use.may_change and _overlaps_itself(use.array):
            raise LaunchError(
                f"{self.kernel} may write to argument {use.argument}, whose elements overlap: pass a copy"
            )
        for other in self.in_place:
            start, end = byte_bounds(use.array)
            overlaps = start < other.array.address + other.array.nbytes and other.array.address < end
            if overlaps and (use.may_change or other.may_change):
                raise self.refusal(use.argument, other.argument)

    def refusal(self, first: int, second: int) -> LaunchError:
        return LaunchError(f"{self.kernel} may write where argument {first} overlaps argument {second}: {_ADVICE}")

    def device_array(self, host: NDArray[Any]) -> Array:
        """Return what stands on the device for one of the NumPy arrays."""
        if id(host) not in self.on_device:
            if self.has_views:
                self.copy_in(self.group_of(self.staged[id(host)]))
            else:
                self.on_device[id(host)] = self.copy_of(host)
        return self.on_device[id(host)]

    def copy_of(self, host: NDArray[Any]) -> Array:
        spare = self.spares.pop() if self.spares else None
        if spare is None or spare.shape != host.shape or spare.dtype != host.dtype:
            return self.device.array(host)
        self.device.backend.write(spare.address, bytes_of(host))
        return spare

    def left_over(self) -> list[Array]:
        """Return the copies that are worth keeping for the next launch, with the first last.

        The checker gets new ones each time, so that it sees a kernel use a pointer from an earlier launch.
        """
        copies = [*reversed(self.on_device.values())]
        if self.has_views or self.device.target.check or any(copy.nbytes > _LARGEST_SPARE for copy in copies):
            return []
        return copies

    def group_of(self, first: _HostUse) -> list[_HostUse]:
        """Return the arrays that must share memory with one, directly or through others."""
        group = [first]
        for member in group:
            group += [other for other in self.staged.values() if other not in group and _interact(member, other)]
        return group

    def copy_in(self, group: list[_HostUse]) -> None:
        hosts = [use.array for use in group]
        if all(_is_same_view(hosts[0], host) for host in hosts[1:]):
            self.on_device |= dict.fromkeys(map(id, hosts), self.device.array(hosts[0]))
            return
        for use in group:
            if not _is_plain(use.array):
                neighbour = next(other for other in group if other is not use and _interact(use, other))
                raise self.refusal(use.argument, neighbour.argument)
        bounds = [byte_bounds(host) for host in hosts]
        start = min(low for low, _ in bounds)
        end = max(high for _, high in bounds)
        # The device array is aligned, so this keeps each part as aligned as its type needs.
        start -= start % max(host.dtype.alignment for host in hosts)
        whole = self.device.empty(end - start, np.uint8)
        for host in hosts:
            part = whole.part(host, whole.address + host.ctypes.data - start)
            part.copy_from(host)
            self.on_device[id(host)] = part

    def copy_back(self) -> None:
        """The read-only arrays come last, because they change with any other that overlaps them."""
        for use in self.staged.values():
            if use.may_change:
                copy = self.on_device[id(use.array)]
                if _is_plain(use.array):
                    self.device.backend.read(copy.address, bytes_of(use.array))
                else:
                    use.array[...] = copy.numpy()
        for use in self.staged.values():
            if use.may_be_written and not use.may_change:
                new = self.on_device[id(use.array)].numpy()
                if new.tobytes() != use.array.astype(new.dtype).tobytes():
                    raise LaunchError(f"{self.kernel} wrote to a NumPy array that is read-only")


def _is_plain(host: NDArray[Any]) -> bool:
    """Return whether an array's bytes are already as a kernel expects them."""
    flags = host.flags
    return flags.c_contiguous and flags.aligned and host.dtype.isnative


def _is_same_view(first: NDArray[Any], second: NDArray[Any]) -> bool:
    return first.ctypes.data == second.ctypes.data and all(
        getattr(first, name) == getattr(second, name) for name in ("shape", "strides", "dtype")
    )


def _interact(first: _HostUse, second: _HostUse) -> bool:
    """Return whether two arrays need one memory. Interleaved views share no byte."""
    can_share = (_is_plain(first.array) and _is_plain(second.array)) or _is_same_view(first.array, second.array)
    return (can_share or first.may_change or second.may_change) and np.shares_memory(first.array, second.array)


def _overlaps_itself(host: NDArray[Any]) -> bool:
    if host.flags.c_contiguous:
        return False
    axes = sorted((abs(stride), length) for stride, length in zip(host.strides, host.shape, strict=True) if length > 1)
    extent = host.itemsize
    for stride, length in axes:
        if stride == 0:
            return True
        if stride < extent:  # the axis steps in among the elements so far, and may or may not land on one
            offsets = sum(np.ix_(*(step * np.arange(count) for step, count in axes)))
            return bool((np.diff(np.sort(offsets, axis=None)) < host.itemsize).any())
        extent += stride * (length - 1)
    return False
