"""The `air.*` and `llvm.*` functions."""

from __future__ import annotations

import re

from pumice.errors import UnsupportedError
from pumice.frontends.air.intrinsics import accesses, graphics, integers, maths, textures, threads
from pumice.frontends.air.intrinsics.call import Call
from pumice.frontends.air.syntax import Function, Instruction
from pumice.ir.builder import Builder
from pumice.ir.terms import Term

HINTS = ("llvm.lifetime.", "llvm.dbg.", "llvm.assume", "llvm.experimental.noalias.")
_WHOLE = accesses.WHOLE | graphics.WHOLE | integers.WHOLE | maths.WHOLE | threads.WHOLE
_EACH = graphics.EACH | integers.EACH | maths.EACH | threads.EACH
_TYPE_WORD = re.compile(r"[suf]|(v\d+)?(b?f|i)\d+|p\d+\w*")


def translate(
    builder: Builder, i: Instruction, callee: Function, arguments: list[list[Term]], stage: str
) -> list[Term]:
    words = callee.name.split(".")
    name = ".".join(word for word in words if not _TYPE_WORD.fullmatch(word))
    call = Call(builder, i, [word for word in words if _TYPE_WORD.fullmatch(word)], callee.signature.parts[1:], stage)
    if name in _WHOLE:
        return _WHOLE[name](call, *arguments) or []
    each = _EACH.get(name) or _EACH.get(name.replace("air.fast_", "air."))
    if not each:
        if (results := textures.translate(call, name, arguments)) is not None:
            return results
        raise UnsupportedError(f"the function {callee.name} is not supported")
    count = len(i.type.leaves)
    return [each(call, *(scalars[index % len(scalars)] for scalars in arguments)) for index in range(count)]
