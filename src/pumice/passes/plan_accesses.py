"""Chooses how the CPU performs each access of a warp, and keeps it inside the device's memory.

An address that a row shares is one scalar access. One that steps evenly along the row is a vector access.
The rest gather or scatter, or go lane by lane. Every range has `MARGIN` accessible bytes on either side,
so a row needs one test, on its base, and accesses that differ by a small constant share that test.
"""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE, Fault, Strided
from pumice.ir.builder import Builder
from pumice.ir.nodes import TRUE, Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter, lower
from pumice.ir.target import Target
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import I32, VOID, Space
from pumice.passes.affine import Affine
from pumice.passes.linear import LinearForms
from pumice.passes.ranges import Ranges
from pumice.passes.split_accesses import accessed_type, use_words
from pumice.passes.uniformity import Level, Uniformity

_NEAR = 4096  # the constant offsets that share a test
_WIDEST_STEP = 4  # in elements; beyond it, a row's vector holds too much that is not wanted
MARGIN = 4 * _NEAR

_FAULTS = {
    Space.GLOBAL: Fault.GLOBAL_ACCESS,
    Space.SHARED: Fault.SHARED_ACCESS,
    Space.PRIVATE: Fault.PRIVATE_ACCESS,
    Space.PARAM: Fault.PRIVATE_ACCESS,
}


def interleave_private(program: Program) -> None:
    """Lay the lanes' private words side by side, so that equal offsets make one vector."""
    use_words(program.region, {Space.PRIVATE})
    accesses = {i for i in program.region.walk() if i.op in ops.ACCESSES and i.attr.space is Space.PRIVATE}

    def interleave(builder: Builder, instr: Instr) -> Replacement:
        if instr not in accesses:
            return None
        offset = query(builder, ops.WARP_ID) * program.interface.private_bytes + Term(builder, instr.args[0])
        address = offset * WARP_SIZE + query(builder, ops.LANE_ID) * 4
        result = builder.like(instr, address.value, *instr.args[1:])
        return () if instr.type is VOID else result

    lower(program.region, ops.ACCESSES, interleave)


def plan_accesses(program: Program, target: Target) -> None:
    _Planner(program, target).run(program.region)


class _Planner(Rewriter):
    def __init__(self, program: Program, target: Target) -> None:
        super().__init__()
        region, interface = program.region, program.interface
        self.forms = LinearForms(region)
        self.uniformity = Uniformity(region, WARP_SIZE // target.columns)
        self.affine = Affine(region, self.forms, self.uniformity, target.columns)
        self.ranges = Ranges(region, self.forms, target)
        self.sizes = {
            Space.SHARED: interface.shared_bytes + (target.dynamic_shared or 0),
            Space.PRIVATE: interface.private_bytes * WARP_SIZE * target.warps,
            Space.PARAM: interface.declared_bytes,
        }
        self.addresses = {instr: instr.args[0] for instr in region.walk() if instr.op in ops.ACCESSES}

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
        builder, space, size = self.builder, instr.attr.space, accessed_type(instr).size
        stride = self.affine.stride(address)
        plain = instr.op in (ops.LOAD, ops.STORE) and space is not Space.PARAM
        plain = plain and not (instr.attr.volatile and space is Space.GLOBAL)
        if not plain:
            return self.by_lane(instr, Term(builder, address))
        if stride is None or stride % size or abs(stride) > _WIDEST_STEP * size:
            return self.indexed(instr, address)
        base, holds, inspected = self.affine.row(builder, address)
        inside = self.is_proven(address, space) or self.row_is_inside(base, address, space)
        if holds.value is TRUE:
            if inside is not True:
                self.fault_unless(inside, space)
                if self.uniformity.widest([*self.forms[address].terms]) > Level.WARP and self.has_rows:
                    base = inside.select(base, self.start(space))  # an idle row may point anywhere
            return self.by_row(instr, base, stride)

        def ragged() -> Sequence[Value]:
            if inspected:
                return self.indexed(instr, address)
            return self.by_lane(instr, self.affine.rebuild(builder, address))

        usual = ~(~(holds & inside)).apply(ops.ANY_LANE)
        return builder.if_(usual.apply(ops.EXPECT).value, lambda: self.by_row(instr, base, stride), ragged)

    @property
    def has_rows(self) -> bool:
        return self.affine.columns < WARP_SIZE

    def start(self, space: Space) -> Term:
        if space is Space.GLOBAL:
            return query(self.builder, ops.LAUNCH_VALUE, "memory_start")
        return constant(self.builder, I32, 0)

    def size(self, space: Space) -> Term:
        if space is Space.GLOBAL:
            return query(self.builder, ops.LAUNCH_VALUE, "memory_size")
        return constant(self.builder, I32, self.sizes[space])

    def is_proven(self, address: Value, space: Space) -> bool:
        """Whether every lane's address, in use or not, is in the range or its margins."""
        if space in (Space.GLOBAL, Space.PARAM):
            return False
        low, high = self.ranges[address]
        return low >= -_NEAR and high < self.sizes[space] + _NEAR

    def row_is_inside(self, base: Term, address: Value, space: Space) -> Term:
        offset = self.forms[address].constant
        near = (offset + _NEAR // 2) % _NEAR - _NEAR // 2
        return base - near - (self.start(space) - _NEAR) < self.size(space) + 2 * _NEAR

    def fault_unless(self, inside: Term, space: Space) -> None:
        usual = ~(~inside).apply(ops.ANY_LANE)
        with self.builder.unless(usual.apply(ops.EXPECT).value), self.builder.unless(inside.value):
            self.builder.emit(ops.FAULT, attr=_FAULTS[space])

    def check_lanes(self, address: Term, space: Space) -> None:
        if not self.is_proven(address.value, space):
            with self.builder.when((address - self.start(space) >= self.size(space)).value):
                self.builder.emit(ops.FAULT, attr=_FAULTS[space])

    def access(self, instr: Instr, op: ops.Op, place: list[Term], attr: object) -> Sequence[Value]:
        result = self.builder.emit(op, *(t.value for t in place), *instr.args[1:], attr=attr, type=instr.type)
        return [] if instr.type is VOID else [result]

    def by_lane(self, instr: Instr, address: Term) -> Sequence[Value]:
        self.check_lanes(address, instr.attr.space)
        return self.access(instr, instr.op, [address], instr.attr)

    def by_row(self, instr: Instr, base: Term, stride: int) -> Sequence[Value]:
        if stride == 0:
            return self.access(instr, instr.op, [base], instr.attr)
        op = ops.LOAD_ROW if instr.op is ops.LOAD else ops.STORE_ROW
        return self.access(instr, op, [base], Strided(instr.attr.space, stride))

    def indexed(self, instr: Instr, address: Value) -> Sequence[Value]:
        """Prefers a shared base and a 32-bit index, which take half the registers of addresses."""
        builder, space, form = self.builder, instr.attr.space, self.forms[address]
        self.check_lanes(Term(builder, address), space)
        base, index, scale = constant(builder, address.type, 0), Term(builder, address), 1
        varying = [(term, multiple) for term, multiple in form.terms.items() if self.uniformity[term] > Level.WARP]
        if len(varying) == 1 and varying[0][1] in (1, 2, 4, 8):
            term, multiple = varying[0]
            if isinstance(term, Instr) and term.op is ops.SEXT and term.args[0].type is I32:
                shared = form._replace(terms={t: m for t, m in form.terms.items() if t is not term})
                base, index, scale = (shared.build(builder, address.type), Term(builder, term.args[0]), multiple)
        op = ops.LOAD_INDEXED if instr.op is ops.LOAD else ops.STORE_INDEXED
        return self.access(instr, op, [base, index], Strided(space, scale))
