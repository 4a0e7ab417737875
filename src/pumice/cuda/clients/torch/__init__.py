"""Runs PyTorch's CUDA wheel, whose own kernels come only as NVIDIA's machine code.

Tensors stay real CUDA tensors in PyTorch's own allocator. Each operator that has a CUDA kernel gets another in its
place, which runs PyTorch's CPU kernel on the same memory, as a piece of work in the current stream.

    door              imports PyTorch, and holds its private names
    registry          decides which operators are replaced, and by what
    operators         describes one operator
    streams           chooses between `immediate`, which runs a call now, and `deferred`, which makes work for later
    memory            shows CUDA tensors to the host, and brings results back
    generators        draws seeds from CUDA's generators
    precision         gives CPU kernels a GPU's dtypes and accumulators
    gpu_only          has the kernels that the CPU lacks; `attention` and `packed_attention` have those of attention
    libraries         keeps PyTorch away from cuDNN and NCCL, and `collectives` puts Gloo in NCCL's place
    checked_tensors   gives each tensor an allocation of its own, for the checker

Importing this module does not import PyTorch.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path
from types import ModuleType

from pumice.cuda.clients import source_lines
from pumice.cuda.libraries import OF_CUDA
from pumice.cuda.loader.table import open_stubs
from pumice.errors import UnsupportedError

_SITE = Path(__file__).parents[2] / "site"
_is_adapted = False


def adapt_version(version: ModuleType) -> None:
    """PyTorch imports this module before its libraries, which would bring in NVIDIA's cuBLAS and its kin.

    With Pumice's loaded first, extensions can call those, and so can a CuPy that is imported later.
    """
    if version.cuda:
        for library in OF_CUDA.get(int(version.cuda.partition(".")[0]), ()):
            open_stubs(library)


def adapt_torch(torch: ModuleType) -> None:
    """A build for the CPU needs nothing. A version that does not fit is still good for the CPU."""
    global _is_adapted
    if torch.version.cuda is None:
        return
    try:
        from pumice.cuda.clients.torch import door

        with door.fitting():
            from pumice.cuda.clients.torch import libraries, registry

            registry.replace_kernels("aten")
            libraries.avoid_closed_libraries()
            if os.environ.get("PUMICE_CHECK", "0") not in ("", "0"):
                from pumice.cuda.clients.torch import checked_tensors

                checked_tensors.install()
    except UnsupportedError as error:
        print(f"pumice: {error}", file=sys.stderr)
    else:
        _is_adapted = True
        # Inductor starts its compiling processes with this `sys.path` as their PYTHONPATH, and they need Pumice too.
        sys.path.insert(1, str(_SITE))


def adapt_torchvision(module: ModuleType) -> None:
    if _is_adapted:
        from pumice.cuda.clients.torch import registry

        registry.replace_kernels("torchvision")


def adapt_extensions(module: ModuleType) -> None:
    if _is_adapted:
        from pumice.cuda.clients.torch import libraries

        libraries.offer_runtime_to_linker()
        source_lines.adapt_torch_extensions(module)
