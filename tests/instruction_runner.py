"""Runs PTX statements on edge values and seeded random ones, a thread for each, and checks every result."""

import itertools
import math
import random
from collections import namedtuple

import numpy as np
from float_reference import FORMATS, exact
from helpers import ptx_kernel

# `ptx` computes d from a, b, c and e. `types` has theirs, d's first. `expect` maps bits to bits.
Case = namedtuple("Case", "ptx types expect")
SAMPLES = 600
_BATCH = 12


def width(type):
    base, _, lanes = type.partition("x")
    return {"pred": 1, "count": 32, "tf32": 32}.get(type) or (
        FORMATS[base].bits * int(lanes or 1) if base in FORMATS else int(type[1:])
    )


def edges(type):
    bits = width(type)
    if type == "count":
        return [0, 1, 7, 8, 15, 16, 31, 32, 33, 63, 64, 255, 256, 257, (1 << 32) - 1]
    if type not in FORMATS:
        half = 1 << bits - 1
        return sorted({n % (1 << bits) for n in (0, 1, 2, -1, -2, half, half - 1, half + 1, 1 << bits // 2, 255, 256)})
    format = FORMATS[type]
    normal, one = 1 << format.fraction_bits, format.encode(exact(1))
    magnitudes = [0, 1, normal - 1, normal, one - 1, one, one + 1, format.largest, format.largest + 1, format.sign - 1]
    return [sign | magnitude for magnitude in [*magnitudes, format.encode(exact(2.5))] for sign in (0, format.sign)]


def sample(type, rng, previous):
    """Floats often land near the last operand, near 1 or among the subnormals, and end in zeros: ties happen."""
    base, _, lanes = type.partition("x")
    if lanes:
        return sample(base, rng, 0) | sample(base, rng, 0) << width(base)
    bits, kind = width(type), rng.random()
    if kind < 0.1:
        return rng.choice(edges(type))
    if type == "count":
        return rng.randrange(70)
    number = rng.getrandbits(bits)
    if type not in FORMATS:
        return (number >> rng.randrange(bits)) * rng.choice([1, -1]) % (1 << bits) if kind < 0.6 else number
    format = FORMATS[type]
    centre = rng.choice(
        [number, previous, 0, format.encode(exact(1)), format.encode(exact(2 ** rng.randrange(-30, 66)))]
    )
    magnitude = (
        centre + (rng.randint(-3, 3) << format.fraction_bits) + rng.getrandbits(rng.randint(1, format.fraction_bits))
    )
    return number & format.sign | abs(magnitude) % format.sign & -1 << rng.choice(
        [0, rng.randrange(format.fraction_bits)]
    )


def operands(case):
    rng, types = random.Random(case.ptx), case.types.split()[1:]
    grid = list(itertools.islice(itertools.product(*map(edges, types)), 100_000))
    rows = rng.sample(grid, min(len(grid), SAMPLES // 2))
    while len(rows) < SAMPLES:
        rows.append(tuple(itertools.accumulate(types, lambda last, t: sample(t, rng, last), initial=0))[1:])
    return rows


def _kernel_text(cases):
    """A case's row has 5 words: its operands, then its result."""
    lines = [".entry test(.param .u64 rows) { .reg .b64 row; .reg .b32 index; ld.param.u64 row, [rows];"]
    lines.append(f"mad.lo.u32 index, %ctaid.x, %ntid.x, %tid.x; mad.wide.u32 row, index, {40 * len(cases)}, row;")
    for number, case in enumerate(cases):
        lines.append("{ .reg .b32 truth;")
        for slot, (name, type) in enumerate(zip("dabce", case.types.split(), strict=False)):
            bits, place = width(type), f"[row+{40 * number + 8 * slot}]"
            if type == "pred":
                lines.append(f".reg .pred {name}; ld.global.b32 truth, {place}; setp.ne.u32 {name}, truth, 0;")
            else:
                lines.append(f".reg .b{bits} {name}; ld.global.b{bits} {name}, {place};")
        bits, place = width(case.types.split()[0]), f"[row+{40 * number}]"
        store = (
            f"st.global.b{bits} {place}, d;" if bits > 1 else f"selp.b32 truth, 1, 0, d; st.global.b32 {place}, truth;"
        )
        lines.append(f"{case.ptx}; {store} }}")
    return "\n".join([*lines, "}"])


def run(device, cases, inputs):
    rows = np.zeros((len(inputs[0]), len(cases), 5), np.uint64)
    for number, values in enumerate(inputs):
        rows[:, number, 1 : 1 + len(values[0])] = np.array(values, np.uint64)
    block = math.gcd(len(rows), 200)
    ptx_kernel(device, _kernel_text(cases))(len(rows) // block, block, (rows,))
    return rows[:, :, 0].T.tolist()


def same(type, got, wanted):
    base, _, lanes = type.partition("x")
    if lanes:
        mask, bits = (1 << width(base)) - 1, width(base)
        return same(base, got & mask, wanted & mask) and same(base, got >> bits, wanted >> bits)
    format = FORMATS.get("f32" if type == "tf32" else type)
    return got == wanted or (format is not None and format.is_nan(got) and format.is_nan(wanted))


def check(device, cases):
    inputs, wrong = [operands(case) for case in cases], []
    for case, rows, results in zip(cases, inputs, run(device, cases, inputs), strict=True):
        type = case.types.split()[0]
        for row, got in zip(rows, results, strict=True):
            wanted = case.expect(*row)
            if wanted is not None and not same(type, got, wanted % (1 << width(type))):
                wrong.append(
                    f"{case.ptx} of {[hex(x) for x in row]} gave {got:#x}, not {wanted % (1 << width(type)):#x}"
                )
                break
    assert not wrong, "\n".join(wrong)


def batches(cases):
    """pytest parameters: a kernel's worth of cases each."""
    cases = list(cases)
    groups = [cases[start : start + _BATCH] for start in range(0, len(cases), _BATCH)]
    return {"argnames": "cases", "argvalues": groups, "ids": [group[0].ptx.split()[0] for group in groups]}
