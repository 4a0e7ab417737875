"""What passes and back ends know of a device, and of the launch that a kernel is compiled for."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from pumice.ir.attributes import WARP_SIZE
from pumice.ir.program import Size3


class Target(NamedTuple):
    """The defaults describe a Vulkan 1.3 device that has f64, rounds to nearest and keeps NaNs."""

    cpu: bool = False
    exact: bool = True
    subgroup_size: int = WARP_SIZE
    floats: tuple[str, ...] = ("f32", "f64")  # the formats that it computes in
    subnormals: tuple[str, ...] = ()  # those of which it keeps the subnormals
    reconverges: bool = False  # it has maximal reconvergence
    check: bool = False  # see `passes.checks`
    avx512: bool = False
    converts_f16: bool = False  # to and from f32, though it does not compute in it
    lanes: int = WARP_SIZE  # the threads that run in lockstep; from `lanes` on, the passes call those a warp
    lavapipe: bool = False  # see `passes.lavapipe`
    push_bytes: int = 128
    push_offset: int = 0  # the stages of a pipeline share its push constants
    shared_limit: int | None = None  # None leaves the limit to whoever makes the pipeline
    version: int = 6  # SPIR-V's minor one; only shaders can do with less
    debug: bool = False  # the output has the source and its lines

    block: Size3 | None = None  # None leaves the size to specialisation constants
    dynamic_shared: int | None = None  # likewise
    host_pointers: bool = False  # some global addresses are the host's, and differ from the device's
    split_grid: bool = False  # the grid runs as several dispatches

    @property
    def warps(self) -> int:
        assert self.block
        return -(-prod(self.block) // self.lanes)

    @property
    def granule(self) -> int:
        """The multiple of threads to which a block that needs warps is padded."""
        return self.lanes if self.cpu else max(WARP_SIZE, self.subgroup_size)

    @property
    def columns(self) -> int:
        """The lanes in each row of a warp. Narrower rows than 8 are not worth tracking."""
        if self.cpu and self.block and self.block[0] in (8, 16, 32) and self.block[0] < prod(self.block):
            return min(self.block[0], self.lanes)
        return self.lanes

    @property
    def rows(self) -> int:
        return self.lanes // self.columns


CPU = Target(cpu=True, subnormals=("f32", "f64"))
