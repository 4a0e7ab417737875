"""Notes in the signature which bound parameters a kernel never reads, and which parameters it may write through.

    %in: i64 = argument[0]
    %out: i64 = argument[8]
    %x: i32 = load[global] %in         =>    signature written=[1]
    store[global] %out, %x

The runtime needs no argument for an unread parameter, and need not copy an array back if the kernel cannot write it.
"""

from __future__ import annotations

from pumice.ir import ops
from pumice.ir.forms import Form
from pumice.ir.nodes import Region
from pumice.ir.program import Program
from pumice.ir.signature import BOUND, Parameter
from pumice.ir.types import Space
from pumice.passes import compiler_pass
from pumice.passes.analysis.provenance import Provenance

_ADDRESS_BYTES = 8


@compiler_pass(takes=Form.KERNEL)
def find_parameter_use(program: Program) -> None:
    use = _ArgumentUse(program.region)
    parameters = program.signature.parameters
    program.signature = program.signature._replace(
        unread=tuple(index for index, parameter in enumerate(parameters) if use.is_unread(parameter)),
        written=tuple(index for index, parameter in enumerate(parameters) if use.may_write_through(parameter)),
    )


class _ArgumentUse:
    def __init__(self, region: Region) -> None:
        instrs = region.walk()
        arguments = [instr for instr in instrs if instr.op is ops.ARGUMENT]
        self.read_offsets = {argument.attr for argument in arguments}
        # The provenance cannot follow an address that is read in pieces, or at a computed offset.
        self.read_in_pieces = {
            argument.attr - argument.attr % _ADDRESS_BYTES
            for argument in arguments
            if argument.type.size < _ADDRESS_BYTES
        }
        self.has_computed_reads = any(instr.op is ops.LOAD and instr.attr.space is Space.PARAM for instr in instrs)

        provenance = Provenance(region)
        self.written_origins = {
            origin
            for instr in instrs
            if instr.op in ops.ACCESSES and instr.op is not ops.LOAD and instr.attr.space is Space.GLOBAL
            for origin in provenance.of(instr.args[0])
        }

    def is_unread(self, parameter: Parameter) -> bool:
        # A buffer's size may follow its address.
        words = range(parameter.offset, parameter.offset + parameter.size, _ADDRESS_BYTES)
        return parameter.kind in BOUND and self.read_offsets.isdisjoint(words)

    def may_write_through(self, parameter: Parameter) -> bool:
        if parameter.size != _ADDRESS_BYTES and parameter.kind not in BOUND:
            return False
        if parameter.offset in self.written_origins:
            return True
        has_untraced_write = Space.GLOBAL in self.written_origins
        return has_untraced_write and not self.can_trace(parameter)

    def can_trace(self, parameter: Parameter) -> bool:
        # The address of an image's texels, or of a buffer in an array, is itself loaded from memory.
        is_indirect = parameter.kind == "image" or parameter.length != 0
        return not (is_indirect or self.has_computed_reads or parameter.offset in self.read_in_pieces)
