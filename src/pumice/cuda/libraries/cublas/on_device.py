"""Keeps a matrix product on a device whose memory the host cannot reach, as launches of `product.comp`."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pumice.cuda.libraries.data_types import (
    COMPLEX64,
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    INT8,
    INT32,
    Array,
    Dtype,
    arithmetic_type,
)
from pumice.cuda.libraries.operands import BadArgumentError, Job, Operand, Scattered
from pumice.ir.abi import MAX_GRID
from pumice.runtime.device import Device
from pumice.runtime.kernel import Kernel
from pumice.runtime.work import Footprint, Piece

_GLSL_TYPES = {FLOAT32: "float", FLOAT64: "double", COMPLEX64: "vec2", COMPLEX128: "dvec2", INT32: "int"}
# These are the start of the kernel's block Arguments, and its structure Matrices.
_SCALARS = struct.Struct("<16s16sIII4x")
_MATRICES = struct.Struct("<QQqqqQ")


class _Tile(NamedTuple):
    threads_down: int
    threads_across: int
    own_rows: int
    own_columns: int

    def blocks_for(self, rows: int, columns: int) -> int:
        return -(-rows // (self.threads_down * self.own_rows)) * -(-columns // (self.threads_across * self.own_columns))


# A thread has eight rows, so that it owns a whole byte of ReLU's mask.
_SQUARE_TILE = _Tile(threads_down=8, threads_across=32, own_rows=8, own_columns=2)
_COLUMN_TILE = _Tile(threads_down=64, threads_across=1, own_rows=1, own_columns=1)


class Matrices(NamedTuple):
    """A batch of matrices, as the kernel is to see an operand. The strides are in bytes."""

    operand: Operand
    row_stride: int
    column_stride: int
    offset: int = 0  # from the operand's first element to the matrix's
    is_conjugated: bool = False

    @property
    def dtype(self) -> Dtype:
        return self.operand.member_layout.dtype

    def transposed(self) -> Matrices:
        return self._replace(row_stride=self.column_stride, column_stride=self.row_stride)

    def packed(self) -> bytes:
        operand = self.operand
        if type(operand) is Scattered:
            place = self.offset, operand.address, 0
        else:
            place = operand.address + self.offset, 0, operand.layout.strides[0] if len(operand.shape) > 1 else 0
        return _MATRICES.pack(*place, self.row_stride, self.column_stride, self.is_conjugated)


def as_matrices(operand: Operand, operation: bytes = b"N") -> Matrices:
    *_, row_stride, column_stride = operand.member_layout.strides
    matrices = Matrices(operand, row_stride, column_stride, is_conjugated=operation == b"C")
    return matrices if operation == b"N" else matrices.transposed()


def as_columns(operand: Operand, is_backwards: bool = False) -> Matrices:
    """The operand's last axis runs down each column. One element stands for a whole column of them."""
    length = operand.member_layout.shape[-1]
    stride = operand.member_layout.strides[-1] if length > 1 else 0
    return Matrices(operand, -stride, 0, (length - 1) * stride) if is_backwards else Matrices(operand, stride, 0)


class Product(NamedTuple):
    """D = activation(alpha A B + beta C + bias), where D is m by n. A scalar is on the host if it is an array."""

    batch_count: int
    m: int
    n: int
    k: int
    alpha: Array | Operand
    a: Matrices
    b: Matrices | None  # None stands for a matrix of ones
    beta: Array | Operand
    c: Matrices | None
    d: Matrices
    bias: Matrices | None = None
    auxiliary: Matrices | None = None
    activation: str = "NONE"


@cache
def _kernel(device: Device, defines: tuple[tuple[str, object], ...]) -> Kernel:
    return device.load(Path(__file__).with_name("product.comp"), defines=dict(defines)).kernel("main")


def _launch(device: Device, product: Product) -> Piece:
    scale = product.alpha.dtype
    number = INT32 if scale == INT32 else arithmetic_type(scale)
    has_mask = product.activation == "RELU" and product.auxiliary is not None
    tile = _COLUMN_TILE if product.n == 1 and not has_mask else _SQUARE_TILE
    elements = {
        "SOURCE": product.a.dtype,
        "RESULT": product.d.dtype,
        "SCALE": scale,
        "BIAS": (product.bias or product.d).dtype,
        "AUXILIARY": (product.auxiliary or product.d).dtype,
    }
    defines = {
        "SUM": _GLSL_TYPES[INT32 if product.a.dtype == INT8 else number],
        "NUMBER": _GLSL_TYPES[number],
        "IS_COMPLEX": int(number.kind == "c"),
        "ACTIVATION": product.activation,
        **{name.upper(): size for name, size in tile._asdict().items()},
        **{f"{way.upper()}_{role}": f"{way}_{dtype}" for role, dtype in elements.items() for way in ("load", "store")},
    }
    scalars = product.alpha, product.beta
    values = [b"" if isinstance(scalar, Operand) else scalar.astype(number).tobytes() for scalar in scalars]
    alpha, beta = (as_columns(scalar) if isinstance(scalar, Operand) else None for scalar in scalars)
    arguments = _SCALARS.pack(*values, product.m, product.n, product.k)
    for matrices in (alpha, product.a, product.b, beta, product.c, product.d, product.bias, product.auxiliary):
        arguments += matrices.packed() if matrices else bytes(_MATRICES.size)
    kernel = _kernel(device, tuple(defines.items()))
    grid = product.batch_count * tile.blocks_for(product.m, product.n), 1, 1
    return kernel.prepare(grid, (tile.threads_down, tile.threads_across, 1), arguments)


class _Launches(Piece):
    """The job is the same work on the host. It knows the memory that is used, and keeps that alive."""

    def __init__(self, device: Device, launches: Sequence[Piece], job: Job) -> None:
        self.backend = device.backend
        self.launches = launches
        self.job = job
        self.tables = [operand for operand in job.operands.values() if type(operand) is Scattered]
        # The host checks the pointers in a table, so it must wait for the work that may write them.
        self.stays_in_flight = self.backend.is_asynchronous and not self.tables

    @property
    def is_short(self) -> bool:
        return not self.tables and all(launch.is_short for launch in self.launches)

    def run(self) -> None:
        try:
            members = [member for table in self.tables for member in table.members()]
        except BadArgumentError as error:
            raise error.as_fault(self.job.name) from None
        if any(member.backend is not self.backend for member in members):
            self.job.run()
            return
        for launch in self.launches:
            launch.run()
        if self.tables:
            self.backend.finish_launches()

    def footprint(self) -> Footprint:
        return self.job.footprint()


def on_device(describe: Callable[..., Sequence[Product]]) -> Callable[[Device, Job], Piece | None]:
    """`describe` takes a job's arguments, and returns the products that do the same work, in order."""

    def as_kernels(device: Device, job: Job) -> Piece | None:
        operands = [operand for operand in job.operands.values() if operand.layout.size]
        if all(operand.is_in_place for operand in operands):
            return None
        if any(operand.backend is not device.backend for operand in operands):
            return None
        products = [product for product in describe(*job.arguments) if product.batch_count * product.m * product.n]
        if any(
            product.batch_count * _COLUMN_TILE.blocks_for(product.m, product.n) > MAX_GRID[0] for product in products
        ):
            return None
        return _Launches(device, [_launch(device, product) for product in products], job)

    return as_kernels
