"""How far up its region a value can be computed, for the passes that move an instruction ahead of its operands."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir.builder import Builder
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.rewrite import copy_instr

_OUTSIDE = -1


class Motion:
    """A position is an index into the body that the region had when this was made."""

    def __init__(self, region: Region) -> None:
        self.positions: dict[Value, int] = {}
        # This has the position of the last instruction that a value rests on, and that is not pure.
        self.anchors: dict[Value, int] = {}
        for position, instr in enumerate(region.body):
            anchor = self.anchor(instr.args) if instr.op.pure else position
            for value in (instr, *instr.results):
                self.positions[value] = position
                self.anchors[value] = anchor

    def anchor(self, values: Sequence[Value]) -> int:
        return max((self.anchors.get(value, _OUTSIDE) for value in values), default=_OUTSIDE)

    def can_precede(self, values: Sequence[Value], position: int) -> bool:
        """Returns whether some values can all be computed before the instruction at a position."""
        return self.anchor(values) < position

    def compute_before(self, builder: Builder, values: Sequence[Value], position: int) -> list[Value]:
        """Returns values that can precede a position, after building copies of those instructions that come later."""
        late: set[Instr] = set()
        pending = list(values)
        while pending:
            value = pending.pop()
            if isinstance(value, Instr) and value not in late and self.positions.get(value, _OUTSIDE) >= position:
                late.add(value)
                pending += value.args
        copies: dict[Value, Value] = {}
        builder.body += [copy_instr(instr, copies) for instr in sorted(late, key=self.positions.__getitem__)]
        return [copies.get(value, value) for value in values]
