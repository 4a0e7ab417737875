"""Functions of floats, geometry and matrices, within the precision that Vulkan asks for."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import and_, or_

from pumice.ir import ops
from pumice.ir.attributes import LOOSE, Rounding
from pumice.ir.terms import Term
from pumice.ir.types import F64, I32, I64
from pumice.library import accurate, approximate, floats, softfloat
from pumice.library.shading.use import Each, Operand, Use, Whole, leaf_types

Scalars = list[Term]
_SUBNORMAL_SHIFT = 64  # Times 2 to this power, every subnormal f64 is normal.


def _rounded(direction: Rounding, x: Term) -> Term:
    return x.apply(ops.FROUND, attr=LOOSE._replace(rounding=direction))


_floor = partial(_rounded, Rounding.DOWN)
_trunc = partial(_rounded, Rounding.ZERO)


def _min(a: Term, b: Term) -> Term:
    """A NaN gives way, as it does on GPUs, though Vulkan does not promise it."""
    return ((b < a) | ~a.eq(a)).select(b, a)


def _max(a: Term, b: Term) -> Term:
    return ((a < b) | ~a.eq(a)).select(b, a)


def _other_side(x: Term) -> Term:
    """Returns the other leg of a right triangle that has the leg x and a hypotenuse of 1."""
    return ((1 - x) * (1 + x)).apply(ops.SQRT)


def _smooth_step(low: Term, high: Term, x: Term) -> Term:
    t = _min(_max((x - low) / (high - low), x.like(0)), x.like(1))
    return t * t * (3 - 2 * t)


def _ldexp(x: Term, n: Term) -> Term:
    if x.type is not F64:
        return accurate.in_f32(accurate.ldexp, x, n)
    # The exponent may span twice the range of f64, so it is applied in three parts that are each a normal f64.
    limit = 3 * (F64.bias - 1)
    n = n.resize(I32, signed=True).smax(-limit).smin(limit)
    first = n.apply(ops.SDIV, 3)
    second = (n - first).sar(1)
    for part in (first, second, n - first - second):
        x *= ((part + F64.bias).resize(I64) << F64.fraction_bits).bitcast(F64)
    return x


def _frexp(use: Use, values: Operand) -> Scalars:
    """Works in f64 for every format. A zero, an infinity or a NaN stays as it is, with the exponent 0."""
    fractions = []
    exponents = []
    for value in values:
        x = floats.convert(value, F64)
        is_tiny = softfloat.is_tiny(x)
        is_ordinary = ~(softfloat.is_zero(x) | (softfloat.magnitude(x) >= F64.infinity))
        bits = is_tiny.select(x * 2.0**_SUBNORMAL_SHIFT, x).bits()
        field = (bits >> F64.fraction_bits) & ((1 << F64.exponent_bits) - 1)
        exponent = field.resize(I32) - (F64.bias - 1) - is_tiny.select(_SUBNORMAL_SHIFT, 0, I32)
        fraction = ((bits & ~F64.infinity) | F64.encode(0.5)).bitcast(F64)
        fractions.append(is_ordinary.select(floats.convert(fraction, value.type), value))
        exponents.append(is_ordinary.select(exponent, 0).resize(leaf_types(use.type)[-1], signed=True))
    return fractions + exponents


def _modf(use: Use, values: Operand) -> Scalars:
    fractions = [softfloat.is_infinite(x).select(0, x - _trunc(x)) for x in values]
    return fractions + [_trunc(x) for x in values]


def _length(use: Use, v: Scalars) -> Term:
    if len(v) == 1:
        return abs(v[0])
    return use.dot(v, v).apply(ops.SQRT)


def _cross(use: Use, a: Scalars, b: Scalars) -> Scalars:
    return [a[i] * b[j] - b[i] * a[j] for i, j in ((1, 2), (2, 0), (0, 1))]


def _normalize(use: Use, v: Scalars) -> Scalars:
    length = _length(use, v)
    return [x / length for x in v]


def _reflect(use: Use, incident: Scalars, normal: Scalars) -> Scalars:
    twice = use.dot(normal, incident) * 2
    return [i - twice * n for i, n in zip(incident, normal, strict=True)]


def _refract(use: Use, incident: Scalars, normal: Scalars, ratio: Scalars) -> Scalars:
    eta = floats.convert(ratio[0], normal[0].type)
    cosine = use.dot(normal, incident)
    k = 1 - eta * eta * (1 - cosine * cosine)
    along = eta * cosine + k.apply(ops.SQRT)
    return [(k < 0).select(0, eta * i - along * n) for i, n in zip(incident, normal, strict=True)]


def _columns(matrix: Operand) -> list[Scalars]:
    return [matrix[start : start + matrix.type.rows] for start in range(0, len(matrix), matrix.type.rows)]


def _rows(matrix: Operand) -> list[Scalars]:
    return [matrix[start :: matrix.type.rows] for start in range(matrix.type.rows)]


def _cofactor(use: Use, columns: Sequence[Scalars], column: int, row: int) -> Term:
    minor = [[x for r, x in enumerate(line) if r != row] for c, line in enumerate(columns) if c != column]
    value = _determinant(use, minor)
    return -value if (column + row) % 2 else value


def _determinant(use: Use, columns: Sequence[Scalars]) -> Term:
    """Expands the determinant along the first column, by Laplace's rule."""
    first = columns[0]
    if len(first) == 1:
        return first[0]
    return use.dot(first, [_cofactor(use, columns, 0, row) for row in range(len(first))])


def _inverse(use: Use, matrix: Operand) -> Scalars:
    """Divides the transposed matrix of cofactors by the determinant."""
    columns = _columns(matrix)
    span = range(matrix.type.rows)
    determinant = _determinant(use, columns)
    return [_cofactor(use, columns, row, column) / determinant for column in span for row in span]


def _pick(index: Term, choices: Scalars) -> Term:
    chosen = choices[0]
    for position in range(1, len(choices)):
        chosen = index.eq(position).select(choices[position], chosen)
    return chosen


_OF_F32: dict[str, Callable[..., Term]] = {
    "Tan": lambda x: x.apply(ops.SIN) / x.apply(ops.COS),
    "Asin": lambda x: approximate.atan2(x, _other_side(x)),
    "Acos": lambda x: approximate.atan2(_other_side(x), x),
    "Atan": lambda x: approximate.atan2(x, x.like(1)),
    "Atan2": approximate.atan2,
    "Exp": approximate.exp,
    "Log": approximate.log,
    "Pow": lambda x, y: y.eq(0).select(1, (y * x.apply(ops.LOG2)).apply(ops.EXP2)),
    "Sinh": accurate.sinh,
    "Cosh": accurate.cosh,
    "Tanh": accurate.tanh,
    "Asinh": accurate.asinh,
    "Acosh": accurate.acosh,
    "Atanh": accurate.atanh,
}
EACH: Each = {
    **{name: partial(accurate.in_f32, function) for name, function in _OF_F32.items()},
    "Radians": lambda x: x * (math.pi / 180),
    "Degrees": lambda x: x * (180 / math.pi),
    "Round": partial(_rounded, Rounding.NEAREST),
    "Fract": lambda x: x - _floor(x),
    "FSign": lambda x: (x > 0).select(1, (x < 0).select(-1, x.like(0))),
    "FMod": lambda x, y: x - y * _floor(x / y),
    "FRem": lambda x, y: x - y * _trunc(x / y),
    "FMin": _min,
    "FMax": _max,
    "FClamp": lambda x, low, high: _min(_max(x, low), high),
    "NClamp": lambda x, low, high: x.apply(ops.FMAX, low).apply(ops.FMIN, high),
    "FMix": lambda a, b, t: a * (1 - t) + b * t,
    "Step": lambda edge, x: (x < edge).select(0, x.like(1)),
    "SmoothStep": _smooth_step,
    "Ldexp": _ldexp,
    "IsNan": softfloat.is_nan,
    "IsInf": softfloat.is_infinite,
}
WHOLE: Whole = {
    "ModfStruct": _modf,
    "FrexpStruct": _frexp,
    "Any": lambda use, v: [reduce(or_, v)],
    "All": lambda use, v: [reduce(and_, v)],
    "VectorExtractDynamic": lambda use, v, index: [_pick(index[0], v)],
    "VectorInsertDynamic": lambda use, v, new, index: [index[0].eq(at).select(new[0], x) for at, x in enumerate(v)],
    "Dot": lambda use, a, b: [use.dot(a, b)],
    "Length": lambda use, v: [_length(use, v)],
    "Distance": lambda use, a, b: [_length(use, [*map(Term.__sub__, a, b)])],
    "Cross": _cross,
    "Normalize": _normalize,
    "FaceForward": lambda use, normal, incident, away: [(use.dot(away, incident) < 0).select(x, -x) for x in normal],
    "Reflect": _reflect,
    "Refract": _refract,
    **dict.fromkeys(["VectorTimesScalar", "MatrixTimesScalar"], lambda use, v, by: [use.product(x, by[0]) for x in v]),
    "MatrixTimesVector": lambda use, m, v: [use.dot(row, v) for row in _rows(m)],
    "VectorTimesMatrix": lambda use, v, m: [use.dot(v, column) for column in _columns(m)],
    "MatrixTimesMatrix": lambda use, a, b: [use.dot(row, column) for column in _columns(b) for row in _rows(a)],
    "OuterProduct": lambda use, a, b: [use.product(x, y) for y in b for x in a],
    "Transpose": lambda use, m: [x for row in _rows(m) for x in row],
    "Determinant": lambda use, m: [_determinant(use, _columns(m))],
    "MatrixInverse": _inverse,
}
