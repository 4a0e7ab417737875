"""Cuts loads and stores into the pieces that a space can hold."""

from __future__ import annotations

from collections.abc import Container

from pumice.ir import ops
from pumice.ir.attributes import Access, Scope
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.matching import accessed_type
from pumice.ir.nodes import Instr, Region
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import Term, join, terms
from pumice.ir.types import I32, Space, Type, Vector, integer
from pumice.library.atomics import retry, word_and_shift
from pumice.passes import compiler_pass

_LOCAL_SPACES = frozenset({Space.PARAM, Space.SHARED, Space.PRIVATE})


@compiler_pass(takes=Form.GENERIC | Form.KERNEL | Form.PLACED)
def split_local_vectors(program: Program) -> None:
    _split_vectors(program.region, _LOCAL_SPACES)


@compiler_pass(takes=Form.PLACED)
def split_vectors(program: Program) -> None:
    _split_vectors(program.region, frozenset(Space))


@compiler_pass(takes=Form.PLACED, after=[split_local_vectors])
def split_into_words(program: Program) -> None:
    use_words(program.region, {Space.SHARED, Space.PRIVATE})


def _split_vectors(region: Region, spaces: Container[Space]) -> None:
    """A volatile one in global memory stays whole: as an integer if it fits, and else for `wide_volatiles`."""

    def split(builder: Builder, instr: Instr) -> Replacement:
        type = accessed_type(instr)
        is_whole = instr.attr.volatile and instr.attr.space in (Space.GLOBAL, Space.GENERIC)
        if not isinstance(type, Vector) or (type.size > 8 if is_whole else instr.attr.space not in spaces):
            return None
        address, *stored = terms(builder, instr.args)
        if is_whole and stored:
            address.store(join(stored[0].parts(type.length)), instr.attr)
            return ()
        if is_whole:
            words = address.load(integer(type.bits), instr.attr).split(type.length)
            return builder.emit(ops.CONSTRUCT, *(word.bitcast(type.element).value for word in words), type=type)
        addresses = [address + index * type.element.size for index in range(type.length)]
        if not stored:
            parts = [address.load(type.element, instr.attr).value for address in addresses]
            return builder.emit(ops.CONSTRUCT, *parts, type=type)
        for address, part in zip(addresses, stored[0].parts(type.length), strict=True):
            address.store(part, instr.attr)
        return ()

    lower(region, (ops.LOAD, ops.STORE), split)


def use_words(region: Region, spaces: Container[Space]) -> None:
    """Make every load and store in these spaces one of a 32-bit integer."""

    def split(builder: Builder, instr: Instr) -> Replacement:
        type = accessed_type(instr)
        if type is I32 or instr.attr.space not in spaces:
            return None
        address, *stored = terms(builder, instr.args)
        if type.size < 4:
            return _part_of_word(address, type, instr.attr, stored[0] if stored else None)
        addresses = [address + offset for offset in range(0, type.size, 4)]
        if not stored:
            return join([address.load(I32, instr.attr) for address in addresses]).bitcast(type)
        for address, word in zip(addresses, stored[0].split(len(addresses)), strict=True):
            address.store(word, instr.attr)
        return ()

    lower(region, (ops.LOAD, ops.STORE), split)


def _part_of_word(address: Term, type: Type, access: Access, stored: Term | None) -> Replacement:
    word, shift = word_and_shift(address)
    if stored is None:
        return (word.load(I32, access) >> shift).resize(integer(type.bits)).bitcast(type)
    others = ~(shift.like((1 << type.bits) - 1) << shift)
    bits = stored.bits().resize(I32) << shift
    if access.space is Space.PRIVATE:
        word.store(word.load(I32, access) & others | bits, access)
    else:
        # Other threads may be storing the word's other bytes, or these same ones. Clearing the bits and then setting
        # them would show a zero to readers, and would merge two stores into a value that neither stored.
        retry(word, I32, Access(access.space, volatile=True, scope=Scope.BLOCK), lambda old: old & others | bits)
    return ()
