"""Lays buffers out as DXC does by default: vector-relaxed std140 and std430 ("Memory layout rules")."""

from __future__ import annotations

import re

from pumice.errors import UnsupportedError
from pumice.frontends.hlsl.bindings import register_of
from pumice.frontends.hlsl.outline import Outline, TypeName, Variable
from pumice.ir.layout import REGISTER_BYTES, alignment_of, laid_out, next_offset, next_relaxed_offset, size_of
from pumice.ir.types import Array, Matrix, Member, Struct, Type, Vector, align_up, array

_WIDEST_RELAXED_SCALAR = 4  # bytes; DXC leaves vectors of wider scalars aligned to their size
# Slang names a struct after its namespaces, its kind, itself and its layout.
_TAG = re.compile(r"(?:.*\.)?(SLANG_ParameterGroup_)?(.*?)(?:_std140|_std430|_natural)?")
_FLOATS = re.compile(r"half|double|.*float.*")


class Layout:
    """`rules` are std140 or std430. `default` is the layout of the matrices for which the source chooses none."""

    def __init__(self, outline: Outline, rules: str, default: str) -> None:
        self.outline = outline
        self.rules = rules
        self.default = default

    def apply(self, type: Type, declaration: Variable | None) -> Type:
        """The type with its offsets and strides. `declaration` is the member or the buffer that has this type."""
        if declaration:
            self.check(declaration)
        if isinstance(type, Struct):
            return self.struct(type, declaration)
        if isinstance(type, Array):
            element = self.apply(type.element, declaration)
            if not type.stride:  # an array of descriptors
                return array(element, type.length, 0)
            alignment = alignment_of(array(element, type.length, 0), self.rules)
            return array(element, type.length, align_up(size_of(element), alignment))
        if isinstance(type, Matrix):
            # HLSL's rows are SPIR-V's columns, so each calls the other's layout by the opposite name.
            return laid_out(type, self.rules, self.matrix_layout(declaration) == "column_major")
        return type

    def matrix_layout(self, declaration: Variable | None) -> str:
        return (_matrix_in(declaration).matrix_layout if declaration else None) or self.default

    def check(self, declaration: Variable) -> None:
        """SPIR-V has matrices only of floats. Others are arrays of rows, and DXC refuses to store them by columns."""
        scalar = _matrix_in(declaration).matrix_scalar
        if scalar and not _FLOATS.fullmatch(scalar) and self.matrix_layout(declaration) == "column_major":
            message = f"{declaration.name} is a column-major matrix of {scalar} in a buffer, which is not supported"
            raise UnsupportedError(f"{message}: declare it row_major", declaration.token.location)

    def check_not_empty(self, declaration: Variable) -> None:
        """Slang drops a member that is an empty struct, but in std140 DXC starts a new register for it."""
        type = declaration.type
        if self.rules == "std140" and type.name in self.outline.structs and not self.outline.members_of(type):
            message = f"{declaration.name} is an empty struct in a constant buffer, which is not supported"
            raise UnsupportedError(message, declaration.token.location)

    def declared_members(self, type: Struct) -> list[Variable] | None:
        """None for a struct that Slang has wrapped around an array."""
        tag = _TAG.fullmatch(type.tag)
        assert tag
        name = tag[2]
        if name == "GlobalParams":
            return self.outline.globals
        record = (self.outline.buffers if tag[1] else self.outline.structs).get(name)
        return record.members if record else None

    def struct(self, type: Struct, declaration: Variable | None) -> Type:
        if type.tag.startswith("_MatrixStorage") and declaration and self.matrix_layout(declaration) == "row_major":
            message = f"{declaration.name} is a row-major matrix behind a pointer, which is not supported"
            raise UnsupportedError(message, declaration.token.location)
        declared = self.declared_members(type)
        by_name = {variable.name: variable for variable in declared or ()}
        for member_declaration in by_name.values():
            self.check_not_empty(member_declaration)
        members = []
        offsets = {}  # those that the source fixes
        for member in type.members:
            variable = declaration if declared is None else by_name.get(member.name)
            members.append(member._replace(type=self.apply(member.type, variable)))
            if variable and declared and (offset := _fixed_offset(variable, member)) is not None:
                offsets[member.name] = offset
        # In $Globals, the members that have no register follow the last one that has.
        in_registers = [m for m in members if m.name in offsets and register_of(by_name[m.name]).kind == "c"]
        in_registers.sort(key=lambda member: offsets[member.name])
        placed: list[Member] = []
        for member in in_registers + [member for member in members if member not in in_registers]:
            offset = offsets.get(member.name)
            placed.append(member._replace(offset=self.next_offset(placed, member.type) if offset is None else offset))
        by_member_name = {member.name: member for member in placed}
        return type.with_members([by_member_name[member.name] for member in members])

    def next_offset(self, earlier: list[Member], type: Type) -> int:
        if not isinstance(type, Vector) or type.scalar.size > _WIDEST_RELAXED_SCALAR:
            return next_offset(earlier, type, self.rules)
        return next_relaxed_offset(earlier, type, self.rules)


def _matrix_in(declaration: Variable) -> TypeName:
    """The declared type, or for a buffer such as `StructuredBuffer<float4x4>` its element."""
    type = declaration.type
    return type if type.matrix_scalar or not type.element else type.element


def _fixed_offset(variable: Variable, member: Member) -> int | None:
    if "vk::offset" in variable.annotations or "packoffset" in variable.annotations:
        return member.offset  # Slang has worked it out
    register = register_of(variable)
    return register.number * REGISTER_BYTES if register.kind == "c" else None
