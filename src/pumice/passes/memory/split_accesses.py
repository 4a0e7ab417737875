"""Cuts loads and stores into the pieces that a device can perform in each space.

`split_local_vectors` and `split_vectors` leave only scalars, which the later passes can promote or spread over lanes:

    %v: vector<f32, 2> = load[shared] %a    =>    %x: f32 = load[shared] %a
                                                  %y: f32 = load[shared] (%a + 4)
                                                  %v: vector<f32, 2> = construct %x, %y

`split_into_words` leaves only 32-bit integers, since on Vulkan shared and private memory are arrays of those:

    %b: i8 = load[shared] %a                =>    %word: i32 = load[shared] (%a & -4)
                                                  %b: i8 = trunc (%word >> 8 * (%a & 3))
"""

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
from pumice.ir.types import I32, I64, Space, Type, Vector, integer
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


# Vectors


def _split_vectors(region: Region, spaces: Container[Space]) -> None:
    def split(builder: Builder, instr: Instr) -> Replacement:
        type = accessed_type(instr)
        if not isinstance(type, Vector):
            return None
        if instr.attr.volatile and instr.attr.space in (Space.GLOBAL, Space.GENERIC):
            # Other blocks must never see half of such a vector. The widest are left to `wide_volatiles`.
            return _as_one_integer(builder, instr, type) if type.size <= I64.size else None
        return _by_element(builder, instr, type) if instr.attr.space in spaces else None

    lower(region, (ops.LOAD, ops.STORE), split)


def _as_one_integer(builder: Builder, instr: Instr, type: Vector) -> Replacement:
    if instr.op is ops.STORE:
        address, vector = terms(builder, instr.args)
        address.store(join(vector.parts(type.length)), instr.attr)
        return ()
    bits = Term(builder, instr.args[0]).load(integer(type.bits), instr.attr)
    elements = [part.bitcast(type.element).value for part in bits.split(type.length)]
    return builder.emit(ops.CONSTRUCT, *elements, type=type)


def _by_element(builder: Builder, instr: Instr, type: Vector) -> Replacement:
    start = Term(builder, instr.args[0])
    addresses = [start + index * type.element.size for index in range(type.length)]
    if instr.op is ops.LOAD:
        elements = [address.load(type.element, instr.attr).value for address in addresses]
        return builder.emit(ops.CONSTRUCT, *elements, type=type)
    vector = Term(builder, instr.args[1])
    for address, element in zip(addresses, vector.parts(type.length), strict=True):
        address.store(element, instr.attr)
    return ()


# Words


def use_words(region: Region, spaces: Container[Space]) -> None:
    """Makes every load and store in these spaces one of a 32-bit integer."""

    def split(builder: Builder, instr: Instr) -> Replacement:
        if accessed_type(instr) is I32 or instr.attr.space not in spaces:
            return None
        address = Term(builder, instr.args[0])
        if instr.op is ops.LOAD:
            return _load_from_words(address, instr.type, instr.attr)
        _store_to_words(address, Term(builder, instr.args[1]), instr.attr)
        return ()

    lower(region, (ops.LOAD, ops.STORE), split)


def _word_addresses(start: Term, type: Type) -> list[Term]:
    return [start + offset for offset in range(0, type.size, I32.size)]


def _load_from_words(address: Term, type: Type, access: Access) -> Term:
    if type.size < I32.size:
        word, shift = word_and_shift(address)
        return (word.load(I32, access) >> shift).resize(integer(type.bits)).bitcast(type)
    return join([word.load(I32, access) for word in _word_addresses(address, type)]).bitcast(type)


def _store_to_words(address: Term, value: Term, access: Access) -> None:
    if value.type.size < I32.size:
        _store_part_of_word(address, value, access)
        return
    words = _word_addresses(address, value.type)
    for word, part in zip(words, value.split(len(words)), strict=True):
        word.store(part, access)


def _store_part_of_word(address: Term, value: Term, access: Access) -> None:
    word, shift = word_and_shift(address)
    other_bits = ~(shift.like((1 << value.type.bits) - 1) << shift)
    new_bits = value.bits().resize(I32) << shift

    def merge(old: Term) -> Term:
        return (old & other_bits) | new_bits

    if access.space is Space.PRIVATE:
        word.store(merge(word.load(I32, access)), access)
    else:
        # Other threads may be storing the word's other bytes, or these same ones. Clearing the bits and then setting
        # them would show a zero to readers, and would merge two stores into a value that neither stored.
        retry(word, I32, Access(access.space, volatile=True, scope=Scope.BLOCK), merge)
