"""Drops a private object that only ever holds a copy of other memory, and reads the original in its place.

PTX and AIR pass a struct by value by copying it a word at a time, in a loop or in a long run of loads and stores. If
the callee then indexes the struct, the copy cannot be promoted, and each thread would move kilobytes to read one word.

    %copy: i32 = address[@copy]
    loop i32 0 (%i: i32) {
      (store[private] at %copy + %i what load[global] finds at %source + %i)
    }
    %x: i32 = load[private] (%copy + %k)        =>    %x: i32 = load[global] (%source + %k)

An object qualifies if its address does not escape, its stores copy one range of bytes in order, every load follows the
whole copy, and the source cannot change before the last load. `shader.forward_copies` does the same for typed objects.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from functools import cache
from math import gcd
from typing import NamedTuple

from pumice.ir import ops
from pumice.ir.attributes import Access, Symbol
from pumice.ir.builder import Builder
from pumice.ir.dataflow import incoming_values
from pumice.ir.forms import Form
from pumice.ir.matching import is_op, match
from pumice.ir.nodes import Instr, Region, Undef, Value, const
from pumice.ir.ops import Effect
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import Term
from pumice.ir.types import I32, I64, Space
from pumice.passes import compiler_pass
from pumice.passes.analysis.clobbers import Clobbers
from pumice.passes.analysis.linear_forms import Linear, LinearForms
from pumice.passes.analysis.loops import Inductions, trip_count

# Reading the original is slower than reading private memory, so a copy of fewer bytes than this is left alone.
_LEAST_BYTES = 128
# With an offset and a step below this, an address in a private object cannot wrap at 32 bits, so casts preserve it.
_SMALL_OFFSET = 1 << 12
_CASTS = (ops.ZEXT, ops.SEXT, ops.TRUNC, ops.TO_GENERIC)
_SEEN_BY_OTHER_THREADS = (Space.GLOBAL, Space.SHARED)


class _Address(NamedTuple):
    """An address in the first trip of a copying loop, and how far it moves in each trip. Outside a loop, it stays."""

    first: Linear
    step: int

    def plus(self, offset: int) -> _Address:
        return _Address(Linear(self.first.constant + offset, self.first.terms), self.step)


class _Source(NamedTuple):
    """The place in memory at which a value's bytes were read."""

    space: Space
    address: _Address
    # The address is `shift` bytes past that of a read of `read_bytes`, which was aligned to its size.
    read_bytes: int
    shift: int
    loads: tuple[Instr, ...]

    @property
    def alignment(self) -> int:
        return gcd(self.read_bytes, self.shift)

    def plus(self, offset: int) -> _Source:
        return self._replace(address=self.address.plus(offset), shift=self.shift + offset)


@compiler_pass(takes=Form.GENERIC | Form.KERNEL)
def forward_byte_copies(program: Program) -> bool:
    """Drops at most one object, since that outdates the analysis. The pipeline runs this until nothing changes."""
    region = program.region
    symbols = dict.fromkeys(instr.attr for instr in region.walk() if instr.op is ops.ADDRESS)
    candidates = [symbol for symbol in symbols if symbol.space is Space.PRIVATE and symbol.size >= _LEAST_BYTES]
    if not candidates:
        return False
    finder = _CopyFinder(region)
    for symbol in candidates:
        accesses = finder.accesses_of(symbol)
        if source := finder.unchanging_source(symbol, accesses):
            _redirect(region, symbol, set(accesses), source)
            return True
    return False


def _redirect(region: Region, symbol: Symbol, accesses: set[Instr], source: _Source) -> None:
    def redirect(builder: Builder, instr: Instr) -> Replacement:
        if instr.op is ops.ADDRESS and instr.attr is symbol:
            # Each address in the object thereby becomes an offset from its start.
            return const(I32, 0)
        if instr not in accesses:
            return None
        if instr.op is ops.STORE:
            return ()
        start = source.address.first.build(builder, source.space.address_type)
        offset = Term(builder, instr.args[0]).resize(start.type)
        return (start + offset).load(instr.type, Access(source.space))

    lower(region, {ops.ADDRESS, ops.LOAD, ops.STORE}, redirect)


def _spaces_written(instr: Instr) -> Collection[Space]:
    """Returns the spaces that may hold other bytes after an instruction than before it."""
    spaces: list[Space] = []
    if instr.op in ops.ACCESSES and instr.op is not ops.LOAD:
        is_generic = instr.attr.space is Space.GENERIC
        spaces += [*_SEEN_BY_OTHER_THREADS, Space.PRIVATE] if is_generic else [instr.attr.space]
    if _may_synchronize(instr):
        spaces += _SEEN_BY_OTHER_THREADS
    return spaces


def _may_synchronize(instr: Instr) -> bool:
    """Returns whether an instruction may make another thread's writes visible."""
    if instr.op in (ops.LOAD, ops.STORE):
        return bool(instr.attr.volatile)
    return instr.op.effect is Effect.WRITES and instr.op is not ops.FAULT


class _CopyFinder:
    def __init__(self, region: Region) -> None:
        self.clobbers = Clobbers(region, _spaces_written)
        self.forms = LinearForms(region)
        self.inductions = cache(lambda loop: Inductions(loop, self.forms))
        self.incoming = incoming_values(region)
        # A value's users are the instructions that take it, and the parameters and results into which it flows.
        self.users: dict[Value, list[Value]] = defaultdict(list)
        for instr in self.clobbers.instrs:
            if not instr.regions:
                for operand in instr.args:
                    self.users[operand].append(instr)
        for receiver, values in self.incoming.items():
            for value in values:
                self.users[value].append(receiver)

    def accesses_of(self, symbol: Symbol) -> list[Instr]:
        """Returns an object's loads and stores in the order of the text, or none if they cannot all be redirected."""
        pending: list[Value] = [
            instr for instr in self.clobbers.instrs if instr.op is ops.ADDRESS and instr.attr is symbol
        ]
        addresses = set(pending)
        accesses = set()
        while pending:
            address = pending.pop()
            for user in self.users[address]:
                if isinstance(user, Instr) and user.op in (ops.LOAD, ops.STORE):
                    if address in user.args[1:] or user.attr != Access(Space.PRIVATE):
                        return []
                    accesses.add(user)
                elif isinstance(user, Instr) and user.op not in (*_CASTS, ops.ADD, ops.SELECT):
                    return []
                elif user not in addresses:
                    addresses.add(user)
                    pending.append(user)
        # An address that is chosen at run time must lie in this object whichever way the choice goes.
        choices = [choice for address in addresses for choice in self.choices_of(address)]
        if not all(choice in addresses or isinstance(choice, Undef) for choice in choices):
            return []
        return sorted(accesses, key=self.clobbers.positions.__getitem__)

    def choices_of(self, value: Value) -> list[Value]:
        select = match(value, ops.SELECT)
        return select[1:] if select else self.incoming.get(value, [])

    def unchanging_source(self, symbol: Symbol, accesses: list[Instr]) -> _Source | None:
        """Returns the source of an object's first byte, if each of the object's loads may read the source instead."""
        loads = [access for access in accesses if access.op is ops.LOAD]
        stores = [access for access in accesses if access.op is ops.STORE]
        if not loads or not stores:
            return None
        source = self.copied_range(symbol, stores)
        if source is None or any(load.type.size > source.alignment for load in loads):
            return None
        end_of_copy = self.copying_loop(stores[-1]) or stores[-1]
        if not all(self.clobbers.dominates(end_of_copy, load) for load in loads):
            return None
        if source.space is Space.PARAM:
            return source
        is_written = self.clobbers.is_written_between(source.space, source.loads, loads, ignoring=set(stores))
        return None if is_written else source

    def copied_range(self, symbol: Symbol, stores: list[Instr]) -> _Source | None:
        """Returns the source of an object's first byte, if the stores all agree on it and reach from end to end."""
        sources = []
        regions = set()
        lowest = symbol.size
        highest = 0
        for store in stores:
            address, value = store.args
            loop = self.copying_loop(store)
            trips = trip_count(loop, symbol.size) if loop else 1
            target = self.address_of(address, loop)
            source = self.source_of(value, loop)
            if not trips or source is None or not _is_in_object(target.first, symbol):
                return None
            if target.step < 0 or source.address.step != target.step:
                return None
            offset = target.first.constant
            sources.append(source.plus(-offset))
            regions.add(self.clobbers.regions[loop or store])
            lowest = min(lowest, offset)
            highest = max(highest, offset + target.step * (trips - 1) + value.type.size)

        # The stores stand in one region, so either all of them run or none does. Only padding may follow the last.
        if len(regions) > 1 or lowest != 0 or symbol.size - highest >= symbol.alignment:
            return None
        best_aligned = max(sources, key=lambda source: source.alignment)
        start = (best_aligned.space, best_aligned.address.first)
        if any((source.space, source.address.first) != start for source in sources):
            return None
        return best_aligned._replace(loads=tuple(load for source in sources for load in source.loads))

    def copying_loop(self, store: Instr) -> Instr | None:
        """Returns the loop in which a store directly stands, if that loop has no branches and only loads and stores."""
        loops = self.clobbers.loops[store]
        if not loops:
            return None
        (body,) = loops[-1].regions
        only_copies = all(instr.op.pure or instr.op in (ops.LOAD, ops.STORE) for instr in body.body)
        return loops[-1] if only_copies else None

    def address_of(self, value: Value, loop: Instr | None) -> _Address:
        form = self.forms[value]
        first = Linear(form.constant, {})
        step = 0
        for term, factor in form.terms.items():
            part = self.address_term(term, loop)
            first = first.plus(part.first, factor, I64.bits)
            step += factor * part.step
        return _Address(first, step)

    def address_term(self, term: Value, loop: Instr | None) -> _Address:
        """Looks through the loop's counters, and through casts of those and of symbols' addresses."""
        if loop:
            inductions = self.inductions(loop)
            step = inductions.constant_step(term)
            if step is not None:
                return _Address(self.address_of(inductions.starts[term], None).first, step)
        if isinstance(term, Instr) and term.op in _CASTS and min(term.type.bits, term.args[0].type.bits) >= I32.bits:
            inner = self.address_of(term.args[0], loop)
            is_small = 0 <= inner.first.constant < _SMALL_OFFSET and 0 <= inner.step < _SMALL_OFFSET
            if is_small and all(is_op(base, ops.ADDRESS) for base in inner.first.terms):
                return inner
        return _Address(Linear.of(term), 0)

    def source_of(self, value: Value, loop: Instr | None) -> _Source | None:
        """Traces a stored value back to a read, through the operations that only cut or join bytes."""
        if not isinstance(value, Instr):
            return None
        size = value.type.size
        if value.op is ops.ARGUMENT:
            return _Source(Space.PARAM, _Address(Linear(value.attr, {}), 0), read_bytes=size, shift=0, loads=())
        if value.op is ops.LOAD:
            return self.source_of_load(value, loop)
        if value.op not in (ops.BITCAST, ops.TRUNC, ops.HIGH, ops.EXTRACT, ops.JOIN):
            return None
        source = self.source_of(value.args[0], loop)
        if source is None:
            return None
        if value.op is ops.HIGH:
            return source.plus(size)
        if value.op is ops.EXTRACT:
            return source.plus(size * value.attr)
        if value.op is ops.JOIN:
            high = self.source_of(value.args[1], loop)
            if high is None or high.space is not source.space or high.address != source.address.plus(size // 2):
                return None
            return source._replace(loads=source.loads + high.loads)
        return source

    def source_of_load(self, load: Instr, loop: Instr | None) -> _Source | None:
        if load.attr.volatile or load.attr.space is Space.GENERIC:
            return None
        address = self.address_of(load.args[0], loop)
        terms = address.first.terms
        # The address will be built again after the copy, from these terms.
        if any(term.type is not load.args[0].type for term in terms):
            return None
        if loop and not self.inductions(loop).inside.isdisjoint(terms):
            return None
        return _Source(load.attr.space, address, read_bytes=load.type.size, shift=0, loads=(load,))


def _is_in_object(address: Linear, symbol: Symbol) -> bool:
    """Returns whether an address is that of a symbol plus a constant."""
    if len(address.terms) != 1:
        return False
    ((base, factor),) = address.terms.items()
    return factor == 1 and isinstance(base, Instr) and base.attr is symbol
