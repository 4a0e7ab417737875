"""Passes the arguments of a C call to a Python function.

A stub does not know its function's parameters. It gives Python a *frame*: the registers that may hold integers, enough
words of the stack, and then the registers that may hold floats. ctypes' callbacks would do this job, but libffi keeps
them on a page that is both writable and executable, and they are slower.

The rules are those of "Parameter Passing" in the x86-64 psABI and in the Procedure Call Standard for ARM64.
"""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pumice.cuda.loader.machines import THIS_MACHINE

WORDS = 26  # the function with the most parameters, cusolverDnXgesvdr, needs this many
FLOAT_REGISTERS = 8
_WORD_BYTES = 8
_MOST_BYTES_IN_REGISTERS = 16  # of a structure
_FLOATS = (ctypes.c_float, ctypes.c_double)


class Handler(NamedTuple):
    """The function gets its arguments as a ctypes callback would, and returns an integer.

    A structure among the types has only integers and pointers.
    """

    function: Callable[..., int]
    types: Sequence[Any] = ()

    def taking_frame(self) -> Callable[[bytes], int]:
        """Each handler gets code of its own, since a loop over its parameters would double the time of a launch."""
        offsets = _offsets_of(self.types)
        scope: dict[str, Any] = {"function": self.function, "cast": ctypes.cast, "c_char_p": ctypes.c_char_p}
        codes = {}
        arguments = []
        for kind, offset in zip(self.types, offsets, strict=True):
            scope[f"type{offset}"] = kind
            codes[offset], expression = _reading(kind)
            arguments.append(expression.format(value=f"value{offset}", type=f"type{offset}"))
        layout = "@"
        for offset in sorted(codes):
            layout += f"{offset - struct.calcsize(layout)}x{codes[offset]}"
        scope["unpack"] = struct.Struct(layout).unpack_from
        values = ", ".join(f"value{offset}" for offset in sorted(codes))
        exec(f"def enter(frame):\n [{values}] = unpack(frame)\n return function({', '.join(arguments)})", scope)
        enter: Callable[[bytes], int] = scope["enter"]
        return enter


def _is_by_reference(kind: Any) -> bool:
    return THIS_MACHINE.refers_to_large_structures and ctypes.sizeof(kind) > _MOST_BYTES_IN_REGISTERS


def _reading(kind: Any) -> tuple[str, str]:
    """Returns the code with which `struct` reads a parameter, and the expression that makes the argument of that."""
    if issubclass(kind, ctypes.Structure):
        if _is_by_reference(kind):
            return "P", "{type}.from_buffer_copy({type}.from_address({value}))"
        return f"{ctypes.sizeof(kind)}s", "{type}.from_buffer_copy({value})"
    if issubclass(kind, ctypes._Pointer):
        return "P", "cast({value}, {type})"
    if kind is ctypes.c_char_p:
        return "P", "c_char_p({value}).value"
    if kind is ctypes.c_void_p:
        return "P", "{value} or None"
    return kind._type_, "{value}"


def _offsets_of(types: Sequence[Any]) -> list[int]:
    """Returns where each parameter lies in the frame."""
    registers = THIS_MACHINE.argument_registers
    next_register = 0
    next_on_stack = registers
    next_float = WORDS
    words = []
    for kind in types:
        size = _WORD_BYTES if _is_by_reference(kind) else ctypes.sizeof(kind)
        count = -(-size // _WORD_BYTES)
        if kind in _FLOATS and next_float < WORDS + FLOAT_REGISTERS:
            words.append(next_float)
            next_float += 1
        elif kind not in _FLOATS and size <= _MOST_BYTES_IN_REGISTERS and next_register + count <= registers:
            words.append(next_register)
            next_register += count
        else:
            words.append(next_on_stack)
            next_on_stack += count
            if kind not in _FLOATS and THIS_MACHINE.stack_ends_registers:
                next_register = registers
    assert next_on_stack <= WORDS, "the frame has too few words"
    return [word * _WORD_BYTES for word in words]
