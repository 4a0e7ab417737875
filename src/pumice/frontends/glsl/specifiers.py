"""From the syntax of a type to the type."""

from __future__ import annotations

from collections.abc import Sequence

from pumice.errors import UnsupportedError
from pumice.frontends.glsl.lexer import Token
from pumice.frontends.glsl.places import load
from pumice.frontends.glsl.syntax import Declarator, Node
from pumice.frontends.glsl.typenames import builtin_type, require_type, spelled
from pumice.frontends.glsl.unit import Unit
from pumice.ir.constants import number
from pumice.ir.nodes import Const
from pumice.ir.shader import Specialized, default_of
from pumice.ir.types import (
    BOOL,
    VOID,
    Array,
    Extent,
    Float,
    Int,
    Member,
    Type,
    array,
    cooperative,
    scalar_count,
    struct,
    vector,
)
from pumice.library.specialization import FIXED

MAX_SCALARS = 1 << 31
_MEMBER_WORDS = ("highp", "mediump", "lowp", "precise")


def whole_number(unit: Unit, node: Node, what: str, specialized: bool = False) -> int:
    """The value of a constant expression. One that may be specialised is an `Extent`."""
    value = load(unit, node.token, unit.evaluate(node))
    if not isinstance(value, FIXED if specialized else Const) or not isinstance(value.type, Int) or value.type is BOOL:
        node.token.fail(f"{what} must be a constant integer")
    default: int = number(default_of(value))
    return unit.specializer.extent(value, default) if isinstance(value, Specialized) else default


def named_type(unit: Unit, node: Node) -> Type | None:
    """None if the node is not a type."""
    if node.kind == "name":
        meaning = unit.find(node.token.text)
        return (
            meaning
            if isinstance(meaning, Type)
            else None
            if meaning
            else builtin_type(node.token, unit.version, unit.es)
        )
    if node.kind == "index":
        sizes = []
        while node.kind == "index":
            node, size = node.parts
            sizes.append(size)
        element = named_type(unit, node)
        return element and with_sizes(unit, node.token, element, sizes[::-1])
    if node.kind == "struct":
        return _struct(unit, node.token, *node.parts)
    return _template(unit, node.token, *node.parts) if node.kind == "template" else None


def resolve(unit: Unit, node: Node) -> Type:
    if type := named_type(unit, node):
        return type
    while node.kind == "index":
        node = node.parts[0]
    require_type(node.token, node.token.text, unit.version, unit.es)
    node.token.fail(f"`{node.token.text}` is not a type")


def with_sizes(unit: Unit, token: Token, type: Type, sizes: Sequence[Node | None]) -> Type:
    for size in reversed(sizes):
        length = whole_number(unit, size, "the size of an array", specialized=True) if size else 0
        if (size and length < 1 and not isinstance(length, Extent)) or type is VOID:
            (size.token if size else token).fail("an array needs at least one element, of a type other than void")
        type = array(type, length, 0)
    if sizes and scalar_count(type) >= MAX_SCALARS:
        raise UnsupportedError(f"an array of {MAX_SCALARS:,} scalars or more is not supported", token.location)
    return type


def declared_type(unit: Unit, base: Type, declarator: Declarator, open_sizes: int = 0) -> Type:
    """Only the first `open_sizes` of its arrays may go without a size."""
    name = declarator.name
    type = inner = with_sizes(unit, name, base, declarator.sizes)
    if type is VOID:
        name.fail(f"`{name.text}` cannot be void")
    while isinstance(inner, Array):
        if open_sizes < 1 and not inner.length:
            name.fail(f"the array `{name.text}` needs a size")
        inner, open_sizes = inner.element, open_sizes - 1
    return type


def _struct(unit: Unit, name: Token, declarations: list[tuple[list[Node], Node, list[Declarator]]]) -> Type:
    members: dict[str, Member] = {}
    words = [qualifier for qualifiers, _, _ in declarations for qualifier in qualifiers]
    for word in words:
        if word.token.text not in _MEMBER_WORDS:
            word.token.fail(f"`{word.token.text}` cannot qualify a member of a struct")
    for _, node, declarators in declarations:
        if node.kind == "struct":
            node.token.fail("a struct cannot be defined inside another")
        base = resolve(unit, node)
        for declarator in declarators:
            if (text := declarator.name.text) in members:
                declarator.name.fail(f"the struct has two members called `{text}`")
            members[text] = Member(text, declared_type(unit, base, declarator))
    type = struct(name.text, *members.values())
    if any(word.token.text == "precise" for word in words) or any(m.type in unit.precise_types for m in type.members):
        unit.precise_types.add(type)
    if name.text:
        unit.declare(name, type)
    return type


def _template(unit: Unit, name: Token, items: list[Node]) -> Type:
    element, is_vector = resolve(unit, items[0]), name.text == "vector"
    if not isinstance(element, Int | Float) or (element is BOOL and not is_vector):
        name.fail(f"a {name.text} cannot hold {spelled(element)}")
    if len(items) != (2 if is_vector else 5):
        name.fail(
            "a vector takes a type and a length"
            if is_vector
            else "a coopmat takes a type, a scope, rows, columns and a use"
        )
    numbers = [whole_number(unit, item, f"a parameter of {name.text}", specialized=True) for item in items[1:]]
    if any(size < 1 and not isinstance(size, Extent) for size in numbers[:3]) or max(numbers) > 1 << 16:
        name.fail(f"the sizes of a {name.text} must be between 1 and 65,536")
    if is_vector:
        return vector(element, numbers[0])
    if not 0 <= numbers[3] <= 2:
        name.fail("the use of a coopmat must be gl_MatrixUseA, gl_MatrixUseB or gl_MatrixUseAccumulator")
    unit.declared.capabilities.add("VulkanMemoryModel")
    return cooperative(element, *numbers)
