"""Hit objects and the reordering of invocations (GL_EXT_shader_invocation_reorder, and NVIDIA's form of it)."""

from __future__ import annotations

from functools import partial

from pumice.frontends.glsl.builtins.rays import RAY, SPHERES, data_at
from pumice.frontends.glsl.builtins.table import by, define
from pumice.frontends.glsl.values.overloads import Call
from pumice.frontends.glsl.values.places import Place, address
from pumice.ir.nodes import Value
from pumice.ir.types import VOID

_STAGES = "rgen rchit rmiss"
_TRACE = f"accelerationStructureEXT uint uint uint uint uint {RAY}"
_HIT = "accelerationStructureEXT int int int uint uint"
_HINT = "uint uint"
# These are the parameters that follow the object. `payload` and `attributes` stand for the locations of variables.
_COMMANDS = {
    "TraceRay": f"{_TRACE} payload",
    "TraceRayMotion": f"{_TRACE} float payload",
    "RecordEmpty": "",
    "ExecuteShader": "payload",
    "GetAttributes": "attributes",
}
_OWN_COMMANDS = {
    "NV": {
        "RecordHit": f"{_HIT} uint {RAY} attributes",
        "RecordHitMotion": f"{_HIT} uint {RAY} float attributes",
        "RecordHitWithIndex": f"{_HIT} {RAY} attributes",
        "RecordHitWithIndexMotion": f"{_HIT} {RAY} float attributes",
        "RecordMiss": f"uint {RAY}",
        "RecordMissMotion": f"uint {RAY} float",
    },
    "EXT": {
        "RecordMiss": f"uint uint {RAY}",
        "RecordMissMotion": f"uint uint {RAY} float",
        "RecordFromQuery": "&rayQueryEXT uint attributes; &rayQueryEXT uint attributes uint",
        "SetShaderBindingTableRecordIndex": "uint",
        "ReorderExecute": f"payload; {_HINT} payload",
        "TraceReorderExecute": f"{_TRACE} payload; {_TRACE} {_HINT} payload",
        "TraceMotionReorderExecute": f"{_TRACE} float payload; {_TRACE} float {_HINT} payload",
    },
}
_QUERIES = {
    "bool": "IsEmpty IsMiss IsHit",
    "float": "GetRayTMin GetRayTMax GetCurrentTime",
    "vec3": "GetWorldRayOrigin GetWorldRayDirection GetObjectRayOrigin GetObjectRayDirection",
    "mat4x3": "GetObjectToWorld GetWorldToObject",
    "int": "GetInstanceCustomIndex GetInstanceId GetGeometryIndex GetPrimitiveIndex",
    "uint": "GetHitKind GetShaderBindingTableRecordIndex",
    "uvec2": "GetShaderRecordBufferHandle",
}
_DATA = {"payload": "rayPayload", "attributes": "hitObjectAttribute"}


def _command(name: str, words: list[str], call: Call, hit: Place, *arguments: Place | Value) -> None:
    operands = []
    for word, argument in zip(words, arguments, strict=True):
        if isinstance(argument, Place):
            operands.append(address(call.unit, argument))
        else:
            operands.append(data_at(call, _DATA[word], argument) if word in _DATA else argument)
    if "Reorder" in name and words[-3:] == [*_HINT.split(), "payload"]:  # SPIR-V has the hint after the payload.
        operands.insert(-2, operands.pop())
    if "Motion" in name:
        call.unit.declared.capabilities.add("RayTracingMotionBlurNV")
    call.native(name, address(call.unit, hit), *operands)


def _query(call: Call, hit: Place, *results: Place) -> Value:
    """An array comes back through a parameter."""
    name = f"H{call.token.text[1:]}"
    value = call.unit.native(name, results[0].type if results else call.result, address(call.unit, hit))
    for result in results:
        call.give(result, value)
    return Value(VOID) if results else value


for _author, _own in _OWN_COMMANDS.items():
    _extension = f"{_author}_shader_invocation_reorder"
    _object = f"&hitObject{_author}"
    for _name, _forms in (_COMMANDS | _own).items():
        _instruction = f"HitObject{_name}{'Shader' if _name == 'ReorderExecute' else ''}{_author}"
        for _form in _forms.split(";"):
            _parameters = " ".join("#int" if word in _DATA else word for word in _form.split())
            _build = partial(_command, _instruction, _form.split())
            _stages = "rgen" if "Reorder" in _name else _STAGES
            define(f"hitObject{_name}{_author}", "", f"{_object} {_parameters} -> void", _build, _extension, _stages)
    for _result, _names in _QUERIES.items():
        for _name in _names.split():
            define(f"hitObject{_name}{_author}", "", f"{_object} -> {_result}", _query, _extension, _STAGES)
    _name = f"reorderThread{_author}"
    define(_name, "", f"{_HINT} -> void", by(f"ReorderThreadWithHint{_author}"), _extension, "rgen")
    for _form in ("", _HINT):
        _build = partial(_command, f"ReorderThreadWithHitObject{_author}", _form.split())
        define(_name, "", f"{_object} {_form} -> void", _build, _extension, "rgen")
    define("hitObjectGetClusterIdNV", "", f"{_object} -> int", _query, "NV_cluster_acceleration_structure", _STAGES)
    for _name, _forms in SPHERES.items():
        define(f"hitObject{_name}NV", "", f"{_object} {_forms}", _query, "NV_linear_swept_spheres", _STAGES)
define("hitObjectGetRayFlagsEXT", "", "&hitObjectEXT -> uint", _query, "EXT_shader_invocation_reorder", _STAGES)
define(
    "hitObjectGetIntersectionTriangleVertexPositionsEXT",
    "",
    "&hitObjectEXT >vec3[3] -> void",
    _query,
    "EXT_shader_invocation_reorder",
    _STAGES,
)
