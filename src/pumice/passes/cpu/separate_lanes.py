"""Marks the work that each lane had better do by itself, since vectors would only gather and scatter."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.forms import Form
from pumice.ir.matching import match
from pumice.ir.nodes import Instr, Region, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter
from pumice.ir.terms import Term
from pumice.ir.types import Space
from pumice.passes import compiler_pass
from pumice.passes.analysis.uniformity import Level
from pumice.passes.cpu.accesses.shapes import AccessShapes
from pumice.passes.cpu.per_lane_loops import arrange_walk

_WORK_PER_GATHER = 16  # scalar instructions that take as long as one lane's share of it
_LINE, _FEWEST, _MOST = 64, 3, 16  # the bytes that a group may span, and its accesses


def _commute(a: Instr, b: Instr) -> bool:
    return a.attr.space is not b.attr.space or a.op is b.op is ops.LOAD


@compiler_pass(takes=Form.PLACED)
def separate_lanes(program: Program) -> None:
    target = program.target
    _Separator(AccessShapes(program.region, target)).run(program.region)


class _Separator(Rewriter):
    def __init__(self, shapes: AccessShapes) -> None:
        super().__init__()
        self.shapes, self.forms = shapes, shapes.forms
        self.walks = {instr for instr in shapes.region.walk() if instr.op is ops.LOOP and self.is_walk(instr)}
        self.groups: dict[Instr, list[tuple[Instr, int]]] = {}
        for region in [shapes.region, *(nested for instr in shapes.region.walk() for nested in instr.regions)]:
            self.find_groups(region)
        self.loaded: dict[Instr, Value] = {}

    def is_walk(self, loop: Instr) -> bool:
        """Whether each thread reads its own stretch of memory, of its own length, and does little else."""
        if self.shapes.uniformity.control(loop) <= Level.WARP:
            return False
        (body,), instrs = loop.regions, list(loop.walk())
        carried = zip(body.params, (self.forms[value] for value in body.nexts), strict=True)
        steps = {param: form.constant for param, form in carried if form.terms == {param: 1}}
        loads = [i for i in body.body if i.op is ops.LOAD and i.attr.space is Space.GLOBAL]
        own = [i for i in loads if 0 < abs(self.step(i.args[0], steps)) <= _LINE and self.shapes.is_scattered(i)]
        is_alone = all(i.op.pure or i.regions or self.shapes.is_plain(i) for i in instrs)
        return is_alone and len(own) * _WORK_PER_GATHER > len(instrs)

    def step(self, value: Value, steps: dict[Value, int]) -> int:
        total = 0
        for term, factor in self.forms[value].terms.items():
            cast = match(term, ops.SEXT) or match(term, ops.ZEXT)
            total += factor * (self.step(cast[0], steps) if cast else steps.get(term, 0))
        return total

    def find_groups(self, region: Region) -> None:
        """Loads of neighbouring places, with no write between them; or such stores, with no other access between."""
        groups: list[list[Instr]] = []
        growing: dict[object, list[Instr]] = {}
        for instr in region.body:
            if instr.op.pure:
                continue
            form = self.forms[instr.args[0]] if self.shapes.is_plain(instr) and not instr.attr.volatile else None
            key = form and (instr.op, instr.attr, *form.terms.items(), form.constant // _LINE)
            recent = [*growing.items()][-_MOST:] if key else []
            growing = {other: group for other, group in recent if other == key or _commute(instr, group[0])}
            if key:
                if not 0 < len(growing.get(key, ())) < _MOST:
                    groups.append([])
                    growing[key] = groups[-1]
                growing[key].append(instr)
        for group in groups:
            if len(group) >= _FEWEST and self.shapes.is_scattered(group[0]):
                members = [(instr, self.forms[instr.args[0]].constant) for instr in group]
                self.groups |= dict.fromkeys(group, members)

    def rewrite(self, instr: Instr) -> Replacement:
        builder = self.builder
        if instr in self.walks:
            for inner in instr.walk():
                self.groups.pop(inner, None)
                self.walks.discard(inner)
            self.run(instr.regions[0])
            return arrange_walk(builder, instr)
        if instr not in self.groups:
            return None
        group = self.groups[instr]
        leader, start = group[0 if instr.op is ops.LOAD else -1]

        def perform() -> list[Value]:
            base = Term(builder, instr.args[0])
            done = [builder.like(i, (base + (offset - start)).value, *i.args[1:]) for i, offset in group]
            return done if instr.op is ops.LOAD else []

        if instr is leader:
            self.loaded |= zip((member for member, _ in group), builder.for_each_lane(perform), strict=False)
        return self.loaded.get(instr, ())
