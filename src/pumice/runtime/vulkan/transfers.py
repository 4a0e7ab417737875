"""Copies and fills, as commands on a channel. Data on its way from or to the host passes through the staging buffer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import ceil

from pumice.runtime.vulkan import api
from pumice.runtime.vulkan.channel import STAGING_BYTES, Channel
from pumice.runtime.vulkan.loader import items
from pumice.runtime.vulkan.memory import Buffer

WORD_BYTES = 4


def upload(channel: Channel, buffer: Buffer, offsets: Sequence[int], width: int, data: memoryview) -> None:
    """Starts to write each `width` bytes of the data at the next of the offsets."""
    for first in range(0, len(data), STAGING_BYTES):
        piece = data[first : first + STAGING_BYTES]
        staged = channel.reserve(len(piece))
        channel.staging.view[staged : staged + len(piece)] = piece
        regions = [
            api.VkBufferCopy(srcOffset=staged + start - first, dstOffset=offset, size=size)
            for start, offset, size in _parts_of_rows(offsets, width, range(first, first + len(piece)))
        ]
        _copy_regions(channel, channel.staging, buffer, regions)


def _parts_of_rows(offsets: Sequence[int], width: int, piece: range) -> Iterator[tuple[int, int, int]]:
    """Yields the start in the data, the offset in the buffer and the size of what each row has of a piece of data."""
    for row in range(piece.start // width, ceil(piece.stop / width)):
        start = max(row * width, piece.start)
        end = min((row + 1) * width, piece.stop)
        yield start, offsets[row] + start - row * width, end - start


def download(channel: Channel, buffer: Buffer, offset: int, into: memoryview) -> None:
    for first in range(0, len(into), STAGING_BYTES):
        piece = into[first : first + STAGING_BYTES]
        staged = channel.reserve(len(piece))
        copy(channel, buffer, offset + first, channel.staging, staged, len(piece))
        channel.wait()
        piece[:] = channel.staging.view[staged : staged + len(piece)]


def copy(channel: Channel, source: Buffer, source_offset: int, to: Buffer, to_offset: int, size: int) -> None:
    """The two ranges must not overlap."""
    _copy_regions(channel, source, to, [api.VkBufferCopy(srcOffset=source_offset, dstOffset=to_offset, size=size)])


def _copy_regions(channel: Channel, source: Buffer, to: Buffer, regions: list[api.VkBufferCopy]) -> None:
    with channel.recording() as commands:
        channel.vk.vkCmdCopyBuffer(commands, source.handle, to.handle, len(regions), items(api.VkBufferCopy, *regions))


def fill(channel: Channel, buffer: Buffer, offsets: Sequence[int], width: int, pattern: bytes) -> None:
    """The offsets and the width are multiples of `WORD_BYTES`."""
    word = int.from_bytes(pattern * (WORD_BYTES // len(pattern)), "little")
    with channel.recording() as commands:
        for offset in offsets:
            channel.vk.vkCmdFillBuffer(commands, buffer.handle, offset, width, word)
