"""Rewrites the members of classes, where Metal differs from the C++ that Clang is given."""

from __future__ import annotations

from collections.abc import Iterator

from pumice.errors import UnsupportedError
from pumice.frontends.metal.tokens import NOT_CALLS, OUTSIDE, Tokens

_AFTER_METHOD = ("{", ";", ":", "=", "->", "&", "&&", "const", "volatile", "noexcept", "__attribute__")
_ACCESS = ("public", "protected", "private")


def _parameters_before(tokens: Tokens, qualifier: int) -> int | None:
    """Returns the opening parenthesis of the parameters that a qualifier follows, if it follows any."""
    before = qualifier - 1
    while tokens.words[before] in ("const", "volatile"):
        before -= 1
    if tokens.words[before] != ")" or tokens.words[tokens.partners[before] - 1] in NOT_CALLS:
        return None
    return tokens.partners[before]


def qualifies_method(tokens: Tokens, index: int) -> bool:
    return tokens.words[index + 1] in _AFTER_METHOD and _parameters_before(tokens, index) is not None


def _members(tokens: Tokens, brace: int) -> Iterator[range]:
    """Yields the tokens of each declaration in a class or a namespace."""
    words = tokens.words
    start = brace + 1
    for index in tokens.forwards(start, None if brace == OUTSIDE else tokens.partners[brace]):
        last = tokens.partners[index] if words[index] == "{" else index
        if words[index] == ":" and words[index - 1] in _ACCESS:
            start = index + 1
        # Braces before a comma or before other braces initialise a member.
        elif words[last] == ";" or (words[last] == "}" and words[last + 1] not in (",", "{")):
            yield range(start, last + 1)
            start = last + 1


def merge_methods(tokens: Tokens, qualifiers: list[int]) -> None:
    """Here `this` is generic, so one method serves every address space. The copies for other spaces are dropped."""
    for brace in dict.fromkeys(tokens.enclosing[qualifier] for qualifier in qualifiers):
        own = [qualifier for qualifier in qualifiers if tokens.enclosing[qualifier] == brace]
        texts = set()
        heads = set()
        for member in _members(tokens, brace):
            qualifier = next((qualifier for qualifier in own if qualifier in member), None)
            if qualifier is not None:
                _erase_space(tokens, member.start, qualifier)
            text = tuple(filter(None, tokens.spellings[member.start : member.stop]))
            if text in texts and "(" in text:
                tokens.erase(member.start, member.stop)
            elif qualifier is not None:
                end = qualifier + 2 if tokens.words[qualifier + 1] in ("const", "&", "&&") else qualifier
                head = tuple(filter(None, tokens.spellings[member.start : end]))
                if head in heads:
                    message = "a method whose body depends on its object's address space is not supported"
                    raise UnsupportedError(message, tokens.location(qualifier))
                heads.add(head)
            texts.add(text)


def _erase_space(tokens: Tokens, start: int, qualifier: int) -> None:
    """A result in the object's own space becomes generic too."""
    for index in [*range(start, _parameters_before(tokens, qualifier) or start), qualifier]:
        if tokens.words[index] == tokens.words[qualifier]:
            tokens.spellings[index] = ""


def keep_aggregates(tokens: Tokens) -> None:
    """Until C++20, a class whose constructors are all `= default` can be initialised member by member in braces.

    Without those declarations it has the same constructors, and still can be.
    """
    words = tokens.words
    defaults = [index for index, word in enumerate(words) if word == "default" and words[index - 1] == "="]
    for brace in {tokens.enclosing[index] for index in defaults} - {OUTSIDE}:
        head = words[tokens.statement_start(brace) : brace]
        names = {head[index + 1] for index, word in enumerate(head[:-1]) if word in ("struct", "class")}
        constructors = [member for member in _members(tokens, brace) if _callee(tokens, member) in names]
        if all(words[member.stop - 2] == "default" for member in constructors):
            for member in constructors:
                tokens.erase(member.start, member.stop)


def _callee(tokens: Tokens, member: range) -> str:
    """Returns the name of the function that a member declares, or "" if it has none or is a destructor."""
    parameters = tokens.first_call(member.start, member.stop)
    if parameters is None:
        return ""
    name = tokens.name_before(parameters).start
    return "" if tokens.words[name - 1] == "~" else tokens.words[name]
