"""Code with NVIDIA's static runtime cannot launch kernels, and must not carry on as if it had."""

import os
import subprocess
import sys

import pytest

EXEC = [sys.executable, "-m", "pumice", "exec", "--device", "cpu", "--"]
CARELESS = """#include <cstdio>
__global__ void fill(int* p) { *p = 1; }
extern "C" int main() { puts("before"); fill<<<1, 1>>>(nullptr); puts("after"); }"""


def run(*command, **options):
    return subprocess.run([*EXEC, *command], capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("static")
    (folder / "careless.cu").write_text(CARELESS)
    (folder / "site-packages/wheel").mkdir(parents=True)
    for flags in (
        "-c -Xcompiler -fPIC careless.cu",
        "careless.o -o careless",
        "-shared careless.o -o site-packages/wheel/libcareless.so",
    ):
        subprocess.run(["nvcc", *flags.split()], cwd=folder, check=True)
    return folder


def test_a_program_that_ignores_statuses_fails(built):
    done = run("./careless", cwd=built)
    assert (done.returncode, done.stdout) == (1, "before\n")
    assert f"{built}/careless has NVIDIA's runtime" in done.stderr and "-cudart shared" in done.stderr


def test_an_installed_library_is_named_even_under_pytest(built):
    test = "import ctypes\ndef test(): ctypes.CDLL('site-packages/wheel/libcareless.so').main()"
    (built / "test_wheel.py").write_text(test)
    done = run(sys.executable, "-m", "pytest", "-c", os.devnull, "--rootdir", built, "test_wheel.py", cwd=built)
    assert done.returncode == 1
    assert "libcareless.so has" in done.stderr and "the package wheel" in done.stderr
    assert "nvcc" not in done.stderr


def test_a_program_with_the_shared_runtime_may_ask_for_a_table(tmp_path):
    text = "#include <cuda.h>\n__global__ void k() {}\nint main() { const void* t; CUuuid id{}; return cuGetExportTable(&t, &id) != CUDA_ERROR_NOT_SUPPORTED; }"
    (tmp_path / "asks.cu").write_text(text)
    assert run("sh", "-c", "nvcc asks.cu -lcuda && ./a.out", cwd=tmp_path).returncode == 0
