"""Input past a stated limit is refused by that limit, and seeded damage never gets out as anything but an error."""

import random
import re
from contextlib import suppress

import pytest
from helpers import HEADER, seeds
from runtime.test_api import SCALARS
from shaders.test_slang import LOOPS

import pumice

DEEP = 100_000


def ptx(body, before=""):
    return "ptx", f"{HEADER}{before}.entry k() {{ .reg .b32 r; {body} }}"


def glsl(body, before=""):
    return "glsl", f"#version 450\nlayout(binding = 0) buffer B {{ int x; }};\n{before}\nvoid main() {{ {body} }}"


def doubling(first, following):
    return first + "".join(following.replace("OLD", str(n)).replace("NEW", str(n + 1)) for n in range(60))


CASES = {
    "nested more than 100 deep": lambda: ptx("{" * DEEP + "}" * DEEP),
    "this is nested": lambda: ptx(f"add.u32 r, r, {'(' * DEEP}1{')' * DEEP};"),
    "64,000,000 characters": lambda: ptx(" " * 65_000_000),
    "2,000,000 instructions": lambda: ptx(
        "call f60;", doubling(".func f0() { trap; }", ".func fNEW() { call fOLD; call fOLD; }")
    ),
    "offset must be an integer": lambda: ptx("ld.global.u32 r, [r + 1e999];"),
    "of 0 pieces": lambda: ptx("mov.b32 {}, r;"),
    "16,000,000 characters": lambda: glsl("x++;" * 4_100_000),
    "nests over 1000 deep": lambda: glsl(f"x = {'x + ' * 2000}1;"),
    "macros expand": lambda: glsl("x = A60;", doubling("#define A0 1\n", "#define ANEW AOLD + AOLD\n")),
    "more than 1,000,000 tokens": lambda: glsl(f"int {'Q(' * 40}a{')' * 40};", "#define P(a) a##a\n#define Q(a) P(a)"),
    "1,000,000 tokens": lambda: glsl(f"x = {'F(' * DEEP}1{')' * DEEP};", "#define F(a) a"),
    "65,536 scalars": lambda: glsl(
        "S60 a, b; x = int(a == b);", doubling("struct S0 { int a; };", "struct SNEW { SOLD a, b; };")
    ),
}


@pytest.mark.parametrize("limit", CASES)
def test_a_limit(limit):
    language, text = CASES[limit]()
    with pytest.raises(pumice.Error, match=limit):
        pumice.compile(text, language=language, stage="comp")


@pytest.mark.parametrize(("language", "text"), [("ptx", HEADER + SCALARS), ("glsl", LOOPS)], ids=["ptx", "glsl"])
def test_tokens_out_of_place(language, text):
    accepted = 0
    for seed in seeds(400):
        generator, tokens = random.Random(seed), re.findall(r"\s*(?:[\w%]+|\S)", text)
        tokens[generator.randrange(len(tokens))] = generator.choice([*tokens, " 1e999", " 4294967296", ""])
        with suppress(pumice.Error):
            accepted += bool(pumice.compile("".join(tokens), language=language, stage="comp").spirv)
    assert accepted < len(seeds(400)) / 2
