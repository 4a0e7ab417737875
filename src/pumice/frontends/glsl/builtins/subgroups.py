"""Operations across a subgroup."""

from __future__ import annotations

from functools import partial

from pumice.frontends.glsl.builtins.memory import EVERYTHING, FENCES, fence
from pumice.frontends.glsl.builtins.table import define
from pumice.frontends.glsl.interface.qualifiers import WORKGROUPS
from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.keywords import NEVER
from pumice.frontends.glsl.values.operators import is_float, kind
from pumice.frontends.glsl.values.overloads import Call
from pumice.frontends.glsl.values.places import extract
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir import ops
from pumice.ir.grammar import MemorySemantics, Scope
from pumice.ir.nodes import Const, Value, const
from pumice.ir.types import BOOL, I32, I64, Vector, vector

_SUBGROUP = const(I32, Scope.Subgroup)
_ANY = "fhdIUb"
SCANS = {"": 0, "Inclusive": 1, "Exclusive": 2}
_CLUSTERED = 3
_PARTITIONED = 6  # The three partitioned operations follow the order of the scans.
_PARTITIONS = "NV_shader_subgroup_partitioned"
# For floats, signed integers, unsigned ones and bools.
_REDUCTIONS = {
    **{name: (f"F{name}", f"I{name}", f"I{name}", "") for name in ("Add", "Mul")},
    **{name: (f"F{name}", f"S{name}", f"U{name}", "") for name in ("Min", "Max")},
    **{name: ("", f"Bitwise{name}", f"Bitwise{name}", f"Logical{name}") for name in ("And", "Or", "Xor")},
}


def _require_type(call: Call, value: Value) -> None:
    scalar = value.type.scalar
    if scalar.bits in (8, 16) or (scalar.bits == 64 and not is_float(scalar)):
        need(call.token, f"EXT_shader_subgroup_extended_types_{'float' if is_float(scalar) else 'int'}{scalar.bits}")


def _partition(call: Call, x: Value) -> Value:
    _require_type(call, x)
    return call.native("GroupNonUniformPartitionNV", x)


def _group(name: str, call: Call, *values: Value, first: tuple[int, ...] = (), last: tuple[Value, ...] = ()) -> Value:
    if values:
        _require_type(call, values[0])
    if "Clustered" in call.token.text and isinstance(values[-1], Const) and values[-1].bits.bit_count() != 1:
        call.token.fail("the size of a cluster must be a power of two")
    return call.native(f"GroupNonUniform{name}", _SUBGROUP, *first, *values, *last)


def _reduce(names: tuple[str, ...], scan: int, call: Call, x: Value, *size: Value) -> Value:
    return _group(names[-1] if x.type.scalar is BOOL else names[kind(x.type)], call, x, *size, first=(scan,))


def _barrier(call: Call) -> None:
    call.unit.declared.capabilities.add("GroupNonUniform")
    call.native("ControlBarrier", _SUBGROUP, _SUBGROUP, const(I32, EVERYTHING | MemorySemantics.AcquireRelease))


def _define(name: str, scalars: str, forms: str, build: object, family: str, stages: str = "") -> None:
    assert callable(build)
    define(f"subgroup{name}", scalars, forms, build, f"KHR_shader_subgroup_{family}", stages)


_define("Barrier", "", "-> void", _barrier, "basic")
for _kind, _storage in FENCES.items():
    _define(
        f"MemoryBarrier{_kind}",
        "",
        "-> void",
        partial(fence, Scope.Subgroup, _storage),
        "basic",
        WORKGROUPS if _kind == "Shared" else "",
    )
for _name, _scalars, _forms, _family in [
    ("Elect", "", "-> bool", "basic"),
    ("All", "", "bool -> bool", "vote"),
    ("Any", "", "bool -> bool", "vote"),
    ("AllEqual", _ANY, "T -> bool", "vote"),
    ("Broadcast", _ANY, "T uint -> T", "ballot"),
    ("BroadcastFirst", _ANY, "T -> T", "ballot"),
    ("Ballot", "", "bool -> uvec4", "ballot"),
    ("InverseBallot", "", "uvec4 -> bool", "ballot"),
    ("BallotBitExtract", "", "uvec4 uint -> bool", "ballot"),
    ("BallotFindLSB", "", "uvec4 -> uint", "ballot"),
    ("BallotFindMSB", "", "uvec4 -> uint", "ballot"),
    ("Shuffle", _ANY, "T uint -> T", "shuffle"),
    ("ShuffleXor", _ANY, "T uint -> T", "shuffle"),
    ("ShuffleUp", _ANY, "T uint -> T", "shuffle_relative"),
    ("ShuffleDown", _ANY, "T uint -> T", "shuffle_relative"),
    ("QuadBroadcast", _ANY, "T uint -> T", "quad"),
]:
    _define(_name, _scalars, _forms, partial(_group, _name), _family)
define("subgroupPartitionNV", _ANY, "T -> uvec4", _partition, _PARTITIONS)
_define("Rotate", _ANY, "T uint -> T", partial(_group, "RotateKHR"), "rotate")
_define("ClusteredRotate", _ANY, "T uint #uint -> T", partial(_group, "RotateKHR"), "rotate")
for _way, _name in enumerate(["Horizontal", "Vertical", "Diagonal"]):
    _define(f"QuadSwap{_name}", _ANY, "T -> T", partial(_group, "QuadSwap", last=(const(I32, _way),)), "quad")
for _name in ("QuadAll", "QuadAny"):
    _define(
        _name,
        "",
        "bool -> bool",
        lambda call, x: call.native(f"GroupNonUniform{call.token.text.removeprefix('subgroup')}KHR", x),
        "vote",
    )
for _word, _scan in SCANS.items():
    _define(f"Ballot{_word}BitCount", "", "uvec4 -> uint", partial(_group, "BallotBitCount", first=(_scan,)), "ballot")
for _name, _names in _REDUCTIONS.items():
    _scalars = "fhdIU" if _names[0] else "IUb"
    _define(f"Clustered{_name}", _scalars, "T #uint -> T", partial(_reduce, _names, _CLUSTERED), "clustered")
    for _word, _scan in SCANS.items():
        _build = partial(_reduce, _names, _PARTITIONED + _scan)
        define(f"subgroupPartitioned{_word}{_name}NV", _scalars, "T uvec4 -> T", _build, _PARTITIONS)
        _define(f"{_word}{_name}", _scalars, "T -> T", partial(_reduce, _names, _scan), "arithmetic")


def low_lanes(unit: Unit, mask: Value) -> Value:
    """GL_ARB_shader_ballot has a mask of 64 lanes in one integer."""
    return unit.emit(ops.BITCAST, I64, unit.emit(ops.SWIZZLE, vector(I32, 2), mask, attr=(0, 1)))


def _read(name: str, call: Call, x: Value, *lane: Value) -> Value:
    if not isinstance(x.type, Vector):
        return call.unit.native(name, x.type, x, *lane)
    parts = [_read(name, call, extract(call.unit, x, at), *lane) for at in range(x.type.length)]
    return call.unit.emit(ops.CONSTRUCT, x.type, *parts)


def _ballot(call: Call, holds: Value) -> Value:
    return low_lanes(call.unit, call.unit.native("SubgroupBallotKHR", vector(I32, 4), holds))


define("ballotARB", "", "bool -> uint64_t", _ballot, "ARB_shader_ballot")
define("readInvocationARB", "fiu", "T uint -> T", partial(_read, "SubgroupReadInvocationKHR"), "ARB_shader_ballot")
define("readFirstInvocationARB", "fiu", "T -> T", partial(_read, "SubgroupFirstInvocationKHR"), "ARB_shader_ballot")
for _name, _vote in {"anyInvocation": "Any", "allInvocations": "All", "allInvocationsEqual": "AllEqual"}.items():
    define(f"{_name}ARB", "", "bool -> bool", partial(_read, f"Subgroup{_vote}KHR"), "ARB_shader_group_vote")
    define(_name, "", "bool -> bool", partial(_read, f"Subgroup{_vote}KHR"), since=(460, NEVER))
