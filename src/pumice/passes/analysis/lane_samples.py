"""Guesses how a value differs from lane to lane, by computing it for a few warps from made-up inputs.

With 1,024 for `%n` in one trial and 5,376 in another, `(lane / 4) * %n + lane % 4` shows that the lanes go in runs of
four. This sees through any arithmetic, but proves nothing: code that relies on it must test it at run time.
"""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from pumice.ir import ops
from pumice.ir.dataflow import incoming_values
from pumice.ir.nodes import Const, Instr, Region, Undef, Value
from pumice.ir.target import Target
from pumice.ir.types import I32, Int
from pumice.passes.analysis.thread_tables import evaluate_each
from pumice.passes.analysis.uniformity import Level, Uniformity

# Sizes, strides and bases tend to be large and round, so a made-up number that a warp shares is a multiple of this.
_ROUND = 256
_LARGEST_MULTIPLE = 1 << 12
# Two trials could agree by chance.
_FEWEST_TRIALS = 3
# This bounds the recursion. A value that lies deeper is taken for an input.
_LONGEST_CHAIN = 60


class LaneSamples:
    def __init__(self, region: Region, uniformity: Uniformity, target: Target) -> None:
        self.uniformity = uniformity
        self.lanes = target.lanes
        self.incoming = incoming_values(region)
        # The seed is fixed, so that a kernel always gets the same code.
        self.random = Random(0)
        # Each bit of the warp's number gets a trial.
        warps = [0, *(1 << bit for bit in range((target.warps - 1).bit_length()))]
        warps += [0] * (_FEWEST_TRIALS - len(warps))
        self.trials = len(warps)
        lanes = list(range(self.lanes)) * self.trials
        self.indices = {
            ops.WARP_ID: [warp for warp in warps for _ in range(self.lanes)],
            ops.LANE_ROW: [lane // target.columns for lane in lanes],
            ops.LANE_COLUMN: [lane % target.columns for lane in lanes],
        }
        self.known: dict[Value, Sequence[int]] = {}

    def by_trial(self, value: Value) -> list[Sequence[int]]:
        """Returns a value's bits in each lane, for each trial."""
        samples = self.samples(value, depth=0)
        return [samples[start : start + self.lanes] for start in range(0, len(samples), self.lanes)]

    def samples(self, value: Value, depth: int) -> Sequence[int]:
        if value not in self.known:
            computed = self.compute(value, depth + 1) if depth < _LONGEST_CHAIN else None
            self.known[value] = computed or self.make_up(value, self.sharers(value))
        return self.known[value]

    def compute(self, value: Value, depth: int) -> Sequence[int] | None:
        if not isinstance(value.type, Int):
            return None
        if isinstance(value, Const):
            return [value.bits] * (self.trials * self.lanes)
        if not isinstance(value, Instr):
            # A loop is expected to keep the shape with which it starts, and a branch to take its first arm.
            choices = [choice for choice in self.incoming.get(value, ()) if not isinstance(choice, Undef)]
            return self.samples(choices[0], depth) if choices and self.uniformity[value] > Level.WARP else None
        op = value.op
        if op in self.indices:
            return self.indices[op]
        if op is ops.LOAD and not value.attr.volatile:
            # Lanes that load from one place get one value.
            return self.make_up(value, self.samples(value.args[0], depth))
        if op is ops.SHUFFLE:
            offered, sources = (self.samples(operand, depth) for operand in value.args[:2])
            return [offered[index - index % self.lanes + source % self.lanes] for index, source in enumerate(sources)]
        if op in ops.CHOICES and (unclamped := self.unclamped(value)):
            return self.samples(unclamped, depth)
        if op.evaluate or op is ops.SELECT:
            return evaluate_each(value, [self.samples(operand, depth) for operand in value.args])
        return None

    def unclamped(self, choice: Instr) -> Value | None:
        """A limit that is known only at run time, and that the warp shares, is expected not to apply."""
        shared, other = sorted(choice.args[-2:], key=self.uniformity.__getitem__)
        is_clamp = self.uniformity[shared] <= Level.WARP < self.uniformity[other] and not isinstance(shared, Const)
        return other if is_clamp else None

    def sharers(self, value: Value) -> Sequence[int]:
        """Returns a number for each sample, which is the same wherever an unknown value must be."""
        group = self.lanes if self.uniformity[value] <= Level.WARP else 1
        return [index // group for index in range(self.trials * self.lanes)]

    def make_up(self, value: Value, keys: Sequence[int]) -> Sequence[int]:
        """Returns random samples that are equal where the keys are, within each trial."""
        mask = (1 << value.type.bits) - 1
        step = _ROUND if value.type.bits >= I32.bits and self.uniformity[value] <= Level.WARP else 1
        places = [(index // self.lanes, key) for index, key in enumerate(keys)]
        numbers = {place: self.random.randrange(1, _LARGEST_MULTIPLE) * step & mask for place in dict.fromkeys(places)}
        return [numbers[place] for place in places]
