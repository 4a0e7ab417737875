"""L-values. A path is collected whole, and becomes one access only when it is read or written."""

from __future__ import annotations

from typing import TypeAlias

from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.values.fields import Field
from pumice.frontends.glsl.values.precision import LOW_PRECISIONS
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir import ops
from pumice.ir.attributes import PLAIN, Manner, Variable
from pumice.ir.constants import aggregate
from pumice.ir.grammar import Scope
from pumice.ir.nodes import Const, Instr, Value, const, undef
from pumice.ir.shader import READ_ONLY, SpirvType, pointer_type
from pumice.ir.types import (
    BOOL,
    I32,
    S32,
    VOID,
    Array,
    CooperativeMatrix,
    Handle,
    Matrix,
    Space,
    Struct,
    Type,
    Vector,
    leaves_in,
    part_of,
    pointer,
    vector,
)
from pumice.library.specialization import FIXED

# The scope that each qualifier makes an access coherent in. The widest come first.
_SCOPES = {
    "devicecoherent": Scope.Device,
    **dict.fromkeys(["coherent", "volatile", "queuefamilycoherent"], Scope.QueueFamily),
    "workgroupcoherent": Scope.Workgroup,
    "subgroupcoherent": Scope.Subgroup,
    "shadercallcoherent": Scope.ShaderCallKHR,
}
# What one stage writes, and these stages may only read.
_READ_ONLY_IN_STAGE = {(Space.HIT, "rahit"), (Space.HIT, "rchit"), (Space.TASK, "mesh")}
_SHARED_SPACES = (Space.STORAGE, Space.GLOBAL, Space.SHARED, Space.HANDLES)


class Place:
    """A variable or a pointer, indices into it, and last a swizzle of a vector of the type `whole`."""

    __slots__ = ("base", "field", "indices", "swizzle", "traits", "type", "whole")

    def __init__(
        self,
        type: Type,
        base: Variable | Value,
        traits: frozenset[str] = frozenset(),
        field: Field | None = None,
        indices: tuple[Value, ...] = (),
    ) -> None:
        self.type = self.whole = type
        self.base = base
        self.traits = traits
        self.field = field
        self.indices = indices
        self.swizzle: tuple[int, ...] = ()

    @property
    def space(self) -> Space:
        return Space.PRIVATE if isinstance(self.base, Variable) else pointer_type(self.base).space

    def part(self, type: Type, index: Value, field: Field | None = None) -> Place:
        traits = self.traits | field.traits if field and field.traits else self.traits
        return Place(type, self.base, traits, field, (*self.indices, index))

    def manner(self) -> Manner:
        traits = self.traits
        space = self.space
        if not traits and space is not Space.SHARED:
            return PLAIN
        if space not in _SHARED_SPACES:
            return Manner(volatile="volatile" in traits)
        implied_scope = Scope.Workgroup if space is Space.SHARED else 0
        scope = next((scope for word, scope in _SCOPES.items() if word in traits), implied_scope)
        return Manner(scope, "volatile" in traits, "nonprivate" in traits, "nontemporal" in traits)


Operand: TypeAlias = Value | Place


def new_variable(unit: Unit, name: str, type: Type, traits: frozenset[str] = frozenset()) -> Place:
    """An aggregate or an opaque object lives in memory, until a pass finds that it need not."""
    if unit.keeps_variables or isinstance(type, Array | Struct | CooperativeMatrix | Handle | SpirvType):
        return Place(type, unit.local(name, type), traits)
    return Place(type, Variable(name, type), traits)


def forget(unit: Unit, place: Place) -> None:
    """Makes a variable undefined, so that a loop around it need not carry its value from the last iteration."""
    if isinstance(place.base, Variable):
        unit.builder.set(place.base, undef(place.type))


def address(unit: Unit, place: Place, *more: Value, type: Type | None = None) -> Value:
    assert isinstance(place.base, Value)
    indices = (*place.indices, *more)
    return (
        unit.emit(ops.PATH, pointer(type or place.whole, place.space), place.base, *indices) if indices else place.base
    )


def pointer_to(unit: Unit, token: Token, place: Place) -> Value:
    """Returns the address of an argument that is passed by reference."""
    if place.swizzle:
        token.fail(f"{token.text} cannot take a swizzle by reference")
    return address(unit, place)


def buffer_at(unit: Unit, descriptor: Place) -> Place:
    """Returns the block of a buffer whose descriptor is in a heap."""
    block = unit.buffer_types[descriptor.type]
    start = unit.native("BufferPointerEXT", block.root.type, address(unit, descriptor))
    return Place(block.type, start, block.traits | descriptor.traits, block)


def extract(unit: Unit, whole: Value, index: Value | int) -> Value:
    """An index that is not a constant must be into a vector or a matrix."""
    if isinstance(index, Const | int):
        at = index.bits if isinstance(index, Const) else index
        return unit.emit(ops.EXTRACT, part_of(whole.type, at), whole, attr=at)
    if not isinstance(whole.type, Matrix):
        return unit.native("VectorExtractDynamic", whole.type.scalar, whole, index)
    chosen = extract(unit, whole, 0)
    for at in range(1, whole.type.length):
        chosen = unit.emit(ops.SELECT, chosen.type, _is(unit, index, at), extract(unit, whole, at), chosen)
    return chosen


def _is(unit: Unit, index: Value, number: int) -> Value:
    return unit.emit(ops.EQ, BOOL, index, const(index.type, number))


def _insert(unit: Unit, whole: Value, index: Value, part: Value) -> Value:
    if isinstance(index, Const):
        return unit.emit(ops.INSERT, whole.type, whole, part, attr=index.bits)
    if not isinstance(whole.type, Matrix):
        return unit.native("VectorInsertDynamic", whole.type, whole, part, index)
    columns = [(_is(unit, index, at), part, extract(unit, whole, at)) for at in range(whole.type.length)]
    return unit.emit(ops.CONSTRUCT, whole.type, *[unit.emit(ops.SELECT, part.type, *column) for column in columns])


def element(unit: Unit, operand: Operand, index: Value) -> Operand:
    type = part_of(operand.type, 0)
    if isinstance(operand, Value):
        if isinstance(index, Const) or isinstance(operand.type, Vector | Matrix):
            return extract(unit, operand, index)
        temporary = new_variable(unit, "indexed", operand.type, frozenset(["const"]))
        unit.emit(ops.WRITE, VOID, address(unit, temporary), operand, attr=PLAIN)
        operand = temporary
    if operand.swizzle:
        order = aggregate(vector(S32, len(operand.swizzle)), [const(S32, at) for at in operand.swizzle])
        index = extract(unit, order, index)
    return operand.part(type, index, operand.field if operand.field and operand.field.members else None)


def swizzle(unit: Unit, token: Token, operand: Operand, order: tuple[int, ...]) -> Operand:
    type = operand.type
    scalar = operand.type.scalar
    if len(order) == 1:
        return operand if type is scalar else element(unit, operand, const(I32, order[0]))
    if isinstance(operand, Value) or type is scalar or len({*order}) < len(order):
        op, attr = (ops.SPLAT, None) if type is scalar else (ops.SWIZZLE, order)
        return unit.emit(op, vector(scalar, len(order)), load(unit, token, operand), attr=attr)
    place = Place(operand.whole, operand.base, operand.traits, None, operand.indices)
    place.type = vector(scalar, len(order))
    place.swizzle = tuple(operand.swizzle[at] for at in order) if operand.swizzle else order
    return place


def load(unit: Unit, token: Token, place: Operand, to_update: bool = False) -> Value:
    """As in glslang, what is `writeonly` may be read in order `to_update` it, as `|=` does."""
    if isinstance(place, Value):
        return place
    if isinstance(place.base, Variable):
        value = unit.emit(ops.GET, place.base.type, attr=place.base)
        for index in place.indices:
            value = extract(unit, value, index)
    elif isinstance(place.type, Handle):
        value = unit.emit(ops.READ, place.whole, address(unit, place), attr=PLAIN)
    else:
        if "writeonly" in place.traits and not to_update:
            token.fail("this reads what is `writeonly`")
        _require_size(token, place.type)
        value = unit.emit(ops.READ, place.whole, address(unit, place), attr=place.manner())
    if unit.has_precisions and not LOW_PRECISIONS.isdisjoint(place.traits):
        unit.precisions.low.add(value)
    if place.swizzle:
        value = unit.emit(ops.SWIZZLE, place.type, value, attr=place.swizzle)
    return nonuniform(unit, value) if "nonuniformEXT" in place.traits else value


def nonuniform(unit: Unit, value: Value) -> Value:
    return value if isinstance(value, FIXED) else unit.emit(ops.NONUNIFORM, value.type, value)


def _require_size(token: Token, type: Type) -> None:
    if isinstance(type, Struct):
        type = type.members[-1].type
    if isinstance(type, Array) and not type.length:
        token.fail("an array that has no size cannot be used whole")


def _is_own_vertex(unit: Unit, place: Place) -> bool:
    if not any(field.root is place.base and field.arrayed for field in unit.interface):
        return True
    index = place.indices[0]
    invocation = unit.builtins.get(("InvocationId", "in"))
    return bool(invocation and isinstance(index, Instr) and index.args == [invocation.base])


def writable(unit: Unit, token: Token, operand: Operand) -> Place:
    if isinstance(operand, Value):
        token.fail("only a variable, or a part of one with no component twice, can be written")
    space = operand.space
    causes = {
        "const": "const" in operand.traits,
        "readonly": "readonly" in operand.traits,
        "opaque": not operand.type.bits and any(isinstance(leaf, Handle) for leaf in leaves_in(operand.type)),
        "an input": space is Space.INPUT,
        "uniform": space in READ_ONLY,
        "read-only in this stage": (space, unit.stage) in _READ_ONLY_IN_STAGE,
    }
    if unit.stage == "tesc" and space is Space.OUTPUT and operand.indices and not _is_own_vertex(unit, operand):
        token.fail("this stage writes the outputs of a vertex only at the index gl_InvocationID")
    for cause, holds in causes.items():
        if holds:
            token.fail(f"this writes to what is {cause}")
    return operand


def _store_in_variable(unit: Unit, place: Place, variable: Variable, value: Value) -> None:
    """A variable is set whole, so a part of it is put back into each composite around it."""
    if not place.indices and not place.swizzle:
        unit.builder.set(variable, value)
        return
    enclosing = [unit.emit(ops.GET, variable.type, attr=variable)]
    for index in place.indices if place.swizzle else place.indices[:-1]:
        enclosing.append(extract(unit, enclosing[-1], index))
    if place.swizzle:
        value = _merge(unit, enclosing.pop(), value, place.swizzle)
    for whole, index in zip(reversed(enclosing), reversed(place.indices), strict=True):
        value = _insert(unit, whole, index, value)
    unit.builder.set(variable, value)


def store(unit: Unit, token: Token, place: Place, value: Value) -> None:
    if isinstance(place.base, Variable):
        _store_in_variable(unit, place, place.base, value)
    elif place.swizzle:  # the other components may be another thread's
        for at, component in enumerate(place.swizzle):
            target = address(unit, place, const(I32, component), type=place.type.scalar)
            unit.emit(ops.WRITE, VOID, target, extract(unit, value, at), attr=place.manner())
    else:
        _require_size(token, place.type)
        unit.emit(ops.WRITE, VOID, address(unit, place), value, attr=place.manner())


def _merge(unit: Unit, whole: Value, new: Value, order: tuple[int, ...]) -> Value:
    assert isinstance(whole.type, Vector)
    length = whole.type.length
    picks = tuple(length + order.index(at) if at in order else at for at in range(length))
    return unit.emit(ops.SWIZZLE, whole.type, whole, new, attr=picks)


def mark_precise(unit: Unit, place: Place) -> None:
    base = place.base
    unit.emit(ops.PRECISE, VOID, unit.emit(ops.GET, base.type, attr=base) if isinstance(base, Variable) else base)
