"""Optimisations of composites and typed pointers. Most of them take a SHADER and give one.

Front ends pass and return composites by value, so after inlining a shader is full of private copies. `narrow_reads`,
`forward_copies`, `split_small_objects` and `piecewise_copies` remove those together, on the analysis in `objects`.
"""
