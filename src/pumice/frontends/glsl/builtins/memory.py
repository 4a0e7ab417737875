"""Atomics and barriers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from pumice.frontends.glsl.builtins.table import compute, define
from pumice.frontends.glsl.interface.qualifiers import WORKGROUPS
from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.values.operators import is_float, kind
from pumice.frontends.glsl.values.overloads import CONSTANT, IN, PLACE, Call, Signature
from pumice.frontends.glsl.values.places import Place, address, writable
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.grammar import MemorySemantics as Semantics
from pumice.ir.grammar import Scope
from pumice.ir.nodes import Const, Value, const
from pumice.ir.types import F16, F32, F64, I32, I64, S32, S64, VOID, Space, Type, vector

_MODEL = "KHR_memory_scope_semantics"
# The count of operands, and the instructions for floats, signed integers and the rest.
ATOMICS = {
    "Add": (1, "FAddEXT", "IAdd", "IAdd"),
    "Min": (1, "FMinEXT", "SMin", "UMin"),
    "Max": (1, "FMaxEXT", "SMax", "UMax"),
    **{name: (1, "", name, name) for name in ("And", "Or", "Xor")},
    **{name: (count, name, name, name) for name, count in {"Exchange": 1, "Load": 0, "Store": 1}.items()},
    "CompSwap": (2, "", "CompareExchange", "CompareExchange"),
}
_HALVES = (vector(F16, 2), vector(F16, 4))
_ACQUIRE = Semantics.Acquire
_RELEASE = Semantics.Release
_BOTH = Semantics.AcquireRelease
_BUFFERS = Semantics.UniformMemory
_SHARED = Semantics.WorkgroupMemory
_IMAGES = Semantics.ImageMemory
_STORAGE = _BUFFERS | _SHARED | _IMAGES | Semantics.OutputMemory
_OF_MODEL = Semantics.MakeAvailable | Semantics.MakeVisible | Semantics.Volatile | Semantics.OutputMemory
# The orders that each kind of operation may have.
_ORDERS = {
    "Load": (0, _ACQUIRE),
    "Store": (0, _RELEASE),
    "memoryBarrier": (_ACQUIRE, _RELEASE, _BOTH),
    "controlBarrierArrive": (0, _RELEASE),
    "controlBarrierWait": (0, _ACQUIRE),
}


def _number(call: Call, value: Value) -> int:
    return value.bits if isinstance(value, Const) else call.token.fail("scopes and semantics must be plain constants")


def _scope(call: Call, value: Value | int) -> Value:
    scope = value if isinstance(value, int) else _number(call, value)
    call.unit.uses_device_scope |= scope == Scope.Device
    if scope == Scope.QueueFamily:
        call.unit.declared.capabilities.add("VulkanMemoryModel")
    return const(I32, scope)


def _widest(unit: Unit) -> int:
    return Scope.QueueFamily if "VulkanMemoryModel" in unit.declared.capabilities else Scope.Device


def _semantics(call: Call, name: str, storage_value: Value, value: Value) -> int:
    storage = _number(call, storage_value)
    bits = _number(call, value)
    order = bits & (_ACQUIRE | _RELEASE | _BOTH)
    faults = {
        "has bits that it does not know": storage & ~_STORAGE or (bits ^ order) & ~(_OF_MODEL & ~_STORAGE),
        "cannot have this order": order not in _ORDERS.get(name, (0, _ACQUIRE, _RELEASE, _BOTH)),
        "needs storage semantics and an order together, or neither": bool(order) != bool(storage),
        "can make memory available only on release": bits & Semantics.MakeAvailable and order not in (_RELEASE, _BOTH),
        "can make memory visible only on acquire": bits & Semantics.MakeVisible and order not in (_ACQUIRE, _BOTH),
        "cannot be volatile": bits & Semantics.Volatile and "Barrier" in name,
    }
    for fault, holds in faults.items():
        if holds:
            call.token.fail(f"{call.token.text} {fault}")
    if (storage | bits) & _OF_MODEL:
        call.unit.declared.capabilities.add("VulkanMemoryModel")
    return storage | bits


def atomic_forms(token: Token, name: str, type: Type) -> list[tuple[list[str], list[Type], Type]]:
    """For each overload, the modes and types of the parameters that follow the place, and the result."""
    count, *instructions = ATOMICS[name]
    is_halves = (
        type in _HALVES and name in ("Add", "Min", "Max", "Exchange") and token.has("NV_shader_atomic_fp16_vector")
    )
    if not (is_halves or type in (S32, I32, S64, I64, F16, F32, F64)) or not instructions[kind(type)]:
        return []
    # An explicit form takes a scope, and then storage and semantics for each outcome.
    explicit = 5 if name == "CompSwap" else 3
    extra_counts = [explicit] if name in ("Load", "Store") else [0, explicit]
    result = VOID if name == "Store" else type
    operands: list[Type] = [type] * count
    return [([IN] * count + [CONSTANT] * extra, operands + [S32] * extra, result) for extra in extra_counts]


def atomic(call: Call, name: str, place: Place, pointer: Value, values: Sequence[Value]) -> Value:
    unit = call.unit
    token = call.token
    (count, *instructions) = ATOMICS[name]
    operands = values[:count]
    extras = values[count:]
    type = values[0].type if count else call.result
    is_image = token.text.startswith("image")
    if type in _HALVES:
        need(token, "NV_shader_atomic_fp16_vector")
    elif type is F16 or (is_float(type) and name in ("Min", "Max")):
        need(token, "EXT_shader_atomic_float2")
    elif is_float(type) and not (is_image and name == "Exchange"):
        need(token, "EXT_shader_atomic_float", "EXT_shader_atomic_float2")
    elif type.bits == 64 and not is_image:
        need(token, "EXT_shader_atomic_int64", _MODEL)
    if extras:
        need(token, _MODEL, what="a scope")
    orders = [_semantics(call, name if at == 1 else "Load", *extras[at : at + 2]) for at in range(1, len(extras), 2)]
    if len({order & Semantics.Volatile for order in orders}) > 1:
        token.fail(f"{token.text} must be volatile in both outcomes, or in neither")
    is_volatile = "volatile" in place.traits and "VulkanMemoryModel" in unit.declared.capabilities
    volatile = Semantics.Volatile if is_volatile else 0
    semantics = [const(I32, order | volatile) for order in orders or [0] * max(count, 1)]
    scope = _scope(call, extras[0] if extras else _widest(unit))
    return call.native(f"Atomic{instructions[kind(type)]}", pointer, scope, *semantics, *operands[::-1])


def _on_memory(unit: Unit, token: Token, given: Sequence[Type]) -> list[Signature]:
    name = token.text.removeprefix("atomic")

    def build(call: Call, place: Place, *values: Value) -> Value:
        if place.space not in (Space.STORAGE, Space.GLOBAL, Space.SHARED, Space.TASK):
            call.token.fail(f"{token.text} works on a buffer's member or a shared variable")
        target = place if name == "Load" else writable(unit, call.token, place)
        return atomic(call, name, place, address(unit, target), values)

    forms = atomic_forms(token, name, given[0]) if given else []
    return [Signature([PLACE, *modes], [given[0], *types], result, build) for modes, types, result in forms]


def fence(scope: int, storage: int, call: Call) -> None:
    call.native("MemoryBarrier", _scope(call, scope or _widest(call.unit)), const(I32, storage | _BOTH))


def _check_place_in_patch(call: Call) -> None:
    """GLSL 4.60, section 8.16."""
    if call.unit.stage == "tesc" and not call.unit.is_straight_in_main():
        call.token.fail("in this stage, a barrier must stand in main, outside all control flow and before any return")


def _barrier(name: str, order: int, call: Call) -> None:
    _check_place_in_patch(call)
    workgroup = const(I32, Scope.Workgroup)
    if call.unit.stage != "tesc":
        semantics = order | _SHARED
    elif "VulkanMemoryModel" in call.unit.declared.capabilities:
        semantics = order | Semantics.OutputMemory
    else:
        semantics = 0
    call.native(name, workgroup, workgroup if semantics else const(I32, Scope.Invocation), const(I32, semantics))


def _explicit(name: str, call: Call, *values: Value) -> None:
    need(call.token, _MODEL, what="a scope")
    semantics = const(I32, _semantics(call, call.token.text, *values[-2:]))
    call.native(name, *(_scope(call, value) for value in values[:-2]), semantics)


EVERYTHING = _BUFFERS | _SHARED | _IMAGES
FENCES = {"": EVERYTHING, "Buffer": _BUFFERS, "Image": _IMAGES, "Shared": _SHARED}
compute(" ".join(f"atomic{name}" for name in ATOMICS), _on_memory)
for _kind, _storage in FENCES.items():
    define(
        f"memoryBarrier{_kind}",
        "",
        "-> void",
        partial(fence, 0, _storage),
        stages=WORKGROUPS if _kind == "Shared" else "",
    )
define("groupMemoryBarrier", "", "-> void", partial(fence, Scope.Workgroup, EVERYTHING), stages=WORKGROUPS)
define("barrier", "", "-> void", partial(_barrier, "ControlBarrier", _BOTH), stages=f"{WORKGROUPS} tesc")
define("memoryBarrier", "", "#int #int #int -> void", partial(_explicit, "MemoryBarrier"))
define("controlBarrier", "", "#int #int #int #int -> void", partial(_explicit, "ControlBarrier"), _MODEL)
for _kind, _order in {"Arrive": _RELEASE, "Wait": _ACQUIRE}.items():
    _name = f"controlBarrier{_kind}"
    _instruction = f"ControlBarrier{_kind}EXT"
    define(_name, "", "-> void", partial(_barrier, _instruction, _order), "EXT_split_barrier", WORKGROUPS)
    define(_name, "", "#int #int #int #int -> void", partial(_explicit, _instruction), "EXT_split_barrier")
