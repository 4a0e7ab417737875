"""Every test runs with the IR verifier after each pass, and with Vulkan's validation layers on."""

import functools
import os
import platform
import signal
from unittest import mock

import pytest

import pumice
from pumice.passes import pipeline
from pumice.runtime.vulkan.loader import validation_messages

os.environ["PUMICE_VULKAN_VALIDATION"] = "1"
os.environ.pop("PUMICE_DEVICE", None)

# A background job inherits these signals ignored, and the tests of signals start from a terminal's defaults.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in (signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
    signal.signal(number, signal.SIG_DFL)

# The same compiler, told that the processor has no more than AVX2, or than its architecture's baseline.
NARROW_CPU = "x86-64-v3" if platform.machine() == "x86_64" else "generic"


pipeline.observers.append(pipeline.verify_result)


@functools.cache
def open_device(name):
    if name == "narrow-cpu":
        with mock.patch.dict(os.environ, PUMICE_CPU=NARROW_CPU):
            return pumice.Device("cpu")
    return pumice.Device("cpu", check=True) if name == "checking-cpu" else pumice.Device(name)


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
