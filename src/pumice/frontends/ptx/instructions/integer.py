"""Integer arithmetic, and carry chains."""

from __future__ import annotations

from pumice.frontends.ptx.forms import INTEGERS, SIGNED, Site, form
from pumice.frontends.ptx.syntax import Name
from pumice.ir import ops
from pumice.ir.attributes import Signs
from pumice.ir.terms import Term
from pumice.ir.types import BOOL, I32, I64
from pumice.library.matrices import fields

_WORDS = "u32 s32 u64 s64"

_FRAME_REGISTERS = ("%SP", "%SPL")


def clamp(x: Term, bits: int, signed: bool) -> Term:
    """Limit a signed value to the range of a narrower type."""
    low = -(1 << (bits - 1)) if signed else 0
    return x.smax(low).smin(low + (1 << bits) - 1)


def _saturating_sum(a: Term, b: Term) -> Term:
    return clamp(a.resize(I64, signed=True) + b.resize(I64, signed=True), 32, signed=True).resize(I32)


def _note_local_object(i: Site, offset: int) -> None:
    """LLVM takes a local object's address by an `add.u64` to its frame's register. Its own sums are `add.s64`."""
    base = i.instruction.operands[1]
    if isinstance(base, Name) and base.text in _FRAME_REGISTERS and i.state.depot:
        i.state.depot.parts.add(offset)


@form("add/sub.type d, a, b", type=INTEGERS)
def add(i: Site, a: Term, b: Term) -> Term:
    if i.mnemonic == "add" and i["type"] == "u64" and b.known is not None:
        _note_local_object(i, b.known)
    return a + b if i.mnemonic == "add" else a - b


@form("add/sub.sat.type d, a, b", type="s32")
def add_saturating(i: Site, a: Term, b: Term) -> Term:
    return _saturating_sum(a, b if i.mnemonic == "add" else -b.resize(I64, signed=True))


@form("mul.mode.type d, a, b", mode="lo hi", type=INTEGERS)
@form("mul.mode.type d:wide, a, b", mode="wide", type="u16 u32 s16 s32")
def mul(i: Site, a: Term, b: Term) -> Term:
    signed = i.type.signed
    if i["mode"] == "wide":
        wide = i.type_of("wide").ir
        return a.resize(wide, signed) * b.resize(wide, signed)
    return a.apply(ops.SMULHI if signed else ops.UMULHI, b) if i["mode"] == "hi" else a * b


@form("mul24.mode.type d, a, b", mode="lo hi", type="u32 s32")
def mul24(i: Site, a: Term, b: Term) -> Term:
    def low_24_bits(x: Term) -> Term:
        return (x << 8).sar(8).resize(I64, signed=True) if i.type.signed else (x & 0xFFFFFF).resize(I64)

    shift = 16 if i["mode"] == "hi" else 0  # .hi takes the top 32 of the product's 48 bits
    return ((low_24_bits(a) * low_24_bits(b)) >> shift).resize(I32)


@form("mad.mode.type d, a, b, c", mode="lo hi", type=INTEGERS)
@form("mad.mode.type d:wide, a, b, c:wide", mode="wide", type="u16 u32 s16 s32")
@form("mad24.mode.type d, a, b, c", mode="lo hi", type="u32 s32")
@form("mad/mad24.mode.sat.type d, a, b, c", mode="hi", type="s32")
def mad(i: Site, a: Term, b: Term, c: Term) -> Term:
    product = (mul if i.mnemonic == "mad" else mul24)(i, a, b)
    return _saturating_sum(product, c) if i["sat"] else product + c


def _with_carry(i: Site, a: Term, b: Term, carry: Term) -> Term:
    partial = a + b
    total = partial + carry.resize(a.type)
    if i["cc"]:
        i.state.set(i.state.carry, (partial < a) | (total < partial))
    return total


def _carry_in(i: Site, otherwise: Term) -> Term:
    return i.state.get(i.state.carry) if i.mnemonic.endswith("c") else otherwise


@form("add/sub.cc.type d, a, b", type=_WORDS)
@form("addc/subc{.cc}.type d, a, b", type=_WORDS)
def add_extended(i: Site, a: Term, b: Term) -> Term:
    """As on the hardware, a subtraction adds the complement, and leaves the flag set if it did not borrow."""
    subtracts = i.mnemonic.startswith("sub")
    return _with_carry(i, a, ~b if subtracts else b, _carry_in(i, a.like(subtracts, BOOL)))


@form("mad{.mode}.cc.type d, a, b, c", mode="lo hi", type=_WORDS)
@form("madc{.mode}{.cc}.type d, a, b, c", mode="lo hi", type=_WORDS)
def mad_extended(i: Site, a: Term, b: Term, c: Term) -> Term:
    return _with_carry(i, mul(i, a, b), c, _carry_in(i, a.like(0, BOOL)))


@form("min/max.type d, a, b", type=INTEGERS)
def extremum(i: Site, a: Term, b: Term) -> Term:
    return a.apply(ops.OPS[i.type.kind + i.mnemonic], b)


@form("min/max.relu.type d, a, b", type="s32")
def extremum_relu(i: Site, a: Term, b: Term) -> Term:
    return extremum(i, a, b).smax(0)


@form("sad.type d, a, b, c", type=INTEGERS)
def sad(i: Site, a: Term, b: Term, c: Term) -> Term:
    return c + (a.slt(b) if i.type.signed else a < b).select(b - a, a - b)


@form("div/rem.type d, a, b", type=INTEGERS)
def divide(i: Site, a: Term, b: Term) -> Term:
    """PTX leaves division by zero to the machine. All ones keeps the devices in agreement."""
    return b.eq(0).select(-1, a.apply(ops.OPS[i.type.kind + i.mnemonic], b))


@form("abs/neg.type d, a", type=SIGNED)
def sign(i: Site, a: Term) -> Term:
    return abs(a) if i.mnemonic == "abs" else -a


@form("dp4a.type.btype d, a, b, c", type="u32 s32", btype="u32 s32")
def dp4a(i: Site, a: Term, b: Term, c: Term) -> Term:
    return a.apply(ops.DOT_BYTES, b, c, attr=Signs(i.type.signed, i.type_of("btype").signed))


@form("dp2a.mode.type.btype d, a, b, c", mode="lo hi", type="u32 s32", btype="u32 s32")
def dp2a(i: Site, a: Term, b: Term, c: Term) -> Term:
    left = fields(a, 16, i.type.signed)
    right = fields(b, 8, i.type_of("btype").signed)
    if i["mode"] == "hi":
        right = right[2:]
    return sum((x * y for x, y in zip(left, right, strict=False)), c)
