"""Rewrites the members of classes, where Metal differs from the C++ that Clang is given."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from pumice.errors import UnsupportedError
from pumice.frontends.metal.tokens import NOT_CALLS, OUTSIDE, SPACES, Tokens

_AFTER_METHOD = ("{", ";", ":", "=", "->", "&", "&&", "const", "volatile", "noexcept", "__attribute__")
# These stand before a method's result, and are no part of it. An attribute's group starts with a bracket.
_SPECIFIERS = ("inline", "constexpr", "__attribute__", "(", "[")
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
    words = tokens.words
    for brace in dict.fromkeys(tokens.enclosing[qualifier] for qualifier in qualifiers):
        members = [
            (member, next((at for at in qualifiers if at in member), None)) for member in _members(tokens, brace)
        ]
        # The copy for `thread` is the one to keep, since that is the generic space.
        members.sort(key=lambda pair: pair[1] is not None and words[pair[1]] != "thread")
        texts = set()
        heads = set()
        for member, qualifier in members:
            forwarder = ""
            if qualifier is not None:
                forwarder = _forwarder(tokens, brace, member.start, qualifier)
                _erase_space(tokens, member.start, qualifier)
            text = _spaceless(tokens, member.start, member.stop)
            if text in texts and "(" in text:
                tokens.erase(member.start, member.stop)
            elif qualifier is not None:
                end = qualifier + 2 if words[qualifier + 1] in ("const", "&", "&&") else qualifier
                head = _spaceless(tokens, member.start, end)
                if head in heads:
                    message = "a method whose body depends on its object's address space is not supported"
                    raise UnsupportedError(message, tokens.location(qualifier))
                heads.add(head)
            texts.add(text)
            tokens.spellings[member.stop - 1] += forwarder


def _spaceless(tokens: Tokens, start: int, end: int) -> tuple[str, ...]:
    """Returns the text of a member, less the address spaces and the specifiers before its name."""
    parameters = tokens.first_call(start, end) or start
    result = (word for word in tokens.spellings[start:parameters] if word not in (*SPACES, "inline", "constexpr"))
    return tuple(filter(None, [*result, *tokens.spellings[parameters:end]]))


def _forwarder(tokens: Tokens, brace: int, start: int, qualifier: int) -> str:
    """Returns a method for objects in one space, which calls the generic method and gives its result that space.

    There is none unless the result lies in the object's own space, and none for a template.
    """
    words = tokens.words
    space = words[qualifier]
    parameters = _parameters_before(tokens, qualifier)
    assert parameters is not None
    head = words[start:parameters]
    name = start + head.index("operator") if "operator" in head else parameters - 1
    result = [words[at] for at in tokens.forwards(start, name) if words[at] not in _SPECIFIERS]
    arguments = _parameter_names(tokens, parameters)
    owner = _class_name(tokens, brace)
    if (
        space == "thread"
        or space not in result
        or {"template", "decltype"} & set(result)
        or arguments is None
        or not owner
    ):
        return ""
    const = "const" if space == "constant" or "const" in (words[qualifier - 1], words[qualifier + 1]) else ""
    type = " ".join(result)
    method = tokens.expression(name, parameters)
    declared = [f"this {const} {space} {owner}& __self", tokens.expression(parameters + 1, tokens.partners[parameters])]
    call = f"(({const} {owner}&)__self).{method}({', '.join(arguments)})"
    # Clang tells it from the generic method only if it is a template.
    return (
        f" template <typename = void> {type} {method}({', '.join(filter(None, declared))}) {{ return ({type}){call}; }}"
    )


def _parameter_names(tokens: Tokens, opener: int) -> list[str] | None:
    """Returns None unless each parameter plainly ends in its name."""
    words = tokens.words
    closer = tokens.partners[opener]
    if closer == opener + 1:
        return []
    ends = [at for at in tokens.forwards(opener + 1, closer) if words[at] == ","] + [closer]
    is_plain = not {"<", "="} & set(words[opener:closer])
    has_names = all(words[end - 1].isidentifier() and words[end - 2] not in ("(", ",", "::", "const") for end in ends)
    return [words[end - 1] for end in ends] if is_plain and has_names else None


def _class_name(tokens: Tokens, brace: int) -> str:
    """Returns "" if the brace opens no class, or one without a name. A template's parameters may say `class` too."""
    head = tokens.forwards(tokens.statement_start(brace), brace) if brace != OUTSIDE else ()
    words = [tokens.words[at] for at in head if tokens.words[at] not in ("alignas", *_SPECIFIERS)]
    names = [name for keyword, name in pairwise(words) if keyword in ("struct", "class")]
    return names[-1] if names else ""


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
        name = _class_name(tokens, brace)
        constructors = [member for member in _members(tokens, brace) if _callee(tokens, member) == name]
        if name and all(words[member.stop - 2] == "default" for member in constructors):
            for member in constructors:
                tokens.erase(member.start, member.stop)


def _callee(tokens: Tokens, member: range) -> str:
    """Returns the name of the function that a member declares, or "" if it has none or is a destructor."""
    parameters = tokens.first_call(member.start, member.stop)
    if parameters is None:
        return ""
    name = tokens.name_before(parameters).start
    return "" if tokens.words[name - 1] == "~" else tokens.words[name]
