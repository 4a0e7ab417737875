"""Finds the stores that had better bypass the cache if the launch is large, which saves reading each line first."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.builder import Builder
from pumice.ir.matching import accessed_type, is_op
from pumice.ir.nodes import FALSE, Instr, Region, Value
from pumice.ir.target import Target
from pumice.ir.terms import query
from pumice.ir.types import I64, Space
from pumice.passes.analysis.linear_forms import LinearForms

# A smaller result may well stay in the cache, where the next kernel would find it.
_LEAST_STREAMED_BYTES = 16 << 20


class Streaming:
    def __init__(self, region: Region, forms: LinearForms, target: Target) -> None:
        instrs = region.walk()
        accesses = [instr for instr in instrs if instr.op in ops.ACCESSES and instr.attr.space is Space.GLOBAL]
        self.stores: set[Instr] = set()
        # Other cores may see streaming stores out of order, so the kernel must not communicate with them.
        has_fence = any(instr.op is ops.FENCE for instr in instrs)
        if not has_fence and all(map(_is_ordinary, accesses)):
            self.stores = _stores_to_unread_arrays(accesses, forms)
        self.bytes_per_block = target.threads * sum(accessed_type(store).size for store in self.stores)

    def permission(self, builder: Builder, store: Instr) -> Value:
        """Builds the condition under which a store may stream."""
        if store not in self.stores:
            return FALSE
        x, y, z = (query(builder, ops.GRID_SIZE, axis).resize(I64) for axis in range(3))
        return (x * y * z >= _LEAST_STREAMED_BYTES // self.bytes_per_block).value


def _is_ordinary(access: Instr) -> bool:
    return access.op in (ops.LOAD, ops.STORE) and not access.attr.volatile


def _stores_to_unread_arrays(accesses: list[Instr], forms: LinearForms) -> set[Instr]:
    """An array that the kernel also reads is in the cache already. A 64-bit argument is taken for an array."""
    load_terms = (term for access in accesses if access.op is ops.LOAD for term in forms[access.args[0]].terms)
    read_arrays = {term for term in load_terms if term.type is I64 and is_op(term, ops.ARGUMENT)}
    stores = (access for access in accesses if access.op is ops.STORE)
    return {store for store in stores if read_arrays.isdisjoint(forms[store.args[0]].terms)}
