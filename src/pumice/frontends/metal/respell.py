"""Rewrites the tokens in which Metal differs from C++. Each token stays on its line."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pumice.errors import CompileError, UnsupportedError
from pumice.frontends.metal.classes import keep_aggregates, merge_methods, qualifies_method
from pumice.frontends.metal.tokens import NOT_CALLS, SPACES, Tokens, line_at, place
from pumice.source import Source

_FLOAT = re.compile(r"(0[xX][\w.']+[pP][+-]?\d+|[\d']*\.[\d']*(?:[eE][+-]?\d+)?|[\d']+[eE][+-]?\d+)(|[hH]|bf|BF)")
_FLOAT_SPELLINGS = {"": "{}f", "h": "{}f16", "bf": "::bfloat({}f)"}
_NEWER_KEYWORDS = {"char8_t", "concept", "consteval", "constinit", "co_await", "co_return", "co_yield", "requires"}
_SWIZZLE = re.compile(r"[xyzw]{2,4}|[rgba]{1,4}")
# Unrolling is a hint, and the devices' own passes decide. Precise arithmetic satisfies every `math_mode`.
_HINT = re.compile(r"^#pragma +(?:(?:no)?unroll|clang +loop|METAL +internals|METAL +fp +math_mode)\b.*", re.M)
_CONTRACT = re.compile(r"^#pragma +METAL +fp +contract", re.M)
_METAL_PRAGMA = re.compile(r"^#pragma +METAL.*", re.M)
# These parts of Metal have no counterpart in the library.
_REFUSED = {"threadgroup_imageblock": "an imageblock", "ray_data": "ray tracing", "object_data": "a mesh's payload"}


class Attribute(NamedTuple):
    """`arguments` are the tokens between its parentheses."""

    token: int
    name: str
    arguments: range


def respell_pragmas(text: str, sources: Sequence[Source]) -> str:
    text = _CONTRACT.sub("#pragma clang fp contract", _HINT.sub("", text))
    if other := _METAL_PRAGMA.search(text):
        raise UnsupportedError(f"{other[0]} is not supported", place(sources, *line_at(text, other.end())))
    return text


def respell(tokens: Tokens) -> None:
    methods = []
    in_parentheses = []
    for index, word in enumerate(tokens.words):
        if word in SPACES and tokens.spellings[index]:
            if qualifies_method(tokens, index):
                methods.append(index)
            elif tokens.bracket_around(index) == "(":
                _decay_array(tokens, index)
                in_parentheses.append(index)
            elif word == "threadgroup" and _declares_variable(tokens, index):
                tokens.spellings[index] = "static threadgroup"
        elif (word[:1].isdigit() or word[1:2].isdigit()) and (literal := _FLOAT.fullmatch(word)):
            tokens.spellings[index] = _FLOAT_SPELLINGS[literal[2].lower()].format(literal[1])
        elif word[:1] == '"' or word == "__func__":
            _move_to_constant_space(tokens, index)
        elif word in _NEWER_KEYWORDS:
            tokens.spellings[index] = f"{word}_"
        elif word == "coherent":
            _drop_coherence(tokens, index)
        elif word == "double":
            raise CompileError("Metal has no type 'double'", tokens.location(index))
        elif word in _REFUSED and tokens.words[index + 1] not in (")", ",", ";", "="):
            raise UnsupportedError(f"{_REFUSED[word]} ('{word}') is not supported", tokens.location(index))
    merge_methods(tokens, methods)
    keep_aggregates(tokens)
    _constrain_overloads(tokens, in_parentheses)


def swizzles(tokens: Tokens) -> str:
    """Returns the declarations of the swizzles that the program may use, for vector.h."""
    words = tokens.words
    members = {words[index + 1] for index, word in enumerate(words) if word in (".", "->")}
    declarations = []
    for name in sorted(filter(_SWIZZLE.fullmatch, members)):
        indices = ", ".join(str("xyzwrgba".index(letter) % 4) for letter in name)
        declarations.append(f"_METAL_SWIZZLE({name}, part<{len(name)}>, {indices})")
    return " ".join(declarations)


def attribute_lists(tokens: Tokens, start: int, end: int) -> Iterator[tuple[range, list[Attribute]]]:
    """Yields the tokens of each `[[...]]`, and the attributes in it."""
    words = tokens.words
    for opener in range(start, end):
        if words[opener] != "[" or words[opener + 1] != "[":
            continue
        attributes = []
        is_first_word = True
        for index in tokens.forwards(opener + 2, tokens.partners[opener + 1]):
            if is_first_word:
                has_arguments = words[index + 1] == "("
                arguments = range(index + 2, tokens.partners[index + 1]) if has_arguments else range(0)
                attributes.append(Attribute(index, words[index], arguments))
            is_first_word = words[index] == ","
        yield range(opener, tokens.partners[opener] + 1), attributes


def _drop_coherence(tokens: Tokens, index: int) -> None:
    """All of a device's memory is coherent here, so a fence orders any access to it."""
    words = tokens.words
    if words[index + 1] == "(" and words[index + 2] in ("device", "threadgroup", "system"):
        if words[index + 2] == "system":
            raise UnsupportedError("memory that is coherent with the host is not supported", tokens.location(index))
        tokens.erase(index, tokens.partners[index + 1] + 1)
    elif words[index + 1].isidentifier():
        tokens.erase(index, index + 1)


def _move_to_constant_space(tokens: Tokens, index: int) -> None:
    """Wraps a string that is the argument of a call, or the value of a pointer."""
    words = tokens.words
    opener = tokens.enclosing[index]
    is_argument = (
        words[index - 1] in ("(", ",")
        and tokens.bracket_around(index) == "("
        and words[opener - 1] not in NOT_CALLS
        and not words[opener - 1].startswith("__builtin")
        and tokens.bracket_around(opener) != "["
        and "__attribute__" not in words[max(opener - 4, 0) : opener]
    )
    if is_argument or (words[index - 1] == "=" and words[index - 3] == "*"):
        last = index
        while words[last + 1].startswith('"'):
            last += 1
        tokens.spellings[index] = f"::__metal::in_constant({words[index]}"
        tokens.spellings[last] += ")"


def _declares_variable(tokens: Tokens, index: int) -> bool:
    """Whether a `threadgroup` qualifies a variable in a function, and not what a pointer or a reference leads to.

    Clang refuses a variable that this misses, since only a static one may be in another address space.
    """
    words = tokens.words
    if tokens.bracket_around(index) != "{":
        return False
    if {"typedef", "using", "<", "="} & set(words[tokens.statement_start(index) : index]):
        return False
    return words[_after_type(tokens, index)] in ("[", ";", ",", "=", "{")


def _decay_array(tokens: Tokens, space: int) -> None:
    """Clang refuses a parameter such as `device T a[2]`, so it becomes the pointer that it stands for."""
    bracket = _after_type(tokens, space)
    if tokens.words[bracket] == "[" and tokens.words[bracket + 1] != "[":
        tokens.erase(bracket, tokens.partners[bracket] + 1)
        tokens.spellings[bracket - 1] = f"(*{tokens.words[bracket - 1]})"


def _after_type(tokens: Tokens, space: int) -> int:
    """Returns the first token after an address space that is neither a name nor a template's argument."""
    words = tokens.words
    depth = 0  # of angle brackets
    for index in tokens.forwards(space + 1):
        word = words[index]
        if word == "<" or (depth > 0 and word not in (";", ")", "}")):
            depth += {"<": 1, ">": -1}.get(word, 0)
        elif not word.isidentifier() and word != "::" and words[index - 1] not in NOT_CALLS:
            return index
    return space


def _constrain_overloads(tokens: Tokens, spaces: list[int]) -> None:
    """Keeps a template's `thread T*` from taking a pointer into another space, where an overload is meant for that.

    Since `thread` is the default space, C++ would deduce a T such as `device float`. The template gets a further,
    empty pack of parameters, whose type exists only for a T with no space.
    """
    words = tokens.words
    overloaded = {words[tokens.enclosing[space] - 1] for space in spaces if words[space] != "thread"}
    for space in spaces:
        name = tokens.enclosing[space] - 1
        if words[space] != "thread" or words[name] not in overloaded or words[space + 2] not in ("*", "&"):
            continue
        start = tokens.statement_start(name)
        if words[start : start + 2] != ["template", "<"] or words[name - 2 : name] == [">", "::"]:
            continue
        depth = 0  # of angle brackets
        for end in tokens.forwards(start + 1):
            depth += {"<": 1, ">": -1}.get(words[end], 0)
            if depth == 0:
                break
        if words[space + 1] in words[start:end] and end < name:
            tokens.spellings[end] = f", ::__metal::in_thread<{words[space + 1]}>...{tokens.spellings[end]}"
