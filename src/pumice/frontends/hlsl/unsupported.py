"""Refuses the HLSL to which Slang gives another meaning than DXC, where its output leaves no trace to correct."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NoReturn

from pumice.errors import UnsupportedError
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.hlsl.outline import Outline, TypeName

_REFUSED_WORDS = {
    **dict.fromkeys(
        "ResourceDescriptorHeap SamplerDescriptorHeap WaveOpsIncludeHelperLanes".split(), "is not supported"
    ),
    **dict.fromkeys(
        "ParameterBlock Std140DataLayout Std430DataLayout ScalarDataLayout CDataLayout".split(),
        "is Slang, and not HLSL: compile the file as Slang",
    ),
}
_ZERO = re.compile(r"0*\.?0*[fFhHuU]?|false")
_LONGEST_TYPE = 8  # tokens; `vector<double, 4>` has six


def refuse(token: Token, message: str) -> NoReturn:
    raise UnsupportedError(message, token.location)


def check_supported(tokens: list[Token], outline: Outline, has_16_bits: bool) -> None:
    for token in tokens:
        if token.text in _REFUSED_WORDS:
            refuse(token, f"{token.text} {_REFUSED_WORDS[token.text]}")
    _check_bit_fields(outline)
    _check_sizes(tokens, outline, has_16_bits)
    _check_casts(tokens, outline)


def types_after(tokens: list[Token], outline: Outline, word: str, bracket: str) -> list[tuple[Token, TypeName]]:
    """The type in each `sizeof(T` or `Load<T`, with the token of that word."""
    return [
        (token, outline.read_type([*tokens[position + 2 :][:_LONGEST_TYPE]]))
        for position, token in enumerate(tokens[:-2])
        if token.text == word and tokens[position + 1].text == bracket
    ]


def _check_bit_fields(outline: Outline) -> None:
    """DXC starts a new word where the type changes, and Slang does not."""
    for record in outline.structs.values():
        for first, second in pairwise(record.members):
            if first.is_bit_field and second.is_bit_field and first.type != second.type:
                refuse(second.token, f"the bit field {second.name} follows one of another type, which is not supported")


def _check_sizes(tokens: list[Token], outline: Outline, has_16_bits: bool) -> None:
    """In Slang a bool has the size 1, and a struct has no padding at its end."""

    def scalar_names(type: TypeName) -> set[str]:
        return {(part.element or part).name for part in outline.parts_of(type) if part.name not in outline.structs}

    def may_end_in_padding(type: TypeName) -> bool:
        return len({_scalar_bytes(name, has_16_bits) for name in scalar_names(type)}) > 1

    for token, type in types_after(tokens, outline, "sizeof", "("):
        if may_end_in_padding(type) or any(name.startswith("bool") for name in scalar_names(type)):
            refuse(token, f"sizeof({type.name}) is not supported for a bool, or for scalars of several widths")
    for word in ("Load", "Store"):
        for token, type in types_after(tokens, outline, word, "<"):
            if any(may_end_in_padding(member.type) for member in outline.members_of(type)):
                refuse(token, f"{word}<{type.name}> is not supported: an inner struct has scalars of several widths")


def _scalar_bytes(name: str, has_16_bits: bool) -> int:
    if name.startswith("double") or "64_t" in name:
        return 8
    return 2 if "16_t" in name or (has_16_bits and name.startswith(("half", "min1"))) else 4


def _check_casts(tokens: list[Token], outline: Outline) -> None:
    """`(S)x` sets every scalar of the struct in HLSL, but only the first in Slang. A cast to a base is the same."""
    bases = {record.base for record in outline.structs.values()}
    texts = ["", *(token.text for token in tokens), "", "", ""]
    for position, token in enumerate(tokens, 1):
        if texts[position - 1] != "(" or texts[position + 1] != ")":
            continue
        type = outline.typedefs.get(token.text, TypeName(token.text))
        before = texts[position - 2]
        is_cast = type.name in outline.structs and (before == "return" or not before.isidentifier())
        operand = texts[position + 3] if texts[position + 2] == "(" else texts[position + 2]
        is_derived_struct = type.name in bases and operand.isidentifier()
        if is_cast and not _ZERO.fullmatch(operand) and not is_derived_struct:
            refuse(token, f"a cast to the struct {token.text} is supported only from 0, or from a derived struct")
