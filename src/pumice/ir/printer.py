"""The IR as text, which `pumice.ir.parser` reads back."""

from __future__ import annotations

import dataclasses
import json
import re
from enum import Enum
from typing import Any

from pumice.ir.attributes import Symbol, Variable
from pumice.ir.nodes import Const, Function, Instr, Region, Undef, Value
from pumice.ir.program import Interface, Program
from pumice.ir.types import Float, signed


def print_program(program: Program) -> str:
    printer = _Printer()
    for function in program.functions():
        printer.function(function, "kernel" if function is program.entry else "function")
    defaults = dataclasses.asdict(Interface())
    facts = {key: fact for key, fact in dataclasses.asdict(program.interface).items() if fact != defaults[key]}
    header = [f"interface {json.dumps(facts)}"] if facts else []
    return "\n".join([*header, *printer.declarations, *printer.lines, ""])


def print_constant(value: Const) -> str:
    scalar = value.type.scalar
    if isinstance(scalar, Float):
        number = scalar.decode(value.bits)
        return f"{value.type} {number!r}" if number - number == 0 else f"{value.type} {value.bits:#x}"
    if value.type.bits == 1:
        return "true" if value.bits else "false"
    return f"{value.type} {signed(value.bits, scalar.bits)}"


class _Printer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.declarations: list[str] = []
        self.numbers: dict[Value, int] = {}
        self.names: dict[object, str] = {}
        self.taken: set[str] = set()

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
        attribute = self.attribute(instr.attr)
        head = f"{instr.op}[{attribute}]" if attribute else instr.op.name
        self.lines.append(f"{indent}{outputs}{head} {self.uses(instr.args)}".rstrip())
        for region in instr.regions:
            self.region(region, indent)

    def definitions(self, values: Any) -> str:
        return ", ".join(f"%{self.numbers.setdefault(v, len(self.numbers))}: {v.type}" for v in values)

    def uses(self, values: list[Value]) -> str:
        return ", ".join(map(self.use, values))

    def use(self, value: Value) -> str:
        if isinstance(value, Const):
            return print_constant(value)
        return f"{value.type} undef" if isinstance(value, Undef) else f"%{self.numbers.get(value, '?')}"

    def attribute(self, attr: Any) -> str:
        if isinstance(attr, Function | Symbol | Variable):
            return self.name(attr)
        if isinstance(attr, Enum):
            return attr.name.lower()
        if hasattr(attr, "_fields"):
            return ", ".join(
                field if part is True else self.attribute(part)
                for field, part in attr._asdict().items()
                if part != attr._field_defaults.get(field)
            )
        if isinstance(attr, tuple):
            return ", ".join(map(str, attr))
        return "" if attr is None else str(attr)

    def name(self, thing: Function | Symbol | Variable) -> str:
        if thing not in self.names:
            name = "@" + re.sub(r"[^\w$.]", "_", thing.name)
            if name in self.taken:
                name += f".{len(self.names)}"
            self.taken.add(name)
            self.names[thing] = name
            if isinstance(thing, Symbol):
                self.declarations.append(
                    f"symbol {name} {thing.space}, {thing.size}, {thing.alignment}, {thing.per_call:d}"
                )
            elif isinstance(thing, Variable):
                self.declarations.append(f"variable {name} {thing.type}")
        return self.names[thing]
