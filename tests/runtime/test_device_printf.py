"""A kernel's `printf` writes the bytes that C's does."""

import contextlib
import ctypes
import io
import itertools
import math
import struct

import numpy as np
import pytest
from helpers import cuda_kernel, ptx_kernel

import pumice

# Calls printf with each row of `formats` and of `arguments`, and keeps the results. A row has 32 bytes.
CALLER = """.extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 arguments);
.entry k(.param .u64 formats, .param .u64 arguments, .param .u64 counts, .param .u32 rows) {
  .reg .b64 format, values, result; .reg .b32 left, count; .reg .pred again;
  ld.param.u64 format, [formats]; ld.param.u64 values, [arguments]; ld.param.u64 result, [counts];
  ld.param.u32 left, [rows];
next:
  call (count), vprintf, (format, values);
  st.global.u32 [result], count;
  add.u64 format, format, 32; add.u64 values, values, 32; add.u64 result, result, 4;
  sub.u32 left, left, 1; setp.ne.u32 again, left, 0; @again bra next;
}"""

FLAGS = ["", "-", "+", " ", "#", "0", "#0", "-+"]
FIELDS = [("", []), ("9", []), (".0", []), ("8.3", []), (".", []), ("*", [-7]), ("*.*", [6, 2]), (".*", [-1])]
INTEGERS = [0, -1, 0x12345678_9ABCDE81]
FLOATS = [-0.0, 1.5, -1234.56789e-9, 1e300, math.inf, -math.nan]
TEXTS = [b"", b"caf\xc3\xa9 \xff and more than eight", None]


def conversions():
    """Yields each length modifier and letter, with a value of its C type."""
    for length, letter, value in itertools.product(["hh", "h", "", "l", "ll", "z", "j", "t"], "diouxX", INTEGERS):
        yield length + letter, ctypes.c_int(value) if length in ("hh", "h", "") else ctypes.c_longlong(value)
    for letter, value in itertools.product([*"eEfFgGaA", "lf"], FLOATS):
        yield letter, ctypes.c_double(value)
    yield from (("c", ctypes.c_int(value)) for value in (0, ord("x"), 0xC3))
    yield from (("p", ctypes.c_void_p(value)) for value in (0, 0xABC_00000001))
    yield from (("s", ctypes.c_char_p(text)) for text in TEXTS)


def c_output(format, *values):
    buffer = ctypes.create_string_buffer(1000)
    length = ctypes.CDLL(None).snprintf(buffer, ctypes.c_size_t(len(buffer)), format, *values)
    return buffer.raw[:length]


def test_every_conversion_is_formatted_as_by_c(device, capsysbinary):
    texts = {text: device.array(np.frombuffer(text + b"\0", np.uint8)) for text in TEXTS if text is not None}
    formats = []
    arguments = []
    expected = []
    counts = []
    for flags, (field, stars), (conversion, value) in itertools.product(FLAGS, FIELDS, conversions()):
        format = f"[%{flags}{field}{conversion}]%d\n".encode()
        is_text = conversion == "s" and value.value is not None
        passed = struct.pack("<Q", texts[value.value].address) if is_text else bytes(value)
        packed = struct.pack(f"<{len(stars)}i", *stars)
        packed += bytes(-len(packed) % len(passed))
        formats.append(format)
        arguments.append(packed + passed + struct.pack("<i", 77))
        expected.append(c_output(format, *stars, value, 77))
        counts.append(len(stars) + 2)
    returned = np.zeros(len(formats), np.int32)
    rows = [np.array(table, "S32").view(np.uint8) for table in (formats, arguments)]
    ptx_kernel(device, CALLER)(1, 1, (*rows, returned, len(formats)))
    printed = capsysbinary.readouterr().out.splitlines(keepends=True)
    assert len(printed) == len(expected)
    assert [case for case in zip(formats, printed, expected, strict=True) if case[1] != case[2]] == []
    assert returned.tolist() == counts


def test_strings_and_odd_formats(device, capsysbinary):
    text = r"""__global__ void k(int *out, const char *long_text, const char *nothing) {
        out[0] = printf("%s\n", long_text);
        out[1] = printf(nothing);
        out[2] = printf("no arguments, \xe9, 100%%\n");
        out[3] = printf("%ls|%5.2ls|%lc|%d\n", L"wide", L"wide", L'w', 1);
        out[4] = printf("%y|%5-d|%n|%Lf|%d|%", 2, out, 2.5, 3);
    }"""
    long_text = b"0123456789" * 5000
    out = np.zeros(5, np.int32)
    cuda_kernel(device, text)(1, 1, (out, np.frombuffer(long_text + b"\0", np.uint8).copy(), 0))
    rest = b"\nno arguments, \xe9, 100%\nwide|   wi|w|1\n%y|%5-d|%n|2.500000|3|%"
    assert capsysbinary.readouterr().out == long_text + rest
    assert out.tolist() == [1, -1, 0, 4, 4]


def test_a_precision_ends_the_reading_of_a_string(capsys):
    device = pumice.Device("cpu", check=True)
    text = '__global__ void k(const char *s) { printf("%.12s|%5.*s\\n", s, 2, s + 10); }'
    cuda_kernel(device, text)(1, 1, (device.array(np.frombuffer(b"twelve bytes", np.uint8)),))
    assert capsys.readouterr().out == "twelve bytes|   es\n"


def test_output_can_go_to_a_stream_of_text(cpu):
    with contextlib.redirect_stdout(io.StringIO()) as stream:
        cuda_kernel(cpu, r'__global__ void k() { printf("%c%c\n", 0xC3, 0xA9); }')(1, 1)
    assert stream.getvalue() == "é\n"


def test_the_buffer_can_be_enlarged_before_its_first_use(capsys):
    device = pumice.Device("cpu")
    device.services.set_printf_size(2 << 20)
    length = 9 << 20  # takes 18 MB of the log, which has 16 MB by default
    line = np.append(np.full(length, ord("x"), np.uint8), np.uint8(0))
    cuda_kernel(device, '__global__ void k(const char *s) { printf("%s", s); }')(1, 1, (line,))
    captured = capsys.readouterr()
    assert (len(captured.out), captured.err) == (length, "")
    with pytest.raises(pumice.Error, match="cannot change"):
        device.services.set_printf_size(4 << 20)
