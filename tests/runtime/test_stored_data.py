"""What users have pickled with a release: arrays open for ever, and another version's code is refused clearly."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import pumice
from pumice.runtime import module

STORED = Path(__file__).with_name("stored")
SHADER = "#version 450\nvoid main() {}"


def test_an_array_of_format_1_opens():
    array = pickle.loads((STORED / "array-version-1.pickle").read_bytes())
    assert (array.device.name, array.dtype, array.numpy().tolist()) == ("cpu", np.int16, [[0, 1, 2], [3, 4, 5]])


def test_a_kernel_from_before_pickles_had_versions_is_refused():
    with pytest.raises(pumice.Error, match="another version of Pumice"):
        pickle.loads((STORED / "kernel-0.1.pickle").read_bytes())


def test_a_kernel_of_another_version_is_refused(cpu, monkeypatch):
    pickled = pickle.dumps(cpu.load(SHADER, language="glsl").kernel("main"))
    assert pickle.loads(pickled).name == "main"
    monkeypatch.setattr(module, "__version__", "99.0")
    with pytest.raises(pumice.Error, match="another version of Pumice"):
        pickle.loads(pickled)
