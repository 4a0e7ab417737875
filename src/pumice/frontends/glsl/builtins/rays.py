"""Ray tracing and ray queries."""

from __future__ import annotations

from functools import partial

from pumice.frontends.glsl.builtins.table import by, define
from pumice.frontends.glsl.values.conversions import convert
from pumice.frontends.glsl.values.overloads import Call
from pumice.frontends.glsl.values.places import Place, address
from pumice.ir.nodes import Const, Value
from pumice.ir.types import I32

_TRACING = "EXT_ray_tracing"
_QUERY = "EXT_ray_query"
_RAY = "vec3 float vec3 float"
_OF_RAY = {"RayTMin": "float", "RayFlags": "uint", "WorldRayOrigin": "vec3", "WorldRayDirection": "vec3"}
_OF_RAY |= {"IntersectionCandidateAABBOpaque": "bool"}
_OF_HIT = {
    "uint": "Type InstanceShaderBindingTableRecordOffset",
    "float": "T",
    "int": "InstanceCustomIndex InstanceId GeometryIndex PrimitiveIndex",
    "vec2": "Barycentrics",
    "bool": "FrontFace",
    "vec3": "ObjectRayDirection ObjectRayOrigin",
    "mat4x3": "ObjectToWorld WorldToObject",
}


def _with_data(name: str, storage: str, call: Call, *values: Value) -> None:
    """The last argument is the location of the variable that goes along."""
    location = values[-1].bits if isinstance(values[-1], Const) else None
    fields = (
        f for f in call.unit.interface if f.storage.startswith(storage) and f.layout.get("location", -1) == location
    )
    field = next(fields, None) or call.token.fail(f"no {storage}EXT has this location")
    call.native(name, *values[:-1], field.root)


def _query(call: Call, query: Place, *values: Value) -> Value:
    return call.native(f"R{call.token.text[1:-3]}KHR", address(call.unit, query), *values)


def _of_hit(call: Call, query: Place, committed: Value) -> Value:
    return _query(call, query, convert(call.unit, committed, I32))


def _positions(call: Call, query: Place, committed: Value, positions: Place) -> None:
    call.result = positions.type
    call.give(positions, _of_hit(call, query, committed))


_FORMS = f"accelerationStructureEXT uint uint uint uint uint {_RAY} #int -> void"
define("traceRayEXT", "", _FORMS, partial(_with_data, "TraceRayKHR", "rayPayload"), _TRACING, "rgen rchit rmiss")
_CALL = partial(_with_data, "ExecuteCallableKHR", "callableData")
define("executeCallableEXT", "", "uint #int -> void", _CALL, _TRACING, "rgen rchit rmiss rcall")
define("reportIntersectionEXT", "", "float uint -> bool", by("ReportIntersectionKHR"), _TRACING, "rint")

for _name, _forms in {
    "Initialize": f"accelerationStructureEXT uint uint {_RAY} -> void",
    "Proceed": "-> bool",
    "Terminate": "-> void",
    "GenerateIntersection": "float -> void",
    "ConfirmIntersection": "-> void",
    **{f"Get{name}": f"-> {result}" for name, result in _OF_RAY.items()},
}.items():
    define(f"rayQuery{_name}EXT", "", f"&rayQueryEXT {_forms}", _query, _QUERY)
for _result, _names in _OF_HIT.items():
    for _name in _names.split():
        define(f"rayQueryGetIntersection{_name}EXT", "", f"&rayQueryEXT #bool -> {_result}", _of_hit, _QUERY)
_FORMS = "&rayQueryEXT #bool >vec3[3] -> void"
define("rayQueryGetIntersectionTriangleVertexPositionsEXT", "", _FORMS, _positions, "EXT_ray_tracing_position_fetch")
