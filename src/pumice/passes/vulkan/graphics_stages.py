"""What each stage of a kernel may do, and the descriptors of one that is not compute."""

from __future__ import annotations

from pumice.errors import UnsupportedError
from pumice.ir import ops
from pumice.ir.attributes import PLAIN
from pumice.ir.builder import Builder
from pumice.ir.constants import fold
from pumice.ir.forms import Form
from pumice.ir.nodes import Const, Instr, Value
from pumice.ir.program import Program
from pumice.ir.rewrite import lower
from pumice.ir.shader import native
from pumice.passes import compiler_pass
from pumice.passes.optimize.simplify import simplify_region

_FRAGMENT_ONLY = ("DPd", "Fwidth", "Demote")


@compiler_pass(takes=Form.KERNEL)
def check_stage(program: Program) -> None:
    name = program.entry.name
    stage = program.signature.stage
    if program.plan.shared_bytes or program.plan.has_dynamic_shared:
        raise UnsupportedError(f"{name} is a {stage} shader, and cannot have shared memory")
    for instr in program.region.walk():
        what = instr.attr.name if instr.op in ops.NATIVES else instr.op.name
        if instr.op in ops.BARRIERS | ops.WARP_OPS or (stage != "fragment" and what.startswith(_FRAGMENT_ONLY)):
            raise UnsupportedError(f"{name}: `{what}` is not supported in the {stage} stage")


@compiler_pass(takes=Form.KERNEL)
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
    simplify_region(program.region, fold)  # offsets must be constants
