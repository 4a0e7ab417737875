"""Finds the stores that had better bypass the cache, if the launch is large: they save reading the line first."""

from __future__ import annotations

from math import prod

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.nodes import Instr, Region
from pumice.ir.target import Target
from pumice.ir.terms import Term, query
from pumice.ir.types import I64, Space
from pumice.passes.analysis.linear_forms import LinearForms

_LEAST_BYTES = 8 << 20  # a smaller result can stay in the cache, for the next kernel


class Streaming:
    def __init__(self, region: Region, forms: LinearForms, target: Target) -> None:
        instrs = list(region.walk())
        accesses = [i for i in instrs if i.op in ops.ACCESSES and i.attr.space is Space.GLOBAL]
        read = {term for i in accesses if i.op is ops.LOAD for term in forms[i.args[0]].terms if term.type is I64}
        arrays = {term for term in read if getattr(term, "op", None) is ops.ARGUMENT}
        # Other cores may see such stores out of order, so the kernel must not talk to them.
        is_quiet = all(i.op is not ops.FENCE for i in instrs) and all(
            i.op in (ops.LOAD, ops.STORE) and not i.attr.volatile for i in accesses
        )
        stores = [i for i in accesses if i.op is ops.STORE and arrays.isdisjoint(forms[i.args[0]].terms)]
        self.stores: set[Instr] = set(stores) if is_quiet else set()
        self.block_bytes = sum(store.args[1].type.size for store in stores) * prod(target.block or ())

    def is_large(self, builder: Builder) -> Term:
        x, y, z = (query(builder, ops.GRID_SIZE, axis).resize(I64) for axis in range(3))
        return x * y * z >= _LEAST_BYTES // self.block_bytes
