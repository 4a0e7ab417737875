"""Pickles IR so that what is interned, and compared with `is`, stays so where it arrives."""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable, Sequence
from typing import Any

from pumice.ir import types
from pumice.ir.nodes import Const, Instr, Undef, from_bits, undef
from pumice.ir.ops import OPS, Op
from pumice.source import Source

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


def _reduce_instr(instr: Instr) -> tuple[Any, ...]:
    """Pickle's own way with slots takes twice as long."""
    arguments = instr.op, instr.type, instr.args, instr.attr, instr.location
    if instr.regions or instr.results:
        return Instr, arguments, (None, {"regions": instr.regions, "results": instr.results})
    return Instr, arguments


_REDUCERS: dict[type, Callable[[Any], Any]] = {
    Instr: _reduce_instr,
    Op: lambda op: (_op, (op.name,)),
    Const: lambda value: (from_bits, (value.type, value.bits)),
    Undef: lambda value: (_undef, (value.type,)),
    types.Int: lambda t: (_made, ("integer", t.bits)),
    types.Struct: lambda t: (_made, ("struct", t.tag, *t.members)),
    types.Block: lambda t: (_made, ("block", t.tag, *t.members)),
    **dict.fromkeys([types.Type, types.Signed, types.Float, types.Handle], lambda t: (_named, (t.name,))),
    **dict.fromkeys(_FROM_ARGUMENTS, lambda t: (_made, (_FROM_ARGUMENTS[type(t)], *t.arguments))),
}


def _file(number: int) -> Source:
    """`loads` puts a lookup among its files in the place of this function."""
    raise NotImplementedError


def dumps(holder: object, files: Sequence[Source] = ()) -> bytes:
    """The pickle has only the number of each of the `files`, so it must be read by `loads`."""
    numbers = {file: number for number, file in enumerate(files)}

    def reduce_source(source: Source) -> Any:
        if source in numbers:
            return _file, (numbers[source],)
        return Source, (source.name, source.text, source.shift)

    output = io.BytesIO()
    pickler = pickle.Pickler(output, pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = _REDUCERS | {Source: reduce_source}
    pickler.dump(holder)
    return output.getvalue()


def loads(data: bytes, files: Sequence[Source] = ()) -> Any:
    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            found = super().find_class(module, name)
            return files.__getitem__ if found is _file else found

    return Unpickler(io.BytesIO(data)).load()
