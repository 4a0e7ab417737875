"""Where the parts of a type lie in memory, by Vulkan's three sets of rules: std140, std430 and scalar."""

from __future__ import annotations

from functools import cache

from pumice.ir.types import BOOL, I32, Array, Matrix, Member, Struct, Type, Vector, align_up, array, matrix, vector

REGISTER_BYTES = 16  # HLSL lays a constant buffer out in registers of this size.
_STD140_ALIGNMENT = 16  # std140 aligns every array, matrix and struct to that of a vec4.


@cache
def laid_out(type: Type, rules: str, row_major: bool = False) -> Type:
    """Returns the type with its offsets and strides. A bool becomes a 32-bit integer."""
    if isinstance(type, Struct):
        members: list[Member] = []
        for member in type.members:
            inner = laid_out(member.type, rules, row_major)
            members.append(Member(member.name, inner, next_offset(members, inner, rules)))
        return type.with_members(members)
    if isinstance(type, Array):
        element = laid_out(type.element, rules, row_major)
        return array(element, type.length, _stride(element, rules))
    if isinstance(type, Matrix):
        stride = _stride(_stored_vector(type, row_major), rules)
        return matrix(vector(type.scalar, type.rows), type.length, stride, int(row_major))
    return type.with_scalar(I32) if type.scalar is BOOL else type


def _stored_vector(type: Matrix, row_major: bool) -> Vector:
    """A matrix lies in memory as an array of its columns, or of its rows."""
    return vector(type.scalar, type.length if row_major else type.rows)


def _composite_alignment(of_parts: int, rules: str) -> int:
    return max(of_parts, _STD140_ALIGNMENT) if rules == "std140" else of_parts


def _stride(element: Type, rules: str) -> int:
    return align_up(size_of(element), _composite_alignment(alignment_of(element, rules), rules))


def next_offset(earlier: list[Member], type: Type, rules: str) -> int:
    """Returns the offset of a struct's next member. Only scalar layout uses the padding at the end of a composite."""
    if not earlier:
        return 0
    last = earlier[-1]
    end = last.offset + size_of(last.type)
    if rules != "scalar" and isinstance(last.type, Array | Matrix | Struct):
        end = align_up(end, alignment_of(last.type, rules))
    return align_up(end, alignment_of(type, rules))


def next_relaxed_offset(earlier: list[Member], vector: Type, rules: str) -> int:
    """HLSL aligns a vector like its scalars, unless it would then straddle two registers."""
    offset = next_offset(earlier, vector.scalar, rules)
    straddles = offset // REGISTER_BYTES != (offset + vector.size - 1) // REGISTER_BYTES
    return align_up(offset, REGISTER_BYTES) if straddles else offset


@cache
def alignment_of(type: Type, rules: str) -> int:
    if isinstance(type, Struct):
        of_members = max((alignment_of(member.type, rules) for member in type.members), default=1)
        return _composite_alignment(of_members, rules)
    if isinstance(type, Array):
        return _composite_alignment(alignment_of(type.element, rules), rules)
    if isinstance(type, Matrix):
        return _composite_alignment(alignment_of(_stored_vector(type, bool(type.row_major)), rules), rules)
    scalar_size = max(type.scalar.size, 1)
    if not isinstance(type, Vector) or rules == "scalar":
        return scalar_size
    # A vector of three is aligned like one of four.
    return scalar_size * (4 if type.length > 2 else max(type.length, 1))


@cache
def size_of(type: Type) -> int:
    """Counts the bytes up to the last one in use, in a type that has a layout. An array of unknown length has none."""
    if isinstance(type, Struct):
        return max((member.offset + size_of(member.type) for member in type.members), default=0)
    if isinstance(type, Array):
        return (type.length - 1) * type.stride + size_of(type.element) if type.length else 0
    if isinstance(type, Matrix):
        count = type.rows if type.row_major else type.length
        return (count - 1) * type.stride + _stored_vector(type, bool(type.row_major)).length * type.scalar.size
    return type.size
