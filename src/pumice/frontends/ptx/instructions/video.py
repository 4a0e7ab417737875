"""The video instructions: arithmetic on a word's bytes and halves."""

from __future__ import annotations

import re
from collections.abc import Callable

from pumice.frontends.ptx.forms import Site, form
from pumice.frontends.ptx.instructions.comparison import compare_integers
from pumice.frontends.ptx.instructions.integer import clamp
from pumice.frontends.ptx.syntax import Name, Operand
from pumice.frontends.ptx.types import B32
from pumice.ir.terms import Term
from pumice.ir.types import I32, I64
from pumice.library.matrices import fields

_TYPES = dict.fromkeys(["type", "atype", "btype"], "u32 s32")
_BYTE_OR_HALF = "b[0-3]|h[01]"
_PART_BITS = {"b": 8, "h": 16}
_PACKINGS = {
    2: ("h", "10", "32"),
    4: ("b", "3210", "7654"),
}  # a selector's letter, and the numbers of a's and b's parts
_TESTS = "eq ne lt le gt ge"
_OPERATIONS: dict[str, Callable[[Term, Term], Term]] = {
    "add": Term.__add__,
    "sub": Term.__sub__,
    "absdiff": lambda a, b: abs(a - b),
    "min": Term.smin,
    "max": Term.smax,
    "avrg": lambda a, b: (a + b + (~(a + b).slt(0)).resize(a.type)).sar(1),  # halves round away from zero
    "shl": lambda a, b: (a << b << 30).sar(30),  # the intermediate result has 34 bits
    "shr": Term.sar,
}


def _selection(i: Site, operand: Operand, pattern: str, default: str = "") -> tuple[Operand, str]:
    """Splits an operand such as `a.b2` into the register and its selector, which must match the pattern."""
    if not isinstance(operand, Name) or not operand.selector:
        return operand, default
    if not re.fullmatch(pattern, operand.selector):
        i.fail(f"has no selector .{operand.selector}")
    return operand._replace(selector=""), operand.selector


def _part(i: Site, operand: Operand, slot: str) -> Term:
    """Returns a byte, a half or all of a source, extended to 64 bits."""
    plain, selector = _selection(i, operand, _BYTE_OR_HALF)
    part = i.state.read(plain, B32)
    signed = i.type_of(slot).signed
    if selector:
        part = fields(part, _PART_BITS[selector[0]], signed)[int(selector[1])]
    return part.resize(I64, signed)


def _compute(i: Site, a: Term, b: Term) -> Term:
    if i["cmp"]:
        return compare_integers(i["cmp"], a, b, signed=True).resize(a.type)
    if i["mode"]:
        b = b.umin(32) if i["mode"] == "clamp" else b & 31
    return _OPERATIONS[i.mnemonic[1:].rstrip("24")](a, b)


def _merge(word: Term, part: Term, bits: int, place: int) -> Term:
    shift = bits * place
    mask = ((1 << bits) - 1) << shift
    return (word & ~mask) | ((part.resize(I32) << shift) & mask)


def scalar(i: Site, destination: Operand, a: Operand, b: Operand, c: Term | None = None) -> None:
    destination, selector = _selection(i, destination, _BYTE_OR_HALF)
    if (c is not None) != bool(selector or i["op"]) or (selector and i["op"]):
        i.fail("takes a fourth operand with either a second operation or a part of its destination")
    bits = _PART_BITS[selector[0]] if selector else 32
    signed = i["type"] == "s32"
    result = _compute(i, _part(i, a, "atype"), _part(i, b, "btype"))
    if i["sat"]:
        result = clamp(result, bits, signed)
    if c is not None and selector:
        result = _merge(c, result, bits, int(selector[1]))
    elif c is not None:
        result = _OPERATIONS[i["op"]](result, c.resize(I64, signed))
    i.state.write(destination, result.resize(I32), B32)


for _operands in ("d:raw, a:raw, b:raw", "d:raw, a:raw, b:raw, c:b32"):
    for _opcode in (
        "vadd/vsub/vabsdiff/vmin/vmax.type.atype.btype{.sat}{.op}",
        "vshl/vshr.type.atype.btype{.sat}.mode{.op}",
        "vset.atype.btype.cmp{.op}",
    ):
        form(f"{_opcode} {_operands}", op="add min max", mode="clamp wrap", cmp=_TESTS, **_TYPES)(scalar)


def _without_minus(operand: Operand) -> tuple[Operand, bool]:
    if isinstance(operand, Name):
        return operand._replace(negated=False), operand.negated
    return operand, False


@form("vmad.type.atype.btype{.po}{.sat}{.scale} d, a:raw, b:raw, c:raw", scale="shr7 shr15", **_TYPES)
def vmad(i: Site, a: Operand, b: Operand, c: Operand) -> Term:
    a, minus_a = _without_minus(a)
    b, minus_b = _without_minus(b)
    c, minus_c = _without_minus(c)
    minus_product = minus_a != minus_b
    signed = "s32" in (i["atype"], i["btype"]) or minus_product or minus_c
    product = _part(i, a, "atype") * _part(i, b, "btype")
    addend = i.state.read(c, B32)
    if i["sat"] and signed and i["atype"] == i["btype"] == "u32":
        product = product.umin(1 << 62)  # it saturates either way, and must not pass for a negative number
    carry = 1 if i["po"] or minus_c else 0  # .po is "plus one", and -c is ~c + 1
    addend = (~addend if minus_c else addend).resize(I64, signed) + carry
    total = (-product if minus_product else product) + addend
    scale = int(i["scale"].removeprefix("shr") or 0)
    total = total.sar(scale) if signed else total >> scale
    if i["sat"]:
        total = clamp(total, 32, signed=True) if signed else total.umin(0xFFFFFFFF)
    return total.resize(I32)


def _both_widths(names: str) -> str:
    return "/".join(name + count for name in names.split() for count in "24")


_PACKED = _both_widths("vadd vsub vavrg vabsdiff vmin vmax")


@form(f"{_PACKED}.type.atype.btype{{.sat}}{{.add}} d:raw, a:raw, b:raw, c:b32", **_TYPES)
@form("vset2/vset4.atype.btype.cmp{.add} d:raw, a:raw, b:raw, c:b32", cmp=_TESTS, **_TYPES)
def packed(i: Site, destination: Operand, a: Operand, b: Operand, result: Term) -> None:
    """The parts of both sources are numbered together, a's first. A selector lists its picks, the highest first."""
    count = int(i.mnemonic[-1])
    letter, parts_of_a, parts_of_b = _PACKINGS[count]
    bits = _PART_BITS[letter]
    pattern = f"{letter}[{parts_of_a}{parts_of_b}]{{{count}}}"
    destination, written = _selection(i, destination, f"{letter}[{parts_of_a}]+", letter + parts_of_a)
    a, picks_a = _selection(i, a, pattern, letter + parts_of_a)
    b, picks_b = _selection(i, b, pattern, letter + parts_of_b)
    words = [i.state.read(source, B32) for source in (a, b)]
    left = [field for word in words for field in fields(word, bits, i.type_of("atype").signed)]
    right = [field for word in words for field in fields(word, bits, i.type_of("btype").signed)]
    for place in map(int, written.removeprefix(letter)):
        part = _compute(i, left[int(picks_a[count - place])], right[int(picks_b[count - place])])
        if i["sat"]:
            part = clamp(part, bits, i.type.signed)
        result = result + part if i["add"] else _merge(result, part, bits, place)
    i.state.write(destination, result, B32)
