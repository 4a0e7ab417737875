"""GL_INTEL_shader_integer_functions2."""

from __future__ import annotations

from pumice.frontends.glsl.builtins.table import by, define
from pumice.frontends.glsl.values.overloads import Call
from pumice.ir.nodes import Value
from pumice.ir.types import integer

_EXTENSION = "INTEL_shader_integer_functions2"
_OF_EITHER_SIGN = {
    "addSaturate": "AddSat",
    "subtractSaturate": "SubSat",
    "average": "Average",
    "averageRounded": "AverageRounded",
}


def _difference(call: Call, a: Value, b: Value) -> Value:
    """The result has no sign."""
    name = "AbsISubINTEL" if a.type.scalar.signed else "AbsUSubINTEL"
    return call.unit.native(name, a.type.with_scalar(integer(a.type.scalar.bits)), a, b)


for _name, _instruction in _OF_EITHER_SIGN.items():
    define(_name, "IU", "T T -> T", by("", f"I{_instruction}INTEL", f"U{_instruction}INTEL"), _EXTENSION)
for _end in ("Leading", "Trailing"):
    define(f"count{_end}Zeros", "u", "T -> T", by(f"UCount{_end}ZerosINTEL"), _EXTENSION)
define("absoluteDifference", "IU", "T T -> T", _difference, _EXTENSION)
define("multiply32x16", "iu", "T T -> T", by("", "IMul32x16INTEL", "UMul32x16INTEL"), _EXTENSION)
