"""Gives resources their sets and bindings as DXC does ("HLSL register and Vulkan binding")."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import count
from typing import NamedTuple

from pumice.errors import Error, UnsupportedError
from pumice.frontends.hlsl.outline import Outline, Variable
from pumice.frontends.library import RegisterShifts
from pumice.frontends.spirv.binary import Binary

GLOBALS = "globalParams"  # Slang's name for the constant buffer that DXC calls $Globals
_CLASSES = ("b", "s", "t", "u")
_WITH_COUNTERS = ("AppendStructuredBuffer", "ConsumeStructuredBuffer")
_RESOURCE = re.compile(
    r"\w*(Buffer|SamplerState|SamplerComparisonState|AccelerationStructure)$|(RW)?Texture|SubpassInput"
)
_LARGEST_NUMBER = (1 << 32) - 1


class Register(NamedTuple):
    """`register(t3, space1)` has the kind t, the number 3 and the space 1. `register(space1)` has no kind."""

    kind: str = ""
    number: int = 0
    space: int = 0


def register_of(variable: Variable) -> Register:
    register = Register()
    annotation = variable.annotations.get("register")
    for argument in annotation.arguments if annotation else ():
        if space := re.fullmatch(r"space(\d{1,9})", argument):
            register = register._replace(space=int(space[1]))
        elif slot := re.fullmatch(r"([bcstu])(\d{1,9})", argument.lower()):
            register = register._replace(kind=slot[1], number=int(slot[2]))
        else:
            variable.token.fail(f"register({argument}) is neither a register, as t0 is, nor a space, as space1 is")
    return register


def _stated_place(variable: Variable) -> tuple[int, int]:
    binding, descriptor_set, *_ = *variable.annotations["vk::binding"].arguments, "0"
    if not binding.isdecimal() or not descriptor_set.isdecimal():
        raise UnsupportedError(
            f"{variable.name} is never used, so its vk::binding must be plain numbers", variable.token.location
        )
    return int(descriptor_set), int(binding)


def check_shifts(shifts: RegisterShifts) -> None:
    for key, shift in shifts.items():
        kind = key[0] if isinstance(key, tuple) else key
        if kind not in _CLASSES or not isinstance(shift, int) or not 0 <= shift <= _LARGEST_NUMBER // 2:
            raise Error(f"cannot shift {key!r} by {shift!r}: shift b, s, t or u by a number that is not negative")


class _Resource:
    """One descriptor. Slang may declare several variables for it, as it does for the views of a byte buffer."""

    def __init__(self, variables: list[int], declaration: Variable | None, position: int = 0) -> None:
        self.variables = variables
        self.declaration = declaration
        self.position = position  # among the resources of a struct, which take consecutive bindings
        self.counted: _Resource | None = None  # the buffer whose counter this is
        self.place: tuple[int, int] | None = None  # its set and its binding


class Bindings:
    """Rewrites the module's decorations. `registers` then has the register, such as `t0`, of each variable with one."""

    def __init__(self, binary: Binary, outline: Outline, shifts: RegisterShifts) -> None:
        self.binary = binary
        self.outline = outline
        self.shifts = shifts
        self.registers: dict[int, str] = {}
        self.unbound: set[int] = set()  # the variables to which the source gives no binding
        self.unclaimed: dict[str, list[int]] = defaultdict(list)  # the module's variables, by name
        bound = [id for id in binary.globals if "Binding" in binary.decorations[id]]
        for id in sorted(bound, key=self.slang_place):
            self.unclaimed[binary.names.get(id, "")].append(id)
        self.resources = self.in_declaration_order()
        self.check_arrays()
        self.place_explicit()
        self.place_implicit()
        for resource in self.resources:
            assert resource.place
            descriptor_set, binding = resource.place
            for id in resource.variables:
                binary.decorations[id] |= {"DescriptorSet": [descriptor_set], "Binding": [binding]}

    def slang_place(self, id: int) -> tuple[int, int]:
        decorations = self.binary.decorations[id]
        return decorations.get("DescriptorSet", [0])[0], decorations["Binding"][0]

    def claim(self, name: str, declaration: Variable | None) -> list[_Resource]:
        """The resources that Slang has made of one declaration: itself, or its members."""
        names = [found for found in self.unclaimed if found == name or found.startswith(f"{name}.")]
        resources = [_Resource(self.unclaimed.pop(found), declaration, at) for at, found in enumerate(names)]
        if declaration and declaration.type.name in _WITH_COUNTERS and len(resources) == 2:
            buffer, counter = resources
            counter.counted = buffer
        return resources

    def in_declaration_order(self) -> list[_Resource]:
        resources = []
        for variable in self.outline.globals:
            if variable.type.name in ("cbuffer", "tbuffer"):
                resources += self.claim_buffer(variable)
            elif claimed := self.claim(variable.name, variable):
                resources += claimed
            elif _RESOURCE.match(variable.type.name) and "vk::push_constant" not in variable.annotations:
                resources.append(_Resource([], variable))  # Slang has dropped it, but it keeps its binding.
            elif variable.annotations.keys().isdisjoint(
                ["vk::push_constant", "vk::constant_id", "vk::shader_record_ext"]
            ):
                resources += self.claim(GLOBALS, None)  # $Globals stands where its first member does
        return resources + [_Resource(variables, None) for variables in self.unclaimed.values()]

    def claim_buffer(self, buffer: Variable) -> list[_Resource]:
        """Resources that are declared in a cbuffer come before it. If it holds nothing else, they take its register."""
        members = self.outline.buffers[buffer.name].members
        inner = [resource for member in members for resource in self.claim(f"{buffer.name}.{member.name}", member)]
        own = self.claim(buffer.name, buffer)
        if not own:
            unplaced = [resource for resource in inner if resource.declaration and not resource.declaration.annotations]
            for position, resource in enumerate(unplaced):
                resource.declaration = buffer
                resource.position = position
        return inner + own

    def check_arrays(self) -> None:
        """Where a file has a struct of resources, DXC gives each element of each array of resources a binding."""
        declared = [
            (resource, resource.declaration)
            for resource in self.resources
            if resource.declaration and resource.variables
        ]
        if not any(declaration.type.name in self.outline.structs for _, declaration in declared):
            return
        types = self.binary.globals
        for resource, declaration in declared:
            _, pointee = types[types[resource.variables[0]].type].operands
            if types[pointee].name == "TypeArray":
                message = "arrays of resources are not supported in a file that has a struct of resources"
                raise UnsupportedError(f"{declaration.name}: {message}", declaration.token.location)

    def place_explicit(self) -> None:
        for resource in self.resources:
            declaration = resource.declaration
            if not declaration or resource.counted:
                continue
            register = register_of(declaration)
            if "vk::binding" in declaration.annotations:
                resource.place = (
                    self.slang_place(resource.variables[0]) if resource.variables else _stated_place(declaration)
                )
            elif register.kind in _CLASSES:
                is_combined = "vk::combinedImageSampler" in declaration.annotations
                kind = "t" if is_combined else register.kind
                number = register.number + resource.position
                shift = self.shifts.get((kind, register.space), self.shifts.get(kind, 0))
                resource.place = register.space, number + shift
                self.registers |= dict.fromkeys(resource.variables, f"{kind}{number}")
        for counter in self.resources:
            attribute = counter.declaration.annotations.get("vk::counter_binding") if counter.declaration else None
            if counter.counted and attribute:
                if attribute.number is None:
                    attribute.tokens[0].fail("vk::counter_binding takes one decimal number")
                counter.place = self.set_of(counter), attribute.number

    def set_of(self, resource: _Resource) -> int:
        if resource.counted and resource.counted.place:
            return resource.counted.place[0]
        return register_of(resource.declaration).space if resource.declaration else 0

    def place_implicit(self) -> None:
        taken = {resource.place for resource in self.resources}
        for resource in self.resources:
            if not resource.place:
                descriptor_set = self.set_of(resource)
                resource.place = next((descriptor_set, n) for n in count() if (descriptor_set, n) not in taken)
                taken.add(resource.place)
                self.unbound.update(resource.variables)
