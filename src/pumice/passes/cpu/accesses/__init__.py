"""How the CPU performs the accesses of a warp: these take the LOCKSTEP form and give the PLANNED one."""
