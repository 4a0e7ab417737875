"""Where a 64-bit integer may point, if it is used as an address.

An origin is a space other than global memory, the offset of the kernel argument that the address came
from, or one of the two marks below. An origin escapes when an address that has it goes anywhere that this
analysis does not follow: into memory, or through arithmetic other than sums and choices.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.dataflow import incoming_values
from pumice.ir.nodes import Const, Instr, Region, Undef, Value
from pumice.ir.types import I64, Space

Origin = Space | int | str
_NUMBER = "number"  # looks like an offset, though it could be an address put together by hand
_UNKNOWN = "unknown"  # global memory, or any origin that has escaped

_OFFSETS = {ops.ZEXT, ops.SEXT, ops.MUL, ops.SHL}
_FOLLOWED = {ops.ADD, ops.SUB, ops.SELECT, ops.IF, ops.LOOP}
_HARMLESS = {ops.EQ, ops.NE, ops.ULT, ops.ULE, ops.SLT, ops.SLE, ops.IN_SPACE, ops.TRUNC}


class Provenance:
    def __init__(self, region: Region) -> None:
        self.origins: dict[Value, frozenset[Origin]] = {}
        self.escaped: set[Origin] = set()
        instrs = list(region.walk())
        flows = incoming_values(region)
        values = [
            value
            for instr in instrs
            for value in (*(p for nested in instr.regions for p in nested.params), *instr.outputs)
            if value.type is I64
        ]
        changed = True
        while changed:
            changed = False
            for value in values:
                old = self.known(value)
                self.origins[value] = old | self.transfer(value, flows)
                changed |= self.origins[value] != old
        for instr in instrs:
            if instr.op not in _FOLLOWED and instr.op not in _HARMLESS:
                for arg in instr.args[instr.op in ops.ACCESSES :]:
                    self.escaped |= self.known(arg)

    def known(self, value: Value) -> frozenset[Origin]:
        return frozenset([_NUMBER]) if isinstance(value, Const) else self.origins.get(value, frozenset())

    def transfer(self, value: Value, flows: dict[Value, list[Value]]) -> frozenset[Origin]:
        if not isinstance(value, Instr):
            return frozenset().union(*map(self.known, flows[value]))
        if value.op is ops.SELECT:
            return self.known(value.args[1]) | self.known(value.args[2])
        if value.op in (ops.ADD, ops.SUB):
            a, b = map(self.known, value.args)
            difference = value.op is ops.SUB and b - {_NUMBER}
            return a | b | {_NUMBER} if difference else (a | b) - {_NUMBER} | (a & b)
        if value.op in (ops.TO_GENERIC, ops.ARGUMENT):
            return frozenset([value.attr])
        if value.op is ops.LAUNCH_VALUE:
            return frozenset([Space.GLOBAL])
        return frozenset([_NUMBER if value.op in _OFFSETS else _UNKNOWN])

    def of(self, address: Value) -> set[Origin]:
        """The spaces and the arguments that an address may point into."""
        origins = set() if isinstance(address, Undef) else set(self.known(address))
        if not origins or origins & {_NUMBER, _UNKNOWN}:
            origins |= {Space.GLOBAL, *self.escaped}
        return origins - {_NUMBER, _UNKNOWN}

    def spaces(self, address: Value) -> list[Space]:
        """As `of`, with global memory last."""
        found = {origin if isinstance(origin, Space) else Space.GLOBAL for origin in self.of(address)}
        return sorted(found, key=lambda space: (space is Space.GLOBAL, space))
