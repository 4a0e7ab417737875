"""The tokens of the IR's text form, and the reading of its types and constants. `parser` reads the rest."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

from pumice.errors import CompileError
from pumice.ir import microscaling, shader, types
from pumice.ir.nodes import FALSE, TRUE, Static, Value, const, from_bits, undef
from pumice.ir.shader import Aggregate, Decorations
from pumice.ir.signature import as_tuples
from pumice.ir.types import Type
from pumice.source import Location, Source

Item = TypeVar("Item")

_STRING = r'"(?:\\.|[^"\\])*"'
# In order: a comment, a string or a name that needs quotes, a word, and any other character.
_TOKEN = re.compile(rf"#.*|@?{_STRING}(?:~\d+)?|[%@^]?[\w$.+~-]+|\S")
_INTEGER = re.compile(r"-?\d+")
_NAMED_TYPES = {
    t.name: t for t in (*types.SCALARS.values(), *types.HANDLES.values(), *microscaling.FORMATS, types.VOID)
}


def decorations(words: Sequence[Any]) -> Decorations:
    """Pairs each decoration's name with the operand that follows it."""
    return dict(zip(words[::2], words[1::2], strict=True))


_CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    "vector": types.vector,
    "matrix": types.matrix,
    "cooperative": types.cooperative,
    "cooperative_vector": shader.cooperative_vector,
    "spirv": shader.spirv_type,
    "spirv_handle": shader.spirv_handle,
    "array": types.array,
    "struct": types.struct,
    "block": types.block,
    "member": lambda name, type, offset, *words: types.Member(name, type, offset, tuple(decorations(words).items())),
    "pointer": types.pointer,
    "image": types.image,
}


class TextReader:
    def __init__(self, source: Source) -> None:
        self.tokens: list[str] = []
        self.locations: list[Location] = []
        self.lines = source.text.split("\n")
        for number, line in enumerate(self.lines, 1):
            for found in _TOKEN.finditer(line):
                if not found[0].startswith("#"):
                    self.tokens.append(found[0])
                    self.locations.append(Location(source, number, found.start() + 1))
            self.tokens.append("\n")
            self.locations.append(Location(source, number, len(line) + 1))
        self.position = 0
        # The values of the current function by their names with `%`, and the declarations by their names with `@`.
        self.values: dict[str, Value] = {}
        self.named: dict[str, Any] = {}

    def peek(self) -> str:
        """Returns the next token, or the empty string at the end."""
        return self.tokens[self.position] if self.position < len(self.tokens) else ""

    def take(self) -> str:
        token = self.peek() or self.fail("the text ends too early")
        self.position += 1
        return token

    def accept(self, text: str) -> bool:
        """Takes the next token if it is this one."""
        if self.peek() != text:
            return False
        self.position += 1
        return True

    def expect(self, text: str) -> None:
        if self.take() != text:
            self.fail(f"expected {text!r}")

    def fail(self, message: str) -> NoReturn:
        raise CompileError(message, self.locations[max(self.position - 1, 0)])

    def listed(self, item: Callable[[], Item]) -> list[Item]:
        """Reads one item or more, with commas between them."""
        return [item(), *self.more(item)]

    def more(self, item: Callable[[], Item]) -> list[Item]:
        """Reads an item after each comma that follows."""
        items = []
        while self.accept(","):
            items.append(item())
        return items

    def integer(self) -> int:
        return int(self.take())

    def word(self) -> str:
        """Reads a string, with or without quotes."""
        token = self.take()
        return str(json.loads(token)) if token.startswith('"') else token

    def fields(self) -> dict[str, Any]:
        """Reads the rest of a line, which is pairs such as `block=[64, 1, 1]`. Each value is JSON."""
        found = {}
        while self.peek() != "\n":
            name = self.take()
            self.expect("=")
            start = self.locations[self.position]
            value, end = json.JSONDecoder().raw_decode(self.lines[start.line - 1], start.column - 1)
            if self.lines[start.line - 1][end : end + 1].strip():
                self.fail(f"the value of {name} is not JSON")
            found[name] = value
            while self.peek() != "\n" and self.locations[self.position].column <= end:
                self.take()
        return found

    def record(self, kind: Callable[..., Item]) -> Item:
        """Reads the fields of a NamedTuple."""
        return kind(**{name: as_tuples(value) for name, value in self.fields().items()})

    def declared(self, kind: type[Item]) -> Item:
        """Reads the name of something that was declared earlier."""
        name = self.take()
        thing = self.named.get(name)
        return thing if isinstance(thing, kind) else self.fail(f"{name} is not declared as a {kind.__name__.lower()}")

    def use(self) -> Value:
        if self.peek() in ("true", "false"):
            return TRUE if self.take() == "true" else FALSE
        if self.peek().startswith("%"):
            name = self.take()
            return self.values.get(name) or self.fail(f"{name} is not defined")
        if isinstance(self.named.get(self.peek()), Static):
            return self.declared(Static)
        type = self.type()
        if self.accept("["):
            parts = self.listed(self.use)
            self.expect("]")
            # Equal aggregates are one object, as they were when they were printed.
            aggregate: Value = self.named.setdefault(repr([id(type), *map(id, parts)]), Aggregate(type, tuple(parts)))
            return aggregate
        text = self.take()
        if text == "undef":
            return undef(type)
        if text.startswith("0x"):
            return from_bits(type, int(text, 16))
        return const(type, float(text) if isinstance(type.scalar, types.Float) else int(text))

    def type(self) -> Type:
        type = self.argument()
        return type if isinstance(type, Type) else self.fail("expected a type")

    def argument(self) -> Any:
        """Reads what a type is made from: a type, a member, a length, a word or None."""
        if self.peek().startswith('"'):
            return self.word()
        word = self.take()
        if word.startswith("@"):
            return self.named[word] if word in self.named else self.fail(f"{word} is not declared")
        if self.accept("<"):
            arguments = self.listed(self.argument)
            self.expect(">")
            return _CONSTRUCTORS[word](*arguments)
        if _INTEGER.fullmatch(word):
            return int(word)
        return None if word == "None" else _NAMED_TYPES.get(word, word)
