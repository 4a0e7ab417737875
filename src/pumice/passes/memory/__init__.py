"""From generic pointers to plain offsets: these take a GENERIC kernel, and give a KERNEL and then a PLACED one."""
