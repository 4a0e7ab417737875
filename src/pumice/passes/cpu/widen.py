"""Makes one CPU thread run a warp: what varies by lane becomes a vector, and the rest stays scalar.

    %column: i32 = lane_column                  %column: vector<i32, 32> = construct i32 0, i32 1, ...
    %wanted: bool = ult %column, %n             %ns: vector<i32, 32> = splat %n
    if %wanted {                          =>    %wanted: vector<bool, 32> = ult %column, %ns
      store_row[global, 4] %p, %column, ...     store_masked[global] %p, %column, %wanted
    } {
    }

Arithmetic simply changes its type. This module has the rules for the operations between lanes and for failures.
`vector_accesses` has those for memory, and `matrices.kernel` those for matrices.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import reduce
from operator import and_, or_

from pumice.ir import ops
from pumice.ir.forms import Form
from pumice.ir.matching import is_per_lane
from pumice.ir.nodes import Instr, Region, Value, const
from pumice.ir.ops import Op
from pumice.ir.program import Program, Routine
from pumice.ir.target import Target
from pumice.ir.terms import Term, query, terms
from pumice.ir.types import BOOL, I32, VOID, length_of, vector
from pumice.passes import compiler_pass
from pumice.passes.analysis.thread_tables import ThreadTables
from pumice.passes.analysis.uniformity import Level
from pumice.passes.cpu.matrices.kernel import matrix_rules
from pumice.passes.cpu.vector_accesses import VectorAccesses
from pumice.passes.cpu.vectors import WarpVectors
from pumice.passes.lower.floats import lower_floats
from pumice.passes.lower.integers import lower_integers
from pumice.passes.threads.spread import Parts


@compiler_pass(takes=Form.PLANNED, gives=Form.VECTOR, after=[lower_floats, lower_integers])
def widen(program: Program) -> None:
    _Widener(program.region, program.target, program.routines).spread(program.region)


class _Widener(WarpVectors):
    def __init__(self, region: Region, target: Target, routines: Sequence[Routine]) -> None:
        super().__init__(region, target)
        self.routines = routines
        self.tables = ThreadTables(region, target)
        # A rule that returns None leaves the instruction to be repeated on each part of its operands.
        self.rules: dict[Op, Callable[[Instr], Term | Parts | None]] = {
            ops.LANE_ROW: lambda instr: [const(I32, row) for row in range(self.rows)],
            ops.LANE_COLUMN: self.lane_column,
            ops.ROW_FIRST: self.row_first,
            ops.ANY_LANE: self.any_lane,
            ops.SELECT: self.select,
            ops.ACTIVE_LANES: lambda instr: self.active.bits(),
            ops.BALLOT: self.ballot,
            ops.SHUFFLE: self.shuffle,
            ops.BARRIER_COUNT: self.barrier_count,
            # `guarded` builds the `if` that this steers.
            ops.EACH_LANE: lambda instr: [],
            # Lanes in lockstep have nothing to wait for.
            ops.WARP_SYNC: lambda instr: [],
            ops.FAULT: self.fault,
            ops.REQUIRE: self.require,
            ops.VERIFY: self.verify,
            ops.ROUTINE: self.routine,
            ops.ROUTINE_RESULT: self.routine_result,
            ops.CONSTRUCT: self.construct,
            ops.SPLAT: self.splat_record,
            ops.EXTRACT: self.extract,
            **matrix_rules(self),
            **VectorAccesses(self, region).rules,
        }

    def special(self, instr: Instr) -> Parts | None:
        rule = self.rules.get(instr.op)
        if rule is None:
            return None
        built = rule(instr)
        return [built.value] if isinstance(built, Term) else built

    def guarded(self, instr: Instr) -> None:
        if is_per_lane(instr):
            self.bind(instr.results, self.lane_loop().run(instr.regions[0]))
        else:
            super().guarded(instr)

    def lane_column(self, instr: Instr) -> Parts:
        columns = [const(I32, lane % self.columns) for lane in range(self.width)]
        return [self.builder.emit(ops.CONSTRUCT, *columns, type=vector(I32, self.width))]

    def row_first(self, instr: Instr) -> Parts:
        (operand,) = instr.args
        if self.level(operand) is not Level.LANE:
            return self.at(operand, self.level(instr))
        lanes = self.as_vector(operand)
        first_lanes = range(0, self.width, self.columns)
        return [lanes.apply(ops.EXTRACT, attr=lane, type=instr.type).value for lane in first_lanes]

    def any_lane(self, instr: Instr) -> Term:
        (condition,) = instr.args
        if self.level(condition) is Level.LANE:
            return self.as_vector(condition).bits().ne(0)
        return reduce(or_, terms(self.builder, self.own_parts(condition)))

    def construct(self, instr: Instr) -> Parts | None:
        if self.level(instr) is not Level.LANE:
            return None
        return [self.interleave([self.as_vector(field).value for field in instr.args])]

    def splat_record(self, instr: Instr) -> Parts | None:
        if self.level(instr) is not Level.LANE:
            return None
        return [self.repeat_lanes(self.as_vector(instr.args[0]).value, length_of(instr.type))]

    def extract(self, instr: Instr) -> Parts | None:
        if self.level(instr) is not Level.LANE:
            return None
        return [self.field(self.as_vector(instr.args[0]).value, instr.attr)]

    def select(self, instr: Instr) -> Term | Parts | None:
        """A condition that the warp shares stays a scalar, and chooses between whole vectors."""
        condition, then, otherwise = instr.args
        if self.level(instr) is not Level.LANE:
            return None
        if self.level(condition) is not Level.WARP or condition.type is not BOOL:
            return [self.choose(*(self.as_vector(operand).value for operand in instr.args))]
        return self.as_scalar(condition).select(self.as_vector(then), self.as_vector(otherwise))

    def ballot(self, instr: Instr) -> Parts:
        condition, members = instr.args
        level = self.level(instr)
        votes = (self.as_vector(condition) & self.active).bits().value
        if level is not Level.WARP:
            (votes,) = self.broaden([votes], Level.WARP, level)
        return [self.builder.emit(ops.AND, votes, self.at(members, level)[0])]

    def shuffle(self, instr: Instr) -> Term:
        data, source, _ = instr.args
        offered = self.as_vector(data)
        if known_sources := self.tables.by_lane(source):
            picks = [lane % self.width for lane in known_sources]
            picked = Term(self.builder, self.swizzle(picks, offered.value))
        else:
            picked = offered.apply(ops.PERMUTE, self.as_vector(source), type=offered.type)
        if self.level(instr) is Level.LANE:
            return picked
        return picked.apply(ops.EXTRACT, attr=0, type=I32)

    def barrier_count(self, instr: Instr) -> Term:
        in_this_warp = self.as_vector(instr.args[0]).bits().popcount().resize(I32)
        return in_this_warp.apply(ops.BLOCK_SUM)

    def fault(self, instr: Instr) -> Parts:
        is_idle = self.active.bits().eq(0)
        with self.builder.unless(is_idle.apply(ops.EXPECT).value):
            self.builder.like(instr)
        return []

    def require(self, instr: Instr) -> Parts | None:
        (condition,) = instr.args
        if self.level(condition) is Level.WARP:
            return None
        with self.unless_scalars_prove(condition):
            self.builder.like(instr, self.failing_lanes(condition).eq(0).value)
        return []

    def verify(self, instr: Instr) -> Parts:
        """The first lane that fails makes the report."""
        condition, report, detail = instr.args
        with self.unless_scalars_prove(condition):
            failing = self.failing_lanes(condition)
            with self.builder.unless(failing.eq(0).apply(ops.EXPECT).value):
                lane = failing.lowest_bit().resize(I32)
                thread = query(self.builder, ops.WARP_ID) * self.width + lane
                lanes = self.lane_loop()
                read_report = lanes.reader(report)
                read_detail = lanes.reader(detail)
                read_report(lane).apply(ops.REPORT, read_detail(lane), thread)
        return []

    def routine(self, instr: Instr) -> Parts:
        count = len(self.routines[instr.attr].scalars)
        scalars = map(self.scalar, instr.args[:count])
        vectors = [self.as_vector(argument).value for argument in instr.args[count:]]
        warp = query(self.builder, ops.WARP_ID).value
        type = VOID if instr.type is VOID else vector(instr.type, self.width)
        return [self.builder.emit(ops.ROUTINE, warp, *scalars, self.active.value, *vectors, attr=instr.attr, type=type)]

    def routine_result(self, instr: Instr) -> Parts:
        self.builder.like(instr, self.as_vector(instr.args[0]).value)
        return []

    def failing_lanes(self, condition: Value) -> Term:
        """Returns a bit for each active lane in which a condition does not hold."""
        return (self.active & ~self.as_vector(condition)).bits()

    def unless_scalars_prove(self, condition: Value) -> AbstractContextManager[object]:
        """Skips the code built inside, if a condition that is held in scalars is true for every row."""
        if self.level(condition) is Level.LANE:
            return nullcontext()
        holds_everywhere = reduce(and_, terms(self.builder, self.own_parts(condition)))
        return self.builder.unless(holds_everywhere.apply(ops.EXPECT).value)
