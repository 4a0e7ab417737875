"""Keeps a shader that only stores numbers of 8 or 16 bits from needing the capabilities for computing with them.

Many devices can load, store and resize such numbers, and no more (SPV_KHR_16bit_storage, SPV_KHR_8bit_storage). Even a
constant or a swizzle of a narrow type needs Float16, Int16 or Int8. So unless the shader really computes with that
type, those operations are done in 32 bits:

    write %p, f16 1.0      =>    %h: f16 = fconvert[loose] f32 1.0
                                 write %p, %h
"""

from __future__ import annotations

from functools import cache

from pumice.ir import ops
from pumice.ir.attributes import LOOSE
from pumice.ir.builder import Builder
from pumice.ir.constants import aggregate
from pumice.ir.forms import Form
from pumice.ir.nodes import Const, Instr, Static, Value, const, from_bits
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter
from pumice.ir.shader import ARITHMETIC_CAPABILITIES, Aggregate, Specialized
from pumice.ir.types import BOOL, F16, F32, I8, I16, I32, S8, S16, S32, Float, Type, leaves_in
from pumice.ir.types import signed as signed_value
from pumice.passes import compiler_pass

_WIDE: dict[Type, Type] = {I8: I32, S8: S32, I16: I32, S16: S32, F16: F32}
# The storage capabilities allow these.
_ALLOWED = frozenset([ops.READ, ops.WRITE, ops.FCONVERT, ops.ZEXT, ops.SEXT, ops.TRUNC])
# These give the same result by way of 32 bits.
_WIDENABLE = frozenset(
    [ops.EXTRACT, ops.INSERT, ops.CONSTRUCT, ops.SPLAT, ops.SWIZZLE, ops.SELECT, ops.UTOF, ops.STOF, ops.FTOU, ops.FTOS]
)


@compiler_pass(takes=Form.SHADER)
def avoid_narrow_arithmetic(program: Program) -> None:
    regions = [function.region for function in program.functions()]
    # These are the capabilities for the narrow types that appear at all, and for those that the shader computes with.
    used: set[str] = set()
    computed: set[str] = set()
    for instr in (instr for region in regions for instr in region.walk()):
        for value in (*instr.args, *instr.outputs):
            if capabilities := _capabilities_for(value.type):
                used |= capabilities
                if not _can_do_without(instr, value):
                    computed |= capabilities
    if used - computed:
        stored_only = {type for type, capability in ARITHMETIC_CAPABILITIES.items() if capability not in computed}
        for region in regions:
            _Widening(stored_only).run(region)


@cache
def _capabilities_for(type: Type) -> frozenset[str]:
    scalars = {leaf.scalar for leaf in leaves_in(type)}
    return frozenset(name for scalar, name in ARITHMETIC_CAPABILITIES.items() if scalar in scalars)


def _can_do_without(instr: Instr, value: Value) -> bool:
    """Returns whether an instruction can take or give this narrow value with no capability for narrow arithmetic."""
    is_scalar_or_vector = value.type.bits > 0
    if not is_scalar_or_vector or isinstance(value, Specialized):
        return False
    return instr.op in _ALLOWED or _is_widenable(instr)


def _is_widenable(instr: Instr) -> bool:
    """Returns whether an instruction can be done in 32 bits, and must be if its narrow type is only stored."""
    if not all(value.type.bits for value in (instr, *instr.args)):
        return False
    if instr.op is ops.BITCAST:
        # Only a cast that changes the sign of an integer's type keeps its meaning when it is widened.
        source = instr.args[0].type.scalar
        result = instr.type.scalar
        return source.bits == result.bits and not isinstance(source, Float) and not isinstance(result, Float)
    if instr.op in (ops.ZEXT, ops.SEXT):
        # An extension of a bool is a choice between constants, and OpUConvert cannot give a signed result.
        return instr.args[0].type.scalar is BOOL or (instr.op is ops.ZEXT and instr.type.scalar is S16)
    return instr.op in _WIDENABLE


class _Widening(Rewriter):
    def __init__(self, stored_only: set[Type]) -> None:
        super().__init__()
        # Folding would make narrow constants again.
        self.builder = Builder(evaluate=lambda *_: None)
        self.stored_only = stored_only

    def is_narrow(self, value: Value) -> bool:
        return value.type.scalar in self.stored_only

    def rewrite(self, instr: Instr) -> Replacement:
        values = [instr, *instr.args]
        if not any(map(self.is_narrow, values)):
            return None
        if not _is_widenable(instr):
            instr.args = [self.converted_constant(arg) for arg in instr.args]
            return None
        signed = instr.op is ops.STOF
        args = [self.widened(arg, signed) if self.is_narrow(arg) else arg for arg in instr.args]
        type = _wide(instr.type) if self.is_narrow(instr) else instr.type
        # An extension between two narrow types has nothing left to do.
        op = ops.BITCAST if instr.op is ops.ZEXT and args[0].type.bits == type.bits else instr.op
        result = self.builder.emit(op, *args, attr=instr.attr, type=type)
        return self.narrowed(result, instr.type) if self.is_narrow(instr) else result

    def converted_constant(self, value: Value) -> Value:
        if not self.is_narrow(value) or not isinstance(value, Static):
            return value
        return self.narrowed(self.widened(value, signed=False), value.type)

    def widened(self, value: Value, signed: bool) -> Value:
        type = _wide(value.type)
        scalar = value.type.scalar
        if isinstance(value, Aggregate):
            return aggregate(type, [self.widened(part, signed) for part in value.parts])
        if isinstance(value, Static):
            bits = value.bits if isinstance(value, Const) else 0
            if isinstance(scalar, Float):
                return const(type, scalar.decode(bits))
            return from_bits(type, signed_value(bits, scalar.bits) if signed else bits)
        if isinstance(scalar, Float):
            return self.builder.emit(ops.FCONVERT, value, attr=LOOSE, type=type)
        return self.builder.emit(ops.SEXT if signed else ops.ZEXT, value, type=type)

    def narrowed(self, value: Value, type: Type) -> Value:
        if isinstance(type.scalar, Float):
            return self.builder.emit(ops.FCONVERT, value, attr=LOOSE, type=type)
        return self.builder.emit(ops.TRUNC, value, type=type)


def _wide(type: Type) -> Type:
    return type.with_scalar(_WIDE[type.scalar])
