"""Runs the checks on a device, and prints what a report of a fault needs."""

from __future__ import annotations

import platform
import textwrap
import time

from pumice.errors import Error
from pumice.runtime.device import Device
from pumice.self_test import instructions, kernels
from pumice.version import __version__

_LABEL_WIDTH = 16
_LINE_WIDTH = 110


def report_on(name: str) -> None:
    """Raises Error if a check has failed."""
    device = Device(name, exact=True, check=False)
    reference = Device("cpu", exact=True, check=False)
    if device.target.cpu:
        raise Error("the CPU is the reference of this test: name a Vulkan device")
    _describe(device, reference)
    checks = [*instructions.checks(), *kernels.checks()]
    failures = 0
    started = time.monotonic()
    for check in checks:
        # The name comes first, so that it shows if the driver hangs or crashes.
        print(f"{check.name} ... ", end="", flush=True)
        try:
            difference = check.difference(device, reference)
        except Error as error:
            difference = str(error)
        print("ok" if difference is None else f"FAILED: {difference}")
        failures += difference is not None
    print(f"\n{len(checks) - failures} of {len(checks)} checks passed in {time.monotonic() - started:.0f} s")
    if failures:
        raise Error(f"{device.description} disagrees with the CPU: please report all of the above")


def _describe(device: Device, reference: Device) -> None:
    target = device.target
    facts = {
        "pumice": f"{__version__}, Python {platform.python_version()}, {platform.platform()}",
        "device": device.description,
        "reference": reference.description,
        "memory": f"{device.memory_bytes >> 20:,} MB, and {target.shared_limit} bytes of shared memory",
        "multiprocessors": str(device.backend.multiprocessors or ""),
        "subgroups": str(target.subgroup_size),
        "floats": " ".join(target.floats),
        "subnormals": " ".join(target.subnormals),
        "fused": " ".join(target.fused),
        "accurate": " ".join(target.accurate),
        "matrices": " ".join(f"{factor}:{m}x{n}x{k}" for factor, m, n, k in target.matrix_shapes),
        "features": " ".join(target.features),
    }
    for label, text in facts.items():
        lead = label.ljust(_LABEL_WIDTH)
        print(textwrap.fill(text or "none", _LINE_WIDTH, initial_indent=lead, subsequent_indent=" " * _LABEL_WIDTH))
    print()
