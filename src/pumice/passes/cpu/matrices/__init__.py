"""Matrix products on the CPU.

`group` merges the many small products of a warp into a few large ones, `factors` gives their operands a format that the
processor multiplies, and `kernel` has the loops that `widen` makes of them.
"""
