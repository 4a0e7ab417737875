"""The handlers of CUDA's functions, by subject. Importing this fills `exports.EXPORTS`."""

from pumice.cuda.api import (
    arrays,
    contexts,
    copies,
    devices,
    errors,
    graphs,
    launches,
    limits,
    memory,
    modules,
    registration,
    streams,
    textures,
)

__all__ = [
    "arrays",
    "contexts",
    "copies",
    "devices",
    "errors",
    "graphs",
    "launches",
    "limits",
    "memory",
    "modules",
    "registration",
    "streams",
    "textures",
]
