"""cuRAND's host interface. Where its manual and headers define a generator's numbers, these are the same."""

from pumice.cuda.libraries.curand import poisson
from pumice.cuda.libraries.curand.interface import LIBRARY

__all__ = ["LIBRARY", "poisson"]
