"""Fills of one to three dimensions. Each function describes the work, and `issues` submits it."""

from __future__ import annotations

from typing import Any

import numpy as np

from pumice.cuda.api.transfers import Box, Extent, issues
from pumice.cuda.status import require
from pumice.cuda.work import NodeType, Work

_ELEMENT_TYPES = {1: np.uint8, 2: np.uint16, 4: np.uint32}


def _fill(address: int, pitch: int, rows: int, extent: Extent, value: int, element_bytes: int = 1) -> Work:
    require(element_bytes in _ELEMENT_TYPES)
    if not extent.size:
        return Work(NodeType.MEMSET)
    require(address % element_bytes == 0)
    if extent.height > 1 or extent.depth > 1:  # a single row has no use for its pitch
        require(pitch >= extent.width and pitch % element_bytes == 0)
    if extent.depth > 1:
        require(rows >= extent.height)
    box = Box(address, extent, True, pitch, rows)
    element = np.uint32(value).astype(_ELEMENT_TYPES[element_bytes])  # keeps the low bits
    return Work(NodeType.MEMSET, lambda: box.write(element))


@issues("cuMemsetD8_v2 cudaMemset", "p u z")
@issues("cuMemsetD16_v2", "p u z", element_bytes=2)
@issues("cuMemsetD32_v2", "p u z", element_bytes=4)
def fill(address: int, value: int, count: int, element_bytes: int = 1) -> Work:
    return fill_rows(address, 0, value, count, 1, element_bytes)


@issues("cuMemsetD2D8_v2 cudaMemset2D", "p z u z z")
@issues("cuMemsetD2D16_v2", "p z u z z", element_bytes=2)
@issues("cuMemsetD2D32_v2", "p z u z z", element_bytes=4)
def fill_rows(address: int, pitch: int, value: int, width: int, height: int, element_bytes: int = 1) -> Work:
    return _fill(address, pitch, 0, Extent(width * element_bytes, height), value, element_bytes)


@issues("cudaMemset3D", "P u E")
def fill_volume(memory: Any, value: int, extent: Any) -> Work:
    return _fill(memory.ptr, memory.pitch, memory.ysize, Extent(extent.width, extent.height, extent.depth), value)
