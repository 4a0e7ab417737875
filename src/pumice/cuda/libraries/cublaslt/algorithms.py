"""The choice of an algorithm. There is only one, which needs no workspace, and which every number stands for.

Its configuration is kept in the program's structure, and says only how a GPU would share out the work.
"""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from pumice.cuda.libraries.calls import Call, Handle
from pumice.cuda.libraries.cublaslt.descriptors import LIBRARY, Preference, put_attribute
from pumice.cuda.libraries.cublaslt.matmul import check_types, problem_of
from pumice.cuda.libraries.data_types import INT32, Array, Dtype, dtype_of
from pumice.cuda.libraries.headers.cublaslt import (
    cublasLtEpilogue,
    cublasLtMatmulAlgoCapAttributes,
    cublasLtMatmulAlgoConfigAttributes,
    cublasLtPointerModeMask,
)
from pumice.cuda.libraries.table import get_setting, set_setting
from pumice.cuda.status import require

_Config = cublasLtMatmulAlgoConfigAttributes
# A cublasLtMatmulAlgo_t has room for this many words. Here each holds the attribute of the same number.
_ALGORITHM_WORDS = 16
_SHORT_ATTRIBUTES = (_Config.CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID, _Config.CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID)
# cublasLtMatmulHeuristicResult_t
_HEURISTIC_RESULT = np.dtype(
    [
        ("algo", "i4", _ALGORITHM_WORDS),
        ("workspaceSize", "u8"),
        ("state", "i4"),
        ("wavesCount", "f4"),
        ("reserved", "i4", 4),
    ]
)
_NUMERICAL_IMPL_FLAGS_FMA = 1
_CACHE = Handle(settings={"Capacity": 8192})  # the default in the manual's section "Heuristics Cache"
# The capabilities that are not listed are a zero of 32 bits.
_CAPABILITIES: dict[str, Any] = {
    **dict.fromkeys(["TILE_IDS", "STAGES_IDS"], np.zeros(0, INT32)),
    **dict.fromkeys(["STRIDED_BATCH_SUPPORT", "POINTER_ARRAY_BATCH_SUPPORT"], np.int32(True)),
    **{f"MIN_ALIGNMENT_{matrix}_BYTES": np.uint32(1) for matrix in "ABCD"},
    "OUT_OF_PLACE_RESULT_SUPPORT": np.int32(True),
    "POINTER_MODE_MASK": np.uint32(reduce(or_, cublasLtPointerModeMask)),
    "EPILOGUE_MASK": np.uint32(reduce(or_, cublasLtEpilogue)),
    "NUMERICAL_IMPL_FLAGS": np.uint64(_NUMERICAL_IMPL_FLAGS_FMA),
}


def _configure(words: Array, number: int) -> None:
    words[:] = 0
    words[_Config.CUBLASLT_ALGO_CONFIG_ID] = number
    words[_Config.CUBLASLT_ALGO_CONFIG_SPLITK_NUM] = 1


@LIBRARY.serves("MatmulAlgoGetHeuristic(ForStream)?")
def get_heuristic(call: Call) -> None:
    problem_of(call)
    call.thing("preference", Preference)
    require(call.requestedAlgoCount > 0)
    results = call.on_host("heuristicResultsArray", 1, _HEURISTIC_RESULT)
    results[0] = np.zeros((), _HEURISTIC_RESULT)
    _configure(results["algo"][0], 0)
    call.put("returnAlgoCount", 1)


@LIBRARY.serves("MatmulAlgoCheck(ForStream)?")
def check_algorithm(call: Call) -> None:
    problem_of(call)
    result = call.on_host("result", 1, _HEURISTIC_RESULT)
    for name in ("workspaceSize", "state", "wavesCount"):
        result[name] = 0


def _check_types_of(call: Call) -> None:
    check_types(call.function, call.computeType, call.scaleType, *(dtype_of(call[f"{name}type"]) for name in "ABCD"))


@LIBRARY.serves("MatmulAlgoGetIds")
def get_numbers(call: Call) -> None:
    _check_types_of(call)
    require(call.requestedAlgoCount > 0)
    call.put("algoIdsArray", 0)
    call.put("returnAlgoCount", 1)


@LIBRARY.serves("MatmulAlgoInit")
def initialise(call: Call) -> None:
    _check_types_of(call)
    require(call.algoId >= 0)
    _configure(call.on_host("algo", _ALGORITHM_WORDS, INT32), call.algoId)


def _type_of(attribute: int) -> Dtype:
    return np.dtype(np.uint16) if attribute in _SHORT_ATTRIBUTES else INT32


@LIBRARY.serves("MatmulAlgoConfigSetAttribute")
def set_configuration(call: Call) -> None:
    dtype = _type_of(call.attr)
    require(call.sizeInBytes == dtype.itemsize and call.attr != _Config.CUBLASLT_ALGO_CONFIG_ID)
    call.on_host("algo", _ALGORITHM_WORDS, INT32)[call.attr] = call.on_host("buf", 1, dtype)[0]


@LIBRARY.serves("MatmulAlgoConfigGetAttribute")
def get_configuration(call: Call) -> None:
    put_attribute(call, call.on_host("algo", _ALGORITHM_WORDS, INT32)[call.attr].astype(_type_of(call.attr)))


@LIBRARY.serves("MatmulAlgoCapGetAttribute")
def get_capability(call: Call) -> None:
    require(call.algo)
    name = cublasLtMatmulAlgoCapAttributes(call.attr).name.removeprefix("CUBLASLT_ALGO_CAP_")
    put_attribute(call, _CAPABILITIES.get(name, np.int32(0)))


@LIBRARY.serves("HeuristicsCache(?P<way>Get|Set)(?P<setting>Capacity)", needs_device=False)
def cache_capacity(call: Call) -> None:
    """With one algorithm there is nothing to cache, so any capacity is enough."""
    call.owner = _CACHE
    (set_setting if call.parts["way"] == "Set" else get_setting)(call)
