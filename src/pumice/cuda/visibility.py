"""How the machine's GPUs are told apart, and which of them a process sees.

A slot is a GPU's place in the machine, counted from 0. It is the same in every process.
"""

from __future__ import annotations

import ctypes
import hashlib
import re
from uuid import UUID

_UUID_BYTES = 16


def uuid_of(slot: int) -> UUID:
    return UUID(bytes=hashlib.sha256(f"Pumice GPU {slot}".encode()).digest()[:_UUID_BYTES])


def bus_id_of(slot: int) -> str:
    """Each GPU is the only device on its PCI bus, whose number is the slot."""
    return f"0000:{slot:02X}:00.0"


def _slot_named(name: str, count: int) -> int | None:
    if re.fullmatch(r"[0-9]{1,9}", name):
        return int(name) if int(name) < count else None
    matches = [slot for slot in range(count) if f"GPU-{uuid_of(slot)}".startswith(name)]
    return matches[0] if name.startswith("GPU-") and len(matches) == 1 else None


def parse_visible_devices(text: str, count: int) -> list[int]:
    """The rules are those of "CUDA Environment Variables" in the programming guide.

    Each item is an index or the start of a UUID, and an invalid item ends the list. A repeated GPU hides them all.
    """
    slots: list[int] = []
    for name in text.split(","):
        slot = _slot_named(name.strip(), count)
        if slot is None:
            break
        if slot in slots:
            return []
        slots.append(slot)
    return slots


def visible_slots(count: int) -> list[int]:
    """Returns the slot of each ordinal. `os.environ` would miss a native program's own call of `setenv`."""
    getenv = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_char_p)(("getenv", ctypes.CDLL(None)))
    text = getenv(b"CUDA_VISIBLE_DEVICES")
    return list(range(count)) if text is None else parse_visible_devices(text.decode(errors="replace"), count)
