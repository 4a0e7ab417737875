"""cuBLASLt's matrix product, with its epilogues."""

from pumice.cuda.libraries.cublaslt import matmul
from pumice.cuda.libraries.cublaslt.descriptors import LIBRARY

__all__ = ["LIBRARY", "matmul"]
