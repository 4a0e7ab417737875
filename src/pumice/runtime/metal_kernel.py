"""`pumice.metal_kernel`, which runs what MLX's `mlx.core.fast.metal_kernel` does, on NumPy arrays."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pumice.errors import Error
from pumice.frontends.air.builtins import BUILTINS
from pumice.frontends.metal.module import open_generated
from pumice.ir.signature import as_size
from pumice.runtime.device import Device
from pumice.runtime.kernel import Kernel
from pumice.runtime.module import Module
from pumice.source import Source

# These are Metal's types for NumPy's, by name.
_TYPES = {
    **{name: f"{name}_t" for name in "int8 int16 int32 int64 uint8 uint16 uint32 uint64".split()},
    **{name: f"{name}_t" for name in ("float16", "bfloat16", "complex64")},
    "float32": "float",
    "bool": "bool",
}
_SCALAR_DTYPES = {bool: np.bool_, int: np.int32, float: np.float32, complex: np.complex64}
# The other built-ins are scalars.
_WITH_THREE_AXES = re.compile(r"\w+_position_in_\w+|\w*threads_per_(grid|threadgroup)|threadgroups_per_grid")
_LEAST_IN_DEVICE_MEMORY = 8  # MLX passes an input of fewer elements in constant memory, and overloads can tell.
_MATH_MODES = ("safe", "relaxed", "fast")  # Precise arithmetic satisfies them all.


class _Argument(NamedTuple):
    declaration: str
    value: Any


@cache
def _default_device() -> Device:
    return Device()


def _metal_type(dtype: DTypeLike, what: str) -> str:
    try:
        return _TYPES[np.dtype(dtype).name]
    except (KeyError, TypeError):
        raise Error(f"{what} is {dtype}, and must be one of {', '.join(_TYPES)}") from None


def _template_parameter(name: str, value: object) -> tuple[str, str]:
    """Returns the parameter's declaration, and its argument."""
    if isinstance(value, bool | np.bool_):
        return f"bool {name}", str(bool(value)).lower()
    if isinstance(value, int | np.integer):
        return f"int {name}", str(value)
    return f"typename {name}", _metal_type(value, f"the template argument {name}")  # type: ignore[arg-type]


def _memory_of(array: NDArray[Any]) -> NDArray[Any]:
    """Returns all the elements from an array's first to its last. None of its strides is negative."""
    reach = sum((length - 1) * stride for length, stride in zip(array.shape, array.strides, strict=True))
    return np.lib.stride_tricks.as_strided(array, (reach // array.itemsize + 1,), (array.itemsize,), writeable=False)


class MetalKernel:
    """A body of a kernel. Each call writes the signature that suits its arrays, and compiles that if it is new."""

    def __init__(
        self,
        name: str,
        input_names: Sequence[str],
        output_names: Sequence[str],
        source: str,
        header: str = "",
        ensure_row_contiguous: bool = True,
        atomic_outputs: bool = False,
        compile_options: Mapping[str, str] | None = None,
    ) -> None:
        if not output_names:
            raise Error(f"{name} needs at least one output")
        _require_names([f"custom_kernel_{name}", *input_names, *output_names])
        for option, value in (compile_options or {}).items():
            if option != "math_mode" or value not in _MATH_MODES:
                raise Error(f"the only compile option is math_mode, which is one of {', '.join(_MATH_MODES)}")
        self.name = name
        self.input_names = list(input_names)
        self.output_names = list(output_names)
        self.parts = {"header": Source(f"<header of {name}>", header), "source": Source(f"<source of {name}>", source)}
        self.ensure_row_contiguous = ensure_row_contiguous
        self.atomic_outputs = atomic_outputs
        self._words = set(re.findall(r"\w+", source))
        self._kernels: dict[tuple[Device, str], Kernel] = {}

    def __call__(
        self,
        *,
        inputs: Sequence[Any],
        output_shapes: Sequence[Sequence[int]],
        output_dtypes: Sequence[DTypeLike],
        grid: Sequence[int],
        threadgroup: Sequence[int],
        template: Sequence[tuple[str, Any]] | None = None,
        init_value: float | None = None,
        verbose: bool = False,
        stream: Device | None = None,
    ) -> list[NDArray[Any]]:
        """`grid` counts threads. `stream` is the device to run on, as it may be in MLX."""
        for what, items, names in (
            ("inputs", inputs, self.input_names),
            ("output_shapes", output_shapes, self.output_names),
            ("output_dtypes", output_dtypes, self.output_names),
        ):
            if len(items) != len(names):
                raise Error(f"{self.name} needs {len(names)} {what}, and got {len(items)}")
        if stream is not None and not isinstance(stream, Device):
            raise Error(f"stream is {stream!r}, and must be a pumice.Device")
        device = stream or _default_device()

        arguments = []
        for name, value in zip(self.input_names, inputs, strict=True):
            arguments += self._input(device, name, value)
        outputs = []
        for name, shape, dtype in zip(self.output_names, output_shapes, output_dtypes, strict=True):
            type = _metal_type(dtype, f"the dtype of {name}")
            is_filled = init_value is not None
            outputs.append(device.array(np.full(shape, init_value, dtype)) if is_filled else device.empty(shape, dtype))
            pointee = f"atomic<{type}>" if self.atomic_outputs else type
            arguments.append(_Argument(f"device {pointee}* {name}", outputs[-1]))

        text = self._program([argument.declaration for argument in arguments], template or [])
        if verbose:
            print(f"Generated source code for `{self.name}`:\n```\n{text}```")
        if (device, text) not in self._kernels:
            library = open_generated(Source(f"<signature of {self.name}>", text), self.parts)
            self._kernels[device, text] = Module(device, library).kernel(self.name)
        if 0 not in grid:
            threads = as_size(grid, "grid")
            group = tuple(map(min, as_size(threadgroup, "threadgroup"), threads))
            self._kernels[device, text].dispatch_threads(threads, group, [argument.value for argument in arguments])
        return [output.numpy() for output in outputs]

    def _input(self, device: Device, name: str, value: Any) -> list[_Argument]:
        """Returns the input itself, and those of its shape, its strides and its count of axes that the body names."""
        array = np.asarray(value, _SCALAR_DTYPES.get(type(value)))
        element = _metal_type(array.dtype, f"the dtype of {name}")
        if array.ndim == 0:
            return [_Argument(f"const constant {element}& {name}", device.array(array.reshape(1)))]
        has_odd_strides = any(stride < 0 or stride % array.itemsize for stride in array.strides)
        if self.ensure_row_contiguous or has_odd_strides or array.size == 0:
            array = np.array(array, order="C")
        space = "constant" if array.size < _LEAST_IN_DEVICE_MEMORY else "device"
        memory = device.array(_memory_of(array) if array.size else array)
        layout = {
            f"{name}_shape": ("int*", np.array(array.shape, np.int32)),
            f"{name}_strides": ("int64_t*", np.array(array.strides, np.int64) // array.itemsize),
            f"{name}_ndim": ("int&", np.int32(array.ndim)),
        }
        arguments = [_Argument(f"const {space} {element}* {name}", memory)]
        for word, (declared, numbers) in layout.items():
            if word in self._words:
                arguments.append(_Argument(f"const constant {declared} {word}", numbers))
        return arguments

    def _program(self, buffers: list[str], template: Sequence[tuple[str, Any]]) -> str:
        _require_names([name for name, _ in template])
        parameters = [f"{declaration} [[buffer({index})]]" for index, declaration in enumerate(buffers)]
        for name in BUILTINS:
            if name in self._words:
                parameters.append(f"{'uint3' if _WITH_THREE_AXES.fullmatch(name) else 'uint'} {name} [[{name}]]")
        function = f"custom_kernel_{self.name}"
        attributes = f'[[host_name("{self.name}"), kernel]]'
        head = attributes
        instantiation = ""
        if template:
            declarations, values = zip(*(_template_parameter(*pair) for pair in template), strict=True)
            head = f"template <{', '.join(declarations)}> [[kernel]]"
            instance = f"{function}<{', '.join(values)}>"
            instantiation = f"template {attributes} decltype({instance}) {instance};"
        signature = f"{head} void {function}(\n  " + ",\n  ".join(parameters) + ") {"
        lines = ["#include <pumice_mlx.h>", *self._part("header"), signature, *self._part("source"), "}", instantiation]
        return "\n".join(lines) + "\n"

    def _part(self, name: str) -> list[str]:
        """Errors and the checker's reports count the lines of the user's own text."""
        return [f'#line 1 "{name}"', self.parts[name].text]


def _require_names(names: Sequence[str]) -> None:
    for name in names:
        if not isinstance(name, str) or not name.isidentifier():
            raise Error(f"{name!r} cannot be a name in Metal")


metal_kernel = MetalKernel  # MLX has a function of this name.
