"""cuSPARSE's generic interface, and its conversions and sorts, as `scipy.sparse` and NumPy carry them out."""

from pumice.cuda.libraries.cusparse import arithmetic, conversions
from pumice.cuda.libraries.cusparse.descriptors import LIBRARY

__all__ = ["LIBRARY", "arithmetic", "conversions"]
