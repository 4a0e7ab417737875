"""Flattens an entry point's parameters and result into the variables that pass between stages."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from pumice.frontends.hlsl.outline import Function, Outline, TypeName, Variable

PATCHES = ("InputPatch", "OutputPatch")
_STREAMS = ("PointStream", "LineStream", "TriangleStream")
# Parameters with these modifiers have an element for each vertex or primitive.
_ARRAYED = frozenset("point line triangle lineadj triangleadj vertices primitives".split())
_DEEPEST = 64  # levels of structs, which only one that holds itself exceeds


class Element(NamedTuple):
    """One stage variable. `owners` leads from the parameter or the result, through any members, to `variable`."""

    path: tuple[str, ...]  # as Slang names it
    owners: tuple[Variable, ...]
    semantic: str

    @property
    def variable(self) -> Variable:
        return self.owners[-1]

    @property
    def is_arrayed(self) -> bool:
        parameter = self.owners[0]
        return parameter.type.name in PATCHES or not parameter.modifiers.isdisjoint(_ARRAYED)


def split_semantic(semantic: str) -> tuple[str, int]:
    """`TEXCOORD3` is the name `TEXCOORD` with the index 3."""
    name = re.sub(r"\d+$", "", semantic)
    return name, int(semantic[len(name) :] or 0)


def stage_inputs(outline: Outline, function: Function) -> list[Element]:
    return [
        element
        for parameter in function.parameters
        if parameter.modifiers.isdisjoint(["out", "uniform", "payload"]) or {"in", "out"} <= parameter.modifiers
        if parameter.type.name not in _STREAMS
        for element in _flatten(outline, parameter, parameter.name)
    ]


def stage_outputs(outline: Outline, function: Function) -> list[Element]:
    """DXC puts the result before the `out` parameters."""
    result = function.result
    elements = [] if result.type.name == "void" else _flatten(outline, result, f"entryPointParam_{result.name}")
    for parameter in function.parameters:
        if not parameter.modifiers.isdisjoint(["out", "inout"]) and "indices" not in parameter.modifiers:
            elements += _flatten(outline, parameter, parameter.name)
    return elements


def _flatten(outline: Outline, variable: Variable, name: str) -> list[Element]:
    type = variable.type
    if type.element and type.name in (*PATCHES, *_STREAMS):
        type = type.element
    return list(_leaves(outline, type, (name,), (variable,), None))


def _leaves(
    outline: Outline,
    type: TypeName,
    path: tuple[str, ...],
    owners: tuple[Variable, ...],
    inherited: Iterator[str] | None,
) -> Iterator[Element]:
    """A struct's semantic overrides those of its members, which take its name with rising indices."""
    own = owners[-1].semantic
    if type.name not in outline.structs:
        written = own.text if own else ""
        yield Element(path, owners, next(inherited) if inherited else written)
        return
    if own and not inherited:
        name, first = split_semantic(own.text)
        inherited = (f"{name}{index}" for index in count(first))
    if len(path) < _DEEPEST:
        for member in outline.members_of(type):
            yield from _leaves(outline, member.type, (*path, member.name), (*owners, member), inherited)
