"""Declarations and definitions of functions."""

from __future__ import annotations

from collections.abc import Callable

from pumice.frontends.glsl.builtins import is_builtin
from pumice.frontends.glsl.check.specifiers import declared_type, read_qualifiers, resolve
from pumice.frontends.glsl.interface.globals import check_precision
from pumice.frontends.glsl.interface.qualifiers import forbid
from pumice.frontends.glsl.syntax.extensions import need
from pumice.frontends.glsl.syntax.keywords import MEMORY, PRECISIONS
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.tree import Declarator, Node
from pumice.frontends.glsl.syntax.type_names import LOCAL_HANDLES, require_arithmetic, spelled
from pumice.frontends.glsl.values.overloads import IN, INOUT, OUT, PLACE
from pumice.frontends.glsl.values.places import Place, forget, load, mark_precise, new_variable, store
from pumice.frontends.glsl.values.precision import LOW_PRECISIONS
from pumice.frontends.glsl.values.routines import Routine
from pumice.frontends.glsl.values.unit import Unit, is_reserved
from pumice.ir.nodes import Value
from pumice.ir.shader import has_handles
from pumice.ir.types import VOID, Handle, Reference, Space, Type, innermost, pointer

_Parameters = list[tuple[list[Node], Node, Declarator]]
_CheckStatements = Callable[[Unit, list[Node]], None]
_MODES = {"": IN, "in": IN, "const": IN, "out": OUT, "inout": INOUT}
_ALLOWED = {*_MODES, *PRECISIONS, *MEMORY, "precise", "nonuniformEXT", "spirv_by_reference", "spirv_literal"}
_ATTRIBUTES = {
    "subgroup_uniform_control_flow": ("EXT_subgroup_uniform_control_flow", "SubgroupUniformControlFlowKHR"),
    "maximally_reconverges": ("EXT_maximal_reconvergence", "MaximallyReconvergesKHR"),
}


def declare_function(
    unit: Unit,
    name: Token,
    qualifiers: list[Node],
    node: Node,
    parameters: _Parameters,
    attributes: list[Node],
    body: Node | None,
    check_statements: _CheckStatements,
) -> None:
    found = read_qualifiers(unit, qualifiers)
    result = resolve(unit, node)
    forbid(
        found,
        found.tokens.keys() - PRECISIONS - {"precise", "nonuniformEXT", "spirv_instruction"},
        "a function's result",
    )
    if result is not VOID:
        declared_type(unit, result, Declarator(name, []))
        require_arithmetic(name, result)
    if has_handles(result):
        name.fail(f"a function cannot return {spelled(result)}")
    modes: list[str] = []
    types: list[Type] = []
    traits: list[frozenset[str]] = []
    for words, type_node, declarator in parameters:
        mode, type, own = _parameter(unit, words, type_node, declarator)
        modes.append(mode)
        types.append(type)
        traits.append(own)
    if unit.es and (unit.routine or is_builtin(unit, name)):
        name.fail("in ES, a function is declared outside functions, and cannot have the name of a built-in one")
    routine = Routine(name, modes, types, result, traits)
    if found.instruction:
        from pumice.frontends.glsl.check.intrinsics import instruction_signature  # Few shaders need it.

        if body:
            name.fail("a function that is a spirv_instruction has no body")
        routine.signature = instruction_signature(found.instruction, routine)
    elif any("spirv_literal" in own for own in traits):
        name.fail("only a spirv_instruction takes a spirv_literal")
    routine = _routine(unit, routine)
    routine.has_low_precision = check_precision(unit, name, found, result) in LOW_PRECISIONS
    routine.attributes |= {attribute.token.text for attribute in attributes}
    if routine.attributes >= {"inline", "noinline"}:
        name.fail(f"{name.text} cannot be both inline and noinline")
    for attribute in attributes:
        if attribute.token.text in _ATTRIBUTES:
            extension, mode = _ATTRIBUTES[attribute.token.text]
            need(attribute.token, extension)
            unit.declared.modes[mode] = []
    if body:
        if routine.is_defined or unit.routine:
            name.fail(
                "a function cannot be defined inside another" if unit.routine else f"{name.text} is already defined"
            )
        routine.is_defined = True
        routine.traits = traits
        _define(
            unit, routine, found.traits, [declarator.name for _, _, declarator in parameters], body, check_statements
        )


def _parameter(unit: Unit, words: list[Node], node: Node, declarator: Declarator) -> tuple[str, Type, frozenset[str]]:
    found = read_qualifiers(unit, words)
    name = declarator.name
    type = declared_type(unit, resolve(unit, node), declarator)
    has_memory = isinstance(innermost(type), Handle | Reference)
    forbid(found, found.tokens.keys() - (_ALLOWED if has_memory else _ALLOWED - MEMORY), "this parameter")
    require_arithmetic(name, type)
    precision = check_precision(unit, name, found, type)
    if has_handles(type) and _MODES[found.storage] != IN and innermost(type) not in LOCAL_HANDLES:
        name.fail(f"{spelled(type)} is opaque, and cannot be passed out")
    is_by_reference = has_handles(type) or "spirv_by_reference" in found.traits
    return PLACE if is_by_reference else _MODES[found.storage], type, found.traits | {precision} - {""}


def _qualifiers_differ(first: frozenset[str], second: frozenset[str]) -> bool:
    """A parameter that states no precision agrees with any."""
    return ("const" in first) != ("const" in second) or len((first | second) & PRECISIONS) > 1


def _routine(unit: Unit, new: Routine) -> Routine:
    """Enters a function in the global scope. If it was declared before, that earlier one is returned."""
    name = new.name
    signature = new.signature
    if name.text == "main" and (signature.types or signature.result is not VOID):
        name.fail("main takes no parameters and returns nothing")
    routines = unit.scopes[0].setdefault(name.text, [])
    if not isinstance(routines, list) or is_reserved(name):
        name.fail(f"`{name.text}` is already declared, or reserved")
    for old in routines:
        if old.signature.types == signature.types:
            differs = any(map(_qualifiers_differ, old.traits, new.traits))
            if differs or (old.signature.result, old.signature.modes) != (signature.result, signature.modes):
                name.fail(f"{name.text} was declared with another result, or other qualifiers")
            return old
    routines.append(new)
    return new


def _define(
    unit: Unit,
    routine: Routine,
    traits: frozenset[str],
    names: list[Token],
    body: Node,
    check_statements: _CheckStatements,
) -> None:
    signature = routine.signature
    region = routine.function.region
    statements, closing_brace = body.parts
    outer = unit.locals
    unit.locals = []
    unit.routine = routine
    routine.label = unit.new_label()
    unit.scopes.append({})
    try:
        with unit.builder.inside(region):
            places = [
                _receive(unit, routine, *each)
                for each in zip(names, signature.modes, signature.types, routine.traits, strict=True)
            ]
            outputs = [place for place, mode in zip(places, signature.modes, strict=True) if mode in (OUT, INOUT)]
            if signature.result is not VOID:
                routine.result = new_variable(unit, "result", signature.result, traits - {"const"})
                forget(unit, routine.result)
                outputs.append(routine.result)
                if "precise" in traits:
                    mark_precise(unit, routine.result)
            mistakes = len(unit.mistakes)
            with unit.builder.scope(routine.label):
                check_statements(unit, statements)
            region.yields = [load(unit, body.token, place) for place in outputs]
        if routine.result and not routine.has_return and len(unit.mistakes) == mistakes:
            closing_brace.fail(f"{routine.name.text} must return a value")
        region.body[:0] = unit.locals
    finally:
        unit.locals = outer
        unit.routine = None
    unit.scopes.pop()


def _receive(unit: Unit, routine: Routine, name: Token, mode: str, type: Type, traits: frozenset[str]) -> Place:
    params = routine.function.region.params
    if mode == PLACE:
        is_uniform = has_handles(type) and innermost(type) not in LOCAL_HANDLES
        params.append(Value(pointer(type, Space.HANDLES if is_uniform else Space.PRIVATE)))
        place = Place(type, params[-1], traits)
    else:
        place = new_variable(unit, name.text, type, traits)
        if mode == OUT:
            forget(unit, place)
        else:
            params.append(Value(type))
            store(unit, name, place, params[-1])
        if "precise" in traits:
            mark_precise(unit, place)
    if name.text:
        unit.declare(name, place)
    return place
