"""Through the Python interface, the host's floating-point mode reaches neither kernels nor what prepares them."""

import ctypes
import platform
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from helpers import HEADER, cuda_kernel

from pumice import Device

LIBC = ctypes.CDLL(None)
# What to flip in x86's MXCSR: the rounding, flush-to-zero with denormals-are-zero, and the masks of the exceptions.
MODES = {"downward": 0x2000, "upward": 0x4000, "flushing": 0x8040, "trapping": 0x0E80}
MXCSR, FLAGS = 1, 0x3F  # the word of femode_t, and its exception flags

pytestmark = [
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the modes are set through MXCSR"),
    pytest.mark.parametrize("mode", MODES),
]


def current_mode():
    words = (ctypes.c_uint32 * 2)()
    LIBC.fegetmode(words)
    words[MXCSR] &= ~FLAGS
    return words


@contextmanager
def host_mode(name):
    before, changed = current_mode(), current_mode()
    changed[MXCSR] ^= MODES[name]
    LIBC.fesetmode(changed)
    try:
        yield
        assert current_mode()[MXCSR] == changed[MXCSR]
    finally:
        LIBC.fesetmode(before)


def bits(*values):
    return np.float32(values).view(np.uint32).tolist()


@pytest.mark.parametrize("name", ["cpu", "vulkan"])
def test_kernels_and_their_arguments(name, mode):
    text = """__global__ void k(float* out, float tiny, float tenth, float seventh, float zero) {
        out += 4 * blockIdx.x; out[0] = tiny * 0.5f; out[1] = tenth + seventh; out[2] = tenth; out[3] = seventh / zero; }"""
    right = bits(2.0**-141, np.float32(0.1) + np.float32(0.7), 0.1, np.inf) * 64
    out, tiny = np.zeros(256, np.uint32), 2.0**-140
    with host_mode(mode):
        cuda_kernel(Device(name), text)(64, 1, (out, tiny, 0.1, 0.7, 0.0))
    assert out.tolist() == right


def test_folded_constants(cpu, mode):
    text = f""".entry {mode}(.param .u64 p) {{ .reg .b64 a; .reg .f32 x, y, z; ld.param.u64 a, [p];
        div.rn.f32 x, 0f3F800000, 0f40400000; add.rn.f32 y, 0f3F800000, 0f30800000; mul.rn.f32 z, 0f00800000, 0f3F000000;
        st.global.f32 [a], x; st.global.f32 [a + 4], y; st.global.f32 [a + 8], z; }}"""
    out = np.zeros(3, np.uint32)
    module = cpu.load(HEADER + text, language="ptx")
    with host_mode(mode):
        module.kernel(mode)(1, 1, (out,))
    assert out.tolist() == bits(1 / 3, 1, 2.0**-127)


def test_printf(device, mode, capfd):
    kernel = cuda_kernel(device, '__global__ void k(double x) { printf("%.0f %.0f", x, 2 * x); }')
    with host_mode(mode):
        kernel(1, 1, (0.375,))
        device.synchronize()
    assert capfd.readouterr().out == "0 1"


def test_a_repeated_launch(device, mode):
    kernel = cuda_kernel(
        device, "__global__ void k(float* out, float a, float b, float c) { out[0] = a; out[1] = b; out[2] = c; }"
    )
    tiny = 0.0 if mode == "trapping" else np.float32(2.0**-140)  # the host itself traps on converting a subnormal
    out, values = device.zeros(3, np.uint32), (0.1, 0.7, tiny)
    kernel(1, 1, (out, *values))
    with host_mode(mode):
        kernel(1, 1, (out, *values))
    assert out.numpy().tolist() == bits(*values)


def test_a_process_that_has_the_mode_from_its_start(mode):
    """Pumice's modules are imported in that mode too."""
    script = """import ctypes, hashlib, os, sys, tempfile, numpy as np
libc, words, x = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(), np.float32([0, 0.1, 3, 1e-40])
libc.fegetmode(words)
words[1] ^= int(sys.argv[1])
libc.fesetmode(words)
import pumice
shader = "#version 460\\nlayout(binding = 0) buffer B { float x[]; };\\nvoid main() { x[0] = 0.1 * 0.7; x[1] = 1e-40; x[2] = 0.3; }"
print(hashlib.sha256(pumice.compile(shader, language="glsl", stage="comp").spirv).hexdigest())
text = "__device__ float d = 0.7; __global__ void k(float* x) { x += threadIdx.x; *x = fmaf(*x, 0.1 * d, __sinf(*x)); }"
with tempfile.TemporaryDirectory() as os.environ["PUMICE_CACHE_DIR"]:
    for name in ("cpu", "vulkan"):
        pumice.Device(name).load(text, language="cuda").kernel("k")(1, 4, (x,))
        print(x.view(np.uint32))"""
    plain, changed = (subprocess.check_output([sys.executable, "-c", script, str(flips)]) for flips in (0, MODES[mode]))
    assert changed == plain
