"""What a kernel or a shader declares to whoever launches it."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from operator import index
from typing import Any, NamedTuple

from pumice.errors import LaunchError
from pumice.ir.shader import Declarations
from pumice.ir.types import BOOL, Image, Type

Size3 = tuple[int, int, int]

MAX_THREADS = 1024
# An address and a size take this many bytes, both among the arguments and in a table.
SIZED_BUFFER_BYTES = 16
# These kinds of parameter have a binding. A texture is sampled, and an image is read and written.
BOUND = ("buffer", "texture", "image", "sampler")
# NumPy's name for each of the codes that Python's `struct` gives to scalars.
ELEMENT_NAMES = {
    "?": "bool",
    "b": "int8",
    "B": "uint8",
    "h": "int16",
    "H": "uint16",
    "i": "int32",
    "I": "uint32",
    "q": "int64",
    "Q": "uint64",
    "e": "float16",
    "f": "float32",
    "d": "float64",
}
_ELEMENT_CODES = {name: code for code, name in ELEMENT_NAMES.items()}
_FAMILIES = {"f": "float", "s": "int", "i": "uint"}
_NOUNS = {"int": "integer", "float": "float", "bits": "value"}
_CUBE_FACES = 6


def as_size(size: Any, what: str) -> Size3:
    """Returns the size of a grid or a block, given one integer or up to three."""
    try:
        extents = [index(extent) for extent in (size if isinstance(size, tuple | list) else [size])]
    except TypeError:
        raise LaunchError(f"the {what} is {size!r}, and must be an integer or up to three") from None
    if not 1 <= len(extents) <= 3 or min(extents) < 1:
        raise LaunchError(f"the {what} is {size!r}, and must have one to three sizes of at least 1")
    x, y, z, *_ = *extents, 1, 1
    return x, y, z


class Parameter(NamedTuple):
    """One of a kernel's parameters, which takes `size` bytes at `offset` in the arguments.

    A parameter of a kind in `BOUND` is an address. If a buffer takes 16 bytes, its size follows its address. An array
    of such parameters is the address of a table that has an address and a size for each element.
    """

    name: str
    # One of int, float, bits (a scalar that may be either), bytes (a struct or an array), and the kinds in `BOUND`.
    kind: str
    size: int
    offset: int
    binding: int | None = None
    # The code in `ELEMENT_NAMES` of the scalars that a buffer or an image holds, if they are all of one type.
    element: str = ""
    least_bytes: int = 0
    aliases: Sequence[str] = ()
    # Each member of a block has a name, an offset, an element's code, a shape and strides.
    fields: Sequence[tuple[str, int, str, Sequence[int], Sequence[int]]] = ()
    # The length of an array of descriptors: 0 if this is not an array, and -1 if any length will do.
    length: int = 0
    # An image's number of axes, the faces in each layer if it has layers, and its format.
    image: tuple[int, int, str] = (0, 0, "")

    def number(self, position: int) -> int:
        """Returns the number by which users know the parameter at this position."""
        return position if self.binding is None else self.binding

    @property
    def description(self) -> str:
        if self.kind in BOUND:
            return f"{self.kind} of {ELEMENT_NAMES[self.element]}" if self.element else self.kind
        if self.kind == "bytes":
            return f"{self.size} bytes"
        scalar = f"{8 * self.size}-bit {_NOUNS[self.kind]}"
        return f"{scalar} or pointer" if self.size == 8 and self.kind != "float" else scalar


class FunctionConstant(NamedTuple):
    """A function constant of Metal, or a specialisation constant. `element` is its format in Python's `struct`."""

    name: str
    number: int
    element: str


class Signature(NamedTuple):
    """All that a caller must know in order to pass arguments. It is the same on every device."""

    parameters: tuple[Parameter, ...] = ()
    stage: str = "compute"
    required_block: Size3 | None = None
    max_threads: int = MAX_THREADS
    constants: tuple[FunctionConstant, ...] = ()
    # The bytes, in hexadecimal, to which the launch value CONSTANT_DATA points.
    constant_data: str = ""
    # Whether a tuple of arguments follows the order of the parameters, and not their bindings.
    in_order: bool = False
    # The number of parts into which Metal's threadgroup arguments divide dynamic shared memory.
    dynamic_parts: int = 1
    # The positions of the bound parameters that the kernel never uses, and of those that it may write through.
    unread: tuple[int, ...] = ()
    written: tuple[int, ...] = ()

    @staticmethod
    def from_json(fields: Sequence[Any]) -> Signature:
        """Restores a signature that has been through JSON, which makes a list of every tuple."""
        loaded = Signature(*map(as_tuples, fields))
        return loaded._replace(
            parameters=tuple(Parameter(*parameter) for parameter in loaded.parameters),
            constants=tuple(FunctionConstant(*constant) for constant in loaded.constants),
        )

    @property
    def declared_bytes(self) -> int:
        return max((parameter.offset + parameter.size for parameter in self.parameters), default=0)

    def check_block(self, kernel: str, block: Size3) -> None:
        if self.required_block not in (None, block):
            raise LaunchError(f"the block is {block}, but {kernel} requires {self.required_block}")
        if prod(block) > self.max_threads:
            raise LaunchError(f"the block {block} has {prod(block)} threads; {kernel} allows {self.max_threads}")


def as_tuples(data: Any) -> Any:
    """Turns JSON's lists back into tuples, at every depth."""
    return tuple(map(as_tuples, data)) if isinstance(data, list) else data


def shader_signature(stage: str, declared: Declarations) -> Signature:
    """A shader has no parameters until `flatten` makes them of its descriptors."""
    constants = (FunctionConstant(c.name, c.number, element_code(c.type)) for c in declared.constants)
    return Signature(stage=stage, constants=tuple(constants))


def handle_parameter(name: str, type: Type, binding: int) -> Parameter:
    """Returns the parameter for an image or a sampler, at offset 0."""
    if not isinstance(type, Image):
        return Parameter(name, "sampler", size=8, offset=0, binding=binding)
    kind = "image" if type.use == "storage" else "texture"
    faces = _CUBE_FACES if type.dim == "Cube" else type.arrayed
    axes = min(type.axes, 2) if faces else type.axes
    shape = axes, faces, type.format
    return Parameter(name, kind, size=8, offset=0, binding=binding, element=element_code(type.element), image=shape)


def element_code(scalar: Type) -> str:
    """Returns a scalar type's code in Python's `struct`, or the empty string if it has none."""
    if scalar is BOOL:
        return "?"
    family = _FAMILIES.get(scalar.name[0])
    return _ELEMENT_CODES.get(f"{family}{scalar.bits}", "")
