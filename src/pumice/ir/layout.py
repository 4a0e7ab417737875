"""Where the parts of a type lie in memory, by Vulkan's three sets of rules: std140, std430 and scalar."""

from __future__ import annotations

from functools import cache

from pumice.ir.types import BOOL, I32, Array, Matrix, Member, Struct, Type, Vector, align_up, array, matrix, vector


@cache
def laid_out(type: Type, rules: str, row_major: bool = False) -> Type:
    """The type with its offsets and strides. A bool becomes a 32-bit integer."""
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
        line = vector(type.scalar, type.length if row_major else type.rows)
        return matrix(vector(type.scalar, type.rows), type.length, _stride(line, rules), int(row_major))
    return type.with_scalar(I32) if type.scalar is BOOL else type


def _stride(element: Type, rules: str) -> int:
    return align_up(size_of(element), max(alignment_of(element, rules), 16 * (rules == "std140")))


def next_offset(earlier: list[Member], type: Type, rules: str) -> int:
    """The first place for a member after these. Only scalar layout uses the padding at the end of a composite."""
    if not earlier:
        return 0
    last = earlier[-1]
    end = last.offset + size_of(last.type)
    if rules != "scalar" and isinstance(last.type, Array | Matrix | Struct):
        end = align_up(end, alignment_of(last.type, rules))
    return align_up(end, alignment_of(type, rules))


@cache
def alignment_of(type: Type, rules: str) -> int:
    if isinstance(type, Struct):
        inner = max((alignment_of(member.type, rules) for member in type.members), default=1)
    elif isinstance(type, Array):
        inner = alignment_of(type.element, rules)
    elif isinstance(type, Matrix):
        inner = alignment_of(vector(type.scalar, type.length if type.row_major else type.rows), rules)
    else:
        length = type.length if isinstance(type, Vector) and rules != "scalar" else 1
        return max(type.scalar.size, 1) * (4 if length > 2 else max(length, 1))
    return max(inner, 16) if rules == "std140" else inner


@cache
def size_of(type: Type) -> int:
    """To the last byte in use, in a type that has a layout. An array of unknown length takes none."""
    if isinstance(type, Struct):
        return max((member.offset + size_of(member.type) for member in type.members), default=0)
    if isinstance(type, Array):
        return (type.length - 1) * type.stride + size_of(type.element) if type.length else 0
    if isinstance(type, Matrix):
        lines, length = (type.rows, type.length) if type.row_major else (type.length, type.rows)
        return (lines - 1) * type.stride + length * type.scalar.size
    return type.size
