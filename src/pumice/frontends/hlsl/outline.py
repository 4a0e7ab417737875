"""Reads the declarations that stand outside functions' bodies.

Slang checks the source and reports its mistakes, so this reader skips whatever it does not understand.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.library import MATRIX_LAYOUTS

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ANGLE_DEPTHS = {"<": 1, ">": -1, ">>": -2}
_MODIFIERS = frozenset(
    "static const uniform extern volatile shared groupshared precise inline export globallycoherent reordercoherent "
    "row_major column_major snorm unorm unsigned in out inout linear centroid nointerpolation noperspective sample "
    "point line triangle lineadj triangleadj vertices indices primitives payload".split()
)
_MATRIX = re.compile(r"([a-z]\w*?)([1-4])x([1-4])")
_SCALAR = re.compile(r"bool|u?int(\d+_t)?|dword|half|float(\d+_t)?|double|min1\d(float|u?int)")


@dataclass
class Group:
    """What stands between a pair of brackets. Like a token it has a `text`, which is the opening bracket."""

    opener: Token
    items: list[Item] = field(default_factory=list)
    closer: Token | None = None

    @property
    def text(self) -> str:
        return self.opener.text


Item = Token | Group


@dataclass(frozen=True)
class TypeName:
    """A type with its typedefs resolved. `element` is its first template argument, such as a buffer's element."""

    name: str
    element: TypeName | None = None
    matrix_layout: str | None = None

    @property
    def matrix_scalar(self) -> str | None:
        """The name of a matrix's scalar type, or None if this is no matrix."""
        if self.name == "matrix":
            return self.element.name if self.element else "float"
        match = _MATRIX.fullmatch(self.name)
        return match[1] if match and _SCALAR.fullmatch(match[1]) else None


@dataclass
class Annotation:
    """An attribute, such as `vk::binding(1)`, or what follows a colon, such as `register(t0)` or a semantic."""

    name: str
    arguments: list[str]
    tokens: list[Token]
    enclosure: list[Token] = field(default_factory=list)  # an attribute's brackets, with all that they hold

    @property
    def number(self) -> int | None:
        """The argument, if there is just one and it is a decimal literal."""
        literal = re.fullmatch(r"(0|[1-9][0-9]{0,8})[uU]?", ",".join(self.arguments))
        return int(literal[1]) if literal else None


@dataclass
class Variable:
    """Also a member, a parameter, a function's result, or a whole cbuffer or tbuffer."""

    token: Token
    type: TypeName
    modifiers: frozenset[str] = frozenset()
    annotations: dict[str, Annotation] = field(default_factory=dict)
    semantic: Token | None = None
    is_bit_field: bool = False
    has_initializer: bool = False

    @property
    def name(self) -> str:
        return self.token.text


@dataclass
class Function:
    """`result` has the function's name and attributes. `tokens` are all of its declaration."""

    result: Variable
    parameters: list[Variable]
    scope: tuple[str, ...]
    tokens: list[Token]
    signature: list[Token]  # the tokens of its parameters' types
    has_body: bool


@dataclass
class Record:
    """A struct, or the contents of a cbuffer or a tbuffer."""

    base: str | None = None
    members: list[Variable] = field(default_factory=list)


class Outline:
    """Names go without their namespaces. `globals` has the resources and uniforms, in the order of the source."""

    def __init__(self, tokens: list[Token]) -> None:
        self.globals: list[Variable] = []
        self.structs: dict[str, Record] = {}
        self.buffers: dict[str, Record] = {}
        self.functions: list[Function] = []
        self.typedefs: dict[str, TypeName] = {}
        self.read_scope(_grouped(tokens), (), self.globals)

    def members_of(self, type: TypeName) -> list[Variable]:
        """A struct's members, with those that it inherits first."""
        members: list[Variable] = []
        seen = set()
        name: str | None = type.name
        while name is not None and name in self.structs and name not in seen:
            seen.add(name)
            members[:0] = self.structs[name].members
            name = self.structs[name].base
        return members

    def parts_of(self, type: TypeName) -> set[TypeName]:
        """The type, and the types of its members at any depth."""
        found = {type}
        pending = [type]
        while pending:
            new = {member.type for member in self.members_of(pending.pop())} - found
            found |= new
            pending += new
        return found

    def definition(self, name: str) -> Function | None:
        return next((f for f in self.functions if f.has_body and f.result.name == name and not f.scope), None)

    def variables(self) -> Iterator[Variable]:
        yield from self.globals
        for record in [*self.structs.values(), *self.buffers.values()]:
            yield from record.members
        for function in self.functions:
            yield from [function.result, *function.parameters]

    def read_scope(self, items: list[Item], scope: tuple[str, ...], variables: list[Variable]) -> None:
        for statement in _statements(items):
            self.read_statement(statement, scope, variables)

    def read_statement(self, statement: list[Item], scope: tuple[str, ...], variables: list[Variable]) -> None:
        attributes, modifiers, items = self.read_prefix(statement)
        if len(items) < 2:
            return
        keyword = items[0].text
        name = items[1]
        last = items[-1]
        if keyword == "namespace" and isinstance(last, Group):
            self.read_scope(last.items, (*scope, name.text), variables)
        elif keyword in ("cbuffer", "tbuffer") and isinstance(last, Group) and isinstance(name, Token):
            buffer = _declarator(items[1:-1], Variable(name, TypeName(keyword), modifiers, attributes))
            variables.append(buffer)
            self.buffers[name.text] = Record()
            self.read_scope(last.items, scope, self.buffers[name.text].members)
        elif keyword == "using" and items[2:] and items[2].text == "=":
            self.typedefs[name.text] = self.read_type(items[3:])
        elif keyword == "typedef":
            for alias in self.read_variables(items[1:], scope):
                self.typedefs[alias.name] = alias.type
        elif _parameter_list(items) is not None:
            self.read_function(statement, scope)
        elif keyword != "enum":
            declared = self.read_variables(statement, scope)
            variables += [v for v in declared if v.modifiers.isdisjoint(["static", "groupshared"])]

    def read_prefix(self, items: list[Item]) -> tuple[dict[str, Annotation], frozenset[str], list[Item]]:
        """Splits the attributes and the modifiers from the start of a declaration."""
        attributes: dict[str, Annotation] = {}
        modifiers = set()
        for position, item in enumerate(items):
            if isinstance(item, Group) and item.text == "[":
                attributes |= {attribute.name: attribute for attribute in _attributes(item)}
            elif item.text in _MODIFIERS and items[position + 1 :]:
                modifiers.add(item.text)
            else:
                return attributes, frozenset(modifiers), items[position:]
        return attributes, frozenset(modifiers), []

    def read_type(self, items: list[Item]) -> TypeName:
        _, modifiers, items = self.read_prefix(items)
        return self.split_type(items, modifiers)[0]

    def split_type(self, items: list[Item], modifiers: frozenset[str]) -> tuple[TypeName, list[Item]]:
        """The type at the start, and what follows it."""
        while [item.text for item in items[1:3]] == [":", ":"]:
            items = items[3:]
        if not items or not isinstance(items[0], Token):
            return TypeName(""), []
        token = items[0]
        type = self.typedefs.get(token.text, TypeName(token.text))
        rest = items[1:]
        if rest and rest[0].text == "<":
            end = _end_of_template(rest)
            type = replace(type, element=self.read_type(_split(rest[1:end])[0]))
            rest = rest[end + 1 :]
        if type.matrix_scalar:
            explicit = [layout for layout in MATRIX_LAYOUTS if layout in modifiers]
            by_pragma = [layout for layout in MATRIX_LAYOUTS if token.has(layout)]
            layout = next(filter(None, [*explicit, type.matrix_layout, *by_pragma]), None)
            type = replace(type, matrix_layout=layout)
        return type, rest

    def read_struct(self, items: list[Item], scope: tuple[str, ...]) -> tuple[TypeName, list[Item]]:
        """The struct that is defined or named at the start, and what follows it."""
        position = next((at for at, item in enumerate(items) if item.text == "{"), None)
        if position is None:
            return self.split_type(items[1:], frozenset())
        body = items[position]
        assert isinstance(body, Group)
        head = [item.text for item in items[1:position] if isinstance(item, Token)]
        rest = items[position + 1 :]
        name = head[0] if head else anonymous_name(body.opener)
        self.structs[name] = Record(base=head[-1] if ":" in head else None)
        self.read_scope(body.items, (*scope, name), self.structs[name].members)
        return TypeName(name), rest

    def read_variables(self, statement: list[Item], scope: tuple[str, ...]) -> list[Variable]:
        attributes, modifiers, items = self.read_prefix(statement)
        if items and items[0].text in ("struct", "class"):
            type, rest = self.read_struct(items, scope)
        else:
            type, rest = self.split_type(items, modifiers)
        while rest and rest[0].text == "const":
            rest = rest[1:]
        return [
            _declarator(part, Variable(part[0], type, modifiers, dict(attributes)))
            for part in _split(rest)
            if part and isinstance(part[0], Token) and part[0].text.isidentifier()
        ]

    def read_function(self, statement: list[Item], scope: tuple[str, ...]) -> None:
        position = _parameter_list(statement)
        if position is None:
            return
        parentheses = statement[position]
        assert isinstance(parentheses, Group)
        has_body = statement[-1].text == "{"
        after = statement[position + 1 : -1] if has_body else statement[position + 1 :]
        results = self.read_variables([*statement[:position], *after], scope)
        parts = _split(parentheses.items)
        parameters = [variable for part in parts for variable in self.read_variables(part, scope)]
        names = [parameter.token for parameter in parameters]
        signature = [token for token in _flat(parentheses.items) if token not in names]
        for result in results:
            self.functions.append(Function(result, parameters, scope, _flat(statement), signature, has_body))


def anonymous_name(brace: Token) -> str:
    """The name that Pumice gives to a struct that has none, so that it can be told apart in Slang's output."""
    return f"Anonymous{brace.context.order}_{brace.line}_{brace.column}"


def _grouped(tokens: list[Token]) -> list[Item]:
    outermost: list[Item] = []
    open_groups: list[Group] = []
    for token in tokens:
        items = open_groups[-1].items if open_groups else outermost
        if token.text in _CLOSERS:
            open_groups.append(Group(token))
            items.append(open_groups[-1])
        elif open_groups and token.text == _CLOSERS[open_groups[-1].text]:
            open_groups.pop().closer = token
        else:
            items.append(token)
    return outermost


def _flat(items: list[Item]) -> list[Token]:
    tokens = []
    for item in items:
        if isinstance(item, Token):
            tokens.append(item)
        else:
            tokens += [item.opener, *_flat(item.items)]
            if item.closer:
                tokens.append(item.closer)
    return tokens


def _statements(items: list[Item]) -> Iterator[list[Item]]:
    """A statement ends at a semicolon, or with the braces of a function, a namespace or a buffer."""
    statement: list[Item] = []
    for item in items:
        if item.text != ";":
            statement.append(item)
        if item.text == ";" or (item.text == "{" and _ends_with_braces(statement)):
            yield statement
            statement = []


def _ends_with_braces(statement: list[Item]) -> bool:
    is_scope = any(item.text in ("namespace", "cbuffer", "tbuffer") for item in statement)
    return is_scope or _parameter_list(statement) is not None


def _parameter_list(items: list[Item]) -> int | None:
    """Where a function's parameters stand, or None if the declaration is not a function's."""
    previous = ""
    before_previous = ""
    for position, item in enumerate(items):
        follows_single_colon = before_previous == ":" and position >= 3 and items[position - 3].text != ":"
        if item.text == "(":
            return None if follows_single_colon else position
        if item.text == "{" or (item.text == "=" and previous != "operator"):
            return None
        before_previous = previous
        previous = item.text
    return None


def _end_of_template(items: list[Item]) -> int:
    """The position of the `>` that closes the `<` at the start."""
    depth = 0
    for position, item in enumerate(items):
        depth += _ANGLE_DEPTHS.get(item.text, 0)
        if depth <= 0:
            return position
    return len(items)


def _split(items: list[Item]) -> list[list[Item]]:
    """Cuts a list at the commas that are outside template arguments."""
    parts: list[list[Item]] = [[]]
    depth = 0
    for item in items:
        depth = max(0, depth + _ANGLE_DEPTHS.get(item.text, 0))
        if item.text == "," and not depth:
            parts.append([])
        else:
            parts[-1].append(item)
    return parts


def _annotation(items: list[Item]) -> Annotation:
    """Reads `name` or `name(arguments)`."""
    name = "".join(item.text for item in items if isinstance(item, Token))
    lists = [item.items for item in items if isinstance(item, Group)]
    arguments = ["".join(token.text for token in _flat(part)) for part in _split(lists[0])] if lists else []
    return Annotation(name, arguments, _flat(items))


def _attributes(brackets: Group) -> list[Annotation]:
    items = brackets.items
    if items and isinstance(items[0], Group):  # the form [[a, b]]
        items = items[0].items
    attributes = [_annotation(part) for part in _split(items) if part]
    for attribute in attributes:
        attribute.enclosure = _flat([brackets])
    return attributes


def _declarator(items: list[Item], variable: Variable) -> Variable:
    """Adds to a variable what follows its name: annotations after colons, and an initialiser."""
    for position, item in enumerate(items):
        following = items[position + 1 : position + 3]
        if item.text == "=":
            variable.has_initializer = True
            break
        if item.text != ":" or not following:
            continue
        word = following[0]
        if following[1:] and following[1].text == "(":
            annotation = _annotation(following)
            if isinstance(item, Token):
                annotation.tokens.insert(0, item)
            variable.annotations.setdefault(annotation.name, annotation)
        elif isinstance(word, Token) and word.text.isidentifier():
            variable.semantic = word
        else:
            variable.is_bit_field = True
    return variable
