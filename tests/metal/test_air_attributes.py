"""Each attribute of a Metal function is honoured, or refused by name."""

import subprocess

import pytest
from helpers import assert_valid_spirv
from metal.test_air import mapped, module, run
from metal.test_air_resources import DECLARATIONS, IMAGES, kernel, sampling

import pumice
from pumice.frontends import Options, open_library
from pumice.ir import ops
from pumice.ir.flow import reachable


def fragment(body="", parameter="", node="", rest=""):
    return f"""define <4 x float> @paint({parameter}) {{
          {body}
          ret <4 x float> zeroinitializer
        }}
        {rest}
        !air.fragment = !{{!0}}
        !0 = !{{ptr @paint, !{{!{{!"air.render_target", i32 0}}}}, !{{{node}}}}}"""


def sampler_state(first, second=0):
    return f"@__air_sampler_state = internal addrspace(2) constant [2 x i64] [i64 {first}, i64 {second}]"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((2 << 9, 0), "bicubic"),
        ((2 << 11, 0), "bicubic"),
        ((1 << 58, 0), "minimum or maximum reduction"),
        ((0, 0x3C00), "bias"),
    ],
)
def test_samplers_that_would_filter_wrongly_are_refused(cpu, words, message):
    with pytest.raises(pumice.UnsupportedError, match=message):
        kernel(cpu, IMAGES, sampling("@__air_sampler_state", (1, 1)), f"{DECLARATIONS}\n{sampler_state(*words)}")


def test_the_reflection_has_a_sampler_s_anisotropy():
    text = fragment(
        """%texel = call {<4 x float>, i8} @air.sample_texture_2d.v4f32(ptr addrspace(1) %source,
            ptr addrspace(2) @__air_sampler_state, <2 x float> zeroinitializer, i1 true, <2 x i32> zeroinitializer,
            i1 false, float 0.0, float 0.0, i32 0)""",
        IMAGES[0][0],
        f"!{{i32 0, {IMAGES[0][1]}}}",
        f"{DECLARATIONS}\n{sampler_state(7 << 20)}",
    )
    (entry,) = pumice.compile(text, language="llvm").reflection["entry_points"]
    assert [found["state"]["max_anisotropy"] for found in entry["descriptors"] if "state" in found] == [8]


@pytest.mark.parametrize(
    "attribute",
    [
        '!"air.raster_order_group", i32 0',
        '!"air.struct_type_info", !{i32 0, i32 4, i32 0, !"int", !"count", !"air.raster_order_group", i32 0}',
    ],
    ids=["argument", "member"],
)
def test_raster_order_groups_are_refused(attribute):
    node = f'!{{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, {attribute}, !"air.arg_name", !"layers"}}'
    with pytest.raises(pumice.UnsupportedError, match="raster order group of layers"):
        pumice.compile(fragment(parameter="ptr addrspace(1) %layers", node=node), language="llvm")


@pytest.mark.parametrize("attribute", ["", ', !"air.invariant"'])
def test_an_invariant_position(attribute):
    text = f"""define <4 x float> @place() {{ ret <4 x float> zeroinitializer }}
        !air.vertex = !{{!0}}
        !0 = !{{ptr @place, !{{!{{!"air.position"{attribute}}}}}, !{{}}}}"""
    spirv = pumice.compile(text, language="llvm").spirv
    assert_valid_spirv(spirv)
    listing = subprocess.run(["spirv-dis", "-"], input=spirv, capture_output=True, check=True).stdout
    assert (b" Invariant" in listing) == bool(attribute)


@pytest.mark.parametrize("volatile", [False, True])
def test_copies_and_fills_keep_their_volatility(volatile):
    flag = f"i1 {int(volatile)}"
    text = module(
        f"""call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 4 %to, ptr addrspace(1) align 4 %from, i64 4, {flag})
        call void @llvm.memset.p1.i64(ptr addrspace(1) align 4 %from, i8 0, i64 4, {flag})"""
    )
    program = open_library(text, Options(language="llvm")).program("k")
    (call,) = (instr for instr in program.entry.region.body if instr.op is ops.CALL)
    body = [instr for block in reachable(call.attr.flow) for instr in block.region.body]
    assert [instr.attr.volatile for instr in body if instr.op in (ops.LOAD, ops.STORE)] == [volatile] * 3


def test_a_vector_is_uniform_only_if_all_its_elements_are(device):
    text = mapped(
        """%pair = insertelement <2 x i32> zeroinitializer, i32 %a, i32 1
        %uniform = call i1 @air.is_uniform.v2i32(<2 x i32> %pair)
        %r = zext i1 %uniform to i32""",
        "declare i1 @air.is_uniform.v2i32(<2 x i32>)",
    )
    assert run(device, text, [7] * 32 + [*range(32)]) == [1] * 32 + [0] * 32
