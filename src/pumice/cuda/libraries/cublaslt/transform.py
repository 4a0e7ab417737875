"""cublasLtMatrixTransform: C = alpha A + beta B, between any types and orders."""

from __future__ import annotations

from typing import Any

import numpy as np

from pumice.cuda.libraries.calls import Call, Handle
from pumice.cuda.libraries.cublaslt.descriptors import LIBRARY, Layout, Transform
from pumice.cuda.libraries.cublaslt.storage import Storage, storage_of
from pumice.cuda.libraries.data_types import arithmetic_type, dtype_of
from pumice.cuda.libraries.dense import applied, operation_of, stored_shape
from pumice.cuda.libraries.headers.cublaslt import cublasLtPointerMode
from pumice.cuda.libraries.operands import READ, WRITE, Operand
from pumice.cuda.status import require, unsupported


@LIBRARY.serves("MatrixTransform")
def transform(call: Call) -> None:
    """A matrix whose factor is zero needs neither a pointer nor a layout."""

    def run(c: Any, *opened: Any) -> None:
        total = np.zeros((result.batch_count, result.rows, result.columns), arithmetic_type(scale))
        for (storage, operation), factor, matrices in zip(terms, opened[::2], opened[1::2], strict=True):
            if factor[0]:
                total += factor[0] * applied(operation, storage.load(matrices)).astype(total.dtype)
        result.store(c, total)

    descriptor = call.thing("descriptor", Transform)
    if descriptor["POINTER_MODE"] > cublasLtPointerMode.CUBLASLT_POINTER_MODE_DEVICE:
        raise unsupported(f"a vector of scales in {call.function}")
    call.owner = Handle(call.stream, {"PointerMode": descriptor["POINTER_MODE"]})
    scale = dtype_of(descriptor["SCALE_TYPE"])
    result = storage_of(call.thing("Cdesc", Layout))
    terms: list[tuple[Storage, bytes]] = []
    operands = []
    for factor_name, name in (("alpha", "A"), ("beta", "B")):
        factor = call.scalar(factor_name, dtype=scale)
        is_read = call[name] if isinstance(factor, Operand) else factor[0]
        if is_read:
            storage = storage_of(call.thing(f"{name}desc", Layout))
            operation = operation_of(descriptor[f"TRANS{name}"])
            require(stored_shape(operation, storage.rows, storage.columns) == (result.rows, result.columns))
            require(storage.batch_count == result.batch_count)
            terms.append((storage, operation))
            operands += [factor, storage.operand(name, call[name], READ)]
    storages = [result, *(storage for storage, _ in terms)]
    if any((storage.dtype.kind == "c") != (scale.kind == "c") for storage in storages):
        raise unsupported(f"a mixture of real and complex types in {call.function}")
    call.submit(run, result.operand("C", call.C, WRITE), *operands)
