"""The inputs and outputs of vertex and fragment functions."""

from __future__ import annotations

from pumice.errors import UnsupportedError
from pumice.frontends.air.arithmetic import narrowed
from pumice.frontends.air.metadata import Port
from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.program import Slot
from pumice.ir.terms import Term, query
from pumice.ir.types import F32, I32, Float
from pumice.library import floats

# By stage and kind: the SPIR-V built-in, or "" for what has a location.
INPUTS = {
    "vertex": {"vertex_input": "", "vertex_id": "VertexIndex", "instance_id": "InstanceIndex"},
    "fragment": {
        "fragment_input": "",
        "position": "FragCoord",
        "point_coord": "PointCoord",
        "front_facing": "FrontFacing",
    },
}
_OUTPUTS = {
    "vertex": {"vertex_output": "", "position": "Position", "point_size": "PointSize"},
    "fragment": {"render_target": "", "depth": "FragDepth"},
}
_INTERPOLATION = {
    "air.flat": "Flat",
    "air.no_perspective": "NoPerspective",
    "air.centroid": "Centroid",
    "air.sample": "Sample",
}
_VARYINGS = ("vertex_output", "fragment_input")


def slots(stage: str, ports: list[Port], outputs: bool) -> list[Slot]:
    """Varyings are numbered in order, until they are linked by name."""
    kinds, found = (_OUTPUTS if outputs else INPUTS)[stage], []
    varyings = [port for port in ports if port.kind in _VARYINGS]
    for port in ports:
        second_source = port.kind == "render_target" and port.details[1:2] == [1]
        if port.kind not in kinds or port.condition or second_source or port.type.kind in ("array", "struct"):
            raise UnsupportedError(f"{port.name}, of the kind air.{port.kind}, is not supported in this form")
        type = "f32" if isinstance(port.type.scalar.ir, Float) else "s32" if port.element.islower() else "u32"
        slot = Slot(port.name, "bool" if port.kind == "front_facing" else type, len(port.type.leaves), kinds[port.kind])
        if port in varyings:
            qualifiers = [word for key, word in _INTERPOLATION.items() if key in port.facts and not outputs]
            slot = slot._replace(location=varyings.index(port), link=port.details[0], qualifiers=qualifiers)
        elif not slot.builtin:
            slot = slot._replace(location=int(port.details[0]) if outputs else port.index)
        found.append(slot)
    return found


def read(builder: Builder, number: int, port: Port) -> list[Term]:
    type = port.type.scalar
    words = [query(builder, ops.STAGE_INPUT, 4 * number + index) for index in range(len(port.type.leaves))]
    return [
        narrowed(word, type) if type.kind == "int" else floats.convert(word.bitcast(F32), type.ir) for word in words
    ]


def write(number: int, port: Port, scalars: list[Term]) -> None:
    for index, x in enumerate(scalars):
        x = -x if (port.kind, index) == ("position", 1) else x  # up is down in Vulkan's clip space
        word = floats.convert(x, F32).bits() if isinstance(x.type, Float) else x.resize(I32, port.element.islower())
        word.apply(ops.STAGE_OUTPUT, attr=4 * number + index)
