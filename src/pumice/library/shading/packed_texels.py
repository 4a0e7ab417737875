"""The image formats whose channels are not whole bytes, or have 64 bits. The sampler sees each as 32-bit words."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from operator import or_
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.terms import Term, join
from pumice.ir.types import F16, F32, I16, I32
from pumice.library import floats

# The floats of 11 and 10 bits have f16's exponent, a shorter fraction, and no sign.
_SMALL_FLOATS = (11, 11, 10)
_TEN_BITS = (10, 10, 10, 2)


class Packing(NamedTuple):
    words: int
    # These turn the words into four channels, and the channels into the words. A float channel is its bits.
    unpack: Callable[[list[Term]], list[Term]]
    pack: Callable[[list[Term]], list[Term]]


def _fields(word: Term, widths: tuple[int, ...]) -> list[Term]:
    return [(word >> sum(widths[:index])) & ((1 << width) - 1) for index, width in enumerate(widths)]


def _word(fields: list[Term], widths: tuple[int, ...]) -> list[Term]:
    return [reduce(or_, (field << sum(widths[:index]) for index, field in enumerate(fields)))]


def _unpack_floats(words: list[Term]) -> list[Term]:
    pairs = zip(_fields(words[0], _SMALL_FLOATS), _SMALL_FLOATS, strict=True)
    halves = [(field << F16.bits - 1 - width).resize(I16).bitcast(F16) for field, width in pairs]
    return [*(floats.convert(half, F32).bits() for half in halves), words[0].like(F32.encode(1))]


def _small_float(bits: Term, width: int) -> Term:
    """Negative numbers become zero, and finite ones stay finite (Vulkan, "Unsigned 11-Bit Floating-Point Numbers")."""
    x = bits.bitcast(F32)
    dropped = F16.bits - 1 - width
    largest = F16.decode((F16.infinity - 1) >> dropped << dropped)
    finite = (x > largest).select(largest, (x > 0).select(x, 0))
    field = floats.convert(finite, F16).bits().resize(I32) >> dropped
    return x.eq(x).select(bits.eq(F32.infinity).select(F16.infinity >> dropped, field), F16.nan >> dropped)


def _pack_floats(channels: list[Term]) -> list[Term]:
    return _word([*map(_small_float, channels, _SMALL_FLOATS)], _SMALL_FLOATS)


def _unpack_ten_bits(is_fraction: bool, words: list[Term]) -> list[Term]:
    fields = _fields(words[0], _TEN_BITS)
    if not is_fraction:
        return fields
    pairs = zip(fields, _TEN_BITS, strict=True)
    return [(field.apply(ops.UTOF, type=F32) / ((1 << width) - 1)).bits() for field, width in pairs]


def _pack_ten_bits(is_fraction: bool, channels: list[Term]) -> list[Term]:
    fields = []
    for channel, width in zip(channels, _TEN_BITS, strict=False):
        largest = (1 << width) - 1
        if is_fraction:
            scaled = (floats.saturate(channel.bitcast(F32)) * largest).apply(ops.FROUND)
            fields.append(scaled.apply(ops.FTOU, type=I32))
        else:
            fields.append(channel.umin(largest))
    return _word(fields, _TEN_BITS)


def _unpack_wide(words: list[Term]) -> list[Term]:
    red = join(words[:2])
    return [red, red.like(0), red.like(0), red.like(1)]


_WIDE = Packing(2, _unpack_wide, lambda channels: list(channels[0].split(2)))
PACKINGS = {
    "R11fG11fB10f": Packing(1, _unpack_floats, _pack_floats),
    "Rgb10A2": Packing(1, partial(_unpack_ten_bits, True), partial(_pack_ten_bits, True)),
    "Rgb10a2ui": Packing(1, partial(_unpack_ten_bits, False), partial(_pack_ten_bits, False)),
    "R64ui": _WIDE,
    "R64i": _WIDE,
}
