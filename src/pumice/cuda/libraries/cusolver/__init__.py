"""cuSOLVER's dense routines, in their typed forms and their generic 64-bit ones, and two sparse ones."""

from pumice.cuda.libraries.cusolver import (
    eigenvalues,
    refinement,
    reflections,
    singular_values,
    sparse_systems,
    systems,
)
from pumice.cuda.libraries.cusolver.handles import LIBRARY

__all__ = ["LIBRARY", "eigenvalues", "refinement", "reflections", "singular_values", "sparse_systems", "systems"]
