"""Writes branches and loops as basic blocks with phis, and the operations that leave the block early."""

from __future__ import annotations

from pumice.backends.llvm.emitter import Emitter, Rule, llvm_type
from pumice.ir import ops
from pumice.ir.abi import REPORT_FUNCTION_OFFSET, SPINS_OFFSET, STALL_CONTEXT_OFFSET, STALL_FUNCTION_OFFSET, LaunchValue
from pumice.ir.attributes import UNROLL, UNROLL_BY_8
from pumice.ir.matching import is_op
from pumice.ir.nodes import Instr
from pumice.ir.ops import Op

# This parameter points to the number of the fault that has stopped the launch, or to 0.
STOP_WORD = "%stop"

# These are the weights that LLVM itself gives to a branch on `llvm.expect`.
_LIKELY = ', !prof !{!"branch_weights", i32 2000, i32 1}'
_UNROLLING = {UNROLL: '!"llvm.loop.unroll.full"', UNROLL_BY_8: '!"llvm.loop.unroll.count", i32 8'}
# The passes have already unrolled the loops that are worth it.
_NO_UNROLLING = '!"llvm.loop.unroll.disable"'


def _branch(out: Emitter, instr: Instr) -> None:
    (condition,) = instr.args
    then_label = out.fresh_name()
    else_label = out.fresh_name()
    merge_label = out.fresh_name()
    weights = _LIKELY if is_op(condition, ops.EXPECT) else ""
    out.statement(f"br {out.typed(condition)}, label {then_label}, label {else_label}{weights}")

    incoming_by_arm = []
    for label, arm in zip((then_label, else_label), instr.regions, strict=True):
        out.start_block(label)
        out.write_region(arm)
        incoming_by_arm.append([f"[{out.name(value)}, {out.current_block}]" for value in arm.yields])
        out.statement(f"br label {merge_label}")

    out.start_block(merge_label)
    for result, *incoming in zip(instr.results, *incoming_by_arm, strict=True):
        out.names[result] = out.define(f"phi {llvm_type(result.type)} {', '.join(incoming)}")


def _loop(out: Emitter, instr: Instr) -> None:
    (body,) = instr.regions
    preheader = out.current_block
    header = out.fresh_name()
    exit_label = out.fresh_name()
    out.statement(f"br label {header}")
    out.start_block(header)

    first_phi_line = len(out.lines)
    for param, start in zip(body.params, instr.args, strict=True):
        out.names[param] = out.define(f"phi {llvm_type(param.type)} [{out.name(start)}, {preheader}]")
    out.write_region(body)
    # Only now do the values that come along the back edge have names.
    for line, following in enumerate(body.nexts, first_phi_line):
        out.lines[line] += f", [{out.name(following)}, {out.current_block}]"

    node = f"!{len(out.metadata)}"
    unrolling = _UNROLLING.get(instr.attr, _NO_UNROLLING)
    out.metadata.append(f"{node} = distinct !{{{node}, !{{{unrolling}}}}}")
    out.statement(f"br {out.typed(instr.selector)}, label {header}, label {exit_label}, !llvm.loop {node}")
    out.start_block(exit_label)
    for result, value in zip(instr.results, body.exits, strict=True):
        out.names[result] = out.name(value)


def _return(out: Emitter, status: str) -> None:
    """Leaves the function. What follows in the region goes into a basic block that nothing reaches."""
    out.statement(f"ret {status}")
    out.start_block(out.fresh_name())


def return_unless_zero(out: Emitter, status: str) -> None:
    fault_label = out.fresh_name()
    next_label = out.fresh_name()
    is_zero = out.define(f"icmp eq i32 {status}, 0")
    out.statement(f"br i1 {is_zero}, label {next_label}, label {fault_label}{_LIKELY}")
    out.start_block(fault_label)
    out.statement(f"ret i32 {status}")
    out.start_block(next_label)


def in_workspace(out: Emitter, offset: int) -> str:
    address = out.define(f"add i64 %{LaunchValue.SUMS}, {offset}")
    return out.define(f"inttoptr i64 {address} to ptr")


def _spin(out: Emitter, instr: Instr) -> None:
    period, sleepy_from = instr.args
    counter = in_workspace(out, SPINS_OFFSET)
    spins = out.define(f"add i32 {out.define(f'load i32, ptr {counter}')}, 1")
    out.statement(f"store i32 {spins}, ptr {counter}")
    remainder = out.define(f"urem i32 {spins}, {out.name(period)}")
    goes_on = out.define(f"icmp ne i32 {remainder}, 0")
    call_label = out.fresh_name()
    merge_label = out.fresh_name()
    out.statement(f"br i1 {goes_on}, label {merge_label}, label {call_label}{_LIKELY}")

    out.start_block(call_label)
    function = out.define(f"load ptr, ptr {in_workspace(out, STALL_FUNCTION_OFFSET)}")
    context = out.define(f"load ptr, ptr {in_workspace(out, STALL_CONTEXT_OFFSET)}")
    is_long = out.define(f"icmp uge i32 {spins}, {out.name(sleepy_from)}")
    idle_spins = out.define(f"sub i32 {spins}, {out.name(sleepy_from)}")
    earlier_calls = out.define(f"udiv i32 {idle_spins}, {out.name(period)}")
    idle_calls = out.define(f"select i1 {is_long}, i32 {out.define(f'add i32 {earlier_calls}, 1')}, i32 0")
    out.statement(f"call void {function}(ptr {context}, i32 {idle_calls}) cold nounwind")
    out.statement(f"br label {merge_label}")
    out.start_block(merge_label)


def _report(out: Emitter, instr: Instr) -> None:
    function = out.define(f"load ptr, ptr {in_workspace(out, REPORT_FUNCTION_OFFSET)}")
    arguments = ", ".join([f"i64 %{LaunchValue.SUMS}", *map(out.typed, instr.args)])
    return_unless_zero(out, out.define(f"call i32 {function}({arguments}) cold nounwind"))


RULES: dict[Op, Rule] = {
    ops.IF: _branch,
    ops.LOOP: _loop,
    # The branch on this value carries the expectation.
    ops.EXPECT: lambda out, instr: out.name(instr.args[0]),
    ops.STOP: lambda out, instr: _return(out, out.typed(instr.args[0])),
    ops.STOPPED: lambda out, instr: out.define(f"load volatile i32, ptr {STOP_WORD}"),
    ops.REPORT: _report,
    ops.SPIN: _spin,
    ops.END_SPIN: lambda out, instr: out.statement(f"store i32 0, ptr {in_workspace(out, SPINS_OFFSET)}"),
}
