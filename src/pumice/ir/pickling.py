"""Pickles IR so that what is interned, and compared with `is`, stays so where it arrives."""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable
from typing import Any

from pumice.ir import types
from pumice.ir.nodes import Const, Undef, from_bits, undef
from pumice.ir.ops import OPS, Op

_NAMED = {**types.SCALARS, **types.HANDLES, types.VOID.name: types.VOID}
# Each of these classes is interned by the function of `types` that is named here.
_FROM_ARGUMENTS: dict[type, str] = {
    types.Vector: "vector",
    types.Matrix: "matrix",
    types.Array: "array",
    types.CooperativeMatrix: "cooperative",
    types.Pointer: "pointer",
    types.Image: "image",
}


# A pickle calls the next four functions to rebuild its objects.


def _op(name: str) -> Op:
    return OPS[name]


def _named(name: str) -> types.Type:
    return _NAMED[name]


def _made(maker: str, *arguments: object) -> Any:
    return getattr(types, maker)(*arguments)


def _undef(type: types.Type) -> Undef:
    return undef(type)


_REDUCERS: dict[type, Callable[[Any], Any]] = {
    Op: lambda op: (_op, (op.name,)),
    Const: lambda value: (from_bits, (value.type, value.bits)),
    Undef: lambda value: (_undef, (value.type,)),
    types.Int: lambda t: (_made, ("integer", t.bits)),
    types.Struct: lambda t: (_made, ("struct", t.tag, *t.members)),
    types.Block: lambda t: (_made, ("block", t.tag, *t.members)),
    **dict.fromkeys([types.Type, types.Signed, types.Float, types.Handle], lambda t: (_named, (t.name,))),
    **dict.fromkeys(_FROM_ARGUMENTS, lambda t: (_made, (_FROM_ARGUMENTS[type(t)], *t.arguments))),
}


def dumps(holder: object) -> bytes:
    file = io.BytesIO()
    pickler = pickle.Pickler(file, pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = _REDUCERS
    pickler.dump(holder)
    return file.getvalue()
