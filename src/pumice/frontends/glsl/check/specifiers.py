"""From the syntax of a declaration to its qualifiers and its type."""

from __future__ import annotations

from pumice.frontends.glsl.check.expressions import split_sizes, type_of, whole_number, with_sizes
from pumice.frontends.glsl.interface.globals import check_precision, with_declared_format
from pumice.frontends.glsl.interface.qualifiers import add_layout, add_word, check_layout_name, forbid
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.tree import Declarator, Node
from pumice.frontends.glsl.syntax.type_names import LOCAL_HANDLES, spelled
from pumice.frontends.glsl.values.fields import Field, Qualifiers
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.types import VOID, Array, Member, Type, innermost, struct

_MEMBER_WORDS = ("highp", "mediump", "lowp", "precise", "spirv_decorate", "spirv_decorate_string")


def read_qualifiers(unit: Unit, nodes: list[Node]) -> Qualifiers:
    found = Qualifiers()
    for node in nodes:
        if node.kind == "spirv":
            from pumice.frontends.glsl.check.intrinsics import add_qualifier  # Few shaders need it.

            add_qualifier(unit, found, node.token, *node.parts)
            continue
        if node.kind != "layout":
            add_word(unit, found, node.token)
            continue
        (expression,) = node.parts
        check_layout_name(node.token, has_value=expression is not None)
        if node.token.text.lower() == "heap_offset":  # It need not be a constant, so `heaps` reads it.
            add_layout(unit, found, node.token, 0)
            continue
        what = f"the value of `{node.token.text.lower()}`"
        add_layout(unit, found, node.token, whole_number(unit, expression, what) if expression else 0)
    return found


def resolve(unit: Unit, node: Node) -> Type:
    """The type of a declaration. Unlike the type in an expression, it may define a struct."""
    node, sizes = split_sizes(node)
    element = _struct(unit, node.token, *node.parts) if node.kind == "struct" else type_of(unit, node)
    return with_sizes(unit, node.token, element, sizes)


def declared_type(unit: Unit, base: Type, declarator: Declarator, open_sizes: int = 0) -> Type:
    """Only the first `open_sizes` of its arrays may go without a size."""
    name = declarator.name
    type = inner = with_sizes(unit, name, base, declarator.sizes)
    if type is VOID:
        name.fail(f"`{name.text}` cannot be void")
    while isinstance(inner, Array):
        if open_sizes < 1 and not inner.length:
            name.fail(f"the array `{name.text}` needs a size")
        inner = inner.element
        open_sizes = open_sizes - 1
    return type


def _struct(unit: Unit, name: Token, declarations: list[tuple[list[Node], Node, list[Declarator]]]) -> Type:
    members: dict[str, Member] = {}
    words = [qualifier for qualifiers, _, _ in declarations for qualifier in qualifiers]
    for qualifiers, node, declarators in declarations:
        if node.kind == "struct":
            node.token.fail("a struct cannot be defined inside another")
        base = resolve(unit, node)
        found = read_qualifiers(unit, qualifiers)
        forbid(found, found.tokens.keys() - {*_MEMBER_WORDS, "format"}, "a member of a struct")
        check_precision(unit, node.token, found, base)
        if "format" in found.layout:
            base = with_declared_format(unit, Field(node.token, base, found))
        if innermost(base) in LOCAL_HANDLES:
            node.token.fail(f"a struct cannot hold {spelled(base)}")
        for declarator in declarators:
            if (text := declarator.name.text) in members:
                declarator.name.fail(f"the struct has two members called `{text}`")
            members[text] = Member(text, declared_type(unit, base, declarator), -1, tuple(found.decorations.items()))
    type = struct(name.text, *members.values())
    if any(word.token.text == "precise" for word in words) or any(m.type in unit.precise_types for m in type.members):
        unit.precise_types.add(type)
    if name.text:
        unit.declare(name, type)
    return type
