"""Reads the text that `pumice.ir.printer` writes. `#` starts a comment."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, NoReturn, TypeVar, get_type_hints

from pumice.errors import CompileError
from pumice.ir import types
from pumice.ir.attributes import Hint, Native, Patterned, Symbol, Variable
from pumice.ir.constants import aggregate
from pumice.ir.nodes import FALSE, TRUE, Function, Instr, Region, Value, const, from_bits, undef
from pumice.ir.ops import OPS
from pumice.ir.program import Interface, Program
from pumice.ir.shader import Declarations, Decorations, Root, Specialized
from pumice.ir.types import SCALARS, VOID, Space, Type
from pumice.source import Location, Source

_Item = TypeVar("_Item")
_TOKEN = re.compile(r'#.*|(?<=^interface ).*|"(?:\\.|[^"])*"|[%@]?[\w$.+-]+|\S')
_CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    "vector": types.vector,
    "matrix": types.matrix,
    "cooperative": types.cooperative,
    "array": types.array,
    "struct": types.struct,
    "block": types.block,
    "member": lambda name, type, offset, *words: types.Member(name, type, offset, tuple(_decorations(words).items())),
    "pointer": types.pointer,
    "image": types.image,
}


def _decorations(words: Sequence[Any]) -> Decorations:
    return {name: None if operand == "None" else operand for name, operand in zip(words[::2], words[1::2], strict=True)}


def parse_program(source: Source) -> Program:
    parser = _Parser(source)
    try:
        return parser.program()
    except (KeyError, ValueError, TypeError, IndexError) as error:
        parser.fail(f"cannot read this: {error}")


class _Parser:
    def __init__(self, source: Source) -> None:
        self.tokens: list[tuple[str, Location]] = []
        for number, line in enumerate(source.text.split("\n"), 1):
            found = [m for m in _TOKEN.finditer(line) if m[0][0] != "#"]
            self.tokens += [(m[0], Location(source, number, m.start() + 1)) for m in found]
            self.tokens.append(("\n", Location(source, number, len(line) + 1)))
        self.position = 0
        self.values: dict[str, Value] = {}
        self.named: dict[str, Any] = {}
        self.declared, self.is_shader = Declarations(), False

    def peek(self) -> str:
        return self.tokens[self.position][0] if self.position < len(self.tokens) else ""

    def take(self) -> str:
        self.position += 1
        return self.tokens[self.position - 1][0]

    def accept(self, text: str) -> bool:
        return self.peek() == text and bool(self.take())

    def expect(self, text: str) -> None:
        if self.take() != text:
            self.fail(f"expected {text!r}")

    def fail(self, message: str) -> NoReturn:
        raise CompileError(message, self.tokens[min(self.position, len(self.tokens)) - 1][1])

    def listed(self, item: Callable[[], _Item]) -> list[_Item]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def program(self) -> Program:
        interface, entry = Interface(), None
        while self.peek():
            keyword = self.take()
            if keyword == "interface":
                interface = Interface.from_json(json.loads(self.take()))
            elif keyword == "variable":
                name = self.take()
                self.named[name] = Variable(name[1:], self.type())
            elif keyword in ("shader", "reference", "root", "constant"):
                getattr(self, keyword)()
            elif keyword == "symbol":
                name, (space, size, alignment, per_call) = self.take(), self.listed(self.take)
                self.named[name] = Symbol(name[1:], Space(space), int(size), int(alignment), per_call == "1")
            elif keyword in ("kernel", "function"):
                function, self.values = self.function(self.take()), {}
                function.region = self.region()
                entry = function if keyword == "kernel" else entry
            elif keyword != "\n":
                self.fail("expected a declaration")
        return Program(entry or self.fail("there is no kernel"), interface, self.declared, self.is_shader)

    def shader(self) -> None:
        self.is_shader = True
        self.declared.block = [] if self.peek() == "\n" else [const(types.I32, int(n)) for n in self.listed(self.take)]

    def reference(self) -> None:
        reference, reference.alignment, reference.pointee = self.reference_named(self.take()), *self.after_commas()

    def after_commas(self) -> list[Any]:
        return self.listed(self.type_argument) if self.accept(",") else []

    def reference_named(self, tag: str) -> types.Reference:
        reference: types.Reference = self.named.setdefault(tag, types.Reference(tag))
        return reference

    def root(self) -> None:
        name, type = self.take(), self.type_argument()
        root = self.named[name] = Root(name[1:], type.pointee, type.space, _decorations(self.after_commas()))
        root.initializer = self.use() if self.accept("=") else None
        self.declared.roots += [root] * (type.space is not Space.PRIVATE)

    def constant(self) -> None:
        name, number = self.take(), int(self.take())
        self.expect(",")
        constant = self.named[name] = Specialized(self.use(), name[1:], number)
        if self.accept("="):
            constant.expression = self.instr()
            constant.expression.type = constant.type

    def function(self, name: str) -> Function:
        function: Function = self.named.setdefault(name, Function(name[1:]))
        return function

    def region(self) -> Region:
        region = Region()
        if self.accept("("):
            region.params = [self.define(name, Value(type)) for name, type in self.listed(self.definition)]
            self.expect(")")
        self.expect("{")
        while not self.accept("}"):
            if self.accept("yield"):
                region.yields = self.listed(self.use)
            elif not self.accept("\n"):
                region.body.append(self.instr())
        return region

    def instr(self) -> Instr:
        location, outputs = self.tokens[self.position][1], []
        if self.peek().startswith("%"):
            outputs = self.listed(self.definition)
            self.expect("=")
        op = OPS[self.take()]
        words = []
        if self.accept("["):
            words = self.listed(self.take)
            self.expect("]")
        args = [] if self.peek() in ("\n", "{", "(", "}") else self.listed(self.use)
        instr = Instr(op, VOID, args, self.attribute(op.attribute, words), location)
        while self.peek() in ("{", "("):
            instr.regions = [*instr.regions, self.region()]
        if instr.regions or op.attribute is Function:
            instr.results = [self.define(name, Value(type)) for name, type in outputs]
        elif outputs:
            ((name, instr.type),) = outputs
            self.define(name, instr)
        return instr

    def attribute(self, kind: Any, words: list[str]) -> Any:
        if kind is None or (kind is Hint and not words):
            return None
        if kind is Hint:
            return Hint(tuple(map(int, words)))
        if kind is Native:
            operands = tuple(None if word == "_" else json.loads(word) for word in words[1:] if word != "precise")
            return Native(words[0], operands, "precise" in words)
        if kind is tuple:
            return tuple(map(int, words))
        if kind is Patterned:
            return Patterned(types.Space[words[0].upper()], tuple(map(int, words[1:])))
        if issubclass(kind, tuple):
            return self.record(kind, words)
        (word,) = words
        if kind is Function:
            return self.function(word)
        if kind in (Symbol, Variable):
            return self.named[word]
        return kind[word.upper()] if issubclass(kind, Enum) else kind(word)

    def record(self, kind: Any, words: list[str]) -> Any:
        """Each word sets the field that it fits: a flag by its name, anything else by its value."""
        fields: dict[str, Any] = {}
        for word in words:
            for field, hint in get_type_hints(kind).items():
                if hint is bool and word == field:
                    fields[field] = True
                elif hint is int and word.lstrip("-").isdigit():
                    fields[field] = int(word)
                elif issubclass(hint, Enum) and word.upper() in hint.__members__:
                    fields[field] = hint[word.upper()]
        if len(fields) != len(words):
            self.fail(f"these do not make a {kind.__name__}: {', '.join(words)}")
        return kind(**fields)

    def definition(self) -> tuple[str, Type]:
        name = self.take()
        self.expect(":")
        return name, self.type()

    def define(self, name: str, value: Value) -> Value:
        self.values[name] = value
        return value

    def use(self) -> Value:
        if self.peek() in ("true", "false"):
            return TRUE if self.take() == "true" else FALSE
        if self.peek().startswith("%"):
            return self.values[self.take()]
        if self.peek().startswith("@"):
            static: Value = self.named[self.take()]
            return static
        type, text = self.type(), self.take()
        if text == "[":
            parts = self.listed(self.use)
            self.expect("]")
            return aggregate(type, parts)
        if text == "undef":
            return undef(type)
        if text.startswith("0x"):
            return from_bits(type, int(text, 16))
        return const(type, float(text) if isinstance(type.scalar, types.Float) else int(text))

    def type(self) -> Type:
        type = self.type_argument()
        return type if isinstance(type, Type) else self.fail("expected a type")

    def type_argument(self) -> Any:
        word = self.take()
        if not self.accept("<"):
            return SCALARS.get(word) or types.HANDLES.get(word) or (int(word) if word.lstrip("-").isdigit() else word)
        arguments = self.listed(self.type_argument)
        self.expect(">")
        return self.reference_named(*arguments) if word == "reference" else _CONSTRUCTORS[word](*arguments)
