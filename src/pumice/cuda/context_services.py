"""Gives each context a device heap of its own, on a back end that it shares with its GPU's other contexts."""

from __future__ import annotations

from pumice.ir.abi import LaunchValue
from pumice.runtime.device import Device
from pumice.runtime.services import Services


class ContextServices(Services):
    """The other buffers stay the back end's, which empties the log of `printf` itself."""

    def address_of(self, name: LaunchValue) -> int:
        if name is LaunchValue.HEAP:
            return super().address_of(name)
        return self.backend.services.address_of(name)

    def set_printf_size(self, size: int) -> None:
        self.backend.services.set_printf_size(size)


def with_own_heap(device: Device) -> Device:
    """Returns another face of the same back end. The kernels of the modules that are loaded on it use its heap."""
    face = object.__new__(Device)
    vars(face).update(vars(device), services=ContextServices(device.backend))
    return face


def free_buffers(services: Services) -> None:
    for address in services.buffers.values():
        services.backend.free(address)
    services.buffers.clear()
