"""Two GPUs give the gradients that the CPU gives, with DataParallel and with DistributedDataParallel on NCCL."""

import copy
import sys

import torch
import torch.distributed as dist
from torch import nn

torch.manual_seed(0)
model = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Linear(4, 1))
inputs = torch.randn(8, 3)


def gradients(module, batch):
    module(batch).sin().mean().backward()
    return [parameter.grad.cpu() for parameter in module.parameters()]


def exchange_messages(rank):
    message = torch.zeros(2, device="cuda")
    torch.cuda._sleep(50_000_000)
    message += rank + 1
    (dist.recv if rank else dist.send)(message, 1 - rank)
    assert message.tolist() == [1, 1]

    parts = [torch.zeros(size, device="cuda") for size in (1, 2)]
    dist.all_gather(parts, torch.full([rank + 1], rank + 5.0, device="cuda"))
    assert [part.tolist() for part in parts] == [[5], [6, 6]]

    alone = dist.new_group([0])
    assert dist.get_rank(alone) == (-1 if rank else 0)


def run_rank(rank):
    torch.cuda.set_device(rank)
    dist.init_process_group("nccl", init_method=f"file://{sys.argv[1]}", rank=rank, world_size=2, device_id=rank)
    exchange_messages(rank)
    twin = nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(model)).cuda()
    parallel = nn.parallel.DistributedDataParallel(twin, device_ids=[rank])
    torch.testing.assert_close(gradients(parallel, inputs.chunk(2)[rank].cuda()), gradients(model, inputs))
    dist.barrier(device_ids=[rank])
    dist.destroy_process_group()


if __name__ == "__main__":
    assert torch.cuda.device_count() == 2
    model.eval()
    parallel = nn.DataParallel(copy.deepcopy(model).cuda())
    torch.testing.assert_close(gradients(parallel, inputs.cuda()), gradients(model, inputs))
    try:
        torch.ones(2, device="cuda:0") + torch.ones(2, device="cuda:1")
    except RuntimeError as error:
        assert "cuda:0 and cuda:1" in str(error)
    else:
        raise AssertionError("two GPUs were mixed")
    torch.multiprocessing.spawn(run_rank, nprocs=2)
