"""A kernel with all that it calls, and its contract with whoever launches it."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from operator import index
from typing import Any, NamedTuple

from pumice.errors import LaunchError
from pumice.ir import ops
from pumice.ir.flow import reachable
from pumice.ir.nodes import Function, Region
from pumice.ir.shader import Declarations
from pumice.ir.types import BOOL, Image, Type, align_up

Size3 = tuple[int, int, int]

BOUND = ("buffer", "texture", "image", "sampler")  # a texture is sampled, and an image is read and written
_NAMES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64"
ELEMENT_NAMES = dict(zip("?bBhHiIqQefd", _NAMES.split(), strict=True))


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
    """`kind` is int, float, bits (a scalar that may be either), bytes (a struct or an array), or one of `BOUND`.

    Those have a binding, and are addresses. A buffer may declare its scalars, by their code in `struct`, and its
    least size; if it takes 16 bytes, its size follows its address. An array of `length` of them, or of any number
    if that is -1, is the address of a table of 16 bytes for each.
    """

    name: str
    kind: str
    size: int
    offset: int
    binding: int | None = None
    element: str = ""
    least_bytes: int = 0
    aliases: Sequence[str] = ()
    fields: Sequence[tuple[str, int, str, Sequence[int], Sequence[int]]] = ()  # name, offset, element, shape, strides
    length: int = 0
    image: tuple[int, int, str] = (0, 0, "")  # its axes, the faces of a layer if it has layers, and its format

    def number(self, position: int) -> int:
        """What users call it."""
        return position if self.binding is None else self.binding

    @property
    def description(self) -> str:
        if self.kind in BOUND:
            return f"{self.kind} of {ELEMENT_NAMES[self.element]}" if self.element else self.kind
        if self.kind == "bytes":
            return f"{self.size} bytes"
        noun = {"int": "integer", "float": "float", "bits": "value"}[self.kind]
        return f"{8 * self.size}-bit {noun}" + " or pointer" * (self.size == 8 and self.kind != "float")


class FunctionConstant(NamedTuple):
    """`element` is its format in `struct`."""

    name: str
    number: int
    element: str


class Interface:
    """What a launch needs to know. The front end fills in the fields before `unread`, passes the rest."""

    def __init__(self, parameters: Sequence[Parameter] = (), stage: str = "compute") -> None:
        self.parameters = list(parameters)
        self.required_block: Size3 | None = None
        self.max_threads = 1024
        self.constants: list[FunctionConstant] = []
        self.constant_data = ""  # hexadecimal; the launch value of that name points to it
        self.stage = stage
        self.in_order = False  # a tuple of arguments follows the parameters, and not their bindings
        self.dynamic_parts = 1  # of dynamic shared memory; the launch value `shared_start_N` has where each starts
        self.unread: list[int] = []  # buffers that the kernel does without
        self.written: list[int] = []  # parameters that point to memory which may change
        self.shared_bytes = 0  # static; the dynamic part follows
        self.has_dynamic_shared = False
        self.private_bytes = 0
        self.frame_bytes = 0
        self.lanes = 0  # the threads that the CPU runs in lockstep
        self.may_run_long = False
        self.defers_sums = False
        self.shadow_bytes = 0  # the checker's, after the dynamic shared memory
        self.sites: dict[str, int] = {}  # what the numbers in its reports mean
        self.scratch_bytes = 0  # of global memory for each block, in place of shared memory
        self.hidden: dict[str, int] = {}  # offsets of the 64-bit launch values in use
        self.faults: list[str] = []  # what a failing kernel's number means, from 1
        self.by_address = False  # the push constants hold only the address of the arguments
        self.subgroup_size = 0  # the size that the pipeline must require, if any

    @classmethod
    def from_json(cls, facts: dict[str, Any]) -> Interface:
        """The inverse of `vars` followed by a trip through JSON."""
        interface = cls()
        vars(interface).update(facts)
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


def shader_interface(stage: str, declared: Declarations) -> Interface:
    interface = Interface(stage=stage)
    interface.constants = [FunctionConstant(c.name, c.number, element_code(c.type)) for c in declared.constants]
    return interface


def handle_parameter(name: str, type: Type, binding: int) -> Parameter:
    if not isinstance(type, Image):
        return Parameter(name, "sampler", 8, 0, binding)
    kind, faces = "image" if type.use == "storage" else "texture", 6 if type.dim == "Cube" else type.arrayed
    shape = min(type.axes, 2) if faces else type.axes, faces, type.format
    return Parameter(name, kind, 8, 0, binding, element_code(type.element), image=shape)


def element_code(scalar: Type) -> str:
    """A scalar's code in `struct`, if it has one."""
    kind = "float" if scalar.name[0] == "f" else "int" if scalar.signed else "uint"
    name = "bool" if scalar is BOOL else f"{kind}{scalar.bits}" if scalar.name[0] in "fis" else ""
    return next((code for code, known in ELEMENT_NAMES.items() if known == name), "")


class DataImage(NamedTuple):
    """A module's variables, which its kernels find through the launch value `module_data`."""

    size: int = 0
    chunks: tuple[tuple[int, bytes], ...] = ()  # the rest is zero
    pointers: tuple[int, ...] = ()  # offsets of the 64-bit words to which the image's address is added
    managed: bool = False  # the host reaches into it


class Program:
    """A shader reaches all memory by typed pointers, and keeps the interface that it declares."""

    __slots__ = ("declared", "entry", "interface", "is_shader")

    def __init__(
        self, entry: Function, interface: Interface, declared: Declarations | None = None, is_shader: bool = False
    ) -> None:
        self.entry = entry
        self.interface = interface
        self.declared = declared or Declarations()
        self.is_shader = is_shader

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
