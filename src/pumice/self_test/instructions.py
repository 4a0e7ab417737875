"""Checks single instructions of PTX, on edge cases and on random operands."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np

from pumice.runtime.device import Device
from pumice.self_test import Check, Numbers

_CASES = 1 << 15
_BLOCK = 128
_FLOATS: dict[str, Any] = {"f16": np.float16, "f32": np.float32, "f64": np.float64}

# The instructions, by the types of their operands. The result's type is the first that an instruction names.
_EXACT = {
    ("f16", "f32", "f64"): ["add.rn.T d, a, b", "mul.rn.T d, a, b", "fma.rn.T d, a, b, c", "max.T d, a, b"],
    ("f32", "f64"): [
        *("div.rn.T d, a, b", "div.rz.T d, a, b", "sqrt.rn.T d, a", "fma.rp.T d, a, b, c"),
        *("cvt.rmi.T.T d, a", "cvt.rni.T.T d, a", "cvt.rzi.s32.T d, a", "cvt.rn.f16.T d, a"),
        "set.lt.u32.T d, a, b",
        # A run of arithmetic shares one test for subnormals.
        "mul.rn.T d, a, b; fma.rn.T d, d, c, a; sub.rn.T d, d, b",
    ],
    ("f32",): ["mul.rn.ftz.T d, a, b", "cvt.f64.T d, a"],
    ("f64",): ["cvt.rn.f32.T d, a"],
    ("s32", "u64"): ["mul.hi.T d, a, b", "or.bN b, b, 1; div.T d, a, b", "cvt.rn.f32.T d, a", "brev.bN d, a"],
}
# Each device may be off by the error that the IR allows, so the two may differ by twice that.
_APPROXIMATE = {
    "ex2.approx.f32 d, a": 2**-21,
    "lg2.approx.f32 d, a": 2**-21,
    "rsqrt.approx.f32 d, a": 2**-21,
    "tanh.approx.f32 d, a": 2**-15,
    "max.f32 a, a, -300.0; min.f32 a, a, 300.0; sin.approx.f32 d, a": 2**-20,
}


def checks() -> Iterator[Check]:
    for types, instructions in _EXACT.items():
        for type, pattern in product(types, instructions):
            yield _check(pattern.replace(".T", f".{type}").replace(".bN", f".b{type[1:]}"), type, tolerance=0)
    for text, tolerance in _APPROXIMATE.items():
        yield _check(text, "f32", tolerance)


def _check(text: str, type: str, tolerance: float) -> Check:
    last_opcode = text.split("; ")[-1].split()[0]
    result = next(part for part in last_opcode.split(".") if part[1:].isdigit())
    return Check(text, partial(_run, text, type, result), tolerance, _FLOATS.get(result))


@cache
def _operands(type: str) -> Numbers:
    """Returns rows of three operands' bits: all triples of edge cases, then random bits, then numbers near 1."""
    random = np.random.default_rng(0)
    bits = np.dtype(f"u{int(type[1:]) // 8}")
    rows = random.integers(0, np.iinfo(bits).max, (_CASES, 3), bits, endpoint=True)
    if type in _FLOATS:
        info = np.finfo(_FLOATS[type])
        sizes = [0, info.smallest_subnormal, info.tiny / 2, info.tiny, 1, 1 + info.eps, 2.5, info.max, np.inf, np.nan]
        edges = np.array([*sizes, *(-size for size in sizes)], info.dtype).view(bits)
        rows[_CASES // 2 :] = random.normal(0, 4, (_CASES // 2, 3)).astype(info.dtype).view(bits)
    else:
        edges = np.array([0, 1, 2, np.iinfo(bits).max // 2, np.iinfo(bits).max - 2], bits)
        rows[_CASES // 2 :] >>= random.integers(0, 8 * bits.itemsize, (_CASES // 2, 3), bits)
    rows[: len(edges) ** 3] = list(product(edges, repeat=3))
    return rows


def _run(text: str, type: str, result: str, device: Device) -> Numbers:
    source = f"""
        .version 8.0
        .target sm_80
        .address_size 64
        .entry check(.param .u64 rows) {{
            .reg .b{type[1:]} a, b, c;
            .reg .b{result[1:]} d;
            .reg .b32 index;
            .reg .b64 row;
            ld.param.u64 row, [rows];
            mad.lo.u32 index, %ctaid.x, {_BLOCK}, %tid.x;
            mad.wide.u32 row, index, 32, row;
            ld.global.b{type[1:]} a, [row+8];
            ld.global.b{type[1:]} b, [row+16];
            ld.global.b{type[1:]} c, [row+24];
            {text};
            st.global.b{result[1:]} [row], d;
        }}
    """
    rows = np.zeros((_CASES, 4), np.uint64)
    rows[:, 1:] = _operands(type)
    device.load(source, language="ptx").kernel("check")(_CASES // _BLOCK, _BLOCK, (rows,))
    return rows
