"""What a user may promise of the device that a kernel's SPIR-V will run on, beyond what `Target` assumes of any."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from pumice.errors import UnsupportedError
from pumice.ir.target import ATOMIC_SUM, Target


class _Promise(NamedTuple):
    """What a promise adds to the fields of `Target` that have these names."""

    floats: tuple[str, ...] = ()
    subnormals: tuple[str, ...] = ()
    fused: tuple[str, ...] = ()
    accurate: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    matrix_shapes: tuple[tuple[str, int, int, int], ...] = ()


_HALVES = _Promise(
    floats=("f16",),
    subnormals=("f16",),
    features=(
        "shaderDenormPreserveFloat16",
        "shaderFloat16",
        "shaderRoundingModeRTEFloat16",
        "shaderSignedZeroInfNanPreserveFloat16",
    ),
)
PROMISES = {
    "fma": _Promise(fused=("f32", "f64")),
    "shader_fma": _Promise(fused=("f32", "f64"), features=("shaderFmaFloat32", "shaderFmaFloat64")),
    "subnormals": _Promise(
        subnormals=("f32", "f64"), features=("shaderDenormPreserveFloat32", "shaderDenormPreserveFloat64")
    ),
    "f16": _HALVES,
    "cooperative_matrices": _HALVES._replace(
        features=(*_HALVES.features, "cooperativeMatrix"), matrix_shapes=(("f16", 16, 16, 16),)
    ),
    "functions": _Promise(accurate=("exp2", "fmax", "fmin", "fround", "log2", "rsqrt")),
    "float_atomics": _Promise(
        accurate=(ATOMIC_SUM,), features=("shaderBufferFloat32AtomicAdd", "shaderSharedFloat32AtomicAdd")
    ),
    "reconvergence": _Promise(features=("shaderMaximalReconvergence",)),
}


def with_promises(target: Target, names: Iterable[str]) -> Target:
    for name in [names] if isinstance(names, str) else names:
        if name not in PROMISES:
            raise UnsupportedError(f"there is no promise {name!r}: the promises are {', '.join(PROMISES)}")
        for field, added in PROMISES[name]._asdict().items():
            target = target._replace(**{field: tuple(sorted({*getattr(target, field), *added}))})  # type: ignore[arg-type]
    return target


def promises_of(target: Target) -> list[str]:
    return [name for name in PROMISES if with_promises(target, [name]) == target]
