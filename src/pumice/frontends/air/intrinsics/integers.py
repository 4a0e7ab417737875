"""Functions of integers, and packing."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from operator import and_, or_

from pumice.errors import UnsupportedError
from pumice.frontends.air.intrinsics.call import Call, Each, Whole
from pumice.ir import ops
from pumice.ir.attributes import Native
from pumice.ir.terms import Term, join
from pumice.ir.types import F32, I32, vector
from pumice.library import floats, shading
from pumice.library.shading import bits
from pumice.library.shading.use import Operand


def _less(call: Call, a: Term, b: Term) -> Term:
    return a.slt(b) if call.signed else a < b


def _halved(call: Call, x: Term) -> Term:
    return x.sar(1) if call.signed else x >> 1


def _high(call: Call, a: Term, b: Term) -> Term:
    return a.apply(ops.SMULHI if call.signed else ops.UMULHI, b)


def _saturating(subtracts: bool, signed: bool, call: Call, a: Term, b: Term) -> Term:
    wrapped = a - b if subtracts else a + b
    if not (signed or call.signed):
        return (a < b).select(0, wrapped) if subtracts else (wrapped < a).select(-1, wrapped)
    overflows = ((a ^ wrapped) & (a ^ b if subtracts else ~(a ^ b))).slt(0)
    return overflows.select(a.sar(a.width - 1) ^ (1 << a.width - 1) - 1, wrapped)


def _funnel(left: bool, call: Call, high: Term, low: Term, count: Term) -> Term:
    return high << count | low >> 1 >> ~count if left else high << 1 << ~count | low >> count


def _whole_width(function: Callable[..., Term], call: Call, x: Term, *rest: Term) -> Term:
    if call.result.number != x.width:
        raise UnsupportedError(f"this function of an i{call.result.number} is not supported")
    return function(call, x, *rest)


def _pack(name: str, call: Call, parts: list[Term]) -> list[Term]:
    operand = Operand(vector(F32, len(parts)), [floats.convert(x, F32) for x in parts])
    return shading.expand(call.builder, Native(f"Pack{name}", (None,)), I32, [operand])


def _unpack(name: str, call: Call, word: list[Term]) -> list[Term]:
    parts = shading.expand(
        call.builder, Native(f"Unpack{name}", (None,)), vector(F32, int(name[5])), [Operand(I32, word)]
    )
    return [floats.convert(x, call.result.ir) for x in parts]


_FUNCTIONS: dict[str, Callable[..., Term]] = {
    "air.popcount llvm.ctpop": lambda call, x: x.popcount(),
    "air.clz llvm.ctlz": lambda call, x, *_: x.clz(),
    "air.ctz llvm.cttz": lambda call, x, *_: x.lowest_bit(),
    "air.reverse_bits llvm.bitreverse": lambda call, x: x.apply(ops.REVERSE),
    "llvm.bswap": lambda call, x: join(x.split(x.type.size)[::-1]),
    "llvm.fshl": partial(_funnel, True),
    "llvm.fshr": partial(_funnel, False),
    "air.rotate": lambda call, x, count: _funnel(True, call, x, x, count),
    "air.mul_hi": _high,
    "air.mad_hi": lambda call, a, b, c: _high(call, a, b) + c,
    "air.mul24": lambda call, a, b: a * b,
    "air.mad24": lambda call, a, b, c: a * b + c,
    "air.abs_diff": lambda call, a, b: _less(call, a, b).select(b - a, a - b),
    "air.hadd": lambda call, a, b: (a & b) + _halved(call, a ^ b),
    "air.rhadd": lambda call, a, b: (a | b) - _halved(call, a ^ b),
    "air.add_sat llvm.uadd.sat": partial(_saturating, False, False),
    "air.sub_sat llvm.usub.sat": partial(_saturating, True, False),
    "llvm.sadd.sat": partial(_saturating, False, True),
    "llvm.ssub.sat": partial(_saturating, True, True),
    "air.extract_bits": lambda call, *field: bits.EACH[f"BitField{'US'[call.signed]}Extract"](*field),
    "air.insert_bits": lambda call, *field: bits.EACH["BitFieldInsert"](*field),
}
_PACKINGS = ("Unorm4x8", "Snorm4x8", "Unorm2x16", "Snorm2x16")
EACH: Each = {name: partial(_whole_width, function) for names, function in _FUNCTIONS.items() for name in names.split()}
WHOLE: Whole = {
    "air.any": lambda call, v: [reduce(or_, v)],
    "air.all": lambda call, v: [reduce(and_, v)],
    **{f"air.pack.{name.lower()}": partial(_pack, name) for name in _PACKINGS},
    **{f"air.unpack.{name.lower()}": partial(_unpack, name) for name in _PACKINGS},
}
