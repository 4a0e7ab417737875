"""Fills of one to three dimensions. Each function describes the work, and `issues` submits it."""

from __future__ import annotations

from typing import Any

from pumice.cuda.api.transfers import Box, Extent, Transfer, issues
from pumice.cuda.status import require

_ELEMENT_SIZES = (1, 2, 4)


def _fill(address: int, pitch: int, rows: int, extent: Extent, value: int, element_bytes: int = 1) -> Transfer:
    require(element_bytes in _ELEMENT_SIZES)
    if extent.size:
        require(address % element_bytes == 0)
        if extent.height > 1 or extent.depth > 1:  # a single row has no use for its pitch
            require(pitch >= extent.width and pitch % element_bytes == 0)
        if extent.depth > 1:
            require(rows >= extent.height)
    element = value % (1 << 8 * element_bytes)
    return Transfer(Box(address, extent, True, pitch, rows), element.to_bytes(element_bytes, "little"))


@issues("cuMemsetD8_v2 cudaMemset", "p u z")
@issues("cuMemsetD16_v2", "p u z", element_bytes=2)
@issues("cuMemsetD32_v2", "p u z", element_bytes=4)
def fill(address: int, value: int, count: int, element_bytes: int = 1) -> Transfer:
    return fill_rows(address, 0, value, count, 1, element_bytes)


@issues("cuMemsetD2D8_v2 cudaMemset2D", "p z u z z")
@issues("cuMemsetD2D16_v2", "p z u z z", element_bytes=2)
@issues("cuMemsetD2D32_v2", "p z u z z", element_bytes=4)
def fill_rows(address: int, pitch: int, value: int, width: int, height: int, element_bytes: int = 1) -> Transfer:
    return _fill(address, pitch, 0, Extent(width * element_bytes, height), value, element_bytes)


@issues("cudaMemset3D", "P u E")
def fill_volume(memory: Any, value: int, extent: Any) -> Transfer:
    return _fill(memory.ptr, memory.pitch, memory.ysize, Extent(extent.width, extent.height, extent.depth), value)
