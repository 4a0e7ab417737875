"""Packing of normalised numbers into a word, with the first number in the lowest bits."""

from __future__ import annotations

from functools import partial, reduce
from operator import or_
from typing import NamedTuple

from pumice.frontends.air.intrinsics.call import Call, Whole
from pumice.ir import ops
from pumice.ir.attributes import EXACT
from pumice.ir.terms import Term
from pumice.ir.types import F32, I32
from pumice.library import floats
from pumice.library.sampler import from_srgb, to_srgb
from pumice.library.softfloat import is_nan

_ALPHA = 3  # This channel is linear even in an sRGB format.


class _Format(NamedTuple):
    widths: tuple[int, ...]
    signed: bool = False
    srgb: bool = False

    def fields(self) -> list[tuple[int, int, int]]:
        """Returns each channel's first bit, its width, and the integer that stands for 1."""
        return [
            (sum(self.widths[:channel]), width, (1 << (width - 1 if self.signed else width)) - 1)
            for channel, width in enumerate(self.widths)
        ]


def _pack(format: _Format, call: Call, channels: list[Term]) -> list[Term]:
    parts = []
    for channel, (start, width, one) in enumerate(format.fields()):
        x = floats.convert(channels[channel], F32)
        x = is_nan(x).select(0, x).apply(ops.FMAX, -1 if format.signed else 0).apply(ops.FMIN, 1)
        if format.srgb and channel != _ALPHA:
            x = to_srgb(x)
        number = floats.to_integer_saturating((x * one).apply(ops.FROUND), I32, signed=True)
        parts.append((number & ((1 << width) - 1)) << start)
    return [reduce(or_, parts).resize(call.result.ir)]


def _unpack(format: _Format, call: Call, word: list[Term]) -> list[Term]:
    channels = []
    for channel, (start, width, one) in enumerate(format.fields()):
        at_top = word[0].resize(I32) << (I32.bits - start - width)
        number = at_top.sar(I32.bits - width).smax(-one) if format.signed else at_top >> (I32.bits - width)
        x = number.apply(ops.STOF, attr=EXACT, type=F32).apply(ops.FDIV, one, attr=EXACT)
        if format.srgb and channel != _ALPHA:
            x = from_srgb(x)
        channels.append(floats.convert(x, call.result.ir))
    return channels


_FORMATS = {
    "unorm4x8": _Format((8, 8, 8, 8)),
    "snorm4x8": _Format((8, 8, 8, 8), signed=True),
    "unorm4x8.srgb": _Format((8, 8, 8, 8), srgb=True),
    "unorm2x16": _Format((16, 16)),
    "snorm2x16": _Format((16, 16), signed=True),
    "unorm.rgb10a2": _Format((10, 10, 10, 2)),
    "unorm.rgb565": _Format((5, 6, 5)),
}
WHOLE: Whole = {
    **{f"air.pack.{name}": partial(_pack, format) for name, format in _FORMATS.items()},
    **{f"air.unpack.{name}": partial(_unpack, format) for name, format in _FORMATS.items()},
}
