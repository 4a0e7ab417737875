"""cuSOLVER's dense routines, in their typed forms and their generic 64-bit ones."""

from pumice.cuda.libraries.cusolver import spectra, systems
from pumice.cuda.libraries.cusolver.handles import LIBRARY

__all__ = ["LIBRARY", "spectra", "systems"]
