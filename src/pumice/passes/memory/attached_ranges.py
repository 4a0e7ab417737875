"""Builds the search for an address among the ranges that are attached to the CPU device, beyond its own memory.

The runtime passes two tables: the ranges that may be read, and those that may be written. An entry is a 64-bit start
and then a 64-bit size, and an entry of size 0 ends the table.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.abi import LaunchValue
from pumice.ir.attributes import Access
from pumice.ir.nodes import FALSE, Instr, Value
from pumice.ir.terms import Term, launch_value
from pumice.ir.types import I64, Space

_GLOBAL = Access(Space.GLOBAL)
_ENTRY_BYTES = 2 * I64.size


def is_attached(access: Instr, first: Term, size: int) -> Term:
    """Returns whether `size` bytes from the address `first` lie in one range that allows this kind of access."""
    builder = first.builder
    table = LaunchValue.READABLE_RANGES if access.op is ops.LOAD else LaunchValue.WRITABLE_RANGES

    def trip(entry_value: Value, found_before: Value) -> list[Value]:
        entry = Term(builder, entry_value)
        offset = first - entry.load(I64, _GLOBAL)
        room = (entry + I64.size).load(I64, _GLOBAL)
        found = Term(builder, found_before) | ((offset < room) & (room - offset >= size))
        return [room.ne(0).value, (entry + _ENTRY_BYTES).value, found.value, found.value]

    (found,) = builder.loop([launch_value(builder, table).value, FALSE], trip)
    return Term(builder, found)
