"""What PyTorch's operators cost on "cuda" beside "cpu", and what Pumice adds to its import.

    scripts/with-torch python benchmarks/pytorch.py

Each figure is the least of several runs, in processor time, so that other programs disturb it little.
"""

import resource
import subprocess
import sys
import time
import timeit

EXEC = [sys.executable, "-m", "pumice", "exec", "--device", "cpu", "--"]
BATCH = 8


def least_seconds(function, number, repeat):
    function()
    return min(timeit.repeat(function, timer=time.process_time, number=number, repeat=repeat)) / number


def import_seconds(prefix):
    """The time is that of the whole process, so with a prefix it includes the start of `pumice exec`."""

    def children():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def run():
        subprocess.run([*prefix, sys.executable, "-c", "import torch"], check=True)

    return min(timeit.repeat(run, timer=children, number=1, repeat=3))


def measure_operators():
    import torch
    import torchvision

    def add_seconds(device):
        values = torch.ones(16, device=device)
        return least_seconds(lambda: values + values, number=200, repeat=50)

    def step_seconds(device):
        model = torchvision.models.resnet18().to(device)
        optimiser = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
        images = torch.randn(BATCH, 3, 224, 224, device=device)
        labels = torch.arange(BATCH, device=device)

        def step():
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(model(images), labels).backward()
            optimiser.step()

        return least_seconds(step, number=1, repeat=3)

    print(f"a small add: {add_seconds('cuda') * 1e6:.1f} µs on cuda, {add_seconds('cpu') * 1e6:.1f} on cpu")
    print(f"a ResNet-18 step, {BATCH} images: {step_seconds('cuda'):.3f} s on cuda, {step_seconds('cpu'):.3f} on cpu")


if __name__ == "__main__":
    if sys.argv[1:] == ["operators"]:
        measure_operators()
    else:
        subprocess.run([*EXEC, sys.executable, __file__, "operators"], check=True)
        print(f"import torch: {import_seconds(EXEC):.2f} s with Pumice, {import_seconds([]):.2f} without")
