"""`pumice exec`, with native programs and with each Python client."""

import os
import runpy
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

CLIENTS = Path(__file__).parents[1] / "clients"
SMALL = """#include <cstdio>
__global__ void hello() { printf("from the device\\n"); }
int main() { puts("from the host"); hello<<<1, 1>>>(); return cudaGetLastError() || cudaDeviceSynchronize(); }"""


def execute(*command, device="cpu", **options):
    line = [sys.executable, "-m", "pumice", "exec", "--device", device, "--", *command]
    return subprocess.run(line, capture_output=True, text=True, check=False, **options)


def succeeded(done):
    assert done.returncode == 0, done.stdout + done.stderr
    assert "vulkan validation" not in done.stderr
    return done


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
@pytest.mark.parametrize("client", ["cupy", "triton", "cuda_core", "pycuda", "numba"])
def test_python_clients(client, device):
    assert "pumice:" not in succeeded(execute(sys.executable, CLIENTS / f"use_{client}.py", device=device)).stderr


@pytest.mark.parametrize("client", ["taichi", "tinygrad"])
def test_python_clients_with_compilers_of_their_own(client, tmp_path):
    if not find_spec(client):
        pytest.skip(f"{client} is not installed")  # Taichi has no wheel for ARM64, nor for the newest Pythons
    offline = os.environ | {"TI_SKIP_VERSION_CHECK": "ON", "XDG_CACHE_HOME": str(tmp_path)}
    assert "pumice:" not in succeeded(execute(sys.executable, CLIENTS / f"use_{client}.py", env=offline)).stderr


def test_the_pytest_plugin_chooses_the_gpus(tmp_path):
    (tmp_path / "test_gpus.py").write_text(
        "import subprocess\n"
        "def test():\n"
        "    assert subprocess.getoutput('nvidia-smi --query-gpu=compute_cap --format=csv,noheader') == '7.5\\n7.5'"
    )
    command = [sys.executable, "-m", "pytest", "--pumice-arch", "7.5", "--pumice-gpus", "2"]
    assert "1 passed" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout


def test_the_pytest_plugin(tmp_path):
    command = [sys.executable, "-m", "pytest", "--pumice", "-c", os.devnull, "--noconftest", "--rootdir", tmp_path]
    command += ["-o", "filterwarnings=error::RuntimeWarning"]
    done = subprocess.run([*command, CLIENTS / "use_numba.py"], capture_output=True, text=True, check=False)
    assert "2 passed" in succeeded(done).stdout


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
def test_the_runtime_api(tmp_path, device):
    succeeded(execute("nvcc", "-std=c++17", CLIENTS / "runtime_api.cu", "-lcuda", "-o", tmp_path / "program"))
    done = succeeded(execute(tmp_path / "program", device=device))
    assert done.stdout == "done\n"
    assert done.stderr.count("cudaImportExternalMemory is not supported") == 1
    assert "the kernel trapped" in done.stderr


def test_a_native_program_that_compiles_as_it_runs(tmp_path):
    libraries = ["-lcuda", "-l:libnvrtc.so.13", "-l:libnvJitLink.so.13"]
    succeeded(execute("nvcc", CLIENTS / "runtime_compilation.cpp", *libraries, "-o", tmp_path / "program"))
    assert succeeded(execute(tmp_path / "program")).stdout == "done\n"


@pytest.fixture
def small(tmp_path):
    (tmp_path / "small.cu").write_text(SMALL)
    return tmp_path


@pytest.mark.parametrize("flags", ["-gencode arch=compute_80,code=sm_80", "-rdc=true -default-stream per-thread"])
def test_a_build_under_exec_gives_a_program_that_runs(small, flags):
    (small / "Makefile").write_text(f"all:\n\tnvcc -ptx small.cu\n\tnvcc {flags} small.cu\n\t./a.out\n")
    assert succeeded(execute("make", "--silent", cwd=small)).stdout == "from the host\nfrom the device\n"


@pytest.mark.parametrize(
    ("flags", "advice"),
    [("", "-cudart shared"), ("-cudart shared -gencode arch=compute_80,code=sm_80", "code=compute_80")],
)
def test_a_program_that_cannot_be_served_is_told_how_to_rebuild(small, flags, advice):
    subprocess.run(["nvcc", *flags.split(), "small.cu"], cwd=small, check=True)
    done = execute("./a.out", cwd=small)
    assert done.returncode == 1
    assert advice in done.stderr


def test_a_closed_library_is_named(tmp_path):
    (tmp_path / "blas.c").write_text("int cuGetExportTable(); int cublasCreate() { return cuGetExportTable() + 1; }")
    succeeded(execute("gcc", "-shared", "-fPIC", "blas.c", "-lcuda", "-o", "libcublas.so.13", cwd=tmp_path))
    done = execute(sys.executable, "-c", "import ctypes; ctypes.CDLL('./libcublas.so.13').cublasCreate()", cwd=tmp_path)
    assert "libcublas is one of NVIDIA's closed libraries" in done.stderr


def test_the_command_keeps_its_streams_status_and_signals():
    done = execute("sh", "-c", 'cat; echo "$0" >&2; exit 3', "a $b 'c'", input="in")
    assert (done.stdout, done.stderr, done.returncode) == ("in", "a $b 'c'\n", 3)
    assert execute("sh", "-c", "kill -PIPE $$").returncode == -signal.SIGPIPE
    assert execute("no-such-command").returncode == 127


def test_a_python_that_never_uses_cuda_loads_nothing_and_keeps_its_sitecustomize(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('own')")
    script = "import sys; print([name for name in sys.modules if 'pumice' in name])"
    assert execute(sys.executable, "-c", script, env=os.environ | {"PYTHONPATH": str(tmp_path)}).stdout.endswith(
        "own\n[]\n"
    )


def test_the_table_in_the_docs_is_current():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/generate_cuda_table.py"))
    assert script["page"]() == script["PAGE"].read_text()


def test_a_library_with_no_ptx_is_named(tmp_path):
    (tmp_path / "small.cu").write_text(SMALL.replace("int main", 'extern "C" int greet'))
    flags = ["-shared", "-Xcompiler=-fPIC", "-cudart=shared", "-gencode", "arch=compute_80,code=sm_80"]
    subprocess.run(["nvcc", *flags, "small.cu", "-o", "libsmall.so"], cwd=tmp_path, check=True)
    done = execute(sys.executable, "-c", "import ctypes; print(ctypes.CDLL('./libsmall.so').greet())", cwd=tmp_path)
    assert "libsmall.so holds only machine code" in done.stderr
    assert "1" in done.stdout.splitlines()
