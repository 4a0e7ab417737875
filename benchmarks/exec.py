"""Times `pumice exec`: a Numba kernel beside Numba's simulator, a small native program, and a native launch.

Usage: scripts/with-tools python benchmarks/exec.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
EXEC = ["pumice", "exec", "--device", "cpu", "--"]


def median_seconds(command: list[str]) -> float:
    """After one run that fills the cache."""
    times = []
    for _ in range(8):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def numba_seconds(prefix: list[str], kernel: str, threads: int, **variables: str) -> float:
    command = [*prefix, sys.executable, str(HERE / "numba_kernels.py"), kernel, str(threads)]
    return float(subprocess.check_output(command, env=os.environ | variables))


def main() -> None:
    print("Numba kernel  threads  simulator     Pumice    ratio")
    for kernel in ("saxpy", "block_sums"):
        for threads in (1 << 10, 1 << 15):
            simulated = numba_seconds([], kernel, threads, NUMBA_ENABLE_CUDASIM="1")
            ours = numba_seconds(EXEC, kernel, threads)
            print(f"{kernel:12} {threads:8} {simulated:8.2f} s {ours * 1e3:7.3f} ms {simulated / ours:8.0f}")
    with tempfile.TemporaryDirectory() as scratch:
        program = str(Path(scratch, "saxpy"))
        subprocess.run([*EXEC, "nvcc", str(HERE / "saxpy_program.cu"), "-o", program], check=True)
        print(f"small native program: {median_seconds([*EXEC, program]):.3f} s")
        subprocess.run([*EXEC, "nvcc", str(HERE / "launch_program.cu"), "-o", program], check=True)
        print(f"native launch and wait: {float(subprocess.check_output([*EXEC, program])):.1f} µs")
    idle = [sys.executable, "-c", "pass"]
    print(f"Python that does nothing: {median_seconds([*EXEC, *idle]):.3f} s, alone {median_seconds(idle):.3f} s")


if __name__ == "__main__":
    main()
