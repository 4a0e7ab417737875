"""Finds out what a device's floats really do, since most drivers promise less than their hardware keeps.

A kernel is compiled as if the device were perfect, and its results are compared with NumPy's. Whatever is right on
every edge case is then used as it is. The findings are cached for each device and version of its driver.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pumice import cache
from pumice.ir.target import ATOMIC_SUM, Target
from pumice.runtime.device import Device
from pumice.runtime.vulkan.backend import VulkanBackend

Numbers = NDArray[Any]
_DTYPES = {"f16": np.float16, "f32": np.float32, "f64": np.float64}
_BLOCK = 64
# The elementary functions are judged on this many random operands of each of three kinds.
_SAMPLES = 4096


class _Trial(NamedTuple):
    """PTX that computes d from a, b and c, where T stands for the type. The tolerances are those of the IR."""

    ptx: str
    expected: Callable[[Numbers, Numbers], Numbers]
    relative: float = 0
    absolute: float = 0


def _extremum(choose: Callable[[Numbers, Numbers], Numbers], prefers_negative: bool) -> Callable[..., Numbers]:
    """NumPy does not order the zeros, and lets a signalling NaN win."""

    def expected(a: Numbers, b: Numbers) -> Numbers:
        tied = np.where(np.signbit(a) == prefers_negative, a, b)
        return np.select([np.isnan(a), np.isnan(b), a == b], [b, a, tied], choose(a, b))

    return expected


def _precisely(function: Callable[[Numbers], Numbers]) -> Callable[..., Numbers]:
    return lambda a, b: function(a.astype(np.float64))


def _scaled_half(a: Numbers) -> Numbers:
    return (a.astype(np.float32) * np.float32(0.7)).astype(np.float16)


_BASICS = [
    _Trial("add.rn.T d, a, b", np.add),
    _Trial("sub.rn.T d, a, b", np.subtract),
    _Trial("mul.rn.T d, a, b", np.multiply),
    _Trial("neg.T d, a", lambda a, b: -a),
    _Trial("abs.T d, a", lambda a, b: abs(a)),
    _Trial("setp.lt.T p, a, b; selp.B d, a, b, p", lambda a, b: np.where(a < b, a, b)),
    # A compiler that may ignore NaNs and signed zeros gets these wrong.
    _Trial("setp.eq.T p, a, a; selp.B d, a, b, p", lambda a, b: np.where(np.isnan(a), b, a)),
    _Trial("sub.rn.T d, a, a", lambda a, b: a - a),
    _Trial("mov.B d, 0; mul.rn.T d, a, d", lambda a, b: a * 0),
    _Trial("mov.B d, 0; add.rn.T d, a, d", lambda a, b: a + 0),
]
# Two of these convert to a narrower format and straight back, which a compiler may think that it can leave out.
_CONVERSIONS = {
    "f16": _Trial(
        "cvt.f32.f16 single, a; mul.rn.f32 single, single, 0.7; cvt.rn.f16.f32 d, single;"
        "cvt.f32.f16 single, d; mul.rn.f32 single, single, 0.7; cvt.rn.f16.f32 d, single",
        lambda a, b: _scaled_half(_scaled_half(a)),
    ),
    "f32": _Trial("mov.b32 word, a; cvt.rn.f32.s32 d, word", lambda a, b: a.view(np.int32).astype(np.float32)),
    "f64": _Trial(
        "mov.b64 {word, _}, a; cvt.rn.f64.s32 d, word; add.rn.f64 d, d, 0.1; cvt.rn.f32.f64 single, d;"
        "cvt.f64.f32 d, single",
        lambda a, b: (a.view(np.int32)[::2] + 0.1).astype(np.float32).astype(np.float64),
    ),
}
# Except in the rows of `_fused_cases`, c is -0, and so the fma is a product.
_FMA = _Trial("fma.rn.T d, a, b, c", np.multiply)
# Each of these decides one of `Target.accurate`.
_SINGLES = {
    "fmin": [_Trial("min.T d, a, b", _extremum(np.minimum, prefers_negative=True))],
    "fmax": [_Trial("max.T d, a, b", _extremum(np.maximum, prefers_negative=False))],
    "fround": [
        _Trial("cvt.rni.T.T d, a", lambda a, b: np.rint(a)),
        _Trial("cvt.rzi.T.T d, a", lambda a, b: np.trunc(a)),
        _Trial("cvt.rmi.T.T d, a", lambda a, b: np.floor(a)),
        _Trial("cvt.rpi.T.T d, a", lambda a, b: np.ceil(a)),
    ],
    "exp2": [_Trial("ex2.approx.T d, a", _precisely(np.exp2), relative=2**-22, absolute=2**-149)],
    "log2": [_Trial("lg2.approx.T d, a", _precisely(np.log2), relative=2**-22, absolute=2**-22)],
    "rsqrt": [_Trial("rsqrt.approx.T d, a", _precisely(lambda a: 1 / np.sqrt(a)), relative=2**-22)],
}
_ATOMIC_SUMS = [
    _Trial("st.global.B [out], a; atom.global.add.T d, [out], b; ld.volatile.global.B d, [out]", np.add),
    _Trial("st.shared.B [cell], a; atom.shared.add.T d, [cell], b; ld.shared.B d, [cell]", np.add),
]


def refine_target(device: Device) -> None:
    backend = device.backend
    assert isinstance(backend, VulkanBackend)
    promised = backend.target

    def probe() -> cache.Entry:
        return _findings(device, promised), b""

    findings, _ = cache.cached(("probe", backend.adapter.identity, promised.features), probe)
    fields: dict[str, Any] = {field: tuple(names) for field, names in findings.items()}
    found = promised._replace(**fields)
    if not promised.exact:
        # Inexact code takes f32 and f64 as they come.
        halves = [name for name in found.floats if name == "f16"]
        found = found._replace(floats=(*halves, *promised.floats))
    backend.target = found


def _findings(device: Device, promised: Target) -> dict[str, list[str]]:
    formats = ("f16", *promised.floats) if "shaderFloat16" in promised.features else promised.floats
    device.backend.target = promised._replace(
        exact=True, floats=formats, subnormals=formats, fused=formats, accurate=(*_SINGLES, ATOMIC_SUM)
    )
    found: dict[str, list[str]] = {"floats": [], "subnormals": [], "fused": [], "accurate": []}
    sums_are_right = True
    with np.errstate(all="ignore"):
        for name in formats:
            basics = [*_BASICS, _CONVERSIONS[name]]
            singles = _SINGLES if name == "f32" else {}
            sums = _ATOMIC_SUMS if name != "f16" else []
            run = _Run(device, name, [*basics, _FMA, *sums, *(trial for each in singles.values() for trial in each)])
            keeps_subnormals = run.passes(basics, with_subnormals=True)
            # Without its subnormals, the range of f16 is too small to be of use.
            if not keeps_subnormals and (name == "f16" or not run.passes(basics, with_subnormals=False)):
                continue
            found["floats"].append(name)
            if keeps_subnormals:
                found["subnormals"].append(name)
            if run.passes([_FMA], keeps_subnormals):
                found["fused"].append(name)
            found["accurate"] += [op for op, trials in singles.items() if run.passes(trials, keeps_subnormals)]
            sums_are_right &= run.passes(sums, with_subnormals=False)
    if sums_are_right:
        found["accurate"].append(ATOMIC_SUM)
    if "f32" not in found["floats"]:
        # The other formats are converted through f32.
        return {field: [] for field in found}
    return found


def _edges(dtype: Any) -> Numbers:
    info = np.finfo(dtype)
    subnormals = [info.smallest_subnormal, info.tiny / 2, info.tiny - info.smallest_subnormal]
    near_one = [info.eps / 2, info.eps * 0.75, 0.5, 1, 1 + info.eps, 1 + 3 * info.eps, 1.5, 2 - info.eps, 2.5]
    magnitudes = np.array([0, *subnormals, info.tiny, info.tiny * 1.5, *near_one, info.max, np.inf, np.nan], dtype)
    # The bits that follow infinity's are those of a signalling NaN.
    signalling = (np.array([np.inf], dtype).view(f"u{magnitudes.itemsize}") + 1).view(dtype)
    return np.concatenate([magnitudes, -magnitudes, signalling])


def _fused_cases(dtype: Any) -> Numbers:
    """Returns rows of a, b, c and the fma, which an unfused one gets wrong, or one that rounds in a wider format."""
    info = np.finfo(dtype)
    eps = float(info.eps)
    tiny = float(info.tiny)
    # This keeps the cases within the normal range of f16.
    scale = 64
    # The product of these lies half way between two numbers.
    a = (1 + 2**-3) * scale
    b = (1 + eps * 2**2) * scale
    below = (1 + 2**-3 + eps * 2**2) * scale**2
    rows = [
        ((1 + eps) * scale, (1 - eps) * scale, -(scale**2), -((eps * scale) ** 2)),
        (a, b, tiny, below + eps * scale**2),
        (a, b, -tiny, below),
        (info.max, 2, -info.max, info.max),
    ]
    return np.array(rows, dtype)


def _samples(dtype: Any) -> Numbers:
    if dtype is not np.float32:
        return np.empty(0, dtype)
    random = np.random.default_rng(0)
    powers = random.uniform(-150, 128, _SAMPLES)
    return np.concatenate([powers, np.exp2(powers), random.uniform(-1, 4, _SAMPLES)]).astype(dtype)


class _Run:
    """The results of some trials in one format, on the device."""

    def __init__(self, device: Device, name: str, trials: list[_Trial]) -> None:
        dtype = _DTYPES[name]
        edges = _edges(dtype)
        samples = _samples(dtype)
        self.fused = _fused_cases(dtype)
        pairs = np.concatenate(
            [self.fused[:, :2], np.array(list(product(edges, edges))), np.stack([samples, samples[::-1]], axis=1)]
        )
        # A thread's row has a, b and c, and then its results.
        rows = np.zeros((-(-len(pairs) // _BLOCK) * _BLOCK, 3 + len(trials)), dtype)
        rows[: len(pairs), :2] = pairs
        rows[:, 2] = -0.0
        rows[: len(self.fused), 2] = self.fused[:, 2]
        kernel = device.load(_kernel(name, trials), language="ptx").kernel("probe")
        kernel(len(rows) // _BLOCK, _BLOCK, (rows,))
        self.a = rows[:, 0].copy()
        self.b = rows[:, 1].copy()
        self.results = dict(zip(trials, rows.T[3:], strict=True))

    def passes(self, trials: list[_Trial], with_subnormals: bool) -> bool:
        return all(self.right_rows(trial, with_subnormals).all() for trial in trials)

    def right_rows(self, trial: _Trial, with_subnormals: bool) -> Numbers:
        got = self.results[trial]
        expected = trial.expected(self.a, self.b)
        if trial is _FMA:
            expected[: len(self.fused)] = self.fused[:, 3]
        rounded = expected.astype(got.dtype)
        is_right = (got == rounded) & (np.signbit(got) == np.signbit(rounded))
        is_right |= np.isnan(got) & np.isnan(expected)
        if trial.relative:
            tolerance = np.maximum(trial.relative * abs(expected), trial.absolute)
            # The library makes up for the device's subnormals, so none is excused.
            return is_right | (np.isfinite(expected) & (abs(got - expected) <= tolerance))  # type: ignore[no-any-return]
        if not with_subnormals:
            tiny = np.finfo(got.dtype).tiny
            # A result of the smallest normal number may have been rounded up from a subnormal.
            is_right |= (expected != 0) & (abs(expected) <= tiny)
            for operand in (self.a, self.b):
                is_right |= (operand != 0) & (abs(operand) < tiny)
        return is_right  # type: ignore[no-any-return]


def _kernel(name: str, trials: list[_Trial]) -> str:
    size = np.dtype(_DTYPES[name]).itemsize
    steps = "".join(f"{trial.ptx}; st.global.B [out], d; add.u64 out, out, {size};\n" for trial in trials)
    text = f"""
        .version 8.0
        .target sm_80
        .address_size 64
        .entry probe(.param .u64 rows) {{
            .shared .align 8 .b8 cells[{_BLOCK * size}];
            .reg .B a, b, c, d;
            .reg .b32 word, cell;
            .reg .f32 single;
            .reg .b64 out;
            .reg .pred p;
            mov.u32 cell, cells;
            mad.lo.u32 cell, %tid.x, {size}, cell;
            ld.param.u64 out, [rows];
            mad.lo.u32 word, %ctaid.x, {_BLOCK}, %tid.x;
            mad.wide.u32 out, word, {(3 + len(trials)) * size}, out;
            ld.global.B a, [out];
            ld.global.B b, [out+{size}];
            ld.global.B c, [out+{2 * size}];
            add.u64 out, out, {3 * size};
            {steps}
        }}
    """
    return text.replace(".T", f".{name}").replace(".B", f".b{8 * size}")
