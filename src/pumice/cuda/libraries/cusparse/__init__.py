"""cuSPARSE."""

from pumice.cuda.libraries.cusparse.descriptors import LIBRARY

__all__ = ["LIBRARY"]
