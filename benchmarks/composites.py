"""Shaders that pass a 4 KB struct by value, on Vulkan: before and after the composite pass, and by other routes.

Usage: scripts/with-tools python benchmarks/composites.py
"""

import subprocess
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
from vulkan_client import Client

import pumice
from pumice.compiler import Shader, target_for
from pumice.frontends import Options, open_library
from pumice.passes import pipeline
from pumice.passes.pipeline import shaders

THREADS = 1 << 16
HEAD = """#version 450
layout(local_size_x = 64) in;
struct Table { int items[1024]; };
layout(binding = 0) readonly buffer Source { Table tables[]; };
layout(binding = 1) buffer Target { int result[]; };
int pick(Table table, int at) { return table.items[at & 1023]; }
Table choose(int at) { return tables[at & 15]; }
void main() { int at = int(gl_GlobalInvocationID.x); BODY }"""
TABLES = np.arange(16 * 1024, dtype=np.int32).reshape(16, 1024)
AT = np.arange(THREADS)
CASES = {
    "parameter": ("result[at] = pick(tables[3], at);", TABLES[3, AT & 1023]),
    "result": ("result[at] = choose(at).items[at & 1023];", TABLES[AT & 15, AT & 1023]),
    "in a loop": (
        "int sum = 0; for (int i = 0; i < 4; i++) sum += pick(choose(i), at); result[at] = sum;",
        TABLES[:4, AT & 1023].sum(0),
    ),
}


def before_the_pass(path):
    library = open_library(path, Options())
    program = library.program("main")
    program.target = target_for("vulkan1.3", exact=False)
    pipeline.run(shaders.TO_SSA, program)
    return Shader(library, [program]).spirv


def reference(path):
    output = path.with_suffix(".spv")
    subprocess.run(["glslang", "--quiet", "-V", "--target-env", "vulkan1.3", path, "-o", output], check=True)
    return subprocess.run(["spirv-opt", "-O", output, "-o", "-"], check=True, capture_output=True).stdout


ROUTES = {"before": before_the_pass, "after": lambda path: pumice.compile(path).spirv, "spirv-opt -O": reference}


def main():
    client = Client()
    print(f"{'ms: first, later':18}", *(f"{route:>20}" for route in ROUTES))
    with tempfile.NamedTemporaryFile(suffix=".comp") as file:
        for name, (body, expected) in CASES.items():
            path = Path(file.name)
            path.write_text(HEAD.replace("BODY", body))
            print(f"{name:18}", end="")
            for route in ROUTES.values():
                spirv = route(path)
                start = time.perf_counter()
                run, views = client.record(spirv, [TABLES, np.zeros(THREADS, np.int32)], bytes(4), (THREADS // 64, 1))
                run()
                first = time.perf_counter() - start
                later = min(timeit.repeat(run, number=1, repeat=5))
                assert (views[1] == expected).all(), name
                print(f"{1e3 * first:12.0f} {1e3 * later:8.2f}", end="", flush=True)
            print()


if __name__ == "__main__":
    main()
