"""Fifteen kernels from image processing, learning and simulation, of other shapes than those of the other two lists.

Usage: benchmarks/with-peers python benchmarks/race.py cpu --kernels everyday_kernels
"""

import numpy as np
from more_kernels import line, square
from numpy.lib.stride_tricks import sliding_window_view

f32 = np.float32
i32 = np.int32
u32 = np.uint32
rng = np.random.default_rng(3)


def median():
    n = 1024
    x = rng.random((n + 2, n + 2), f32)
    body = """float v[9];
    for (int i = 0; i < 9; i++) v[i] = x[(gy + i / 3) * (n + 2) + gx + i % 3];
    for (int i = 0; i < 5; i++) {
        int least = i;
        for (int j = i + 1; j < 9; j++) if (v[j] < v[least]) least = j;
        float t = v[i]; v[i] = v[least]; v[least] = t;
    }
    result[gy * n + gx] = v[4];"""
    buffers = {"x": x, "result": np.zeros((n, n), f32)}
    return square("median", body, n, (32, 8), buffers, lambda: np.median(sliding_window_view(x, (3, 3)), (2, 3)))


def insertion():
    x = rng.integers(0, 1 << 20, (16, 1 << 16), dtype=i32)
    body = """int v[16];
    for (int i = 0; i < 16; i++) {
        int key = x[i * n + gx], j = i;
        while (j > 0 && v[j - 1] > key) { v[j] = v[j - 1]; j--; }
        v[j] = key;
    }
    for (int i = 0; i < 16; i++) result[i * n + gx] = v[i];"""
    return line("insertion", body, x.shape[1], 128, {"x": x, "result": np.zeros_like(x)}, lambda: np.sort(x, 0))


def kmeans():
    points = rng.random((1 << 17, 8), f32)
    centres = rng.random((24, 8), f32)
    body = """float best = 1e30f;
    int chosen = 0;
    for (int c = 0; c < 24; c++) {
        float distance = 0.0f;
        for (int k = 0; k < n; k++) { float d = points[gx * n + k] - centres[c * n + k]; distance += d * d; }
        if (distance < best) { best = distance; chosen = c; }
    }
    result[gx] = chosen;"""

    def expected():
        return ((points[:, None] - centres) ** 2).sum(2).argmin(1)

    buffers = {"points": points, "centres": centres, "result": np.zeros(len(points), i32)}
    return line("kmeans", body, len(points), 256, buffers, expected, n=8, may_differ=1e-3)


def blocked_gemm():
    n = 512
    a, b = rng.random((2, n, n), f32)
    body = """float sums[16];
    int t = LY * 16 + LX;
    for (int i = 0; i < 16; i++) sums[i] = 0.0f;
    for (int start = 0; start < n; start += 16) {
        for (int i = 0; i < 4; i++) {
            ta[LX][LY + 16 * i] = a[(BY * 64 + LY + 16 * i) * n + start + LX];
            tb[t / 64 + 4 * i][t % 64] = b[(start + t / 64 + 4 * i) * n + BX * 64 + t % 64];
        }
        SYNC;
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < 4; i++)
                for (int j = 0; j < 4; j++) sums[4 * i + j] += ta[k][4 * LY + i] * tb[k][4 * LX + j];
        SYNC;
    }
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) result[(4 * gy + i) * n + 4 * gx + j] = sums[4 * i + j];"""
    buffers = {"a": a, "b": b, "result": np.zeros_like(a)}
    tiles = ["float ta[16][64]", "float tb[16][64]"]
    work = square("blocked_gemm", body, n, (16, 16), buffers, lambda: a @ b, shared=tiles)
    work.grid = (n // 64, n // 64)
    return work


def sobel():
    n = 2048
    x = rng.integers(0, 256, (n, n), dtype=np.uint8)
    body = """int across = 0, down = 0;
    for (int i = -1; i <= 1; i++)
        for (int j = -1; j <= 1; j++) {
            int pixel = I(x[min(max(gy + i, 0), n - 1) * n + min(max(gx + j, 0), n - 1)]);
            across += pixel * j * (2 - i * i);
            down += pixel * i * (2 - j * j);
        }
    result[gy * n + gx] = SQRT(F(across * across + down * down));"""

    def expected():
        windows = sliding_window_view(np.pad(x.astype(i32), 1, "edge"), (3, 3))
        weights = np.outer([1, 2, 1], [-1, 0, 1])
        return np.hypot((windows * weights).sum((2, 3)), (windows * weights.T).sum((2, 3)))

    return square("sobel", body, n, (16, 16), {"x": x, "result": np.zeros((n, n), f32)}, expected)


def heat_3d():
    n = 128
    x = rng.random((n, n, n), f32)
    body = """if (gx > 0 && gy > 0 && gx < n - 1 && gy < n - 1)
        for (int z = 1; z < n - 1; z++) {
            int i = (z * n + gy) * n + gx;
            result[i] = x[i - 1] + x[i + 1] + x[i - n] + x[i + n] + x[i - n * n] + x[i + n * n] - 6.0f * x[i];
        }"""

    def expected():
        total = sum(np.roll(x, step, axis) for step in (-1, 1) for axis in range(3)) - 6 * x
        return np.pad(total[1:-1, 1:-1, 1:-1], 1)

    return square("heat_3d", body, n, (32, 4), {"x": x, "result": np.zeros_like(x)}, expected)


def monte_carlo():
    seeds = rng.integers(1, 1 << 32, 1 << 16, dtype=u32)
    body = """uint s = seeds[gx];
    int hits = 0;
    for (int i = 0; i < n; i++) {
        s ^= s << 13; s ^= s >> 17; s ^= s << 5;
        float x = F(s >> 21), y = F(s & 2047u);
        if (x * x + y * y < 4194304.0f) hits++;
    }
    result[gx] = hits;"""

    def expected():
        state = seeds.copy()
        hits = np.zeros(len(seeds), i32)
        for _ in range(200):
            state ^= state << 13
            state ^= state >> 17
            state ^= state << 5
            hits += (state >> 21) ** 2 + (state & 2047) ** 2 < 1 << 22
        return hits

    buffers = {"seeds": seeds, "result": np.zeros(len(seeds), i32)}
    return line("monte_carlo", body, len(seeds), 256, buffers, expected, n=200)


def checksum():
    x = rng.integers(0, 256, (1 << 15, 64), dtype=np.uint8)
    table = rng.integers(0, 1 << 32, 256, dtype=u32)
    body = """near[LX] = table[LX];
    SYNC;
    uint sum = ~0u;
    for (int i = 0; i < 64; i++) sum = near[(sum ^ U(x[gx * 64 + i])) & 255u] ^ (sum >> 8);
    result[gx] = sum;"""

    def expected():
        total = np.full(len(x), 0xFFFFFFFF, u32)
        for column in x.T:
            total = table[(total ^ column) & 255] ^ (total >> 8)
        return total

    buffers = {"x": x, "table": table, "result": np.zeros(len(x), u32)}
    return line("checksum", body, len(x), 256, buffers, expected, ["uint near[256]"])


def max_pool():
    x = rng.random((256, 112, 112), f32)
    body = """int column = gx % n, row = gx / n % n, plane = gx / (n * n);
    float best = -1e30f;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) best = FMAX(best, x[(plane * 2 * n + 2 * row + i) * 2 * n + 2 * column + j]);
    result[gx] = best;"""
    buffers = {"x": x, "result": np.zeros(x.size // 4, f32)}
    return line("max_pool", body, x.size // 4, 256, buffers, lambda: x.reshape(-1, 2, 56, 2).max((1, 3)), n=56)


def bias_gelu():
    x = rng.standard_normal((2048, 768), f32)
    bias = rng.random(768, f32)
    body = """float v = x[gx] + bias[gx % n];
    result[gx] = v / (1.0f + EXP(-1.5957691f * (v + 0.044715f * v * v * v)));"""

    def expected():
        v = x + bias
        return v / (1 + np.exp(-1.5957691 * (v + 0.044715 * v**3)))

    return line("bias_gelu", body, x.size, 256, {"x": x, "bias": bias, "result": np.zeros_like(x)}, expected, n=768)


def row_dot():
    matrix = rng.random((2048, 2048), f32)
    x = rng.random(2048, f32)
    body = """float sum = 0.0f;
    for (int j = LX; j < n; j += 128) sum += matrix[BX * n + j] * x[j];
    part[LX] = sum;
    SYNC;
    for (int s = 64; s > 0; s >>= 1) { if (LX < s) part[LX] += part[LX + s]; SYNC; }
    if (LX == 0) result[BX] = part[0];"""
    buffers = {"matrix": matrix, "x": x, "result": np.zeros_like(x)}
    return line("row_dot", body, 2048 * 128, 128, buffers, lambda: matrix @ x, ["float part[128]"], n=2048)


def nibbles():
    packed = rng.integers(0, 256, (1 << 17, 16), dtype=np.uint8)
    scales = rng.random(len(packed), f32)
    x = rng.random((128, 32), f32)
    body = """float sum = 0.0f;
    for (int j = 0; j < 16; j++) {
        int both = I(weights[gx * 16 + j]);
        sum += F((both & 15) - 8) * x[LX * 32 + j] + F((both >> 4) - 8) * x[LX * 32 + j + 16];
    }
    result[gx] = sum * scales[gx];"""

    def expected():
        weights = np.concatenate([packed & 15, packed >> 4], 1).astype(f32) - 8
        return (weights.reshape(-1, 128, 32) * x).sum(2).ravel() * scales

    buffers = {"weights": packed, "scales": scales, "x": x, "result": np.zeros_like(scales)}
    return line("nibbles", body, len(packed), 128, buffers, expected)


def bilinear():
    n = 1536
    x = rng.random((1025, 1025), f32)
    body = """float u = F(gx) * 0.625f, v = F(gy) * 0.625f;
    int left = I(u), top = I(v), i = top * 1025 + left;
    u -= F(left); v -= F(top);
    float upper = x[i] + u * (x[i + 1] - x[i]), lower = x[i + 1025] + u * (x[i + 1026] - x[i + 1025]);
    result[gy * n + gx] = upper + v * (lower - upper);"""

    def expected():
        fraction, whole = np.modf(np.arange(n) * 0.625)
        index = whole.astype(int)
        rows = x[:, index] * (1 - fraction) + x[:, index + 1] * fraction
        return rows[index] * (1 - fraction[:, None]) + rows[index + 1] * fraction[:, None]

    return square("bilinear", body, n, (32, 8), {"x": x, "result": np.zeros((n, n), f32)}, expected)


def particles():
    state = rng.standard_normal((1 << 18, 6), f32)
    body = """for (int k = 0; k < 3; k++) {
        float place = state[6 * gx + k], speed = state[6 * gx + 3 + k];
        place += 0.25f * speed;
        if (ABS(place) > 1.0f) speed = -speed;
        result[6 * gx + k] = place;
        result[6 * gx + 3 + k] = speed;
    }"""

    def expected():
        place = state[:, :3] + f32(0.25) * state[:, 3:]
        return np.concatenate([place, np.where(abs(place) > 1, -state[:, 3:], state[:, 3:])], 1)

    buffers = {"state": state, "result": np.zeros_like(state)}
    return line("particles", body, len(state), 128, buffers, expected, may_differ=1e-4)


def edit_distance():
    words = rng.integers(0, 4, (24, 1 << 15), dtype=i32)
    query = rng.integers(0, 4, 20, dtype=i32)
    body = """int row[33];
    for (int j = 0; j <= n; j++) row[j] = j;
    for (int i = 0; i < 24; i++) {
        int letter = words[i * 32768 + gx], diagonal = row[0];
        row[0] = i + 1;
        for (int j = 1; j <= n; j++) {
            int best = min(min(row[j], row[j - 1]) + 1, diagonal + (letter != query[j - 1] ? 1 : 0));
            diagonal = row[j];
            row[j] = best;
        }
    }
    result[gx] = row[n];"""

    def expected():
        row = [np.full(words.shape[1], j) for j in range(len(query) + 1)]
        for i, letters in enumerate(words):
            above = row
            row = [np.full_like(letters, i + 1)]
            for j, wanted in enumerate(query):
                row.append(np.minimum(np.minimum(above[j + 1], row[j]) + 1, above[j] + (letters != wanted)))
        return row[-1]

    buffers = {"words": words, "query": query, "result": np.zeros(words.shape[1], i32)}
    return line("edit_distance", body, words.shape[1], 128, buffers, expected, n=len(query))


WORKLOADS = [
    median, insertion, kmeans, blocked_gemm, sobel, heat_3d, monte_carlo, checksum, max_pool, bias_gelu, row_dot,
    nibbles, bilinear, particles, edit_distance,
]  # fmt: skip
