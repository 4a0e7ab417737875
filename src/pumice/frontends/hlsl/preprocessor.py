"""What HLSL adds to C's preprocessor: DXC's own macros, and `#pragma pack_matrix`."""

from __future__ import annotations

from pumice.frontends.glsl.preprocess import conditions
from pumice.frontends.glsl.preprocess.directives import Handler, Preprocessor, macro_name
from pumice.frontends.glsl.preprocess.macros import Macro, Macros, spell
from pumice.frontends.glsl.syntax.lexer import Context, Token, scan
from pumice.frontends.library import MATRIX_LAYOUTS, Options
from pumice.source import Source

# These choose an entry point, control warnings or mark regions for an editor, so they change no result.
_HARMLESS_PRAGMAS = ("once", "shader_stage", "warning", "message", "dxc", "region", "endregion")


class HlslPreprocessor(Preprocessor):
    """After a `#pragma pack_matrix`, each token has `row_major` or `column_major` as a setting."""

    def __init__(self, source: Source, options: Options) -> None:
        super().__init__(source, options, Macros(allows_variadic=True))
        self.macros.defined = {
            "__LINE__": Macro([], compute=lambda token: token.location.line),
            "__FILE__": Macro([], compute=lambda token: _quoted(token.location.source.name)),
        }
        predefined: dict[str, object] = {
            "__hlsl_dx_compiler": 1,
            "__HLSL_VERSION": 2021,
            "__spirv__": 1,
            "__SPIRV_MAJOR_VERSION__": 1,
            "__SPIRV_MINOR_VERSION__": options.spirv_version,
        }
        if options.enable_16bit_types:
            predefined["__HLSL_ENABLE_16_BIT"] = 1
        self.define_all({**predefined, **options.defines})
        self.file(scan(options.preamble, Context(Source("<command line>", options.preamble))))
        self.file(self.lines())

    def handlers(self) -> dict[str, Handler]:
        return super().handlers() | {"warning": lambda word, rest: self.warn(word, f"#warning {spell(rest)}")}

    def warn(self, token: Token, message: str) -> None:
        self.warnings.append(f"{token.location}: {message}")

    def define(self, word: Token, rest: list[Token]) -> None:
        """Unlike GLSL, HLSL lets a macro be defined again."""
        self.macros.defined.pop(macro_name(word, rest).text, None)
        super().define(word, rest)

    def replace_defined(self, tokens: list[Token]) -> list[Token]:
        """As in C++, a condition may also use `true` and `false`."""
        numbers = {"true": "1", "false": "0"}
        return [
            token.but(numbers[token.text]) if token.text in numbers else token
            for token in super().replace_defined(tokens)
        ]

    def pragma(self, word: Token, rest: list[Token]) -> None:
        super().pragma(word, rest)
        name = rest[0].text if rest else ""
        if name == "pack_matrix":
            argument = "".join(token.text for token in rest[1:])
            layout = argument[1:-1]
            if argument != f"({layout})" or layout not in MATRIX_LAYOUTS:
                word.fail("#pragma pack_matrix takes (row_major) or (column_major)")
            self.enter(self.context.source, frozenset([layout]))
        elif name not in _HARMLESS_PRAGMAS:
            self.warn(word, f"#pragma {name} is unknown, and has no effect")

    def line(self, word: Token, rest: list[Token]) -> None:
        number, left = conditions.evaluate(word, self.macros.expand(rest), strict=True)
        source = self.context.source
        name = left[0].text[1:-1] if left else source.name
        self.enter(Source(name, source.text, number - word.line - 1))


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
