"""Compile time and memory of a kernel, and of one ten times as large, each in a new process.

Usage: scripts/with-tools python benchmarks/scaling.py
"""

import multiprocessing
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import pumice

HEAD = """.version 8.0\n.target sm_80\n.address_size 64
.visible .entry k(.param .u64 p) {
  .reg .u64 a, b; .reg .u32 t, n, s; .reg .f32 x, y; .reg .pred q; .shared .align 4 .f32 tile[2048];
  ld.param.u64 a, [p]; mov.u32 t, %tid.x; mad.wide.u32 a, t, 4, a; ld.global.f32 x, [a];
  mov.u32 s, tile; mad.lo.u32 s, t, 4, s;
"""
PIECES = {
    "arithmetic": "fma.rn.f32 y, x, x, N.0; sub.f32 x, y, x; abs.f32 y, x; mul.f32 x, y, 0.5; min.f32 x, x, 9.0;",
    "memory": "ld.global.f32 y, [a + 4 * N]; add.f32 x, x, y; st.global.f32 [a + 512 * N], x;",
    "branches": "setp.lt.f32 q, x, N.0; @q bra L_N; ld.global.f32 y, [a + 4 * N]; add.f32 x, x, y; L_N: abs.f32 x, x;",
    "loops": "mov.u32 n, 0; L_N: fma.rn.f32 x, x, 0.5, N.0; add.u32 n, n, 1; setp.lt.u32 q, n, t; @q bra L_N;",
    "barriers": "st.shared.f32 [s], x; bar.sync 0; ld.shared.f32 y, [s + 4 * (N % 9)]; add.f32 x, x, y; bar.sync 0;",
}


def measure(shape, count, route):
    """Seconds and megabytes, past those that a first small kernel takes."""

    def build(count):
        text = HEAD + "\n".join(PIECES[shape].replace("N", str(n)) for n in range(count)) + "st.global.f32 [a], x; }"
        start = time.perf_counter()
        if route == "SPIR-V":
            pumice.compile(text, language="ptx")
        else:
            device.load(text, language="ptx").kernel("k")(1, 128, (data,))
        return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    with tempfile.TemporaryDirectory() as folder:
        os.environ["PUMICE_CACHE_DIR"] = folder
        device = pumice.Device("cpu")
        data = device.zeros(1 << 20, np.float32)
        _, before = build(2)
        seconds, after = build(count)
    return seconds, after - before


def afresh(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, *arguments).result()


def main():
    for route in ("SPIR-V", "CPU"):
        for shape in PIECES:
            (time_1, memory_1), (time_10, memory_10) = (afresh(shape, count, route) for count in (200, 2000))
            print(f"{route:7}{shape:11}{time_1:6.2f} s{time_10:7.2f} s{time_10 / time_1:6.1f}x", end="")
            print(f"{memory_1:8.1f} MB{memory_10:7.1f} MB", flush=True)


if __name__ == "__main__":
    main()
