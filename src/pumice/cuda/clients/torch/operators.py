"""Describes an operator: what it writes, where it runs, and how its CPU kernel is called."""

from __future__ import annotations

import re
from typing import Any

from pumice.cuda.clients.torch import door, generators, memory
from pumice.cuda.clients.torch.door import Kernel, Overload, Tensor, torch
from pumice.cuda.clients.torch.memory import tensors_in
from pumice.runtime.work import Footprint

# These operators take whole tensors from the CPU beside CUDA tensors, for these parameters.
_HOST_PARAMETERS = {
    "fill_": {"self"},
    "index": {"indices"},
    "_index_put_impl_": {"indices"},
    "_ctc_loss": {"input_lengths", "target_lengths"},
    "_ctc_loss_backward": {"input_lengths", "target_lengths"},
    "_nested_from_padded": {"cpu_nested_shape_example"},
}
# These update their running statistics, though their schemas do not say so.
_UPDATE_STATISTICS = (
    "native_batch_norm batch_norm_update_stats batch_norm_gather_stats batch_norm_gather_stats_with_counts"
).split()
_STATISTICS = ("running_mean", "running_var")
# These are random, but have no parameter for a generator. Pumice's kernels for them do have one.
_IMPLICITLY_RANDOM = (
    "native_dropout _scaled_dot_product_flash_attention _scaled_dot_product_efficient_attention "
    "_scaled_dot_product_cudnn_attention _flash_attention_forward _efficient_attention_forward"
).split()
_SELECTIVE = re.compile(r"_?(index|gather|scatter|take|put|masked|embedding).*")


class Operator:
    """One overload of an operator. Its `kernel` takes and returns CPU tensors."""

    def __init__(self, overload: Overload, kernel: Kernel) -> None:
        schema = door.schema_of(overload)
        self.overload = overload
        self.kernel = kernel
        self.base_name: str = schema.name.partition("::")[2]
        self.parameters: list[str] = [parameter.name for parameter in schema.arguments]
        self.host_parameters = _HOST_PARAMETERS.get(self.base_name, set())
        self.written = written_parameters(overload)
        self.is_random = "generator" in self.parameters or self.base_name in _IMPLICITLY_RANDOM
        self.takes_device = "device" in self.parameters
        self.is_copy = self.base_name == "copy_"
        # The parameters that the operator returns, as in-place and `out` forms do.
        self.returned = [
            parameter.name
            for result in schema.returns
            for parameter in schema.arguments
            if result.alias_info and parameter.alias_info
            if result.alias_info.before_set == parameter.alias_info.before_set
        ]

    def compute(self, host: dict[str, Any], seed: int | None) -> Any:
        if seed is not None:
            host = host | {"generator": generators.cpu_generator(seed)}
        if self.takes_device:
            host = host | {"device": memory.CPU}
        return self.kernel(**host)

    def footprint(self, named: dict[str, Any], results: list[Tensor]) -> Footprint:
        """A tensor of which the operator uses only the elements that other tensors choose is left out."""
        if _SELECTIVE.fullmatch(self.base_name):
            named = {name: value for name, value in named.items() if name not in ("self", "weight")}
        read = tensors_in([value for name, value in named.items() if name not in self.written])
        written = tensors_in([named.get(name) for name in self.written], results)
        return Footprint(memory.spans_of(read), memory.spans_of(written))

    def device_of(self, named: dict[str, Any]) -> Any:
        """Returns the GPU that runs the operator, or None for a `_foreach` that must take its tensors one by one."""
        if self.is_copy:
            return named["src"].device if getattr(named["src"], "is_cuda", False) else named["self"].device
        device = None
        stranger = None
        for name, value in named.items():
            if isinstance(value, torch.Tensor):
                tensors: Any = (value,)
            elif isinstance(value, list):
                tensors = [item for item in value if isinstance(item, torch.Tensor)]
            else:
                continue
            for tensor in tensors:
                if not tensor.is_cuda:
                    if name not in self.host_parameters and (tensor.dim() or name in self.written):
                        stranger = tensor.device
                elif device is None:
                    device = tensor.device
                elif tensor.device != device:
                    stranger = tensor.device
        if device is None:
            device = named["device"]
            return device if device.index is not None else torch.device("cuda", torch.cuda.current_device())
        if stranger is None:
            return device
        if self.base_name.startswith("_foreach_"):
            return None
        raise RuntimeError(
            f"Expected all tensors to be on the same device, but found at least two devices, {device} and {stranger}! "
            f"(when checking the arguments of {self.overload})"
        )


def written_parameters(overload: Overload) -> list[str]:
    schema = door.schema_of(overload)
    updates_statistics = schema.name.partition("::")[2] in _UPDATE_STATISTICS
    return [
        parameter.name
        for parameter in schema.arguments
        if (parameter.alias_info and parameter.alias_info.is_write)
        or (updates_statistics and parameter.name in _STATISTICS)
    ]
