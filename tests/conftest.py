"""Every test runs with the IR verifier after each pass, and with Vulkan's validation layers on."""

import math
import os
import random
import re
import signal
from collections import defaultdict

import pytest
from helpers import open_device

from pumice.passes import pipeline
from pumice.runtime.vulkan.loader import validation_messages

os.environ["PUMICE_VULKAN_VALIDATION"] = "1"
os.environ.pop("PUMICE_DEVICE", None)

# A background job inherits these signals ignored, and the tests of signals start from a terminal's defaults.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in (signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
    signal.signal(number, signal.SIG_DFL)

pipeline.observers.append(pipeline.verify_result)


# Where scripts/with-tools could not install Vulkan and its tools, this says why.
WITHOUT_VULKAN = os.environ.get("PUMICE_TEST_WITHOUT_VULKAN")
NOT_INSTALLED = re.compile(
    r"Vulkan is not installed|no Vulkan driver|No such file or directory: '(glslang|spirv-\w+)'"
    r"|(glslang|spirv-\w+): (command )?not found"
)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """PUMICE_TEST_SHARE keeps a seeded sample of the tests, with at least one from each file."""
    share = float(os.environ.get("PUMICE_TEST_SHARE", "1"))
    by_file = defaultdict(list)
    for item in items:
        by_file[item.path].append(item)
    choices = random.Random(0)
    kept = {item for tests in by_file.values() for item in choices.sample(tests, math.ceil(share * len(tests)))}
    items[:] = [item for item in items if item in kept]


def pytest_runtest_setup(item):
    if WITHOUT_VULKAN and "vulkan" in item.name:
        pytest.skip(WITHOUT_VULKAN)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A test that does not say that it needs those tools is skipped once it has found one of them missing."""
    report = yield
    if WITHOUT_VULKAN and report.failed:
        error = call.excinfo.value if call.excinfo else None
        if NOT_INSTALLED.search(f"{error} {getattr(error, 'stderr', '')} {report.capstderr}"):
            report.outcome = "skipped"
            report.longrepr = str(item.path), item.location[1], WITHOUT_VULKAN
    return report


@pytest.fixture(scope="session", autouse=True)
def empty_cache(tmp_path_factory):
    os.environ["PUMICE_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def silent_validation_layers():
    yield
    reported = validation_messages.copy()
    validation_messages.clear()
    assert not reported


@pytest.fixture(params=["cpu", "narrow-cpu", "vulkan"])
def device(request):
    return open_device(request.param)


@pytest.fixture
def cpu():
    return open_device("cpu")


@pytest.fixture
def vulkan():
    return open_device("vulkan")
