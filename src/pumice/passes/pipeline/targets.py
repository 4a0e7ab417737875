"""Chooses a program's pipeline by its target, and finds passes by name."""

from __future__ import annotations

from functools import cache

from pumice.errors import UnsupportedError
from pumice.ir.forms import Form
from pumice.ir.program import Program
from pumice.passes import Pass
from pumice.passes.pipeline import Steps, passes_in
from pumice.passes.pipeline.common import TO_KERNEL
from pumice.passes.pipeline.shaders import FOR_FILE


def for_target(program: Program) -> Steps:
    """Returns the passes that take a program from the form KERNEL to its target's back end."""
    return _for_cpu() if program.target.cpu else _for_vulkan()


# A process seldom needs both of these lists, and importing one takes longer than compiling a small kernel does.


def _for_cpu() -> Steps:
    from pumice.passes.pipeline.cpu import FOR_CPU

    return FOR_CPU


def _for_vulkan() -> Steps:
    from pumice.passes.pipeline.vulkan import FOR_VULKAN

    return FOR_VULKAN


def remaining(program: Program) -> Steps:
    """Returns all the passes that lie between a program and its target's back end."""
    require_portable(program)
    return [*TO_KERNEL, *for_target(program)]


def require_portable(program: Program) -> None:
    """Only IR that was read from text can start in a form that is already partly fitted to a device."""
    if not program.is_shader and program.form not in Form.KERNEL_SOURCE | Form.GENERIC | Form.KERNEL:
        raise UnsupportedError(
            f"{program.entry.name} is in the form {program.form}, which is partly fitted to one device and launch; "
            "`pumice inspect --passes` runs single passes on it"
        )


@cache
def all_passes() -> dict[str, Pass]:
    return {step.name: step for step in passes_in([*TO_KERNEL, *_for_cpu(), *_for_vulkan(), *FOR_FILE])}
