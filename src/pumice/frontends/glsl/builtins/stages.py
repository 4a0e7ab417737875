"""Functions that belong to a stage, and those that talk to tools."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pumice.frontends.glsl.builtins.table import by, compute, define
from pumice.frontends.glsl.interface.execution_modes import has_derivatives
from pumice.frontends.glsl.interface.qualifiers import WORKGROUPS
from pumice.frontends.glsl.syntax.keywords import NEVER
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import STRING, Text
from pumice.frontends.glsl.values.conversions import convert
from pumice.frontends.glsl.values.overloads import IN, Call, Signature
from pumice.frontends.glsl.values.places import Place, address, extract, load
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir import ops
from pumice.ir.grammar import Scope
from pumice.ir.nodes import Value, const
from pumice.ir.shader import pointer_type, reached
from pumice.ir.types import F32, F64, I32, VOID, Block, Space, Struct, Type, Vector


def _derivative(name: str, call: Call, x: Value) -> Value:
    """Vulkan has derivatives only of 32-bit floats."""
    if not has_derivatives(call.unit) and call.token.has("NV_compute_shader_derivatives"):
        return const(x.type, 0)  # That extension says so.
    if not has_derivatives(call.unit):
        call.token.fail(f"{call.token.text} needs a layout of derivative groups")
    return convert(
        call.unit, call.unit.native(name, x.type.with_scalar(F32), convert(call.unit, x, F32)), x.type.scalar
    )


def interpolate(name: str, call: Call, place: Place, *rest: Value) -> Value:
    """The instruction takes a whole vector, and its components are picked afterwards."""
    unit = call.unit
    indices = place.indices
    if place.space is not Space.INPUT or not isinstance(place.base, Value):
        call.token.fail(f"{call.token.text} takes an input, or a part of one")
    outer = reached(pointer_type(place.base).pointee, indices[:-1])
    is_component = bool(indices) and isinstance(outer, Vector)
    if is_component:
        whole = Place(outer, place.base, indices=indices[:-1])
    else:
        whole = Place(place.whole, place.base, indices=indices)
    if unit.es and (is_component or place.swizzle or _is_in_struct(place)):
        call.token.fail(f"in ES, {call.token.text} takes no part of a vector or of a struct")
    if "AMD" in name and "__explicitInterpAMD" not in place.traits:
        call.token.fail(f"{call.token.text} takes an input that is __explicitInterpAMD")
    if whole.type.scalar is F64:  # such an input is always flat
        return load(unit, call.token, place)
    offsets = [convert(unit, value, F32) if isinstance(value.type, Vector) else value for value in rest]
    value = unit.native(name, whole.type, address(unit, whole), *offsets)
    if place.swizzle:
        return unit.emit(ops.SWIZZLE, place.type, value, attr=place.swizzle)
    return extract(unit, value, indices[-1]) if is_component else value


def _is_in_struct(place: Place) -> bool:
    assert isinstance(place.base, Value)
    whole = pointer_type(place.base).pointee
    outer = (reached(whole, place.indices[:depth]) for depth in range(len(place.indices)))
    return any(isinstance(type, Struct) and not isinstance(type, Block) for type in outer)


def _emit_tasks(call: Call, *counts: Value) -> None:
    payloads = [field.root for field in call.unit.interface if field.root.type.space is Space.TASK]
    call.native("EmitMeshTasksEXT", *counts, *payloads)


_INTERLOCK_ORDER = ["BeginInvocationInterlockEXT", "EndInvocationInterlockEXT"]


def _interlock(name: str, call: Call) -> None:
    if not call.unit.is_straight_in_main():
        call.token.fail(f"{call.token.text} must stand in main, outside all control flow and before any return")
    call.unit.interlock_calls.append(name)
    if call.unit.interlock_calls not in (_INTERLOCK_ORDER[:1], _INTERLOCK_ORDER):
        call.token.fail("an interlock must begin once, and then end once")
    if not any("interlock" in key for key in call.unit.settings):
        call.unit.settings["in pixel_interlock_ordered"] = 0, call.token
    setting = next(key for key in call.unit.settings if "interlock" in key)
    granularity = "Pixel" if "pixel" in setting else "Sample"
    call.unit.declared.capabilities.add(f"FragmentShader{granularity}InterlockEXT")
    call.native(name)


def _printf(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    def build(call: Call, text: Text, *values: Value) -> None:
        call.native("AbortKHR" if token.text == "abortEXT" else "DebugPrintf", text.text, *values)

    if not given and token.text == "abortEXT":
        return [Signature([], [], VOID, lambda call: build(call, Text("")))]

    fits = given[:1] == (STRING,) and all(type.bits for type in given[1:])
    return [Signature([IN] * len(given), given, VOID, build)] if fits else []


for _name, _instruction in {"dFdx": "DPdx", "dFdy": "DPdy", "fwidth": "Fwidth"}.items():
    for _kind in ("", "Fine", "Coarse"):
        _build = partial(_derivative, _instruction + _kind)
        define(
            _name + _kind, "fhd", "T -> T", _build, "ARB_derivative_control", "frag", (450, NEVER) if _kind else (0, 0)
        )
        define(_name + _kind, "fhd", "T -> T", _build, "KHR_compute_shader_derivatives", WORKGROUPS)
        define(_name + _kind, "fhd", "T -> T", _build, "NV_compute_shader_derivatives", "comp")
for _kind, _forms in {
    "Centroid": "&T -> T",
    "Sample": "&T int -> T",
    "Offset": "&T vec2 -> T; &T dvec2 -> T; &T f16vec2 -> T",
}.items():
    _needs = "ARB_gpu_shader5 OES_shader_multisample_interpolation"
    define(
        f"interpolateAt{_kind}",
        "fhd",
        _forms,
        partial(interpolate, f"InterpolateAt{_kind}"),
        _needs,
        "frag",
        (400, 320),
    )
define("helperInvocationEXT", "", "-> bool", by("IsHelperInvocationEXT"), "EXT_demote_to_helper_invocation", "frag")
for _name in ("begin", "end"):
    _lock = partial(_interlock, f"{_name.title()}InvocationInterlockEXT")
    define(f"{_name}InvocationInterlockARB", "", "-> void", _lock, "ARB_fragment_shader_interlock", "frag")

for _name in ("EmitVertex", "EndPrimitive"):
    define(_name, "", "-> void", by(_name), stages="geom")
for _name in ("EmitStreamVertex", "EndStreamPrimitive"):
    define(_name, "", "#int -> void", by(_name), "ARB_gpu_shader5", "geom", (400, NEVER))
define("SetMeshOutputsEXT", "", "uint uint -> void", by("SetMeshOutputsEXT"), "EXT_mesh_shader", "mesh")
define("EmitMeshTasksEXT", "", "uint uint uint -> void", _emit_tasks, "EXT_mesh_shader", "task")

compute("debugPrintfEXT", _printf, "EXT_debug_printf")
compute("abortEXT", _printf, "EXT_abort")
_PACKED_INDICES = by("WritePackedPrimitiveIndices4x8NV")
define("writePackedPrimitiveIndices4x8NV", "", "uint uint -> void", _PACKED_INDICES, "NV_mesh_shader", "mesh")
for _name, _scope, _needs in [
    ("{}ARB", Scope.Subgroup, "ARB_shader_clock"),
    ("Realtime{}EXT", Scope.Device, "EXT_shader_realtime_clock"),
]:
    for _kind, _result in {"": "uint64_t", "2x32": "uvec2"}.items():
        define(
            f"clock{_name.format(_kind)}",
            "",
            f"-> {_result}",
            partial(lambda s, call: call.native("ReadClockKHR", const(I32, s)), _scope),
            _needs,
        )
