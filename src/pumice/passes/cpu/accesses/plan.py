"""Chooses how the CPU performs each access of a warp, and keeps it inside the device's memory.

    The lanes' addresses                                  The plan
    are the same along each row                           a scalar `load` or `store`
    step evenly along each row                            `load_row` or `store_row`
    follow from the thread's index, and lie close         `load_pattern` or `store_pattern`
    usually step evenly                                   a test, and then a row or else one of the plans below
    step by an amount that the arguments decide           a test, and then a dense row or else the last plan
    lie in a table of up to 32 elements                   `load_row` of the table, and a `shuffle`
    are, or usually are, in clusters                      a test if need be, and `load_clusters` or `store_clusters`
    are anything else                                     `load_indexed`, or a `store` that goes lane by lane

For example, with `%address` equal to `%p + 4 * lane_column`:

    %x: f32 = load[global] %address    =>    require[global_access] %is_p_inside
                                             %x: f32 = load_row[global, 4] %p
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Patterned, Strided
from pumice.ir.forms import Form
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import TRUE, Instr, Region, Value
from pumice.ir.ops import Op
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter
from pumice.ir.terms import Term, constant, query
from pumice.ir.types import I32, VOID, Vector
from pumice.library.warps import shuffle
from pumice.passes import compiler_pass
from pumice.passes.analysis.linear_forms import Linear
from pumice.passes.analysis.thread_tables import Pattern
from pumice.passes.analysis.uniformity import Level
from pumice.passes.cpu.accesses.affine import Row
from pumice.passes.cpu.accesses.bounds import Bounds
from pumice.passes.cpu.accesses.interleave_private import interleave_private
from pumice.passes.cpu.accesses.prefetch import Prefetcher
from pumice.passes.cpu.accesses.shapes import AccessShapes, Clusters, Lookup
from pumice.passes.cpu.accesses.streaming import Streaming

# These are the factors by which an x86 gather can scale its indices.
_GATHER_SCALES = (1, 2, 4, 8)
_SIGN_BIT = 1 << 31
# In code that runs per lane, an access needs no test if it is within this many bytes of one that has just had its own.
# That covers the fields of a record, and is far less than the margins.
_NEIGHBOUR_BYTES = 64


class _Indexed(NamedTuple):
    """An address as a base that the warp shares, plus a signed index times a scale."""

    base: Term
    indices: Term
    scale: int


@compiler_pass(takes=Form.LOCKSTEP, gives=Form.PLANNED, after=[interleave_private])
def plan_accesses(program: Program) -> None:
    _Planner(program).run(program.region)


class _Planner(Rewriter):
    wanted = ops.ACCESSES | {ops.ULT}

    def __init__(self, program: Program) -> None:
        super().__init__()
        region = program.region
        self.target = program.target
        self.shapes = AccessShapes(region, self.target)
        self.forms = self.shapes.forms
        self.bounds = Bounds(program, self.forms, self.builder)
        self.prefetcher = Prefetcher(region, self.forms, self.shapes.uniformity, self.target)
        self.streaming = Streaming(region, self.forms, self.target)
        # The analyses know only the original values, so the original address of each access is kept here.
        self.addresses = {instr: instr.args[0] for instr in region.walk() if instr.op in ops.ACCESSES}
        # These shapes are found by following operands, which the rewriting will change.
        uneven = filter(self.shapes.is_uneven, self.addresses)
        self.uneven_shapes = {access: self.shapes.uneven_shape(access) for access in uneven}
        shapeless = (access for access, shape in self.uneven_shapes.items() if not shape)
        self.perhaps_dense = {access for access in shapeless if access.args[0] in self.shapes.dynamic_strides}
        self.range_tests = {instr: list(instr.args) for instr in region.walk() if self.is_test_of_row(instr)}
        self.covered_by_neighbour: set[Instr] = set()
        self.per_lane = {inner for instr in self.shapes.run_per_lane for inner in instr.walk()}
        for instr in self.shapes.run_per_lane:
            for nested in instr.regions:
                self.find_neighbours(nested)

    def find_neighbours(self, region: Region) -> None:
        tested_offsets: dict[Hashable, int] = {}
        for instr in region.body:
            if instr.op not in ops.ACCESSES or self.bounds.may_be_attached(instr):
                continue
            form = self.forms[instr.args[0]]
            record = (instr.attr.space, *form.terms.items())
            if record in tested_offsets and abs(form.constant - tested_offsets[record]) <= _NEIGHBOUR_BYTES:
                self.covered_by_neighbour.add(instr)
            else:
                tested_offsets[record] = form.constant

    def rewrite(self, instr: Instr) -> Replacement:
        if instr not in self.addresses and instr not in self.range_tests:
            return None
        # The plan is built from the original values, and then fed through the rewriter to bring those up to date.
        with self.builder.inside(Region()) as planned:
            if instr in self.addresses:
                planned.yields = list(self.plan(instr, self.addresses[instr]))
            else:
                planned.yields = [self.test_by_row(*self.range_tests[instr]).value]
        return self.splice(planned)

    def is_test_of_row(self, instr: Instr) -> bool:
        """Returns whether an instruction is the checker's test of a range, on addresses that are likely to be a row."""
        if not self.target.check or instr.op is not ops.ULT or instr in self.shapes.run_per_lane:
            return False
        offset, limit = instr.args
        if not (isinstance(limit, Instr) and limit.op is ops.LAUNCH_VALUE):
            return False
        return bool(self.shapes.affine.stride(offset)) and self.shapes.affine.is_certain(offset)

    def test_by_row(self, offset: Value, limit: Value) -> Term:
        """If both ends of each row are below the limit, no lane need compute its own offset."""
        affine = self.shapes.affine
        row = affine.row(self.builder, offset)
        last = row.base + (affine.stride(offset) or 0) * (self.target.columns - 1)
        bound = Term(self.builder, limit)
        is_inside = row.is_even & (row.base < bound) & (last < bound)
        all_inside = ~(~is_inside).apply(ops.ANY_LANE)
        always = Term(self.builder, TRUE)
        return all_inside.apply(ops.EXPECT).choose(lambda: always, lambda: Term(self.builder, offset) < bound)

    def plan(self, access: Instr, address: Value) -> Sequence[Value]:
        shapes = self.shapes
        if not shapes.is_vectorizable(access):
            return self.by_lane(access, Term(self.builder, address))
        stride = shapes.stride(access, address)
        # A pattern needs no comparison of the lanes, so it is better than a row that is only likely.
        may_be_attached = self.bounds.may_be_attached(access)
        if not may_be_attached and (stride is None or not shapes.affine.is_certain(address)):
            pattern = shapes.pattern(access, address)
            if pattern:
                return self.by_pattern(access, address, pattern)
        if access in self.perhaps_dense:
            size = accessed_type(access).size
            return self.by_likely_row(access, address, shapes.affine.guessed_row(self.builder, address, size), size)
        if stride is None:
            shape = None if may_be_attached else self.uneven_shapes.get(access)
            if isinstance(shape, Lookup):
                return self.by_lookup(access, address, shape)
            return self.by_clusters(access, address, shape) if shape else self.scattered(access, address)
        row = shapes.affine.row(self.builder, address)
        # A row that runs past the end of an attached range must go lane by lane.
        if row.is_even.value is TRUE and not (may_be_attached and stride):
            return self.by_certain_row(access, address, row.base, stride)
        return self.by_likely_row(access, address, row, stride)

    def by_certain_row(self, access: Instr, address: Value, base: Term, stride: int) -> Sequence[Value]:
        space = access.attr.space
        if not self.bounds.is_proven(address, space):
            is_inside = self.bounds.row_is_reachable(access, address, base, stride)
            self.bounds.require(is_inside, space)
            if self.target.rows > 1 and self.varying_terms(address):
                # A row with no active lane passes the test wherever it points, and would still be loaded.
                base = is_inside.select(base, self.bounds.start(space))
        return self.by_row(access, base, stride)

    def by_likely_row(self, access: Instr, address: Value, row: Row, stride: int) -> Sequence[Value]:
        builder = self.builder
        space = access.attr.space
        is_usable = row.is_even
        if not self.bounds.is_proven(address, space):
            is_usable &= self.bounds.row_is_reachable(access, address, row.base, stride)

        def otherwise() -> Sequence[Value]:
            if row.compares_lanes:
                return self.scattered(access, address)
            # Only an index that wraps or strays gets here, so this path may be slow, and had better be small.
            return builder.for_each_lane(
                lambda: self.by_lane(access, self.shapes.affine.recompute(builder, address), is_per_lane=True)
            )

        all_usable = ~(~is_usable).apply(ops.ANY_LANE)
        return builder.if_(all_usable.apply(ops.EXPECT).value, lambda: self.by_row(access, row.base, stride), otherwise)

    def by_row(self, access: Instr, base: Term, stride: int) -> Sequence[Value]:
        if stride == 0:
            return self.emit(access, access.op, [base], access.attr)
        strided = Strided(access.attr.space, stride)
        if access.op is ops.LOAD:
            self.prefetcher.prefetch_for(access, self.addresses[access], base, stride)
            return self.emit(access, ops.LOAD_ROW, [base], strided)
        may_stream = self.streaming.permission(self.builder, access)
        with self.builder.unless(may_stream):
            self.prefetcher.prefetch_for(access, self.addresses[access], base, stride)
        self.builder.emit(ops.STORE_ROW, base.value, access.args[1], may_stream, attr=strided)
        return []

    def by_pattern(self, access: Instr, address: Value, pattern: Pattern) -> Sequence[Value]:
        space = access.attr.space
        base = pattern.base(self.builder, address.type)
        op = ops.LOAD_PATTERN if access.op is ops.LOAD else ops.STORE_PATTERN

        def perform(offsets: tuple[int, ...]) -> Sequence[Value]:
            self.bounds.check_pattern(address, base, offsets, space)
            return self.emit(access, op, [base], Patterned(space, offsets))

        if pattern.mixed_bit is None:
            return perform(pattern.variants[0])
        if_clear, if_set = pattern.variants
        is_set = query(self.builder, ops.WARP_ID).bit(pattern.mixed_bit)
        return self.builder.if_(is_set.value, partial(perform, if_set), partial(perform, if_clear))

    def by_lookup(self, load: Instr, address: Value, lookup: Lookup) -> Sequence[Value]:
        """The table is loaded as a row, and each lane takes its element from the lane that has it."""
        builder = self.builder
        space = load.attr.space
        start = lookup.start.build(builder, address.type)
        self.bounds.check_pattern(address, start, (0,), space)
        elements = start.apply(ops.LOAD_ROW, attr=Strided(space, load.type.size), type=load.type)
        index = lookup.offset.build(builder, address.type).resize(I32) // load.type.size
        return [shuffle(elements, index, index.like(-1)).value]

    def by_clusters(self, access: Instr, address: Value, clusters: Clusters) -> Sequence[Value]:
        """Each lane's address is used, whether the lane is active or not."""
        builder = self.builder
        place = Term(builder, address)
        # The part that varies by lane often stays the same in a loop, and then so do its test and its leaders.
        form = self.forms[address]
        varying_part = Linear(0, {term: form.terms[term] for term in self.varying_terms(address)})
        varying = varying_part.build(builder, address.type)
        in_parts = varying + form.plus(varying_part, -1, address.type.bits).build(builder, address.type)

        def perform() -> Sequence[Value]:
            if access.op is ops.STORE:
                return self.emit(access, ops.STORE_CLUSTERS, [in_parts], clusters.shape)
            distance = self.prefetcher.distance_for_clusters(access, place)
            return self.emit(access, ops.LOAD_CLUSTERS, [in_parts, distance], clusters.shape)

        def otherwise() -> Sequence[Value]:
            if access.op is ops.LOAD and not isinstance(access.type, Vector):
                return self.scattered(access, address)
            return builder.for_each_lane(lambda: self.by_lane(access, place, is_per_lane=True))

        may_stray = access in self.shapes.masked and not self.bounds.is_proven(address, access.attr.space)
        if clusters.is_certain and not may_stray:
            self.bounds.check_lanes(access, place)
            return perform()
        is_usable = self.bounds.is_inside(access, place)
        if not clusters.is_certain:
            is_usable &= varying.apply(ops.IN_CLUSTER, attr=clusters.shape)
        all_usable = ~(~is_usable).apply(ops.ANY_LANE)
        return builder.if_(all_usable.apply(ops.EXPECT).value, perform, otherwise)

    def scattered(self, access: Instr, address: Value) -> Sequence[Value]:
        if access.op is ops.STORE or isinstance(access.type, Vector):
            return self.by_lane(access, Term(self.builder, address))
        space = access.attr.space
        self.check_active_lanes(access, Term(self.builder, address))
        indexed = self.with_narrow_index(address)
        if indexed is None:
            indexed = _Indexed(constant(self.builder, address.type, 0), Term(self.builder, address), scale=1)
        return self.emit(access, ops.LOAD_INDEXED, [indexed.base, indexed.indices], Strided(space, indexed.scale))

    def with_narrow_index(self, address: Value) -> _Indexed | None:
        """Splits a 32-bit index off an address, if it has one. Those take half the registers that addresses do."""
        varying = self.varying_terms(address)
        if len(varying) != 1:
            return None
        (extension,) = varying
        form = self.forms[address]
        scale = form.terms[extension]
        if not (isinstance(extension, Instr) and extension.op in (ops.SEXT, ops.ZEXT)):
            return None
        if extension.args[0].type is not I32 or scale not in _GATHER_SCALES:
            return None
        shared_terms = {term: factor for term, factor in form.terms.items() if term is not extension}
        base = Linear(form.constant, shared_terms).build(self.builder, address.type)
        index = Term(self.builder, extension.args[0])
        if extension.op is ops.ZEXT:
            # A gather takes its indices as signed, so an unsigned one counts from the middle of its range.
            return _Indexed(base + scale * _SIGN_BIT, index ^ _SIGN_BIT, scale)
        return _Indexed(base, index, scale)

    def by_lane(self, access: Instr, address: Term, is_per_lane: bool = False) -> Sequence[Value]:
        if access not in self.covered_by_neighbour:
            self.check_active_lanes(access, address, is_per_lane or access in self.per_lane)
        return self.emit(access, access.op, [address], access.attr)

    def check_active_lanes(self, access: Instr, address: Term, is_per_lane: bool = False) -> None:
        """The checker has made an exact test of each active lane already."""
        if not self.target.check:
            self.bounds.check_lanes(access, address, is_per_lane)

    def varying_terms(self, address: Value) -> list[Value]:
        """Returns the terms of an address that the warp does not share."""
        return [term for term in self.forms[address].terms if self.shapes.uniformity[term] > Level.WARP]

    def emit(self, access: Instr, op: Op, place: list[Term], attr: object) -> Sequence[Value]:
        """Builds an operation in which `place` stands for the address of an access. Returns its outputs."""
        operands = [*(term.value for term in place), *access.args[1:]]
        result = self.builder.emit(op, *operands, attr=attr, type=access.type)
        return [] if access.type is VOID else [result]
