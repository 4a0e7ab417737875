"""Keeps a matrix product on a device whose memory the host cannot reach, as the kernel in `product.ptx`."""

from __future__ import annotations

import struct
from functools import cache
from pathlib import Path
from string import Template

from pumice.cuda.libraries.data_types import BFLOAT16, FLOAT16, FLOAT32, Array, Dtype
from pumice.cuda.libraries.operands import Job, Operand, Scattered
from pumice.runtime.device import Device
from pumice.runtime.kernel import MAX_GRID, Kernel
from pumice.runtime.work import Footprint, Piece

_TILE = 16
_PTX_TYPES = {FLOAT32: "f32", FLOAT16: "f16", BFLOAT16: "bf16"}
_ARGUMENTS = struct.Struct("<" + "Qqqq" * 3 + "IIIff")


@cache
def _kernel(device: Device, source: Dtype, result: Dtype) -> Kernel:
    names = {}
    for role, dtype in {"SOURCE": source, "RESULT": result}.items():
        names[f"{role}_BITS"] = f"b{8 * dtype.itemsize}"
        names[f"FROM_{role}"] = "mov.b32" if dtype == FLOAT32 else f"cvt.f32.{_PTX_TYPES[dtype]}"
        names[f"TO_{role}"] = "mov.b32" if dtype == FLOAT32 else f"cvt.rn.{_PTX_TYPES[dtype]}.f32"
    text = Template(Path(__file__).with_name("product.ptx").read_text()).substitute(names)
    return device.load(text, language="ptx").kernel("product")


class _Product(Piece):
    """The job is the same product on the host. It knows the memory that is used, and keeps it alive."""

    def __init__(self, launch: Piece, job: Job) -> None:
        self.launch = launch
        self.job = job
        self.stays_in_flight = launch.stays_in_flight

    @property
    def is_short(self) -> bool:
        return self.launch.is_short

    def run(self) -> None:
        self.launch.run()

    def footprint(self) -> Footprint:
        return self.job.footprint()


def _layout(matrices: Operand, operation: bytes) -> list[int]:
    batch, row, column = matrices.strides
    return [matrices.place.address + matrices.offset, batch, *((row, column) if operation == b"N" else (column, row))]


def as_kernel(device: Device, job: Job) -> Piece | None:
    """`job` calls `products.multiply`. Return None if it is for the host to do."""
    transa, transb, alpha, a, b, beta, c = job.arguments
    for matrices in (a, b, c):
        if matrices.is_in_place or matrices.place.backend is not device.backend or type(matrices) is Scattered:
            return None
    scalars: list[Array | Operand] = [alpha, beta]
    if a.dtype not in _PTX_TYPES or any(isinstance(scalar, Operand) for scalar in scalars):
        return None
    count, m, n = c.shape
    grid = -(-m // _TILE), -(-n // _TILE), count
    if any(size > limit for size, limit in zip(grid, MAX_GRID, strict=True)):
        return None
    k = a.shape[2 if transa == b"N" else 1] if alpha[0] else 0
    layouts = *_layout(a, transa), *_layout(b, transb), *_layout(c, b"N")
    arguments = _ARGUMENTS.pack(*layouts, m, n, k, alpha[0], beta[0])
    return _Product(_kernel(device, a.dtype, c.dtype).prepare(grid, (_TILE, _TILE, 1), arguments), job)
