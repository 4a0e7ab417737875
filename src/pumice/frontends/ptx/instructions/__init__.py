"""The instructions, one family to a file. Importing this fills `forms.FORMS`."""

from pumice.frontends.ptx.instructions import (
    atomics,
    bits,
    comparison,
    control,
    conversion,
    floating,
    integer,
    matrix,
    memory,
    stack,
    synchronization,
    texture,
    video,
    warp,
)

__all__ = [
    "atomics",
    "bits",
    "comparison",
    "control",
    "conversion",
    "floating",
    "integer",
    "matrix",
    "memory",
    "stack",
    "synchronization",
    "texture",
    "video",
    "warp",
]
