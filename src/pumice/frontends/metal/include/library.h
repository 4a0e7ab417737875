// Metal's standard library, written from the Metal Shading Language Specification. Every program gets all of it.
//
// Programs see the namespace `metal`. The namespace `__metal` holds what only the library and the rewritten program
// use. The library's macros start with `_METAL_`, so that they cannot be words of a program.

// Clang's NVPTX target lets every other address space convert to the default one, which is therefore generic.
// So one method serves objects in any space.
#define thread
#define device __attribute__((address_space(1)))
#define threadgroup __attribute__((address_space(3)))
#define constant const __attribute__((address_space(4)))

#include "scalars.h"
#include "type_traits.h"
#include "bfloat.h"
#include "limits.h"
#include "array.h"
#include "vector.h"
#include "elementwise.h"
#include "relational.h"
#include "math.h"
#include "integer.h"
#include "geometric.h"
#include "matrix.h"
#include "pack.h"
#include "uniform.h"
#include "synchronization.h"
#include "atomic.h"
#include "simdgroup.h"
#include "simdgroup_matrix.h"
#include "sampler.h"
#include "texture.h"
#include "graphics.h"
#include "builtins.h"
#include "interface.h"
