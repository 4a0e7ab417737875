"""Directives. The result is one list of tokens, each of which knows the extensions that hold at it."""

from __future__ import annotations

import os
from collections.abc import Callable

from pumice.errors import UnsupportedError
from pumice.frontends.glsl import conditions
from pumice.frontends.glsl.extensions import EXTENSIONS, need
from pumice.frontends.glsl.lexer import Context, Mistake, Token, scan
from pumice.frontends.glsl.macros import Macro, Macros, spell
from pumice.frontends.library import Options
from pumice.source import Source

MAX_INCLUDE_DEPTH, MAX_INCLUDED_TOKENS = 100, 4_000_000
_DESKTOP, _ES = (140, 150, 330, 400, 410, 420, 430, 440, 450, 460), (310, 320)
_CONDITIONALS = ("if", "ifdef", "ifndef", "elif", "else", "endif")
_ONE = Macro([], compute=lambda _: 1)


class _Conditional:
    def __init__(self, token: Token, active: bool, settled: bool) -> None:
        self.token, self.active, self.settled, self.has_else = token, active, settled, False


class Preprocessor:
    """`kept` has the directives that mean something after it, each with the count of tokens before it."""

    def __init__(self, source: Source, options: Options) -> None:
        self.include_dirs = [os.fspath(folder) for folder in options.include_dirs]
        self.context = Context(source)
        self.macros = Macros()
        self.tokens: list[Token] = []
        self.kept: list[tuple[int, list[Token]]] = []
        self.errors: list[Mistake] = []
        self.warnings: list[str] = []
        self.unsupported: list[Token] = []  # extensions that were asked for, but not required
        self.pragmas: set[str] = set()
        self.files: dict[str, None] = {}
        self.once: set[str] = set()
        self.includers: list[str] = []
        self.conditionals: list[_Conditional] = []
        self.version, self.es, self.file_number, self.scanned = 0, False, 0, 0
        lines = scan(source.text, self.context)
        first = lines.pop(0) if lines and [t.text for t in lines[0][:2]] == ["#", "version"] else []
        self.start = first[1] if first else Token("", 1, 1, False, self.context)
        self.set_version([self.start.but(word) for word in options.version.split()] or first[2:])
        self.kept.append((0, first))
        for name, value in options.defines.items():
            for macro, *body in scan(f"{name} {value}", Context(Source("<command line>", f"{name} {value}"))):
                self.macros.define(macro, body)
        self.file(lines)
        self.end = Token(
            "", source.text.count("\n") + 1, len(source.text) - source.text.rfind("\n"), False, self.context
        )

    def set_version(self, words: list[Token]) -> None:
        if not words or not words[0].text.isdecimal():
            self.start.fail("a shader must start with its version, such as `#version 450`")
        self.version, profile = int(words[0].text), spell(words[1:])
        self.es = profile == "es"
        if self.version not in (_ES if self.es else _DESKTOP) or profile not in ("", "es", "core"):
            words[0].fail(f"Vulkan takes the versions 140 to 460, 310 es and 320 es, and not {spell(words)}")
        known = ["GL_ES", "GL_FRAGMENT_PRECISION_HIGH"] if self.es else ["GL_core_profile"] * (self.version > 140)
        self.macros.defined = dict.fromkeys([*known, *(f"GL_{name}" for name in EXTENSIONS)], _ONE) | {
            "VULKAN": Macro([], compute=lambda _: 100),
            "__VERSION__": Macro([], compute=lambda _: self.version),
            "__LINE__": Macro([], compute=lambda token: token.location.line),
            "__FILE__": Macro([], compute=lambda _: self.file_number),
        }

    def enter(self, source: Source, extensions: frozenset[str] | None = None) -> None:
        self.context = Context(
            source, self.context.extensions if extensions is None else extensions, self.context.order + 1
        )

    def file(self, lines: list[list[Token]]) -> None:
        outer, self.conditionals = self.conditionals, []
        text: list[Token] = []
        for line in lines:
            is_directive = line[0].text == "#"
            skipped = self.conditionals and not self.conditionals[-1].active
            if skipped and not (is_directive and line[1:] and line[1].text in _CONDITIONALS):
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
        self.errors += [Mistake(f"this #{c.token.text} has no #endif", c.token) for c in self.conditionals]
        self.conditionals = outer

    def attempt(self, step: Callable[[list[Token]], None], tokens: list[Token]) -> None:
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
        else:
            handler = _DIRECTIVES.get(word.text) or word.fail(f"there is no directive #{word.text}")
            handler(self, word, rest)

    def conditional(self, word: Token, rest: list[Token]) -> None:
        stack = self.conditionals
        if word.text.startswith("if"):
            stack.append(_Conditional(word, active=False, settled=bool(stack) and not stack[-1].active))
        current = stack[-1] if stack else word.fail(f"this #{word.text} has no #if")
        if word.text == "endif":
            stack.pop()
            return
        if current.has_else:
            word.fail(f"this #{word.text} follows an #else")
        current.has_else, current.active = word.text == "else", False
        current.active = not current.settled and (current.has_else or self.holds(word, rest))
        current.settled |= current.active

    def holds(self, word: Token, rest: list[Token]) -> bool:
        if word.text in ("ifdef", "ifndef"):
            return (_name(word, rest).text in self.macros.defined) == (word.text == "ifdef")
        value, left = conditions.evaluate(word, self.answer(self.macros.expand(self.answer(rest))), self.es)
        return left[0].fail(f"`{left[0].text}` follows the condition") if left else bool(value)

    def answer(self, tokens: list[Token]) -> list[Token]:
        """Replaces each use of `defined`."""
        done, pending = [], tokens[::-1]
        while pending:
            token = pending.pop()
            if token.text == "defined":
                taken = [pending.pop() for _ in pending[-3 if pending and pending[-1].text == "(" else -1 :]]
                if len(taken) > 1 and taken[-1].text != ")":
                    token.fail("`defined(` lacks its `)`")
                token = token.but(str(int(_name(token, taken[len(taken) // 2 :]).text in self.macros.defined)))
            done.append(token)
        return done

    def define(self, word: Token, rest: list[Token]) -> None:
        name = _name(word, rest)
        if name.text.startswith("GL_") or name.text in ("defined", "__LINE__", "__FILE__", "__VERSION__"):
            name.fail(f"the name {name.text} is reserved")
        if word.text == "define":
            self.macros.define(name, rest[1:])
        else:
            self.macros.defined.pop(name.text, None)

    def extension(self, word: Token, rest: list[Token]) -> None:
        texts = [token.text for token in rest]
        if len(texts) != 3 or texts[1] != ":" or texts[2] not in ("require", "enable", "warn", "disable"):
            word.fail("#extension takes a name, a colon, and then require, enable, warn or disable")
        name, behaviour = texts[0].removeprefix("GL_"), texts[2]
        if name == "all" and behaviour in ("require", "enable"):
            word.fail(f"`all` cannot go with {behaviour}")
        if name != "all" and name not in EXTENSIONS:
            if behaviour == "require":
                raise UnsupportedError(f"the extension {texts[0]} is not supported", rest[0].location)
            self.unsupported += [rest[0]] * (behaviour != "disable")
            self.warnings.append(f"{rest[0].location}: the extension {texts[0]} is not supported")
            return
        names, enabled = {*EXTENSIONS} if name == "all" else {name, *EXTENSIONS[name]}, self.context.extensions
        self.enter(self.context.source, enabled - names if behaviour == "disable" else enabled | names)

    def pragma(self, word: Token, rest: list[Token]) -> None:
        text = "".join(token.text for token in rest)
        self.pragmas.add(text)
        if text == "once" and self.includers:
            self.once.add(os.path.realpath(self.includers[-1]))

    def line(self, word: Token, rest: list[Token]) -> None:
        number, left = conditions.evaluate(word, self.macros.expand(rest), self.es)
        source = self.context.source
        name = source.name
        if left and left[0].text.startswith('"'):
            need(left[0], "GOOGLE_cpp_style_line_directive", "ARB_shading_language_include", what="a file's name")
            name = left[0].text[1:-1]
        elif left:
            self.file_number = conditions.evaluate(word, left, self.es)[0]
        # Before version 330 the number is that of the directive's own line.
        self.enter(Source(name, source.text, number - word.line - (self.es or self.version >= 330)))

    def include(self, word: Token, rest: list[Token]) -> None:
        """As with glslc, no extension need be named."""
        text = spell(rest if rest and rest[0].text[0] in '"<' else self.macros.expand(rest))
        if text[:1] + text[-1:] not in ('""', "<>") or len(text) < 3 or "\0" in text:
            word.fail('#include takes a "name" or a <name>')
        nearby = [os.path.dirname(path) for path in [*self.includers[::-1], self.start.context.source.name]]
        folders = [*nearby, *self.include_dirs] if text[0] == '"' else [*self.include_dirs]
        paths = (os.path.join(folder, text[1:-1].replace("\\", "/")) for folder in folders)
        path = next(filter(os.path.isfile, paths), None) or word.fail(f"cannot find {text}")
        if os.path.realpath(path) in self.once:
            return
        outer, self.files[path] = self.context.source, None
        self.enter(Source.read(path))
        lines = scan(self.context.source.text, self.context)
        self.scanned += sum(map(len, lines))
        if len(self.includers) >= MAX_INCLUDE_DEPTH or self.scanned > MAX_INCLUDED_TOKENS:
            limits = f"{MAX_INCLUDE_DEPTH} deep, or bring more than {MAX_INCLUDED_TOKENS:,} tokens"
            raise UnsupportedError(f"includes nest over {limits}; does {text} include itself?", word.location)
        self.includers.append(path)
        self.file(lines)
        self.includers.pop()
        self.enter(outer)

    def text(self) -> str:
        """The output of `-E`. It keeps the lines of the source, but not their numbers."""
        items = [*(((at, 0), line) for at, line in self.kept), *(((at, 1), [t]) for at, t in enumerate(self.tokens))]
        pieces, last = [], None
        for (_, is_text), tokens in sorted(items, key=lambda item: item[0]):
            token = tokens[0] if is_text else None
            if not (token and last and (token.context, token.line) == (last.context, last.line)):
                pieces.append("\n" + " " * (token.column - 1 if token else 0))
            elif token.spaced or _merges(last, token):
                pieces.append(" ")
            pieces.append(spell(tokens))
            last = token
        return "".join(pieces).lstrip("\n") + "\n"


def _merges(first: Token, second: Token) -> bool:
    """Whether two tokens would read as others with no space between them."""
    text = first.text + second.text
    return "/*" in text or [token.text for line in scan(text, first.context) for token in line] != [
        first.text,
        second.text,
    ]


def _name(word: Token, rest: list[Token]) -> Token:
    return rest[0] if rest and rest[0].text.isidentifier() else word.fail(f"`{word.text}` lacks the name of a macro")


_DIRECTIVES: dict[str, Callable[[Preprocessor, Token, list[Token]], None]] = {
    "define": Preprocessor.define,
    "undef": Preprocessor.define,
    "extension": Preprocessor.extension,
    "pragma": Preprocessor.pragma,
    "line": Preprocessor.line,
    "include": Preprocessor.include,
    "error": lambda _, word, rest: word.fail(f"#error {spell(rest)}"),
    "version": lambda _, word, rest: word.fail("#version must come first, and only once"),
}
