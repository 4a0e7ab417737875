"""What the checker finds, and how that reaches the user.

A check makes a `Finding` and gives it to `reporting.report`. Its stacks come from `Location.frames` for a kernel's
code, and from `host_stacks.host_stack` for the host's.

    finding        The record.
    host_stacks    Notes where the host is, cheaply, and finds the lines only for a report.
    native_stacks  Finds those lines for a native program.
    symbols        Demangles names.
    text           Writes a finding for a person.
    suppressions   Reads the file that silences known findings.
    reporting      Merges repeats, prints, and writes the log.
    log            The file that carries findings from each process to `pumice exec` or pytest.
    runs           Their side of it: the settings that they pass on, and the summary.
    sarif          Writes findings for a CI service.
"""
