"""Writes a program as text. `pumice.ir.parser` reads the text back, and describes it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any

from pumice.ir import ops
from pumice.ir.attributes import Lifetime, Native, Symbol, Variable
from pumice.ir.flow import BasicBlock, reachable
from pumice.ir.launch_plan import LaunchPlan
from pumice.ir.nodes import Const, Function, Instr, Region, Undef, Value
from pumice.ir.program import Program, Routine
from pumice.ir.shader import Aggregate, Declarations, Root, Specialized
from pumice.ir.signature import as_tuples
from pumice.ir.types import BOOL, SCALARS, Extent, Float, Member, Reference, Struct, Type, signed
from pumice.source import Location, Source

_INDENT = "  "
# A string that matches this needs no quotes, unless it could be taken for a type or for None.
_BARE_WORD = re.compile(r"\d*[A-Za-z_][\w.]*", re.ASCII)
_RESERVED = frozenset({*SCALARS, "None", "void", "sampler", "accelerator", "ray_query"})


def print_program(program: Program, locations: bool = False) -> str:
    """With `locations`, each instruction says where in its source it came from, and the text loses nothing."""
    printer = _Printer(program.declared, locations, with_sources=program.target.debug)
    printer.declare_interface()
    for function in program.functions():
        printer.function(function, "kernel" if function is program.entry else "function")
    for routine in program.routines:
        printer.routine(routine)
    return "\n".join([*_header(program), *printer.declarations, *printer.lines, ""])


def _header(program: Program) -> list[str]:
    target = _changed(program.target)
    if program.target.cpu:
        target["cpu"] = program.target.cpu.name
    signature = program.signature._replace(parameters=(), constants=())
    records = [
        ("target", target),
        ("signature", _changed(signature)),
        *(("parameter", _changed(parameter)) for parameter in program.signature.parameters),
        *(("function_constant", _changed(constant)) for constant in program.signature.constants),
        ("constant_bits", {str(number): bits for number, bits in program.constant_bits.items()}),
        ("plan", _without_defaults(vars(program.plan), vars(LaunchPlan()))),
    ]
    return [f"form {program.form}", *(f"{keyword} {_fields(fields)}" for keyword, fields in records if fields)]


def _changed(record: Any) -> dict[str, Any]:
    fields = {name: as_tuples(value) for name, value in record._asdict().items()}
    return _without_defaults(fields, record._field_defaults)


def _without_defaults(fields: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in defaults or value != defaults[name]}


def _fields(fields: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={json.dumps(value)}" for name, value in fields.items())


def _word(word: str) -> str:
    is_bare = _BARE_WORD.fullmatch(word) and word not in _RESERVED
    return word if is_bare else json.dumps(word)


class _Printer:
    def __init__(self, declared: Declarations, locations: bool, with_sources: bool) -> None:
        self.declared = declared
        self.locations = locations
        self.with_sources = with_sources
        # Whatever has a name that starts with `@` is declared before the functions, when it is first mentioned.
        self.declarations: list[str] = []
        self.lines: list[str] = []
        self.numbers: dict[Value, int] = {}
        self.names: dict[object, str] = {}
        self.taken: set[str] = set()

    def declare_interface(self) -> None:
        declared = self.declared
        constants = self.uses(declared.constants)
        roots = self.uses(declared.roots)
        lines = []
        if constants:
            lines.append(f"specializes {constants}")
        if roots:
            lines.append(f"interface {roots}")
        if declared.block:
            lines.append(f"workgroup {self.uses(declared.block)}")
        for mode, operands in declared.modes.items():
            words = [self.use(operand) if isinstance(operand, Value) else str(operand) for operand in operands]
            lines.append(f"mode {', '.join([_word(mode), *words])}")
        if declared.capabilities:
            lines.append(f"capabilities {', '.join(sorted(declared.capabilities))}")
        for root, state in declared.samplers.items():
            lines.append(f"sampler {self.use(root)} {_fields(state)}")
        self.declarations += lines

    def function(self, function: Function, keyword: str) -> None:
        self.numbers = {}
        self.lines.append(f"{keyword} {self.name(function)}")
        self.region(function.region, "", function.flow)

    def routine(self, routine: Routine) -> None:
        scalars = f" scalars {self.arguments(routine.scalars)}" if routine.scalars else ""
        varying = f" varying {self.arguments(routine.varying)}"
        self.function(routine.program.entry, f"routine {routine.program.form}{scalars}{varying}")

    def region(self, region: Region, indent: str, flow: BasicBlock | None = None) -> None:
        if region.params:
            self.lines[-1] += f" ({self.definitions(region.params)})"
        self.lines[-1] += " {"
        if flow:
            self.flow_graph(flow, indent + _INDENT)
        for instr in region.body:
            self.instr(instr, indent + _INDENT)
        if region.yields:
            self.lines.append(f"{indent}{_INDENT}yield {self.uses(region.yields)}")
        self.lines.append(f"{indent}}}")

    def flow_graph(self, entry: BasicBlock, indent: str) -> None:
        labels = {block: f"^{number}" for number, block in enumerate(reachable(entry))}
        for block, label in labels.items():
            self.lines.append(f"{indent}{label}")
            self.region(block.region, indent)
            targets = ", ".join(labels[target] for target in block.targets)
            if block.selector:
                self.lines[-1] += f" branch {self.use(block.selector)}, {targets}"
            elif targets:
                self.lines[-1] += f" jump {targets}"

    def instr(self, instr: Instr, indent: str) -> None:
        text = self.operation(instr)
        if instr.outputs:
            text = f"{self.definitions(instr.outputs)} = {text}"
        if self.locations and instr.location:
            text += f" at {self.location(instr.location)}"
        self.lines.append(indent + text)
        for region in instr.regions:
            self.region(region, indent)

    def operation(self, instr: Instr) -> str:
        text = instr.op.name
        attribute = _word(instr.attr) if instr.op is ops.LOCAL else self.attribute(instr.attr)
        if attribute:
            text += f"[{attribute}]"
        return f"{text} {self.uses(instr.args)}" if instr.args else text

    def location(self, location: Location) -> str:
        return f"{self.name(location.source)}:{location.line}:{location.column}"

    def definitions(self, values: Sequence[Value]) -> str:
        return ", ".join(f"{self.use(value)}: {self.type(value.type)}" for value in values)

    def type(self, type: Type) -> str:
        if isinstance(type, Reference):
            return self.name(type)
        if not type.arguments:
            return type.name
        arguments = [type.tag, *type.members] if isinstance(type, Struct) else type.arguments
        return f"{type.name}<{self.arguments(arguments)}>"

    def arguments(self, arguments: Sequence[object]) -> str:
        return ", ".join(map(self.argument, arguments))

    def argument(self, argument: object) -> str:
        """Returns the text of what a type is made from, or of a decoration's name or operand."""
        if isinstance(argument, Type):
            return self.type(argument)
        if isinstance(argument, Extent):
            return self.name(argument)
        if isinstance(argument, Member):
            decorations = [word for pair in argument.decorations for word in pair]
            return f"member<{self.arguments([argument.name, argument.type, argument.offset, *decorations])}>"
        if isinstance(argument, int):
            return str(int(argument))
        return _word(str(argument)) if isinstance(argument, str) else "None"

    def uses(self, values: Sequence[Value]) -> str:
        return ", ".join(map(self.use, values))

    def use(self, value: Value) -> str:
        if isinstance(value, Const):
            return self.constant(value)
        if isinstance(value, Aggregate):
            return f"{self.type(value.type)} [{self.uses(value.parts)}]"
        if isinstance(value, Root | Specialized):
            return self.name(value)
        if isinstance(value, Undef):
            return f"{self.type(value.type)} undef"
        return f"%{self.numbers.setdefault(value, len(self.numbers))}"

    def constant(self, value: Const) -> str:
        if value.type is BOOL:
            return "true" if value.bits else "false"
        scalar = value.type.scalar
        if not isinstance(scalar, Float):
            return f"{self.type(value.type)} {signed(value.bits, scalar.bits or 1)}"
        number = scalar.decode(value.bits)
        # Infinities and NaNs are written as bits, which keeps a NaN's payload.
        is_finite = number - number == 0
        return f"{self.type(value.type)} {number!r}" if is_finite else f"{self.type(value.type)} {value.bits:#x}"

    def attribute(self, attr: Any) -> str:
        if attr is None:
            return ""
        if isinstance(attr, Function | Symbol | Variable):
            return self.name(attr)
        if isinstance(attr, Enum):
            return attr.name.lower()
        if isinstance(attr, Native):
            words = [attr.name, *("_" if word is None else json.dumps(word) for word in attr.operands)]
            return ", ".join([*words, *(flag for flag in Native._field_defaults if getattr(attr, flag))])
        if hasattr(attr, "_fields"):
            # A flag is written as its name, and any other field as its value.
            return ", ".join(name if part is True else self.attribute(part) for name, part in _changed(attr).items())
        return ", ".join(map(self.attribute, attr)) if isinstance(attr, tuple) else str(int(attr))

    def name(self, thing: Any) -> str:
        """Returns the name of something that is declared apart, and declares it the first time."""
        if thing not in self.names:
            own = "length" if isinstance(thing, Extent) else thing.tag if isinstance(thing, Reference) else thing.name
            name = "@" + (own if re.fullmatch(r"[\w$.]+", own, re.ASCII) else json.dumps(own))
            if name in self.taken:
                name += f"~{len(self.names)}"
            self.taken.add(name)
            self.names[thing] = name
            self.declare(thing, name)
        return self.names[thing]

    def declare(self, thing: Any, name: str) -> None:
        """A declaration's text is built first, so that whatever it mentions is declared before it."""
        match thing:
            case Symbol():
                line = f"symbol {name} {thing.space}, {thing.size}, {thing.alignment}"
                if thing.lifetime is not Lifetime.CALL:
                    line += f", {thing.lifetime}"
                if thing.parts:
                    line += f" parts {', '.join(map(str, sorted(thing.parts)))}"
            case Variable():
                line = f"variable {name} {self.type(thing.type)}"
            case Root():
                decorations = [word for pair in thing.decorations.items() for word in pair]
                line = f"root {name} {self.arguments([thing.type, *decorations])}"
                if thing.initializer:
                    line += f" = {self.use(thing.initializer)}"
            case Specialized():
                line = f"constant {name} {thing.number}, {self.use(thing.default)}"
                if thing.expression:
                    line += f" = {self.operation(thing.expression)}"
            case Extent():
                line = f"extent {name} {int(thing)}, {self.use(thing.value)}"
            case Reference():
                # A reference may point to itself, so it gets its name before its pointee.
                self.declarations.append(f"reference {name} {thing.alignment}")
                line = f"pointee {name} {self.type(thing.pointee)}"
            case Source():
                line = f"source {name} {thing.shift}, {json.dumps(thing.text if self.with_sources else '')}"
            case _:
                return
        self.declarations.append(line)
