"""These tests run as `scripts/with-torch pumice exec -- pytest tests/pytorch`, and are left out otherwise."""

import os
from importlib.util import find_spec

import pytest

if not find_spec("torch") or "PUMICE_CUDA_DIR" not in os.environ:
    collect_ignore_glob = ["*.py"]


def pytest_itemcollected(item):
    """PyTorch uses its own deprecated functions."""
    item.add_marker(pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning"))


@pytest.fixture(autouse=True)
def seeded():
    import torch

    torch.manual_seed(0)
