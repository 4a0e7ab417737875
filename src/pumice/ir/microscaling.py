"""The Open Compute Project's microscaling formats, which shaders may store and convert from."""

from __future__ import annotations

import math

from pumice.ir.types import Float


class _Finite(Float):
    """It has neither infinities nor NaNs, and saturates."""

    __slots__ = ()

    @property
    def infinity(self) -> int:
        return self.sign

    def encode(self, number: float) -> int:
        largest = self.decode(self.sign - 1)
        return super().encode(max(-largest, min(largest, number)))


class _PowerOfTwo(Float):
    """Eight bits of exponent, with no sign and no zero."""

    __slots__ = ()

    def encode(self, number: float) -> int:
        if math.isnan(number):
            return 255
        return math.frexp(max(2.0**-127, min(2.0**127, number)))[1] + 126

    def decode(self, bits: int) -> float:
        return math.nan if bits == 255 else 2.0 ** (bits - 127)


class _Sixtyfourths(Float):
    __slots__ = ()

    def encode(self, number: float) -> int:
        return round(max(-127, min(127, number * 64))) & 255

    def decode(self, bits: int) -> float:
        return ((bits ^ 128) - 128) / 64


E2M1, E2M3, E3M2 = _Finite("e2m1", 2, 1), _Finite("e2m3", 2, 3), _Finite("e3m2", 3, 2)
UE8M0, MXINT8 = _PowerOfTwo("ue8m0", 7, 0), _Sixtyfourths("mxint8", 1, 6)
FORMATS = (E2M1, E2M3, E3M2, UE8M0, MXINT8)
