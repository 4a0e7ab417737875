"""The `air.*` and `llvm.*` functions."""

from __future__ import annotations

import re

from pumice.errors import UnsupportedError
from pumice.frontends.air.intrinsics import (
    accesses,
    float_parts,
    graphics,
    integers,
    maths,
    packing,
    textures,
    threads,
    tiles,
)
from pumice.frontends.air.intrinsics.call import Call
from pumice.frontends.air.syntax import Function, Instruction
from pumice.frontends.library import plain_names
from pumice.ir.builder import Builder
from pumice.ir.terms import Term

HINTS = ("llvm.lifetime.", "llvm.dbg.", "llvm.assume", "llvm.experimental.noalias.", "llvm.invariant.")
_WHOLE = accesses.WHOLE | float_parts.WHOLE | graphics.WHOLE | integers.WHOLE | maths.WHOLE
_WHOLE |= packing.WHOLE | threads.WHOLE | tiles.WHOLE
_EACH = float_parts.EACH | graphics.EACH | integers.EACH | maths.EACH | threads.EACH | tiles.EACH
# A name such as `air.convert.f.v4f32.s.v4i32` mixes the function's own words with words that give types.
_TYPE_WORD = re.compile(r"[suf]|(v\d+)?(b?f|i)\d+|p\d+\w*")
# Apple's compiler spells a few functions as routines, such as `___metal_frexp_float_pthreadint32`.
_ROUTINE = re.compile(r"___metal_(frexp|ilogb)_")


def translate(
    builder: Builder, instruction: Instruction, callee: Function, arguments: list[list[Term]], stage: str
) -> list[Term]:
    words = callee.name.split(".")
    name = ".".join(word for word in words if not _TYPE_WORD.fullmatch(word))
    type_words = [word for word in words if _TYPE_WORD.fullmatch(word)]
    call = Call(builder, instruction, type_words, callee.signature.parameters, stage)
    if routine := _ROUTINE.match(name):
        name = f"air.{routine[1]}"
    # A fast function that has no form of its own is served by the precise one.
    if name not in _EACH:
        name = name.replace("air.fast_", "air.")
    if name in _WHOLE:
        return _WHOLE[name](call, *arguments) or []
    if each := _EACH.get(name):
        # A scalar argument serves for every element.
        count = len(instruction.type.leaves)
        return [each(call, *(scalars[index % len(scalars)] for scalars in arguments)) for index in range(count)]
    results = textures.translate(call, name, arguments)
    if results is None and "tensor" in name:
        raise UnsupportedError(f"Metal 4's tensors are not supported ({callee.name})")
    if results is None and name.startswith("_Z"):
        raise UnsupportedError(f"the function {(plain_names(name) or [name])[0]} has no definition")
    if results is None:
        raise UnsupportedError(f"the function {callee.name} is not supported")
    return results
