"""HLSL 2021's templates. Slang's generics need constraints that a template lacks, so each instance is written out.

Only Slang knows the types of expressions. So a call that leaves the template's arguments out first goes to overloads
that fit nothing, under a name of its own. Slang's error then lists the types that the call has.
"""

from __future__ import annotations

import re
from itertools import takewhile
from typing import NamedTuple

from pumice.frontends.glsl.syntax.lexer import Token, scan
from pumice.frontends.hlsl.unsupported import refuse

_MOST_INSTANCES = 1000
_DEPTHS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_MODIFIERS = frozenset("const in out inout uniform precise".split())
_NO_OVERLOAD = re.compile(r"no overload for '(\w+)' applicable to arguments of type \((.*)\)")

_Tokens = list[Token]


class _Parameter(NamedTuple):
    name: str
    default: _Tokens


class _Template(NamedTuple):
    name: Token
    parameters: list[_Parameter]
    declaration: _Tokens

    @property
    def is_function(self) -> bool:
        return self.declaration[0].text not in ("struct", "class", "using")

    def parameter_types(self) -> list[list[str]]:
        """Returns the words of the type of each of a function's parameters."""
        parameters, _ = _listed(self.declaration, self.declaration.index(self.name) + 1)
        heads = ([token.text for token in _before(parameter, "=", "[", ":")] for parameter in parameters)
        return [[word for word in head[:-1] if word not in _MODIFIERS] for head in heads]


class Templates:
    def __init__(self, tokens: _Tokens) -> None:
        self.templates: dict[str, list[_Template]] = {}
        # This is the source, with each template's name in place of its declaration.
        self.parts: list[Token | str] = []
        # A call is known by the name that it has until its arguments are deduced.
        self.calls: dict[str, Token] = {}
        self.deduced: dict[str, list[_Tokens]] = {}
        self.instances: dict[str, dict[str, _Tokens]] = {}
        position = 0
        while position < len(tokens):
            if tokens[position].text == "template":
                position = self._read_template(tokens, position)
            else:
                self.parts.append(tokens[position])
                position += 1

    def _read_template(self, tokens: _Tokens, start: int) -> int:
        """Returns the position after the template."""
        if [token.text for token in tokens[start + 1 : start + 2]] != ["<"]:
            refuse(tokens[start], "`template` is supported only at the start of a definition")
        lists, position = _listed(tokens, start + 1)
        heads = [_before(parameter, "=") for parameter in lists]
        if not heads or not all(heads):
            refuse(tokens[start], "the specialisation of a template is not supported")
        parameters = [_Parameter(head[-1].text, rest[len(head) + 1 :]) for head, rest in zip(heads, lists, strict=True)]
        declaration = _declaration(tokens, position)
        if len(declaration) < 3:
            tokens[start].fail("a declaration must follow the parameters of a template")
        template = _Template(declaration[1], parameters, declaration)
        if template.is_function:
            template = template._replace(name=_before(declaration, "(")[-1])
        if not template.name.text.isidentifier() or "template" in (token.text for token in declaration):
            refuse(template.name, "a template that is an operator, or that holds another template, is not supported")
        if template.name.text not in self.templates:
            self.parts.append(template.name.text)
        self.templates.setdefault(template.name.text, []).append(template)
        return position + len(declaration)

    def expand(self) -> _Tokens:
        """Returns the source with the instances in place of the templates, as far as their arguments are known."""
        self.instances = {name: {} for name in self.templates}
        stretches: list[_Tokens] = [[]]
        for part in self.parts:
            if isinstance(part, str):
                stretches.append([])
            else:
                stretches[-1].append(part)
        if not self.templates:
            return stretches[0]
        expanded, *rest = [self._replace_uses(stretch, f"s{index}") for index, stretch in enumerate(stretches)]
        for instances, stretch in zip(self.instances.values(), rest, strict=True):
            expanded += [token for instance in instances.values() for token in instance] + stretch
        return expanded

    def _replace_uses(self, tokens: _Tokens, owner: str) -> _Tokens:
        """`owner` tells these tokens from all others, and is the same in every run."""
        done: _Tokens = []
        position = 0
        while position < len(tokens):
            token = tokens[position]
            position += 1
            following = tokens[position].text if position < len(tokens) else ""
            if token.text in self.templates and following == "<":
                lists, position = _listed(tokens, position)
                token = self._instance(token, [self._replace_uses(argument, owner) for argument in lists])
            elif following == "(" and any(template.is_function for template in self.templates.get(token.text, ())):
                token = self._call(token, f"{token.text}_{owner}_{position}")
            done.append(token)
        return done

    def _call(self, name: Token, call: str) -> Token:
        if call in self.deduced:
            return self._instance(name, self.deduced[call])
        self.calls[call] = name
        most = max(len(template.parameter_types()) for template in self.templates[name.text] if template.is_function)
        text = ""
        # Slang lists the types of a call only if two overloads have the right count of parameters.
        for unfit in (f"{call}_first", f"{call}_second"):
            parameters = [f"{unfit} p{index}" for index in range(most)]
            text += f"struct {unfit} {{}};"
            text += "".join(f"void {call}({', '.join(parameters[:count])}) {{}}" for count in range(1, most + 1))
        self.instances[name.text][call] = _tokens(text, name)
        return name.but(call)

    def _instance(self, name: Token, arguments: list[_Tokens]) -> Token:
        spelling = "_".join("".join(token.text for token in argument) for argument in arguments)
        own_name = f"{name.text}_{re.sub(r'[^0-9A-Za-z_]', lambda sign: f'_{ord(sign[0]):x}', spelling)}"
        instances = self.instances[name.text]
        if own_name not in instances:
            if sum(map(len, self.instances.values())) > _MOST_INSTANCES:
                refuse(name, f"the templates have more than {_MOST_INSTANCES:,} instances")
            instances[own_name] = []  # An instance may name itself.
            for template in self.templates[name.text]:
                instances[own_name] += self._replace_uses(_substituted(template, name, arguments, own_name), own_name)
        return name.but(own_name)

    def deduce(self, errors: list[str]) -> bool:
        """Learns the arguments of calls from Slang's errors. Returns whether it has learnt any."""
        known = len(self.deduced)
        for found in filter(None, map(_NO_OVERLOAD.search, errors)):
            call, types = found.groups()
            if call in self.calls and "error" not in types.split(", "):
                name = self.calls[call]
                given, _ = _listed(_tokens(f"({types})", name), 0)
                fitting = [_matched(template, given) for template in self.templates[name.text]]
                if not any(fitting):
                    name.fail(f"the arguments of the template {name.text} do not follow from the types ({types})")
                self.deduced[call] = next(arguments for arguments in fitting if arguments)
        return len(self.deduced) > known


def _tokens(text: str, place: Token) -> _Tokens:
    tokens = [place.but(token.text) for line in scan(text, place.context) for token in line]
    for token in tokens:
        token.spaced = True
    return tokens


def _before(tokens: _Tokens, *ends: str) -> _Tokens:
    return tokens[: next((at for at, token in enumerate(tokens) if token.text in ends), len(tokens))]


def _declaration(tokens: _Tokens, start: int) -> _Tokens:
    """A declaration ends with a semicolon, or with a function's body."""
    depth = 0
    for position in range(start, len(tokens)):
        text = tokens[position].text
        depth += _DEPTHS.get(text, 0)
        if not depth and (text == ";" or (text == "}" and tokens[start].text not in ("struct", "class"))):
            return tokens[start : position + 1]
    return []


def _listed(tokens: _Tokens, opener: int) -> tuple[list[_Tokens], int]:
    """Returns the items between a `<` or a `(` and its closer, and the position after that."""
    items: list[_Tokens] = [[]]
    open_brackets = [tokens[opener].text]
    for position in range(opener + 1, len(tokens)):
        token = tokens[position]
        is_in_angles = open_brackets[-1] == "<"
        for piece in [token.but(">"), token.but(">")] if token.text == ">>" and is_in_angles else [token]:
            if _DEPTHS.get(piece.text) == 1 or (piece.text == "<" and tokens[position - 1].text.isidentifier()):
                open_brackets.append(piece.text)
            elif _DEPTHS.get(piece.text) == -1 or (piece.text == ">" and is_in_angles):
                open_brackets.pop()
            if not open_brackets:
                return items if items != [[]] else [], position + 1
            if piece.text == "," and len(open_brackets) == 1:
                items.append([])
            else:
                items[-1].append(piece)
    tokens[opener].fail(f"this `{tokens[opener].text}` is never closed")


def _substituted(template: _Template, use: Token, arguments: list[_Tokens], own_name: str) -> _Tokens:
    values: dict[str, list[str]] = {}
    for index, parameter in enumerate(template.parameters):
        default = [word for token in parameter.default for word in values.get(token.text, [token.text])]
        words = [token.text for token in arguments[index]] if index < len(arguments) else default
        if not words or len(arguments) > len(template.parameters):
            refuse(use, f"give all {len(template.parameters)} arguments of the template {use.text}, or none")
        is_expression = len(words) > 1 and not {"+", "-", "*", "/", "%", "<<", "|", "&", "^"}.isdisjoint(words)
        values[parameter.name] = ["(", *words, ")"] if is_expression else words
    texts = ["", *(token.text for token in template.declaration), ""]
    result = []
    for token, before, after in zip(template.declaration, texts, texts[2:], strict=False):
        names_itself = token.text == use.text and not template.is_function and after != "<"
        if token is template.name and after == "<":
            refuse(token, "the specialisation of a template is not supported")
        if token is template.name or names_itself:
            result.append(token.but(own_name))
        else:
            result += map(token.but, [token.text] if before == "." else values.get(token.text, [token.text]))
    return result


def _matched(template: _Template, given: list[_Tokens]) -> list[_Tokens]:
    """Returns the arguments that give a function's parameters these types, or none if some do not follow."""
    names = [parameter.name for parameter in template.parameters]
    found: dict[str, _Tokens] = {}
    wanted = template.parameter_types()
    for pattern, type in zip(wanted, given, strict=False):
        type = _before(type, "[")
        if len(pattern) == 1:
            found.setdefault(pattern[0], type)
        elif pattern[:2] == [token.text for token in type[:2]]:  # such as vector<T, N>
            parts, _ = _listed(type, 1)
            for word, part in zip(pattern[2::2], parts, strict=False):
                found.setdefault(word, part)
    arguments = [found[name] for name in takewhile(found.__contains__, names)]
    has_the_rest = all(parameter.default for parameter in template.parameters[len(arguments) :])
    return arguments if has_the_rest and len(given) <= len(wanted) else []
