"""What differs between processors in a library of stubs: its relocations, its calling convention and its system calls.

The relocations' formulas are those of "Relocation Types" in the x86-64 psABI, and of "Relocation" in ELF for the Arm
64-bit Architecture.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

# A relocation takes the 32 bits at its place, the address of its target and that of the place, and returns new bits.
Relocation = Callable[[int, int, int], int]

_ADRP_PAGE_BITS = 12


class Machine(NamedTuple):
    page_bytes: int  # the largest that a kernel for this processor may use
    pointer_relocation: int  # asks the dynamic linker for a symbol's address
    relocations: Mapping[int, Relocation]
    # The registers that take integer arguments.
    argument_registers: int
    # Whether a structure of over 16 bytes is passed as the address of a copy, and not on the stack.
    refers_to_large_structures: bool
    # Whether all integers go on the stack once one argument has, even if a register is left.
    stack_ends_registers: bool
    # The numbers of Linux's system calls, and the instruction that makes one.
    system_calls: Mapping[str, int]
    system_call_instruction: bytes
    # Where ucontext_t has the address of the instruction that a signal interrupted.
    program_counter_offset: int


def _with_field(word: int, lowest_bit: int, width: int, value: int) -> int:
    mask = (1 << width) - 1
    return (word & ~(mask << lowest_bit)) | ((value & mask) << lowest_bit)


def _distance(word: int, target: int, place: int) -> int:
    return _with_field(word, 0, 32, target - place)


def _branch(word: int, target: int, place: int) -> int:
    return _with_field(word, 0, 26, (target - place) >> 2)


def _page_distance(word: int, target: int, place: int) -> int:
    """The instruction ADRP keeps the two lowest bits of its operand apart from the rest."""
    pages = (target >> _ADRP_PAGE_BITS) - (place >> _ADRP_PAGE_BITS)
    return _with_field(_with_field(word, 29, 2, pages), 5, 19, pages >> 2)


def _offset_in_page(unit: int, word: int, target: int, place: int) -> int:
    """A load or a store counts its offset in units of its own size."""
    return _with_field(word, 10, 12, target % (1 << _ADRP_PAGE_BITS) // unit)


EM_X86_64 = 62
EM_AARCH64 = 183
MACHINES = {
    EM_X86_64: Machine(
        page_bytes=4 << 10,
        pointer_relocation=1,  # R_X86_64_64
        relocations={
            2: _distance,  # R_X86_64_PC32
            4: _distance,  # R_X86_64_PLT32
        },
        argument_registers=6,
        refers_to_large_structures=False,
        stack_ends_registers=False,
        system_calls={"futex": 202, "gettid": 186, "tgkill": 234},
        system_call_instruction=bytes.fromhex("0f05"),
        program_counter_offset=168,
    ),
    EM_AARCH64: Machine(
        page_bytes=64 << 10,
        pointer_relocation=257,  # R_AARCH64_ABS64
        relocations={
            261: _distance,  # R_AARCH64_PREL32
            275: _page_distance,  # R_AARCH64_ADR_PREL_PG_HI21
            277: partial(_offset_in_page, 1),  # R_AARCH64_ADD_ABS_LO12_NC
            278: partial(_offset_in_page, 1),  # R_AARCH64_LDST8_ABS_LO12_NC
            282: _branch,  # R_AARCH64_JUMP26
            283: _branch,  # R_AARCH64_CALL26
            284: partial(_offset_in_page, 2),  # R_AARCH64_LDST16_ABS_LO12_NC
            285: partial(_offset_in_page, 4),  # R_AARCH64_LDST32_ABS_LO12_NC
            286: partial(_offset_in_page, 8),  # R_AARCH64_LDST64_ABS_LO12_NC
            299: partial(_offset_in_page, 16),  # R_AARCH64_LDST128_ABS_LO12_NC
        },
        argument_registers=8,
        refers_to_large_structures=True,
        stack_ends_registers=True,
        system_calls={"futex": 98, "gettid": 178, "tgkill": 131},
        system_call_instruction=bytes.fromhex("010000d4"),
        program_counter_offset=440,
    ),
}
THIS_MACHINE = MACHINES[EM_AARCH64 if os.uname().machine == "aarch64" else EM_X86_64]
