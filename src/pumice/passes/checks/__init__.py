"""The checker: code that watches a kernel for faults that a GPU hides.

The checks are ordinary IR, so they are masked and vectorised with the rest. Each ends in a `verify` instruction, after
which the kernel goes on.

    instrument      The passes. They import the rest only when they run.
    sites           Builds the reports.
    alignment       Misaligned accesses.
    local_arrays    Parts the arrays that nvcc has packed together.
    shadows         Which bytes may be used, and which have been written.
    heap_blocks     The same for the blocks of the kernel's own `malloc`.
    taint           Follows undefined values until they matter.
    accesses        Checks each access against the shadows, and calls the checks below.
    warp_masks      Wrong masks, and shuffles from lanes that take no part.
    barriers        Divergent barriers.
    contention      Which accesses to shared memory could race.
    shared_races    Watches those.
    aliasing        Which accesses to global memory could race.
    own_places      Which arrays may give each thread places of its own.
    global_races    Watches those, and asks `ordering`.
    ordering        What the memory model puts before what.
    marks           Notes what a launch touches, for the host's checks.
    outlining       Compiles each kind of check once.
"""
