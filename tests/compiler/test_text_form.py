"""The IR's text loses nothing: a program that is read back after any pass gives the same SPIR-V or LLVM IR."""

import os
import subprocess

import numpy as np
import pytest
from helpers import HEADER, assert_valid_spirv, seeds
from random_programs import Generator

import pumice
from pumice.backends.llvm import writer as llvm
from pumice.backends.spirv import writer as spirv
from pumice.frontends import Options, open_library
from pumice.ir.parser import parse_program
from pumice.ir.printer import print_program
from pumice.ir.target import AVX512, Target, cpu_target
from pumice.passes import pipeline
from pumice.passes.pipeline import shaders, targets
from pumice.source import Source

COMPUTE = """#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x_id = 1, local_size_y = 2) in;
layout(constant_id = 3) const int n = 4;
layout(constant_id = 4) const float unused = 0.5;
layout(buffer_reference) buffer Node { Node next; float values[]; };
layout(binding = 0) uniform sampler2D image;
layout(binding = 1, row_major) buffer B { Node first; mat2x3 m; float items[n * 2]; };
layout(push_constant) uniform P { bvec2 flags; float f32; };
shared float s[n];
const float table[] = {1, 2, 3};
float pick(int i) { if (i > 2) return -0.0; return table[i]; }
void main() {
  [[unroll]] for (int i = 0; i < n; i++) { precise float v = first.next.values[i] * pick(i) + f32; s[i] = v; }
  barrier();
  items[gl_LocalInvocationIndex] = s[1] + m[1].z + texture(image, vec2(1, 2)).x + float(flags.y) + 1.0 / 0.0;
}"""
FRAGMENT = """#version 460
layout(early_fragment_tests) in;
layout(location = 0) flat in ivec2 place;
layout(location = 1) in Extra { centroid vec3 tint; } extra;
layout(location = 0, index = 1) out vec4 colour;
layout(set = 2, binding = 3) uniform sampler2DArrayShadow maps[3];
void main() {
  if (place.x < 0) discard;
  colour = vec4(extra.tint * dFdx(gl_FragCoord.x), texture(maps[place.y], vec4(0.5)));
}"""
GEOMETRY = """#version 460
layout(triangles, invocations = 2) in;
layout(line_strip, max_vertices = 3) out;
void main() { for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; EmitVertex(); } }"""
CUDA = """__device__ __noinline__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
__constant__ int table[4] = {1, 2, 3, 4};
__global__ void k(int *out, char which) {
  extern __shared__ short room[];
  room[threadIdx.x] = table[which];
  __syncthreads();
  if (which > 3) __trap();
  if (which < 0) __trap();
  out[threadIdx.x] = __shfl_xor_sync(~0u, fib(room[3]), 1);
}"""


def reread(program):
    return parse_program(Source("test.ir", print_program(program, locations=True)))


def compiled(text, options, target, rereading):
    """Returns the back end's output. With `rereading`, each pass gets a program that has been through the text."""
    library = open_library(text, options)
    program = library.program(library.kernels[0])
    program.target = target
    is_for_file = program.is_shader and not target.block

    def through_text(finished=None):
        if finished and finished.program is not program:
            return  # A routine is read back with its kernel, once the pipeline has moved on from it.
        copy = reread(program)
        assert print_program(copy) == print_program(program)
        for field in program.__slots__:
            setattr(program, field, getattr(copy, field))

    if rereading:
        through_text()
    steps = shaders.FOR_FILE if is_for_file else targets.remaining(program)
    pipeline.run(steps, program, *([through_text] if rereading else []))
    if not target.cpu:
        return spirv.write_module([program])
    return [llvm.write_module(program), *(llvm.write_routine(*numbered) for numbered in enumerate(program.routines))]


def assert_loses_nothing(text, options, target):
    assert compiled(text, options, target, rereading=True) == compiled(text, options, target, rereading=False)


@pytest.mark.parametrize("debug", [False, True])
@pytest.mark.parametrize("stage", ["comp", "frag", "geom"])
def test_shaders(stage, debug):
    text = {"comp": COMPUTE, "frag": FRAGMENT, "geom": GEOMETRY}[stage]
    assert_loses_nothing(text, Options("glsl", stage=stage), Target(exact=False, debug=debug))


KERNEL_TARGETS = {
    "cpu": cpu_target(AVX512)._replace(block=(16, 3, 1), dynamic_shared=256),
    "checker": cpu_target(AVX512)._replace(block=(16, 3, 1), dynamic_shared=256, check=True),
    "open": Target(),
    "narrow": Target(subgroup_size=8, block=(16, 3, 1), lavapipe=True, split_grid=True),
}


@pytest.mark.parametrize("target", KERNEL_TARGETS)
def test_a_kernel_with_calls_faults_and_shared_memory(target):
    assert_loses_nothing(CUDA, Options("cuda"), KERNEL_TARGETS[target])


@pytest.mark.parametrize("seed", seeds(3))
def test_random_kernels(seed):
    target = KERNEL_TARGETS[["cpu", "open", "narrow"][seed % 3]]
    assert_loses_nothing(HEADER + Generator(seed).ptx(), Options("ptx"), target)


def test_a_shader_that_becomes_a_kernel():
    assert_loses_nothing(COMPUTE, Options("glsl", stage="comp"), Target(block=(1, 2, 1)))


def test_metal_s_vertex_and_fragment_functions():
    library = open_library(os.environ["SDL_METALLIB"], Options())
    for name in library.kernels:
        program = library.program(name)
        program.target = Target(block=(1, 1, 1))
        copy = reread(program)
        for each in (program, copy):
            pipeline.run(targets.remaining(each), each)
        assert spirv.write_module([reread(copy)]) == spirv.write_module([program])


DOUBLE = """form kernel
parameter name="data" kind="bits" size=8 offset=0
kernel @double {
  %data: i64 = argument[0]
  %t: i32 = thread_id[0]
  %index: i64 = zext %t
  %offset: i64 = mul %index, i64 4
  %place: i64 = add %data, %offset
  %twice: i32 = add %t, %t  # a comment, café
  store[global] %place, %twice
}
"""


def pumice_command(*words, cwd):
    return subprocess.run(["pumice", *words], cwd=cwd, capture_output=True, text=True, check=False)


def test_the_command_line_reads_it(tmp_path):
    (tmp_path / "double.ir").write_bytes(DOUBLE.replace("\n", "\r\n").encode("utf-8-sig"))
    pumice_command("run", "double.ir", "int32[4]:out.npy", "--block", "4", cwd=tmp_path)
    assert np.load(tmp_path / "out.npy").tolist() == [0, 2, 4, 6]

    final = pumice_command("inspect", "double.ir", "--target", "vulkan", "--after", "final", cwd=tmp_path).stdout
    (tmp_path / "final.ir").write_text(final)
    for name in ("double", "final"):
        pumice_command("compile", f"{name}.ir", "-o", f"{name}.spv", cwd=tmp_path)
    assert_valid_spirv((tmp_path / "final.spv").read_bytes())
    assert (tmp_path / "final.spv").read_bytes() == (tmp_path / "double.spv").read_bytes()

    assert "form placed" in pumice_command("inspect", "double.ir", "--passes", "lay_out_memory", cwd=tmp_path).stdout
    refused = pumice_command("inspect", "double.ir", "--passes", "widen", cwd=tmp_path)
    assert refused.stderr == "error: widen takes the form planned, but was given kernel\n"
    assert "partly fitted" in pumice_command("run", "final.ir", "int32[4]", "--block", "4", cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("zext", "stretch", 6, "no operation 'stretch'"),
        ("mul %index", "mul %nothing", 7, "%nothing is not defined"),
        ("i64 4", "i32 4", 7, "does not fit"),
        ("thread_id[0]", "subgroup_lane", 5, "not legal in the form kernel"),
        ("size=8", "size=0x8", 2, "size is not JSON"),
        ("size=8", "size=", 2, "cannot read this"),
        ("}\n", "", 11, "ends too early"),
    ],
)
def test_a_mistake_is_reported_with_its_line(old, new, line, message):
    with pytest.raises(pumice.CompileError, match=message) as caught:
        pumice.compile(DOUBLE.replace(old, new), language="ir")
    assert caught.value.line == line
