"""The Open Compute Project's microscaling formats, which shaders may store and convert from."""

from __future__ import annotations

import math

from pumice.ir.types import Float, signed


class _Finite(Float):
    """A format with neither infinities nor NaNs. Numbers that are too large saturate."""

    __slots__ = ()

    @property
    def infinity(self) -> int:
        return self.sign

    def encode(self, number: float) -> int:
        largest = self.decode(self.sign - 1)
        return super().encode(max(-largest, min(largest, number)))


class _PowerOfTwo(Float):
    """E8M0: eight bits of exponent, with no sign and no zero. Other numbers are rounded down to a power of two."""

    __slots__ = ()
    _BIAS = 127
    _NAN = 0xFF

    def encode(self, number: float) -> int:
        if math.isnan(number):
            return self._NAN
        clamped = max(2.0**-self._BIAS, min(2.0**self._BIAS, number))
        _, exponent = math.frexp(clamped)  # The fraction that frexp gives is below 1, so this is one too high.
        return exponent - 1 + self._BIAS

    def decode(self, bits: int) -> float:
        return math.nan if bits == self._NAN else 2.0 ** (bits - self._BIAS)


class _FixedPoint(Float):
    """MXINT8: a signed byte that counts sixty-fourths. Its range is kept symmetric."""

    __slots__ = ()
    _SCALE = 64
    _LARGEST = 127

    def encode(self, number: float) -> int:
        return round(max(-self._LARGEST, min(self._LARGEST, number * self._SCALE))) & 0xFF

    def decode(self, bits: int) -> float:
        return signed(bits, self.bits) / self._SCALE


E2M1 = _Finite("e2m1", 2, 1)
E2M3 = _Finite("e2m3", 2, 3)
E3M2 = _Finite("e3m2", 3, 2)
# These two do their own encoding, so their fields only have to add up, with a sign, to eight bits.
UE8M0 = _PowerOfTwo("ue8m0", 7, 0)
MXINT8 = _FixedPoint("mxint8", 1, 6)
FORMATS = (E2M1, E2M3, E3M2, UE8M0, MXINT8)
