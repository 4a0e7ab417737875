"""The IR as text, which `pumice.ir.parser` reads back."""

from __future__ import annotations

import json
import re
from enum import Enum
from typing import Any

from pumice.ir.attributes import Hint, Native, Symbol, Variable
from pumice.ir.nodes import Const, Function, Instr, Region, Undef, Value
from pumice.ir.program import Interface, Program
from pumice.ir.shader import Aggregate, Root, Specialized, default_of
from pumice.ir.types import Float, Pointer, Reference, Type, leaves_in, signed


def print_program(program: Program) -> str:
    printer = _Printer()
    for root in program.declared.roots:
        printer.use(root)
    for function in program.functions():
        printer.function(function, "kernel" if function is program.entry else "function")
    defaults = vars(Interface())
    facts = {key: fact for key, fact in vars(program.interface).items() if fact != defaults[key]}
    header = [f"interface {json.dumps(facts)}"] if facts else []
    if program.is_shader:
        header.append(
            f"shader {', '.join(str(getattr(default_of(size), 'bits', 1)) for size in program.declared.block)}".rstrip()
        )
    return "\n".join([*header, *printer.declarations, *printer.lines, ""])


def print_constant(value: Const) -> str:
    scalar = value.type.scalar
    if isinstance(scalar, Float):
        number = scalar.decode(value.bits)
        return f"{value.type} {number!r}" if number - number == 0 else f"{value.type} {value.bits:#x}"
    if value.type.bits == 1:
        return "true" if value.bits else "false"
    return f"{value.type} {signed(value.bits, scalar.bits or 1)}"


class _Printer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.declarations: list[str] = []
        self.numbers: dict[Value, int] = {}
        self.names: dict[object, str] = {}
        self.taken: set[str] = set()
        self.seen: set[Type] = set()

    def function(self, function: Function, keyword: str) -> None:
        self.numbers = {}
        self.lines.append(f"{keyword} {self.name(function)}")
        self.region(function.region, "")

    def region(self, region: Region, indent: str) -> None:
        params = f" ({self.definitions(region.params)})" if region.params else ""
        self.lines[-1] += f"{params} {{"
        for instr in region.body:
            self.instr(instr, indent + "  ")
        if region.yields:
            self.lines.append(f"{indent}  yield {self.uses(region.yields)}")
        self.lines.append(f"{indent}}}")

    def instr(self, instr: Instr, indent: str) -> None:
        outputs = f"{self.definitions(instr.outputs)} = " if instr.outputs else ""
        self.lines.append(f"{indent}{outputs}{self.operation(instr)}")
        for region in instr.regions:
            self.region(region, indent)

    def operation(self, instr: Instr) -> str:
        attribute = self.attribute(instr.attr)
        return f"{instr.op}{f'[{attribute}]' * bool(attribute)} {self.uses(instr.args)}".rstrip()

    def expression(self, instr: Instr | None) -> str:
        return f" = {self.operation(instr)}" if instr else ""

    def definitions(self, values: Any) -> str:
        return ", ".join(f"%{self.numbers.setdefault(v, len(self.numbers))}: {self.type(v.type)}" for v in values)

    def type(self, type: Type) -> str:
        """A reference is declared apart, as it may point to itself. A specialised length shows as its default."""
        for leaf in leaves_in(type.pointee if isinstance(type, Pointer) else type) | {type}:
            if isinstance(leaf, Reference) and leaf not in self.seen:
                self.seen.add(leaf)
                self.declarations.append(f"reference {leaf.tag}, {leaf.alignment}, {self.type(leaf.pointee)}")
        return str(type)

    def uses(self, values: list[Value]) -> str:
        return ", ".join(map(self.use, values))

    def use(self, value: Value) -> str:
        if isinstance(value, Const):
            return print_constant(value)
        if isinstance(value, Aggregate):
            return f"{self.type(value.type)} [{self.uses(list(value.parts))}]"
        if isinstance(value, Root | Specialized):
            return self.name(value)
        return f"{value.type} undef" if isinstance(value, Undef) else f"%{self.numbers.get(value, '?')}"

    def attribute(self, attr: Any) -> str:
        if isinstance(attr, Function | Symbol | Variable):
            return self.name(attr)
        if isinstance(attr, Enum):
            return attr.name.lower()
        if isinstance(attr, Native):
            words = ["_" if word is None else json.dumps(word) for word in attr.operands]
            return ", ".join([attr.name, *words, *["precise"] * attr.precise])
        if isinstance(attr, Hint):
            return self.attribute(attr.words)
        if hasattr(attr, "_fields"):
            return ", ".join(
                field if part is True else self.attribute(part)
                for field, part in attr._asdict().items()
                if part != attr._field_defaults.get(field)
            )
        if isinstance(attr, tuple):
            return ", ".join(map(str, attr))
        return "" if attr is None else str(attr)

    def name(self, thing: Function | Symbol | Variable | Root | Specialized) -> str:
        if thing not in self.names:
            name = "@" + re.sub(r"[^\w$.]", "_", thing.name or "_")
            if name in self.taken:
                name += f".{len(self.names)}"
            self.taken.add(name)
            self.names[thing] = name
            if isinstance(thing, Symbol):
                self.declarations.append(
                    f"symbol {name} {thing.space}, {thing.size}, {thing.alignment}, {thing.per_call:d}"
                )
            elif isinstance(thing, Variable):
                self.declarations.append(f"variable {name} {self.type(thing.type)}")
            elif isinstance(thing, Root):
                words = [self.type(thing.type), *(str(word) for pair in thing.decorations.items() for word in pair)]
                self.declarations.append(
                    f"root {name} {', '.join(words)}{f' = {self.use(thing.initializer)}' if thing.initializer else ''}"
                )
            elif isinstance(thing, Specialized):
                self.declarations.append(
                    f"constant {name} {thing.number}, {self.use(thing.default)}{self.expression(thing.expression)}"
                )
        return self.names[thing]
