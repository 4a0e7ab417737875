"""Carries `mediump` and `lowp` from variables to arithmetic, which the SPIR-V writer then marks RelaxedPrecision.

An operation has the highest precision of its operands, and a literal has none (GLSL ES 3.20, section 4.7.3). Wherever
the precision is in doubt, as it is for a member of a struct, a value counts as `highp`.
"""

from __future__ import annotations

from collections.abc import Sequence

from pumice.ir import ops
from pumice.ir.attributes import FloatMode, Native
from pumice.ir.constants import CONSTANTS
from pumice.ir.nodes import Instr, Value
from pumice.ir.types import BOOL, F32

LOW_PRECISIONS = frozenset({"mediump", "lowp"})
# The result of these has the precision of the image alone.
_FROM_IMAGE = ("ImageSample", "ImageFetch", "ImageGather", "ImageDrefGather", "ImageRead", "SampledImage")
_DERIVATIVES = ("DPd", "Fwidth")
# The result of these is always `highp`.
_ALWAYS_HIGH = ("ImageQuery", "Pack", "Unpack", "Frexp", "Ldexp", "Bit", "ArrayLength")


class Precisions:
    def __init__(self) -> None:
        self.low: set[Value] = set()
        # Equal constants are one object, so a literal that equals one of these counts as `highp` too.
        self.high_constants: set[Value] = set()

    def follow(self, result: Value, args: Sequence[Value]) -> None:
        """Gives a result the precision of its operands."""
        if not isinstance(result, Instr):
            if not self.high_constants.isdisjoint(args):
                self.high_constants.add(result)
            return
        operands = [arg for arg in _deciding(result, args) if self._has_precision(arg)]
        if not operands or not self.low.issuperset(operands):
            return
        self.low.add(result)
        if result.type.scalar is F32 and isinstance(result.attr, FloatMode | Native):
            result.attr = result.attr._replace(relaxed=True)

    def _has_precision(self, value: Value) -> bool:
        is_literal = isinstance(value, CONSTANTS) and value not in self.high_constants
        return value.type.scalar is not BOOL and not is_literal


def _deciding(instr: Instr, args: Sequence[Value]) -> Sequence[Value]:
    """Returns the operands from which an instruction takes its precision."""
    name = instr.attr.name if isinstance(instr.attr, Native) else ""
    if name.startswith(_FROM_IMAGE):
        return args[:1]
    is_arithmetic = instr.op.pure or name.startswith(_DERIVATIVES)
    has_other_width = instr.type.scalar.bits not in (0, F32.bits)
    return (
        args
        if is_arithmetic and not (has_other_width or instr.op is ops.BITCAST or name.startswith(_ALWAYS_HIGH))
        else ()
    )
