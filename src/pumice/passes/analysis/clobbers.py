"""Answers the question on which forwarding a copy rests: may some memory be written between a read and a later use?

    %v = read %source
    loop {
      use %v                  The write stands after the use in the text, but it runs before the use of the next trip.
      write %source, ...
    }

Control only moves backwards at the end of a loop. So whatever may run between two instructions lies between them in
the text, once each end has been widened to the outermost loop that does not hold the other end.

The caller says what each instruction writes, in its own terms: shaders have typed objects, and kernels address spaces.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Sequence

from pumice.ir import ops
from pumice.ir.nodes import Instr, Region


class Clobbers:
    def __init__(self, region: Region, written_by: Callable[[Instr], Iterable[Hashable]]) -> None:
        """`written_by` names the memories that an instruction may change. It is not asked about pure instructions."""
        self.written_by = written_by
        # These are all the instructions in the order of the text, and the index of each in that list.
        self.instrs: list[Instr] = []
        self.positions: dict[Instr, int] = {}
        # Each instruction stands directly in one region, and inside some loops, which are listed from the outermost.
        self.regions: dict[Instr, Region] = {}
        self.loops: dict[Instr, tuple[Instr, ...]] = {}
        # This is the position that follows the last instruction of each region.
        self._ends: dict[Region, int] = {}
        self._write_positions: dict[Hashable, list[int]] = defaultdict(list)
        self._number(region, ())

    def _number(self, region: Region, loops: tuple[Instr, ...]) -> None:
        for instr in region.body:
            position = len(self.instrs)
            self.instrs.append(instr)
            self.positions[instr] = position
            self.regions[instr] = region
            self.loops[instr] = loops
            if not instr.op.pure:
                for memory in self.written_by(instr):
                    self._write_positions[memory].append(position)
            for nested in instr.regions:
                self._number(nested, (*loops, instr) if instr.op is ops.LOOP else loops)
        self._ends[region] = len(self.instrs)

    def dominates(self, first: Instr, second: Instr) -> bool:
        """Returns whether `first` has always finished when `second` runs, in the same trip of any loop around both."""
        return self._end_of(first) <= self.positions[second] < self._ends[self.regions[first]]

    def is_written_between(
        self, memory: Hashable, reads: Sequence[Instr], uses: Sequence[Instr], ignoring: Container[Instr] = ()
    ) -> bool:
        """Returns whether a memory may change after any of the reads, and before a use of what was read.

        Each use must be dominated by each read, or by a loop around that read.
        """
        common_loops = set(self.loops[reads[0]]).intersection(*(self.loops[instr] for instr in (*reads, *uses)))
        start = min(self.positions[self._widened(read, common_loops)] for read in reads)
        end = max(self._end_of(self._widened(use, common_loops)) for use in uses)
        writes = self._write_positions[memory]
        between = range(bisect_left(writes, start), bisect_left(writes, end))
        return any(self.instrs[writes[index]] not in ignoring for index in between)

    def _widened(self, instr: Instr, common_loops: set[Instr]) -> Instr:
        """Returns the outermost loop around an instruction that is not a common one, or else the instruction."""
        return next((loop for loop in self.loops[instr] if loop not in common_loops), instr)

    def _end_of(self, instr: Instr) -> int:
        """Returns the position that follows an instruction and all that is nested in it."""
        return self._ends[instr.regions[-1]] if instr.regions else self.positions[instr] + 1
