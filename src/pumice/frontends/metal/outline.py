"""Finds a program's entry points and function constants, and cuts its text so that Clang can compile one kernel."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pumice.errors import CompileError, UnsupportedError
from pumice.frontends.air.builtins import BUILTINS
from pumice.frontends.metal.respell import Attribute, attribute_lists, respell, respell_pragmas, swizzles
from pumice.frontends.metal.tokens import Tokens, string_value
from pumice.source import Source

KERNEL_POINTER = "__metal_kernel"
_KEYWORDS = ("kernel", "vertex", "fragment")
_STAGES = (*_KEYWORDS, "mesh", "object", "intersection")
# These attributes are C++'s own, or start the name of one of a compiler's.
_STANDARD = ("maybe_unused", "nodiscard", "fallthrough", "deprecated", "noreturn", "likely", "unlikely", "clang", "gnu")
# A visible or stitchable function can be linked with other libraries. Within its own file it is an ordinary one.
_OF_OTHER_DECLARATIONS = {"function_constant", "max_total_threads_per_threadgroup", "visible", "stitchable"}
_OF_MEMBERS = {
    *"id attribute user function_constant raster_order_group buffer texture sampler threadgroup".split(),
    *"position point_size clip_distance render_target_array_index viewport_array_index invariant".split(),
    *"color index depth stencil sample_mask flat front_facing point_coord primitive_id".split(),
    *(f"{place}_{kind}perspective" for place in ("center", "centroid", "sample") for kind in ("", "no_")),
    *BUILTINS,
}
_NUMBERED = ("buffer", "texture", "sampler", "threadgroup", "max_total_threads_per_threadgroup")


class Entry(NamedTuple):
    """An entry point. Its declaration is the piece of the text at `position`."""

    stage: str
    position: int
    chosen: str  # This replaces the piece when the entry point is compiled.
    checked: str  # This replaces it when the whole file is checked.
    file: str
    line: int


class Outline(NamedTuple):
    """Together, `pieces` are the program as C++, with none of its entry points."""

    pieces: list[str]
    entries: dict[str, Entry]
    constants: list[str]  # These are the names of the function constants, after those of any earlier files.

    @classmethod
    def from_json(cls, data: list[Any]) -> Outline:
        pieces, entries, constants = data
        return cls(pieces, {name: Entry(*fields) for name, fields in entries.items()}, constants)

    def with_kernel(self, name: str) -> str:
        pieces = list(self.pieces)
        pieces[self.entries[name].position] = self.entries[name].chosen
        return "".join(pieces)

    def without_kernels(self) -> str:
        return "".join(self.pieces)

    def for_checking(self) -> str:
        pieces = list(self.pieces)
        for entry in self.entries.values():
            pieces[entry.position] = entry.checked
        return "".join(pieces)


class _Declaration(NamedTuple):
    start: int
    end: int
    namespaces: tuple[str, ...]


def _declarations(tokens: Tokens, start: int, end: int, namespaces: tuple[str, ...] = ()) -> Iterator[_Declaration]:
    """Cuts the text outside functions and classes after each semicolon and each group in braces."""
    words = tokens.words
    for index in tokens.forwards(start, end):
        if words[index] == "{":
            closer = tokens.partners[index]
            if "namespace" in words[start : start + 2]:
                names = [word for word in words[start:index] if word not in ("inline", "namespace", "::")]
                yield from _declarations(tokens, index + 1, closer, (*namespaces, *names))
            elif words[start] == "extern" and index == start + 2:
                yield from _declarations(tokens, index + 1, closer, namespaces)
            else:
                yield _Declaration(start, closer + 1, namespaces)
            start = closer + 1
        elif words[index] == ";":
            yield _Declaration(start, index + 1, namespaces)
            start = index + 1


def outline(text: str, sources: Sequence[Source], constants: Sequence[str]) -> Outline:
    """`constants` are those of the files that come before this one, if several are linked."""
    return _Outliner(Tokens(respell_pragmas(text, sources), sources), constants).run()


class _Outliner:
    def __init__(self, tokens: Tokens, constants: Sequence[str]) -> None:
        self.tokens = tokens
        self.words = tokens.words
        self.mentions = Counter(tokens.words)
        self.result = Outline([f"#define _METAL_SWIZZLES {swizzles(tokens)}\n#include <library.h>\n"], {}, [*constants])
        self.done = 0  # The tokens before this one are in the pieces.

    def run(self) -> Outline:
        respell(self.tokens)
        for declaration in _declarations(self.tokens, 0, len(self.words)):
            self.declaration(declaration)
        self.result.pieces.append(self.tokens.text(self.done, len(self.words)))
        return self.result

    def declaration(self, declaration: _Declaration) -> None:
        tokens = self.tokens
        start, end, _ = declaration
        own = self.respell_attributes(start, end)
        stages = [name for name in own if name in _STAGES]
        for index in tokens.forwards(start, end):
            if self.words[index] in _KEYWORDS:
                stages.append(self.words[index])
                tokens.spellings[index] = ""
        if "function_constant" in own:
            self.function_constant(start, end - 1, own["function_constant"])
        for name in own.keys() & BUILTINS.keys():
            self.builtin_variable(start, end - 1, own.pop(name))
        if not stages and "host_name" not in own:
            for name in sorted(own.keys() - _OF_OTHER_DECLARATIONS):
                message = f"the attribute [[{name}]] is not supported outside a kernel's parameters"
                raise UnsupportedError(message, tokens.location(own[name].token))
            return
        stage = stages[0] if stages else "kernel"
        first = next(index for index in tokens.forwards(start, end) if self.words[index] != "[")
        if self.words[first] == "template" and self.words[first + 1] != "<":
            tokens.spellings[first] = ""
            self.instantiation(declaration, stage, own.get("host_name"))
        elif self.words[end - 1] == "}" and (self.words[first] != "template" or self.words[first + 2] == ">"):
            self.definition(declaration, stage, own.get("host_name"))

    def respell_attributes(self, start: int, end: int) -> dict[str, Attribute]:
        """Returns the attributes of the declaration itself.

        Those of parameters and of functions become annotations, which Clang evaluates and leaves in its output.
        Those of members describe how the stages of graphics connect, or number an argument buffer. Neither changes a
        struct's layout.
        """
        tokens = self.tokens
        own = {}
        for span, attributes in list(attribute_lists(tokens, start, end)):
            if all(attribute.name in _STANDARD for attribute in attributes):
                continue
            is_own = tokens.enclosing[span.start] == tokens.enclosing[start]
            annotations = []
            for attribute in attributes:
                if attribute.name in _STANDARD:
                    continue
                if is_own:
                    own[attribute.name] = attribute
                if is_own and attribute.name in (*_STAGES, *BUILTINS, "host_name", "function_constant"):
                    continue
                if is_own or tokens.bracket_around(span.start) == "(":
                    annotations.append(self.annotation(attribute))
                elif attribute.name not in _OF_MEMBERS:
                    message = f"the attribute [[{attribute.name}]] is not supported here"
                    raise UnsupportedError(message, tokens.location(attribute.token))
            tokens.erase(span.start, span.stop)
            tokens.spellings[span.start] = " ".join(["", *annotations, ""])
        return own

    def annotation(self, attribute: Attribute) -> str:
        argument = ""
        if attribute.name in _NUMBERED:
            argument = f", int({self.tokens.expression(attribute.arguments.start, attribute.arguments.stop)})"
        elif attribute.name == "function_constant" and len(attribute.arguments) == 1:
            argument = f", &{self.words[attribute.arguments.start]}"
        return f'__attribute__((annotate("{attribute.name}"{argument})))'

    def function_constant(self, start: int, semicolon: int, attribute: Attribute) -> None:
        """A function constant becomes a variable that is initialised when the kernel starts."""
        for index in range(start, semicolon):
            if self.words[index] == "constexpr":
                self.tokens.spellings[index] = ""
        name = self.variable_before(semicolon)
        number = " ".join(self.words[attribute.arguments.start : attribute.arguments.stop])
        reader = f"::__metal::function_constant<{len(self.result.constants)}, decltype({name}), ({number})>"
        self.tokens.spellings[semicolon] = f" = {reader}::value(); using {name}__function_constant = {reader};"
        self.result.constants.append(name)

    def builtin_variable(self, start: int, semicolon: int, attribute: Attribute) -> None:
        """A built-in at program scope is likewise initialised when each thread starts."""
        if self.words[semicolon] != ";" or self.tokens.first_call(start, semicolon):
            raise CompileError(f"only a variable can be [[{attribute.name}]]", self.tokens.location(attribute.token))
        name = self.variable_before(semicolon)
        reader = f'uint {name}__along(int) __asm__("air.get_builtin_{attribute.name}") __attribute__((const));'
        self.tokens.spellings[start] = f"{reader} constant {self.tokens.spellings[start]}"
        self.tokens.spellings[semicolon] = f" = ::__metal::builtin<decltype({name})>({name}__along);"

    def variable_before(self, semicolon: int) -> str:
        """Returns the name that a declaration declares. Attributes may follow it."""
        return next(self.words[index] for index in self.tokens.backwards(semicolon - 1) if self.words[index] != "]")

    def instantiation(self, declaration: _Declaration, stage: str, host_name: Attribute | None) -> None:
        """`template T f<A>;` becomes `T (*pointer) = f<A>;`, which makes Clang instantiate the template."""
        tokens = self.tokens
        start, end, _ = declaration
        semicolon = end - 1
        name = tokens.name_before(tokens.partners[semicolon - 1] if self.words[semicolon - 1] == ")" else semicolon)
        function = tokens.expression(name.start, name.stop)
        pointer = f"{tokens.text(start, name.start)} (*{KERNEL_POINTER}){tokens.line_breaks(name.start, name.stop)}"
        chosen = _announcement(f"{pointer}{tokens.text(name.stop, semicolon)} = {function}")
        absent = tokens.line_breaks(start, end)
        self.add(declaration, stage, name, host_name, absent, chosen + tokens.gaps[semicolon], absent)

    def definition(self, declaration: _Declaration, stage: str, host_name: Attribute | None) -> None:
        tokens = self.tokens
        start, end, namespaces = declaration
        parameters = tokens.first_call(start, end)
        if parameters is None:
            raise CompileError(f"only a function can be a {stage} function", tokens.location(start))
        name = tokens.name_before(parameters)
        whole = tokens.text(start, end)
        # With its namespaces, the name cannot also mean a function of the library, such as `exp`.
        full_name = "::".join(["", *namespaces, tokens.expression(name.start, name.stop).strip().removeprefix("::")])
        # A name that stands elsewhere too may be called by another kernel, or be overloaded.
        is_mentioned = self.mentions[self.words[name.start]] > 1
        address = f"::__metal::kernel_among(&{full_name})" if is_mentioned else f"&{full_name}"
        chosen = whole + _announcement(f"auto {KERNEL_POINTER} = {address}")
        absent = tokens.line_breaks(start, end)
        if stage != "kernel":
            self.add(declaration, stage, name, host_name, absent, absent, absent)
            return
        other = whole if is_mentioned else absent
        self.add(declaration, stage, name, host_name, other, chosen, whole)

    def add(
        self,
        declaration: _Declaration,
        stage: str,
        name: range,
        host_name: Attribute | None,
        piece: str,
        chosen: str,
        checked: str,
    ) -> None:
        pieces = self.result.pieces
        plain_name = "::".join([*declaration.namespaces, "".join(self.words[name.start : name.stop])])
        public_name = self.host_name(host_name) if host_name else plain_name
        if public_name in self.result.entries:
            raise CompileError(f"there is another entry point named {public_name}", self.tokens.location(name.start))
        pieces += [self.tokens.text(self.done, declaration.start), piece]
        self.done = declaration.end
        entry = Entry(stage, len(pieces) - 1, chosen, checked, *self.tokens.line_of(name.start))
        self.result.entries[public_name] = entry

    def host_name(self, attribute: Attribute) -> str:
        parts = [word for word in self.words[attribute.arguments.start : attribute.arguments.stop] if word not in "()"]
        if not parts or not all(part.startswith('"') for part in parts):
            message = "a host_name that is not a string literal is not supported"
            raise UnsupportedError(message, self.tokens.location(attribute.token))
        return b"".join(string_value(part[1:-1]) for part in parts).decode(errors="replace")


def _announcement(pointer: str) -> str:
    """Declares the pointer to the kernel, and a function that makes Clang describe its parameters."""
    return f' extern "C" {{ {pointer}; void __metal_describe() {{ ::__metal::describe({KERNEL_POINTER}); }} }}'
