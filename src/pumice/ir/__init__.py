"""Pumice's IR: structured SSA that describes what one thread does.

A function is a region: a list of instructions, then the values that it yields. Three operations own
regions, and control enters a region at its top and leaves at its bottom only:

- `if` and `switch` run one of their regions, whose yields become the results.
- `loop` runs its region at least once. The operands are the first values of the region's parameters.
  The region yields a condition, the parameters' next values, then the results; it runs again while
  the condition holds.

There is no `break`, `continue` or early `return`: they are conditions on what follows. Threads that part
at a construct meet again after it, and those in a loop meet at the top of each iteration. A front end may
leave a flow graph, or `scope` and `leave`; the first pass turns both into such a tree.

A value is visible after its definition, in its own region and those nested in it. Instructions take
effect in order. Integers have no sign; operations do. Arithmetic never traps: where `ops` calls a result
unspecified, it is some value of the type.

A program is always in one of the forms that `forms` lists, and each operation says in which of them it is legal.
A kernel computes on scalars until the CPU's `widen` makes vectors of them, and its pointers are integers. A
shader adds composites, typed pointers to the roots that it declares, and SPIR-V's own instructions. It keeps those
on the way to a file, and `flatten` makes a kernel of it for the devices.
"""
