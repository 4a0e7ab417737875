"""The GPUs as management tools see them: all of them, in the order of their slots, whatever CUDA_VISIBLE_DEVICES says.

Nothing here starts CUDA, so a program may still set that variable, or fork, after it has looked.
"""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from pumice.architecture import presented_gpu_count
from pumice.cuda.visibility import uuid_of

if TYPE_CHECKING:
    from pumice.runtime.device import Device

# No driver of NVIDIA's has this version, and it passes every test for the least version that a CUDA needs.
DRIVER_VERSION = "999.0.0"


@cache
def _device() -> Device:
    from pumice.runtime.device import Device  # counting and listing by UUID do without it

    return Device()


def cuda_version() -> int:
    from pumice.cuda.api.devices import VERSION

    return VERSION


class Gpu(NamedTuple):
    slot: int

    @property
    def uuid(self) -> str:
        return f"GPU-{uuid_of(self.slot)}"

    @property
    def bus_id(self) -> str:
        return f"00000000:{self.slot:02X}:00.0"

    @property
    def name(self) -> str:
        return f"Pumice {_device().name} ({_device().description})"

    @property
    def total_bytes(self) -> int:
        return int(_device().memory_bytes)

    @property
    def used_bytes(self) -> int:
        """Each process has GPUs of its own, so this counts only the caller's memory."""
        from pumice.cuda.api.memory import memory_info
        from pumice.cuda.session import SESSION

        has_started = "devices" in vars(SESSION)
        if not has_started or self.slot not in SESSION.slots:
            return 0
        SESSION.push(SESSION.gpu_at(SESSION.slots.index(self.slot)).primary)
        try:
            free, total = memory_info()
        finally:
            SESSION.pop()
        return total - free

    @property
    def free_bytes(self) -> int:
        return max(self.total_bytes - self.used_bytes, 0)

    def has_bus_id(self, text: str) -> bool:
        found = re.fullmatch(r"(?:0+:)?([\da-f]+):0+(?:\.0)?", text.lower())
        return found is not None and int(found[1], 16) == self.slot


def all_gpus() -> list[Gpu]:
    return [Gpu(slot) for slot in range(presented_gpu_count())]
