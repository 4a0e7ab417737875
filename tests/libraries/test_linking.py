"""Which stand-ins a build gets, by the toolkit that it uses."""

import os
import subprocess
import sys

import pytest

PROGRAM = """#include <stdio.h>
int cublasGetProperty(int, int *), cudaRuntimeGetVersion(int *);
int main(void) {
    int blas, runtime;
    return cublasGetProperty(0, &blas) || cudaRuntimeGetVersion(&runtime) || printf("%d %d", blas, runtime / 1000) < 0;
}"""


@pytest.mark.parametrize(("major", "libraries"), [(13, "-lcublas"), (12, "-lcublas_static -lculibos")])
def test_a_toolkit_without_plain_names(major, libraries, tmp_path):
    for file in ("bin/nvcc", f"lib/libcudart.so.{major}"):
        (tmp_path / file).parent.mkdir()
        (tmp_path / file).touch(0o755)
    (tmp_path / "program.c").write_text(PROGRAM)
    environment = os.environ | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}", "LIBRARY_PATH": ""}
    command = [
        sys.executable,
        "-m",
        "pumice",
        "exec",
        "--",
        "sh",
        "-c",
        f"cc program.c {libraries} -lcudart && ./a.out",
    ]
    assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True) == f"{major} {major}"
