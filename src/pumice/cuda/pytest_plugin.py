"""`pytest --pumice`: runs the tests' CUDA code on Pumice, as `pumice exec -- pytest` does.

Every run of pytest loads this plugin, so it imports the rest of Pumice only when that is wanted.
"""

from __future__ import annotations

import argparse
import gc
import os
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from pumice.errors import Error

if TYPE_CHECKING:
    from pumice.findings.runs import CheckedRun

# A kernel may be waiting for something that a later test does, so the wait for it has a limit.
_FINISHING_SECONDS = 10.0
_RUN = pytest.StashKey["CheckedRun"]()
_LATE = pytest.StashKey[list[str]]()
_LATE_REPORTS = "pumice_reports"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pumice")
    group.addoption("--pumice", action="store_true", help="run CUDA code on Pumice")
    group.addoption("--pumice-device", metavar="DEVICE", help="cpu, vulkan or vulkan:N; implies --pumice")
    group.addoption("--pumice-arch", metavar="ARCH", help="the GPUs' compute capability; implies --pumice")
    group.addoption("--pumice-gpus", metavar="N", help="the number of GPUs; implies --pumice")
    group.addoption("--pumice-check", action="store_true", help="fail tests whose kernels fault; implies --pumice")
    checks = parser.getgroup("pumice-check", "Pumice's checker (each option implies --pumice-check)")
    checks.addoption("--pumice-seed", type=int, metavar="N", help="run blocks, warps and streams in this seed's order")
    checks.addoption("--pumice-leaks", action="store_true", help="also report memory that is never freed")
    checks.addoption("--pumice-allow-api-errors", action="store_true", help="do not report CUDA calls that fail")
    checks.addoption("--pumice-suppressions", metavar="FILE", help="silence the findings that this file lists")


def _is_checked(options: argparse.Namespace) -> bool:
    switches = options.pumice_check, options.pumice_leaks, options.pumice_allow_api_errors
    return any(switches) or any(value is not None for value in (options.pumice_seed, options.pumice_suppressions))


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """This runs before any conftest.py can import a client."""
    options = early_config.known_args_namespace
    choices = (options.pumice_device, options.pumice_arch, options.pumice_gpus)
    try:
        if options.pumice or _is_checked(options) or any(choice is not None for choice in choices):
            from pumice.cuda.clients import hooks
            from pumice.cuda.loader.install import environment

            os.environ.update(environment(os.environ, *choices))
            if _is_checked(options):
                _start_checking(early_config, options)
            hooks.install()
    except Error as error:
        raise pytest.UsageError(str(error)) from None


def _start_checking(config: pytest.Config, options: argparse.Namespace) -> None:
    from pumice.cuda.clients import source_lines
    from pumice.findings.log import copy_records
    from pumice.findings.reporting import LOG_VARIABLE
    from pumice.findings.runs import CheckedRun, Settings

    run = config.stash[_RUN] = CheckedRun(
        Settings(
            options.pumice_seed, options.pumice_leaks, options.pumice_allow_api_errors, options.pumice_suppressions
        )
    )
    outer_log = os.environ.get(LOG_VARIABLE)

    def finish() -> None:
        """An enclosing `pumice exec` gets the findings too, for its summary and its SARIF."""
        if outer_log:
            os.environ[LOG_VARIABLE] = outer_log
            copy_records(run.log.path, outer_log)
        run.close()

    config.add_cleanup(finish)
    os.environ.update(run.variables() | source_lines.variables(os.environ))


def _failing_on_faults(item: pytest.Item) -> Generator[None]:
    try:
        yield
    finally:
        if run := item.config.stash.get(_RUN, None):
            _fail_for_new_faults(run)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None]:
    yield from _failing_on_faults(item)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    yield from _failing_on_faults(item)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None]:
    yield from _failing_on_faults(item)


def _fail_for_new_faults(run: CheckedRun) -> None:
    """A test may leave kernels running, and their faults are its own."""
    from pumice.cuda.session import SESSION
    from pumice.findings.reporting import full_report
    from pumice.findings.runs import faults_among
    from pumice.runtime.queues import wait_for_all

    if SESSION.checker:
        SESSION.checker.release_all()
    wait_for_all(_FINISHING_SECONDS)
    if faults := faults_among(run.log.read()):
        pytest.fail("\n".join(full_report(tally.finding) for tally in faults), pytrace=False)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    """Leaks, and some races between streams, are known only at the end. They fail the session, but no one test."""
    run = session.config.stash.get(_RUN, None)
    if run is None:
        return
    from pumice.cuda.session import SESSION
    from pumice.findings.reporting import full_report
    from pumice.findings.runs import faults_among

    gc.collect()
    if SESSION.checker:
        SESSION.checker.at_exit()
    late = [full_report(tally.finding) for tally in faults_among(run.log.read())]
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput[_LATE_REPORTS] = late
    session.config.stash[_LATE] = late + session.config.stash.get(_LATE, [])
    if session.config.stash[_LATE] and not session.exitstatus:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """This is pytest-xdist's hook, for a worker that has finished."""
    node.config.stash.setdefault(_LATE, []).extend(getattr(node, "workeroutput", {}).get(_LATE_REPORTS, []))


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    if late := config.stash.get(_LATE, None):
        terminalreporter.section("Pumice's findings at the end of the session", red=True)
        terminalreporter.line("\n".join(late))


def pytest_configure(config: pytest.Config) -> None:
    if "PUMICE_CUDA_DIR" not in os.environ:
        return
    from pumice.cuda.clients.hooks import HARMLESS_WARNING
    from pumice.cuda.foreign_runtimes import BEFORE_EXIT

    # pytest puts its own filters in place of the process's, and a project's may turn warnings into errors.
    config.addinivalue_line("filterwarnings", f"ignore:{HARMLESS_WARNING}")
    if capture := config.pluginmanager.get_plugin("capturemanager"):
        BEFORE_EXIT.append(capture.suspend)
