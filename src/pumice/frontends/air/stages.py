"""The inputs and outputs of vertex and fragment functions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pumice.errors import Error, UnsupportedError
from pumice.frontends.air.arithmetic import narrowed, to_32_bits
from pumice.frontends.air.metadata import Port
from pumice.ir import ops
from pumice.ir.attributes import PLAIN
from pumice.ir.builder import Builder
from pumice.ir.shader import Decorations, Root
from pumice.ir.terms import Term
from pumice.ir.types import BOOL, F32, I32, S32, VOID, Float, Space, Type, Vector, vector
from pumice.library import floats

# For each stage, these give the SPIR-V built-in of each kind of input or output. One with "" has a location instead.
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
# Metal counts each kind of argument, in each stage, from 0. Here each has a range of bindings to itself.
_FIRST_BINDING_OF_KIND = {"texture": 0, "sampler": 128}
_FIRST_BINDING_OF_STAGE = {"fragment": 0, "vertex": 256, "compute": 128}


def binding(stage: str, kind: str, index: int) -> int:
    return _FIRST_BINDING_OF_STAGE[stage] + _FIRST_BINDING_OF_KIND[kind] + index


def declare(stage: str, ports: list[Port], outputs: bool) -> list[Root]:
    """Varyings are numbered in order, until they are linked by name."""
    builtins = _OUTPUTS[stage] if outputs else INPUTS[stage]
    varyings = [port for port in ports if port.kind in VARYINGS]
    roots = []
    for port in ports:
        if port.kind not in builtins or port.condition or port.type.kind in ("array", "struct"):
            raise UnsupportedError(f"{port.name}, of the kind air.{port.kind}, is not supported in this form")
        type = _interface_type(port)
        decorations: Decorations = {}
        if builtins[port.kind]:
            decorations["BuiltIn"] = builtins[port.kind]
            # Vulkan wants every integer input of a fragment shader to be flat, even a built-in one.
            if stage == "fragment" and not outputs and type.scalar in (I32, S32):
                decorations["Flat"] = None
        elif port in varyings:
            decorations["Location"] = varyings.index(port)
            if not outputs:
                decorations |= {word: None for key, word in _INTERPOLATION.items() if key in port.facts}
        elif port.kind == "render_target":
            # The target's number may be followed by its index for dual-source blending.
            target, *rest = port.details
            decorations["Location"] = int(target)
            if rest and rest[0] == 1:
                decorations["Index"] = 1
        else:
            decorations["Location"] = port.index
        if outputs and "air.invariant" in port.facts:
            decorations["Invariant"] = None
        roots.append(Root(port.name, type, Space.OUTPUT if outputs else Space.INPUT, decorations))
    return roots


def _interface_type(port: Port) -> Type:
    """Narrow types become 32-bit ones, which need no feature of the device."""
    if port.kind == "front_facing":
        return BOOL
    scalar: Type = F32
    if not isinstance(port.type.scalar.ir, Float):
        is_signed = port.element.islower()  # These are the codes of Python's `struct`.
        scalar = S32 if is_signed else I32
    length = len(port.type.leaves)
    return vector(scalar, length) if length > 1 else scalar


def read(builder: Builder, root: Root, port: Port) -> list[Term]:
    type = port.type.scalar
    stored = root.type.pointee
    whole = Term(builder, builder.emit(ops.READ, root, attr=PLAIN, type=stored))
    parts = whole.parts(stored.length) if isinstance(stored, Vector) else [whole]
    return [narrowed(x.bits(), type) if type.kind == "int" else floats.convert(x, type.ir) for x in parts]


def write(root: Root, port: Port, scalars: list[Term]) -> None:
    builder = scalars[0].builder
    type = root.type.pointee
    if port.kind == "position":
        scalars[1] = -scalars[1]  # In Vulkan's clip space y points down, and in Metal's up.
    parts = [to_32_bits(x, type.scalar) for x in scalars]
    whole = builder.emit(ops.CONSTRUCT, *(x.value for x in parts), type=type) if len(parts) > 1 else parts[0].value
    builder.emit(ops.WRITE, root, whole, attr=PLAIN, type=VOID)


def link(name: str, inputs: Mapping[str, Root], producers: Iterable[Mapping[str, Root]]) -> None:
    """Gives a fragment function's inputs the locations that they have in the vertex functions which write them all.

    If no vertex function does, the inputs keep their own locations.
    """
    offers = (offer for offer in producers if offer.keys() >= inputs.keys())
    layouts = {tuple(offer[key].decorations["Location"] for key in inputs) for offer in offers}
    if len(layouts) > 1:
        raise Error(f"{name} fits vertex shaders that order its inputs differently: compile it with one")
    for layout in layouts:
        for root, location in zip(inputs.values(), layout, strict=True):
            root.decorations["Location"] = location
