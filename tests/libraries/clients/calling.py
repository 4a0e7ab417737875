"""Calls the libraries' C functions with NumPy arrays, which are copied to the device and back around each call."""

import ctypes
from importlib import import_module

import numpy as np
import pytest

from pumice.cuda.libraries import NUMERICAL_LIBRARIES

RUNTIME = ctypes.CDLL("libcudart.so.13")
RANDOM = np.random.default_rng(0)
TYPES = {"S": np.float32, "D": np.float64, "C": np.complex64, "Z": np.complex128}
CODES = {
    "float32": 0,
    "float64": 1,
    "float16": 2,
    "int8": 3,
    "complex64": 4,
    "complex128": 5,
    "int32": 10,
    "bfloat16": 14,
}
N, T, C = range(3)
LOWER, UPPER = range(2)
LEFT, RIGHT = range(2)
GAP = 77  # what the memory between an array's elements holds
_DEFAULT_DIRECTION = 4
each_type = pytest.mark.parametrize("letter", TYPES)


def code(dtype):
    return CODES[np.dtype(dtype).name]


def random(letter, *shape):
    values = RANDOM.uniform(-1, 1, shape) + 1j * RANDOM.uniform(-1, 1, shape)
    return (values if letter in "CZ" else values.real).astype(TYPES[letter])


def padded(values):
    """Returns the same matrix, or stack of them, in column-major order with gaps."""
    *batch, rows, columns = values.shape
    view = np.full((*batch, columns + 1, rows + 2), GAP, values.dtype)[..., :columns, :rows].swapaxes(-1, -2)
    view[...] = values
    return view


def spaced(values, increment):
    view = np.full(len(values) * abs(increment), GAP, values.dtype)[:: abs(increment)][:: np.sign(increment)]
    view[...] = values
    return view


def ld(matrix):
    return matrix.shape[-2] + 2


def stride(stack):
    return ld(stack) * (stack.shape[-1] + 1)


def op(operation, matrix):
    return [matrix, matrix.swapaxes(-1, -2), matrix.conj().swapaxes(-1, -2)][operation]


def close(actual, expected):
    tolerance = 1e-10 if np.asarray(actual).dtype in (np.float64, np.complex128) else 2e-4
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


class Host:
    """An argument that stays in the program's own memory."""

    def __init__(self, values, dtype=None):
        self.array = np.array(values, dtype, ndmin=1)

    @property
    def value(self):
        return self.array.item()


class OnDevice:
    """A copy of the whole of the memory that an array is a view of."""

    def __init__(self, array):
        self.array = array
        self.whole = array if array.base is None else array.base
        pointer = ctypes.c_void_p()
        assert RUNTIME.cudaMalloc(ctypes.byref(pointer), ctypes.c_size_t(self.whole.nbytes)) == 0
        self.start = pointer.value or 0
        self.address = self.start + (
            np.lib.array_utils.byte_bounds(array)[0] - self.whole.ctypes.data if array.size else 0
        )
        self._copy(self.start, self.whole.ctypes.data)

    def _copy(self, to, source):
        size = ctypes.c_size_t(self.whole.nbytes)
        assert RUNTIME.cudaMemcpy(ctypes.c_void_p(to), ctypes.c_void_p(source), size, _DEFAULT_DIRECTION) == 0

    def fetch(self):
        gaps = self.whole == GAP
        self._copy(self.whole.ctypes.data, self.start)
        assert (self.whole[gaps] == GAP).all() or self.array is self.whole
        return self.array

    def __del__(self):
        RUNTIME.cudaFree(ctypes.c_void_p(self.start))


class Library:
    """`library.Name(...)` must succeed, and `library.status("Name", ...)` returns the status.

    A list of arrays is passed as an array of pointers on the device, and a number where a pointer belongs as a scalar
    on the host. `None` is null.
    """

    def __init__(self, name, prefix=None):
        self.prefix = prefix or name
        self.stubs = ctypes.CDLL(next(file for file in NUMERICAL_LIBRARIES if file.startswith(f"lib{name}.")))
        self.table = import_module(f"pumice.cuda.libraries.{name.lower()}").LIBRARY

    def full_name(self, name):
        return next(full for full in (f"{self.prefix}{name}_v2", self.prefix + name) if full in self.table.prototypes)

    def invoke(self, name, arguments, on_device):
        """`arguments` are in C's types, by the names of their parameters. `on_device` has the names of the arrays."""
        return self.stubs[name](*arguments.values())

    def status(self, name, *arguments):
        name = self.full_name(name)
        copies = []

        def convert(parameter, argument):
            if not parameter.stars:
                return np.ctypeslib.as_ctypes_type(parameter.dtype)(argument)
            if isinstance(argument, list):
                copies.extend(members := list(map(OnDevice, argument)))
                argument = np.array([member.address for member in members], np.uint64)
            if isinstance(argument, np.ndarray):
                copies.append(argument := OnDevice(argument))
            if isinstance(argument, OnDevice):
                return ctypes.c_void_p(argument.address)
            if argument is None:
                return None
            return (argument if isinstance(argument, Host) else Host(argument, parameter.dtype)).array.ctypes

        parameters = self.table.parameters(name)
        given = dict(zip(parameters, arguments, strict=True))
        on_device = {key for key, argument in given.items() if isinstance(argument, list | np.ndarray | OnDevice)}
        status = self.invoke(name, {key: convert(parameters[key], given[key]) for key in given}, on_device)
        for copy in copies:
            copy.fetch()
        return status

    def __getitem__(self, name):
        def call(*arguments):
            assert self.status(name, *arguments) == 0

        return call

    __getattr__ = __getitem__

    def create(self, name, *arguments, dtype=np.uint64):
        handle = Host(0, dtype)
        self[name](handle, *arguments)
        return handle.value
