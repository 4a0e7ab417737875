"""What each stage of a kernel may do, and the descriptors of one that is not compute."""

from __future__ import annotations

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.attributes import PLAIN
from pumice.ir.builder import Builder
from pumice.ir.constants import fold
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.shader import native
from pumice.ir.target import Target
from pumice.passes.optimize.simplify import simplify

_FRAGMENT_ONLY = ("DPd", "Fwidth", "Demote")


def check_stage(program: Program, target: Target) -> None:
    name, interface = program.entry.name, program.interface
    if interface.stage == "compute":
        return
    if target.cpu or interface.shared_bytes or interface.has_dynamic_shared:
        raise UnsupportedError(f"{name} is a {interface.stage} shader, and can have neither the CPU nor shared memory")
    for instr in program.region.walk():
        what = instr.attr.name if instr.op in ops.NATIVES else instr.op.name
        if instr.op in ops.BARRIERS | ops.WARP_OPS or (
            interface.stage != "fragment" and what.startswith(_FRAGMENT_ONLY)
        ):
            raise UnsupportedError(f"{name}: `{what}` is not supported in the {interface.stage} stage")


def resolve_handles(program: Program) -> None:
    """The number that stands for an image or a sampler is its binding."""
    roots = {root.decorations.get("Binding"): root for root in program.declared.roots}

    def resolve(builder: Builder, instr: Instr) -> Value | None:
        first = instr.args[0] if instr.args else instr
        if instr.op is ops.HANDLE:
            if not isinstance(first, Const) or first.bits not in roots:
                raise UnsupportedError(
                    f"{program.entry.name}: a texture or a sampler that is not fixed is not supported"
                )
            return builder.emit(ops.READ, roots[first.bits], attr=PLAIN, type=roots[first.bits].type.pointee)
        if instr.attr.name == "ImageQuerySizeLod" and getattr(first.type, "use", "") == "storage":
            return native(builder, "ImageQuerySize", instr.type, first)
        return None

    lower(program.region, {ops.HANDLE, ops.NATIVE}, resolve)
    simplify(program.region, fold)  # offsets must be constants
