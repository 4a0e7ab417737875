"""Times whole commands that run one small kernel with an empty cache: from MLX's library, and from source.

Usage: scripts/with-tools python benchmarks/metal.py
"""

import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

SOURCE = """#include <metal_stdlib>
using namespace metal;

kernel void vv_Addfloat32(const device float* a, const device float* b, device float* sum,
                          uint i [[thread_position_in_grid]]) {
    sum[i] = a[i] + b[i];
}
"""


def seconds(file: Path, folder: Path) -> float:
    np.save(folder / "x.npy", x := np.arange(1000, dtype=np.float32))
    command = ["pumice", "run", str(file), "x.npy", "x.npy", "float32[1000]:sum.npy"]
    command += ["-k", "vv_Addfloat32", "--threads", "1000", "--block", "250", "--device", "cpu"]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=os.environ | {"PUMICE_CACHE_DIR": str(folder / "cache")}, check=True)
    elapsed = time.perf_counter() - start
    np.testing.assert_array_equal(np.load(folder / "sum.npy"), 2 * x)
    return elapsed


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "add.metal")
        source.write_text(SOURCE)
        for file in (Path(os.environ["MLX_METALLIB"]), source):
            median = statistics.median(seconds(file, Path(tempfile.mkdtemp(dir=scratch))) for _ in range(7))
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
            print(f"{file.name}: {median:.2f} s, {peak} MB at most so far")


if __name__ == "__main__":
    main()
