"""Integer, logic and video instructions against Python's integers."""

import itertools
import operator

import pytest
from instruction_runner import Case, batches, check, width

INTEGERS = [f"{kind}{bits}" for kind in "us" for bits in (16, 32, 64)]
WORDS = ["u32", "s32", "u64", "s64"]


def value(bits, type):
    """The number that the low bits stand for."""
    bits %= 1 << width(type)
    return bits - (1 << width(type)) if type[0] == "s" and bits >> width(type) - 1 else bits


def clamp(number, type):
    low = -(1 << width(type) - 1) if type[0] == "s" else 0
    return min(max(number, low), low + (1 << width(type)) - 1)


def case(opcode, types, function, operands=None):
    """`function` takes the operands as numbers of their types."""
    sources = [type if type[0] == "s" else "u64" for type in types.split()[1:]]
    ptx = f"{opcode} {operands or ', '.join('dabce'[: len(sources) + 1])}"
    return Case(ptx, types, lambda *bits: function(*map(value, bits, sources)))


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def arithmetic(t):
    n, wide = width(t), f"{t[0]}{2 * width(t)}"
    binary = {
        "add": operator.add,
        "sub": operator.sub,
        "mul.lo": operator.mul,
        "mul.hi": lambda a, b: a * b >> n,
        "min": min,
        "max": max,
        "div": lambda a, b: quotient(a, b) if b else None,
        "rem": lambda a, b: a - quotient(a, b) * b if b else None,
    }
    yield from (case(f"{name}.{t}", f"{t} {t} {t}", function) for name, function in binary.items())
    for name, divisor in itertools.product(["div", "rem"], [7, 16, -1 if t[0] == "s" else 1]):
        yield case(f"{name}.{t}", f"{t} {t}", lambda a, f=binary[name], b=divisor: f(a, b), f"d, a, {divisor}")
    yield case(f"mad.lo.{t}", f"{t} {t} {t} {t}", lambda a, b, c: a * b + c)
    yield case(f"mad.hi.{t}", f"{t} {t} {t} {t}", lambda a, b, c: (a * b >> n) + c)
    yield case(f"sad.{t}", f"{t} {t} {t} {t}", lambda a, b, c: abs(a - b) + c)
    yield case(f"shr.{t}", f"{t} {t} count", lambda a, b: a >> min(b, n))
    for test in ("eq", "ne", "lt", "le", "gt", "ge"):
        yield case(f"setp.{test}.{t}", f"pred {t} {t}", getattr(operator, test))
    if n < 64:
        yield case(f"mul.wide.{t}", f"{wide} {t} {t}", operator.mul)
        yield case(f"mad.wide.{t}", f"{wide} {t} {t} {wide}", lambda a, b, c: a * b + c)
    if t[0] == "s":
        yield from (case(f"{name}.{t}", f"{t} {t}", getattr(operator, name)) for name in ("abs", "neg"))


def field(word, place, bits, kind):
    part = word >> place * bits & (1 << bits) - 1
    return part - (1 << bits) if kind == "s" and part >> bits - 1 else part


def narrow_products(t):
    def product(a, b):
        return field(a, 0, 24, t[0]) * field(b, 0, 24, t[0])

    yield case(f"mul24.lo.{t}", f"{t} {t} {t}", product)
    yield case(f"mul24.hi.{t}", f"{t} {t} {t}", lambda a, b: product(a, b) >> 16)
    yield case(f"mad24.lo.{t}", f"{t} {t} {t} {t}", lambda a, b, c: product(a, b) + c)
    for other, (opcode, bits, first) in itertools.product(
        ["u32", "s32"], [("dp4a", 8, 0), ("dp2a.lo", 16, 0), ("dp2a.hi", 16, 2)]
    ):

        def dot(a, b, c, other=other, bits=bits, first=first):
            return c + sum(field(a, n, bits, t[0]) * field(b, first + n, 8, other[0]) for n in range(32 // bits))

        yield case(f"{opcode}.{t}.{other}", "b32 b32 b32 b32", dot)


def chain(first, second, function):
    """A 64-bit operation from two of 32 bits."""
    ptx = ".reg .b32 l<3>, h<3>; mov.b64 {l0, h0}, a; mov.b64 {l1, h1}, b;"
    return Case(f"{ptx} {first}; {second}; mov.b64 d, {{l2, h2}}", "b64 b64 b64", function)


def saturating_and_carrying():
    yield case("add.sat.s32", "s32 s32 s32", lambda a, b: clamp(a + b, "s32"))
    yield case("sub.sat.s32", "s32 s32 s32", lambda a, b: clamp(a - b, "s32"))
    yield case("mad.hi.sat.s32", "s32 s32 s32 s32", lambda a, b, c: clamp((a * b >> 32) + c, "s32"))
    yield case("max.relu.s32", "s32 s32 s32", lambda a, b: max(a, b, 0))
    yield chain("add.cc.u32 l2, l0, l1", "addc.u32 h2, h0, h1", operator.add)
    yield chain("sub.cc.u32 l2, l0, l1", "subc.u32 h2, h0, h1", operator.sub)
    yield chain("mad.lo.cc.u32 l2, l0, h0, l1", "madc.hi.u32 h2, l0, h0, h1", lambda a, b: (a >> 32) * (a % 2**32) + b)
    yield Case("add.cc.u64 d, a, b; addc.cc.u64 d, c, 0; addc.u64 d, d, d", "b64 b64 b64 b64", _two_carries)
    for result, source in itertools.product(["u8", "s8", *INTEGERS], repeat=2):
        yield case(f"cvt.{result}.{source}", f"{result} {source}", lambda a: a)
        yield case(f"cvt.sat.{result}.{source}", f"{result} {source}", lambda a, t=result: clamp(a, t))
    yield case("cvt.pack.sat.s16.s32", "b32 s32 s32", lambda a, b: clamp(a, "s16") << 16 | clamp(b, "s16") & 0xFFFF)
    yield case(
        "cvt.pack.sat.u4.s32.b32", "b32 s32 s32 b32", lambda a, b, c: c << 8 | clamp(a, "u4") << 4 | clamp(b, "u4")
    )


def _two_carries(a, b, c):
    middle = c + (a + b >> 64)
    return 2 * middle + (middle >> 64)


def bfe(t, a, position, length):
    position, length, top = position & 255, length & 255, width(t) - 1
    fill = a >> min(position + length - 1, top) & 1 if t[0] == "s" and length else 0
    return sum((a >> position + n & 1 if n < length and position + n <= top else fill) << n for n in range(top + 1))


def bfi(a, b, position, length):
    mask = (1 << (length & 255)) - 1 << (position & 255)
    return b & ~mask | a << (position & 255) & mask


def fns(mask, base, offset):
    if base > 31:
        return None
    places = [base] if offset == 0 else range(base, 32) if offset > 0 else range(base, -1, -1)
    found = [place for place in places if mask >> place & 1]
    return found[max(abs(offset) - 1, 0)] if len(found) >= max(abs(offset), 1) else -1


def prmt(mode, a, b, c):
    data, low = (b << 32 | a).to_bytes(8, "little"), c & 3
    picks = {
        "": lambda n: c >> 4 * n & 15,
        ".f4e": lambda n: low + n,
        ".b4e": lambda n: (low - n) % 8,
        ".rc8": lambda n: low,
        ".ecl": lambda n: max(low, n),
        ".ecr": lambda n: min(low, n),
        ".rc16": lambda n: low % 2 * 2 + n % 2,
    }[mode]
    return sum((255 * (data[p % 8] >> 7) if p > 7 else data[p]) << 8 * n for n, p in enumerate(map(picks, range(4))))


def bit_operations():
    for t in ("b16", "b32", "b64"):
        yield from (
            case(f"{name.rstrip('_')}.{t}", f"{t} {t} {t}", getattr(operator, name)) for name in ("and_", "or_", "xor")
        )
        yield case(f"not.{t}", f"{t} {t}", operator.invert)
        yield case(f"cnot.{t}", f"{t} {t}", operator.not_)
        yield case(f"shl.{t}", f"{t} {t} count", lambda a, b: a << min(b, 64))
        yield case(f"selp.{t}", f"{t} {t} {t} pred", lambda a, b, c: a if c else b)
    for t, n in (("b32", 32), ("b64", 64)):
        yield case(f"popc.{t}", f"b32 {t}", int.bit_count)
        yield case(f"clz.{t}", f"b32 {t}", lambda a, n=n: n - a.bit_length())
        yield case(f"brev.{t}", f"{t} {t}", lambda a, n=n: sum((a >> i & 1) << n - 1 - i for i in range(n)))
        yield case(f"bfi.{t}", f"{t} {t} {t} count count", bfi)
    for t in WORDS:
        yield case(f"bfe.{t}", f"{t} {t} count count", lambda *operands, t=t: bfe(t, *operands))
        yield case(f"bfind.{t}", f"b32 {t}", lambda a: max(a, ~a).bit_length() - 1)
        yield case(
            f"bfind.shiftamt.{t}", f"b32 {t}", lambda a, t=t: width(t) - max(a, ~a).bit_length() if max(a, ~a) else -1
        )
    for mode, limit in (("clamp", lambda n: min(n, 32)), ("wrap", lambda n: n % 32)):
        yield case(f"shf.l.{mode}.b32", "b32 b32 b32 count", lambda a, b, c, f=limit: (b << 32 | a) << f(c) >> 32)
        yield case(f"shf.r.{mode}.b32", "b32 b32 b32 count", lambda a, b, c, f=limit: (b << 32 | a) >> f(c))
        yield case(f"bmsk.{mode}.b32", "b32 count count", lambda a, b, f=limit: (1 << f(b)) - 1 << f(a))
        for kind in "us":
            yield case(
                f"szext.{mode}.{kind}32", "b32 b32 count", lambda a, b, f=limit, k=kind: f(b) and field(a, 0, f(b), k)
            )
    for mode in ("", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"):
        yield case(f"prmt.b32{mode}", "b32 b32 b32 b32", lambda a, b, c, mode=mode: prmt(mode, a, b, c))
    for table in (0, 0x1A, 0x96, 0xE8, 0xFF):

        def lookup(a, b, c, table=table):
            return sum((table >> (a >> n & 1) * 4 + (b >> n & 1) * 2 + (c >> n & 1) & 1) << n for n in range(32))

        yield case("lop3.b32", "b32 b32 b32 b32", lookup, f"d, a, b, c, {table}")
    yield from (
        case("fns.b32", "b32 b32 count", lambda a, b, n=n: fns(a, b, n), f"d, a, b, {n}") for n in (0, 1, 3, -1, -4)
    )
    yield case("setp.lo.xor.u32", "pred u32 u32 pred", lambda a, b, c: (a < b) ^ (not c), "d, a, b, !c")
    yield case("set.ge.s32.s16", "s32 s16 s16", lambda a, b: -(a >= b))
    yield case("slct.u16.s32", "u16 u16 u16 s32", lambda a, b, c: a if c >= 0 else b)


VIDEO = {
    "add": operator.add,
    "sub": operator.sub,
    "absdiff": lambda a, b: abs(a - b),
    "min": min,
    "max": max,
    "avrg": lambda a, b: a + b + (a + b >= 0) >> 1,
}


def packed(name, count, t):
    bits, function = 32 // count, VIDEO[name]

    def parts(a, b):
        return [function(field(a, n, bits, t[0]), field(b, n, bits, t[0])) for n in range(count)]

    def saturated(a, b, c):
        return sum(clamp(part, f"{t[0]}{bits}") % 2**bits << n * bits for n, part in enumerate(parts(a, b)))

    yield case(f"v{name}{count}.{t}.{t}.{t}.sat", "b32 b32 b32 b32", saturated)
    yield case(f"v{name}{count}.{t}.{t}.{t}.add", "b32 b32 b32 b32", lambda a, b, c: c + sum(parts(a, b)))


def scalar_video(name):
    function = VIDEO[name]

    def merged(a, b, c):
        return c & ~0xFF00 | clamp(function(field(a, 1, 16, "s"), field(b, 2, 8, "u")), "s8") % 256 << 8

    yield case(f"v{name}.s32.u32.s32.sat", "b32 u32 s32", lambda a, b: clamp(function(a, b), "s32"))
    yield case(f"v{name}.u32.u32.u32.sat.min", "b32 u32 u32 u32", lambda a, b, c: min(clamp(function(a, b), "u32"), c))
    yield case(f"v{name}.s32.s32.u32.sat", "b32 b32 b32 b32", merged, "d.b1, a.h1, b.b2, c")


def video():
    for name, count, t in itertools.product(VIDEO, (2, 4), ("u32", "s32")):
        yield from packed(name, count, t)
    for name in list(VIDEO)[:-1]:
        yield from scalar_video(name)
    yield case("vshl.u32.u32.u32.wrap", "b32 u32 count", lambda a, b: a << b % 32)
    yield case("vshr.s32.s32.u32.clamp.add", "b32 s32 count s32", lambda a, b, c: (a >> min(b, 32)) + c)
    yield case("vset.s32.u32.lt.add", "b32 s32 u32 u32", lambda a, b, c: (a < b) + c)
    yield case(
        "vset2.u32.u32.ge", "b32 b32 b32 b32", lambda a, b, c: (a >> 16 >= b % 65536) | c & ~0xFFFF, "d.h0, a.h01, b, c"
    )
    yield case("vmad.s32.s32.u32.sat", "b32 s32 u32 s32", lambda a, b, c: clamp(c - a * b, "s32"), "d, -a, b, c")
    yield case("vmad.u32.u32.u32.po.sat.shr15", "b32 u32 u32 u32", lambda a, b, c: clamp(a * b + c + 1 >> 15, "u32"))


ALL_CASES = [
    *(case for type in INTEGERS for case in arithmetic(type)),
    *(case for type in ("u32", "s32") for case in narrow_products(type)),
    *saturating_and_carrying(),
    *bit_operations(),
    *video(),
]


@pytest.mark.parametrize(**batches(ALL_CASES))
def test_instructions(device, cases):
    check(device, cases)
