"""From independent threads to groups that move together: these take a KERNEL, and end in the LOCKSTEP form."""
