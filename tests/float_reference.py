"""IEEE 754 on exact fractions. It shares nothing with the compiler."""

import math
from collections import namedtuple
from fractions import Fraction

# A NaN is None, an infinity is a float, and anything else is a Fraction. `negative` signs the zeros too.
Number = namedtuple("Number", "value negative")
NAN = Number(None, False)


class Format:
    def __init__(self, exponent_bits, fraction_bits, has_infinity=True):
        self.bits = 1 + exponent_bits + fraction_bits
        self.fraction_bits = fraction_bits
        self.lowest = 2 - 2 ** (exponent_bits - 1)  # the exponent of the subnormals
        self.sign = 1 << self.bits - 1
        self.has_infinity = has_infinity
        self.largest = self.sign - 1 - (1 << fraction_bits if has_infinity else 1)

    def is_nan(self, bits):
        return bits & ~self.sign > self.largest + self.has_infinity

    def decode(self, bits):
        negative, magnitude = bool(bits & self.sign), bits & ~self.sign
        if magnitude > self.largest:
            return NAN if self.is_nan(bits) else Number(-math.inf if negative else math.inf, negative)
        field, fraction = divmod(magnitude, 1 << self.fraction_bits)
        value = (Fraction(fraction, 1 << self.fraction_bits) + bool(field)) * Fraction(2) ** (
            self.lowest + max(field - 1, 0)
        )
        return Number(-value if negative else value, negative)

    def encode(self, number, rounding="rn"):
        value, negative = number
        if value is None:
            return self.sign - 1
        sign = self.sign * negative
        if isinstance(value, float):
            return sign | self.largest + 1
        if value == 0:
            return sign
        exponent = value.numerator.bit_length() - value.denominator.bit_length()
        exponent = max(exponent - (Fraction(2) ** exponent > abs(value)), self.lowest)
        steps = abs(to_integer(value / Fraction(2) ** (exponent - self.fraction_bits), rounding))
        overflows = rounding in ("rn", "rm" if negative else "rp")
        return sign | min((exponent - self.lowest << self.fraction_bits) + steps, self.largest + overflows)

    def flush(self, bits):
        return bits & self.sign if bits & ~self.sign < 1 << self.fraction_bits else bits


FORMATS = {
    "f16": Format(5, 10),
    "bf16": Format(8, 7),
    "f32": Format(8, 23),
    "f64": Format(11, 52),
    "tf32": Format(8, 10),
    "e5m2": Format(5, 2),
    "e4m3": Format(4, 3, has_infinity=False),
}


def to_integer(value, rounding):
    return {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}[rounding[:2]](value)


def exact(value):
    return Number(Fraction(value), value < 0)


def infinite(x):
    return isinstance(x.value, float)


def signed_as(negative, magnitude):
    return Number(-magnitude if negative else magnitude, negative)


def negate(x):
    return x if x is NAN else Number(-x.value, not x.negative)


def add(x, y, rounding):
    if NAN in (x, y) or (infinite(x) and infinite(y) and x != y):
        return NAN
    if infinite(x) or infinite(y):
        return x if infinite(x) else y
    total = x.value + y.value
    return exact(total) if total else Number(total, x.negative if x.negative == y.negative else rounding == "rm")


def multiply(x, y):
    if NAN in (x, y) or ((infinite(x) or infinite(y)) and 0 in (x.value, y.value)):
        return NAN
    return signed_as(x.negative != y.negative, math.inf if infinite(x) or infinite(y) else abs(x.value * y.value))


def divide(x, y):
    if y is NAN:
        return NAN
    return multiply(x, signed_as(y.negative, Fraction(0) if infinite(y) else 1 / abs(y.value) if y.value else math.inf))


def sqrt(x):
    """Not exact, but it rounds to any format as the exact root does."""
    if x is NAN or x.value < 0:
        return NAN
    if infinite(x) or x.value == 0:
        return x
    scaled = int(x.value * 4**700)
    root = math.isqrt(scaled)
    return exact(Fraction(2 * root + (root * root != scaled), 2**701))
