"""`pytest --pumice`: runs the tests' CUDA code on Pumice, as `pumice exec -- pytest` does."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Generator
from importlib import import_module
from typing import IO

import pytest

_REPORTS = pytest.StashKey[IO[str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pumice")
    group.addoption("--pumice", action="store_true", help="run CUDA code on Pumice")
    group.addoption("--pumice-device", metavar="DEVICE", help="cpu, vulkan or vulkan:N; implies --pumice")
    group.addoption("--pumice-check", action="store_true", help="fail a test whose kernels have a fault; likewise")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Before any conftest.py can import a client."""
    options = early_config.known_args_namespace
    if options.pumice or options.pumice_device or options.pumice_check:
        os.environ.update(import_module("pumice.cuda.loader.install").environment(os.environ, options.pumice_device))
        import_module("pumice.cuda.clients.hooks").install()
    if options.pumice_check:
        reports = early_config.stash[_REPORTS] = tempfile.NamedTemporaryFile("r", errors="replace")  # noqa: SIM115
        early_config.add_cleanup(reports.close)
        os.environ.update(import_module("pumice.cuda.reports").checking(os.environ, reports))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    reports = item.config.stash.get(_REPORTS, None)
    try:
        yield
    finally:
        if reports and (text := reports.read()):
            pytest.fail(text, pytrace=False)


def pytest_configure(config: pytest.Config) -> None:
    """pytest puts its own filters in place of the process's, and a project's may turn warnings into errors."""
    if "PUMICE_CUDA_DIR" in os.environ:
        config.addinivalue_line(
            "filterwarnings", f"ignore:{import_module('pumice.cuda.clients.hooks').HARMLESS_WARNING}"
        )
