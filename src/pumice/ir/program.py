"""A kernel with all that it calls, and its contract with whoever launches it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from operator import index
from typing import Any, NamedTuple

from pumice.errors import LaunchError
from pumice.ir import ops
from pumice.ir.flow import reachable
from pumice.ir.nodes import Function, Region
from pumice.ir.types import align_up

Size3 = tuple[int, int, int]

_NAMES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32"
ELEMENT_NAMES = dict(zip("?bBhHiIqQef", _NAMES.split(), strict=True))


def as_size(size: Any, what: str) -> Size3:
    """A grid's or a block's size, from an integer or up to three."""
    try:
        x, y, z, *_ = extents = [*map(index, size if isinstance(size, tuple | list) else [size]), 1, 1]
    except (TypeError, ValueError):
        raise LaunchError(f"the {what} is {size!r}, and must be an integer or up to three") from None
    if len(extents) > 5 or min(extents) < 1:
        raise LaunchError(f"the {what} is {size!r}, and must have one to three sizes of at least 1")
    return x, y, z


class Parameter(NamedTuple):
    """`kind` is int, float, bits (a scalar that may be either), bytes (a struct or an array) or buffer.

    A buffer has a binding. It may declare its scalars, by their code in `struct`, and its least size.
    """

    name: str
    kind: str
    size: int
    offset: int
    binding: int | None = None
    element: str = ""
    least_bytes: int = 0

    def number(self, position: int) -> int:
        """What users call it."""
        return position if self.binding is None else self.binding

    @property
    def description(self) -> str:
        if self.kind == "buffer":
            return f"buffer of {ELEMENT_NAMES[self.element]}" if self.element else "buffer"
        if self.kind == "bytes":
            return f"{self.size} bytes"
        noun = {"int": "integer", "float": "float", "bits": "value"}[self.kind]
        return f"{8 * self.size}-bit {noun}" + " or pointer" * (self.size == 8 and self.kind != "float")


class FunctionConstant(NamedTuple):
    name: str
    number: int
    element: str


class Slot(NamedTuple):
    """An input or an output of a shader. Built-ins and qualifiers go by SPIR-V's names."""

    name: str
    type: str  # f32, s32, u32 or bool
    length: int
    builtin: str = ""
    location: int | None = None
    link: str = ""  # what a varying is called by both stages
    qualifiers: Sequence[str] = ()


class Descriptor(NamedTuple):
    name: str
    kind: str
    number: int


@dataclass
class Interface:
    """What a launch needs to know. The front end fills in the fields before `unread`, passes the rest."""

    parameters: list[Parameter] = field(default_factory=list)
    required_block: Size3 | None = None
    max_threads: int = 1024
    constants: list[FunctionConstant] = field(default_factory=list)
    constant_data: str = ""  # hexadecimal; the launch value of that name points to it
    stage: str = "compute"
    inputs: list[Slot] = field(default_factory=list)
    outputs: list[Slot] = field(default_factory=list)
    descriptors: list[Descriptor] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)  # buffers that the kernel does without
    written: list[int] = field(default_factory=list)  # parameters that point to memory which may change
    shared_bytes: int = 0  # static; the dynamic part follows
    has_dynamic_shared: bool = False
    private_bytes: int = 0
    frame_bytes: int = 0
    scratch_bytes: int = 0  # of global memory for each block, in place of shared memory
    hidden: dict[str, int] = field(default_factory=dict)  # offsets of the 64-bit launch values in use
    faults: list[str] = field(default_factory=list)  # what a failing kernel's number means, from 1
    by_address: bool = False  # the push constants hold only the address of the arguments
    subgroup_size: int = 0  # the size that the pipeline must require, if any

    @classmethod
    def from_json(cls, facts: dict[str, Any]) -> Interface:
        """The inverse of `dataclasses.asdict` followed by a trip through JSON."""
        interface = cls(**facts)
        interface.parameters = [Parameter(*fields) for fields in interface.parameters]
        interface.constants = [FunctionConstant(*fields) for fields in interface.constants]
        if block := interface.required_block:
            interface.required_block = (block[0], block[1], block[2])
        return interface

    def check_block(self, kernel: str, block: Size3) -> None:
        if self.required_block not in (None, block):
            raise LaunchError(f"the block is {block}, but {kernel} requires {self.required_block}")
        if prod(block) > self.max_threads:
            raise LaunchError(f"the block {block} has {prod(block)} threads; {kernel} allows {self.max_threads}")

    @property
    def declared_bytes(self) -> int:
        return max((p.offset + p.size for p in self.parameters), default=0)

    @property
    def argument_bytes(self) -> int:
        """The parameters, then the launch values."""
        return align_up(self.declared_bytes, 8) + 8 * len(self.hidden)


class DataImage(NamedTuple):
    """A module's variables, which its kernels find through the launch value `module_data`."""

    size: int = 0
    chunks: tuple[tuple[int, bytes], ...] = ()  # the rest is zero
    pointers: tuple[int, ...] = ()  # offsets of the 64-bit words to which the image's address is added
    managed: bool = False  # the host reaches into it


class Program:
    __slots__ = ("entry", "interface")

    def __init__(self, entry: Function, interface: Interface) -> None:
        self.entry = entry
        self.interface = interface

    @property
    def region(self) -> Region:
        return self.entry.region

    def functions(self) -> list[Function]:
        """The entry, then every function that it may call."""
        found, seen = [self.entry], {self.entry}
        for function in found:
            for callee in callees(function):
                if callee not in seen:
                    seen.add(callee)
                    found.append(callee)
        return found


def callees(function: Function) -> list[Function]:
    regions = [block.region for block in reachable(function.flow)] if function.flow else []
    return [i.attr for region in (*regions, function.region) for i in region.walk() if i.op is ops.CALL]
