"""Float arithmetic, comparison and conversion against exact fractions; the approximations against mpmath."""

import copy
import itertools
import math
import operator
from fractions import Fraction

import float_reference as ref
import mpmath
import numpy as np
import pytest
from float_reference import FORMATS, NAN
from instruction_runner import Case, batches, check, edges, run, width

import pumice

ROUNDINGS = ["rn", "rz", "rm", "rp"]
INTEGERS = [f"{kind}{bits}" for kind in "us" for bits in (8, 16, 32, 64)]
FLOATS = ["f16", "bf16", "f32", "f64"]
OPERATIONS = {
    "add": (2, lambda r, x, y: ref.add(x, y, r)),
    "sub": (2, lambda r, x, y: ref.add(x, ref.negate(y), r)),
    "mul": (2, lambda r, x, y: ref.multiply(x, y)),
    "fma": (3, lambda r, x, y, z: ref.add(ref.multiply(x, y), z, r)),
    "div": (2, lambda r, x, y: ref.divide(x, y)),
    "rcp": (1, lambda r, x: ref.divide(ref.exact(1), x)),
    "sqrt": (1, lambda r, x: ref.sqrt(x)),
}


def finish(format, bits, flags):
    if "ftz" in flags:
        bits = format.flush(bits)
    number = format.decode(bits)
    if "relu" in flags and number is not NAN and number.negative:
        return 0
    if "sat" in flags.split("."):
        return 0 if number is NAN or number.negative else min(bits, format.encode(ref.exact(1)))
    return bits


def read(format, bits, flags):
    return format.decode(format.flush(bits) if "ftz" in flags else bits)


def case(opcode, type, count, scalar):
    """`scalar` takes the format, then one lane of each operand."""
    base, _, lanes = type.partition("x")
    format = FORMATS[base]

    def expect(*words):
        parts = [
            scalar(format, *(w >> n * format.bits & 2 * format.sign - 1 for w in words)) for n in range(int(lanes or 1))
        ]
        return sum(part << n * format.bits for n, part in enumerate(parts))

    return Case(f"{opcode}.{type} {', '.join('dabc'[: count + 1])}", f"{type} " * (count + 1), expect)


def arithmetic(name, rounding, flags, type):
    count, operation = OPERATIONS[name]

    def scalar(format, *bits):
        return finish(
            format, format.encode(operation(rounding, *(read(format, b, flags) for b in bits)), rounding), flags
        )

    return case(f"{name}.{rounding}{flags}", type, count, scalar)


def arithmetic_cases():
    for name, rounding in itertools.product(OPERATIONS, ROUNDINGS):
        yield from (
            arithmetic(name, rounding, flags, type) for flags, type in (("", "f32"), (".ftz", "f32"), ("", "f64"))
        )
    for name in ("add", "sub", "mul", "fma"):
        yield arithmetic(name, "rn", ".sat", "f32")
        yield from (arithmetic(name, "rn", "", type) for type in ("f16", "f16x2", "bf16", "bf16x2"))
        yield from (arithmetic(name, "rn", flags, "f16") for flags in (".ftz", ".sat"))
    yield from (arithmetic("fma", "rn", ".relu", type) for type in ("f16x2", "bf16"))


def fma_with_constants(rounding, flags, saturates, scale, offset):
    """Constants let the compiler drop a flush, or round a saturated operand's product without soft floats."""
    format = FORMATS["f32"]
    scale_bits, offset_bits = (format.encode(ref.exact(number)) for number in (scale, offset))
    fma = arithmetic("fma", rounding, flags, "f32").expect
    saturation = "cvt.sat.f32.f32 a, a; " if saturates else ""
    return Case(
        f"{saturation}fma.{rounding}{flags}.f32 d, a, 0f{scale_bits:08X}, 0f{offset_bits:08X}",
        "f32 f32",
        lambda a: fma(finish(format, a, ".sat" if saturates else ""), scale_bits, offset_bits),
    )


def cases_with_constants():
    for rounding, flags in itertools.product(["rm", "rz", "rp"], ["", ".ftz"]):
        for scale, offset in [(252, 12582913), (1, 1), (1.75, 3.5), (-3, 7), (9, 2)]:
            yield fma_with_constants(rounding, flags, True, scale, offset)
    for offset in (-(2.0**-126), -(2.0**-110), -(2.0**-70), -1):
        yield fma_with_constants("rn", ".ftz", False, 1 + 2.0**-23, offset)
    # These are how CUDA's headers add, subtract and multiply bf16.
    fma = arithmetic("fma", "rn", "", "bf16").expect
    for factor in (0x3F80, 0xBF80):
        ptx = f".reg .b16 k; mov.b16 k, {factor}; fma.rn.bf16 d, a, k, b"
        yield Case(ptx, "bf16 bf16 bf16", lambda a, b, factor=factor: fma(a, factor, b))
    yield Case(
        ".reg .b16 k; mov.b16 k, 0x8000; fma.rn.bf16 d, a, b, k", "bf16 bf16 bf16", lambda a, b: fma(a, b, 0x8000)
    )


def extremum(name, flags, type):
    def scalar(format, a, b):
        sign = (a ^ b) & format.sign if "xorsign" in flags else None
        numbers = [read(format, bits & ~format.sign if "abs" in flags else bits, flags) for bits in (a, b)]
        kept = [number for number in numbers if number is not NAN]
        if len(kept) < (2 if "NaN" in flags else 1):
            return format.encode(NAN)
        return format.encode({"min": min, "max": max}[name](kept, key=lambda x: (x.value, not x.negative))) | (
            sign or 0
        )

    return case(name + flags, type, 2, scalar)


TESTS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def compare(test, x, y):
    if NAN in (x, y):
        return test == "nan" or test.endswith("u")
    return test == "num" or (test != "nan" and TESTS[test[:2]](x.value, y.value))


def classify(format, bits):
    number = format.decode(bits)
    finite = number is not NAN and not ref.infinite(number)
    subnormal = format.flush(bits) != bits
    return {
        "finite": finite,
        "infinite": ref.infinite(number),
        "number": number is not NAN,
        "notanumber": number is NAN,
        "normal": finite and not subnormal,
        "subnormal": subnormal,
    }


def other_cases():
    for name, type in itertools.product(["min", "max"], [*FLOATS, "f16x2"]):
        yield from (extremum(name, flags, type) for flags in ["", ".NaN", ".xorsign.abs"][: 1 if type == "f64" else 3])
    yield from (extremum(name, ".ftz", "f32") for name in ("min", "max"))
    for type, flags in [*((type, "") for type in [*FLOATS, "bf16x2"]), ("f32", ".ftz")]:
        yield case(f"neg{flags}", type, 1, lambda f, a, flags=flags: f.encode(ref.negate(read(f, a, flags))))
        yield case(f"abs{flags}", type, 1, lambda f, a, flags=flags: f.encode(read(f, a & ~f.sign, flags)))
    for type in ("f32", "f64"):
        yield case("copysign", type, 2, lambda f, a, b: a & f.sign | b & ~f.sign)
        for test in classify(FORMATS[type], 0):
            yield Case(
                f"testp.{test}.{type} d, a", f"pred {type}", lambda a, t=test, f=FORMATS[type]: classify(f, a)[t]
            )
    tests = [*TESTS, *(f"{test}u" for test in TESTS), "num", "nan"]
    for test, (type, flags) in itertools.product(tests, [("f16", ""), ("f32", ""), ("f32", ".ftz"), ("f64", "")]):

        def outcome(a, b, test=test, format=FORMATS[type], flags=flags):
            return compare(test, read(format, a, flags), read(format, b, flags))

        yield Case(f"setp.{test}{flags}.{type} d, a, b", f"pred {type} {type}", outcome)
    single = FORMATS["f32"]
    yield Case(
        "set.lt.f32.f32 d, a, b", "b32 f32 f32", lambda a, b: 0x3F800000 * compare("lt", *map(single.decode, (a, b)))
    )
    yield Case(
        "slct.b32.f32 d, a, b, c",
        "b32 b32 b32 f32",
        lambda a, b, c: a if compare("ge", single.decode(c), ref.exact(0)) else b,
    )


def integer_range(type):
    low = -(1 << width(type) - 1) if type[0] == "s" else 0
    return low, low + (1 << width(type)) - 1


def to_integer(rounding, flags, result, source):
    def expect(a):
        number, (low, high) = read(FORMATS[source], a, flags), integer_range(result)
        if number is NAN:
            return 1 << width(result) - 1 if "64" in source + result else 0
        return ref.to_integer(min(max(number.value, low), high), rounding)

    return Case(f"cvt.{rounding}i{flags}.{result}.{source} d, a", f"{result} {source}", expect)


def from_integer(rounding, result, source):
    def expect(a):
        return FORMATS[result].encode(ref.exact(a - (1 << width(source)) * (a > integer_range(source)[1])), rounding)

    return Case(f"cvt.{rounding}.{result}.{source} d, a", f"{result} {source}", expect)


def convert(rounding, flags, result, source, a):
    format, number = FORMATS[result], read(FORMATS[source], a, flags if source == "f32" else "")
    if rounding.endswith("i") and number is not NAN and not ref.infinite(number):
        number = number._replace(value=Fraction(ref.to_integer(number.value, rounding)))
    bits = format.encode(number, rounding[:2] or "rn")
    if "satfinite" in flags and number is not NAN:
        bits = bits & format.sign | min(bits & ~format.sign, format.largest)
    return finish(format, bits, flags if result == "f32" else flags.replace("ftz", ""))


def between_floats(rounding, flags, result, source):
    opcode = f"cvt{'.' * bool(rounding)}{rounding}{flags}.{result}.{source}"
    return Case(f"{opcode} d, a", f"{result} {source}", lambda a: convert(rounding, flags, result, source, a))


def pair(rounding, flags, result, source):
    def pack(high, low):
        return sum(
            convert(rounding, flags, result, source.partition("x")[0], x) << n * width(result)
            for n, x in enumerate((low, high))
        )

    opcode = f"cvt.{rounding}{flags}.{result}x2.{source}"
    if "x" in source:
        return Case(f"{opcode} d, a", f"{result}x2 {source}", lambda a: pack(*divmod(a, 1 << width(source) // 2)))
    return Case(f"{opcode} d, a, b", f"{result}x2 {source} {source}", pack)


def tf32(a):
    """Ties go away from zero: nudging the number by less than an f32 can show does that."""
    number = FORMATS["f32"].decode(a)
    if number is not NAN and not ref.infinite(number):
        number = number._replace(value=number.value * (1 + Fraction(1, 2**40)))
    return FORMATS["tf32"].encode(number) << 13


def conversion_cases():
    for rounding in ROUNDINGS:
        for source, result in itertools.product(["f16", "f32", "f64"], INTEGERS):
            if rounding == "rz" or width(result) >= 32:
                yield to_integer(rounding, "", result, source)
                yield from_integer(rounding, source, result)
        yield to_integer(rounding, ".ftz", "s32", "f32")
        yield between_floats(f"{rounding}i", ".ftz", "f32", "f32")
        yield between_floats(rounding, ".ftz", "f32", "f64")
        yield from (between_floats(f"{rounding}i", "", type, type) for type in FLOATS)
        yield from (
            between_floats(rounding, "", a, b) for a, b in itertools.permutations(FLOATS, 2) if width(a) <= width(b)
        )
    yield from (between_floats("", "", a, b) for a, b in itertools.permutations(FLOATS, 2) if width(a) > width(b))
    yield from (between_floats("", flags, "f32", "f32") for flags in (".sat", ".ftz"))
    yield between_floats("", ".ftz", "f64", "f32")
    for rounding, flags, result in itertools.product(["rn", "rz"], ["", ".relu", ".satfinite"], ["f16", "bf16"]):
        yield pair(rounding, flags, result, "f32")
    for result in ("e4m3", "e5m2"):
        yield from (
            pair("rn", flags, result, source)
            for flags in (".satfinite", ".satfinite.relu")
            for source in ("f32", "f16x2")
        )
        yield pair("rn", "", "f16", f"{result}x2")
    yield Case("cvt.rna.tf32.f32 d, a", "tf32 f32", tf32)


ALL_CASES = [*arithmetic_cases(), *other_cases(), *conversion_cases()]


@pytest.mark.parametrize(**batches(ALL_CASES))
def test_exact_instructions(device, cases):
    check(device, cases)


@pytest.mark.parametrize(**batches(cases_with_constants()))
def test_fma_with_constant_operands(device, cases):
    check(device, cases)


@pytest.fixture(scope="module")
def vulkan_without_f64():
    device = pumice.Device("vulkan")
    device.backend.target = device.target._replace(floats=("f32",), subnormals=(), fused=("f32",))
    device.backend.adapter = copy.copy(device.backend.adapter)
    device.backend.adapter.features = device.backend.adapter.features - {"shaderFloat64"}
    return device


@pytest.mark.parametrize(**batches(case for case in ALL_CASES if "f64" in case.ptx or ".rn." in case.ptx))
def test_exact_instructions_on_a_device_without_f64(vulkan_without_f64, cases):
    check(vulkan_without_f64, cases)


# The true function, the inputs' range, and the error that PTX allows: relative, then absolute.
APPROXIMATIONS = {
    "ex2": (lambda x: 2**x, (-155, 127.9), 2**-22, 2**-149),
    "lg2": (lambda x: mpmath.log(x, 2), (0, 4), 2**-22, 2**-22),
    "sin": (mpmath.sin, (-314, 314), 0, 2**-20.5),
    "cos": (mpmath.cos, (-314, 314), 0, 2**-20.5),
    "tanh": (mpmath.tanh, (-12, 12), 2**-11, 0),
    "rsqrt": (lambda x: 1 / mpmath.sqrt(x), (0, 1000), 2**-22.4, 0),
    "sqrt": (mpmath.sqrt, (0, 1000), 2**-23, 0),
    "rcp": (lambda x: 1 / x, (0, 1000), 2**-23, 0),
}
SPECIAL_INPUTS = [0.0, -0.0, math.inf, -math.inf, math.nan]
SPECIAL_RESULTS = {
    "ex2": [1, 1, math.inf, 0, math.nan],
    "lg2": [-math.inf, -math.inf, math.inf, math.nan, math.nan],
    "sin": [0.0, -0.0, math.nan, math.nan, math.nan],
    "cos": [1, 1, math.nan, math.nan, math.nan],
    "tanh": [0.0, -0.0, 1, -1, math.nan],
    "rsqrt": [math.inf, -math.inf, 0, math.nan, math.nan],
    "sqrt": [0.0, -0.0, math.inf, math.nan, math.nan],
    "rcp": [math.inf, -math.inf, 0.0, -0.0, math.nan],
}


def approximate(device, name, inputs, type="f32"):
    rows = [(int(bits),) for bits in inputs.view(f"u{inputs.itemsize}")]
    (results,) = run(device, [Case(f"{name}.approx.{type} d, a", f"{type} {type}", None)], [rows])
    return np.array(results, f"u{inputs.itemsize}").view(inputs.dtype)


@pytest.mark.parametrize("name", APPROXIMATIONS)
def test_approximations_keep_their_bounds(device, name):
    function, (low, high), relative, absolute = APPROXIMATIONS[name]
    rng = np.random.default_rng(1)
    tiny = 2.0 ** rng.uniform(-127 if name == "rcp" else -149, 0, 400)
    inputs = np.concatenate([rng.uniform(low, high, 1600), tiny]).astype(np.float32)
    for x, got in zip(inputs.tolist(), approximate(device, name, inputs).tolist(), strict=True):
        with mpmath.workprec(80):
            wanted = function(mpmath.mpf(x))
            assert abs(got - wanted) <= max(relative * abs(wanted), absolute), x


@pytest.mark.parametrize("name", APPROXIMATIONS)
def test_approximations_of_special_values(device, name):
    results = approximate(device, name, np.array(SPECIAL_INPUTS, np.float32))
    assert list(map(repr, results.tolist())) == [repr(float(x)) for x in SPECIAL_RESULTS[name]]


@pytest.mark.parametrize(("name", "function"), [("ex2", np.exp2), ("tanh", np.tanh)])
def test_half_approximations(device, name, function):
    inputs = np.array([*edges("f16"), *range(0, 0x10000, 173)], np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        wanted = function(inputs.astype(np.float64)).astype(np.float16)
    np.testing.assert_allclose(approximate(device, name, inputs, "f16"), wanted, rtol=2**-10, atol=2**-24)
