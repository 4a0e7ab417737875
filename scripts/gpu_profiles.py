"""Descriptions of real GPUs, for testing without one.

The float controls, subgroups and atomics are those of the reports in KhronosGroup/Vulkan-Profiles. The rest is assumed:
what a probe would find, the newer extensions, and all of the Qualcomm GPU, which has no report with Vulkan 1.3. The
assumptions differ on purpose, so that between them the profiles take each way of lowering floats and warps.
"""

import copy
import subprocess
from typing import NamedTuple
from unittest import mock

import pumice
from pumice.backends.spirv.entry_point import FLOAT_CONTROLS
from pumice.backends.spirv.sections import capabilities_of
from pumice.ir.target import ATOMIC_SUM, Target
from pumice.runtime.vulkan import backend
from pumice.runtime.vulkan.adapter import adapters, missing_features

_COMMON = [
    *("shaderInt8", "shaderInt16", "shaderInt64", "storageBuffer8BitAccess", "storageBuffer16BitAccess"),
    *("subgroupSizeControl", "computeFullSubgroups", "shaderSubgroupUniformControlFlow"),
    *("shaderSampledImageArrayDynamicIndexing", "shaderSampledImageArrayNonUniformIndexing"),
    *("descriptorBindingPartiallyBound", "descriptorBindingSampledImageUpdateAfterBind"),
    "descriptorBindingUpdateUnusedWhilePending",
]
_WIDE_ATOMICS = ["shaderBufferInt64Atomics", "shaderSharedInt64Atomics", "workgroupMemoryExplicitLayout"]
_FUNCTIONS = ("exp2", "fmax", "fmin", "fround", "log2", "rsqrt")
_ALL = ("f16", "f32", "f64")


class Profile(NamedTuple):
    vendor: int
    target: Target


def _profile(
    vendor: int,
    subgroup_size: int,
    shared_kilobytes: int,
    features: list[str],
    *,
    floats: tuple[str, ...],
    subnormals: tuple[str, ...] = (),
    fused: tuple[str, ...] = (),
    accurate: tuple[str, ...] = (),
    matrix_shapes: tuple[tuple[str, int, int, int], ...] = (),
) -> Profile:
    implied = [f"shaderFloat{name[1:]}" for name in floats if name != "f32"]
    for mode in FLOAT_CONTROLS:
        implied += [f"shader{mode}Float{name[1:]}" for name in (subnormals if mode == "DenormPreserve" else floats)]
    target = Target(
        floats=floats,
        subnormals=subnormals,
        fused=fused,
        accurate=accurate,
        matrix_shapes=matrix_shapes,
        subgroup_size=subgroup_size,
        features=tuple(sorted({*_COMMON, *features, *implied})),
        shared_limit=shared_kilobytes << 10,
    )
    return Profile(vendor, target)


PROFILES = {
    # A GeForce RTX 5080.
    "nvidia": _profile(
        0x10DE,
        32,
        48,
        [
            *_WIDE_ATOMICS,
            *("shaderMaximalReconvergence", "shaderFmaFloat16", "shaderFmaFloat32", "shaderFmaFloat64"),
            *("shaderBufferFloat32AtomicAdd", "shaderSharedFloat32AtomicAdd", "shaderBufferFloat64AtomicAdd"),
            "cooperativeMatrix",
        ],
        floats=_ALL,
        subnormals=("f16",),
        fused=_ALL,
        accurate=(ATOMIC_SUM, *_FUNCTIONS),
        matrix_shapes=(("f16", 16, 8, 16), ("f16", 16, 8, 8), ("s8", 16, 8, 32), ("u8", 16, 8, 32)),
    ),
    # A Radeon RX 6600 with Mesa's driver.
    "amd32": _profile(
        0x1002,
        32,
        64,
        [*_WIDE_ATOMICS, "shaderSharedFloat32AtomicAdd"],
        floats=_ALL,
        subnormals=_ALL,
        fused=_ALL,
        accurate=(ATOMIC_SUM, *_FUNCTIONS),
    ),
    # A Radeon RX 580.
    "amd64": _profile(0x1002, 64, 32, _WIDE_ATOMICS, floats=("f32", "f64"), subnormals=("f32", "f64"), fused=("f64",)),
    # An Iris Xe.
    "intel": _profile(
        0x8086,
        32,
        48,
        ["shaderBufferInt64Atomics", "workgroupMemoryExplicitLayout", "shaderMaximalReconvergence"],
        floats=("f16", "f32"),
        subnormals=("f16", "f32"),
        fused=("f16", "f32"),
    ),
    # An M1 with MoltenVK.
    "apple": _profile(0x106B, 32, 32, ["shaderBufferFloat32AtomicAdd"], floats=("f32",), fused=("f32",)),
    # An M1 with Mesa's driver, which promises nothing of its floats, if the probe were to find them wanting too.
    "apple-mesa": _profile(0x106B, 32, 32, ["workgroupMemoryExplicitLayout"], floats=()),
    # An Adreno.
    "qualcomm": _profile(0x5143, 64, 32, [], floats=("f32",)),
}


def check_module(spirv: bytes, profile: Profile) -> None:
    """Raises AssertionError unless the module is valid and needs only what the GPU has."""
    done = subprocess.run(
        ["spirv-val", "--target-env", "vulkan1.3", "-"], input=spirv, capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr.decode()
    missing = missing_features(capabilities_of(spirv), profile.target.features)
    assert not missing, f"the module needs {', '.join(missing)}"


def lavapipe_as(profile: Profile) -> pumice.Device:
    """Returns lavapipe as a GPU that has only what both have. Its subgroups and its subnormals stay its own."""
    adapter = copy.copy(adapters()[0])
    adapter.is_gpu = True
    adapter.vendor = profile.vendor
    adapter.features = adapter.features & {*profile.target.features}
    with mock.patch.object(backend, "choose_adapter", return_value=adapter):
        device = pumice.Device("vulkan")
    found = device.target

    def in_both(field: str) -> tuple[str, ...]:
        return tuple(name for name in getattr(found, field) if name in getattr(profile.target, field))

    device.backend.target = found._replace(
        floats=in_both("floats"), fused=in_both("fused"), accurate=in_both("accurate")
    )
    return device
