"""Runs a seeded sample of CuPy's own tests on the CPU device, and prints the counts and the failures.

Usage: scripts/with-tools python scripts/cupy_suite.py CHECKOUT COUNT PATH..., where CHECKOUT is a clone of CuPy, and
COUNT tests are drawn from each PATH, which is relative to its folder tests/. CuPy's wheels have no tests.
"""

import random
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest

SEED = 0
INSIDE = "--inside-pumice-exec"


class Sampler:
    """A plugin that keeps `count` tests of each path, and counts their outcomes."""

    def __init__(self, count: int, paths: list[str]) -> None:
        self.count = count
        self.paths = paths
        self.sizes: dict[str, int] = {}
        self.outcomes: dict[str, Counter[str]] = defaultdict(Counter)

    def path_of(self, test: str) -> str:
        return next(path for path in self.paths if path in test)

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        chosen = []
        for path in self.paths:
            tests = [item for item in items if path in item.nodeid and not item.get_closest_marker("slow")]
            self.sizes[path] = len(tests)
            indices = random.Random(SEED).sample(range(len(tests)), min(self.count, len(tests)))
            chosen += [tests[index] for index in sorted(indices)]
        items[:] = chosen

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            self.outcomes[self.path_of(report.nodeid)][report.outcome] += 1


def main() -> int:
    if sys.argv[1] != INSIDE:
        line = [sys.executable, "-m", "pumice", "exec", "--device", "cpu", "--", sys.executable, __file__, INSIDE]
        return subprocess.run([*line, *sys.argv[1:]], check=False).returncode
    checkout, count, *paths = sys.argv[2:]
    sampler = Sampler(int(count), paths)
    status = pytest.main(["-q", "--tb=line", *(str(Path(checkout, "tests", path)) for path in paths)], [sampler])
    for path, outcomes in sampler.outcomes.items():
        print(f"{path}, a sample of {sampler.sizes[path]:,}: {dict(outcomes)}")
    return status


if __name__ == "__main__":
    sys.exit(main())
