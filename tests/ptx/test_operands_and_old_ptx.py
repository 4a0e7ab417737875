"""Array elements as operands, the forms that only old versions of PTX have, and what the linker finds unparsed."""

import numpy as np
import pytest
from helpers import HEADER

import pumice

REGISTERS = (
    ".reg .u64 out, d<4>; .reg .u32 r<4>; .reg .s32 s; .reg .u16 h<4>; .reg .f32 f<4>; .reg .f64 e<4>; .reg .pred q;"
)
ARRAYS = """.global .u32 g[6] = {10, 11, 12, 13, 14, 15}; .const .u16 c[4] = {20, 21, 22, 23};
.global .v2.u32 pairs[3] = {{30, 31}, {32, 33}, {34, 35}}; .global .u32 square[2][2]; .global .u32 scalar;"""


def program(body, head=HEADER):
    """The body leaves its result in r0."""
    start = f"{REGISTERS} ld.param.u64 out, [p];"
    is_before_1_4 = head.startswith((".version 1.0", ".version 1.3"))
    kernel = f"k {{ .param .u64 p; {start}" if is_before_1_4 else f"k(.param .u64 p) {{ {start}"
    return f"{head}\n.entry {kernel}\n{body};\nst.global.u32 [out], r0; }}"


def result(device, body, head=HEADER, threads=1):
    out = np.zeros(1, np.uint32)
    device.load(program(body, head), language="ptx").kernel("k")(1, threads, (out,))
    return out[0]


def bits(number):
    return np.float32(number).view(np.uint32)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("mov.u64 d0, g[1]; ld.global.u32 r0, [d0]", 11),
        ("ld.global.u32 r0, g[WARP_SZ / 8 - 1]", 13),
        ("ld.global.u8 r0, g[2]", 12),
        ("mov.u32 r1, 2; ldu.global.u32 r0, g[r1 + 3]", 15),
        ("mov.s32 s, -1; ld.u32 r0, g[s + 3]", 12),
        ("mov.u64 d1, 3; ld.const.u16 r0, c[d1 + -1]", 22),
        ("ld.global.v2.u32 {r1, r0}, pairs[2]", 35),
        (".shared .b32 a[8]; mov.u16 h0, 5; st.shared.u32 a[h0], 7; ld.shared.u32 r0, [a + 20]", 7),
        (
            ".shared .b64 a[8]; cvta.shared.u64 d0, a[3]; st.u32 [d0], 8; mov.u32 r1, a[1]; ld.shared.u32 r0, [r1 + 16]",
            8,
        ),
        (".local .u16 a[8]; mov.u32 r1, %tid.x; st.local.u16 a[r1 + 2], 9; ld.local.u16 r0, [a + 4]", 9),
        ("ld.global.u32 r0, [g + 1 << 2]", 11),
        ("ld.global.u32 r0, [g + -4 + 12]", 12),
        ("mov.v4.u32 {r0, r1, r2, r3}, %ntid; add.u32 r0, r0, r2", 2),
    ],
)
def test_addresses(device, body, expected):
    assert result(device, body, HEADER + ARRAYS) == expected


@pytest.mark.parametrize(
    ("body", "error", "complaint"),
    [
        ("mov.u64 d0, scalar[1]", pumice.CompileError, "scalar is not an array"),
        ("ld.global.u32 r0, d0[1]", pumice.CompileError, "d0 is not an array"),
        ("mov.u64 d0, g[f0]", pumice.CompileError, "an index must be"),
        ("mov.u64 d0, g[1.5]", pumice.CompileError, "an index must be"),
        ("mov.u64 d0[1], g", pumice.CompileError, "a destination must be a register"),
        ("ld.global.u32 r0, [pairs.y]", pumice.CompileError, "a name plus a constant"),
        ("mov.u64 d0, generic(c)", pumice.CompileError, "a name plus a constant"),
        ("mov.u64 d0, square[1]", pumice.UnsupportedError, "several dimensions"),
        ("mad.f32 f0, f1, f2, f3", pumice.CompileError, "no form mad.f32"),
    ],
)
def test_bad_operands_are_refused(body, error, complaint):
    with pytest.raises(error, match=complaint):
        pumice.compile(program(body, HEADER + ARRAYS), language="ptx")


FUSED = "mad.f32 f0, 0f3F800001, 0f3F800001, 0fBF800002"  # the product's lowest bit is all that remains
TINY = "0f00000100"


@pytest.mark.parametrize(
    ("version", "target", "body", "expected"),
    [
        ("3.1", "sm_30", FUSED, 2.0**-46),
        ("7.0", "sm_13", FUSED, 2.0**-46),
        ("2.0", "sm_20", "mad.sat.f32 f0, 2.0, 3.0, 1.0", 1),
        ("2.0", "sm_20", f"mad.f32 f0, {TINY}, 2.0, 0.0", 2.0**-140),
        ("1.4", "sm_13", f"mad.f32 f0, {TINY}, 2.0, 0.0", 0),
        ("1.4", "sm_10", f"mul.f32 f0, {TINY}, 1e30", 0),
        ("1.4", "sm_10", f"set.gt.f32.f32 f0, {TINY}, 0.0", 0),
        ("1.4", "sm_13", f"cvt.f64.f32 e0, {TINY}; cvt.rn.f32.f64 f0, e0", 2.0**-141),
        ("2.0", "sm_13", f"cvt.f64.f32 e0, {TINY}; cvt.rn.f32.f64 f0, e0", 0),
        ("1.3", "sm_13", "div.f32 f0, 9.0, 2.0; rcp.f32 f1, 0.5; mul.f32 f0, f0, f1; sqrt.f32 f0, f0", 3),
        ("1.0", "sm_10", "sin.f32 f0, 0.0; cos.f32 f0, f0; ex2.f32 f0, f0; lg2.f32 f0, f0; rsqrt.f32 f0, f0", 1),
        ("1.3", "sm_13", "mad.f64 e0, 4.0, 7.0, 4.0; div.f64 e0, e0, 2.0; sqrt.f64 e0, e0; rsqrt.f64 e0, e0; cvt.rn.f32.f64 f0, e0", 0.5),
        ("2.1", "sm_20\n.reg .f32 %fa<3>;", "mov.f32 %fa2, 6.0; mov.f32 f0, %fa2", 6),
    ],
)  # fmt: skip
def test_old_arithmetic(cpu, version, target, body, expected):
    assert result(cpu, f"{body}; mov.b32 r0, f0", f".version {version}\n.target {target}") == bits(expected)


@pytest.mark.parametrize(
    ("head", "body", "complaint"),
    [
        (".target sm_10, map_f64_to_f32", "add.f64 e0, e1, e2", "map_f64_to_f32"),
        (".target sm_10\n.extern .const[2] .b32 bank[];", "ret", "banks"),
        (".target sm_10\n.const .b32 c;", "ld.const[0].b32 r0, [c]", "banks"),
        (".target sm_10\n.tex .u32 image;", "ret", "texture references"),
        (".target sm_10\n.reg .u32 x; .func f() { mov.u32 x, 1; }", "call f", "only a kernel"),
    ],
)
def test_old_features_are_refused_by_name(head, body, complaint):
    with pytest.raises(pumice.UnsupportedError, match=complaint):
        pumice.compile(program(body, f".version 1.4\n{head}"), language="ptx")


@pytest.mark.parametrize(
    ("name", "taking"),
    [
        ("f", "mov.s64 d0, f"),
        ("f", "mov .u64 d0, /* the address; */ f"),
        ("f", "mov.u32 r1, f; cvt.u64.u32 d0, r1"),
        ("%f", "mov.u64 d0, %f"),
        ("call$f", "mov.u64 d0, call$f"),
    ],
)
def test_an_indirect_call_reaches_a_function_however_its_address_was_taken(cpu, name, taking):
    head = f"{HEADER}.func (.reg .u32 x) {name}() {{ mov.u32 x, 5; }}"
    assert result(cpu, f"{taking}; shape: .callprototype (.reg .u32 _) _ (); call (r0), d0, shape", head) == 5


def test_a_function_that_is_only_called_or_mentioned_is_no_indirect_target(cpu):
    """`bad` would not compile."""
    head = f"{HEADER}.func good() {{ ret; }} .func bad() {{ nonsense; }} .entry other() {{ call.uni bad, (); }}"
    body = "mov.u64 d0, good; // mov.u64 d0, bad;\n shape: .callprototype _ (); call d0, shape; mov.u32 r0, 1"
    assert result(cpu, body, head) == 1


@pytest.mark.parametrize("call", ["call %leave", ".reg .u64 a; ld.global.u64 a, [table]; call a, table"])
def test_an_exit_ends_the_thread_through_any_call(cpu, call):
    head = f"{HEADER}.func %leave() {{ exit; }} .global .u64 table[1] = {{%leave}}; .func middle() {{ {call}; }}"
    assert result(cpu, "mov.u32 r0, 1; st.global.u32 [out], r0; call middle; mov.u32 r0, 2", head) == 1


@pytest.mark.parametrize("declaration", [".global.u32 v = 4", "{}.global .u32 v = 4", "/**/.const/**/.u32 v = 4"])
def test_a_function_may_declare_its_own_data(cpu, declaration):
    assert result(cpu, f"{declaration}; ld.u32 r0, [v]") == 4


@pytest.mark.parametrize(
    ("arrive", "sync"), [("bar.arrive 0, 64", "bar.sync 0"), ("bar.arrive r2, 64", "bar.sync r2"), ("barrier.aligned.arrive 1, 64", "bar.sync 1")]
)  # fmt: skip
def test_an_arrival_pairs_with_a_barrier_that_has_no_count(cpu, arrive, sync):
    """The second warp arrives and then waits for the first, which must get past its barrier without it."""
    body = f""".shared .u32 cell; mov.u32 r1, %tid.x; mov.u32 r2, 0; setp.lt.u32 q, r1, 32; @q bra first;
        st.shared.u32 [cell], 3; {arrive}; bar.sync 2, 64; ld.shared.u32 r0, [cell]; bra end;
        first: {sync}; ld.shared.u32 r0, [cell]; bar.sync 3, 32; add.u32 r0, r0, 1; st.shared.u32 [cell], r0; bar.sync 2, 64;
        end:"""
    assert result(cpu, body, threads=64) == 4
