"""`pumice devices --test`, on a sample of its checks."""

from itertools import islice

import pytest

from pumice.cli.main import main
from pumice.runtime.vulkan import probe
from pumice.self_test import instructions, kernels


@pytest.fixture
def few_checks(monkeypatch):
    sample = list(islice(instructions.checks(), 4, 8))
    monkeypatch.setattr(instructions, "checks", lambda: sample)
    monkeypatch.setattr(kernels, "checks", lambda all=kernels.checks: islice(all(), 1, 3))


def test_lavapipe_passes(few_checks, capsys):
    assert main(["devices", "--test"]) == 0
    report = capsys.readouterr().out
    assert "llvmpipe" in report
    assert "6 of 6 checks passed" in report


def test_a_device_that_is_wrongly_trusted_fails(few_checks, capsys, monkeypatch):
    def trust(device):
        device.backend.target = device.target._replace(subnormals=("f32",))

    monkeypatch.setattr(f"{probe.__package__}.quirks.refine_target", trust)
    assert main(["devices", "--test", "vulkan:0"]) == 1
    output = capsys.readouterr()
    assert "add.rn.f32 d, a, b ... FAILED" in output.out
    assert "first at operands 0x0 0x1 0x0: 0x0, and the CPU has 0x1" in output.out
    assert "disagrees with the CPU" in output.err
