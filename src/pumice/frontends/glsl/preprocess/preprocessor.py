"""What GLSL adds to C's preprocessor: the version, and the extensions that each token is under."""

from __future__ import annotations

import itertools

from pumice.errors import UnsupportedError
from pumice.frontends.glsl.preprocess import conditions
from pumice.frontends.glsl.preprocess.directives import Handler, Preprocessor, macro_name
from pumice.frontends.glsl.preprocess.macros import Macro, Macros, spell
from pumice.frontends.glsl.syntax.extensions import EXTENSIONS, OPENGL, need, with_implied
from pumice.frontends.glsl.syntax.lexer import Context, Token, scan
from pumice.frontends.library import Options
from pumice.frontends.stages import choose_stage
from pumice.source import Source

_DESKTOP_VERSIONS = (140, 150, 330, 400, 410, 420, 430, 440, 450, 460)
_ES_VERSIONS = (310, 320)
_FIRST_WITH_PROFILE = 150
_RESERVED_MACROS = ("defined", "__LINE__", "__FILE__", "__VERSION__")
_STAGE_MACROS = {
    "vert": "VERTEX_SHADER",
    "tesc": "TESSELLATION_CONTROL_SHADER",
    "tese": "TESSELLATION_EVALUATION_SHADER",
    "geom": "GEOMETRY_SHADER",
    "frag": "FRAGMENT_SHADER",
    "comp": "COMPUTE_SHADER",
    "task": "TASK_SHADER_NV",
    "mesh": "MESH_SHADER_NV",
    "rgen": "RAY_GENERATION_SHADER_EXT",
    "rint": "INTERSECTION_SHADER_EXT",
    "rahit": "ANY_HIT_SHADER_EXT",
    "rchit": "CLOSEST_HIT_SHADER_EXT",
    "rmiss": "MISS_SHADER_EXT",
    "rcall": "CALLABLE_SHADER_EXT",
}
_OPERAND_COUNTS = {"else": 0, "endif": 0, "ifdef": 1, "ifndef": 1, "undef": 1}
_ONE = Macro([], compute=lambda _: 1)


class GlslPreprocessor(Preprocessor):
    def __init__(self, source: Source, options: Options) -> None:
        super().__init__(source, options, Macros())
        self.unsupported: list[Token] = []  # extensions that were asked for, but not required
        self.file_number = 0
        self.enabled: set[str] = set()  # the extensions that are enabled anywhere
        if options.opengl:
            self.enter(source, frozenset([OPENGL]))
        lines = self.lines()
        first_line = next(lines, [])
        has_version = [token.text for token in first_line[:2]] == ["#", "version"]
        version_line = first_line if has_version else []
        start = version_line[1] if has_version else Token("", 1, 1, False, self.context)
        given_version = [start.but(word) for word in options.version.split()]
        self.version, self.es = _read_version(start, given_version or version_line[2:])
        self.undefined_is_error = self.es
        self.kept.append((0, version_line))
        self.predefine(choose_stage(source.name, options.stage), options.opengl)
        self.define_all(options.defines)
        self.file(scan(options.preamble, Context(Source("<command line>", options.preamble))))
        self.file(lines if has_version or not first_line else itertools.chain([first_line], lines))
        last_line = source.text.count("\n") + 1
        last_column = len(source.text) - source.text.rfind("\n")
        self.end = Token("", last_line, last_column, False, self.context)

    def predefine(self, stage: str, is_for_opengl: bool) -> None:
        flags = [f"GL_{name}" for name in EXTENSIONS]
        if stage in _STAGE_MACROS:
            flags.append(f"GL_{_STAGE_MACROS[stage]}")
        if self.es:
            flags += ["GL_ES", "GL_FRAGMENT_PRECISION_HIGH"]
        elif self.version > 140:
            flags.append("GL_core_profile")
        self.macros.defined = dict.fromkeys(flags, _ONE) | {
            "GL_SPIRV" if is_for_opengl else "VULKAN": Macro([], compute=lambda _: 100),
            "__VERSION__": Macro([], compute=lambda _: self.version),
            "__LINE__": Macro([], compute=lambda token: token.location.line),
            "__FILE__": Macro([], compute=lambda _: self.file_number),
        }

    def handlers(self) -> dict[str, Handler]:
        return super().handlers() | {
            "extension": self.extension,
            "version": lambda word, rest: word.fail("#version must come first, and only once"),
        }

    def define(self, word: Token, rest: list[Token]) -> None:
        name = macro_name(word, rest)
        if name.text.startswith("GL_") and name.has("EXT_spirv_intrinsics"):
            # A header of intrinsics may stand in for an extension that Pumice has too.
            self.macros.defined.pop(name.text, None)
        elif name.text.startswith("GL_") or name.text in _RESERVED_MACROS:
            name.fail(f"the name {name.text} is reserved")
        super().define(word, rest)

    def directive(self, line: list[Token]) -> None:
        """Unlike C's compilers, GLSL takes nothing after a directive's operands."""
        super().directive(line)
        _, word, *rest = line
        is_in_skipped_text = len(self.conditionals) > 1 and not self.conditionals[-2].active
        surplus = rest[_OPERAND_COUNTS.get(word.text, len(rest)) :]
        if surplus and not is_in_skipped_text and not (word.text == "endif" and self.is_skipping()):
            surplus[0].fail(f"`{surplus[0].text}` follows #{word.text}")

    def extension(self, word: Token, rest: list[Token]) -> None:
        texts = [token.text for token in rest]
        if len(texts) != 3 or texts[1] != ":" or texts[2] not in ("require", "enable", "warn", "disable"):
            word.fail("#extension takes a name, a colon, and then require, enable, warn or disable")
        full_name, _, behaviour = texts
        name = full_name.removeprefix("GL_")
        if name == "all" and behaviour in ("require", "enable"):
            word.fail(f"`all` cannot go with {behaviour}")
        if name != "all" and name not in EXTENSIONS:
            # Build scripts look for these words of glslang's, to learn which extensions they may use.
            message = f"'#extension' : extension not supported: {full_name}"
            if behaviour == "require":
                raise UnsupportedError(message, rest[0].location)
            if behaviour != "disable":
                self.unsupported.append(rest[0])
            self.warnings.append(f"{rest[0].location}: {message}")
            return
        names = {*EXTENSIONS} if name == "all" else with_implied(name)
        if behaviour != "disable" and name != "all":
            self.enabled |= names
        enabled = self.context.settings
        self.enter(self.context.source, enabled - names if behaviour == "disable" else enabled | names)

    def line(self, word: Token, rest: list[Token]) -> None:
        number, left = conditions.evaluate(word, self.macros.expand(rest), self.es)
        source = self.context.source
        name = source.name
        if left and left[0].text.startswith('"'):
            need(left[0], "GOOGLE_cpp_style_line_directive", "ARB_shading_language_include", what="a file's name")
            name = left[0].text[1:-1]
        elif left:
            self.file_number, surplus = conditions.evaluate(word, left, self.es)
            if surplus:
                surplus[0].fail(f"`{surplus[0].text}` follows #line")
        # Before version 330 the number is that of the directive's own line, and since then that of the next.
        numbered_line = word.line + 1 if self.es or self.version >= 330 else word.line
        self.enter(Source(name, source.text, number - numbered_line))


def _read_version(start: Token, words: list[Token]) -> tuple[int, bool]:
    """The version's number, and whether it is one of GLSL ES."""
    if not words or not words[0].text.isdecimal():
        start.fail("a shader must start with its version, such as `#version 450`")
    version = int(words[0].text)
    profile = spell(words[1:])
    known = _ES_VERSIONS if profile == "es" else _DESKTOP_VERSIONS
    if version not in known or profile not in ("", "es", "core") or (profile and version < _FIRST_WITH_PROFILE):
        words[0].fail(f"Vulkan takes the versions 140 to 460, 310 es and 320 es, and not {spell(words)}")
    return version, profile == "es"
