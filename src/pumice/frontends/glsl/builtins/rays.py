"""Ray tracing and ray queries."""

from __future__ import annotations

from functools import partial

from pumice.frontends.glsl.builtins.table import by, define
from pumice.frontends.glsl.values.conversions import convert
from pumice.frontends.glsl.values.overloads import Call
from pumice.frontends.glsl.values.places import Place, address
from pumice.ir.nodes import Value, const
from pumice.ir.types import I32, S32

_TRACING = "EXT_ray_tracing"
_QUERY = "EXT_ray_query"
RAY = "vec3 float vec3 float"
# These are what GL_NV_linear_swept_spheres asks of a hit, with the further parameters and the result.
SPHERES = {
    "GetSpherePosition": "-> vec3",
    "GetSphereRadius": "-> float",
    "GetLSSPositions": ">vec3[2] -> void",
    "GetLSSRadii": ">float[2] -> void",
    "IsSphereHit": "-> bool",
    "IsLSSHit": "-> bool",
}
_OF_RAY = {"RayTMin": "float", "RayFlags": "uint", "WorldRayOrigin": "vec3", "WorldRayDirection": "vec3"}
_OF_RAY |= {"IntersectionCandidateAABBOpaque": "bool"}
_BY_LOCATION = {"traceNV": "TraceNV", "executeCallableNV": "ExecuteCallableNV"}
_OF_HIT = {
    "uint": "Type InstanceShaderBindingTableRecordOffset",
    "float": "T",
    "int": "InstanceCustomIndex InstanceId GeometryIndex PrimitiveIndex",
    "vec2": "Barycentrics",
    "bool": "FrontFace",
    "vec3": "ObjectRayDirection ObjectRayOrigin",
    "mat4x3": "ObjectToWorld WorldToObject",
}


def data_at(call: Call, storage: str, location: Value) -> Value:
    """Returns the variable at a location, among those whose storage qualifier starts with `storage`."""
    for field in call.unit.interface:
        if field.storage.startswith(storage) and const(S32, field.layout.get("location", -1)) is location:
            return field.root
    call.token.fail(f"no {storage}EXT has this location")


def _with_data(name: str, storage: str, call: Call, *values: Value) -> None:
    """The last argument is the location of the variable that goes along. SPV_NV_ray_tracing takes it as it is."""
    *operands, location = values
    if call.token.text in _BY_LOCATION and "RayTracingNV" in call.unit.declared.capabilities:
        call.native(_BY_LOCATION[call.token.text], *values)
    else:
        call.native(name, *operands, data_at(call, storage, location))


def _end(name: str, call: Call) -> None:
    call.native(f"{name}NV" if "RayTracingNV" in call.unit.declared.capabilities else f"{name}KHR")


def _query(call: Call, query: Place, *values: Value) -> Value:
    return call.native(f"R{call.token.text[1:].replace('EXT', 'KHR')}", address(call.unit, query), *values)


def _of_hit(call: Call, query: Place, committed: Value) -> Value:
    return _query(call, query, convert(call.unit, committed, I32))


def _positions(call: Call, query: Place, committed: Value, positions: Place) -> None:
    call.result = positions.type
    call.give(positions, _of_hit(call, query, committed))


_FORMS = f"accelerationStructureEXT uint uint uint uint uint {RAY} #int -> void"
_TRACE = partial(_with_data, "TraceRayKHR", "rayPayload")
_CALL = partial(_with_data, "ExecuteCallableKHR", "callableData")
for _author, _trace in {"EXT": "traceRayEXT", "NV": "traceNV"}.items():
    _needs = f"{_author}_ray_tracing"
    define(_trace, "", _FORMS, _TRACE, _needs, "rgen rchit rmiss")
    define(f"executeCallable{_author}", "", "uint #int -> void", _CALL, _needs, "rgen rchit rmiss rcall")
    define(f"reportIntersection{_author}", "", "float uint -> bool", by("ReportIntersectionKHR"), _needs, "rint")
define("ignoreIntersectionNV", "", "-> void", partial(_end, "IgnoreIntersection"), "NV_ray_tracing", "rahit")
define("terminateRayNV", "", "-> void", partial(_end, "TerminateRay"), "NV_ray_tracing", "rahit")
_TRACE = partial(_with_data, "TraceRayMotionNV", "rayPayload")
define(
    "traceRayMotionNV",
    "",
    _FORMS.replace("#int", "float #int"),
    _TRACE,
    "NV_ray_tracing_motion_blur",
    "rgen rchit rmiss",
)
for _name, _result in {"Position": "vec3", "Barycentric": "vec2"}.items():
    _forms = f"accelerationStructureEXT int int int ivec2 -> {_result}"
    _build = by(f"FetchMicroTriangleVertex{_name}NV")
    define(f"fetchMicroTriangleVertex{_name}NV", "", _forms, _build, "NV_displacement_micromap", "rgen comp mesh")
for _name, _forms in (SPHERES | {"GetLSSHitValue": "-> float"}).items():
    _name = f"rayQuery{_name.replace('Get', 'GetIntersection')}NV"
    _build = _positions if "void" in _forms else _of_hit
    define(_name, "", f"&rayQueryEXT #bool {_forms}", _build, "NV_linear_swept_spheres")
define(
    "rayQueryGetIntersectionClusterIdNV", "", "&rayQueryEXT #bool -> int", _of_hit, "NV_cluster_acceleration_structure"
)

for _name, _forms in {
    "Initialize": f"accelerationStructureEXT uint uint {RAY} -> void",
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
