"""How the CPU performs the accesses of a warp. `plan` takes the LOCKSTEP form and gives the PLANNED one.

interleave_private      lays out private memory so that its accesses can be vectors
shapes                  says how an access's addresses lie, with affine for even steps and segments for patterns
dynamic_strides         finds the addresses that are dense for some arguments
bounds                  keeps each access inside the device's memory, and proves where that needs no test
prefetch, streaming     work with the cache
"""
