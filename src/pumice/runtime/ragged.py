"""A dispatch by thread count, as launches that each have blocks of one size."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from pumice.ir.program import Size3, as_size


def launches(threads: Size3, block: Size3) -> Iterator[tuple[Size3, Size3, dict[str, int]]]:
    """Each one's grid and block, and the launch values that tell it of the others."""
    for parts in product(*map(_parts, "xyz", threads, block)):
        grid, sizes, values = zip(*parts, strict=True)
        yield as_size(grid, "grid"), as_size(sizes, "block"), {k: v for axis in values for k, v in axis.items()}


def _parts(axis: str, threads: int, full: int) -> Iterator[tuple[int, int, dict[str, int]]]:
    """Along one axis: the whole blocks, then the ragged one."""
    whole, rest = divmod(threads, full)
    for first, count, size in ((0, whole, full), (whole, 1, rest)):
        if count and size:
            values = {
                "earlier_groups": first,
                "other_groups": whole + bool(rest) - count,
                "missing_threads": full - size,
            }
            values |= {"earlier_threads": first * full, "other_threads": threads - count * size}
            yield count, size, {f"{name}_{axis}": value for name, value in values.items()}
