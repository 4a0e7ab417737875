"""The forms that a program takes on its way from a front end to a back end.

    SHADER_SOURCE -> SHADER -> (a SPIR-V file)
                       |
    KERNEL_SOURCE -> GENERIC -> KERNEL -> PLACED -> LOCKSTEP -> PLANNED -> VECTOR -> CPU
                                            |          |
                                            +----------+-> INVOCATION -> VULKAN

Each operation declares the forms in which it is legal, each pass declares the forms that it takes and the one that
it gives, and the verifier holds a program to its form.
"""

from __future__ import annotations

from enum import Flag, auto


class Form(Flag):
    """A program is in exactly one form. A union of forms says where an operation or a pass is allowed."""

    # A shader as its front end leaves it, with calls, variables and early exits.
    SHADER_SOURCE = auto()
    # One function in SSA form, with composites, typed pointers and the interface that the source declared.
    SHADER = auto()
    # A kernel as its front end leaves it, with calls, variables and flow graphs. Its pointers are integers.
    KERNEL_SOURCE = auto()
    # One function in SSA form, in which an access may still be to any address space.
    GENERIC = auto()
    # Every access names its address space. This is the last form that is the same for all devices.
    KERNEL = auto()
    # Symbols have been given their offsets, so every address is plain arithmetic.
    PLACED = auto()
    # A warp takes one path, and masks say which of its lanes are active.
    LOCKSTEP = auto()
    # Each access of a warp says how the CPU performs it, and is kept inside the device's memory.
    PLANNED = auto()
    # The code is that of a whole warp, with a vector for each value that varies by lane.
    VECTOR = auto()
    # The code is that of a whole block, and is ready for LLVM.
    CPU = auto()
    # The code is that of one Vulkan invocation, and its warp operations have become subgroup operations.
    INVOCATION = auto()
    # The arguments are push constants, and the code is ready for SPIR-V.
    VULKAN = auto()

    def __str__(self) -> str:
        return " or ".join(str(form.name).lower() for form in self)


ANY_FORM = ~Form(0)
SOURCES = Form.SHADER_SOURCE | Form.KERNEL_SOURCE
SHADERS = Form.SHADER_SOURCE | Form.SHADER
KERNELS = ~SHADERS
STRUCTURED = ~SOURCES
UNPLACED = Form.KERNEL_SOURCE | Form.GENERIC | Form.KERNEL
# In these forms, the code describes one thread that takes its own path.
PER_THREAD = UNPLACED | Form.PLACED
# In these forms, the code still describes one thread, and knows what a warp is.
PER_LANE = PER_THREAD | Form.LOCKSTEP | Form.PLANNED
ON_VECTORS = Form.VECTOR | Form.CPU
ON_VULKAN = Form.INVOCATION | Form.VULKAN
