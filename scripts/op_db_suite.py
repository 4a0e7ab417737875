"""Compare PyTorch's own catalogue of operators, `op_db`, on "cuda" and on "cpu", forwards and backwards.

    scripts/with-torch pumice exec -- python scripts/op_db_suite.py --entries 100 --samples 3 --seed 0

An entry passes if each of its samples gives the CPU's dtypes, shapes and values. A half may instead be close to the
CPU's result in float32, since a GPU accumulates in float32. Of random results, only dtypes and shapes are compared.
"""

from __future__ import annotations

import argparse
import random
import re
import sys
import warnings
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from typing import Any

torch: Any = import_module("torch")
pytree: Any = import_module("torch.utils._pytree")
dispatch: Any = import_module("torch.utils._python_dispatch")

TOLERANCES = {"float32": 1e-4, "float16": 1e-2, "bfloat16": 5e-2}


class NoReferenceError(Exception):
    """The CPU cannot run the sample, so there is nothing to compare with."""


class RandomnessWatch(dispatch.TorchDispatchMode):  # type: ignore[misc]
    is_random = False

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if torch.Tag.nondeterministic_seeded in operator.tags and "attention" not in str(operator):
            self.is_random = True
        return operator(*args, **kwargs or {})


def tensors_of(value: Any) -> list[Any]:
    return [leaf for leaf in pytree.tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def on_cpu(value: Any, dtypes: dict[Any, Any]) -> Any:
    """A dense tensor keeps its strides and the rest of its storage, which `as_strided` and its like read."""
    if isinstance(value, torch.dtype):
        return dtypes.get(value, value)
    if isinstance(value, str | torch.device) and str(value).startswith("cuda"):
        return "cpu"
    if not isinstance(value, torch.Tensor):
        return value
    dtype = dtypes.get(value.dtype, value.dtype)
    if value.layout is torch.strided and not value.is_conj():
        whole = torch.empty(0, dtype=value.dtype).set_(value.untyped_storage().cpu()).to(dtype, copy=True)
        copy = whole.as_strided(value.shape, value.stride(), value.storage_offset())
    else:
        copy = value.detach().to("cpu", dtype)
    return copy.detach().requires_grad_(value.requires_grad)


def outcome(entry: Any, sample: Any, arguments: Any) -> list[Any]:
    """Return the results, and then the gradients of the inputs."""
    first, args, kwargs = arguments
    results = entry(first, *args, **kwargs)
    leaves = pytree.tree_leaves(results)
    inputs = [tensor for tensor in tensors_of(arguments) if tensor.requires_grad]
    outputs = [tensor for tensor in tensors_of(sample.output_process_fn_grad(results)) if tensor.requires_grad]
    if not inputs or not outputs:
        return list(leaves)
    outputs = [output.to_dense() for output in outputs]
    # Eighths are exact in every dtype.
    weights = [(torch.arange(each.numel()) % 7 / 8 + 0.25).reshape(each.shape).to(each) for each in outputs]
    return [*leaves, *torch.autograd.grad(outputs, inputs, weights, allow_unused=True)]


def compare(actual: list[Any], expected: list[Any], tolerance: float, is_widened: bool, has_values: bool) -> None:
    for got, wanted in zip(actual, expected, strict=True):
        if not isinstance(got, torch.Tensor) or not isinstance(wanted, torch.Tensor):
            torch.testing.assert_close(got, wanted, rtol=tolerance, atol=tolerance, equal_nan=True)
            continue
        assert got.shape == wanted.shape, f"the shape is {got.shape}, not {wanted.shape}"
        assert is_widened or got.dtype == wanted.dtype, f"the dtype is {got.dtype}, not {wanted.dtype}"
        if has_values:
            wanted = wanted.detach().to_dense().to(got.dtype)
            got = got.detach().cpu().to_dense()
            torch.testing.assert_close(got, wanted, rtol=tolerance, atol=tolerance, equal_nan=True)


def check_sample(entry: Any, sample: Any, dtype: Any, tolerance: float) -> None:
    arguments = sample.input, sample.args, sample.kwargs
    conversions: list[dict[Any, Any]] = [{}]
    if dtype is not torch.float32:
        conversions.append({dtype: torch.float32})

    def copier(dtypes: dict[Any, Any]) -> Callable[[Any], Any]:
        return lambda value: on_cpu(value, dtypes)

    copies = [pytree.tree_map(copier(dtypes), arguments) for dtypes in conversions]
    actual = outcome(entry, sample, arguments)
    failure: Exception | None = None
    for dtypes, copy in zip(conversions, copies, strict=True):
        try:
            expected = outcome(entry, sample, copy)
        except Exception as error:
            failure = failure or NoReferenceError(f"the CPU has no result: {error}")
            continue
        try:
            compare(actual, expected, tolerance, bool(dtypes), not entry.has_nondeterministic_output)
        except AssertionError as error:
            with RandomnessWatch() as watch:
                outcome(entry, sample, copy)
            if watch.is_random:
                return compare(actual, expected, tolerance, bool(dtypes), has_values=False)
            failure = error
        else:
            return None
    assert failure
    raise failure


def check_entry(entry: Any, dtype_name: str, sample_count: int | None, seed: int) -> None:
    dtype = getattr(torch, dtype_name)
    has_gradients = entry.supports_autograd and dtype in entry.supported_backward_dtypes("cuda")
    samples = list(entry.sample_inputs("cuda", dtype, requires_grad=has_gradients))
    if sample_count and len(samples) > sample_count:
        samples = random.Random(seed).sample(samples, sample_count)
    for sample in samples:
        check_sample(entry, sample, dtype, TOLERANCES[dtype_name])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dtypes", nargs="+", choices=TOLERANCES, default=list(TOLERANCES))
    parser.add_argument("--entries", type=int, help="take this many entries at random (default: all)")
    parser.add_argument("--samples", type=int, help="take this many of each entry's samples (default: all)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", metavar="REGEX", help="take the entries whose names match")
    parser.add_argument("--at-least", type=float, default=0, help="fail unless this share passes for each dtype")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    catalogue = import_module("torch.testing._internal.common_methods_invocations").op_db
    entries = [entry for entry in catalogue if re.search(options.only, entry.full_name)]
    if options.entries:
        entries = random.Random(options.seed).sample(entries, min(options.entries, len(entries)))
    is_enough = True
    for dtype_name in options.dtypes:
        counts: Counter[str] = Counter()
        for entry in entries:
            if getattr(torch, dtype_name) not in entry.supported_dtypes("cuda"):
                continue
            try:
                check_entry(entry, dtype_name, options.samples, options.seed)
            except Exception as error:
                print(f"{entry.full_name} {dtype_name}: {type(error).__name__}: {' '.join(str(error).split())[:200]}")
                counts["unchecked" if isinstance(error, NoReferenceError) else "failed"] += 1
            else:
                counts["passed"] += 1
        summary = f"{counts['passed']} of {counts.total()} entries pass"
        print(f"{dtype_name}: {summary}, and {counts['unchecked']} more run but have no CPU result", flush=True)
        is_enough = is_enough and counts["passed"] >= options.at_least * counts.total()
    sys.exit(0 if is_enough else 1)


if __name__ == "__main__":
    main()
