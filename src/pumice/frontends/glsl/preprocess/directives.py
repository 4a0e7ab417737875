"""The part of the preprocessor that GLSL and HLSL take from C: macros, conditionals and includes."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping

from pumice.errors import UnsupportedError
from pumice.frontends.glsl.preprocess import conditions
from pumice.frontends.glsl.preprocess.macros import Macros, spell
from pumice.frontends.glsl.syntax.lexer import Context, Mistake, Token, scan, scan_lazily
from pumice.frontends.library import Options
from pumice.source import Source

MAX_INCLUDE_DEPTH = 100
MAX_INCLUDED_TOKENS = 4_000_000
_CHARACTERS_IN_TOKEN = 4  # An included file counts by its length, as most of it may never be cut into tokens.
_CONDITIONALS = ("if", "ifdef", "ifndef", "elif", "else", "endif")

# Takes the directive's name, and the rest of its line.
Handler = Callable[[Token, list[Token]], None]


class _Conditional:
    """An open `#if`. It is `settled` once a branch has been taken, or if it lies in text that is skipped."""

    def __init__(self, token: Token, settled: bool) -> None:
        self.token = token
        self.settled = settled
        self.active = False
        self.has_else = False


class Preprocessor(ABC):
    """Turns a file into one list of tokens. Each language's subclass adds its own macros and directives."""

    undefined_is_error = False  # whether `#if` may not name a macro that is not defined

    def __init__(self, source: Source, options: Options, macros: Macros) -> None:
        self.source = source
        self.include_dirs = [os.fspath(folder) for folder in options.include_dirs]
        self.context = Context(source)
        self.macros = macros
        self.tokens: list[Token] = []
        # The directives that still mean something after preprocessing, each with the count of tokens before it.
        self.kept: list[tuple[int, list[Token]]] = []
        self.errors: list[Mistake] = []
        self.warnings: list[str] = []
        self.pragmas: set[str] = set()
        self.files: dict[str, None] = {}  # those that were included, in order
        self.included_once: set[str] = set()
        self.include_stack: list[str] = []
        self.included_tokens = 0
        self.conditionals: list[_Conditional] = []

    def handlers(self) -> dict[str, Handler]:
        return {
            "define": self.define,
            "undef": self.define,
            "pragma": self.pragma,
            "line": self.line,
            "include": self.include,
            "error": lambda word, rest: word.fail(f"#error {spell(rest)}"),
        }

    @abstractmethod
    def line(self, word: Token, rest: list[Token]) -> None:
        """The languages differ in what `#line` takes."""

    def define_all(self, defines: Mapping[str, object]) -> None:
        for name, value in defines.items():
            text = f"{name} {value}"
            for macro, *body in scan(text, Context(Source("<command line>", text))):
                self.macros.define(macro, body)

    def enter(self, source: Source, settings: frozenset[str] | None = None) -> None:
        """Starts a new stretch of tokens."""
        if settings is None:
            settings = self.context.settings
        self.context = Context(source, settings, self.context.order + 1)

    def is_skipping(self) -> bool:
        return bool(self.conditionals) and not self.conditionals[-1].active

    def lines(self) -> Iterator[list[Token]]:
        """Returns the lines of the source that has just been entered."""
        return scan_lazily(self.context.source.text, self.context, self.is_skipping)

    def file(self, lines: Iterable[list[Token]]) -> None:
        outer_conditionals = self.conditionals
        self.conditionals = []
        text: list[Token] = []
        for line in lines:
            is_directive = line[0].text == "#"
            is_skipped = self.conditionals and not self.conditionals[-1].active
            if is_skipped and not (is_directive and line[1:] and line[1].text in _CONDITIONALS):
                continue
            if line[0].context is not self.context:
                for token in line:
                    token.context = self.context
            if not is_directive:
                text += line
            elif line[1:]:
                self.attempt(self.flush, text)
                self.attempt(self.directive, line)
                text = []
        self.attempt(self.flush, text)
        for conditional in self.conditionals:
            self.errors.append(Mistake(f"this #{conditional.token.text} has no #endif", conditional.token))
        self.conditionals = outer_conditionals

    def attempt(self, step: Callable[[list[Token]], None], tokens: list[Token]) -> None:
        """Records a mistake and carries on, so that one run reports them all."""
        try:
            step(tokens)
        except Mistake as error:
            self.errors.append(error)
            self.macros.busy.clear()

    def flush(self, text: list[Token]) -> None:
        self.tokens += self.macros.expand(text)

    def directive(self, line: list[Token]) -> None:
        _, word, *rest = line
        if word.text in ("extension", "pragma", "line"):
            self.kept.append((len(self.tokens), line))
        if word.text in _CONDITIONALS:
            self.conditional(word, rest)
            return
        handler = self.handlers().get(word.text)
        if not handler:
            word.fail(f"there is no directive #{word.text}")
        handler(word, rest)

    def conditional(self, word: Token, rest: list[Token]) -> None:
        stack = self.conditionals
        if word.text.startswith("if"):
            stack.append(_Conditional(word, settled=bool(stack) and not stack[-1].active))
        if not stack:
            word.fail(f"this #{word.text} has no #if")
        if word.text == "endif":
            stack.pop()
            return
        current = stack[-1]
        if current.has_else:
            word.fail(f"this #{word.text} follows an #else")
        current.has_else = word.text == "else"
        current.active = False  # which stands if the condition has a mistake
        current.active = not current.settled and (current.has_else or self.holds(word, rest))
        current.settled |= current.active

    def holds(self, word: Token, rest: list[Token]) -> bool:
        if word.text in ("ifdef", "ifndef"):
            is_defined = macro_name(word, rest).text in self.macros.defined
            return is_defined == (word.text == "ifdef")
        expanded = self.macros.expand(self.replace_defined(rest))
        value, left = conditions.evaluate(word, self.replace_defined(expanded), self.undefined_is_error)
        if left:
            left[0].fail(f"`{left[0].text}` follows the condition")
        return bool(value)

    def replace_defined(self, tokens: list[Token]) -> list[Token]:
        """Replaces each `defined NAME` and `defined(NAME)` with 1 or 0."""
        done = []
        pending = tokens[::-1]
        while pending:
            token = pending.pop()
            if token.text == "defined":
                length = 3 if pending and pending[-1].text == "(" else 1
                operand = [pending.pop() for _ in range(min(length, len(pending)))]
                if len(operand) > 1 and operand[-1].text != ")":
                    token.fail("`defined(` lacks its `)`")
                name = macro_name(token, operand[len(operand) // 2 :])
                token = token.but("1" if name.text in self.macros.defined else "0")
            done.append(token)
        return done

    def define(self, word: Token, rest: list[Token]) -> None:
        name = macro_name(word, rest)
        if word.text == "define":
            self.macros.define(name, rest[1:])
        else:
            self.macros.defined.pop(name.text, None)

    def pragma(self, word: Token, rest: list[Token]) -> None:
        text = "".join(token.text for token in rest)
        self.pragmas.add(text)
        if text == "once" and self.include_stack:
            self.included_once.add(os.path.realpath(self.include_stack[-1]))

    def include(self, word: Token, rest: list[Token]) -> None:
        """As with glslc, GLSL needs no extension for this."""
        text = spell(rest if rest and rest[0].text[0] in '"<' else self.macros.expand(rest))
        if text[:1] + text[-1:] not in ('""', "<>") or len(text) < 3 or "\0" in text:
            word.fail('#include takes a "name" or a <name>')
        nearby = [os.path.dirname(path) for path in [*reversed(self.include_stack), self.source.name]]
        folders = [*nearby, *self.include_dirs] if text[0] == '"' else self.include_dirs
        candidates = (os.path.join(folder, text[1:-1].replace("\\", "/")) for folder in folders)
        path = next(filter(os.path.isfile, candidates), None)
        if path is None:
            word.fail(f"cannot find {text}")
        if os.path.realpath(path) in self.included_once:
            return
        includer = self.context.source
        self.files[path] = None
        self.enter(Source.read(path))
        self.included_tokens += len(self.context.source.text) // _CHARACTERS_IN_TOKEN
        if len(self.include_stack) >= MAX_INCLUDE_DEPTH or self.included_tokens > MAX_INCLUDED_TOKENS:
            limits = f"{MAX_INCLUDE_DEPTH} deep, or bring more than {MAX_INCLUDED_TOKENS:,} tokens"
            raise UnsupportedError(f"includes nest over {limits}; does {text} include itself?", word.location)
        self.include_stack.append(path)
        self.file(self.lines())
        self.include_stack.pop()
        self.enter(includer)

    def text(self) -> str:
        """The output of `-E`. It keeps the lines of the source, but not their numbers."""
        directives: dict[int, list[list[Token]]] = {}
        for position, line in self.kept:
            directives.setdefault(position, []).append(line)
        pieces = []
        last: Token | None = None
        for position, token in enumerate([*self.tokens, None]):
            for line in directives.get(position, ()):
                pieces.append("\n" + spell(line))
                last = None
            if token is None:
                break
            if last is None or not on_one_line(last, token):
                pieces.append("\n" + " " * (token.column - 1))
            elif needs_space(last, token):
                pieces.append(" ")
            pieces.append(token.text)
            last = token
        return "".join(pieces).lstrip("\n") + "\n"


def on_one_line(first: Token, second: Token) -> bool:
    return first.context is second.context and first.line == second.line


def needs_space(first: Token, second: Token) -> bool:
    """Whether the source has a space between two tokens, or they would read as other tokens without one."""
    text = first.text + second.text
    if second.spaced or "/*" in text:
        return True
    rescanned = [token.text for line in scan(text, first.context) for token in line]
    return rescanned != [first.text, second.text]


def macro_name(word: Token, rest: list[Token]) -> Token:
    if not rest or not rest[0].text.isidentifier():
        word.fail(f"`{word.text}` lacks the name of a macro")
    return rest[0]
