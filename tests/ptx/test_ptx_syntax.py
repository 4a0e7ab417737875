"""What the PTX front end accepts, and how it refuses the rest."""

import random
import runpy
import struct
from pathlib import Path

import cramjam
import numpy as np
import pytest
from helpers import HEADER, ptx_kernel
from random_programs import Generator

import pumice

FRAME = """.entry k(.param .u64 out) {{ .reg .b64 a; .reg .b32 r; .reg .pred p; ld.param.u64 a, [out];
{}
st.u32 [a], r; }}"""


def result_of(device, body, module=""):
    out = np.zeros(1, np.int32)
    ptx_kernel(device, module + FRAME.format(body), "k")(1, 1, (out,))
    return out[0]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("mov.u32 r, 1 + 2 * 3 << 1;", 14),
        ("mov.u32 r, (7 > 3) ? -9 / 2 : 0;", -4),
        ("mov.u32 r, 0x10U | 010 | 0b1 | ~-3;", 27),
        ("mov.u32 r, WARP_SZ;", 32),
        ("mov.f32 r, 1.5e0;", 0x3FC00000),
        ("mov.f32 r, 0d3FF8000000000000;", 0x3FC00000),
        ("mov.b32 r, 0f7F800001;", 0x7F800001),
        ("mov.u32 r, 1; { add.u32 r, r, 1; .reg .b32 r; mov.u32 r, 9; }", 2),
        (".reg .b32 %x<2>; mov.u32 %x1, 4; { .reg .b32 %x<1>; mov.u32 %x0, 1; add.u32 r, %x0, %x1; }", 5),
        ("mov.u32 r, 1; { bra END; END: } add.u32 r, r, 2; { bra END; } mov.u32 r, 0; END:", 3),
        (".reg .v2 .b16 v; mov.b16 v.x, 1; mov.b16 v.g, 2; mov.b32 r, v;", 0x20001),
        (".local .b8 x; st.local.b8 [x], 0xFE; ld.local.s8 r, [x];", -2),
        ("setp.eq.u32 _|p, 1, 2; selp.b32 r, 1, 2, p; /* } */ // {", 1),
        (".global .u32 own[2][2] = {{1}, {3, 4}}; ld.global.u32 r, [own+8];", 3),
    ],
)
def test_statements(cpu, body, expected):
    assert result_of(cpu, body) == expected


def test_an_address_stored_in_single_bytes(cpu):
    masks = ", ".join(f"{0xFF << 8 * n:#x}(generic(cells)+4)" for n in range(8))
    module = f".global .u32 cells[] = {{5, 6}}; .global .align 8 .u8 packed[9] = {{{masks}, 7}};"
    assert result_of(cpu, ".reg .b64 q; ld.global.u64 q, [packed]; ld.u32 r, [q];", module) == 6


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("frob.u32 r, r;", "there is no instruction frob"),
        ("add.u32 r, r;", "takes 3 operands, not 2"),
        ("add.sat.u64 a, a, a;", "add has no form add.sat.u64"),
        ("add.u32 r, r, q;", "q is not declared"),
        ("add.u32 r, r, a;", "a is .b64, but this operand is .u32"),
        ("add.u32 5, r, r;", "expected a name"),
        ("add.u32 r, r, 1.5;", "a float cannot be used as .u32"),
        ("add.u32 r, r r;", "expected ',' or ';'"),
        (".reg .b32 r;", "already declared"),
        (".reg .b32 x<2>; mov.u32 x2, 0;", "x2 is not declared"),
        ("{ INNER: } bra INNER;", "INNER is not declared"),
        ("mov.u32 r, 1 / 0;", "has no value"),
        ("ld.v2.u32 {r}, [a];", "expected 2 elements"),
        ("st.param.u64 [out], a;", "read-only"),
        (".local .b8 x[];", "has no length"),
        ("mov.u32 r, " + "(" * 500 + "1" + ")" * 500 + ";", "nested more than"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_point_at_the_line(statement, complaint):
    with pytest.raises(pumice.CompileError, match=complaint) as caught:
        pumice.compile(HEADER + FRAME.format(statement), language="ptx")
    assert (caught.value.file, caught.value.line) == ("<string>", 5)
    assert str(caught.value).endswith("^")


@pytest.mark.parametrize(
    "statement", ["wgmma.fence.sync.aligned;", "barrier.cluster.arrive;", "mov.u32 r, %clusterid.x;", ".reg .b128 q;"]
)
def test_later_architectures_are_refused_by_name(statement):
    with pytest.raises(pumice.UnsupportedError) as caught:
        pumice.compile(HEADER + FRAME.format(statement), language="ptx")
    assert caught.value.line == 5


@pytest.mark.parametrize(
    ("line", "error"),
    [("\tint x = nope;", pumice.CompileError), ('\tasm("griddepcontrol.wait;");', pumice.UnsupportedError)],
)
def test_errors_in_cuda_point_at_the_cuda(tmp_path, line, error):
    path = tmp_path / "k.cu"
    path.write_text(f"__global__ void k() {{\n{line}\n}}")
    with pytest.raises(error) as caught:
        pumice.compile(path)
    assert (caught.value.file, caught.value.line) == (str(path), 2)
    assert line.strip() in str(caught.value)


def test_all_lines_of_inline_assembly_belong_to_its_statement():
    assembly = ".loc 1 6 5\n// begin inline asm\nmov.u32 r, 0;\n.loc 1 7 5\n{}\n// end inline asm\n.loc 1 9 5\n{}"
    for statements, line in [(("frob;", ""), 6), (("", "frob;"), 9)]:
        with pytest.raises(pumice.Error) as caught:
            pumice.compile(HEADER + FRAME.format(assembly.format(*statements)) + '\n.file 1 "k.py"', language="ptx")
        assert (caught.value.file, caught.value.line) == ("k.py", line)


def test_only_the_kernel_that_is_asked_for_is_read(cpu):
    assert result_of(cpu, "mov.u32 r, 3;", ".entry broken() { frob; }") == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("k.ptx", HEADER + FRAME.format("mov.u32 r, 3;")), ("k.cu", "__global__ void k(int* p) {\n*p = 3;\n}")],
    ids=["ptx", "cu"],
)
def test_files_as_editors_save_them(tmp_path, name, text, encoding):
    clean, saved = tmp_path / name, tmp_path / "données $x" / name
    saved.parent.mkdir()
    clean.write_text(text)
    saved.write_text("// café\n" + text, encoding, newline="\r\n")
    assert pumice.compile(saved).spirv == pumice.compile(clean).spirv


def test_damaged_text_raises_only_pumice_errors():
    rng, words = random.Random(0), (HEADER + Generator(3).ptx()).split(" ")
    for _ in range(150):
        damaged = words.copy()
        damaged[rng.randrange(len(words))] = rng.choice(["", "{", "}", "-", "[", ";", "0", "p", rng.choice(words)])
        try:
            pumice.compile(" ".join(damaged), language="ptx")
        except pumice.Error as error:
            assert error.line


def test_a_long_chain_of_exits_does_not_nest(cpu):
    steps = "".join(
        f"ld.volatile.u32 r, [a]; setp.eq.u32 p, r, {n}; @p bra END; red.add.u32 [a], 3;" for n in range(1, 400)
    )
    assert result_of(cpu, f"{steps} END: ld.u32 r, [a];") == 3 * 399


def test_the_table_in_the_docs_is_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/generate_ptx_table.py"))
    assert script["page"]() == script["PAGE"].read_text()


def fat_binary(*entries):
    body = b""
    for kind, arch, flags, compress, text in entries:
        payload = compress(text.encode() + b"\0")
        padded, packed = payload.ljust(len(payload) + 7 & ~7, b"\0"), len(payload) * bool(flags)
        body += (
            struct.pack("<HHIQI8xI8xQ8xQ", kind, 0x101, 64, len(padded), packed, arch, flags, len(text) + 1) + padded
        )
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


@pytest.mark.parametrize(
    ("flags", "compress"),
    [
        (0, bytes),
        (0x2000, lambda data: bytes(cramjam.lz4.compress_block(data, store_size=False))),
        (0x8000, lambda data: bytes(cramjam.zstd.compress(data))),
    ],
    ids=["plain", "lz4", "zstd"],
)
def test_fat_binaries(cpu, tmp_path, flags, compress):
    versions = [(1, arch, flags, compress, HEADER + FRAME.format(f"mov.u32 r, {arch};")) for arch in (52, 75, 90)]
    path, machine_code, out = tmp_path / "k.fatbin", (2, 80, 0, bytes, "\x7fELF"), np.zeros(1, np.int32)
    path.write_bytes(data := fat_binary(machine_code, *versions))
    cpu.load(path).kernel("k")(1, 1, (out,))
    assert out[0] == 75
    path.write_bytes(data[:-20])
    with pytest.raises(pumice.CompileError, match="cut short"):
        cpu.load(path)
    path.write_bytes(fat_binary(machine_code))
    with pytest.raises(pumice.UnsupportedError, match="rebuild it"):
        cpu.load(path)
