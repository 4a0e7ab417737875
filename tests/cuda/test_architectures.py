"""A build under `pumice exec` keeps its architectures, and runs the code that the presented GPU would."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from test_exec import execute, succeeded

from pumice.cuda.clients.nvcc import Build

WHICH = r"""#include <cstdio>
__global__ void which() {
#ifdef __CUDA_ARCH__
  printf("%d\n", __CUDA_ARCH__);
#endif
}
#ifdef CLUSTERS
__global__ void __cluster_dims__(2, 1, 1) clustered() {}
#endif
int main() { which<<<1, 1>>>(); return cudaGetLastError() || cudaDeviceSynchronize(); }"""
SEVERAL = " ".join(f"-gencode arch=compute_{number},code=sm_{number}" for number in (75, 86, 90))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "which.cu").write_text(WHICH)
    return tmp_path


def on(arch, *command, **options):
    return succeeded(execute(*command, env=os.environ | {"PUMICE_ARCH": arch}, **options)).stdout


@pytest.mark.parametrize(
    ("flags", "branches"),
    [
        ("-arch=sm_75", {"8.0": 750}),
        ("-arch=native", {"8.6": 860}),
        (SEVERAL, {"7.5": 750, "8.0": 750, "8.9": 860}),
        ("-gencode arch=compute_80,code=sm_80 -gencode arch=compute_86,code=compute_86", {"8.6": 800}),
        ("-arch=sm_90a -DCLUSTERS", {"8.0": 900}),
    ],
)
def test_the_branch_that_runs(folder, flags, branches):
    on(min(branches), "nvcc", *flags.split(), "which.cu", cwd=folder)
    assert {arch: int(on(arch, "./a.out", cwd=folder)) for arch in branches} == branches


def test_link_time_optimisation(tmp_path):
    (tmp_path / "twice.cu").write_text("__device__ int twice(int x) { return 2 * x; }")
    (tmp_path / "main.cu").write_text(
        '#include <cstdio>\n__device__ int twice(int);\n__global__ void k() { printf("%d", twice(21)); }\n'
        "int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }"
    )
    script = (
        "nvcc -c -dlto twice.cu && nvcc -dc -gencode arch=compute_75,code=lto_75 main.cu && nvcc -dlto *.o && ./a.out"
    )
    assert on("8.0", "sh", "-c", script, cwd=tmp_path) == "42"


def test_cmake_finds_the_native_architecture_and_links_the_shared_runtime(folder):
    lines = ["cmake_minimum_required(VERSION 3.25)", "project(p CUDA)", "add_executable(which which.cu)"]
    (folder / "CMakeLists.txt").write_text("\n".join(lines))
    choices = ["-DCMAKE_CUDA_ARCHITECTURES=native", "-DCMAKE_CUDA_RUNTIME_LIBRARY=Static"]
    on("8.9", "cmake", "-GNinja", *choices, ".", cwd=folder)
    assert on("8.9", "sh", "-c", "ninja >&2 && ./which", cwd=folder) == "890\n"


def test_a_toolkit_that_a_variable_names(folder):
    toolkit = Path(shutil.which("nvcc")).parent.parent
    script = '"$CUDA_HOME/bin/nvcc" -gencode arch=compute_80,code=sm_80 which.cu && ./a.out'
    assert succeeded(execute("sh", "-c", script, cwd=folder, env=os.environ | {"CUDA_HOME": toolkit})).stdout == "800\n"


@pytest.mark.parametrize(
    ("arguments", "kept"),
    [
        (["-arch", "all"], [75, 80, 86, 89]),
        (["--gpu-architecture=all-major"], [75, 80]),
        (["-arch=compute_80", "-code=sm_80,sm_86"], [80]),
        (["--generate-code=arch=compute_86,code=[sm_86]", "-gencode", 'arch=compute_75,code="sm_75"'], [86, 75]),
        (["-cubin", "-gencode=arch=compute_80,code=sm_80"], []),
        (["-Xcompiler", "-arch=compute_80"], []),
    ],
)
def test_the_ptx_that_is_kept(arguments, kept):
    build = Build(["75", "80", "86", "89"], "80")
    assert list(build.rewrite(arguments))
    assert build.flags_that_keep_ptx() == [f"-gencode=arch=compute_{n},code=compute_{n}" for n in kept]


def test_an_options_file_is_read(tmp_path):
    (tmp_path / "flags").write_text('-I"a b" -dlto\n-arch=lto_86\n')
    rewritten = Build(["80"], "80").rewrite(["-optf", f"{tmp_path / 'flags'},missing"])
    assert list(rewritten) == ["-Ia b", "-rdc=true", "-arch=sm_86", "--options-file", "missing"]


@pytest.mark.parametrize(("variable", "value"), [("PUMICE_ARCH", "9.0"), ("PUMICE_GPUS", "0"), ("PUMICE_GPUS", "two")])
def test_a_bad_choice_is_refused(variable, value):
    done = execute(sys.executable, "-c", "", env=os.environ | {variable: value})
    assert done.returncode != 0
    assert f"{variable} is '{value}', and must be" in done.stderr
