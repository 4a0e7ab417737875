"""glslang lets HLSL have GLSL's `layout(...)`. Each such qualifier becomes the attribute that DXC has for it."""

from __future__ import annotations

from pumice.frontends.glsl.syntax.lexer import Token, scan
from pumice.frontends.hlsl.unsupported import refuse

# These have the same names as attributes. `set` is a second argument of `binding`.
_NAMES = ("binding", "location", "offset", "constant_id", "input_attachment_index", "push_constant")


def with_attributes(tokens: list[Token]) -> list[Token]:
    texts = [token.text for token in tokens]
    result = list(tokens)
    for start in reversed([at for at, text in enumerate(texts) if text == "layout"]):
        if texts[start + 1 : start + 2] != ["("] or ")" not in texts[start:-1]:
            continue
        end = texts.index(")", start) + 1
        # A declaration follows a qualifier, and follows no function that is called `layout`.
        if texts[end].isidentifier() or texts[end : end + 2] == ["[", "["]:
            result[start:end] = _attributes(tokens[start], "".join(texts[start + 2 : end - 1]))
    return result


def _attributes(keyword: Token, qualifiers: str) -> list[Token]:
    values = {name: value for name, _, value in (each.partition("=") for each in qualifiers.split(","))}
    if "set" in values and "binding" in values:
        values["binding"] += "," + values.pop("set")
    text = ""
    for name, value in values.items():
        if name not in _NAMES:
            refuse(keyword, f"layout({name}) is not supported in HLSL{', without a binding' if name == 'set' else ''}")
        text += f"[[vk::{name}({value})]]" if value else f"[[vk::{name}]]"
    (line,) = scan(text, keyword.context, keyword.line)
    return line
