"""cuSPARSE, as `scipy.sparse` and NumPy carry it out."""

from pumice.cuda.libraries.cusparse import (
    banded,
    blocks,
    conversions,
    incomplete,
    products,
    sparse_results,
    triangles,
    vectors,
)
from pumice.cuda.libraries.cusparse.descriptors import LIBRARY

__all__ = [
    "LIBRARY",
    "banded",
    "blocks",
    "conversions",
    "incomplete",
    "products",
    "sparse_results",
    "triangles",
    "vectors",
]
