"""How the addresses of a warp's access lie: in even steps along each row, in a known pattern, or anywhere."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.abi import NEAR
from pumice.ir.matching import accessed_type, is_per_lane
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.target import Target
from pumice.ir.types import Space
from pumice.passes.analysis.linear_forms import LinearForms
from pumice.passes.analysis.thread_tables import Pattern, ThreadTables
from pumice.passes.analysis.uniformity import Uniformity
from pumice.passes.cpu.accesses.affine import Affine
from pumice.passes.cpu.accesses.segments import windows

_WIDEST_STEP = 4  # in elements; beyond it, a row's vector holds too much that is not wanted


class AccessShapes:
    def __init__(self, region: Region, target: Target) -> None:
        self.region, self.target = region, target
        self.forms = LinearForms(region)
        self.uniformity = Uniformity(region, target.rows)
        self.affine = Affine(region, self.forms, self.uniformity, target.columns)
        self.scalar = {inner for instr in region.walk() if is_per_lane(instr) for inner in instr.walk()}
        self.tables = ThreadTables(region, target)

    def is_plain(self, instr: Instr) -> bool:
        """Whether the lanes may do it together."""
        if instr.op not in (ops.LOAD, ops.STORE) or instr in self.scalar:
            return False
        return instr.attr.space is not Space.PARAM and not (instr.attr.volatile and instr.attr.space is Space.GLOBAL)

    def stride(self, instr: Instr, address: Value) -> int | None:
        stride, size = self.affine.stride(address), accessed_type(instr).size
        return None if stride is None or stride % size or abs(stride) > _WIDEST_STEP * size else stride

    def pattern(self, instr: Instr, address: Value) -> Pattern | None:
        found = self.tables.pattern(self.forms[address], self.uniformity, address.type.bits)
        return found if found and all(self.suits(instr, offsets) for offsets in found.variants) else None

    def suits(self, instr: Instr, offsets: tuple[int, ...]) -> bool:
        size = accessed_type(instr).size
        if size > 8 or any(offset % size for offset in offsets) or max(offsets) - min(offsets) > NEAR:
            return False
        collides = instr.op is ops.STORE and len(set(offsets)) < len(offsets)
        return not collides and len(windows(offsets, size)[0]) <= self.target.lanes // 2

    def is_scattered(self, instr: Instr) -> bool:
        address = instr.args[0]
        return self.is_plain(instr) and self.stride(instr, address) is None and not self.pattern(instr, address)
