"""Random array indices and conditions that are patterns of the thread's index, for `random_cuda`.

Each is an expression that means the same in C++ and in Python, so the generator can work it out for every thread,
and knows which elements it reaches. Nothing negative is ever divided or shifted. The expressions use `x`, `y` and
`z` (the thread's place), `t` (its linear index) and the kernel's parameters `n` and `m`.
"""

from math import prod
from typing import NamedTuple

import numpy as np

LAYERS = 4  # how many elements of an array a thread may use through one pattern
LARGEST_INDEX = 1000  # so that a shared array of the largest struct fits in the 32 KB that lavapipe has
ROW_LENGTHS = [2, 3, 4, 4, 5, 8, 8, 8, 16, 16, 32, 32]


class Pattern(NamedTuple):
    """A thread for which `guard` holds uses the elements `index + layer * layer_step`, for each of the layers."""

    index: str
    guard: str | None
    layer_step: int
    end: int  # one past the last element


class Patterns:
    def __init__(self, rng, block, n, m):
        self.rng = rng
        self.block = block
        self.threads = prod(block)
        t = np.arange(self.threads)
        width, height, _ = block
        self.names = {"t": t, "x": t % width, "y": t // width % height, "z": t // (width * height), "n": n, "m": m}

    def evaluate(self, expression):
        values = eval(expression.replace("/", "//"), {}, self.names)
        return np.broadcast_to(values, self.threads)

    def condition(self):
        rng = self.rng
        row = rng.choice(ROW_LENGTHS)
        column = rng.randrange(row)
        thread = rng.randrange(self.threads)
        if rng.random() < 0.45:
            return "t < n"
        return rng.choice([
            "t >= m", "t + m < n", "x < n", "y <= m", "x >= m", "(t & m) == 0", f"t % {row} < m", f"t / {row} != m",
            f"t < {thread}", f"t >= {thread}", f"t != {thread}", f"t % {row} == {column}", f"t % {row} != {column}",
            f"t % {row} <= {column}", f"t / {row} % 2 == 0", "(x + y) % 2 == 0", f"(t < n) & (t % {row} >= {column})",
        ])  # fmt: skip

    def order(self):
        """Returns another numbering of the threads."""
        rng = self.rng
        _, height, depth = self.block
        row = rng.choice(ROW_LENGTHS)
        if rng.random() < 0.6:
            return "t"
        return rng.choice([
            f"({self.threads - 1} - t)", f"(t ^ {rng.randint(1, 31)})", f"(t ^ (t >> {rng.randint(1, 5)} & {row - 1}))",
            f"((t + {rng.randint(1, 9)}) % {self.threads})", f"((t + m) % {self.threads})", "(t ^ m)",
            f"(t / {row} * {row} + {row - 1} - t % {row})", f"((x * {height} + y) * {depth} + z)",
        ])  # fmt: skip

    def layout(self):
        """Returns an index, which several threads may share."""
        rng = self.rng
        width, height, _ = self.block
        t = self.order()
        row = rng.choice(ROW_LENGTHS)
        pitch = row + rng.choice([1, 1, 2, 3, 5, row, 3 * row, 36])
        gap = rng.randint(1, 20)
        if rng.random() < 0.35:
            return f"{t} / {row} * {pitch} + {t} % {row}"
        return rng.choice([
            t, t, f"{t} + m", f"{t} * m", f"{t} * {rng.randint(2, 5)}", f"{t} + {t} / {row}", f"{t} / {row}",
            f"{t} % {row}", f"{t} % {row} * {self.threads // row + rng.randint(1, 3)} + {t} / {row}",
            f"{t} / {row} * {pitch + gap} + {t} % {row} + ({t} % {row} >= {rng.randrange(row)}) * {gap}",
            f"{t} / {row} * ({row} + m) + {t} % {row}", f"{t} / {row} * {2 * pitch} + {t} % {row} * 2",
            f"{t} / {row} * {pitch} + ({t} % {row} ^ {t} / {row} % {row})", f"{t} + ({t} >= n) * {gap}",
            f"(z * {height} + y) * {width + gap} + x", f"(z * {width} + x) * {height + 1} + y", "x", "y + m",
        ])  # fmt: skip

    def pattern(self, exclusive):
        """If the pattern is `exclusive`, no two threads reach the same element."""
        rng = self.rng
        while True:
            index = self.layout()
            guard = self.condition() if rng.random() < 0.7 else None
            reached = self.evaluate(index)
            if guard:
                reached = reached[self.evaluate(guard)]
            if not reached.size:
                continue
            # Threads that the guard stops may get an index below 0.
            shift = rng.choice([0, 1, 1, 2, 3, 7, -int(reached.min())])
            reached = reached + shift
            layer_step = rng.choice([0, 0, 1, self.threads, int(reached.max()) + rng.randint(1, 4)])
            elements = np.add.outer(reached, np.unique(np.arange(LAYERS) * layer_step))
            is_shared = np.unique(elements).size < elements.size
            if elements.max() < LARGEST_INDEX and not (exclusive and is_shared):
                return Pattern(_shifted(index, shift), guard, layer_step, int(elements.max()) + 1)


def _shifted(index, shift):
    if shift < 0:
        return f"{index} - {-shift}"
    return f"{index} + {shift}" if shift else index
