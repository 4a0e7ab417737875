"""Drops a private object that is only ever a copy of other bytes, and reads those where they are.

This is `composites.forward_copies` for code that has no types left: PTX and AIR copy a by-value struct a word at a
time, in a loop or in a long run of loads and stores.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Access, Symbol
from pumice.ir.builder import Builder
from pumice.ir.dataflow import incoming_values
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, Region, Undef, Value, const
from pumice.ir.ops import Effect
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import Term
from pumice.ir.types import I32, Space
from pumice.passes import compiler_pass
from pumice.passes.analysis.linear_forms import Linear, LinearForms
from pumice.passes.analysis.loops import trip_count

_LEAST_BYTES = 128  # a smaller copy costs less than the slower reads
_SMALL = 1 << 12  # offsets and steps below this stay clear of any cast's limits
_CASTS = (ops.ZEXT, ops.SEXT, ops.TRUNC, ops.TO_GENERIC)


class _Bytes(NamedTuple):
    """Where a value was read from. In a loop, `step` is how far that moves with each trip."""

    space: Space
    address: Linear
    step: int
    size: int  # of the read, and so its alignment
    reads: tuple[Instr, ...]

    def moved(self, offset: int) -> _Bytes:
        return self._replace(address=self.address._replace(constant=self.address.constant + offset))


@compiler_pass(takes=Form.GENERIC | Form.KERNEL)
def forward_byte_copies(program: Program) -> bool:
    """Drops one object, if it can. Returns whether it did."""
    region = program.region
    large = (i.attr for i in region.walk() if i.op is ops.ADDRESS and i.attr.space is Space.PRIVATE)
    symbols = [symbol for symbol in dict.fromkeys(large) if symbol.size >= _LEAST_BYTES]
    analysis = _Analysis(region) if symbols else None
    return bool(analysis and any(map(analysis.drop, symbols)))


class _Analysis:
    def __init__(self, region: Region) -> None:
        self.region, self.instrs = region, list(region.walk())
        self.forms, self.flows = LinearForms(region), incoming_values(region)
        self.order = {instr: index for index, instr in enumerate(self.instrs)}
        self.parents = {i: (owner, nested) for owner in self.instrs for nested in owner.regions for i in nested.body}
        self.users: dict[Value, list[Value]] = defaultdict(list)
        for user, values in [*((instr, instr.args) for instr in self.instrs if not instr.regions), *self.flows.items()]:
            for value in values:
                self.users[value].append(user)

    def drop(self, symbol: Symbol) -> bool:
        accesses = self.accesses(symbol) or set()
        loads, stores = ([i for i in self.instrs if i in accesses and i.op is op] for op in (ops.LOAD, ops.STORE))
        source = self.source(symbol, stores) if loads and stores else None
        if not source or any(load.type.size > source.size for load in loads) or not self.lasts(source, stores, loads):
            return False

        def redirect(builder: Builder, instr: Instr) -> Replacement:
            if instr.op is ops.ADDRESS:  # so that addresses become offsets
                return const(I32, 0) if instr.attr == symbol else None
            if instr not in accesses:
                return None
            if instr.op is ops.STORE:
                return ()
            start = source.address.build(builder, source.space.address_type)
            return (start + Term(builder, instr.args[0]).resize(start.type)).load(instr.type, Access(source.space))

        lower(self.region, {ops.ADDRESS, ops.LOAD, ops.STORE}, redirect)
        return True

    def accesses(self, symbol: Symbol) -> set[Instr] | None:
        """None if its address goes anywhere else, or meets another object's."""
        pending: list[Value] = [instr for instr in self.instrs if instr.op is ops.ADDRESS and instr.attr == symbol]
        inside, found = set(pending), set()
        while pending:
            for user in self.users[value := pending.pop()]:
                if isinstance(user, Instr) and user.op in (ops.LOAD, ops.STORE) and value not in user.args[1:]:
                    found.add(user)
                elif isinstance(user, Instr) and user.op not in (*_CASTS, ops.ADD, ops.SELECT):
                    return None
                elif user not in inside:
                    inside.add(user)
                    pending.append(user)
        selects = [value.args[1:] for value in inside if isinstance(value, Instr) and value.op is ops.SELECT]
        choices = [choice for group in [*selects, *(self.flows.get(v, []) for v in inside)] for choice in group]
        is_plain = all(instr.attr == Access(Space.PRIVATE) for instr in found)
        return found if is_plain and all(c in inside or isinstance(c, Undef) for c in choices) else None

    def source(self, symbol: Symbol, stores: list[Instr]) -> _Bytes | None:
        """What its first byte is a copy of, if all the stores agree and they reach from end to end."""
        found, low, high, home = [], symbol.size, 0, self.parents.get(self.statement(stores[0]))
        for store in stores:
            loop = copier if (copier := self.statement(store)) is not store else None
            (target, step), origin = self.linear(store.args[0], loop), self.origin(store.args[1], loop)
            trips = trip_count(loop, symbol.size) if loop else 1
            bases = [(getattr(term, "attr", None), factor) for term, factor in target.terms.items()]
            is_fixed = bases == [(symbol, 1)] and self.parents.get(copier) == home
            if not (origin and trips and is_fixed and origin.step == step >= 0):
                return None
            found.append(origin.moved(-target.constant))
            low = min(low, target.constant)
            high = max(high, target.constant + step * (trips - 1) + store.args[1].type.size)
        first = found[0]
        if low or symbol.size - high >= symbol.alignment or any(other[:2] != first[:2] for other in found):
            return None
        size = max(part.size for part in found)
        return first._replace(size=size, reads=tuple(read for part in found for read in part.reads))

    def statement(self, store: Instr) -> Instr:
        """The loop around a store, if that does nothing but copy."""
        owner, body = self.parents.get(store, (store, Region()))
        is_copier = owner.op is ops.LOOP and all(i.op.pure or i.op in (ops.LOAD, ops.STORE) for i in body.body)
        return owner if is_copier else store

    def linear(self, value: Value, loop: Instr | None) -> tuple[Linear, int]:
        """An address in a loop's first trip, and its step. Casts of a symbol's address or a counter change nothing."""
        form, step, params = self.forms[value], 0, loop.regions[0].params if loop else []
        total = Linear(form.constant, {})
        for term, factor in form.terms.items():
            part, moves = Linear(0, {term: 1}), 0
            if loop and term in params:
                start, following = self.flows[term]
                if self.forms[following].terms == {term: 1}:
                    part, moves = self.linear(start, None)[0], self.forms[following].constant
            elif isinstance(term, Instr) and term.op in _CASTS and min(term.type.bits, term.args[0].type.bits) >= 32:
                inner, inner_moves = self.linear(term.args[0], loop)
                is_small = 0 <= inner.constant < _SMALL and 0 <= inner_moves < _SMALL
                if is_small and all(isinstance(t, Instr) and t.op is ops.ADDRESS for t in inner.terms):
                    part, moves = inner, inner_moves
            total, step = total.plus(part, factor, 64), step + factor * moves
        return total, step

    def origin(self, value: Value, loop: Instr | None) -> _Bytes | None:
        if not isinstance(value, Instr):
            return None
        if value.op is ops.ARGUMENT:
            return _Bytes(Space.PARAM, Linear(value.attr, {}), 0, value.type.size, ())
        if value.op is ops.LOAD and not value.attr.volatile and value.attr.space is not Space.GENERIC:
            (address, step), inner = self.linear(value.args[0], loop), loop.regions[0] if loop else Region()
            varies = {*inner.params, *inner.body}.intersection(address.terms)
            fits = all(term.type is value.args[0].type for term in address.terms) and (not step or value in inner.body)
            return _Bytes(value.attr.space, address, step, value.type.size, (value,)) if fits and not varies else None
        if value.op not in (ops.BITCAST, ops.TRUNC, ops.HIGH, ops.EXTRACT, ops.JOIN):
            return None
        whole, size = self.origin(value.args[0], loop), value.type.size
        if whole and value.op is ops.JOIN:
            high = self.origin(value.args[1], loop)
            is_next = high and high[:3] == whole.moved(size // 2)[:3]
            return whole._replace(reads=whole.reads + high.reads) if high and is_next else None
        return whole and whole.moved(size * {ops.HIGH: 1, ops.EXTRACT: value.attr}.get(value.op, 0))

    def lasts(self, source: _Bytes, stores: list[Instr], loads: list[Instr]) -> bool:
        """Whether each load follows the whole copy, and the source stays as it is until the last."""
        copied = self.statement(stores[-1])
        owner, home = self.parents.get(copied, (None, self.region))
        later = set(home.body[home.body.index(copied) + 1 :])
        ends = [next((outer for outer in self.enclosing(load) if outer in later), None) for load in loads]
        if not (ends[-1] and all(ends)):
            return False
        if source.space is Space.PARAM:
            return True
        # A loop around the copy, but not around a read, would see its own earlier writes.
        around = [outer for outer in self.enclosing(owner) if outer.op is ops.LOOP]
        shared = set.intersection(*({*self.enclosing(read)} for read in source.reads))
        spans = [ends[-1], *(loop for loop in around if loop not in shared)]
        first = min(self.order[self.statement(read)] for read in source.reads)
        last = max(self.order[instr] for span in spans for instr in span.walk())
        between = set(self.instrs[first : last + 1]) - set(stores)
        return not any(_may_write(instr, source.space) for instr in between)

    def enclosing(self, instr: Instr | None) -> Iterator[Instr]:
        while instr:
            yield instr
            instr = self.parents.get(instr, (None,))[0]


def _may_write(instr: Instr, space: Space) -> bool:
    """Whatever orders memory may also bring in another thread's writes."""
    if instr.op in (ops.LOAD, ops.STORE) and not instr.attr.volatile:
        return instr.op is ops.STORE and instr.attr.space in (space, Space.GENERIC)
    orders = instr.op.effect is Effect.WRITES or instr.op is ops.LOAD
    return orders and instr.op is not ops.FAULT and space not in (Space.PRIVATE, Space.CONSTANT)
