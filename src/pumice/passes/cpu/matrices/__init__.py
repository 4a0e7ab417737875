"""Matrix products on the CPU.

`local_sums` frees their sums from memory, `group` merges the many small products of a warp into a few large ones,
`factors` gives their operands a format that the processor multiplies, and `kernel` has the loops that `widen` makes.
"""
