"""What passes and back ends know of a device, and of the launch that a kernel is compiled for."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from pumice.ir.abi import DEFAULT_STACK_BYTES, MAX_SHARED_BYTES
from pumice.ir.attributes import WARP_SIZE
from pumice.ir.signature import Size3
from pumice.ir.types import Space

# A block this narrow gives each warp several rows. Rows shorter than these are not worth tracking.
_ROW_LENGTHS = (8, 16, 32)


class CpuModel(NamedTuple):
    """The one description of the processor on which the CPU's heuristics rest."""

    name: str
    vector_bytes: int
    vector_registers: int
    # Whether it has the instructions of `library.avx512`.
    has_avx512: bool = False
    # Whether it converts between f16 and f32. No model computes in f16.
    converts_f16: bool = False
    # Whether it has `dot_bf16`.
    has_bf16_dot: bool = False
    cache_line_bytes: int = 64


BASELINE = CpuModel("baseline", vector_bytes=16, vector_registers=16)
AVX2 = CpuModel("avx2", vector_bytes=32, vector_registers=16, converts_f16=True)
AVX512 = CpuModel("avx512", vector_bytes=64, vector_registers=32, has_avx512=True, converts_f16=True)
AVX512_BF16 = AVX512._replace(name="avx512_bf16", has_bf16_dot=True)
CPU_MODELS = {model.name: model for model in (BASELINE, AVX2, AVX512, AVX512_BF16)}

# A Vulkan device's table of images has this many slots. It has a sampler for each of two filters and 16 pairs of
# addressing modes.
NATIVE_IMAGES = 4096
NATIVE_STATES = 32

# In `Target.accurate`, this stands for the atomic additions of floats that the device offers.
ATOMIC_SUM = "atomic_sum"
_USUAL_FEATURES = (
    "shaderBufferInt64Atomics",
    "shaderRoundingModeRTEFloat32",
    "shaderRoundingModeRTEFloat64",
    "shaderSharedInt64Atomics",
    "shaderSignedZeroInfNanPreserveFloat32",
    "shaderSignedZeroInfNanPreserveFloat64",
    "workgroupMemoryExplicitLayout",
)


class Target(NamedTuple):
    """The defaults describe a Vulkan 1.3 device that has f64 and 64-bit atomics, rounds to nearest and keeps NaNs."""

    # The processor, if the device is the CPU.
    cpu: CpuModel | None = None
    exact: bool = True
    # Whether the checker is on.
    check: bool = False
    # Whether the kernel counts the lines that it runs, and whether it counts what would slow it on a GPU.
    counts_lines: bool = False
    counts_costs: bool = False
    # Whether each block runs its warps in an order that follows from the launch's seed.
    is_seeded: bool = False
    # Whether the kernel has run for so long that fast checks are worth any time that they take to compile.
    is_hot: bool = False
    # Whether the checked launch has so many threads that it may be long. It cannot change its code once it has started.
    is_large: bool = False
    # The float formats that the device computes in, and those of them whose subnormals it keeps.
    floats: tuple[str, ...] = ("f32", "f64")
    subnormals: tuple[str, ...] = ()
    # The formats in which a Vulkan device's `fma` rounds once.
    fused: tuple[str, ...] = ()
    # The operations on f32 for which a Vulkan device's own instruction meets the IR's definition, subnormals aside.
    accurate: tuple[str, ...] = ()
    # The threads that run in lockstep. After `choose_warp_width`, the passes call that many threads a warp.
    lanes: int = WARP_SIZE
    # The bytes of each thread's call stack.
    stack_bytes: int = DEFAULT_STACK_BYTES

    subgroup_size: int = WARP_SIZE
    # The optional features and float controls that the SPIR-V may use, by Vulkan's names, in alphabetical order.
    features: tuple[str, ...] = _USUAL_FEATURES
    # The subgroup's matrix instructions that have 32-bit sums: each one's `Factor`, M, N and K.
    matrix_shapes: tuple[tuple[str, int, int, int], ...] = ()
    # Whether a shader's lookups may use the device's own samplers. This already acts in `flatten`.
    has_samplers: bool = False
    # Whether the driver is lavapipe, whose faults some passes work around.
    lavapipe: bool = False
    # Whether a launch may be cut into dispatches that each start at a block of their own, for a driver's watchdog.
    sliced: bool = False
    # Whether masks stand in for a Vulkan kernel's divergent branches. `choose_lockstep` decides that.
    lockstep: bool = False
    # The range of the push constants that this stage may use.
    push_bytes: int = 128
    push_offset: int = 0
    # The most bytes of shared memory. None leaves the limit to whoever makes the pipeline.
    shared_limit: int | None = None
    # SPIR-V's minor version. Only shaders can do with less than the default.
    version: int = 6
    # Whether the output carries the source and its lines.
    debug: bool = False
    # Whether a shader's output also describes its functions and variables, in NonSemantic.Shader.DebugInfo.100.
    debug_info: bool = False
    # Without this, a shader's output keeps its functions and variables.
    optimize: bool = True

    # The block's size and the bytes of dynamic shared memory. None leaves each to the launch.
    block: Size3 | None = None
    dynamic_shared: int | None = None
    # Whether the code must serve every size of dynamic shared memory, even where assuming a range of sizes is faster.
    any_dynamic_shared: bool = False
    # The ranges of global addresses that are the host's, if those differ from the device's.
    host_pointers: int = 0
    # Whether the CPU has ranges attached beyond its own memory, such as registered memory or a peer's.
    attached_ranges: bool = False
    # Whether the grid runs as several dispatches.
    split_grid: bool = False

    @property
    def processor(self) -> CpuModel:
        """Returns the model of the processor, for the passes that run only for the CPU."""
        assert self.cpu, "the target is not the CPU"
        return self.cpu

    @property
    def quotes_source(self) -> bool:
        """Returns whether the launch plan holds stacks of source lines."""
        return self.check or self.counts_lines or self.counts_costs

    @property
    def reconverges(self) -> bool:
        return "shaderMaximalReconvergence" in self.features

    def has_wide_atomics(self, space: Space) -> bool:
        """Returns whether the device has atomic operations on 64-bit integers in a space."""
        needed = ["shaderBufferInt64Atomics"]
        if space is Space.SHARED:
            needed += ["shaderSharedInt64Atomics", "workgroupMemoryExplicitLayout"]
        return all(name in self.features for name in needed)

    @property
    def threads(self) -> int:
        assert self.block, "the block's size is not known"
        return prod(self.block)

    @property
    def most_dynamic_shared(self) -> int:
        return MAX_SHARED_BYTES if self.dynamic_shared is None else self.dynamic_shared

    @property
    def warps(self) -> int:
        return -(-self.threads // self.lanes)

    @property
    def granule(self) -> int:
        """A block that needs warps is padded to a multiple of this many threads."""
        return self.lanes if self.cpu else max(WARP_SIZE, self.subgroup_size)

    @property
    def columns(self) -> int:
        """Returns the lanes in each row of a warp. A row is a run of lanes that differ only in `thread_id[0]`."""
        if self.cpu and self.block and self.block[0] in _ROW_LENGTHS and self.block[0] < self.threads:
            return min(self.block[0], self.lanes)
        return self.lanes

    @property
    def rows(self) -> int:
        return self.lanes // self.columns


def cpu_target(model: CpuModel) -> Target:
    return Target(cpu=model, subnormals=("f32", "f64"))
