"""`pumice-glslang` and `pumice-glslc`, as builds call them."""

import os
import re
import shutil
import struct
import subprocess

import pytest
from helpers import assert_valid_spirv, disassembly

SHADER = """#version 450
#extension GL_GOOGLE_include_directive : enable
#include "the colour.h"
layout(location = 0) out float red;
void main() { red = RED; }
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc" / "the colour.h").write_text("#ifndef RED\n#define RED 11.0\n#endif\n")
    (tmp_path / "a.frag").write_text(SHADER)
    return tmp_path


def call(line, input=None):
    return subprocess.run(f"pumice-{line}".split(), input=input, capture_output=True, check=False)


def output(line, input=None):
    done = call(line, input)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


@pytest.mark.parametrize(
    ("line", "name", "environment", "text"),
    [
        ("glslang -V -Iinc a.frag", "frag.spv", "vulkan1.0", "Version: 1.0"),
        ("glslang a.frag -Iinc --target-env vulkan1.2 -DRED=5. -o x", "x", "vulkan1.2", "%float 5"),
        ("glslang -V -Iinc -e start --source-entrypoint main -o x a.frag", "x", "vulkan1.0", '"start"'),
        ("glslang -V -g -Iinc a.frag -o x", "x", "vulkan1.0", "OpLine"),
        ("glslc -I inc a.frag", "a.spv", "vulkan1.0", "%float 11"),
        ("glslc -c -O -I inc --target-env=vulkan1.1 a.frag", "a.frag.spv", "vulkan1.1", "Version: 1.3"),
        ("glslc -Iinc --target-env=vulkan1.2 --target-spv=spv1.4 a.frag -o x", "x", "vulkan1.2", "Version: 1.4"),
    ],
)
def test_flags(project, line, name, environment, text):
    output(line)
    assert_valid_spirv((project / name).read_bytes(), environment)
    assert text in disassembly((project / name).read_bytes())


@pytest.mark.parametrize(
    "line",
    [
        "glslang -V --stdin -S frag --aml --amb -o -",
        "glslc -fshader-stage=frag -fauto-map-locations -fauto-bind-uniforms - -o -",
    ],
)
def test_standard_input_and_output(line):
    text = b"#version 450\nuniform sampler2D s; out vec4 c; void main() { c = texture(s, vec2(0)); }"
    assert_valid_spirv(output(line, text), "vulkan1.0")


@pytest.mark.parametrize("flags", ["glslang -V --vn code", "glslang -V -x", "glslc -mfmt=c", "glslc -mfmt=num"])
def test_words_as_text(flags):
    words = [int(word, 16) for word in re.findall(rb"0x\w+", output(f"{flags} -Iinc a.frag -o -"))]
    assert struct.pack(f"<{len(words)}I", *words) == output("glslc -Iinc a.frag -o -")


@pytest.mark.parametrize("command", ["glslang", "glslc"])
def test_preprocessed_text_compiles_to_the_same(command):
    text = output(f"{command} -E -Iinc a.frag")
    assert b"RED" not in text
    assert output("glslc -fshader-stage=frag - -o -", text) == output("glslc -Iinc a.frag -o -")


@pytest.mark.parametrize("flags", ["glslang -V --depfile x.d", "glslc -MD", "glslc -MD -MF x.d"])
def test_dependencies(project, flags):
    output(f"{flags} -Iinc a.frag -o x")
    assert (project / "x.d").read_text() == "x: a.frag inc/the\\ colour.h\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("glslc --frobnicate a.frag -o x", "--frobnicate"),
        ("glslang -V -G a.frag -o x", "both OpenGL and Vulkan"),
        ("glslang -V a.frag -o x", "a.frag:3"),
        ("glslc -fubo-binding-base a.frag -o x", "-fubo-binding-base"),
        ("glslc a.frag -o x", "a.frag:3"),
        ("glslc missing.frag -o x", "missing.frag"),
        ("glslc -Iinc --target-env=webgpu a.frag -o x", "webgpu"),
        ("glslc -Iinc a.frag -o a.frag", "a.frag"),
    ],
)
def test_a_failure_is_one_message_and_loses_nothing(project, line, message):
    (project / "x").write_text("old")
    done = call(line)
    assert done.returncode and message in done.stderr.decode() and b"Traceback" not in done.stderr
    assert ((project / "x").read_text(), (project / "a.frag").read_text()) == ("old", SHADER)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_cmake_rebuilds_when_an_included_file_changes(project, generator):
    (project / "CMakeLists.txt").write_text("""cmake_minimum_required(VERSION 3.20)
        project(shaders NONE)
        find_package(Vulkan)
        add_custom_command(OUTPUT a.spv DEPENDS a.frag DEPFILE a.d
            COMMAND ${Vulkan_GLSLC_EXECUTABLE} -MD -MF a.d -O -I ${CMAKE_SOURCE_DIR}/inc ${CMAKE_SOURCE_DIR}/a.frag -o a.spv)
        add_custom_target(shaders ALL DEPENDS a.spv)""")
    compiler = f"-DVulkan_GLSLC_EXECUTABLE={shutil.which('pumice-glslc')}"
    subprocess.run(["cmake", "-G", generator, "-B", "build", compiler], check=True)
    product, header = project / "build" / "a.spv", project / "inc" / "the colour.h"

    def build():
        subprocess.run(["cmake", "--build", "build"], check=True)
        return product.stat().st_mtime_ns

    first = build()
    assert build() == first
    header.write_text("#define RED 22.0\n")
    os.utime(header, ns=(first + 10**7,) * 2)
    build()
    assert "%float 22" in disassembly(product.read_bytes())
