"""Chooses how the CPU performs each access of a warp, and keeps it inside the device's memory.

An address that a row shares is one scalar access. One that steps evenly along the row is a vector access.
So is one with a known pattern, in a few pieces. The rest gather, or go lane by lane. Every range has `MARGIN`
accessible bytes on either side, so a row needs one test, and accesses that differ by a small constant share it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from pumice.ir import ops
from pumice.ir.abi import NEAR, LaunchValue
from pumice.ir.attributes import Fault, Patterned, Strided
from pumice.ir.forms import Form
from pumice.ir.nodes import FALSE, TRUE, Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter
from pumice.ir.target import Target
from pumice.ir.terms import Term, constant, launch_value, query
from pumice.ir.types import I32, VOID, Space
from pumice.passes import compiler_pass
from pumice.passes.analysis.thread_tables import Pattern
from pumice.passes.analysis.uniformity import Level
from pumice.passes.cpu.accesses.interleave_private import interleave_private
from pumice.passes.cpu.accesses.prefetch import Prefetcher
from pumice.passes.cpu.accesses.ranges import Ranges
from pumice.passes.cpu.accesses.shapes import AccessShapes
from pumice.passes.cpu.accesses.streaming import Streaming

_FAULTS = {
    Space.GLOBAL: Fault.GLOBAL_ACCESS,
    Space.SHARED: Fault.SHARED_ACCESS,
    Space.PRIVATE: Fault.PRIVATE_ACCESS,
    Space.PARAM: Fault.PRIVATE_ACCESS,
}


@compiler_pass(takes=Form.LOCKSTEP, gives=Form.PLANNED, after=[interleave_private])
def plan_accesses(program: Program) -> None:
    target = program.target
    _Planner(program, target).run(program.region)


class _Planner(Rewriter):
    def __init__(self, program: Program, target: Target) -> None:
        super().__init__()
        region, plan = program.region, program.plan
        self.shapes = shapes = AccessShapes(region, target)
        self.forms, self.uniformity, self.affine, self.rows = (
            shapes.forms,
            shapes.uniformity,
            shapes.affine,
            target.rows,
        )
        self.ranges = Ranges(region, self.forms, target)
        self.prefetcher = Prefetcher(region, self.forms, self.affine.columns)
        self.streaming = Streaming(region, self.forms, target)
        self.sizes = {
            Space.SHARED: plan.shared_bytes + (target.dynamic_shared or 0) + plan.shadow_bytes,
            Space.PRIVATE: plan.private_bytes * target.lanes * target.warps,
            Space.PARAM: program.signature.declared_bytes,
        }
        self.addresses = {instr: instr.args[0] for instr in region.walk() if instr.op in ops.ACCESSES}
        self.followers = {second for instr in self.shapes.scalar for second in self.covered(instr)}

    def covered(self, construct: Instr) -> Iterator[Instr]:
        """The accesses in it that the test of a close neighbour before them covers."""
        for region in construct.regions:
            tested: dict[object, int] = {}
            for instr in filter(self.addresses.__contains__, region.body):
                offset, terms = self.forms[instr.args[0]]
                first = tested.get(key := (instr.attr.space, *terms.items()))
                if first is not None and abs(offset - first) <= 64:
                    yield instr
                else:
                    tested[key] = offset

    def rewrite(self, instr: Instr) -> Replacement:
        if instr not in self.addresses:
            return None
        # The analyses speak of the old values, so build with those and then translate.
        builder = self.builder
        outer, builder.body = builder.body, []
        results = self.plan(instr, self.addresses[instr])
        built, builder.body = builder.body, outer
        self.feed(built)
        return self.current(results)

    def plan(self, instr: Instr, address: Value) -> Sequence[Value]:
        builder, space, stride = self.builder, instr.attr.space, self.shapes.stride(instr, address)
        if not self.shapes.is_plain(instr):
            return self.by_lane(instr, Term(builder, address))
        is_certain = stride is not None and self.affine.is_certain(address)
        if not is_certain and (pattern := self.shapes.pattern(instr, address)):
            return self.by_pattern(instr, address, pattern)
        if stride is None:
            return self.indexed(instr, address)
        base, holds, inspected = self.affine.row(builder, address)
        inside = self.is_proven(address, space) or self.row_is_inside(base, address, space)
        if holds.value is TRUE:
            if inside is not True:
                self.fault_unless(inside, space)
                if self.uniformity.widest([*self.forms[address].terms]) > Level.WARP and self.rows > 1:
                    base = inside.select(base, self.start(space))  # an idle row may point anywhere
            return self.by_row(instr, base, stride)

        def ragged() -> Sequence[Value]:
            if inspected:
                return self.indexed(instr, address)
            return builder.for_each_lane(lambda: self.by_lane(instr, self.affine.rebuild(builder, address)))

        usual = ~(~(holds & inside)).apply(ops.ANY_LANE)
        return builder.if_(usual.apply(ops.EXPECT).value, lambda: self.by_row(instr, base, stride), ragged)

    def start(self, space: Space) -> Term:
        if space is Space.GLOBAL:
            return launch_value(self.builder, LaunchValue.MEMORY_START)
        return constant(self.builder, I32, 0)

    def size(self, space: Space) -> Term:
        if space is Space.GLOBAL:
            return launch_value(self.builder, LaunchValue.MEMORY_SIZE)
        return constant(self.builder, I32, self.sizes[space])

    def is_proven(self, address: Value, space: Space) -> bool:
        """Whether every lane's address, in use or not, is in the range or its margins."""
        if space in (Space.GLOBAL, Space.PARAM):
            return False
        low, high = self.ranges[address]
        return low >= -NEAR and high < self.sizes[space] + NEAR

    def row_is_inside(self, base: Term, address: Value, space: Space) -> Term:
        offset = self.forms[address].constant
        near = (offset + NEAR // 2) % NEAR - NEAR // 2
        return base - near - (self.start(space) - NEAR) < self.size(space) + 2 * NEAR

    def fault_unless(self, inside: Term, space: Space) -> None:
        inside.apply(ops.REQUIRE, attr=_FAULTS[space])

    def check_lanes(self, address: Term, space: Space) -> None:
        if not self.is_proven(address.value, space):
            self.fault_unless(address - self.start(space) < self.size(space), space)

    def access(self, instr: Instr, op: ops.Op, place: list[Term], attr: object) -> Sequence[Value]:
        result = self.builder.emit(op, *(t.value for t in place), *instr.args[1:], attr=attr, type=instr.type)
        return [] if instr.type is VOID else [result]

    def by_lane(self, instr: Instr, address: Term) -> Sequence[Value]:
        if instr not in self.followers:
            self.check_lanes(address, instr.attr.space)
        return self.access(instr, instr.op, [address], instr.attr)

    def by_row(self, instr: Instr, base: Term, stride: int) -> Sequence[Value]:
        if stride == 0:
            return self.access(instr, instr.op, [base], instr.attr)
        if instr.op is ops.LOAD:
            self.prefetcher.precede(instr, self.addresses[instr], base, stride)
            return self.access(instr, ops.LOAD_ROW, [base], Strided(instr.attr.space, stride))
        streams = self.streaming.is_large(self.builder).value if instr in self.streaming.stores else FALSE
        self.builder.emit(ops.STORE_ROW, base.value, instr.args[1], streams, attr=Strided(instr.attr.space, stride))
        return []

    def by_pattern(self, instr: Instr, address: Value, pattern: Pattern) -> Sequence[Value]:
        space, base = instr.attr.space, pattern.base(self.builder, address)
        op = ops.LOAD_PATTERN if instr.op is ops.LOAD else ops.STORE_PATTERN

        def perform(offsets: tuple[int, ...]) -> Sequence[Value]:
            if not self.is_proven(address, space):
                lowest = base + min(offsets) // NEAR * NEAR
                self.fault_unless(lowest - (self.start(space) - 2 * NEAR) < self.size(space) + 2 * NEAR, space)
            return self.access(instr, op, [base], Patterned(space, offsets))

        usual, *mixed = (partial(perform, offsets) for offsets in pattern.variants)
        if not mixed:
            return usual()
        return self.builder.if_(query(self.builder, ops.WARP_ID).bit(pattern.mixed_bit).value, mixed[0], usual)

    def indexed(self, instr: Instr, address: Value) -> Sequence[Value]:
        """Prefers a shared base and a 32-bit index, which take half the registers of addresses."""
        builder, space, form = self.builder, instr.attr.space, self.forms[address]
        if instr.op is ops.STORE:
            return self.by_lane(instr, Term(builder, address))
        self.check_lanes(Term(builder, address), space)
        base, index, scale = constant(builder, address.type, 0), Term(builder, address), 1
        varying = [(term, multiple) for term, multiple in form.terms.items() if self.uniformity[term] > Level.WARP]
        if len(varying) == 1 and varying[0][1] in (1, 2, 4, 8):
            term, multiple = varying[0]
            if isinstance(term, Instr) and term.op in (ops.SEXT, ops.ZEXT) and term.args[0].type is I32:
                shared = form._replace(terms={t: m for t, m in form.terms.items() if t is not term})
                base, index, scale = (shared.build(builder, address.type), Term(builder, term.args[0]), multiple)
                if term.op is ops.ZEXT:  # the index counts as signed, so start from the middle
                    base, index = base + (multiple << 31), index ^ 1 << 31
        return self.access(instr, ops.LOAD_INDEXED, [base, index], Strided(space, scale))
