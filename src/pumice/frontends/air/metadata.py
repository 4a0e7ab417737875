"""What an entry point's metadata says of each argument and result."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Any

from pumice.frontends.air.syntax import Global
from pumice.frontends.air.types import Type
from pumice.ir.types import Space

ELEMENTS = {"bool": "?", "char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I"}
ELEMENTS |= {"long": "q", "ulong": "Q", "half": "e", "float": "f"}


def constant_format(type_name: str) -> str:
    """A scalar's or a vector's, in `struct`."""
    code = ELEMENTS.get(type_name.rstrip("234"), "")
    return code and type_name[len(type_name.rstrip("234")) :] + code


class Port:
    """Its node is perhaps a condition, then its kind, then keys with their values."""

    def __init__(self, node: list[Any], type: Type) -> None:
        self.type = type
        self.facts: dict[str, Any] = {key: value for key, value in pairwise([*node, None]) if isinstance(key, str)}
        self.condition: Global | None = self.facts.get("air.function_constant", [None])[0]
        kind, *self.details = node[2 if self.condition else 0 :]
        self.kind: str = kind.removeprefix("air.")
        self.name = str(self.facts.get("air.arg_name", self.kind))
        self.is_buffer = self.kind in ("buffer", "indirect_buffer") and type.space is not Space.SHARED

    @property
    def index(self) -> int:
        return int(self.facts["air.location_index"])

    @property
    def type_name(self) -> str:
        return str(self.facts.get("air.arg_type_name", ""))

    @property
    def element(self) -> str:
        return ELEMENTS.get(re.sub(r"^packed_|[234]$", "", self.type_name), "")
