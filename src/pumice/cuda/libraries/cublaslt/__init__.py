"""cuBLASLt's matrix product, with its epilogues."""

from pumice.cuda.libraries.cublaslt import algorithms, matmul, transform
from pumice.cuda.libraries.cublaslt.descriptors import LIBRARY

__all__ = ["LIBRARY", "algorithms", "matmul", "transform"]
