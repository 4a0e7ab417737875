"""The rules by which `widen` carries out the plan that `plan_accesses` chose for each access.

The plain vector loads here ignore the mask: the plan has made sure that all they touch is accessible.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Access
from pumice.ir.builder import Builder
from pumice.ir.dataflow import used_values
from pumice.ir.matching import match
from pumice.ir.nodes import FALSE, Instr, Region, Value, const
from pumice.ir.ops import Op
from pumice.ir.terms import Term, constant, terms
from pumice.ir.types import BOOL, I32, Space, Type, integer, length_of, vector
from pumice.passes.analysis.uniformity import Level
from pumice.passes.cpu.accesses.clusters import Pieces, pieces_of
from pumice.passes.cpu.accesses.segments import Place, cover
from pumice.passes.cpu.vectors import WarpVectors
from pumice.passes.threads.spread import Parts

# A gather takes as long for one lane as for all. So once a loop is down to one lane in this many, they load one by one.
_SPARSE_RATIO = 4


class _RowSpans(NamedTuple):
    """The vector in memory that holds the elements of each row. With a stride, it holds others between them."""

    starts: list[Term]
    length: int
    element_of_column: list[int]


class _MaskedData(NamedTuple):
    data: Value
    mask: Value


def _under_loop_masks(region: Region) -> set[Instr]:
    """Returns the guarded instructions that run for fewer lanes with each trip of a divergent loop.

    This relies on `threads.linearize`, which makes a divergent loop's mask its first parameter. To mistake another
    bool for a mask, or to miss one, costs only speed.
    """
    masks: set[Value] = set()
    found: set[Instr] = set()
    for instr in region.walk():
        if instr.op is ops.LOOP:
            params = instr.regions[0].params
            if params and params[0].type is BOOL:
                masks.add(params[0])
        elif instr.op is ops.AND and not masks.isdisjoint(instr.args):
            masks.add(instr)
        elif instr.op is ops.IF and instr.selector in masks:
            found.update(instr.regions[0].body)
    return found


def _run_of(type: Type, count: int) -> Type:
    """Returns the type of some scalars or records that lie end to end."""
    return vector(type.scalar, count * length_of(type))


def _fields(type: Type, indices: Sequence[int]) -> list[int]:
    """Returns the elements of such a run that make up the scalars or records at some indices."""
    length = length_of(type)
    return [index * length + field for index in indices for field in range(length)]


class VectorAccesses:
    def __init__(self, warp: WarpVectors, region: Region) -> None:
        self.warp = warp
        self.builder = warp.builder
        self.used = set(used_values(region.body))
        self.under_loop_masks = _under_loop_masks(region)
        self.rules: dict[Op, Callable[[Instr], Parts | None]] = {
            ops.LOAD_ROW: self.load_row,
            ops.STORE_ROW: self.store_row,
            ops.LOAD_PATTERN: self.load_pattern,
            ops.STORE_PATTERN: self.store_pattern,
            ops.LOAD_CLUSTERS: self.load_clusters,
            ops.STORE_CLUSTERS: self.store_clusters,
            ops.IN_CLUSTER: self.in_cluster,
            ops.LOAD_INDEXED: self.load_indexed,
            ops.PREFETCH: lambda instr: warp.each_part(instr, warp.level(instr.args[0])),
            ops.LOAD: self.load,
            ops.STORE: self.store,
            ops.ATOMIC: self.atomic,
            ops.CAS: self.lane_by_lane,
        }

    def row_spans(self, instr: Instr, element_bytes: int) -> _RowSpans:
        columns = self.warp.columns
        step = instr.attr.stride // element_bytes
        # With a negative step, the last column has the lowest address.
        lowest = min(0, step * (columns - 1))
        bases = terms(self.builder, self.warp.at(instr.args[0], Level.ROW))
        return _RowSpans(
            starts=[base + lowest * element_bytes for base in bases],
            length=abs(step) * columns,
            element_of_column=[column * step - lowest for column in range(columns)],
        )

    def load_row(self, instr: Instr) -> Parts:
        spans = self.row_spans(instr, instr.type.size)
        loaded = [start.load(_run_of(instr.type, spans.length), Access(instr.attr.space)) for start in spans.starts]
        rows = [self.warp.swizzle(_fields(instr.type, spans.element_of_column), span.value) for span in loaded]
        return [self.warp.concatenate(rows)]

    def store_row(self, instr: Instr) -> Parts:
        _, data, may_stream = instr.args
        columns = self.warp.columns
        spans = self.row_spans(instr, data.type.size)
        has_gaps = spans.length > columns
        for row, start in enumerate(spans.starts):
            lane_at = {element: row * columns + column for column, element in enumerate(spans.element_of_column)}
            stored = self.arrange(data, [lane_at.get(element) for element in range(spans.length)])
            streams = FALSE if has_gaps else self.streaming_test(self.warp.as_scalar(may_stream), start, stored)
            self.store_span(Access(instr.attr.space), start, stored, streams)
        return []

    def streaming_test(self, is_permitted: Term, start: Term, stored: _MaskedData) -> Value:
        """Builds the test of whether a store may bypass the cache, for which it must fill whole lines."""
        line_bytes = self.warp.target.processor.cache_line_bytes
        if is_permitted.known == 0 or stored.data.type.size % line_bytes != 0:
            return FALSE
        may_start = is_permitted & (start & (line_bytes - 1)).eq(0)
        is_full = Term(self.builder, stored.mask).bits().eq(-1)
        return (may_start & is_full).value

    def store_span(self, access: Access, start: Term, stored: _MaskedData, streams: Value = FALSE) -> None:
        def streaming() -> None:
            self.builder.emit(ops.STORE_STREAMING, start.value, stored.data, attr=access)

        def masked() -> None:
            self.builder.emit(ops.STORE_MASKED, start.value, stored.data, stored.mask, attr=access)

        self.builder.if_(streams, streaming, masked)

    def load_pattern(self, instr: Instr) -> Parts:
        base = self.warp.as_scalar(instr.args[0])
        segments = cover(instr.attr.offsets, instr.type.size)
        type = vector(instr.type, segments.length)
        pieces = [(base + start).load(type, Access(instr.attr.space)).value for start in segments.starts]
        picks = [place.segment * segments.length + place.element for place in segments.places()]
        return [self.warp.swizzle(picks, self.warp.concatenate(pieces))]

    def store_pattern(self, instr: Instr) -> Parts:
        address, data = instr.args
        base = self.warp.as_scalar(address)
        segments = cover(instr.attr.offsets, data.type.size)
        lane_at = {place: lane for lane, place in enumerate(segments.places())}
        for segment, offset in enumerate(segments.starts):
            start = base + offset
            lanes = [lane_at.get(Place(segment, element)) for element in range(segments.length)]
            self.store_span(Access(instr.attr.space), start, self.arrange(data, lanes))
        return []

    def piece_starts(self, instr: Instr, pieces: Pieces) -> list[Term]:
        """A term that the warp shares is added to the leaders' addresses, and not to all the lanes'."""
        warp = self.warp
        address = instr.args[0]
        shared = constant(self.builder, address.type, 0)
        operands = match(address, ops.ADD)
        if operands and warp.level(operands[1]) is Level.WARP:
            address = operands[0]
            shared = warp.as_scalar(operands[1])
        lanes = warp.as_vector(address)
        leaders = {leader: lanes.apply(ops.EXTRACT, attr=leader, type=address.type) for leader, _ in pieces.starts}
        return [leaders[leader] + shared + offset for leader, offset in pieces.starts]

    def load_clusters(self, instr: Instr) -> Parts:
        pieces = pieces_of(instr.attr, instr.type.size)
        type = _run_of(instr.type, pieces.length)
        access = Access(instr.attr.space)
        starts = self.piece_starts(instr, pieces)
        loaded = [start.load(type, access).value for start in starts]
        distance = self.warp.as_scalar(instr.args[1])
        if distance.known != 0:
            # The rows of a matrix tend to be a power of two apart, and so would evict each other from the first level.
            for start in starts:
                (start + distance).apply(ops.PREFETCH_FAR, attr=access)
        return [self.warp.swizzle(_fields(instr.type, pieces.places), self.warp.concatenate(loaded))]

    def store_clusters(self, instr: Instr) -> Parts:
        _, data = instr.args
        pieces = pieces_of(instr.attr, data.type.size)
        last_lane_at = {place: lane for lane, place in enumerate(pieces.places)}
        for number, start in enumerate(self.piece_starts(instr, pieces)):
            own_lanes = [last_lane_at.get(number * pieces.length + index) for index in range(pieces.length)]
            self.store_span(Access(instr.attr.space), start, self.arrange(data, own_lanes))
        return []

    def in_cluster(self, instr: Instr) -> Parts:
        addresses = self.warp.as_vector(instr.args[0])
        offsets = [const(addresses.type.scalar, offset) for offset in instr.attr.offsets]
        of_leaders = self.warp.pick(list(instr.attr.leaders), addresses)
        expected = of_leaders + Term(self.builder, self.builder.emit(ops.CONSTRUCT, *offsets, type=addresses.type))
        return [addresses.eq(expected).value]

    def arrange(self, data: Value, lanes: Sequence[int | None]) -> _MaskedData:
        """Returns the data and the mask of a store whose elements come from these lanes. None marks a gap.

        The gaps are cleared by an `and`. Taking them from a vector of zeros in the swizzle would be shorter, but on
        AVX-512 LLVM folds that wrongly, and the store then writes to the gaps.
        """
        warp = self.warp
        picks = [0 if lane is None else lane for lane in lanes]
        arranged = warp.swizzle(_fields(data.type, picks), warp.as_vector(data).value)
        mask = warp.swizzle([lane for lane in picks for _ in range(length_of(data.type))], warp.active.value)
        if None in lanes:
            is_owned = [const(BOOL, lane is not None) for lane in lanes for _ in range(length_of(data.type))]
            mask = self.builder.emit(ops.AND, mask, self.builder.emit(ops.CONSTRUCT, *is_owned, type=mask.type))
        return _MaskedData(arranged, mask)

    def load_indexed(self, instr: Instr) -> Parts:
        warp = self.warp
        base = warp.as_scalar(instr.args[0])
        indices = warp.as_vector(instr.args[1])

        def gather() -> Parts:
            type = vector(instr.type, warp.width)
            if instr.type.size >= I32.size or not self.may_gather_words(instr):
                return [base.apply(ops.GATHER, indices, warp.active, attr=instr.attr, type=type).value]
            words = base.apply(ops.GATHER, indices, warp.active, attr=instr.attr, type=type.with_scalar(I32))
            return [words.resize(type.with_scalar(integer(instr.type.bits))).bitcast(type).value]

        def one_by_one() -> Parts:
            one_lane = Region()
            start, index = terms(Builder(one_lane), instr.args)
            address = start + index.resize(start.type, signed=True) * instr.attr.stride
            one_lane.yields = [address.load(instr.type, Access(instr.attr.space)).value]
            return warp.lane_loop().run(one_lane)

        if instr not in self.under_loop_masks:
            return gather()
        is_sparse = warp.active.bits().popcount() <= warp.width // _SPARSE_RATIO
        return list(self.builder.if_(is_sparse.value, one_by_one, gather))

    def may_gather_words(self, instr: Instr) -> bool:
        """No processor gathers less than a word. The extra bytes are harmless, except past an attached range."""
        return not (self.warp.target.attached_ranges and instr.attr.space is Space.GLOBAL)

    def load(self, instr: Instr) -> Parts:
        """An address that the warp or a row shares is loaded once for it."""
        warp = self.warp
        level = warp.level(instr.args[0])
        if level is Level.LANE or (level is Level.ROW and instr.attr.volatile):
            return self.lane_by_lane(instr)
        loaded = warp.each_part(instr, level)
        # The analysis takes a volatile or private load to vary by lane, whatever its address.
        return loaded if level is warp.level(instr) else warp.broaden(loaded, level, warp.level(instr))

    def store(self, instr: Instr) -> Parts | None:
        warp = self.warp
        address, data = instr.args
        if warp.level(address) is not Level.WARP or instr.attr.volatile:
            return None if warp.uniformity.widest(instr.args) <= Level.WARP else self.lane_by_lane(instr)
        if warp.level(data) is Level.WARP:
            return None
        # Of the lanes that store to one place, only the last need do so.
        last_lane = warp.active.bits().clz().resize(I32) ^ (warp.width - 1)
        read_data = warp.lane_loop().reader(data)
        warp.as_scalar(address).store(read_data(last_lane), instr.attr)
        return []

    def atomic(self, instr: Instr) -> Parts:
        """Only global memory needs real atomic instructions, so only there is it worth combining the lanes'."""
        if instr.attr.space is Space.GLOBAL and self.warp.level(instr.args[0]) is Level.WARP:
            return [self.warp.lane_loop().combine_atomic(instr)]
        return self.lane_by_lane(instr)

    def lane_by_lane(self, instr: Instr) -> Parts:
        one_lane = Region(yields=[instr] if instr in self.used else [])
        one_lane.body = [instr]
        return self.warp.lane_loop().run(one_lane, expects_full_warp=True)
