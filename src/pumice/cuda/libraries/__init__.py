"""Stands in for NVIDIA's cuBLAS, cuBLASLt, cuFFT, cuRAND, cuSOLVER and cuSPARSE.

`headers` has each library's prototypes. `table` joins a prototype to the handler whose pattern matches its name, so
one handler serves a routine's precisions and its batched and 64-bit forms. A handler checks its arguments, describes
the memory that they name as `operands`, and submits a function of NumPy arrays to the handle's stream.
"""

NUMERICAL_LIBRARIES = (
    "libcublas.so.13",
    "libcublasLt.so.13",
    "libcufft.so.12",
    "libcurand.so.10",
    "libcusolver.so.12",
    "libcusparse.so.12",
)
