"""Writes HLSL's tokens as Slang that means what DXC would take them to mean."""

from __future__ import annotations

import re
from bisect import bisect_right

from pumice.frontends.glsl.preprocess.directives import needs_space, on_one_line
from pumice.frontends.glsl.syntax.lexer import Token
from pumice.frontends.hlsl.outline import Annotation, Function, Outline, Variable, anonymous_name
from pumice.frontends.hlsl.signatures import stage_inputs
from pumice.frontends.hlsl.unsupported import refuse
from pumice.frontends.library import MATRIX_LAYOUTS
from pumice.source import Location

# What each type of variable width is without 16-bit types, and with them ("Minimal precision scalar types").
_WIDTHS = {
    "half": ("float", "half"),
    "min16float": ("float", "half"),
    "min10float": ("float", "half"),
    "min16int": ("int", "int16_t"),
    "min12int": ("int", "int16_t"),
    "min16uint": ("uint", "uint16_t"),
}
_OF_VARIABLE_WIDTH = re.compile(rf"({'|'.join(_WIDTHS)})((?:[1-4](?:x[1-4])?)?)")
_HALF_LITERAL = re.compile(r"([\d.]+(?:[eE][+-]?\d+)?)[hH]")
# Slang cannot write texture buffers as SPIR-V, so they pass through it as constant buffers. It ignores some matrix
# layouts, and transposes stage variables for others. `layout` puts both right.
_WORDS = {"tbuffer": "cbuffer", "TextureBuffer": "ConstantBuffer", **dict.fromkeys(MATRIX_LAYOUTS, "")}
# Slang's semantics for the built-ins that `vk::builtin` can name.
_BUILTINS = {
    '"PointSize"': "SV_PointSize",
    '"BaseVertex"': "SV_StartVertexLocation",
    '"BaseInstance"': "SV_StartInstanceLocation",
    '"DrawIndex"': "SV_DrawIndex",
    '"DeviceIndex"': "SV_DeviceIndex",
}
_PRIMITIVE_ID = "spirv_asm { result:$$uint = OpLoad builtin(PrimitiveId:uint) }"
# Pumice carries these out itself.
_OWN_ATTRIBUTES = ("vk::builtin", "vk::counter_binding", "vk::combinedImageSampler")
_STAGE_ATTRIBUTES = ("vk::location", "vk::index")
_SLANG_ATTRIBUTES = frozenset(
    f"vk::{name}"
    for name in "binding location index offset push_constant constant_id input_attachment_index image_format "
    "shader_record_ext".split()
)


class Respelling:
    """`text` is the Slang. Its line N has the tokens `lines[N - 1]`, each with the column at which it stands."""

    def __init__(
        self, tokens: list[Token], outline: Outline, vertex_entries: list[Function], has_16_bits: bool, stage: str
    ) -> None:
        """`stage` is that of the one entry point that is compiled, if there is just one."""
        self.stage = stage
        self.outline = outline
        self.has_16_bits = has_16_bits
        self.changed: dict[Token, str] = {}
        self.respell_words(tokens)
        self.respell_attributes()
        self.respell_semantics(vertex_entries)
        self.respell_patch_functions()
        self.merge_overloads()
        self.lines: list[list[tuple[int, Token]]] = []
        self.text = self.write(tokens)

    def spelling(self, token: Token) -> str:
        return self.changed.get(token, token.text)

    def drop(self, tokens: list[Token]) -> None:
        self.changed |= dict.fromkeys(tokens, "")

    def respell_words(self, tokens: list[Token]) -> None:
        previous = ""
        for token in tokens:
            text = token.text
            if text in _WORDS:
                self.changed[token] = _WORDS[text]
            elif text == "{" and previous == "struct":
                self.changed[token] = f" {anonymous_name(token)} {{"
            elif type := _OF_VARIABLE_WIDTH.fullmatch(text):
                wide, narrow = _WIDTHS[type[1]]
                self.changed[token] = (narrow if self.has_16_bits else wide) + type[2]
            elif not self.has_16_bits and (number := _HALF_LITERAL.fullmatch(text)):
                self.changed[token] = f"{number[1]}f"
            previous = text

    def respell_attributes(self) -> None:
        for variable in self.outline.variables():
            annotations = variable.annotations
            for name, annotation in annotations.items():
                if name == "register":
                    self.drop(annotation.tokens)
                elif name in _OWN_ATTRIBUTES or (name in _STAGE_ATTRIBUTES and self.has_plain_location(variable)):
                    self.drop_attribute(annotation)
                elif name == "vk::shader_record_ext":
                    self.changed[annotation.tokens[-1]] = "shader_record"
                elif name.startswith("vk::") and name not in _SLANG_ATTRIBUTES:
                    refuse(annotation.tokens[0], f"the attribute {name} is not supported")
            if "vk::builtin" in annotations:
                self.respell_builtin(variable)

    def has_plain_location(self, variable: Variable) -> bool:
        """Slang takes no location on a function, nor locations on just some members, so `locations` sets these."""
        attributes = [variable.annotations[name] for name in _STAGE_ATTRIBUTES if name in variable.annotations]
        return variable.type.name not in self.outline.structs and all(a.number is not None for a in attributes)

    def drop_attribute(self, attribute: Annotation) -> None:
        """A comma beside it goes too, and so do the brackets if they hold no other attribute."""
        self.drop(attribute.tokens)
        left = [token for token in attribute.enclosure if self.spelling(token)]
        if all(token.text in "[,]" for token in left):
            self.drop(left)
        for before, comma, after in zip(left, left[1:], left[2:], strict=False):
            if comma.text == "," and (before.text in "[," or after.text == "]"):
                self.drop([comma])

    def respell_builtin(self, variable: Variable) -> None:
        attribute = variable.annotations["vk::builtin"]
        builtin = ", ".join(attribute.arguments)
        if builtin not in _BUILTINS:
            refuse(attribute.tokens[0], f"vk::builtin({builtin}) is not supported")
        if builtin == '"PointSize"' and self.stage == "frag" and variable.semantic:
            # A fragment has no such input, but it may share a struct with the vertex. `locations` refuses any use.
            self.changed[variable.semantic] = "UnusedPointSize"
        elif variable.semantic:
            self.changed[variable.semantic] = _BUILTINS[builtin]
        else:
            self.changed[variable.token] = f"{variable.name} : {_BUILTINS[builtin]}"

    def respell_semantics(self, vertex_entries: list[Function]) -> None:
        """Slang subtracts the draw's first vertex and instance, and DXC does not.

        Anywhere but in a vertex shader's input, SV_InstanceID is an ordinary variable with a location.
        """
        inputs = {e.variable.semantic for entry in vertex_entries for e in stage_inputs(self.outline, entry)}
        for variable in self.outline.variables():
            token = variable.semantic
            if not token or token in self.changed:
                continue
            if token.text.upper() == "SV_VERTEXID":
                self.changed[token] = "SV_VulkanVertexID"
            elif token.text.upper() == "SV_INSTANCEID":
                self.changed[token] = "SV_VulkanInstanceID" if token in inputs else "PassedInstanceID"

    def respell_patch_functions(self) -> None:
        """Slang crashes on SV_PrimitiveID as a parameter of a patch constant function, so it becomes a local."""
        attributes = (function.result.annotations.get("patchconstantfunc") for function in self.outline.functions)
        names = {name.strip('"') for attribute in attributes if attribute for name in attribute.arguments}
        for function in filter(None, map(self.outline.definition, names)):
            tokens = function.tokens
            for parameter in function.parameters:
                if not parameter.semantic or parameter.semantic.text.upper() != "SV_PRIMITIVEID":
                    continue
                end = tokens.index(parameter.semantic) + 1
                start = max(at for at in range(end) if tokens[at].text in ("(", ","))
                if tokens[start].text == "(":
                    start += 1
                    if tokens[end].text == ",":
                        end += 1
                self.drop(tokens[start:end])
                brace = next(token for token in tokens[end:] if token.text == "{")
                self.changed[brace] = f"{{ {parameter.type.name} {parameter.name} = {_PRIMITIVE_ID};"

    def merge_overloads(self) -> None:
        """Overloads for `half` and for `float` become one function, which is right only if they do the same."""
        seen: dict[tuple[object, ...], Function] = {}
        for function in self.outline.functions:
            if not function.has_body:
                continue
            key = function.scope, function.result.name, *map(self.spelling, function.signature)
            first = seen.setdefault(key, function)
            if [token.text for token in first.signature] == [token.text for token in function.signature]:
                continue
            if [*map(self.spelling, first.tokens)] != [*map(self.spelling, function.tokens)]:
                refuse(
                    function.result.token,
                    f"overloads of {function.result.name} that do different things for two types of one width, "
                    "such as half and float, are not supported",
                )
            self.drop(function.tokens)

    def write(self, tokens: list[Token]) -> str:
        texts: list[str] = []
        last: Token | None = None
        for token in tokens:
            if last is None or not on_one_line(last, token):
                texts.append("")
                self.lines.append([])
            elif needs_space(last, token):
                texts[-1] += " "
            self.lines[-1].append((len(texts[-1]) + 1, token))
            texts[-1] += self.spelling(token)
            last = token
        return "\n".join(texts) + "\n"

    def locate(self, line: int, column: int) -> Location:
        """The place in the user's files of a place in `text`."""
        tokens = self.lines[min(max(line, 1), len(self.lines)) - 1]
        position = bisect_right(tokens, column, key=lambda pair: pair[0])
        _, token = tokens[max(position - 1, 0)]
        return token.location
