"""The IR's types. They are interned, so compare them with `is`."""

from __future__ import annotations

import math
from enum import StrEnum
from fractions import Fraction
from functools import cache
from typing import NamedTuple


class Space(StrEnum):
    """Where memory lives. Global and generic addresses have 64 bits; the others are 32-bit offsets."""

    GENERIC = "generic"
    GLOBAL = "global"
    CONSTANT = "constant"  # read-only, counted from the start of the module's data
    PARAM = "param"  # read-only: the kernel's arguments
    SHARED = "shared"  # one for each block
    PRIVATE = "private"  # one for each thread
    FRAME = "frame"  # the compiler's own scratch memory on the CPU
    INPUT = "input"
    OUTPUT = "output"
    UNIFORM = "uniform"
    STORAGE = "storage"

    @property
    def address_type(self) -> Int:
        return I64 if self in (Space.GENERIC, Space.GLOBAL) else I32


class Type:
    """`bits` is the width of a scalar or a vector, and 0 for other types."""

    __slots__ = ("bits", "name")

    def __init__(self, name: str, bits: int = 0) -> None:
        self.name = name
        self.bits = bits

    def __repr__(self) -> str:
        return self.name

    @property
    def size(self) -> int:
        """The bytes that a scalar or a vector takes in memory."""
        return (self.bits + 7) // 8

    @property
    def scalar(self) -> Type:
        """A vector's element; any other type itself."""
        return self

    def with_scalar(self, scalar: Type) -> Type:
        return scalar


class Int(Type):
    """Also bool, the integer of one bit."""

    __slots__ = ("mask",)

    def __init__(self, bits: int) -> None:
        super().__init__("bool" if bits == 1 else f"i{bits}", bits)
        self.mask = (1 << bits) - 1


class Float(Type):
    """A binary format. One with no infinities spends its top exponent on numbers, bar one NaN."""

    __slots__ = ("bias", "exponent_bits", "fraction_bits", "has_infinity")

    def __init__(self, name: str, exponent_bits: int, fraction_bits: int, has_infinity: bool = True) -> None:
        super().__init__(name, 1 + exponent_bits + fraction_bits)
        self.exponent_bits = exponent_bits
        self.fraction_bits = fraction_bits
        self.has_infinity = has_infinity
        self.bias = (1 << exponent_bits - 1) - 1

    @property
    def sign(self) -> int:
        return 1 << self.bits - 1

    @property
    def nan(self) -> int:
        return self.sign - 1

    @property
    def infinity(self) -> int:
        """The bits that follow the largest finite number."""
        return self.sign - (1 << self.fraction_bits) if self.has_infinity else self.nan

    @property
    def smallest_normal(self) -> int:
        return 1 << self.fraction_bits

    def encode(self, number: float) -> int:
        """The bits of the nearest number of this format."""
        if math.isnan(number):
            return self.nan
        sign = self.sign if math.copysign(1, number) < 0 else 0
        if number == 0 or math.isinf(number):
            return sign | (self.infinity if number else 0)
        exponent = max(math.frexp(number)[1] - 1, 1 - self.bias)
        steps = round(abs(Fraction(number)) * Fraction(2) ** (self.fraction_bits - exponent))
        return sign | min((exponent + self.bias - 1 << self.fraction_bits) + steps, self.infinity)

    def decode(self, bits: int) -> float:
        magnitude = bits & self.nan
        if magnitude >= self.infinity:
            number = math.inf if magnitude == self.infinity and self.has_infinity else math.nan
        else:
            exponent = max(magnitude >> self.fraction_bits, 1)
            steps = magnitude - (exponent - 1 << self.fraction_bits)
            number = math.ldexp(steps, exponent - self.bias - self.fraction_bits)
        return -number if bits & self.sign else number


class Vector(Type):
    __slots__ = ("element", "length")

    def __init__(self, element: Type, length: int) -> None:
        super().__init__(f"vector<{element}, {length}>", element.bits * length)
        self.element = element
        self.length = length

    @property
    def scalar(self) -> Type:
        return self.element

    def with_scalar(self, scalar: Type) -> Type:
        return vector(scalar, self.length)


class Matrix(Type):
    """`length` columns, each an `element`."""

    __slots__ = ("element", "length")

    def __init__(self, column: Vector, length: int) -> None:
        super().__init__(f"matrix<{column}, {length}>")
        self.element = column
        self.length = length


class CooperativeMatrix(Type):
    """A matrix spread over a warp. Its `use` in a product is a, b or accumulator."""

    __slots__ = ("columns", "element", "rows", "use")

    def __init__(self, element: Type, rows: int, columns: int, use: str) -> None:
        super().__init__(f"cooperative<{element}, {rows}, {columns}, {use}>")
        self.element = element
        self.rows = rows
        self.columns = columns
        self.use = use


class Array(Type):
    """`length` is a number, the name of a specialisation constant, or 0 if known only at run time."""

    __slots__ = ("element", "length", "stride")

    def __init__(self, element: Type, length: int | str, stride: int) -> None:
        super().__init__(f"array<{element}, {length}, {stride}>")
        self.element = element
        self.length = length
        self.stride = stride


class Member(NamedTuple):
    """`matrix_stride` and `row_major` lay out the matrices in a member, as in SPIR-V."""

    name: str
    type: Type
    offset: int
    matrix_stride: int = 0
    row_major: int = 0

    def __repr__(self) -> str:
        return f"member<{', '.join(map(str, self))}>"


class Struct(Type):
    __slots__ = ("members", "tag")

    def __init__(self, tag: str, *members: Member) -> None:
        super().__init__(f"struct<{', '.join(map(str, [tag, *members]))}>")
        self.tag = tag
        self.members = members


class Pointer(Type):
    """The start of a typed path. Memory that is offset by bytes is reached through integers instead."""

    __slots__ = ("pointee", "space")

    def __init__(self, pointee: Type, space: str) -> None:
        super().__init__(f"pointer<{pointee}, {space}>")
        self.pointee = pointee
        self.space = Space(space)


class Handle(Type):
    """An image, a sampler or another opaque object; `traits` tell those of one kind apart."""

    __slots__ = ("kind", "traits")

    def __init__(self, kind: str, *traits: Type | int | str) -> None:
        super().__init__(f"handle<{', '.join(map(str, [kind, *traits]))}>")
        self.kind = kind
        self.traits = traits


integer = cache(Int)
vector = cache(Vector)
matrix = cache(Matrix)
cooperative = cache(CooperativeMatrix)
array = cache(Array)
struct = cache(Struct)
pointer = cache(Pointer)
handle = cache(Handle)

VOID = Type("void")
BOOL, I8, I16, I32, I64, I128 = map(integer, (1, 8, 16, 32, 64, 128))
F16 = Float("f16", 5, 10)
BF16 = Float("bf16", 8, 7)
F32 = Float("f32", 8, 23)
F64 = Float("f64", 11, 52)
E5M2 = Float("e5m2", 5, 2)
E4M3 = Float("e4m3", 4, 3, has_infinity=False)

SCALARS = {t.name: t for t in (BOOL, I8, I16, I32, I64, I128, F16, BF16, F32, F64, E5M2, E4M3)}


def part_of(composite: Type, index: int) -> Type | None:
    """The type of a composite's part, or None if it has no such part."""
    if isinstance(composite, Struct):
        return composite.members[index].type if index < len(composite.members) else None
    return composite.element if isinstance(composite, Vector | Matrix | Array) else None


def signed(value: int, bits: int) -> int:
    """The two's complement reading of an unsigned value."""
    return value - (value >> bits - 1 << bits)


def align_up(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment
