"""CuPy's `Generator` draws with machine code for NVIDIA's GPUs. This one draws with NumPy, on the host.

CuPy does not define the numbers that a seed gives: they depend on the GPU's count of multiprocessors.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pumice.errors import UnsupportedError
from pumice.float_mode import in_default_float_mode

# NumPy's methods of these names serve, with CuPy's conversions. CuPy builds its others from those of `Generator`.
_AS_IN_NUMPY: dict[str, dict[str, type]] = {
    "binomial": {"n": np.int64, "p": np.float64},
    "geometric": {"p": np.float64},
    "hypergeometric": {"ngood": np.int64, "nbad": np.int64, "nsample": np.int64},
    "logseries": {"p": np.float64},
    "poisson": {"lam": np.float64},
}


def _on_host(value: Any) -> Any:
    return value.get() if isinstance(value, import_module("cupy").ndarray) else value


@in_default_float_mode
def _draw(bit_generator: Any, method: str, *arguments: Any, **options: Any) -> Any:
    """The state belongs to the bit generator, which several generators may share."""
    cupy = import_module("cupy")
    bit_generator._check_device()
    if cupy.cuda.get_current_stream().is_capturing():
        raise UnsupportedError("capturing the draws of cupy.random's Generator in a graph is not supported")
    with bit_generator.lock:
        if not hasattr(bit_generator, "host_generator"):
            bit_generator.host_generator = np.random.default_rng([bit_generator._seed, bit_generator.generator])
    function = getattr(bit_generator.host_generator, method)
    return cupy.asarray(function(*map(_on_host, arguments), **{key: _on_host(value) for key, value in options.items()}))


def _random_raw(bit_generator: Any, out: Any) -> None:
    out[...] = _draw(bit_generator, "integers", 2**32, size=out.shape, dtype=np.uint32).view(out.dtype)


def _require_float(method: str, dtype: DTypeLike) -> None:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError(f"Unsupported dtype {np.dtype(dtype).name} for {method}")


def adapt(module: Any) -> None:
    """`module` is cupy.random._generator_api."""

    class Generator(module.Generator):  # type: ignore[misc]
        def _floats(self, method: str, size: Any, dtype: DTypeLike, out: Any, *parameters: Any) -> Any:
            if out is not None:
                self._check_output_array(dtype, size, out)
                size = out.shape
            drawn_type = np.float64 if np.dtype(dtype) == np.float64 else np.float32
            values = _draw(self.bit_generator, method, *parameters, size=size, dtype=drawn_type).astype(
                dtype, copy=False
            )
            if out is None:
                return values
            out[...] = values
            return out

        def random(self, size: Any = None, dtype: DTypeLike = np.float64, out: Any = None) -> Any:
            return self._floats("random", size, dtype, out)

        def standard_normal(self, size: Any = None, dtype: DTypeLike = np.float64, out: Any = None) -> Any:
            _require_float("standard_normal", dtype)
            return self._floats("standard_normal", size, dtype, out)

        def standard_gamma(self, shape: Any, size: Any = None, dtype: DTypeLike = np.float64, out: Any = None) -> Any:
            _require_float("standard_gamma", dtype)
            if out is not None:
                self._check_output_array(dtype, size, out, check_only_c_cont=True)
            return self._floats("standard_gamma", size, dtype, out, shape)

        def standard_exponential(
            self, size: Any = None, dtype: DTypeLike = np.float64, method: str = "inv", out: Any = None
        ) -> Any:
            """Both methods give the same distribution."""
            if method not in ("inv", "zig"):
                raise ValueError(f"unknown method {method!r}")
            return self._floats("standard_exponential", size, dtype, out)

        def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None, dtype: DTypeLike = np.float64) -> Any:
            """Unlike NumPy, CuPy takes the bounds in either order."""
            cupy = import_module("cupy")
            low, high = cupy.broadcast_arrays(cupy.asarray(low), cupy.asarray(high))
            return (low + (high - low) * self.random(low.shape if size is None else size, dtype)).astype(dtype)

        def beta(self, a: Any, b: Any, size: Any = None, dtype: DTypeLike = np.float64) -> Any:
            return _draw(self.bit_generator, "beta", a, b, size).astype(dtype, copy=False)

        def integers(
            self, low: Any, high: Any = None, size: Any = None, dtype: DTypeLike = np.int64, endpoint: bool = False
        ) -> Any:
            bounds = int(low), None if high is None else int(high)
            return _draw(self.bit_generator, "integers", *bounds, size, dtype, endpoint).astype(dtype, copy=False)

    def method_of(name: str) -> Any:
        def method(self: Generator, *arguments: Any, **options: Any) -> Any:
            types = _AS_IN_NUMPY[name]
            options |= dict(zip([*types, "size"], arguments, strict=False))
            for parameter in types.keys() & options.keys():
                options[parameter] = np.asarray(_on_host(options[parameter])).astype(types[parameter])
            if name == "hypergeometric":  # CuPy takes all that there are if it is asked for more
                options["nsample"] = np.minimum(options["nsample"], options["ngood"] + options["nbad"])
            return _draw(self.bit_generator, name, **options)

        return method

    for name in _AS_IN_NUMPY:
        setattr(Generator, name, method_of(name))
    Generator.__module__ = module.__name__  # pickle looks a class up by these names
    Generator.__qualname__ = Generator.__name__
    module.Generator = Generator
    module.random_raw = _random_raw
    module.init_curand = lambda *arguments: None  # the state on the device is never used
