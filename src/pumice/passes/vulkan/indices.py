"""Does in 32 bits the index arithmetic that PTX spells in 64, which no GPU has at full speed and some only emulate.

    %wide: i64 = sext %i                     %low: i32 = shl %i, i32 2
    %offset: i64 = mul %wide, i64 4    =>    %high: i32 = ashr %i, i32 30
                                             %offset: i64 = join %low, %high

A comparison, an extremum or a division of two extended words needs only the words. A comparison with a constant
needs only the upper words, if the constant's lower word cannot decide it. That is how the bits of an f64 are tested.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.ops import Op
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.terms import Term, join, terms
from pumice.ir.types import BOOL, I32, I64
from pumice.passes import compiler_pass

# For each extension, the operation on two words that stands for one on their extensions.
_ON_WORDS: dict[Op, dict[Op, Op]] = {
    ops.SEXT: {op: op for op in (ops.EQ, ops.NE, ops.SLT, ops.SLE, ops.ULT, ops.ULE, ops.SMIN, ops.SMAX)},
    ops.ZEXT: {
        **{op: op for op in (ops.EQ, ops.NE, ops.ULT, ops.ULE, ops.UMIN, ops.UMAX, ops.UDIV, ops.UREM)},
        ops.SLT: ops.ULT,
        ops.SLE: ops.ULE,
        ops.SMIN: ops.UMIN,
        ops.SMAX: ops.UMAX,
        ops.SDIV: ops.UDIV,
        ops.SREM: ops.UREM,
    },
}
_FULL_WORD = (1 << I32.bits) - 1
# For each comparison, the lower words of its left and right operands with which it does what the upper words alone do.
_IDLE_LOWER_WORDS = {
    **dict.fromkeys([ops.ULT, ops.SLT], (_FULL_WORD, 0)),
    **dict.fromkeys([ops.ULE, ops.SLE], (0, _FULL_WORD)),
}


@compiler_pass(takes=Form.PLACED | Form.INVOCATION)
def narrow_indices(program: Program) -> None:
    # Lavapipe shifts and compares 64 bits at once, so it would only pay for going through the halves.
    scalings = () if program.target.lavapipe else (ops.MUL, ops.SHL)
    lower(program.region, {*scalings, *_ON_WORDS[ops.SEXT], *_ON_WORDS[ops.ZEXT]}, _narrow)
    if not program.target.lavapipe:
        lower(program.region, _IDLE_LOWER_WORDS, _compare_upper_words)


def _compare_upper_words(builder: Builder, instr: Instr) -> Term | None:
    operands = terms(builder, instr.args)
    if operands[0].type is not I64:
        return None
    pairs = zip(operands, _IDLE_LOWER_WORDS[instr.op], strict=True)
    if not any(operand.known is not None and operand.known & _FULL_WORD == idle for operand, idle in pairs):
        return None
    left, right = (operand.apply(ops.HIGH, type=I32) for operand in operands)
    return left.apply(instr.op, right)


def _narrow(builder: Builder, instr: Instr) -> Term | None:
    if instr.args[0].type is not I64:
        return None
    for extension, on_words in _ON_WORDS.items():
        is_signed = extension is ops.SEXT
        left, right = (_word(builder, arg, extension) for arg in instr.args)
        if left is None or right is None:
            continue
        if instr.op in on_words:
            result = left.apply(on_words[instr.op], right)
            return result if result.type is BOOL else result.resize(I64, is_signed)
        if places := _shift_of(instr):
            spilled = I32.bits - places
            return join([left << places, left.sar(spilled) if is_signed else left >> spilled])
    return None


def _word(builder: Builder, value: Value, extension: Op) -> Term | None:
    """Returns the word of which a value is the extension, if there is one."""
    is_signed = extension is ops.SEXT
    if isinstance(value, Const):
        word = Term(builder, value).resize(I32)
        return word if word.resize(I64, is_signed).known == value.bits else None
    if isinstance(value, Instr) and value.op is extension:
        return Term(builder, value.args[0]).resize(I32, is_signed)
    return None


def _shift_of(instr: Instr) -> int:
    """Returns the places by which an instruction shifts its first operand left, if they are under 32, or else 0."""
    right = instr.args[1]
    places = 0
    if isinstance(right, Const) and instr.op is ops.SHL:
        places = right.bits
    elif isinstance(right, Const) and instr.op is ops.MUL and right.bits.bit_count() == 1:
        places = right.bits.bit_length() - 1
    return places if places < I32.bits else 0
