"""Operations across a SIMD group or a quad. They involve whichever lanes are active."""

from __future__ import annotations

from collections.abc import Callable

from pumice.ir import ops
from pumice.ir.terms import Term, iterate, query
from pumice.ir.types import F32
from pumice.library import floats, warps

Combine = Callable[[Term, Term], Term]


def _lane(x: Term) -> Term:
    return query(x.builder, ops.LANE_ID)


def _active(x: Term) -> Term:
    return query(x.builder, ops.ACTIVE_LANES)


def votes(holds: Term) -> Term:
    return holds.apply(ops.BALLOT, _active(holds))


def is_uniform(x: Term) -> Term:
    return votes(x.bits().ne(warps.shuffle(x, _active(x).lowest_bit(), _active(x)).bits())).eq(0)


def shuffle(x: Term, width: int, source: Callable[[Term], Term]) -> Term:
    """`source` maps a lane's index in its group to another's. Past the group's ends, a lane keeps its own value."""
    lane = _lane(x)
    index = source(lane & width - 1)
    return warps.shuffle(x, (index < width).select(lane & -width | index, lane), _active(x))


def shuffle_and_fill(direction: int, x: Term, filler: Term, delta: Term, modulo: Term) -> Term:
    """In each run of `modulo` lanes, `x` moves along, and `filler` follows it in from the other end."""
    lane, active = _lane(x), _active(x)
    last = modulo.resize(lane.type) - 1 & 31
    index = (lane & last) + delta.resize(lane.type) * direction
    source = lane & ~last | index & last
    return (index <= last).select(warps.shuffle(x, source, active), warps.shuffle(filler, source, active))


def reduce(x: Term, width: int, combine: Combine) -> Term:
    return warps.reduce(x, _active(x), combine, width)


def prefix(x: Term, combine: Combine, identity: Term | None) -> Term:
    """Exclusive, if it has an identity. Each step doubles how far back a lane looks, counting active lanes only."""
    active = _active(x)
    previous = earlier = 31 - (active & (active.like(1) << _lane(x)) - 1).clz()  # -1 if there is none
    for _ in range(5):
        x = earlier.slt(0).select(x, combine(warps.shuffle(x, earlier & 31, active), x))
        earlier = earlier.slt(0).select(earlier, warps.shuffle(earlier, earlier & 31, active))
    return x if identity is None else previous.slt(0).select(identity, warps.shuffle(x, previous & 31, active))


# Of an 8 by 8 matrix, the lane with the bits b4..b0 holds the row b4 b2 b1, in the columns b3 b0 0 and b3 b0 1.
_ROW_BITS, _COLUMN_BITS = 0b10110, 0b01001


def matrix_addresses(
    base: Term, size: int, stride: list[Term], origin: list[Term], transpose: list[Term]
) -> list[Term]:
    lane = _lane(base)
    row, column = (n.resize(base.type) for n in (lane >> 2 & 4 | lane >> 1 & 3, lane >> 1 & 4 | lane << 1 & 2))
    left, top, pitch = (n.resize(base.type) for n in (*origin, *stride))
    places = [(transpose[0].select(row, column + n), transpose[0].select(column + n, row)) for n in range(2)]
    return [base + ((top + y) * pitch + left + x) * size for x, y in places]


def multiply_accumulate(*matrices: list[Term]) -> list[Term]:
    """A times B plus C, in f32."""
    a, b, c = ([floats.convert(x, F32) for x in matrix] for matrix in matrices)
    lane, active = _lane(a[0]), _active(a[0])

    def step(pair: Term, *sums: Term) -> list[Term]:
        in_row = lane & _ROW_BITS | pair >> 1 << 3 | pair & 1
        for half, element in enumerate(a):
            in_column = lane & _COLUMN_BITS | pair >> 1 << 4 | (pair & 1) << 2 | half << 1
            factor = warps.shuffle(element, in_row, active)
            sums = tuple(
                factor.fma(warps.shuffle(y, in_column, active), total) for y, total in zip(b, sums, strict=True)
            )
        return [pair.ne(3), pair + 1, *sums]

    return iterate([lane.like(0), *c], step)[1:]
