// CuPy compiles a transform's callbacks against this header if cuFFT's own is not installed. It has the types that
// a callback needs.
#pragma once
#include <cuComplex.h>

using cufftReal = float;
using cufftDoubleReal = double;
using cufftComplex = cuComplex;
using cufftDoubleComplex = cuDoubleComplex;

#define PUMICE_CALLBACKS(prefix, Offset, letter, Element)                    \
    using prefix##Load##letter = Element (*)(void *, Offset, void *, void *); \
    using prefix##Store##letter = void (*)(void *, Offset, Element, void *, void *);
#define PUMICE_BOTH_CALLBACKS(letter, Element)               \
    PUMICE_CALLBACKS(cufftCallback, size_t, letter, Element) \
    PUMICE_CALLBACKS(cufftJITCallback, unsigned long long, letter, Element)

PUMICE_BOTH_CALLBACKS(R, cufftReal)
PUMICE_BOTH_CALLBACKS(D, cufftDoubleReal)
PUMICE_BOTH_CALLBACKS(C, cufftComplex)
PUMICE_BOTH_CALLBACKS(Z, cufftDoubleComplex)
