"""Replaces the instructions that Slang chooses otherwise than DXC does."""

from __future__ import annotations

from collections.abc import Iterator

from pumice.frontends.spirv.binary import Binary, Id, Instruction
from pumice.frontends.spirv.declarations import Scope
from pumice.ir.grammar import Glsl
from pumice.ir.shader import pointer_type
from pumice.ir.types import Array, Struct, innermost

# `min` and `max` pass over a NaN, and `round` takes a half to the even number ("Using GLSL extended instructions").
_EXTENDED = {Glsl.FMin: Glsl.NMin, Glsl.FMax: Glsl.NMax, Glsl.Round: Glsl.RoundEven}
_CONTRACTIBLE = frozenset(
    "FAdd FSub FMul FDiv Dot VectorTimesScalar MatrixTimesScalar VectorTimesMatrix MatrixTimesVector "
    "MatrixTimesMatrix".split()
)


def _instructions(binary: Binary) -> Iterator[Instruction]:
    for body in binary.bodies.values():
        for block in body.blocks.values():
            yield from block


def correct_intrinsics(binary: Binary) -> None:
    for instruction in _instructions(binary):
        if instruction.name == "ExtInst":
            library, number = instruction.operands[:2]
            if binary.globals[library].operands == ["GLSL.std.450"]:
                instruction.operands[1] = _EXTENDED.get(number, number)


def forbid_contraction(binary: Binary) -> None:
    """Slang drops `precise`. To honour it for the values that have it, this honours it for all."""
    for instruction in _instructions(binary):
        if instruction.name in _CONTRACTIBLE:
            binary.decorations[instruction.result]["NoContraction"] = []


def correct_strides(scope: Scope) -> None:
    """Slang builds the result of `GetDimensions` from an `OpArrayLength` and the stride in its own layout."""
    binary = scope.binary
    definitions = {instruction.result: instruction for instruction in _instructions(binary)}
    last_id = binary.bound
    for pair in definitions.values():
        if pair.name != "CompositeConstruct" or len(pair.operands) != 2:
            continue
        length = definitions.get(pair.operands[0])
        stride = binary.globals.get(pair.operands[1])
        if not length or length.name != "ArrayLength" or not stride:
            continue
        buffer = length.operands[0]
        while buffer in definitions:  # an element of an array of buffers
            buffer = definitions[buffer].operands[0]
        block = innermost(pointer_type(scope.value(buffer)).pointee)
        assert isinstance(block, Struct)
        elements = block.members[-1].type
        assert isinstance(elements, Array)
        last_id += 1
        binary.globals[last_id] = stride._replace(result=last_id, operands=[elements.stride])
        pair.operands[1] = Id(last_id)
