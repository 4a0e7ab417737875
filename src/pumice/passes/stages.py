"""What each stage may do, and the linking of one's outputs to the next one's inputs."""

from __future__ import annotations

from collections.abc import Iterable

from pumice.errors import Error, UnsupportedError
from pumice.ir import ops
from pumice.ir.program import Interface, Program
from pumice.ir.target import Target

_FRAGMENT_ONLY = {ops.DERIVATIVE, ops.DISCARD}
_COMPUTE_ONLY = ops.BARRIERS | ops.WARP_OPS
_REFUSED = {
    "compute": {*_FRAGMENT_ONLY, ops.SAMPLE, ops.SAMPLE_LEVEL},
    "vertex": {*_FRAGMENT_ONLY, *_COMPUTE_ONLY},
    "fragment": {*_COMPUTE_ONLY},
}


def check_stage(program: Program, target: Target) -> None:
    name, interface = program.entry.name, program.interface
    if interface.stage != "compute" and (target.cpu or interface.shared_bytes or interface.has_dynamic_shared):
        raise UnsupportedError(f"{name} is a {interface.stage} shader, and can have neither the CPU nor shared memory")
    if instr := next((i for i in program.region.walk() if i.op in _REFUSED[interface.stage]), None):
        raise UnsupportedError(f"{name}: `{instr.op}` is not supported in the {interface.stage} stage")


def link_varyings(fragment: Program, producers: Iterable[Interface]) -> None:
    """Takes the locations of the vertex shaders that write all it reads. If none does, it keeps its own."""
    inputs = fragment.interface.inputs
    links = [slot.link for slot in inputs if slot.link]
    offers = [{slot.link: slot.location for slot in producer.outputs} for producer in producers]
    layouts = {tuple(offer[link] for link in links) for offer in offers if offer.keys() >= {*links}}
    if len(layouts) > 1:
        raise Error(f"{fragment.entry.name} fits vertex shaders that order its inputs differently: compile it with one")
    for layout in layouts:
        locations = dict(zip(links, layout, strict=True))
        inputs[:] = [slot._replace(location=locations.get(slot.link, slot.location)) for slot in inputs]
