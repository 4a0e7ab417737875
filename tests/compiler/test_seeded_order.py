"""A seed chooses the order of blocks and of warps, and the same seed chooses the same order again."""

import numpy as np
import pytest
from helpers import cuda_kernel

import pumice

TICKETS = """__global__ void k(int* order, int* next) {
    int block = blockIdx.y * gridDim.x + blockIdx.x;
    if (threadIdx.x % 32 == 0) order[atomicAdd(next, 1)] = block * 3 + threadIdx.x / 32;
    __syncwarp();
}"""
LOOK_BACK = """__global__ void k(volatile int* sums) {
    int b = blockIdx.x, before = 0;
    if (threadIdx.x) return;
    while (b && !(before = sums[b - 1]));
    sums[b] = before + 1;
}"""


def order_of_warps(device):
    order = np.zeros(7 * 5 * 3, np.int32)
    cuda_kernel(device, TICKETS)((7, 5), 96, (order, np.zeros(1, np.int32)))
    return order


@pytest.mark.parametrize("check", [False, True])
def test_each_seed_has_its_own_order(check, monkeypatch):
    orders = [order_of_warps(pumice.Device("cpu", check=check, seed=seed)) for seed in (0, 1, -5)]
    for order in orders:
        assert sorted(order) == list(range(len(order)))
        assert len({tuple(warps) for warps in order.reshape(-1, 3) % 3}) > 3
    assert len({tuple(order // 3) for order in orders}) == len(orders)
    monkeypatch.setenv("PUMICE_SEED", "1")
    assert (order_of_warps(pumice.Device("cpu", check=check)) == orders[1]).all()


def test_a_block_may_still_wait_for_an_earlier_one():
    sums = np.zeros(75, np.int32)
    cuda_kernel(pumice.Device("cpu", seed=3), LOOK_BACK)(len(sums), 32, (sums,))
    assert sums.tolist() == list(range(1, len(sums) + 1))


def test_a_seed_must_be_a_number(monkeypatch):
    monkeypatch.setenv("PUMICE_SEED", "lucky")
    with pytest.raises(pumice.Error, match="PUMICE_SEED must be a whole number"):
        pumice.Device("cpu")
