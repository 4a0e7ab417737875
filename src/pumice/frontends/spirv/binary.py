"""Cuts a module into instructions, and indexes them."""

from __future__ import annotations

import struct
from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple

from pumice.ir.full_grammar import entries, names_of

_MAGIC = b"\x03\x02\x23\x07"
_HEADER_WORDS = 5
_IGNORED = {"Nop", "Source", "SourceContinued", "SourceExtension", "ModuleProcessed", "NoLine", "Extension"}
_IGNORED |= {"MemoryModel", "TypeForwardPointer", "DecorateString", "MemberDecorateString", "DecorateId"}


# T is the result's type, R the result, i an id, n a number and s a string. A `*` repeats the letter before it.
_LETTERS = {"PairIdRefIdRef": "i", "IdResultType": "T", "IdResult": "R", "LiteralString": "s", "ImageOperands": "ni*"}


@cache
def _layout(name: str) -> str:
    """Returns a letter for each of an instruction's operands."""
    letters = ""
    for operand in entries("Opcode")[name].operands.split() if name in entries("Opcode") else ():
        kind = operand.rstrip("*")
        letters += _LETTERS.get(kind, "i" if kind.startswith("Id") else "n") + operand.removeprefix(kind)
    return letters


class Id(int):
    """An operand that is an id, and not a number."""


class Instruction(NamedTuple):
    """An instruction that the grammar lacks has its opcode for a name. `line` is from the last `OpLine` before it."""

    name: str
    type: int
    result: int
    operands: list[Any]
    line: tuple[int, ...]


class Body(NamedTuple):
    head: Instruction
    parameters: list[Instruction]
    blocks: dict[int, list[Instruction]]


def decode(opcode: int, words: tuple[int, ...], line: tuple[int, ...]) -> Instruction:
    name = names_of("Opcode").get(opcode, str(opcode))
    if name == "SpecConstantOp":  # the operands are those of the instruction that it holds
        type, result, inner_opcode, *rest = words
        inner = decode(inner_opcode, (type, result, *rest), line)
        return inner._replace(name=name, operands=[inner_opcode, *inner.operands])
    layout = _layout(name)
    type_and_result = {"T": 0, "R": 0}
    operands: list[Any] = []
    at = 0
    place = 0  # in the layout
    while at < len(words):
        letter = layout[place : place + 1]
        if layout[place + 1 : place + 2] != "*":
            place += 1
        if letter == "s":
            text = struct.pack(f"<{len(words) - at}I", *words[at:]).partition(b"\0")[0]
            operands.append(text.decode(errors="replace"))
            at += len(text) // 4
        elif letter in type_and_result:
            type_and_result[letter] = words[at]
        else:
            operands.append(Id(words[at]) if letter == "i" else words[at])
        at += 1
    return Instruction(name, type_and_result["T"], type_and_result["R"], operands, line)


class Binary:
    """Names and decorations go by an id, or by a struct's id and a member's index."""

    def __init__(self, data: bytes) -> None:
        if _MAGIC not in (data[:4], data[3::-1]) or len(data) % 4 or len(data) < 4 * _HEADER_WORDS:
            raise ValueError("it does not start as SPIR-V does, or ends within a word")
        words = struct.unpack(f"{'<' if data[:4] == _MAGIC else '>'}{len(data) // 4}I", data)
        self.bound = words[3]  # every id is less than this
        self.globals: dict[int, Instruction] = {}
        self.bodies: dict[int, Body] = {}
        self.names: dict[object, str] = {}
        self.decorations: dict[object, dict[str, list[int]]] = defaultdict(dict)
        self.lists: dict[str, list[list[Any]]] = defaultdict(list)  # of the instructions that have no result
        self.body: Body | None = None
        self.block: list[Instruction] = []
        at = _HEADER_WORDS
        line: tuple[int, ...] = ()
        while at < len(words):
            count = words[at] >> 16
            if not count or at + count > len(words):
                raise ValueError(f"the instruction at word {at} has a wrong length")
            instruction = decode(words[at] & 0xFFFF, words[at + 1 : at + count], line)
            if instruction.name == "Line":
                line = tuple(instruction.operands)
            elif instruction.name not in _IGNORED:
                self.add(instruction)
            at += count
        if self.body:
            raise ValueError("it ends inside a function")

    def add(self, i: Instruction) -> None:
        if i.name == "Function":
            self.body = self.bodies[i.result] = Body(i, [], {})
            self.block = self.body.parameters
        elif i.name == "FunctionEnd":
            self.body = None
        elif self.body and i.name == "Label":
            self.block = self.body.blocks[i.result] = []
        elif self.body:
            self.block.append(i)
        elif i.name == "Name":
            target, name = i.operands
            self.names[target] = name
        elif i.name == "MemberName":
            target, member, name = i.operands
            self.names[target, member] = name
        elif i.name == "Decorate":
            target, number, *operands = i.operands
            self.decorations[target][names_of("Decoration").get(number, "")] = operands
        elif i.name == "MemberDecorate":
            target, member, number, *operands = i.operands
            self.decorations[target, member][names_of("Decoration").get(number, "")] = operands
        elif i.result:
            self.globals[i.result] = i
        else:
            self.lists[i.name].append(i.operands)
