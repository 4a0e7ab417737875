"""The `air.*` and `llvm.*` functions, by the first words of their names."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from functools import partial, reduce
from itertools import chain
from typing import NamedTuple

from pumice.errors import UnsupportedError
from pumice.frontends.air import memory, simd
from pumice.frontends.air.arithmetic import mode_for, narrowed, to_float, to_integer, widened
from pumice.frontends.air.syntax import Function, Instruction
from pumice.frontends.air.types import Type
from pumice.ir import ops
from pumice.ir.attributes import EXACT, LOOSE, Access, Atomic, Rounding, Scope, Update
from pumice.ir.builder import Builder
from pumice.ir.terms import Term, constant, join, query
from pumice.ir.types import F32, I16, I32, Float, Space, integer, vector
from pumice.library import floats, precise

HINTS = ("llvm.lifetime.", "llvm.dbg.", "llvm.assume", "llvm.experimental.noalias.")
_TYPE_WORD = re.compile(r"[suf]|(v\d+)?(b?f|i)\d+|p\d+\w*")


class Call(NamedTuple):
    builder: Builder
    instruction: Instruction
    words: list[str]  # those of the name that give types
    parameters: list[Type]

    @property
    def result(self) -> Type:
        return self.instruction.type.scalar

    @property
    def signed(self) -> bool:
        return "s" in self.words


# A handler of `_WHOLE` takes and gives lists of scalars. One of `_EACH` is applied to each element.
_WHOLE: dict[str, Callable[..., list[Term] | None]] = {}
_EACH: dict[str, Callable[..., Term]] = {}


def translate(builder: Builder, i: Instruction, callee: Function, arguments: list[list[Term]]) -> list[Term]:
    words = callee.name.split(".")
    name = ".".join(word for word in words if not _TYPE_WORD.fullmatch(word))
    call = Call(builder, i, [word for word in words if _TYPE_WORD.fullmatch(word)], callee.signature.parts[1:])
    if name in _WHOLE:
        return _WHOLE[name](call, *arguments) or []
    each = _EACH.get(name) or _EACH.get(name.replace("air.fast_", "air."))
    if not each:
        raise UnsupportedError(f"the function {callee.name} is not supported")
    count = len(i.type.leaves)
    return [each(call, *(scalars[index % len(scalars)] for scalars in arguments)) for index in range(count)]


# Arithmetic


def _extremum(kind: str, call: Call, a: Term, b: Term, signed: bool = False) -> Term:
    if isinstance(a.type, Float):
        return a.apply(ops.OPS[f"f{kind}"], b, attr=mode_for(a))
    signed |= call.signed
    a, b = (widened(x, call.result, signed) for x in (a, b))
    return narrowed(a.apply(ops.OPS["us"[signed] + kind], b), call.result)


def _convert(call: Call, x: Term) -> Term:
    """The name gives the result's kind and type, then the operand's."""
    to, source = call.words[0], call.words[2]
    if source == "f":
        return floats.convert(x, call.result.ir) if to == "f" else to_integer(x, call.result, to == "s")
    if to == "f":
        return to_float(x, call.parameters[0].scalar, call.result, source == "s")
    if call.result.number == 1:
        return x.ne(0)
    return widened(x, call.parameters[0].scalar, source == "s").resize(call.result.ir, source == "s")


def _funnel(left: bool, call: Call, high: Term, low: Term, count: Term) -> Term:
    if call.result.number != high.width:
        raise UnsupportedError(f"a funnel shift of i{call.result.number} is not supported")
    return high << count | low >> 1 >> ~count if left else high << 1 << ~count | low >> count


def _rounding(direction: Rounding) -> Callable[[Call, Term], Term]:
    return lambda call, x: x.apply(ops.FROUND, attr=mode_for(x)._replace(rounding=direction))


def _in_f32(function: Callable[..., Term]) -> Callable[..., Term]:
    return lambda call, *operands: precise.in_f32(function, *operands)


_PRECISE = "exp exp10 log log10 pow sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh fmod ldexp round"
_ROUNDINGS = {"floor": Rounding.DOWN, "ceil": Rounding.UP, "trunc": Rounding.ZERO, "rint": Rounding.NEAREST}
_EACH |= {
    **{f"air.{name}": _in_f32(getattr(precise, name)) for name in _PRECISE.split()},
    **{f"{home}.{name}": _rounding(way) for name, way in _ROUNDINGS.items() for home in ("air", "llvm")},
    **{f"air.{f}{kind}": partial(_extremum, kind) for f in ("", "f") for kind in ("min", "max")},
    **{f"llvm.{s}{kind}": partial(_extremum, kind, signed=s == "s") for s in "su" for kind in ("min", "max")},
    "air.clamp": lambda call, x, low, high: _extremum("min", call, _extremum("max", call, x, low), high),
    "air.saturate": lambda call, x: floats.saturate(x),
    "air.abs": lambda call, x: abs(x) if call.signed else x,
    "llvm.abs": lambda call, x, _: narrowed(abs(widened(x, call.result, signed=True)), call.result),
    **dict.fromkeys(["air.fabs", "llvm.fabs"], lambda call, x: abs(x)),
    **dict.fromkeys(["air.fma", "llvm.fma"], lambda call, a, b, c: a.apply(ops.FMA, b, c, attr=EXACT)),
    "llvm.fmuladd": _in_f32(Term.fma),
    "llvm.fshl": partial(_funnel, True),
    "llvm.fshr": partial(_funnel, False),
    "air.popcount": lambda call, x: x.popcount(),
    "air.sqrt": lambda call, x: x.apply(ops.SQRT, attr=EXACT),
    "air.rsqrt": lambda call, x: x.apply(ops.RSQRT, attr=EXACT),
    "air.exp2": lambda call, x: x.apply(ops.EXP2, attr=EXACT),
    "air.log2": _in_f32(precise.log2),
    "air.fast_sqrt": lambda call, x: x.apply(ops.SQRT, attr=LOOSE),
    "air.fast_rsqrt": lambda call, x: x.apply(ops.RSQRT),
    "air.fast_exp2": lambda call, x: x.apply(ops.EXP2),
    "air.fast_log2": lambda call, x: x.apply(ops.LOG2),
    "air.fast_exp": _in_f32(lambda x: (x * math.log2(math.e)).apply(ops.EXP2)),
    "air.fast_log": _in_f32(lambda x: x.apply(ops.LOG2) * math.log(2)),
    "air.convert": _convert,
    "air.normalize_function_constant_predicate": lambda call, x: x.ne(0).resize(x.type),
    "air.is_uniform": lambda call, x: simd.is_uniform(x),
}
_WHOLE["air.dot"] = lambda call, a, b: [
    reduce(
        lambda x, y: x.apply(ops.FADD, y, attr=mode_for(x)),
        (x.apply(ops.FMUL, y, attr=mode_for(x)) for x, y in zip(a, b, strict=True)),
    )
]


# Memory


def _copy(call: Call, target: list[Term], source: list[Term], length: list[Term], volatile: list[Term]) -> None:
    def piece(offset: Term, size: int) -> Term:
        return (source[0] + offset.resize(source[0].type)).load(integer(8 * size), Access(call.parameters[1].space))

    memory.fill(target[0], call.parameters[0].space, length[0], min(call.instruction.detail[:2]), piece)


def _set(call: Call, target: list[Term], byte: list[Term], length: list[Term], volatile: list[Term]) -> None:
    alignment = call.instruction.detail[0]
    memory.fill(target[0], call.parameters[0].space, length[0], alignment, lambda _, size: join(byte * size))


def _atomic(name: str, call: Call, *arguments: list[Term]) -> list[Term]:
    """The last three arguments are the order, the scope and whether it is volatile."""
    (address, *operands, order, _, _), space = (scalars[0] for scalars in arguments), call.parameters[0].space
    if order.known != 0:
        raise UnsupportedError("an atomic operation that is not relaxed is not supported")
    scope = Scope.BLOCK if space is Space.SHARED else Scope.DEVICE
    if name == "load":
        return [address.load(call.result.ir, Access(space, True, scope))]
    if name == "store":
        address.store(operands[0], Access(space, True, scope))
        return []
    value = -operands[0] if name == "sub" else operands[0]
    if isinstance(value.type, Float) and name != "xchg":
        return [
            address.apply(ops.ATOMIC, value, attr=Atomic(space, {"add": Update.FADD, "sub": Update.FADD}[name], scope))
        ]
    update = Update(_UPDATES[name] or "us"[call.signed] + name)
    old = address.apply(ops.ATOMIC, value.bits(), attr=Atomic(space, update, scope))
    return [old.bitcast(value.type)] * len(call.instruction.type.leaves)


_UPDATES = {
    "add": "add",
    "sub": "add",
    "and": "and",
    "or": "or",
    "xor": "xor",
    "xchg": "exchange",
    "min": "",
    "max": "",
}
_WHOLE |= {
    "llvm.memcpy": _copy,
    "llvm.memset": _set,
    **{
        f"air.atomic.{place}.{name}": partial(_atomic, name)
        for place in ("global", "local")
        for name in (*_UPDATES, "load", "store")
    },
}


# Graphics


def _sample(
    layered: bool, call: Call, texture: list[Term], sampler: list[Term], place: list[Term], *options: list[Term]
) -> list[Term]:
    """Newer versions add a least level, and give a second result that matters for sparse textures."""
    layer = options[0][0].apply(ops.UTOF, type=F32) if layered else place[0].like(0)
    _, offset, (explicit,), (level,), *rest = options[layered:]
    element = call.instruction.type.leaves[0].type.ir
    if explicit.known is None or any(x.known != 0 for x in chain(offset, *rest)) or not isinstance(element, Float):
        raise UnsupportedError("sampling with an offset, a least level or an integer result is not supported")
    op = ops.SAMPLE_LEVEL if explicit.known else ops.SAMPLE
    texel = (
        texture[0]
        .resize(I32)
        .apply(op, sampler[0].resize(I32), *place, layer, level, attr=int(layered), type=vector(F32, 4))
    )
    residency = [texel.like(0, leaf.type.ir) for leaf in call.instruction.type.leaves[4:]]
    return [floats.convert(x, element) for x in texel.parts(4)] + residency


def _discard(call: Call) -> None:
    call.builder.emit(ops.DISCARD)


def _derivative(axis: int, x: Term) -> Term:
    return x.apply(ops.DERIVATIVE, attr=axis)


_WHOLE |= {
    "air.sample_texture_2d": partial(_sample, False),
    "air.sample_texture_2d_array": partial(_sample, True),
    "air.discard_fragment": _discard,
}
_EACH |= {
    "air.dfdx": _in_f32(partial(_derivative, 0)),
    "air.dfdy": _in_f32(partial(_derivative, 1)),
    "air.fwidth": _in_f32(lambda x: abs(_derivative(0, x)) + abs(_derivative(1, x))),
}


# Threads


def _combiner(name: str, call: Call) -> Callable[[Term, Term], Term]:
    if name in ("min", "max"):
        return partial(_extremum, name, call)
    integral, real = {"sum": (ops.ADD, ops.FADD), "product": (ops.MUL, ops.FMUL)}.get(name) or [ops.OPS[name]] * 2
    return lambda a, b: a.apply(real, b, attr=mode_for(a)) if isinstance(a.type, Float) else a.apply(integral, b)


def _reduction(width: int, name: str, call: Call, x: Term) -> Term:
    return simd.reduce(x, width, _combiner(name, call))


def _prefix(name: str, inclusive: bool, call: Call, x: Term) -> Term:
    return simd.prefix(x, _combiner(name, call), None if inclusive else x.like(int(name == "product")))


def _shuffle(width: int, source: Callable[[Term, Term], Term], call: Call, x: Term, operand: Term) -> Term:
    return simd.shuffle(x, width, lambda lane: source(lane, operand.resize(lane.type)))


def _barrier(call: Call, flags: list[Term], scope: list[Term]) -> None:
    call.builder.emit(ops.BARRIER)


def _simd_barrier(call: Call, flags: list[Term], scope: list[Term]) -> None:
    query(call.builder, ops.ACTIVE_LANES).apply(ops.WARP_SYNC)


_SOURCES: dict[str, Callable[[Term, Term], Term]] = {
    "shuffle": lambda lane, chosen: chosen,
    "broadcast": lambda lane, chosen: chosen,
    "shuffle_down": Term.__add__,
    "shuffle_up": Term.__sub__,
    "shuffle_xor": Term.__xor__,
}
for _group, _width in {"simd": 32, "quad": 4}.items():
    _EACH |= {f"air.{_group}_{name}": partial(_shuffle, _width, source) for name, source in _SOURCES.items()}
    _EACH |= {f"air.{_group}_{n}": partial(_reduction, _width, n) for n in "sum product min max and or xor".split()}
_EACH |= {
    **{
        f"air.simd_prefix_{kind}clusive_{name}": partial(_prefix, name, kind == "in")
        for kind in ("in", "ex")
        for name in ("sum", "product")
    },
    "air.simd_any": lambda call, holds: simd.votes(holds).ne(0),
    "air.simd_all": lambda call, holds: simd.votes(~holds).eq(0),
    "air.simd_shuffle_and_fill_up": lambda call, *operands: simd.shuffle_and_fill(-1, *operands),
    "air.simd_shuffle_and_fill_down": lambda call, *operands: simd.shuffle_and_fill(1, *operands),
    "air.get_simdgroup_size": lambda call: constant(call.builder, I16, 32),
    "air.simdgroup_matrix_8x8_init_filled": lambda call, x: x,
}


def _load_matrix(call: Call, base: list[Term], *layout: list[Term]) -> list[Term]:
    places = simd.matrix_addresses(base[0], call.result.size, *layout)
    return [place.load(call.result.ir, Access(call.parameters[0].space)) for place in places]


def _store_matrix(call: Call, matrix: list[Term], base: list[Term], *layout: list[Term]) -> None:
    for place, element in zip(simd.matrix_addresses(base[0], matrix[0].type.size, *layout), matrix, strict=True):
        place.store(element, Access(call.parameters[1].space))


_WHOLE |= {
    "air.wg.barrier": _barrier,
    "air.simdgroup.barrier": _simd_barrier,
    "air.simdgroup_matrix_8x8_load": _load_matrix,
    "air.simdgroup_matrix_8x8_store": _store_matrix,
    "air.simdgroup_matrix_8x8_multiply_accumulate": lambda call, *matrices: [
        floats.convert(x, call.result.ir) for x in simd.multiply_accumulate(*matrices)
    ],
}
