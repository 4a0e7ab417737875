"""The IR's text form and verifier, and single passes on small texts."""

import textwrap
from itertools import chain

import numpy as np
import pytest
from helpers import HEADER
from random_programs import Generator

import pumice
from pumice.frontends import Options, open_library
from pumice.frontends.library import Library
from pumice.ir import ops
from pumice.ir.parser import parse_program
from pumice.ir.printer import print_program
from pumice.ir.program import DataImage
from pumice.ir.target import CPU, Target
from pumice.ir.verifier import InvalidIR, verify
from pumice.passes import pipeline
from pumice.passes.analysis.uniformity import Level, Uniformity
from pumice.passes.optimize.promote_variables import promote
from pumice.passes.optimize.simplify import simplify
from pumice.passes.pipeline import kernels
from pumice.passes.threads.barriers import check_barriers
from pumice.source import Source


def parse(text):
    return parse_program(Source("test.ir", textwrap.dedent(text)))


def kernel(body):
    return parse(f"kernel @k {{\n{body}\n}}")


def stages(text, language, target):
    library = open_library(text, Options(language))
    program = library.program(library.kernels[0])
    return program, chain(kernels.common(program, {}), kernels.for_target(program, target))


@pytest.mark.parametrize("target", [CPU, Target(subgroup_size=8)], ids=["cpu", "vulkan"])
@pytest.mark.parametrize("seed", range(4))
def test_the_text_parses_back_after_every_pass(seed, target):
    program, passes = stages(HEADER + Generator(seed).ptx(), "ptx", target._replace(block=(16, 3, 1)))
    for _ in passes:
        text = print_program(program)
        verify(again := parse(text))
        assert print_program(again) == text


def test_a_shader_s_text_parses_back():
    source = """#version 450
        #extension GL_EXT_buffer_reference : require
        layout(constant_id = 3) const int n = 2;
        layout(buffer_reference) buffer Node { Node next; float values[]; };
        layout(binding = 0) uniform sampler2D image;
        layout(binding = 1) buffer B { Node first; float items[n * 2]; };
        const float table[] = {1, 2, 3};
        void main() { [[unroll]] for (int i = 0; i < n; i++) items[i] = first.next.values[i] * table[i] + texture(image, vec2(1, 2)).x; }"""
    program = open_library(source, Options("glsl", stage="comp")).program("main")
    for _ in kernels.common(program, {}):
        text = print_program(program)
        verify(again := parse(text))
        assert print_program(again) == text


@pytest.mark.parametrize(
    "type",
    [
        "vector<bf16, 64>",
        "matrix<vector<f32, 3>, 4, 16, 1>",
        "cooperative<f16, 3, 16, 8, 2>",
        "array<e4m3, 0, 1>",
        "pointer<struct<L, member<rgb, vector<f32, 3>, 0>, member<rest, array<s8, 0, 1>, 16, NonWritable, None>>, storage>",
        "image<f32, 2D, 0, 1, 0, sampled, Unknown>",
    ],
)
def test_types_parse_back_and_are_interned(type):
    text = f"kernel @k (%0: {type}, %1: {type}) {{\n}}\n"
    program = parse(text)
    assert print_program(program) == text
    assert program.region.params[0].type is program.region.params[1].type


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("%a: i32 = add i32 1, i64 1", "does not fit"),
        ("%a: i32 = fadd i32 1, i32 1", "does not fit"),
        ("%a: i32 = load[shared] i64 0", "does not fit"),
        ("%a: i8 = zext i32 1", "wrong types"),
        ("%a: i32 = if true {\nyield i32 1\n} {\n}", "wrong types or regions"),
        ("loop i32 0 (%i: i32) {\nyield true\n}", "wrong types or regions"),
        ("if true {\n%a: i32 = lane_id\n} {\n}\n%b: i32 = clz %a", "not visible"),
        ("%v: vector<i32, 2> = construct i32 1", "wrong types"),
    ],
)
def test_the_verifier_refuses(body, complaint):
    with pytest.raises(InvalidIR, match=complaint):
        verify(kernel(body))


def test_the_verifier_refuses_a_barrier_that_threads_skip():
    with pytest.raises(InvalidIR, match="not every thread"):
        check_barriers(kernel("%t: i32 = thread_id[0]\n%c: bool = eq %t, i32 0\nif %c {\nbarrier\n} {\n}"))


def test_promotion_then_simplification():
    program = parse("""
        variable @x i32
        kernel @k (%c: bool) {
          set[@x] i32 1
          if %c {
            %old: i32 = get[@x]
            %new: i32 = add %old, i32 2
            set[@x] %new
          } {
          }
          %x: i32 = get[@x]
          %unused: i32 = load[shared] %x
          %a: i32 = add %x, i32 4
          %b: i32 = sub %a, i32 4
          yield %b
        }""")
    promote(program.region)
    simplify(program.region)
    assert print_program(program) == "kernel @k (%0: bool) {\n  %1: i32 = select %0, i32 3, i32 1\n  yield %1\n}\n"


def test_a_counter_is_uniform_inside_a_divergent_loop_but_not_after_it():
    program = kernel("""
        %t: i32 = thread_id[0]
        %last: i32 = loop i32 0 (%i: i32) {
          %next: i32 = add %i, i32 1
          %more: bool = ult %next, %t
          yield %more, %next, %next
        }""")
    loop, levels = program.region.body[1], Uniformity(program.region)
    assert (levels[loop.regions[0].params[0]], levels[loop.results[0]]) == (Level.BLOCK, Level.LANE)


class TextLibrary(Library):
    name, kernels, data = "test.ir", ["k"], DataImage()

    def __init__(self, text):
        self.fingerprint = text

    def program(self, kernel):
        return parse(self.fingerprint)

    def interface(self, kernel):
        return self.program(kernel).interface

    def check(self):
        verify(self.program("k"))


def test_typed_paths_follow_the_declared_layout(device):
    text = """
        interface {}
        shader 2, 1, 1
        root @data pointer<block<B, member<items, array<struct<S, member<a, i32, 0>, member<b, i32, 8>>, 0, 12>, 0>>, storage>, Binding, 0
        root @id pointer<vector<i32, 3>, input>, BuiltIn, LocalInvocationId
        kernel @k {
          %place: vector<i32, 3> = read @id
          %t: i32 = extract[0] %place
          %from: pointer<i32, storage> = path @data, i32 0, %t, i32 0
          %to: pointer<i32, storage> = path @data, i32 0, %t, i32 1
          %value: i32 = read %from
          %count: i32 = native[BitCount, _] %value
          write %to, %count
        }"""
    data = np.arange(6, dtype=np.int32)
    pumice.Module(device, TextLibrary(text)).kernel("k")(1, None, (data,))
    assert data.tolist() == [0, 1, 0, 3, 4, 2]


def operations_after(stage, body, block=(128, 1, 1)):
    text = f"__global__ void k(float* x, int* index, int n) {{ int i = blockIdx.x * blockDim.x + threadIdx.x; {body} }}"
    program, passes = stages(text, "cuda", CPU._replace(block=block))
    pipeline.run(passes, program, stage)
    return {instr.op for instr in program.region.walk()}


@pytest.mark.parametrize(
    "body",
    [
        "if (i < n) x[i] *= x[i + n];",
        "for (; i < n; i += 4096) x[2 * i] = x[n];",
        "x[threadIdx.y * n + threadIdx.x] += 1;",
    ],
)
def test_even_steps_become_vector_accesses(body):
    found = operations_after("accesses", body, (16, 8, 1))
    assert ops.STORE_ROW in found
    assert "for" in body or not found & {ops.LOAD_INDEXED}


def test_only_true_gathers_gather():
    assert ops.GATHER in operations_after("widen", "x[i] = x[index[i]];")


@pytest.mark.parametrize(
    ("body", "needs_machine"),
    [
        ("if (i >= n) return; x[i] = 1; __syncthreads(); x[i] += x[0];", False),
        ("if (threadIdx.x < 32) x[i] = __shfl_xor_sync(~0u, x[i], 1); x[i] += __shfl_sync(~0u, x[i], 0);", False),
        ("int old = *index, was; do { was = old; old = atomicCAS(index, was, was * n); } while (old != was);", False),
        ("while (atomicCAS(index, 0, 1)) {} x[0] += 1; atomicExch(index, 0);", True),
    ],
)
def test_ordinary_kernels_avoid_the_state_machine(body, needs_machine):
    assert (ops.BARRIER_COUNT in operations_after("state-machine", body)) == needs_machine
