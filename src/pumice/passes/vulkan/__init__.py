"""From a KERNEL to code for Vulkan's invocations and subgroups, in the VULKAN form.

subgroup_size       decides whether the kernel needs warps at all
split_subgroups     builds warps from subgroups of 32 or more
replicate_lanes     builds warps from narrower subgroups
barriers            fits barriers to workgroups that have padding, and makes them count
dispatch            copes with the device's limits on grids, shared memory and addresses
graphics_stages     serves the kernels that are vertex or fragment functions
lavapipe            works around that driver's faults
"""
