"""Writes a module as the assembly text that SPIRV-Tools reads."""

from __future__ import annotations

import math
import re
import struct
from collections import deque

from pumice.backends.spirv.sections import HEADER_WORDS, split_instructions
from pumice.ir.full_grammar import entries, is_mask, names_of
from pumice.ir.grammar import Opcode
from pumice.ir.types import F16, F32, F64, signed

_INDENT = 15  # Each opcode starts in this column.
_FLOATS = {16: F16, 32: F32, 64: F64}
_FLOAT_DIGITS = 9  # These are enough for any float of 32 bits or fewer.
_PAIRS = {"PairIdRefIdRef": "IdRef IdRef", "PairIdRefLiteralInteger": "IdRef LiteralInteger"}
_PAIRS |= {"PairLiteralIntegerIdRef": "CaseValue IdRef"}


def disassemble(spirv: bytes) -> str:
    _, version, generator, bound, schema = struct.unpack_from(f"<{HEADER_WORDS}I", spirv)
    header = [
        "; SPIR-V",
        f"; Version: {version >> 16}.{version >> 8 & 0xFF}",
        f"; Generator: Pumice; {generator}",
        f"; Bound: {bound}",
        f"; Schema: {schema}",
    ]
    instructions = split_instructions(spirv)
    writer = _Writer(instructions)
    return "\n".join([*header, *map(writer.line, instructions), ""])


def _text(words: deque[int]) -> str:
    data = b""
    while b"\0" not in data:
        data += struct.pack("<I", words.popleft())
    return data.partition(b"\0")[0].decode(errors="replace")


class _Writer:
    def __init__(self, instructions: list[tuple[int, ...]]) -> None:
        self.names: dict[int, str] = {}
        self.definitions: dict[int, tuple[int, ...]] = {}
        self.instruction: tuple[int, ...] = ()
        self.result = ""
        taken = set()
        for first, *operands in instructions:
            if first & 0xFFFF == Opcode.Name:
                id, *rest = operands
                name = re.sub(r"\W|^(?=\d)", "_", _text(deque(rest)), flags=re.ASCII)
                while name in taken or not name:
                    name += f"_{id}"
                taken.add(name)
                self.names[id] = name

    def line(self, instruction: tuple[int, ...]) -> str:
        self.instruction = instruction
        self.result = ""
        opcode = instruction[0] & 0xFFFF
        words = deque(instruction[1:])
        name = names_of("Opcode").get(opcode)
        if name is None:  # A source may give any number as an instruction.
            return " " * _INDENT + " ".join(f"!{word}" for word in instruction)
        parts = [f"Op{name}", *self.operands(entries("Opcode")[name].operands, words), *(f"!{word}" for word in words)]
        return f"{self.result:>{_INDENT}}{' '.join(parts)}"

    def operands(self, kinds: str, words: deque[int]) -> list[str]:
        parts: list[str] = []
        for kind in kinds.split():
            while words:
                parts += self.operand(kind.rstrip("*"), words)
                if not kind.endswith("*"):
                    break
        return parts

    def operand(self, kind: str, words: deque[int]) -> list[str]:
        if kind in _PAIRS:
            return self.operands(_PAIRS[kind], words)
        if kind == "LiteralString":
            return ['"' + _text(words).replace("\\", "\\\\").replace('"', '\\"') + '"']
        if kind == "LiteralContextDependentNumber":
            return [self.number(self.instruction[1], words)]
        if kind == "CaseValue":
            return [self.number(self.definitions[self.instruction[1]][1], words)]
        word = words.popleft()
        if kind == "IdResult":
            self.definitions[word] = self.instruction
            self.result = f"%{self.names.get(word, word)} = "
            return []
        if kind.startswith("Id"):
            return [f"%{self.names.get(word, word)}"]
        if kind == "LiteralExtInstInteger":
            _, _, *set_name = self.definitions[self.instruction[3]]
            return [names_of(_text(deque(set_name))).get(word, str(word))]
        if kind == "LiteralSpecConstantOpInteger":
            name = names_of("Opcode")[word]
            return [name, *self.operands(entries("Opcode")[name].operands.removeprefix("IdResultType IdResult"), words)]
        return self.enumerant(kind, word, words) if entries(kind) else [str(word)]

    def enumerant(self, kind: str, word: int, words: deque[int]) -> list[str]:
        numbers = (
            [1 << bit for bit in range(word.bit_length()) if word >> bit & 1] if is_mask(kind) and word else [word]
        )
        if not all(number in names_of(kind) for number in numbers):
            return [f"!{word}"]
        names = [names_of(kind)[number] for number in numbers]
        return [
            "|".join(names),
            *(part for name in names for part in self.operands(entries(kind)[name].operands, words)),
        ]

    def number(self, type: int, words: deque[int]) -> str:
        first, _, width, *details = self.definitions[type]
        bits = words.popleft()
        if width > 32:
            bits |= words.popleft() << 32
        if first & 0xFFFF == Opcode.TypeInt:
            return str(signed(bits & ((1 << width) - 1), width) if details == [1] else bits)
        value = _FLOATS[width].decode(bits) if not details else math.nan
        if not math.isfinite(value):  # The words themselves keep every bit.
            return " ".join(f"!{bits >> start & 0xFFFFFFFF:#x}" for start in range(0, width, 32))
        return repr(value) if width > 32 else f"{value:.{_FLOAT_DIGITS}g}"
