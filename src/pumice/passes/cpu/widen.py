"""Makes one CPU thread run a warp: what varies by lane becomes a vector, and the rest stays scalar."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial, reduce
from operator import and_, or_

from pumice.ir import ops
from pumice.ir.attributes import Access, Symbol
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import is_per_lane
from pumice.ir.nodes import FALSE, Const, Instr, Region, Undef, Value, const, from_bits, undef
from pumice.ir.program import Program
from pumice.ir.target import Target
from pumice.ir.terms import Term, constant, query, terms
from pumice.ir.types import BOOL, I32, Space, Type, integer, parts_of, vector
from pumice.passes import compiler_pass
from pumice.passes.analysis.thread_tables import ThreadTables
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.cpu.accesses.segments import places, windows
from pumice.passes.cpu.scalarize import LaneLoop
from pumice.passes.lower.floats import lower_floats
from pumice.passes.lower.integers import lower_integers
from pumice.passes.threads.spread import Parts, Spreader

_FEW = 4  # lanes load one by one when no more than one in this many is left


@compiler_pass(takes=Form.PLANNED, gives=Form.VECTOR, after=[lower_floats, lower_integers])
def widen(program: Program) -> None:
    target = program.target
    _Widener(program.region, target).spread(program.region)


def _under_loop_masks(region: Region) -> set[Instr]:
    """What runs for fewer lanes with each trip of a divergent loop. Such a loop carries its mask first."""
    masks: set[Value] = set()
    found: set[Instr] = set()
    for instr in region.walk():
        if instr.op is ops.LOOP:
            masks.update(param for param in instr.regions[0].params[:1] if param.type is BOOL)
        elif instr.op is ops.AND and not masks.isdisjoint(instr.args):
            masks.add(instr)
        elif instr.op is ops.IF and instr.args[0] in masks:
            found.update(instr.regions[0].body)
    return found


class _Widener(Spreader):
    def __init__(self, region: Region, target: Target) -> None:
        super().__init__(Uniformity(region, target.rows))
        self.used = {v for i in region.walk() for v in (*i.args, *(y for arm in i.regions for y in arm.yields))}
        self.target, self.count, self.rows, self.columns = target, target.lanes, target.rows, target.columns
        self.tables = ThreadTables(region, target)
        self.dwindling = _under_loop_masks(region)
        self.symbols: dict[int, Symbol] = {}
        self.rules: dict[ops.Op, Callable[[Instr], Term | Parts | None]] = {
            ops.LANE_ROW: lambda instr: [const(I32, row) for row in range(self.rows)],
            ops.EACH_LANE: lambda instr: [],
            ops.LANE_COLUMN: self.column,
            ops.ROW_FIRST: self.row_first,
            ops.ANY_LANE: self.any_lane,
            ops.SELECT: self.select,
            ops.ACTIVE_LANES: lambda instr: self.active.bits(),
            ops.BALLOT: self.ballot,
            ops.SHUFFLE: self.shuffle,
            ops.WARP_SYNC: lambda instr: [],
            ops.BARRIER_COUNT: lambda instr: (
                self.lanes(instr.args[0]).bits().popcount().resize(I32).apply(ops.BLOCK_SUM)
            ),
            ops.FAULT: self.fault,
            ops.VERIFY: self.verify,
            ops.REQUIRE: self.require,
            ops.PREFETCH: lambda instr: self.each_part(instr, self.level(instr.args[0])),
            ops.LOAD_ROW: self.load_row,
            ops.STORE_ROW: self.store_row,
            ops.LOAD_PATTERN: self.load_pattern,
            ops.STORE_PATTERN: self.store_pattern,
            ops.LOAD_INDEXED: self.gather,
            **dict.fromkeys(ops.ACCESSES, self.access),
        }

    def types(self, type: Type, level: Level) -> list[Type]:
        if level is Level.LANE:
            return [vector(type, self.count)]
        return [type] * (self.rows if level is Level.ROW else 1)

    def broaden(self, parts: Parts, old: Level, new: Level) -> Parts:
        if new is Level.ROW:
            return parts * self.rows
        if parts[0].type is BOOL and parts[1:]:  # LLVM would join these a bit at a time
            type, row = integer(self.count), (1 << self.columns) - 1
            rows = [x.select(row << at * self.columns, 0, type) for at, x in enumerate(terms(self.builder, parts))]
            return [reduce(or_, rows).bitcast(vector(BOOL, self.count)).value]
        return [self.concatenate([self.splat(part, self.count // len(parts)) for part in parts])]

    def special(self, instr: Instr) -> Parts | None:
        built = self.rules[instr.op](instr) if instr.op in self.rules else None
        return [built.value] if isinstance(built, Term) else built

    @property
    def active(self) -> Term:
        return Term(self.builder, self.mask[0])

    def lanes(self, value: Value) -> Term:
        return Term(self.builder, self.at(value, Level.LANE)[0])

    def splat(self, scalar: Value, length: int) -> Value:
        type = vector(scalar.type, length)
        if isinstance(scalar, Const | Undef):
            return from_bits(type, scalar.bits) if isinstance(scalar, Const) else undef(type)
        return self.builder.emit(ops.SPLAT, scalar, type=type)

    def swizzle(self, picks: list[int], *sources: Value) -> Value:
        type = vector(sources[0].type.scalar, len(picks))
        if type is sources[0].type and picks == list(range(len(picks))):
            return sources[0]
        return self.builder.emit(ops.SWIZZLE, *sources, attr=tuple(picks), type=type)

    def concatenate(self, pieces: Parts) -> Value:
        while len(pieces) > 1:
            picks = list(range(2 * len(parts_of(pieces[0].type))))
            pieces = [self.swizzle(picks, *pieces[i : i + 2]) for i in range(0, len(pieces), 2)]
        return pieces[0]

    def column(self, instr: Instr) -> Parts:
        columns = [const(I32, lane % self.columns) for lane in range(self.count)]
        return [self.builder.emit(ops.CONSTRUCT, *columns, type=vector(I32, self.count))]

    def row_first(self, instr: Instr) -> Parts:
        if self.level(instr.args[0]) is not Level.LANE:
            return self.at(instr.args[0], self.level(instr))
        lanes = self.lanes(instr.args[0])
        return [lanes.apply(ops.EXTRACT, attr=i, type=instr.type).value for i in range(0, self.count, self.columns)]

    def any_lane(self, instr: Instr) -> Term:
        (condition,) = instr.args
        if self.level(condition) is Level.LANE:
            return self.lanes(condition).bits().ne(0)
        found = constant(self.builder, BOOL, 0)
        for part in self.at(condition, self.level(condition)):
            found |= Term(self.builder, part)
        return found

    def select(self, instr: Instr) -> Term | None:
        condition, first, second = instr.args
        if self.level(instr) is not Level.LANE or self.level(condition) is not Level.WARP:
            return None
        return Term(self.builder, self.scalar(condition)).select(self.lanes(first), self.lanes(second))

    def ballot(self, instr: Instr) -> Parts:
        level = self.level(instr)
        votes = [(self.lanes(instr.args[0]) & self.active).bits().value]
        (votes_now,) = votes if level is Level.WARP else self.broaden(votes, Level.WARP, level)
        return [self.builder.emit(ops.AND, votes_now, self.at(instr.args[1], level)[0])]

    def shuffle(self, instr: Instr) -> Term:
        data = self.lanes(instr.args[0])
        if sources := self.tables.by_lane(instr.args[1]):
            picked = Term(self.builder, self.swizzle([source % self.count for source in sources], data.value))
        else:
            picked = data.apply(ops.PERMUTE, self.lanes(instr.args[1]), type=data.type)
        return picked if self.level(instr) is Level.LANE else picked.apply(ops.EXTRACT, attr=0, type=I32)

    def fault(self, instr: Instr) -> Parts:
        quiet = self.active.bits().eq(0).apply(ops.EXPECT)
        with self.builder.unless(quiet.value):
            self.builder.like(instr)
        return []

    def require(self, instr: Instr) -> Parts | None:
        (condition,) = instr.args
        if self.level(condition) is Level.WARP:
            return None
        with self.rarely_unless(condition):
            self.builder.like(instr, (self.active & ~self.lanes(condition)).bits().eq(0).value)
        return []

    def verify(self, instr: Instr) -> Parts:
        builder, (condition, report) = self.builder, instr.args
        with self.rarely_unless(condition):
            failing = (self.active & ~self.lanes(condition)).bits()
            with builder.unless(failing.eq(0).apply(ops.EXPECT).value):
                lane = failing.lowest_bit().resize(I32)
                thread = query(builder, ops.WARP_ID) * self.count + lane
                self.lane_loop().reader(report)(lane).apply(ops.REPORT, thread)
        return []

    def rarely_unless(self, condition: Value) -> AbstractContextManager[object]:
        """Skips what follows if scalars can show that a condition holds in every lane."""
        if self.level(condition) is Level.LANE:
            return nullcontext()
        parts = terms(self.builder, self.at(condition, self.level(condition)))
        return self.builder.unless(reduce(and_, parts).apply(ops.EXPECT).value)

    def row_span(self, instr: Instr, size: int) -> tuple[list[Term], list[int], int]:
        """Where each row's vector starts, which of its elements the lanes own, and its length."""
        step = instr.attr.stride // size
        first = min(0, step * (self.columns - 1))
        starts = [Term(self.builder, base) + first * size for base in self.at(instr.args[0], Level.ROW)]
        return starts, [column * step - first for column in range(self.columns)], abs(step) * self.columns

    def load_row(self, instr: Instr) -> Parts:
        starts, owned, length = self.row_span(instr, instr.type.size)
        spans = [start.load(vector(instr.type, length), Access(instr.attr.space)) for start in starts]
        return [self.concatenate([self.swizzle(owned, span.value) for span in spans])]

    def store_row(self, instr: Instr) -> Parts:
        starts, owned, length = self.row_span(instr, instr.args[1].type.size)
        access, permitted = Access(instr.attr.space), Term(self.builder, self.scalar(instr.args[2]))
        for row, start in enumerate(starts):
            lanes = {element: row * self.columns + column for column, element in enumerate(owned)}
            values, mask = self.arranged(instr.args[1], [*map(lanes.get, range(length))])
            whole: Value = FALSE
            if permitted.known != 0 and values.type.size % 64 == 0 and length == self.columns:
                whole = (permitted & (start & 63).eq(0) & Term(self.builder, mask).bits().eq(-1)).value
            streaming = partial(self.emit, ops.STORE_STREAMING, access, start.value, values)
            self.builder.if_(whole, streaming, partial(self.emit, ops.STORE_MASKED, access, start.value, values, mask))
        return []

    def emit(self, op: ops.Op, access: Access, *operands: Value) -> None:
        self.builder.emit(op, *operands, attr=access)

    def load_pattern(self, instr: Instr) -> Parts:
        (space, offsets), base = instr.attr, Term(self.builder, self.scalar(instr.args[0]))
        starts, length = windows(offsets, instr.type.size)
        pieces = [(base + start).load(vector(instr.type, length), Access(space)).value for start in starts]
        pieces += pieces[-1:] * ((1 << (len(pieces) - 1).bit_length()) - len(pieces))
        picks = [window * length + element for window, element in places(offsets, instr.type.size)]
        return [self.swizzle(picks, self.concatenate(pieces))]

    def store_pattern(self, instr: Instr) -> Parts:
        (space, offsets), base, size = (
            instr.attr,
            Term(self.builder, self.scalar(instr.args[0])),
            instr.args[1].type.size,
        )
        (starts, length), owners = windows(offsets, size), {at: lane for lane, at in enumerate(places(offsets, size))}
        for window, start in enumerate(starts):
            lanes = [owners.get((window, element)) for element in range(length)]
            self.emit(ops.STORE_MASKED, Access(space), (base + start).value, *self.arranged(instr.args[1], lanes))
        return []

    def arranged(self, data: Value, lanes: list[int | None]) -> tuple[Value, Value]:
        """Returns the data and the mask of a store whose elements come from these lanes. None marks a gap.

        The gaps are cleared by an `and`. Taking them from a vector of zeros in the swizzle would be shorter, but on
        AVX-512 LLVM folds that wrongly, and the store then writes to the gaps.
        """
        picks = [lane or 0 for lane in lanes]
        values = self.swizzle(picks, self.lanes(data).value)
        mask = self.swizzle(picks, self.active.value)
        if None in lanes:
            owned = [const(BOOL, lane is not None) for lane in lanes]
            mask = self.builder.emit(ops.AND, mask, self.builder.emit(ops.CONSTRUCT, *owned, type=mask.type))
        return values, mask

    def gather(self, instr: Instr) -> Parts:
        """It takes as long for one lane as for all, so the last few that a loop has left load one by one."""
        base, index, type = self.scalar(instr.args[0]), self.lanes(instr.args[1]), vector(instr.type, self.count)

        def together() -> Parts:
            return [self.builder.emit(ops.GATHER, base, index.value, self.active.value, attr=instr.attr, type=type)]

        def singly() -> Parts:
            alone = Region()
            start, own = terms(Builder(alone), instr.args)
            address = start + own.resize(start.type, signed=True) * instr.attr.stride
            alone.yields = [address.load(instr.type, Access(instr.attr.space)).value]
            return self.lane_loop().run(alone, is_usual=False)

        if instr not in self.dwindling:
            return together()
        are_few = self.active.bits().popcount() <= self.count // _FEW
        return [*self.builder.if_(are_few.value, singly, together)]

    def access(self, instr: Instr) -> Parts | None:
        shared = self.uniformity.widest(instr.args)
        if instr.op is ops.LOAD and shared < Level.LANE:
            shared = max(shared, Level.WARP)
            if shared is Level.WARP or not instr.attr.volatile:
                loaded = self.each_part(instr, shared)
                return loaded if shared is self.level(instr) else self.broaden(loaded, shared, self.level(instr))
        if instr.op is ops.STORE and shared <= Level.WARP:
            return None
        if instr.op is ops.ATOMIC and instr.attr.space is Space.GLOBAL and self.level(instr.args[0]) is Level.WARP:
            return [self.lane_loop().update_once(instr)]
        alone = Region(yields=[instr] * (instr in self.used))
        alone.body = [instr]
        return self.lane_loop().run(alone, is_usual=True)

    def guarded(self, instr: Instr) -> None:
        if is_per_lane(instr):
            self.bind(instr.results, self.lane_loop().run(instr.regions[0], is_usual=False))
        else:
            super().guarded(instr)

    def lane_loop(self) -> LaneLoop:
        return LaneLoop(self.target, self.active, lambda value: self.at(value, self.level(value)), self.symbols)
