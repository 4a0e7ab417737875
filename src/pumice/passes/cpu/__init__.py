"""From PLACED code for one thread to a function that runs a whole block on vectors, in the CPU form.

lane_axis, warp_width             choose which threads run in lockstep, and how many
separate_lanes, per_lane_loops    mark the work that is faster one lane at a time
reductions                        shows that the lanes agree on what a tree of shuffles gives
inductions, stop_points           prepare the loops
accesses                          plans each access to memory
widen                             turns a warp into vectors, with vectors, vector_accesses and scalarize
deferred_sums                     keeps a core's atomic additions to itself
warp_loops, frame                 turn a block into loops over its warps, and measure what those keep
"""
