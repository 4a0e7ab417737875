"""Makes a kernel of a compute shader, so that the devices need to know only kernels: from SHADER to GENERIC.

flatten         the passes, and the walk over the code
scalars         composites -> lists of scalars
objects         typed pointers -> places in memory
typed_memory    loads and stores at a place, by its type's layout
bindings        descriptors and push constants -> parameters
builtins        built-in inputs -> the thread's indices
large_copies    copies of large composites -> loops
"""
