"""Numbers an entry point's inputs and outputs as DXC does ("HLSL semantic and Vulkan Location")."""

from __future__ import annotations

from itertools import count

from pumice.errors import UnsupportedError
from pumice.frontends.hlsl.outline import Function, Outline
from pumice.frontends.hlsl.signatures import Element, split_semantic, stage_inputs, stage_outputs
from pumice.frontends.spirv.declarations import Scope
from pumice.ir.grammar import ExecutionModel, StorageClass
from pumice.ir.types import Array, Matrix, Pointer, Struct, Type

_BITS_IN_LOCATION = 128


def assign_locations(scope: Scope, outline: Outline, entry: Function, model: int, listed: list[int]) -> dict[int, str]:
    """Returns the semantic of each variable that has a location.

    `listed` has the variables that the entry point uses. Those that it does not use keep their locations free.
    """
    inputs = _Interface(scope, StorageClass.Input, listed)
    outputs = _Interface(scope, StorageClass.Output, listed)
    is_hull = model == ExecutionModel.TessellationControl
    is_domain = model == ExecutionModel.TessellationEvaluation
    for element in stage_inputs(outline, entry):
        inputs.add(element, is_arrayed=element.is_arrayed, is_patch=is_domain and not element.is_arrayed)
    for element in stage_outputs(outline, entry):
        outputs.add(element, is_arrayed=is_hull or element.is_arrayed, is_patch=False)
    attribute = entry.result.annotations.get("patchconstantfunc")
    constants = outline.definition(attribute.arguments[0].strip('"')) if is_hull and attribute else None
    if constants:
        for element in stage_inputs(outline, constants):
            inputs.add(element, is_arrayed=element.is_arrayed, is_patch=False)
        for element in stage_outputs(outline, constants):
            outputs.add(element, is_arrayed=False, is_patch=True)
    # The two tessellation stages meet in the order of their semantics, since they declare them in different orders.
    inputs.assign(entry, alphabetical=is_domain)
    outputs.assign(entry, alphabetical=is_hull)
    slots = [*inputs.slots.values(), *outputs.slots.values()]
    return {id: slot.element.semantic for slot in slots for id in slot.variables}


class _Slot:
    """The variables that have one semantic, and the count of locations that they take."""

    def __init__(self, element: Element) -> None:
        self.element = element
        self.variables: list[int] = []
        self.length = 1


class _Interface:
    """An entry point's inputs, or its outputs."""

    def __init__(self, scope: Scope, storage: int, listed: list[int]) -> None:
        self.scope = scope
        self.decorations = scope.binary.decorations
        self.listed = listed
        self.slots: dict[object, _Slot] = {}
        self.variables = {
            id: _path(scope.binary.names.get(id, "").split("."))
            for id, instruction in scope.binary.globals.items()
            if instruction.name == "Variable" and instruction.operands[0] == storage
            if "Location" in self.decorations[id]
        }

    def add(self, element: Element, is_arrayed: bool, is_patch: bool) -> None:
        named = [id for id, path in self.variables.items() if path == _path([*element.path])]
        semantic = element.semantic.upper()
        is_builtin = semantic.startswith("SV_") and not named and not semantic.startswith("SV_TARGET")
        if is_builtin or "vk::builtin" in element.variable.annotations:
            return
        key = (split_semantic(semantic), is_patch) if semantic else element.path
        slot = self.slots.setdefault(key, _Slot(element))
        used = [id for id in named if id in self.listed]
        slot.variables += used
        for id in used or named:
            pointer = self.scope.type(self.scope.binary.globals[id].type)
            assert isinstance(pointer, Pointer)
            type = pointer.pointee
            slot.length = _location_count(type.element if is_arrayed and isinstance(type, Array) else type)
        blend_index = element.variable.annotations.get("vk::index")
        for id in used:
            if is_patch:
                self.decorations[id]["Patch"] = []
            if blend_index and blend_index.number is not None:
                self.decorations[id]["Index"] = [blend_index.number]

    def assign(self, entry: Function, alphabetical: bool) -> None:
        slots = list(self.slots.values())
        known = {id for slot in slots for id in slot.variables}
        for id in self.variables.keys() & set(self.listed) - known:
            name = self.scope.binary.names.get(id, "a variable")
            raise UnsupportedError(f"cannot tell the location of {name}", entry.result.token.location)
        if alphabetical:
            slots.sort(key=lambda slot: slot.element.semantic)
        starts = {slot: self.fixed_location(slot) for slot in slots}
        taken = {start + n for slot, start in starts.items() if start is not None for n in range(slot.length)}
        for slot, start in starts.items():
            if start is None:
                start = next(at for at in count() if taken.isdisjoint(range(at, at + slot.length)))
                taken.update(range(start, start + slot.length))
            for id in slot.variables:
                self.decorations[id]["Location"] = [start]

    def fixed_location(self, slot: _Slot) -> int | None:
        """The location that `vk::location` or SV_Target's index gives."""
        element = slot.element
        attribute = element.variable.annotations.get("vk::location")
        if attribute and attribute.number is not None:
            return attribute.number
        if slot.variables and any("vk::location" in owner.annotations for owner in element.owners):
            return self.decorations[slot.variables[0]]["Location"][0]  # Slang has worked it out
        name, index = split_semantic(element.semantic.upper())
        return index if name == "SV_TARGET" else None


def _path(parts: list[str]) -> list[str]:
    """Slang holds inherited members in a member called `base`."""
    return [part for position, part in enumerate(parts) if part != "base" or position in (0, len(parts) - 1)]


def _location_count(type: Type) -> int:
    if isinstance(type, Array | Matrix):
        return int(type.length) * _location_count(type.element)
    if isinstance(type, Struct):
        return sum(_location_count(member.type) for member in type.members)
    return 2 if type.bits > _BITS_IN_LOCATION else 1
