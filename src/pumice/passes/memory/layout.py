"""Gives each symbol its offset, so that each space is one range of bytes and every address a plain integer.

A choice between pointers is then a choice between integers, whatever objects they point into, so no device needs
variable pointers. A generic address keeps a tag for its space in its upper half, where no device's real addresses
reach. Null and global addresses have no tag.

    %a: i32 = address[@tile]
    %g: i64 = to_generic[shared] %a        =>    %g: i64 = join i32 256, i32 0x7F010000
    %s: bool = in_space[shared] %p               %tag: i32 = high %p
                                                 %s: bool = eq %tag, i32 0x7F010000
"""

from __future__ import annotations

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.abi import MAX_PRIVATE_BYTES, LaunchValue
from pumice.ir.attributes import Access, Lifetime, Symbol
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr, const
from pumice.ir.program import Program
from pumice.ir.rewrite import Replacement, lower
from pumice.ir.terms import Term, constant, join, launch_value
from pumice.ir.types import I32, I64, Space, align_up
from pumice.passes import compiler_pass

_TAGS = {Space.SHARED: 0x7F010000, Space.PRIVATE: 0x7F020000, Space.PARAM: 0x7F030000}
_WORD_BYTES = 4
# Dynamic shared memory is aligned for the widest vector that a kernel may load from it.
_DYNAMIC_ALIGNMENT = 16
_PRIVATE_ALIGNMENT = 8
# The checker leaves this many bytes before each object, so that a near miss hits no other object.
_CHECKED_GAP = 64


@compiler_pass(takes=Form.KERNEL)
def measure_memory(program: Program) -> bool:
    """Notes the sizes of the spaces in the launch plan, and changes no code."""
    _place(program, _symbols(program), gap=0)
    return False


@compiler_pass(takes=Form.KERNEL, gives=Form.PLACED)
def lay_out_memory(program: Program) -> None:
    symbols = _symbols(program)
    _grow_stacks(program, symbols)
    offsets = _place(program, symbols, _CHECKED_GAP if program.target.check else 0)
    program.plan.objects = [(symbol.space, offset, symbol.size) for symbol, offset in offsets.items()]

    def spell_out(builder: Builder, instr: Instr) -> Replacement:
        if instr.op is ops.ADDRESS:
            return const(I32, offsets[instr.attr])
        if instr.op is ops.SIZE_OF:
            return const(I32, instr.attr.size)
        address = Term(builder, instr.args[0])
        if instr.op is ops.TO_GENERIC:
            return join([address, constant(builder, I32, _TAGS[instr.attr])])
        if instr.op is ops.IN_SPACE:
            _, tag = address.split(2)
            return tag.eq(_TAGS[instr.attr])
        if instr.attr.space is not Space.CONSTANT:
            return None
        in_module = launch_value(builder, LaunchValue.MODULE_DATA) + address.resize(I64)
        return in_module.load(instr.type, Access(Space.GLOBAL))

    lower(program.region, {ops.ADDRESS, ops.SIZE_OF, ops.TO_GENERIC, ops.IN_SPACE, ops.LOAD}, spell_out)


def _symbols(program: Program) -> list[Symbol]:
    return list({instr.attr: None for instr in program.region.walk() if instr.op is ops.ADDRESS})


def _grow_stacks(program: Program, symbols: list[Symbol]) -> None:
    """Gives each stack the size that the launch asks for, as far as a thread's memory allows."""
    stacks = [symbol for symbol in symbols if symbol.lifetime is Lifetime.STACK]
    others = [symbol for symbol in symbols if symbol.space is Space.PRIVATE and symbol not in stacks]
    padding = sum(symbol.alignment + _CHECKED_GAP for symbol in (*stacks, *others))
    room = MAX_PRIVATE_BYTES - padding - sum(symbol.size for symbol in others)
    for stack in stacks:
        wanted = min(program.target.stack_bytes, room // len(stacks))
        stack.size = max(stack.size, wanted - wanted % stack.alignment)


def _place(program: Program, symbols: list[Symbol], gap: int) -> dict[Symbol, int]:
    """Returns each symbol's offset, and notes the sizes of the spaces in the launch plan."""
    offsets = dict.fromkeys(symbols, 0)
    ends = dict.fromkeys(_TAGS, 0)
    # The checker fills its shadow by words, so each object starts at one.
    least_alignment = _WORD_BYTES if gap else 1
    for symbol in sorted(symbols, key=lambda symbol: -symbol.alignment):
        if symbol.size:
            offsets[symbol] = align_up(ends[symbol.space] + gap, max(symbol.alignment, least_alignment))
            ends[symbol.space] = offsets[symbol] + symbol.size

    plan = program.plan
    dynamic = [symbol for symbol in symbols if not symbol.size]
    plan.has_dynamic_shared = bool(dynamic)
    if dynamic:
        alignment = max(_DYNAMIC_ALIGNMENT, *(symbol.alignment for symbol in dynamic))
        plan.shared_bytes = align_up(ends[Space.SHARED] + gap, alignment)
    else:
        plan.shared_bytes = align_up(ends[Space.SHARED], _WORD_BYTES)
    offsets.update(dict.fromkeys(dynamic, plan.shared_bytes))
    plan.private_bytes = align_up(ends[Space.PRIVATE], _PRIVATE_ALIGNMENT)
    if plan.private_bytes > MAX_PRIVATE_BYTES:
        raise UnsupportedError(f"{program.entry.name} needs over {MAX_PRIVATE_BYTES} bytes of local memory")
    return offsets
