"""The AIR front end on small modules of LLVM's text, which reach it as bitcode with opaque pointers."""

import hashlib
import math
import random
import struct

import llvmlite.binding as llvm
import numpy as np
import pytest
from helpers import assert_valid_spirv
from numpy.testing import assert_array_equal

import pumice
from pumice.cli.main import main


def module(body, inputs="", rest="", types=("int", "int")):
    """The kernel `k` has the buffers %x and %y, then `inputs`: the names of built-ins, each an i32 or `NAME:3`."""
    parameters = ["ptr addrspace(1) %x", "ptr addrspace(1) %y"]
    nodes = [
        f'!{{i32 {n}, !"air.buffer", !"air.location_index", i32 {n}, i32 1, !"air.address_space", i32 1, '
        f'!"air.arg_type_name", !"{types[n]}", !"air.arg_name", !"{"xy"[n]}"}}'
        for n in range(2)
    ]
    for number, text in enumerate(["i=thread_position_in_grid", *inputs.split()], 2):
        name, kind = text.removesuffix(":3").split("=")
        parameters.append(f"{'<3 x i32>' if text.endswith(':3') else 'i32'} %{name}")
        nodes.append(f'!{{i32 {number}, !"air.{kind}"}}')
    return f"""define void @k({", ".join(parameters)}) {{
        entry:
          %from = getelementptr i32, ptr addrspace(1) %x, i32 %i
          %to = getelementptr i32, ptr addrspace(1) %y, i32 %i
          {body}
          ret void
        }}
        {rest}
        !air.kernel = !{{!0}}
        !0 = !{{ptr @k, !{{}}, !{{{", ".join(nodes)}}}}}"""


def mapped(body, rest=""):
    """From %a to %r."""
    return module(f"%a = load i32, ptr addrspace(1) %from\n{body}\nstore i32 %r, ptr addrspace(1) %to", rest=rest)


def run(device, text, x, constants=None):
    x, y = np.int32(x), np.zeros(len(x), np.int32)
    device.load(text, language="llvm").kernel("k", constants).dispatch_threads(len(x), 64, (x, y))
    return y.tolist()


def signed(n, bits):
    return (n + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


@pytest.mark.parametrize("bits", [5, 24])
def test_integers_of_odd_widths(device, bits):
    text = mapped(
        f"""%n = trunc i32 %a to i{bits}
        %product = mul i{bits} %n, 1234567
        %quotient = sdiv i{bits} %product, -3
        %shifted = ashr i{bits} %quotient, 1
        %less = icmp slt i{bits} %n, %shifted
        %chosen = select i1 %less, i{bits} %n, i{bits} %shifted
        %r = sext i{bits} %chosen to i32""".replace("1234567", str(signed(1234567, bits)))
    )
    expected = [min(signed(a, bits), int(signed(a * 1234567, bits) / -3) >> 1) for a in range(-50, 50)]
    assert run(device, text, range(-50, 50)) == expected


def test_phis_that_swap_and_a_switch(device):
    text = mapped("""br label %loop
        loop:
          %p = phi i32 [1, %entry], [%q, %loop]
          %q = phi i32 [2, %entry], [%p, %loop]
          %n = phi i32 [%a, %entry], [%next, %loop]
          %next = sub i32 %n, 1
          switch i32 %n, label %loop [i32 0, label %end  i32 5, label %five]
        five:
          %tens = mul i32 %p, 10
          br label %end
        end:
          %r = phi i32 [%p, %loop], [%tens, %five]""")
    assert run(device, text, range(8)) == [1, 2, 1, 2, 1, 10, 20, 10]


def test_null_pointers_stored_pointers_tables_and_packed_structs(device):
    text = mapped(
        """%cell = alloca <{i8, i32}>
        %slot = alloca ptr
        call void @llvm.memset.p0.i64(ptr %slot, i8 0, i64 8, i1 false)
        %field = getelementptr <{i8, i32}>, ptr %cell, i32 0, i32 1
        %entry.at = getelementptr [8 x i32], ptr addrspace(2) @table, i32 0, i32 %a
        call void @llvm.memcpy.p0.p2.i64(ptr %field, ptr addrspace(2) %entry.at, i64 4, i1 false)
        %odd = trunc i32 %a to i1
        br i1 %odd, label %keep, label %look
        keep:
          store ptr %cell, ptr %slot
          br label %look
        look:
          %kept = load ptr, ptr %slot
          %null = icmp eq ptr %kept, null
          br i1 %null, label %end, label %read
        read:
          %place = getelementptr i8, ptr %kept, i32 1
          %value = load i32, ptr %place, align 1
          br label %end
        end:
          %r = phi i32 [-1, %look], [%value, %read]""",
        f"@table = addrspace(2) constant [8 x i32] [{', '.join(f'i32 {n * 1000003}' for n in range(8))}]",
    )
    assert run(device, text, range(8)) == [n * 1000003 if n % 2 else -1 for n in range(8)]


@pytest.mark.parametrize(
    ("name", "expect"),
    [
        ("simd_sum", lambda i, peers: sum(peers)),
        ("simd_prefix_exclusive_sum", lambda i, peers: sum(p for p in peers if p < i)),
        ("quad_max", lambda i, peers: max(p for p in peers if p // 4 == i // 4)),
    ],
)
def test_simd_operations_involve_the_active_lanes(device, name, expect):
    text = mapped(
        f"""%rest = urem i32 %a, 3
        %skip = icmp eq i32 %rest, 0
        br i1 %skip, label %end, label %some
        some:
          %value = call i32 @air.{name}.s.i32(i32 %a)
          br label %end
        end:
          %r = phi i32 [-1, %entry], [%value, %some]""",
        f"declare i32 @air.{name}.s.i32(i32)",
    )
    expected = [expect(i, [p for p in range(110) if p % 3 and p // 32 == i // 32]) if i % 3 else -1 for i in range(110)]
    assert run(device, text, range(110)) == expected


def test_matrices_load_multiply_and_store(device):
    load, store, multiply = (f"@air.simdgroup_matrix_8x8_{name}" for name in ("load", "store", "multiply_accumulate"))
    matrix, pointer = "<64 x float>", "ptr addrspace(1)"
    body = f"""%a = call {matrix} {load}({pointer} %x, i64 20, <2 x i64> <i64 3, i64 1>, i1 false)
        %b = call {matrix} {load}({pointer} %x, i64 20, <2 x i64> zeroinitializer, i1 true)
        %c = call {matrix} {multiply}({matrix} %a, {matrix} %b, {matrix} %a)
        call void {store}({matrix} %c, {pointer} %y, i64 8, <2 x i64> zeroinitializer, i1 false)"""
    rest = f"""declare {matrix} {load}({pointer}, i64, <2 x i64>, i1)
        declare void {store}({matrix}, {pointer}, i64, <2 x i64>, i1)
        declare {matrix} {multiply}({matrix}, {matrix}, {matrix})"""
    x, y = np.random.default_rng(0).integers(-9, 9, (9, 20)).astype(np.float32), np.zeros((8, 8), np.float32)
    device.load(module(body, rest=rest, types=("float", "float")), language="llvm").kernel("k")(1, 32, (x, y))
    assert_array_equal(y, x[1:, 3:11] @ x[:8, :8].T + x[1:, 3:11])


def test_atomics(device):
    call = "i32 @air.atomic.global.sub.s.i32(ptr addrspace(1) %y, i32 %i, i32 0, i32 2, i1 true)"
    text = module(f"call {call}", rest="declare i32 @air.atomic.global.sub.s.i32(ptr addrspace(1), i32, i32, i32, i1)")
    assert run(device, text, range(100))[0] == -4950


def test_an_atomic_minimum_of_floats_is_refused_by_name():
    name = "float @air.atomic.global.min.f32"
    body = f"call {name}(ptr addrspace(1) %y, float 1.0, i32 0, i32 2, i1 true)"
    with pytest.raises(pumice.UnsupportedError, match="atomic min of floats"):
        pumice.compile(module(body, rest=f"declare {name}(ptr addrspace(1), float, i32, i32, i1)"), language="llvm")


def test_ragged_groups(device):
    kinds = "thread_position_in_grid threads_per_grid threadgroup_position_in_grid threadgroups_per_grid"
    kinds += " thread_position_in_threadgroup threads_per_threadgroup dispatch_threads_per_threadgroup"
    body = """%row = extractelement <3 x i32> %v0, i32 1
        %place = getelementptr [10 x [7 x <3 x i32>]], ptr addrspace(1) %y, i32 %row, i32 %i\n"""
    for n in range(7):
        body += f"%p{n} = getelementptr <3 x i32>, ptr addrspace(1) %place, i32 {n}\n"
        body += f"store <3 x i32> %v{n}, ptr addrspace(1) %p{n}, align 16\n"
    text = module(body, " ".join(f"v{n}={kind}:3" for n, kind in enumerate(kinds.split())))
    out = np.zeros((7, 10, 7, 4), np.int32)
    device.load(text, language="llvm").kernel("k").dispatch_threads((10, 7), (4, 3), {"y": out})
    for y, x in np.ndindex(7, 10):
        sizes = [2 if x >= 8 else 4, 1 if y == 6 else 3]
        assert out[y, x, :, :2].tolist() == [[x, y], [10, 7], [x // 4, y // 3], [3, 3], [x % 4, y % 3], sizes, [4, 3]]


SCALED = mapped(
    "%by = load i32, ptr addrspace(2) @scale\n%r = mul i32 %a, %by",
    """@given = internal addrspace(2) externally_initialized constant i32 undef, section "air.fc_initializer"
    @scale = internal addrspace(2) global i32 undef
    @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @start, ptr null}]
    define internal void @start() {
      %value = load i32, ptr addrspace(2) @given
      store i32 %value, ptr addrspace(2) @scale
      ret void
    }
    !air.function_constants = !{!1}
    !1 = !{ptr addrspace(2) @given, !"int", !"scale", i32 7, i1 true}""",
)


def test_function_constants(device):
    assert run(device, SCALED, [1, 2], {"scale": -3}) == [-3, -6]
    assert run(device, SCALED, [1, 2], {7: 5}) == [5, 10]
    for constants, message in [
        (None, "needs values for the constants scale"),
        ({8: 1}, "no constant 8"),
        ({7: 0.5}, "fit"),
    ]:
        with pytest.raises(pumice.Error, match=message):
            run(device, SCALED, [1], constants)


def test_an_open_constant_is_a_specialization_constant():
    shader = pumice.compile(SCALED, language="llvm")
    assert_valid_spirv(shader.spirv)
    assert shader.reflection["entry_points"][0]["function_constants"] == {"scale": 11}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.int32([1]),), r"argument 1 of k \(y\) is missing"),
        ((np.float32([1]), 0), "float32 does not fit"),
        ((0, 0, 0), "no parameter 2"),
    ],
)
def test_wrong_arguments(cpu, arguments, message):
    with pytest.raises(pumice.LaunchError, match=message):
        cpu.load(SCALED, language="llvm").kernel("k", {7: 1})(1, 1, arguments)


def test_errors_name_their_cause():
    with pytest.raises(pumice.UnsupportedError, match=r"k: the function air\.novel\.i32"):
        pumice.compile(mapped("%r = call i32 @air.novel.i32()", "declare i32 @air.novel.i32()"), language="llvm")
    with pytest.raises(pumice.CompileError) as caught:
        pumice.compile("\n\ndefine nonsense", language="llvm")
    assert caught.value.line == 3


def metallib(bitcode):
    tags = {b"NAME": b"k\0", b"TYPE": b"\2", b"HASH": hashlib.sha256(bitcode).digest(), b"OFFT": bytes(24)}
    tags[b"MDSZ"] = struct.pack("<Q", len(bitcode))
    entry = b"".join(tag + struct.pack("<H", len(value)) + value for tag, value in tags.items()) + b"ENDT"
    start = 96 + len(entry)
    sizes = struct.pack("<3Q32x2Q2I", start + len(bitcode), 88, len(entry) + 4, start, len(bitcode), 1, len(entry) + 4)
    return b"MTLB" + bytes(12) + sizes + entry + bitcode


@pytest.mark.parametrize(("suffix", "wrap"), [(".air", bytes), (".metallib", metallib)])
def test_damage_gives_only_pumice_s_errors(tmp_path, suffix, wrap):
    whole, path, rng = wrap(llvm.parse_assembly(SCALED).as_bitcode()), tmp_path / f"é x{suffix}", random.Random(0)
    refused = 0
    for trial in range(600):
        data = bytearray(whole[: rng.randrange(len(whole))] if trial % 6 == 5 else whole)
        if trial % 6 in (1, 2, 3, 4):
            data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        path.write_bytes(data)
        try:
            pumice.compile(path)
        except pumice.Error:
            assert data != whole
            refused += 1
    assert refused > 150


def test_an_old_library_gives_no_sizes(tmp_path):
    whole = metallib(llvm.parse_assembly(SCALED).as_bitcode())
    (path := tmp_path / "k.metallib").write_bytes(whole.replace(b"MDSZ", b"NONE"))
    assert_valid_spirv(pumice.compile(path).spirv)


def test_what_matches_its_checksum_is_not_called_damaged(tmp_path):
    text = mapped("%r = call i32 @air.mul_hi.u.i32(i32 %a)", "declare i32 @air.mul_hi.u.i32(i32)")
    (path := tmp_path / "k.metallib").write_bytes(metallib(llvm.parse_assembly(text).as_bitcode()))
    with pytest.raises(pumice.UnsupportedError, match="k has something that Pumice fails to translate"):
        pumice.compile(path)


@pytest.mark.parametrize("transposed", [False, True])
def test_newer_matrix_loads_have_strides(cpu, transposed):
    matrix = "<64 x float>"
    pair = "<2 x i64>"
    strides = "<i64 10, i64 1>" if transposed else "<i64 1, i64 10>"
    body = f"""%m = call {matrix} @air.simdgroup_matrix_8x8_load.v64f32.p1f32(
          ptr addrspace(1) %x, {pair} <i64 10, i64 10>, {pair} {strides}, {pair} <i64 2, i64 1>)
        call void @air.simdgroup_matrix_8x8_store.v64f32.p1f32(
          {matrix} %m, ptr addrspace(1) %y, {pair} <i64 8, i64 8>, {pair} <i64 1, i64 8>, {pair} zeroinitializer)"""
    rest = f"""declare {matrix} @air.simdgroup_matrix_8x8_load.v64f32.p1f32(ptr addrspace(1), {pair}, {pair}, {pair})
        declare void @air.simdgroup_matrix_8x8_store.v64f32.p1f32({matrix}, ptr addrspace(1), {pair}, {pair}, {pair})"""
    x = np.arange(100, dtype=np.float32).reshape(10, 10)
    y = np.zeros((8, 8), np.float32)
    cpu.load(module(body, rest=rest, types=("float", "float")), language="llvm").kernel("k")(1, 32, (x, y))
    assert_array_equal(y, (x.T if transposed else x)[1:9, 2:10])


def test_the_command_line(tmp_path, capsys):
    (path := tmp_path / "k.metallib").write_bytes(metallib(llvm.parse_assembly(SCALED).as_bitcode()))
    np.save(x := tmp_path / "x.npy", np.int32([1, 2, 3]))
    assert not main(["run", str(path), str(x), f"int32[3]:{x}", "--threads", "3", "--block", "2", "-C", "scale=4"])
    assert not main(["compile", str(path), "-o", str(tmp_path)])
    assert_valid_spirv((tmp_path / "k.spv").read_bytes())
    assert not main(["inspect", str(path), "-k", "?"])
    assert np.load(x).tolist() == [4, 8, 12]
    assert (
        capsys.readouterr().out == "k\n  0: x: buffer of int32\n  1: y: buffer of int32\n  constant 7: scale: int32\n"
    )


# Metal's bounds in ulp without fast maths, and the function in f64.
MATHS = {
    name: (4, getattr(np, name)) for name in "exp exp2 log log2 log10 sin cos sinh cosh asin acos asinh acosh".split()
}
MATHS |= {
    "tan": (6, np.tan),
    "atan": (5, np.atan),
    "tanh": (5, np.tanh),
    "atanh": (5, np.atanh),
    "sqrt": (0.5, np.sqrt),
}
MATHS |= {
    "exp10": (4, lambda x: 10**x),
    "round": (0, lambda x: np.trunc(x + np.copysign(0.5, x))),
    "rint": (0, np.rint),
}
BINARY = {"pow": (16, np.pow), "atan2": (6, np.atan2), "fmod": (0, np.fmod)}
EDGES = [
    0.0,
    -0.0,
    1,
    -1,
    0.5,
    -0.5,
    2,
    -2,
    3,
    -3,
    2.5,
    0.49999997,
    math.inf,
    -math.inf,
    math.nan,
    3e38,
    2e-38,
    math.pi,
]


@pytest.mark.parametrize("name", [*MATHS, *BINARY])
def test_maths(device, name):
    (bound, function), count, rng = (MATHS | BINARY)[name], 1 + (name in BINARY), np.random.default_rng(0)
    wide = rng.standard_normal((2, 3000)) * 2.0 ** rng.integers(-100, 125, (2, 3000))
    parts = [
        np.reshape(np.meshgrid(EDGES, EDGES), (2, -1)),
        wide,
        rng.uniform(-2, 2, (2, 3000)),
        rng.uniform(-90, 90, (2, 3000)),
    ]
    x, y = np.concatenate(parts, 1).astype(np.float32)
    with np.errstate(all="ignore"):
        exact = function(*(v.astype(float) for v in (x, y)[:count]))
        expected = exact.astype(np.float32)
    body = f"""%a = load float, ptr addrspace(1) %from
        %b = load float, ptr addrspace(1) %to
        %r = call float @air.{name}.f32({", ".join(["float %a", "float %b"][:count])})
        store float %r, ptr addrspace(1) %to"""
    text = module(body, rest=f"declare float @air.{name}.f32({', '.join(['float'] * count)})", types=("float", "float"))
    device.load(text, language="llvm").kernel("k").dispatch_threads(len(x), 4, (x, y))
    special = ~np.isfinite(expected) | (exact == 0)
    assert_array_equal(y[special], expected[special])
    assert_array_equal(np.signbit(y[exact == 0]), np.signbit(exact[exact == 0]))
    normal = ~special & (abs(expected) > 2e-38)
    assert (abs(y[normal] - exact[normal]) / np.spacing(abs(expected[normal]))).max() <= bound
