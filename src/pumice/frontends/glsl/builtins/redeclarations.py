"""Declarations that give a built-in variable or block a size, qualifiers or fewer members."""

from __future__ import annotations

from pumice.frontends.glsl.builtins.variables import (
    BLOCKS,
    LONGEST,
    MICROMAP,
    builtin_block,
    builtin_variable,
    note_use,
    set_members,
)
from pumice.frontends.glsl.interface import execution_modes
from pumice.frontends.glsl.interface.qualifiers import STENCIL_LAYOUTS, forbid
from pumice.frontends.glsl.syntax.keywords import MEMORY, VARYING
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.type_names import spelled
from pumice.frontends.glsl.values.fields import Field, Qualifiers
from pumice.frontends.glsl.values.places import Place
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.nodes import Const, Value
from pumice.ir.shader import Specialized
from pumice.ir.types import BOOL, Array, Type, array, innermost

# Only these variables may be declared again.
_REDECLARABLE = """FragCoord FragDepth FragStencilRefEXT ClipDistance CullDistance SampleMask Layer PrimitiveIndicesNV
    PrimitivePointIndicesEXT PrimitiveLineIndicesEXT PrimitiveTriangleIndicesEXT""".split()
# Each of these layout qualifiers goes with one built-in.
_REDECLARED_WITH = {
    **{f"depth_{way}": "FragDepth" for way in ("any", "greater", "less", "unchanged")},
    **dict.fromkeys(STENCIL_LAYOUTS, "FragStencilRefEXT"),
    **dict.fromkeys(["origin_upper_left", "pixel_center_integer"], "FragCoord"),
    **dict.fromkeys(["viewport_relative", "secondary_view_offset"], "Layer"),
    "override_coverage": "SampleMask",
}


def requalify(unit: Unit, name: Token, number: int) -> None:
    """Makes a built-in constant a specialisation constant, as `layout(constant_id = 1) name;` asks."""
    default = builtin_variable(unit, name)
    if not isinstance(default, Const) or default.type is not default.type.scalar:
        name.fail(f"`{name.text}` cannot become a specialisation constant")
    constant = Specialized(default, name.text, number)
    unit.declared.constants.append(constant)
    unit.scopes[0][name.text] = constant
    if name.text == MICROMAP:
        unit.declared.modes["OpacityMicromapIdKHR"] = [constant]


def redeclare(unit: Unit, name: Token, found: Qualifiers, type: Type, value: Value | None) -> None:
    place = builtin_variable(unit, name)
    if (
        name.text == MICROMAP
        and type is BOOL
        and isinstance(value, Const)
        and found.storage == "const"
        and not found.layout
    ):
        unit.declared.modes["OpacityMicromapIdKHR"] = [value]
        return
    field = place.field if isinstance(place, Place) else None
    if not field or field.members or value or field.storage != found.storage:
        name.fail(f"`{name.text}` cannot be declared in this way: names that start with `gl_` are reserved")
    is_old_style = field.builtin in ("Position", "PointSize") and name.has("ARB_separate_shader_objects")
    if (field.builtin not in _REDECLARABLE and not is_old_style) or (unit.es and field.builtin == "FragCoord"):
        name.fail(f"`{name.text}` cannot be declared again")
    if field.builtin.startswith("Frag"):
        forbid(found, VARYING | MEMORY, f"`{name.text}`")
    if field.used and found.layout:
        name.fail(f"`{name.text}` must be declared again before it is used")
    _update(field, Field(name, type, found))
    for key in field.layout.keys() & _REDECLARED_WITH.keys():
        if field.builtin != _REDECLARED_WITH[key]:
            name.fail(f"`{key}` cannot qualify `{name.text}`")
        execution_modes.set_once(unit, f"{field.storage} {key}", 0, name)
        note_use(unit, name, field)


def _update(field: Field, new: Field) -> None:
    old = field.type
    type = new.type
    is_sized = isinstance(old, Array) and isinstance(type, Array) and not old.length and old.element is type.element
    is_sized |= "perviewNV" in field.traits and innermost(old) is innermost(type)
    if (old is not type and not is_sized) or "location" in new.layout:
        new.token.fail(f"`{field.name}` is {spelled(old)}, and has no location")
    if (
        isinstance(type, Array)
        and type.length
        and (type.length <= field.largest or type.length > LONGEST.get(field.builtin, type.length))
    ):
        new.token.fail(f"this size does not fit `{field.name}`")
    field.type = type
    field.token = new.token
    field.traits = field.traits | new.traits
    field.layout = field.layout | new.layout


def redeclare_block(unit: Unit, new: Field) -> None:
    """A built-in block that is declared again keeps only the members that the new declaration names."""
    if "passthrough" in new.layout and not new.name:
        new.name = "gl_in"
        new.type = array(new.type, 0, 0)
    known = BLOCKS.get(new.name)
    tag = new.token.text
    if (
        not known
        or (known.tag, known.storage) != (tag, new.storage)
        or unit.stage not in known.stages.split()
        or bool(new.name) != isinstance(new.type, Array)
    ):
        new.token.fail(f"this stage has no such block as `{tag}`")
    field = builtin_block(unit, new.token, new.name).field
    assert field
    if ("redeclared" in field.traits and not unit.linked) or any(member.used for member in field.members):
        new.token.fail(f"`{tag}` may be declared again only once, and before it is used")
    field.traits |= {"redeclared"}
    named = {member.name: member for member in new.members}
    kept = [member for member in field.members if member.name in named]
    for member in kept:
        _update(member, named.pop(member.name))
        if "Rate" in member.name:
            unit.declared.capabilities.add("FragmentShadingRateKHR")
    for member in named.values():
        member.token.fail(f"`{tag}` has no member `{member.name}`")
    field.layout |= new.layout
    set_members(field, kept, getattr(new.type, "length", 0))
