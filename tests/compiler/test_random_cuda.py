"""Random CUDA C++ gives the same buffers on every device as when g++ builds it for the host."""

import pytest
from helpers import seeds
from random_cuda_batch import Batch

SEEDS = seeds("100:200")  # three of these show stray stores, if the masks of patterned stores are wrong
BATCH_SIZE = 50
BATCHES = [SEEDS[start : start + BATCH_SIZE] for start in range(0, len(SEEDS), BATCH_SIZE)]


@pytest.fixture(scope="module", params=BATCHES, ids=lambda batch: f"{batch.start}:{batch.stop}")
def batch(request, tmp_path_factory):
    return Batch(request.param, tmp_path_factory.mktemp("random_cuda"))


def test_devices_agree_with_the_host(batch, device):
    module = device.load(batch.ptx, language="ptx")
    reports = [batch.failure(module, kernel) for kernel in batch.kernels]
    failures = [report for report in reports if report]
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


def test_the_order_of_threads_does_not_matter(batch):
    """A race would be a fault of the generator, and would make the comparison meaningless."""
    for kernel in batch.kernels:
        backwards = batch.run_on_host(kernel, backwards=True)
        for found, expected in zip(backwards, batch.expected[kernel.seed], strict=True):
            assert found.tobytes() == expected.tobytes(), kernel.source
