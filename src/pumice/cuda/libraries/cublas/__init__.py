"""cuBLAS. The sections that these modules name are those of its manual."""

from pumice.cuda.libraries.cublas import extensions, handles, matrices, products, vectors, xt
from pumice.cuda.libraries.cublas.handles import LIBRARY

__all__ = ["LIBRARY", "extensions", "handles", "matrices", "products", "vectors", "xt"]
