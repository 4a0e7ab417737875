"""The checker's part on the host. Only a checked process imports this package.

CUDA's calls say which work must follow which, whatever the timing. Each piece of work gets a vector clock when it is
issued, and shows the memory that it has used when it ends. Two pieces race if they conflict and neither follows the
other.

    checker       The one object that the rest of `pumice.cuda` tells what the program does.
    streams       A stream that reports to it, and the piece that runs in place of each piece of work.
    order         Vector clocks, for streams, events and the host.
    accesses      What a piece of work has read and written, as `ranges`.
    regions       The allocations, each with its place in the program and its recent accesses.
    races         Compares accesses, and allows for programs that synchronise through memory.
    turns         Holds work back until the program waits, and runs streams in a seeded order.
    host_access   Finds the host's own accesses to the pinned memory of a copy, with `page_traps` and `calls`.
    pools         Gives each array of a client's pool an allocation of its own.
    unwritten     Finds bytes that are copied to the host though nothing wrote them.
    failures      Reports traps, assertions and deadlocks.
    api_errors    Reports the calls that fail, and `leaks` the memory that is never freed. `callers` excuses clients.
"""
