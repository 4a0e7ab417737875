"""Keeps the sums of a loop of matrix products in registers, though code after the loop indexes their array.

    loop {                                          copy @sums to @local
      load[private] (@sums + 4)            =>       loop { load[private] (@local + 4) ... }
      matrix_product ...                            copy @local to @sums
    }

`promote_memory` then makes values of the local copy, and the products are free to be merged.
"""

from __future__ import annotations

from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Access, Symbol
from pumice.ir.forms import Form
from pumice.ir.matching import accessed_type, is_op
from pumice.ir.nodes import Instr
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, Rewriter
from pumice.ir.terms import Term, query
from pumice.ir.types import Space, Type
from pumice.passes import compiler_pass
from pumice.passes.analysis.linear_forms import LinearForms

_PRIVATE = Access(Space.PRIVATE)


class _Place(NamedTuple):
    symbol: Symbol
    offset: int
    type: Type


@compiler_pass(takes=Form.KERNEL)
def localize_sums(program: Program) -> bool:
    used_ops = {instr.op for instr in program.region.walk()}
    if ops.MATRIX_PRODUCT not in used_ops:
        return False
    localizer = _Localizer(LinearForms(program.region))
    localizer.run(program.region)
    return localizer.has_changed


class _Localizer(Rewriter):
    wanted = frozenset({ops.LOOP})

    def __init__(self, forms: LinearForms) -> None:
        super().__init__()
        self.forms = forms
        self.has_changed = False

    def place_of(self, access: Instr) -> _Place | None:
        """Returns the place of an access that is at a constant offset inside an object."""
        form = self.forms[access.args[0]]
        if list(form.terms.values()) != [1]:
            return None
        (start,) = form.terms
        type = accessed_type(access)
        if isinstance(start, Instr) and is_op(start, ops.ADDRESS) and 0 <= form.constant <= start.attr.size - type.size:
            return _Place(start.attr, form.constant, type)
        return None

    def rewrite(self, loop: Instr) -> Replacement:
        instrs = loop.walk()
        accesses = [instr for instr in instrs if instr.op in ops.ACCESSES and instr.attr.space is Space.PRIVATE]
        places = {access: place for access in accesses if (place := self.place_of(access))}
        has_product = any(instr.op is ops.MATRIX_PRODUCT for instr in instrs)
        # An access at an unknown place might be to any of the objects.
        if not (has_product and places) or len(places) < len(accesses):
            return None
        self.has_changed = True
        originals = dict.fromkeys(place.symbol for place in places.values())
        copies = {symbol: Symbol(symbol.name, symbol.space, symbol.size, symbol.alignment) for symbol in originals}

        def address(symbol: Symbol, place: _Place) -> Term:
            return query(self.builder, ops.ADDRESS, symbol) + place.offset

        def move(place: _Place, source: Symbol, destination: Symbol) -> None:
            address(destination, place).store(address(source, place).load(place.type, _PRIVATE), _PRIVATE)

        for place in dict.fromkeys(places.values()):
            move(place, place.symbol, copies[place.symbol])
        for access, place in places.items():
            access.args[0] = address(copies[place.symbol], place).value
        self.builder.body.append(loop)
        for place in dict.fromkeys(place for access, place in places.items() if access.op is not ops.LOAD):
            move(place, copies[place.symbol], place.symbol)
        return loop.results
