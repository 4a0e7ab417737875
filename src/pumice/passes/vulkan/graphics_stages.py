"""Serves the kernels that are vertex or fragment functions: checks what they do, and gives them descriptors."""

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
from pumice.ir.types import Image
from pumice.passes import compiler_pass
from pumice.passes.optimize.simplify import simplify_region

# These are the starts of the names of SPIR-V's instructions for derivatives and for discarding a fragment.
_FRAGMENT_ONLY = ("DPd", "Fwidth", "Demote")
_COMPUTE_ONLY = ops.BARRIERS | ops.WARP_OPS


@compiler_pass(takes=Form.KERNEL)
def check_stage(program: Program) -> bool:
    """Refuses what Vulkan does not allow in the kernel's stage."""
    name = program.entry.name
    stage = program.signature.stage
    if program.plan.shared_bytes or program.plan.has_dynamic_shared:
        raise UnsupportedError(f"{name} is a {stage} shader, and cannot have shared memory")
    for instr in program.region.walk():
        what = instr.attr.name if instr.op in ops.NATIVES else instr.op.name
        if instr.op in _COMPUTE_ONLY or (stage != "fragment" and what.startswith(_FRAGMENT_ONLY)):
            raise UnsupportedError(f"{name}: `{what}` is not supported in the {stage} stage", instr.location)
    return False


@compiler_pass(takes=Form.KERNEL)
def resolve_handles(program: Program) -> None:
    """Turns the number that stands for an image or a sampler into a read of the descriptor that has that binding.

    %image = handle i64 2    =>    %image = read @albedo
    """
    roots_by_binding = {root.decorations.get("Binding"): root for root in program.declared.roots}

    def resolve(builder: Builder, instr: Instr) -> Value | None:
        if instr.op is ops.NATIVE:
            return _drop_level_of_storage_image(builder, instr)
        (binding,) = instr.args
        if not isinstance(binding, Const) or binding.bits not in roots_by_binding:
            message = f"{program.entry.name}: a texture or a sampler that is not fixed is not supported"
            raise UnsupportedError(message, instr.location)
        root = roots_by_binding[binding.bits]
        return builder.emit(ops.READ, root, attr=PLAIN, type=root.type.pointee)

    lower(program.region, {ops.HANDLE, ops.NATIVE}, resolve)
    # The offsets of a texture's samples must be constants in SPIR-V, so floats and composites are folded too.
    simplify_region(program.region, fold)


def _drop_level_of_storage_image(builder: Builder, instr: Instr) -> Value | None:
    """Only its descriptor shows that an image is for storage. Such an image has no levels to ask about."""
    if instr.attr.name != "ImageQuerySizeLod":
        return None
    image = instr.args[0]
    if isinstance(image.type, Image) and image.type.use == "storage":
        return native(builder, "ImageQuerySize", instr.type, image)
    return None
