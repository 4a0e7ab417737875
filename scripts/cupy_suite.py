"""Runs a seeded sample of CuPy's own tests on the CPU device, and prints the counts and the failures.

CuPy's wheels have no tests. They are in its source distribution, which must be of the installed version. Each result
is saved as it comes, so a run that is repeated, or given a larger count, runs only the tests that have no result.
"""

import argparse
import faulthandler
import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import pytest

FOLDERS = ["cupy_tests", "cupyx_tests/scipy_tests"]
WORKER = "--worker"
SECONDS_FOR_A_TEST = 600
# A test that CuPy expects to fail counts as passed if it does fail.
PASSED = ("passed", "xfailed")


class Lister:
    """A plugin that writes the names of all the tests but those that CuPy marks as slow."""

    def __init__(self, listing: Path) -> None:
        self.listing = listing

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        self.listing.write_text(json.dumps([item.nodeid for item in items if not item.get_closest_marker("slow")]))
        items.clear()


class Runner:
    """A plugin that runs some tests. A test is first saved as crashed, which stands if the process ends within it."""

    def __init__(self, tests: list[str], results: Path) -> None:
        self.tests = tests
        self.results = results
        self.outcome = "passed"
        self.reason = ""

    def save(self, test: str, outcome: str, reason: str = "", seconds: float = 0) -> None:
        with self.results.open("a") as file:
            print(json.dumps({"test": test, "outcome": outcome, "reason": reason, "seconds": seconds}), file=file)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """The tests run in the order of the draw, so a run that is stopped early has still tried a fair sample."""
        by_name = {item.nodeid: item for item in items}
        items[:] = [by_name[test] for test in self.tests if test in by_name]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed and self.outcome != "failed":
            self.outcome = "xfailed" if report.skipped and hasattr(report, "wasxfail") else report.outcome
            self.reason = report.longreprtext + report.capstderr

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Any:
        self.save(item.nodeid, "crashed")
        self.outcome = "passed"
        self.reason = ""
        start = time.process_time()
        faulthandler.dump_traceback_later(SECONDS_FOR_A_TEST, exit=True)
        result = yield
        faulthandler.cancel_dump_traceback_later()
        self.save(item.nodeid, self.outcome, self.reason, round(time.process_time() - start, 2))
        if self.outcome == "failed":
            sys.modules["cupy"].cuda.runtime.deviceSynchronize()  # a failed context ends the process here
        return result


def work(job: dict[str, Any]) -> None:
    options = ["-q", "--tb=short", "-p", "no:cacheprovider", "-p", "no:xdist", "--continue-on-collection-errors"]
    os.environ["CUPY_CACHE_DIR"] = job["kernels"]  # Pumice's own cache is emptied by any change to Pumice
    os.environ["CUPY_NVRTC_USE_PCH"] = "1"  # precompiled headers halve NVRTC's time
    if "listing" in job:
        pytest.main([*options, *(f"tests/{folder}" for folder in FOLDERS)], [Lister(Path(job["listing"]))])
    else:
        files = sorted({test.partition("::")[0] for test in job["tests"]})
        pytest.main([*options, "-rN", *files], [Runner(job["tests"], Path(job["results"]))])


def start_worker(arguments: argparse.Namespace, **job: Any) -> None:
    """`-P` keeps CuPy's unbuilt source off the path. The hash seed keeps the names of its tests the same."""
    pumice = [sys.executable, "-P", "-m", "pumice", "exec", "--device", "cpu", "--gpus", "2", "--"]
    command = [*pumice, sys.executable, "-P", os.path.abspath(__file__), WORKER]
    environment = os.environ | {"PYTHONHASHSEED": "0"}
    with (arguments.output / "log").open("a") as log:
        text = json.dumps(job | {"kernels": str(arguments.output / "kernels")}).encode()
        subprocess.run(command, input=text, cwd=arguments.source, env=environment, stdout=log, stderr=log, check=False)


def read_results(path: Path) -> dict[str, dict[str, Any]]:
    return {result["test"]: result for result in map(json.loads, path.read_text().splitlines())}


def has_failed(result: dict[str, Any]) -> bool:
    return result["outcome"] in ("failed", "crashed")


def run_missing(arguments: argparse.Namespace, tests: list[str]) -> dict[str, dict[str, Any]]:
    path = arguments.output / "results.jsonl"
    path.touch()
    results = read_results(path)
    if arguments.retry:
        results = {test: result for test, result in results.items() if not has_failed(result)}
        path.write_text("".join(json.dumps(result) + "\n" for result in results.values()))
    while missing := [test for test in tests if test not in results]:
        start_worker(arguments, tests=missing, results=str(path))
        earlier = len(results)
        results = read_results(path)
        if len(results) == earlier:
            sys.exit(f"{missing[0]} did not start: see {arguments.output / 'log'}")
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the folder that holds CuPy's tests/ and pyproject.toml")
    parser.add_argument("output", type=Path, help="a folder for the results")
    parser.add_argument("count", type=int, help="how many tests to draw")
    parser.add_argument("folders", nargs="*", default=[""], help="draw this many from each of these parts of tests/")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--retry", action="store_true", help="run the tests that failed again")
    arguments = parser.parse_args()
    arguments.output = arguments.output.resolve()
    arguments.output.mkdir(parents=True, exist_ok=True)
    listing = arguments.output / "tests.json"
    if not listing.exists():
        start_worker(arguments, listing=str(listing))
    tests = sorted(json.loads(listing.read_text()))
    random.Random(arguments.seed).shuffle(tests)
    groups = {folder: [test for test in tests if test.startswith(f"tests/{folder}")] for folder in arguments.folders}
    drawn = {test for group in groups.values() for test in group[: arguments.count]}
    results = run_missing(arguments, [test for test in tests if test in drawn])
    failures = 0
    for folder, group in groups.items():
        sample = [results[test] for test in group[: arguments.count]]
        for result in filter(has_failed, sample):
            print(f"{result['outcome']}: {result['test']}")
            failures += 1
        outcomes = Counter(result["outcome"] for result in sample)
        passed = sum(outcomes[outcome] for outcome in PASSED)
        print(f"tests/{folder}: {passed:,} pass of {len(sample):,} drawn from {len(group):,}: {dict(outcomes)}")
    return int(failures > 0)


if __name__ == "__main__":
    if sys.argv[1:] == [WORKER]:
        work(json.load(sys.stdin))
    else:
        sys.exit(main())
