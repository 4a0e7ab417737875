"""PTX's types."""

from __future__ import annotations

from typing import NamedTuple

from pumice.ir.types import BF16, E4M3, E5M2, F16, F32, F64, Float, Type, integer


class PtxType(NamedTuple):
    """`kind` is b, u, s, f or p(redicate). A packed type has several `lanes` of its `format`."""

    name: str
    kind: str
    bits: int
    format: Float | None = None
    lanes: int = 1

    @property
    def ir(self) -> Type:
        return self.format if self.format and self.lanes == 1 else integer(self.bits)

    @property
    def size(self) -> int:
        return self.bits // 8

    @property
    def signed(self) -> bool:
        return self.kind == "s"

    @property
    def storage(self) -> Type:
        """The type in which registers and memory hold such a value."""
        return self.ir if self.ir in (F32, F64) else integer(self.bits)


_ALL = [
    PtxType("pred", "p", 1),
    *(PtxType(f"{kind}{bits}", kind, bits) for kind in "bus" for bits in (2, 4, 8, 16, 32, 64)),
    PtxType("b1", "b", 1),
    *(PtxType(format.name, "f", format.bits, format) for format in (F16, BF16, F32, F64)),
    *(PtxType(f"{format}x2", "f", 2 * format.bits, format, 2) for format in (F16, BF16, E4M3, E5M2)),
    PtxType("tf32", "f", 32, F32),
]
TYPES = {type.name: type for type in _ALL}
B32 = TYPES["b32"]
B64 = TYPES["b64"]
PRED = TYPES["pred"]
