"""Calls of every kind, linking, and the functions that the driver supplies."""

import numpy as np
import pytest
from helpers import cuda_kernel, ptx_kernel

import pumice


def run(device, text, threads=40, *arguments):
    out = np.zeros(threads, np.int32)
    cuda_kernel(device, text)(1, threads, (out, *arguments))
    return out.tolist()


def test_structs_pass_by_value(device):
    text = """struct Row { char tag; int cells[5]; double scale; };
    __device__ __noinline__ Row bump(Row row, int i) { row.cells[i] += row.tag; row.scale *= 2; return row; }
    __global__ void k(int* out) {
        int t = threadIdx.x;
        Row row = {3, {t, t, t, t, t}, 1.5}, bumped = bump(bump(row, t % 5), 0);
        out[t] = bumped.cells[0] * bumped.scale - row.cells[t % 5]; }"""
    assert run(device, text) == [6 * (t + 3 + 3 * (t % 5 == 0)) - t for t in range(40)]


def test_virtual_calls(device):
    text = """struct Shape { int size; __device__ virtual int area() = 0; };
    struct Square : Shape { __device__ int area() { return size * size; } };
    struct Line : Shape { __device__ int area() { return -size; } };
    __device__ __noinline__ int measure(Shape* shape) { return shape->area(); }
    __global__ void k(int* out) {
        Square square; Line line;
        square.size = line.size = threadIdx.x;
        out[threadIdx.x] = measure(threadIdx.x % 3 ? (Shape*)&square : &line); }"""
    assert run(device, text) == [t * t if t % 3 else -t for t in range(40)]


def test_mutual_recursion(device):
    def first(n):
        return n if n < 2 else second(n - 1) + first(n - 2)

    def second(n):
        return 1 if n < 1 else 2 * first(n - 1) - n

    text = """__device__ __noinline__ int second(int n);
    __device__ __noinline__ int first(int n) { return n < 2 ? n : second(n - 1) + first(n - 2); }
    __device__ __noinline__ int second(int n) { return n < 1 ? 1 : 2 * first(n - 1) - n; }
    __global__ void k(int* out) { out[threadIdx.x] = first(threadIdx.x % 13) + second(3); }"""
    assert run(device, text) == [first(t % 13) + second(3) for t in range(40)]


def test_barriers_under_recursion(device):
    text = """__shared__ int cells[64];
    __device__ __noinline__ int fold(int n) {
        if (n == 1) return 0;
        if (threadIdx.x < n / 2) cells[threadIdx.x] += cells[threadIdx.x + n / 2];
        __syncthreads();
        int depth = fold(n / 2);
        __syncthreads();
        return depth + cells[0]; }
    __global__ void k(int* out) { cells[threadIdx.x] = threadIdx.x; __syncthreads(); out[threadIdx.x] = fold(64); }"""
    assert run(device, text, 64) == [6 * 2016] * 64


def test_alloca_is_released_on_return(device):
    kernel = ptx_kernel(
        device,
        """.func (.reg .b32 result) echo(.reg .b32 n) { .reg .b64 size, first, second;
            mul.wide.u32 size, n, 4; alloca.u64 first, size; alloca.u64 second, 4, 16;
            add.u64 first, first, size; st.local.u32 [first+-4], n; st.local.u32 [second], 1000;
            ld.local.u32 result, [first+-4]; }
        .entry k(.param .u64 out) { .reg .b32 left, n; .reg .b64 a; .reg .pred more;
            ld.param.u64 a, [out]; mad.wide.u32 a, %tid.x, 4, a; mov.u32 left, 100;
            AGAIN: add.u32 n, %tid.x, 1; call (n), echo, (n); red.add.u32 [a], n;
            sub.u32 left, left, 1; setp.ne.u32 more, left, 0; @more bra AGAIN; }""",
    )
    out = np.zeros(40, np.int32)
    kernel(1, 40, (out,))
    assert out.tolist() == list(range(100, 4001, 100))


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("out[0] = endless(n)", "call stack overflowed"),
        ("if (threadIdx.x == n) __trap()", "trapped at <string>:4"),
        ("out[0] = ((int (*)(int))(long)n)(1)", "not a function"),
        ("assert(threadIdx.x != n)", r"<string>:4: .*thread: \[5,0,0\] Assertion `threadIdx.x != n` failed"),
    ],
)
def test_failures_are_launch_errors_and_leave_the_device_usable(device, body, complaint):
    text = f"""__device__ __noinline__ int endless(int n) {{
        return n < 100000 ? endless(n + 1) * endless(n + 2) + n : 0; }}
    __global__ void k(int* out, int n) {{
        {body}; }}"""
    with pytest.raises(pumice.LaunchError, match=complaint):
        cuda_kernel(device, text)(1, 8, (device.zeros(8, np.int32), 5))
        device.synchronize()
    assert run(device, "__global__ void k(int* out) { out[0] = 7; }", 1) == [7]


def test_printf(device, capsys):
    text = r"""__global__ void k(int* out) {
        char own[] = {'l', 'a', 'n', 'e', char('0' + threadIdx.x), 0};
        out[threadIdx.x] = printf("%s|%-4d|%c|%5.2f|%llx|%*u|%hhd|%e|%%|caf\xc3\xa9 %s\n",
                                  own, -3, 'x', 2.5f, 1ULL << 40, 3, 7, 255, 1e-3, "eight by"); }"""
    assert run(device, text, 2) == [10, 10]
    tail = "|-3  |x| 2.50|10000000000|  7|-1|1.000000e-03|%|café eight by"
    assert sorted(capsys.readouterr().out.splitlines()) == [f"lane0{tail}", f"lane1{tail}"]


def test_malloc_gives_distinct_memory_and_takes_it_back(device):
    text = """__global__ void k(int* out) {
        int t = threadIdx.x;
        for (int round = 0; round < 40; round++) {
            volatile int* cells = (int*)malloc(20000 + t);
            cells[0] = cells[4999] = t;
            __syncthreads();
            out[t] += cells[0] + cells[4999];
            free((void*)cells);
        }
        out[t] += malloc(1ULL << 33) != 0; }"""
    assert run(device, text) == [80 * t for t in range(40)]


def test_linking(device):
    main = """extern __device__ int scale(int); extern __device__ int bias;
    static __device__ __noinline__ int own() { return 1; }
    __global__ void k(int* out) { out[0] = scale(own()) + bias; }"""
    helper = """__device__ int bias = 500;
    static __device__ __noinline__ int own() { return 20; }
    __device__ int scale(int n) { return n * own(); }"""
    out = np.zeros(1, np.int32)
    device.load([main, helper], language="cuda").kernel("k")(1, 1, (out,))
    assert out[0] == 520


def test_a_deep_tree_of_calls_keeps_one_copy_of_each_function(device):
    """Copied at every call, these eight levels would be 3**8 bodies."""
    depth = 8

    def level(n, x, cells):
        cells[x % 4] += n
        if n == 0:
            return (x * 7 + 3) % 1001
        mine = [x, n, 0, 1]
        first = level(n - 1, x + 1, mine)
        second = level(n - 1, first, cells) if first % 3 == 0 else 5
        third = level(n - 1, second + x, mine) if x % 2 else 9
        return (first + second + third + mine[third % 4]) % 1001

    def thread(t):
        cells = [0, 0, 0, 0]
        first = level(depth, t, cells)
        return level(depth, first, cells) + 1000 * cells[t % 4]

    text = "__device__ __noinline__ int f0(int x, int* cells) { return (x * 7 + 3) % 1001; }"
    for n in range(1, depth + 1):
        text += f"""__device__ __noinline__ int f{n}(int x, int* cells) {{
            cells[x % 4] += {n};
            int mine[4] = {{x, {n}, 0, 1}};
            int first = f{n - 1}(x + 1, mine);
            int second = first % 3 == 0 ? f{n - 1}(first, cells) : 5;
            int third = x % 2 ? f{n - 1}(second + x, mine) : 9;
            return (first + second + third + mine[third % 4]) % 1001; }}"""
    text += f"""__global__ void k(int* out) {{
        int t = threadIdx.x, cells[4] = {{}};
        int first = f{depth}(t, cells);
        int second = f{depth}(first, cells);
        out[t] = second + 1000 * cells[t % 4]; }}"""
    assert run(device, text) == [thread(t) for t in range(40)]
