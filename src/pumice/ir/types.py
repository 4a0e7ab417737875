"""The IR's types. They are interned, so compare them with `is`."""

from __future__ import annotations

import math
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pumice.ir.nodes import Value


class Space(StrEnum):
    """Where memory lives. Global, generic and slate addresses have 64 bits; the others are 32-bit offsets."""

    GENERIC = "generic"
    GLOBAL = "global"
    CONSTANT = "constant"  # read-only, counted from the start of the module's data
    PARAM = "param"  # read-only: the kernel's arguments
    SHARED = "shared"  # one for each block
    PRIVATE = "private"  # one for each thread
    FRAME = "frame"  # the compiler's own scratch memory on the CPU
    SLATE = "slate"  # the checker's records of a launch on the CPU, which have the host's own addresses
    # Only shaders have the rest, and reach them by typed pointers.
    INPUT = "input"
    OUTPUT = "output"
    UNIFORM = "uniform"
    STORAGE = "storage"
    HANDLES = "handles"
    TEXEL = "texel"
    TILE = "tile"
    TASK = "task"
    RECORD = "record"
    HIT = "hit"
    PAYLOAD = "payload"
    PAYLOAD_IN = "payload_in"
    CALLABLE = "callable"
    CALLABLE_IN = "callable_in"

    @property
    def address_type(self) -> Int:
        return I64 if self in (Space.GENERIC, Space.GLOBAL, Space.SLATE) else I32


class Type:
    """`bits` is the width of a scalar or a vector, and 0 for other types."""

    __slots__ = ("arguments", "bits", "name")
    signed = False

    def __init__(self, name: str, bits: int = 0, arguments: tuple[object, ...] = ()) -> None:
        self.name = name
        self.bits = bits
        self.arguments = arguments

    def __repr__(self) -> str:
        return f"{self.name}<{', '.join(map(str, self.arguments))}>" if self.arguments else self.name

    @property
    def size(self) -> int:
        """The bytes that a scalar or a vector takes in memory."""
        return (self.bits + 7) // 8

    @property
    def scalar(self) -> Type:
        """The element of a vector or a matrix; any other type itself."""
        return self

    def with_scalar(self, scalar: Type) -> Type:
        return scalar


class Int(Type):
    """An integer, which has no sign. Bool is the integer of one bit."""

    __slots__ = ("mask",)

    def __init__(self, bits: int) -> None:
        super().__init__("bool" if bits == 1 else f"i{bits}", bits)
        self.mask = (1 << bits) - 1


class Signed(Int):
    """A signed integer. Operations treat it like any other, but a shader's interface must tell the two apart."""

    __slots__ = ()
    signed = True

    def __init__(self, bits: int) -> None:
        super().__init__(bits)
        self.name = f"s{bits}"


class Float(Type):
    """A binary format. One with no infinities spends its top exponent on numbers, bar one NaN."""

    __slots__ = ("bias", "exponent_bits", "fraction_bits", "has_infinity")

    def __init__(self, name: str, exponent_bits: int, fraction_bits: int, has_infinity: bool = True) -> None:
        super().__init__(name, 1 + exponent_bits + fraction_bits)
        self.exponent_bits = exponent_bits
        self.fraction_bits = fraction_bits
        self.has_infinity = has_infinity
        self.bias = (1 << (exponent_bits - 1)) - 1

    @property
    def sign(self) -> int:
        """The sign bit. This and the next properties are patterns of bits, not numbers."""
        return 1 << (self.bits - 1)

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
        """Returns the bits of the nearest number of this format. A tie goes to the even one."""
        if math.isnan(number):
            return self.nan
        sign = self.sign if math.copysign(1, number) < 0 else 0
        if number == 0:
            return sign
        if math.isinf(number):
            return sign | self.infinity
        # A subnormal has the exponent of the smallest normal number.
        exponent = max(math.frexp(number)[1] - 1, 1 - self.bias)
        significand = round(math.ldexp(abs(number), self.fraction_bits - exponent))
        # The significand's leading one adds 1 to the exponent field, and so does a carry from rounding.
        magnitude = ((exponent + self.bias - 1) << self.fraction_bits) + significand
        return sign | min(magnitude, self.infinity)

    def decode(self, bits: int) -> float:
        magnitude = bits & (self.sign - 1)
        if magnitude >= self.infinity:
            number = math.inf if magnitude == self.infinity and self.has_infinity else math.nan
        else:
            field = max(magnitude >> self.fraction_bits, 1)
            significand = magnitude - ((field - 1) << self.fraction_bits)
            number = math.ldexp(significand, field - self.bias - self.fraction_bits)
        return -number if bits & self.sign else number


class Extent(int):
    """A length that a specialisation constant sets. As a number it is the default, but it equals only itself."""

    value: Value

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    def __bool__(self) -> bool:
        return True

    __hash__ = object.__hash__


class Series(Type):
    """A composite of `length` parts that all have the type `element`."""

    __slots__ = ("element", "length")

    def __init__(self, name: str, element: Type, length: int, *layout: int, bits: int = 0) -> None:
        super().__init__(name, bits, (element, length, *layout))
        self.element = element
        self.length = length


class Vector(Series):
    __slots__ = ()

    def __init__(self, element: Type, length: int) -> None:
        super().__init__("vector", element, length, bits=element.bits * length)

    @property
    def scalar(self) -> Type:
        return self.element

    def with_scalar(self, scalar: Type) -> Type:
        return vector(scalar, self.length)


class Matrix(Series):
    """A series of columns. In memory the columns are `stride` bytes apart, or the rows are if it is `row_major`."""

    __slots__ = ("row_major", "rows", "stride")

    def __init__(self, column: Vector, length: int, stride: int, row_major: int) -> None:
        super().__init__("matrix", column, length, stride, row_major)
        self.rows = column.length
        self.stride = stride
        self.row_major = row_major

    @property
    def scalar(self) -> Type:
        return self.element.scalar

    def with_scalar(self, scalar: Type) -> Type:
        return matrix(vector(scalar, self.rows), self.length, 0, 0)


class Array(Series):
    """A length of 0 is known only at run time. A stride of 0 leaves the layout open."""

    __slots__ = ("stride",)

    def __init__(self, element: Type, length: int, stride: int) -> None:
        super().__init__("array", element, length, stride)
        self.stride = stride


class CooperativeMatrix(Type):
    """A matrix spread over several threads. `shape` is its scope, rows, columns and use, in SPIR-V's numbers."""

    __slots__ = ("element", "shape")

    def __init__(self, element: Type, *shape: int) -> None:
        super().__init__("cooperative", 0, (element, *shape))
        self.element = element
        self.shape = shape

    @property
    def scalar(self) -> Type:
        return self.element

    def with_scalar(self, scalar: Type) -> Type:
        return cooperative(scalar, *self.shape)


class Member(NamedTuple):
    """An offset of -1 leaves the layout open. Decorations go by SPIR-V's names, each with its operand or None."""

    name: str
    type: Type
    offset: int = -1
    decorations: tuple[tuple[str, int | str | None], ...] = ()

    def __repr__(self) -> str:
        words = (word for pair in self.decorations for word in pair)
        return f"member<{', '.join(map(str, [self.name or '_', self.type, self.offset, *words]))}>"


class Struct(Type):
    __slots__ = ("members", "tag")

    def __init__(self, tag: str, *members: Member) -> None:
        super().__init__(type(self).__name__.lower(), 0, (tag or "_", *members))
        self.tag = tag
        self.members = members

    def with_members(self, members: list[Member]) -> Struct:
        make = block if isinstance(self, Block) else struct
        return make(self.tag, *members)


class Block(Struct):
    """A struct that is a whole buffer, or a group of a shader's inputs or outputs."""

    __slots__ = ()


class Pointer(Type):
    """The start of a typed path. Memory that is offset by bytes is reached through integers instead."""

    __slots__ = ("pointee", "space")

    def __init__(self, pointee: Type, space: str) -> None:
        super().__init__("pointer", 0, (pointee, space))
        self.pointee = pointee
        self.space = Space(space)


class Reference(Pointer):
    """A pointer to global memory that is a value like any other. It is not interned, as it may point to itself."""

    __slots__ = ("alignment", "tag")

    def __init__(self, tag: str, alignment: int = 16) -> None:
        Type.__init__(self, "reference", 64, (tag,))
        self.tag = tag
        self.alignment = alignment
        self.pointee = VOID
        self.space = Space.GLOBAL


class Handle(Type):
    """An opaque object."""

    __slots__ = ()


class Image(Handle):
    """`use` is sampled (it has a sampler), texture or storage. `dim` and `format` go by SPIR-V's names."""

    __slots__ = ("arrayed", "dim", "element", "format", "multisampled", "shadow", "use")

    def __init__(
        self, element: Type, dim: str, shadow: int, arrayed: int, multisampled: int, use: str, format: str
    ) -> None:
        super().__init__("image", 0, (element, dim, shadow, arrayed, multisampled, use, format))
        self.element = element
        self.dim = dim
        self.use = use
        self.format = format
        self.shadow = shadow
        self.arrayed = arrayed
        self.multisampled = multisampled

    @property
    def axes(self) -> int:
        """How many coordinates a point has in one layer."""
        return {"1D": 1, "Buffer": 1, "3D": 3, "Cube": 3}.get(self.dim, 2)

    def but(self, use: str = "", format: str = "", shadow: int | None = None) -> Image:
        """Returns the same type, but for the properties that are given."""
        depth = self.shadow if shadow is None else shadow
        return image(
            self.element, self.dim, depth, self.arrayed, self.multisampled, use or self.use, format or self.format
        )


integer = cache(Int)
signed_integer = cache(Signed)
vector = cache(Vector)
matrix = cache(Matrix)
cooperative = cache(CooperativeMatrix)
array = cache(Array)
struct = cache(Struct)
block = cache(Block)
pointer = cache(Pointer)
image = cache(Image)

VOID = Type("void")
BOOL, I8, I16, I32, I64, I128 = map(integer, (1, 8, 16, 32, 64, 128))
F16 = Float("f16", 5, 10)
BF16 = Float("bf16", 8, 7)
F32 = Float("f32", 8, 23)
F64 = Float("f64", 11, 52)
E5M2 = Float("e5m2", 5, 2)
E4M3 = Float("e4m3", 4, 3, has_infinity=False)

S8, S16, S32, S64 = map(signed_integer, (8, 16, 32, 64))
SAMPLER, ACCELERATOR, RAY_QUERY = map(Handle, ("sampler", "accelerator", "ray_query"))

LARGEST_IN_REGISTERS = 64  # A composite of more scalars than this stays in memory.
HANDLES = {t.name: t for t in (SAMPLER, ACCELERATOR, RAY_QUERY)}
SCALARS = {t.name: t for t in (BOOL, I8, I16, I32, I64, I128, S8, S16, S32, S64, F16, BF16, F32, F64, E5M2, E4M3)}


def part_of(composite: Type, index: int) -> Type:
    """Returns the type of a composite's part, or void if it has no such part."""
    if isinstance(composite, Struct):
        return composite.members[index].type if index < len(composite.members) else VOID
    return composite.element if isinstance(composite, Series | CooperativeMatrix) else VOID


def length_of(type: Type) -> int:
    """Returns the number of elements in a vector, and 1 for a scalar."""
    return type.length if isinstance(type, Vector) else 1


def parts_of(composite: Type) -> list[Type]:
    if isinstance(composite, Struct):
        return [member.type for member in composite.members]
    return [composite.element] * composite.length if isinstance(composite, Series) else []


def innermost(type: Type) -> Type:
    """Returns the type that an array holds, through all its dimensions."""
    while isinstance(type, Array):
        type = type.element
    return type


@cache
def leaves_in(type: Type) -> frozenset[Type]:
    """Returns the types within a type that are neither arrays nor structs."""
    type = innermost(type)
    if isinstance(type, Struct):
        return frozenset().union(*(leaves_in(member.type) for member in type.members))
    return frozenset([type])


@cache
def scalar_count(type: Type) -> int:
    if isinstance(type, Series):
        return type.length * scalar_count(type.element)
    if isinstance(type, Struct):
        return sum(scalar_count(member.type) for member in type.members)
    return 1


def signed(value: int, bits: int) -> int:
    """Reads an unsigned value of this width as two's complement."""
    sign = value >> (bits - 1)
    return value - (sign << bits)


def lowest_set_bit(number: int) -> int:
    """Returns the greatest power of two that divides a number, or 0 for 0."""
    return number & -number


def align_up(offset: int, alignment: int) -> int:
    return (offset + alignment - 1) // alignment * alignment
