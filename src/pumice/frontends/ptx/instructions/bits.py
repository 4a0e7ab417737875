"""Logic, shifts and bit fields."""

from __future__ import annotations

from pumice.frontends.ptx.forms import BITS, INTEGERS, Site, form
from pumice.ir import ops
from pumice.ir.terms import Term, iterate, join
from pumice.ir.types import I32

_WORDS = "u32 s32 u64 s64"
# For each mode of prmt, the byte selectors that the two low bits of c choose among.
_PERMUTATIONS = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}


@form("and/or/xor.type d, a, b", type=f"pred {BITS}")
def logic(i: Site, a: Term, b: Term) -> Term:
    return a.apply(ops.OPS[i.mnemonic], b)


@form("not.type d, a", type=f"pred {BITS}")
def complement(i: Site, a: Term) -> Term:
    return ~a


@form("cnot.type d, a", type=BITS)
def cnot(i: Site, a: Term) -> Term:
    return a.eq(0).resize(a.type)


@form("lop3.type d, a, b, c, table", type="b32")
def lop3(i: Site, a: Term, b: Term, c: Term, table: Term) -> Term:
    def lookup(bits: int, inputs: list[Term]) -> Term:
        """The table's low half applies where the first input is 0. Where it is 1, the halves' difference is added."""
        if not inputs:
            return a.like(-1 if bits & 1 else 0)
        first, *rest = inputs
        half = 1 << len(rest)
        mask = (1 << half) - 1
        if_clear = bits & mask
        if_set = (bits >> half) & mask
        return lookup(if_clear, rest) ^ (first & lookup(if_clear ^ if_set, rest))

    if table.known is None:
        i.fail("needs a constant table")
    return lookup(table.known, [a, b, c])


@form("lop3.op.type d|p:pred, a, b, c, table, e:pred", op="and or", type="b32")
def lop3_test(i: Site, a: Term, b: Term, c: Term, table: Term, other: Term) -> tuple[Term, Term]:
    result = lop3(i, a, b, c, table)
    return result, result.ne(0).apply(ops.OPS[i["op"]], other)


@form("shl.type d, a, b:u32", type=BITS)
def shl(i: Site, a: Term, count: Term) -> Term:
    return (count < a.width).select(a << count, 0)


@form("shr.type d, a, b:u32", type=f"{BITS} {INTEGERS}")
def shr(i: Site, a: Term, count: Term) -> Term:
    return a.sar(count.umin(a.width - 1)) if i.type.signed else (count < a.width).select(a >> count, 0)


@form("shf.way.mode.type d, a, b, c", way="l r", mode="clamp wrap", type="b32")
def shf(i: Site, low: Term, high: Term, count: Term) -> Term:
    # Shift counts wrap. Shifting by 1 and then by ~count shifts by 32 - count, and is right for a count of 0 too.
    if i["way"] == "l":
        shifted = (high << count) | (low >> 1 >> ~count)
        shifted_by_32 = low
    else:
        shifted = (low >> count) | (high << 1 << ~count)
        shifted_by_32 = high
    return (count < 32).select(shifted, shifted_by_32) if i["mode"] == "clamp" else shifted


@form("popc/clz.type d:u32, a", type="b32 b64")
def count_bits(i: Site, a: Term) -> Term:
    return (a.popcount() if i.mnemonic == "popc" else a.clz()).resize(I32)


@form("brev.type d, a", type="b32 b64")
def brev(i: Site, a: Term) -> Term:
    return a.apply(ops.REVERSE)


@form("bfind{.shiftamt}.type d:u32, a", type=_WORDS)
def bfind(i: Site, a: Term) -> Term:
    if i.type.signed:
        a ^= a.sar(a.width - 1)  # in a negative number, the highest 0 is wanted
    zeros = a.clz().resize(I32)
    return zeros.eq(a.width).select(-1, zeros if i["shiftamt"] else a.width - 1 - zeros)


@form("fns.type d, mask, base, offset", type="b32")
def fns(i: Site, mask: Term, base: Term, offset: Term) -> Term:
    down = offset.slt(0)
    ahead = down.select(mask.apply(ops.REVERSE) >> (31 - base), mask >> base)
    ahead = offset.eq(0).select(ahead & 1, ahead)

    def skip(bits: Term, left: Term) -> list[Term]:
        more = (left > 1) & bits.ne(0)
        return [more, more.select(bits & (bits - 1), bits), left - 1]

    rest = iterate([ahead, abs(offset)], skip)[0]
    return rest.eq(0).select(-1, down.select(base - rest.lowest_bit(), base + rest.lowest_bit()))


def _low_bits(like: Term, count: Term) -> Term:
    return (count < like.width).select((like.like(1) << count) - 1, -1)


@form("bfe.type d, a, b:u32, c:u32", type=_WORDS)
def bfe(i: Site, a: Term, position: Term, length: Term) -> Term:
    position = position & 0xFF
    length = length & 0xFF
    kept = _low_bits(a, length)
    field = shr(i, a, position) & kept
    if not i.type.signed:
        return field
    return (length.ne(0) & a.bit((position + length - 1).umin(a.width - 1))).select(field | ~kept, field)


@form("bfi.type d, a, b, c:u32, e:u32", type="b32 b64")
def bfi(i: Site, field: Term, base: Term, position: Term, length: Term) -> Term:
    mask = shl(i, _low_bits(base, length & 0xFF), position & 0xFF)
    return (base & ~mask) | ((field << position) & mask)


def _limited(i: Site, count: Term) -> Term:
    return count if i["mode"] == "clamp" else count & 31


@form("bmsk.mode.type d, a, b", mode="clamp wrap", type="b32")
def bmsk(i: Site, position: Term, length: Term) -> Term:
    return shl(i, _low_bits(length, _limited(i, length)), _limited(i, position))


@form("szext.mode.type d, a, b", mode="clamp wrap", type="u32 s32")
def szext(i: Site, a: Term, length: Term) -> Term:
    return bfe(i, a, a.like(0), _limited(i, length).umin(32))


@form("prmt.type{.mode} d, a, b, c", type="b32", mode=" ".join(_PERMUTATIONS))
def prmt(i: Site, a: Term, b: Term, selectors: Term) -> Term:
    """In each selector of 4 bits, bits 0 to 2 pick a byte of b:a, and bit 3 asks for that byte's sign instead."""
    if i["mode"]:
        table = sum(choice << (16 * index) for index, choice in enumerate(_PERMUTATIONS[i["mode"]]))
        selectors = (join([a, b]).with_bits(table) >> ((selectors & 3) * 16)).resize(I32)
    result = a.like(0)
    for place in range(4):
        selector = selectors >> (4 * place)
        at_top = selector.bit(2).select(b, a) << ((~selector & 3) * 8)
        byte = selector.bit(3).select(at_top.sar(31), at_top) >> 24
        result |= byte << (8 * place)
    return result
