"""Examines a device as it is opened. A driver that gives wrong results without saying so is refused."""

from __future__ import annotations

import numpy as np

from pumice.errors import UnsupportedError
from pumice.runtime.device import Device
from pumice.runtime.vulkan.backend import VulkanBackend
from pumice.runtime.vulkan.probe import refine_target

_WIDEST_SOUND_SUBGROUP = 16
_ITERATIONS = 70_000  # more than old versions of lavapipe let a loop have
_COUNT_DOWN = """
.version 7.0
.target sm_80
.address_size 64
.entry count_down(.param .u64 cell) {
    .reg .b64 address;
    .reg .b32 left, hash;
    .reg .pred more;
    ld.param.u64 address, [cell];
    ld.global.v2.u32 {left, hash}, [address];
AGAIN:
    mad.lo.u32 hash, hash, hash, left;
    sub.u32 left, left, 1;
    setp.ne.u32 more, left, 0;
    @more bra AGAIN;
    st.global.v2.u32 [address], {left, hash};
}
"""


def examine(device: Device) -> None:
    _refuse_faulty_driver(device)
    refine_target(device)


def _refuse_faulty_driver(device: Device) -> None:
    assert isinstance(device.backend, VulkanBackend)
    adapter = device.backend.adapter
    if not adapter.is_lavapipe:
        return
    if device.target.subgroup_size > _WIDEST_SOUND_SUBGROUP:
        raise UnsupportedError("lavapipe gets subgroups of 32 wrong: set LP_NATIVE_VECTOR_WIDTH to 512 or less")
    cell = np.array([_ITERATIONS, 1], np.uint32)  # the iterations that are left, and a hash that keeps the loop alive
    device.load(_COUNT_DOWN, language="ptx").kernel("count_down")(1, 1, (cell,))
    if cell[0]:
        raise UnsupportedError(
            f"{adapter.name} silently ends a kernel's loops after 65,535 iterations: "
            "use the cpu device, or a newer Mesa (26.2 is known to work)"
        )
