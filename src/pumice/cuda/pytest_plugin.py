"""`pytest --pumice`: runs the tests' CUDA code on Pumice, as `pumice exec -- pytest` does.

Every run of pytest loads this plugin, so it imports the rest of Pumice only when that is wanted.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Generator
from typing import IO

import pytest

from pumice.errors import Error

_REPORTS = pytest.StashKey[IO[str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pumice")
    group.addoption("--pumice", action="store_true", help="run CUDA code on Pumice")
    group.addoption("--pumice-device", metavar="DEVICE", help="cpu, vulkan or vulkan:N; implies --pumice")
    group.addoption("--pumice-arch", metavar="ARCH", help="the GPUs' compute capability; implies --pumice")
    group.addoption("--pumice-gpus", metavar="N", help="the number of GPUs; implies --pumice")
    group.addoption("--pumice-check", action="store_true", help="fail tests whose kernels fault; implies --pumice")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """This runs before any conftest.py can import a client."""
    options = early_config.known_args_namespace
    choices = (options.pumice_device, options.pumice_arch, options.pumice_gpus)
    if options.pumice or options.pumice_check or any(choice is not None for choice in choices):
        from pumice.cuda.clients import hooks
        from pumice.cuda.loader.install import environment

        try:
            os.environ.update(environment(os.environ, *choices))
        except Error as error:
            raise pytest.UsageError(str(error)) from None
        hooks.install()
    if options.pumice_check:
        from pumice.cuda.reports import checking

        reports = tempfile.NamedTemporaryFile("r", errors="replace")  # noqa: SIM115
        early_config.stash[_REPORTS] = reports
        early_config.add_cleanup(reports.close)
        os.environ.update(checking(os.environ, reports))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    reports = item.config.stash.get(_REPORTS, None)
    try:
        yield
    finally:
        if reports and (text := reports.read()):
            pytest.fail(text, pytrace=False)


def pytest_configure(config: pytest.Config) -> None:
    if "PUMICE_CUDA_DIR" not in os.environ:
        return
    from pumice.cuda.clients.hooks import HARMLESS_WARNING
    from pumice.cuda.foreign_runtimes import BEFORE_EXIT

    # pytest puts its own filters in place of the process's, and a project's may turn warnings into errors.
    config.addinivalue_line("filterwarnings", f"ignore:{HARMLESS_WARNING}")
    if capture := config.pluginmanager.get_plugin("capturemanager"):
        BEFORE_EXIT.append(capture.suspend)
