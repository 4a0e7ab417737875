"""Checks expressions and builds their code. Each gives a value, or a place that has not been read yet.

The names of types are here too, since each needs the other: `float[n + 1](...)` is an expression with a type in it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pumice.errors import UnsupportedError
from pumice.frontends.glsl import builtins
from pumice.frontends.glsl.builtins.variables import LONGEST, builtin_variable, note_use
from pumice.frontends.glsl.interface.execution_modes import arrayed_length
from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.keywords import NEVER
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.literals import literal, string_value
from pumice.frontends.glsl.syntax.tree import Node
from pumice.frontends.glsl.syntax.type_names import Text, builtin_type, require_arithmetic, require_type, spelled
from pumice.frontends.glsl.values import operators, places
from pumice.frontends.glsl.values.constructors import construct
from pumice.frontends.glsl.values.conversions import convert, cost, implicitly
from pumice.frontends.glsl.values.fields import Field
from pumice.frontends.glsl.values.overloads import choose, formless, invoke
from pumice.frontends.glsl.values.places import Operand, Place, load, store, writable
from pumice.frontends.glsl.values.routines import Overloads
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir import ops
from pumice.ir.attributes import Native, Variable
from pumice.ir.constants import number
from pumice.ir.nodes import FALSE, TRUE, Const, Instr, Region, Value, const
from pumice.ir.shader import Specialized, SpirvType, default_of, has_handles, is_declared_by, is_nv_matrix
from pumice.ir.types import (
    BOOL,
    I32,
    I64,
    S32,
    S64,
    VOID,
    Array,
    CooperativeMatrix,
    Extent,
    Handle,
    Int,
    Reference,
    Series,
    Space,
    Struct,
    Type,
    Vector,
    array,
    integer,
    leaves_in,
    part_of,
    scalar_count,
)
from pumice.library.specialization import FIXED

MAX_SCALARS = 1 << 31  # of an array
_SWIZZLES = ("xyzw", "rgba", "stpq")


def evaluate(unit: Unit, node: Node) -> Operand:
    return _HANDLERS[node.kind](unit, node.token, *node.parts)


def value_of(unit: Unit, node: Node) -> Value:
    return load(unit, node.token, _HANDLERS[node.kind](unit, node.token, *node.parts))


def condition(unit: Unit, node: Node) -> Value:
    value = value_of(unit, node)
    return value if value.type is BOOL else node.token.fail(f"a condition must be a bool, not {spelled(value.type)}")


def _name(unit: Unit, token: Token) -> Operand:
    meaning = unit.find(token.text) or builtin_variable(unit, token)
    if isinstance(meaning, Place):
        if field := meaning.field:
            note_use(unit, token, field)
            meaning.type = meaning.whole = field.type
        return meaning
    if isinstance(meaning, list) and token.has("NV_cooperative_matrix2", "EXT_cooperative_matrix_maintenance1"):
        return Overloads(meaning)
    if callable(meaning):
        return meaning()
    if not isinstance(meaning, Value):
        require_type(token, token.text, unit.version, unit.es)
        token.fail(f"`{token.text}` is not a variable" if meaning else f"`{token.text}` is not declared")
    return meaning


def _literal(unit: Unit, token: Token) -> Value:
    return literal(token, unit.version, unit.es)


def _string(unit: Unit, token: Token) -> Value:
    need(token, "EXT_debug_printf", "EXT_spirv_intrinsics", "EXT_abort", what="a string")
    return Text(string_value(token))


def _index(unit: Unit, token: Token, base: Node, subscript: Node | None) -> Operand:
    whole = evaluate(unit, base)
    index = value_of(unit, subscript or token.fail("an index is missing"))
    type = whole.type
    if not isinstance(index.type, Int) or index.type is BOOL:
        token.fail(f"an index must be an integer, not {spelled(index.type)}")
    if index.type.bits < 32:
        index = convert(unit, index, S32)
    elif index.type.bits == 64 and not isinstance(type, Reference):
        need(token, "EXT_shader_64bit_indexing", what="an index of 64 bits")
    elif index.type is I32 and "promote_uint32_indices" in unit.pragmas and isinstance(type, Array):
        index = convert(unit, index, I64)
    if isinstance(type, Reference):
        return operators.binary(unit, token, "+", load(unit, token, whole), index)
    if not isinstance(type, Series | CooperativeMatrix):
        token.fail(f"{spelled(type)} cannot be indexed")
    length = getattr(type, "length", 0)
    field = whole.field if isinstance(whole, Place) else None
    if field and field.arrayed and type is field.type:
        length = length or arrayed_length(unit, field)
    if isinstance(index, Const):
        at = number(index)
        if at < 0 or (length and at >= length and not isinstance(length, Extent)):
            token.fail(f"the index {at} is outside {spelled(type)}")
        if field and type is field.type:
            if at >= LONGEST.get(field.builtin, at + 1):
                token.fail(f"`{field.name}` has at most {LONGEST[field.builtin]} elements")
            field.largest = max(field.largest, at)
    elif isinstance(type, Array) and not length and field and type is field.type:
        _index_unsized(token, field)
    if unit.es and field and type is field.type and not isinstance(index, FIXED):
        _index_in_es(unit, token, field)
    return places.element(unit, whole, index)


def _index_in_es(unit: Unit, token: Token, field: Field) -> None:
    """ES limits the arrays that may be indexed at run time (GLSL ES 3.20, sections 4.1.7, 4.3.6 and 4.3.9)."""
    if field.builtin or not isinstance(field.type, Array):
        return
    what = f"a run-time index into `{field.name}`"
    if (field.storage, unit.stage) == ("out", "frag") or (field.storage == "buffer" and field.members):
        unit.require(token, 0, NEVER, "EXT_nonuniform_qualifier", what)
    elif field.storage == "uniform" and (field.members or has_handles(field.type)):
        unit.require(token, 0, 320, "EXT_gpu_shader5 EXT_nonuniform_qualifier", what)


def _index_unsized(token: Token, field: Field) -> None:
    field.indexed = True
    if field.arrayed or field.builtin == "SampleMask" or "descriptor_heap" in field.layout or "last" in field.traits:
        return
    if field.storage not in ("uniform", "buffer") or not hasattr(field, "root"):
        token.fail(f"`{field.name}` needs a size before it can be indexed at run time")
    need(token, "EXT_nonuniform_qualifier", what="a run-time index into an array that has no size")


def _member(unit: Unit, token: Token, base: Node) -> Operand:
    whole = evaluate(unit, base)
    name = token.text
    if isinstance(whole.type, Reference):
        block = unit.references.get(whole.type) or token.fail(f"{whole.type.tag} has not been defined yet")
        inherited = whole.traits - {"const", "readonly", "last"} if isinstance(whole, Place) else frozenset()
        whole = Place(block.type, load(unit, token, whole), block.traits | inherited, block)
    elif is_declared_by(whole.type, "TypeBufferEXT") and isinstance(whole, Place):
        whole = places.buffer_at(unit, whole)
    type = whole.type
    if isinstance(whole, Place) and whole.field and whole.field.members and isinstance(type, Struct):
        for at, member in enumerate(whole.field.members):
            if member.name == name:
                note_use(unit, token, member)
                return whole.part(member.type, const(I32, at), member)
    elif isinstance(type, Struct):
        for at, part in enumerate(type.members):
            if part.name == name:
                return (
                    whole.part(part.type, const(I32, at))
                    if isinstance(whole, Place)
                    else places.extract(unit, whole, at)
                )
    elif type.bits and (letters := next((s for s in _SWIZZLES if {*name} <= {*s}), "")) and len(name) <= 4:
        order = tuple(map(letters.index, name))
        if not isinstance(type, Vector) and not unit.since(420, NEVER):
            need(token, "ARB_shading_language_420pack", what="a swizzle of a scalar")
        if max(order) < getattr(type, "length", 1):
            if len(order) > 1:
                require_arithmetic(token, type)
            return places.swizzle(unit, token, whole, order)
    token.fail(f"{spelled(type)} has no member `{name}`")


def _length(unit: Unit, token: Token, whole: Operand) -> Value:
    type = whole.type
    field = whole.field if isinstance(whole, Place) else None
    result = S64 if token.text == "length64" else S32
    if is_nv_matrix(type):  # Its length may size an array.
        length_of = Native("CooperativeMatrixLengthNV", (None,))
        known = Specialized(const(I32, 1), expression=Instr(ops.NATIVE, I32, [const(type, 0)], length_of))
        return convert(unit, known, S32)
    if isinstance(type, CooperativeMatrix):
        return convert(unit, unit.native("CooperativeMatrixLengthKHR", I32, const(type, 0)), S32)
    if not isinstance(type, Series):
        token.fail(f"{spelled(type)} has no length")
    if not isinstance(type, Array):
        unit.require(token, 420, 0, "ARB_shading_language_420pack", "the length of a vector or a matrix")
    length = type.length or (arrayed_length(unit, field) if field and field.arrayed else 0)
    if length:
        return convert(unit, length.value, result) if isinstance(length, Extent) else const(result, length)
    if not (isinstance(whole, Place) and whole.space is Space.STORAGE and "last" in whole.traits):
        token.fail("this array has no size yet")
    *outer, last = whole.indices
    assert isinstance(last, Const)
    block = places.address(unit, Place(VOID, whole.base, indices=tuple(outer)))
    return convert(unit, unit.native("ArrayLength", integer(result.bits), block, last.bits), result)


def _arguments(unit: Unit, arguments: list[Node]) -> tuple[list[Operand], list[list[Instr]]]:
    """Each argument, and the code for it. That code is set aside until the overload says how each is passed."""
    outer = unit.builder.body
    operands = []
    bodies: list[list[Instr]] = []
    for argument in arguments:
        unit.builder.body = []
        bodies.append(unit.builder.body)
        operands.append(evaluate(unit, argument))
    unit.builder.body = outer
    return operands, bodies


def _nonuniform(unit: Unit, token: Token, operand: Operand) -> Operand:
    """For an element of an array of descriptors, it is the index that is marked."""
    if isinstance(operand, Place) and not operand.type.bits and operand.indices:
        first, *rest = operand.indices
        indices = (places.nonuniform(unit, first), *rest)
        return Place(operand.type, operand.base, operand.traits, operand.field, indices)
    return places.nonuniform(unit, load(unit, token, operand))


def _call(unit: Unit, token: Token, callee: Node, arguments: list[Node]) -> Operand:
    if callee.kind == "member" and token.text in ("length", "length64") and not arguments:
        if token.text == "length64":
            need(token, "EXT_shader_64bit_indexing")
        return _length(unit, token, evaluate(unit, callee.parts[0]))
    if type := named_type(unit, callee):
        return construct(unit, token, type, [value_of(unit, argument) for argument in arguments])
    if token.text == "nonuniformEXT" and token.has("EXT_nonuniform_qualifier") and len(arguments) == 1:
        return _nonuniform(unit, token, evaluate(unit, arguments[0]))
    routines = unit.find(token.text) or []
    if callee.kind != "name" or not isinstance(routines, list):
        token.fail("only a function or a type can be called")
    operands, bodies = _arguments(unit, arguments)
    types = tuple([formless(operand.type) for operand in operands])
    key = token.text, types, len(routines), token.context.settings
    if key not in unit.overloads:
        own = [routine.signature for routine in routines]
        exact = next((signature for signature in own if signature.types == types), None)
        unit.overloads[key] = exact or choose(
            unit, token, own + builtins.signatures(unit, token, types, optional=bool(own)), types
        )
    return invoke(unit, token, unit.overloads[key], operands, bodies)


def _step(unit: Unit, token: Token, node: Node) -> tuple[Value, Value]:
    """Applies `++` or `--`, and returns the old value and the new one."""
    place = writable(unit, token, evaluate(unit, node))
    old = load(unit, token, place, to_update=True)
    if not operators.is_number(old.type):
        token.fail(f"`{token.text}` does not work on {spelled(old.type)}")
    new = operators.binary(unit, token, token.text[0], old, const(old.type.scalar, 1))
    store(unit, token, place, new)
    return old, new


def _assign(unit: Unit, token: Token, target: Node, source: Node) -> Value:
    place = writable(unit, token, evaluate(unit, target))
    value = value_of(unit, source)
    if token.text != "=":
        value = operators.binary(unit, token, token.text[:-1], load(unit, token, place, to_update=True), value)
    elif isinstance(place.type, Array | Struct):
        require_arithmetic(token, place.type)
        operators.require_whole_value(token, place.type)
    value = implicitly(unit, token, value, place.type)
    store(unit, token, place, value)
    return value


def _arm(unit: Unit, build: Callable[[], Value]) -> Region:
    return unit.builder.region(lambda: [build()])


def _branch(unit: Unit, test: Value, arms: list[Region]) -> Value:
    """The value of the first arm if the test holds, or else of the second."""
    first, second = (arm.yields[0] for arm in arms)
    if isinstance(test, Const):
        taken = arms[0] if test is TRUE else arms[1]
        unit.builder.body += taken.body
        return taken.yields[0]
    if first.type is VOID:
        arms[0].yields = arms[1].yields = []
        unit.builder.construct(ops.IF, [test], arms)
        return first
    if not arms[0].body and not arms[1].body:
        return unit.emit(ops.SELECT, first.type, test, first, second)
    return unit.builder.construct(ops.IF, [test], arms, [first.type]).results[0]


def _logical(unit: Unit, token: Token, left: Node, right: Node) -> Value:
    test = condition(unit, left)
    rest = _arm(unit, lambda: condition(unit, right))
    return _branch(unit, test, [rest, Region(yields=[FALSE])] if token.text == "&&" else [Region(yields=[TRUE]), rest])


def _choice(unit: Unit, token: Token, test: Node, then: Node, otherwise: Node) -> Value:
    holds = condition(unit, test)
    arms = [_arm(unit, lambda: value_of(unit, then)), _arm(unit, lambda: value_of(unit, otherwise))]
    first, second = (arm.yields[0].type for arm in arms)
    type = second if cost(unit, token, first, second) is not None else first
    if any(isinstance(leaf, Handle | SpirvType) for leaf in leaves_in(type)):
        token.fail(f"`?` cannot choose between opaque values, such as {spelled(type)}")
    require_arithmetic(token, type)
    for arm in arms:
        with unit.builder.inside(arm):
            arm.yields = [implicitly(unit, token, arm.yields[0], type)]
    return _branch(unit, holds, arms)


def _cast(unit: Unit, token: Token, target: Node, operand: Node) -> Value:
    type = type_of(unit, target)
    if isinstance(type, Array | Struct):
        token.fail(f"nothing can be cast to {spelled(type)}")
    return construct(unit, token, type, [value_of(unit, operand)])


def _binary(unit: Unit, token: Token, left: Node, right: Node) -> Value:
    return operators.binary(unit, token, token.text, value_of(unit, left), value_of(unit, right))


def _sequence(unit: Unit, token: Token, items: list[Node]) -> Value:
    """A sequence is never a constant expression, so a constant passes through a variable."""
    last = [value_of(unit, item) for item in items][-1]
    if not isinstance(last, FIXED):
        return last
    variable = Variable("last", last.type)
    unit.builder.set(variable, last)
    return unit.builder.get(variable)


def whole_number(unit: Unit, node: Node, what: str, specialized: bool = False) -> int:
    """The value of a constant expression. One that may be specialised is an `Extent`."""
    value = value_of(unit, node)
    if not isinstance(value, FIXED if specialized else Const) or not isinstance(value.type, Int) or value.type is BOOL:
        node.token.fail(f"{what} must be a constant integer")
    default: int = number(default_of(value))
    return unit.specializer.extent(value, default) if isinstance(value, Specialized) else default


def split_sizes(node: Node) -> tuple[Node, list[Node | None]]:
    """`float[2][3]` is the element `float` with the sizes 2 and 3."""
    sizes: list[Node | None] = []
    while node.kind == "index":
        node, size = node.parts
        sizes.insert(0, size)
    return node, sizes


def named_type(unit: Unit, node: Node) -> Type | None:
    """The type that an expression names, or None if it names none."""
    if node.kind == "name":
        meaning = unit.find(node.token.text) or builtin_type(node.token, unit.version, unit.es)
        return meaning if isinstance(meaning, Type) else None
    if node.kind == "index":
        base, sizes = split_sizes(node)
        element = named_type(unit, base)
        return with_sizes(unit, base.token, element, sizes) if element else None
    return _template(unit, node.token, *node.parts) if node.kind == "template" else None


def type_of(unit: Unit, node: Node) -> Type:
    if type := named_type(unit, node):
        return type
    base, _ = split_sizes(node)
    require_type(base.token, base.token.text, unit.version, unit.es)
    base.token.fail(f"`{base.token.text}` is not a type")


def with_sizes(unit: Unit, token: Token, type: Type, sizes: Sequence[Node | None]) -> Type:
    for size in reversed(sizes):
        length = whole_number(unit, size, "the size of an array", specialized=True) if size else 0
        if (size and length < 1 and not isinstance(length, Extent)) or type is VOID:
            (size.token if size else token).fail("an array needs at least one element, of a type other than void")
        type = array(type, length, 0)
    if sizes and isinstance(part_of(type, 0), Array) and "NV_mesh_shader" not in unit.extensions:
        unit.require(token, 430, 0, "ARB_arrays_of_arrays", "an array of arrays")
    if sizes and scalar_count(type) >= MAX_SCALARS:
        raise UnsupportedError(f"an array of {MAX_SCALARS:,} scalars or more is not supported", token.location)
    return type


def _template(unit: Unit, name: Token, items: list[Node]) -> Type:
    # Few shaders need these modules.
    if name.text == "spirv_type":
        from pumice.frontends.glsl.check.intrinsics import foreign_type

        return foreign_type(unit, name, items)
    from pumice.frontends.glsl.values.templates import instantiate

    return instantiate(unit, name, [named_type(unit, item) or value_of(unit, item) for item in items])


_HANDLERS: dict[str, Callable[..., Operand]] = {
    "name": _name,
    "literal": _literal,
    "truth": lambda unit, token: TRUE if token.text == "true" else FALSE,
    "string": _string,
    "template": lambda unit, token, _: token.fail("expected a value, but found a type"),
    "index": _index,
    "member": _member,
    "call": _call,
    "unary": lambda unit, token, operand: operators.unary(unit, token, value_of(unit, operand)),
    "prefix": lambda unit, token, operand: _step(unit, token, operand)[1],
    "postfix": lambda unit, token, operand: _step(unit, token, operand)[0],
    "binary": _binary,
    "cast": _cast,
    **dict.fromkeys(["setting", "spirv_id"], lambda unit, token, _: token.fail(f"`{token.text}` cannot stand here")),
    "logical": _logical,
    "choice": _choice,
    "assign": _assign,
    "sequence": _sequence,
}
