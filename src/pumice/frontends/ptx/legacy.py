"""Spells the instructions of old PTX as today's, so that the table of instructions needs no old forms.

The rules come from the "PTX ISA Notes" and "Subnormal numbers" of each instruction in the PTX ISA.
"""

from __future__ import annotations

from pumice.errors import UnsupportedError
from pumice.frontends.ptx.syntax import Unit
from pumice.source import Location

# The first versions in which ...
EXPLICIT_MODIFIERS = (1, 4)  # division and the functions must say how they round
PARAMETER_LISTS = (1, 4)  # a kernel lists its parameters, and does not declare them in its body
_CVT_ALWAYS_FLUSHES = (1, 5)  # on sm_1x, cvt flushes subnormals even if its other type has 64 bits
LOCAL_REGISTERS = (3, 0)  # registers cannot be declared outside functions
_MAD_NEEDS_ROUNDING = (3, 2)  # mad.f32 must say how it rounds, except on sm_1x

_IMPLIED_MODIFIERS = {
    **{f"{name}.f32": ["approx", "ftz"] for name in "div rcp sqrt rsqrt sin cos lg2 ex2".split()},
    **{f"{name}.f64": ["rn"] for name in "div rcp sqrt mad".split()},
    "rsqrt.f64": ["approx"],
}
_FLUSHING = set("add sub mul mad fma div abs neg min max rcp sqrt rsqrt sin cos lg2 ex2 set setp slct".split())
_ROUNDINGS = {"rn", "rz", "rm", "rp"}
_WIDE_TYPES = {"f64", "s64", "u64"}
_MOVES = {"ld", "st", "mov"}
_FIRST_GPUS = {"sm_10", "sm_11", "sm_12", "sm_13", "compute_10", "compute_11", "compute_12", "compute_13"}


def is_legacy(unit: Unit) -> bool:
    return unit.version < _MAD_NEEDS_ROUNDING or _is_for_sm_1x(unit)


def _is_for_sm_1x(unit: Unit) -> bool:
    return not _FIRST_GPUS.isdisjoint(unit.targets)


def modern_opcode(opcode: str, unit: Unit, location: Location) -> str:
    """Adds the modifiers that a legacy unit's version and target imply."""
    mnemonic, *modifiers = opcode.split(".")
    if "map_f64_to_f32" in unit.targets and "f64" in modifiers and mnemonic not in _MOVES:
        raise UnsupportedError(f"{opcode}: doubles under map_f64_to_f32 are not supported", location)
    implied = []
    if unit.version < EXPLICIT_MODIFIERS:
        implied += _IMPLIED_MODIFIERS.get(opcode, [])
    if mnemonic == "mad" and "f32" in modifiers and _ROUNDINGS.isdisjoint(modifiers):
        implied.append("rn")
    if _is_for_sm_1x(unit) and _flushes(mnemonic, modifiers, unit) and "ftz" not in implied + modifiers:
        implied.append("ftz")
    return ".".join([mnemonic, *implied, *modifiers])


def _flushes(mnemonic: str, modifiers: list[str], unit: Unit) -> bool:
    """Tells whether sm_1x, which has no subnormals in f32, flushes this instruction's operands and result."""
    if mnemonic == "cvt":
        return "f32" in modifiers and (unit.version >= _CVT_ALWAYS_FLUSHES or _WIDE_TYPES.isdisjoint(modifiers))
    return mnemonic in _FLUSHING and modifiers[-1:] == ["f32"]
