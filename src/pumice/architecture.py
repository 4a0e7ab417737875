"""The NVIDIA GPUs that Pumice can present to a program under `pumice exec`: their architecture and their number.

The limits are those of "Technical Specifications per Compute Capability" in CUDA's programming guide, as libcu++
records them in its `arch_traits.h`. The units of allocation are those of CUDA's `cuda_occupancy.h`.
"""

from __future__ import annotations

import os
from typing import NamedTuple

from pumice.errors import Error

MAX_GPUS = 16


class Architecture(NamedTuple):
    major: int
    minor: int
    family: str
    threads_per_multiprocessor: int
    blocks_per_multiprocessor: int
    shared_bytes_per_multiprocessor: int
    reserved_shared_bytes: int  # what the system takes for each resident block
    shared_allocation_unit: int  # a resident block's shared memory is rounded up to this many bytes
    default_shared_bytes: int = 48 << 10  # a kernel must opt in to more
    registers_per_multiprocessor: int = 64 << 10

    @property
    def number(self) -> int:
        """The number in the names `sm_80` and `compute_80`."""
        return 10 * self.major + self.minor

    @property
    def capability(self) -> str:
        return f"{self.major}.{self.minor}"

    @property
    def max_shared_bytes(self) -> int:
        """The most shared memory that a block can opt in to."""
        return self.shared_bytes_per_multiprocessor - self.reserved_shared_bytes


_ROWS = [
    Architecture(7, 5, "Turing", 1024, 16, 64 << 10, 0, 256),
    Architecture(8, 0, "Ampere", 2048, 32, 164 << 10, 1024, 128),
    Architecture(8, 6, "Ampere", 1536, 16, 100 << 10, 1024, 128),
    Architecture(8, 9, "Ada Lovelace", 1536, 24, 100 << 10, 1024, 128),
]
ARCHITECTURES = {row.capability: row for row in _ROWS}
DEFAULT = ARCHITECTURES["8.0"]
LATEST = ARCHITECTURES["8.9"]  # the PTX front end knows the instructions of this one and of all before it


def parse_architecture(text: str, origin: str) -> Architecture:
    """Accept `8.6`, `86` and `sm_86`. `origin` names the option or the variable, for the error."""
    for architecture in ARCHITECTURES.values():
        if text in (architecture.capability, str(architecture.number), f"sm_{architecture.number}"):
            return architecture
    raise Error(f"{origin} is {text!r}, and must be one of {', '.join(ARCHITECTURES)}")


def parse_gpu_count(text: str, origin: str) -> int:
    if text not in map(str, range(1, MAX_GPUS + 1)):
        raise Error(f"{origin} is {text!r}, and must be a number from 1 to {MAX_GPUS}")
    return int(text)


def presented_architecture() -> Architecture:
    """Return the architecture that `pumice exec --arch` chose."""
    return parse_architecture(os.environ.get("PUMICE_ARCH") or DEFAULT.capability, "PUMICE_ARCH")


def presented_gpu_count() -> int:
    """Return the number that `pumice exec --gpus` chose. CUDA_VISIBLE_DEVICES may hide some of them from CUDA."""
    return parse_gpu_count(os.environ.get("PUMICE_GPUS") or "1", "PUMICE_GPUS")
