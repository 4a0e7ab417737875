"""Runs numba-cuda's own tests on Pumice, and counts the outcomes.

Usage: numba_suite.py [--suite cudapy|cudadrv] [--gpus N] [--at-least SHARE] [PYTEST OPTIONS]

This file is also the pytest plugin that supplies the one fixture which numba-cuda's wheel leaves out.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree.ElementTree import parse

import pytest


@pytest.fixture
def initialize_from_pytest_config(request: pytest.FixtureRequest) -> None:
    request.cls._dump_failed_filechecks = False


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--suite", choices=["cudapy", "cudadrv"], default="cudapy")
    parser.add_argument("--gpus", default="1")
    parser.add_argument("--at-least", type=float, default=0.9)
    options, rest = parser.parse_known_args()
    command = [sys.executable, "-m", "pumice", "exec", "--gpus", options.gpus, "--"]
    command += [sys.executable, "-m", "pytest", "-p", "numba_suite"]
    command += ["--import-mode=importlib", "-o", "consider_namespace_packages=true", "-q", "--tb=no", "-W", "ignore"]
    command += ["--disable-warnings", "--numprocesses=auto", "--max-worker-restart=100", "--junitxml=report.xml"]
    command += ["-o", "faulthandler_timeout=120", "-o", "faulthandler_exit_on_timeout=true"]
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent.resolve()), *sys.path])}
        subprocess.run(
            [*command, "--pyargs", f"numba.cuda.tests.{options.suite}", *rest],
            cwd=scratch,
            env=environment,
            check=False,
        )
        cases = list(parse(Path(scratch, "report.xml")).iter("testcase"))
    outcomes: Counter[str] = Counter()
    causes: Counter[str] = Counter()
    for case in cases:
        end = next((child for child in case if child.tag in ("failure", "error", "skipped")), None)
        if end is None:
            outcomes["passed"] += 1
        else:
            outcomes["skipped" if end.tag == "skipped" else "failed"] += 1
            causes[f"{end.tag}: {' '.join(end.get('message', '').split())[:130]}"] += 1
    print(*(f"{count:5} {cause}" for cause, count in causes.most_common()), sep="\n")
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    return int(outcomes["passed"] < max(1, options.at_least * (outcomes["passed"] + outcomes["failed"])))


if __name__ == "__main__":
    sys.exit(main())
