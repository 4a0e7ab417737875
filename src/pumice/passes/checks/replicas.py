"""Finds the threads of a tiled kernel that only repeat another thread's read.

Where a tile has fewer elements than the block has threads, Triton has several threads load each element, and the first
of them store it. The author has written one read and then one write, so only that first thread is watched for races.

    %x: f32 = load[global] (%thread & 63)          watched if (%thread & ~63) is 0
"""

from __future__ import annotations

from pumice.ir.builder import Builder
from pumice.ir.dataflow import incoming_values
from pumice.ir.nodes import Const, Instr, Region, Value
from pumice.ir.target import Target
from pumice.ir.terms import Term
from pumice.passes.analysis.thread_tables import ThreadTables
from pumice.passes.checks.shadows import thread_number


class Replicas:
    def __init__(self, region: Region, target: Target) -> None:
        self.target = target
        self.tables = ThreadTables(region, target)
        self.all_bits = (1 << (self.tables.threads - 1).bit_length()) - 1
        # This has the bits of the thread's number on which each value may depend.
        self.bits: dict[Value, int] = {}
        origins = incoming_values(region)
        for instr in region.walk():
            if not instr.regions and not self.tables.has_table(instr):
                origins.update(dict.fromkeys(instr.outputs, instr.args))
        while self.propagate(origins):
            pass

    def is_original(self, builder: Builder, load: Instr) -> Term:
        unused_bits = self.all_bits & ~self.bits_of(load.args[0])
        return (thread_number(builder, self.target) & unused_bits).eq(0)

    def propagate(self, origins: dict[Value, list[Value]]) -> bool:
        """Returns whether any value has gained a bit."""
        has_changed = False
        for value, sources in origins.items():
            old = new = self.bits_of(value)
            for source in sources:
                new |= self.bits_of(source)
            self.bits[value] = new
            has_changed |= new != old
        return has_changed

    def bits_of(self, value: Value) -> int:
        if value not in self.bits and not isinstance(value, Const) and self.tables.has_table(value):
            table = self.tables.table(value)
            bits = (1 << position for position in range(self.all_bits.bit_length()))
            self.bits[value] = sum(
                bit for bit in bits if any(entry != table[thread & ~bit] for thread, entry in enumerate(table))
            )
        return self.bits.get(value, 0)
