"""What PyTorch's operators cost on "cuda" beside "cpu", what Pumice adds to its import, and how Triton's kernels run
beside Triton's own interpreter.

    scripts/with-torch python benchmarks/pytorch.py [--jobs MODULE]

Each figure is the least of several runs, in processor time, so that other programs disturb it little. Only Pumice's
kernels, which use all cores, are timed by the clock. The interpreter is so slow that it runs each job once.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import time
import timeit
from importlib import import_module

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


def time_kernels(module):
    """Prints the seconds of each job that has a Triton kernel of its own. The interpreter cannot run Inductor's."""
    import torch

    def seconds_of(job):
        inputs = [tensor.cuda() for tensor in job.inputs]

        def run():
            job.kernel(*inputs)
            torch.cuda.synchronize()

        if os.environ["TRITON_INTERPRET"] == "1":
            return timeit.timeit(run, timer=time.process_time, number=1)
        return min(timeit.repeat(run, number=1, repeat=10))

    jobs = import_module(module).jobs()
    print(json.dumps({name: seconds_of(job) for name, job in jobs.items() if not hasattr(job.kernel, "__wrapped__")}))


def compare_with_interpreter(module):
    def seconds(interpret):
        command = [*EXEC, sys.executable, __file__, "--part", "kernels", "--jobs", module]
        return json.loads(subprocess.check_output(command, env=os.environ | {"TRITON_INTERPRET": interpret}))

    compiled = seconds("0")
    interpreted = seconds("1")
    for name, own in compiled.items():
        print(f"{name}: {own * 1e3:.2f} ms, and {interpreted[name] * 1e3:,.0f} interpreted")
    mean = statistics.geometric_mean(interpreted[name] / own for name, own in compiled.items())
    print(f"{mean:,.0f} times as fast as Triton's interpreter (geometric mean)")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", default="triton_jobs", metavar="MODULE", help="a module like triton_jobs.py")
    parser.add_argument("--part", choices=["operators", "kernels"], help="run one part, already under `pumice exec`")
    options = parser.parse_args()
    if options.part == "operators":
        measure_operators()
    elif options.part == "kernels":
        time_kernels(options.jobs)
    else:
        subprocess.run([*EXEC, sys.executable, __file__, "--part", "operators"], check=True)
        print(f"import torch: {import_seconds(EXEC):.2f} s with Pumice, {import_seconds([]):.2f} without")
        compare_with_interpreter(options.jobs)


if __name__ == "__main__":
    main()
