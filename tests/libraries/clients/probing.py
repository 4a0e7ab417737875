"""Tries each function of a dense library with bad and empty arguments, and notes which functions the tests call."""

import ctypes
import re

import numpy as np
from calling import Host, Library

SIZES = ("m", "n", "k", "nrhs", "rows", "cols", "batchCount")
_FAR_TOO_MANY = 1 << 24
# No routine touches its workspace.
_WORKSPACES = ("work", "Work", "d_work", "Workspace", "dWorkspace", "rwork", "bufferOnDevice")


class ProbedLibrary(Library):
    """The first call of a function is probed. The next call of a function that has a 64-bit form goes to that form."""

    def __init__(self, name, invalid_value, prefix=None):
        super().__init__(name, prefix)
        self.invalid_value = invalid_value
        self.called = set()
        self.expects_success = False

    def __getitem__(self, name):
        def call(*arguments):
            self.expects_success = True
            try:
                assert self.status(name, *arguments) == 0
            finally:
                self.expects_success = False

        return call

    __getattr__ = __getitem__

    def full_name(self, name):
        name = super().full_name(name)
        wide = f"{name}_64"
        is_due = name in self.called and wide in self.table.prototypes and wide not in self.called
        return wide if is_due and self.expects_success else name

    def invoke(self, name, arguments, on_device):
        if self.expects_success and name not in self.called and on_device and not re.search("Grouped|_buffer", name):
            self._probe(name, arguments, on_device)
        status = super().invoke(name, arguments, on_device)
        if not status:
            self.called.add(name)
            self._ask_for_workspace(name, arguments)
        return status

    def _probe(self, name, arguments, on_device):
        def status(**changes):
            changed = {key: type(arguments[key])(value) for key, value in changes.items()}
            return self.stubs[name](*(arguments | changed).values())

        sizes = [size for size in SIZES if size in arguments]
        if any(arguments[size].value <= 0 for size in sizes):
            return
        is_level_1 = sizes == ["n"] and "incx" in arguments and not {"A", "AP", "elemSize"} & arguments.keys()
        if is_level_1 and arguments["incx"].value < 0:  # some of these routines then take the vector for empty
            return
        # Nothing bounds the host's memory, nor a batch whose stride is zero. Pointers on the device are checked late.
        is_bounded = "Xt" not in name and not any(kind.stars == 2 for kind in self.table.parameters(name).values())
        is_bounded &= all(value.value for key, value in arguments.items() if key.startswith("stride"))
        for size in sizes:
            if "Xt" not in name:  # its sizes have no sign
                assert status(**{size: -1}) == (0 if is_level_1 else self.invalid_value), f"{name}: negative {size}"
            if is_bounded:
                assert status(**{size: _FAR_TOO_MANY}) == self.invalid_value, f"{name} with a huge {size}"
        on_host = Host([0] * 1024)
        for pointer in on_device - set(_WORKSPACES) if "Xt" not in name else ():
            assert status(**{pointer: on_host.array.ctypes.data}), f"{name} with {pointer} on the host"
        if sizes:
            empty = dict.fromkeys([*sizes, *arguments.keys() & {"rank"}], 0)
            assert status(**empty) == 0, f"{name} with empty sizes"

    def _ask_for_workspace(self, name, arguments):
        """The function that gives the sizes takes the routine's arguments. Each test passes workspaces of size 1."""
        query = f"{name}_bufferSize"
        if query not in self.table.prototypes or query in self.called:
            return
        parameters = self.table.parameters(query)
        sizes = {key: Host(0, kind.dtype) for key, kind in parameters.items() if kind.stars and "work" in key.lower()}
        sizes.pop("dWorkspace", None)
        given = arguments | {key: size.array.ctypes for key, size in sizes.items()}
        assert self.stubs[query](*(given.get(key, ctypes.c_void_p()) for key in parameters)) == 0
        assert {size.value for size in sizes.values()} == {1}
        self.called.add(query)

    def result(self, name, result_type, *arguments):
        function = self.stubs[self.prefix + name]
        function.restype = result_type
        self.called.add(self.prefix + name)
        return function(*arguments)

    def untested(self):
        served = filter(self.table.is_served, self.table.prototypes)
        return [name for name in served if name.startswith(self.prefix) and name not in self.called]


def check_setting(library, handle, name, default, other, prefix=""):
    value = Host(-1, np.int32)
    library[f"{prefix}Get{name}"](handle, value)
    assert value.value == default
    library[f"{prefix}Set{name}"](handle, other)
    library[f"{prefix}Get{name}"](handle, value)
    assert value.value == other


def check_names_of_statuses(library):
    """These functions of cuBLAS and cuBLASLt return no status."""
    invalid = library.invalid_value
    assert library.result("GetStatusName", ctypes.c_char_p, invalid) == b"CUBLAS_STATUS_INVALID_VALUE"
    assert library.result("GetStatusString", ctypes.c_char_p, invalid) == b"invalid value"
    assert library.result("GetCudartVersion", ctypes.c_size_t) // 1000 == 13
