"""Fits a kernel's barriers to Vulkan, whose workgroups may have padding and whose barriers cannot count."""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.attributes import Access, Atomic, Scope, Symbol, Update
from pumice.ir.builder import Builder
from pumice.ir.forms import Form
from pumice.ir.nodes import Instr
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.terms import Term, query
from pumice.ir.types import I32, Space
from pumice.passes import compiler_pass
from pumice.passes.threads.barriers import converge_barriers
from pumice.passes.threads.thread_ids import is_real_thread


@compiler_pass(takes=Form.KERNEL)
def exit_padding_threads(program: Program) -> None:
    """Makes the threads that pad the block to whole subgroups exit at once, by putting the kernel in an `if`."""
    body = program.region.body
    program.region.body = []
    builder = Builder(program.region)
    builder.if_(is_real_thread(builder, program.target).value, lambda: builder.body.extend(body))


@compiler_pass(takes=Form.KERNEL, after=[converge_barriers])
def count_barriers_in_memory(program: Program) -> None:
    """Builds each counting barrier from a word of shared memory and three plain barriers.

    The first barrier follows the clearing of the word, and the second follows the counting. The third keeps the next
    count from clearing the word while some thread has yet to read it.
    """
    symbol = Symbol("barrier_count", Space.SHARED, size=I32.size, alignment=I32.size)

    def count(builder: Builder, instr: Instr) -> Term:
        counter = query(builder, ops.ADDRESS, symbol)
        counter.store(counter.like(0), Access(Space.SHARED, volatile=True, scope=Scope.BLOCK))
        builder.emit(ops.BARRIER)
        with builder.when(instr.args[0]):
            counter.apply(ops.ATOMIC, 1, attr=Atomic(Space.SHARED, Update.ADD, Scope.BLOCK))
        builder.emit(ops.BARRIER)
        total = counter.load(I32, Access(Space.SHARED))
        builder.emit(ops.BARRIER)
        return total

    lower(program.region, {ops.BARRIER_COUNT}, count)
