"""Stands in for NVIDIA's cuBLAS, cuBLASLt, cuFFT, cuRAND, cuSOLVER and cuSPARSE.

`headers` has each library's prototypes. `table` joins a prototype to the handler whose pattern matches its name, so
one handler serves a routine's precisions and its batched and 64-bit forms. A handler checks its arguments, describes
the memory that they name as `operands`, and submits a function of NumPy arrays to the handle's stream.
"""

_OF_BOTH = ("libcurand.so.10", "libcusparse.so.12")
# The libraries of each major release of CUDA. One table serves both releases of a library.
OF_CUDA = {
    13: ("libcublas.so.13", "libcublasLt.so.13", "libcufft.so.12", "libcusolver.so.12", *_OF_BOTH),
    12: ("libcublas.so.12", "libcublasLt.so.12", "libcufft.so.11", "libcusolver.so.11", *_OF_BOTH),
}
NUMERICAL_LIBRARIES = tuple(dict.fromkeys([*OF_CUDA[13], *OF_CUDA[12]]))
