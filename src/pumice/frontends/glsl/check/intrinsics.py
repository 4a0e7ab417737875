"""GL_EXT_spirv_intrinsics, with which a shader names SPIR-V's instructions, types and decorations by their numbers."""

from __future__ import annotations

from functools import partial

from pumice.frontends.glsl.check.expressions import evaluate, named_type, value_of, whole_number
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.glsl.syntax.tree import Node
from pumice.frontends.glsl.syntax.type_names import Text
from pumice.frontends.glsl.values.fields import Qualifiers
from pumice.frontends.glsl.values.overloads import CONSTANT, IN, INOUT, OUT, PLACE, Call, Signature
from pumice.frontends.glsl.values.places import Place, pointer_to
from pumice.frontends.glsl.values.routines import Routine
from pumice.frontends.glsl.values.templates import constant_number
from pumice.frontends.glsl.values.unit import Unit
from pumice.ir.constants import CONSTANTS, scalars
from pumice.ir.nodes import Const, Value
from pumice.ir.shader import STORAGE_CLASS, Specialized, spirv_type
from pumice.ir.types import BOOL, I32, S32, Type
from pumice.library.specialization import FIXED

_CONSTANT_KINDS: dict[Type, str] = {BOOL: "b", S32: "s"}
_REQUIREMENTS = ("capabilities", "extensions")


def _settings(unit: Unit, token: Token, items: list[Node], *allowed: str) -> tuple[dict[str, Value], list[Node]]:
    """Returns a list's settings, such as `id = 3`, and then its operands. The module gains what the list requires."""
    settings: dict[str, Value] = {}
    for item in items:
        if item.kind != "setting":
            continue
        name = item.token.text
        values = [value_of(unit, node) for node in item.parts[0]]
        wants_text = name in ("extensions", "set")
        if name not in (*_REQUIREMENTS, *allowed) or name in settings:
            item.token.fail(f"{token.text} takes no `{name}`, or has it twice")
        if not all(
            isinstance(v, Text) if wants_text else isinstance(v, Const) and v.type in (I32, S32) for v in values
        ):
            item.token.fail(f"`{name}` takes {'strings' if wants_text else 'constant integers'}")
        if name == "extensions" and not all(_word(value).startswith("SPV_") for value in values):
            item.token.fail("the name of an extension of SPIR-V starts with SPV_")
        if name in _REQUIREMENTS:
            unit.declared.capabilities.update(map(_word, values))
        settings[name] = values[0]
    if "id" in allowed and "id" not in settings:
        token.fail(f"{token.text} needs `id = ...`")
    return settings, [item for item in items if item.kind != "setting"]


def _word(value: Value) -> str:
    assert isinstance(value, Text | Const)
    return value.text if isinstance(value, Text) else str(value.bits)


def _literals(token: Token, value: Value) -> list[int]:
    leaves = scalars(value) if isinstance(value, CONSTANTS) else []
    words = [leaf.bits for leaf in leaves if isinstance(leaf, Const) and 0 < leaf.type.bits <= I32.bits]
    if not words or len(words) != len(leaves):
        token.fail("a literal of SPIR-V must be a constant of at most 32 bits")
    return words


def _number(unit: Unit, token: Token, operands: list[Node]) -> str:
    """Returns the first operand, which is the number of a mode, a decoration or a storage class."""
    if not operands:
        token.fail(f"{token.text} lacks its number")
    return str(whole_number(unit, operands[0], f"the number of {token.text}") & I32.mask)


def foreign_type(unit: Unit, token: Token, items: list[Node]) -> Type:
    settings, nodes = _settings(unit, token, items, "id")
    kinds = ""
    operands: list[Type | int] = []
    for node in nodes:
        if node.kind == "spirv_id":
            value = value_of(unit, node.parts[0])
            kinds += _CONSTANT_KINDS.get(value.type, "u")
            operands.append(constant_number(unit, token, value))
        elif type := named_type(unit, node):
            kinds += "t"
            operands.append(type)
        else:
            words = _literals(node.token, value_of(unit, node))
            kinds += "n" * len(words)
            operands += words
    return spirv_type(_word(settings["id"]), kinds, *operands)


def add_qualifier(unit: Unit, found: Qualifiers, token: Token, items: list[Node]) -> None:
    kind = token.text.removeprefix("spirv_")
    found.tokens[token.text] = token
    if kind == "instruction":
        settings, operands = _settings(unit, token, items, "id", "set")
        if operands:
            token.fail("spirv_instruction takes only `id`, `set`, `capabilities` and `extensions`")
        set_name = _word(settings["set"]) if "set" in settings else ""
        found.instruction = f"{set_name}.{_word(settings['id'])}".removeprefix(".")
        return
    _, operands = _settings(unit, token, items)
    number = _number(unit, token, operands)
    if kind == "storage_class":
        if found.storage:
            token.fail(f"spirv_storage_class cannot go with `{found.storage}`")
        found.storage = token.text
        found.decorations[STORAGE_CLASS] = number
    elif kind.startswith("execution_mode"):
        _add_mode(unit, token, number, operands[1:])
    else:
        words = [word for node in operands[1:] for word in _decoration_words(unit, kind, node)]
        found.decorations[" ".join([number, *words])] = None


def _add_mode(unit: Unit, token: Token, number: str, nodes: list[Node]) -> None:
    values = [value_of(unit, node) for node in nodes]
    if len(unit.scopes) > 1 or not all(isinstance(value, FIXED) for value in values):
        token.fail(f"{token.text} stands outside functions, and takes constants")
    modes = unit.declared.modes
    key = f"{number} {len(modes)}"  # A mode may recur with other operands.
    modes[key] = values if token.text.endswith("_id") else [w for value in values for w in _literals(token, value)]


def _decoration_words(unit: Unit, kind: str, node: Node) -> list[str]:
    """Spells an operand as `Module.decorate_as_written` reads it."""
    operand = evaluate(unit, node)
    if kind == "decorate_string" and isinstance(operand, Text):
        return [f"${operand.text.encode(errors='replace').hex()}"]
    if kind == "decorate" and isinstance(operand, Value):
        return [*map(str, _literals(node.token, operand))]
    if kind == "decorate_id":
        if isinstance(operand, Const) and operand.type in (I32, S32):
            return [f"#{operand.bits}"]
        if isinstance(operand, Specialized) and not operand.expression:
            return [f"@{operand.name}"]
        if isinstance(operand, Place) and operand.field in unit.interface and not operand.indices:
            return [f"@{operand.field.name}"]
    node.token.fail(f"spirv_{kind} cannot take this operand")


def instruction_signature(name: str, routine: Routine) -> Signature:
    """Returns the signature of a function that is one instruction of SPIR-V."""
    declared = routine.signature
    modes = []
    for mode, traits in zip(declared.modes, routine.traits, strict=True):
        is_pointer = "spirv_by_reference" in traits or mode in (OUT, INOUT)
        modes.append(PLACE if is_pointer else CONSTANT if "spirv_literal" in traits else IN)
    return Signature(modes, declared.types, declared.result, partial(_build, name, modes))


def _build(name: str, modes: list[str], call: Call, *arguments: Value | Place) -> Value:
    operands: list[Value | int] = []
    for mode, argument in zip(modes, arguments, strict=True):
        if isinstance(argument, Place):
            operands.append(pointer_to(call.unit, call.token, argument))
        elif mode == CONSTANT:
            operands += _literals(call.token, argument)
        else:
            operands.append(argument)
    return call.native(name, *operands)
