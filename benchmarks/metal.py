"""Times a whole command that opens MLX's library and runs one small kernel, with an empty cache.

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


def seconds(folder: Path) -> float:
    np.save(folder / "x.npy", x := np.arange(1000, dtype=np.float32))
    command = ["pumice", "run", os.environ["MLX_METALLIB"], "x.npy", "x.npy", "float32[1000]:sum.npy"]
    command += ["-k", "vv_Addfloat32", "--threads", "1000", "--block", "250", "--device", "cpu"]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=os.environ | {"PUMICE_CACHE_DIR": str(folder / "cache")}, check=True)
    elapsed = time.perf_counter() - start
    np.testing.assert_array_equal(np.load(folder / "sum.npy"), 2 * x)
    return elapsed


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        median = statistics.median(seconds(Path(tempfile.mkdtemp(dir=scratch))) for _ in range(7))
    print(f"{median:.2f} s, {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10} MB")


if __name__ == "__main__":
    main()
