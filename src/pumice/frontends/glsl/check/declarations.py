"""Declarations of variables, and declarations that only set a default or add a qualifier."""

from __future__ import annotations

from pumice.errors import UnsupportedError
from pumice.frontends.glsl.builtins.redeclarations import redeclare, requalify
from pumice.frontends.glsl.builtins.variables import builtin_variable
from pumice.frontends.glsl.check import blocks
from pumice.frontends.glsl.check.initializers import initial_value
from pumice.frontends.glsl.check.specifiers import declared_type, read_qualifiers, resolve
from pumice.frontends.glsl.interface import execution_modes
from pumice.frontends.glsl.interface.globals import add_global, check_precision, with_views
from pumice.frontends.glsl.interface.qualifiers import check_layout, forbid
from pumice.frontends.glsl.syntax.expression_parser import MAX_NESTING
from pumice.frontends.glsl.syntax.extensions import OPENGL, need
from pumice.frontends.glsl.syntax.keywords import MEMORY, NEVER, PRECISIONS, VARYING
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.tree import Declarator, Node
from pumice.frontends.glsl.syntax.type_names import LOCAL_HANDLES, require_arithmetic, spelled
from pumice.frontends.glsl.values.fields import Field, Qualifiers
from pumice.frontends.glsl.values.overloads import formless
from pumice.frontends.glsl.values.places import Place, forget, mark_precise, new_variable, store, writable
from pumice.frontends.glsl.values.precision import LOW_PRECISIONS
from pumice.frontends.glsl.values.unit import POISON, Unit
from pumice.ir.constants import CONSTANTS
from pumice.ir.nodes import Const, Value
from pumice.ir.shader import Root, Specialized, has_handles
from pumice.ir.types import F32, S32, Array, Handle, Reference, Space, Type, array, innermost, leaves_in
from pumice.library.specialization import FIXED


def variables(unit: Unit, token: Token, qualifiers: list[Node], node: Node, declarators: list[Declarator]) -> None:
    try:
        found = read_qualifiers(unit, qualifiers)
        base = resolve(unit, node)
        check_layout(unit, found, found.storage if declarators else f"{found.storage};")
        for declarator in declarators:
            _variable(unit, found, base, declarator)
    finally:
        for declarator in declarators:
            if not declarator.name.text.startswith("gl_"):
                unit.scopes[-1].setdefault(declarator.name.text, POISON)


def _variable(unit: Unit, found: Qualifiers, base: Type, declarator: Declarator) -> None:
    name = declarator.name
    is_global = len(unit.scopes) == 1
    open_sizes = 0 if unit.es and not found.storage else 1
    if "perviewNV" in found.traits:
        open_sizes = 2
    if declarator.initializer:  # it may give all the sizes
        open_sizes = MAX_NESTING
    type = declared_type(unit, base, declarator, open_sizes)
    value = initial_value(unit, declarator.initializer, type) if declarator.initializer else None
    type = value.type if value else type
    forbid(found, {"spirv_instruction", "spirv_by_reference", "spirv_literal"}, "a variable")
    if "perviewNV" in found.traits and isinstance(type, Array):
        type = array(with_views(name, type.element), type.length, 0)
    if name.text.startswith("gl_") and is_global and not found.decorations:
        redeclare(unit, name, found, type, value)
    elif is_global and (_gives_size(unit, name, type) or _joins_linked(unit, name, found, type, value)):
        return
    elif is_global and found.storage == "uniform" and unit.options.default_block and not has_handles(type):
        if value:
            name.fail("a uniform cannot have an initial value in Vulkan")
        blocks.add_to_default_block(unit, Field(name, type, found))
    elif found.storage not in ("", "const") or (is_global and isinstance(type, Array) and not type.length):
        if not is_global:
            name.fail(f"only a global variable can be `{found.storage}`")
        field = Field(name, type, found)
        unit.declare(name, add_global(unit, field, found))
        is_empty_list = declarator.initializer is not None and declarator.initializer.parts == ([],)
        is_opengl_uniform = found.storage == "uniform" and name.has(OPENGL) and isinstance(value, CONSTANTS)
        if value and not (found.storage == "shared" and is_empty_list) and not is_opengl_uniform:
            name.fail(f"a variable that is `{found.storage}` cannot have an initial value")
        field.root.initializer = value
    else:
        unit.declare(name, _private(unit, name, found, type, value, is_global))


def _joins_linked(unit: Unit, name: Token, found: Qualifiers, type: Type, value: Value | None) -> bool:
    """A global that an earlier file of the same stage has declared is the same variable (GLSL 4.60, section 4.2)."""
    earlier = unit.linked.get(name.text)
    if not isinstance(earlier, Place | Specialized):
        return False
    field = earlier.field if isinstance(earlier, Place) else None
    storage = field.storage if field else "const" if isinstance(earlier, Specialized) else ""
    has_same_layout = not field or all(field.layout.get(key) == number for key, number in found.layout.items())
    if formless(earlier.type) is not formless(type) or storage != found.storage or not has_same_layout:
        name.fail(f"another file declares `{name.text}` with another type, or other qualifiers")
    unit.declare(name, earlier)
    if value and isinstance(earlier, Place):
        store(unit, name, writable(unit, name, earlier), value)
    return True


def _gives_size(unit: Unit, name: Token, type: Type) -> bool:
    """An array that has no size may be declared again with one."""
    field = getattr(unit.scopes[0].get(name.text), "field", None)
    old = field and field.type
    if not (
        field and isinstance(old, Array) and isinstance(type, Array) and not old.length and old.element is type.element
    ):
        return False
    if 0 < type.length <= field.largest:
        name.fail(f"`{name.text}` has been indexed past this size")
    field.type = type
    return True


def _private(
    unit: Unit, name: Token, found: Qualifiers, type: Type, value: Value | None, is_global: bool
) -> Value | Place:
    if found.tokens:
        forbid(
            found,
            VARYING if isinstance(innermost(type), Reference) else VARYING | MEMORY - {"volatile"},
            "this variable",
        )
    if not type.bits and any(
        isinstance(leaf, Handle) and (leaf not in LOCAL_HANDLES or value) for leaf in leaves_in(type)
    ):
        name.fail(f"{spelled(type)} is opaque: it must be a uniform or a parameter, and has no initial value")
    if type.scalar.bits < 32:
        require_arithmetic(name, type)
    if found.decorations:
        raise UnsupportedError(
            "spirv_decorate is supported only on a shader's interface, and on members", name.location
        )
    precision = check_precision(unit, name, found, type)
    traits = found.traits | {precision} if precision else found.traits
    if found.storage == "const":
        if isinstance(value, CONSTANTS) and precision not in LOW_PRECISIONS:
            unit.precisions.high_constants.add(value)
        forbid(found, {"nonuniformEXT"}, "a constant")
        if any(isinstance(leaf, Reference) for leaf in leaves_in(type)) or not value:
            name.fail("a reference cannot be `const`" if value else f"the constant `{name.text}` needs a value")
        if "constant_id" in found.layout:
            return specialization_constant(unit, name, found.layout["constant_id"], value, is_global)
        if isinstance(value, FIXED):
            return value
    if value and not isinstance(value, FIXED):
        _check_run_time_value(unit, name, found.storage == "const", is_global)
    if isinstance(type, Array) and not type.length:
        field = Field(name, type, found)
        return add_global(unit, field, found)
    place = _global_variable(unit, name, traits, type) if is_global else new_variable(unit, name.text, type, traits)
    if "precise" in found.traits or innermost(type) in unit.precise_types:
        mark_precise(unit, place)
    if value:
        store(unit, name, place, value)
    else:
        forget(unit, place)
    return place


def _global_variable(unit: Unit, name: Token, traits: frozenset[str], type: Type) -> Place:
    """Every function can see it, so its memory cannot be a function's own."""
    place = new_variable(unit, name.text, type, traits)
    if isinstance(place.base, Value):
        unit.locals.pop()
        place.base = Root(name.text, type, Space.PRIVATE)
    return place


def _check_run_time_value(unit: Unit, name: Token, is_const: bool, is_global: bool) -> None:
    if is_global and unit.es:
        need(name, "EXT_shader_non_constant_global_initializers", what="a value that is not constant")
    elif is_const and not is_global and not unit.since(420, NEVER):
        need(name, "ARB_shading_language_420pack", what="a value that is not constant")
    elif is_const and is_global:
        name.fail(f"the value of the constant `{name.text}` must be a constant expression")


def specialization_constant(unit: Unit, name: Token, number: int, value: Value, is_global: bool) -> Specialized:
    if not is_global or not isinstance(value, Const) or value.type.scalar is not value.type or not value.type.bits:
        name.fail("constant_id is for a global scalar that has a constant value")
    if any(constant.number == number for constant in unit.declared.constants):
        name.fail(f"constant_id {number} is already in use")
    unit.declared.constants.append(Specialized(value, name.text, number))
    return unit.declared.constants[-1]


def precision(unit: Unit, token: Token, qualifiers: list[Node], node: Node) -> None:
    words = [qualifier.token.text for qualifier in qualifiers]
    type = resolve(unit, node)
    if len(words) != 1 or words[0] not in PRECISIONS or not (type in (F32, S32) or isinstance(type, Handle)):
        token.fail("`precision` takes highp, mediump or lowp, and then float, int or an opaque type")
    unit.scopes[-1][f"precision {spelled(type)}"] = words[0]
    unit.has_precisions = True


def defaults(unit: Unit, token: Token, qualifiers: list[Node]) -> None:
    found = read_qualifiers(unit, qualifiers)
    forbid(found, found.traits, "a default")
    check_layout(unit, found, f"{found.storage};")
    if len(unit.scopes) > 1:
        token.fail("a default can only be set outside functions")
    execution_modes.settle(unit, found.storage, found)


def qualify_again(unit: Unit, token: Token, qualifiers: list[Node], declarators: list[Declarator]) -> None:
    found = read_qualifiers(unit, qualifiers)
    for name in (declarator.name for declarator in declarators):
        if "buffer_reference" in found.layout:
            blocks.reference_named(unit, name)
        elif "constant_id" in found.layout:
            requalify(unit, name, found.layout["constant_id"])
        else:
            _add_traits(unit, name, found)


def _add_traits(unit: Unit, name: Token, found: Qualifiers) -> None:
    forbid(found, found.tokens.keys() - {"invariant", "precise"}, "a variable that is already declared")
    meaning = unit.find(name.text) or builtin_variable(unit, name)
    if not isinstance(meaning, Place):
        name.fail(f"`{name.text}` is not a variable")
    if "precise" in found.traits:
        mark_precise(unit, meaning)
    if "invariant" in found.traits:
        allows_inputs = unit.stage != "vert" and not unit.since(420, 0)
        fits = meaning.space is Space.OUTPUT or (allows_inputs and meaning.space is Space.INPUT)
        if not meaning.field or not fits or len(unit.scopes) > 1:
            name.fail("only an output can be `invariant`, and only outside functions")
        if meaning.field.used:
            name.fail(f"`{name.text}` must be made invariant before it is used")
        meaning.field.traits |= {"invariant"}
