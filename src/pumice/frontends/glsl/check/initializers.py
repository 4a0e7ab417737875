"""Initialisers: an expression, or a list in braces."""

from __future__ import annotations

from pumice.frontends.glsl.check.expressions import value_of
from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.keywords import NEVER
from pumice.frontends.glsl.syntax.tree import Node
from pumice.frontends.glsl.syntax.type_names import spelled
from pumice.frontends.glsl.values.constructors import construct_composite, sized_like
from pumice.frontends.glsl.values.conversions import implicitly
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.nodes import Value, from_bits
from pumice.ir.types import Array, Handle, Type, leaves_in, part_of, parts_of


def initial_value(unit: Unit, node: Node, type: Type) -> Value:
    """Its type may have sizes that `type` leaves out."""
    token = node.token
    if node.kind != "list":
        value = value_of(unit, node)
        return implicitly(unit, token, value, sized_like(type, value.type))
    if not (items := node.parts[0]):
        need(token, "EXT_null_initializer", what="an empty list")
        if (isinstance(type, Array) and not type.length) or any(isinstance(t, Handle) for t in leaves_in(type)):
            token.fail(f"{spelled(type)} cannot be set to zeros")
        return from_bits(type, 0)
    if any(item.kind == "list" and not item.parts[0] for item in items):
        token.fail("an empty list can only be a whole initialiser")
    if not unit.since(420, NEVER):
        need(token, "ARB_shading_language_420pack", what="a list in braces")
    if not isinstance(type, Array) and len(items) != len(parts_of(type)):
        token.fail(f"{spelled(type)} has {len(parts_of(type))} parts, but {len(items)} are given")
    return construct_composite(
        unit, token, type, [initial_value(unit, item, part_of(type, at)) for at, item in enumerate(items)]
    )
