"""Keeps CuPy away from its modules that have NVIDIA's runtime linked in, whose kernels cannot run on Pumice."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NoReturn

from pumice.cuda.foreign_runtimes import static_runtime_message
from pumice.errors import UnsupportedError
from pumice.float_mode import in_default_float_mode


def _refuse(module: Any, feature: str, *args: object, **kwargs: object) -> NoReturn:
    raise UnsupportedError(f"{feature} is not supported. {static_runtime_message(module.__file__)}")


def adapt_sorts(module: Any) -> None:
    from pumice.cuda.clients import thrust

    for name in ("sort", "argsort", "lexsort"):
        setattr(module, name, in_default_float_mode(getattr(thrust, name)))  # else subnormals may compare equal


def adapt_generators(module: Any) -> None:
    from pumice.cuda.libraries import cupy_generators

    cupy_generators.adapt(module)


def adapt_cub(module: Any) -> None:
    for name in dir(module):
        if name.startswith(("device_", "cub_")):
            setattr(module, name, partial(_refuse, module, f"cupy.cuda.cub.{name}"))


def adapt_accelerators(module: Any) -> None:
    """An accelerator is only a preference, and CuPy's own kernels give the same results as CUB's."""
    choose: Callable[[list[object]], None] = module.set_routine_accelerators

    def choose_without_cub(accelerators: Iterable[object]) -> None:
        choose([accelerator for accelerator in accelerators if accelerator not in ("cub", module.ACCELERATOR_CUB)])

    module.set_routine_accelerators = choose_without_cub
    choose_without_cub(module.get_routine_accelerators())
