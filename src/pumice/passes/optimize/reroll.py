"""Rolls up long code that repeats, such as a loop that `#pragma unroll` has written out.

    %a: f32 = load[global] (%p + 0)                 loop i32 0, %start (%trip: i32, %sum: f32) {
    %s: f32 = fadd %start, %a                         %a: f32 = load[global] (%p + 64 * %trip)
    %b: f32 = load[global] (%p + 64)        =>        %s: f32 = fadd %sum, %a
    %t: f32 = fadd %s, %b                             yield %again, %next, %s, %s
    ...                                             }

A GPU gains from the unrolling. A CPU makes far more code of each instruction, so it would only take longer to compile,
and then run out of its instruction cache.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.dataflow import free_values
from pumice.ir.forms import Form
from pumice.ir.nodes import Const, Instr, Region, Value, const, walk
from pumice.ir.program import Program
from pumice.ir.rewrite import substitute
from pumice.ir.terms import Term
from pumice.ir.types import I32, I64
from pumice.passes import compiler_pass

# With at least this many instructions in a trip, the loop's overhead and its lost constants do not matter.
_SHORTEST_TRIP = 300
# Code is rolled up only if that removes at least this many instructions.
_LEAST_SAVING = 3000
# Three trips are the fewest that show whether a constant takes even steps.
_FEWEST_TRIPS = 3
# A repetition is sought by looking for this many statements again, and this many of the matches are tried.
_PROBE_LENGTH = 16
_MOST_MATCHES = 256


class _Repetition(NamedTuple):
    """`trips` runs of `period` statements each, from the position `start` in a region."""

    start: int
    period: int
    trips: int

    @property
    def end(self) -> int:
        return self.start + self.period * self.trips


@compiler_pass(takes=Form.KERNEL)
def reroll(program: Program) -> bool:
    instrs = program.region.walk()
    if len(instrs) < _LEAST_SAVING:
        return False
    has_changed = False
    regions = [program.region, *(region for instr in instrs for region in instr.regions)]
    # The inner regions come first, since rolling up an outer one drops the later copies of those.
    for region in reversed(regions):
        if len(region.body) > _PROBE_LENGTH and len(region.walk()) >= _LEAST_SAVING:
            has_changed |= _reroll_between(region, 0, len(region.body))
    return has_changed


def _reroll_between(region: Region, start: int, end: int) -> bool:
    """Rolls up what repeats around the middle of some statements, and then searches on either side."""
    if len(walk(region.body[start:end])) < _LEAST_SAVING or end - start <= _PROBE_LENGTH:
        return False
    for found in _repetitions(region.body[start:end]):
        repetition = found._replace(start=start + found.start)
        length = len(region.body)
        if _Roller(region, repetition).roll():
            removed = length - len(region.body)
            _reroll_between(region, repetition.end - removed, end - removed)
            _reroll_between(region, start, repetition.start)
            return True
    middle = (start + end) // 2
    has_changed = _reroll_between(region, middle, end)
    return _reroll_between(region, start, middle) or has_changed


def _shape(statement: Instr) -> Hashable:
    """Returns all that there is to know of a statement, but for which values it uses."""
    return tuple(
        (
            instr.op,
            instr.attr,
            *(value.type for value in (*instr.definitions(), *instr.uses())),
            *(len(region.body) for region in instr.regions),
        )
        for instr in statement.walk()
    )


def _repetitions(statements: Sequence[Instr]) -> Iterator[_Repetition]:
    """Yields the best run of statements of like shapes around the middle, and then that run without its ends."""
    letters: dict[Hashable, str] = {}
    text = "".join(letters.setdefault(_shape(statement), chr(len(letters))) for statement in statements)
    sizes = [0, *accumulate(len(statement.walk()) for statement in statements)]
    middle = len(text) // 2

    def saving(repetition: _Repetition) -> int:
        return sizes[repetition.end] - sizes[repetition.start + repetition.period]

    candidates = [
        _longest_run(text, middle, match - middle)
        for match in islice(_later_matches(text, middle), _MOST_MATCHES)
        if sizes[match] - sizes[middle] >= _SHORTEST_TRIP
    ]
    if candidates:
        best = max(candidates, key=saving)
        # The first and the last trip may take their operands from elsewhere.
        inner = _Repetition(best.start + best.period, best.period, best.trips - 2)
        yield from (run for run in (best, inner) if run.trips >= _FEWEST_TRIPS and saving(run) >= _LEAST_SAVING)


def _later_matches(text: str, position: int) -> Iterator[int]:
    probe = text[position : position + _PROBE_LENGTH]
    while (position := text.find(probe, position + 1)) >= 0:
        yield position


def _longest_run(text: str, position: int, period: int) -> _Repetition:
    trip = text[position : position + period]
    start = position
    while start >= period and text.startswith(trip, start - period):
        start -= period
    end = position
    while text.startswith(trip, end):
        end += period
    return _Repetition(start, period, (end - start) // period)


class _Roller:
    """The first trip becomes the loop's body. Each of its operands must follow one rule from trip to trip."""

    def __init__(self, region: Region, repetition: _Repetition) -> None:
        self.region = region
        self.repetition = repetition
        starts = range(repetition.start, repetition.end, repetition.period)
        self.trips = [walk(region.body[start : start + repetition.period]) for start in starts]
        # This has the trip that defines each value, and the value that corresponds to it in the first trip.
        self.origins: dict[Value, tuple[int, Value]] = {}
        for number, trip in enumerate(self.trips):
            for instr, first in zip(trip, self.trips[0], strict=True):
                pairs = zip(instr.definitions(), first.definitions(), strict=True)
                self.origins.update((value, (number, counterpart)) for value, counterpart in pairs)
        self.body = Region([Value(I32)])
        self.builder = Builder(self.body)
        # Each value that the loop carries has a parameter, under its first value and its next.
        self.carried: dict[tuple[Value, Value], Value] = {}

    def operand(self, values: Sequence[Value]) -> Value | None:
        """Returns what stands in the loop for an operand that has these values in the trips, if they follow a rule."""
        first = values[0]
        origins = [self.origins.get(value) for value in values]
        if origins == [(number, first) for number in range(len(values))]:
            return first
        if origins[0] is not None:
            return None
        if origins[1] is not None:
            _, following = origins[1]
            if origins[1:] != [(number, following) for number in range(len(values) - 1)]:
                return None
            return self.carried.setdefault((first, following), Value(first.type))
        if all(value is first for value in values):
            return first
        return self.progression(values)

    def progression(self, values: Sequence[Value]) -> Value | None:
        type = values[0].type
        numbers = [value.bits for value in values if isinstance(value, Const)]
        steps = {(later - earlier) % (1 << type.bits) for earlier, later in pairwise(numbers)}
        if len(numbers) < len(values) or len(steps) > 1 or type not in (I32, I64):
            return None
        (counter,) = self.body.params
        return (Term(self.builder, counter).resize(type) * steps.pop() + numbers[0]).value

    def roll(self) -> bool:
        """Returns whether the trips could be made a loop. Nothing changes otherwise."""
        start, period, trips = self.repetition
        rest = Region(yields=self.region.yields)
        rest.body = self.region.body[self.repetition.end :]
        used_later = [value for value in free_values(rest) if value in self.origins]
        if any(self.origins[value][0] != trips - 1 for value in used_later):
            return False
        new_uses = []
        for copies in zip(*self.trips, strict=True):
            operands = [self.operand(values) for values in zip(*(copy.uses() for copy in copies), strict=True)]
            if None in operands:
                return False
            new_uses.append([operand for operand in operands if operand is not None])
        for instr, uses in zip(self.trips[0], new_uses, strict=True):
            _set_uses(instr, uses)

        self.body.body += self.region.body[start : start + period]
        (counter,) = self.body.params
        following = Term(self.builder, counter) + 1
        self.body.params += self.carried.values()
        nexts = [value for _, value in self.carried]
        exits = [self.origins[value][1] for value in used_later]
        self.body.yields = [following.ne(trips).value, following.value, *nexts, *exits]

        del self.region.body[start:]
        starts = [const(I32, 0), *(first for first, _ in self.carried)]
        loop = Builder(self.region).construct(ops.LOOP, starts, [self.body], [value.type for value in exits])
        substitute(rest, dict(zip(used_later, loop.results, strict=True)))
        self.region.body += rest.body
        self.region.yields = rest.yields
        return True


def _set_uses(instr: Instr, values: list[Value]) -> None:
    """Replaces all that `Instr.uses` lists."""
    remaining = iter(values)
    instr.args = list(islice(remaining, len(instr.args)))
    for region in instr.regions:
        region.yields = list(islice(remaining, len(region.yields)))
