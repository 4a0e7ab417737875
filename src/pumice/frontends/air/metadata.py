"""What an entry point's metadata says of each argument and result."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Any, NamedTuple

from pumice.frontends.air.syntax import Global, Module
from pumice.frontends.air.types import Type
from pumice.ir.types import Space

# These are Metal's scalar types, with their codes in Python's `struct`.
ELEMENTS = {
    "bool": "?",
    "char": "b",
    "uchar": "B",
    "short": "h",
    "ushort": "H",
    "int": "i",
    "uint": "I",
    "long": "q",
    "ulong": "Q",
    "half": "e",
    "float": "f",
}


def constant_format(type_name: str) -> str:
    """Returns the format of a scalar or a vector in Python's `struct`, or "" for any other type."""
    scalar = type_name.rstrip("234")
    if scalar not in ELEMENTS:
        return ""
    length = type_name.removeprefix(scalar)
    return length + ELEMENTS[scalar]


class DeclaredConstant(NamedTuple):
    """The start of a function constant's node."""

    variable: Global
    type_name: str
    name: str
    number: int


def function_constants(module: Module) -> list[DeclaredConstant]:
    nodes = module.metadata.get("air.function_constants", [])
    return [DeclaredConstant(variable, type, str(name), int(number)) for variable, type, name, number, *_ in nodes]


class Port:
    """An argument or a result of an entry point.

    Its node may start with the function constant that says whether it is present. Then come its kind, and keys that
    are each followed by their value. `details` is all that follows the kind.
    """

    def __init__(self, node: list[Any], type: Type) -> None:
        self.type = type
        self.facts: dict[str, Any] = {key: value for key, value in pairwise([*node, None]) if isinstance(key, str)}
        self.condition: Global | None = self.facts.get("air.function_constant", [None])[0]
        kind, *self.details = node[2 if self.condition else 0 :]
        self.kind: str = kind.removeprefix("air.")
        self.name = str(self.facts.get("air.arg_name", self.kind))
        self.is_buffer = self.kind in ("buffer", "indirect_buffer") and type.space is not Space.SHARED

    @property
    def is_array(self) -> bool:
        """Whether a texture or a sampler is an array of them."""
        return self.type_name.startswith("array")

    @property
    def has_raster_order_group(self) -> bool:
        """The attribute may stand on the argument itself, or on a member of the struct that it points to."""
        return _mentions(self.details, "air.raster_order_group", set())

    @property
    def index(self) -> int:
        return int(self.facts["air.location_index"])

    @property
    def type_name(self) -> str:
        return str(self.facts.get("air.arg_type_name", ""))

    @property
    def element(self) -> str:
        return ELEMENTS.get(re.sub(r"^packed_|[234]$", "", self.type_name), "")


def _mentions(node: list[Any], key: str, seen: set[int]) -> bool:
    """Searches a node and the nodes in it. `seen` is needed since nodes may be shared, or form a cycle."""
    if id(node) in seen:
        return False
    seen.add(id(node))
    return any(_mentions(item, key, seen) if isinstance(item, list) else item == key for item in node)
