"""The inputs and outputs of vertex and fragment functions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pumice.errors import Error, UnsupportedError
from pumice.frontends.air.arithmetic import narrowed
from pumice.frontends.air.metadata import Port
from pumice.ir import ops
from pumice.ir.attributes import PLAIN
from pumice.ir.builder import Builder
from pumice.ir.shader import Decorations, Root
from pumice.ir.terms import Term
from pumice.ir.types import BOOL, F32, I32, S32, VOID, Float, Space, Vector, vector
from pumice.library import floats

# By stage and kind: the SPIR-V built-in, or "" for what has a location.
INPUTS = {
    "vertex": {
        "vertex_input": "",
        "vertex_id": "VertexIndex",
        "instance_id": "InstanceIndex",
        "base_vertex": "BaseVertex",
        "base_instance": "BaseInstance",
    },
    "fragment": {
        "fragment_input": "",
        "position": "FragCoord",
        "point_coord": "PointCoord",
        "front_facing": "FrontFacing",
        "sample_id": "SampleId",
        "primitive_id": "PrimitiveId",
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
VARYINGS = ("vertex_output", "fragment_input")


def binding(stage: str, kind: str, index: int) -> int:
    """Metal counts each kind of argument, in each stage, from 0."""
    return index + {"texture": 0, "sampler": 128}[kind] + {"fragment": 0, "vertex": 256, "compute": 128}[stage]


def declare(stage: str, ports: list[Port], outputs: bool) -> list[Root]:
    """Varyings are numbered in order, until they are linked by name."""
    kinds, found = (_OUTPUTS if outputs else INPUTS)[stage], []
    varyings = [port for port in ports if port.kind in VARYINGS]
    for port in ports:
        if port.kind not in kinds or port.condition or port.type.kind in ("array", "struct"):
            raise UnsupportedError(f"{port.name}, of the kind air.{port.kind}, is not supported in this form")
        scalar = F32 if isinstance(port.type.scalar.ir, Float) else S32 if port.element.islower() else I32
        length, builtin = len(port.type.leaves), kinds[port.kind]
        type = BOOL if port.kind == "front_facing" else vector(scalar, length) if length > 1 else scalar
        decorations: Decorations = {"BuiltIn": builtin} if builtin else {}
        if port in varyings:
            decorations["Location"] = varyings.index(port)
            decorations |= {word: None for key, word in _INTERPOLATION.items() if key in port.facts and not outputs}
        elif not builtin:
            decorations["Location"] = int(port.details[0]) if outputs else port.index
        if port.kind == "render_target" and port.details[1:2] == [1]:
            decorations["Index"] = 1
        if builtin and stage == "fragment" and not outputs and scalar is not F32 and type is not BOOL:
            decorations["Flat"] = None
        found.append(Root(port.name, type, Space.OUTPUT if outputs else Space.INPUT, decorations))
    return found


def read(builder: Builder, root: Root, port: Port) -> list[Term]:
    type, stored = port.type.scalar, root.type.pointee
    whole = Term(builder, builder.emit(ops.READ, root, attr=PLAIN, type=stored))
    parts = whole.parts(stored.length) if isinstance(stored, Vector) else [whole]
    return [narrowed(x.bits(), type) if type.kind == "int" else floats.convert(x, type.ir) for x in parts]


def write(root: Root, port: Port, scalars: list[Term]) -> None:
    builder, type = scalars[0].builder, root.type.pointee
    if port.kind == "position":
        scalars[1] = -scalars[1]  # up is down in Vulkan's clip space
    parts = [
        floats.convert(x, F32) if type.scalar is F32 else x.resize(I32, type.scalar.signed).bitcast(type.scalar)
        for x in scalars
    ]
    whole = builder.emit(ops.CONSTRUCT, *(x.value for x in parts), type=type) if parts[1:] else parts[0].value
    builder.emit(ops.WRITE, root, whole, attr=PLAIN, type=VOID)


def link(name: str, inputs: Mapping[str, Root], producers: Iterable[Mapping[str, Root]]) -> None:
    """Takes the locations of the vertex shaders that write all it reads. If none does, it keeps its own."""
    offers = (offer for offer in producers if offer.keys() >= inputs.keys())
    layouts = {tuple(offer[key].decorations["Location"] for key in inputs) for offer in offers}
    if len(layouts) > 1:
        raise Error(f"{name} fits vertex shaders that order its inputs differently: compile it with one")
    for layout in layouts:
        for root, location in zip(inputs.values(), layout, strict=True):
            root.decorations["Location"] = location
