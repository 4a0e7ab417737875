"""Writes the operations that build and rearrange vectors, and those that are instructions of AVX-512."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.backends.llvm.emitter import Emitter, Rule, llvm_constant, llvm_type
from pumice.ir import ops
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.ops import Op
from pumice.ir.types import F32, I8, I16, I32, Type, Vector, length_of, vector

_FLOATS_PER_REGISTER = 16
_WORDS = vector(I32, 16)  # one register of AVX-512
_REGISTER = vector(F32, _FLOATS_PER_REGISTER)

# These are the operands that follow the data in the intrinsics of AVX-512. The first pair is the value for elements
# that are masked off, and a mask with every bit set.
_UNMASKED = f"{llvm_type(_REGISTER)} zeroinitializer, i16 -1"
# This is _MM_FROUND_CUR_DIRECTION.
_CURRENT_ROUNDING = "i32 4"
# This makes VREDUCEPS subtract the nearest integer, and raise no precision exception.
_FROM_NEAREST_INTEGER = "i32 8"
# This makes VGETMANTPS scale into [1, 2), and give a NaN for a negative operand.
_ONE_TO_TWO_OR_NAN = "i32 8"
# These make VRANGEPS give the lesser or the greater operand, with that operand's own sign.
_LESSER = "i32 4"
_GREATER = "i32 5"

# Each operation has the name of its intrinsic, and the operands that follow the data.
_AVX512 = {
    ops.FRACTION: ("mask.reduce", [_FROM_NEAREST_INTEGER, _UNMASKED, _CURRENT_ROUNDING]),
    ops.SCALE: ("mask.scalef", [_UNMASKED, _CURRENT_ROUNDING]),
    ops.EXPONENT: ("mask.getexp", [_UNMASKED, _CURRENT_ROUNDING]),
    ops.MANTISSA: ("mask.getmant", [_ONE_TO_TWO_OR_NAN, _UNMASKED, _CURRENT_ROUNDING]),
    ops.QUIET_MIN: ("mask.range", [_LESSER, _UNMASKED, _CURRENT_ROUNDING]),
    ops.QUIET_MAX: ("mask.range", [_GREATER, _UNMASKED, _CURRENT_ROUNDING]),
    ops.RSQRT_ESTIMATE: ("rsqrt14", [_UNMASKED]),
}


def _assemble(out: Emitter, type: Type, elements: Sequence[str]) -> str:
    """Builds a vector that starts with these elements. Any others are poison."""
    result = "poison"
    for index, element in enumerate(elements):
        result = out.define(
            f"insertelement {llvm_type(type)} {result}, {llvm_type(type.scalar)} {element}, i32 {index}"
        )
    return result


def _shuffle(out: Emitter, indices: Sequence[int], source_type: Type, first: str, second: str) -> str:
    """Picks elements from two vectors that are laid end to end."""
    type = llvm_type(source_type)
    picks = ", ".join(f"i32 {index}" for index in indices)
    return out.define(f"shufflevector {type} {first}, {type} {second}, <{len(indices)} x i32> <{picks}>")


def _construct(out: Emitter, instr: Instr) -> str:
    if all(isinstance(arg, Const) for arg in instr.args):
        return f"<{', '.join(map(out.typed, instr.args))}>"
    return _assemble(out, instr.type, [out.name(arg) for arg in instr.args])


def _splat(out: Emitter, instr: Instr) -> str:
    type = llvm_type(instr.type)
    index_type = llvm_type(instr.type.with_scalar(I32))
    first = _assemble(out, instr.type, [out.name(instr.args[0])])
    return out.define(f"shufflevector {type} {first}, {type} poison, {index_type} zeroinitializer")


def _swizzle(out: Emitter, instr: Instr) -> str:
    first = instr.args[0]
    return _shuffle(out, instr.attr, first.type, out.name(first), out.name(instr.args[-1]))


def _permute(out: Emitter, instr: Instr) -> str:
    """LLVM IR has no shuffle by variable indices. It compiles a gather from the stack far faster than single picks."""
    assert isinstance(instr.type, Vector)
    source, indices = instr.args
    length = instr.type.length
    wrapped = out.define(f"and {out.typed(indices)}, {llvm_constant(indices.type, length - 1)}")
    copy = out.fresh_name()
    out.prologue.append(f"{copy} = alloca {llvm_type(instr.type)}, align 64")
    out.statement(f"store {out.typed(source)}, ptr {copy}, align 64")
    element = llvm_type(instr.type.element)
    pointers = out.define(f"getelementptr {element}, ptr {copy}, {llvm_type(indices.type)} {wrapped}")
    operands = (
        f"<{length} x ptr> align 1 {pointers}",
        f"<{length} x i1> splat (i1 1)",
        f"{llvm_type(instr.type)} poison",
    )
    return out.call("masked.gather", instr.type, *operands)


def permute_on_avx512(out: Emitter, instr: Instr) -> str:
    """A warp's words fill two registers, and one instruction picks a register's worth from any two."""
    if instr.type is not vector(I32, 2 * _WORDS.length):
        return _permute(out, instr)

    def halves(value: Value) -> list[str]:
        name = out.name(value)
        starts = (0, _WORDS.length)
        parts = [_shuffle(out, list(range(start, start + _WORDS.length)), value.type, name, name) for start in starts]
        return [f"{llvm_type(_WORDS)} {part}" for part in parts]

    source, indices = instr.args
    low, high = halves(source)
    picked = [out.call("x86.avx512.vpermi2var.d.512", _WORDS, low, picks, high) for picks in halves(indices)]
    return _shuffle(out, list(range(2 * _WORDS.length)), _WORDS, *picked)


def _avx512(out: Emitter, instr: Instr) -> str:
    """The intrinsics take exactly one register. So a scalar is put into one, and a long vector is cut into several."""
    if isinstance(instr.type, Vector):
        length = instr.type.length
        operand_type = instr.type
        operands = [out.name(arg) for arg in instr.args]
    else:
        length = 1
        operand_type = _REGISTER
        operands = [_assemble(out, _REGISTER, [out.name(arg)]) for arg in instr.args]

    name, controls = _AVX512[instr.op]
    pieces = []
    for start in range(0, length, _FLOATS_PER_REGISTER):
        picks = [(start + index) % length for index in range(_FLOATS_PER_REGISTER)]
        registers = [_shuffle(out, picks, operand_type, operand, operand) for operand in operands]
        data = [f"{llvm_type(_REGISTER)} {register}" for register in registers]
        pieces.append(out.call(f"x86.avx512.{name}.ps.512", _REGISTER, *data, *controls))

    whole, whole_type = _concatenate(out, pieces, _REGISTER)
    if length == 1:
        return out.define(f"extractelement {llvm_type(whole_type)} {whole}, i32 0")
    return _shuffle(out, range(length), whole_type, whole, whole)


def _concatenate(out: Emitter, pieces: list[str], type: Vector) -> tuple[str, Vector]:
    """Joins vectors of one type, whose number is a power of two. Returns the result with its type."""
    while len(pieces) > 1:
        both = range(2 * type.length)
        pairs = zip(pieces[::2], pieces[1::2], strict=True)
        pieces = [_shuffle(out, both, type, low, high) for low, high in pairs]
        type = vector(type.element, len(both))
    return pieces[0], type


def _halves_of(out: Emitter, words: Value) -> str:
    return out.define(f"bitcast {out.typed(words)} to {llvm_type(vector(I16, 2 * length_of(words.type)))}")


def _add_products(out: Emitter, type: Type, total: str, left: str, right: str) -> str:
    """Adds the products of neighbouring halves. LLVM recognises this form, and picks the processor's instruction."""
    count = 2 * length_of(type)
    wide = vector(I32, count)
    halves = llvm_type(vector(I16, count))
    factors = [out.define(f"sext {halves} {factor} to {llvm_type(wide)}") for factor in (left, right)]
    products = out.define(f"mul {llvm_type(wide)} {', '.join(factors)}")
    even, odd = (_shuffle(out, range(first, count, 2), wide, products, products) for first in range(2))
    sums = f"<{length_of(type)} x i32>"
    pairs = out.define(f"add {sums} {even}, {odd}")
    return out.define(f"add {llvm_type(type)} {total}, {out.define(f'bitcast {sums} {pairs} to {llvm_type(type)}')}")


def _dot_s16(out: Emitter, instr: Instr) -> str:
    left, right, total = instr.args
    return _add_products(out, instr.type, out.name(total), _halves_of(out, left), _halves_of(out, right))


def _dot_bytes(out: Emitter, instr: Instr) -> str:
    """The even bytes and the odd ones are each extended to the halves that they lie in."""
    halves_type = vector(I16, 2 * length_of(instr.type))
    by_a_byte = llvm_constant(halves_type, I8.bits)

    def shifted(opcode: str, halves: str) -> str:
        return out.define(f"{opcode} {llvm_type(halves_type)} {halves}, {by_a_byte}")

    def extended(words: Value, is_signed: bool) -> list[str]:
        halves = _halves_of(out, words)
        return [shifted("ashr" if is_signed else "lshr", upper) for upper in (shifted("shl", halves), halves)]

    first, second, addend = instr.args
    total = out.name(addend)
    for left, right in zip(extended(first, instr.attr.first), extended(second, instr.attr.second), strict=True):
        total = _add_products(out, instr.type, total, left, right)
    return total


def _dot_bf16(out: Emitter, instr: Instr) -> str:
    assert isinstance(instr.type, Vector)
    words = llvm_type(vector(I32, _FLOATS_PER_REGISTER))
    halves = f"<{2 * _FLOATS_PER_REGISTER} x bfloat>"
    pieces = []
    for start in range(0, instr.type.length, _FLOATS_PER_REGISTER):
        picks = range(start, start + _FLOATS_PER_REGISTER)
        *factors, total = (_shuffle(out, picks, arg.type, out.name(arg), "poison") for arg in instr.args)
        pairs = [f"{halves} {out.define(f'bitcast {words} {factor} to {halves}')}" for factor in factors]
        pieces.append(out.call("x86.avx512bf16.dpbf16ps.512", _REGISTER, f"{llvm_type(_REGISTER)} {total}", *pairs))
    whole, _ = _concatenate(out, pieces, _REGISTER)
    return whole


RULES: dict[Op, Rule] = {
    **dict.fromkeys(_AVX512, _avx512),
    ops.DOT_BYTES: _dot_bytes,
    ops.DOT_S16: _dot_s16,
    ops.DOT_BF16: _dot_bf16,
    ops.CONSTRUCT: _construct,
    ops.SPLAT: _splat,
    ops.SWIZZLE: _swizzle,
    ops.PERMUTE: _permute,
    ops.EXTRACT: lambda out, instr: out.define(f"extractelement {out.typed(instr.args[0])}, i32 {instr.attr}"),
}
