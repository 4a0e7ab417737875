"""Fifteen kernels of other shapes than those of kernels.py. They were at hand while the CPU device was tuned.

Usage: benchmarks/with-peers python benchmarks/race.py cpu --kernels more_kernels
"""

import numpy as np
import workload
from numpy.lib.stride_tricks import sliding_window_view

f32 = np.float32
i32 = np.int32
u32 = np.uint32
rng = np.random.default_rng(2)


class Work(workload.Workload):
    """Adds bytes, and shuffles within eight lanes, which every peer's subgroups have."""

    def cuda(self):
        return "#define BYTE unsigned char\n#define SHUFFLE_XOR(v, m) __shfl_xor_sync(~0u, v, m)\n" + super().cuda()

    def opencl(self):
        return "#define BYTE uchar\n#define SHUFFLE_XOR intel_sub_group_shuffle_xor\n" + super().opencl()

    def glsl(self):
        extensions = [
            "EXT_shader_explicit_arithmetic_types_int8",
            "EXT_shader_8bit_storage",
            "KHR_shader_subgroup_shuffle",
        ]
        head = "".join(f"#extension GL_{name} : require\n" for name in extensions)
        return (
            super().glsl().replace("\n", f"\n{head}#define BYTE uint8_t\n#define SHUFFLE_XOR subgroupShuffleXor\n", 1)
        )


def line(name, body, threads, block, buffers, expected, shared=(), **options):
    scalars = {"n": i32(options.pop("n", threads))}
    return Work(name, body, (threads // block, 1), (block, 1), buffers, scalars, expected, [*shared], **options)


def square(name, body, n, block, buffers, expected, **options):
    return Work(name, body, (n // block[0], n // block[1]), block, buffers, {"n": i32(n)}, expected, **options)


def bitonic():
    x = rng.integers(0, 1 << 30, 1 << 18, dtype=i32)
    body = """keys[LX] = x[gx];
    SYNC;
    for (int k = 2; k <= 256; k <<= 1)
        for (int j = k >> 1; j > 0; j >>= 1) {
            int other = LX ^ j;
            if (other > LX) {
                int a = keys[LX], b = keys[other];
                if (((LX & k) == 0) == (a > b)) { keys[LX] = b; keys[other] = a; }
            }
            SYNC;
        }
    result[gx] = keys[LX];"""
    buffers = {"x": x, "result": np.zeros_like(x)}
    return line("bitonic", body, len(x), 256, buffers, lambda: np.sort(x.reshape(-1, 256)), ["int keys[256]"])


def murmur():
    x = rng.integers(0, 1 << 32, (16, 1 << 18), dtype=u32)
    body = """uint h = 0u;
    for (int i = 0; i < 16; i++) {
        uint k = x[i * n + gx] * 0xcc9e2d51u;
        h ^= (k << 15 | k >> 17) * 0x1b873593u;
        h = (h << 13 | h >> 19) * 5u + 0xe6546b64u;
    }
    result[gx] = (h ^ h >> 16) % 1000003u;"""

    def expected():
        h = np.zeros_like(x[0])
        for k in x * u32(0xCC9E2D51):
            h ^= (k << 15 | k >> 17) * u32(0x1B873593)
            h = (h << 13 | h >> 19) * u32(5) + u32(0xE6546B64)
        return (h ^ h >> 16) % 1000003

    return line("murmur", body, x.shape[1], 128, {"x": x, "result": np.zeros_like(x[0])}, expected)


def hash_lookup():
    table = np.zeros(1 << 16, u32)
    keys = rng.integers(1, 80000, 1 << 19, dtype=u32)
    for key in range(1, 40000):
        slot = key * key * 2654435761 % 2**32 >> 16
        while table[slot]:
            slot = slot + 1 & 0xFFFF
        table[slot] = key
    body = """uint key = keys[gx], slot = key * key * 2654435761u >> 16;
    while (table[slot] != key && table[slot] != 0u) slot = (slot + 1u) & 65535u;
    result[gx] = table[slot] == key ? 1 : 0;"""
    buffers = {"table": table, "keys": keys, "result": np.zeros(len(keys), i32)}
    return line("hash_lookup", body, len(keys), 128, buffers, lambda: (keys < 40000).astype(i32))


def binary_search():
    table = np.sort(rng.random(50000, f32))
    x = rng.random(1 << 18, f32)
    body = """int low = 0, high = n;
    float wanted = x[gx];
    while (low < high) {
        int middle = (low + high) / 2;
        if (table[middle] < wanted) low = middle + 1; else high = middle;
    }
    result[gx] = low;"""
    buffers = {"table": table, "x": x, "result": np.zeros(len(x), i32)}
    return line("binary_search", body, len(x), 256, buffers, lambda: np.searchsorted(table, x), n=len(table))


def convolve_2d():
    x = rng.random((1024, 1024), f32)
    taps = rng.random((5, 5), f32)
    body = """float sum = 0.0f;
    for (int j = -2; j <= 2; j++)
        for (int i = -2; i <= 2; i++)
            sum += taps[(j + 2) * 5 + i + 2] * x[min(max(gy + j, 0), n - 1) * n + min(max(gx + i, 0), n - 1)];
    result[gy * n + gx] = sum;"""

    def expected():
        return np.einsum("yxji,ji->yx", sliding_window_view(np.pad(x, 2, "edge"), (5, 5)), taps)

    return square("convolve_2d", body, len(x), (16, 16), {"x": x, "taps": taps, "result": np.zeros_like(x)}, expected)


def fir():
    n = 1 << 20
    x = rng.random(n + 63, f32)
    taps = rng.random(64, f32)
    body = """window[LX] = x[gx];
    if (LX < 63) window[LX + 256] = x[gx + 256];
    SYNC;
    float sum = 0.0f;
    for (int k = 0; k < n; k++) sum += taps[k] * window[LX + k];
    result[gx] = sum;"""
    buffers = {"x": x, "taps": taps, "result": np.zeros(n, f32)}
    return line("fir", body, n, 256, buffers, lambda: np.correlate(x, taps), ["float window[320]"], n=64)


def dgemv():
    a = rng.random((2048, 512))
    x = rng.random(512)
    body = """double sum = 0;
    for (int k = 0; k < n; k++) sum += a[gx * n + k] * x[k];
    result[gx] = sum;"""
    return line("dgemv", body, len(a), 64, {"a": a, "x": x, "result": np.zeros(len(a))}, lambda: a @ x, n=len(x))


def newton():
    x = 1 + rng.random(1 << 18)
    body = """double a = x[gx], r = a;
    for (int k = 0; k < n; k++) r -= (r * r * r - a) / (3 * r * r);
    result[gx] = r;"""
    return line("newton", body, len(x), 128, {"x": x, "result": np.zeros_like(x)}, lambda: np.cbrt(x), n=12)


def grey():
    x = rng.integers(0, 256, (1 << 22, 3), dtype=np.uint8)
    body = "result[gx] = TO_BYTE((77 * I(x[3 * gx]) + 150 * I(x[3 * gx + 1]) + 29 * I(x[3 * gx + 2])) >> 8);"
    body = f"\n#ifdef VULKAN\n#define TO_BYTE BYTE\n#else\n#define TO_BYTE (BYTE)\n#endif\n{body}"
    buffers = {"x": x, "result": np.zeros(len(x), np.uint8)}
    return line("grey", body, len(x), 256, buffers, lambda: x @ [77, 150, 29] >> 8)


def shuffle_norm():
    x = rng.random(1 << 21, f32)
    body = """float v = x[gx], sum = v;
    for (int m = 4; m > 0; m >>= 1) sum += SHUFFLE_XOR(sum, m);
    v -= sum / 8.0f;
    float squares = v * v;
    for (int m = 4; m > 0; m >>= 1) squares += SHUFFLE_XOR(squares, m);
    result[gx] = v * RSQRT(squares / 8.0f + 0.001f);"""

    def expected():
        groups = x.reshape(-1, 8)
        return (groups - groups.mean(1, keepdims=True)) / np.sqrt(groups.var(1, keepdims=True) + 0.001)

    return line("shuffle_norm", body, len(x), 128, {"x": x, "result": np.zeros_like(x)}, expected)


def collatz():
    n = 1 << 16
    body = """uint v = U(gx + 1);
    int steps = 0;
    while (v != 1u) { if (v % 2u == 0u) v /= 2u; else v = 3u * v + 1u; steps++; }
    result[gx] = steps;"""

    def expected():
        v = np.arange(1, n + 1)
        steps = np.zeros(n, i32)
        while (live := v != 1).any():
            v = np.where(live, np.where(v % 2, 3 * v + 1, v // 2), 1)
            steps = steps + live
        return steps

    return line("collatz", body, n, 128, {"result": np.zeros(n, i32)}, expected)


def scatter_add():
    x = (rng.integers(0, 4096, 1 << 20) * rng.random(1 << 20) ** 4).astype(i32)
    body = "if (x[gx] > 8) ATOMIC_ADD(result[x[gx]], 1); else if (x[gx] == 0) ATOMIC_ADD(result[0], 1);"
    buffers = {"x": x, "result": np.zeros(4096, i32)}
    return line("scatter_add", body, len(x), 256, buffers, lambda: np.bincount(x[(x > 8) | (x == 0)], minlength=4096))


def matmul():
    a, b = rng.random((2, 384, 384), f32)
    body = """float sum = 0.0f;
    for (int k = 0; k < n; k++) sum += a[gy * n + k] * b[k * n + gx];
    result[gy * n + gx] = sum;"""
    return square("matmul", body, len(a), (16, 16), {"a": a, "b": b, "result": np.zeros_like(a)}, lambda: a @ b)


def nearest():
    points = rng.random((1 << 18, 3), f32)
    centres = rng.random((64, 3), f32)
    body = """float least = 1e30f;
    int best = 0;
    for (int c = 0; c < n; c++) {
        float sum = 0.0f;
        for (int k = 0; k < 3; k++) { float d = points[3 * gx + k] - centres[3 * c + k]; sum += d * d; }
        if (sum < least) { least = sum; best = c; }
    }
    result[gx] = best;"""

    def expected():
        return np.argmin([((points - centre) ** 2).sum(1) for centre in centres], 0)

    buffers = {"points": points, "centres": centres, "result": np.zeros(len(points), i32)}
    return line("nearest", body, len(points), 128, buffers, expected, n=len(centres), may_differ=1e-4)


def life():
    x = rng.integers(0, 2, (1024, 1024), dtype=i32)
    body = """int around = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++) around += x[(gy + j + n) % n * n + (gx + i + n) % n];
    result[gy * n + gx] = around == 3 || (around == 4 && x[gy * n + gx] == 1) ? 1 : 0;"""

    def expected():
        around = sliding_window_view(np.pad(x, 1, "wrap"), (3, 3)).sum((2, 3))
        return ((around == 3) | (around == 4) & (x == 1)).astype(i32)

    return square("life", body, len(x), (32, 4), {"x": x, "result": np.zeros_like(x)}, expected)


WORKLOADS = [bitonic, murmur, hash_lookup, binary_search, convolve_2d, fir, dgemv, newton, grey, shuffle_norm, collatz]
WORKLOADS += [scatter_add, matmul, nearest, life]
