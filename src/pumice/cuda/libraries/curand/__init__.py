"""cuRAND's host interface, for the generators whose order of numbers its manual and headers define."""

from pumice.cuda.libraries.curand.generators import LIBRARY

__all__ = ["LIBRARY"]
