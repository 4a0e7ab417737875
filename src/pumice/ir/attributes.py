"""What an instruction carries besides its operands."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from pumice.ir.nodes import Value
from pumice.ir.types import Space, Type

WARP_SIZE = 32
# A function constant is read by 32-bit words. The attribute of `function_constant` is the constant's index, plus
# CONSTANT_WORD times the word's position. The word at the position IS_DEFINED says whether a value was given.
CONSTANT_WORD = 1 << 16
IS_DEFINED = 15
# A warp holds a matrix in tiles of eight rows. A lane has two sums of each tile of a product, and a row of a tile of
# PTX's operands has four words.
TILE_ROWS = 8
SUMS_PER_TILE = 2
WORDS_PER_ROW = 4


class Rounding(StrEnum):
    NEAREST = "nearest"  # ties to even
    ZERO = "zero"
    DOWN = "down"
    UP = "up"


class FloatMode(NamedTuple):
    rounding: Rounding = Rounding.NEAREST
    flush: bool = False  # subnormal operands and results count as zeros
    fuse: bool = False  # a multiplication and an addition that both allow it may round once
    loose: bool = False  # the device's own operation will do, whatever its subnormals and last bits
    relaxed: bool = False  # a shader's `mediump`: the range and precision of 16 bits will do
    normal: bool = False  # no subnormal can affect the result or be it, so a device that flushes them will do


EXACT = FloatMode()
LOOSE = FloatMode(loose=True)
NORMAL = FloatMode(normal=True)


class Scope(StrEnum):
    BLOCK = "block"
    DEVICE = "device"


class Access(NamedTuple):
    """A volatile access is a relaxed atomic one. Fences supply any stronger order."""

    space: Space
    volatile: bool = False
    scope: Scope = Scope.DEVICE
    read_only: bool = False  # nothing writes to the memory while the kernel runs
    implicit: bool = False  # the source makes no such access: it is part of a texture's lookup, of printf or the like
    cold: bool = False  # it only serves a message, so small code matters more than speed


class Update(StrEnum):
    """What an atomic operation stores, given the old value and its operand."""

    EXCHANGE = "exchange"
    ADD = "add"
    AND = "and"
    OR = "or"
    XOR = "xor"
    UMIN = "umin"
    UMAX = "umax"
    SMIN = "smin"
    SMAX = "smax"
    FADD = "fadd"  # flushes subnormals of f32 in global memory, as GPUs do
    INCREMENT = "increment"  # wraps to 0 past the operand
    DECREMENT = "decrement"  # wraps to the operand below 0


class Atomic(NamedTuple):
    space: Space
    update: Update
    scope: Scope = Scope.DEVICE
    # These two are as in `Access`.
    implicit: bool = False
    cold: bool = False


class Fence(NamedTuple):
    """Acquire and release; a sequential fence also orders stores before later loads."""

    scope: Scope
    sequential: bool = False


class Strided(NamedTuple):
    """The bytes between the addresses of neighbouring lanes, or between neighbouring indices."""

    space: Space
    stride: int


class Patterned(NamedTuple):
    """Each lane's offset in bytes from the address that the warp shares."""

    space: Space
    offsets: tuple[int, ...]


class Clustered(NamedTuple):
    """Each lane's address is that of its leader, which is another lane or itself, plus the lane's offset in bytes."""

    space: Space
    leaders: tuple[int, ...]
    offsets: tuple[int, ...]


class Factor(StrEnum):
    """What a chunk of a matrix product's operand holds. A chunk has 32 bits, unless it is one f64."""

    F16 = "f16"
    BF16 = "bf16"
    TF32 = "tf32"  # an f32 whose lowest 13 bits are ignored
    F32 = "f32"
    F64 = "f64"
    S16 = "s16"
    S8 = "s8"
    U8 = "u8"
    S4 = "s4"
    U4 = "u4"
    AND_BITS = "and_bits"  # single bits, whose product is their `and`
    XOR_BITS = "xor_bits"


class Signs(NamedTuple):
    """Which operands of a dot product are signed."""

    first: bool = False
    second: bool = False


class TileLayout(StrEnum):
    """How the lanes of a warp hold a tile of eight rows. `library.matrices` has the details."""

    PTX = "ptx"
    METAL = "metal"


class Product(NamedTuple):
    """The operands of a `matrix_product`. Each tile of A and of B takes `depth` chunks in each lane."""

    a: Factor
    b: Factor
    depth: int
    a_tiles: int
    b_tiles: int
    layout: TileLayout = TileLayout.PTX
    rounding: Rounding = Rounding.NEAREST


class Staging(NamedTuple):
    """Three matrices that follow each other in memory: the rows of A, the columns of B, and the rows of the sums.

    A row of A and a column of B each have `depth` words. The device's instruction has the shape `m`, `n` and `k`.
    """

    space: Space
    factor: Factor
    rows: int
    columns: int
    depth: int
    m: int
    n: int
    k: int

    @property
    def b_start(self) -> int:
        return self.rows * self.depth

    @property
    def sums_start(self) -> int:
        return self.b_start + self.columns * self.depth

    @property
    def words(self) -> int:
        return self.sums_start + self.rows * self.columns


class Manner(NamedTuple):
    """How a typed pointer is followed. `scope` is SPIR-V's number for those who must see the access, if any."""

    scope: int = 0
    volatile: bool = False
    nonprivate: bool = False
    nontemporal: bool = False


PLAIN = Manner()


class Native(NamedTuple):
    """One of SPIR-V's instructions, by name. In `operands`, None stands for the next value; the rest are literal."""

    name: str
    operands: tuple[int | str | None, ...]
    precise: bool = False
    relaxed: bool = False

    @staticmethod
    def of(name: str, operands: Sequence[Value | int | str]) -> Native:
        return Native(name, tuple([None if isinstance(operand, Value) else operand for operand in operands]))

    @staticmethod
    def values(operands: Sequence[Value | int | str]) -> list[Value]:
        return [operand for operand in operands if isinstance(operand, Value)]


class Hint(NamedTuple):
    """What is known of a selection or a loop. `words` are SPIR-V's words of control."""

    words: tuple[int, ...] = ()
    # The loop polls memory, but ends without help from any other thread.
    lock_free: bool = False


# These are the bits Unroll and PartialCount of SPIR-V's Loop Control.
UNROLL = Hint((0x1,))
UNROLL_BY_8 = Hint((0x100, 8))
# This is the bit DontFlatten of SPIR-V's Selection Control.
KEEP_BRANCH = Hint((0x2,))
LOCK_FREE = Hint(lock_free=True)


class Fault(StrEnum):
    TRAP = "the kernel trapped"
    GLOBAL_ACCESS = "an access fell outside device memory"
    SHARED_ACCESS = "an access fell outside shared memory"
    PRIVATE_ACCESS = "an access fell outside the thread's local memory"
    SURFACE_ACCESS = "an access fell outside a surface"
    LONG_ARRAY = "the length of a buffer's array does not fit in a 32-bit integer"
    ASSERTION = "an assertion failed"
    STACK_OVERFLOW = "a thread's call stack overflowed"
    BAD_CALL = "an indirect call's target is not a function of that type"
    DEADLOCK = "deadlock: threads wait at a warp operation for others that wait elsewhere; check its mask"
    ENDLESS_WAIT = "deadlock: every thread that is left waits for another; check each barrier's count of threads"


class Variable:
    """A mutable value with no address. Promotion turns it into SSA values."""

    __slots__ = ("name", "type")

    def __init__(self, name: str, type: Type) -> None:
        self.name = name
        self.type = type


class Lifetime(StrEnum):
    CALL = "call"
    THREAD = "thread"
    STACK = "stack"  # lives as long as the thread, and grows if the launch asks for a larger stack


class Symbol:
    """An object in shared or private memory. A size of 0 stands for the launch's dynamic shared memory.

    Under recursion, each call has its own copy of a private object whose lifetime is that of a call.
    """

    __slots__ = ("alignment", "lifetime", "name", "parts", "size", "space")

    def __init__(self, name: str, space: Space, size: int, alignment: int, lifetime: Lifetime = Lifetime.CALL) -> None:
        self.name = name
        self.space = space
        self.size = size
        self.alignment = alignment
        self.lifetime = lifetime
        # If a compiler has packed several of the source's objects into this one, these are the offsets of some.
        self.parts: set[int] = set()
