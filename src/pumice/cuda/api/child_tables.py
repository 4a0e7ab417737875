"""Writes down all that a kernel may ask the device runtime, by asking the host's functions of the same names."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from pumice.cuda import abi
from pumice.cuda.api import contexts, devices, errors, functions, limits
from pumice.cuda.api.modules import Function
from pumice.cuda.enums import names_in
from pumice.cuda.session import SESSION
from pumice.ir.abi import FUNCTION_SPACING
from pumice.ir.types import align_up
from pumice.library import child_launches
from pumice.library.child_launches import ARGUMENT_ALIGNMENT, ARGUMENTS, WORD_BYTES, Child, Header, Transfer

# A launch through one of these states the size of its parameter buffer itself, and may ask for the largest.
_PLAIN_BUFFERS = ("cudaGetParameterBuffer", "__cudaCDP2GetParameterBuffer")


def table_of(words: Sequence[int]) -> bytes:
    return struct.pack(f"<Q{len(words)}q", len(words), *words)


class _Tables:
    """The start of a workspace. Adding to it returns the offset of what was added."""

    def __init__(self, start: bytes) -> None:
        self.data = bytearray(start)

    def add(self, content: bytes) -> int:
        offset = len(self.data)
        self.data += content.ljust(align_up(len(content), WORD_BYTES), b"\0")
        return offset

    def add_table(self, words: Sequence[int]) -> int:
        return self.add(table_of(words))


@cache
def _fixed_part() -> bytes:
    """Returns a header and the tables that never change."""
    tables = _Tables(bytes(Header()))

    @cache
    def add_text(address: int) -> int:
        return tables.add(ctypes.string_at(address) + b"\0")

    codes = range(max(names_in(abi.cudaError)) + 1)
    header = Header(
        version=devices.version(),
        error_names=tables.add_table([add_text(errors.runtime_name(code)) for code in codes]),
        error_descriptions=tables.add_table([add_text(errors.runtime_description(code)) for code in codes]),
        unknown_error=add_text(errors.runtime_name(-1)),
        attributes=tables.add_table([devices.attribute(which, 0) for which in range(1, abi.CU_DEVICE_ATTRIBUTE_MAX)]),
    )
    tables.data[: ctypes.sizeof(Header)] = bytes(header)
    return bytes(tables.data)


def _note_occupancy(child: Any, handle: int) -> None:
    steps = range(child_launches.OCCUPANCY_STEPS)
    for step in steps:
        threads = min((step + 1) * devices.WARP_SIZE, child.max_threads)
        child.blocks_by_warps[step] = functions.active_blocks(handle, threads, 0)
    for step in steps[: child.blocks_by_warps[0]]:
        child.too_much_shared[step] = functions.available_shared(handle, step + 1, 1) + 1


def _add_child(tables: _Tables, function: Function, with_occupancy: bool) -> int:
    handle = function.code.function(function.name)
    attributes = abi.cudaFuncAttributes()
    functions.attributes(attributes, handle)
    child = Child(
        max_threads=attributes.maxThreadsPerBlock,
        max_dynamic_shared=functions.dynamic_shared_limit(function),
        attributes=tables.add_table(memoryview(bytes(attributes)).cast("q").tolist()),
    )
    if required := function.kernel.signature.required_block:
        child.required_x, child.required_y, child.required_z = required
    if with_occupancy:
        _note_occupancy(child, handle)
    return tables.add(bytes(child))


def start_of_workspace(children: Mapping[int, Function], declared: set[str]) -> bytes:
    """Returns all that precedes the slots, for the current context.

    `children` has the kernels that may be launched, by their addresses. `declared` names the module's functions.
    """
    tables = _Tables(_fixed_part())
    header = Header.from_buffer_copy(tables.data)
    header.device = SESSION.current.gpu.ordinal
    header.device_count = len(SESSION.gpus)
    header.cache_config = contexts.cache_preference()
    header.shared_config = contexts.bank_size()
    header.limits = tables.add_table([limits.get_limit(limit) for limit in limits.Limit])

    with_occupancy = any("Occupancy" in name for name in declared)
    offsets = [0] * (max(children, default=0) // FUNCTION_SPACING + 1)
    for address, function in children.items():
        offsets[address // FUNCTION_SPACING] = _add_child(tables, function, with_occupancy)
    header.children = tables.add_table(offsets)

    sizes = [ctypes.sizeof(Transfer), *(function.kernel.signature.declared_bytes for function in children.values())]
    if declared.intersection(_PLAIN_BUFFERS):
        sizes.append(child_launches.MAX_ARGUMENT_BYTES)
    header.slot_bytes = ARGUMENTS + align_up(max(sizes), ARGUMENT_ALIGNMENT)
    header.slot_count = limits.get_limit(limits.Limit.DEV_RUNTIME_PENDING_LAUNCH_COUNT)
    header.slots = align_up(len(tables.data), ARGUMENT_ALIGNMENT)
    header.graphs = header.slots + header.slot_count * header.slot_bytes
    tables.data[: ctypes.sizeof(Header)] = bytes(header)
    return bytes(tables.data.ljust(header.slots, b"\0"))
