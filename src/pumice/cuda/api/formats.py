"""The format of a texel, as the driver and the runtime each describe it."""

from __future__ import annotations

from typing import Any, NamedTuple

from pumice.cuda import abi
from pumice.cuda.enums import names_in, require_member
from pumice.cuda.status import Status, require, unsupported
from pumice.library.sampler import Kind

_CHANNEL_COUNTS = (1, 2, 4)
_RUNTIME_KINDS = {
    abi.cudaChannelFormatKindSigned: Kind.SIGNED,
    abi.cudaChannelFormatKindUnsigned: Kind.UNSIGNED,
    abi.cudaChannelFormatKindFloat: Kind.FLOAT,
}
# Each of the driver's formats has the bytes in a channel, and their kind.
_DRIVER_FORMATS = {
    abi.CU_AD_FORMAT_UNSIGNED_INT8: (1, Kind.UNSIGNED),
    abi.CU_AD_FORMAT_UNSIGNED_INT16: (2, Kind.UNSIGNED),
    abi.CU_AD_FORMAT_UNSIGNED_INT32: (4, Kind.UNSIGNED),
    abi.CU_AD_FORMAT_SIGNED_INT8: (1, Kind.SIGNED),
    abi.CU_AD_FORMAT_SIGNED_INT16: (2, Kind.SIGNED),
    abi.CU_AD_FORMAT_SIGNED_INT32: (4, Kind.SIGNED),
    abi.CU_AD_FORMAT_HALF: (2, Kind.FLOAT),
    abi.CU_AD_FORMAT_FLOAT: (4, Kind.FLOAT),
}


class Format(NamedTuple):
    channels: int
    channel_bytes: int
    kind: Kind

    @property
    def size(self) -> int:
        return self.channels * self.channel_bytes

    @classmethod
    def from_driver(cls, format: int, channels: int) -> Format:
        require_member(format, abi.CUarray_format)
        if format not in _DRIVER_FORMATS:
            raise unsupported(names_in(abi.CUarray_format)[format])
        require(channels in _CHANNEL_COUNTS)
        return cls(channels, *_DRIVER_FORMATS[format])

    @property
    def for_driver(self) -> int:
        return next(number for number, channel in _DRIVER_FORMATS.items() if channel == (self.channel_bytes, self.kind))

    @classmethod
    def from_runtime(cls, description: Any) -> Format:
        """Reads a cudaChannelFormatDesc. Its channels must come first, and all have the same width."""
        invalid = Status.INVALID_CHANNEL_DESCRIPTOR
        names = names_in(abi.cudaChannelFormatKind)
        require(description.f in names and description.f != abi.cudaChannelFormatKindNone, invalid)
        if description.f not in _RUNTIME_KINDS:
            raise unsupported(names[description.f])
        widths = [description.x, description.y, description.z, description.w]
        format = cls(len(widths) - widths.count(0), description.x // 8, _RUNTIME_KINDS[description.f])
        require(format.channels in _CHANNEL_COUNTS and widths == format._widths(), invalid)
        require((format.channel_bytes, format.kind) in _DRIVER_FORMATS.values(), invalid)
        return format

    def describe_for_runtime(self, description: Any) -> None:
        description.x, description.y, description.z, description.w = self._widths()
        description.f = next(number for number, kind in _RUNTIME_KINDS.items() if kind is self.kind)

    def _widths(self) -> list[int]:
        return [8 * self.channel_bytes if channel < self.channels else 0 for channel in range(4)]
