"""Reads and writes the arrays, strings and structures that a program passes by address."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from typing import Any

from pumice.cuda.status import require

POINTER_BYTES = 8

_LASTING_STRINGS: dict[str, ctypes.Array[ctypes.c_char]] = {}


def value_at(address: int, kind: Any = ctypes.c_uint64) -> Any:
    """The C object at an address, in place."""
    require(address)
    return kind.from_address(address)


def array_at(address: int, count: int, kind: Any = ctypes.c_uint64) -> Any:
    """The C array at an address, in place. An empty array needs no address."""
    return value_at(address, kind * count) if count else []


def words_until_null(address: int, step: int = 1) -> Iterator[Any]:
    """Walks a list of pointers that ends with null, `step` pointers at a time."""
    while value_at(address).value:
        yield array_at(address, step)
        address += step * POINTER_BYTES


def clear(struct: Any) -> None:
    ctypes.memset(ctypes.addressof(struct), 0, ctypes.sizeof(struct))


def lasting_string(text: str) -> int:
    """The address of a C string that is never freed."""
    return ctypes.addressof(_LASTING_STRINGS.setdefault(text, ctypes.create_string_buffer(text.encode())))


def put_string(address: int, room: int, text: str) -> int:
    """Writes as much of a string as fits with its terminator, and returns the length of that part."""
    require(address and room > 0)
    data = text.encode(errors="replace")[: room - 1]
    ctypes.memmove(address, data + b"\0", len(data) + 1)
    return len(data)


def fill_list(address: int, count_address: int, items: list[int]) -> None:
    """Answers a query that gives the count if the array is null, and otherwise as many items as there is room for."""
    count = value_at(count_address, ctypes.c_size_t)
    if not address:
        count.value = len(items)
        return
    room = count.value
    padded = items + [0] * room
    array_at(address, room)[:] = padded[:room]
    count.value = min(room, len(items))
