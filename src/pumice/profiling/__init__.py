"""Turns what a run's processes have recorded into a profile, a timeline or a file of coverage.

`passes/counting` makes kernels count, and `runtime/recording` writes the log that this package reads.

    log        The records.
    table      The profile that a person reads.
    timeline   A trace for Perfetto.
    coverage   LCOV.
"""
