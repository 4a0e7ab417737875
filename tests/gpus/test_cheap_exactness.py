"""The short cuts by which a Vulkan device computes exactly: corrected estimates, and tests for subnormals."""

import random
import re
import subprocess
import sys

import float_reference as ref
import numpy as np
import pytest
from helpers import assert_valid_spirv, cuda_kernel, disassembly, ptx_kernel, seeds

import pumice
from pumice.ir import ops
from pumice.ir.terms import query
from pumice.ir.types import F32
from pumice.library import corrected
from pumice.library.floats import convert

DTYPES = {"f32": np.float32, "f64": np.float64}
# Lavapipe's own estimates are within an ulp, so these reach past the 2.5 ulp that Vulkan allows.
ERRORS = range(-3, 4)


def bits_of(numbers):
    return np.where(np.isnan(numbers), np.nan, numbers).astype(numbers.dtype).view(f"u{numbers.itemsize}")


def run_rows(device, body, rows, block):
    """Each thread has a row, whose numbers are x0, x1 and so on. All of them are stored again after the body."""
    size = rows.itemsize
    count = rows.shape[1]
    loads = "".join(f"ld.global.b{8 * size} x{n}, [row+{n * size}];\n" for n in range(count))
    stores = "".join(f"st.global.b{8 * size} [row+{n * size}], x{n};\n" for n in range(count))
    text = f""".entry rows(.param .u64 start) {{
        .reg .b64 row; .reg .b32 index; .reg .pred p; .reg .b{8 * size} x<{count}>;
        ld.param.u64 row, [start];
        mad.lo.u32 index, %ctaid.x, %ntid.x, %tid.x;
        mad.wide.u32 row, index, {count * size}, row;
        {loads} {body} {stores}
    }}"""
    results = rows.copy()
    ptx_kernel(device, text)(len(rows) // block, block, (results,))
    return results


@pytest.fixture
def with_bad_estimates(vulkan, monkeypatch):
    """Runs an instruction on each row once for each error of the estimate."""

    def spoiled(estimate):
        def spoil(x):
            error = query(x.builder, ops.THREAD_ID, 0) % len(ERRORS) + ERRORS.start
            return convert((convert(estimate(x), F32).bits() + error).bitcast(F32), x.type)

        return spoil

    monkeypatch.setattr(corrected, "reciprocal_estimate", spoiled(corrected.reciprocal_estimate))
    monkeypatch.setattr(corrected, "rsqrt_estimate", spoiled(corrected.rsqrt_estimate))

    def run(instruction, rows):
        results = run_rows(vulkan, f"{instruction};", np.repeat(rows, len(ERRORS), axis=0), len(ERRORS))
        return results[:, 0].reshape(len(rows), len(ERRORS))

    return run


def nearly_tied_quotients(precision, count):
    """Yields significands whose quotient is as close to a tie as any can be: a * 2**shift = b * tie + 1, or less 1."""
    rng = random.Random(precision)
    top = 1 << precision
    divisors = [*range(top - 1, top - 64, -2), *(rng.randrange(top // 2, top) | 1 for _ in range(count))]
    for b in divisors:
        for shift in (precision, precision + 1):
            for miss in (1, -1):
                tie = -miss * pow(b, -1, 1 << shift) % (1 << shift) | top
                a, rest = divmod(b * tie + miss, 1 << shift)
                if not rest and a < top:
                    yield a, b


def nearly_tied_roots(precision, count):
    """Yields the numbers next to the squares of ties, and to those of numbers. Near 1 and 2 they come closest."""
    rng = random.Random(precision)
    top = 2 << precision
    roots = [*range(top // 2, top // 2 + 40), *range(top - 40, top), *rng.sample(range(top // 2, top), count)]
    for root in roots:
        excess = (root * root).bit_length() - precision
        for step in (0, 1):
            yield ((root * root >> excess) + step) << excess


def exactly(name, rounding, operation, rows):
    format = ref.FORMATS[name]
    wanted = [format.encode(operation(*map(format.decode, row)), rounding) for row in bits_of(rows).tolist()]
    return np.array(wanted, f"u{rows.itemsize}")[:, None]


@pytest.mark.parametrize("rounding", ["rn", "rz", "rp"])
@pytest.mark.parametrize("name", DTYPES)
def test_quotients_are_exact_for_any_allowed_estimate(with_bad_estimates, name, rounding):
    info = np.finfo(DTYPES[name])
    pairs = np.array(list(nearly_tied_quotients(info.nmant + 1, 300)), info.dtype)
    # Next come the ends of the range in which operands are not scaled, and exact ties among the subnormals.
    powers = np.random.default_rng(1).choice([-64, -63, -62, -61, 60, 61, 62, 63], pairs.shape) - info.nmant
    tied = np.array([(odd * 3 * info.smallest_subnormal, 6) for odd in range(1, 40, 2)], info.dtype)
    underflowing = np.ldexp(pairs[:200], [info.minexp - info.nmant, 2 - info.nmant])
    rows = np.concatenate([pairs, np.ldexp(pairs, powers), tied, underflowing])
    got = with_bad_estimates(f"div.{rounding}.{name} x0, x0, x1", rows)
    assert (bits_of(got) == exactly(name, rounding, ref.divide, rows)).all()


@pytest.mark.parametrize("rounding", ["rn", "rz", "rp"])
@pytest.mark.parametrize("name", DTYPES)
def test_roots_are_exact_for_any_allowed_estimate(with_bad_estimates, name, rounding):
    dtype = DTYPES[name]
    rows = np.array([[float(x)] for x in nearly_tied_roots(np.finfo(dtype).nmant + 1, 200)], dtype)
    # Next come the ends of the range in which operands are not scaled.
    powers = np.random.default_rng(1).choice([-64, -62, -60, 58, 60, 62], rows.shape) - 2 * np.finfo(dtype).nmant - 2
    rows = np.concatenate([rows, np.ldexp(rows, powers)])
    got = with_bad_estimates(f"sqrt.{rounding}.{name} x0, x0", rows)
    assert (bits_of(got) == exactly(name, rounding, ref.sqrt, rows)).all()


def small_numbers(rng, dtype, shape):
    """These crowd around each threshold of the tests for subnormals, and have few bits, so that they often cancel."""
    info = np.finfo(dtype)
    thresholds = [info.minexp, info.minexp + info.nmant, info.minexp // 2, info.minexp // 2 + info.nmant, 0, 0, 0]
    powers = rng.choice([*thresholds, info.maxexp - 3], (shape[0], 1)) + rng.integers(-3, 3, shape)
    powers = np.where(rng.random(shape) < 0.2, rng.choice(thresholds, shape), powers)
    significands = rng.choice([0, 1, -1, 1 + info.eps, -1 - info.eps, 1 - info.eps, 1.5, -1.25], shape)
    significands = np.where(rng.random(shape) < 0.03, rng.choice([-0.0, np.inf, -np.inf, np.nan], shape), significands)
    return np.ldexp(significands, powers).astype(dtype)


def random_arithmetic(rng, name, registers):
    dtype = DTYPES[name]
    constants = np.append(small_numbers(rng, dtype, (8, 1)), dtype([0, -0.0, 1, -1, np.inf]))
    literals = [f"0{'f' if name == 'f32' else 'd'}{bits:0{2 * constants.itemsize}X}" for bits in bits_of(constants)]
    forms = ["add.rn.T D, A, B", "sub.rn.T D, A, B", "mul.rn.T D, A, B", "fma.rn.T D, A, B, C", "fma.rn.T D, A, B, D"]
    forms += ["neg.T D, A", "max.T D, A, B", "cvt.rpi.T.T D, A", "setp.lt.T p, A, B; selp.T D, A, C, p"]
    forms += [
        "min.T D, A, B",
        "abs.T D, A",
        "div.rn.T D, A, B",
        "sqrt.rn.T D, A",
        "setp.geu.T p, A, B; selp.T D, A, B, p",
    ]
    if name == "f32":
        forms += ["{ .reg .b16 h; cvt.rn.f16.T h, A; fma.rn.f16 h, h, h, h; cvt.T.f16 D, h; } mov.b32 D, D"]
        forms += ["mul.rn.ftz.T D, A, B", "add.rn.ftz.T D, A, B"]
    names = [f"x{n}" for n in range(registers)]
    for form in rng.choice(forms, 9):
        operands = {"D": rng.choice(names), "A": rng.choice(names), "T": name}
        operands |= {slot: rng.choice(literals if rng.random() < 0.2 else names) for slot in "BC"}
        yield "".join(operands.get(letter, letter) for letter in form) + ";\n"


@pytest.mark.parametrize("seed", seeds(12))
def test_runs_of_arithmetic_keep_their_subnormals(cpu, vulkan, seed):
    rng = np.random.default_rng(seed)
    name = "f64" if seed % 4 == 3 else "f32"
    body = "".join(random_arithmetic(rng, name, registers=4))
    rows = small_numbers(rng, DTYPES[name], (1 << 14, 4))
    got, wanted = (bits_of(run_rows(device, body, rows, 64)) for device in (vulkan, cpu))
    assert (got == wanted).all(), body


def test_an_fma_through_f64_rounds_once(cpu):
    """The exact results lie just beside ties, with either term as the larger, and on both sides of the normal range."""
    device = pumice.Device("vulkan")
    device.backend.target = device.target._replace(fused=())
    rng = np.random.default_rng(1)
    count = 1 << 12
    odd = rng.integers(1 << 11, 1 << 12, (2, count)) * 2 + 1
    tied_products = [*odd, 2.0 ** rng.integers(-90, -20, count)]
    near_one = rng.integers(1, 200, count) * 2.0**-23
    almost_half_ulps = [1 + near_one, 1 - near_one, rng.integers(1 << 23, 1 << 24, count) * 2]
    rows = np.concatenate([tied_products, almost_half_ulps], axis=1).T
    rows *= rng.choice([-1, 1], rows.shape)
    tiny_rows = rows * 2.0 ** (rng.integers(-77, -72, (len(rows), 1)) * [1, 1, 2])
    rows = np.float32([*rows, *tiny_rows, *small_numbers(rng, np.float32, (4 * count, 3))])
    got, wanted = (bits_of(run_rows(each, "fma.rn.f32 x0, x0, x1, x2;", rows, 64)) for each in (device, cpu))
    assert (got == wanted).all()
    with np.errstate(all="ignore"):
        a, b, c = rows.T.astype(np.float64)
        assert (bits_of(np.float32(a * b + c)) != wanted[:, 0]).sum() > count // 2


def test_a_counted_loop_tests_at_its_top(vulkan):
    text = """extern "C" __global__ void k(unsigned *x) {
        unsigned older = x[0], old = x[1];
        #pragma unroll 1
        for (int i = 0; i < 10; i++) { unsigned sum = older + old * i; older = old; old = sum; }
        x[1] = old;
    }"""
    assert re.search(r"OpLoopMerge.*\n *OpBranchConditional", disassembly(pumice.compile(text, language="cuda").spirv))
    x = np.uint32([1, 2])
    older, old = x.tolist()
    for i in range(10):
        older, old = old, older + old * i
    cuda_kernel(vulkan, text)(1, 1, (x,))
    assert x[1] == old


def test_the_probe_finds_what_lavapipe_does_not_promise(vulkan):
    assert vulkan.target.floats == ("f16", "f32", "f64")
    assert vulkan.target.subnormals == ("f16",)
    # Lavapipe computes an f16's fma in f32, and so rounds twice.
    assert vulkan.target.fused == ("f32", "f64")
    assert "exp2" not in vulkan.target.accurate


AXPY = 'extern "C" __global__ void axpy(float *x, float a) { x[threadIdx.x] = a * x[threadIdx.x] + 1 / a; }'


@pytest.mark.parametrize(
    ("promises", "present", "absent"),
    [
        ((), "OpTypeFloat 64", "DenormPreserve"),
        (("fma", "subnormals"), "DenormPreserve", "OpTypeFloat 64"),
        (("shader_fma", "subnormals"), "OpFmaKHR", " Fma "),
    ],
)
def test_promises_shape_the_code_and_are_listed(promises, present, absent):
    shader = pumice.compile(AXPY, language="cuda", promises=promises)
    assert_valid_spirv(shader.spirv)
    text = disassembly(shader.spirv)
    assert present in text
    assert absent not in text
    listed = shader.reflection["entry_points"][0]["promises"]
    assert set(promises) <= set(listed) <= {*promises, "fma"}


def test_an_unknown_promise_is_refused():
    with pytest.raises(pumice.UnsupportedError, match=r"no promise 'fmaa'.*subnormals"):
        pumice.compile(AXPY, language="cuda", promises=["fmaa"])


@pytest.mark.parametrize("exact", [True, False])
def test_a_conversion_and_its_inverse_still_round(exact):
    device = pumice.Device("vulkan", exact=exact)
    rows = np.random.default_rng(1).uniform(-4, 4, (64, 3))
    body = """{ .reg .b16 h; .reg .b32 s;
        cvt.rn.f32.f64 s, x0; cvt.f64.f32 x0, s;
        cvt.rn.f32.f64 s, x1; cvt.rn.f16.f32 h, s; cvt.f32.f16 s, h; cvt.f64.f32 x1, s;
        cvt.u32.u64 s, x2; cvt.rn.f32.s32 s, s; cvt.rzi.s32.f32 s, s; cvt.rn.f64.s32 x2, s;
    }"""
    singles = rows.astype(np.float32)
    expected = [singles[:, 0], singles[:, 1].astype(np.float16), rows.view(np.int32)[:, 4].astype(np.float32)]
    assert (run_rows(device, body, rows, 64) == np.transpose(expected)).all()


def test_a_constant_negative_zero_keeps_its_sign(vulkan):
    got = run_rows(
        vulkan, "add.rn.f32 x0, x0, x0; max.f32 x0, x0, 0f80000000;", np.float32([[-1], [0], [1], [-0.0]]), 4
    )
    assert got.tobytes() == np.float32([-0.0, 0, 2, -0.0]).tobytes()


@pytest.mark.parametrize(("flags", "printed"), [([], "True"), (["--inexact"], "False")])
def test_exec_can_ask_for_inexact_floats(flags, printed):
    script = "import pumice; print(pumice.Device('cpu').target.exact)"
    command = [sys.executable, "-m", "pumice", "exec", *flags, "--", sys.executable, "-c", script]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() == printed
