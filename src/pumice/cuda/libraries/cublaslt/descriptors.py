"""Handles, and the descriptors of layouts, products and preferences, each of which is a set of attributes."""

from __future__ import annotations

from enum import IntEnum
from typing import Any

import numpy as np

from pumice.cuda.api.devices import VERSION as RUNTIME_VERSION
from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cublas.handles import MAJOR_WEIGHT, STATUSES
from pumice.cuda.libraries.data_types import POINTER
from pumice.cuda.libraries.headers import cublaslt as header
from pumice.cuda.libraries.table import Library
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require, unsupported

_SYNONYMS = {
    "lightHandle": "handle",
    **dict.fromkeys(["matLayout", "matmulDesc", "pref", "computeDesc", "operationDesc"], "descriptor"),
}
LIBRARY = Library("cublasLt", header, STATUSES, _SYNONYMS)
LIBRARY.serves("Create")(LIBRARY.create)
LIBRARY.serves("Destroy", needs_device=False)(LIBRARY.destroy)
LIBRARY.serves("GetProperty", needs_device=False)(LIBRARY.get_property)
LIBRARY.serves("GetStatusName", needs_device=False)(LIBRARY.status_name)
LIBRARY.serves("GetStatusString", needs_device=False)(LIBRARY.status_text)
LIBRARY.serves("GetVersion", needs_device=False)(lambda call: LIBRARY.version(MAJOR_WEIGHT))
LIBRARY.serves("GetCudartVersion", needs_device=False)(lambda call: RUNTIME_VERSION)

UNSET_TYPE = -1
_ALIGNMENT = np.uint32(256)


class Descriptor(dict[str, Any]):
    """The keys are the attributes' names without `prefix`. Each default has the attribute's type, as in cublasLt.h."""

    enumeration: type[IntEnum]
    prefix: str
    defaults: dict[str, Any]
    from_arguments: dict[str, str] = {}

    def name_of(self, attribute: int) -> str:
        full_name = self.enumeration(attribute).name
        name = full_name.removeprefix(self.prefix)
        if name not in self.defaults:
            raise unsupported(full_name)
        return name


class Layout(Descriptor):
    enumeration = header.cublasLtMatrixLayoutAttribute
    prefix = "CUBLASLT_MATRIX_LAYOUT_"
    defaults = {
        **dict.fromkeys(["TYPE", "ORDER"], np.int32(0)),
        **dict.fromkeys(["ROWS", "COLS", "LD", "STRIDED_BATCH_OFFSET"], np.int64(0)),
        "BATCH_COUNT": np.int32(1),
    }
    from_arguments = {"TYPE": "type", "ROWS": "rows", "COLS": "cols", "LD": "ld"}


class Product(Descriptor):
    enumeration = header.cublasLtMatmulDescAttributes
    prefix = "CUBLASLT_MATMUL_DESC_"
    defaults = {
        **dict.fromkeys("COMPUTE_TYPE SCALE_TYPE POINTER_MODE TRANSA TRANSB SM_COUNT_TARGET".split(), np.int32(0)),
        **dict.fromkeys(["BIAS_POINTER", "EPILOGUE_AUX_POINTER"], np.uint64(0)),
        **dict.fromkeys(["BIAS_BATCH_STRIDE", "EPILOGUE_AUX_LD", "EPILOGUE_AUX_BATCH_STRIDE"], np.int64(0)),
        **dict.fromkeys(["BIAS_DATA_TYPE", "EPILOGUE_AUX_DATA_TYPE"], np.int32(UNSET_TYPE)),
        "EPILOGUE": np.uint32(header.cublasLtEpilogue.CUBLASLT_EPILOGUE_DEFAULT),
        "FAST_ACCUM": np.int8(0),
    }
    from_arguments = {"COMPUTE_TYPE": "computeType", "SCALE_TYPE": "scaleType"}


class Preference(Descriptor):
    """The one algorithm needs no workspace and no alignment, so it meets every preference."""

    enumeration = header.cublasLtMatmulPreferenceAttributes
    prefix = "CUBLASLT_MATMUL_PREF_"
    defaults = {
        **{f"MIN_ALIGNMENT_{matrix}_BYTES": _ALIGNMENT for matrix in "ABCD"},
        "SEARCH_MODE": np.uint32(0),
        "MAX_WORKSPACE_BYTES": np.uint64(0),
        "REDUCTION_SCHEME_MASK": np.uint32(header.cublasLtReductionScheme.CUBLASLT_REDUCTION_SCHEME_MASK),
        "MAX_WAVES_COUNT": np.float32(0),
        "IMPL_MASK": ~np.uint64(0),
    }


_KINDS: dict[str, type[Descriptor]] = {"MatrixLayout": Layout, "MatmulDesc": Product, "MatmulPreference": Preference}
_KIND = f"(?P<kind>{'|'.join(_KINDS)})"


@LIBRARY.serves(f"{_KIND}(Create|Init_internal)")
def create(call: Call) -> None:
    """A descriptor that the program has made room for is known by the address of that room."""
    require(call.descriptor)
    kind = _KINDS[call.parts["kind"]]
    descriptor = kind({name: value.item() for name, value in kind.defaults.items()})
    descriptor.update({name: call[parameter] for name, parameter in kind.from_arguments.items()})
    if call.function.endswith("Create"):
        call.put("descriptor", SESSION.add(descriptor))
    else:
        SESSION.objects[call.descriptor] = descriptor


@LIBRARY.serves(f"{_KIND}Destroy", needs_device=False)
def destroy(call: Call) -> None:
    if call.descriptor:
        SESSION.remove(call.descriptor, _KINDS[call.parts["kind"]], Status.INVALID_VALUE)


@LIBRARY.serves(f"{_KIND}SetAttribute")
def set_attribute(call: Call) -> None:
    descriptor = call.thing("descriptor", _KINDS[call.parts["kind"]])
    name = descriptor.name_of(call.attr)
    dtype = descriptor.defaults[name].dtype
    require(call.sizeInBytes == dtype.itemsize)
    descriptor[name] = call.on_host("buf", 1, dtype).item()


@LIBRARY.serves(f"{_KIND}GetAttribute")
def get_attribute(call: Call) -> None:
    """With a size of zero, this asks only for the size."""
    descriptor = call.thing("descriptor", _KINDS[call.parts["kind"]])
    name = descriptor.name_of(call.attr)
    dtype = descriptor.defaults[name].dtype
    if call.sizeInBytes:
        require(call.sizeInBytes == dtype.itemsize)
        call.put("buf", descriptor[name], dtype)
    if call.sizeWritten or not call.sizeInBytes:
        call.put("sizeWritten", dtype.itemsize, POINTER)
