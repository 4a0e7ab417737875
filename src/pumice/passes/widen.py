"""Makes one CPU thread run a warp: what varies by lane becomes a vector, and the rest stays scalar."""

from __future__ import annotations

from collections.abc import Callable

from pumice.ir import ops
from pumice.ir.attributes import WARP_SIZE, Access
from pumice.ir.nodes import Const, Instr, Region, Undef, Value, const, from_bits, undef
from pumice.ir.program import Program
from pumice.ir.target import Target
from pumice.ir.terms import Term, constant, iterate
from pumice.ir.types import BOOL, I32, VOID, Space, Type, vector
from pumice.passes.spread import Parts, Spreader
from pumice.passes.uniformity import Level, Uniformity

_FRAME = Access(Space.FRAME)
_SPILL_BYTES = 8 * WARP_SIZE  # room for one operand of an access that goes lane by lane


def widen(program: Program, target: Target) -> None:
    rows = WARP_SIZE // target.columns
    _Widener(program.region, rows).spread(program.region)
    program.interface.frame_bytes = 4 * _SPILL_BYTES


class _Widener(Spreader):
    def __init__(self, region: Region, rows: int) -> None:
        super().__init__(Uniformity(region, rows))
        self.used = {v for i in region.walk() for v in (*i.args, *(y for arm in i.regions for y in arm.yields))}
        self.rows = rows
        self.columns = WARP_SIZE // rows
        self.rules: dict[ops.Op, Callable[[Instr], Term | Parts | None]] = {
            ops.LANE_ROW: lambda instr: [const(I32, row) for row in range(rows)],
            ops.LANE_COLUMN: self.column,
            ops.ROW_FIRST: self.row_first,
            ops.ANY_LANE: self.any_lane,
            ops.SELECT: self.select,
            ops.ACTIVE_LANES: lambda instr: self.active.bits(),
            ops.BALLOT: self.ballot,
            ops.SHUFFLE: self.shuffle,
            ops.WARP_SYNC: lambda instr: [],
            ops.BARRIER_COUNT: lambda instr: self.lanes(instr.args[0]).bits().popcount().apply(ops.BLOCK_SUM),
            ops.FAULT: self.fault,
            ops.LOAD_ROW: self.load_row,
            ops.STORE_ROW: self.store_row,
            ops.LOAD_INDEXED: self.indexed,
            ops.STORE_INDEXED: self.indexed,
            **dict.fromkeys(ops.ACCESSES, self.access),
        }

    def types(self, type: Type, level: Level) -> list[Type]:
        if level is Level.LANE:
            return [vector(type, WARP_SIZE)]
        return [type] * (self.rows if level is Level.ROW else 1)

    def broaden(self, parts: Parts, old: Level, new: Level) -> Parts:
        if new is Level.ROW:
            return parts * self.rows
        return [self.concatenate([self.splat(part, WARP_SIZE // len(parts)) for part in parts])]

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
            picks = list(range(2 * WARP_SIZE // len(pieces)))
            pieces = [self.swizzle(picks, *pieces[i : i + 2]) for i in range(0, len(pieces), 2)]
        return pieces[0]

    def column(self, instr: Instr) -> Parts:
        columns = [const(I32, lane % self.columns) for lane in range(WARP_SIZE)]
        return [self.builder.emit(ops.CONSTRUCT, *columns, type=vector(I32, WARP_SIZE))]

    def row_first(self, instr: Instr) -> Parts:
        if self.level(instr.args[0]) is not Level.LANE:
            return self.at(instr.args[0], self.level(instr))
        lanes = self.lanes(instr.args[0])
        return [lanes.apply(ops.EXTRACT, attr=i, type=instr.type).value for i in range(0, WARP_SIZE, self.columns)]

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
        picked = self.lanes(instr.args[0]).apply(ops.PERMUTE, self.lanes(instr.args[1]), type=vector(I32, WARP_SIZE))
        return picked if self.level(instr) is Level.LANE else picked.apply(ops.EXTRACT, attr=0, type=I32)

    def fault(self, instr: Instr) -> Parts:
        quiet = self.active.bits().eq(0).apply(ops.EXPECT)
        with self.builder.unless(quiet.value):
            self.builder.like(instr)
        return []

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
        data, nobody = self.lanes(instr.args[1]).value, from_bits(self.active.type, 0)
        for row, start in enumerate(starts):
            lanes = {element: row * self.columns + column for column, element in enumerate(owned)}
            values = self.swizzle([lanes.get(element, 0) for element in range(length)], data)
            mask = self.swizzle([lanes.get(e, WARP_SIZE) for e in range(length)], self.active.value, nobody)
            self.builder.emit(ops.STORE_MASKED, start.value, values, mask, attr=Access(instr.attr.space))
        return []

    def indexed(self, instr: Instr) -> Parts:
        base, operands = self.scalar(instr.args[0]), [self.lanes(arg).value for arg in instr.args[1:]]
        op, type = (ops.SCATTER, VOID) if instr.type is VOID else (ops.GATHER, vector(instr.type, WARP_SIZE))
        return [self.builder.emit(op, base, *operands, self.active.value, attr=instr.attr, type=type)]

    def access(self, instr: Instr) -> Parts | None:
        shared = self.uniformity.widest(instr.args)
        if instr.op is ops.LOAD and shared < Level.LANE:
            shared = max(shared, Level.WARP)
            if shared is Level.WARP or not instr.attr.volatile:
                loaded = self.each_part(instr, shared)
                return loaded if shared is self.level(instr) else self.broaden(loaded, shared, self.level(instr))
        if instr.op is ops.STORE and shared <= Level.WARP:
            return None
        return self.lane_by_lane(instr)

    def lane_by_lane(self, instr: Instr) -> Parts:
        """A scalar loop over the active lanes, which finds its operands in the frame."""
        builder = self.builder
        slots = [constant(builder, I32, index * _SPILL_BYTES) for index in range(4)]
        for arg, slot in zip(instr.args, slots, strict=False):
            if self.level(arg) is not Level.WARP:
                slot.store(self.lanes(arg), _FRAME)

        def step(left: Term) -> list[Term]:
            lane = left.lowest_bit()
            args = [
                self.scalar(arg)
                if self.level(arg) is Level.WARP
                else (slot + lane * arg.type.size).load(arg.type, _FRAME).value
                for arg, slot in zip(instr.args, slots, strict=False)
            ]
            result = Term(builder, builder.like(instr, *args))
            if instr in self.used:
                (slots[3] + lane * instr.type.size).store(result, _FRAME)
            rest = left & left - 1
            return [rest.ne(0), rest]

        iterate([self.active.bits()], step)
        return [slots[3].load(vector(instr.type, WARP_SIZE), _FRAME).value] if instr in self.used else []
