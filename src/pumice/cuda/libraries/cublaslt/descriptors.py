"""Handles, and the descriptors of layouts, products and the like, each of which is a set of attributes."""

from __future__ import annotations

from enum import IntEnum
from typing import Any

import numpy as np

from pumice.cuda.api.devices import VERSION as RUNTIME_VERSION
from pumice.cuda.libraries.calls import Call
from pumice.cuda.libraries.cublas.handles import MAJOR_WEIGHT, STATUSES
from pumice.cuda.libraries.data_types import BYTE
from pumice.cuda.libraries.headers import cublaslt as header
from pumice.cuda.libraries.headers.common import cublasFillMode
from pumice.cuda.libraries.table import ALL_SPECIAL_VALUES, Library
from pumice.cuda.session import SESSION
from pumice.cuda.status import Status, require, unsupported

_SYNONYMS = {
    "lightHandle": "handle",
    **dict.fromkeys(["matLayout", "matmulDesc", "pref", "computeDesc", "operationDesc"], "descriptor"),
    **dict.fromkeys(["transformDesc", "emulationDesc"], "descriptor"),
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
_SCALED_MATRICES = ("A", "B", "C", "D", "D_OUT", "EPILOGUE_AUX")


class Descriptor(dict[str, Any]):
    """The keys are the attributes' names without `prefix`. Each default has the attribute's type, as in cublasLt.h."""

    enumeration: type[IntEnum]
    prefix: str
    defaults: dict[str, Any]
    fixed: dict[str, Any] = {}  # these attributes may only be set to their defaults
    from_arguments: dict[str, str] = {}

    def name_of(self, attribute: int) -> str:
        full_name = self.enumeration(attribute).name
        name = full_name.removeprefix(self.prefix)
        if name not in self.defaults and name not in self.fixed:
            raise unsupported(full_name)
        return name

    def default(self, name: str) -> Any:
        return self.defaults[name] if name in self.defaults else self.fixed[name]


class Layout(Descriptor):
    enumeration = header.cublasLtMatrixLayoutAttribute
    prefix = "CUBLASLT_MATRIX_LAYOUT_"
    defaults = {
        **dict.fromkeys(["TYPE", "ORDER", "BATCH_MODE"], np.int32(0)),
        **dict.fromkeys(["ROWS", "COLS", "LD", "STRIDED_BATCH_OFFSET"], np.int64(0)),
        "BATCH_COUNT": np.int32(1),
    }
    fixed = {"PLANE_OFFSET": np.int64(0)}
    from_arguments = {"TYPE": "type", "ROWS": "rows", "COLS": "cols", "LD": "ld"}


class Operation(Descriptor):
    enumeration = header.cublasLtMatmulDescAttributes
    prefix = "CUBLASLT_MATMUL_DESC_"
    defaults = {
        **dict.fromkeys("COMPUTE_TYPE SCALE_TYPE POINTER_MODE TRANSA TRANSB SM_COUNT_TARGET".split(), np.int32(0)),
        **dict.fromkeys(["BIAS_POINTER", "EPILOGUE_AUX_POINTER", "EMULATION_DESCRIPTOR"], np.uint64(0)),
        **dict.fromkeys(["BIAS_BATCH_STRIDE", "EPILOGUE_AUX_LD", "EPILOGUE_AUX_BATCH_STRIDE"], np.int64(0)),
        **dict.fromkeys(["BIAS_DATA_TYPE", "EPILOGUE_AUX_DATA_TYPE"], np.int32(UNSET_TYPE)),
        "EPILOGUE": np.uint32(header.cublasLtEpilogue.CUBLASLT_EPILOGUE_DEFAULT),
        "ALPHA_VECTOR_BATCH_STRIDE": np.int64(0),
        "FAST_ACCUM": np.int8(0),
    }
    fixed = {
        **{f"{matrix}_SCALE_POINTER": np.uint64(0) for matrix in _SCALED_MATRICES},
        **{f"{matrix}_SCALE_MODE": np.int32(0) for matrix in _SCALED_MATRICES},
        **dict.fromkeys(["AMAX_D_POINTER", "EPILOGUE_AUX_AMAX_POINTER"], np.uint64(0)),
        **dict.fromkeys(["ALPHA_BATCH_STRIDE", "BETA_BATCH_STRIDE"], np.int64(0)),
        "TRANSC": np.int32(0),
        "FILL_MODE": np.int32(cublasFillMode.CUBLAS_FILL_MODE_FULL),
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


class Transform(Descriptor):
    enumeration = header.cublasLtMatrixTransformDescAttributes
    prefix = "CUBLASLT_MATRIX_TRANSFORM_DESC_"
    defaults = dict.fromkeys(["SCALE_TYPE", "POINTER_MODE", "TRANSA", "TRANSB"], np.int32(0))
    from_arguments = {"SCALE_TYPE": "scaleType"}


class Emulation(Descriptor):
    """These attributes say how a lower precision may stand in for the full one, which none does here."""

    enumeration = header.cublasLtEmulationDescAttributes
    prefix = "CUBLASLT_EMULATION_DESC_"
    defaults = {
        **dict.fromkeys(["STRATEGY", "FIXEDPOINT_MANTISSA_CONTROL"], np.int32(0)),
        **dict.fromkeys(["FIXEDPOINT_MAX_MANTISSA_BIT_COUNT", "FIXEDPOINT_MANTISSA_BIT_OFFSET"], np.int32(0)),
        "SPECIAL_VALUES_SUPPORT": np.int32(ALL_SPECIAL_VALUES),
    }
    fixed = {"FIXEDPOINT_MANTISSA_BIT_COUNT_POINTER": np.uint64(0)}


_KINDS: dict[str, type[Descriptor]] = {
    "MatrixLayout": Layout,
    "MatmulDesc": Operation,
    "MatmulPreference": Preference,
    "MatrixTransformDesc": Transform,
    "EmulationDesc": Emulation,
}
_KIND = f"(?P<kind>{'|'.join(_KINDS)})"


@LIBRARY.serves(f"{_KIND}(Create|Init_internal)")
def create(call: Call) -> None:
    """A descriptor that the program has made room for is known by the address of that room."""
    require(call.descriptor)
    kind = _KINDS[call.parts["kind"]]
    descriptor = kind({name: value.item() for name, value in (kind.defaults | kind.fixed).items()})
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
    dtype = descriptor.default(name).dtype
    require(call.sizeInBytes == dtype.itemsize)
    value = call.on_host("buf", 1, dtype).item()
    if name in descriptor.fixed and value != descriptor[name]:
        raise unsupported(descriptor.prefix + name)
    descriptor[name] = value


@LIBRARY.serves(f"{_KIND}GetAttribute")
def get_attribute(call: Call) -> None:
    descriptor = call.thing("descriptor", _KINDS[call.parts["kind"]])
    name = descriptor.name_of(call.attr)
    put_attribute(call, np.array(descriptor[name]).astype(descriptor.default(name).dtype))


def put_attribute(call: Call, value: Any) -> None:
    """With a size of zero, a call asks only for the size. The value is a scalar or an array of NumPy's."""
    if call.sizeInBytes and value.nbytes:
        require(call.sizeInBytes == value.nbytes)
        call.on_host("buf", value.nbytes, BYTE)[:] = np.frombuffer(value.tobytes(), BYTE)
    if call.sizeWritten or not call.sizeInBytes:
        call.put("sizeWritten", value.nbytes)
