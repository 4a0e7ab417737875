"""The libraries of stubs: their pages, and the functions that do not enter Python."""

import os
import sys

from test_exec import CLIENTS, execute, succeeded

NESTED = r"""#include <cstdio>
__global__ void show(int tag) {
  extern __shared__ char room[];
  unsigned bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  if (!(threadIdx.x | threadIdx.y | threadIdx.z | blockIdx.x | blockIdx.y | blockIdx.z))
    printf("%d: %d %d %d, %d %d %d, %u\n", tag, gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z, bytes);
}
int inner() { show<<<dim3(7, 1, 2), dim3(1, 8, 3), 32>>>(1); return 2; }
int main() { show<<<dim3(2, 3, 4), dim3(5, 6, 7), 64>>>(inner()); return cudaDeviceSynchronize(); }"""


def test_no_page_of_a_library_is_both_writable_and_executable():
    assert os.path.isdir(succeeded(execute(sys.executable, CLIENTS / "inspect_pages.py")).stdout.strip())


def test_a_launch_among_the_arguments_of_another_keeps_both_configurations(tmp_path):
    (tmp_path / "nested.cu").write_text(NESTED)
    done = succeeded(execute("sh", "-c", "nvcc nested.cu && ./a.out", cwd=tmp_path))
    assert done.stdout == "1: 7 1 2, 1 8 3, 32\n2: 2 3 4, 5 6 7, 64\n"


def test_each_shape_of_call(request, tmp_path):
    succeeded(execute("nvcc", request.path.with_name("calling_convention.cu"), "-o", tmp_path / "program"))
    assert succeeded(execute(tmp_path / "program")).stdout == "done\n"
